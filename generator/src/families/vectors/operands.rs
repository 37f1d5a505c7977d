//! The operands that a chain takes in: constants, parameters and elements of buffers.

use super::{Drawer, Value};
use crate::choices::Choices;
use crate::families::calls::{Shape, element};
use crate::families::storage::{Filler, PERIOD, constant, data};
use clc::Scalar;

/// A larger vector would take too much of the room for parameters, and is read from a buffer.
const LARGEST_PARAMETER: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    PerItem,
    Uniform,
    Constant,
}

impl Drawer<'_> {
    /// A new operand of the chain's type.
    pub(super) fn fresh(&mut self, choices: &mut Choices, width: usize) -> Value {
        let (scalar, halves) = (self.scalar, self.halves);
        self.operand(choices, self.shape(width), |filler| {
            let number = |_| match halves {
                Some(halves) => halves.draw_near(filler, scalar),
                None => draw_number(filler, scalar),
            };
            (0..width).map(number).collect()
        })
    }

    /// A new operand, for which `row` gives the components of one item.
    pub(super) fn operand(
        &mut self,
        choices: &mut Choices,
        shape: Shape,
        mut row: impl FnMut(&mut Filler) -> Vec<u64>,
    ) -> Value {
        let sources = [
            (4, Source::PerItem),
            (2, Source::Uniform),
            (3, Source::Constant),
        ];
        let (source, mut filler) = choices.part("operand", |choices| {
            (choices.kind("source", &sources), self.filler(choices))
        });
        let period = if source == Source::PerItem { PERIOD } else { 1 };
        let rows = Vec::from_iter((0..period).map(|_| row(&mut filler)));
        let mut value = self.value(String::new(), shape, |item| rows[item % period].clone());
        let (stem, exercise) = (self.stem("a"), &mut *self.exercise);
        exercise.contains_if(source != Source::PerItem, "uniform");
        exercise.contains_if(source == Source::Constant, "constant");
        let size = shape.scalar.size() * shape.width.next_power_of_two();
        value.code = match source {
            Source::PerItem => {
                let all = data(shape.scalar, &value.rows.concat());
                let buffer = exercise.input(&stem, shape, exercise.grid.item_count(), &all);
                element(exercise, &buffer)
            }
            // Before OpenCL C 3.0, a kernel could not have a parameter of the type `half`.
            Source::Uniform if size > LARGEST_PARAMETER || shape.scalar == Scalar::Half => {
                exercise.input(&stem, shape, 1, &data(shape.scalar, &rows[0])) + "[0]"
            }
            Source::Uniform => {
                let components = rows[0].iter().map(|bits| shape.scalar.format(*bits));
                exercise.value(&stem, shape, size, &itertools::join(components, " "))
            }
            Source::Constant if shape.width == 1 => constant(shape, &rows[0]),
            Source::Constant => format!("({})", constant(shape, &rows[0])),
        };
        self.shortened(value)
    }

    /// If it counts, it starts elsewhere than those of the other operands.
    pub(super) fn filler(&self, choices: &mut Choices) -> Filler {
        Filler::draw(choices, 20 * self.name_count)
    }
}

/// Any integer, or a float whose size is from 2 to 512. The exponents of those differ only in their
/// lowest bits, so `bitselect` makes no denormal and no NaN of them.
pub fn draw_number(filler: &mut Filler, scalar: Scalar) -> u64 {
    if !scalar.is_float() {
        return filler.bits() & scalar.mask();
    }
    if let Some(count) = filler.counted() {
        return scalar.bits_of_real((2 + count % 500) as f64);
    }
    let sign = scalar.mask() ^ (scalar.mask() >> 1);
    let free = sign | ((8 << (scalar.precision() - 1)) - 1);
    scalar.bits_of_real(2.0) | (filler.bits() & free)
}
