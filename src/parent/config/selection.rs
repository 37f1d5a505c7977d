//! Which files and cases a run takes.

use crate::common::digest::Digest;
use regex::Regex;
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
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(index, count): (&str, &str)| {
            Some(ShardChoice {
                index: index.trim().parse().ok()?,
                count: count.trim().parse().ok()?,
            })
        };
        let shard = text
            .split_once('/')
            .and_then(read)
            .filter(|it| (1..=it.count).contains(&it.index));
        shard.ok_or("a shard is K/N with K from 1 to N, such as 2/8")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub filters: Vec<Regex>,
    pub excludes: Vec<Regex>,
    pub tags: Vec<String>,
    pub shard: Option<ShardChoice>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.filters.is_empty()
            && self.excludes.is_empty()
            && self.tags.is_empty()
            && self.shard.is_none()
    }

    /// A sweep's sizes are known only on the device, so a filter that names one waits for [`Self::takes_size`].
    pub fn takes_case(&self, id: &str, tags: &[String], is_swept: bool) -> bool {
        let may_match = |filter: &Regex| {
            filter.is_match(id) || (is_swept && filter.as_str().contains("local="))
        };
        (self.filters.is_empty() || self.filters.iter().any(may_match))
            && !self.excludes(id)
            && (self.tags.is_empty() || self.tags.iter().any(|tag| tags.contains(tag)))
    }

    pub fn takes_size(&self, case_id: &str, id: &str) -> bool {
        (self.filters.is_empty()
            || self
                .filters
                .iter()
                .any(|it| it.is_match(case_id) || it.is_match(id)))
            && !self.excludes(id)
    }

    /// A file that cannot be parsed may hold cases that a filter or a tag wants, so only an exclusion drops it.
    pub fn takes_broken_file(&self, file: &str) -> bool {
        !self.excludes(file)
    }

    fn excludes(&self, id: &str) -> bool {
        self.excludes.iter().any(|exclude| exclude.is_match(id))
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
            assert!((200..300).contains(&shards.iter().filter(|it| **it == index).count()));
        }
        insta::assert_compact_debug_snapshot!(shards[..12], @"[2, 4, 4, 1, 2, 2, 3, 2, 3, 1, 2, 3]");
    }

    #[test]
    fn an_impossible_shard_is_refused() {
        for text in ["0/3", "4/3", "1/0", "3", "a/b", "-1/2"] {
            assert!(text.parse::<ShardChoice>().is_err(), "{text}");
        }
    }
}
