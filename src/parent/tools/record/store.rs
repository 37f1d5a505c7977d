//! Writes the files of a recording into its folder.
//!
//! No file is ever replaced. One that is there already with the same bytes is used as it is, and
//! otherwise the new one gets another name.

use super::clearing;
use crate::common::content_name;
use crate::common::digest::Digest;
use crate::common::sys::files;
use crate::parent::locking::locked;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

/// A file that is to be written. Its path counts from the folder.
pub struct NewFile<'a> {
    pub path: String,
    pub bytes: &'a [u8],
}

pub struct Store {
    pub folder: PathBuf,
    state: Mutex<Written>,
}

#[derive(Default)]
struct Written {
    made: BTreeSet<String>,
    /// The name that each set of files got, by a digest of their bytes.
    names: HashMap<u64, String>,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        let state = Mutex::default();
        Store { folder, state }
    }

    fn state(&self) -> MutexGuard<'_, Written> {
        locked(&self.state)
    }

    /// Writes the files that `files_for` gives for a name, and returns that name. It is `wanted`,
    /// or that with a number, or else the name under which the same files were written before.
    pub fn put<'a>(
        &self,
        wanted: &str,
        files_for: impl Fn(&str) -> Vec<NewFile<'a>>,
    ) -> io::Result<String> {
        let add = |digest: Digest, file: &NewFile| digest.with(&file.path).with(file.bytes);
        let digest = files_for("").iter().fold(Digest::default(), add).value();
        let mut state = self.state();
        let earlier = state.names.get(&digest).cloned();
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        let mut names = earlier.into_iter().chain([wanted.into()]).chain(numbered);
        let name = names.find(|name| files_for(name).iter().all(|file| self.has_room_for(file)));
        let name = name.expect("the numbers never end");
        for NewFile { path, bytes } in files_for(&name) {
            let target = self.place_of(&path)?;
            if !target.exists() {
                let with_name = |error| io::Error::other(format!("{path}: {error}"));
                files::write_new(&target, bytes).map_err(with_name)?;
                state.made.insert(path);
            }
        }
        state.names.insert(digest, name.clone());
        Ok(name)
    }

    /// Writes one file as [`Store::put`] does, with its name between `start` and `end`. It returns
    /// the file's path.
    pub fn put_file(&self, [start, wanted, end]: [&str; 3], bytes: &[u8]) -> io::Result<String> {
        let file_for = |name: &str| {
            let path = [start, name, end].concat();
            vec![NewFile { path, bytes }]
        };
        Ok([start, &self.put(wanted, file_for)?, end].concat())
    }

    /// The path of a data file that holds `bytes`.
    pub fn put_data(&self, bytes: &[u8]) -> io::Result<String> {
        let name = content_name::for_bytes(bytes);
        let start = format!("{}/", content_name::FOLDER);
        // Each text of a case asks for its data again, and that may be hundreds of megabytes.
        if let Some(path) = self.state().made.get(&format!("{start}{name}")) {
            return Ok(path.clone());
        }
        self.put_file([&start, name.trim_end_matches(".bin"), ".bin"], bytes)
    }

    /// The application chooses some names, and none may lead out of the folder.
    pub fn place_of(&self, path: &str) -> io::Result<PathBuf> {
        match files::stays_below(Path::new(path)) {
            true => Ok(self.folder.join(path)),
            false => Err(io::Error::other(format!(
                "`{path}` is no name for a file of a test"
            ))),
        }
    }

    fn has_room_for(&self, file: &NewFile) -> bool {
        let path = self.folder.join(&file.path);
        let is_same =
            |bytes: Vec<u8>| contents(&file.path, &bytes) == contents(&file.path, file.bytes);
        path.symlink_metadata().is_err() || std::fs::read(path).is_ok_and(is_same)
    }

    /// The paths of the files that were not there before.
    pub fn made(&self) -> BTreeSet<String> {
        self.state().made.clone()
    }

    /// Removes those files.
    pub fn undo(&self) {
        for path in self.made() {
            clearing::remove(&self.folder, &path);
        }
    }
}

/// What counts of the stored file at `path`. Git may have given a text other line ends.
pub fn contents<'a>(path: &str, bytes: &'a [u8]) -> Cow<'a, [u8]> {
    match path.ends_with(".bin") || path.ends_with(".spv") {
        true => bytes.into(),
        false => Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != b'\r')).into(),
    }
}
