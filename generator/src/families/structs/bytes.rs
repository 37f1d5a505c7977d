//! What is known of the bytes of an object. Devices are little-endian.

use super::types::{Member, Type};
use crate::families::calls::Shape;
use crate::families::storage::{Filler, is_stable};

/// It is `None` where C does not say what it holds, as in padding.
pub type Byte = Option<u8>;

/// Bytes of which any run is a normal number in each floating type.
pub fn draw_bytes(filler: &mut Filler, count: usize) -> Vec<Byte> {
    let byte = |bits: u64| Some(0x10 + (bits % 0x60) as u8 + (bits >> 56 & 0x80) as u8);
    (0..count).map(|_| byte(filler.bits())).collect()
}

/// The components of a number, if they are all known and no device would change them.
pub fn components(shape: Shape, bytes: &[Byte]) -> Option<Vec<u64>> {
    let component = |bytes: &[Byte]| {
        let bits =
            (bytes.iter().rev()).try_fold(0, |high, byte| Some(high << 8 | u64::from((*byte)?)));
        bits.filter(|bits| is_stable(shape.scalar, *bits))
    };
    bytes
        .chunks(shape.scalar.size())
        .take(shape.width)
        .map(component)
        .collect()
}

impl Type {
    /// The bytes that a copy of an object gets, or `None` if it lacks a value.
    pub fn read(&self, bytes: &[Byte]) -> Option<Vec<Byte>> {
        self.has_value(bytes).then(|| self.without_padding(bytes))
    }

    pub fn without_padding(&self, bytes: &[Byte]) -> Vec<Byte> {
        let mut kept = vec![None; self.size()];
        self.copy(bytes, &mut kept);
        kept
    }

    /// Whether it is a union in which the padding of one member is a part of another's value.
    pub fn overlays_padding(&self) -> bool {
        let full = vec![Some(0); self.size()];
        let used = self.without_padding(&full);
        let is_overlaid = |member: &Member| {
            let mut own = vec![None; self.size()];
            member.copy(&full, &mut own);
            own[..member.size()] != used[..member.size()]
        };
        self.is_union() && self.members().iter().any(is_overlaid)
    }

    /// One member is enough for a union.
    fn has_value(&self, bytes: &[Byte]) -> bool {
        let is_set = |own: &Member| own.offsets().all(|at| own.ty.has_value(&bytes[at..]));
        match self {
            Type::Number(shape) => components(*shape, bytes).is_some(),
            Type::Record(record) if record.is_union => record.members.iter().any(is_set),
            Type::Record(record) => record.members.iter().all(is_set),
        }
    }

    fn copy(&self, from: &[Byte], to: &mut [Byte]) {
        if let Type::Number(shape) = self {
            let size = shape.scalar.size() * shape.width;
            to[..size].copy_from_slice(&from[..size]);
        }
        self.members()
            .iter()
            .for_each(|member| member.copy(from, to));
    }
}

impl Member {
    /// Copies it between two records, without its padding.
    pub fn copy(&self, from: &[Byte], to: &mut [Byte]) {
        self.offsets()
            .for_each(|at| self.ty.copy(&from[at..], &mut to[at..]));
    }

    /// After a store to it, its union holds nothing else (C99 6.2.6.1).
    pub fn forget_the_rest(&self, union: &mut [Byte]) {
        let before = union.to_vec();
        union.fill(None);
        self.copy(&before, union);
    }
}

#[test]
fn a_number_is_read_only_if_all_of_it_is_known_and_stable() {
    use clc::Scalar::{Float, UChar, UShort};
    let read =
        |scalar, width| components(Shape { scalar, width }, &[Some(1), Some(2), Some(0), None]);
    assert_eq!(read(UShort, 1), Some(vec![0x0201]));
    assert_eq!(read(UChar, 3), Some(vec![1, 2, 0]));
    assert_eq!(read(UShort, 2), None);
    let float = Shape {
        scalar: Float,
        width: 1,
    };
    assert_eq!(components(float, &[1, 2, 0, 0].map(Some)), None);
}
