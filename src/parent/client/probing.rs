//! Has a case probed whose outputs are about to be blessed.
//!
//! That is an order of its own, so that a crash or a hang with other inputs costs only the worker,
//! and never the case's result.

use super::{Care, Client, NoReply, Order};
use crate::common::model::{Expected, Outcome, OutputUse};
use log::debug;
use std::time::Duration;

/// A run with other inputs counts as hung after this time, and this many times what the case took.
const LEAST_LIMIT: Duration = Duration::from_secs(5);
const MAX_SLOWDOWN: u32 = 10;

impl Client {
    /// Completes the weakness in the `outcome` of `order`, if that proposes something to write.
    pub(super) fn probe(&mut self, order: &Order, outcome: &mut Outcome) -> Result<(), NoReply> {
        let has_changes = outcome.proposals.iter().any(|one| one.is_to_be_written());
        // The worker does not see what is printed, and that may follow the inputs.
        let expects_lines = !order.case.settings.expect_stdout.is_empty();
        if !has_changes || expects_lines || outcome.weakness.emptiness.is_some() {
            return Ok(());
        }
        let mut probe = order.clone();
        (probe.point.expected, probe.point.outputs) = (Expected::Nothing, OutputUse::Probed);
        if !matches!(probe.care, Care::Hasty(_)) {
            let times = outcome.times;
            let taken = times.preparing + times.launching + times.comparing;
            probe.care = Care::Hasty(LEAST_LIMIT + taken * MAX_SLOWDOWN);
        }
        let probed = self.run(&probe)?.outcome;
        outcome.weakness = probed.weakness;
        if let Some(finding) = probed.findings.first() {
            debug!("{}: with other inputs: {finding:?}", order.case.id);
            outcome.weakness.is_cut_short = true;
        }
        Ok(())
    }
}
