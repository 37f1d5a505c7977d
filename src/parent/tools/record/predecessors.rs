//! Decides which earlier test each new one takes the place of.
//!
//! Several commands may share a folder, and one command's line may change over time. So the tests
//! of another command count as this one's only if most of them have a kernel of this recording.

use super::RecordJob;
use super::earlier::{Earlier, EarlierTest};
use super::update::{Profile, best_pairs};
use itertools::Itertools;

pub struct Predecessors {
    /// For each new test, the index of the earlier one of its program.
    pub of_new: Vec<Option<usize>>,
    /// For each earlier test, whether it may well be of the application that has now been recorded.
    pub is_related: Vec<bool>,
}

impl Predecessors {
    pub fn find(new: &[Profile], earlier: &Earlier, job: &RecordJob) -> Self {
        let tests = &earlier.tests;
        let sheets = Vec::from_iter(tests.iter().map(EarlierTest::as_recorded));
        let profile = |at: usize| Profile::of(&sheets[at], &tests[at].sheet, job.folder);
        let old = Vec::from_iter((0..tests.len()).map(profile));
        let is_own = |at: usize| tests[at].command() == Some(&job.intent.command);
        let is_launched = |at: &&usize| {
            new.iter()
                .any(|profile| profile.shares_kernel_with(&old[**at]))
        };
        let by_command = (0..tests.len()).into_group_map_by(|&at| tests[at].command());
        let is_related = Vec::from_iter((0..tests.len()).map(|at| {
            let group = &by_command[&tests[at].command()];
            is_own(at)
                || tests[at].recorded.is_none()
                || 2 * group.iter().filter(is_launched).count() > group.len()
        }));
        let rank = |later: usize, at: usize| {
            let likeness = old[at].likeness(&new[later])?;
            // Without a kernel in common, the likeness is that of a kernel which was renamed.
            let has_kernel = old[at].shares_kernel_with(&new[later]);
            let may_be_same = is_own(at)
                || likeness.is_same_program
                || (is_related[at] && likeness.has_no_other_files);
            // A user's copy of a test is as like the new one as that test is.
            let is_known = tests[at].recorded.is_some();
            (may_be_same && (has_kernel || is_own(at))).then_some((
                has_kernel,
                is_own(at),
                is_known,
                likeness,
            ))
        };
        Predecessors {
            of_new: best_pairs(new.len(), tests.len(), rank),
            is_related,
        }
    }
}
