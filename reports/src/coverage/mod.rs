//! Which lines, functions and branches of the kernels ran, and the reports of that.

pub mod cobertura;
mod counts;
pub(crate) mod html;
pub mod lcov;
pub(crate) mod terminal;

pub use counts::{Branch, BranchKind, Coverage, FileCoverage, Function, Share};

use crate::Run;
use crate::text::first_few;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The coverage of a whole run. It is a part of the JSON format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunCoverage {
    /// All code of the tests' programs, with what the passing cases ran of it.
    #[serde(rename = "files")]
    pub counts: Coverage,
    /// The text of each of those files that could be read.
    pub texts: BTreeMap<String, String>,
    pub left_out: BTreeSet<LeftOut>,
    /// The percentage of the lines that must have run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<f64>,
}

/// Something that ran, or may have, and was not counted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LeftOut {
    /// The test file, or a merged report that has no counts.
    pub file: String,
    pub reason: String,
    /// Whether even its lines are unknown. Otherwise they count as not run.
    pub is_unread: bool,
}

impl RunCoverage {
    /// Adds the coverage of another part of the run. The higher minimum holds.
    pub(crate) fn add(&mut self, other: RunCoverage) {
        self.counts.add(&other.counts);
        self.texts.extend(other.texts);
        self.left_out.extend(other.left_out);
        self.minimum = (self.minimum.into_iter().chain(other.minimum)).reduce(f64::max);
    }

    /// A sentence for each reason for which something was left out.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut by_reason: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for LeftOut { file, reason, .. } in &self.left_out {
            by_reason.entry(reason).or_default().insert(file);
        }
        let sentence = |(reason, files)| {
            let files = first_few(&Vec::from_iter(files), MAX_NAMED_FILES);
            format!("coverage leaves out {files}: {reason}")
        };
        by_reason.into_iter().map(sentence).collect()
    }

    fn shortfall(&self) -> Option<String> {
        let (minimum, share) = (self.minimum?, self.counts.line_share());
        let unread = self.left_out.iter().filter(|part| part.is_unread);
        let unread = Vec::from_iter(unread.map(|part| &part.file).dedup());
        let problem = if !unread.is_empty() {
            let files = first_few(&unread, MAX_NAMED_FILES);
            format!("the lines of {files} are not known")
        } else if share.ran == 0 {
            "no line was seen to run".into()
        } else if !share.reaches(minimum) {
            format!("only {share} of the lines ran")
        } else {
            return None;
        };
        Some(format!("--min-coverage {minimum} is not met: {problem}"))
    }
}

const MAX_NAMED_FILES: usize = 10;

impl Run {
    /// Why the run does not meet its minimum of coverage. A shard leaves that to the merged run.
    pub fn coverage_shortfall(&self) -> Option<String> {
        let coverage = self.coverage.as_ref().filter(|_| self.shard.is_none())?;
        coverage.shortfall()
    }

    /// The files that were counted, by their names.
    fn counted_files(&self) -> impl Iterator<Item = (&String, &FileCoverage)> {
        self.coverage.iter().flat_map(|all| &all.counts.files)
    }
}

/// Such as `80% of 5 lines, 50% of 2 branches`.
fn shares(lines: Share, branches: Share) -> String {
    let of_lines = format!("{lines} of {}", crate::text::counted(lines.all, "line"));
    match branches.all {
        _ if lines.all == 0 => "no lines".into(),
        0 => of_lines,
        1 => format!("{of_lines}, {branches} of 1 branch"),
        all => format!("{of_lines}, {branches} of {all} branches"),
    }
}
