//! Finds out which of a case's `random` inputs its outputs follow.
//!
//! The draws and their number depend only on the case, so the answer is the same each time. An
//! input with whose other values a kernel goes wrong counts as followed.

use super::CaseRunner;
use super::runs::DeviceRuns;
use super::snapshot::{Effect, Snapshot};
use crate::common::model::{
    CaseTimes, Draw, Emptiness, Finding, Health, InputLine, Outcome, Point, Redrawn, Weakness,
};
use crate::worker::launch::resolve::{CaseContext, CasePlan};
use itertools::Itertools;
use kernlit_parser::Span;

/// Each input is tried alone with these. Most outputs follow the first, and the ends of the range
/// move those that seldom change, such as a flag or a saturated value.
const FIRST_DRAWS: [Draw; 3] = [Draw::Seed(1), Draw::Level(0), Draw::Level(Draw::TOP_LEVEL)];

/// A case whose runs each take more [`Snapshot::effort`] than this gets only the first draws.
const MAX_SMALL_EFFORT: u128 = 1 << 20;

/// An error is a finding of the case as it stands, or one after which the worker cannot go on.
pub fn probe<'a>(
    runner: &CaseRunner<'a>,
    context: CaseContext<'a>,
    plan: &CasePlan<'a>,
    times: &mut CaseTimes,
) -> Result<Weakness, Finding> {
    let inputs = plan.redrawable_inputs();
    if inputs.is_empty() {
        return Ok(Weakness::default());
    }
    let usual = DeviceRuns::new(runner, context, plan, None, times).run_for_snapshot()?;
    let mut later_draws = Vec::new();
    if usual.effort <= MAX_SMALL_EFFORT {
        for number in 1..Draw::TOP_LEVEL {
            later_draws.extend([Draw::Seed(u64::from(number) + 1), Draw::Level(number)]);
        }
    }
    let mut prober = Prober {
        runner,
        context,
        times,
        usual,
        effects: vec![Effect::None; inputs.len()],
        inputs,
    };
    for draw in FIRST_DRAWS {
        prober.try_each(draw)?;
    }
    for draw in FIRST_DRAWS.into_iter().chain(later_draws) {
        prober.try_together(draw)?;
    }
    Ok(prober.weakness())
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
}

impl Prober<'_, '_> {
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
        if effect < wanted {
            return Ok(());
        }
        self.try_each(draw)?;
        // Some outputs change only with several inputs, as a test for equality does.
        if open.iter().all(|&input| self.effects[input] < wanted) {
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
        match ran {
            Ok(other) => Ok(self.usual.effect_in(&other)),
            Err(finding) if Outcome::from(finding.clone()).health() > Health::Sound => Err(finding),
            // The header may have no meaning at one level, as when a formula divides by the input.
            Err(Finding::Mistake(_)) if matches!(draw, Draw::Level(_)) => Ok(Effect::None),
            Err(_) => Ok(Effect::Worked),
        }
    }

    fn weakness(self) -> Weakness {
        let is_empty = !self.effects.contains(&Effect::Worked);
        let mut unused_inputs = Vec::new();
        for (input, effect) in self.inputs.into_iter().zip(self.effects) {
            if is_empty || effect == Effect::None {
                unused_inputs.push(input);
            }
        }
        Weakness {
            emptiness: is_empty.then_some(Emptiness::FollowsNothing),
            unused_inputs,
            is_cut_short: false,
        }
    }
}
