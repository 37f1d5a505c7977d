//! What one output must hold, and how closely.
//!
//! Every question of whether a value is right is answered here.

mod bounds;
mod nmse;
mod outgrown;
mod too_wide;

pub use nmse::Nmse;

use super::{Unwritten, tolerance};
use crate::common::model::Flushing;
use crate::worker::values::array::{Array, Bits, with_scalar};
use crate::worker::values::expression::Mark;
use crate::worker::values::unrounded::UnroundedValues;
use kernlit_parser::{Contents, Data, Scalar, Tolerance, Type, Unrounded};
use std::collections::HashMap;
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
    /// For each component of which only some bytes are compared, the bits of the others.
    ignored_bits: HashMap<usize, u64>,
    /// The components that must hold what they started with. They count as `_` besides.
    pub unwritten: Unwritten,
    /// What the output starts with, if `unwritten` needs that and it is not the fill.
    pub before: Option<Arc<Array>>,
    /// The components before they were rounded to their type. It is `None` unless `spec_ulp` needs
    /// them and the data has more digits to give.
    pub unrounded: Option<Arc<UnroundedValues>>,
    /// Whether any doubles come of a formula that was too much work for more digits.
    pub has_rough_doubles: bool,
    /// Whether the values come of a formula whose true result is zero, but for its rounding.
    pub is_rounding_noise: bool,
    /// What `ftz` does for the output as a whole.
    pub(super) flushing: Flushing,
    /// The types in which zero may stand for a denormal.
    flushed: Vec<Scalar>,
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
        let mut expectation = Expectation {
            ignored_bits: HashMap::new(),
            unwritten: Unwritten::default(),
            before: None,
            array,
            unordered: contents.unordered,
            tolerances: contents.tolerances.clone(),
            wildcards,
            unrounded: None,
            has_rough_doubles: false,
            is_rounding_noise: false,
            flushing: Flushing::NotAsked,
            flushed: Vec::new(),
        };
        if let Data::Hex(_, ignored) = &contents.data {
            expectation.ignore_bytes(ignored);
        }
        expectation
    }

    /// Leaves the bytes at these ascending offsets out of the comparison.
    fn ignore_bytes(&mut self, offsets: &[u32]) {
        if offsets.is_empty() {
            return;
        }
        let mut masks = Array::zeros(self.array.layout.clone(), self.array.length());
        for &offset in offsets {
            masks.bytes[offset as usize] = 0xff;
        }
        for index in 0..masks.component_count() {
            let Bits { scalar, bits } = masks.get(index);
            self.wildcards.push(bits == scalar.mask());
            if bits != 0 && bits != scalar.mask() {
                self.ignored_bits.insert(index, bits);
            }
        }
    }

    /// `marks` has the number of each component's [`Mark`], or zero.
    pub fn set_marks(&mut self, marks: &[u8]) {
        self.wildcards = marks.iter().map(|&mark| mark != 0).collect();
        for (index, &mark) in marks.iter().enumerate() {
            if mark == Mark::Unwritten as u8 {
                self.unwritten.insert(index);
            }
        }
    }

    /// Lets `ftz` hold for each floating type of which `rule` allows it.
    pub fn with_ftz(mut self, rule: impl Fn(Scalar) -> Flushing) -> Self {
        for scalar in [Scalar::Half, Scalar::Float, Scalar::Double] {
            if self.array.layout.scalars().any(|used| used == scalar) {
                self.flushing = rule(scalar);
                if self.flushing == Flushing::Allowed {
                    self.flushed.push(scalar);
                }
            }
        }
        if !self.flushed.is_empty() {
            self.flushing = Flushing::Allowed;
        }
        self
    }

    /// Whether the rounded values and the tolerances are all that decides, as they mostly are.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.unrounded.is_none() && self.flushed.is_empty() && self.ignored_bits.is_empty()
    }

    /// Component `index` as exactly as it is known.
    #[inline]
    pub(super) fn exact(&self, index: usize) -> Unrounded {
        match &self.unrounded {
            Some(values) => values.get(index),
            None => self.array.get(index).real().into(),
        }
    }

    /// The widest bound in `spec_ulp`, if the test uses that measure.
    pub(super) fn spec_ulp_bound(&self) -> Option<f64> {
        let bounds = self.tolerances.iter().filter_map(|own| match own {
            Tolerance::SpecUlp(bound) => Some(*bound),
            _ => None,
        });
        bounds.reduce(f64::max)
    }

    /// Whether all bits of component `index` are compared.
    #[inline]
    pub(super) fn compares_whole(&self, index: usize) -> bool {
        !self.is_wildcard(index) && !self.ignored_bits.contains_key(&index)
    }

    /// Whether these elements of `actual` have no error at all, as their bytes show.
    pub(super) fn is_copied(&self, actual: &Array, elements: &Range<usize>) -> bool {
        let bytes = elements.start * actual.layout.size..elements.end * actual.layout.size;
        self.unrounded.is_none() && actual.bytes[bytes.clone()] == self.array.bytes[bytes]
    }

    /// The error of `actual` at `index` in `spec_ulp`, if the test uses that measure and the error
    /// is a number.
    pub(super) fn spec_ulps(&self, index: usize, actual: Bits) -> Option<f64> {
        let mut tolerances = self.tolerances.iter();
        if !actual.scalar.is_float() || !tolerances.any(|it| matches!(it, Tolerance::SpecUlp(_))) {
            return None;
        }
        tolerance::spec_ulps(actual.scalar, self.exact(index), actual.real())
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
        if !self.is_plain() {
            return self.tolerates(index, bits) || self.is_flushed_result(index, bits);
        }
        self.is_near(self.array.get(index), bits)
    }

    /// Whether a component of this type is an integer within a struct.
    #[inline]
    pub(super) fn is_integer_field(&self, scalar: Scalar) -> bool {
        !scalar.is_float() && matches!(self.array.layout.ty, Type::Struct(_))
    }

    /// Whether `bits` are within a tolerance of `expected`, as that was rounded to its type.
    #[inline]
    fn is_near(&self, expected: Bits, bits: u64) -> bool {
        if self.is_integer_field(expected.scalar) {
            let apart = expected.integer().abs_diff(expected.scalar.integer(bits));
            return apart <= tolerance::bound_for_fields(&self.tolerances).into();
        }
        tolerance::accepts(&self.tolerances, expected.scalar, expected.bits, bits)
    }

    /// Whether `bits` are right without the help of `ftz`.
    fn tolerates(&self, index: usize, bits: u64) -> bool {
        let (expected, tolerances) = (self.array.get(index), &self.tolerances);
        let ignored = self.ignored_bits.get(&index).copied().unwrap_or(0);
        let bits = (bits & !ignored) | (expected.bits & ignored);
        if self.unrounded.is_none() || !expected.scalar.is_float() {
            return self.is_near(expected, bits);
        }
        let exact = self.exact(index);
        tolerance::accepts_unrounded(tolerances, expected.scalar, expected.bits, exact, bits)
    }

    /// Whether `bits` are a zero, of either sign, in place of a denormal that would be right.
    fn is_flushed_result(&self, index: usize, bits: u64) -> bool {
        let scalar = self.array.layout.scalar(index);
        if !self.flushed.contains(&scalar) || scalar.real(bits) != 0.0 {
            return false;
        }
        let (exact, normal) = (self.exact(index), tolerance::smallest_normal(scalar));
        let size = if exact.near < 0.0 { -exact } else { exact };
        if size < normal.into() {
            return size != 0.0.into();
        }
        let nearest_denormal = scalar.bits_of_real(normal.copysign(exact.near)) - 1;
        self.tolerates(index, nearest_denormal)
    }

    /// Whether no value could ever be wrong.
    pub fn checks_nothing(&self) -> bool {
        let takes_any_value = |tolerance: &Tolerance| {
            let mut scalars = self.array.layout.scalars();
            scalars.all(|scalar| tolerance::is_any_value(*tolerance, scalar))
        };
        let takes_any = self.tolerances.iter().any(takes_any_value)
            || (0..self.array.component_count()).all(|index| self.is_wildcard(index));
        takes_any && self.unwritten.is_empty()
    }

    /// Whether all that it asks is that nothing be written.
    pub fn is_only_unwritten(&self) -> bool {
        !self.unwritten.is_empty() && self.wildcards.iter().all(|&is_wildcard| is_wildcard)
    }

    /// Whether these elements of `actual` all match. It is much faster than asking for each.
    pub fn is_met_by(&self, actual: &Array, elements: Range<usize>) -> bool {
        let width = actual.layout.width();
        if self.is_copied(actual, &elements) {
            return true;
        }
        let mut components = elements.start * width..elements.end * width;
        match actual.layout.dense {
            Some(scalar)
                if !self.has_wildcards() && self.is_plain() && !self.is_integer_field(scalar) =>
            {
                let expected = &*self.array;
                with_scalar!(scalar, TYPE => components.all(|index| {
                    let wanted = expected.get_dense(index, TYPE).bits;
                    let got = actual.get_dense(index, TYPE).bits;
                    tolerance::accepts(&self.tolerances, TYPE, wanted, got)
                }))
            }
            _ => components.all(|at| self.is_wildcard(at) || self.accepts(at, actual.get(at).bits)),
        }
    }

    /// Whether it has one type, and takes `far` only in place of a value within a factor of two.
    pub(super) fn is_strict_around(&self, far: impl Fn(Scalar) -> u64) -> bool {
        let Some(scalar) = self.array.layout.dense else {
            return false;
        };
        let size = scalar.real(far(scalar)).abs();
        if (!self.flushed.is_empty() && size == 0.0) || !self.ignored_bits.is_empty() {
            return false;
        }
        self.tolerances.iter().all(|tolerance| match *tolerance {
            // Near the ends of the type, a few ulps reach from zero or from an infinity.
            Tolerance::SpecUlp(bound) if scalar.is_float() => {
                let ordinary = tolerance::smallest_normal(scalar)..tolerance::largest(scalar) / 2.0;
                ordinary.contains(&size) && bound < (1u64 << (scalar.precision() - 3)) as f64
            }
            Tolerance::Ulp { bound, .. } if scalar.is_float() => {
                bound < (1u64 << (scalar.precision() - 3)) as f64
            }
            Tolerance::Absolute { bound, .. } | Tolerance::Ulp { bound, .. } => bound < size / 4.0,
            Tolerance::Relative(share) => share < 0.25,
            Tolerance::Exact | Tolerance::SpecUlp(_) | Tolerance::Nmse(_) => true,
        })
    }
}
