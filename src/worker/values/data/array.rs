//! Bytes as a device lays them out, read and written by scalar component.

use crate::common::{parallel, sys};
use kernlit_parser::{Component, Scalar, Type};
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

/// About this many components are one thread's piece of work.
const PIECE: usize = 1 << 16;
/// And this many are worked out together, which keeps them in the cache.
const BLOCK: usize = 1 << 10;

/// Compiles `$body` once for each scalar type, with `$name` a constant. A loop in it then has no branches on the type.
macro_rules! with_scalar {
    ($scalar:expr, $name:ident => $body:expr) => {
        with_scalar!($scalar, $name, $body, Char UChar Short UShort Int UInt Long ULong Half Float Double)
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

/// One scalar value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl std::fmt::Display for Bits {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.scalar.format(self.bits))
    }
}

/// A type with the place of each of its components worked out.
#[derive(Clone, Debug)]
pub struct Layout {
    pub ty: Type,
    /// Of one element, in bytes.
    pub size: usize,
    components: Arc<[Component]>,
    /// The scalar type, if there is just one and no padding.
    pub dense: Option<Scalar>,
}

impl Layout {
    pub fn new(ty: &Type) -> Self {
        let components: Arc<[Component]> = (0..ty.component_count())
            .map(|index| ty.component(index))
            .collect();
        let first = components[0].scalar;
        let is_dense = components.iter().all(|it| it.scalar == first)
            && components.len() * first.size() == ty.size();
        Layout {
            ty: ty.clone(),
            size: ty.size(),
            components,
            dense: is_dense.then_some(first),
        }
    }

    /// How many components one element has.
    pub fn width(&self) -> usize {
        self.components.len()
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.components.iter().map(|component| component.scalar)
    }

    pub fn scalar(&self, index: usize) -> Scalar {
        self.dense
            .unwrap_or_else(|| self.components[index % self.width()].scalar)
    }

    /// Where component `index` of a whole array lies.
    #[inline]
    pub fn place(&self, index: usize) -> Component {
        match self.dense {
            Some(scalar) => Component {
                offset: index * scalar.size(),
                scalar,
            },
            None => {
                let within = self.components[index % self.width()];
                Component {
                    offset: index / self.width() * self.size + within.offset,
                    ..within
                }
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Array {
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn zeros(layout: Layout, length: usize) -> Self {
        Array {
            bytes: sys::zeros(layout.size * length),
            layout,
        }
    }

    /// In elements.
    pub fn length(&self) -> usize {
        self.bytes.len() / self.layout.size
    }

    pub fn component_count(&self) -> usize {
        self.length() * self.layout.width()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Bits {
        self.read(self.layout.place(index))
    }

    /// For a dense array of `scalar`.
    #[inline(always)]
    pub fn get_dense(&self, index: usize, scalar: Scalar) -> Bits {
        self.read(Component {
            offset: index * scalar.size(),
            scalar,
        })
    }

    #[inline(always)]
    fn read(&self, Component { offset, scalar }: Component) -> Bits {
        let at = &self.bytes[offset..];
        let bits = match scalar.size() {
            1 => at[0].into(),
            2 => at
                .first_chunk()
                .map_or(0, |it| u16::from_le_bytes(*it).into()),
            4 => at
                .first_chunk()
                .map_or(0, |it| u32::from_le_bytes(*it).into()),
            _ => at.first_chunk().map_or(0, |it| u64::from_le_bytes(*it)),
        };
        Bits { scalar, bits }
    }

    /// One element as a header writes it, with `_` for each component that `is_blank`. It is cut after `most` components.
    pub fn element_text(
        &self,
        element: usize,
        most: usize,
        is_blank: impl Fn(usize) -> bool,
    ) -> String {
        let width = self.layout.width();
        let text = |index| {
            if is_blank(index) {
                "_".into()
            } else {
                self.get(index).to_string()
            }
        };
        let parts = (element * width..)
            .take(width.min(most))
            .map(text)
            .collect::<Vec<_>>()
            .join(" ");
        if width == 1 {
            parts
        } else {
            format!("{{{parts}{}}}", if width > most { " ..." } else { "" })
        }
    }

    pub fn fill(&mut self, bits_at: impl Fn(usize, Scalar) -> u64 + Sync) {
        let layout = self.layout.clone();
        let Ok(()) = self.try_fill(|indices| {
            Ok::<_, Infallible>(match layout.dense {
                Some(scalar) => {
                    with_scalar!(scalar, TYPE => indices.map(|index| bits_at(index, TYPE)).collect())
                }
                None => indices.map(|index| bits_at(index, layout.scalar(index))).collect(),
            })
        });
    }

    /// Sets every component, a block at a time and on many threads. The error is that of the lowest block.
    pub fn try_fill<E: Send>(
        &mut self,
        bits_at: impl Fn(Range<usize>) -> Result<Vec<u64>, E> + Sync,
    ) -> Result<(), E> {
        let layout = &self.layout;
        let [per_piece, per_block] =
            [PIECE, BLOCK].map(|components| components.div_ceil(layout.width()));
        let fill_piece = |(piece, bytes): (usize, &mut [u8])| {
            for (block, bytes) in bytes.chunks_mut(per_block * layout.size).enumerate() {
                let first = (piece * per_piece + block * per_block) * layout.width();
                store(
                    layout,
                    &bits_at(first..first + bytes.len() / layout.size * layout.width())?,
                    bytes,
                );
            }
            Ok(())
        };
        parallel::map(
            self.bytes.chunks_mut(per_piece * layout.size).enumerate(),
            fill_piece,
        )
        .into_iter()
        .collect()
    }
}

fn store(layout: &Layout, values: &[u64], bytes: &mut [u8]) {
    fn densely<const SIZE: usize>(values: &[u64], bytes: &mut [u8]) {
        bytes
            .as_chunks_mut::<SIZE>()
            .0
            .iter_mut()
            .zip(values)
            .for_each(|(slot, bits)| slot.copy_from_slice(&bits.to_le_bytes()[..SIZE]));
    }
    match layout.dense {
        Some(scalar) => with_scalar!(scalar, TYPE => densely::<{ TYPE.size() }>(values, bytes)),
        None => values.iter().enumerate().for_each(|(index, bits)| {
            let Component { offset, scalar } = layout.place(index);
            bytes[offset..][..scalar.size()].copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
        }),
    }
}
