//! Bytes as a device lays them out, read and written by scalar component.

use crate::parallel;
use kernlit_parser::{Component, Scalar, Type};
use std::convert::Infallible;
use std::sync::Arc;

/// About this many components are one thread's piece of work.
const PIECE: usize = 1 << 16;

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
        let components: Arc<[Component]> =
            (0..ty.component_count()).map(|index| ty.component(index)).collect();
        let first = components[0].scalar;
        let is_dense =
            components.iter().all(|it| it.scalar == first) && components.len() * first.size() == ty.size();
        Layout { ty: ty.clone(), size: ty.size(), components, dense: is_dense.then_some(first) }
    }

    /// How many components one element has.
    pub fn width(&self) -> usize {
        self.components.len()
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.components.iter().map(|component| component.scalar)
    }

    pub fn scalar(&self, index: usize) -> Scalar {
        self.place(index).scalar
    }

    /// Where component `index` of a whole array lies.
    #[inline]
    pub fn place(&self, index: usize) -> Component {
        match self.dense {
            Some(scalar) => Component { offset: index * scalar.size(), scalar },
            None => {
                let within = self.components[index % self.width()];
                Component { offset: index / self.width() * self.size + within.offset, ..within }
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
        Array { bytes: vec![0; layout.size * length], layout }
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
        let Component { offset, scalar } = self.layout.place(index);
        let at = &self.bytes[offset..];
        let bits = match scalar.size() {
            1 => at[0].into(),
            2 => at.first_chunk().map_or(0, |it| u16::from_le_bytes(*it).into()),
            4 => at.first_chunk().map_or(0, |it| u32::from_le_bytes(*it).into()),
            _ => at.first_chunk().map_or(0, |it| u64::from_le_bytes(*it)),
        };
        Bits { scalar, bits }
    }

    pub fn fill(&mut self, bits_at: impl Fn(usize, Scalar) -> u64 + Sync) {
        let Ok(()) = self.try_fill(|| (), |(), index, scalar| Ok::<_, Infallible>(bits_at(index, scalar)));
    }

    /// Sets every component, on many threads with one `state` each. The error is that of the lowest index.
    pub fn try_fill<S, E: Send>(
        &mut self,
        state: impl Fn() -> S + Sync,
        bits_at: impl Fn(&mut S, usize, Scalar) -> Result<u64, E> + Sync,
    ) -> Result<(), E> {
        let layout = &self.layout;
        let elements = PIECE.div_ceil(layout.width());
        let fill_piece = |(piece, bytes): (usize, &mut [u8])| {
            let (mut state, first) = (state(), piece * elements * layout.width());
            for index in 0..bytes.len() / layout.size * layout.width() {
                let Component { offset, scalar } = layout.place(index);
                let (bits, at) =
                    (bits_at(&mut state, first + index, scalar)?.to_le_bytes(), &mut bytes[offset..]);
                match scalar.size() {
                    1 => at[0] = bits[0],
                    2 => at[..2].copy_from_slice(&bits[..2]),
                    4 => at[..4].copy_from_slice(&bits[..4]),
                    _ => at[..8].copy_from_slice(&bits),
                }
            }
            Ok(())
        };
        parallel::map(self.bytes.chunks_mut(elements * layout.size).enumerate(), fill_piece)
            .into_iter()
            .collect()
    }
}
