//! Finds out whose fault each failure of a run is, by the experiments that an engineer would make.
//!
//! Each failure has an *inquiry*, which chooses its next experiments from the earlier ones.

mod builds;
mod conclusion;
mod doubts;
mod experiment;
mod inquiry;
mod planning;
mod rounding;
mod run_end;
mod sanitizing;
mod table;
mod unchecked;
mod workbench;

use crate::parent::client::StopFlag;
use crate::parent::session::{FailedPoint, Finished, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use itertools::Itertools;
use kernlit_reports::{Run, Suspect, TestResult, Triage};
use run_end::RunEnd;
use std::collections::HashMap;
use workbench::{Workbench, of_build};

const NOTHING_TO_TRY: &str = "no experiment can tell more than the message does";

/// How far triage has come. The counts are of experiments.
pub enum TriageStep<'a> {
    Planned(usize),
    Done,
    Concluded(&'a TestResult, Suspect),
}

/// The index of a result that makes the run fail, and its point.
type Failure<'a> = (usize, &'a FailedPoint);

fn failures<'a>(run: &Run, points: &'a [FailedPoint]) -> Vec<Failure<'a>> {
    let key = |point: &FailedPoint| (point.id.to_string(), &run.devices[point.slot.device].name);
    let points: HashMap<_, _> = points.iter().map(|point| (key(point), point)).collect();
    let mut found = Vec::new();
    for (index, result) in run.results.iter().enumerate() {
        if result.status.is_failure()
            && let Some(point) = points.get(&(result.id.clone(), &result.device))
        {
            found.push((index, *point));
        }
    }
    found
}

/// The results of which triage may tell more than their messages do.
pub fn open_failures(finished: &Finished) -> Vec<&TestResult> {
    let is_open = |(_, point): &Failure| point.outcome.iter().any(|own| RunEnd::of(own).is_open());
    let open = failures(&finished.run, &finished.failed)
        .into_iter()
        .filter(is_open);
    open.map(|(index, _)| &finished.run.results[index])
        .collect()
}

/// Gives each failure of the run that `session` has `finished` its suspect.
pub fn triage(
    finished: &mut Finished,
    suite: &Suite,
    session: Session,
    settings: &Settings,
    stop: &StopFlag,
    observe: &(dyn Fn(TriageStep) + Sync),
) {
    let failed = failures(&finished.run, &finished.failed);
    let results = &mut finished.run.results;
    if !failed.is_empty() && !stop.is_raised() {
        let mut bench = Workbench::new(suite, &failed, session, settings, stop);
        let groups = alike_groups(&failed, results);
        let leaders = Vec::from_iter(groups.iter().map(|group| group[0]));
        bench.conclude(&leaders, results, observe);
        let rest = Vec::from_iter(groups.iter().flat_map(|group| follow_first(group, results)));
        bench.conclude(&rest, results, observe);
    }
    finished.run.interrupted |= stop.is_raised();
    let reason = match stop.is_raised() {
        true => "triage was interrupted",
        false => NOTHING_TO_TRY,
    };
    for result in results {
        if result.status.is_failure() && result.suspect.is_none() {
            result.set_triage(Suspect::Unknown, Triage::only(reason));
        }
    }
}

/// The sizes of a sweep that have one status go together, as do the cases of a failed build.
fn alike_groups<'a>(failed: &[Failure<'a>], results: &[TestResult]) -> Vec<Vec<Failure<'a>>> {
    let groups = failed.iter().copied().into_group_map_by(|(index, point)| {
        let (result, program) = (&results[*index], point.point.program);
        match result.whole_file {
            true => (of_build(point.slot), program, result.status),
            false => (point.slot, program, result.status),
        }
    });
    let mut groups = Vec::from_iter(groups.into_values());
    for group in &mut groups {
        group.sort_by_key(|(_, point)| point.outcome.is_none());
    }
    groups.sort_by_key(|group| group[0].0);
    groups
}

/// Gives the rest of a group the suspect of its first, or else returns them. A driver's bug at one
/// size does not clear the kernel at another.
fn follow_first<'a>(group: &[Failure<'a>], results: &mut [TestResult]) -> Vec<Failure<'a>> {
    let (first, rest) = (&results[group[0].0], &group[1..]);
    let is_shared = |suspect: &Suspect| first.whole_file || *suspect != Suspect::Driver;
    let Some(suspect) = first.suspect.filter(is_shared) else {
        return rest.to_vec();
    };
    let triage = Triage::only(&format!("it fails like {}", first.id));
    for (index, _) in rest {
        results[*index].set_triage(suspect, triage.clone());
    }
    Vec::new()
}
