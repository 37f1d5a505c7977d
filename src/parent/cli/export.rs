//! `kernlit export`.
//!
//! A device tells the most about a case. Where there is none, or the case does not build or run on
//! it, the header and the source may still say enough.

use super::{Exit, console, one_case};
use crate::common::model::transcript::Transcript;
use crate::common::model::{Finding, Instrumenting};
use crate::common::sys;
use crate::parent::client::{self, Answer, Device, NoReply, Order, StopFlag};
use crate::parent::devices::NoDevice;
use crate::parent::error::Error;
use crate::parent::judge::{self, Observation, TestText};
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use crate::parent::tools::chosen::choose_case;
use crate::parent::tools::export::{self, Original};
use itertools::Itertools;
use kernlit_reports::{Status, TestId, text};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Write main.c, the source and the data to this folder
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    case: one_case::Arguments,
}

/// A case at one point, as it is to be written.
struct Source<'s> {
    order: Order<'s>,
    id: TestId,
    transcript: Transcript,
    device: Option<Device>,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let folder = &arguments.output;
    let (settings, suite) = arguments.case.load("export", stop)?;
    export::require_room(folder, Path::new("main.c"))?;
    let source = match Session::start(&settings, stop) {
        Ok(session) => with_device(session, &suite, &settings, stop)?,
        Err(missing @ NoDevice::NoneAtAll(_)) => without_device(&suite, &settings, &missing, stop)?,
        Err(other) => return Err(other.into()),
    };
    let original = Original {
        job: source.order.job,
        case: source.order.case,
        id: &source.id,
        point: &source.order.point,
        device: source.device.as_ref().map(|device| &*device.facts),
        home: &settings.working_folder,
    };
    let exported = export::export(&original, &source.transcript)?;
    export::write(folder, &exported.files)?;
    for warning in &exported.warnings {
        console::warning(warning);
    }
    if !settings.terms.passes().is_empty() {
        console::warning("the program runs the plain kernels, without the sanitizer's checks");
    }
    let (folder, others) = (folder.to_string_lossy(), exported.files.len() - 1);
    let command = format!(
        "cd {} && cc main.c -lOpenCL -lm && ./a.out",
        sys::shell_quoted(&folder)
    );
    console::print(&format!(
        "wrote main.c and {} to {}\nrun it with: {}\n",
        text::counted(others, "other file"),
        text::line(&folder),
        text::line(&command)
    ));
    Ok(Exit::SUCCESS)
}

fn with_device<'s>(
    mut session: Session,
    suite: &'s Suite,
    settings: &Settings,
    stop: &StopFlag,
) -> Result<Source<'s>, Error> {
    let chosen = choose_case(&mut session, suite, settings, stop)?;
    if let Some(note) = &chosen.note {
        console::print(&format!("{note}\n"));
    }
    let (mut order, id) = (chosen.order, chosen.id);
    order.instrumenting = Instrumenting::default();
    let mut client = session
        .into_clients(settings, stop)
        .swap_remove(chosen.device);
    // A build test has nothing that a device could tell.
    let mut answer = match order.case.number {
        0 => client::transcribe_alone(&order, stop),
        _ => client.ask(&order),
    }
    .map_err(no_worker)?;
    if let Answer::Observed(obstacle) = &answer
        && !matches!(obstacle.outcome.findings[..], [Finding::Mistake(_)])
        && let Answer::Told(transcript) =
            client::transcribe_alone(&order, stop).map_err(no_worker)?
    {
        let (_, why) = in_words(obstacle, &order);
        let why = why.lines().next().unwrap_or_default();
        console::print(&format!(
            "took the case from its header alone, since on this device: {why}\n"
        ));
        answer = Answer::Told(transcript);
    }
    match answer {
        Answer::Told(transcript) => Ok(Source {
            order,
            id,
            transcript,
            device: Some(client.device),
        }),
        Answer::Observed(obstacle) => {
            let (status, why) = in_words(&obstacle, &order);
            let mut message = format!("cannot export {id}: {why}");
            if let [Finding::Build { .. }] = obstacle.outcome.findings[..] {
                message += "\n`kernlit reduce` makes a build test of it, which can be exported";
            }
            Err(match status {
                Status::Skip => Error::no_device(message),
                _ => Error::usage(message),
            })
        }
    }
}

fn without_device<'s>(
    suite: &'s Suite,
    settings: &Settings,
    missing: &NoDevice,
    stop: &StopFlag,
) -> Result<Source<'s>, Error> {
    let needs_device =
        |why: &str| Error::no_device(format!("{why}\nThis needs a device, but {missing}"));
    let Ok((job, case)) = suite.cases_with_jobs().exactly_one() else {
        return Err(needs_device(
            "several cases are selected; give a test's id or --filter, or else the first that fails is taken",
        ));
    };
    let order = Order::without_device(job, case, &settings.terms);
    match client::transcribe_alone(&order, stop).map_err(no_worker)? {
        Answer::Told(transcript) => Ok(Source {
            order,
            id: case.id.clone(),
            transcript,
            device: None,
        }),
        Answer::Observed(obstacle) => {
            let (status, why) = in_words(&obstacle, &order);
            let message = format!("cannot export {}: {why}", case.id);
            Err(match status {
                Status::Skip => needs_device(&message),
                _ => Error::usage(message),
            })
        }
    }
}

fn in_words(obstacle: &Observation, order: &Order) -> (Status, String) {
    let verdict = judge::verdict(obstacle, &TestText::new(&order.job.test));
    let words = format!("{}\n{}", verdict.words.message, verdict.words.detail);
    (verdict.status, words.trim_end().into())
}

fn no_worker(why: NoReply) -> Error {
    match why {
        NoReply::Stopped => Error::interrupted_at("before anything was written"),
        NoReply::Worker(failure) => Error::no_device(format!("cannot export the case: {failure}")),
    }
}
