//! The folder of what was found. Each test names its cause in a tag, and there is no other record.
//!
//! So a user may move tests in and out, and the folders of several shards can be copied together.

use super::effect::Effect;
use crate::common::digest::Digest;
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::config::Terms;
use crate::parent::error::Error;
use crate::parent::suite::{self, Job, discover};
use itertools::Itertools;
use kernlit_generator::Cause;
use std::path::{Path, PathBuf};

/// A file's name has no more of its cause's ingredients than this.
const MOST_WORDS: usize = 5;

pub struct Folder {
    /// As it was given.
    pub path: PathBuf,
    root: PathBuf,
    pub(super) earlier: Vec<EarlierTest>,
}

pub struct EarlierTest {
    pub cause: Cause,
    /// Without its tag, any failure counts.
    pub effect: Option<Effect>,
    pub job: Job,
}

/// Where a new test is to be.
pub struct NewFile {
    pub path: PathBuf,
    /// As ids give it.
    pub name: String,
}

impl Folder {
    /// It is made if it does not exist. Ids count from `root`.
    pub fn open(path: &Path, root: &Path) -> Result<Self, Error> {
        let mut folder = Folder {
            path: path.into(),
            root: root.into(),
            earlier: Vec::new(),
        };
        if path.exists() && !path.is_dir() {
            return Err(Error::usage(format!("{} is no folder", path.display())));
        }
        files::check_writable(&path.join("test.cl"))
            .map_err(|error| Error::cannot("write to", path, error))?;
        for found in discover::search(&[path.into()], root)?.files {
            folder.earlier.extend(read(&found)?);
        }
        Ok(folder)
    }

    /// The name ends in a digest of the text, so the tests of other runs have other names. A test
    /// that the user has edited may have it all the same.
    pub(super) fn file_for(&self, cause: &Cause, text: &str) -> NewFile {
        let words = cause.ingredients().take(MOST_WORDS);
        let words = words.map(|word| format!("-{word}")).join("");
        let mut digest = Digest::default();
        let path = loop {
            digest = digest.with(text);
            let name = format!("{}{words}-{:06x}.cl", cause.family, digest.value() >> 40);
            let path = self.path.join(name);
            if path.symlink_metadata().is_err() || holds(&path, text) {
                break path;
            }
        };
        let whole = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        let name = files::name_from(&self.root, &files::resolved(&whole));
        NewFile { path, name }
    }
}

impl NewFile {
    /// It never replaces a file. One with the same text may be there, if its bug comes and goes or
    /// two devices are alike.
    pub fn save(&self, text: &str) -> Result<(), Error> {
        match files::write_new(&self.path, text.as_bytes()) {
            Err(_) if holds(&self.path, text) => Ok(()),
            written => written.map_err(|error| Error::cannot("write", &self.path, error)),
        }
    }
}

fn holds(path: &Path, text: &str) -> bool {
    files::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

/// It is `None` for a test of the user's own. One that cannot be read is an error, since its cause
/// would be reported as new.
fn read(found: &discover::Found) -> Result<Option<EarlierTest>, Error> {
    let cannot_read = |why: &dyn std::fmt::Display| Error::cannot("read", &found.path, why);
    if found.path.extension().is_none_or(|ending| ending != "cl") {
        return Ok(None);
    }
    let bytes = files::read(&found.path).map_err(|error| cannot_read(&error))?;
    let test = TestSource::of_text(&found.name, &found.path, bytes);
    let jobs = suite::jobs_of(test, &Terms::default());
    let job = jobs
        .map_err(|broken| Error::broken_test(&broken, &found.name))?
        .swap_remove(0);
    let cause = job
        .defaults
        .tags
        .iter()
        .find_map(|tag| Cause::from_tag(tag));
    let cause = cause.transpose().map_err(|error| cannot_read(&error))?;
    let effect = job.defaults.tags.iter().find_map(|tag| tag.parse().ok());
    Ok(cause.map(|cause| EarlierTest { cause, effect, job }))
}
