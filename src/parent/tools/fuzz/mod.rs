//! Runs random programs on devices, and keeps one small test for each cause of failure.
//!
//! The crate `generator` draws the programs and shrinks them. An exercise that has all the
//! ingredients of a known cause is left out of its program, so that cause takes no more time.

mod effect;
mod folder;
mod isolating;
mod ledger;
mod pursuit;
mod results;
mod series;
mod tester;

pub use folder::Folder;
pub use ledger::Tally;
pub use series::Plan;

use crate::common::model::{self, DeviceFacts, Language};
use crate::common::parallel::on_own_threads;
use crate::parent::client::{Client, NoReply, StopFlag};
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use clc::Scalar;
use effect::Effect;
use folder::EarlierTest;
use kernlit_generator::{Need, Program, Target};
use kernlit_parser::{CaseSettings, DeviceNeeds, Version};
use kernlit_reports::{Run, TestResult};
use ledger::Ledger;
use series::{Series, Ticket};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use tester::{CaseEnd, Manner, Tester, first_failure};

/// What the user is told while the run goes on.
pub enum FuzzEvent<'a> {
    /// One more program has run.
    Ran,
    /// A test of the folder has run on a device.
    Earlier {
        file: &'a str,
        device: &'a str,
        still_fails: bool,
    },
    /// A new test has been written.
    Found(&'a TestResult),
}

/// All that a run has come to.
pub struct Fuzzed {
    pub run: Run,
    /// Of all families and devices.
    pub total: Tally,
}

/// What all threads of a run share.
pub struct Fuzzing<'a> {
    pub plan: &'a Plan,
    pub folder: &'a Folder,
    /// An empty folder, where the programs are taken to be.
    pub scratch: &'a Path,
    pub settings: &'a Settings,
    /// It is raised if a test cannot be saved, so it must not be the one for signals.
    pub stop: &'a StopFlag,
    pub show: &'a (dyn Fn(FuzzEvent) + Sync),
}

/// Why a thread ends early.
#[derive(derive_more::From)]
enum Halt {
    NoReply(NoReply),
    Unsaved(Error),
    /// With what the driver has said of the run's build options.
    #[from(skip)]
    BadOptions(String),
}

/// The search on one device.
struct Campaign<'a> {
    fuzzing: &'a Fuzzing<'a>,
    series: Series<'a>,
    ledger: Mutex<Ledger>,
}

impl Fuzzing<'_> {
    /// `clients` has one for each device. Each device has its own threads, so none waits for a
    /// slower one.
    pub fn run(&self, clients: Vec<Client>) -> Fuzzed {
        let threads = (self.settings.jobs / clients.len()).max(1);
        let devices = Vec::from_iter(clients.iter().map(|client| client.device.clone()));
        let ledgers = on_own_threads(clients, |client| {
            let campaign = Campaign {
                fuzzing: self,
                series: Series::new(self.plan),
                ledger: Mutex::default(),
            };
            campaign.run(client, threads);
            campaign.ledger.into_inner().expect("a panic ends the run")
        });
        results::gather(self, &devices, ledgers)
    }
}

