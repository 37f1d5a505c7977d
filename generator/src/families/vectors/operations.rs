//! The links of a chain. Each takes the rest of the chain as its first operand.

use super::selection::{Selection, Usage};
use super::{Drawer, Value, draw_width};
use crate::choices::Choices;
use crate::families::calls::Shape;
use clc::Scalar;
use itertools::Itertools;
use kernlit_builtins::integer_of_size;

const LONGEST_CHAIN: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Operand,
    Load,
    LoadHalves,
    UpdateBuffer,
    Swizzle,
    Assign,
    Literal,
    Shuffle,
    Select,
    BitSelect,
    AnyOrAll,
}

use Operation::*;

impl Drawer<'_> {
    /// An operation that does not suit its operand's width is left out.
    pub(super) fn chain(&mut self, choices: &mut Choices, depth: u32) -> Option<Value> {
        choices.part("chain", |choices| {
            let goes_on = u32::from(depth < LONGEST_CHAIN);
            let operations = [
                (4, Operand),
                (3, Load),
                (5 * u32::from(self.scalar == Scalar::Float), LoadHalves),
                (1, UpdateBuffer),
                (5 * goes_on, Swizzle),
                (5 * goes_on, Assign),
                (4 * goes_on, Literal),
                (7 * goes_on, Shuffle),
                (4 * goes_on, Select),
                (2 * goes_on, BitSelect),
                (2 * goes_on, AnyOrAll),
            ];
            let operation = choices.kind("operation", &operations);
            if matches!(operation, Operand | Load | LoadHalves | UpdateBuffer) {
                let width = draw_width(choices);
                return Some(match operation {
                    LoadHalves if self.scalar == Scalar::Float => self.load(choices, width, true),
                    Load if width > 1 => self.load(choices, width, false),
                    UpdateBuffer if width > 1 => self.update_buffer(choices, width),
                    _ => self.fresh(choices, width),
                });
            }
            let first = self.chain(choices, depth + 1)?;
            let first = self.shortened(first);
            Some(match (operation, first.shape.width) {
                (Literal, _) => self.literal(choices, first),
                (Select, _) => self.select(choices, first),
                (BitSelect, _) => self.bitselect(choices, first)?,
                (AnyOrAll, _) => self.any_or_all(choices, first),
                (Swizzle, 2..) => {
                    let selection = Selection::draw(choices, first.shape.width, Usage::Read);
                    self.swizzle(&first, &selection)
                }
                (Assign, 2..) => self.assign(choices, first),
                (Shuffle, 2 | 4..) => self.shuffle(choices, first),
                _ => first,
            })
        })
    }

    /// One more operand, which may be made of the components of the `first`.
    pub(super) fn second(&mut self, choices: &mut Choices, first: &Value, width: usize) -> Value {
        choices.part("second", |choices| {
            if choices.chance("is shared", 25) && first.shape.width > 1 {
                let selection = Selection::draw_sized(choices, first.shape.width, width);
                let value = self.swizzle(first, &selection);
                return self.shortened(value);
            }
            self.fresh(choices, width)
        })
    }

    fn swizzle(&mut self, vector: &Value, selection: &Selection) -> Value {
        self.exercise.contains("swizzle");
        if selection.skirts_padding {
            self.exercise.is_told_by(["swizzle", "half-of-3"]);
        }
        let code = format!("{}{}", vector.code, selection.suffix);
        let shape = self.shape(selection.lanes.len());
        self.value(code, shape, |item| selection.of(&vector.rows[item]))
    }

    /// A splat of a scalar, or a wider vector with the operand as one of its parts.
    fn literal(&mut self, choices: &mut Choices, first: Value) -> Value {
        let mut wider = Scalar::WIDTHS
            .into_iter()
            .filter(|own| *own > first.shape.width);
        let wanted = draw_width(choices);
        let Some(width) = wider.find(|own| *own >= wanted) else {
            return first;
        };
        let shape = self.shape(width);
        self.exercise.contains("literal");
        if !choices.chance("has parts", 60) && first.shape.width == 1 {
            let code = format!("(({shape})({}))", first.code);
            return self.value(code, shape, |item| vec![first.rows[item][0]; width]);
        }
        let (mut parts, mut room) = (Vec::new(), width - first.shape.width);
        while room > 0 {
            let fitting =
                Vec::from_iter(Scalar::WIDTHS.into_iter().rev().filter(|own| *own <= room));
            let narrower = usize::from(choices.chance("is narrower", 40));
            let own = fitting[narrower.min(fitting.len() - 1)];
            parts.push(self.second(choices, &first, own));
            room -= own;
        }
        let place = choices.amount("place", 0..=parts.len() as u32);
        parts.insert(place as usize, first);
        let code = format!(
            "(({shape})({}))",
            parts.iter().map(|part| &part.code).join(", ")
        );
        self.value(code, shape, |item| {
            parts
                .iter()
                .flat_map(|part| part.rows[item].clone())
                .collect()
        })
    }

    fn shuffle(&mut self, choices: &mut Choices, first: Value) -> Value {
        let width = draw_width(choices).next_power_of_two().max(2);
        let mut inputs = vec![first.clone()];
        self.exercise.contains("shuffle");
        if choices.chance("has two", 50) {
            inputs.push(self.second(choices, &first, first.shape.width));
        }
        let count = (inputs.len() * first.shape.width) as u64;
        let scalar = integer_of_size(self.scalar.size(), false);
        let has_high_bits = choices.chance("has high bits", 35);
        self.exercise.contains_if(has_high_bits, "high-bits");
        let kept = if has_high_bits {
            scalar.mask()
        } else {
            count - 1
        };
        let mask = self.operand(choices, Shape { scalar, width }, |filler| {
            (0..width).map(|_| !filler.bits() & kept).collect()
        });
        let function = ["shuffle", "shuffle2"][inputs.len() - 1];
        let arguments = inputs.iter().map(|own| &own.code).join(", ");
        let code = format!("{function}({arguments}, {})", mask.code);
        self.value(code, self.shape(width), |item| {
            let both = Vec::from_iter(inputs.iter().flat_map(|own| &own.rows[item]));
            mask.rows[item]
                .iter()
                .map(|index| *both[(index % count) as usize])
                .collect()
        })
    }
}
