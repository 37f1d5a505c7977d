//! Tries many mutants with one build.
//!
//! A witness counts only if it passes in that build with no mutant on. If it does not, the switches
//! are to blame, and the batch is halved until each mutant that is left gets a build of its own.

use super::listing::Entrant;
use super::roll::{Roll, RollNumber};
use super::subject::{Original, Subject, Trying, Witness};
use super::survivors::Survivor;
use super::{Observer, Step};
use crate::common::model::MutantForm;
use crate::parent::client::{Client, NoReply};
use kernlit_mutator::{Clue, MutantKind};
use kernlit_reports::mutation::Fate;
use log::debug;
use std::collections::HashMap;

/// A compiler's time grows faster than the size of a function does.
const MOST_MUTANTS: usize = 500;

pub struct Batch<'a> {
    subject: &'a Subject<'a>,
    entrants: Vec<Entrant>,
}

/// A batch while it runs.
struct Attempt<'a, 'w> {
    subject: &'a Subject<'a>,
    clients: &'w mut [Client],
    roll: &'w Roll,
    observe: Observer<'w>,
    /// By their numbers in the roll.
    survivors: HashMap<RollNumber, Survivor<'a>>,
    /// How many of its mutants it has told the observer of.
    told: usize,
}

impl<'a> Batch<'a> {
    pub fn all(subject: &'a Subject<'a>, mut entrants: Vec<Entrant>) -> Vec<Self> {
        let mut batches = Vec::new();
        while !entrants.is_empty() {
            let size = entrants.len() / entrants.len().div_ceil(MOST_MUTANTS);
            let entrants = entrants.drain(..size).collect();
            batches.push(Batch { subject, entrants });
        }
        batches
    }

    pub fn len(&self) -> usize {
        self.entrants.len()
    }

    /// Gives the mutants that have been reached, and not caught.
    pub fn run(
        &'a self,
        clients: &mut [Client],
        roll: &Roll,
        observe: Observer,
    ) -> Result<Vec<Survivor<'a>>, NoReply> {
        let subject = self.subject;
        let mut attempt = Attempt {
            subject,
            clients,
            roll,
            observe,
            survivors: HashMap::new(),
            told: 0,
        };
        let entrants = Vec::from_iter(&self.entrants);
        let failed = attempt.switched(&entrants, &subject.witnesses)?;
        if !failed.is_empty() {
            let usable = attempt.usable(&entrants, &failed)?;
            attempt.halved(&entrants, &Vec::from_iter(&usable))?;
        }
        observe(Step::Done(self.len() - attempt.told));
        observe(Step::Tried {
            test: &subject.job.test.name,
            mutants: self.len(),
            caught: entrants
                .iter()
                .filter(|own| roll.is_caught(own.number))
                .count(),
        });
        let mut survivors = Vec::new();
        for entrant in entrants {
            let survivor = attempt.survivors.remove(&entrant.number);
            if !survivor.as_ref().is_some_and(Survivor::may_be_caught) {
                roll.note_verdict(entrant.number);
            }
            survivors.extend(survivor);
        }
        Ok(survivors)
    }
}

