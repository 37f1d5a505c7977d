//! Finds out whose fault each failure of a run is, by the experiments that an engineer would make.
//!
//! Each failure has an *inquiry*, which chooses its next experiments from the earlier ones. Those
//! of all inquiries are made together, in stages, so that every worker is busy and keeps its program.

mod builds;
mod conclusion;
mod doubts;
mod experiment;
mod inquiry;
mod planning;
mod rounding;
mod sanitizing;
mod symptom;
mod table;

use super::crew::Crew;
use super::sides::{self, Side};
use crate::parent::client::{Client, Device, StopFlag};
use crate::parent::session::{CaseSlot, FailedPoint, Finished, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::{CaseOutline, Job, Suite};
use inquiry::{Inquiry, Way};
use itertools::Itertools;
use kernlit_reports::{Run, Suspect, TestResult, Triage};
use std::collections::{HashMap, HashSet};
use symptom::Symptom;

/// How far triage has come. The counts are of experiments.
pub enum TriageStep<'a> {
    Planned(usize),
    Done,
    Concluded(&'a TestResult, Suspect),
}

/// The index and the point of each result that makes the run fail.
fn failures<'a>(run: &Run, points: &'a [FailedPoint]) -> Vec<(usize, &'a FailedPoint)> {
    let key = |point: &FailedPoint| (point.id.to_string(), &run.devices[point.slot.device].name);
    let points: HashMap<_, _> = points.iter().map(|point| (key(point), point)).collect();
    let results = run.results.iter().enumerate();
    let failed = results.filter(|(_, result)| result.status.is_failure());
    failed
        .filter_map(|(index, result)| {
            Some((index, *points.get(&(result.id.clone(), &result.device))?))
        })
        .collect()
}

/// The results of which triage may tell more than their messages do.
pub fn open_failures(finished: &Finished) -> Vec<&TestResult> {
    let mut all = failures(&finished.run, &finished.failed);
    all.retain(|(_, point)| {
        point
            .outcome
            .as_ref()
            .is_some_and(|own| Symptom::of(own).is_open())
    });
    all.iter()
        .map(|(index, _)| &finished.run.results[*index])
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
        let mut clients = session.into_clients(settings, stop);
        for device in sides::allowed_devices(settings, stop) {
            if !clients
                .iter()
                .any(|own| own.device.report.name == device.report.name)
            {
                clients.push(Client::new(&device, settings.worker_memory, stop));
            }
        }
        let mut bench = Workbench::new(suite, &failed, clients, settings, stop);
        // A sweep's first size speaks for the others that fail alike, unless it blames the driver.
        let mut known = HashSet::new();
        let own_failures = failed.iter().filter(|(_, point)| point.outcome.is_some());
        let (first, mut later): (Vec<_>, Vec<_>) = own_failures
            .copied()
            .partition(|(index, point)| known.insert((point.slot, results[*index].status)));
        bench.conclude(&first, results, observe);
        let leaders: HashMap<_, _> = (first
            .iter()
            .map(|(index, point)| ((point.slot, results[*index].status), *index)))
        .collect();
        later.retain(|(index, point)| {
            let leader = leaders[&(point.slot, results[*index].status)];
            let is_blamed = results[leader].suspect == Some(Suspect::Driver);
            if !is_blamed {
                follow(results, *index, leader);
            }
            is_blamed
        });
        bench.conclude(&later, results, observe);
        for (index, point) in failed.iter().filter(|(_, point)| point.outcome.is_none()) {
            let is_same_build = |(other, own): &&(usize, &FailedPoint)| {
                results[*other].whole_file
                    && (own.slot.file, own.slot.device) == (point.slot.file, point.slot.device)
                    && own.point.program == point.point.program
            };
            if let Some((leader, _)) = first.iter().find(is_same_build) {
                follow(results, *index, *leader);
            }
        }
    }
    let reason = match stop.is_raised() {
        true => "triage was interrupted",
        false => "no experiment can tell more than the message does",
    };
    for result in results.iter_mut() {
        if result.status.is_failure() && result.suspect.is_none() {
            result.set_triage(Suspect::Unknown, Triage::only(reason));
        }
    }
    finished.run.interrupted |= stop.is_raised();
}

