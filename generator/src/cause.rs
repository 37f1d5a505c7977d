//! What tells one bug of a driver from another.

use crate::exercise::Exercise;
use crate::families::Family;
use itertools::Itertools;
use std::collections::BTreeSet;
use std::fmt;

/// A stored test names its cause in a tag such as `fuzz-1:barriers:barrier+loop`. The number is the
/// format's version. The names of families and ingredients are a part of that format.
const TAG_START: &str = "fuzz-";
const VERSION: &str = "1";

/// The ingredients that a failing program still has once it is as small as it can be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub family: Family,
    pub(crate) ingredients: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("its tag `{0}` is damaged, or is from a later kernlit")]
pub struct BadTag(String);

impl Cause {
    /// Whether `other` has all that this one needs, and so may be the same bug.
    pub fn explains(&self, other: &Cause) -> bool {
        self.family == other.family && self.ingredients.is_subset(&other.ingredients)
    }

    /// Whether an exercise of its family has all that it needs.
    pub fn is_in(&self, exercise: &Exercise) -> bool {
        self.ingredients.is_subset(&exercise.ingredients)
    }

    pub fn ingredients(&self) -> impl Iterator<Item = &str> {
        self.ingredients.iter().map(String::as_str)
    }

    pub fn tag(&self) -> String {
        let ingredients = self.ingredients().join("+");
        format!("{TAG_START}{VERSION}:{}:{ingredients}", self.family)
    }

    /// It is `None` for a tag of the user's own.
    pub fn from_tag(tag: &str) -> Option<Result<Self, BadTag>> {
        let (version, rest) = tag.strip_prefix(TAG_START)?.split_once(':')?;
        let read = || {
            let (family, ingredients) = rest.split_once(':').filter(|_| version == VERSION)?;
            Some(Cause {
                family: family.parse().ok()?,
                ingredients: ingredients.split_terminator('+').map_into().collect(),
            })
        };
        Some(read().ok_or_else(|| BadTag(tag.into())))
    }
}

/// Such as `integers with mad_sat and unsigned`.
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match Vec::from_iter(self.ingredients()).as_slice() {
            [] => write!(f, "{}", self.family),
            [only] => write!(f, "{} with {only}", self.family),
            [most @ .., last] => write!(f, "{} with {} and {last}", self.family, most.join(", ")),
        }
    }
}

#[test]
fn a_tag_is_read_as_it_is_written() {
    for tag in ["fuzz-1:flow:", "fuzz-1:barriers:barrier+loop"] {
        assert_eq!(Cause::from_tag(tag).unwrap().unwrap().tag(), tag);
    }
    assert!(Cause::from_tag("fuzz-nightly").is_none());
    for tag in ["fuzz-2:flow:loop", "fuzz-1:flaw:loop", "fuzz-1:flow"] {
        assert!(Cause::from_tag(tag).unwrap().is_err());
    }
}
