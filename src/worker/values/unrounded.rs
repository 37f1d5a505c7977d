//! Holds expected values as they were before they were rounded to their type.

use super::array::{Array, BLOCK, Layout};
use kernlit_parser::{Scalar, Type, Unrounded};
use std::ops::Range;

/// One value for each component, or for one period of a `repeat`.
///
/// Each element of the array is a double, or else the two parts of an [`Unrounded`].
#[derive(derive_more::From)]
pub struct UnroundedValues(Array);

impl UnroundedValues {
    /// The indices of `count` values, as [`Self::try_new`] asks for them.
    pub fn blocks(count: usize) -> impl Iterator<Item = Range<usize>> {
        let length = BLOCK / 2;
        let starts = (0..count).step_by(length);
        starts.map(move |start| start..count.min(start + length))
    }

    /// Asks `values_at` for `count` values on all cores, a block at a time.
    pub fn try_new<E: Send>(
        count: usize,
        values_at: impl Fn(Range<usize>) -> Result<Vec<Unrounded>, E> + Sync,
    ) -> Result<Self, E> {
        let scalar = Scalar::Double;
        let mut pairs = Array::zeros(Layout::new(&Type::Vector { scalar, width: 2 }), count);
        pairs.try_fill_slowly(|parts| {
            let values = values_at(parts.start / 2..parts.end / 2)?.into_iter();
            let parts = values.flat_map(|value| [value.near, value.rest]);
            Ok(parts.map(f64::to_bits).collect())
        })?;
        Ok(UnroundedValues(pairs))
    }

    /// `array`, with each double replaced by the nearest one to these values. A NaN keeps its bits.
    pub fn rounded_into(&self, array: &Array) -> Array {
        let mut rounded = array.clone();
        rounded.fill(|index, scalar| match self.get(index) {
            value if scalar == Scalar::Double && !value.near.is_nan() => value.rounded().to_bits(),
            _ => array.get(index).bits,
        });
        rounded
    }

    /// Whether it has more digits than doubles hold.
    #[inline]
    pub fn is_precise(&self) -> bool {
        self.0.layout.size > Scalar::Double.size()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Unrounded {
        let part = |at| self.0.get_dense(at, Scalar::Double).real();
        let parts = self.0.bytes.len() / Scalar::Double.size();
        if !self.is_precise() {
            return part(index % parts).into();
        }
        let at = 2 * index % parts;
        let (near, rest) = (part(at), part(at + 1));
        Unrounded { near, rest }
    }
}
