//! Replays one case, and adds the marks that it needs in order to pass.

use super::case::RecordedCase;
use super::draft::RecordedProgram;
use super::obstacle::Obstacle;
use super::replay::Replayer;
use super::{marks, unset};
use crate::common::model::{Finding, UnsteadyCause};
use itertools::Itertools;

/// How often a case may be given more marks before it counts as not replaying.
const MAX_ATTEMPTS: usize = 3;

/// What the replays have made of a case. Each text gives the reason.
pub enum Fate {
    Passes,
    /// The kernel has a fault of its own.
    Faulty(String),
    /// Its outputs are right, but it breaks the flag of a buffer or an image.
    BreaksFlag(String),
    /// It passes only with zeros in the memory that the application never set.
    ReadsUnset(String),
    Differs(String),
    /// It differs, and not in the same way each time.
    Varies(String),
    /// This says nothing of the kernel, and another try may go better.
    Undecided(String),
}

pub struct Prover<'a> {
    pub replayer: &'a mut Replayer,
    pub program: &'a RecordedProgram<'a>,
}

impl Prover<'_> {
    /// The fate of the case, which is left in its final form.
    pub fn prove(&mut self, case: &mut RecordedCase) -> Result<Fate, Obstacle> {
        if marks::has_doubts(case) {
            let probed = marks::with_probes(case);
            self.load(&probed)?;
            marks::mark_untouched(case, &probed, self.replayer.outputs(false).as_ref());
        }
        if !unset::has_any(case) {
            let (fate, _) = self.replay_and_mark(case)?;
            unset::take_zeros_away(case);
            return Ok(fate);
        }
        // Most cases pass in their final form. The zeros only tell why one does not.
        let mut with_zeros = case.clone();
        unset::take_zeros_away(case);
        let mut without_zeros = self.judge(case)?;
        if let Fate::Passes | Fate::BreaksFlag(_) = without_zeros {
            return Ok(without_zeros);
        }
        let (fate, has_new_marks) = self.replay_and_mark(&mut with_zeros)?;
        *case = with_zeros;
        unset::take_zeros_away(case);
        let Fate::Passes = fate else {
            return Ok(fate);
        };
        if has_new_marks {
            without_zeros = self.judge(case)?;
        }
        Ok(blaming_unset_memory(without_zeros, case))
    }

    pub fn load(&mut self, case: &RecordedCase) -> Result<(), Obstacle> {
        let test = self.program.test_of(std::slice::from_ref(case))?;
        self.replayer.load(&test.text)
    }

    /// The fate of the case with the inputs that it has, and whether it has got more marks.
    fn replay_and_mark(&mut self, case: &mut RecordedCase) -> Result<(Fate, bool), Obstacle> {
        let (mut fate, mut attempts) = (self.judge(case)?, 1);
        while matches!(fate, Fate::Differs(_) | Fate::Varies(_))
            && attempts < MAX_ATTEMPTS
            && let Some(replayed) = self.replayer.outputs(true)
            && marks::mark_varying(case, &replayed)
        {
            (fate, attempts) = (self.judge(case)?, attempts + 1);
        }
        if let Fate::Faulty(_) = fate
            && let Some(replayed) = self.replayer.outputs(true)
        {
            marks::clear_strays(case, &replayed);
        }
        Ok((fate, attempts > 1))
    }

    fn judge(&mut self, case: &RecordedCase) -> Result<Fate, Obstacle> {
        self.load(case)?;
        let findings = self.replayer.check();
        let Some(first) = findings.first() else {
            return Ok(Fate::Passes);
        };
        let words = self.replayer.words(first);
        Ok(match first {
            Finding::OutOfBounds(_) | Finding::ConstInputChanged(_) => Fate::Faulty(words),
            // It is the first finding only if there is no other kind.
            Finding::BrokenFlag(_) => {
                let mut all = findings.iter().map(|finding| self.replayer.words(finding));
                Fate::BreaksFlag(all.join(". "))
            }
            _ if first.is_about_flag() => Fate::Faulty(words),
            Finding::Unsteady(unsteady) => match unsteady.cause {
                UnsteadyCause::Fill { .. } => Fate::Faulty(words),
                _ => Fate::Varies(words),
            },
            Finding::WrongValues(_) | Finding::Overwritten(_) => Fate::Differs(words),
            _ => Fate::Undecided(words),
        })
    }
}

/// What a `fate` without the zeros means for a case that passes with them.
fn blaming_unset_memory(fate: Fate, case: &RecordedCase) -> Fate {
    match fate {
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
