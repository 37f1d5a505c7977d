//! Assignments to some components of a vector.

use super::operands::draw_number;
use super::selection::{Selection, Usage};
use super::{Drawer, Value};
use crate::choices::Choices;
use crate::families::calls::element;
use crate::families::storage::{AddressSpace, data, expected};

impl Drawer<'_> {
    /// Changes some components of a copy. The new ones never come from that copy, since C does not
    /// define an assignment between objects that overlap in part.
    pub(super) fn assign(&mut self, choices: &mut Choices, first: Value) -> Value {
        let spaces = [(4, AddressSpace::Private), (1, AddressSpace::Local)];
        let mut target = first.clone();
        if choices.weighted("space", &spaces) == AddressSpace::Local {
            let (stem, ty) = (self.stem("t"), first.shape.to_string());
            let size = self.scalar.size() * first.shape.width.next_power_of_two();
            target.code = self.exercise.own_local(&stem, &ty, "", size);
            self.exercise
                .line(format!("{} = {};", target.code, first.code));
        } else {
            target = self.variable(target);
        }
        choices.list("assignment", 1, 1..=2, |choices| {
            let (suffix, rest) = self.change(choices, &mut target, Some(&first));
            self.exercise
                .line(format!("{}{suffix} {rest};", target.code));
        });
        target
    }

    /// Changes some components of an element in global memory, which must keep its others.
    pub(super) fn update_buffer(&mut self, choices: &mut Choices, width: usize) -> Value {
        let (mut filler, scalar) = (self.filler(choices), self.scalar);
        let row = Vec::from_iter((0..width).map(|_| draw_number(&mut filler, scalar)));
        let mut target = self.value(String::new(), self.shape(width), |_| row.clone());
        let (stem, before) = (self.stem("b"), data(scalar, &target.rows.concat()));
        let (suffix, rest) =
            choices.part("change", |choices| self.change(choices, &mut target, None));
        let (after, exercise) = (expected(scalar, &target.rows.concat()), &mut *self.exercise);
        let length = exercise.grid.item_count();
        let buffer = exercise.output(&stem, target.shape, length, Some(&before), Some(&after));
        target.code = element(exercise, &buffer);
        exercise.line(format!("{}{suffix} {rest};", target.code));
        target
    }

    /// Carries an assignment out on the host. It gives the target's suffix, and what follows that.
    fn change(
        &mut self,
        choices: &mut Choices,
        target: &mut Value,
        first: Option<&Value>,
    ) -> (String, String) {
        let selection = Selection::draw(choices, target.shape.width, Usage::Written);
        let new = match first {
            Some(first) => self.second(choices, first, selection.lanes.len()),
            None => self.fresh(choices, selection.lanes.len()),
        };
        let is_compound = choices.chance("is compound", 25) && !self.scalar.is_float();
        for (row, new) in target.rows.iter_mut().zip(&new.rows) {
            for (lane, bits) in selection.lanes.iter().zip(new) {
                row[*lane] = if is_compound {
                    row[*lane] ^ bits
                } else {
                    *bits
                };
            }
        }
        self.exercise.contains("assignment");
        if selection.skirts_padding {
            self.exercise.is_told_by(["assignment", "half-of-3"]);
        }
        let operator = if is_compound { "^=" } else { "=" };
        (selection.suffix, format!("{operator} {}", new.code))
    }
}
