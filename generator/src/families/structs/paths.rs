//! The ways to a part of an object, such as `.b[i % 3].a.s1`.

use super::bytes::Byte;
use super::types::{Member, Type};
use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::families::calls::Shape;

pub struct Path<'a> {
    pub suffix: String,
    /// That of the part.
    pub ty: Type,
    /// Whether it has a subscript that is worked out from the item's index.
    pub is_varying: bool,
    steps: Vec<Step<'a>>,
    /// The offset of a component within its vector.
    lane_offset: usize,
}

struct Step<'a> {
    record: &'a Type,
    member: &'a Member,
    element: usize,
    /// Whether the item's index is added to `element`.
    is_varying: bool,
}

/// Where a path may end.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Number,
    /// A member of the object itself, or an element of one.
    Member,
    /// A number whose address may be taken, and is the same for all items.
    Address,
}

impl Step<'_> {
    fn offset(&self, item: usize) -> usize {
        let element = self.element + item * usize::from(self.is_varying);
        self.member.offset + element % self.member.length.unwrap_or(1) * self.member.ty.size()
    }
}

impl<'a> Path<'a> {
    pub fn draw(
        choices: &mut Choices,
        exercise: &mut Exercise,
        root: &'a Type,
        goal: Goal,
    ) -> Self {
        let salt = choices.bits("member");
        let may_vary = choices.chance("has varying subscripts", 50) && goal != Goal::Address;
        let (mut suffix, mut steps, mut record) = (String::new(), Vec::new(), root);
        let rank = |member: &&Member| fastrand::Rng::with_seed(member.key ^ salt).u64(..);
        while let Some(member) = record.members().iter().max_by_key(rank) {
            suffix += &format!(".{}", member.name);
            let mut step = Step {
                record,
                member,
                element: 0,
                is_varying: false,
            };
            if let Some(length) = member.length {
                step.element = choices.amount("element", 0..=length as u32 - 1) as usize;
                step.is_varying = may_vary && length > 1;
                suffix += &match step.is_varying {
                    true => format!("[({} + {}) % {length}]", exercise.index(), step.element),
                    false => format!("[{}]", step.element),
                };
            }
            steps.push(step);
            record = &member.ty;
            if goal == Goal::Member {
                break;
            }
        }
        let is_varying = steps.iter().any(|step| step.is_varying);
        exercise.contains_if(is_varying, "subscript");
        let mut path = Path {
            suffix,
            ty: record.clone(),
            is_varying,
            steps,
            lane_offset: 0,
        };
        if let Type::Number(Shape {
            scalar,
            width: width @ 2..,
        }) = path.ty
            && goal != Goal::Address
            && choices.chance("is component", 35)
        {
            let lane = choices.amount("component", 0..=width as u32 - 1) as usize;
            path.suffix += &format!(".s{lane:x}");
            path.ty = Type::Number(Shape { scalar, width: 1 });
            path.lane_offset = lane * scalar.size();
        }
        path
    }

    pub fn is_packed(&self) -> bool {
        self.steps.iter().any(|step| step.member.is_packed)
    }

    pub fn offset(&self, item: usize) -> usize {
        self.steps
            .iter()
            .map(|step| step.offset(item))
            .sum::<usize>()
            + self.lane_offset
    }

    /// The part of each item's object, or `None` if one lacks a value.
    pub fn read(&self, objects: &[Vec<Byte>]) -> Option<Vec<Vec<Byte>>> {
        let read = |(item, object): (usize, &Vec<Byte>)| self.ty.read(&object[self.offset(item)..]);
        objects.iter().enumerate().map(read).collect()
    }

    pub fn write(&self, item: usize, object: &mut [Byte], part: &[Byte]) {
        object[self.offset(item)..][..part.len()].copy_from_slice(part);
        let mut start = 0;
        for step in &self.steps {
            if step.record.is_union() {
                step.member
                    .forget_the_rest(&mut object[start..][..step.record.size()]);
            }
            start += step.offset(item);
        }
    }
}