impl<'a> Attempt<'a, '_> {
    /// Those of `entrants` that are not caught yet, and that the case of `witness` may reach.
    fn at_large(&self, entrants: &[&'a Entrant], witness: Option<Witness>) -> Vec<&'a Entrant> {
        let may_reach =
            |own: &Entrant| witness.is_none_or(|at| own.cases.contains(&at.case_index()));
        let mut left = entrants.to_vec();
        left.retain(|own| may_reach(own) && !self.roll.is_caught(own.number));
        left
    }

    /// Tries `entrants` in one build, and gives the witnesses that do not pass in that.
    fn switched(
        &mut self,
        entrants: &[&'a Entrant],
        witnesses: &[Witness<'a>],
    ) -> Result<Vec<Witness<'a>>, NoReply> {
        let built = self.at_large(entrants, None);
        let mut witnesses = witnesses.to_vec();
        witnesses.retain(|witness| !self.at_large(&built, Some(*witness)).is_empty());
        let keys = built.iter().map(|own| own.mutant.key).collect();
        let program = Subject::program(MutantForm::Switched(keys), witnesses.iter().copied());
        let mut failed = Vec::new();
        for (done, &witness) in witnesses.iter().enumerate() {
            if self.at_large(&built, Some(witness)).is_empty() {
                continue;
            }
            let original = match self.subject.original(self.clients, &program, witness)? {
                Ok(original) => original,
                Err(observation) => {
                    let (id, why) = (&witness.case.id, self.subject.obstacle(&observation));
                    debug!(
                        "{id}: fails with the switches of {} mutants: {why}",
                        built.len()
                    );
                    if observation.whole_file {
                        failed.extend(&witnesses[done..]);
                        break;
                    }
                    failed.push(witness);
                    continue;
                }
            };
            for (number, &entrant) in (1..).zip(&built) {
                if !original.reach.mutants.contains(&entrant.mutant.key)
                    || self.roll.is_caught(entrant.number)
                {
                    continue;
                }
                // Every item goes to every barrier of this program, whichever mutant is on.
                if entrant.mutant.kind == MutantKind::Barrier {
                    self.survives(entrant, witness, &original)
                        .needs_own_build(witness, &original);
                    continue;
                }
                let (subject, allowance) = (self.subject, original.allowance);
                match subject.try_mutant(self.clients, &program, witness, number, allowance)? {
                    Trying::Passed => {
                        self.roll.note(entrant.number, Fate::Survived(None));
                        self.survives(entrant, witness, &original);
                    }
                    Trying::Failed(fate) => {
                        self.roll.note(entrant.number, fate);
                        self.told += 1;
                        (self.observe)(Step::Done(1));
                    }
                    Trying::Hindered(observation) => {
                        let why = self.subject.obstacle(&observation);
                        self.roll.note(entrant.number, Fate::NotTried(why));
                    }
                }
            }
        }
        Ok(failed)
    }

    /// Notes that `entrant` is reached at `witness`, and is still at large.
    fn survives(
        &mut self,
        entrant: &'a Entrant,
        witness: Witness<'a>,
        original: &Original,
    ) -> &mut Survivor<'a> {
        let holds = |clue: &Clue| {
            let all = original.reach.launches.iter();
            let mut own = all
                .clone()
                .filter(|launch| launch.kernel == entrant.mutant.functions[0]);
            match own.clone().next() {
                Some(_) => own.all(|launch| launch.clues.contains(clue)),
                None => all.clone().all(|launch| launch.clues.contains(clue)),
            }
        };
        self.roll.test_clue(entrant.number, holds);
        let survivor = self.survivors.entry(entrant.number);
        let survivor = survivor.or_insert_with(|| Survivor::new(self.subject, entrant));
        survivor.is_reached_at(witness);
        survivor
    }

    /// Those of `witnesses` that pass in a build with no switch at all. The others can try no mutant.
    fn usable(
        &mut self,
        entrants: &[&'a Entrant],
        witnesses: &[Witness<'a>],
    ) -> Result<Vec<(Witness<'a>, Original)>, NoReply> {
        let program = Subject::program(MutantForm::Switched(Vec::new()), witnesses.iter().copied());
        let mut usable = Vec::new();
        for &witness in witnesses {
            match self.subject.original(self.clients, &program, witness)? {
                Ok(original) => usable.push((witness, original)),
                Err(observation) => {
                    let (id, why) = (&witness.case.id, self.subject.obstacle(&observation));
                    let why = format!("{id} does not pass with its accesses checked: {why}");
                    for entrant in self.at_large(entrants, Some(witness)) {
                        self.roll.note(entrant.number, Fate::NotTried(why.clone()));
                    }
                }
            }
        }
        Ok(usable)
    }

    /// Tries `entrants` in smaller builds, at witnesses that do not pass with all of them in one.
    fn halved(
        &mut self,
        entrants: &[&'a Entrant],
        usable: &[&(Witness<'a>, Original)],
    ) -> Result<(), NoReply> {
        let entrants = self.at_large(entrants, None);
        if let [only] = entrants[..] {
            for (witness, original) in usable {
                if only.cases.contains(&witness.case_index()) {
                    self.survives(only, *witness, original)
                        .needs_own_build(*witness, original);
                }
            }
            return Ok(());
        }
        let witnesses = Vec::from_iter(usable.iter().map(|(witness, _)| *witness));
        for half in entrants.chunks(entrants.len().div_ceil(2).max(1)) {
            let failed = self.switched(half, &witnesses)?;
            let mut still = usable.to_vec();
            still.retain(|(witness, _)| failed.contains(witness));
            if !still.is_empty() {
                self.halved(half, &still)?;
            }
        }
        Ok(())
    }
}
