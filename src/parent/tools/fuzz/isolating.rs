//! Finds the least part of a program that still has a failure, and sees that no failure is lost.

use super::series::Ticket;
use super::tester::{Failure, Tester};
use super::{Campaign, Halt};
use crate::parent::tools::symptom::Symptom;
use kernlit_generator::{Place, Program};
use std::time::Instant;

/// What has come of a failure.
enum Sequel {
    Settled,
    /// A kernel that seemed to hang has only been slow to compile.
    Slow,
    /// All or a part of it gets no test, for this reason.
    Doubtful(&'static str),
}

impl Campaign<'_> {
    /// Each of the `failures` is that of one kernel of the `program`, or of its build.
    pub(super) fn pursue_all(
        &self,
        tester: &mut Tester,
        ticket: Ticket,
        program: &Program,
        failures: &[Failure],
    ) -> Result<(), Halt> {
        let failed = Vec::from_iter(failures.iter().filter_map(|own| own.kernel));
        let mut halt = None;
        for failure in failures {
            let mut sequel = Sequel::Doubtful("the run ended first");
            if halt.is_none() {
                match self.isolate(tester, ticket, program, failure, &failed) {
                    Ok(own) => sequel = own,
                    Err(why) => halt = Some(why),
                }
            }
            match sequel {
                Sequel::Slow => continue,
                Sequel::Settled => {}
                Sequel::Doubtful(reason) => {
                    let message = &failure.verdict.words.message;
                    self.doubt(ticket, &format!("{reason}: {message}"));
                }
            }
            self.ledger().tally(ticket.family).failures += failure.suspects.len().max(1);
        }
        halt.map_or(Ok(()), Err)
    }

    /// A compiler may need the code around an exercise to go wrong. So it tries each suspect alone,
    /// then their kernel, and then the program. What is settled already, and the other kernels that
    /// have `failed`, are left out, since they would fail in its place.
    fn isolate(
        &self,
        tester: &mut Tester,
        ticket: Ticket,
        program: &Program,
        failure: &Failure,
        failed: &[usize],
    ) -> Result<Sequel, Halt> {
        if !program.shares_kernels() && self.ledger().knows_place_of(&failure.symptom) {
            return Ok(Sequel::Settled);
        }
        let mut settled = Vec::new();
        for &suspect in &failure.suspects {
            if self.settle(tester, ticket, program.only(|place| place == suspect))? {
                settled.push(suspect);
            }
        }
        if !settled.is_empty() && settled == failure.suspects {
            return Ok(Sequel::Settled);
        }
        let is_of_kernel = |place: Place| Some(place.kernel) == failure.kernel;
        let is_open = |place: Place| !settled.contains(&place);
        let mut tried = 0;
        if failure.kernel.is_some() {
            let kernel = program.only(|place| is_of_kernel(place) && is_open(place));
            tried = kernel.exercises().count();
            let start = Instant::now();
            if self.settle(tester, ticket, kernel)? {
                return Ok(Sequel::Settled);
            }
            // The limit is halved, since a compiler's time varies.
            let is_slow = start.elapsed() > tester.patience_with(program) / 2;
            if is_slow && matches!(failure.symptom, Symptom::Hang { .. }) {
                return Ok(Sequel::Slow);
            }
        }
        let mut whole = program.clone();
        whole.retain(|place, _| {
            is_open(place) && (is_of_kernel(place) || !failed.contains(&place.kernel))
        });
        if whole.exercises().count() > tried && self.settle(tester, ticket, whole)? {
            return Ok(Sequel::Settled);
        }
        Ok(Sequel::Doubtful(match settled.is_empty() {
            true => "it passed in a fresh worker",
            false => "a part of it failed only beside another failure",
        }))
    }
}
