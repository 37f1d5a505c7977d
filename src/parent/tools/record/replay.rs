//! Runs the cases of a test that is being written, as `kernlit run` would without any option.

use super::obstacle::Obstacle;
use crate::common::model::{
    Description, Expected, Finding, OutputUse, Rounds, SavedOutputs, TestSource, WorkerFailure,
};
use crate::parent::client::{Answer, Client, NoReply, Order};
use crate::parent::config::Terms;
use crate::parent::judge::{self, TestText};
use crate::parent::suite::{self, Job};
use kernlit_recorder::ledger::Launch;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How often a case runs to show what varies.
const SAVING_ROUNDS: i64 = 12;

pub struct Replayer {
    client: Client,
    terms: Terms,
    /// Where its tests are taken to be.
    path: PathBuf,
    /// `None` until a test is loaded.
    job: Option<Job>,
}

impl Replayer {
    /// The paths in its tests count from `folder`, which is absolute.
    pub fn new(client: Client, folder: &Path, timeout: Duration) -> Self {
        Replayer {
            client,
            terms: Terms::with_timeout(timeout),
            path: folder.join("recorded.cl"),
            job: None,
        }
    }

    /// Whether the application made `launch` on this very device and driver.
    pub fn is_device_of(&self, launch: &Launch) -> bool {
        let facts = &self.client.device.facts;
        facts.name == launch.device && facts.driver_version == launch.driver_version
    }

    /// Makes `text` the test that the other methods are about. The error is its first mistake.
    pub fn load(&mut self, text: &str) -> Result<(), Obstacle> {
        if self
            .job
            .as_ref()
            .is_none_or(|job| job.test.bytes != text.as_bytes())
        {
            let test = TestSource::of_text("the test", &self.path, text);
            let jobs = suite::jobs_of(test, &self.terms);
            self.job = jobs
                .map_err(|broken| Obstacle::Invalid(broken.message))?
                .pop();
        }
        Ok(())
    }

    pub fn describe(&mut self) -> Result<Description, Finding> {
        let (client, order) = self.order(0);
        match client.ask(&order).map_err(as_finding)? {
            Answer::Told(description) => Ok(description),
            Answer::Observed(mut obstacle) => Err(obstacle.outcome.findings.swap_remove(0)),
        }
    }

    /// What `kernlit run` would find in the case with this index.
    pub fn check(&mut self, case: usize) -> Vec<Finding> {
        let (client, order) = self.order(case);
        match client.run(&order) {
            Ok(observation) => observation.outcome.findings,
            Err(fault) => vec![as_finding(fault)],
        }
    }

    /// What the case with this index leaves in its outputs. `is_thorough` asks what varies, too.
    pub fn outputs(&mut self, case: usize, is_thorough: bool) -> Option<SavedOutputs> {
        let file = tempfile::NamedTempFile::new().ok()?;
        let (client, mut order) = self.order(case);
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

    fn order(&mut self, case: usize) -> (&mut Client, Order<'_>) {
        let job = self.job.as_ref().expect("a test is loaded");
        let order = Order::new(job, &job.cases[case], &self.client.device, &self.terms);
        (&mut self.client, order)
    }
}

fn as_finding(fault: NoReply) -> Finding {
    Finding::WorkerFailed(match fault {
        NoReply::Worker(failure) => failure,
        NoReply::Stopped => WorkerFailure::Unable(fault.to_string()),
    })
}
