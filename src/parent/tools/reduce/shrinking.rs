//! Reduces the source on all workers and the header on one, in turns, until neither gets smaller.

use super::changes::{self, Action, Stage};
use super::examiner::{Examiner, Kept, Rejection, Rules};
use super::specimen::Specimen;
use super::station::Written;
use super::{Refusal, Watcher};
use crate::common::digest::Digest;
use crate::common::model::Outcome;
use crate::parent::client::NoReply;
use crate::parent::locking::locked;
use crate::parent::tools::symptom::Symptom;
use kernlit_reducer::{Roots, Search, Step, StepResult};
use std::collections::{HashMap, HashSet};
use std::sync::{Condvar, Mutex, PoisonError};

pub struct Shrinking<'a> {
    pub rules: Rules,
    /// There is at least one.
    pub examiners: Vec<Examiner>,
    pub record: Record<'a>,
}

/// What the threads share.
pub struct Record<'a> {
    watcher: &'a dyn Watcher,
    /// Each specimen that was the best at its time. There is at least one.
    history: Mutex<Vec<Kept>>,
    /// What each that was not kept came to, by the digest of its text.
    results: Mutex<HashMap<Digest, StepResult>>,
}

/// The search for one program, which every thread takes steps from.
struct SharedSearch {
    state: Mutex<SearchState>,
    /// A result has come, so there may be a new step.
    news: Condvar,
}

struct SearchState {
    search: Search,
    /// How many steps are being examined.
    open: usize,
    failure: Option<Refusal>,
}

impl<'a> Record<'a> {
    pub fn new(first: Kept, watcher: &'a dyn Watcher) -> Result<Self, Refusal> {
        let record = Record {
            watcher,
            history: Mutex::default(),
            results: Mutex::default(),
        };
        record.keep(first)?;
        Ok(record)
    }

    pub fn best(&self) -> Kept {
        locked(&self.history)
            .last()
            .expect("it starts with one")
            .clone()
    }

    fn keep(&self, kept: Kept) -> Result<(), Refusal> {
        self.watcher
            .keep(&kept.text, kept.specimen.token_count())
            .map_err(Refusal::Unsaved)?;
        locked(&self.history).push(kept);
        Ok(())
    }

    /// The inner error says why it is not kept.
    fn examine(
        &self,
        examiner: &mut Examiner,
        specimen: Specimen,
        rules: &Rules,
        is_overtaken: &dyn Fn() -> bool,
    ) -> Result<Result<Kept, StepResult>, Refusal> {
        let digest = digest_of(&specimen, rules);
        if let Some(known) = locked(&self.results).get(&digest) {
            return Ok(Err(*known));
        }
        let examined = examiner.examine(specimen, rules, is_overtaken);
        self.watcher.tried();
        match examined {
            Ok(kept) => Ok(Ok(kept)),
            Err(Rejection::NoReply(why)) => Err(why.into()),
            Err(Rejection::Because(result, observation)) => {
                if let Some(Outcome {
                    findings, warnings, ..
                }) = observation.map(|own| own.outcome)
                {
                    let warnings = Vec::from_iter(warnings.iter().map(|own| own.kind().name()));
                    log::debug!(
                        "a step is not kept: {result:?} {warnings:?} {:?}",
                        findings.first()
                    );
                }
                if result != StepResult::Overtaken {
                    locked(&self.results).insert(digest, result);
                }
                Ok(Err(result))
            }
        }
    }
}

fn digest_of(specimen: &Specimen, rules: &Rules) -> Digest {
    let text = Written::new(specimen, &rules.frame, None).map(|own| own.text);
    Digest::default()
        .with(text.unwrap_or_default())
        .with([u8::from(specimen.is_lenient)])
}

