//! Chooses the next version of a program to try. Several may be on trial at once.
//!
//! It goes on until no edit has a chance. It passes over those that remove all that a lost step
//! removed, which is mostly right. So a new search may still find something.

use crate::Roots;
use crate::code::Code;
use crate::edit::{EditKey, Nature};
use crate::odds::{Odds, Setback};
use crate::proposals::{self, Proposal, Proposals, USUAL_EFFORT, UnusedCode};
use crate::vetting::Hazards;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::cmp::Reverse;
use std::hash::BuildHasher;

/// Before anything is known, a failure is taken to need so many places of the program.
const NEEDED_PLACES: i32 = 2;
/// The chance of harmless edits, before anything is known.
const HARMLESS_CHANCE: f64 = 0.9;
/// How sure it is that a larger edit is invalid too. It may well remove the faulty code as a whole.
const CERTAINTY_OF_INVALID: f64 = 0.6;
/// A step on trial counts as so sure a setback, so that the next one tries something else.
const CERTAINTY_ON_TRIAL: f64 = 0.9;

/// What has become of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepResult {
    KeepsFailure,
    /// It runs, and the failure is gone or is another.
    LosesFailure,
    /// It does not build, or has a fault of its own.
    IsInvalid,
    /// It seemed to keep the failure, but another step was taken before that was confirmed.
    Overtaken,
}

/// A smaller version of the program, to be tried.
pub struct Step {
    pub code: Code,
    /// It counts the steps of its search.
    number: usize,
    edits: Vec<EditKey>,
    nature: Nature,
    lost: Setback,
    /// Whether it removes nothing but code that was unused already.
    only_sweeps: bool,
}

pub struct Search {
    roots: Roots,
    proposals: Proposals,
    unused: UnusedCode,
    effort: usize,
    on_trial: Vec<OnTrial>,
    /// The hash of each text that has been proposed.
    seen: FxHashSet<u64>,
    /// What a harmless edit has shown says little of a risky one, and the other way round.
    setbacks: Vec<(Nature, Setback)>,
    /// The edits that have failed by themselves.
    spent: FxHashSet<EditKey>,
    /// The edits that have worked on another version, and so count as harmless.
    promising: FxHashSet<EditKey>,
}

struct OnTrial {
    number: usize,
    edits: Vec<EditKey>,
    nature: Nature,
    lost: Setback,
}

impl Search {
    /// `code` must have the failure.
    pub fn new(code: Code, roots: Roots) -> Self {
        Search {
            proposals: Proposals::new(code, &roots, UnusedCode::Swept, USUAL_EFFORT),
            roots,
            unused: UnusedCode::Swept,
            effort: USUAL_EFFORT,
            on_trial: Vec::new(),
            seen: FxHashSet::default(),
            setbacks: Vec::new(),
            spent: FxHashSet::default(),
            promising: FxHashSet::default(),
        }
    }

    /// The smallest version that has the failure.
    pub fn best(&self) -> &Code {
        &self.proposals.code
    }

    /// It is `None` if there is nothing to try. The search is over once no step is on trial then.
    pub fn next_step(&mut self) -> Option<Step> {
        loop {
            let Some((edits, nature)) = self.choose() else {
                if !self.on_trial.is_empty() || !self.look_further() {
                    return None;
                }
                continue;
            };
            let keys = Vec::from_iter(edits.iter().map(|own| own.key));
            let cuts = Vec::from_iter(edits.iter().flat_map(|own| own.edit.cuts.clone()));
            let Some(mut code) = self.proposals.edited(&cuts) else {
                // One of them has undone another.
                self.spent.extend(keys.last());
                continue;
            };
            if self.unused == UnusedCode::Swept {
                code = proposals::swept(code, &self.roots);
            }
            let left = FxHashSet::from_iter(code.words.iter().map(|word| word.id));
            let all = self.best().words.iter().map(|word| word.id);
            let ids = all.filter(|id| !left.contains(id));
            let step = Step {
                number: self.seen.len(),
                code,
                edits: keys,
                nature,
                lost: Setback {
                    words: ids.collect(),
                    certainty: CERTAINTY_ON_TRIAL,
                },
                only_sweeps: cuts.is_empty(),
            };
            if !self.seen.insert(FxBuildHasher.hash_one(step.code.text())) {
                self.spent.extend(step.edits.last());
            } else if self.is_plausible(&step.code) {
                self.on_trial.push(OnTrial {
                    number: step.number,
                    edits: step.edits.clone(),
                    nature,
                    lost: step.lost.clone(),
                });
                return Some(step);
            } else {
                self.note_setback(step, StepResult::IsInvalid);
            }
        }
    }

    /// Whether a step could no longer be taken, since the best version is as small.
    pub fn has_overtaken(&self, step: &Step) -> bool {
        step.code.weight() >= self.proposals.weight()
    }

