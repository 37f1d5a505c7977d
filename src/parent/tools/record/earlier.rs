//! Reads the recorded tests that a folder holds already.

use super::manifest::{self, Manifest, RecordedTest};
use super::program::SOURCES;
use super::update::{Profile, Sheet, best_pairs, is_named_as_stored};
use super::versioned::Format;
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::error::Error;
use itertools::Itertools;
use kernlit_parser::Source;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Each recorded test starts with this comment.
const SIGN: &str = "# Recorded by `kernlit record`";

pub struct Earlier {
    pub manifest: Manifest,
    /// In the order of their names.
    pub tests: Vec<EarlierTest>,
    /// What copies of sources may be called, without their numbers.
    stems: BTreeSet<String>,
}

pub struct EarlierTest {
    pub file: String,
    pub source: Source,
    pub sheet: Sheet,
    /// `None` if the manifest does not know it.
    pub recorded: Option<RecordedTest>,
}

impl EarlierTest {
    /// What the manifest says was recorded of it, or else the test as it is.
    pub fn as_recorded(&self) -> Sheet {
        (self.recorded.as_ref()).map_or_else(|| self.sheet.clone(), RecordedTest::sheet)
    }

    /// It is `None` if the manifest does not know it.
    pub fn command(&self) -> Option<&str> {
        self.recorded.as_ref().map(|recorded| &*recorded.command)
    }

    /// The kernel of each case that is recorded, or may be.
    pub fn kernels(&self) -> Vec<String> {
        self.as_recorded().kernels()
    }
}

impl Earlier {
    /// The folder need not exist.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(manifest::FILE);
        let manifest = Manifest::read(&path).map_err(|error| {
            Error::cannot(
                "read",
                &path,
                format!("{error}; take it from your history, or delete it"),
            )
        })?;
        let mut tests = Vec::new();
        for file in test_files(folder).sorted() {
            let recorded = manifest.tests.get(&file).cloned();
            let read = files::read(&folder.join(&file))
                .and_then(|bytes| Source::decode(&bytes).map_err(std::io::Error::other));
            match read {
                Ok(source) if recorded.is_some() || source.text().contains(SIGN) => {
                    tests.push(EarlierTest {
                        sheet: Sheet::read(&source),
                        file,
                        source,
                        recorded,
                    })
                }
                Err(error) if recorded.is_some() => {
                    return Err(Error::cannot("read", &folder.join(file), error));
                }
                _ => {}
            }
        }
        let names_of = |test: &EarlierTest| [test.kernels(), vec![stem_of(&test.file)]].concat();
        let stems = tests
            .iter()
            .flat_map(names_of)
            .map(|name| unnumbered(&name).into())
            .collect();
        let mut earlier = Earlier {
            manifest,
            tests,
            stems,
        };
        earlier.follow_renames(folder);
        Ok(earlier)
    }

    /// Gives a test that the user has renamed what the manifest has under its old name.
    fn follow_renames(&mut self, folder: &Path) {
        let is_missing = |file: &String| self.tests.iter().all(|test| test.file != *file);
        let listed = self.manifest.tests.iter();
        let missing = Vec::from_iter(
            listed
                .filter(|(file, _)| is_missing(file))
                .map(|(_, test)| test),
        );
        if missing.is_empty() {
            return;
        }
        let sheets = Vec::from_iter(missing.iter().map(|test| test.sheet()));
        let profile = |sheet| Profile::of(sheet, sheet, folder);
        let bases = Vec::from_iter(sheets.iter().map(profile));
        let unknown = Vec::from_iter(
            self.tests
                .iter()
                .map(|test| test.recorded.is_none().then(|| profile(&test.sheet))),
        );
        let rank = |test: usize, base: usize| bases[base].likeness(unknown[test].as_ref()?);
        let pairs = best_pairs(unknown.len(), bases.len(), rank);
        for (test, base) in self.tests.iter_mut().zip(pairs) {
            test.recorded = test.recorded.take().or(base.map(|at| missing[at].clone()));
        }
    }

    pub fn kernels(&self) -> BTreeSet<String> {
        self.tests.iter().flat_map(EarlierTest::kernels).collect()
    }

    /// Whether a recording of these tests could have given a copy or its folder this path.
    pub fn is_copy(&self, path: &str) -> bool {
        let name = path.trim_matches('"').strip_prefix(SOURCES).unwrap_or("");
        is_named_as_stored(path) && self.stems.contains(unnumbered(name))
    }

    /// An update would only make a broken test harder to mend.
    pub fn check(&self, folder: &Path) -> Result<(), Error> {
        self.tests.iter().try_for_each(|test| {
            check_test(folder, &test.file, test.source.text(), "it has a mistake")
        })
    }
}

fn test_files(folder: &Path) -> impl Iterator<Item = String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.path().is_file());
    let names = files.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| name.ends_with(".cl"))
}

/// Whether `path` is a source that a recording has stored, in any folder.
pub fn is_stored_copy(path: &Path) -> bool {
    let is_recorded = |path: PathBuf| files::read_text(&path).is_ok_and(|text| text.contains(SIGN));
    let has_recording = |folder: &Path| {
        folder.join(manifest::FILE).exists()
            || test_files(folder).any(|file| is_recorded(folder.join(file)))
    };
    path.ancestors().skip(1).any(|folder| {
        let below = path.strip_prefix(folder).ok().and_then(Path::to_str);
        below.is_some_and(|below| below.starts_with(SOURCES) && is_named_as_stored(below))
            && has_recording(folder)
    })
}

/// The error says that `file` cannot be updated, and starts its reason with `fault`.
pub fn check_test(folder: &Path, file: &str, text: &str, fault: &str) -> Result<(), Error> {
    let path = folder.join(file);
    let parsed = TestSource::of_text(file, &path, text).parse();
    let refusal =
        |detail: String| Error::cannot("update", &path, format!("{fault}\n{}", detail.trim_end()));
    parsed.map(drop).map_err(|broken| refusal(broken.detail))
}

/// A name up to its number, its extension or its end.
fn unnumbered(name: &str) -> &str {
    name.split(['-', '.', '/']).next().unwrap_or(name)
}

/// The name for a test's stored sources. The user may have called the test anything.
pub fn stem_of(file: &str) -> String {
    let stem = file.strip_suffix(".cl").unwrap_or(file);
    let kernel = stem
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix('-')
        .unwrap_or(stem);
    kernel.replace(|c: char| !c.is_alphanumeric(), "_") + &stem[kernel.len()..]
}
