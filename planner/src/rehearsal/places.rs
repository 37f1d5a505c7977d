//! Works out the place that an expression names.

use super::access::{Location, Object, Private};
use super::column::Column;
use super::memory::{moved, object_of, offset_of, start_of};
use super::{FaultKind, Flow, Stage};
use crate::layout::Layout;
use clc::Scalar;
use clc::tree::{Expr, ExprKind};
use clc::types::{Length, Type, TypeKind, swizzle};
use num_integer::lcm;

impl<'a> Stage<'a> {
    /// A value that lies nowhere is given a place. One that `is_accessed` must lie within its array.
    pub(super) fn place(&mut self, expr: &'a Expr, is_accessed: bool) -> Flow<Location> {
        let (subject, at) = (self.subject, expr.at);
        let (address, ty) = match &expr.kind {
            ExprKind::Parenthesized(inner) => return self.place(inner, is_accessed),
            ExprKind::Variable(id) => {
                if !self.objects.contains_key(&id.0)
                    && let Some(declared) = subject.outer.get(id)
                {
                    self.declare(declared)?;
                }
                (Column::same(Scalar::ULong, start_of(id.0)), &expr.ty)
            }
            ExprKind::Dereference(pointer) => (self.scalar(pointer)?, &expr.ty),
            ExprKind::Subscript { base, index } if base.ty.target().is_none() => {
                let (mut vector, index) = (self.place(base, true)?, self.scalar(index)?);
                vector.layout = subject.layouts.vector(vector.layout.parts[0].scalar, 1);
                vector.address = self.advance(&vector.address, &index, vector.layout.size);
                return Ok(vector);
            }
            ExprKind::Subscript { base, index } => {
                let (start, index) = (self.scalar(base)?, self.scalar(index)?);
                if let TypeKind::Array(_, Length::Known(length @ 2..)) = base.ty.kind
                    && is_accessed
                    && (self.telling_items(&[&index]))
                        .any(|item| !(0..length).contains(&index.at(item)))
                {
                    self.notes.fault(at, FaultKind::Outside, index.from);
                }
                (
                    self.advance(&start, &index, subject.layouts.size_of(&expr.ty)),
                    &expr.ty,
                )
            }
            ExprKind::Member(whole) => {
                let place = self.place(whole, true)?;
                return Ok(self.member(place, &whole.ty, expr));
            }
            ExprKind::Arrow(pointer) => {
                let whole = pointer.ty.pointee();
                let place = Location::new(self.scalar(pointer)?, subject.layouts.of(&whole), at);
                return Ok(self.member(place, &whole, expr));
            }
            ExprKind::Compound(values) => {
                let literal = self.initialized(&expr.ty, expr.tokens.start, values)?;
                return Ok(self.temporary(literal, at));
            }
            _ => {
                let columns = self.value(expr)?;
                let layout = match expr.ty.is_record() {
                    true => subject.layouts.of(&expr.ty),
                    false => subject
                        .layouts
                        .vector(columns[0].scalar, columns.len() as u8),
                };
                let mut private = Private::zeroed(layout, self.active.len());
                private
                    .columns
                    .iter_mut()
                    .zip(columns)
                    .for_each(|(own, given)| *own = given);
                return Ok(self.temporary(private, at));
            }
        };
        Ok(self.place_of(address, ty, at))
    }

    /// An array is never accessed whole, so its scalars need not be listed.
    pub(super) fn place_of(&self, address: Column, ty: &Type, at: usize) -> Location {
        Location::new(address, self.subject.layouts.of(ty.innermost().0), at)
    }

    /// An address has no room to number every token, so those that are far apart share an object.
    fn temporary(&mut self, private: Private, at: usize) -> Location {
        let first = self.subject.unit.variables.len() + self.subject.parameters.len();
        let (object, layout) = (first + at % 1024, private.layout.clone());
        self.objects.insert(object, Object::Private(private));
        Location::new(Column::same(Scalar::ULong, start_of(object)), layout, at)
    }

    fn member(&mut self, whole: Location, ty: &Type, expr: &Expr) -> Location {
        let name = self.text(expr.at + 1);
        if let TypeKind::Record(record) = ty.kind {
            let mut fields = self.subject.unit.records[record].fields.iter().flatten();
            let index = fields.position(|field| &*field.name == name);
            let offset = index.map_or(0, |index| self.subject.layouts.record(record).fields[index]);
            let address = whole
                .address
                .map(Scalar::ULong, |address| moved(address, offset));
            self.spend(&address, 1);
            return self.place_of(address, &expr.ty, expr.at);
        }
        let parts = &whole.layout.parts;
        let lanes = swizzle(name, parts.len()).unwrap_or(vec![0]).into_iter();
        let layout = Layout {
            parts: lanes.map(|lane| parts[lane.min(parts.len() - 1)]).collect(),
            fields: Vec::new(),
            ..*whole.layout
        };
        Location::new(whole.address, layout.into(), whole.at)
    }

    pub(super) fn advance(&mut self, address: &Column, steps: &Column, bytes: i64) -> Column {
        if self.is_survey() {
            self.notes.uses.scales.push((steps.from, bytes.abs()));
        }
        let sum = address.zip(steps, Scalar::ULong, |start, steps| {
            moved(start, steps.wrapping_mul(bytes))
        });
        self.spend(&sum, 1);
        sum
    }

    pub(super) fn note_record(&mut self, address: &Column, record: usize) {
        let size = self.subject.layouts.record(record).size;
        let mut addresses = self
            .telling_items(&[address])
            .map(|item| address.at(item))
            .peekable();
        let object = addresses.peek().and_then(|&first| object_of(first));
        if let Some(Object::Shared { memory, .. }) = object.and_then(|at| self.objects.get_mut(&at))
        {
            let usage = &mut memory.usage;
            usage.is_off_record |= *usage.record.get_or_insert(record) != record
                || addresses.any(|address| offset_of(address) % size != 0);
            usage.granule = lcm(usage.granule.max(1), size);
        }
    }
}