    /// Says whether the step has become the best version.
    pub fn learn(&mut self, step: Step, result: StepResult) -> bool {
        self.on_trial.retain(|own| own.number != step.number);
        if matches!(result, StepResult::LosesFailure | StepResult::IsInvalid) {
            self.note_setback(step, result);
            return false;
        }
        let is_taken = result == StepResult::KeepsFailure && !self.has_overtaken(&step);
        self.promising.extend(&step.edits);
        if is_taken {
            self.propose_for(step.code);
        }
        is_taken
    }

    fn propose_for(&mut self, code: Code) {
        self.proposals = Proposals::new(code, &self.roots, self.unused, self.effort);
    }

    fn note_setback(&mut self, mut step: Step, result: StepResult) {
        if step.only_sweeps {
            self.unused = UnusedCode::Pinned;
            self.propose_for(self.best().clone());
        }
        if let [only] = step.edits[..] {
            self.spent.insert(only);
        }
        // A group must shrink each time, whatever was wrong with it.
        let is_sure = result == StepResult::LosesFailure || step.nature == Nature::Harmless;
        step.lost.certainty = if is_sure { 1.0 } else { CERTAINTY_OF_INVALID };
        let nature = if step.only_sweeps {
            Nature::Risky
        } else {
            step.nature
        };
        self.setbacks.push((nature, step.lost));
    }

    /// Says whether there are more edits to weigh.
    fn look_further(&mut self) -> bool {
        let is_partial = self.proposals.is_partial;
        if is_partial {
            self.effort = self.effort.saturating_mul(4);
            self.propose_for(self.best().clone());
        }
        is_partial
    }

    fn is_plausible(&self, code: &Code) -> bool {
        let Some(known) = &self.proposals.hazards else {
            return true;
        };
        code.read(|unit| Hazards::of(unit, &self.roots).are_within(known)) == Some(true)
    }

    fn odds(&self, wanted: Nature) -> Odds {
        let known = self
            .setbacks
            .iter()
            .map(|(nature, setback)| (*nature, setback));
        let feared = self.on_trial.iter().map(|own| (own.nature, &own.lost));
        let all = known.chain(feared).filter(|(nature, _)| *nature == wanted);
        Odds::new(self.best(), all.map(|(_, setback)| setback))
    }

    /// The risky edit or the group of harmless ones that is expected to remove the most.
    fn choose(&self) -> Option<(Vec<&Proposal>, Nature)> {
        let is_open = |own: &&Proposal| {
            !self.spent.contains(&own.key)
                && !self
                    .on_trial
                    .iter()
                    .any(|other| other.edits.contains(&own.key))
        };
        let is_harmless = |own: &&Proposal| {
            own.edit.nature == Nature::Harmless || self.promising.contains(&own.key)
        };
        let (harmless, risky): (Vec<_>, Vec<_>) = self
            .proposals
            .all
            .iter()
            .filter(is_open)
            .partition(is_harmless);
        let (odds, whole) = (self.odds(Nature::Risky), self.proposals.weight() as f64);
        let expected = |own: &Proposal| {
            let lost = own.loss.weight as f64;
            lost * (1.0 - lost / (whole + 1.0)).powi(NEEDED_PLACES) * odds.of(&own.loss.words)
        };
        let rated = risky.into_iter().map(|own| (expected(own), own));
        let best = rated
            .filter(|(gain, _)| *gain > 0.0)
            .rev()
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let (of_group, group) = self.group(harmless);
        match best {
            Some((gain, edit)) if gain > of_group => Some((vec![edit], Nature::Risky)),
            _ => (!group.is_empty()).then_some((group, Nature::Harmless)),
        }
    }

    /// Takes edits for as long as that raises what they are expected to remove, and gives that too.
    fn group<'a>(&self, harmless: Vec<&'a Proposal>) -> (f64, Vec<&'a Proposal>) {
        let odds = self.odds(Nature::Harmless);
        let (mut group, mut removed) = (Vec::<&Proposal>::new(), Vec::new());
        let (mut weight, mut expected) = (0, 0.0);
        for own in harmless
            .into_iter()
            .sorted_by_key(|own| Reverse(own.loss.weight))
        {
            if group.iter().any(|other| other.edit.clashes_with(&own.edit)) {
                continue;
            }
            let count = removed.len();
            removed.extend(own.loss.words.iter().cloned());
            let with_it = (weight + own.loss.weight) as f64 * HARMLESS_CHANCE * odds.of(&removed);
            if with_it > expected {
                (weight, expected) = (weight + own.loss.weight, with_it);
                group.push(own);
            } else {
                removed.truncate(count);
            }
        }
        (expected, group)
    }
}
