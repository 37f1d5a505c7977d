//! The bytes on both sides of a buffer, which show an access out of bounds.
//!
//! A write changes them, and a read makes the result follow their fill. With poison, they differ
//! between the buffers of a launch in every component. Otherwise a kernel that copies past the end
//! of one buffer into another would leave no trace.

use super::fills::{Fills, Holder, Region};
use crate::common::digest::mix;
use crate::common::model::{DeviceFacts, Fill, GuardDamage, Guards};
use crate::worker::values::array::Layout;
use crate::worker::values::fill;

const LEAST_BYTES: usize = 4096;
/// How many patterns of poison there are.
const SEEDS: usize = 32;

/// The length of each guard of a buffer of `bytes`. `None` if it gets none.
pub fn length_for(facts: &DeviceFacts, guards: Guards, bytes: u128) -> Option<usize> {
    // The buffer is a sub-buffer that starts after the first guard, so that must be aligned.
    let length = LEAST_BYTES.next_multiple_of(facts.base_alignment.max(8) as usize);
    let fits = bytes + 2 * length as u128 <= facts.max_allocation.into();
    (guards == Guards::On && fits).then_some(length)
}

/// What lies on the two sides of one buffer. Both are empty if it has no guards.
#[derive(Default)]
pub struct GuardBytes {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl GuardBytes {
    /// Each guard has `length` bytes, and continues the buffer's row of elements.
    pub fn new(fills: &Fills, holder: Holder, layout: &Layout, length: usize) -> Self {
        let count = length.div_ceil(layout.size);
        let side = |region| elements(fills.of(region), holder, layout, count);
        let mut before = side(Region::GuardBefore(holder));
        let mut after = side(Region::GuardAfter(holder));
        before.drain(..before.len() - length);
        after.truncate(length);
        GuardBytes { before, after }
    }

    /// Where the guards of a buffer of `bytes` differ from what is found `before` and `after` it.
    pub fn damage(&self, before: &[u8], after: &[u8], bytes: usize) -> Option<GuardDamage> {
        if before == self.before && after == self.after {
            return None;
        }
        let (guard, bytes) = (self.before.len() as i64, bytes as i64);
        let mut changed = Vec::new();
        for (found, put, start) in [(before, &self.before, -guard), (after, &self.after, bytes)] {
            let places = (0..put.len()).filter(|&at| found[at] != put[at]);
            changed.extend(places.map(|at| start + at as i64));
        }
        let (first, last) = (*changed.first()?, *changed.last()?);
        Some(GuardDamage {
            first,
            last,
            is_far: first < -guard / 2 || last > bytes + guard / 2,
        })
    }
}

/// `count` elements that hold `fill`.
fn elements(fill: Fill, holder: Holder, layout: &Layout, count: usize) -> Vec<u8> {
    // Named buffers count down from the last seed, so that they seldom meet a parameter's.
    let seed = match holder {
        Holder::Argument { index, .. } => index % SEEDS,
        Holder::Named(index) => SEEDS - 1 - index % SEEDS,
    };
    match fill {
        Fill::Poison => poisoned(fill, seed, layout, count),
        Fill::OtherPoison => poisoned(fill, (seed + SEEDS / 2) % SEEDS, layout, count),
        _ => {
            let mut element = pattern(seed, layout.size);
            for part in 0..layout.width() {
                let place = layout.place(part);
                let bits = fill::bits(fill, seed + part, place.scalar).to_le_bytes();
                let size = place.scalar.size();
                element[place.offset..][..size].copy_from_slice(&bits[..size]);
            }
            element.repeat(count)
        }
    }
}

/// The seed's pattern, in which each float has the top byte of `fill`, and so is huge.
fn poisoned(fill: Fill, seed: usize, layout: &Layout, count: usize) -> Vec<u8> {
    let mut bytes = pattern(seed, count * layout.size);
    for part in 0..layout.width() {
        let place = layout.place(part);
        if place.scalar.is_float() {
            let top = place.scalar.size() - 1;
            let byte = fill::bits(fill, 0, place.scalar).to_le_bytes()[top];
            for element in bytes.chunks_exact_mut(layout.size) {
                element[place.offset + top] = byte;
            }
        }
    }
    bytes
}

/// Bytes from 0x8b to 0xaa, which kernels seldom write. They differ between seeds at every place.
fn pattern(seed: usize, length: usize) -> Vec<u8> {
    // Eight bytes are worked out at once.
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let word = |at: u64| (((mix(at + 1) & each(31)) + each(seed as u8)) & each(31)) + each(0x8b);
    let words = (0..length.div_ceil(8) as u64).map(word);
    let mut bytes: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
    bytes.truncate(length);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlit_parser::Type;

    fn guards(fill: Fill, holder: Holder, ty: &str, length: usize) -> GuardBytes {
        let layout = Layout::new(&Type::built_in(ty).unwrap());
        GuardBytes::new(&Fills::everywhere(fill), holder, &layout, length)
    }

    fn argument(index: usize) -> Holder {
        Holder::Argument { launch: 0, index }
    }

    #[test]
    fn poison_differs_at_every_place_between_buffers_and_from_the_other_poison() {
        let patterns = [
            (Fill::Poison, argument(0)),
            (Fill::Poison, argument(1)),
            (Fill::OtherPoison, argument(0)),
            (Fill::Poison, Holder::Named(0)),
            (Fill::Poison, Holder::Named(1)),
        ];
        let patterns = patterns.map(|(fill, holder)| guards(fill, holder, "char", 4096).after);
        for (number, one) in patterns.iter().enumerate() {
            assert!(one.iter().all(|byte| (0x8b..=0xaa).contains(byte)));
            for other in &patterns[..number] {
                assert!(one.iter().zip(other).all(|(a, b)| a != b));
            }
        }
    }

    #[test]
    fn the_elements_on_both_sides_hold_the_fill_in_the_buffer_s_type() {
        // These guards end in the middle of an element.
        let nearest = |fill| {
            let GuardBytes { before, after } = guards(fill, argument(0), "float2", 22);
            let float = |bytes: &[u8]| f32::from_le_bytes(bytes.try_into().unwrap());
            [
                float(&before[18..]),
                float(&after[..4]),
                float(&after[12..16]),
            ]
        };
        assert!(nearest(Fill::Poison).iter().all(|value| *value < -1e36));
        assert_eq!(nearest(Fill::Highest), [f32::INFINITY; 3]);
        assert!(nearest(Fill::LowestOrNan).iter().all(|it| it.is_nan()));
    }

    #[test]
    fn damage_has_its_offsets_and_is_far_in_the_outer_half_of_a_guard() {
        let whole = guards(Fill::Poison, argument(0), "char", 16);
        let with_changes = |before: &[usize], after: &[usize]| {
            let [before, after] = [before, after].map(|places| {
                let mut guard = whole.after.clone();
                places.iter().for_each(|&at| guard[at] = 0);
                guard
            });
            let found = whole.damage(&before, &after, 100)?;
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
