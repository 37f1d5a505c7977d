//! The one tolerance that is about a whole output: its normalised mean squared error.
//!
//! Only finite values that were written count in it, and no integer field of a struct does. All
//! others are still judged one by one.

use super::Expectation;
use crate::worker::values::array::Array;
use crate::worker::values::compare::{Unwritten, tolerance};
use kernlit_parser::{Tolerance, Type};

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
        let bounds = self.tolerances.iter().filter_map(|kind| match kind {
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
                tolerances: vec![self.any_number()],
                unrounded: None,
                ..self.clone()
            })),
            error => Nmse::Exceeded(error),
        }
    }

    /// It takes any finite value in place of one that counts in the error.
    fn any_number(&self) -> Tolerance {
        Tolerance::Absolute {
            bound: f64::INFINITY,
            whole: match self.array.layout.ty {
                Type::Struct(_) => tolerance::bound_for_fields(&self.tolerances),
                Type::Vector { .. } => u64::MAX,
            },
        }
    }

    fn squared_error_share(&self, actual: &Array, unwritten: &Unwritten) -> f64 {
        let indices = 0..actual.component_count();
        let compared = indices.filter(|&at| !self.is_wildcard(at) && !unwritten.contains(at));
        let pairs = compared.map(|at| (self.array.get(at), actual.get(at)));
        let pairs = pairs.filter(|(wanted, _)| !self.is_integer_field(wanted.scalar));
        let pairs =
            pairs.filter(|(wanted, got)| wanted.real().is_finite() && got.real().is_finite());
        // On this scale, the squares of doubles neither overflow nor vanish.
        let sizes = pairs.clone().map(|(wanted, _)| wanted.real().abs());
        let scale = sizes.fold(0.0, f64::max);
        let (mut errors, mut values, mut is_any_unequal) = (0.0, 0.0, false);
        for (wanted, got) in pairs {
            let apart = got.minus(wanted);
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
