//! Finds the cases for the kernels of one program.
//!
//! All cases that wait for the device stand in one header, so each turn costs one set of builds.
//! Most programs need one turn.

use super::case::PlannedCase;
use super::confirming::{Confirmer, Objection, Reception};
use super::{Build, add_start, header_name};
use crate::common::model::{
    Broken, Description, Expanded, NotSanitized, Signature, TestSource, without_tag,
};
use crate::parent::client::{Answer, Client, Fact, NoReply, Order};
use crate::parent::config::Terms;
use crate::parent::judge::{self, TestText, Words};
use crate::parent::settings::Settings;
use crate::parent::suite::{self, Job};
use clc::tree::Unit;
use itertools::Itertools;
use kernlit_parser::{HeaderWriter, WriteError, did_you_mean};
use kernlit_planner::{Conditions, FaultKind, Plan, Unsupported};
use kernlit_reports::coverage::Coverage;
use kernlit_reports::text;
use std::mem::take;
use std::path::Path;
use std::time::{Duration, Instant};

/// A search ends after a count of steps. This is the backstop for all searches of one kernel.
const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_TURNS: usize = 4;
const MAX_SEARCHES: usize = 3;

const HIDDEN_KERNELS: &str =
    "if an #if hides it, give what the application defines, as in --build-options -DNAME";

