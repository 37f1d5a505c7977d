//! Chooses the folders in which a test finds what its program includes.
//!
//! Each include is followed twice: among the recorded files, and as the test's compiler will follow
//! it. A folder is only ever added at the end, so it changes nothing that was found before.

use super::joining::Part;
use super::roots::{Candidate, SourceRoots};
use super::{Folder, Makeup, ONLY_ONCE, RecordedUnit, StoredHeader, Twins, atoms};
use crate::common::sys::{FileId, files};
use clc::includes::{Include, Includes};
use clc::options::Options;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The stored folder of the empty files that stand for includes which the application has dropped.
const DROPPED: &str = "dropped";

pub struct HeaderSearch<'a> {
    units: &'a [RecordedUnit],
    roots: &'a SourceRoots,
    makeup: Makeup,
    /// The application's files among the pieces, in order.
    joined: Vec<&'a Candidate>,
    /// The application's folders that the test searches, in order.
    searched: Vec<PathBuf>,
    /// The paths of the recorded files that have been followed.
    followed: HashSet<&'a str>,
}

/// The folders of a file that has includes. The source itself has neither.
#[derive(Clone, Copy, Default)]
struct Beside<'a> {
    recorded: Option<&'a Path>,
    /// `None` if the test has a copy of the file.
    own: Option<&'a Path>,
}

/// Each `None` in its methods means that the test would build other code than the application.
impl<'a> HeaderSearch<'a> {
    pub fn new(units: &'a [RecordedUnit], roots: &'a SourceRoots) -> Self {
        let (makeup, joined, searched, followed) = Default::default();
        HeaderSearch {
            units,
            roots,
            makeup,
            joined,
            searched,
            followed,
        }
    }

    pub fn join(&mut self, parts: Vec<Part<'a>>) {
        for part in parts {
            if let Some(candidate) = part.candidate {
                self.searched
                    .push(files::folder_of(&candidate.code.path).into());
                self.joined.push(candidate);
                self.makeup.has_own_file = true;
            }
            self.makeup.pieces.push(part.piece);
            self.makeup.twins.extend(part.twins);
        }
    }

    pub fn finish(mut self, options: &str) -> Option<Makeup> {
        for unit in self.units {
            let mut includes = Includes::in_source(&String::from_utf8_lossy(&unit.text));
            includes.add_options(&Options::new(options));
            self.follow(unit, &includes, Beside::default())?;
        }
        for unit in self.units {
            let is_left = |header: &&StoredHeader| !self.followed.contains(&*header.path);
            for header in Vec::from_iter(unit.headers.iter().filter(is_left)) {
                self.makeup.store(header.clone());
                unit.folders
                    .iter()
                    .for_each(|folder| self.search_stored(folder));
            }
        }
        for (at, candidate) in self.joined.clone().into_iter().enumerate() {
            for include in &candidate.dropped {
                self.make_idle(include, at)?;
            }
        }
        Some(self.makeup)
    }

    fn follow(
        &mut self,
        unit: &'a RecordedUnit,
        includes: &Includes,
        beside: Beside,
    ) -> Option<()> {
        for include in includes.named.union(&includes.guessed) {
            let mut folders = include.folders(beside.recorded, &unit.folders);
            // One that the application did not find either stands under a false condition.
            let Some((folder, header)) = folders.find_map(|folder| {
                let path = clc::includes::without_dots(&folder.join(&include.name));
                Some((
                    folder,
                    unit.headers
                        .iter()
                        .find(|header| path == Path::new(&header.path))?,
                ))
            }) else {
                continue;
            };
            let own = match self.found_by_test(include, beside.own) {
                Some(path) if !self.can_stand_for(&path, header) => return None,
                Some(path) => Some(path),
                None => self.add_folder_for(include, header),
            };
            let own = own.filter(|path| self.roots.holds(path));
            if let Some(path) = &own {
                self.makeup
                    .twins
                    .extend(self.twins_of(path, include, header));
                self.makeup.has_own_file = true;
            } else {
                // An ignored file may be found first, but the test must also work without it.
                self.makeup.store(header.clone());
                self.search_stored(folder);
            }
            if self.followed.insert(&header.path) {
                let beside = Beside {
                    recorded: Path::new(&header.path).parent(),
                    own: own.as_deref().and_then(Path::parent),
                };
                let includes = Includes::in_source(&String::from_utf8_lossy(&header.bytes));
                self.follow(unit, &includes, beside)?;
            }
        }
        Some(())
    }

