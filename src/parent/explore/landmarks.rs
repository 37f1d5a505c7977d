//! The values at which kernels tend to break.
//!
//! A *landmark* is such a value, as a position on its axis. With a step, the neighbours of a
//! landmark are a whole step away.

use crate::common::model::{Axis, AxisValues};
use crate::common::primes::next_prime;

/// Numbers up to this one are small.
const SMALL: i128 = 8;

/// The landmarks in groups of one kind each, so that a few trials can take some of every kind. The
/// first group has the two ends, the simpler one first. A position may be in several groups.
pub fn by_kind(axis: &Axis, local_sizes: &[u64]) -> Vec<Vec<i128>> {
    let (origin, last) = (axis.origin(), axis.length() - 1);
    let far_end = if origin == last { 0 } else { last };
    let mut groups = vec![vec![origin, far_end]];
    if let AxisValues::List(_) = axis.values {
        groups.push((0..=last).collect());
        return groups;
    }
    let powers = Vec::from_iter((1..63).map(|exponent| 1 << exponent));
    let primes = Vec::from_iter(powers.iter().filter_map(|&it| next_prime(it + it / 2)));
    let multiples = multiples_of(local_sizes, axis.at(last).into());
    let mut small = Vec::from_iter(origin - SMALL..origin + SMALL);
    small.extend([0, 1, last - 1]);
    groups.extend([
        beside(axis, &multiples, 1),
        beside(axis, &powers, 1),
        small,
        beside(axis, &multiples, 0),
        beside(axis, &powers, 0),
        beside(axis, &primes, 0),
        beside(axis, &multiples, -1),
        beside(axis, &powers, -1),
    ]);
    for group in &mut groups {
        group.retain(|position| (0..=last).contains(position));
    }
    groups
}

/// A few whole groups, as many groups as a group has items, and as many as fit below `highest`.
fn multiples_of(local_sizes: &[u64], highest: i128) -> Vec<i128> {
    let mut all = Vec::new();
    for size in local_sizes.iter().copied().map(i128::from) {
        let counts = [1, 2, 3, size, highest / size];
        all.extend(counts.map(|count| count.saturating_mul(size)));
    }
    all
}

/// The position that is `steps` further from zero than each of `values`, and than its negative.
fn beside(axis: &Axis, values: &[i128], steps: i128) -> Vec<i128> {
    let within = i128::from(axis.at(0))..=axis.at(axis.length() - 1).into();
    let signed = values.iter().flat_map(|&value| [value, -value]);
    let on_axis = signed.filter(|value| within.contains(value));
    Vec::from_iter(on_axis.map(|value| axis.position_near(value) + steps * value.signum()))
}
