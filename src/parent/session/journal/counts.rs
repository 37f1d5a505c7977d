//! A result's coverage as the journal holds it.
//!
//! The cases of one kernel have the same lines and branches. That *shape* gets one entry, and each
//! result has only its numbers.

use crate::common::digest::Digest;
use crate::parent::session::coverage::TaskCounts;
use itertools::Itertools;
use kernlit_reports::coverage::Coverage;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::iter::repeat_n;

#[derive(Debug, Serialize, Deserialize)]
pub struct CodeShape {
    pub digest: String,
    /// Its counts are 0.
    pub files: Coverage,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PackedCounts {
    /// The digest of its shape.
    shape: String,
    /// Each count in turn, with how often it is repeated.
    runs: Vec<(u64, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    left_out: Option<String>,
}

impl PackedCounts {
    pub fn of(counted: &TaskCounts) -> (Self, CodeShape) {
        let mut files = counted.counts.clone();
        let numbers = numbers(&mut files).map(std::mem::take).dedup_with_count();
        let runs = numbers.map(|(times, count)| (count, times)).collect();
        let written = serde_json::to_vec(&files).unwrap_or_default();
        let digest = Digest::default().with(written).to_string();
        let packed = PackedCounts {
            shape: digest.clone(),
            runs,
            left_out: counted.left_out.clone(),
        };
        (packed, CodeShape { digest, files })
    }

    /// `shapes` are by their digests. It is `None` if none of them fits.
    pub fn unpacked(self, shapes: &HashMap<String, Coverage>) -> Option<TaskCounts> {
        let mut counts = shapes.get(&self.shape)?.clone();
        let runs = self.runs.into_iter();
        let mut stored = runs.flat_map(|(count, times)| repeat_n(count, times));
        for number in numbers(&mut counts) {
            *number = stored.next()?;
        }
        let left_out = self.left_out;
        (stored.next().is_none()).then_some(TaskCounts { counts, left_out })
    }
}

/// Stored journals depend on this order.
fn numbers(coverage: &mut Coverage) -> impl Iterator<Item = &mut u64> {
    coverage.files.values_mut().flat_map(|file| {
        let functions = file.functions.iter_mut().map(|one| &mut one.count);
        let branches = file.branches.iter_mut();
        let branches = branches.flat_map(|one| [&mut one.reached, &mut one.count]);
        file.lines.values_mut().chain(functions).chain(branches)
    })
}
