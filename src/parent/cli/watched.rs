//! Keeps track of what each test file depends on, and so knows which of them a change affects.
//!
//! Files are polled. The system's notices would miss changes on network and container mounts.

use crate::common::dependencies::Scanner;
use crate::common::digest::Digest;
use crate::parent::client::StopFlag;
use crate::parent::settings::Settings;
use crate::parent::suite::{FileStamp, Suite, discover};
use kernlit_reports::Run;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The least time between two looks at the files.
const PAUSE: Duration = Duration::from_millis(20);
/// With very many files, the pause is this many times as long as a look takes.
const PAUSE_FACTOR: u32 = 10;
/// A file that never stops changing is taken as it is after this many pauses.
const MAX_PAUSES_TO_SETTLE: u32 = 10;

/// Some files, as they were at one moment.
pub struct Snapshot(Vec<FileStamp>);

impl Snapshot {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Snapshot(
            paths
                .into_iter()
                .map(|path| FileStamp::now(&path))
                .collect(),
        )
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().map(|stamp| stamp.path.clone())
    }

    pub fn has_changed(&self) -> bool {
        self.0.iter().any(FileStamp::has_changed)
    }

    /// Waits until a file has changed and then keeps still, since an editor saves in several steps.
    /// It is false if a signal came first.
    pub fn wait_for_change(&self, stop: &StopFlag) -> bool {
        loop {
            let start = Instant::now();
            if stop.is_raised() {
                return false;
            } else if self.has_changed() {
                break;
            }
            std::thread::sleep(PAUSE.max(start.elapsed() * PAUSE_FACTOR));
        }
        for _ in 0..MAX_PAUSES_TO_SETTLE {
            let latest = Snapshot::of(self.paths());
            std::thread::sleep(PAUSE);
            if !latest.has_changed() {
                break;
            }
        }
        true
    }
}

#[derive(Default)]
pub struct Watched {
    /// By the file's name.
    tests: BTreeMap<String, WatchedTest>,
    /// Every file and folder whose change may affect a test, or add one.
    paths: BTreeSet<PathBuf>,
}

struct WatchedTest {
    inputs: Inputs,
    standing: Standing,
    /// Whether a macro names an included file, so that `inputs` may lack it.
    is_unsure: bool,
}

/// All that a test file's results depend on.
#[derive(PartialEq)]
struct Inputs {
    /// Of the text that was parsed. The file itself may have been saved again since.
    text_digest: u64,
    /// The other files that it uses.
    files: Vec<FileStamp>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// Some of its cases have not run, as after `--fail-fast`.
    Unfinished,
    Failing,
    Fine,
}

impl Watched {
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.paths.iter().cloned()
    }

    /// Makes every test count as changed.
    pub fn forget_results(&mut self) {
        self.tests.clear();
    }

    /// Keeps only the files that have changed since the last call, or whose dependencies have. If
    /// there are any, the files that are unfinished or unsure are kept too.
    pub fn narrow(&mut self, suite: &mut Suite, settings: &Settings) {
        // A file that is no test, or has no selected case, may become one that runs.
        let found = discover::search(&settings.paths, &settings.root).unwrap_or_default();
        let files = found.files.into_iter().map(|file| file.path);
        self.paths = files.chain(found.folders).collect();
        let mut earlier = std::mem::take(&mut self.tests);
        let (mut scanner, mut has_changes) = (Scanner::default(), false);
        for jobs in suite.jobs.chunk_by(|a, b| a.file_number == b.file_number) {
            let test = &jobs[0].test;
            let used = scanner.dependencies(&suite.mentions[jobs[0].file_number]);
            let files = Vec::from_iter(used.files.iter().map(|file| FileStamp::now(&file.path)));
            self.paths.extend(files.iter().map(|it| it.path.clone()));
            self.paths.extend(used.absent);
            let text_digest = Digest::default().with(&test.bytes).value();
            let inputs = Inputs { text_digest, files };
            let unchanged = earlier.remove(&test.name).filter(|it| it.inputs == inputs);
            has_changes |= unchanged.is_none();
            let standing = unchanged.map_or(Standing::Unfinished, |old| old.standing);
            let is_unsure = used.may_lack_some;
            let watched = WatchedTest {
                inputs,
                standing,
                is_unsure,
            };
            self.tests.insert(test.name.clone(), watched);
        }
        let is_due = |test: &WatchedTest| test.standing == Standing::Unfinished || test.is_unsure;
        suite.narrow(|test| has_changes && is_due(&self.tests[&test.name]));
    }

    /// The names of the files that may depend on more than is watched.
    pub fn unsure(&self) -> Vec<&str> {
        let unsure = self.tests.iter().filter(|(_, test)| test.is_unsure);
        unsure.map(|(name, _)| name.as_str()).collect()
    }

    /// Takes note of how each file of `run` came out.
    pub fn note(&mut self, run: &Run) {
        let mut set = |file: &str, standing| {
            if let Some(test) = self.tests.get_mut(file) {
                test.standing = standing;
            }
        };
        for result in &run.results {
            set(&result.file, Standing::Fine);
        }
        for result in run.results.iter().filter(|it| it.status.is_failure()) {
            set(&result.file, Standing::Failing);
        }
        for case in &run.not_run_cases {
            set(&case.file, Standing::Unfinished);
        }
    }

    /// The names of the files that failed when they last ran, apart from those of `suite`.
    pub fn failing_outside(&self, suite: &Suite) -> Vec<&str> {
        let in_suite: BTreeSet<&str> = suite.files().map(|test| test.name.as_str()).collect();
        let failing = self
            .tests
            .iter()
            .filter(|(_, test)| test.standing == Standing::Failing);
        let names = failing.map(|(name, _)| name.as_str());
        names.filter(|name| !in_suite.contains(name)).collect()
    }
}
