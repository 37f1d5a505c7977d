//! The command line: one file for each command.
//!
//! Every command returns its exit code or an error, and only this file ends the process.

mod check;
mod compare;
mod console;
mod debugger;
mod devices;
mod diff;
mod examples;
mod export;
mod fuzz;
mod list;
mod manual;
mod mutate;
mod new;
mod no_results;
mod one_case;
mod outputs;
mod piglit;
mod progress;
mod publish;
mod record;
mod reduce;
mod report;
mod run;
mod selftest;
mod triage;
mod watch;
mod watched;

use crate::common::sys;
use crate::parent::client::StopFlag;
use crate::parent::debug_log;
use crate::parent::error::{Error, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use kernlit_reports::{Ending, Run};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "kernlit", version, max_term_width = 110)]
/// Runs declarative OpenCL kernel tests
#[command(after_help = "Exit codes: 0 nothing failed; 1 something failed; \
    2 bad usage, configuration or report path; 3 no usable device, or no test; 130 interrupted.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log each worker's life, each build and each launch to standard error [env: KERNLIT_LOG]
    #[arg(
        short,
        long,
        global = true,
        overrides_with = "verbose",
        help_heading = "Debugging"
    )]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run test files and folders
    Run(run::OwnArguments),
    /// Parse and validate tests; needs no driver
    Check(check::Arguments),
    /// Print each test's id; needs no driver
    List(list::Arguments),
    /// Show each device, its limits, and whether it is allowed
    Devices(devices::Arguments),
    /// Check a device's work-groups with the built-in suite
    Selftest(selftest::Arguments),
    /// Run random programs that know their results, and keep a small test of each bug of the driver
    Fuzz(fuzz::Arguments),
    /// Make small wrong changes to the kernels, and list those that no test notices
    Mutate(mutate::Arguments),
    /// Write a test skeleton from a file's kernels
    New(new::Arguments),
    /// Run an application, and write tests from the kernels that it launches
    Record(record::Arguments),
    /// Run each case on two devices or with two sets of options, and compare the outputs
    Compare(compare::Arguments),
    /// Shrink a failing case to a small test that fails in the same way
    Reduce(reduce::Arguments),
    /// Write one case as a C program that needs no kernlit
    Export(export::Arguments),
    /// Run tests, and say whether each failure is the kernel's, the test's or the driver's
    Triage(triage::Arguments),
    /// Merge JSON reports, and exit as the whole run would
    Report(report::Arguments),
    /// Compare two JSON reports; exits 1 on a regression
    Diff(diff::Arguments),
    /// Stand in for piglit's cl-program-tester
    Piglit(piglit::Arguments),
    /// Print a shell's completion script
    Completions {
        /// The shell that is to read the script
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

/// The exit code. `--skip-exit-code` and a recorded application may give any.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Exit(u8);

impl Exit {
    const SUCCESS: Exit = Exit(0);
    const FAILURE: Exit = Exit(1);
    const USAGE: Exit = Exit(2);
    const NOTHING_TO_RUN: Exit = Exit(3);
    const INTERRUPTED: Exit = Exit(130);

    fn of(run: &Run) -> Self {
        match run.ending() {
            Ending::Interrupted => Exit::INTERRUPTED,
            ending => Exit::unless(!ending.is_success()),
        }
    }

    fn unless(failed: bool) -> Self {
        if failed { Exit::FAILURE } else { Exit::SUCCESS }
    }
}

/// The whole command line, with its help.
fn definition() -> clap::Command {
    Cli::command().mut_subcommands(examples::added_to)
}

/// The `main` of the `kernlit` command.
pub fn main() -> ExitCode {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let called = words.first().and_then(|path| Path::new(path).file_stem());
    if called.is_some_and(|name| name == "cl-program-tester") {
        words.splice(..1, ["kernlit".into(), "piglit".into()]);
    }
    let stop = StopFlag::default();
    let matches = definition().try_get_matches_from(&words);
    let Cli { command, verbose } = match matches.and_then(|found| Cli::from_arg_matches(&found)) {
        Ok(cli) => cli,
        Err(mistake) => {
            if mistake.use_stderr() {
                let text = mistake.to_string();
                no_results::report(&words, &Run::of_error(text.trim_start_matches("error: ")));
            }
            mistake.exit()
        }
    };
    if verbose || debug_log::is_asked_for() {
        debug_log::start();
    }
    let exit = carry_out(command, &stop).unwrap_or_else(|error| fail(&error, &words, &stop));
    ExitCode::from(after_printing(exit, &stop).0)
}

/// An error means that the command has written none of its reports.
fn carry_out(command: Command, stop: &StopFlag) -> Result<Exit, Error> {
    match command {
        Command::Run(run::OwnArguments { shared, debugger }) => match debugger {
            Some(command) => debugger::main(&command, shared, stop),
            None if shared.options.running.watch == Some(true) => {
                watch::main(shared, on_signal(stop))
            }
            None => run::main(shared, on_signal(stop)),
        },
        Command::Check(arguments) => check::main(arguments),
        Command::List(arguments) => list::main(arguments),
        Command::Devices(arguments) => devices::main(arguments, stop),
        Command::Selftest(arguments) => selftest::main(arguments, on_signal(stop)),
        Command::Fuzz(arguments) => fuzz::main(arguments, on_signal(stop)),
        Command::Mutate(arguments) => mutate::main(arguments, on_signal(stop)),
        Command::New(arguments) => new::main(arguments, stop),
        Command::Record(arguments) => record::main(arguments),
        Command::Compare(arguments) => compare::main(arguments, on_signal(stop)),
        Command::Reduce(arguments) => reduce::main(arguments, on_signal(stop)),
        Command::Export(arguments) => export::main(arguments, on_signal(stop)),
        Command::Triage(arguments) => triage::main(arguments, on_signal(stop)),
        Command::Report(arguments) => report::main(arguments, stop),
        Command::Diff(arguments) => diff::main(arguments),
        Command::Piglit(arguments) => Ok(piglit::main(arguments, stop)),
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Man => manual::man_page(),
    }
}

/// Puts the error on the console, and into the reports that `words` ask for.
fn fail(error: &Error, words: &[OsString], stop: &StopFlag) -> Exit {
    let (exit, message) = if error.kind() == ErrorKind::Usage {
        (Exit::USAGE, error.to_string())
    } else if error.is_interruption() {
        (Exit::INTERRUPTED, error.to_string())
    } else if stop.is_raised() {
        // The signal is why no device answered.
        (Exit::INTERRUPTED, Error::interrupted().to_string())
    } else {
        (Exit::NOTHING_TO_RUN, error.to_string())
    };
    console::error(&message);
    let mut run = Run::of_error(message);
    run.interrupted = exit == Exit::INTERRUPTED;
    no_results::report(words, &run);
    exit
}

/// Waits for the console, and gives the exit code that then holds.
fn after_printing(exit: Exit, stop: &StopFlag) -> Exit {
    if !console::flush(stop) {
        return Exit::INTERRUPTED;
    }
    let Some(error) = console::failure() else {
        return exit;
    };
    console::error(&error.to_string());
    console::flush(stop);
    Exit::USAGE
}

/// Has Ctrl-C, SIGTERM and SIGHUP raise the flag, so that the reports are still written.
fn on_signal(stop: &StopFlag) -> &StopFlag {
    let flag = stop.clone();
    // Without the handler a signal still ends the run, and the workers with it.
    let _ = sys::on_termination(move || flag.raise());
    stop
}
