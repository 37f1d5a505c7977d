//! Goes through a case's launches and loops in the order in which they run.

use super::launch;
use super::named::NamedContents;
use crate::common::model::transcript::{
    Omission, TranscribedBuffer, TranscribedIteration, TranscribedLaunch, TranscribedProgram,
    TranscribedStage, Transcript,
};
use crate::common::model::{Fill, Finding, SkipReason};
use crate::worker::case::CaseRunner;
use crate::worker::launch::check;
use crate::worker::launch::resolve::{self, CaseContext, CasePlan};
use crate::worker::launch::types::{Resolved, Turn};
use crate::worker::values::array::Array;
use crate::worker::values::expression::Storage;
use itertools::Itertools;
use kernlit_parser::{Expr, ExprKind, Loop, Moment};
use std::cell::{Cell, RefCell};

/// A loop whose iterations differ is written out, up to so many of them.
const MAX_WRITTEN_ITERATIONS: usize = 10_000;

pub struct Walk<'r, 'a> {
    context: CaseContext<'a>,
    plan: &'r CasePlan<'a>,
    programs: &'r [TranscribedProgram],
    named: RefCell<NamedContents<'r, 'a>>,
    /// Whether a formula has read a named buffer since this was last cleared.
    has_read_named: Cell<bool>,
    transcript: Transcript,
}

impl<'r, 'a> Walk<'r, 'a> {
    /// The transcript without its programs, and whether it depends on what the device left. Any
    /// launch that must run does so with this `fill`.
    pub fn through(
        context: CaseContext<'a>,
        plan: &'r CasePlan<'a>,
        programs: &'r [TranscribedProgram],
        runner: Option<&'r CaseRunner<'r>>,
        fill: Fill,
    ) -> Result<(Transcript, bool), Finding> {
        let (case, mut transcript) = (context.case, Transcript::default());
        for (index, buffer) in case.buffers.iter().enumerate() {
            transcript.buffers.push(TranscribedBuffer {
                name: buffer.name.value.clone(),
                flag: buffer.flag,
                memory: launch::memory(&plan.named_buffer(index)?),
            });
        }
        let initial =
            (transcript.buffers.iter()).map(|it| Some(it.memory.contents.as_ref()?.to_vec()));
        let mut walk = Walk {
            context,
            plan,
            programs,
            named: NamedContents::new(runner, plan, fill, initial).into(),
            has_read_named: Cell::new(false),
            transcript,
        };
        let mut next = 0;
        while next < case.launches.len() {
            let repeated = case.loops.iter().find(|it| it.launches.start == next);
            let stage = match repeated {
                Some(repeated) => walk.of_loop(repeated)?,
                None => walk.of_one_launch(next)?,
            };
            walk.transcript.stages.push(stage);
            next = repeated.map_or(next + 1, |repeated| repeated.launches.end);
        }
        Ok((walk.transcript, walk.named.into_inner().has_read_device))
    }

    fn of_one_launch(&mut self, number: usize) -> Result<TranscribedStage, Finding> {
        let (launch, _) = self.launch(Turn::only(number))?;
        Ok(TranscribedStage {
            is_loop: false,
            iterations: vec![TranscribedIteration {
                repeats: 1,
                launches: vec![launch],
                is_checked: true,
                until: None,
            }],
            most: 1,
            count: Some(1),
            swaps: Vec::new(),
        })
    }

    fn of_loop(&mut self, repeated: &Loop) -> Result<TranscribedStage, Finding> {
        let most = self.plan.most_iterations(repeated)?;
        let mut stage = TranscribedStage {
            is_loop: true,
            iterations: Vec::new(),
            most,
            count: Some(most),
            swaps: repeated.swaps.iter().map(|swap| swap.value).collect(),
        };
        let has_until = repeated.until.is_some();
        let follows_iteration = (repeated.launches.clone())
            .any(|it| self.plan.follows_iteration(it))
            || (repeated.until.iter()).any(|until| until.mentions(&resolve::is_iteration));
        let mut number = 0;
        while number < most {
            if stage.iterations.len() == MAX_WRITTEN_ITERATIONS {
                let most = MAX_WRITTEN_ITERATIONS;
                let reason = format!("the loop has more than {most} iterations that differ");
                return Err(SkipReason(reason).into());
            }
            if number > 0 {
                self.named.get_mut().add_swaps(&stage.swaps);
            }
            self.has_read_named.set(false);
            let is_checked = has_until || number + 1 == most;
            let (mut iteration, resolved) = self.iteration(repeated, number, is_checked)?;
            let is_alike = !follows_iteration && !self.has_read_named.get();
            if is_alike {
                iteration.repeats = most - number - u64::from(!is_checked);
            }
            let repeats = iteration.repeats;
            stage.iterations.push(iteration);
            let named = self.named.get_mut();
            if !has_until || (is_alike && !named.has_device()) {
                named.add_repeats(&resolved, &stage.swaps, repeats - 1);
                // Without a device, nothing tells when `until` holds.
                stage.count = (!has_until).then_some(most);
            } else {
                for done in number + 1..=number + repeats {
                    if self.holds_until(repeated, done - 1)? {
                        stage.count = Some(done);
                        return Ok(stage);
                    }
                    self.named.get_mut().add_repeats(
                        &resolved,
                        &stage.swaps,
                        (done < number + repeats).into(),
                    );
                }
            }
            number += repeats;
        }
        Ok(stage)
    }

