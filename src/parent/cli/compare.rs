//! `kernlit compare` runs each case on two sides, and compares their outputs with each other.
//!
//! The side that `--against-...` describes runs first, and has no verdicts. The run after it is an
//! ordinary one, except that it expects what the first produced.

use super::run::{self, ReportedRun};
use super::{Exit, console};
use crate::common::{quirks, sys};
use crate::parent::client::StopFlag;
use crate::parent::config::{Comparing, DeviceChoice, Goal};
use crate::parent::error::Error;
use crate::parent::session::{OtherSide, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use clc::options::{self, Options};
use itertools::Itertools;
use kernlit_parser::{Tolerance, parse_tolerance};
use kernlit_reports::text;
use std::path::Path;
use std::str::FromStr;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_args(run::for_single_run))]
pub struct Arguments {
    /// Take the other side from this device
    #[arg(long, value_name = "TEXT")]
    against_device: Option<String>,
    /// Build the other side with these options too, as in --against-options=-cl-opt-disable
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    against_options: Option<String>,
    /// Set this variable for the other side's driver, as in POCL_WORK_GROUP_METHOD=cbs; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    against_env: Vec<Assignment>,
    /// In place of the tests' own, such as 1 or "1e-5 rel"; repeatable
    #[arg(long, value_name = "BOUND")]
    tolerance: Vec<String>,
    #[command(flatten)]
    run: run::Arguments,
}

/// The value of one `--against-env`.
#[derive(Clone, derive_more::Display)]
#[display("{name}={value}")]
struct Assignment {
    name: String,
    value: String,
}

#[derive(Debug, thiserror::Error)]
#[error("a variable is given as NAME=VALUE")]
struct BadAssignment;

impl FromStr for Assignment {
    type Err = BadAssignment;

    fn from_str(text: &str) -> Result<Self, BadAssignment> {
        let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
        let (name, value) = parts.ok_or(BadAssignment)?;
        let (name, value) = (name.into(), value.into());
        Ok(Assignment { name, value })
    }
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    arguments.run.require_single_run("compare")?;
    if arguments.against_device.is_none() && arguments.differences().is_empty() {
        return Err(Error::usage(
            "compare needs another side: --against-device TEXT, --against-options=OPTIONS, or \
             --against-env NAME=VALUE",
        ));
    }
    let tolerances = arguments.tolerance.iter().map(|text| tolerance(text));
    let tolerances = tolerances.collect::<Result<_, _>>()?;
    let mut settings = arguments.run.settings(Settings::for_comparing, stop)?;
    settings.repeat_flags.extend(arguments.own_flags());
    let shown = arguments.own_flags().map(|flag| sys::shell_quoted(&flag));
    settings.changes.extend(shown);
    let reported = ReportedRun::new(&settings)?;
    let (mut session, suite) = Session::with_suite(&settings, stop)?;

    let folder = run::temporary_folder()?;
    if !arguments.against_env.is_empty() {
        // The usual cache may hold what an earlier run has compiled with those very variables.
        session.add_variables(&empty_caches(folder.path(), "own")?, stop)?;
    }
    let comparison = Comparing {
        folder: folder.path().into(),
        tolerances,
        ..Default::default()
    };
    let (comparison, other_side) =
        run_other_side(&arguments, &suite, &mut session, comparison, stop)?;
    (settings.terms.goal, session.other_side) = (Goal::Compare(comparison), Some(other_side));
    reported.run(&suite, &mut session, &settings, stop)
}

