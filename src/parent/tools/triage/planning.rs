//! Chooses the next experiments from what the earlier ones have shown.

use super::experiment::{Method, OWN, Plan};
use super::inquiry::{Inquiry, knows_groups};
use super::run_end::RunEnd;
use super::sanitizing::Standing;
use itertools::Itertools;

impl Inquiry<'_> {
    /// They do not depend on each other. There are none once the inquiry is over.
    pub fn next_plans(&self) -> Vec<Plan> {
        if self.end == RunEnd::Inconclusive {
            return Vec::new();
        }
        let stages = [
            Self::on_each_side,
            |inquiry: &Self| {
                Vec::from_iter(inquiry.next_scan().filter(|_| inquiry.case.number > 0))
            },
            Self::at_local_sizes,
            Self::with_slack,
        ];
        for stage in stages {
            let mut plans = stage(self);
            plans.retain(|plan| self.find(plan).is_none());
            if !plans.is_empty() {
                return plans;
            }
        }
        Vec::new()
    }

    fn on_each_side(&self) -> Vec<Plan> {
        let sides = self.usable_sides();
        let mut plans = Vec::from_iter(sides.map(|side| self.plan(side, Method::Plain)));
        if self.case.number > 0 && !self.end.is_of_compiler() {
            plans.push(self.plan(OWN, Method::Sanitized));
        }
        if !self.end.has_finished() && !matches!(self.end, RunEnd::Hang | RunEnd::Checked) {
            plans.push(self.plan(OWN, Method::Empty));
        }
        plans
    }

    fn is_settled(&self) -> bool {
        matches!(self.standing(), Standing::Faulty(_))
            || self.again().is_none_or(|run| run.end != self.end)
    }

    /// The smallest size, one in the middle and the largest, if the test leaves the size open or
    /// the kernel cannot tell it.
    fn at_local_sizes(&self) -> Vec<Plan> {
        let Some(own) = self
            .plain(OWN, None)
            .and_then(|run| run.inspection.as_ref())
        else {
            return Vec::new();
        };
        let is_open = !knows_groups(own) || own.ranges.iter().all(|range| range.local.is_none());
        if !is_open || self.is_settled() || self.end.is_hang() {
            return Vec::new();
        }
        let plan = |size, method| Plan {
            side: OWN,
            size,
            method,
        };
        let Some(listed) = self.find(&plan(None, Method::ListSizes)) else {
            return vec![plan(None, Method::ListSizes)];
        };
        // A sweep ends with the driver's choice only if nothing in the case follows the size.
        let Some((last, sizes)) = listed.sizes.split_last() else {
            return Vec::new();
        };
        let mut sizes = Vec::from_iter(sizes.iter().filter(|_| last.shape.is_none()));
        sizes.retain(|size| own.ranges.iter().any(|range| range.local != size.shape));
        let chosen = [0, sizes.len() / 2, sizes.len().saturating_sub(1)]
            .into_iter()
            .dedup();
        let chosen = chosen.filter_map(|index| sizes.get(index).copied().cloned());
        chosen.map(|size| plan(Some(size), Method::Plain)).collect()
    }

    fn with_slack(&self) -> Vec<Plan> {
        let is_needless = self.again().is_none_or(|run| run.end != self.end)
            || matches!(self.standing(), Standing::Faulty(run) if !self.is_accepted(run));
        let Some(bounds) = self.bounds().filter(|_| !is_needless) else {
            return Vec::new();
        };
        let slack = match self.widened(bounds.likely) {
            Some(run) if run.end != RunEnd::Pass => bounds.widest,
            _ => bounds.likely,
        };
        vec![self.plan(OWN, Method::Widened(slack))]
    }
}
