//! `kernlit mutate`.
//!
//! It first runs the tests as `kernlit run` would, with the same options.

use super::outputs::{Format, Output, Protected};
use super::progress::MutantProgress;
use super::{Exit, console, publish, run};
use crate::common::sys::files;
use crate::parent::client::{NoReply, StopFlag};
use crate::parent::config::{Percentage, RunOptions};
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::{InputFile, Settings};
use crate::parent::tools::mutate::{self, ChangedLines, Ignored, Scope, Tried};
use kernlit_reports::mutation::{self, MutationReport};
use kernlit_reports::{Ending, Status, terminal};
use std::io;
use std::path::PathBuf;

/// Says whether a flag has been given.
type IsGiven = fn(&RunOptions) -> bool;

/// The flags of `run` that are of no use here, by their ids. All are hidden. Those that would do
/// something have a test, and are refused. The settings deal with those for coverage.
const USELESS: [(&str, Option<IsGiven>); 15] = [
    ("bless", Some(|all| all.running.bless.is_some())),
    ("watch", Some(|all| all.running.watch.is_some())),
    ("journal", Some(|all| all.running.journal.is_some())),
    ("resume", Some(|all| all.running.resume.is_some())),
    ("timings", Some(|all| all.extras.timings.is_some())),
    ("oclgrind", Some(|all| all.devices.oclgrind.is_some())),
    ("junit", Some(|all| all.reports.junit.is_some())),
    (
        "write_baseline",
        Some(|all| all.verdicts.write_baseline.is_some()),
    ),
    ("junit_file_attribute", None),
    ("junit_label", None),
    ("skip_exit_code", None),
    ("coverage", None),
    ("lcov", None),
    ("cobertura", None),
    ("min_coverage", None),
];

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    id if is_useless(id) => arg.hide(true),
    "shard" => arg.help("Take the K-th of N disjoint parts of the mutants, from 1"),
    "json" => arg.help("Write JSON in the schema of mutation-testing-elements; with `-` it goes to \
        standard output, and all else to standard error"),
    "html" => arg.help("Write one page that shows the survivors in the source"),
    _ => arg,
}))]
pub struct Arguments {
    /// Fail unless this percentage of the mutants is caught
    #[arg(long, value_name = "N")]
    min_score: Option<Percentage>,
    /// Take only the lines that this unified diff has changed
    #[arg(long, value_name = "FILE")]
    in_diff: Option<PathBuf>,
    /// Leave out the mutants of a function, a file, a folder, FILE:LINE or FILE:FIRST-LAST; `*`
    /// stands for any text; repeatable
    #[arg(long, value_name = "WHAT")]
    ignore: Vec<Ignored>,
    #[command(flatten)]
    run: run::Arguments,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    refuse_flags_of_run("mutate", &arguments.run.options)?;
    let mut settings = arguments.run.settings(Settings::for_mutants, stop)?;
    let diff = arguments.in_diff.as_deref();
    (settings.inputs).extend(diff.map(|path| InputFile::new(path, "the diff")));
    let outputs = clear_outputs(&settings)?;
    let read_diff = |path| ChangedLines::read(path, &settings.working_folder);
    let scope = Scope {
        ignored: arguments.ignore,
        changed: diff.map(read_diff).transpose()?,
        // Every shard needs all tests, since any of them may catch its mutants.
        shard: settings.terms.selection.shard.take(),
    };
    let Some(Tried {
        mut report,
        early_end,
    }) = find_survivors(&scope, &settings, stop)?
    else {
        return Ok(Exit::FAILURE);
    };
    let untested = scope.untested_changes(&settings.root);
    let words = |place| format!("the diff changes {place}, which no test of this run builds");
    report.caveats.extend(untested.iter().map(words));
    if early_end.is_some() {
        report
            .caveats
            .push("the run ended early, so the score may be too low".into());
    }
    let failures = outputs.iter().filter_map(|output| {
        let written = render(&report, output.format)
            .and_then(|text| publish::deliver(output.path.clone(), text.into(), stop));
        Some(Error::cannot("write", &output.path, written.err()?))
    });
    let unwritten = Vec::from_iter(failures);
    for idle in scope.ignored.iter().filter(|own| !own.has_covered_any()) {
        console::warning(&format!("--ignore {} leaves out no mutant", idle.text));
    }
    console::print(&mutation::summary(&report));
    if let Some(why) = early_end {
        publish::show_unwritten(&unwritten, stop);
        return Err(unfinished(why));
    }
    let shortfall =
        (arguments.min_score).and_then(|least| shortfall(&report, &scope, &untested, least.0));
    if let Some(reason) = &shortfall {
        console::print(&format!(
            "{} {reason}\n",
            terminal::paint(Status::Fail, "FAILED:")
        ));
    }
    Ok(match unwritten.is_empty() {
        true => Exit::unless(shortfall.is_some()),
        false => publish::show_unwritten(&unwritten, stop),
    })
}

