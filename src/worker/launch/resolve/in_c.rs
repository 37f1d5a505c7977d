//! Gives a plan's conditions in C, for a transcript. Each is `None` if C has no form of it.

use super::ReadNamed;
use super::plan::CasePlan;
use crate::common::model::Finding;
use crate::common::model::transcript::ConditionInC;
use crate::worker::launch::types::Turn;
use crate::worker::values::expression::condition_in_c;
use kernlit_parser::{Expr, Loop};

impl CasePlan<'_> {
    pub fn check_in_c(
        &self,
        check: &Expr,
        turn: Turn,
        read: ReadNamed,
    ) -> Result<Option<ConditionInC>, Finding> {
        self.in_scope(turn, read, |scope| Ok(condition_in_c(check, &scope)))
    }

    pub fn until_in_c(
        &self,
        repeated: &Loop,
        iteration: u64,
        read: ReadNamed,
    ) -> Result<Option<ConditionInC>, Finding> {
        self.with_until(repeated, iteration, read, |until, scope| {
            Ok(condition_in_c(until, scope))
        })
    }
}
