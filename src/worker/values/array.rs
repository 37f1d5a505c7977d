//! Holds an array as the bytes that a device sees, and reads and writes it by scalar component.
//!
//! Arrays can have many millions of components, so they are filled on all cores. What an array
//! holds afterwards, and which error is reported, never depends on the number of threads.

pub use kernlit_parser::Layout;

use crate::common::digest::Digest;
use crate::common::{parallel, sys};
use itertools::Itertools;
use kernlit_parser::{Component, Scalar};
use std::convert::Infallible;
use std::ops::Range;

/// A *piece* is the work that a thread takes at a time. It has about this many components.
const PIECE: usize = 1 << 16;
/// A *block* is the part of a piece that is computed in one go. With about this many components it
/// stays in the cache.
pub(super) const BLOCK: usize = 1 << 10;

/// Compiles `$body` once for each scalar type, with `$name` as a constant for that type. A loop in
/// the body then has no branches on the type.
macro_rules! with_scalar {
    ($scalar:expr, $name:ident => $body:expr) => {
        with_scalar!(
            $scalar, $name, $body,
            Char UChar Short UShort Int UInt Long ULong Half Float Double
        )
    };
    ($scalar:expr, $name:ident, $body:expr, $($each:ident)*) => {
        match $scalar {
            $(kernlit_parser::Scalar::$each => {
                const $name: kernlit_parser::Scalar = kernlit_parser::Scalar::$each;
                $body
            })*
        }
    };
}
pub(crate) use with_scalar;

/// One scalar value, as its type and the bits that stand for it in that type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{}", scalar.format(*bits))]
pub struct Bits {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Bits {
    #[inline]
    pub fn integer(self) -> i128 {
        self.scalar.integer(self.bits)
    }

    #[inline]
    pub fn real(self) -> f64 {
        self.scalar.real(self.bits)
    }

    /// How far it lies above `other`, which has its type. Integers are subtracted exactly.
    #[inline]
    pub fn minus(self, other: Bits) -> f64 {
        match self.scalar.is_float() {
            true => self.real() - other.real(),
            false => (self.integer() - other.integer()) as f64,
        }
    }
}

/// Elements of one type, as the bytes that a device would hold.
#[derive(Clone, Debug)]
pub struct Array {
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

impl Array {
    /// An array of `length` elements whose bytes are all zero.
    pub fn zeros(layout: Layout, length: usize) -> Self {
        Array {
            bytes: sys::zeros(layout.size * length),
            layout,
        }
    }

    /// How many elements the array has.
    pub fn length(&self) -> usize {
        self.bytes.len() / self.layout.size
    }

    pub fn component_count(&self) -> usize {
        self.length() * self.layout.width()
    }

    /// It is the same for two arrays whose components are, whatever their padding holds.
    pub fn digest(&self) -> u64 {
        if self.layout.dense.is_some() {
            return Digest::default().with(&self.bytes).value();
        }
        let mut digest = Digest::default();
        for index in 0..self.component_count() {
            digest = digest.with(self.get(index).bits.to_le_bytes());
        }
        digest.value()
    }

    /// The component at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Bits {
        self.read(self.layout.place(index))
    }

    /// The component at `index` of a dense array of `scalar`. This is faster than [`Array::get`] if
    /// `scalar` is a constant.
    #[inline(always)]
    pub fn get_dense(&self, index: usize, scalar: Scalar) -> Bits {
        self.read(Component {
            offset: index * scalar.size(),
            scalar,
        })
    }

    #[inline(always)]
    fn read(&self, place: Component) -> Bits {
        let (scalar, bits) = (place.scalar, place.bits_in(&self.bytes));
        Bits { scalar, bits }
    }

    /// One element as a header would write it. It shows at most `most` components, and `_` for each
    /// one that `is_blank`.
    pub fn element_text(
        &self,
        element: usize,
        most: usize,
        is_blank: impl Fn(usize) -> bool,
    ) -> String {
        let width = self.layout.width();
        let first = element * width;
        let shown = |index| match is_blank(index) {
            true => "_".to_owned(),
            false => self.get(index).to_string(),
        };
        let text = (first..first + width.min(most)).map(shown).join(" ");
        if width == 1 {
            text
        } else if width > most {
            format!("{{{text} ...}}")
        } else {
            format!("{{{text}}}")
        }
    }

    /// Sets every component to the bits that `bits_at` gives for its index and its type.
    pub fn fill(&mut self, bits_at: impl Fn(usize, Scalar) -> u64 + Sync) {
        let layout = self.layout.clone();
        let Ok(()) = self.try_fill::<Infallible>(|indices| {
            let block = match layout.dense {
                Some(scalar) => with_scalar!(scalar, TYPE => {
                    indices.map(|index| bits_at(index, TYPE)).collect()
                }),
                None => indices
                    .map(|index| bits_at(index, layout.scalar(index)))
                    .collect(),
            };
            Ok(block)
        });
    }

    /// Sets every component, asking `bits_at` for a block of them at a time. If several blocks
    /// fail, the error is that of the block with the lowest indices.
    pub fn try_fill<E: Send>(
        &mut self,
        bits_at: impl Fn(Range<usize>) -> Result<Vec<u64>, E> + Sync,
    ) -> Result<(), E> {
        self.try_fill_by(PIECE, bits_at)
    }

    /// The same for components that are slow to make, so that even a few use all cores.
    pub fn try_fill_slowly<E: Send>(
        &mut self,
        bits_at: impl Fn(Range<usize>) -> Result<Vec<u64>, E> + Sync,
    ) -> Result<(), E> {
        self.try_fill_by(BLOCK, bits_at)
    }

    fn try_fill_by<E: Send>(
        &mut self,
        piece: usize,
        bits_at: impl Fn(Range<usize>) -> Result<Vec<u64>, E> + Sync,
    ) -> Result<(), E> {
        let layout = &self.layout;
        let elements_per_piece = piece.div_ceil(layout.width());
        let pieces = self.bytes.chunks_mut(elements_per_piece * layout.size);
        let outcomes = parallel::map(pieces.enumerate(), |(number, piece)| {
            let first_index = number * elements_per_piece * layout.width();
            fill_piece(piece, first_index, layout, &bits_at)
        });
        outcomes.into_iter().collect()
    }
}

/// Fills one piece block by block. Its first component has `first_index` in the whole array.
fn fill_piece<E>(
    piece: &mut [u8],
    first_index: usize,
    layout: &Layout,
    bits_at: &impl Fn(Range<usize>) -> Result<Vec<u64>, E>,
) -> Result<(), E> {
    let elements_per_block = BLOCK.div_ceil(layout.width());
    let mut start = first_index;
    for block in piece.chunks_mut(elements_per_block * layout.size) {
        let end = start + block.len() / layout.size * layout.width();
        store(layout, &bits_at(start..end)?, block);
        start = end;
    }
    Ok(())
}

/// Writes the components of whole elements to their places in `bytes`.
fn store(layout: &Layout, values: &[u64], bytes: &mut [u8]) {
    if let Some(scalar) = layout.dense {
        with_scalar!(scalar, TYPE => store_dense::<{ TYPE.size() }>(values, bytes));
        return;
    }
    for (index, bits) in values.iter().enumerate() {
        layout.place(index).store(*bits, bytes);
    }
}

fn store_dense<const SIZE: usize>(values: &[u64], bytes: &mut [u8]) {
    let (slots, _) = bytes.as_chunks_mut::<SIZE>();
    for (slot, bits) in slots.iter_mut().zip(values) {
        slot.copy_from_slice(&bits.to_le_bytes()[..SIZE]);
    }
}