pub fn is_useless(id: &str) -> bool {
    USELESS.iter().any(|(useless, _)| *useless == id)
}

pub fn refuse_flags_of_run(command: &str, options: &RunOptions) -> Result<(), Error> {
    for (id, is_given) in USELESS {
        if is_given.is_some_and(|is_given| is_given(options)) {
            let flag = id.replace('_', "-");
            return Err(Error::usage(format!("{command} does not take --{flag}")));
        }
    }
    Ok(())
}

/// Checks the reports' paths, and empties earlier reports there, so that none is taken for this
/// run's if that ends early.
fn clear_outputs(settings: &Settings) -> Result<Vec<Output>, Error> {
    let wanted = [
        Output::at(settings.reports.json.as_deref(), Format::Mutants),
        Output::at(settings.reports.html.as_deref(), Format::Html),
    ];
    let outputs = Vec::from_iter(wanted.into_iter().flatten());
    let protected = Protected {
        inputs: &settings.inputs,
        settings: Some(settings),
    };
    protected.check(&outputs)?;
    for Output { path, .. } in outputs.iter().filter(|output| output.holds_its_format()) {
        if !files::is_stream(path) {
            files::write(path, b"").map_err(|error| Error::cannot("write", path, error))?;
        }
    }
    Ok(outputs)
}

/// It is `None` if the tests do not pass as they are, which it has then shown.
fn find_survivors(
    scope: &Scope,
    settings: &Settings,
    stop: &StopFlag,
) -> Result<Option<Tried>, Error> {
    let (mut session, suite) = Session::with_suite(settings, stop)?;
    session.keep_workers();
    session.keep_points();
    let finished = run::run_with_progress(&suite, &mut session, settings, stop)?;
    console::print(&terminal::summary(&finished.run));
    match finished.run.ending() {
        Ending::Interrupted => return Err(Error::interrupted_at("before any mutant ran")),
        ending if !ending.is_success() => {
            console::error("the tests must pass before they can catch mutants");
            return Ok(None);
        }
        _ => console::print("\n"),
    }
    let progress = MutantProgress::start();
    let show = |step: mutate::Step| progress.show(step);
    let tried = mutate::run(
        session,
        &suite,
        &finished.passed,
        scope,
        settings,
        stop,
        &show,
    );
    tried.map(Some).map_err(unfinished)
}

fn unfinished(why: NoReply) -> Error {
    match why {
        NoReply::Stopped => Error::interrupted_at("before all mutants had run"),
        NoReply::Worker(failure) => Error::no_device(format!(
            "the mutants were not all tried, since no worker could start: {failure}"
        )),
    }
}

fn render(report: &MutationReport, format: Format) -> io::Result<String> {
    match format {
        Format::Html => mutation::render_html(report),
        _ => Ok(mutation::render_json(report)?),
    }
}

/// Why the run does not meet `--min-score`. A diff or a shard may well have no mutants.
fn shortfall(
    report: &MutationReport,
    scope: &Scope,
    untested: &[String],
    least: f64,
) -> Option<String> {
    let is_partial = scope.changed.is_some() || scope.shard.is_some();
    match report.score() {
        score if score.is_below(least) => Some(format!("the score is below --min-score {least}")),
        _ if !report.unread.is_empty() => {
            Some("--min-score cannot be met while some programs have no mutants".into())
        }
        _ if !untested.is_empty() => Some(
            "--min-score cannot be met while the diff changes code that no test builds; test that, \
             or leave it out with --ignore FILE:FIRST-LAST"
                .into(),
        ),
        score if score.total == 0 && !is_partial => {
            Some("--min-score cannot be met without any mutant".into())
        }
        _ => None,
    }
}
