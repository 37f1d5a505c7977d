//! Initialisers in braces.

use super::bytes::{Byte, components, draw_bytes};
use super::types::{Member, Type};
use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::families::calls::Shape;
use crate::families::storage::{Filler, constant};
use itertools::Itertools;

pub struct Initialiser {
    filler: Filler,
    /// Whether it may leave members and elements out.
    is_partial: bool,
    is_designated: bool,
    /// The offsets of the integers that are the item's index. `None` if all must be constants.
    pub indices: Option<Vec<usize>>,
}

impl Initialiser {
    pub fn draw(choices: &mut Choices, exercise: &mut Exercise, may_vary: bool) -> Self {
        let is_partial = choices.chance("is partial", 40);
        exercise.contains("initialiser");
        exercise.contains_if(is_partial, "partial");
        Initialiser {
            filler: Filler::draw(choices, 0),
            is_partial,
            is_designated: choices.chance("is designated", 40),
            indices: (choices.chance("has index", 50) && may_vary).then(Vec::new),
        }
    }

    /// Gives the code for the part of the `object` that starts `at`, and sets its bytes.
    pub fn code(&mut self, ty: &Type, object: &mut [Byte], at: usize) -> String {
        let mut members = match ty {
            Type::Number(shape) => return self.number(*shape, object, at),
            Type::Record(record) => Vec::from_iter(&record.members),
        };
        if self.is_designated {
            members.sort_by_cached_key(|_| self.filler.bits());
        }
        let count = if ty.is_union() {
            1
        } else {
            self.given_of(members.len())
        };
        if !ty.is_union() {
            members[count..]
                .iter()
                .for_each(|member| clear(member, &mut object[at..]));
        }
        let mut entries = members[..count].iter().map(|member| {
            let code = self.member(member, object, at);
            match self.is_designated {
                true => format!(".{} = {code}", member.name),
                false => code,
            }
        });
        format!("{{ {} }}", entries.join(", "))
    }

    fn member(&mut self, member: &Member, object: &mut [Byte], start: usize) -> String {
        let Some(length) = member.length else {
            return self.code(&member.ty, object, start + member.offset);
        };
        let (count, mut entries) = (self.given_of(length), Vec::new());
        for (index, offset) in member.offsets().enumerate() {
            if index < count {
                entries.push(self.code(&member.ty, object, start + offset));
            } else {
                clear_value(&member.ty, &mut object[start + offset..]);
            }
        }
        format!("{{ {} }}", entries.join(", "))
    }

    fn number(&mut self, shape: Shape, object: &mut [Byte], at: usize) -> String {
        let place = &mut object[at..][..shape.scalar.size() * shape.width];
        let may_be_index = shape.width == 1 && !shape.scalar.is_float();
        if let Some(indices) = &mut self.indices
            && may_be_index
            && self.filler.bits() % 2 == 1
        {
            indices.push(at);
            place.fill(Some(0));
            return "i".into();
        }
        let (code, bytes) = draw_constant(&mut self.filler, shape);
        place.copy_from_slice(&bytes[..place.len()]);
        code
    }

    /// How many of so many entries are written.
    fn given_of(&mut self, count: usize) -> usize {
        match self.is_partial {
            true => 1 + (self.filler.bits() % count.div_ceil(2) as u64) as usize,
            false => count,
        }
    }
}

/// A literal, and its bytes.
pub fn draw_constant(filler: &mut Filler, shape: Shape) -> (String, Vec<Byte>) {
    let ty = Type::Number(shape);
    let bytes = ty.without_padding(&draw_bytes(filler, ty.size()));
    let components = components(shape, &bytes).expect("drawn bytes are numbers of any type");
    (constant(shape, &components), bytes)
}

fn clear(member: &Member, record: &mut [Byte]) {
    member
        .offsets()
        .for_each(|at| clear_value(&member.ty, &mut record[at..]));
}

/// What is left out is zero, but of a union only the first member is (C99 6.7.8).
fn clear_value(ty: &Type, bytes: &mut [Byte]) {
    match ty {
        Type::Number(shape) => bytes[..shape.scalar.size() * shape.width].fill(Some(0)),
        _ if ty.is_union() => clear(&ty.members()[0], bytes),
        _ => ty.members().iter().for_each(|member| clear(member, bytes)),
    }
}
