//! `kernlit run --debugger` runs one case in a worker that a debugger starts.
//!
//! The case runs again each time that the user starts the worker, and the last run gives the exit
//! code.

use super::{Exit, console, run};
use crate::common::sys::{self, Debugger};
use crate::parent::client::{StopFlag, Worker};
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use kernlit_reports::{terminal, text};
use std::path::Path;
use std::time::Duration;

pub fn main(command: &str, mut arguments: run::Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let (program, words) = command_line(command)?;
    arguments.options.extras.one_off = Some(true);
    let mut settings = arguments.settings(Settings::resolve, stop)?;
    // Each of these would go on in a worker that the debugger does not see.
    (settings.jobs, settings.terms.retries) = (1, 0);
    (settings.fail_fast, settings.worker_memory) = (true, u64::MAX);
    settings.terms.exploring.shrinking_time = Duration::ZERO;
    let (mut session, suite) = Session::with_suite(&settings, stop)?;
    require_one_case(&suite)?;
    let [device] = &session.devices.clone()[..] else {
        return Err(Error::usage(
            "--debugger takes one device; choose it with --device",
        ));
    };

    let cannot_run = |error| Error::cannot("run", Path::new(&program), error);
    let mut debugger =
        Debugger::start(&program, &words, &device.environment).map_err(cannot_run)?;
    let mut exit = None;
    while let Some(process) = debugger.next_worker().map_err(cannot_run)? {
        match Worker::under_debugger(process, device, stop) {
            Ok(worker) => session.replace_worker(worker),
            Err(lost) => {
                console::warning(&lost.to_string());
                continue;
            }
        }
        let finished = session.run(&suite, &settings, stop, &mut |_| {})?;
        console::print(&terminal::summary(&finished.run));
        exit = Some(Exit::of(&finished.run));
    }
    exit.ok_or_else(|| Error::no_tests(format!("{program} has ended, and the case has not run")))
}

/// The program and its arguments. gdb and lldb need one that says where the worker's begin.
fn command_line(command: &str) -> Result<(String, Vec<String>), Error> {
    let words = shell_words::split(command);
    let mut words = words.map_err(|error| Error::usage(format!("--debugger: {error}")))?;
    if words.is_empty() {
        return Err(Error::usage("--debugger needs a command, such as gdb"));
    }
    let program = words.remove(0);
    let name = Path::new(&program).file_name().unwrap_or_default();
    let separators = [("gdb", "--args"), ("lldb", "--")];
    let known = (separators.iter()).find(|(known, _)| name.to_string_lossy().contains(known));
    if let Some((_, separator)) = known
        && words.last().is_none_or(|last| last != separator)
    {
        words.push(separator.to_string());
    }
    Ok((program, words))
}

fn require_one_case(suite: &Suite) -> Result<(), Error> {
    let mut cases = suite.cases();
    match (cases.next(), cases.count()) {
        (Some(first), others @ 1..) => Err(Error::usage(format!(
            "--debugger takes one case, and {} are selected; give its id in place of a path, as in \
             `kernlit run {}`, which `kernlit list` prints",
            text::counted(others + 1, "case"),
            sys::shell_quoted(&first.id.to_string())
        ))),
        _ => Ok(()),
    }
}
