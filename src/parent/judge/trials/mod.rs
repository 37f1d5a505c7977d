//! What is said of a case that ran as a series of trials.
//!
//! The words of its findings stay as they are. This adds the point, the counts and a test to paste.

mod failing_test;

use super::{TestText, Words};
use crate::common::model::{Finding, Outcome, RandomInput, Space, Trial};
use kernlit_reports::text::counted;
use kernlit_reports::{Status, Trials};
use std::time::Duration;

/// What came of one result's trials, beside the findings.
#[derive(Clone, Debug, Default)]
pub struct Explored {
    /// The number of the case in its file.
    pub case: u32,
    pub space: Space,
    pub ran: u64,
    pub refused: u64,
    pub skipped: u64,
    pub first_skip: Option<SkippedPoint>,
    pub failure: Option<FailedTrial>,
    /// The timeout, if it ended the search for a point that can run.
    pub out_of_time: Option<Duration>,
}

#[derive(Clone, Debug)]
pub struct SkippedPoint {
    pub values: Vec<i64>,
    pub reason: Finding,
}

/// The trial that failed, and what shrinking made of it.
#[derive(Clone, Debug)]
pub struct FailedTrial {
    /// The one with which it first failed.
    pub found: Trial,
    /// The one that the findings are of.
    pub trial: Trial,
    /// Its `random` data, as far as that was simplified.
    pub inputs: Vec<RandomInput>,
    /// The points beside it that pass.
    pub passes_at: Vec<Vec<i64>>,
    pub shrinking: Shrinking,
    /// The size of the sweep, if the case has one.
    pub swept_size: Option<String>,
}

/// How shrinking ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shrinking {
    Finished {
        trials: u32,
    },
    OutOfTrials(u32),
    OutOfTime(Duration),
    /// The run was stopped, or lost its device.
    Interrupted,
    /// What seemed to be a smaller crash or hang did not come again in a fresh worker.
    NotRepeated,
    /// An earlier size of the sweep failed too, and was shrunk.
    LeftToEarlierSize,
    NotWanted,
}

impl Explored {
    /// Such as `m = 3, n = 65`.
    fn point(&self, values: &[i64]) -> String {
        let pairs = self.space.axes.iter().zip(values);
        let words = pairs.map(|(axis, value)| format!("{} = {value}", axis.name));
        Vec::from_iter(words).join(", ")
    }

    /// `words` of one point, after that point.
    fn at(&self, values: &[i64], words: &str) -> String {
        match values {
            [] => words.into(),
            _ => format!("at {}: {words}", self.point(values)),
        }
    }

    /// Such as `100 trials; `assume` refused 3 more`.
    fn counts(&self, test: &TestText) -> String {
        let mut text = counted(self.ran as usize, "trial");
        if self.refused > 0 {
            text += &format!("; `assume` refused {} more", self.refused);
        }
        if let Some(SkippedPoint { values, reason }) = &self.first_skip {
            let first = self.at(values, &super::words(reason, test).message);
            text += &format!("; skipped {} more, the first {first}", self.skipped);
        }
        text
    }

    /// Adds to the `words` of the findings, which are those of `outcome`, and gives the report's
    /// figures.
    pub(super) fn add_to(&self, words: &mut Words, outcome: &Outcome, text: &TestText) -> Trials {
        let (status, lead) = (super::status(outcome), super::leading_finding(outcome));
        let mut trials = Trials::default();
        (trials.ran, trials.skipped, trials.refused) = (self.ran, self.skipped, self.refused);
        if let Some(limit) = self.out_of_time {
            let (limit, counts) = (humantime::format_duration(limit), self.counts(text));
            *words = Words::new(format!(
                "no point that can run came in {limit}, after {counts}"
            ))
            .with_detail("narrow the `vary`, or work one size out from another with `let`");
            return trials;
        }
        let Some(failure) = &self.failure else {
            words.message = match (status, &self.first_skip) {
                (Status::Pass, _) => self.counts(text),
                (_, Some(first)) => self.at(&first.values, &words.message),
                (_, None) => "`assume` refuses every point that was tried".into(),
            };
            return trials;
        };
        let values = &failure.trial.values;
        let names = self.space.axes.iter().map(|axis| axis.name.clone());
        trials.failed_at = names.zip(values.iter().copied()).collect();
        words.message = self.at(values, &words.message);
        words.add_detail(&self.history(failure));
        // A mistake or a gap in the test is not worth a second test.
        if status != Status::Error && !matches!(lead, Some(Finding::Pending(_))) {
            trials.failing_test = failing_test::section(self, failure, text).unwrap_or_default();
        }
        if !trials.failing_test.is_empty() {
            let section = &trials.failing_test;
            words.add_detail(&failing_test::advice(self, failure, lead, text));
            words.add_detail(section);
        }
        trials
    }

    /// How the failure was found and shrunk, and what passes next to it.
    fn history(&self, failure: &FailedTrial) -> String {
        let mut text = format!("trial {} failed", self.ran);
        if !failure.found.values.is_empty() {
            text += &format!(" at {}", self.point(&failure.found.values));
        }
        let simpler = "so a simpler failure may exist";
        text += &match failure.shrinking {
            Shrinking::Finished { trials } => {
                let more = counted(trials as usize, "more trial");
                format!(", and shrinking it took {more}")
            }
            Shrinking::OutOfTrials(limit) => {
                format!(", and shrinking it used up its budget of {limit} trials, {simpler}")
            }
            Shrinking::OutOfTime(limit) => format!(
                ", and shrinking it used up its budget of {}, {simpler}; --shrink sets the time",
                humantime::format_duration(limit)
            ),
            Shrinking::Interrupted => format!(", and shrinking it was interrupted, {simpler}"),
            Shrinking::NotRepeated => {
                ", and is not shrunk, because a fresh worker did not repeat the simpler one".into()
            }
            Shrinking::LeftToEarlierSize => {
                ", and is not shrunk, because an earlier size of the sweep was".into()
            }
            Shrinking::NotWanted => String::new(),
        };
        if !failure.passes_at.is_empty() {
            let points = failure.passes_at.iter().map(|values| self.point(values));
            let joint = match self.space.axes.len() {
                1 => " and at ",
                _ => "; at ",
            };
            let points = Vec::from_iter(points).join(joint);
            text += &format!("\nnext to it, the case passes at {points}");
        }
        text
    }
}
