//! Runs the text of a specimen on one side.

use super::specimen::{Program, Specimen};
use super::text::{self, Frame};
use crate::common::model::{
    Broken, DeviceKind, Expected, Finding, Guards, Instrumenting, OutputUse, PassChoice, Rounds,
    SavedOutputs, TestSource,
};
use crate::common::quirks::oclgrind;
use crate::parent::client::{Care, Client, NoReply, Order, StopFlag};
use crate::parent::config::Terms;
use crate::parent::judge::Observation;
use crate::parent::suite;
use crate::parent::tools::sides::Side;
use kernlit_parser::{Checks, WriteError};
use std::path::PathBuf;
use std::time::Duration;

/// What messages call a specimen.
const NAME: &str = "reduced.cl";

/// A specimen as a test file.
pub struct Written {
    pub text: String,
    /// All that its build depends on. It is `None` if it has several programs.
    program: Option<String>,
}

impl Written {
    pub fn of_text(text: &str) -> Self {
        let (text, program) = (text.into(), None);
        Written { text, program }
    }

    pub fn new(
        specimen: &Specimen,
        frame: &Frame,
        right: Option<&SavedOutputs>,
    ) -> Result<Self, WriteError> {
        let source = text::source_of(specimen);
        Ok(Written {
            text: text::header_of(specimen, frame, right)? + &source,
            program: match &specimen.programs[..] {
                [only] => {
                    let (
                        is_build_test,
                        Program {
                            options, folders, ..
                        },
                    ) = (specimen.launches.is_empty(), only);
                    Some(format!("{is_build_test} {options} {folders:?}\n{source}"))
                }
                _ => None,
            },
        })
    }
}

/// How one text is run.
#[derive(Clone, Copy)]
pub struct Manner {
    pub guards: Guards,
    pub rounds: Rounds,
    pub timeout: Duration,
    pub build_timeout: Duration,
    pub care: Care,
    /// It is empty unless the sanitizer is on.
    pub checks: Checks,
}

/// A side with a worker of its own.
pub struct Station {
    pub side: Side,
    client: Client,
    /// Its own, so that no specimen finds a user's file, and no driver leaves anything beside one.
    folder: PathBuf,
    /// What its worker has built last.
    program: Option<String>,
}

impl Station {
    pub fn new(side: &Side, folder: PathBuf, worker_memory: u64, stop: &StopFlag) -> Self {
        Station {
            side: side.clone(),
            client: Client::new(&side.device, worker_memory, stop),
            folder,
            program: None,
        }
    }

    pub fn is_cpu(&self) -> bool {
        self.side.device.facts.kind == DeviceKind::Cpu
    }

    /// Runs it as a test.
    pub fn check(&mut self, written: &Written, manner: Manner) -> Result<Observation, NoReply> {
        self.run(written, manner, OutputUse::Checked)
    }

    /// Runs only its instrumented program.
    pub fn watch(&mut self, written: &Written, manner: Manner) -> Result<Observation, NoReply> {
        self.run(written, manner, OutputUse::OnlyWatched)
    }

    /// Runs it for its outputs, which it gives if the run has no finding.
    pub fn save(
        &mut self,
        written: &Written,
        manner: Manner,
    ) -> Result<(Observation, Option<SavedOutputs>), NoReply> {
        let file = self.folder.join("outputs");
        let observation = self.run(written, manner, OutputUse::Saved(file.clone().into()))?;
        let is_whole = observation.outcome.findings.is_empty();
        Ok((
            observation,
            is_whole.then(|| SavedOutputs::read(&file).ok()).flatten(),
        ))
    }

    fn run(
        &mut self,
        written: &Written,
        manner: Manner,
        outputs: OutputUse,
    ) -> Result<Observation, NoReply> {
        let broken = |broken| Ok(Finding::BrokenFile(broken).into());
        if let Err(error) = std::fs::create_dir_all(&self.folder) {
            return broken(Broken::new(format!(
                "cannot make a temporary folder: {error}"
            )));
        }
        let mut test = TestSource::of_text(NAME, &self.folder.join(NAME), written.text.as_str());
        test.keeps_program = written.program.is_some() && written.program == self.program;
        let terms = Terms::default();
        let job = match suite::jobs_of(test, &terms) {
            Ok(jobs) => self.side.job(&jobs[0]),
            Err(mistake) => return broken(mistake),
        };
        let mut order = Order::new(&job, &job.cases[0], &self.side.device, &terms);
        // Such an order never reaches the worker, which so keeps the program that it has.
        if let Some(obstacle) = order.obstacle(&self.side.device.facts) {
            return Ok(obstacle);
        }
        order.point.guards = oclgrind::guards_on(&self.side.device.facts, manner.guards);
        order.point.rounds = manner.rounds;
        (order.timeout, order.build_timeout, order.care) =
            (manner.timeout, manner.build_timeout, manner.care);
        if outputs != OutputUse::Checked {
            order.point.expected = Expected::Nothing;
        }
        order.point.outputs = outputs;
        if !manner.checks.is_empty() && order.case.number > 0 {
            order.instrumenting = Instrumenting {
                checks: manner.checks,
                ..PassChoice::Sanitize(manner.checks).into()
            };
            order.point.is_untrusted = true;
        }
        self.program.clone_from(&written.program);
        self.client.run(&order)
    }
}

impl Drop for Station {
    fn drop(&mut self) {
        self.client.dismiss_worker();
    }
}
