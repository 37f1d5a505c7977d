//! A run and its results.
//!
//! These types are the JSON format, and users keep their reports. So a field may be added, but an
//! existing field never changes its name or its meaning.

use crate::coverage::RunCoverage;
use crate::id::{ResultKey, size_label};
use crate::{
    Counts, LargestError, MismatchMap, PictureGuide, SanitizerFinding, Status, Suspect, Triage,
};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// Lets the JSON leave out a field that has nothing to say.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Everything that one run found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The devices that the tests ran on.
    pub devices: Vec<Device>,
    /// The results, ordered by file, device, case, matrix values and swept size.
    pub results: Vec<TestResult>,
    /// Which part of the tests this is, if they were split.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shard: Option<Shard>,
    /// Whether a signal ended the run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupted: bool,
    /// How many cases have no result, because the run stopped early.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_run: usize,
    /// Which cases those are. An older report does not name them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_run_cases: Vec<NotRun>,
    /// How many `.cl` files were found in folders and have no header.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_tests: usize,
    /// Warnings about the run as a whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
    /// What kept the run from being whole, if that was no test's doing. A run with an error never
    /// succeeds, and may have neither devices nor results.
    #[serde(default, skip_serializing_if = "is_default")]
    pub errors: Vec<String>,
    /// The options and variables that changed what was tested, such as `--gws 1`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Vec<String>,
    /// What a shard must have in common with the other shards. An older report has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fingerprint: Option<Fingerprint>,
    /// Whether `kernlit report` made it from other reports, so that it can be made again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_merged: bool,
    /// Which lines and branches ran, if they were counted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub coverage: Option<RunCoverage>,
}

impl Run {
    /// The run of a command that failed before it had results.
    pub fn of_error(message: impl Into<String>) -> Self {
        Run {
            errors: vec![message.into()],
            ..Default::default()
        }
    }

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
    /// Which part this is, counted from 1.
    pub index: u32,
    /// How many parts there are.
    pub count: u32,
    /// A digest of the tests in all parts, which shows whether two parts belong together.
    pub tests: String,
}

/// Digests of what decides the verdicts of all shards of a run. They are the same on every machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The test files, and the sources and data that they use.
    pub files: String,
    /// The options that change what a case does.
    pub options: String,
    /// The baseline, the lists of skips and flakes, and the overrides.
    pub lists: String,
}

/// A case that lacks some or all of its results on one device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotRun {
    /// The printed [`TestId`](crate::TestId).
    pub id: String,
    /// The test file's path, counted from the project's root.
    pub file: String,
    /// What the test is called within its file.
    pub name: String,
    /// The [`Device::name`] of the device that it was to run on.
    pub device: String,
}

/// An OpenCL device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Device {
    /// The name is unique on its machine, because the second of two equal names ends in ` #2`.
    pub name: String,
    /// The name of the OpenCL platform.
    pub platform: String,
    /// The platform's vendor.
    pub vendor: String,
    /// The version that the driver states.
    pub driver_version: String,
    /// Whether the allow and deny lists let tests run on the device.
    pub allowed: bool,
    /// The list entry that allowed or rejected the device.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: String,
    /// What the device is and can do, if the report describes it in full.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Option<Limits>,
    /// How fast the device is, if it was scored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub score: Option<Score>,
    /// Why a device that was to be scored has no score.
    #[serde(default, skip_serializing_if = "is_default")]
    pub no_score: Option<String>,
    /// What stands for the device in JUnit's names, if its own name is not to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: Option<String>,
}

/// What a device is and can do. Sizes of memory are in bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// The type of the device, such as a CPU or a GPU.
    pub kind: String,
    /// The version of OpenCL that the device supports.
    pub opencl_version: String,
    /// The version of OpenCL C that its compiler supports.
    pub opencl_c_version: String,
    /// How many compute units the device has.
    pub compute_units: u32,
    /// The most work-items in one group.
    pub max_work_group_size: u64,
    /// The most work-items of a group along each dimension.
    pub max_work_item_sizes: [u64; 3],
    /// The size of the local memory.
    pub local_memory: u64,
    /// The size of the global memory.
    pub global_memory: u64,
    /// The size of the largest buffer.
    pub max_allocation: u64,
    /// Whether the device supports images.
    pub images: bool,
    /// Whether the device takes a global size that the local size does not divide.
    pub non_uniform_groups: bool,
    /// Whether the device takes programs in SPIR-V.
    pub spirv: bool,
}

