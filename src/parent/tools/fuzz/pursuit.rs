//! Settles one failure: it is confirmed, shrunk, checked by the sanitizer, and saved if it is new.

use super::effect::Effect;
use super::series::Ticket;
use super::tester::{Manner, Scrutinised, Tester, first_failure};
use super::{Campaign, FuzzEvent, Halt, results};
use crate::common::model::{CrashPlace, Frame as StackFrame};
use crate::parent::client::NoReply;
use crate::parent::error::Error;
use crate::parent::tools::symptom::Symptom;
use kernlit_generator::{Frame, Program, shrink};
use std::time::{Duration, Instant};

/// A step of shrinking has this part of the time that a kernel may take.
const PARTS_OF_PATIENCE: u32 = 5;
/// Unless it hangs, it may also take so many times as long as the first version did.
const SLOWDOWN: u32 = 3;
/// Shrinking ends after so many timeouts, since each step that hangs takes long.
const TIMEOUTS_TO_SHRINK: u32 = 2;
/// Only so many doubts of a family get a warning, so that a run of any length has few.
const MOST_DOUBTS_TOLD: usize = 5;

/// Why shrinking ends early.
enum Interruption {
    /// Its cause has been found meanwhile.
    Known,
    NoReply(NoReply),
}

/// A version of a failing program that is to become a test.
struct Finalist<'a> {
    program: &'a Program,
    symptom: &'a Symptom,
    /// How long its kernel may take.
    limit: Duration,
    /// Why it is larger than it need be, if it is.
    excuse: Option<&'static str>,
}

