//! Repeats the launches of a `[loop]`.
//!
//! Every iteration must stay within its buffers and leave its `const` inputs alone. Only the last
//! one's outputs are compared, so an iteration that may prove to be the last is kept until that is
//! known.

use super::runs::{DeviceRuns, Ran, RunState};
use crate::common::model::{ConditionFault, Finding, InputChange, UnmetCondition};
use crate::worker::launch::check::{self, OutputCheck};
use crate::worker::launch::types::Turn;
use crate::worker::values::array::Array;
use crate::worker::values::compare::{Blank, Unwritten};
use crate::worker::values::expression::{Condition, FinalValues, Storage};
use kernlit_parser::Loop;
use std::rc::Rc;

/// A condition, with the values of its finals.
type Until = (Condition, Vec<Rc<FinalValues>>);

/// One iteration that has run.
struct Iteration<'a> {
    launches: Vec<Ran<'a>>,
    /// A mistake in what is expected of it, which counts only if it is the last.
    mistake: Option<Finding>,
    changed_inputs: Vec<InputChange>,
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
        state: &mut RunState<'a>,
    ) -> Result<(), Finding> {
        let most = self.plan.most_iterations(repeated)?;
        state.named.before_loop = Some(state.named.read_all(&self.runner.device.context)?);
        let mut changed_inputs: Vec<InputChange> = Vec::new();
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
            for change in ran.changed_inputs {
                if changed_inputs.iter().all(|known| known.span != change.span) {
                    changed_inputs.push(change);
                }
            }
            for launch in ran.launches {
                self.keep(launch.resolved, launch.kept_for);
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
        let until = self.check_until(repeated, iteration, state)?;
        let of_last = state
            .found
            .launches
            .last_mut()
            .expect("a loop has a launch");
        of_last.outputs.extend(until);
        of_last.changed_inputs.extend(changed_inputs);
        (self.in_loop, state.named.before_loop) = (None, None);
        Ok(())
    }

    fn run_iteration(
        &mut self,
        repeated: &Loop,
        iteration: u64,
        is_checked: bool,
        state: &mut RunState<'a>,
    ) -> Result<Iteration<'a>, Finding> {
        let (mut launches, mut mistake, mut changed_inputs) = (Vec::new(), None, Vec::new());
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
            changed_inputs.extend(check::require_sound(&ran.resolved, &ran.observed)?);
            launches.push(ran);
        }
        Ok(Iteration {
            launches,
            mistake,
            changed_inputs,
        })
    }

    /// The loop's `until`, if it has one, and the buffers that this reads. `unwritten` is given each
    /// one's index and values.
    fn until(
        &self,
        repeated: &Loop,
        iteration: u64,
        state: &RunState,
        mut unwritten: impl FnMut(usize, &Array) -> Unwritten,
    ) -> Result<Option<Until>, Finding> {
        let read = |buffer: usize| state.named.memories[buffer].read(&self.runner.device.context);
        let Some(until) = self.plan.until(repeated, iteration, &read)? else {
            return Ok(None);
        };
        let mut finals = Vec::new();
        for wanted in until.finals() {
            let Storage::Named(buffer) = wanted.place else {
                unreachable!("`until` reads only named buffers")
            };
            let (layout, bytes) = (wanted.layout.clone(), read(buffer)?);
            let array = Array { layout, bytes };
            let unwritten = unwritten(buffer, &array);
            finals.push(check::final_values(array, unwritten));
        }
        Ok(Some((until, finals)))
    }

    /// Looks whether the `until` that has ended the loop did so on a value that nothing wrote.
    fn check_until(
        &self,
        repeated: &Loop,
        iteration: u64,
        state: &RunState,
    ) -> Result<Option<OutputCheck>, Finding> {
        let mut history = self.unwritten_at_end.borrow_mut();
        let until = self.until(repeated, iteration, state, |buffer, array| {
            let Some((_, fill)) = state.named.blanks[buffer] else {
                return Unwritten::default();
            };
            let key = (repeated.span, buffer);
            let found = Unwritten::find(array, Blank::Plain(fill), None, history.get(&key));
            history.insert(key, found.clone());
            found
        })?;
        Ok(until.map(|(until, finals)| check::check_until(&until, finals)))
    }

    /// Why the loop's `until` does not hold after this iteration. It is `None` if it has none.
    fn unmet_until(
        &self,
        repeated: &Loop,
        iteration: u64,
        state: &RunState,
    ) -> Result<Option<UnmetCondition>, Finding> {
        let until = self.until(repeated, iteration, state, |_, _| Unwritten::default())?;
        match until.and_then(|(until, finals)| until.evaluate(finals).unmet) {
            Some(UnmetCondition {
                fault: Some(ConditionFault::Undefined(why)),
                span,
                ..
            }) => Err(Finding::mistake(span, why)),
            unmet => Ok(unmet),
        }
    }
}
