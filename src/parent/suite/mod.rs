//! The selected tests of a run: which files there are, and an outline of each.
//!
//! The parent keeps only a file's text and its outline. Data is expanded in a worker when a case
//! runs, so a suite takes little more memory than its files.

mod contents;
pub mod discover;
mod job;
mod outline;
mod stamp;

pub use contents::FileDigest;
pub use job::{CaseOutline, Job, Swept};
pub use outline::jobs_of;
pub use stamp::FileStamp;

use crate::common::dependencies::{Dependency, Mentions, Role, Scanner};
use crate::common::digest::Digest;
use crate::common::model::TestSource;
use crate::common::parallel;
use crate::common::sys;
use crate::parent::config::NamedId;
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use discover::Found;
use itertools::Itertools;
use kernlit_reports::text::{counted, first_few};
use outline::FileOutline;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Suite {
    /// In the order of the files, and of the variants within each.
    pub jobs: Vec<Job>,
    /// What each file that was found names, selected or not, by the file's number.
    pub mentions: Vec<Mentions>,
    /// A digest of each selected file of all shards, by the file's number. It is empty unless the
    /// run is a shard or has a journal, since it takes reading all that the files use.
    pub contents: BTreeMap<usize, FileDigest>,
    /// Warnings of the places where tests may have been meant to be, and none is.
    pub passed_over: Vec<String>,
    /// How many `.cl` files were met in folders and have no header.
    pub not_tests: usize,
    /// A digest of the ids in all shards, which shows whether two shards belong together.
    pub ids: Digest,
    /// Whether some of the selected files were taken out again.
    pub is_narrowed: bool,
    /// How long finding and parsing the files took.
    pub time: Duration,
}

impl Suite {
    /// Finds and reads the tests that `settings` select.
    pub fn load(settings: &Settings) -> Result<Self, Error> {
        let start = Instant::now();
        if settings.paths.is_empty() {
            return Err(Error::no_tests(
                "there is no tests/cl here; name the test files or their folders",
            ));
        }
        let search = discover::search(&settings.paths, &settings.root)?;
        let origins = Vec::from_iter(search.files.iter().map(|found| found.origins.clone()));
        let files = parallel::map(search.files.into_iter(), |file| {
            outline::read(file, settings)
        });
        let mut passed_over = without_tests(&settings.paths, &files, &origins);
        passed_over.extend(dangling_links(&search.dangling));
        let mut suite = Suite::of_files(files, settings)?;
        suite.passed_over = passed_over;
        suite.time = start.elapsed();
        Ok(suite)
    }

    /// Tests that come from no folder. `tests` are in the order of results.
    pub fn of_sources(tests: Vec<TestSource>, settings: &Settings) -> Result<Self, Error> {
        let outline = |test| outline::of_source(test, true, Arc::default(), settings);
        Suite::of_files(tests.into_iter().map(outline).collect(), settings)
    }

    fn of_files(files: Vec<FileOutline>, settings: &Settings) -> Result<Self, Error> {
        let mut suite = Suite::default();
        let mut has_tests = false;
        for (file_number, file) in files.into_iter().enumerate() {
            match file {
                FileOutline::NotATest => {
                    suite.not_tests += 1;
                    suite.mentions.push(Mentions::default());
                }
                FileOutline::Jobs(jobs, mentions) => {
                    suite.mentions.push(mentions);
                    has_tests = true;
                    let numbered = jobs.into_iter().map(|job| Job { file_number, ..job });
                    suite.jobs.extend(numbered);
                }
            }
        }
        if !has_tests {
            return Err(none_found(&settings.paths, suite.not_tests));
        }
        for id in &settings.terms.selection.ids {
            suite.require(id, settings)?;
        }
        if suite.jobs.is_empty() {
            return Err(Error::no_tests(
                "no test is selected: the filters, exclusions and tags leave none",
            ));
        }
        for fixed in &settings.terms.exploring.fixed {
            suite.require_varied(&fixed.name)?;
        }
        suite.ids = suite.digest_of_ids();
        if settings.terms.selection.shard.is_some() || settings.journal.is_some() {
            suite.contents = contents::of_files(&suite);
        }
        if let Some(shard) = settings.terms.selection.shard {
            suite.jobs.retain(|job| shard.holds(&job.test.name));
        }
        Ok(suite)
    }

    /// A test that was asked for by its id must not go missing. A broken file may well hold it.
    fn require(&self, id: &NamedId, settings: &Settings) -> Result<(), Error> {
        let is_meant = |case: &CaseOutline| id.takes_case(&case.id, case.is_swept());
        let mut jobs = self.jobs.iter().filter(|job| job.naming.ids.contains(id));
        if jobs.any(|job| job.broken.is_some() || job.cases.iter().any(is_meant)) {
            return Ok(());
        }
        let file = settings.paths[id.origin].to_string_lossy();
        Err(Error::no_tests(format!(
            "no test that is selected has the id `{}`; `kernlit list {}` prints those that are",
            id.given,
            sys::shell_quoted(&file)
        )))
    }

    /// A misspelt name would leave the value to chance. A broken file may well have it.
    fn require_varied(&self, name: &str) -> Result<(), Error> {
        let mut all_names = self.cases().filter_map(|case| case.varied_names.as_ref());
        if all_names.any(|names| names.iter().any(|varied| varied == name))
            || self.jobs.iter().any(|job| job.broken.is_some())
        {
            return Ok(());
        }
        Err(Error::usage(format!(
            "--at: no test that is selected has a `vary` for `{name}`"
        )))
    }

