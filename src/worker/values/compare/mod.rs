//! Compares what a kernel produced with what is expected. It needs no device.

mod explain;
mod picture;
mod poison;
mod tolerance;
mod unordered;

pub use explain::{Explanation, ImageView, Subject};
pub use poison::{Poison, Round, Suspects};
pub use unordered::sorted;

use crate::worker::values::data::{Array, Bits, with_scalar};
use kernlit_parser::{Contents, Data, Tolerance};
use std::sync::Arc;

/// How many wrong values are spelt out.
const MAX_LISTED: usize = 8;
/// How many parts the map of an output has.
const MAX_BINS: usize = 256;
/// Equal stretches of this many components are passed over at once.
const STRETCH: usize = 1 << 14;

pub struct Expectation {
    pub array: Arc<Array>,
    pub unordered: bool,
    pub tolerances: Vec<Tolerance>,
    /// Which components are `_`, over one period of a `repeat`. Empty if none is.
    wildcards: Vec<bool>,
}

impl Expectation {
    pub fn new(array: Arc<Array>, contents: &Contents) -> Self {
        let mut wildcards = Vec::new();
        if let Data::List(values) | Data::Repeat(values) = &contents.data
            && !values.wildcards.is_empty()
        {
            wildcards.resize(values.bits.len(), false);
            values
                .wildcards
                .iter()
                .for_each(|&index| wildcards[index as usize] = true);
        }
        Expectation {
            array,
            unordered: contents.unordered,
            tolerances: contents.tolerances.clone(),
            wildcards,
        }
    }

    fn has_wildcards(&self) -> bool {
        !self.wildcards.is_empty()
    }

    #[inline]
    pub fn is_wildcard(&self, index: usize) -> bool {
        self.has_wildcards() && self.wildcards[index % self.wildcards.len()]
    }

    #[inline]
    pub fn accepts(&self, index: usize, bits: u64) -> bool {
        let expected = self.array.get(index);
        tolerance::accepts(&self.tolerances, expected.scalar, expected.bits, bits)
    }

    /// Whether no value could ever be wrong.
    pub fn checks_nothing(&self) -> bool {
        let any_value = |tolerance: &Tolerance| {
            self.array
                .layout
                .scalars()
                .all(|scalar| tolerance::is_any_value(*tolerance, scalar))
        };
        self.tolerances.iter().any(any_value)
            || (0..self.array.component_count()).all(|index| self.is_wildcard(index))
    }
}

/// One wrong component.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    pub index: usize,
    pub expected: Bits,
    /// `None` if it was never written.
    pub actual: Option<Bits>,
}

impl Mismatch {
    fn distance(&self) -> f64 {
        let Some(actual) = self.actual else {
            return -1.0;
        };
        let apart = match actual.scalar.is_float() {
            true => (actual.real() - self.expected.real()).abs(),
            false => actual.integer().abs_diff(self.expected.integer()) as f64,
        };
        if apart.is_nan() { f64::INFINITY } else { apart }
    }
}

/// Counts are of elements.
#[derive(Debug, Default)]
pub struct Comparison {
    pub wrong: usize,
    /// How many of `wrong` have nothing amiss but that they were never written.
    pub unwritten: usize,
    first: Vec<Mismatch>,
    worst: Option<Mismatch>,
    leftovers: Option<unordered::Leftovers>,
    bin_size: usize,
    bins: Vec<u64>,
    /// Whether the kernel may have written its poison on purpose, so that only a second round can tell.
    pub is_in_doubt: bool,
}

impl Comparison {
    fn count(&mut self, element: usize) {
        self.wrong += 1;
        self.bins[element / self.bin_size] += 1;
    }
}

/// `suspects` count as never written.
pub fn compare(expectation: &Expectation, actual: &Array, suspects: &Suspects) -> Comparison {
    let bin_size = actual.length().div_ceil(MAX_BINS);
    let mut comparison = Comparison {
        bin_size,
        bins: vec![0; actual.length().div_ceil(bin_size)],
        ..Default::default()
    };
    if expectation.unordered {
        in_any_order(expectation, actual, suspects, &mut comparison);
    } else {
        in_order(expectation, actual, suspects, &mut comparison);
    }
    comparison
}

