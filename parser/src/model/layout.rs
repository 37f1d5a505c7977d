//! Where the scalars of a type lie in memory.
//!
//! An array is made of *elements* of one type, and an element is made of scalar *components*: a
//! `float4` has four. An index counts components through the whole array, and never names padding.

use super::{Component, Scalar, Type};
use std::sync::Arc;

/// A type with the place of each of its components worked out.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub ty: Type,
    /// The size of one element, in bytes.
    pub size: usize,
    components: Arc<[Component]>,
    /// The scalar type if the layout is *dense*, which means that all components have that type
    /// and that there is no padding. A dense array is a plain row of scalars.
    pub dense: Option<Scalar>,
}

impl Layout {
    pub fn new(ty: &Type) -> Self {
        let components: Arc<[Component]> = (0..ty.component_count())
            .map(|index| ty.component(index))
            .collect();
        let first = components[0].scalar;
        let has_one_type = components.iter().all(|component| component.scalar == first);
        let is_dense = has_one_type && components.len() * first.size() == ty.size();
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

    /// The type of each component of one element.
    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.components.iter().map(|component| component.scalar)
    }

    /// Whether an element has both integers and floats.
    pub fn is_mixed(&self) -> bool {
        self.scalars().any(Scalar::is_float) && !self.scalars().all(Scalar::is_float)
    }

    /// The type of component `index` of a whole array.
    #[inline]
    pub fn scalar(&self, index: usize) -> Scalar {
        match self.dense {
            Some(scalar) => scalar,
            None => self.components[index % self.width()].scalar,
        }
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
                let element = index / self.width();
                let within = self.components[index % self.width()];
                Component {
                    offset: element * self.size + within.offset,
                    ..within
                }
            }
        }
    }
}

impl Component {
    /// The bits that this component has among `bytes`.
    #[inline(always)]
    pub fn bits_in(self, bytes: &[u8]) -> u64 {
        let bytes = &bytes[self.offset..];
        match self.scalar.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes(first_bytes(bytes)).into(),
            4 => u32::from_le_bytes(first_bytes(bytes)).into(),
            _ => u64::from_le_bytes(first_bytes(bytes)),
        }
    }

    /// Sets this component among `bytes`.
    #[inline]
    pub fn store(self, bits: u64, bytes: &mut [u8]) {
        let size = self.scalar.size();
        bytes[self.offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

/// The first `SIZE` bytes, or zeros if there are fewer.
#[inline(always)]
fn first_bytes<const SIZE: usize>(bytes: &[u8]) -> [u8; SIZE] {
    bytes.first_chunk().copied().unwrap_or([0; SIZE])
}
