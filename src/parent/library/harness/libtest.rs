//! Reads libtest's command line, including what libtest-mimic lacks.
//!
//! `cargo test` gives the same arguments to every target, so one that refused any would fail the
//! whole command.

use clap::Parser;
use libtest_mimic::{Arguments, Trial as Test};

#[derive(Parser, Default)]
#[command(about = "Runs each OpenCL case as a test", long_about = None)]
pub struct CommandLine {
    #[command(flatten)]
    pub arguments: Arguments,
    /// A test runs if any filter takes it
    #[arg(value_name = "FILTER")]
    more_filters: Vec<String>,
    #[command(flatten)]
    _without_effect: WithoutEffect,
}

/// No case prints as it runs, and none depends on the order.
#[derive(clap::Args, Default)]
struct WithoutEffect {
    #[arg(long, hide = true)]
    no_capture: bool,
    #[arg(long, hide = true)]
    report_time: bool,
    #[arg(long, hide = true)]
    shuffle: bool,
    #[arg(long, hide = true)]
    shuffle_seed: Option<u64>,
    #[arg(long, hide = true)]
    exclude_should_panic: bool,
    #[arg(long, hide = true)]
    force_run_in_process: bool,
}

impl CommandLine {
    /// It ends the process if the arguments are wrong.
    pub fn read() -> Self {
        let mut line = CommandLine::parse();
        let from_variable = || std::env::var("RUST_TEST_THREADS").ok()?.parse().ok();
        line.arguments.test_threads = line.arguments.test_threads.or_else(from_variable);
        line
    }

    /// Whether the filters take the test with this name.
    pub fn takes(&self, name: &str) -> bool {
        let stand_in = Test::test(name, || Ok(())).with_ignored_flag(self.arguments.ignored);
        let is_taken_by = |filter: &String| {
            let mut arguments = self.arguments.clone();
            arguments.filter = Some(filter.clone());
            !arguments.is_filtered_out(&stand_in)
        };
        !self.arguments.is_filtered_out(&stand_in) || self.more_filters.iter().any(is_taken_by)
    }

    /// Arguments with which libtest-mimic takes the same of `tests`. It knows only one filter, so
    /// for several it is told which tests to skip.
    pub fn for_tests(&self, tests: &[Test]) -> Arguments {
        let mut arguments = self.arguments.clone();
        if !self.more_filters.is_empty() {
            let left_out = tests.iter().map(Test::name).filter(|it| !self.takes(it));
            arguments.skip = left_out.map(String::from).collect();
            (arguments.filter, arguments.exact) = (None, true);
        }
        arguments
    }
}
