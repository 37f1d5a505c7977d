//! Says which numbers are simple, and which of them a `random` could have drawn.
//!
//! Simplified data stays within the test's range, since a kernel need not be right outside it.

use super::Step;
use crate::common::model::{RandomInput, SimplifiedInput, USUAL_REALS, Value};
use kernlit_parser::Scalar;

/// Narrows down from a number that `fails` towards one that does not, until they are neighbours.
/// It gives the one that fails.
pub fn bisect(
    mut passing: i128,
    mut failing: i128,
    mut fails: impl FnMut(i128) -> Step<bool>,
) -> Step<i128> {
    while (failing - passing).abs() > 1 {
        let middle = passing + (failing - passing) / 2;
        match fails(middle)? {
            true => failing = middle,
            false => passing = middle,
        }
    }
    Ok(failing)
}

/// The values that some components of one input may all have.
#[derive(Clone, Copy)]
pub struct Domain<'a> {
    pub input: &'a RandomInput,
    /// The types of those components.
    pub scalars: &'a [Scalar],
}

impl Domain<'_> {
    pub fn admits(self, value: Value) -> bool {
        self.scalars.iter().all(|&it| self.admits_as(it, value))
    }

    fn admits_as(self, scalar: Scalar, value: Value) -> bool {
        let range = self.input.range;
        if scalar.is_float() {
            let rounded = scalar.real(value.bits(scalar));
            let usual = (!self.input.has_edges).then_some(USUAL_REALS);
            let ends = range.map(|ends| ends.map(Value::real)).or(usual);
            return rounded.is_finite()
                && ends.is_none_or(|[low, high]| (low..high).contains(&rounded));
        }
        let Value::Integer(value) = value else {
            return false;
        };
        scalar.range().contains(&value)
            && range.is_none_or(|[low, high]| (low.ceiling()..high.ceiling()).contains(&value))
    }

    /// The two simplest values that it admits, as far as it has any whole numbers.
    pub fn simplest(self) -> Vec<Value> {
        let mut wholes = vec![0, 1, -1];
        if let Some([low, high]) = self.input.range.map(|ends| ends.map(Value::ceiling)) {
            wholes.extend((low > 1).then_some(low));
            wholes.extend((high < 0).then(|| high.saturating_sub(1)));
        }
        let values = wholes.into_iter().map(Value::Integer);
        values.filter(|&value| self.admits(value)).take(2).collect()
    }
}

/// Whether `input` could have drawn all of `data`. The infinities and NaN of `edges` need no range.
pub fn is_within_range(data: &SimplifiedInput, input: &RandomInput) -> bool {
    let is_within = |scalars, value: Value| {
        input.range.is_none()
            || !value.real().is_finite()
            || Domain { input, scalars }.admits(value)
    };
    let scalar_at = |index| std::slice::from_ref(&input.scalars[index % input.scalars.len()]);
    let mut exceptions = data.exceptions.iter();
    is_within(&input.scalars, data.rest)
        && exceptions.all(|it| is_within(scalar_at(it.index), it.value))
}

/// Looks for a simpler number than `value` for which `fails` holds. The last one for which that
/// held is the simplest.
pub fn simplify(domain: Domain, value: Value, mut fails: impl FnMut(Value) -> Step<bool>) -> Step {
    let simplest = domain.simplest();
    for &simple in &simplest {
        if value.real().to_bits() == simple.real().to_bits() || fails(simple)? {
            return Ok(());
        }
    }
    let mut fails = |candidate| Ok(domain.admits(candidate) && fails(candidate)?);
    let real = match value {
        Value::Integer(value) => return bisect(0, value, |it| fails(Value::Integer(it))).map(drop),
        Value::Real(real) if real.is_finite() => real,
        Value::Real(_) => return Ok(()),
    };
    let rungs = round_numbers_below(real.abs());
    let past_last = rungs.len() as i128;
    let found = bisect(-1, past_last, |rung| {
        fails(Value::Real(rungs[rung as usize].copysign(real)))
    })?;
    if found != past_last {
        return Ok(());
    }
    for decimals in 0..f64::DIGITS as usize {
        let rounded = format!("{real:.decimals$e}").parse().unwrap_or(real);
        if rounded == real || fails(Value::Real(rounded))? {
            break;
        }
    }
    Ok(())
}

/// The whole numbers with at most two significant digits, from 1 to below `end`.
fn round_numbers_below(end: f64) -> Vec<f64> {
    let tens = (0..=f64::MAX_10_EXP).flat_map(|power| (10..100).map(move |digits| (digits, power)));
    let all = (1..10).map(|digit| (digit, 0)).chain(tens);
    let numbers = all.filter_map(|(digits, power)| format!("{digits}e{power}").parse().ok());
    numbers.take_while(|&number| number < end).collect()
}