impl Shrinking<'_> {
    /// If the result is not confirmed, the search goes back to the last that is, and confirms each
    /// step from there.
    pub fn run(&mut self) -> Result<(), Refusal> {
        self.shrink_header(Stage::Early)?;
        loop {
            while self.shrink_sources()? | self.shrink_header(Stage::Late)? {}
            // The source is settled, so its rounding can no longer be mistaken for the failure.
            let mut fused = self.record.best().specimen;
            if std::mem::take(&mut fused.forbids_fusing) {
                self.try_alone(fused)?;
            }
            if self.rules.is_careful {
                return Ok(());
            }
            let history = locked(&self.record.history).clone();
            match self.last_confirmed(&history)? {
                None => return Err(Refusal::Unconfirmed),
                Some(index) if index + 1 == history.len() => return Ok(()),
                Some(index) => self.record.keep(history[index].clone())?,
            }
            self.rules.is_careful = true;
        }
    }

    /// Tries the last, and then searches by halves.
    fn last_confirmed(&mut self, history: &[Kept]) -> Result<Option<usize>, Refusal> {
        let (mut open, mut confirmed) = (0..history.len(), None);
        let mut next = history.len() - 1;
        while !open.is_empty() {
            match self.examiners[0].confirms(&Written::of_text(&history[next].text), &self.rules)? {
                true => (open.start, confirmed) = (next + 1, Some(next)),
                false => open.end = next,
            }
            next = open.start.midpoint(open.end);
        }
        Ok(confirmed)
    }

    /// Says whether it is kept.
    fn try_alone(&mut self, specimen: Specimen) -> Result<bool, Refusal> {
        let examined =
            self.record
                .examine(&mut self.examiners[0], specimen, &self.rules, &|| false)?;
        examined.map_or(Ok(false), |kept| self.record.keep(kept).map(|()| true))
    }

    /// Says whether it has become smaller.
    fn shrink_header(&mut self, stage: Stage) -> Result<bool, Refusal> {
        let (mut tried, mut has_shrunk) = (HashSet::new(), false);
        'afresh: loop {
            let best = self.record.best().specimen;
            let digest = digest_of(&best, &self.rules);
            let all = changes::of(&best, stage, self.rules.symptom == Symptom::Values);
            for change in all.into_iter().filter(|change| tried.insert(change.key)) {
                let mut changed = best.clone();
                match change.action {
                    Action::Edit(edit) => edit(&mut changed),
                    Action::Fold(count) => {
                        let prefix = changes::prefix_of(&best, count);
                        match self.examiners[0].outputs_of(&prefix, &self.rules)? {
                            Some(left) => changed = changes::with_state(&best, &prefix, &left),
                            None => continue,
                        }
                    }
                }
                changed.tidy();
                if digest_of(&changed, &self.rules) != digest && self.try_alone(changed)? {
                    has_shrunk = true;
                    continue 'afresh;
                }
            }
            return Ok(has_shrunk);
        }
    }

    /// Says whether any has become smaller.
    fn shrink_sources(&mut self) -> Result<bool, Refusal> {
        let before = locked(&self.record.history).len();
        for program in 0..self.record.best().specimen.programs.len() {
            let start = self.record.best().specimen;
            let roots = Roots {
                compares_values: self.rules.symptom == Symptom::Values,
                needs_output: self.rules.symptom == Symptom::Values
                    && start
                        .launches
                        .iter()
                        .any(|own| own.program == program && own.has_output()),
                may_hang: matches!(self.rules.symptom, Symptom::Hang { .. })
                    && self.examiners[0].right.is_none(),
                ..start.roots(program)
            };
            let search = Search::new(start.programs[program].code.clone(), roots);
            let shared = SharedSearch {
                state: Mutex::new(SearchState {
                    search,
                    open: 0,
                    failure: None,
                }),
                news: Condvar::new(),
            };
            let (record, rules) = (&self.record, &self.rules);
            let work = |examiner: &mut Examiner| {
                let _leaving = Leaving(&shared);
                while let Some(step) = shared.take_step() {
                    let is_overtaken = || locked(&shared.state).search.has_overtaken(&step);
                    let examined = record.examine(
                        examiner,
                        start.with_code(program, &step.code),
                        rules,
                        &is_overtaken,
                    );
                    shared.hand_in(step, examined, record);
                }
            };
            std::thread::scope(|scope| {
                for examiner in &mut self.examiners {
                    scope.spawn(|| work(examiner));
                }
            });
            locked(&shared.state).failure.take().map_or(Ok(()), Err)?;
        }
        Ok(locked(&self.record.history).len() > before)
    }
}

/// Keeps the other threads from waiting for the step of one that has panicked.
struct Leaving<'a>(&'a SharedSearch);

impl Drop for Leaving<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            locked(&self.0.state).failure = Some(Refusal::NoReply(NoReply::Stopped));
            self.0.news.notify_all();
        }
    }
}

impl SharedSearch {
    /// Waits for one while the steps of other threads may still open new ways.
    fn take_step(&self) -> Option<Step> {
        let mut state = locked(&self.state);
        while state.failure.is_none() {
            if let Some(step) = state.search.next_step() {
                state.open += 1;
                return Some(step);
            }
            if state.open == 0 {
                break;
            }
            state = self
                .news
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn hand_in(
        &self,
        step: Step,
        examined: Result<Result<Kept, StepResult>, Refusal>,
        record: &Record,
    ) {
        let mut state = locked(&self.state);
        state.open -= 1;
        let noted = examined.and_then(|examined| {
            let result = examined.as_ref().err().unwrap_or(&StepResult::KeepsFailure);
            match (state.search.learn(step, *result), examined) {
                (true, Ok(kept)) => record.keep(kept),
                _ => Ok(()),
            }
        });
        state.failure = state.failure.take().or(noted.err());
        self.news.notify_all();
    }
}
