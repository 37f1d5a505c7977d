//! Runs a case's launches once.
//!
//! Each launch is resolved only after the one before it has run, since its formulas may read what
//! that one left in a named buffer.

use super::reference;
use crate::common::model::protocol::Phase;
use crate::common::model::{CaseTimes, Finding, Round};
use crate::worker::program::BuiltProgram;
use crate::worker::trial::check::{self, Blessing, OutputCheck, RoundChecks};
use crate::worker::trial::resolve::{self, CaseContext, CasePlan};
use crate::worker::trial::run::{self, Memory, Target};
use crate::worker::trial::types::{Observed, Trial};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

/// All that the rounds of one case share.
pub struct RoundRunner<'r, 'a> {
    pub context: CaseContext<'a>,
    pub plan: &'r CasePlan<'a>,
    pub program: &'a BuiltProgram,
    pub blessing: Option<&'r Blessing<'a>>,
    pub announce: &'a dyn Fn(Phase),
    pub times: &'r RefCell<CaseTimes>,
}

impl<'a> RoundRunner<'_, 'a> {
    /// `before` is the round before this one. `may_repeat` says whether another could follow.
    pub fn run(
        &self,
        round: Round,
        before: Option<&RoundChecks>,
        may_repeat: bool,
    ) -> Result<RoundChecks, Finding> {
        let case = self.context.case;
        let named = self.make_named_buffers(round)?;
        let mut found = RoundChecks::default();
        for number in 0..case.launches.len() {
            if number > 0 {
                (self.announce)(Phase::Preparing);
            }
            let trial = self.resolve(number, round, &named)?;
            let observed = self.launch(&trial, &named)?;

            let start = Instant::now();
            let earlier = before.and_then(|before| before.launches.get(number));
            let earlier = earlier.map_or(&[][..], Vec::as_slice);
            let checks = check::check(&trial, observed, earlier, self.blessing)?;
            self.times.borrow_mut().comparing += start.elapsed();

            // Later launches would work on bad data, and a crash there would bury the cause.
            let is_over = !case.settings.expect_test_fail
                && checks.iter().any(|check| has_failed(check, may_repeat));
            found.launches.push(checks);
            if is_over {
                break;
            }
        }
        Ok(found)
    }

    fn make_named_buffers(&self, round: Round) -> Result<Vec<Rc<Memory>>, Finding> {
        let (device, guards) = (&self.program.device, self.context.point.guards);
        let mut named = Vec::new();
        for (index, buffer) in self.context.case.buffers.iter().enumerate() {
            let (new, span) = (self.plan.named_buffer(index)?, buffer.name.span);
            named.push(run::make_named(device, index, &new, span, guards, round)?);
        }
        Ok(named)
    }

    /// The trial of launch `number`, with the expectations that its reference kernels supply.
    fn resolve(
        &self,
        number: usize,
        round: Round,
        named: &[Rc<Memory>],
    ) -> Result<Trial<'a>, Finding> {
        let read = |buffer: usize| named[buffer].read(&self.program.device.context);
        let mut trial = self.plan.resolve(number, round, &read)?;
        while let Some(name) = reference::next_needed(&trial) {
            let supplier = resolve::reference_trial(self.context, &trial, name, &read)?;
            reference::supply(self.context, &mut trial, supplier, name, |it| {
                self.launch(it, named)
            })?;
            (self.announce)(Phase::Preparing);
        }
        Ok(trial)
    }

    fn launch(&self, trial: &Trial, named: &[Rc<Memory>]) -> Result<Observed, Finding> {
        let target = Target {
            device: &self.program.device,
            program: &self.program.program,
            named,
            announce: self.announce,
        };
        let observed = run::run(trial, &target)?;
        if let Observed::Finished { times, .. } = &observed {
            let mut total = self.times.borrow_mut();
            total.launching += times.whole;
            total.on_device += times.on_device;
        }
        Ok(observed)
    }
}

/// An output that is about to be blessed has not failed, nor has one that a later round may clear.
fn has_failed(check: &OutputCheck, may_repeat: bool) -> bool {
    let is_blessed = check.proposal.as_ref().is_some_and(|it| !it.is_refused());
    check.finding.is_some() && !is_blessed && !(check.is_in_doubt && may_repeat)
}
