//! Reads the recorded tests that a folder holds already.

use super::manifest::{self, Manifest, RecordedTest};
use super::program::SOURCES;
use super::update::{Sheet, guess_base, is_named_as_stored, likeness};
use super::versioned::Format;
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::error::Error;
use itertools::Itertools;
use kernlit_parser::Source;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Each recorded test starts with this comment.
const SIGN: &str = "# Recorded by `kernlit record`";

pub struct Earlier {
    pub manifest: Manifest,
    /// In the order of their names.
    pub tests: Vec<EarlierTest>,
}

pub struct EarlierTest {
    pub file: String,
    pub source: Source,
    pub sheet: Sheet,
    /// `None` if the manifest does not know it.
    pub recorded: Option<RecordedTest>,
}

impl EarlierTest {
    /// What was recorded of it. `new` is the recording of its program, if there is one.
    pub fn base(&self, new: Option<&Sheet>) -> Sheet {
        match &self.recorded {
            Some(recorded) => Sheet::of_text(&recorded.lines.join("\n")),
            None => guess_base(&self.sheet, new),
        }
    }

    /// The kernel of each case that is recorded, or may be.
    pub fn kernels(&self) -> Vec<String> {
        self.known_cases().kernels()
    }

    fn known_cases(&self) -> Sheet {
        match self.recorded {
            Some(_) => self.base(None),
            None => self.sheet.clone(),
        }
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
        let mut earlier = Earlier { manifest, tests };
        earlier.follow_renames();
        Ok(earlier)
    }

    /// Gives a test that the user has renamed what the manifest has under its old name.
    fn follow_renames(&mut self) {
        let is_missing = |file: &String| self.tests.iter().all(|test| test.file != *file);
        let missing = Vec::from_iter(
            self.manifest
                .tests
                .iter()
                .filter(|(file, _)| is_missing(file))
                .map(|(_, test)| test),
        );
        let bases = Vec::from_iter(
            missing
                .iter()
                .map(|test| Sheet::of_text(&test.lines.join("\n"))),
        );
        let mut unknown =
            Vec::from_iter(self.tests.iter_mut().filter(|test| test.recorded.is_none()));
        let sheets = Vec::from_iter(unknown.iter().map(|test| test.sheet.clone()));
        for (test, base) in unknown.iter_mut().zip(best_pairs(&sheets, &bases)) {
            test.recorded = base.map(|at| missing[at].clone());
        }
    }

    pub fn kernels(&self) -> BTreeSet<String> {
        self.tests.iter().flat_map(EarlierTest::kernels).collect()
    }

    /// For each of the `new` tests, the index of the earlier one of its program.
    pub fn predecessors(&self, new: &[Sheet]) -> Vec<Option<usize>> {
        best_pairs(
            new,
            &Vec::from_iter(self.tests.iter().map(EarlierTest::known_cases)),
        )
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

/// For each of `left`, the index of the most alike in `right` that no other is more alike to.
fn best_pairs(left: &[Sheet], right: &[Sheet]) -> Vec<Option<usize>> {
    let [left_kernels, right_kernels] = [left, right]
        .map(|all| Vec::from_iter(all.iter().map(|sheet| BTreeSet::from_iter(sheet.kernels()))));
    let pairs = (0..left.len()).cartesian_product(0..right.len());
    let related =
        pairs.filter(|&(one, other)| !left_kernels[one].is_disjoint(&right_kernels[other]));
    let mut partners = vec![None; left.len()];
    for (one, other) in
        related.sorted_by_cached_key(|&(one, other)| Reverse(likeness(&right[other], &left[one])))
    {
        if partners[one].is_none() && !partners.contains(&Some(other)) {
            partners[one] = Some(other);
        }
    }
    partners
}