fn in_order(
    expectation: &Expectation,
    actual: &Array,
    suspects: &Suspects,
    comparison: &mut Comparison,
) {
    let (width, size, has_suspects) = (
        actual.layout.width(),
        actual.layout.size,
        suspects.first().is_some(),
    );
    let elements = STRETCH.div_ceil(width);
    let is_right = |index| {
        !suspects.contains(index)
            && (expectation.is_wildcard(index)
                || expectation.accepts(index, actual.get(index).bits))
    };
    // The common case is that all is well, and that is found out on all cores.
    let stretches = actual
        .bytes
        .chunks(elements * size)
        .zip(expectation.array.bytes.chunks(elements * size))
        .enumerate();
    let faulty = crate::common::parallel::map(stretches, |(stretch, (got, wanted))| {
        let range = stretch * elements..stretch * elements + got.len() / size;
        let mut components = range.start * width..range.end * width;
        let is_clean = (!has_suspects && got == wanted)
            || match actual
                .layout
                .dense
                .filter(|_| !has_suspects && !expectation.has_wildcards())
            {
                Some(scalar) => with_scalar!(scalar, TYPE => components.all(|index| {
                    let [wanted, got] = [&*expectation.array, actual].map(|it| it.get_dense(index, TYPE).bits);
                    tolerance::accepts(&expectation.tolerances, TYPE, wanted, got)
                })),
                None => components.all(is_right),
            };
        (!is_clean).then_some(range)
    });
    for element in faulty.into_iter().flatten().flatten() {
        let (mut is_wrong, mut is_written_wrong) = (false, false);
        for index in (element * width..(element + 1) * width).filter(|&index| !is_right(index)) {
            let got = actual.get(index);
            let mismatch = Mismatch {
                index,
                expected: expectation.array.get(index),
                actual: (!suspects.contains(index)).then_some(got),
            };
            is_wrong = true;
            is_written_wrong |= mismatch.actual.is_some();
            // A narrow type has so few values that a wrong one may well equal the poison.
            comparison.is_in_doubt |= mismatch.actual.is_none()
                && (got.scalar.size() < 4 || expectation.accepts(index, got.bits));
            if comparison.first.len() < MAX_LISTED {
                comparison.first.push(mismatch);
            }
            if comparison
                .worst
                .is_none_or(|worst| mismatch.distance() > worst.distance())
            {
                comparison.worst = Some(mismatch);
            }
        }
        if is_wrong {
            comparison.count(element);
            comparison.unwritten += usize::from(!is_written_wrong);
        }
    }
}

fn in_any_order(
    expectation: &Expectation,
    actual: &Array,
    suspects: &Suspects,
    comparison: &mut Comparison,
) {
    let width = actual.layout.width();
    let is_suspect = |element: usize| {
        (element * width..(element + 1) * width).any(|index| suspects.contains(index))
    };
    // Places change from run to run, so a narrow value can meet both poisons by chance. Without a
    // tolerance that is no risk to take: other poison gives other values, and those cannot match twice.
    let trusts_values = expectation.tolerances.is_empty()
        && actual.layout.scalars().any(|scalar| scalar.size() < 4);
    let leftovers = unordered::pair(expectation, actual, |index| {
        !trusts_values && suspects.contains(index)
    });
    comparison.is_in_doubt = suspects.first().is_some();
    for &element in leftovers.actual.iter().take(leftovers.expected.len()) {
        comparison.count(element);
        comparison.unwritten += usize::from(is_suspect(element));
    }
    let written = leftovers
        .actual
        .into_iter()
        .filter(|&element| !is_suspect(element));
    comparison.leftovers = Some(unordered::Leftovers {
        expected: leftovers.expected.into_iter().take(MAX_LISTED).collect(),
        actual: written.take(MAX_LISTED).collect(),
        gave_up: leftovers.gave_up,
    });
}

#[cfg(test)]
mod tests;
