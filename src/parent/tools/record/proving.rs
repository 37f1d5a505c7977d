//! Replays the cases of one program, and adds the marks that they need in order to pass.
//!
//! The cases share one test, since each new text may cost a build.

use super::case::RecordedCase;
use super::obstacle::Obstacle;
use super::program::StoredProgram;
use super::replay::Replayer;
use super::store::Store;
use super::{marks, text, unset};
use crate::common::model::{Finding, UnsteadyCause};

/// How often a case may be given more marks before it counts as not replaying.
const MAX_ATTEMPTS: usize = 3;

/// What the replays have made of a case. Each text gives the reason.
pub enum Fate {
    Passes,
    /// The kernel has a fault of its own.
    Faulty(String),
    /// It passes only with zeros in the memory that the application never set.
    ReadsUnset(String),
    Differs(String),
    /// It differs, and not in the same way each time.
    Varies(String),
    /// This says nothing of the kernel, and another try may go better.
    Undecided(String),
}

/// Each error of its methods holds for all cases.
pub struct Prover<'a> {
    pub replayer: &'a mut Replayer,
    pub program: &'a StoredProgram,
    pub store: &'a Store,
    /// The one on which the application ran.
    pub device: &'a str,
}

impl Prover<'_> {
    /// The fate of each case, which is left in its final form.
    pub fn prove(&mut self, cases: &mut [RecordedCase]) -> Result<Vec<Fate>, Obstacle> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        self.find_untouched(cases)?;
        let mut fates = self.replay_with_zeros(cases)?;
        cases.iter_mut().for_each(unset::take_zeros_away);
        if cases.iter().any(unset::has_any) {
            self.load(cases)?;
        }
        for (at, (case, fate)) in cases.iter().zip(&mut fates).enumerate() {
            if matches!(fate, Fate::Passes) && unset::has_any(case) {
                *fate = self.replay_without_zeros(case, at);
            }
        }
        Ok(fates)
    }

    pub fn load(&mut self, cases: &[RecordedCase]) -> Result<text::WrittenTest, Obstacle> {
        let test = text::write(self.program, self.device, cases, self.store)?;
        self.replayer.load(&test.text)?;
        Ok(test)
    }

    fn find_untouched(&mut self, cases: &mut [RecordedCase]) -> Result<(), Obstacle> {
        let doubtful = Vec::from_iter((0..cases.len()).filter(|&at| marks::has_doubts(&cases[at])));
        if doubtful.is_empty() {
            return Ok(());
        }
        for &at in &doubtful {
            marks::toggle_probes(&mut cases[at]);
        }
        self.load(cases)?;
        for at in doubtful {
            marks::mark_untouched(&mut cases[at], self.replayer.outputs(at, false).as_ref());
            marks::toggle_probes(&mut cases[at]);
        }
        Ok(())
    }

    fn replay_with_zeros(&mut self, cases: &mut [RecordedCase]) -> Result<Vec<Fate>, Obstacle> {
        let mut fates = Vec::from_iter(cases.iter().map(|_| None));
        for attempt in 1..=MAX_ATTEMPTS {
            if fates.iter().all(Option::is_some) {
                break;
            }
            self.load(cases)?;
            for (at, (case, fate)) in cases.iter_mut().zip(&mut fates).enumerate() {
                if fate.is_none() {
                    *fate = self.attempt(case, at, attempt == MAX_ATTEMPTS);
                }
            }
        }
        Ok(fates.into_iter().flatten().collect())
    }

    /// `None` if the case has got more marks, and needs another attempt.
    fn attempt(&mut self, case: &mut RecordedCase, at: usize, is_last: bool) -> Option<Fate> {
        let fate = self.judge(at);
        match fate {
            Fate::Faulty(_) => {
                if let Some(replayed) = self.replayer.outputs(at, true) {
                    marks::clear_strays(case, &replayed);
                }
            }
            Fate::Differs(_) | Fate::Varies(_) if !is_last => {
                let replayed = self.replayer.outputs(at, true);
                if replayed.is_some_and(|replayed| marks::mark_varying(case, &replayed)) {
                    return None;
                }
            }
            _ => {}
        }
        Some(fate)
    }

    /// For a case that has passed with the zeros.
    fn replay_without_zeros(&mut self, case: &RecordedCase, at: usize) -> Fate {
        match self.judge(at) {
            Fate::Faulty(words) => Fate::ReadsUnset(words),
            Fate::Differs(words) => Fate::ReadsUnset(format!(
                "the kernel reads a part of {} that the application never set ({words})",
                unset::with_strays(case).join(" or ")
            )),
            Fate::Varies(words) | Fate::Undecided(words) => Fate::Undecided(format!(
                "{words}, once the memory that the application never set holds no zeros"
            )),
            fate => fate,
        }
    }

    fn judge(&mut self, at: usize) -> Fate {
        let findings = self.replayer.check(at);
        let Some(first) = findings.first() else {
            return Fate::Passes;
        };
        let words = self.replayer.words(first);
        match first {
            Finding::OutOfBounds(_) | Finding::ConstInputChanged(_) => Fate::Faulty(words),
            Finding::Unsteady(unsteady) => match unsteady.cause {
                UnsteadyCause::Fill { .. } => Fate::Faulty(words),
                _ => Fate::Varies(words),
            },
            Finding::WrongValues(_) | Finding::Overwritten(_) => Fate::Differs(words),
            _ => Fate::Undecided(words),
        }
    }
}
