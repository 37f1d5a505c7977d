//! Searches the folders of `--source-root` for files that a recorded program may be made of.

use super::OwnCode;
use super::atoms::{self, Atom, Role};
use crate::common::sys::files;
use crate::common::{parallel, raw_strings};
use clc::includes::Include;
use ignore::{DirEntry, WalkBuilder};
use itertools::Itertools;
use kernlit_parser::Source;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};

/// A larger file is taken for data.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Most files show within so many bytes that they are no source, which spares work on the rest.
const START_BYTES: usize = 4096;

/// Code of the application that has only atoms which the recorded programs have too.
pub struct Candidate {
    pub code: OwnCode,
    pub text: String,
    pub digests: Vec<u64>,
    /// The includes that `digests` lacks, since some applications drop those lines as they read.
    pub dropped: Vec<Include>,
}

#[derive(Default)]
pub struct SourceRoots {
    /// Those that lie less deep come first, here and below.
    by_name: HashMap<OsString, Vec<PathBuf>>,
    /// By their first atom.
    candidates: HashMap<u64, Vec<Candidate>>,
}

impl SourceRoots {
    /// `roots` are absolute, and have no links. `texts` are the recorded sources. `is_copy` knows
    /// the files that kernlit has stored.
    ///
    /// A hidden or ignored file is passed over. It is most likely a copy that a build has made, and
    /// a fresh checkout would not have it.
    pub fn search(roots: &[PathBuf], texts: &[String], is_copy: impl Fn(&Path) -> bool) -> Self {
        let walk = |root| {
            let mut walk = WalkBuilder::new(root);
            walk.parents(false).git_global(false).require_git(false);
            walk.build().flatten().map(DirEntry::into_path)
        };
        let may_be_source = |path: &PathBuf| {
            let is_fit = |data: std::fs::Metadata| data.is_file() && data.len() <= MAX_SOURCE_BYTES;
            path.to_str().is_some() && path.metadata().is_ok_and(is_fit) && !is_copy(path)
        };
        let mut paths = Vec::from_iter(roots.iter().flat_map(walk).filter(may_be_source).unique());
        paths.sort_by_cached_key(|path| (path.components().count(), path.clone()));
        let known = HashSet::from_iter(texts.iter().flat_map(|text| atoms::digests(text)));
        let candidates = parallel::map(paths.iter(), |path| candidates_in(path, &known));
        let candidates = candidates.into_iter().flatten();
        let name_of = |path: &PathBuf| path.file_name().unwrap_or_default().to_owned();
        SourceRoots {
            candidates: candidates.into_group_map_by(|candidate| candidate.digests[0]),
            by_name: paths.into_iter().into_group_map_by(name_of),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// The candidates with which `digests` start.
    pub fn starting<'a>(&'a self, digests: &[u64]) -> impl Iterator<Item = &'a Candidate> {
        let alike = digests.first().and_then(|first| self.candidates.get(first));
        alike
            .into_iter()
            .flatten()
            .filter(move |candidate| digests.starts_with(&candidate.digests))
    }

    pub fn files_called(&self, name: &OsStr) -> &[PathBuf] {
        self.by_name.get(name).map_or(&[], |paths| paths)
    }

    /// `path` has no `..`.
    pub fn holds(&self, path: &Path) -> bool {
        let alike = self.files_called(path.file_name().unwrap_or_default());
        alike.iter().any(|own| own == path)
    }
}

/// Whether the start of a file shows that it is no text.
fn is_binary(path: &Path) -> bool {
    let mut start = Vec::new();
    let read =
        files::open(path).and_then(|file| file.take(START_BYTES as u64).read_to_end(&mut start));
    read.is_err() || Source::decode(&start).is_ok_and(|start| start.text().contains('\0'))
}

/// The atoms of `text`, unless it has one that no recorded program has. Any include will do.
fn known_atoms(text: &str, known: &HashSet<u64>) -> Option<Vec<Atom>> {
    let is_possible =
        |atom: &Atom| known.contains(&atom.digest) || matches!(atom.role, Role::Include(_));
    let mut line_ends = text.match_indices('\n').map(|(at, _)| at);
    let end = line_ends.find(|&at| at > START_BYTES).unwrap_or(text.len());
    // The last atom of the start may go on in a continued line.
    let mut of_start = atoms::of(&text[..end]);
    if of_start.find(|atom| !is_possible(atom)).is_some() && of_start.next().is_some() {
        return None;
    }
    atoms::of(text)
        .map(|atom| is_possible(&atom).then_some(atom))
        .collect()
}

fn candidates_in(path: &Path, known: &HashSet<u64>) -> Vec<Candidate> {
    if is_binary(path) {
        return Vec::new();
    }
    let texts = files::read_text(path).map(raw_strings::all_code);
    let mut candidates = Vec::new();
    for raw_strings::Code { name, text } in texts.unwrap_or_default() {
        let Some(mut atoms) = known_atoms(&text, known) else {
            continue;
        };
        // A lone word or number would be found in any program.
        let is_code = |atom: &Atom| {
            atom.role != Role::Token || text[atom.bytes.clone()].ends_with([';', '{', ')'])
        };
        let mut add = |atoms: &[Atom], dropped| {
            if atoms.iter().any(is_code) {
                candidates.push(Candidate {
                    code: OwnCode {
                        path: path.into(),
                        string_name: name.clone(),
                    },
                    text: text.clone(),
                    digests: atoms.iter().map(|atom| atom.digest).collect(),
                    dropped,
                });
            }
        };
        // A file of nothing but includes could as well be one of the host's.
        if atoms
            .iter()
            .any(|atom| !matches!(atom.role, Role::Include(_)))
            || atoms.len() > 1
        {
            add(&atoms, Vec::new());
        }
        let mut dropped = Vec::new();
        atoms.retain(|atom| match &atom.role {
            Role::Include(include) => {
                dropped.push(include.clone());
                false
            }
            _ => true,
        });
        if !dropped.is_empty() {
            add(&atoms, dropped);
        }
    }
    candidates
}
