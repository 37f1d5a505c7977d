//! How closely the sanitizer has looked at a case, so that no advice repeats what was done.

use super::Observation;
use kernlit_parser::{Check, Checks};

#[derive(Clone, Copy, Default)]
pub(super) struct Scrutiny {
    /// Those that are on.
    pub checks: Checks,
    /// Whether `races` has seen all of a run, and no race in it.
    pub is_free_of_races: bool,
}

impl Scrutiny {
    pub fn of(observation: &Observation) -> Self {
        Scrutiny {
            checks: observation.checks,
            is_free_of_races: observation.outcome.is_free_of_races,
        }
    }

    /// Whether `check` has seen all of a run, and found nothing.
    pub fn has_cleared(self, check: Check) -> bool {
        check == Check::Races && self.is_free_of_races
    }

    /// Says after `separator` what `check` would do, as in "finds the access". It is empty if that
    /// check is on.
    pub fn advice(self, separator: &str, check: Check, would_do: &str) -> String {
        if self.checks.contains(check) {
            String::new()
        } else if self.checks.is_empty() {
            format!("{separator}--sanitize {would_do}")
        } else {
            format!("{separator}the check `{}` {would_do}", check.name())
        }
    }
}
