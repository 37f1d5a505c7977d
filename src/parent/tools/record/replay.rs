//! Runs a test of one case that is being written, as `kernlit run` would without any option.
//!
//! The worker keeps its program from one such test to the next.

use super::obstacle::Obstacle;
use crate::common::model::{
    Description, Expected, Finding, OutputUse, Rounds, SavedOutputs, TestSource, WorkerFailure,
};
use crate::parent::client::{Answer, Client, NoReply, Order};
use crate::parent::config::Terms;
use crate::parent::judge::{self, TestText};
use crate::parent::suite::{self, Job};
use kernlit_recorder::ledger::Launch;
use std::path::PathBuf;
use std::time::Duration;

/// How often a case runs to show what varies.
const SAVING_ROUNDS: i64 = 12;
/// A build may take this many timeouts. The application has shown that it ends.
const TIMEOUTS_FOR_BUILD: u32 = 10;

pub struct Replayer {
    client: Client,
    terms: Terms,
    /// Where the tests of its program are taken to be.
    path: PathBuf,
    /// `None` until a test is loaded.
    job: Option<Job>,
}

impl Replayer {
    pub fn new(client: Client, timeout: Duration) -> Self {
        Replayer {
            client,
            terms: Terms::with_timeout(timeout),
            path: PathBuf::new(),
            job: None,
        }
    }

    /// Whether the application made `launch` on this very device and driver.
    pub fn is_device_of(&self, launch: &Launch) -> bool {
        let facts = &self.client.device.facts;
        facts.name == launch.device && facts.driver_version == launch.driver_version
    }

    /// Builds the program of the test `text`, which all later tests must have too. `path` is
    /// absolute, and no other program has had it.
    pub fn build(&mut self, path: PathBuf, text: &str) -> Result<Description, Obstacle> {
        self.path = path;
        self.load(text)?;
        let (client, mut order) = self.order();
        // The compiler is asked about the types.
        order.timeout = order.build_timeout;
        let finding = match client.ask(&order) {
            Ok(Answer::Told(description)) => return Ok(description),
            Ok(Answer::Observed(mut obstacle)) => obstacle.outcome.findings.swap_remove(0),
            Err(fault) => as_finding(fault),
        };
        let words = self.words(&finding);
        Err(Obstacle::NoBuild { words })
    }

    /// Makes `text` the test that the other methods are about. The error is its first mistake.
    pub fn load(&mut self, text: &str) -> Result<(), Obstacle> {
        let test = TestSource {
            keeps_program: true,
            ..TestSource::of_text("the test", &self.path, text)
        };
        let jobs = suite::jobs_of(test, &self.terms);
        self.job = (jobs.map_err(|broken| Obstacle::Invalid(broken.message))?).pop();
        Ok(())
    }

    /// What `kernlit run` would find in the case.
    pub fn check(&mut self) -> Vec<Finding> {
        let (client, order) = self.order();
        match client.run(&order) {
            Ok(observation) => observation.outcome.findings,
            Err(fault) => vec![as_finding(fault)],
        }
    }

    /// What the case leaves in its outputs. `is_thorough` asks what varies, too.
    pub fn outputs(&mut self, is_thorough: bool) -> Option<SavedOutputs> {
        let file = tempfile::NamedTempFile::new().ok()?;
        let (client, mut order) = self.order();
        order.point.expected = Expected::Nothing;
        order.point.outputs = OutputUse::Saved(file.path().into());
        order.point.rounds = Rounds::try_from(if is_thorough { SAVING_ROUNDS } else { 1 }).ok()?;
        let has_run = client.run(&order).ok()?.outcome.findings.is_empty();
        has_run.then(|| SavedOutputs::read(file.path()).ok())?
    }

    /// The message for a finding in the test.
    pub fn words(&self, finding: &Finding) -> String {
        let job = self.job.as_ref().expect("a test is loaded");
        judge::words(finding, &TestText::new(&job.test)).message
    }

    fn order(&mut self) -> (&mut Client, Order<'_>) {
        let job = self.job.as_ref().expect("a test is loaded");
        let mut order = Order::new(job, &job.cases[0], &self.client.device, &self.terms);
        order.build_timeout = order.build_timeout.saturating_mul(TIMEOUTS_FOR_BUILD);
        (&mut self.client, order)
    }
}

fn as_finding(fault: NoReply) -> Finding {
    Finding::WorkerFailed(match fault {
        NoReply::Worker(failure) => failure,
        NoReply::Stopped => WorkerFailure::Unable(fault.to_string()),
    })
}
