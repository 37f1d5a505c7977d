//! Shows a run as it goes.
//!
//! A terminal gets a progress bar, and a line for each case that fails. Any other output, such as a
//! log, gets a line for every case and nothing that is drawn over again.

use super::console;
use crate::parent::tools::mutate::Step;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use kernlit_reports::{Counts, TestResult, terminal, text};
use std::io::{self, IsTerminal};
use std::time::Duration;

const BAR_TEMPLATE: &str = "{elapsed:>4} [{bar:30}] {pos}/{len}  {wide_msg}";

/// The display of one run. Dropping it clears the bar.
pub struct Progress {
    bar: Option<ProgressBar>,
    counts: Counts,
    names_devices: bool,
}

impl Progress {
    pub fn new(cases: usize, devices: usize) -> Self {
        Progress {
            bar: start_bar(cases * devices),
            counts: Counts::default(),
            names_devices: devices > 1,
        }
    }

    /// Shows that one case has run on one device, in a first run whose results are no verdicts.
    pub fn case_ran(&self, id: &str) {
        match self.bar.clone() {
            Some(bar) => console::in_turn(move || bar.inc(1)),
            None => console::print(&format!("ran     {}\n", text::line(id))),
        }
    }

    /// Shows the results of one case on one device.
    pub fn case_finished(&mut self, results: &[TestResult]) {
        let line = terminal::case_line(results, self.names_devices);
        let Some(bar) = self.bar.clone() else {
            console::print(&line);
            return;
        };
        let has_failed = results.iter().any(|result| result.status.is_failure());
        for result in results {
            self.counts.add(result.status);
        }
        let counts = self.counts.to_string();
        console::in_turn(move || {
            if has_failed {
                bar.suspend(|| console::print_at_once(&line));
            }
            bar.set_message(counts);
            bar.inc(1);
        });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.take() {
            console::in_turn(move || bar.finish_and_clear());
        }
    }
}

/// The display of `kernlit mutate`. Dropping it clears the bar.
pub struct MutantProgress(Progress);

impl MutantProgress {
    pub fn start() -> Self {
        MutantProgress(Progress::new(0, 1))
    }

    pub fn show(&self, step: Step) {
        match (self.0.bar.clone(), step) {
            (Some(bar), Step::Planned(tries)) => {
                console::in_turn(move || bar.inc_length(tries as u64))
            }
            (Some(bar), Step::Done(tries)) => console::in_turn(move || bar.inc(tries as u64)),
            (
                None,
                Step::Tried {
                    test,
                    mutants,
                    caught,
                },
            ) => {
                let (test, mutants) = (text::line(test), text::counted(mutants, "mutant"));
                console::print(&format!(
                    "tried   {test}: {mutants}, {caught} caught so far\n"
                ));
            }
            _ => {}
        }
    }
}

/// Starts a bar of `steps` steps, if the console is a terminal that can show one.
fn start_bar(steps: usize) -> Option<ProgressBar> {
    let target = match console::is_aside() {
        // The bar would draw over the lines of the debug log.
        _ if log::log_enabled!(log::Level::Debug) => return None,
        false if io::stdout().is_terminal() => ProgressDrawTarget::stdout(),
        true if io::stderr().is_terminal() => ProgressDrawTarget::stderr(),
        _ => return None,
    };
    let bar = ProgressBar::with_draw_target(Some(steps as u64), target);
    if bar.is_hidden() {
        return None;
    }
    let style =
        ProgressStyle::with_template(BAR_TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.set_style(style.progress_chars("=> "));
    // The ticks keep the clock going while a slow case runs.
    let ticking = bar.clone();
    console::in_turn(move || ticking.enable_steady_tick(Duration::from_millis(250)));
    Some(bar)
}
