//! The bytes on both sides of a buffer, which show a write out of bounds.
//!
//! The pattern differs between the buffers of a launch at every place. Otherwise a kernel that
//! copies past the end of one buffer into another would leave no trace.

use crate::common::digest::mix;
use crate::common::model::{DeviceFacts, GuardDamage, Guards, Round};

const LEAST_BYTES: usize = 4096;
/// How many patterns there are.
const SEEDS: usize = 32;

/// The length of each guard of a buffer of `bytes`. `None` if it gets none.
pub fn length_for(facts: &DeviceFacts, guards: Guards, bytes: u128) -> Option<usize> {
    // The buffer is a sub-buffer that starts after the first guard, so that must be aligned.
    let length = LEAST_BYTES.next_multiple_of(facts.base_alignment.max(8) as usize);
    let fits = bytes + 2 * length as u128 <= facts.max_allocation.into();
    (guards == Guards::On && fits).then_some(length)
}

/// Picks a pattern, so that patterns differ between a launch's buffers and between rounds.
#[derive(Clone, Copy)]
pub struct Seed(u8);

impl Seed {
    /// For the buffer that is made for the parameter with this index.
    pub fn of_parameter(index: usize, round: Round) -> Self {
        // Each round moves about half way round, and no pattern returns within `SEEDS` rounds.
        let round = round.0 as usize;
        Seed(((index + SEEDS / 2 * round + round / 2) % SEEDS) as u8)
    }

    /// Named buffers count down from the last seed, so that they seldom meet a parameter's.
    pub fn of_named_buffer(index: usize, round: Round) -> Self {
        Seed::of_parameter(SEEDS - 1 - index % SEEDS, round)
    }
}

/// The bytes of one guard. They are from 0x8b to 0xaa, which kernels seldom write.
pub fn pattern(seed: Seed, length: usize) -> Vec<u8> {
    // Eight bytes are worked out at once.
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let word = |at: u64| (((mix(at + 1) & each(31)) + each(seed.0)) & each(31)) + each(0x8b);
    let words = (0..length as u64 / 8).map(word);
    words.flat_map(u64::to_le_bytes).collect()
}

/// Where the guards `before` and `after` a buffer of `bytes` no longer hold `pattern`.
pub fn damage(pattern: &[u8], before: &[u8], after: &[u8], bytes: usize) -> Option<GuardDamage> {
    if before == pattern && after == pattern {
        return None;
    }
    let (guard, bytes) = (pattern.len() as i64, bytes as i64);
    let mut changed = Vec::new();
    for (found, start) in [(before, -guard), (after, bytes)] {
        let places = (0..pattern.len()).filter(|&at| found[at] != pattern[at]);
        changed.extend(places.map(|at| start + at as i64));
    }
    let (first, last) = (*changed.first()?, *changed.last()?);
    Some(GuardDamage {
        first,
        last,
        is_far: first < -guard / 2 || last > bytes + guard / 2,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_differ_at_every_place_between_buffers_and_between_rounds() {
        let seeds = [
            Seed::of_parameter(0, Round(0)),
            Seed::of_parameter(1, Round(0)),
            Seed::of_parameter(0, Round(1)),
            Seed::of_named_buffer(0, Round(0)),
            Seed::of_named_buffer(1, Round(0)),
        ];
        let patterns = seeds.map(|seed| pattern(seed, 4096));
        for (number, one) in patterns.iter().enumerate() {
            assert!(one.iter().all(|byte| (0x8b..=0xaa).contains(byte)));
            for other in &patterns[..number] {
                assert!(one.iter().zip(other).all(|(a, b)| a != b));
            }
        }
    }

    #[test]
    fn damage_has_its_offsets_and_is_far_in_the_outer_half_of_a_guard() {
        let whole = pattern(Seed(0), 16);
        let with_changes = |before: &[usize], after: &[usize]| {
            let [before, after] = [before, after].map(|places| {
                let mut guard = whole.clone();
                places.iter().for_each(|&at| guard[at] = 0);
                guard
            });
            let found = damage(&whole, &before, &after, 100)?;
            Some((found.first, found.last, found.is_far))
        };
        assert_eq!(with_changes(&[], &[]), None);
        assert_eq!(with_changes(&[], &[0, 8]), Some((100, 108, false)));
        assert_eq!(with_changes(&[], &[9]), Some((109, 109, true)));
        assert_eq!(with_changes(&[8], &[]), Some((-8, -8, false)));
        assert_eq!(with_changes(&[7, 15], &[1]), Some((-9, 101, true)));
    }

    #[test]
    fn a_buffer_has_guards_only_if_they_are_wanted_and_fit() {
        let facts = DeviceFacts {
            base_alignment: 3000,
            max_allocation: 12_100,
            ..Default::default()
        };
        assert_eq!(length_for(&facts, Guards::On, 100), Some(6000));
        assert_eq!(length_for(&facts, Guards::On, 101), None);
        assert_eq!(length_for(&facts, Guards::Off, 100), None);
    }
}
