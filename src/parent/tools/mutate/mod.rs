//! Finds the mutants that a suite's tests do not notice.
//!
//! It starts from a run in which the tests have passed, and from the points at which they did. It
//! lists the mutants of each program, tries them in batches that need one build each, and then
//! gives the survivors to the sanitizer.

mod batch;
mod diff;
mod listing;
mod roll;
mod scope;
mod subject;
mod survivors;

pub use diff::ChangedLines;
pub use scope::{Ignored, Scope};

use crate::parent::client::{NoReply, StopFlag};
use crate::parent::session::{PassedPoint, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use crate::parent::tools::crew::Crew;
use batch::Batch;
use kernlit_reports::mutation::MutationReport;
use roll::Roll;
use subject::Subject;
use survivors::FollowUp;

/// How far the work has come. It may be told from any thread.
pub enum Step<'a> {
    /// So many more tries of a mutant are to come.
    Planned(usize),
    /// So many have ended.
    Done(usize),
    /// One build has had its mutants tried.
    Tried {
        test: &'a str,
        mutants: usize,
        caught: usize,
    },
}

type Observer<'a> = &'a (dyn Fn(Step) + Sync);

pub struct Tried {
    pub report: MutationReport,
    /// Why some mutants have not had all their tries.
    pub early_end: Option<NoReply>,
}

/// The error means that the run was stopped, or that no worker could start, before all mutants were
/// listed.
pub fn run(
    session: Session,
    suite: &Suite,
    passed: &[PassedPoint],
    scope: &Scope,
    settings: &Settings,
    stop: &StopFlag,
    observe: Observer,
) -> Result<Tried, NoReply> {
    let devices = session.devices.clone();
    let subjects = Subject::all(suite, passed, &devices, settings);
    let mut crew = Crew::new(session.into_clients(settings, stop), settings, stop);
    let lists = crew.each(&subjects, |clients, subject| subject.mutants(clients))?;
    let mut roll = Roll::default();
    let mut batches = Vec::new();
    for (subject, lists) in subjects.iter().zip(lists) {
        let entrants = listing::enrol(&mut roll, subject, lists, scope);
        batches.extend(Batch::all(subject, entrants));
    }
    let early_end = try_all(&mut crew, &batches, &roll, observe).err();
    if early_end.is_some() {
        roll.cut_short();
    }
    let report = roll.into_report(settings.terms.sanitize);
    Ok(Tried { report, early_end })
}

fn try_all(
    crew: &mut Crew,
    batches: &[Batch],
    roll: &Roll,
    observe: Observer,
) -> Result<(), NoReply> {
    observe(Step::Planned(batches.iter().map(Batch::len).sum()));
    let left = crew.each(batches, |clients, batch| batch.run(clients, roll, observe))?;
    let survivors = Vec::from_iter(left.into_iter().flatten());
    let follow_ups = FollowUp::all(&survivors, roll);
    observe(Step::Planned(follow_ups.iter().map(FollowUp::len).sum()));
    crew.each(&follow_ups, |clients, follow_up| {
        follow_up.run(clients, roll)?;
        observe(Step::Done(follow_up.len()));
        Ok(())
    })?;
    Ok(())
}
