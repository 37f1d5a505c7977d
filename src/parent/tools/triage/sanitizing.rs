//! Decides on which sides the sanitizer runs, and what its runs come to together.
//!
//! An instrumented program goes through the driver's compiler like any other. So a finding counts
//! once a second side has it too, and a clean run clears the kernel only on a side where it passes.

use super::experiment::{Experiment, Method, OWN, Plan, UNOPTIMISED};
use super::inquiry::Inquiry;
use super::run_end::RunEnd;
use crate::common::model::{Finding, NotSanitized, Warning};
use itertools::Itertools;
use kernlit_parser::Check;

/// How one run under the sanitizer has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scan {
    Found,
    /// It has found nothing, and the instrumented kernels have given the expected values.
    CleanAndRight,
    Clean,
    Unfinished,
}

/// What all such runs say of the kernel.
pub enum Standing<'a> {
    /// The experiment has the finding.
    Faulty(&'a Experiment),
    /// Other sides are clean, and nothing tells which is right.
    Disputed(&'a Experiment),
    Clean,
    Unchecked,
}

impl Scan {
    pub fn of(run: &Experiment) -> Self {
        let differs = |warning: &Warning| matches!(warning, Warning::InstrumentedDiffers(_));
        match run.outcome.findings.first() {
            None if run.outcome.warnings.iter().any(differs) => Scan::Clean,
            None => Scan::CleanAndRight,
            Some(Finding::Sanitizer(_) | Finding::SharedImage(_)) => Scan::Found,
            // Such a failure ends a run early, but all before it was checked.
            Some(Finding::NotSanitized(NotSanitized::Stopped(finding)))
                if matches!(
                    **finding,
                    Finding::Overwritten(_) | Finding::LoopUnfinished { .. }
                ) =>
            {
                Scan::Clean
            }
            Some(_) => Scan::Unfinished,
        }
    }

    pub fn is_clean(self) -> bool {
        matches!(self, Scan::Clean | Scan::CleanAndRight)
    }
}

impl Inquiry<'_> {
    pub fn scans(&self) -> impl Iterator<Item = &Experiment> {
        (self.done.iter()).filter(|run| run.plan.method == Method::Sanitized)
    }

    /// The run under the sanitizer that goes with the `plain` one.
    pub fn scan_of(&self, plain: &Experiment) -> Option<&Experiment> {
        self.find(&sanitized(plain))
    }

    pub fn is_cleared(&self, plain: &Experiment) -> bool {
        self.scan_of(plain).map(Scan::of) == Some(Scan::CleanAndRight)
    }

    pub fn standing(&self) -> Standing<'_> {
        let with = |wanted: fn(Scan) -> bool| self.scans().filter(move |run| wanted(Scan::of(run)));
        let found = Vec::from_iter(with(|scan| scan == Scan::Found));
        let clean = Vec::from_iter(with(Scan::is_clean));
        let Some(&first) = found.first() else {
            return match clean.is_empty() {
                true => Standing::Unchecked,
                false => Standing::Clean,
            };
        };
        let plain_of = |run: &Experiment| self.plain(run.plan.side, run.plan.size.as_ref());
        // A side that did other work says nothing against the finding.
        let objectors = Vec::from_iter(clean.into_iter().filter(|run| {
            let pair = plain_of(first).zip(plain_of(run));
            pair.is_some_and(|(ours, theirs)| self.differences(ours, theirs).is_empty())
        }));
        let devices = |runs: &[&Experiment]| {
            let all = runs.iter().map(|run| self.sides[run.plan.side].client);
            all.unique().count()
        };
        // An address may be aligned by luck, and a liberty may hide a finding too.
        let is_by_luck = first.outcome.findings.iter().any(|finding| {
            matches!(finding, Finding::Sanitizer(own) if own.fault.problem.check() == Check::Align)
        });
        if objectors.is_empty() || devices(&found) > 1 || is_by_luck || self.has_liberties() {
            return Standing::Faulty(first);
        }
        let is_only_optimised = first.plan.side == OWN
            && (objectors.iter())
                .any(|run| run.plan.side == UNOPTIMISED && Scan::of(run) == Scan::CleanAndRight);
        match is_only_optimised || devices(&objectors) > 1 {
            true => Standing::Clean,
            false => Standing::Disputed(first),
        }
    }

    /// One more side for the sanitizer, if another could change what is known.
    pub fn next_scan(&self) -> Option<Plan> {
        let finished = self.others().filter(|run| run.end.has_finished());
        // Another device is the better second opinion.
        let finished = finished.sorted_by_key(|run| self.is_on_own_device(run));
        let has_ended = |run: &&Experiment| Scan::of(run) != Scan::Unfinished;
        let ended = Vec::from_iter(self.scans().filter(has_ended));
        let candidates = match self.standing() {
            Standing::Faulty(_) if ended.len() > 1 => return None,
            // Where no side shows anything better, a second finding would change nothing.
            Standing::Faulty(_) if self.passes().next().is_none() => return None,
            Standing::Faulty(_) | Standing::Disputed(_) => finished.collect(),
            Standing::Clean | Standing::Unchecked if self.witnesses().next().is_some() => {
                if self.witnesses().any(|run| self.is_cleared(run)) {
                    return None;
                }
                self.witnesses().collect()
            }
            Standing::Clean => return None,
            Standing::Unchecked => {
                let crashed = self.others().filter(|run| run.end == RunEnd::Crash);
                Vec::from_iter(finished.chain(crashed))
            }
        };
        let mut plans = candidates.into_iter().map(sanitized);
        plans.find(|plan| self.find(plan).is_none())
    }

    /// The runs that pass, and have done the same work as the one that fails.
    pub fn witnesses(&self) -> impl Iterator<Item = &Experiment> {
        let own = self.again();
        let did_the_same =
            move |run: &&Experiment| own.is_some_and(|own| self.differences(own, run).is_empty());
        let all = Vec::from_iter(self.passes().filter(did_the_same));
        // An optimiser may drop an endless loop, so a side without one is the better witness.
        let is_optimised = |run: &&Experiment| self.sides[run.plan.side].side.is_optimised;
        all.into_iter().sorted_by_key(is_optimised)
    }
}

fn sanitized(plain: &Experiment) -> Plan {
    Plan {
        method: Method::Sanitized,
        ..plain.plan.clone()
    }
}
