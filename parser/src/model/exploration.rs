//! What a case leaves open, so that many trials can try it with different values.

use super::Expr;
use crate::diagnostics::Spanned;

/// The keys `vary`, `assume`, `trials` and `seed` of one case.
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// One for each `vary`, in the file's order.
    pub varied: Vec<Varied>,
    /// The conditions that a trial's values must meet, or else the trial is not run.
    pub assumptions: Vec<Expr>,
    /// How many trials to run. `None` leaves that to the runner.
    pub trials: Option<Spanned<u32>>,
    /// Chooses the data of each `random` that has no seed of its own. It is 0 by default.
    pub seed: u64,
}

impl Exploration {
    /// Whether the case runs as a series of trials, and not just once.
    pub fn has_trials(&self) -> bool {
        !self.varied.is_empty() || self.trials.is_some()
    }

    /// The index in `varied` of this name.
    pub fn position_of(&self, name: &str) -> Option<usize> {
        self.varied.iter().position(|it| it.name.value == name)
    }
}

/// An integer that has another value in each trial.
#[derive(Clone, Debug)]
pub struct Varied {
    pub name: Spanned<String>,
    pub values: VariedValues,
}

/// What follows the `=` of a `vary`.
#[derive(Clone, Debug)]
pub enum VariedValues {
    /// `FIRST to LAST [step STEP]`
    Range {
        /// The lowest value.
        first: Box<Expr>,
        /// No value is above this one.
        last: Box<Expr>,
        /// The distance from one value to the next. `None` is 1.
        step: Option<Box<Expr>>,
    },
    /// `VALUE VALUE ...`
    List(Vec<Expr>),
}
