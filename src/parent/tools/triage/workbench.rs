//! Makes the experiments of many inquiries together, in stages, so that every worker is busy.

use super::experiment::Method;
use super::inquiry::{Inquiry, Way};
use super::run_end::RunEnd;
use super::{Failure, TriageStep};
use crate::parent::client::{Client, Device, StopFlag};
use crate::parent::session::{CaseSlot, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::{CaseOutline, Job, Suite};
use crate::parent::tools::crew::Crew;
use crate::parent::tools::sides::{self, Side};
use itertools::Itertools;
use kernlit_reports::TestResult;
use std::collections::{HashMap, HashSet};

/// The workers on all devices, and the sides of each job that has failed.
pub struct Workbench<'a> {
    crew: Crew,
    settings: &'a Settings,
    cases: HashMap<CaseSlot, &'a CaseOutline>,
    /// By the slot of a job's build.
    ways: HashMap<CaseSlot, Vec<Way>>,
}

impl<'a> Workbench<'a> {
    /// It has the `session`'s devices first, and then all others that are allowed.
    pub fn new(
        suite: &'a Suite,
        failed: &[Failure],
        session: Session,
        settings: &'a Settings,
        stop: &StopFlag,
    ) -> Self {
        let mut devices = session.devices.clone();
        let mut clients = session.into_clients(settings, stop);
        for device in sides::allowed_devices(settings, stop) {
            if !devices
                .iter()
                .any(|own| own.report.name == device.report.name)
            {
                clients.push(Client::new(&device, settings.worker_memory, stop));
                devices.push(device);
            }
        }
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
    pub fn conclude(
        &mut self,
        failed: &[Failure],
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
                end: RunEnd::of(outcome),
                seconds: results[index].seconds,
                first_digest: results[index].values_digest.clone(),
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
                let is_sanitized = plan.method == Method::Sanitized;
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

pub fn of_build(slot: CaseSlot) -> CaseSlot {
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
    let others = all
        .iter()
        .filter(|other| other.report.name != own.report.name);
    let for_hangs = others.map(Side::without_optimisation);
    sides.chain(for_hangs).map(way).collect()
}