impl Campaign<'_> {
    /// Deals with the program's failure. It gives `false` if there is none.
    pub(super) fn settle(
        &self,
        tester: &mut Tester,
        ticket: Ticket,
        program: Program,
    ) -> Result<bool, Halt> {
        if self.is_explained(&program) {
            return Ok(true);
        }
        let start = Instant::now();
        let manner = Manner::Careful(tester.timeout);
        let Some(failure) = first_failure(tester.run(&program, manner)?) else {
            return Ok(false);
        };
        let deadline =
            Instant::now().checked_add(tester.timeout.saturating_mul(TIMEOUTS_TO_SHRINK));
        let is_late = || deadline.is_some_and(|end| Instant::now() > end);
        let mut limit = tester.patience() / PARTS_OF_PATIENCE;
        if !matches!(failure.symptom, Symptom::Hang { .. }) {
            limit = limit.max(start.elapsed() * SLOWDOWN);
        }
        let mut symptom = failure.symptom.clone();
        let shrunk = shrink(program.clone(), |smaller| {
            if is_late() {
                return Ok(false);
            }
            let ends = tester.run(smaller, Manner::Hasty(limit));
            let failure = first_failure(ends.map_err(Interruption::NoReply)?);
            let kept = failure.filter(|new| may_become(&symptom, &new.symptom));
            if kept.is_some() && self.is_explained(smaller) {
                return Err(Interruption::Known);
            }
            Ok(kept.map(|new| symptom = new.symptom).is_some())
        });
        let small = match shrunk {
            Ok(small) => small,
            Err(Interruption::Known) => return Ok(true),
            Err(Interruption::NoReply(why)) => return Err(why.into()),
        };
        let shrunk = Finalist {
            program: &small,
            symptom: &symptom,
            limit: tester.patience_with(&small),
            excuse: is_late().then_some("Shrinking ran out of time; `kernlit reduce` can go on."),
        };
        // A large test is better than none.
        let whole = Finalist {
            program: &program,
            symptom: &failure.symptom,
            limit: tester.timeout,
            excuse: Some("It is not shrunk, since the smallest version did not fail again."),
        };
        if !self.keep(tester, ticket, shrunk)? && !self.keep(tester, ticket, whole)? {
            let message = &failure.verdict.words.message;
            self.doubt(ticket, &format!("it does not fail every time: {message}"));
        }
        Ok(true)
    }

    /// Several exercises may together have a cause's ingredients, and yet fail for another.
    fn is_explained(&self, program: &Program) -> bool {
        program.exercises().count() == 1 && self.ledger().explains(&program.cause())
    }

    /// Saves the program as a test, unless its cause is known or it is not sound. It gives `false`
    /// if the very text of that test does not fail in a fresh worker.
    fn keep(&self, tester: &mut Tester, ticket: Ticket, finalist: Finalist) -> Result<bool, Halt> {
        let Finalist {
            program,
            symptom,
            limit,
            excuse,
        } = finalist;
        let (cause, device) = (program.cause(), tester.device().clone());
        let (seed, facts) = (self.fuzzing.plan.seed, &device.facts);
        let mut frame = Frame {
            comments: vec![
                format!("From program {} of the seed {seed}.", ticket.number + 1),
                format!(
                    "It fails on {}, with the driver {}.",
                    facts.name, facts.driver_version
                ),
            ],
            timeout: matches!(symptom, Symptom::Hang { is_in_build: false }).then_some(limit),
            tags: vec![cause.tag(), Effect::of(symptom).to_string()],
            ..tester.frame.clone()
        };
        frame.comments.extend(excuse.map(String::from));
        let write = |frame: &Frame| program.write(frame).map_err(Error::usage);
        let scrutinised = tester.scrutinise(&write(&frame)?)?;
        if let Scrutinised::Unchecked(why) = &scrutinised {
            (frame.comments).push(format!("The sanitizer could not check it there: {why}"));
        }
        let written = write(&frame)?;
        let file = self.fuzzing.folder.file_for(&cause, &written.text);
        let ends = tester.run_written(&file.name, &written, Manner::Careful(limit))?;
        let Some(failure) = first_failure(ends) else {
            return Ok(false);
        };
        if let Scrutinised::Faulty(fault) = scrutinised {
            log::debug!("the sanitizer refuses this test:\n{}", written.text);
            self.ledger().avoid(cause);
            self.doubt(
                ticket,
                &format!("the sanitizer finds a fault in it: {fault}"),
            );
            return Ok(true);
        }
        let mut ledger = self.ledger();
        if ledger.learn(cause.clone(), &failure.symptom) {
            file.save(&written.text)?;
            let result = results::of_test(self.fuzzing, &device, &file, &written, *failure);
            (self.fuzzing.show)(FuzzEvent::Found(&result));
            ledger.found.push(result);
            ledger.tally(ticket.family).distinct += 1;
        }
        Ok(true)
    }

    /// Tells the user of a failure that gets no test.
    pub(super) fn doubt(&self, ticket: Ticket, reason: &str) {
        let mut ledger = self.ledger();
        let tally = ledger.tally(ticket.family);
        tally.doubtful += 1;
        if tally.doubtful <= MOST_DOUBTS_TOLD {
            let flags = self.fuzzing.plan.flags_for(ticket);
            (ledger.warnings).push(format!("a failure got no test ({flags}), since {reason}"));
        }
    }
}

/// Wrong code shows in many ways, so one of those may turn into another, though not into a hang,
/// which is slow to try. Every version is valid, so any refusal will do for another, and a linker's
/// lists all that it misses. A compiler's crash must stay what it is.
fn may_become(old: &Symptom, new: &Symptom) -> bool {
    let is_of_wrong_code = |symptom: &Symptom| {
        matches!(
            symptom,
            Symptom::Values
                | Symptom::Other(_)
                | Symptom::Crash(CrashPlace::Frame(StackFrame::Kernel))
        )
    };
    let hangs = *old == Symptom::Hang { is_in_build: false };
    let are_refusals = matches!((old, new), (Symptom::Rejection(_), Symptom::Rejection(_)));
    old == new || are_refusals || ((hangs || is_of_wrong_code(old)) && is_of_wrong_code(new))
}
