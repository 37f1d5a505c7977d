//! The operations that choose between two operands.

use super::{Drawer, Value, draw_width};
use crate::choices::Choices;
use crate::families::calls::Shape;
use crate::families::storage::is_stable;
use clc::Scalar;
use kernlit_builtins::{all, any, integer_of_size, select};

impl Drawer<'_> {
    pub(super) fn select(&mut self, choices: &mut Choices, first: Value) -> Value {
        let width = first.shape.width;
        let second = self.second(choices, &first, width);
        let mask = match choices.chance("compares", 30) && width > 1 {
            true => self.comparison(choices, &first),
            false => self.mask(choices, width),
        };
        self.exercise.contains("select");
        let code = match choices.chance("is operator", 40) {
            true => self.conditional(&mask.code, &second, &first),
            false => format!("select({}, {}, {})", first.code, second.code, mask.code),
        };
        self.value(code, first.shape, |item| {
            let arguments = |lane: usize| [&first, &second, &mask].map(|own| own.rows[item][lane]);
            (0..width)
                .map(|lane| select(mask.shape.scalar, width, arguments(lane)))
                .collect()
        })
    }

    /// `?:` promotes narrow scalars, so its result is cast back.
    fn conditional(&self, condition: &str, then: &Value, otherwise: &Value) -> String {
        let code = format!("({condition} ? {} : {})", then.code, otherwise.code);
        match then.shape.width == 1 && self.scalar.size() < 4 {
            true => format!("({}){code}", then.shape),
            false => code,
        }
    }

    /// Of a vector's mask only the top bits count, and of a scalar's all.
    fn mask(&mut self, choices: &mut Choices, width: usize) -> Value {
        let scalar = integer_of_size(self.scalar.size(), !choices.chance("is unsigned", 40));
        let edges = [
            0,
            1,
            scalar.mask(),
            scalar.mask() >> 1,
            (scalar.mask() >> 1) + 1,
            0,
        ];
        self.operand(choices, Shape { scalar, width }, |filler| {
            let lane = |_| match filler.bits() % 8 {
                edge @ ..6 => edges[edge as usize],
                _ => filler.random.u64(..) & scalar.mask(),
            };
            (0..width).map(lane).collect()
        })
    }

    fn comparison(&mut self, choices: &mut Choices, first: &Value) -> Value {
        let (scalar, width) = (self.scalar, first.shape.width);
        let other = self.second(choices, first, width);
        let is_less = |(left, right): (&u64, &u64)| match scalar.is_float() {
            true => scalar.real(*left) < scalar.real(*right),
            false => scalar.integer(*left) < scalar.integer(*right),
        };
        self.exercise.contains("comparison");
        let code = format!("{} < {}", first.code, other.code);
        let shape = Shape {
            scalar: integer_of_size(scalar.size(), true),
            width,
        };
        self.value(code, shape, |item| {
            let pairs = first.rows[item].iter().zip(&other.rows[item]);
            pairs
                .map(|pair| u64::from(is_less(pair)) * scalar.mask())
                .collect()
        })
    }

    /// It is `None` if a device might change the bits of an operand or of the result.
    pub(super) fn bitselect(&mut self, choices: &mut Choices, first: Value) -> Option<Value> {
        let second = self.second(choices, &first, first.shape.width);
        let mask = self.fresh(choices, first.shape.width);
        self.exercise.contains("bitselect");
        let code = format!("bitselect({}, {}, {})", first.code, second.code, mask.code);
        let result = self.value(code, first.shape, |item| {
            let lanes = itertools::izip!(&first.rows[item], &second.rows[item], &mask.rows[item]);
            lanes
                .map(|(first, second, mask)| first & !mask | second & mask)
                .collect()
        });
        let is_kept = |own: &Value| {
            own.rows
                .iter()
                .flatten()
                .all(|bits| is_stable(self.scalar, *bits))
        };
        let are_kept = [&first, &second, &mask, &result].into_iter().all(is_kept);
        are_kept.then_some(result)
    }

    pub(super) fn any_or_all(&mut self, choices: &mut Choices, first: Value) -> Value {
        let second = self.second(choices, &first, first.shape.width);
        let (scalar, width) = (
            integer_of_size(self.scalar.size(), true),
            draw_width(choices),
        );
        let is_all = choices.chance("is all", 50);
        // At most one component differs from the others in its top bit, so that each can decide.
        let tested = self.operand(choices, Shape { scalar, width }, |filler| {
            let odd_one = filler.bits() % (2 * width as u64);
            let lane = |lane| {
                let low = filler.bits() & (scalar.mask() >> 1);
                if is_all == (lane == odd_one) {
                    low
                } else {
                    low ^ scalar.mask()
                }
            };
            (0..width as u64).map(lane).collect()
        });
        self.exercise.contains("any-all");
        let (name, holds): (_, fn(Scalar, &[u64]) -> bool) =
            if is_all { ("all", all) } else { ("any", any) };
        let code = self.conditional(&format!("{name}({})", tested.code), &first, &second);
        self.value(code, first.shape, |item| {
            match holds(scalar, &tested.rows[item]) {
                true => first.rows[item].clone(),
                false => second.rows[item].clone(),
            }
        })
    }
}
