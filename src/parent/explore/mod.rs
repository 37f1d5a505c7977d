//! Searches for a trial with which a case fails, and shrinks it.
//!
//! Nothing here speaks to a worker: each trial goes through [`TrialRunner`]. Which trials are tried
//! depends only on the case, its local sizes, the seed and what earlier ones came to. The clock can
//! only end a search.

mod failure_kind;
mod landmarks;
mod points;
mod search;
mod shrink;
#[cfg(test)]
mod tests;

pub use search::{SearchPlan, search, trials_for};
pub use shrink::shrink;

use crate::common::model::{RandomInput, Trial};
use crate::parent::client::Care;
use crate::parent::judge::Observation;

/// A way to run one case with any trial.
pub trait TrialRunner {
    /// Why no more can run.
    type Halt;

    fn run(&mut self, trial: &Trial, care: Care) -> Result<Observation, Self::Halt>;

    /// The `random` data that can be simplified.
    fn random_inputs(&mut self, trial: &Trial) -> Result<Vec<RandomInput>, Self::Halt>;
}
