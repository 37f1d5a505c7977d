//! A run and its results. These types are the JSON format: fields may be added, never changed.

use crate::id::{ResultKey, size_label};
use crate::{Counts, Status};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Everything that one run found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The devices that the tests ran on.
    pub devices: Vec<Device>,
    /// Ordered by file, device, case, matrix values and swept size.
    pub results: Vec<TestResult>,
    /// Which part of the tests this is, if they were split.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shard: Option<Shard>,
    /// Whether a signal ended the run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupted: bool,
    /// Cases without a result, because the run stopped early.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_run: usize,
    /// `.cl` files that were found in folders and have no header.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_tests: usize,
    /// Warnings about the run as a whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
}

impl Run {
    /// How many results have each status.
    pub fn counts(&self) -> Counts {
        self.results.iter().map(|result| result.status).collect()
    }
}

/// The order of files in every report: folder by folder, by name.
pub fn compare_files(a: &str, b: &str) -> Ordering {
    a.split('/').cmp(b.split('/'))
}

/// One of several disjoint parts of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
    /// A digest of the tests in all parts, which shows whether two parts belong together.
    pub tests: String,
}

/// An OpenCL device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Device {
    /// Unique on its machine: the second of two alike ends in ` #2`.
    pub name: String,
    pub platform: String,
    /// The platform's vendor.
    pub vendor: String,
    pub driver_version: String,
    pub allowed: bool,
    /// The list entry that allowed or rejected the device.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Option<Limits>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub score: Option<Score>,
    /// Why a device that was to be scored has no score.
    #[serde(default, skip_serializing_if = "is_default")]
    pub no_score: Option<String>,
}

/// What a device is and can do. Sizes of memory are in bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limits {
    pub kind: String,
    pub opencl_version: String,
    pub opencl_c_version: String,
    pub compute_units: u32,
    pub max_work_group_size: u64,
    pub max_work_item_sizes: [u64; 3],
    pub local_memory: u64,
    pub global_memory: u64,
    pub max_allocation: u64,
    pub images: bool,
    pub non_uniform_groups: bool,
    pub spirv: bool,
}

/// How fast a device ran the scoring workload.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub seconds: f64,
    /// Whether `seconds` was extrapolated from a part of the workload.
    pub estimated: bool,
    pub speed_relative_to_host: f64,
}

/// One case, at one combination of matrix values and one swept size, on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The printed [`TestId`](crate::TestId).
    pub id: String,
    pub file: String,
    /// Counts `[test]` sections from 1; 0 where the id is the file alone.
    pub case: u32,
    pub name: String,
    /// The [`Device::name`].
    pub device: String,
    pub status: Status,
    #[serde(default)]
    pub seconds: f64,
    /// One line.
    #[serde(default)]
    pub message: String,
    /// The full explanation, and what the kernel printed.
    #[serde(default)]
    pub detail: String,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The line of the file that the message is about, or else the case's first. 0 if there is none.
    #[serde(default)]
    pub line: u32,
    /// What happened, where an expectation or an option made the status another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed: Option<Status>,
    /// The local size, if this is one result of a sweep.
    #[serde(default, skip_serializing_if = "is_default")]
    pub swept_size: Option<String>,
    /// The command that runs just this test again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeat: String,
    /// What the compiler said about a program that it built.
    #[serde(default, skip_serializing_if = "is_default")]
    pub build_log: String,
    /// Whether the file as a whole was skipped or failed, before this case could start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole_file: bool,
    /// Whether the global size was rounded up, for want of non-uniform groups.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rounded_up: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mismatches: Vec<MismatchMap>,
}

impl TestResult {
    /// The id without the swept size.
    pub fn case_id(&self) -> &str {
        // Reports store the printed id and the size, so exactly that size's label comes off.
        let label = self.swept_size.as_deref().map(size_label);
        label
            .and_then(|label| self.id.strip_suffix(&label))
            .unwrap_or(&self.id)
    }

    pub(crate) fn key(&self) -> ResultKey<'_> {
        ResultKey {
            case_id: self.case_id(),
            swept_size: self.swept_size.as_deref(),
        }
    }

    /// `FILE:LINE`.
    pub fn place(&self) -> String {
        if self.line == 0 {
            self.file.clone()
        } else {
            format!("{}:{}", self.file, self.line)
        }
    }
}

/// Where in one output the wrong elements lie.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MismatchMap {
    pub argument: String,
    pub elements: u64,
    /// How many elements each of `wrong` covers. The last may cover fewer.
    pub bin_size: u64,
    pub wrong: Vec<u64>,
    pub pictures: Option<Pictures>,
}

/// An image that came out wrong, scaled down if it is large.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pictures {
    pub width: u32,
    pub height: u32,
    /// Each picture is rows of pixels, a pixel being six hex digits of red, green and blue.
    pub expected: String,
    pub actual: String,
    pub difference: String,
}
