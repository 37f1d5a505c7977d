//! The family `structs`: a struct or a union is copied and changed, and then checked.
//!
//! The host follows each byte, by its own layout. A byte whose value C leaves open is never
//! compared, and never read as a part of a number.

mod bytes;
mod initialisers;
mod paths;
mod sources;
mod steps;
mod types;

use super::Recipe;
use super::calls::element;
use super::storage::{AddressSpace, expected};
use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::grid::Grid;
use bytes::{Byte, components};
use paths::{Goal, Path};
use types::{OVERLAID_PADDING, Type};

pub const STRUCTS: Recipe = Recipe {
    kernels: 2,
    exercises: 10,
    grid: Grid::draw_line,
    exercise: draw,
};

/// In bytes. A larger type takes long to compile, and shows nothing more.
const LARGEST: usize = 256;

#[derive(Clone)]
struct Object {
    code: String,
    ty: Type,
    space: AddressSpace,
    /// Its bytes, for each item.
    rows: Vec<Vec<Byte>>,
    /// The parameter, if it is an element of a buffer that the kernel may write.
    buffer: Option<String>,
}

impl Object {
    fn new(code: String, ty: &Type, space: AddressSpace, rows: &[Vec<Byte>]) -> Self {
        let rows = rows.iter().map(|row| ty.without_padding(row)).collect();
        Object {
            code,
            ty: ty.clone(),
            space,
            rows,
            buffer: None,
        }
    }
}

#[derive(Clone, Copy)]
enum Check {
    Number,
    Whole,
    Size,
    Offset,
}

struct Drawer<'a> {
    exercise: &'a mut Exercise,
    name_count: u64,
    check_count: usize,
    /// The buffers that have their `arg_out`.
    checked: Vec<String>,
}

fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let ty = Type::draw(choices, exercise);
    if ty.size() > LARGEST {
        return None;
    }
    let mut drawer = Drawer {
        exercise,
        name_count: 0,
        check_count: 0,
        checked: Vec::new(),
    };
    let mut last = Some(drawer.source(choices, &ty));
    // The object from which the last one was made must still be as it was.
    let mut earlier = None;
    choices.list("step", 0, 0..=3, |choices| {
        let Some(before) = last.take() else { return };
        last = drawer.step(choices, before.clone());
        if last.as_ref().is_some_and(|after| after.code != before.code) {
            earlier = Some(before);
        }
    });
    let last = last?;
    choices.list("check", 1, 2..=4, |choices| {
        let object = match &earlier {
            Some(earlier) if choices.chance("is of the earlier", 15) => earlier,
            _ => &last,
        };
        drawer.check_count += usize::from(drawer.check(choices, object).is_some());
    });
    drawer.exercise.is_told_by_first_of(&[
        // A compiler may copy a union as one of its members, whatever makes that one's padding.
        &["copy", "union", OVERLAID_PADDING],
        // A wrong layout shows wherever the struct lies, and however it gets there.
        &["initialiser", "vector"],
        &["packed"],
        &["by-value", "tail-padding"],
        // A helper must work on a copy.
        &["helper", "write"],
    ]);
    (drawer.check_count > 0).then_some(())
}

impl Drawer<'_> {
    /// It adds nothing and gives `None` if what it has drawn cannot be checked.
    fn check(&mut self, choices: &mut Choices, object: &Object) -> Option<()> {
        let checks = [
            (10, Check::Number),
            (6, Check::Whole),
            (1, Check::Size),
            (1, Check::Offset),
        ];
        let (ty, code) = (&object.ty, &object.code);
        match choices.weighted("subject", &checks) {
            Check::Number => return self.check_number(choices, object),
            Check::Whole => return self.check_whole(object),
            Check::Size => self.check_layout(&format!("sizeof({ty})"), ty.size()),
            Check::Offset => {
                let path = Path::draw(choices, self.exercise, ty, Goal::Address);
                if path.is_packed() {
                    return None;
                }
                let address = format!("({} const char *)&{code}", object.space.keyword());
                self.check_layout(
                    &format!("{address}{} - {address}", path.suffix),
                    path.offset(0),
                );
            }
        }
        Some(())
    }

    fn check_number(&mut self, choices: &mut Choices, object: &Object) -> Option<()> {
        let path = Path::draw(choices, self.exercise, &object.ty, Goal::Number);
        let Type::Number(shape) = path.ty else {
            unreachable!("that is the path's goal");
        };
        let rows = path.read(&object.rows)?;
        let numbers = rows.iter().map(|row| components(shape, row));
        let results = expected(shape.scalar, &numbers.collect::<Option<Vec<_>>>()?.concat());
        self.result(shape, &results, &format!("{}{}", object.code, path.suffix));
        Some(())
    }

    /// An object in a buffer is checked where it is, and any other is copied to one.
    fn check_whole(&mut self, object: &Object) -> Option<()> {
        if self.checked.contains(&object.code) {
            return None;
        }
        let mut copy = object.clone();
        if object.buffer.is_none() {
            let rows = self.whole(object)?;
            copy = self.in_new_buffer("out", &object.ty, &rows);
            self.exercise
                .line(format!("{} = {};", copy.code, object.code));
        }
        self.exercise.expect(
            &copy.buffer?,
            &format!("buffer {}", sources::as_bytes(&copy.rows)),
        );
        self.checked.push(object.code.clone());
        Some(())
    }

    fn check_layout(&mut self, code: &str, bytes: usize) {
        self.exercise.contains("layout");
        self.result("uint", &format!("repeat {bytes}"), code);
    }

    fn result(&mut self, ty: impl std::fmt::Display, expected: &str, code: &str) {
        let (stem, length) = (self.stem("out"), self.exercise.grid.item_count());
        let out = self
            .exercise
            .output(&stem, ty, length, None, Some(expected));
        let place = element(self.exercise, &out);
        self.exercise.line(format!("{place} = {code};"));
    }

    /// What a copy of all of the object holds, or `None` if it lacks a value.
    fn whole(&mut self, object: &Object) -> Option<Vec<Vec<Byte>>> {
        self.exercise.contains("copy");
        object.rows.iter().map(|row| object.ty.read(row)).collect()
    }

    fn variable(&mut self, ty: &Type, value: &str, rows: &[Vec<Byte>]) -> Object {
        let name = self.stem("s");
        self.exercise.line(format!("{ty} {name} = {value};"));
        Object::new(name, ty, AddressSpace::Private, rows)
    }

    /// A stem that the exercise has not used.
    fn stem(&mut self, start: &str) -> String {
        self.name_count += 1;
        format!("{start}{}", self.name_count)
    }
}
