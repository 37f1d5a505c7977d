//! Whose fault a failure is, and the experiments that show it.
//!
//! These types are part of the JSON format, so no field ever changes its name or its meaning.

use crate::model::is_default;
use crate::text::line;
use crate::{Status, TestResult};
use serde::{Deserialize, Serialize};

/// A row of the table has at most so many characters of its message.
const MAX_MESSAGE: usize = 100;
/// The text lists so many places of each kind. The data has them all.
const MAX_PLACES: usize = 8;

/// Whose fault a failure seems to be.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Suspect {
    /// The kernel has undefined behaviour, or is no valid program for the device.
    Kernel,
    /// The kernel is clean, and does not do what the test expects.
    Logic,
    /// The kernel is clean, and passes on another side.
    Driver,
    /// The tolerance is narrower than OpenCL's own bounds.
    Precision,
    /// An experiment is missing.
    #[serde(other)]
    Unknown,
}

/// How a result came by its suspect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Triage {
    /// The reason, in one line.
    pub conclusion: String,
    /// It is empty if none could help, or if those of another result speak for this one.
    pub experiments: Vec<TriageExperiment>,
    /// The sanitizer's full account of what it has found.
    #[serde(skip_serializing_if = "is_default")]
    pub evidence: String,
    /// What keeps the suspect from being known.
    #[serde(skip_serializing_if = "is_default")]
    pub doubts: Vec<String>,
    /// What the sanitizer could not check, each with its place.
    #[serde(skip_serializing_if = "is_default")]
    pub unchecked: Vec<String>,
}

/// One more run of a case that has failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TriageExperiment {
    /// What was changed, such as `without optimisation`.
    pub name: String,
    /// The name of the device that it ran on.
    pub device: String,
    /// A run under the sanitizer passes if it has no finding, whatever its values.
    pub status: Status,
    /// The reason for the status, in one line.
    pub message: String,
}

impl Triage {
    /// One without experiments.
    pub fn only(conclusion: &str) -> Self {
        Triage {
            conclusion: conclusion.into(),
            ..Default::default()
        }
    }

    /// The table, the conclusion, and what goes with that.
    fn text(&self, suspect: Suspect) -> String {
        let names = self
            .experiments
            .iter()
            .map(|row| line(&row.name).chars().count());
        let (width, mut lines) = (names.max().unwrap_or(0), Vec::new());
        for row in &self.experiments {
            let mut message = line(&row.message).into_owned();
            if let Some((end, _)) = message.char_indices().nth(MAX_MESSAGE) {
                message.replace_range(end.., "...");
            }
            let text = format!("{:width$}  {:7} {message}", line(&row.name), row.status);
            lines.push(text.trim_end().to_owned());
        }
        lines.push(format!("suspect: {suspect}: {}", line(&self.conclusion)));
        lines.extend(self.evidence.lines().map(|text| format!("    {text}")));
        add_list(&mut lines, "    ", self.doubts.iter());
        let others = self
            .unchecked
            .iter()
            .filter(|own| !self.doubts.contains(own));
        add_list(&mut lines, "not checked: ", others);
        lines.join("\n")
    }
}

fn add_list<'a>(lines: &mut Vec<String>, start: &str, mut all: impl Iterator<Item = &'a String>) {
    let shown = all.by_ref().take(MAX_PLACES);
    lines.extend(shown.map(|entry| format!("{start}{}", line(entry))));
    match all.count() {
        0 => {}
        more => lines.push(format!("{start}{more} more, which --json lists")),
    }
}

impl TestResult {
    /// Also puts the table into the detail, where every kind of report shows it.
    pub fn set_triage(&mut self, suspect: Suspect, triage: Triage) {
        let (text, detail) = (triage.text(suspect), &self.detail);
        let has_test = (self.trials.as_ref()).is_some_and(|own| !own.failing_test.is_empty());
        self.detail = match detail.is_empty() {
            true => text,
            // A test to paste must stay at the end.
            false if has_test => format!("{text}\n\n{detail}"),
            false => format!("{detail}\n\n{text}"),
        };
        (self.suspect, self.triage) = (Some(suspect), Some(triage));
    }
}