    /// The same tests, each built with `options` after all of its own.
    pub fn with_last_options(&self, options: &str) -> Suite {
        let mut jobs = self.jobs.clone();
        for of_file in jobs.chunk_by_mut(|a, b| a.file_number == b.file_number) {
            let test = Arc::new(TestSource {
                last_options: options.into(),
                ..TestSource::clone(&of_file[0].test)
            });
            for job in of_file {
                job.test = test.clone();
            }
        }
        Suite {
            jobs,
            ..Default::default()
        }
    }

    /// This suite's job for the same variant as `job`, which is of the suite that it was made from.
    pub fn counterpart(&self, job: &Job) -> &Job {
        let place = |other: &Job| (other.file_number, other.variant);
        &self.jobs[self.jobs.partition_point(|other| place(other) < place(job))]
    }

    /// Keeps only the files for which `is_wanted` holds.
    pub fn narrow(&mut self, is_wanted: impl Fn(&TestSource) -> bool) {
        let count = self.jobs.len();
        self.jobs.retain(|job| is_wanted(&job.test));
        self.is_narrowed |= self.jobs.len() < count;
    }

    pub fn cases(&self) -> impl Iterator<Item = &CaseOutline> {
        self.jobs.iter().flat_map(|job| &job.cases)
    }

    pub fn cases_with_jobs(&self) -> impl Iterator<Item = (&Job, &CaseOutline)> {
        (self.jobs.iter()).flat_map(|job| job.cases.iter().map(move |case| (job, case)))
    }

    /// Each test file, once.
    pub fn files(&self) -> impl Iterator<Item = &Arc<TestSource>> {
        let by_file = self.jobs.chunk_by(|a, b| a.file_number == b.file_number);
        by_file.map(|jobs| &jobs[0].test)
    }

    /// Shards and journals store this, so its value must not change.
    pub fn digest_of_ids(&self) -> Digest {
        let add = |digest: Digest, case: &CaseOutline| digest.with(case.id.to_string());
        self.cases().fold(Digest::default(), add)
    }
}

/// Whether the paths of `settings` lead to all of the project's test files.
pub fn has_all_files(settings: &Settings) -> bool {
    let names_under = |paths| {
        let found = discover::search(paths, &settings.root).unwrap_or_default();
        found.files.into_iter().map(|found| found.name)
    };
    let taken: HashSet<String> = names_under(&settings.paths).collect();
    names_under(&settings.project_paths).all(|name| taken.contains(&name))
}

/// A file that a test depends on, with the name of that test's file.
pub struct UsedFile {
    pub file: Dependency,
    pub test: String,
}

/// Every test of the project or in `folders`, whether this run takes it or not.
pub fn all_tests(settings: &Settings, folders: &[PathBuf]) -> Vec<Found> {
    let mut paths = [&settings.paths, &settings.project_paths, folders].concat();
    paths.retain(|path| path.exists());
    let search = discover::search(&paths, &settings.root);
    search.unwrap_or_default().files
}

/// What the tests among these files depend on.
pub fn used_by_found(found: Vec<Found>, settings: &Settings) -> Vec<UsedFile> {
    let mut all = Vec::new();
    for outline in parallel::map(found.into_iter(), |found| outline::read(found, settings)) {
        if let FileOutline::Jobs(_, mentions) = outline {
            all.push(mentions);
        }
    }
    used_by(&all)
}

/// What the files with these `mentions` depend on.
pub fn used_by(mentions: &[Mentions]) -> Vec<UsedFile> {
    let mut scanner = Scanner::default();
    let mut seen = HashSet::new();
    let mut used = Vec::new();
    for of_test in mentions {
        for file in scanner.dependencies(of_test).files {
            // Blessing must know every test that expects a file.
            if file.role == Role::Expected || seen.insert((file.path.clone(), file.role)) {
                let test = of_test.test.clone();
                used.push(UsedFile { file, test });
            }
        }
    }
    used
}

/// A warning for each of `paths` that leads to no test. `origins` has those of each of `files`.
fn without_tests(paths: &[PathBuf], files: &[FileOutline], origins: &[Vec<usize>]) -> Vec<String> {
    let mut with_tests: HashSet<usize> = HashSet::new();
    for (file, origins) in files.iter().zip(origins) {
        if let FileOutline::Jobs(..) = file {
            with_tests.extend(origins);
        }
    }
    let empty = (0..paths.len()).filter(|index| !with_tests.contains(index));
    let warning = |index: usize| format!("the folder {} holds no test", paths[index].display());
    empty.map(warning).collect()
}

fn dangling_links(names: &[String]) -> Option<String> {
    let listed = first_few(names, 10);
    let links = counted(names.len(), "symbolic link");
    (!names.is_empty()).then(|| format!("tests may be missing behind {links} to nothing: {listed}"))
}

fn none_found(paths: &[PathBuf], not_tests: usize) -> Error {
    let searched = paths.iter().map(|path| path.display()).join(", ");
    let mut message = format!("no test was found in {searched}");
    if not_tests > 0 {
        message += &format!(
            ", only {} without a header; `kernlit new FILE` writes a test for one",
            counted(not_tests, ".cl file")
        );
    }
    Error::no_tests(message)
}