impl Campaign<'_> {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("a panic ends the run")
    }

    fn run(&self, first: Client, threads: usize) {
        let Fuzzing { settings, stop, .. } = self.fuzzing;
        let another = |_| Client::new(&first.device, settings.worker_memory, stop);
        let mut clients = Vec::from_iter((1..threads).map(another));
        clients.insert(0, first);
        let testers = clients
            .into_iter()
            .map(|own| Tester::new(own, self.fuzzing));
        let mut testers = Vec::from_iter(testers);
        match self.prepare(&mut testers[0]) {
            Ok(()) => drop(on_own_threads(testers, |tester| self.search(tester))),
            Err(halt) => self.note_halt(halt),
        }
    }

    fn prepare(&self, tester: &mut Tester) -> Result<(), Halt> {
        match tester.objection_to_options()? {
            Some(why) => Err(Halt::BadOptions(why)),
            None => self.learn_earlier_causes(tester),
        }
    }

    /// A cause is known only while its test fails here, so the search resumes where a bug is mended.
    fn learn_earlier_causes(&self, tester: &mut Tester) -> Result<(), Halt> {
        let Fuzzing { plan, folder, .. } = self.fuzzing;
        let options = tester.frame.build_options.clone();
        // A bug that needs other options says nothing about this run's programs.
        let is_wanted = |test: &&EarlierTest| {
            plan.families.contains(&test.cause.family)
                && ["", options.trim()].contains(&test.job.build_options.trim())
        };
        for test in folder.earlier.iter().filter(is_wanted) {
            let limit = test.job.defaults.timeout.unwrap_or(tester.timeout);
            let ends = tester.run_job(&test.job, Manner::Careful(limit))?;
            if let Some(still_fails) = self.learn_from(test, ends) {
                (self.fuzzing.show)(FuzzEvent::Earlier {
                    file: &test.job.test.name,
                    device: &tester.device().report.name,
                    still_fails,
                });
            }
        }
        Ok(())
    }

    /// Says whether the test still fails. It is `None` if the `ends` of its cases do not tell.
    fn learn_from(&self, test: &EarlierTest, ends: Vec<CaseEnd>) -> Option<bool> {
        let (name, mut ledger) = (&test.job.test.name, self.ledger());
        for end in &ends {
            if let CaseEnd::Mistaken(message) = end {
                (ledger.warnings).push(format!("{name} does not run: {message}"));
            }
        }
        let passes = ends.iter().all(|end| matches!(end, CaseEnd::Passed));
        let Some(failure) = first_failure(ends) else {
            return passes.then_some(false);
        };
        if test
            .effect
            .is_some_and(|old| old != Effect::of(&failure.symptom))
        {
            let message = &failure.verdict.words.message;
            (ledger.warnings).push(format!(
                "{name} fails in another way than it did, so its cause is not known: {message}"
            ));
            return None;
        }
        ledger.learn(test.cause.clone(), &failure.symptom);
        ledger.tally(test.cause.family).known += 1;
        (ledger.known_tests.entry(test.cause.family).or_default()).push(name.clone());
        Some(true)
    }

    fn search(&self, mut tester: Tester) {
        while let Some(ticket) = self.series.next(self.fuzzing.stop) {
            if let Err(halt) = self.try_program(&mut tester, ticket) {
                return self.note_halt(halt);
            }
        }
    }

    fn try_program(&self, tester: &mut Tester, ticket: Ticket) -> Result<(), Halt> {
        let (family, facts) = (ticket.family, tester.device().facts.clone());
        let seed = self.fuzzing.plan.seed;
        let mut program = Program::draw(family, seed, ticket.number, &target_of(&facts));
        let mut tally = Tally::default();
        let is_met = |need: &Need| has(&facts, &tester.frame.build_options, *need);
        tally.unsupported = program.retain(|_, own| own.needs().iter().all(is_met));
        tally.avoided = self.ledger().leave_out_known(&mut program);
        let mut failures = Vec::new();
        if !program.is_empty() {
            let ends = tester.run(&program, Manner::Hasty(tester.patience_with(&program)))?;
            for (end, exercises) in ends.into_iter().zip(program.kernel_lengths()) {
                match end {
                    CaseEnd::Passed => tally.passed += exercises,
                    CaseEnd::Skipped => tally.unsupported += exercises,
                    CaseEnd::Failed(failure) => failures.push(*failure),
                    CaseEnd::Mistaken(message) => self.note_mistake(ticket, &message),
                }
            }
        }
        let has_run = tally.passed > 0 || !failures.is_empty();
        tally.programs = usize::from(has_run);
        self.series.note(family, has_run);
        *self.ledger().tally(family) += tally;
        if has_run {
            (self.fuzzing.show)(FuzzEvent::Ran);
        }
        self.pursue_all(tester, ticket, &program, &failures)
    }

    fn note_mistake(&self, ticket: Ticket, message: &str) {
        let mut ledger = self.ledger();
        let tally = ledger.tally(ticket.family);
        tally.mistaken += 1;
        if tally.mistaken == 1 {
            let repeat = self.fuzzing.plan.flags_for(ticket);
            let error = format!("a program could not be run: {message} ({repeat})");
            ledger.errors.push(error);
        }
    }

    fn note_halt(&self, halt: Halt) {
        let error = match halt {
            Halt::NoReply(NoReply::Stopped) => return,
            Halt::NoReply(why) => format!("no worker can start: {why}"),
            Halt::BadOptions(why) => format!("no kernel builds with these options: {why}"),
            Halt::Unsaved(error) => {
                self.fuzzing.stop.raise();
                error.to_string()
            }
        };
        self.ledger().errors.push(error);
    }
}

fn target_of(facts: &DeviceFacts) -> Target {
    let floats = Scalar::ALL.into_iter().filter(|scalar| scalar.is_float());
    Target {
        flushed: Vec::from_iter(floats.filter(|scalar| !facts.denormals.contains(scalar))),
    }
}

/// It judges as the header's requirements are judged.
fn has(facts: &DeviceFacts, options: &str, need: Need) -> bool {
    let (mut needs, mut case) = (DeviceNeeds::default(), CaseSettings::default());
    match need {
        Need::FullProfile => return !facts.is_embedded,
        Need::Language3 => needs.clc_version_min = Some(Version(30)),
        Need::Feature(name) => case.device_features = [name.to_owned()].into(),
        Need::Extension(name) | Need::EnabledExtension(name) => {
            case.device_extensions = [name.to_owned()].into()
        }
    }
    // The run's own `-cl-std` wins over the header's least version.
    let is_late_enough = |language: Language| Some(language.version) >= needs.clc_version_min;
    model::check_case(facts, &needs, options, &case, None).is_ok()
        && Language::choose(facts, &needs, options, false).is_ok_and(is_late_enough)
}
