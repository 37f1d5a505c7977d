//! Runs the cases of a test that is being written, in a worker of its own.
//!
//! A worker that a case has harmed is replaced, so that the next case is judged by itself.

use crate::common::model::protocol::{Reply, Request};
use crate::common::model::{
    Description, Expected, Finding, Health, Outcome, OutputUse, Point, ProgramChoice, Rounds,
    SavedOutputs, TestSource, WorkerFailure,
};
use crate::parent::client::{Fault, StopFlag, WorkerHandle};
use crate::parent::devices::Device;
use crate::parent::judge::{self, TestText};
use kernlit_parser::FileKind;
use kernlit_recorder::ledger::Launch;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// How often a case runs to show what varies.
const SAVING_ROUNDS: i64 = 12;

pub struct Replayer<'a> {
    device: &'a Device,
    timeout: Duration,
    stop: &'a StopFlag,
    worker: Option<WorkerHandle>,
    test: Arc<TestSource>,
    /// Whether `worker` holds the program of `test`.
    is_built: bool,
}

impl<'a> Replayer<'a> {
    /// The paths in its tests count from `folder`, which is absolute.
    pub fn new(device: &'a Device, folder: &Path, timeout: Duration, stop: &'a StopFlag) -> Self {
        let test = Arc::new(TestSource {
            name: "the test".into(),
            path: folder.join("recorded.cl").into(),
            kind: FileKind::Source,
            bytes: Vec::new(),
            program: None,
            run_options: String::new(),
            last_options: String::new(),
        });
        Replayer {
            device,
            timeout,
            stop,
            worker: None,
            test,
            is_built: false,
        }
    }

    /// Whether the application made `launch` on this very device and driver.
    pub fn is_device_of(&self, launch: &Launch) -> bool {
        let facts = &self.device.facts;
        facts.name == launch.device && facts.driver_version == launch.driver_version
    }

    /// Makes `text` the test that the other methods are about. The error is its first mistake.
    pub fn load(&mut self, text: &str) -> Result<(), String> {
        if self.test.bytes != text.as_bytes() {
            let bytes = text.into();
            self.test = Arc::new(TestSource {
                bytes,
                ..TestSource::clone(&self.test)
            });
            self.is_built = false;
        }
        match self.test.parse() {
            Ok(_) => Ok(()),
            Err(broken) => Err(format!("a header cannot hold it: {}", broken.message)),
        }
    }

    pub fn describe(&mut self) -> Result<Description, Finding> {
        match self.ask(&Request::Describe)? {
            Reply::Described(description) => Ok(description),
            _ => Err(self.lose_worker(Fault::senseless_reply())),
        }
    }

    /// What `kernlit run` would find in the case with this index.
    pub fn check(&mut self, case: usize) -> Vec<Finding> {
        self.run(case, Point::default()).findings
    }

    /// What the case with this index leaves in its outputs. `is_thorough` asks what varies, too.
    pub fn outputs(&mut self, case: usize, is_thorough: bool) -> Option<SavedOutputs> {
        let file = tempfile::NamedTempFile::new().ok()?;
        let point = Point {
            expected: Expected::Nothing,
            outputs: OutputUse::Saved(file.path().into()),
            rounds: Rounds::try_from(if is_thorough { SAVING_ROUNDS } else { 1 }).ok()?,
            ..Default::default()
        };
        let has_run = self.run(case, point).findings.is_empty();
        has_run.then(|| SavedOutputs::read(file.path()).ok())?
    }

    /// The message for a finding in the test.
    pub fn words(&self, finding: &Finding) -> String {
        judge::words(finding, &TestText::new(&self.test)).message
    }

    fn run(&mut self, case: usize, point: Point) -> Outcome {
        let outcome = match self.ask(&Request::Run { case, point }) {
            Ok(Reply::Ran(outcome)) => *outcome,
            Ok(_) => self.lose_worker(Fault::senseless_reply()).into(),
            Err(finding) => finding.into(),
        };
        if outcome.health() != Health::Sound {
            self.worker = None;
        }
        outcome
    }

    /// Has the program built first, if it is not.
    fn ask(&mut self, request: &Request) -> Result<Reply, Finding> {
        if self.worker.is_none() {
            let opened = self.device.open_worker(None, self.stop);
            self.worker = Some(opened.map_err(|fault| self.lose_worker(fault))?);
            self.is_built = false;
        }
        if !self.is_built {
            let build = Request::Build {
                test: Some(self.test.clone()),
                program: ProgramChoice::default(),
                instrumenting: None,
            };
            if let Reply::Built(report) = self.ask_worker(&build)?
                && let Some(finding) = report.finding
            {
                return Err(finding);
            }
            self.is_built = true;
        }
        self.ask_worker(request)
    }

    fn ask_worker(&mut self, request: &Request) -> Result<Reply, Finding> {
        let worker = self.worker.as_mut().expect("`ask` has started one");
        let reply = worker.ask(request, self.timeout);
        worker.take_printed();
        reply.map_err(|fault| self.lose_worker(fault))
    }

    fn lose_worker(&mut self, fault: Fault) -> Finding {
        self.worker = None;
        Finding::WorkerFailed(match fault {
            Fault::Worker(failure) => failure,
            Fault::Stopped => WorkerFailure::Unable(fault.to_string()),
        })
    }
}