/// Why there are no kernels to write cases for.
#[derive(Debug, thiserror::Error)]
pub enum NoKernels {
    #[error(transparent)]
    NoWorker(#[from] NoReply),
    #[error("{}", format!("{}\n{}", .0.message, .0.detail).trim_end())]
    NotBuilt(Words),
    #[error("there is no kernel in it; {HIDDEN_KERNELS}")]
    NoneAtAll,
    #[error("there is no kernel `{name}`; did you mean `{close}`?")]
    Misspelt { name: String, close: String },
    #[error("there is no kernel `{name}`; it has {known}; {HIDDEN_KERNELS}")]
    Unknown { name: String, known: String },
    #[error("no header can hold its test: {0}")]
    Unwritable(#[from] WriteError),
    #[error("no header can hold its test: {}", .0.message)]
    Unreadable(Broken),
    #[error("cannot make a temporary folder: {0}")]
    NoScratch(#[from] std::io::Error),
}

/// Why a kernel has no confirmed case.
#[derive(Debug, thiserror::Error)]
enum Unconfirmed {
    #[error("it takes {0}")]
    Takes(String),
    #[error("{0}")]
    Unread(String),
    #[error("kernlit cannot follow it, since {0}")]
    Unsupported(Unsupported),
    #[error("with the best sizes that were tried, it {0}")]
    Faulty(FaultKind),
    #[error(transparent)]
    Refused(Objection),
}

/// All that has been found for one kernel.
pub struct Draft {
    confirmed: Vec<PlannedCase>,
    /// What is written if no case is confirmed.
    stand_in: PlannedCase,
    /// The reason for that.
    unconfirmed: Option<Unconfirmed>,
    pub coverage: Coverage,
    /// The random inputs that no output of any confirmed case follows.
    unused_inputs: Option<Vec<String>>,
    /// The cases that the device has yet to run, each with whether it is the best of its search.
    waiting: Vec<(PlannedCase, bool)>,
    refused: Vec<Plan>,
    needs_search: bool,
    searching: Duration,
}

impl Draft {
    fn new(kernel: &Signature, description: &Description) -> Self {
        let stand_in = PlannedCase::guessed(kernel, description);
        let mut parameters = stand_in.kernel.parameters.iter();
        let impossible = parameters.find_map(|parameter| parameter.takes_what_cannot_be_made());
        Draft {
            confirmed: Vec::new(),
            needs_search: impossible.is_none(),
            unconfirmed: impossible.map(Unconfirmed::Takes),
            stand_in,
            coverage: Coverage::default(),
            unused_inputs: None,
            waiting: Vec::new(),
            refused: Vec::new(),
            searching: Duration::ZERO,
        }
    }

    pub fn name(&self) -> &str {
        &self.stand_in.kernel.name
    }

    pub fn is_confirmed(&self) -> bool {
        !self.confirmed.is_empty()
    }

    pub fn cases(&self) -> &[PlannedCase] {
        match self.is_confirmed() {
            true => &self.confirmed,
            false => std::slice::from_ref(&self.stand_in),
        }
    }

    /// What the user must know before trusting its cases.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        if let Some(reason) = self.unconfirmed.as_ref().filter(|_| !self.is_confirmed()) {
            doubts.push(format!(
                "no clean case was found, so this one is a guess: {reason}"
            ));
        }
        for input in self.unused_inputs.iter().flatten() {
            doubts.push(format!("no output follows `{input}`"));
        }
        if self.searching >= TIME_LIMIT {
            let seconds = TIME_LIMIT.as_secs();
            doubts.push(format!(
                "the search was stopped after {seconds} s, so another may end otherwise"
            ));
        }
        doubts
    }

    fn search(&mut self, unit: &Unit, description: &Description) {
        let (start, kernel) = (Instant::now(), self.stand_in.kernel.clone());
        let conditions = Conditions {
            required_group: kernel.limits.required,
            largest_group: Some(kernel.limits.max_group_size),
            refused: self.refused.clone(),
        };
        let must_stop = || self.searching + start.elapsed() >= TIME_LIMIT;
        let found = kernlit_planner::plan(unit, &kernel.name, &conditions, &must_stop);
        self.searching += start.elapsed();
        let found = match found {
            Ok(found) => found,
            Err(reason) => return self.unconfirmed = Some(Unconfirmed::Unsupported(reason)),
        };
        let cases = Vec::from_iter(
            found
                .plans
                .into_iter()
                .map(|plan| PlannedCase::new(&kernel, plan, description)),
        );
        if self.refused.is_empty() {
            self.stand_in = cases[0].clone().unconfirmed();
        }
        // A rehearsal may be wrong about a fault. But the sanitizer would not find these.
        use FaultKind::{DivisionByZero, Idle, TooLarge, TooLong, UnfitData};
        if let Some(fault @ (DivisionByZero | Idle | TooLarge | TooLong | UnfitData)) = found.fault
        {
            return self.unconfirmed = Some(Unconfirmed::Faulty(fault));
        }
        let is_best = |index| index == 0 && found.fault.is_none();
        self.waiting.extend(
            cases
                .into_iter()
                .enumerate()
                .map(|(index, case)| (case, is_best(index))),
        );
    }

    fn receive(&mut self, case: PlannedCase, is_best: bool, reception: Reception) {
        let objection = match reception {
            Reception::Confirmed {
                coverage,
                mut unused_inputs,
            } => {
                self.coverage.add(&coverage);
                unused_inputs.retain(|input| {
                    self.unused_inputs
                        .as_ref()
                        .is_none_or(|all| all.contains(input))
                });
                self.unused_inputs = Some(unused_inputs);
                let place = if is_best { 0 } else { self.confirmed.len() };
                return self.confirmed.insert(place, case);
            }
            Reception::Mended(objection) => {
                self.waiting.push((case, is_best));
                objection
            }
            Reception::Refused(objection) => {
                if is_best && !matches!(objection, Objection::Unchecked(_)) {
                    self.refused.push(case.plan);
                    self.needs_search = self.refused.len() < MAX_SEARCHES;
                }
                objection
            }
        };
        log::debug!(
            "{}: the device does not confirm a case: {objection}",
            self.name()
        );
        self.unconfirmed
            .get_or_insert(Unconfirmed::Refused(objection));
    }
}

pub struct Drafter<'a> {
    pub build: &'a Build,
    /// Where a test would lie for which `build` holds. Nothing is written there.
    pub path: &'a Path,
    pub settings: &'a Settings,
}

