//! Splits a recorded source into the application's files, and the text that lies between them.

use super::atoms;
use super::roots::{Candidate, SourceRoots};
use super::{Piece, Twins};
use crate::common::sys::FileId;
use kernlit_parser::Source;
use std::cmp::Reverse;
use std::ops::Range;

/// A piece, and what it was found as.
pub struct Part<'a> {
    pub piece: Piece,
    pub candidate: Option<&'a Candidate>,
    pub twins: Option<Twins>,
}

/// A candidate, and the atoms of the source that it has.
struct Find<'a> {
    atoms: Range<usize>,
    candidate: &'a Candidate,
}

pub fn whole<'a>(bytes: &[u8]) -> Vec<Part<'a>> {
    vec![stored(bytes.into())]
}

fn stored<'a>(bytes: Vec<u8>) -> Part<'a> {
    Part {
        piece: Piece::Stored(bytes),
        candidate: None,
        twins: None,
    }
}

/// `None` if it has no file of the application.
pub fn split<'a>(bytes: &[u8], roots: &'a SourceRoots) -> Option<Vec<Part<'a>>> {
    let source = Source::decode(bytes).ok()?;
    let text = source.text();
    let atoms = Vec::from_iter(atoms::of(text));
    let digests = Vec::from_iter(atoms.iter().map(|atom| atom.digest));
    let mut finds = Vec::new();
    for start in 0..digests.len() {
        finds.extend(roots.starting(&digests[start..]).map(|candidate| Find {
            atoms: start..start + candidate.digests.len(),
            candidate,
        }));
    }
    // A long file is no coincidence, and nor is one that has the same comments.
    finds.sort_by_cached_key(|find| {
        let is_literal = text.contains(find.candidate.text.trim());
        Reverse((find.atoms.len(), is_literal))
    });
    let mut taken: Vec<&Find> = Vec::new();
    for find in &finds {
        let is_apart = |other: &&Find| {
            other.atoms.end <= find.atoms.start || find.atoms.end <= other.atoms.start
        };
        if taken.iter().all(is_apart) {
            taken.push(find);
        }
    }
    taken.sort_by_key(|find| find.atoms.start);

    let between = |gap: Range<usize>| {
        let bytes = atoms[gap.clone()].first()?.bytes.start..atoms[gap].last()?.bytes.end;
        Some(stored(source.encode(&format!("{}\n", &text[bytes]))))
    };
    let (mut parts, mut end) = (Vec::new(), 0);
    for find in &taken {
        parts.extend(between(end..find.atoms.start));
        parts.push(Part {
            piece: Piece::Own(find.candidate.code.clone()),
            candidate: Some(find.candidate),
            twins: finds.iter().find_map(|other| find.twins_with(other)),
        });
        end = find.atoms.end;
    }
    parts.extend(between(end..atoms.len()));
    (!taken.is_empty()).then_some(parts)
}

impl Find<'_> {
    fn twins_with(&self, other: &Find) -> Option<Twins> {
        let [taken, other_path] = [self, other].map(|find| &find.candidate.code.path);
        (self.atoms == other.atoms && FileId::of(taken) != FileId::of(other_path)).then(|| Twins {
            taken: taken.clone(),
            other: other_path.clone(),
        })
    }
}