/// How fast a device ran the scoring workload.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// How long the workload took.
    pub seconds: f64,
    /// Whether `seconds` was extrapolated from a part of the workload.
    pub estimated: bool,
    /// How many times as fast as the host's own code the device was.
    pub speed_relative_to_host: f64,
}

/// One case, at one combination of matrix values and one swept size, on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The printed [`TestId`](crate::TestId).
    pub id: String,
    /// The test file's path, counted from the project's root.
    pub file: String,
    /// The number of the `[test]` section, from 1. It is 0 if the id is the file alone.
    pub case: u32,
    /// What the test is called within its file.
    pub name: String,
    /// The [`Device::name`] of the device that the test ran on.
    pub device: String,
    /// What became of the test.
    pub status: Status,
    /// How long the test took.
    #[serde(default)]
    pub seconds: f64,
    /// The reason for the status, in one line.
    #[serde(default)]
    pub message: String,
    /// The full explanation, and what the kernel printed.
    #[serde(default)]
    pub detail: String,
    /// Warnings about this test.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The name of each warning's kind, in the order of `warnings`. An older report has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warning_kinds: Vec<String>,
    /// The line of the file that the message is about, or else the case's first line. It is 0 if
    /// there is neither.
    #[serde(default)]
    pub line: u32,
    /// The status that the test itself had, if an expectation or an option changed it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed: Option<Status>,
    /// The local size, if this is one result of a sweep.
    #[serde(default, skip_serializing_if = "is_default")]
    pub swept_size: Option<String>,
    /// Whether the run's ids, filters or exclusions left out other sizes of that sweep.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial_sweep: bool,
    /// The command that runs just this test again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeat: String,
    /// What the compiler said about a program that it built.
    #[serde(default, skip_serializing_if = "is_default")]
    pub build_log: String,
    /// Whether the file as a whole was skipped or failed, before this case could start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole_file: bool,
    /// Whether the global size was rounded up, because the device has no non-uniform groups.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rounded_up: bool,
    /// A map of each output that has wrong elements.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mismatches: Vec<MismatchMap>,
    /// How to read each of `mismatches` that has pictures. An older report has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub picture_guides: Vec<PictureGuide>,
    /// A digest of the values with which the test failed, if it failed for its values. An older
    /// report has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values_digest: Option<String>,
    /// The largest error that a `spec_ulp` has measured. An older report has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub largest_error: Option<LargestError>,
    /// What the sanitizer has found, with its warnings of races. An older report has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sanitizer_findings: Vec<SanitizerFinding>,
    /// What was tried, if the case has `vary` or `trials`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trials: Option<Trials>,
    /// Whose fault the failure seems to be, if `kernlit triage` has run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suspect: Option<Suspect>,
    /// How it came by its `suspect`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub triage: Option<Triage>,
}

/// The trials of one result. Those that only served to shrink a failure are not counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trials {
    /// How many ran, with the one that failed.
    pub ran: u64,
    /// How many more were skipped, as those are that exceed the device's limits.
    pub skipped: u64,
    /// How many more an `assume` refused.
    pub refused: u64,
    /// The value of each varied name in the failure that is reported.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_at: BTreeMap<String, i64>,
    /// A `[test]` section that fails in that way by itself.
    #[serde(skip_serializing_if = "is_default")]
    pub failing_test: String,
}

impl TestResult {
    /// The id without the swept size.
    pub fn case_id(&self) -> &str {
        let Some(size) = &self.swept_size else {
            return &self.id;
        };
        // A case's own name may end like a label, so only the label of this very size comes off.
        self.id.strip_suffix(&size_label(size)).unwrap_or(&self.id)
    }

    /// Adds a warning, and the name of its kind.
    pub fn add_warning(&mut self, kind: &str, text: String) {
        // Earlier warnings may have no kind, and the two lists must stay in step.
        self.warning_kinds
            .resize(self.warnings.len(), String::new());
        self.warning_kinds.push(kind.into());
        self.warnings.push(text);
    }

    pub(crate) fn key(&self) -> ResultKey<'_> {
        ResultKey {
            case_id: self.case_id(),
            swept_size: self.swept_size.as_deref(),
        }
    }

    /// Where the result points to, as `FILE:LINE`, or as `FILE` if it has no line.
    pub fn place(&self) -> String {
        if self.line == 0 {
            self.file.clone()
        } else {
            format!("{}:{}", self.file, self.line)
        }
    }
}
