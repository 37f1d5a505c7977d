//! Where the scalars of a type lie.
//!
//! Only the compiler knows that for sure. This follows OpenCL C's usual rules, and knows `packed`.

use clc::Scalar;
use clc::tree::Unit;
use clc::types::{Length, Plain, Type, TypeKind};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Stands for a length that only the compiler can work out.
const UNKNOWN_LENGTH: i64 = 256;
/// Of a larger array, only so many scalars are listed.
const MAX_PARTS: usize = 1 << 16;

/// One scalar of a type, at any depth.
#[derive(Clone, Copy, PartialEq)]
pub struct Component {
    pub offset: i64,
    pub scalar: Scalar,
}

pub struct Layout {
    pub size: i64,
    pub align: i64,
    pub parts: Vec<Component>,
    /// The offset of each field, if it is a struct.
    pub fields: Vec<i64>,
}

impl Layout {
    /// Scalars that follow each other.
    pub fn row(scalar: Scalar, count: usize, align: usize) -> Self {
        let part = |lane| Component {
            offset: (lane * scalar.size()) as i64,
            scalar,
        };
        Layout {
            size: (count * scalar.size()).next_multiple_of(align) as i64,
            align: align as i64,
            parts: (0..count).map(part).collect(),
            fields: Vec::new(),
        }
    }

    fn parts_from(&self, start: i64) -> impl Iterator<Item = Component> {
        self.parts.iter().map(move |part| Component {
            offset: start + part.offset,
            ..*part
        })
    }
}

/// The layouts of one program's types.
pub struct Layouts<'a> {
    unit: &'a Unit,
    plain: RefCell<FxHashMap<(Scalar, u8), Rc<Layout>>>,
    records: RefCell<FxHashMap<usize, Rc<Layout>>>,
}

impl<'a> Layouts<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Layouts {
            unit,
            plain: RefCell::default(),
            records: RefCell::default(),
        }
    }

    pub fn of(&self, ty: &Type) -> Rc<Layout> {
        match &ty.kind {
            // Such a type is most likely a `size_t` or an enum.
            TypeKind::Plain(Plain { scalar, lanes, .. }) => {
                self.vector(scalar.unwrap_or(Scalar::Long), lanes.unwrap_or(1))
            }
            TypeKind::Void => self.vector(Scalar::UChar, 1),
            TypeKind::Record(record) => self.record(*record),
            TypeKind::Array(element, length) => {
                let (element, length) = (self.of(element), count_of(*length));
                let listed = 0..length.min(MAX_PARTS as i64);
                let parts = listed.flat_map(|at| element.parts_from(at * element.size));
                Rc::new(Layout {
                    size: element.size.saturating_mul(length),
                    align: element.align,
                    parts: parts.take(MAX_PARTS).collect(),
                    fields: Vec::new(),
                })
            }
            _ => self.vector(Scalar::ULong, 1),
        }
    }

    pub fn size_of(&self, ty: &Type) -> i64 {
        match &ty.kind {
            TypeKind::Array(element, length) => {
                self.size_of(element).saturating_mul(count_of(*length))
            }
            _ => self.of(ty).size,
        }
    }

    pub fn vector(&self, scalar: Scalar, lanes: u8) -> Rc<Layout> {
        let size = scalar.size() * usize::from(lanes).next_power_of_two();
        let mut known = self.plain.borrow_mut();
        let layout = known.entry((scalar, lanes));
        Rc::clone(layout.or_insert_with(|| Layout::row(scalar, lanes.into(), size).into()))
    }

    pub fn record(&self, index: usize) -> Rc<Layout> {
        if let Some(known) = self.records.borrow().get(&index) {
            return known.clone();
        }
        let record = &self.unit.records[index];
        let after = self.unit.tokens[record.tokens.end..].iter();
        let mut words = (self.unit.tokens[record.tokens.clone()].iter())
            .chain(after.take_while(|token| !token.is(";")));
        let is_packed = words.any(|token| token.text.trim_matches('_') == "packed");
        let (mut end, mut align, mut parts, mut fields) = (0, 1, Vec::new(), Vec::new());
        for field in record.fields.iter().flatten() {
            let own = self.of(&field.ty);
            let own_align = if is_packed { 1 } else { own.align };
            let start = if record.is_union {
                0
            } else {
                round_up(end, own_align)
            };
            // The largest member of a union stands for all of them.
            if record.is_union && own.size > end {
                parts.clear();
            }
            if !record.is_union || own.size > end {
                parts.extend(own.parts_from(start));
            }
            fields.push(start);
            (end, align) = (
                end.max(start.saturating_add(own.size)),
                align.max(own_align),
            );
        }
        let layout = Rc::new(Layout {
            size: round_up(end.max(1), align),
            align,
            parts,
            fields,
        });
        self.records.borrow_mut().insert(index, layout.clone());
        layout
    }
}

fn count_of(length: Length) -> i64 {
    match length {
        Length::Known(length) => length.clamp(0, u32::MAX.into()),
        Length::Unknown | Length::Open => UNKNOWN_LENGTH,
    }
}

pub fn round_up(value: i64, step: i64) -> i64 {
    num_integer::Integer::next_multiple_of(&value, &step.max(1))
}
