//! Finds out which of a case's `random` inputs its outputs follow.
//!
//! The draws and their number depend only on the case, so the answer is the same each time. A
//! run in which a kernel writes where it must not shows nothing about the outputs.

use super::CaseRunner;
use super::runs::DeviceRuns;
use super::snapshot::{Effect, KeptOutput, Snapshot};
use crate::common::model::{
    CaseTimes, Draw, Emptiness, Finding, Health, InputLine, Outcome, Point, Redrawn, StrayWrite,
    Weakness,
};
use crate::worker::launch::resolve::{CaseContext, CasePlan};
use itertools::Itertools;
use kernlit_parser::Span;

/// Each input is tried alone with these. Most outputs follow the first, and the ends of the range
/// move those that seldom change, such as a flag or a saturated value.
const FIRST_DRAWS: [Draw; 3] = [Draw::Seed(1), Draw::Level(0), Draw::Level(Draw::TOP_LEVEL)];

/// All inputs are tried together with these if an output holds one value throughout. They are few,
/// since a change that takes many draws to find is as unusual as one at an end of the range.
const ORDINARY_DRAWS: [Draw; 3] = [Draw::Seed(1), Draw::Seed(2), Draw::Seed(3)];

/// A case whose runs each take more [`Snapshot::effort`] than this gets only the first draws.
const MAX_SMALL_EFFORT: u128 = 1 << 20;

/// Gives an outcome with the case's weakness. An error is a finding of the case as it stands, or a
/// crash with other inputs.
pub fn probe<'a>(
    runner: &CaseRunner<'a>,
    context: CaseContext<'a>,
    plan: &CasePlan<'a>,
    times: &mut CaseTimes,
) -> Result<Outcome, Finding> {
    let (inputs, mut outcome) = (plan.redrawable_inputs(), Outcome::default());
    let usual = DeviceRuns::new(runner, context, plan, None, times).run_for_snapshot()?;
    if usual.is_all_nan() {
        outcome.weakness.emptiness = Some(Emptiness::AllNan);
        return Ok(outcome);
    }
    if inputs.is_empty() {
        return Ok(outcome);
    }
    let mut prober = Prober {
        runner,
        context,
        times,
        effects: vec![Effect::None; inputs.len()],
        changes: vec![ChangedBy::Nothing; usual.outputs.len()],
        stray_write: None,
        usual,
        inputs,
    };
    match prober.try_all() {
        Ok(()) => {}
        // The worker cannot go on, but the write must not save a case that has shown nothing.
        Err(far @ Finding::OutOfBounds(_)) => outcome.findings.push(far),
        Err(finding) => return Err(finding),
    }
    outcome.weakness = prober.weakness(!outcome.findings.is_empty());
    Ok(outcome)
}

struct Prober<'r, 'a> {
    runner: &'r CaseRunner<'a>,
    context: CaseContext<'a>,
    times: &'r mut CaseTimes,
    /// The outputs with the inputs as the test gives them.
    usual: Snapshot,
    inputs: Vec<InputLine>,
    /// For each input, the most that it has been seen to do.
    effects: Vec<Effect>,
    /// For each output, the most ordinary draw that has changed it.
    changes: Vec<ChangedBy>,
    stray_write: Option<StrayWrite>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ChangedBy {
    Nothing,
    Level,
    Seed,
}

impl Prober<'_, '_> {
    fn try_all(&mut self) -> Result<(), Finding> {
        let mut later_draws = Vec::new();
        if self.usual.effort <= MAX_SMALL_EFFORT {
            for number in 1..Draw::TOP_LEVEL {
                later_draws.extend([Draw::Seed(u64::from(number) + 1), Draw::Level(number)]);
            }
        }
        self.try_each(FIRST_DRAWS[0])?;
        let all = Vec::from_iter(0..self.inputs.len());
        for draw in ORDINARY_DRAWS {
            let may_be_constant = |(output, by): (&KeptOutput, ChangedBy)| {
                by < ChangedBy::Seed
                    && output.has_several_elements()
                    && output.is_uniform_where_changed()
            };
            if self.outputs().any(may_be_constant) && self.effect_of(&all, draw)? == Effect::Worked
            {
                self.try_together(draw)?;
            }
        }
        for &draw in &FIRST_DRAWS[1..] {
            self.try_each(draw)?;
        }
        for draw in FIRST_DRAWS.into_iter().chain(later_draws) {
            self.try_together(draw)?;
        }
        Ok(())
    }

    /// Each output that is checked, with what has changed it.
    fn outputs(&self) -> impl Iterator<Item = (&KeptOutput, ChangedBy)> {
        let all = self.usual.outputs.iter().zip(self.changes.iter().copied());
        all.filter(|(output, _)| output.is_checked())
    }

    /// Those with several elements that are all alike, and that no random values have changed.
    fn constant_outputs(&self) -> impl Iterator<Item = &KeptOutput> {
        let unchanged = self.outputs().filter(|(_, by)| *by < ChangedBy::Seed);
        let unchanged = unchanged.map(|(output, _)| output);
        unchanged.filter(|output| output.has_several_elements() && output.is_uniform())
    }

