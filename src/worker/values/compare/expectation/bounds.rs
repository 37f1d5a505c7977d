//! Writes an expectation out as the range of values that each component may have.
//!
//! The ends are searched for with the very test that a run applies, so the two cannot disagree.

use super::Expectation;
use crate::common::model::transcript::{ExpectedValues, marks};
use crate::worker::values::array::{Array, Bits};
use clc::float::{infinity, sign_bit};
use kernlit_parser::Scalar;

impl Expectation {
    pub fn written_out(&self) -> ExpectedValues {
        let mut values = ExpectedValues::default();
        values.bytes.extend_from_slice(&self.array.bytes);
        let count = self.array.component_count();
        values.marks.extend((0..count).map(|at| self.marks_of(at)));
        if values.marks.iter().all(|&marks| marks == 0) {
            values.marks.clear();
        }
        if !self.tolerances.is_empty() {
            values.bounds = Some([-1, 1].map(|direction| {
                let ends = self.array_of(|index| self.end_of_range(index, direction));
                ends.bytes.into()
            }));
        }
        if !self.ignored_bits.is_empty() {
            let ignored = self.array_of(|at| self.ignored_bits.get(&at).copied().unwrap_or(0));
            values.ignored = ignored.bytes.into();
        }
        values
    }

    /// Whether an output that meets it is known in full.
    pub fn is_one_array(&self) -> bool {
        self.tolerances.is_empty() && !self.unordered && !self.has_wildcards()
    }

    fn array_of(&self, bits_at: impl Fn(usize) -> u64 + Sync) -> Array {
        let mut array = Array::zeros(self.array.layout.clone(), self.array.length());
        array.fill(|index, _| bits_at(index));
        array
    }

    fn marks_of(&self, index: usize) -> u8 {
        if self.unwritten.contains(index) {
            return marks::ANY | marks::UNWRITTEN;
        }
        if self.is_wildcard(index) {
            return marks::ANY;
        }
        let Bits { scalar, bits } = self.array.get(index);
        if !scalar.is_float() {
            return 0;
        }
        // It differs from the expected bits, even if those are a NaN.
        let other_nan = (bits ^ sign_bit(scalar)) | infinity(scalar) | 1;
        let takes_nan = !self.tolerances.is_empty() && self.tolerates(index, other_nan);
        let takes_zero = self.is_flushed_result(index, 0);
        u8::from(takes_nan) * marks::OR_NAN + u8::from(takes_zero) * marks::OR_FLUSHED
    }

    /// The right value that lies farthest in `direction`, which is 1 or -1.
    fn end_of_range(&self, index: usize, direction: i128) -> u64 {
        let expected = self.array.get(index);
        let line = NumberLine(expected.scalar);
        let is_right = |rank| {
            (line.end(-1)..=line.end(1)).contains(&rank) && self.tolerates(index, line.bits(rank))
        };
        // A NaN is on no line, and a tolerance that takes a number for it takes all.
        let starts = [line.rank(expected.bits), 0];
        let Some(mut rank) = starts.into_iter().find(|&rank| is_right(rank)) else {
            return line.bits(line.end(-direction));
        };
        let mut step = 1;
        while is_right(rank + direction * step) {
            (rank, step) = (rank + direction * step, step * 2);
        }
        while step > 1 {
            step /= 2;
            if is_right(rank + direction * step) {
                rank += direction * step;
            }
        }
        line.bits(rank)
    }
}

/// The numbers of one type in rising order, each with a rank. -0 comes just before 0.
struct NumberLine(Scalar);

impl NumberLine {
    fn rank(&self, bits: u64) -> i128 {
        match self.0.is_float() {
            true if bits & sign_bit(self.0) != 0 => !i128::from(bits ^ sign_bit(self.0)),
            true => bits.into(),
            false => self.0.integer(bits),
        }
    }

    fn bits(&self, rank: i128) -> u64 {
        match self.0.is_float() {
            true if rank < 0 => !rank as u64 | sign_bit(self.0),
            true => rank as u64,
            false => self.0.bits_of_integer(rank),
        }
    }

    /// The rank of the last number in `direction`.
    fn end(&self, direction: i128) -> i128 {
        match (self.0.is_float(), direction > 0) {
            (true, true) => infinity(self.0).into(),
            (true, false) => !i128::from(infinity(self.0)),
            (false, true) => *self.0.range().end(),
            (false, false) => *self.0.range().start(),
        }
    }
}