/// Fills in the rest of `comparison`. `own` is the session of the side that is reported.
fn run_other_side(
    arguments: &Arguments,
    suite: &Suite,
    own: &mut Session,
    mut comparison: Comparing,
    stop: &StopFlag,
) -> Result<(Comparing, OtherSide), Error> {
    let mut settings = arguments.run.settings(Settings::for_comparing, stop)?;
    let devices = own.devices.clone();
    let device = match (&arguments.against_device, &devices[..]) {
        (Some(text), _) => {
            settings.terms.oclgrind = None;
            text
        }
        (None, [only]) => &only.report.name,
        (None, _) => {
            return Err(Error::usage(
                "with several devices, --against-device must name one",
            ));
        }
    };
    settings.devices = DeviceChoice::Named(vec![device.clone()]);
    settings.terms.goal = Goal::Save(comparison.clone());
    settings.terms.sanitize = Default::default();
    (settings.fail_fast, settings.terms.retries) = (false, 0);
    settings.terms.selection.shard = None;
    let mut session = Session::start(&settings, stop)?;

    let name = &session.devices[0].report.name;
    let differences = arguments.differences();
    let has_same_device = devices.iter().any(|device| device.report.name == *name);
    if has_same_device && arguments.changes_nothing(suite) {
        return Err(Error::usage(match differences.is_empty() {
            true => format!(
                "both sides would be {name} with the same options; have --device name only others"
            ),
            false => format!("both sides would have {differences}, since that is set already"),
        }));
    }
    if !arguments.against_env.is_empty() {
        let mut variables = empty_caches(&comparison.folder, "other")?;
        for Assignment { name, value } in &arguments.against_env {
            if !quirks::is_known_to_driver(&session.devices[0].facts, name) {
                own.warn(format!(
                    "the driver is not known to read {name}, so it may change nothing"
                ));
            }
            variables.push((name.into(), value.into()));
        }
        session.add_variables(&variables, stop)?;
    }
    let name = &session.devices[0].report.name;
    comparison.other_side = match differences.as_str() {
        "" => format!("on {name}"),
        _ => format!("on {name} with {differences}"),
    };
    let cases = text::counted(suite.cases().count(), "case");
    console::print(&format!(
        "first, {cases} {}\n",
        text::line(&comparison.other_side)
    ));
    let suite = suite.with_last_options(arguments.options());
    let finished =
        run::run_for_values(&suite, &mut session, &settings, stop, "nothing is compared")?;
    if finished.run.not_run > 0 {
        let why = finished.run.warnings.join("; ");
        return Err(Error::no_device(format!(
            "the run {} stopped early: {why}",
            comparison.other_side
        )));
    }
    for warning in finished.run.warnings {
        own.warn(warning);
    }
    let results = finished.run.results.into_iter();
    comparison.results = results.map(|result| (result.id.clone(), result)).collect();
    let other_side = OtherSide {
        device: session.devices.remove(0),
        suite,
        settings,
    };
    Ok((comparison, other_side))
}

/// The variables that give one `side` caches of its own, within `folder`.
fn empty_caches(folder: &Path, side: &str) -> Result<sys::Environment, Error> {
    let folder = folder.join(format!("{side}-cache"));
    std::fs::create_dir(&folder).map_err(|error| Error::cannot("make", &folder, error))?;
    Ok(quirks::caches_in(&folder))
}

impl Arguments {
    /// The variables and the options of the other side.
    fn differences(&self) -> String {
        let variables = self.against_env.iter().map(|it| format!("{it} "));
        (variables.collect::<String>() + self.options())
            .trim()
            .into()
    }

    /// Whether the side that is reported has all of those already.
    fn changes_nothing(&self, suite: &Suite) -> bool {
        let is_set =
            |it: &Assignment| std::env::var_os(&it.name).is_some_and(|set| set == *it.value);
        let mut variables = self.against_env.iter().rev().unique_by(|it| &it.name);
        let mut all = (suite.cases_with_jobs()).flat_map(|(job, case)| job.options_for(case));
        let is_repeated = |own: String| {
            let own = options::joined(&own, &quirks::added_build_options());
            Options::new(self.options()).only_repeats(&Options::new(&own))
        };
        variables.all(is_set)
            && (self.options().is_empty()
                || (all.all(is_repeated) && suite.cases().next().is_some()))
    }

    fn options(&self) -> &str {
        self.against_options.as_deref().unwrap_or_default().trim()
    }

    /// The flags that `kernlit run` lacks, each as one word.
    fn own_flags(&self) -> impl Iterator<Item = String> {
        let flags = [
            ("--against-device", self.against_device.as_slice()),
            ("--against-options", self.against_options.as_slice()),
            ("--tolerance", &self.tolerance),
        ];
        let variables = self.against_env.iter();
        (flags.into_iter())
            .flat_map(|(flag, values)| values.iter().map(move |value| format!("{flag}={value}")))
            .chain(variables.map(|variable| format!("--against-env={variable}")))
    }
}

/// Reads what would follow the word `tolerance` in a header.
fn tolerance(text: &str) -> Result<Tolerance, Error> {
    parse_tolerance(text).map_err(|_| {
        Error::usage(format!(
            "`{text}` is no tolerance; write one such as 0.01, \"1e-5 rel\", \"4 ulp\" or exact"
        ))
    })
}