    /// A single element, such as a flag, may rightly change only at an end of the range.
    fn has_only_constant_outputs(&self) -> bool {
        let is_constant = |(output, by): (&KeptOutput, ChangedBy)| match by {
            ChangedBy::Seed => false,
            ChangedBy::Level if !output.has_several_elements() => output.is_all_nan(),
            ChangedBy::Level if output.has_one_changed_element() => false,
            _ => output.is_uniform_where_changed(),
        };
        self.outputs().any(|(_, by)| by == ChangedBy::Level) && self.outputs().all(is_constant)
    }

    /// The least effect that settles an input. One that a kernel has worked on settles the case.
    fn wanted(&self) -> Effect {
        match self.effects.contains(&Effect::Worked) {
            true => Effect::Untouched,
            false => Effect::Worked,
        }
    }

    /// The indices of the inputs that are not settled.
    fn open(&self) -> Vec<usize> {
        let (effects, wanted) = (self.effects.iter(), self.wanted());
        effects.positions(|&effect| effect < wanted).collect()
    }

    fn try_each(&mut self, draw: Draw) -> Result<(), Finding> {
        for input in self.open() {
            let effect = self.effect_of(&[input], draw)?;
            self.effects[input] = self.effects[input].max(effect);
        }
        Ok(())
    }

    /// It takes one run to show that none of the open inputs has an effect.
    fn try_together(&mut self, draw: Draw) -> Result<(), Finding> {
        let (open, wanted) = (self.open(), self.wanted());
        let has_been_tried = open.len() == 1 && FIRST_DRAWS.contains(&draw);
        if open.is_empty() || has_been_tried {
            return Ok(());
        }
        let effect = self.effect_of(&open, draw)?;
        // One input that leads to a stray write must not hide what the others do.
        if effect < wanted && effect != Effect::Unknown {
            return Ok(());
        }
        self.try_each(draw)?;
        // Some outputs change only with several inputs, as a test for equality does.
        if effect >= wanted && open.iter().all(|&input| self.effects[input] < wanted) {
            for input in open {
                self.effects[input] = effect;
            }
        }
        Ok(())
    }

    /// Runs the case with other values for the inputs with these indices.
    fn effect_of(&mut self, inputs: &[usize], draw: Draw) -> Result<Effect, Finding> {
        let inputs: Vec<Span> = inputs.iter().map(|&at| self.inputs[at].span).collect();
        let point = &Point {
            redrawn: Some(Redrawn { inputs, draw }),
            ..self.context.point.clone()
        };
        let context = CaseContext {
            point,
            ..self.context
        };
        let ran = CasePlan::new(context).and_then(|plan| {
            DeviceRuns::new(self.runner, context, &plan, None, self.times).run_for_snapshot()
        });
        let finding = match ran {
            Ok(other) => return Ok(self.compare_with(&other, draw)),
            Err(finding) => finding,
        };
        let stray_write = stray_write_of(&finding);
        let effect = match finding {
            _ if stray_write.is_some() => Effect::Unknown,
            // The header may have no meaning at one level, as when a formula divides by the input.
            Finding::Mistake(_) if matches!(draw, Draw::Level(_)) => Effect::None,
            _ => Effect::Worked,
        };
        self.stray_write = self.stray_write.take().or(stray_write);
        match Outcome::from(finding.clone()).health() {
            Health::Sound => Ok(effect),
            _ => Err(finding),
        }
    }

    /// Notes which outputs the `draw` has changed, and gives its greatest effect.
    fn compare_with(&mut self, other: &Snapshot, draw: Draw) -> Effect {
        let by = match draw {
            Draw::Seed(_) => ChangedBy::Seed,
            Draw::Level(_) => ChangedBy::Level,
        };
        let effects = self.usual.effects_in(other);
        for (change, &effect) in self.changes.iter_mut().zip(&effects) {
            if effect == Effect::Worked {
                *change = by.max(*change);
            }
        }
        effects.into_iter().max().unwrap_or(Effect::None)
    }

    fn weakness(self, is_cut_short: bool) -> Weakness {
        let has_changed = self.changes.iter().any(|&by| by > ChangedBy::Nothing);
        let emptiness = if !has_changed && !self.effects.contains(&Effect::Worked) {
            Some(Emptiness::FollowsNothing)
        } else {
            self.has_only_constant_outputs()
                .then_some(Emptiness::Constant)
        };
        let constant_outputs = self
            .constant_outputs()
            .map(KeptOutput::as_constant)
            .collect();
        let mut unused_inputs = Vec::new();
        for (input, effect) in self.inputs.into_iter().zip(self.effects) {
            if emptiness.is_some() || (effect == Effect::None && !is_cut_short) {
                unused_inputs.push(input);
            }
        }
        Weakness {
            emptiness,
            unused_inputs,
            is_cut_short,
            constant_outputs,
            stray_write: self.stray_write,
        }
    }
}

fn stray_write_of(finding: &Finding) -> Option<StrayWrite> {
    match finding {
        Finding::OutOfBounds(overrun) => {
            Some(StrayWrite::OutOfBounds(overrun.parameter.short_name()))
        }
        Finding::ConstInputChanged(change) => {
            Some(StrayWrite::IntoConstInput(change.parameter.short_name()))
        }
        _ => None,
    }
}
