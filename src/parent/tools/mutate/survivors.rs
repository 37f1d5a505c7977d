//! Follows up the mutants that their batches have not caught: some need a build of their own, and
//! all go to the sanitizer.

use super::listing::Entrant;
use super::roll::Roll;
use super::subject::{Allowance, Original, Subject, Trying, Witness};
use crate::common::model::{Finding, MutantForm, NotSanitized};
use crate::parent::client::{Client, NoReply};
use crate::parent::judge::Observation;
use itertools::Itertools;
use kernlit_mutator::MutantKind;
use kernlit_parser::{Check, Checks};
use kernlit_reports::mutation::Fate;

/// A program with all checks is slow to build, so it has fewer mutants than a batch.
const MOST_SANITIZED: usize = 200;

/// A mutant that one program has reached, and not caught.
pub struct Survivor<'a> {
    subject: &'a Subject<'a>,
    entrant: &'a Entrant,
    /// Where the sanitizer is to look at it.
    reached_at: Vec<Witness<'a>>,
    /// The witnesses that are yet to try it in a build of its own.
    untried_at: Vec<(Witness<'a>, Allowance)>,
}

impl<'a> Survivor<'a> {
    pub fn new(subject: &'a Subject<'a>, entrant: &'a Entrant) -> Self {
        Survivor {
            subject,
            entrant,
            reached_at: Vec::new(),
            untried_at: Vec::new(),
        }
    }

    /// Unless the user's run has the sanitizer, that only gives a hint. One point of each case is
    /// then enough, and the last has the largest groups.
    pub fn is_reached_at(&mut self, witness: Witness<'a>) {
        if !self.subject.is_sanitized() {
            self.reached_at
                .retain(|earlier| earlier.case_index() != witness.case_index());
        }
        self.reached_at.push(witness);
    }

    pub fn needs_own_build(&mut self, witness: Witness<'a>, original: &Original) {
        self.untried_at.push((witness, original.allowance));
    }

    /// Whether a follow-up may still catch it.
    pub fn may_be_caught(&self) -> bool {
        !self.untried_at.is_empty() || self.subject.is_sanitized()
    }
}

/// One more build.
pub enum FollowUp<'a> {
    Pasted(&'a Survivor<'a>),
    /// They have one subject.
    Sanitized(Vec<&'a Survivor<'a>>),
}

impl<'a> FollowUp<'a> {
    /// The slowest come first.
    pub fn all(survivors: &'a [Survivor<'a>], roll: &Roll) -> Vec<Self> {
        let left = survivors
            .iter()
            .filter(|own| !roll.is_caught(own.entrant.number));
        let left = Vec::from_iter(left);
        let mut all = Vec::new();
        for of_subject in left.chunk_by(|one, next| std::ptr::eq(one.subject, next.subject)) {
            let chunks = of_subject.chunks(MOST_SANITIZED);
            all.extend(chunks.map(|chunk| FollowUp::Sanitized(chunk.to_vec())));
            let untried = of_subject.iter().filter(|own| !own.untried_at.is_empty());
            all.extend(untried.map(|own| FollowUp::Pasted(own)));
        }
        all
    }

    pub fn len(&self) -> usize {
        match self {
            FollowUp::Pasted(_) => 1,
            FollowUp::Sanitized(all) => all.len(),
        }
    }

    pub fn run(&self, clients: &mut [Client], roll: &Roll) -> Result<(), NoReply> {
        match self {
            FollowUp::Pasted(survivor) => run_pasted(survivor, clients, roll),
            FollowUp::Sanitized(survivors) => run_sanitized(survivors, clients, roll),
        }
    }
}

fn run_pasted(survivor: &Survivor, clients: &mut [Client], roll: &Roll) -> Result<(), NoReply> {
    let (subject, entrant) = (survivor.subject, survivor.entrant);
    for &(witness, allowance) in &survivor.untried_at {
        if roll.is_caught(entrant.number) {
            break;
        }
        let fate = match try_pasted(survivor, clients, witness, allowance)? {
            Trying::Passed => Fate::Survived(None),
            Trying::Failed(fate) => fate,
            Trying::Hindered(observation) => {
                let why = subject.obstacle(&observation);
                let fate = match observation.outcome.findings[..] {
                    [Finding::NotSanitized(NotSanitized::Rejected(_))] => Fate::DoesNotBuild(why),
                    _ => Fate::NotTried(why),
                };
                roll.note(entrant.number, fate);
                break;
            }
        };
        roll.note(entrant.number, fate);
    }
    Ok(())
}

