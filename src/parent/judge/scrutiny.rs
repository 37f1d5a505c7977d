//! How closely the sanitizer has looked at a case, so that no advice repeats what was done.

use super::Observation;
use kernlit_parser::{Check, Checks};

#[derive(Clone, Copy, Default)]
pub(super) struct Scrutiny {
    /// Those that are on.
    pub checks: Checks,
    /// Those that have seen all of a run, and no fault in it.
    cleared: Checks,
}

impl Scrutiny {
    pub fn of(observation: &Observation) -> Self {
        Scrutiny {
            checks: observation.checks,
            cleared: observation.outcome.cleared,
        }
    }

    /// Whether `check` has seen all of a run, and found nothing.
    pub fn has_cleared(self, check: Check) -> bool {
        self.cleared.contains(check)
    }

    /// For an `access` that the plain program seems to make, and that its check has cleared.
    pub fn not_in_source(access: &str) -> String {
        format!("the sanitizer found no such {access}, so the driver's compiler may be at fault")
    }

    /// Says after `separator` what `check` would do, as in "looks for a race". It is empty if that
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
