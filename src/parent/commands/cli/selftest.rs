//! `kernlit selftest`.

use super::run::{self, Session};
use super::{Exit, console};
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::commands::selftest::{self, Strictness};
use crate::parent::config::Settings;
use crate::parent::error::Error;
use crate::parent::session::{Crew, StopFlag};
use crate::parent::suite::Suite;
use kernlit_parser::FileKind;
use kernlit_reports::text;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("paths", |it| it.hide(true)), mut_arg("bless", |it| it.hide(true)))]
pub struct Arguments {
    /// Also require that the driver's choice for a NULL local size is the kernel's largest group
    #[arg(long)]
    strict: bool,
    /// Write the suite's files into this folder, and run nothing
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
    #[command(flatten)]
    run: run::Arguments,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let Arguments {
        strict,
        write,
        run: run::Arguments { config, options },
    } = arguments;
    if !options.select.paths.is_empty() || options.running.bless.is_some() {
        return Err(Error::usage(
            "selftest has its own tests, so it takes neither a path nor --bless",
        ));
    }
    if let Some(folder) = write {
        for file in selftest::files(if strict {
            Strictness::AnySize
        } else {
            Strictness::Lenient
        }) {
            let path = folder.join(file.name);
            files::write_new(&path, file.text.as_bytes())
                .map_err(|error| Error::cannot("write", &path, error))?;
            console::print(&format!("wrote {}\n", text::line(&path.to_string_lossy())));
        }
        return Ok(Exit::Success);
    }
    let own_filters = options.select.clone();
    let mut settings = Settings::resolve(options, config.config.as_deref())?;
    // What the configuration selects is about the project's own tests.
    settings.selection = own_filters.into();
    settings.own_command = Some(
        ["selftest"]
            .into_iter()
            .chain(strict.then_some("--strict"))
            .map(String::from)
            .collect(),
    );
    let session = Session::new(&settings)?;
    let crew = Crew::start(&settings, stop)?;
    let strictness = match strict {
        false => Strictness::Lenient,
        true if crew
            .devices
            .iter()
            .all(|device| device.facts.non_uniform_groups) =>
        {
            Strictness::AnySize
        }
        true => Strictness::WholeGroups,
    };
    let source = |file: selftest::File| TestSource {
        name: format!("selftest/{}", file.name),
        path: settings.working_folder.join(file.name).into(),
        kind: FileKind::Source,
        bytes: file.text.into_bytes(),
        program: None,
    };
    let suite = Suite::of_sources(
        selftest::files(strictness)
            .into_iter()
            .map(source)
            .collect(),
        &settings,
    )?;
    session.run(&suite, crew, &settings, stop)
}
