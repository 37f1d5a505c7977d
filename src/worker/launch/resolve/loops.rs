//! What a plan settles of its case's loops: how often each may run, and when it ends.

use super::ReadNamed;
use super::plan::CasePlan;
use super::scope::Scope;
use crate::common::model::Finding;
use crate::worker::launch::types::Turn;
use crate::worker::values::expression::Condition;
use kernlit_parser::{Expr, Loop, Spanned};

/// How often a loop with `until` may run, unless it has a `max`.
const USUAL_MAX: u64 = 1000;

impl CasePlan<'_> {
    /// The value of `times`, or else the most that `until` may take.
    pub fn most_iterations(&self, repeated: &Loop) -> Result<u64, Finding> {
        let Some(count) = &repeated.count else {
            return Ok(USUAL_MAX);
        };
        let scope = self.launches[repeated.launches.start].planning();
        scope.count(count, "the number of iterations", 1)
    }

    /// The condition that ends the loop after this iteration, if it has one. It sees the sizes and
    /// the values of the loop's last launch.
    pub fn until(
        &self,
        repeated: &Loop,
        iteration: u64,
        read: ReadNamed,
    ) -> Result<Option<Condition>, Finding> {
        self.with_until(repeated, iteration, read, |until, scope| {
            Condition::new(until, scope).map(Some)
        })
    }

    /// Does `work` with the loop's `until` and the names that it sees, if the loop has one.
    pub(super) fn with_until<T>(
        &self,
        repeated: &Loop,
        iteration: u64,
        read: ReadNamed,
        work: impl FnOnce(&Expr, &Scope) -> Result<Option<T>, Finding>,
    ) -> Result<Option<T>, Finding> {
        let Some(until) = &repeated.until else {
            return Ok(None);
        };
        let turn = Turn {
            iteration,
            ..Turn::only(repeated.launches.end - 1)
        };
        self.in_scope(turn, read, |mut scope| {
            scope.is_for_until = true;
            work(until, &scope)
        })
    }

    /// Finds the mistakes that would otherwise show only once a loop is under way, or never.
    pub(super) fn check_loop(&self, repeated: &Loop) -> Result<(), Finding> {
        self.most_iterations(repeated)?;
        for &Spanned { value, span } in &repeated.swaps {
            let [first, second] = value.map(|buffer| {
                let extent = &self.named_extents[buffer];
                let declared = &self.context.case.buffers[buffer];
                let image = declared.image.as_ref();
                let format = image.map(|spec| (spec.kind, spec.order, spec.channel_type));
                (&extent.layout.ty, extent.along, format, declared.flag)
            });
            if first != second {
                let message = "buffers that change places must have the same type and size, and the same flag";
                return Err(Finding::mistake(span, message));
            }
        }
        Ok(())
    }
}
