//! What is done with a struct or a union before it is checked.

use super::bytes::Byte;
use super::initialisers::draw_constant;
use super::paths::{Goal, Path};
use super::types::{Member, Type};
use super::{Drawer, Object};
use crate::choices::Choices;
use crate::families::storage::{AddressSpace, for_each};

#[derive(Clone, Copy)]
enum Step {
    Copy,
    CopyMembers,
    CopyPart,
    Write,
    PassByValue,
    PassByPointer,
    Choose,
}

impl Drawer<'_> {
    /// Gives the object that the next step works on. It is `None` if something lacks a value.
    pub(super) fn step(&mut self, choices: &mut Choices, object: Object) -> Option<Object> {
        let steps = [
            (4, Step::Copy),
            (2, Step::CopyMembers),
            (2, Step::CopyPart),
            (5, Step::Write),
            (3, Step::PassByValue),
            (2, Step::PassByPointer),
            (1, Step::Choose),
        ];
        match choices.kind("action", &steps) {
            Step::Copy => {
                let space = draw_space(choices);
                self.copy(&object, space)
            }
            Step::CopyMembers => self.copy_members(choices, &object),
            Step::CopyPart => {
                let path = Path::draw(choices, self.exercise, &object.ty, Goal::Member);
                let Type::Record(_) = path.ty else {
                    return Some(object);
                };
                let code = format!("{}{}", object.code, path.suffix);
                let part = Object::new(code, &path.ty, object.space, &path.read(&object.rows)?);
                self.copy(&part, draw_space(choices))
            }
            Step::Write => self.write(choices, object),
            Step::PassByValue => self.pass_by_value(choices, object),
            Step::PassByPointer => self.pass_by_pointer(choices, object),
            Step::Choose => self.choose(choices, object),
        }
    }

    fn copy(&mut self, object: &Object, space: AddressSpace) -> Option<Object> {
        let rows = self.whole(object)?;
        if space == AddressSpace::Private {
            return Some(self.variable(&object.ty, &object.code, &rows));
        }
        let copy = self.declare(&object.ty, space, &rows);
        self.exercise
            .line(format!("{} = {};", copy.code, object.code));
        Some(copy)
    }

    /// Of a union, only one member is copied.
    fn copy_members(&mut self, choices: &mut Choices, object: &Object) -> Option<Object> {
        let mut members = object.ty.members();
        if object.ty.is_union() {
            let index = choices.amount("member", 0..=members.len() as u32 - 1) as usize;
            members = &members[index..=index];
        }
        let copy_of = |row: &Vec<Byte>| {
            let is_set = |own: &Member| own.offsets().all(|at| own.ty.read(&row[at..]).is_some());
            let mut copy = vec![None; row.len()];
            members
                .iter()
                .for_each(|member| member.copy(row, &mut copy));
            members.iter().all(is_set).then_some(copy)
        };
        let rows = object
            .rows
            .iter()
            .map(copy_of)
            .collect::<Option<Vec<_>>>()?;
        let copy = self.declare(&object.ty, draw_space(choices), &rows);
        self.exercise.contains("write");
        for member in members {
            self.exercise
                .contains_if(!member.ty.members().is_empty(), "copy");
            let (to, from, name) = (&copy.code, &object.code, member.name);
            self.exercise.line(match member.length {
                Some(length) => for_each(length, &format!("{to}.{name}[k] = {from}.{name}[k]")),
                None => format!("{to}.{name} = {from}.{name};"),
            });
        }
        Some(copy)
    }

    /// Sets a part to a constant, or to the same part of another object.
    fn write(&mut self, choices: &mut Choices, object: Object) -> Option<Object> {
        let mut object = self.writable(object)?;
        if choices.chance("is from another", 60) {
            let goal = choices.pick("goal", &[Goal::Number, Goal::Member]);
            let path = Path::draw(choices, self.exercise, &object.ty, goal);
            let other = self.source(choices, &object.ty);
            for (item, part) in path.read(&other.rows)?.iter().enumerate() {
                path.write(item, &mut object.rows[item], part);
            }
            self.exercise.contains("write");
            self.exercise
                .contains_if(!path.ty.members().is_empty(), "copy");
            let suffix = path.suffix;
            self.exercise
                .line(format!("{}{suffix} = {}{suffix};", object.code, other.code));
        } else {
            let (assignment, _) = self.set_number(choices, &mut object);
            self.exercise.line(format!("{}{assignment}", object.code));
        }
        Some(object)
    }

    /// The helper may change its own copy, which must leave the caller's alone.
    fn pass_by_value(&mut self, choices: &mut Choices, object: Object) -> Option<Object> {
        let mut result = object.clone();
        result.rows = self.whole(&object)?;
        let (mut body, mut takes_index) = ("return s;".to_owned(), false);
        if choices.chance("is changed", 70) {
            let (assignment, is_varying) = self.set_number(choices, &mut result);
            (body, takes_index) = (format!("s{assignment} {body}"), is_varying);
        }
        let (ty, rows) = (&object.ty, self.whole(&result)?);
        let function = Helper {
            result: ty.to_string(),
            parameter: format!("{ty} s"),
            body,
            takes_index,
        };
        let call = self.call(function, &object.code);
        Some(self.variable(ty, &call, &rows))
    }

    fn pass_by_pointer(&mut self, choices: &mut Choices, object: Object) -> Option<Object> {
        let mut object = self.writable(object)?;
        let (assignment, takes_index) = self.set_number(choices, &mut object);
        let function = Helper {
            result: "void".into(),
            parameter: format!("{} {} *s", object.space.keyword(), object.ty),
            body: format!("s->{}", &assignment[1..]),
            takes_index,
        };
        let call = self.call(function, &format!("&{}", object.code));
        self.exercise.line(call + ";");
        Some(object)
    }

    /// Each second item takes another object.
    fn choose(&mut self, choices: &mut Choices, object: Object) -> Option<Object> {
        let other = self.source(choices, &object.ty);
        let both = [self.whole(&object)?, self.whole(&other)?];
        let rows = (0..self.exercise.items()).map(|item| both[item % 2][item].clone());
        self.exercise.contains("conditional");
        let code = format!(
            "{} % 2 ? {} : {}",
            self.exercise.index(),
            other.code,
            object.code
        );
        Some(self.variable(&object.ty, &code, &Vec::from_iter(rows)))
    }

    /// Sets a number on the host. It gives what follows the object in the statement, and whether
    /// that uses the item's index.
    fn set_number(&mut self, choices: &mut Choices, object: &mut Object) -> (String, bool) {
        let path = Path::draw(choices, self.exercise, &object.ty, Goal::Number);
        let Type::Number(shape) = path.ty else {
            unreachable!("that is the path's goal");
        };
        self.name_count += 1;
        let (code, bytes) = draw_constant(&mut self.filler(choices), shape);
        for (item, row) in object.rows.iter_mut().enumerate() {
            path.write(item, row, &bytes);
        }
        self.exercise.contains("write");
        (format!("{} = {code};", path.suffix), path.is_varying)
    }

    /// Declares the function, and gives a call of it.
    fn call(&mut self, helper: Helper, argument: &str) -> String {
        let stem = self.stem("f");
        let name = self.exercise.name(&stem);
        let Helper {
            result,
            parameter,
            body,
            takes_index,
        } = helper;
        let (declared, given) = if takes_index {
            (", uint i", ", i")
        } else {
            ("", "")
        };
        self.exercise.contains("helper");
        self.exercise.declarations.push(format!(
            "{result} {name}({parameter}{declared}) {{ {body} }}"
        ));
        format!("{name}({argument}{given})")
    }

    /// The object itself, or a private copy if it must not be changed.
    fn writable(&mut self, object: Object) -> Option<Object> {
        match (object.space, &object.buffer) {
            (AddressSpace::Constant, _) | (AddressSpace::Global, None) => {
                self.copy(&object, AddressSpace::Private)
            }
            _ => Some(object),
        }
    }

    /// An object that the caller must give these bytes.
    fn declare(&mut self, ty: &Type, space: AddressSpace, rows: &[Vec<Byte>]) -> Object {
        if space == AddressSpace::Global {
            let object = self.in_new_buffer("b", ty, rows);
            let name = object.buffer.as_deref().expect("it is in one");
            self.exercise.give(
                name,
                &format!("buffer uchar[{}] repeat 0", rows.len() * ty.size()),
            );
            return object;
        }
        let mut code = self.stem("s");
        match space {
            AddressSpace::Local => {
                code = self
                    .exercise
                    .own_local(&code, &ty.to_string(), "", ty.size())
            }
            _ => self.exercise.line(format!("{ty} {code};")),
        }
        Object::new(code, ty, space, rows)
    }
}

/// A function of one line.
struct Helper {
    result: String,
    parameter: String,
    body: String,
    takes_index: bool,
}

fn draw_space(choices: &mut Choices) -> AddressSpace {
    choices.weighted(
        "space",
        &[
            (3, AddressSpace::Private),
            (2, AddressSpace::Global),
            (2, AddressSpace::Local),
        ],
    )
}
