//! `kernlit reduce`.
//!
//! It never overwrites a file but the one that it has just made, and replaces that in one step.

use super::progress::ReductionProgress;
use super::{Exit, console, one_case, run};
use crate::common::sys::{self, files};
use crate::parent::client::{NoReply, StopFlag};
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::tools::chosen::choose_case;
use crate::parent::tools::reduce::{self, Original, Refusal, Watcher};
use kernlit_reports::text;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Write the small test to this file, which must not exist
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    case: one_case::Arguments,
}

/// Saves each better test, and shows how it goes.
struct Keeper<'a> {
    path: &'a Path,
    progress: ReductionProgress,
    /// Those of the first test that was saved.
    first_tokens: OnceLock<usize>,
    tokens: AtomicUsize,
    tries: AtomicUsize,
}

impl Watcher for Keeper<'_> {
    fn note(&self, words: &str) {
        self.progress.say(words);
    }

    fn tried(&self) {
        let tries = self.tries.fetch_add(1, Relaxed) + 1;
        self.progress.show_tries(tries, self.tokens.load(Relaxed));
    }

    fn keep(&self, test: &str, tokens: usize) -> Result<(), Error> {
        let write = match self.first_tokens.get() {
            None => files::write_new,
            Some(_) => files::write,
        };
        write(self.path, test.as_bytes())
            .map_err(|error| Error::cannot("write", self.path, error))?;
        let first = *self.first_tokens.get_or_init(|| tokens);
        if self.tokens.swap(tokens, Relaxed) != tokens {
            self.progress
                .show_size(tokens, first, self.tries.load(Relaxed));
        }
        Ok(())
    }
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let path = arguments.output.as_path();
    let (settings, suite) = &arguments.case.load("reduce", stop)?;
    check_output(path)?;
    let mut session = Session::start(settings, stop)?;
    let chosen = choose_case(&mut session, suite, settings, stop)?;
    if let Some(note) = &chosen.note {
        console::print(&format!("{note}\n"));
    }
    let client = session
        .into_clients(settings, stop)
        .swap_remove(chosen.device);
    let folder = run::temporary_folder()?;
    let keeper = Keeper {
        path,
        progress: ReductionProgress::start(),
        first_tokens: OnceLock::new(),
        tokens: AtomicUsize::new(0),
        tries: AtomicUsize::new(0),
    };
    let original = Original {
        order: &chosen.order,
        id: &chosen.id,
        settings,
        stop,
    };
    let reduced = reduce::reduce(original, client, folder.path(), &keeper);
    drop(keeper.progress);

    let file = text::line(&sys::shell_quoted(&path.to_string_lossy())).into_owned();
    if let Some(first) = keeper.first_tokens.get() {
        let tokens = text::counted(keeper.tokens.into_inner(), "token");
        let tries = text::counted(keeper.tries.into_inner(), "step");
        console::print(&format!(
            "wrote {file}: {tokens} of {first} are left after {tries}\n"
        ));
    }
    match reduced {
        Ok(()) => Ok(Exit::SUCCESS),
        Err(Refusal::NoReply(NoReply::Stopped)) => {
            Err(Error::interrupted_at("before the reduction had ended"))
        }
        Err(Refusal::NoReply(why)) => Err(Error::no_device(format!("no worker can start: {why}"))),
        Err(Refusal::Unsaved(error)) => Err(error),
        Err(refusal) => {
            console::error(&format!("cannot reduce {}: {refusal}", chosen.id));
            Ok(Exit::FAILURE)
        }
    }
}

fn check_output(path: &Path) -> Result<(), Error> {
    if path.symlink_metadata().is_ok() {
        return Err(Error::usage(format!(
            "{} exists, and is never overwritten",
            path.display()
        )));
    }
    if path.extension().is_none_or(|ending| ending != "cl") {
        return Err(Error::usage("the name of the small test must end in .cl"));
    }
    files::check_writable(path).map_err(|error| Error::cannot("write", path, error))
}
