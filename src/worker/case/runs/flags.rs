//! Gathers the flags that a case's launches break, and runs the extra launches that show some.

use super::DeviceRuns;
use crate::common::model::protocol::Phase;
use crate::common::model::{BrokenFlag, Fill, Finding, OutputUse};
use crate::common::sys;
use crate::worker::launch::fills::Fills;
use crate::worker::launch::run::{self, RunKind, Venue};
use crate::worker::launch::types::Resolved;

impl DeviceRuns<'_, '_> {
    /// A run that only saves its outputs is not held to the flags.
    fn checks_flags(&self) -> bool {
        !matches!(self.context.point.outputs, OutputUse::Saved(_))
    }

    pub(super) fn note_flags(&mut self, found: Vec<BrokenFlag>) {
        for broken in found {
            let mut known = self.broken_flags.iter();
            let is_known =
                known.any(|own| (own.span, &own.kernel) == (broken.span, &broken.kernel));
            if self.checks_flags() && !is_known {
                self.broken_flags.push(broken);
            }
        }
    }

    /// Whether launch `number` is to run on copies too. A new instance of its program would lack
    /// what earlier launches have left in the program's variables.
    pub(super) fn can_try_other_data(&self, number: usize) -> bool {
        self.kind == RunKind::First
            && self.instrumented.is_empty()
            && self.checks_flags()
            && (number == 0 || !self.runner.programs[number].built.has_variables)
    }

    /// Runs a launch that is on copies, and gives its finals. What it prints does not count. The
    /// fill is zeros, with which a kernel that strays into a guard goes no further astray.
    pub(super) fn launch_aside(
        &mut self,
        copy: &Resolved,
        kind: RunKind,
    ) -> Result<Vec<Vec<u8>>, Finding> {
        (self.runner.announce)(Phase::NextRound);
        let instance = self.new_instance(copy.launch)?;
        let venue = Venue {
            kind,
            ..self.venue(&instance, &[])
        };
        let fills = Fills::everywhere(Fill::Zero);
        let launched = sys::without_stdout(|| run::run(copy, &fills, &venue))?;
        Ok(self.observe(launched)?.finals)
    }
}