    fn iteration(
        &mut self,
        repeated: &Loop,
        iteration: u64,
        mut is_checked: bool,
    ) -> Result<(TranscribedIteration, Vec<Resolved<'a>>), Finding> {
        let (mut launches, mut all_resolved) = (Vec::new(), Vec::new());
        for launch in repeated.launches.clone() {
            let mut turn = Turn {
                launch,
                iteration,
                is_checked,
            };
            // A formula need only make sense in the last iteration.
            let (transcribed, resolved) = match self.launch(turn) {
                Err(Finding::Mistake(_)) if is_checked && repeated.until.is_some() => {
                    (is_checked, turn.is_checked) = (false, false);
                    self.launch(turn)?
                }
                other => other?,
            };
            launches.push(transcribed);
            all_resolved.push(resolved);
        }
        let mut until = None;
        if let Some(written) = &repeated.until {
            let read = |buffer| self.named.borrow_mut().read_device(buffer);
            self.plan.until(repeated, iteration, &read)?;
            until = self.plan.until_in_c(repeated, iteration, &read)?;
            if until.is_none() {
                return Err(Finding::mistake(
                    written.span,
                    "C has no form of this `until`",
                ));
            }
        }
        let transcribed = TranscribedIteration {
            repeats: 1,
            launches,
            is_checked,
            until,
        };
        Ok((transcribed, all_resolved))
    }

    fn holds_until(&self, repeated: &Loop, iteration: u64) -> Result<bool, Finding> {
        let read = |buffer| self.named.borrow_mut().read_device(buffer);
        let Some(until) = self.plan.until(repeated, iteration, &read)? else {
            return Ok(false);
        };
        let mut finals = Vec::new();
        for wanted in until.finals() {
            let Storage::Named(buffer) = wanted.place else {
                unreachable!("`until` reads only named buffers")
            };
            let (layout, bytes) = (wanted.layout.clone(), read(buffer)?);
            finals.push(check::final_values(
                Array { layout, bytes },
                Default::default(),
            ));
        }
        Ok(until.evaluate(finals).unmet.is_none())
    }

    fn launch(&mut self, turn: Turn) -> Result<(TranscribedLaunch, Resolved<'a>), Finding> {
        let case = self.context.case;
        let written = &case.launches[turn.launch];
        let has_formula_that_reads = written.expressions().any(reads_before_launch);
        let read = |buffer: usize| {
            if !has_formula_that_reads {
                // Only `unchanged` or `unwritten` asks, and a transcript has no values for those.
                let memory = &self.transcript.buffers[buffer].memory;
                return Ok(vec![0; memory.length() as usize * memory.ty.size()]);
            }
            self.has_read_named.set(true);
            self.named.borrow_mut().read(buffer)
        };
        let resolved = self.plan.resolve(turn, &read)?;
        let program = super::program_number(case, written);
        let has_variables = self.programs[program].has_variables;
        let mut omissions = launch::omissions(self.context, &resolved, has_variables)?;
        let mut transcribed = launch::of(&resolved, program, turn.is_checked);
        for check in written.checks.iter().filter(|_| turn.is_checked) {
            match self.plan.check_in_c(check, turn, &read)? {
                Some(condition) => transcribed.checks.push(condition),
                None => omissions.push(Omission::Condition(check.span)),
            }
        }
        for omission in omissions {
            if !self.transcript.omissions.iter().contains(&omission) {
                self.transcript.omissions.push(omission);
            }
        }
        let named = self.named.get_mut();
        transcribed.premises = std::mem::take(&mut named.premises);
        let mut with_until = case.loops.iter().filter(|it| it.until.is_some());
        let is_compared = !with_until.any(|it| it.launches.contains(&turn.launch));
        named.add_launch(resolved.clone(), is_compared);
        Ok((transcribed, resolved))
    }
}

/// Whether any part of `expr` reads an argument or a named buffer as it is before the launch.
fn reads_before_launch(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Read(read) if read.moment == Moment::Before)
        || expr.kind.operands().into_iter().any(reads_before_launch)
}
