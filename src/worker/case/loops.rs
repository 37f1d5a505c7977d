//! Repeats the launches of a `[loop]`.
//!
//! Every iteration must stay within its buffers and leave its `const` inputs alone. Only the last
//! one's outputs are compared, so an iteration that may prove to be the last is kept until that is
//! known.

use super::runs::{DeviceRuns, Ran, RunState};
use crate::common::model::{ConditionFault, Finding, UnmetCondition};
use crate::worker::trial::check;
use crate::worker::trial::types::Turn;
use crate::worker::values::array::Array;
use crate::worker::values::expression::{FinalValues, Place};
use kernlit_parser::Loop;
use std::rc::Rc;

/// One iteration that has run.
struct Iteration<'a> {
    launches: Vec<Ran<'a>>,
    /// A mistake in what is expected of it, which counts only if it is the last.
    mistake: Option<Finding>,
}

impl<'a> DeviceRuns<'_, 'a> {
    /// Where the last run stopped, if an error ended it within a loop.
    pub fn unfinished_loop(&self) -> Option<Finding> {
        let (span, iteration) = self.in_loop?;
        Some(Finding::InIteration { span, iteration })
    }

    pub(super) fn run_loop(
        &mut self,
        repeated: &Loop,
        state: &mut RunState<'_, 'a>,
    ) -> Result<(), Finding> {
        let most = self.plan.most_iterations(repeated)?;
        let mut iteration = 0;
        let last = loop {
            self.in_loop = Some((repeated.span, iteration));
            let is_at_most = iteration + 1 == most;
            let may_be_last = is_at_most || repeated.until.is_some();
            let ran = self.run_iteration(repeated, iteration, may_be_last, state)?;
            match self.unmet_until(repeated, iteration, state)? {
                None if may_be_last => break ran,
                Some(until) if is_at_most => {
                    self.in_loop = None;
                    let (iterations, until) = (most, until.into());
                    return Err(Finding::LoopUnfinished { iterations, until });
                }
                _ => {}
            }
            for launch in ran.launches {
                self.pass_over(launch);
            }
            for swap in &repeated.swaps {
                state.named.swap(swap.value);
            }
            iteration += 1;
        };
        if let Some(mistake) = last.mistake {
            return Err(mistake);
        }
        for launch in last.launches {
            self.check(launch, state)?;
        }
        self.in_loop = None;
        Ok(())
    }

    fn run_iteration(
        &mut self,
        repeated: &Loop,
        iteration: u64,
        is_checked: bool,
        state: &mut RunState<'_, 'a>,
    ) -> Result<Iteration<'a>, Finding> {
        let (mut launches, mut mistake) = (Vec::new(), None);
        for launch in repeated.launches.clone() {
            let mut turn = Turn {
                launch,
                iteration,
                is_checked: is_checked && mistake.is_none(),
            };
            // A formula such as `x[iteration - 1]` need only make sense in the last iteration.
            let ran = match self.launch(turn, state) {
                Err(found @ Finding::Mistake(_)) if turn.is_checked => {
                    (mistake, turn.is_checked) = (Some(found), false);
                    self.launch(turn, state)?
                }
                other => other?,
            };
            check::require_sound(&ran.trial, &ran.observed)?;
            launches.push(ran);
        }
        Ok(Iteration { launches, mistake })
    }

    /// Why the loop's `until` does not hold after this iteration. It is `None` if it has none.
    fn unmet_until(
        &self,
        repeated: &Loop,
        iteration: u64,
        state: &RunState,
    ) -> Result<Option<UnmetCondition>, Finding> {
        let read = |buffer: usize| state.named.memories[buffer].read(&self.runner.device.context);
        let Some(until) = self.plan.until(repeated, iteration, &read)? else {
            return Ok(None);
        };
        let mut finals = Vec::new();
        for wanted in until.finals() {
            let Place::Named(buffer) = wanted.place else {
                unreachable!("`until` reads only named buffers")
            };
            let (layout, bytes) = (wanted.layout.clone(), read(buffer)?);
            finals.push(Rc::new(FinalValues {
                array: Array { layout, bytes },
                // The loop then ends otherwise with another fill, and the rounds show that.
                is_unwritten: Box::new(|_| false),
            }));
        }
        match until.evaluate(finals).unmet {
            Some(UnmetCondition {
                fault: Some(ConditionFault::Undefined(why)),
                span,
                ..
            }) => Err(Finding::mistake(span, why)),
            unmet => Ok(unmet),
        }
    }
}
