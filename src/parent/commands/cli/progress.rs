//! Shows a run as it goes: a bar and the failures on a terminal, a line for each case elsewhere.

use super::console;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use kernlit_reports::{Counts, TestResult, terminal};
use std::io::IsTerminal;
use std::time::Duration;

pub struct Progress {
    bar: Option<ProgressBar>,
    counts: Counts,
    names_devices: bool,
}

impl Progress {
    pub fn new(cases: usize, devices: usize) -> Self {
        let bar = std::io::stdout().is_terminal().then(|| {
            ProgressBar::with_draw_target(
                Some((cases * devices) as u64),
                ProgressDrawTarget::stdout(),
            )
        });
        let bar = bar.filter(|bar| !bar.is_hidden()).inspect(|bar| {
            let style =
                ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len}  {wide_msg}");
            bar.set_style(
                style
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
                    .progress_chars("=> "),
            );
            bar.enable_steady_tick(Duration::from_millis(250));
        });
        Progress {
            bar,
            counts: Counts::default(),
            names_devices: devices > 1,
        }
    }

    pub fn case_finished(&mut self, results: &[TestResult]) {
        let print = || console::print(&terminal::case_line(results, self.names_devices));
        let Some(bar) = &self.bar else { return print() };
        if results.iter().any(|result| result.status.is_failure()) {
            bar.suspend(print);
        }
        results
            .iter()
            .for_each(|result| self.counts.add(result.status));
        bar.set_message(self.counts.to_string());
        bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
