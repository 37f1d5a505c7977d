//! The family `vectors`: chains of operations that move components without computing with them.

mod access;
mod assignments;
mod halves;
mod masks;
mod memory;
mod operands;
mod operations;
mod selection;

use super::Recipe;
use super::calls::{Shape, element};
use super::storage::expected;
use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::grid::Grid;
use clc::Scalar::{self, *};
use halves::Halves;
use kernlit_builtins::integer_of_size;

pub const VECTORS: Recipe = Recipe {
    kernels: 2,
    exercises: 12,
    grid: Grid::draw_line,
    exercise: draw,
};

/// A longer expression is put into a variable before it becomes a part of another.
const LONGEST_OPERAND: usize = 36;

/// An expression, which may stand before a `.`.
#[derive(Clone)]
struct Value {
    code: String,
    shape: Shape,
    /// The bits of its components, for each item.
    rows: Vec<Vec<u64>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Assign,
    Store,
    StoreHalves,
}

struct Drawer<'a> {
    exercise: &'a mut Exercise,
    /// The type of the components, all along the chain.
    scalar: Scalar,
    /// The numbers that operands hold, if they are to become halves.
    halves: Option<Halves>,
    name_count: u64,
}

fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let endings = [
        (5, Ending::Assign),
        (3, Ending::Store),
        (2, Ending::StoreHalves),
    ];
    let ending = choices.weighted("ending", &endings);
    let types = [
        (2, Int),
        (2, UInt),
        (6, Float),
        (2, Char),
        (2, UChar),
        (2, Short),
        (2, UShort),
        (2, Long),
        (2, ULong),
        (2, Double),
        (2, Half),
    ];
    let scalar = match (ending, choices.weighted("type", &types)) {
        (Ending::StoreHalves, Long | Double) => Double,
        (Ending::StoreHalves, _) => Float,
        (_, scalar) => scalar,
    };
    exercise.computes_in(scalar);
    // Its masks have this type. So shrinking may also put it in the place of a floating one.
    exercise.computes_in(integer_of_size(scalar.size(), false));
    exercise.contains_if(scalar.size() < 4, "narrow");
    exercise.contains_if(scalar.size() > 4, "64-bit");
    exercise.contains_if(scalar.is_float(), "float");
    let mut drawer = Drawer {
        halves: (ending == Ending::StoreHalves).then(|| Halves::draw(choices, exercise)),
        exercise,
        scalar,
        name_count: 0,
    };
    let value = drawer.chain(choices, 0)?;
    match ending {
        Ending::Assign => drawer.assign_result(&value),
        Ending::Store => drawer.store(choices, &value, false),
        Ending::StoreHalves => drawer.store(choices, &value, true),
    }
    // If the items share a private array, loads and stores show it alike.
    exercise.is_told_by_first_of(&[&["items", "private"]]);
    Some(())
}

impl Drawer<'_> {
    fn assign_result(&mut self, value: &Value) {
        let length = self.exercise.grid.item_count();
        let results = expected(self.scalar, &value.rows.concat());
        let out = (self.exercise).output("out", value.shape, length, None, Some(&results));
        let place = element(self.exercise, &out);
        self.exercise.line(format!("{place} = {};", value.code));
    }

    fn shape(&self, width: usize) -> Shape {
        Shape {
            scalar: self.scalar,
            width,
        }
    }

    /// A stem that the exercise has not used.
    fn stem(&mut self, start: &str) -> String {
        self.name_count += 1;
        format!("{start}{}", self.name_count)
    }

    /// An expression whose components `row` gives for each item.
    fn value(&mut self, code: String, shape: Shape, row: impl FnMut(usize) -> Vec<u64>) -> Value {
        self.note_width(shape.width);
        let rows = (0..self.exercise.items()).map(row).collect();
        Value { code, shape, rows }
    }

    fn note_width(&mut self, width: usize) {
        self.exercise.contains_if(width == 3, "width-3");
        self.exercise.contains_if(width > 4, "wide");
    }

    /// A new variable with this value.
    fn variable(&mut self, value: Value) -> Value {
        let code = self.stem("v");
        self.exercise
            .line(format!("{} {code} = {};", value.shape, value.code));
        Value { code, ..value }
    }

    fn shortened(&mut self, value: Value) -> Value {
        match value.code.len() {
            ..=LONGEST_OPERAND => value,
            _ => self.variable(value),
        }
    }
}

fn draw_width(choices: &mut Choices) -> usize {
    choices.weighted("width", &[(3, 2), (4, 4), (1, 1), (3, 3), (2, 8), (2, 16)])
}