impl Drafter<'_> {
    /// Gives one draft for each of the `wanted` kernels, or for all if none is.
    pub fn draft(
        &self,
        client: &mut Client,
        wanted: &[String],
    ) -> Result<(Description, Vec<Draft>), NoKernels> {
        let empty = self.job(self.build.empty_test()?, false)?;
        let mut description = with_only(self.ask(client, &empty)?, wanted)?;
        description
            .structs
            .retain(|name, _| header_name(name) == without_tag(name));
        let Expanded(source) = self.ask(client, &empty)?;
        let mut drafts = Vec::from_iter(
            description
                .kernels
                .iter()
                .map(|kernel| Draft::new(kernel, &description)),
        );
        for _ in 0..MAX_TURNS {
            search(&source, &description, &mut drafts);
            if drafts.iter().all(|draft| draft.waiting.is_empty()) {
                break;
            }
            self.try_waiting(client, &description, &mut drafts)?;
        }
        Ok((description, drafts))
    }

    fn try_waiting(
        &self,
        client: &mut Client,
        description: &Description,
        drafts: &mut [Draft],
    ) -> Result<(), NoKernels> {
        let waiting = drafts.iter().flat_map(|draft| &draft.waiting);
        let cases = waiting.map(|(case, _)| case).collect_vec();
        let mut header = HeaderWriter::default();
        add_start(&mut header, self.build, description, &cases);
        for case in cases {
            case.add_to(&mut header, 0, &[], description);
        }
        let (job, device) = (self.job(header.finish()?, true)?, client.device.clone());
        let mut confirmer = Confirmer::new(client)?;
        let mut outlines = job.cases.iter();
        for draft in drafts {
            for ((mut case, is_best), outline) in
                take(&mut draft.waiting).into_iter().zip(&mut outlines)
            {
                let order = Order::new(&job, outline, &device, &self.terms());
                let reception = confirmer.confirm(order, &mut case)?;
                draft.receive(case, is_best, reception);
            }
        }
        Ok(())
    }

    fn terms(&self) -> Terms {
        Terms::with_timeout(self.settings.terms.timeout)
    }

    fn job(&self, text: String, keeps_program: bool) -> Result<Job, NoKernels> {
        let (name, path) = (
            self.path.to_string_lossy(),
            self.settings.working_folder.join(self.path),
        );
        let test = TestSource {
            run_options: self.settings.terms.build_options(),
            keeps_program,
            ..TestSource::of_text(&name, &path, text)
        };
        let mut jobs = suite::jobs_of(test, &Terms::default()).map_err(NoKernels::Unreadable)?;
        Ok(jobs.swap_remove(0))
    }

    fn ask<T: Fact>(&self, client: &mut Client, job: &Job) -> Result<T, NoKernels> {
        let order = Order::new(job, &job.cases[0], &client.device, &self.terms());
        match client.ask(&order)? {
            Answer::Told(fact) => Ok(fact),
            Answer::Observed(obstacle) => {
                let verdict = judge::verdict(&obstacle, &TestText::new(&job.test));
                Err(NoKernels::NotBuilt(verdict.words))
            }
        }
    }
}

/// Gives new cases to the drafts that need them.
fn search(source: &Result<String, NotSanitized>, description: &Description, drafts: &mut [Draft]) {
    let mut needy = Vec::from_iter(drafts.iter_mut().filter(|draft| draft.needs_search));
    needy
        .iter_mut()
        .for_each(|draft| draft.needs_search = false);
    let unread = match source {
        _ if needy.is_empty() => return,
        Ok(source) => {
            let (program, answers) = (
                clc::Program::new("the source", source),
                clc::Answers::default(),
            );
            let search_all = |unit: &Unit| {
                needy
                    .iter_mut()
                    .for_each(|draft| draft.search(unit, description))
            };
            match clc::parse(&program, &answers, search_all) {
                Ok(()) => return,
                Err(obstacle) => obstacle.to_string(),
            }
        }
        Err(NotSanitized::Obstacle(reason)) => reason.clone(),
        Err(_) => "its source cannot be read".into(),
    };
    for draft in needy {
        draft
            .unconfirmed
            .get_or_insert(Unconfirmed::Unread(unread.clone()));
    }
}

/// Keeps the kernels that are `wanted`, or all if none is. There is then at least one.
fn with_only(mut description: Description, wanted: &[String]) -> Result<Description, NoKernels> {
    let names = Vec::from_iter(
        description
            .kernels
            .iter()
            .map(|kernel| kernel.name.as_str()),
    );
    if names.is_empty() {
        return Err(NoKernels::NoneAtAll);
    } else if let Some(missing) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        let name = missing.clone();
        return Err(match did_you_mean(missing, names.iter().copied()) {
            Some(close) => NoKernels::Misspelt {
                name,
                close: close.into(),
            },
            None => NoKernels::Unknown {
                name,
                known: text::first_few(&names, 20),
            },
        });
    }
    description
        .kernels
        .retain(|kernel| wanted.is_empty() || wanted.contains(&kernel.name));
    Ok(description)
}
