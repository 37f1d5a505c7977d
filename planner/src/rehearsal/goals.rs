//! Notes which goals the operands at one place meet.

use super::column::Column;
use super::{Stage, goal};
use crate::knobs::{GRID_KNOBS, Knobs};
use clc::tree::BinaryOperator::{self, Add, Remainder, Subtract};

/// A term counts in a sum of floats only if the other is at most so many times as large.
const DROWNING: f64 = 300.0;

impl Stage<'_> {
    /// Notes which of the `wanted` goals any work-item meets with these operands.
    #[inline]
    pub(super) fn aim(
        &mut self,
        at: usize,
        wanted: u8,
        operands: [&Column; 2],
        met: impl Fn(u32) -> u8,
    ) {
        let mut items = self.telling_items(&operands);
        let spot = (self.notes).spot(at, wanted, operands[0].from | operands[1].from);
        while spot.met & wanted != wanted
            && let Some(item) = items.next()
        {
            spot.met |= met(item) & wanted;
            self.work += 1;
        }
    }

    /// Each operand should count in the `result`, and no other operator should give the same.
    pub(super) fn aim_at_both_operands(
        &mut self,
        at: usize,
        operator: BinaryOperator,
        [a, b]: [&Column; 2],
        result: &Column,
    ) {
        let is_float = a.scalar.is_float();
        let counts =
            |column: &Column, item| column.from == Knobs::NONE || column.number(item) != 0.0;
        let tells =
            |column: &Column, item| column.from == Knobs::NONE || column.number(item) != 1.0;
        self.aim(at, goal::COUNTS | goal::TELLS, [a, b], |item| {
            let [x, y, z] = [a, b, result].map(|column| column.number(item).abs());
            let is_lost = match operator {
                Add | Subtract => is_float && x.min(y) > 0.0 && x.max(y) > DROWNING * x.min(y),
                Remainder => x < y,
                _ => z == 0.0,
            };
            match z.is_finite() && counts(a, item) && counts(b, item) && !is_lost {
                true if z != 0.0 && x != y && tells(a, item) && tells(b, item) => {
                    goal::COUNTS | goal::TELLS
                }
                true => goal::COUNTS,
                false => 0,
            }
        });
    }

    /// A bound on an id should fall beyond the first group, or the later ones have nothing to do.
    pub(super) fn aim_at_both_sides(&mut self, at: usize, a: &Column, b: &Column, truth: &Column) {
        let equal = if a.scalar.is_float() { 0 } else { goal::EQUAL };
        let (wanted, grid) = (goal::TRUE | goal::FALSE | equal, &self.setup.candidate.0);
        let is_later = |item: u32| {
            let counts = (3..GRID_KNOBS).filter(|&count| truth.from.has(count) && grid[count] > 1);
            let mut places =
                counts.map(|at| i64::from(item) / grid[..at].iter().product::<i64>() % grid[at]);
            truth.is_same() || places.all(|place| place > 0)
        };
        self.aim(at, wanted, [a, b], |item| {
            let side = if truth.at(item) != 0 {
                goal::TRUE
            } else {
                goal::FALSE
            };
            side | if a.at(item) == b.at(item) && is_later(item) {
                goal::EQUAL
            } else {
                0
            }
        });
        let items = self.telling_items(&[a, b]);
        let spot = self.notes.spot(at, wanted, Knobs::NONE);
        if spot.met & wanted != wanted {
            for item in items {
                let (x, y) = (a.number(item), b.number(item));
                if spot
                    .closest
                    .is_none_or(|(p, q)| (x - y).abs() < (p - q).abs())
                    && is_later(item)
                {
                    spot.closest = Some((x, y));
                }
                self.work += 2;
            }
        }
    }
}