    /// The file of the application that the test's compiler takes for `include`, as things stand.
    fn found_by_test(&self, include: &Include, beside: Option<&Path>) -> Option<PathBuf> {
        let mut paths = include
            .folders(beside, &self.searched)
            .map(|folder| folder.join(&include.name));
        paths
            .find(|path| path.is_file())
            .map(|path| clc::includes::without_dots(&path))
    }

    /// Has the test search a folder in which `include` is a file like `header`, and gives that
    /// file.
    fn add_folder_for(&mut self, include: &Include, header: &StoredHeader) -> Option<PathBuf> {
        let name = plain_name(include);
        let taken = self.files_like(include, header).next()?.clone();
        let folder = taken.ancestors().nth(name.components().count())?;
        self.searched.push(folder.into());
        self.makeup.search_in(Folder::Own(folder.into()));
        Some(taken)
    }

    /// The application's files that have the name of `include` and the code of `header`.
    fn files_like(
        &self,
        include: &Include,
        header: &StoredHeader,
    ) -> impl Iterator<Item = &PathBuf> {
        let name = plain_name(include);
        let alike = self
            .roots
            .files_called(name.file_name().unwrap_or_default());
        alike
            .iter()
            .filter(move |path| path.ends_with(name) && self.can_stand_for(path, header))
    }

    fn twins_of(&self, taken: &Path, include: &Include, header: &StoredHeader) -> Option<Twins> {
        let mut alike = self.files_like(include, header);
        let other = alike
            .find(|other| FileId::of(other) != FileId::of(taken))?
            .clone();
        let taken = taken.into();
        Some(Twins { taken, other })
    }

    fn search_stored(&mut self, folder: &Path) {
        self.makeup
            .search_in(Folder::Stored(folder.to_string_lossy().into()));
    }

    fn can_stand_for(&self, path: &Path, header: &StoredHeader) -> bool {
        let Ok(own) = files::read_text(path) else {
            return false;
        };
        let recorded = match self.units {
            [_] => &header.bytes[..],
            _ => &header.bytes[..header.bytes.len() - ONLY_ONCE.len()],
        };
        let has_it =
            |unit: &&RecordedUnit| unit.headers.iter().any(|other| other.path == header.path);
        let is_read_once = self.units.iter().filter(has_it).count() == 1
            || atoms::has_guard(&own)
            || own.contains("#pragma once");
        is_read_once && atoms::digests(&own) == atoms::digests(&String::from_utf8_lossy(recorded))
    }

    /// Sees to it that an include which the application has dropped adds nothing in the test. It
    /// stands in the joined file with the index `at`.
    fn make_idle(&mut self, include: &Include, at: usize) -> Option<()> {
        let Some(path) = self.found_by_test(include, None) else {
            let name = Path::new(&include.name);
            let is_recorded = |header: &StoredHeader| {
                !header.bytes.is_empty() && Path::new(&header.path).ends_with(name)
            };
            if !files::stays_below(name) || self.makeup.headers.iter().any(is_recorded) {
                return None;
            }
            let (path, bytes) = (format!("{DROPPED}/{}", include.name), Vec::new());
            self.makeup.store(StoredHeader { path, bytes });
            self.search_stored(Path::new(DROPPED));
            return Some(());
        };
        let mut earlier = self.joined[..at].iter();
        earlier
            .any(|candidate| candidate.code.path == path && atoms::has_guard(&candidate.text))
            .then_some(())
    }
}

fn plain_name(include: &Include) -> &Path {
    Path::new(include.name.trim_start_matches("./"))
}
