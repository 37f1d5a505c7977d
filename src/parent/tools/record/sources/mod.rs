//! Finds the application's own files in a recorded program, by their content.
//!
//! The result is a *makeup*: the files that a test joins and includes in order to build the same
//! code as the application did. What no file of the application holds is stored with the test.

mod atoms;
mod headers;
mod joining;
mod roots;

pub use roots::SourceRoots;

use headers::HeaderSearch;
use itertools::Itertools;
use kernlit_recorder::ledger::Unit;
use kernlit_recorder::spool::Spool;
use std::io;
use std::path::PathBuf;

/// Sources that were compiled apart are now one, so a header that two of them include would define
/// everything twice. At the end, this moves no line.
pub const ONLY_ONCE: &[u8] = b"\n#pragma once\n";

/// One of the texts that a test joins.
pub enum Piece {
    Own(OwnCode),
    Stored(Vec<u8>),
}

/// A file of the application, or one raw string in it.
#[derive(Clone)]
pub struct OwnCode {
    /// Absolute.
    pub path: PathBuf,
    pub string_name: Option<String>,
}

/// A folder that a test searches for includes.
#[derive(Clone, PartialEq)]
pub enum Folder {
    /// Absolute.
    Own(PathBuf),
    /// Its path counts as those of the copies do.
    Stored(String),
}

/// An included file that is stored with the test.
#[derive(Clone)]
pub struct StoredHeader {
    /// It counts from the folder that holds all of one program's.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// Two files that have the same code, of which a test uses the first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Twins {
    pub taken: PathBuf,
    pub other: PathBuf,
}

#[derive(Default)]
pub struct Makeup {
    pub pieces: Vec<Piece>,
    /// In the order of the search.
    pub folders: Vec<Folder>,
    pub headers: Vec<StoredHeader>,
    pub twins: Vec<Twins>,
    pub has_own_file: bool,
}

/// A [`Unit`] with its texts.
struct RecordedUnit {
    text: Vec<u8>,
    headers: Vec<StoredHeader>,
    folders: Vec<PathBuf>,
}

impl RecordedUnit {
    fn read(unit: &Unit, is_linked: bool, spool: &Spool) -> io::Result<Self> {
        let mut headers = Vec::new();
        for file in &unit.included {
            let (path, mut bytes) = (file.path.clone(), spool.read(&file.text)?);
            bytes.extend(if is_linked { ONLY_ONCE } else { b"" });
            headers.push(StoredHeader { path, bytes });
        }
        Ok(RecordedUnit {
            text: spool.read(&unit.text)?,
            headers,
            folders: unit.folders.iter().map(PathBuf::from).collect(),
        })
    }
}

impl Makeup {
    /// It has as many of the files under `roots` as leave the program's code the same.
    pub fn of(
        units: &[Unit],
        options: &str,
        spool: &Spool,
        roots: &SourceRoots,
    ) -> io::Result<Self> {
        let read = |unit| RecordedUnit::read(unit, units.len() > 1, spool);
        let recorded: Vec<_> = units.iter().map(read).try_collect()?;
        let with_own_files = |is_joined: bool| {
            let mut search = HeaderSearch::new(&recorded, roots);
            for unit in &recorded {
                let found = is_joined.then(|| joining::split(&unit.text, roots));
                search.join(
                    found
                        .flatten()
                        .unwrap_or_else(|| joining::whole(&unit.text)),
                );
            }
            search.finish(options).filter(|makeup| makeup.has_own_file)
        };
        let own =
            (!roots.is_empty()).then(|| with_own_files(true).or_else(|| with_own_files(false)));
        Ok(own
            .flatten()
            .unwrap_or_else(|| Makeup::frozen(units, recorded)))
    }

    fn frozen(units: &[Unit], recorded: Vec<RecordedUnit>) -> Self {
        let mut makeup = Makeup::default();
        for unit in recorded {
            makeup.pieces.push(Piece::Stored(unit.text));
            unit.headers
                .into_iter()
                .for_each(|header| makeup.store(header));
        }
        let folders = units.iter().flat_map(|unit| &unit.folders).unique();
        if !makeup.headers.is_empty() {
            makeup.folders = folders.cloned().map(Folder::Stored).collect();
        }
        makeup
    }

    fn store(&mut self, header: StoredHeader) {
        if self.headers.iter().all(|known| known.path != header.path) {
            self.headers.push(header);
        }
    }

    fn search_in(&mut self, folder: Folder) {
        if !self.folders.contains(&folder) {
            self.folders.push(folder);
        }
    }

    /// Whether some of its code is a copy. Generated constants do not count as that.
    pub fn has_copied_code(&self) -> bool {
        let has_code = |piece: &Piece| match piece {
            Piece::Stored(text) => atoms::has_function(&String::from_utf8_lossy(text)),
            Piece::Own(_) => false,
        };
        self.pieces.iter().any(has_code)
            || self.headers.iter().any(|header| !header.bytes.is_empty())
    }
}
