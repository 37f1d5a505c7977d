//! Random types, and how OpenCL C lays them out.

use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::families::calls::Shape;
use clc::Scalar::*;
use itertools::Itertools;
use std::fmt;
use std::rc::Rc;

const DEEPEST: u32 = 2;

/// The ingredient of a union for which [`Type::overlays_padding`] holds.
pub const OVERLAID_PADDING: &str = "overlaid-padding";

#[derive(Clone)]
pub enum Type {
    Number(Shape),
    Record(Rc<Record>),
}

/// A struct or a union.
pub struct Record {
    pub name: String,
    pub is_union: bool,
    pub members: Vec<Member>,
    pub size: usize,
    alignment: usize,
}

pub struct Member {
    pub name: char,
    /// That of the elements, if it is an array.
    pub ty: Type,
    pub length: Option<usize>,
    pub offset: usize,
    /// Whether a pointer to it, or to a part of it, may be misaligned.
    pub is_packed: bool,
    /// Paths choose a member by this, so they keep theirs when shrinking removes another.
    pub key: u64,
    attributes: Attributes,
}

#[derive(Clone, Copy, Default)]
struct Attributes {
    is_packed: bool,
    least_alignment: Option<usize>,
}

/// What is around a type that is being drawn.
#[derive(Clone, Copy, Default)]
struct Scope {
    depth: u32,
    is_in_packed: bool,
}

impl Type {
    pub fn size(&self) -> usize {
        match self {
            Type::Number(shape) => shape.scalar.size() * shape.width.next_power_of_two(),
            Type::Record(record) => record.size,
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Type::Number(_) => self.size(),
            Type::Record(record) => record.alignment,
        }
    }

    pub fn members(&self) -> &[Member] {
        match self {
            Type::Number(_) => &[],
            Type::Record(record) => &record.members,
        }
    }

    pub fn is_union(&self) -> bool {
        matches!(self, Type::Record(record) if record.is_union)
    }

    pub fn has_half(&self) -> bool {
        match self {
            Type::Number(shape) => shape.scalar == Half,
            Type::Record(record) => record.members.iter().any(|member| member.ty.has_half()),
        }
    }

    /// Declares a struct or a union, with the types of its members.
    pub fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Self {
        draw_record(choices, exercise, Scope::default())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Number(shape) => shape.fmt(f),
            Type::Record(record) => f.write_str(&record.name),
        }
    }
}

impl Member {
    pub fn size(&self) -> usize {
        self.ty.size() * self.length.unwrap_or(1)
    }

    /// The offset of each element, or its own if it is no array.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        (self.offset..self.offset + self.size()).step_by(self.ty.size())
    }

    fn declaration(&self) -> String {
        let length = self
            .length
            .map_or(String::new(), |length| format!("[{length}]"));
        format!("{} {}{length}{};", self.ty, self.name, self.attributes)
    }
}

impl Record {
    /// Names the members, and gives each its offset.
    fn laid_out(
        name: String,
        is_union: bool,
        attributes: Attributes,
        mut members: Vec<Member>,
    ) -> Self {
        let (mut end, mut alignment) = (0_usize, attributes.least_alignment.unwrap_or(1));
        for (member, name) in members.iter_mut().zip('a'..) {
            member.is_packed = attributes.is_packed || member.attributes.is_packed;
            let natural = if member.is_packed {
                1
            } else {
                member.ty.alignment()
            };
            let own = natural.max(member.attributes.least_alignment.unwrap_or(1));
            member.name = name;
            member.offset = if is_union {
                0
            } else {
                end.next_multiple_of(own)
            };
            end = end.max(member.offset + member.size());
            alignment = alignment.max(own);
        }
        let size = end.next_multiple_of(alignment);
        Record {
            name,
            is_union,
            members,
            size,
            alignment,
        }
    }
}

impl Attributes {
    /// Compilers disagree on whether `packed` undoes the `aligned` of something within it, so the
    /// latter never stands there.
    fn draw(choices: &mut Choices, exercise: &mut Exercise, scope: Scope, percent: u32) -> Self {
        let is_packed = choices.chance("is packed", percent);
        let is_aligned = choices.chance("is aligned", percent / 2) && !scope.is_in_packed;
        exercise.contains_if(is_packed, "packed");
        exercise.contains_if(is_aligned, "aligned");
        Attributes {
            is_packed,
            least_alignment: is_aligned.then(|| 1 << choices.amount("alignment", 1..=5)),
        }
    }
}

/// It starts with a space, unless it is empty.
impl fmt::Display for Attributes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let packed = self.is_packed.then(|| "packed".into());
        let aligned = self
            .least_alignment
            .map(|bytes| format!("aligned({bytes})"));
        match packed.iter().chain(&aligned).join(", ").as_str() {
            "" => Ok(()),
            list => write!(f, " __attribute__(({list}))"),
        }
    }
}

