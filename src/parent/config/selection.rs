//! Which files and cases a run takes.
//!
//! When in doubt a test is taken: leaving out one that the user asked for could hide a failure.

use super::bad_value::BadValue;
use super::{IdPattern, NamedId};
use crate::common::digest::Digest;
use kernlit_reports::TestId;
use std::str::FromStr;

/// The K-th of N parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShardChoice {
    pub index: u32,
    pub count: u32,
}

impl ShardChoice {
    /// It depends on the file's name alone, so adding a file moves no other.
    pub fn holds(self, file: &str) -> bool {
        Digest::default().with(file).value() % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for ShardChoice {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (index, count) = text.split_once('/').ok_or(BadValue::Shard)?;
        match (index.trim().parse(), count.trim().parse()) {
            (Ok(index), Ok(count)) if (1..=count).contains(&index) => {
                Ok(ShardChoice { index, count })
            }
            _ => Err(BadValue::Shard),
        }
    }
}

/// The ids, filters, exclusions, tags and shard of a run. An empty list takes everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Each narrows down only its own file, through that file's [`Naming`](super::Naming).
    pub ids: Vec<NamedId>,
    pub filters: Vec<IdPattern>,
    pub excludes: Vec<IdPattern>,
    pub tags: Vec<String>,
    pub shard: Option<ShardChoice>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.ids.is_empty()
            && self.filters.is_empty()
            && self.excludes.is_empty()
            && self.tags.is_empty()
            && self.shard.is_none()
    }

    /// A swept case is taken if a filter asks for its sizes. [`Self::takes_size`] then
    /// decides, once the device has told what the sizes are.
    pub fn takes_case(&self, id: &TestId, tags: &[String], is_swept: bool) -> bool {
        let has_tag = self.tags.is_empty() || self.tags.iter().any(|tag| tags.contains(tag));
        has_tag
            && !self.excludes(id)
            && self.any_filter(|filter| {
                filter.matches(id) || (is_swept && filter.asks_for_sizes_of(id))
            })
    }

    /// Whether the filters and exclusions take this very id, which may be that of a swept size.
    pub fn takes_size(&self, id: &TestId) -> bool {
        self.any_filter(|filter| filter.covers(id)) && !self.excludes(id)
    }

    /// A file that cannot be parsed may hold cases that a filter or a tag wants, so only an
    /// exclusion drops it.
    pub fn takes_broken_file(&self, file: &TestId) -> bool {
        !self.excludes(file)
    }

    fn any_filter(&self, takes: impl Fn(&IdPattern) -> bool) -> bool {
        self.filters.is_empty() || self.filters.iter().any(takes)
    }

    fn excludes(&self, id: &TestId) -> bool {
        self.excludes.iter().any(|exclude| exclude.matches(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_are_disjoint_even_and_the_same_in_every_release() {
        let shard_of = |file: &str| {
            let holders: Vec<_> = (1..=4)
                .filter(|&index| ShardChoice { index, count: 4 }.holds(file))
                .collect();
            assert_eq!(holders.len(), 1);
            holders[0]
        };
        let shards: Vec<_> = (0..1000)
            .map(|n| shard_of(&format!("tests/{n}.cl")))
            .collect();
        for index in 1..=4 {
            assert!((200..300).contains(&shards.iter().filter(|shard| **shard == index).count()));
        }
        assert_eq!(shards[..12], [2, 4, 4, 1, 2, 2, 3, 2, 3, 1, 2, 3]);
    }

    #[test]
    fn an_impossible_shard_is_refused() {
        for text in ["0/3", "4/3", "1/0", "3", "a/b", "-1/2"] {
            assert!(text.parse::<ShardChoice>().is_err(), "{text}");
        }
    }
}
