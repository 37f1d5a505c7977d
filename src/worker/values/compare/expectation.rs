//! What one output must hold, and how closely.
//!
//! Every question of whether a value is right is answered here.

use super::tolerance;
use crate::worker::values::array::{Array, with_scalar};
use kernlit_parser::{Contents, Data, Scalar, Tolerance};
use std::ops::Range;
use std::sync::Arc;

/// What one output must hold, and how closely.
#[derive(Clone)]
pub struct Expectation {
    pub array: Arc<Array>,
    pub unordered: bool,
    pub tolerances: Vec<Tolerance>,
    /// Which components are `_`, over one period of a `repeat`. Empty if none is.
    pub(super) wildcards: Vec<bool>,
}

impl Expectation {
    pub fn new(array: Arc<Array>, contents: &Contents) -> Self {
        let mut wildcards = Vec::new();
        if let Data::List(values) | Data::Repeat(values) = &contents.data
            && !values.wildcards.is_empty()
        {
            wildcards.resize(values.bits.len(), false);
            for &index in &values.wildcards {
                wildcards[index as usize] = true;
            }
        }
        Expectation {
            array,
            unordered: contents.unordered,
            tolerances: contents.tolerances.clone(),
            wildcards,
        }
    }

    pub(super) fn has_wildcards(&self) -> bool {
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
        let takes_any_value = |tolerance: &Tolerance| {
            let mut scalars = self.array.layout.scalars();
            scalars.all(|scalar| tolerance::is_any_value(*tolerance, scalar))
        };
        self.tolerances.iter().any(takes_any_value)
            || (0..self.array.component_count()).all(|index| self.is_wildcard(index))
    }

    /// Whether these elements of `actual` all match. It is much faster than asking for each.
    pub(super) fn is_met_by(&self, actual: &Array, elements: Range<usize>) -> bool {
        let (size, width) = (actual.layout.size, actual.layout.width());
        let bytes = elements.start * size..elements.end * size;
        if actual.bytes[bytes.clone()] == self.array.bytes[bytes] {
            return true;
        }
        let mut components = elements.start * width..elements.end * width;
        match actual.layout.dense {
            Some(scalar) if !self.has_wildcards() => {
                let expected = &*self.array;
                with_scalar!(scalar, TYPE => components.all(|index| {
                    let wanted = expected.get_dense(index, TYPE).bits;
                    let got = actual.get_dense(index, TYPE).bits;
                    tolerance::accepts(&self.tolerances, TYPE, wanted, got)
                }))
            }
            _ => components.all(|it| self.is_wildcard(it) || self.accepts(it, actual.get(it).bits)),
        }
    }

    /// Whether it has one type, and takes `far` only in place of a value within a factor of two.
    pub(super) fn is_strict_around(&self, far: impl Fn(Scalar) -> u64) -> bool {
        let Some(scalar) = self.array.layout.dense else {
            return false;
        };
        self.tolerances.iter().all(|tolerance| match *tolerance {
            Tolerance::Ulp { bound, .. } if scalar.is_float() => {
                bound < (1u64 << (scalar.precision() - 3)) as f64
            }
            Tolerance::Absolute { bound, .. } | Tolerance::Ulp { bound, .. } => {
                bound < scalar.real(far(scalar)).abs() / 4.0
            }
            Tolerance::Relative(share) => share < 0.25,
            Tolerance::Exact => true,
        })
    }

    /// Whether an output of zeros would match, although that is not what is expected.
    pub fn would_take_zeros(&self) -> bool {
        let compared = (0..self.array.component_count()).filter(|&it| !self.is_wildcard(it));
        !self.tolerances.is_empty()
            && compared.clone().all(|index| self.accepts(index, 0))
            && compared
                .clone()
                .any(|index| self.array.get(index).real() != 0.0)
    }
}
