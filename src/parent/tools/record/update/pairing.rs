//! Finds what corresponds in two lists, and merges lists of words.

use itertools::Itertools;
use std::ops::Range;

/// Whether two things are the same in some way.
pub type Likeness<'a, T> = &'a dyn Fn(&T, &T) -> bool;

/// For each of `left`, the index of its partner in `right`. Each way is tried for all that are
/// still single, before the next.
pub fn partners<T>(left: &[T], right: &[T], ways: &[Likeness<T>]) -> Vec<Option<usize>> {
    let (mut partners, mut is_taken) = (vec![None; left.len()], vec![false; right.len()]);
    for is_alike in ways {
        for (one, partner) in left
            .iter()
            .zip(&mut partners)
            .filter(|(_, partner)| partner.is_none())
        {
            *partner = (0..right.len()).find(|&at| !is_taken[at] && is_alike(one, &right[at]));
            partner.iter().for_each(|&at| is_taken[at] = true);
        }
    }
    partners
}

/// `base` with the changes of both sides. It is `None` if those overlap.
pub fn merged_words(base: &[String], edited: &[String], new: &[String]) -> Option<Vec<String>> {
    if edited == base || edited == new {
        return Some(new.into());
    }
    if new == base {
        return Some(edited.into());
    }
    let mut changes = [Change::between(base, edited), Change::between(base, new)];
    changes.sort_by_key(|change| (change.replaced.start, change.replaced.end));
    let [first, second] = changes;
    // Two additions at one place have no order.
    if first.replaced == second.replaced {
        return None;
    }
    let between = base.get(first.replaced.end..second.replaced.start)?;
    let (start, end) = (&base[..first.replaced.start], &base[second.replaced.end..]);
    Some([start, first.words, between, second.words, end].concat())
}

/// The same for words whose order means nothing.
pub fn merged_set(base: &[String], edited: &[String], new: &[String]) -> Vec<String> {
    let kept = edited
        .iter()
        .filter(|word| new.contains(word) || !base.contains(word));
    let added = new
        .iter()
        .filter(|word| !base.contains(word) && !edited.contains(word));
    kept.chain(added).cloned().collect_vec()
}

/// The one stretch of words that takes the place of another.
struct Change<'a> {
    replaced: Range<usize>,
    words: &'a [String],
}

impl<'a> Change<'a> {
    fn between(old: &[String], new: &'a [String]) -> Self {
        let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        Change {
            replaced: start..old.len() - end,
            words: &new[start..new.len() - end],
        }
    }
}
