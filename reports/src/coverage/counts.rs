//! Counts that add up. These types are a part of the JSON format.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// How often each line, function and branch of some files ran. Each work-item counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Coverage {
    /// By their paths, counted from the project's root.
    pub files: BTreeMap<String, FileCoverage>,
}

/// The counts of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileCoverage {
    /// The count of each line that has code, by its number from 1.
    pub lines: BTreeMap<u32, u64>,
    /// In the order of the file.
    pub functions: Vec<Function>,
    /// In the order of the file.
    pub branches: Vec<Branch>,
}

/// A kernel, or another function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// The line of its name.
    pub line: u32,
    /// How often it was entered.
    pub count: u64,
}

/// One of the ways that the code can go at a *decision*, such as an `if`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    pub line: u32,
    /// What tells its decision from the others of the line: its operator's column, counted on past
    /// the line's end if need be, and then its line and column in a `#define`, or zeros.
    pub decision: [u32; 3],
    pub kind: BranchKind,
    /// How often its decision was reached.
    pub reached: u64,
    /// How often it was taken.
    pub count: u64,
}

impl Branch {
    pub(super) fn is_missed(&self) -> bool {
        self.reached > 0 && self.count == 0
    }
}

/// It prints as a sentence that says that the branch was never taken.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
pub enum BranchKind {
    #[strum(to_string = "the loop's body never ran")]
    LoopBody,
    #[strum(to_string = "the `do` loop never repeated")]
    LoopRepeat,
    #[strum(to_string = "the condition of `if` was never true")]
    IfTrue,
    #[strum(to_string = "the condition of `if` was never false")]
    IfFalse,
    /// Also a `default`. Falling through to it does not count.
    #[strum(to_string = "the `switch` never chose this case")]
    Case,
    /// Of a `switch` without a `default`.
    #[strum(to_string = "the `switch` never had a value without a case")]
    NoCase,
    #[strum(to_string = "the condition of `?:` was never true")]
    ChoiceTrue,
    #[strum(to_string = "the condition of `?:` was never false")]
    ChoiceFalse,
    #[strum(to_string = "the left side of `&&` was never true")]
    AndTrue,
    #[strum(to_string = "the left side of `&&` was never false")]
    AndFalse,
    #[strum(to_string = "the left side of `||` was never true")]
    OrTrue,
    #[strum(to_string = "the left side of `||` was never false")]
    OrFalse,
}

/// How many of some lines, functions or branches ran. It prints as a percentage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub ran: usize,
    pub all: usize,
}

impl Share {
    pub(super) fn of(counts: impl Iterator<Item = u64>) -> Self {
        let share_of = |count| Share {
            ran: usize::from(count > 0),
            all: 1,
        };
        counts.map(share_of).sum()
    }

    /// Whether it is at least this percentage.
    pub fn reaches(self, percentage: f64) -> bool {
        // Division rounds as reading a decimal does, so 57 of 100 reach 57.
        self.all > 0 && (self.ran * 100) as f64 / self.all as f64 >= percentage
    }

    /// From 0 to 1. It is `None` if there is nothing to run.
    pub fn fraction(self) -> Option<f64> {
        (self.all > 0).then(|| self.ran as f64 / self.all as f64)
    }
}

impl std::iter::Sum for Share {
    fn sum<I: Iterator<Item = Share>>(shares: I) -> Self {
        shares.fold(Share::default(), |sum, share| Share {
            ran: sum.ran + share.ran,
            all: sum.all + share.all,
        })
    }
}

/// It rounds down, so that only all is 100%.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.ran * 1000).checked_div(self.all) {
            None => f.pad("-"),
            Some(tenths) if tenths % 10 == 0 => f.pad(&format!("{}%", tenths / 10)),
            Some(tenths) => f.pad(&format!("{}.{}%", tenths / 10, tenths % 10)),
        }
    }
}

impl Coverage {
    /// Adds the counts of `other`, and whatever code only it has.
    pub fn add(&mut self, other: &Coverage) {
        for (name, file) in &other.files {
            self.files.entry(name.clone()).or_default().add(file);
        }
    }

    pub fn line_share(&self) -> Share {
        self.files.values().map(FileCoverage::line_share).sum()
    }

    pub fn branch_share(&self) -> Share {
        self.files.values().map(FileCoverage::branch_share).sum()
    }

    /// The branches that were never taken although their decision was reached, each with its file.
    pub fn missed_branches(&self) -> impl Iterator<Item = (&str, &Branch)> {
        self.files.iter().flat_map(|(name, file)| {
            let missed = file.missed_branches();
            missed.map(move |branch| (name.as_str(), branch))
        })
    }

    /// The first of those that is a loop's body, or else the first of all.
    pub fn first_missed(&self) -> Option<(&str, &Branch)> {
        self.missed_branches()
            .min_by_key(|(_, branch)| branch.kind != BranchKind::LoopBody)
    }
}

impl FileCoverage {
    /// Adds the counts of `other`, whose functions and branches may be in any order, and repeated.
    pub fn add(&mut self, other: &FileCoverage) {
        for (&line, &count) in &other.lines {
            add_count(self.lines.entry(line).or_default(), count);
        }
        for function in &other.functions {
            let place = (function.line, &function.name);
            let order = |own: &Function| (own.line, &own.name).cmp(&place);
            match self.functions.binary_search_by(order) {
                Ok(at) => add_count(&mut self.functions[at].count, function.count),
                Err(at) => self.functions.insert(at, function.clone()),
            }
        }
        let place = |branch: &Branch| (branch.line, branch.decision, branch.kind);
        for branch in &other.branches {
            match self.branches.binary_search_by_key(&place(branch), place) {
                Ok(at) => {
                    add_count(&mut self.branches[at].reached, branch.reached);
                    add_count(&mut self.branches[at].count, branch.count);
                }
                Err(at) => self.branches.insert(at, *branch),
            }
        }
    }

    pub fn line_share(&self) -> Share {
        Share::of(self.lines.values().copied())
    }

    pub fn function_share(&self) -> Share {
        Share::of(self.functions.iter().map(|function| function.count))
    }

    pub fn branch_share(&self) -> Share {
        Share::of(self.branches.iter().map(|branch| branch.count))
    }

    /// The branches that were never taken although their decision was reached.
    pub fn missed_branches(&self) -> impl Iterator<Item = &Branch> {
        self.branches.iter().filter(|branch| branch.is_missed())
    }

    pub(super) fn branches_at(&self, line: u32) -> &[Branch] {
        let start = self.branches.partition_point(|branch| branch.line < line);
        let rest = &self.branches[start..];
        &rest[..rest.partition_point(|branch| branch.line == line)]
    }
}

fn add_count(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}
