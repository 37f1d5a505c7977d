//! Mutants as a pass: the mutator puts them in, and the sanitizer keeps them from doing harm.

use super::sanitize::Sanitize;
use crate::common::model::{
    DeviceFacts, DeviceKind, Fill, Finding, LaunchClues, MutantForm, NotSanitized, Reach,
};
use crate::worker::launch::run::{Pass, Sighting, State, WatchedLaunch};
use crate::worker::launch::types::Value;
use crate::worker::values::array::Array;
use clc::tree::Unit;
use clc::{Answers, Obstacle, Printer, Program};
use itertools::Itertools;
use kernlit_mutator::{Clue, MutantKey, Mutants, UsedKernels};
use kernlit_parser::{Check, Checks};
use kernlit_sanitizer::{GapReason, Steering, Switches};

pub struct Mutate {
    /// It undoes the macros of the build options, which have been expanded already.
    preamble: String,
    checked: Sanitize,
    /// The mutants that each mark stands for.
    marks: Vec<Vec<MutantKey>>,
    only_contains: bool,
}

impl Mutate {
    pub fn new(
        unit: &Unit,
        form: &MutantForm,
        used: &UsedKernels,
        device: &DeviceFacts,
    ) -> Result<Self, Obstacle> {
        use Check::{Align, Barriers, Bounds};
        let mutants = Mutants::of(unit);
        let containing = Checks::from_iter([Bounds, Align, Barriers]);
        let (mutated, checks) = match form {
            MutantForm::Switched(keys) => (mutants.switched(keys, used), containing),
            MutantForm::Sanitized(keys, checks) => (mutants.switched(keys, used), *checks),
            MutantForm::Pasted(key) => (mutants.pasted(Some(*key), used), containing),
            MutantForm::Unpaced(key) if !can_hang_at_barriers(device) => {
                let checks = Checks::from_iter([Bounds, Align]);
                (mutants.pasted(*key, used), checks)
            }
            MutantForm::Unpaced(key) => (mutants.pasted(*key, used), containing),
        };
        let switches = Switches {
            marks: mutated.marks.len(),
            only_contains: !matches!(form, MutantForm::Sanitized(..)),
        };
        let program = Program::new("the program with its mutants", &mutated.source);
        let instrument = |unit: &Unit| Sanitize::new(unit, checks, device, Some(switches));
        Ok(Mutate {
            preamble: Printer::new(unit).preamble(),
            checked: clc::parse(&program, &Answers::default(), instrument)?,
            marks: mutated.marks,
            only_contains: switches.only_contains,
        })
    }
}

impl Pass for Mutate {
    fn source(&self) -> String {
        self.preamble.clone() + &self.checked.source()
    }

    fn state_for<'a>(&'a self, watched: WatchedLaunch<'a>) -> Result<State<'a>, NotSanitized> {
        let Some(choice) = watched.point.mutant else {
            return Err(NotSanitized::Obstacle("no mutant is chosen".into()));
        };
        let mut plan = self.checked.plan(watched)?;
        let is_harmless = |reason: &GapReason| {
            *reason == GapReason::IrregularFlow && !can_hang_at_barriers(watched.device)
        };
        if let Some(reason) = plan.unguarded_places().find(|own| !is_harmless(own)) {
            return Err(NotSanitized::Unguarded(reason.clone()));
        }
        plan.steer(&Steering {
            chosen: choice.number,
            budget: choice.budget,
            fill: stand_in_for(watched.fill),
            margins: &Vec::from_iter(
                (0..watched.resolved.arguments.len()).map(|at| watched.guard_bytes(at)),
            ),
        });
        Ok(Sanitize::state(plan, move |plan, state| {
            let mut sighting = match self.only_contains {
                true => Sighting::default(),
                false => self.checked.sighting(plan, watched, state),
            };
            if plan.has_run_out(state) {
                sighting.findings = vec![Finding::RanAway];
            }
            if choice.number == 0 {
                let marks = plan.marks(state).into_iter();
                sighting.reach = Reach {
                    mutants: marks.flat_map(|mark| self.marks[mark].clone()).collect(),
                    launches: [clues_of(watched)].into(),
                    spent: plan.spent(state),
                };
            }
            sighting
        }))
    }
}

/// On a CPU, a barrier that only some items reach can cost no more than the worker.
fn can_hang_at_barriers(device: &DeviceFacts) -> bool {
    device.kind != DeviceKind::Cpu
}

/// What a mutant reads where the plain kernel would have found `fill`, or some other stray value.
fn stand_in_for(fill: Fill) -> i8 {
    match fill {
        Fill::Poison => -91,
        Fill::OtherPoison => -77,
        Fill::Highest => i8::MAX,
        Fill::LowestOrNan => i8::MIN,
        Fill::Zero => 0,
        Fill::Random(seed) => seed as i8,
    }
}

fn clues_of(watched: WatchedLaunch) -> LaunchClues {
    let resolved = watched.resolved;
    let value_of = |index: usize| match &resolved.arguments[index].value {
        Value::Plain(value) => Some((&resolved.parameter(index).name, &**value)),
        _ => None,
    };
    let values = Vec::from_iter((0..resolved.arguments.len()).filter_map(value_of));
    let mut clues = Vec::new();
    for &(name, value) in &values {
        clues.extend(is_all(value, 0).then(|| Clue::Zero(name.clone())));
        clues.extend(is_all(value, 1).then(|| Clue::One(name.clone())));
    }
    for (&(one, value), &(other, theirs)) in values.iter().tuple_windows() {
        let are_equal = value.bytes == theirs.bytes;
        clues.extend(are_equal.then(|| Clue::Equal(one.clone(), other.clone())));
    }
    let sizes = |axis: usize| (resolved.range.global[axis], watched.local_size[axis]);
    let with_one_group = (0..3).filter(|axis| sizes(*axis).0 <= sizes(*axis).1);
    clues.extend(with_one_group.map(Clue::OneGroup));
    let like_the_next = (0..2).filter(|axis| sizes(*axis) == sizes(axis + 1));
    clues.extend(like_the_next.map(|axis| Clue::SameSizes(axis, axis + 1)));
    LaunchClues {
        kernel: resolved.kernel.name.clone(),
        clues,
    }
}

fn is_all(value: &Array, number: u8) -> bool {
    let mut components = (0..value.component_count()).map(|at| value.get(at));
    components.all(|bits| match bits.scalar.is_float() {
        true => bits.real() == f64::from(number),
        false => bits.integer() == i128::from(number),
    })
}