fn draw_record(choices: &mut Choices, exercise: &mut Exercise, scope: Scope) -> Type {
    choices.part("record", |choices| {
        let is_union = choices.kind("is union", &[(2, false), (1, true)]);
        exercise.contains_if(is_union, "union");
        let attributes = Attributes::draw(choices, exercise, scope, 22);
        let inner = Scope {
            depth: scope.depth + 1,
            is_in_packed: scope.is_in_packed || attributes.is_packed,
        };
        let usual = if scope.depth == 0 { 2..=5 } else { 1..=3 };
        let members = choices.list("member", 1, usual, |choices| {
            draw_member(choices, exercise, inner)
        });
        let name = exercise.name(&format!("T{}", exercise.declarations.len()));
        let record = Record::laid_out(name, is_union, attributes, members);
        let members = || record.members.iter();
        exercise.contains_if(members().any(|own| own.length.is_some()), "array");
        let is_padded = members().all(|own| own.offset + own.size() < record.size);
        exercise.contains_if(is_padded, "tail-padding");
        exercise.declarations.push(format!(
            "typedef {}{attributes} {{ {} }} {};",
            if is_union { "union" } else { "struct" },
            record.members.iter().map(Member::declaration).join(" "),
            record.name,
        ));
        let ty = Type::Record(Rc::new(record));
        exercise.contains_if(ty.overlays_padding(), OVERLAID_PADDING);
        ty
    })
}

fn draw_member(choices: &mut Choices, exercise: &mut Exercise, mut scope: Scope) -> Member {
    let attributes = Attributes::draw(choices, exercise, scope, 4);
    scope.is_in_packed |= attributes.is_packed;
    let ty = match choices.chance("is record", 25) && scope.depth <= DEEPEST {
        true => draw_record(choices, exercise, scope),
        false => Type::Number(draw_shape(choices, exercise)),
    };
    // A subscript makes a pointer of its array, and that pointer must be aligned.
    let may_be_array = !scope.is_in_packed || ty.alignment() == 1;
    let lengths = [
        (16, None),
        (1, Some(1)),
        (2, Some(2)),
        (3, Some(3)),
        (1, Some(5)),
    ];
    Member {
        length: choices
            .weighted("length", &lengths)
            .filter(|_| may_be_array),
        key: choices.bits("key"),
        ty,
        attributes,
        name: 'a',
        offset: 0,
        is_packed: false,
    }
}

fn draw_shape(choices: &mut Choices, exercise: &mut Exercise) -> Shape {
    let scalars = [
        (10, UChar),
        (6, UShort),
        (6, UInt),
        (4, ULong),
        (6, Char),
        (4, Short),
        (4, Int),
        (2, Long),
        (6, Float),
        (2, Double),
        (1, Half),
    ];
    let scalar = choices.kind("scalar", &scalars);
    let width = choices.kind("width", &[(24, 1), (4, 2), (4, 4), (6, 3), (1, 8), (1, 16)]);
    exercise.computes_in(scalar);
    exercise.contains_if(width > 1, "vector");
    Shape { scalar, width }
}

#[cfg(test)]
fn record_of(is_union: bool, attributes: Attributes, shapes: &[(clc::Scalar, usize)]) -> Record {
    let member = |&(scalar, width)| Member {
        name: 'a',
        ty: Type::Number(Shape { scalar, width }),
        length: None,
        offset: 0,
        is_packed: false,
        key: 0,
        attributes: Attributes::default(),
    };
    let members = shapes.iter().map(member).collect();
    Record::laid_out(String::new(), is_union, attributes, members)
}

#[test]
fn only_padding_within_a_member_is_overlaid() {
    let overlays = |is_union, shapes: &[_]| {
        Type::Record(record_of(is_union, Attributes::default(), shapes).into()).overlays_padding()
    };
    assert!(overlays(true, &[(UChar, 3), (UInt, 1)]));
    assert!(!overlays(true, &[(UChar, 3), (UShort, 1)]));
    assert!(!overlays(false, &[(UChar, 3), (UInt, 1)]));
}

#[test]
fn members_lie_where_their_alignments_put_them() {
    let layout = |is_union, is_packed, least_alignment| {
        let attributes = Attributes {
            is_packed,
            least_alignment,
        };
        let record = record_of(is_union, attributes, &[(Char, 1), (Short, 3), (Char, 2)]);
        (
            Vec::from_iter(record.members.iter().map(|own| own.offset)),
            record.size,
        )
    };
    assert_eq!(layout(false, false, None), (vec![0, 8, 16], 24));
    assert_eq!(layout(false, false, Some(16)), (vec![0, 8, 16], 32));
    assert_eq!(layout(false, true, None), (vec![0, 1, 9], 11));
    assert_eq!(layout(false, true, Some(4)), (vec![0, 1, 9], 12));
    assert_eq!(layout(true, false, None), (vec![0, 0, 0], 8));
}
