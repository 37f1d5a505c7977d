//! The one tolerance that is about a whole output: its normalised mean squared error.
//!
//! Only finite values that were written count in it. All others are still judged one by one.

use super::Expectation;
use crate::worker::values::array::Array;
use crate::worker::values::compare::Unwritten;
use kernlit_parser::Tolerance;

/// It takes any finite value in place of another, and nothing else that is not equal.
const ANY_NUMBER: Tolerance = Tolerance::Absolute {
    bound: f64::INFINITY,
    whole: u64::MAX,
};

/// What `nmse` makes of one output.
pub enum Nmse {
    NotAsked,
    /// The error is within the bound, so only this much is left to expect of each value.
    Met(Box<Expectation>),
    /// The error is this large. The output passes only if each value meets another tolerance.
    Exceeded(f64),
}

impl Nmse {
    /// What each value must still meet.
    pub fn what_remains_of<'a>(&'a self, expectation: &'a Expectation) -> &'a Expectation {
        match self {
            Nmse::Met(remaining) => remaining,
            _ => expectation,
        }
    }
}

impl Expectation {
    pub fn nmse_bound(&self) -> Option<f64> {
        let bounds = self.tolerances.iter().filter_map(|it| match it {
            Tolerance::Nmse(bound) => Some(*bound),
            _ => None,
        });
        bounds.reduce(f64::max)
    }

    pub fn nmse(&self, actual: &Array, unwritten: &Unwritten) -> Nmse {
        let Some(bound) = self.nmse_bound() else {
            return Nmse::NotAsked;
        };
        match self.squared_error_share(actual, unwritten) {
            error if error <= bound => Nmse::Met(Box::new(Expectation {
                tolerances: vec![ANY_NUMBER],
                unrounded: None,
                ..self.clone()
            })),
            error => Nmse::Exceeded(error),
        }
    }

    fn squared_error_share(&self, actual: &Array, unwritten: &Unwritten) -> f64 {
        let indices = 0..actual.component_count();
        let compared = indices.filter(|&at| !self.is_wildcard(at) && !unwritten.contains(at));
        let pairs = compared.map(|at| (self.array.get(at), actual.get(at)));
        let pairs =
            pairs.filter(|(wanted, got)| wanted.real().is_finite() && got.real().is_finite());
        // On this scale, the squares of doubles neither overflow nor vanish.
        let sizes = pairs.clone().map(|(wanted, _)| wanted.real().abs());
        let scale = sizes.fold(0.0, f64::max);
        let (mut errors, mut values, mut is_any_unequal) = (0.0, 0.0, false);
        for (wanted, got) in pairs {
            let apart = match wanted.scalar.is_float() {
                true => got.real() - wanted.real(),
                false => (got.integer() - wanted.integer()) as f64,
            };
            is_any_unequal |= apart != 0.0;
            errors += (apart / scale).powi(2);
            values += (wanted.real() / scale).powi(2);
        }
        match (is_any_unequal, scale) {
            (false, _) => 0.0,
            (true, 0.0) => f64::INFINITY,
            (true, _) => (errors / values).max(f64::MIN_POSITIVE),
        }
    }
}
