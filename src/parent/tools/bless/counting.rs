//! Finds the loops and branches that a refused case never ran.
//!
//! That takes another build, so no worker starts before a case has been refused.

use super::Tests;
use crate::common::model::PassChoice;
use crate::parent::client::{Answer, Client, Order};
use crate::parent::session::Proposed;
use crate::parent::suite::{CaseOutline, Job};
use itertools::Itertools;
use kernlit_reports::coverage::{Branch, BranchKind, Coverage};
use std::convert::Infallible;

/// A refusal names at most this many branches.
const MAX_NAMED: usize = 3;

pub struct Counter<'a> {
    tests: &'a Tests<'a>,
    /// One for each device.
    clients: Vec<Client>,
}

impl<'a> Counter<'a> {
    pub fn new(tests: &'a Tests<'a>) -> Self {
        let client = |device| Client::new(device, tests.settings.worker_memory, tests.stop);
        let clients = tests.devices.iter().map(client).collect();
        Counter { tests, clients }
    }

    /// A line for each branch that the `run` of this case did not take. There are none if the
    /// program cannot be instrumented.
    pub fn missed_branches(
        &mut self,
        job: &Job,
        case: &CaseOutline,
        run: &Proposed,
    ) -> Vec<String> {
        let client = &mut self.clients[run.place.device];
        let mut order = Order::new(job, case, &client.device, &self.tests.settings.terms);
        order.point.clone_from(&run.point);
        order.instrumenting = PassChoice::Count.into();
        // Unlike `run`, this does not probe the case again.
        match client.ask::<Infallible>(&order) {
            Ok(Answer::Observed(observation)) => {
                let coverage = observation.outcome.coverage;
                likeliest_causes(&coverage.unwrap_or_default())
            }
            _ => Vec::new(),
        }
    }
}

/// Loops come first, and then the branches that are followed by a line that never ran.
fn likeliest_causes(coverage: &Coverage) -> Vec<String> {
    let rank = |&(file, branch): &(&str, &Branch)| {
        let mut later = coverage.files[file].lines.range(branch.line + 1..);
        let has_next_run = later.next().is_none_or(|(_, &count)| count > 0);
        (branch.kind != BranchKind::LoopBody, has_next_run)
    };
    let missed = coverage.missed_branches().sorted_by_key(rank);
    let lines = missed.map(|(file, branch)| format!("{file}:{}: {}", branch.line, branch.kind));
    lines.unique().take(MAX_NAMED).collect()
}
