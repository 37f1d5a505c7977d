//! Shows a run as it goes.
//!
//! A terminal gets a progress bar, and a line for each case that fails. Any other output, such as a
//! log, gets a line for every case and nothing that is drawn over again.

use super::console;
use crate::parent::tools::fuzz::FuzzEvent;
use crate::parent::tools::mutate::Step;
use crate::parent::tools::record::{ReplayStep, ReplayWork};
use crate::parent::tools::triage::TriageStep;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use itertools::Itertools;
use kernlit_reports::{Counts, TestResult, terminal, text};
use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

const BAR_TEMPLATE: &str = "{elapsed:>4} [{bar:30}] {pos}/{len}  {wide_msg}";

/// After so long without a line, a log is told what a replay is still doing.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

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

    /// Prints whole lines above the bar.
    fn print(&self, lines: String) {
        match self.bar.clone() {
            Some(bar) => console::in_turn(move || bar.suspend(|| console::print_at_once(&lines))),
            None => console::print(&lines),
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

/// The display of `kernlit fuzz`, whose bar only counts. Dropping it clears the bar.
pub struct FuzzProgress(Progress);

impl FuzzProgress {
    pub fn start(devices: usize) -> Self {
        let progress = Progress::new(0, devices);
        if let Some(bar) = &progress.bar
            && let Ok(style) = ProgressStyle::with_template("{elapsed:>4}  programs: {pos}")
        {
            bar.set_style(style);
        }
        FuzzProgress(progress)
    }

    pub fn show(&self, event: FuzzEvent) {
        match event {
            FuzzEvent::Ran => {
                if let Some(bar) = self.0.bar.clone() {
                    console::in_turn(move || bar.inc(1));
                }
            }
            FuzzEvent::Earlier {
                file,
                device,
                still_fails,
            } => {
                let mut line = match still_fails {
                    true => format!("known   {file} still fails"),
                    false => format!("passes  {file}"),
                };
                if self.0.names_devices {
                    line += &format!(" on {device}");
                }
                self.0.print(format!("{}\n", text::line(&line)));
            }
            FuzzEvent::Found(result) => {
                let results = std::slice::from_ref(result);
                self.0
                    .print(terminal::case_line(results, self.0.names_devices));
            }
        }
    }
}

/// The display of the experiments of `kernlit triage`. Dropping it clears the bar.
pub struct TriageProgress(Progress);

impl TriageProgress {
    pub fn start(devices: usize) -> Self {
        TriageProgress(Progress::new(0, devices))
    }

    pub fn show(&self, step: TriageStep) {
        match (self.0.bar.clone(), step) {
            (Some(bar), TriageStep::Planned(count)) => console::in_turn(move || {
                bar.set_message("experiments");
                bar.inc_length(count as u64);
            }),
            (Some(bar), TriageStep::Done) => console::in_turn(move || bar.inc(1)),
            (None, TriageStep::Concluded(result, suspect)) => {
                let mut line = format!("triaged {}", result.id);
                if self.0.names_devices {
                    line += &format!(" on {}", result.device);
                }
                console::print(&format!("{}: {suspect}\n", text::line(&line)));
            }
            _ => {}
        }
    }
}

/// The display of `kernlit reduce`. Its bar fills as tokens go. Dropping it clears the bar.
pub struct ReductionProgress(Progress);

impl ReductionProgress {
    pub fn start() -> Self {
        ReductionProgress(Progress::new(0, 1))
    }

    pub fn say(&self, words: &str) {
        self.0.print(format!("{}\n", text::line(words)));
    }

    pub fn show_tries(&self, tries: usize, tokens: usize) {
        if let Some(bar) = self.0.bar.clone() {
            console::in_turn(move || bar.set_message(Self::state(tokens, tries)));
        }
    }

    pub fn show_size(&self, tokens: usize, at_first: usize, tries: usize) {
        match self.0.bar.clone() {
            Some(bar) => console::in_turn(move || {
                bar.set_length(at_first as u64);
                bar.set_position(at_first.saturating_sub(tokens) as u64);
            }),
            None => self.say(&Self::state(tokens, tries)),
        }
    }

    fn state(tokens: usize, tries: usize) -> String {
        let (tokens, steps) = (text::counted(tokens, "token"), text::counted(tries, "step"));
        format!("{tokens} after {steps}")
    }
}

/// The display of the replay of `kernlit record`. Dropping it clears the bar.
pub struct ReplayProgress {
    steps: Option<Sender<ReplayStep>>,
    display: Option<JoinHandle<()>>,
}

impl ReplayProgress {
    pub fn start() -> Self {
        let (sender, steps) = mpsc::channel();
        ReplayProgress {
            steps: Some(sender),
            display: Some(std::thread::spawn(move || show_replay(steps))),
        }
    }

    pub fn show(&self, step: ReplayStep) {
        // The display ends only when this is dropped.
        let _ = self.steps.as_ref().map(|steps| steps.send(step));
    }
}

impl Drop for ReplayProgress {
    fn drop(&mut self) {
        self.steps = None;
        let _ = self.display.take().map(JoinHandle::join);
    }
}

fn show_replay(steps: Receiver<ReplayStep>) {
    let (progress, mut state) = (Progress::new(0, 1), ReplayState::default());
    loop {
        let line = match steps.recv_timeout(LONGEST_SILENCE) {
            Ok(step) => state.line_for(step),
            Err(RecvTimeoutError::Timeout) => state.reminder(),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if let Some(bar) = progress.bar.clone() {
            let (done, planned, doing) = (state.done, state.planned, state.doing());
            console::in_turn(move || {
                bar.set_length(planned as u64);
                bar.set_position(done as u64);
                bar.set_message(text::line(&doing).to_string());
            });
        } else if let Some(line) = line {
            console::print(&format!("{}\n", text::line(&line)));
        }
    }
}

/// The counts are of launches.
#[derive(Default)]
struct ReplayState {
    planned: usize,
    done: usize,
    under_way: Vec<ReplayWork>,
}

impl ReplayState {
    /// Takes the step, and gives the line that a log gets for it.
    fn line_for(&mut self, step: ReplayStep) -> Option<String> {
        match step {
            ReplayStep::Planned(launches) => self.planned += launches,
            ReplayStep::Dropped(launches) => self.planned -= launches,
            ReplayStep::Reused(kernel) => {
                return Some(format!("the program of `{kernel}` was replayed before"));
            }
            ReplayStep::Began(work) => {
                self.under_way.push(work.clone());
                return matches!(work, ReplayWork::Build(_)).then(|| work.to_string());
            }
            ReplayStep::Ended(work) => {
                let at = self.under_way.iter().position(|own| *own == work)?;
                if let ReplayWork::Launch { kernel, number } = self.under_way.remove(at) {
                    self.done += 1;
                    let count = format!("{} of {}", self.done, self.planned);
                    return Some(format!("replayed `{kernel}`, launch {number} ({count})"));
                }
            }
        }
        None
    }

    fn doing(&self) -> String {
        self.under_way.iter().join("; ")
    }

    fn reminder(&self) -> Option<String> {
        (!self.under_way.is_empty()).then(|| format!("still {}", self.doing()))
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

#[test]
fn a_silent_log_is_told_what_the_replay_is_still_doing() {
    let (mut state, kernel) = (ReplayState::default(), String::from("blur"));
    let build = ReplayWork::Build("sum".into());
    state.line_for(ReplayStep::Began(build.clone()));
    state.line_for(ReplayStep::Began(ReplayWork::Launch { kernel, number: 2 }));
    assert_eq!(
        state.reminder().unwrap(),
        "still building the program of `sum`; replaying `blur`, launch 2"
    );
    state.line_for(ReplayStep::Ended(build));
    assert_eq!(
        state.reminder().unwrap(),
        "still replaying `blur`, launch 2"
    );
}