/// Gives one result the suspect of its `leader`, if that has one.
fn follow(results: &mut [TestResult], index: usize, leader: usize) {
    if let Some(suspect) = results[leader].suspect {
        let reason = format!("it fails like {}", results[leader].id);
        results[index].set_triage(suspect, Triage::only(&reason));
    }
}

/// The workers on all devices, and the sides of each job that has failed.
struct Workbench<'a> {
    crew: Crew,
    settings: &'a Settings,
    cases: HashMap<CaseSlot, &'a CaseOutline>,
    /// By the slot of a job's build.
    ways: HashMap<CaseSlot, Vec<Way>>,
}

impl<'a> Workbench<'a> {
    /// `clients` start with those of the run's devices.
    fn new(
        suite: &'a Suite,
        failed: &[(usize, &FailedPoint)],
        clients: Vec<Client>,
        settings: &'a Settings,
        stop: &StopFlag,
    ) -> Self {
        let devices = Vec::from_iter(clients.iter().map(|client| client.device.clone()));
        let slots = HashSet::<CaseSlot>::from_iter(failed.iter().map(|(_, point)| point.slot));
        let (mut cases, mut ways) = (HashMap::new(), HashMap::new());
        for (job, case) in suite.cases_with_jobs() {
            let of_case = (0..devices.len()).map(|device| CaseSlot::of(job, case, device));
            for slot in of_case.filter(|slot| slots.contains(slot)) {
                cases.insert(slot, case);
                (ways.entry(of_build(slot)))
                    .or_insert_with(|| ways_of(job, &devices[slot.device], &devices));
            }
        }
        Workbench {
            crew: Crew::of_threads(settings.jobs, clients, settings, stop),
            settings,
            cases,
            ways,
        }
    }

    /// A signal leaves the results without a suspect whose inquiries it has cut short.
    fn conclude(
        &mut self,
        failed: &[(usize, &FailedPoint)],
        results: &mut [TestResult],
        observe: &(dyn Fn(TriageStep) + Sync),
    ) {
        let mut open = Vec::new();
        for &(index, failed) in failed {
            let Some(outcome) = &failed.outcome else {
                continue;
            };
            let inquiry = Inquiry {
                failed,
                outcome,
                symptom: Symptom::of(outcome),
                seconds: results[index].seconds,
                case: self.cases[&failed.slot],
                terms: &self.settings.terms,
                sides: &self.ways[&of_build(failed.slot)],
                done: Vec::new(),
            };
            open.push((index, inquiry));
        }
        while !open.is_empty() {
            let (mut plans, mut still_open) = (Vec::new(), Vec::new());
            for (index, inquiry) in open {
                let next = inquiry.next_plans();
                if next.is_empty() {
                    let (suspect, triage) = inquiry.findings();
                    results[index].set_triage(suspect, triage);
                    observe(TriageStep::Concluded(&results[index], suspect));
                } else {
                    plans.extend(next.into_iter().map(|plan| (still_open.len(), plan)));
                    still_open.push((index, inquiry));
                }
            }
            open = still_open;
            // Those that need one program follow each other.
            plans.sort_by_key(|(number, plan)| {
                let is_sanitized = plan.method == experiment::Method::Sanitized;
                (
                    of_build(open[*number].1.failed.slot),
                    plan.side,
                    is_sanitized,
                )
            });
            observe(TriageStep::Planned(plans.len()));
            let made = self.crew.each(&plans, |clients, (number, plan)| {
                let experiment = open[*number].1.carry_out(plan, clients)?;
                observe(TriageStep::Done);
                Ok((*number, experiment))
            });
            let Ok(made) = made else { return };
            for (number, experiment) in made {
                open[number].1.done.push(experiment);
            }
        }
    }
}

fn of_build(slot: CaseSlot) -> CaseSlot {
    CaseSlot { case: 0, ..slot }
}

fn ways_of(job: &Job, own: &Device, all: &[Device]) -> Vec<Way> {
    let way = |side: Side| {
        let is_its = |device: &&Device| device.report.name == side.device.report.name;
        Way {
            name: side.name(own),
            job: side.job(job),
            client: all
                .iter()
                .find_position(is_its)
                .map_or(0, |(index, _)| index),
            side,
        }
    };
    let sides = [Side::on(own)].into_iter().chain(Side::all_but(own, all));
    sides.map(way).collect()
}
