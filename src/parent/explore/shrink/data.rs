//! Simplifies the `random` data of a failure, one input after the other.
//!
//! An input becomes one value with a few exceptions, which a header can state. One that needs more
//! exceptions than that stays random.

use super::super::TrialRunner;
use super::numbers::{self, Domain};
use super::{Came, Shrinker, Step};
use crate::common::model::{Component, MAX_EXCEPTIONS, RandomInput, SimplifiedInput, Trial, Value};
use crate::parent::judge::Shrinking;
use kernlit_parser::Span;
use std::ops::Range;

/// A formula computes in doubles once any of its values is one, and those hold integers up to this.
const MAX_EXACT_INTEGER: u128 = 1 << f64::MANTISSA_DIGITS;

impl<T: TrialRunner> Shrinker<'_, T> {
    pub(super) fn shrink_data(&mut self) -> Step {
        let mut spans =
            Vec::from_iter(self.inputs_of(&self.best.clone())?.iter().map(|it| it.span));
        // Data with a seed of its own stays, since the expected values may have been blessed for it.
        spans.retain(|span| self.space.seeded.contains(span));
        for span in spans {
            // An input's length may follow a value that has just been simplified.
            let Some(input) = self.input_at(span, &self.best.clone())? else {
                continue;
            };
            let is_simplified = self.best.simplified.iter().any(|data| data.span == span);
            if is_simplified || self.make_uniform(&input)? || self.keep_few(&input)? {
                self.simplify_numbers(&input)?;
                self.move_exceptions_forward(&input)?;
            }
        }
        Ok(())
    }

    pub(super) fn inputs_of(&mut self, trial: &Trial) -> Step<Vec<RandomInput>> {
        let inputs = self.trials.random_inputs(trial);
        inputs.map_err(|_| Shrinking::Interrupted)
    }

    fn input_at(&mut self, span: Span, trial: &Trial) -> Step<Option<RandomInput>> {
        let inputs = self.inputs_of(trial)?;
        Ok(inputs.into_iter().find(|input| input.span == span))
    }

    /// The best trial, with `data` for one input.
    fn with(&self, data: SimplifiedInput) -> Trial {
        let mut trial = self.best.clone();
        trial.simplified.retain(|old| old.span != data.span);
        trial.simplified.push(data);
        trial
    }

    /// Says whether the case fails in the same way with `data`, which is then a part of the best.
    fn try_data(&mut self, data: SimplifiedInput) -> Step<bool> {
        let values = || data.exceptions.iter().map(|it| it.value).chain([data.rest]);
        let is_inexact =
            |it| matches!(it, Value::Integer(it) if it.unsigned_abs() > MAX_EXACT_INTEGER);
        if values().any(is_inexact) && values().any(|value| matches!(value, Value::Real(_))) {
            return Ok(false);
        }
        let trial = self.with(data);
        Ok(self.is_within_ranges(&trial)? && self.attempt(trial)? == Came::SameFailure)
    }

    /// An input's range may follow a varied value or another input, which may have changed.
    pub(super) fn is_within_ranges(&mut self, trial: &Trial) -> Step<bool> {
        if trial.simplified.is_empty() {
            return Ok(true);
        }
        let inputs = self.inputs_of(trial)?;
        Ok(trial.simplified.iter().all(|data| {
            let input = inputs.iter().find(|input| input.span == data.span);
            input.is_some_and(|input| numbers::is_within_range(data, input))
        }))
    }

    /// Tries one value for all components, and says whether that fails.
    fn make_uniform(&mut self, input: &RandomInput) -> Step<bool> {
        for rest in backgrounds(input) {
            if self.try_data(uniform(input, rest))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries one value for all but a few components, and says whether that fails.
    fn keep_few(&mut self, input: &RandomInput) -> Step<bool> {
        for rest in backgrounds(input) {
            let Some(needed) = self.needed_components(input, rest)? else {
                continue;
            };
            let Some(described) = self.input_at(input.span, &self.with(needed))? else {
                continue;
            };
            let exceptions = described.drawn;
            if self.try_data(SimplifiedInput {
                exceptions,
                ..uniform(input, rest)
            })? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Halves the parts that keep their random values, and drops each that the failure can do
    /// without. It is `None` if too many are left.
    fn needed_components(
        &mut self,
        input: &RandomInput,
        rest: Value,
    ) -> Step<Option<SimplifiedInput>> {
        let keeping = |kept: &[Range<usize>]| SimplifiedInput {
            kept: kept.to_vec(),
            ..uniform(input, rest)
        };
        let all = 0..input.component_count;
        let mut kept = vec![all];
        while kept.iter().any(|part| part.len() > 1) {
            kept = kept.into_iter().flat_map(halves).collect();
            // From the end, so that the first of several causes is the one that stays.
            for number in (0..kept.len()).rev() {
                let mut fewer = kept.clone();
                fewer.remove(number);
                if !fewer.is_empty()
                    && self.observe(&self.with(keeping(&fewer)))?.0 == Came::SameFailure
                {
                    kept = fewer;
                }
            }
            if kept.len() > MAX_EXCEPTIONS {
                return Ok(None);
            }
        }
        Ok(Some(keeping(&kept)))
    }

    /// What the best trial has for an input that has been simplified.
    fn data_of(&self, input: &RandomInput) -> SimplifiedInput {
        let data = self.best.simplified.iter().find(|it| it.span == input.span);
        data.expect("the input has been simplified").clone()
    }

    /// Moves each exception to an earlier element, since a shorter buffer can then hold them all.
    fn move_exceptions_forward(&mut self, input: &RandomInput) -> Step {
        let width = input.scalars.len();
        for number in 0..self.data_of(input).exceptions.len() {
            let data = self.data_of(input);
            let index = data.exceptions[number].index;
            let least = match number {
                0 => 0,
                _ => data.exceptions[number - 1].index + 1,
            };
            // It stays the same field of its element, and behind the exception before it.
            let room = ((index - least) / width) as i128;
            numbers::bisect(room + 1, 0, |elements| {
                let mut moved = data.clone();
                moved.exceptions[number].index = index - elements as usize * width;
                self.try_data(moved)
            })?;
        }
        Ok(())
    }

    /// Simplifies each of the numbers that the input now consists of.
    fn simplify_numbers(&mut self, input: &RandomInput) -> Step {
        numbers::simplify(whole(input), self.data_of(input).rest, |rest| {
            self.try_data(SimplifiedInput {
                rest,
                ..self.data_of(input)
            })
        })?;
        for Component { index, value } in self.data_of(input).exceptions {
            let scalars = std::slice::from_ref(&input.scalars[index % input.scalars.len()]);
            numbers::simplify(Domain { input, scalars }, value, |value| {
                let mut data = self.data_of(input);
                data.exceptions.retain(|other| other.index != index);
                if value != data.rest {
                    data.exceptions.push(Component { index, value });
                    data.exceptions.sort_by_key(|other| other.index);
                }
                self.try_data(data)
            })?;
        }
        Ok(())
    }
}

/// The values that all components of the input may have.
fn whole(input: &RandomInput) -> Domain<'_> {
    let scalars = &input.scalars;
    Domain { input, scalars }
}

/// What the bulk of the input may be made: its simplest values, or else its own first one.
fn backgrounds(input: &RandomInput) -> Vec<Value> {
    let mut values = whole(input).simplest();
    let has_one_type = input.scalars.iter().all(|&it| it == input.scalars[0]);
    if let Some(&Component { value, .. }) = input.drawn.first()
        && (has_one_type || whole(input).admits(value))
        && !values.contains(&value)
    {
        values.push(value);
    }
    values
}

fn uniform(input: &RandomInput, rest: Value) -> SimplifiedInput {
    SimplifiedInput {
        span: input.span,
        kept: Vec::new(),
        exceptions: Vec::new(),
        rest,
    }
}

fn halves(part: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let middle = part.start.midpoint(part.end);
    let both = [part.start..middle, middle..part.end];
    both.into_iter().filter(|half| !half.is_empty())
}