/// A dropped barrier is tried in a program that has no others added. Some compilers get that one
/// wrong, so a failure there counts only if the same program passes with the barrier.
fn try_pasted(
    survivor: &Survivor,
    clients: &mut [Client],
    witness: Witness,
    allowance: Allowance,
) -> Result<Trying, NoReply> {
    let (subject, mutant) = (survivor.subject, &survivor.entrant.mutant);
    let mut try_as = |form| {
        let witnesses = survivor.untried_at.iter().map(|(witness, _)| *witness);
        subject.try_mutant(
            clients,
            &Subject::program(form, witnesses),
            witness,
            0,
            allowance,
        )
    };
    if mutant.kind == MutantKind::Barrier {
        let trying = try_as(MutantForm::Unpaced(Some(mutant.key)))?;
        if matches!(trying, Trying::Passed)
            || matches!(try_as(MutantForm::Unpaced(None))?, Trying::Passed)
        {
            return Ok(trying);
        }
    }
    try_as(MutantForm::Pasted(mutant.key))
}

/// A witness at which the original has a fault of its own shows nothing about a mutant.
fn run_sanitized(all: &[&Survivor], clients: &mut [Client], roll: &Roll) -> Result<(), NoReply> {
    let subject = all[0].subject;
    let reaches = |witness: &&Witness| all.iter().any(|own| own.reached_at.contains(witness));
    let witnesses = subject
        .witnesses
        .iter()
        .filter(reaches)
        .copied()
        .collect_vec();
    // A hash overflows on purpose, and no other check could then give a hint about it.
    let for_hints = Checks::all().without(Check::Overflow);
    let users = subject.settings.terms.sanitize.without(Check::Portable);
    let faulty = look_for_faults(all, witnesses, for_hints.union(users), clients, roll)?;
    // A check that only gives hints must not keep the user's own from catching a mutant.
    if subject.is_sanitized() && !faulty.is_empty() {
        look_for_faults(all, faulty, users, clients, roll)?;
    }
    Ok(())
}

/// Gives the witnesses that fail these checks even without a mutant.
fn look_for_faults<'a>(
    all: &[&Survivor<'a>],
    witnesses: Vec<Witness<'a>>,
    checks: Checks,
    clients: &mut [Client],
    roll: &Roll,
) -> Result<Vec<Witness<'a>>, NoReply> {
    let (subject, mut faulty) = (all[0].subject, Vec::new());
    let keys = all.iter().map(|own| own.entrant.mutant.key).collect();
    let form = MutantForm::Sanitized(keys, checks);
    let program = Subject::program(form, witnesses.iter().copied());
    // Where the sanitizer only gives a hint, one fault is enough.
    let mut has_hint = vec![false; all.len()];
    for witness in witnesses {
        let is_due = |index: &usize| {
            let own = all[*index];
            !has_hint[*index]
                && own.reached_at.contains(&witness)
                && !roll.is_caught(own.entrant.number)
        };
        let due = Vec::from_iter((0..all.len()).filter(is_due));
        if due.is_empty() {
            continue;
        }
        let allowance = match subject.original(clients, &program, witness)? {
            Ok(original) => original.allowance,
            Err(observation) if observation.whole_file => break,
            Err(_) => {
                faulty.push(witness);
                continue;
            }
        };
        for index in due {
            let number = index as u32 + 1;
            let observation =
                subject.observe_to_its_end(clients, &program, witness, number, allowance)?;
            let has_fault = note_faults(all[index], witness, observation, roll);
            has_hint[index] = has_fault && !subject.is_sanitized();
        }
    }
    Ok(faulty)
}

/// Says whether the sanitizer has found any.
fn note_faults(
    survivor: &Survivor,
    witness: Witness,
    observation: Observation,
    roll: &Roll,
) -> bool {
    let (subject, number) = (survivor.subject, survivor.entrant.number);
    let users_checks = subject.settings.terms.sanitize;
    let mut has_fault = false;
    for finding in observation.outcome.findings {
        let Finding::Sanitizer(found) = &finding else {
            continue;
        };
        let check = found.fault.problem.check();
        roll.note_check(number, check);
        has_fault = true;
        if users_checks.contains(check)
            && let Some(fate) = subject.catch(witness, &finding.into())
        {
            roll.note(number, fate);
        }
    }
    has_fault
}
