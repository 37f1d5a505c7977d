//! Carries out the binary operators, and notes what they show of their operands' knobs.

use super::column::{Column, Value, lane};
use super::{FaultKind, Stage, goal};
use crate::knobs::Knobs;
use clc::Scalar;
use clc::tree::BinaryOperator::{self, *};
use clc::types::Type;

impl Stage<'_> {
    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        [left, right]: [&[Column]; 2],
        types: [&Type; 2],
        at: usize,
    ) -> Value {
        let size_of = |ty: &Type| Some(self.subject.layouts.size_of(ty.target()?));
        let (a, b) = (&left[0], &right[0]);
        match (operator, size_of(types[0]), size_of(types[1])) {
            (Add, None, Some(_)) => {
                return self.binary(Add, [right, left], [types[1], types[0]], at);
            }
            (Add | Subtract, Some(size), None) => {
                self.aim(at, goal::COUNTS, [b, b], |item| {
                    goal::COUNTS * u8::from(b.at(item) != 0)
                });
                if operator == Subtract {
                    self.steer(b.from);
                }
                return vec![self.advance(a, b, if operator == Add { size } else { -size })];
            }
            (Subtract, Some(size), Some(_)) => {
                return vec![a.zip(b, Scalar::Long, |a, b| a.wrapping_sub(b) / size.max(1))];
            }
            // Where a pointer lies within its buffer does not make it null.
            (Equal | NotEqual, Some(_), _) => {
                let from = Knobs::NONE;
                return vec![Column {
                    from,
                    ..a.operate(operator, b)
                }];
            }
            _ => {}
        }
        let lanes = left.len().max(right.len());
        let scalar = match operator {
            _ if left.len() > 1 => a.scalar,
            _ if right.len() > 1 => b.scalar,
            ShiftLeft | ShiftRight => a.scalar.common(Scalar::Int),
            _ => a.scalar.common(b.scalar),
        };
        let one = |index| {
            let [a, b] = [left, right].map(|side| self.convert(lane(side, index), scalar));
            let result = self.operate(operator, &a, &b, at);
            match lanes > 1 && operator.gives_truth() {
                true => result.map(signed_like(scalar), |truth| -truth),
                false => result,
            }
        };
        (0..lanes).map(one).collect()
    }

    /// One operation on operands of one type, with its goals.
    pub(super) fn operate(
        &mut self,
        operator: BinaryOperator,
        a: &Column,
        b: &Column,
        at: usize,
    ) -> Column {
        let (result, is_float) = (
            self.rounded_off(a.operate(operator, b)),
            a.scalar.is_float(),
        );
        self.note_overflow(operator, a, b);
        let is_division = matches!(operator, Divide | Remainder);
        self.spend(&result, if is_division { 4 } else { 1 });
        // This asks whether an address or a stride is aligned, which it then had better be.
        let is_low_mask = b.from == Knobs::NONE && matches!(b.at(0), 3 | 7 | 15);
        if operator == BitAnd && a.scalar == Scalar::ULong && is_low_mask {
            if self.is_survey() {
                self.notes.uses.blocks.push((a.from, b.at(0) + 1));
            }
            let from = a.from & Knobs::GRID;
            return Column { from, ..result };
        }
        if self.is_survey() {
            self.note_uses(operator, a, b);
        }
        if a.scalar == Scalar::Half && !operator.gives_truth() {
            self.notes.uses.is_coarse = true;
        }
        if is_division && !is_float {
            self.notes.uses.decisive |= b.from;
            if self.telling_items(&[b]).any(|item| b.at(item) == 0) {
                self.notes.fault(at, FaultKind::DivisionByZero, b.from);
            }
        }
        match operator.gives_truth() {
            _ if result.from == Knobs::NONE => {}
            true => self.aim_at_both_sides(at, a, b, &result),
            false => self.aim_at_both_operands(at, operator, [a, b], &result),
        }
        result
    }

    /// Half of a type's range is too near its end, since a device draws other random values.
    fn note_overflow(&mut self, operator: BinaryOperator, a: &Column, b: &Column) {
        let exact: fn(f64, f64) -> f64 = match operator {
            Add => |x, y| x + y,
            Subtract => |x, y| x - y,
            Multiply => |x, y| x * y,
            _ => return,
        };
        let from = a.from | b.from;
        if matches!(a.scalar, Scalar::Int | Scalar::Long)
            && from.meets(self.subject.data)
            && !from.meets(Knobs::SPREAD)
            && !self.notes.may_overflow
        {
            let most = *a.scalar.range().end() as f64 / 2.0;
            let is_near = |item| exact(a.number(item), b.number(item)).abs() > most;
            self.notes.may_overflow = self.telling_items(&[a, b]).any(is_near);
        }
    }

    /// Notes that a variable is changed by something with these knobs, and gives its new mark.
    pub(super) fn note_update(&mut self, by: Knobs) -> Knobs {
        if !(self.is_survey() && self.is_in_loop) {
            return Knobs::NONE;
        }
        self.notes.uses.repeated |= by;
        Knobs::ROUND
    }

    fn note_uses(&mut self, operator: BinaryOperator, a: &Column, b: &Column) {
        let uses = &mut self.notes.uses;
        uses.steering |= match operator {
            Add | Multiply => Knobs::NONE,
            Subtract | Divide | ShiftLeft | ShiftRight => b.from,
            _ => a.from | b.from,
        };
        if matches!(
            operator,
            Subtract | Divide | Remainder | ShiftLeft | ShiftRight
        ) {
            uses.reducing |= b.from;
        }
        if operator == Subtract && b.from.is_single() {
            uses.subtracted |= b.from;
        }
        for (own, other) in [(a, b), (b, a)] {
            if operator.gives_truth() && own.from.is_single() {
                uses.compared |= own.from;
            }
            if operator == Multiply && other.from != Knobs::NONE {
                uses.repeated |= own.from;
            }
            if operator.gives_truth() && other.from == Knobs::NONE {
                uses.landmarks.push((own.from, other.number(0)));
            }
        }
        match operator {
            _ if b.from != Knobs::NONE || a.scalar.is_float() => {}
            Divide => uses.blocks.push((a.from, b.at(0))),
            ShiftRight => uses.blocks.push((a.from, 1 << b.at(0).clamp(0, 32))),
            _ => {}
        }
    }
}

/// The type that a comparison of vectors gives.
pub fn signed_like(scalar: Scalar) -> Scalar {
    [Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long][scalar.size().ilog2() as usize]
}
