//! One more run of a case that has failed, with something changed.

use super::inquiry::Inquiry;
use super::run_end::RunEnd;
use crate::common::model::{
    Finding, Inspection, Instrumenting, Outcome, OutputUse, PassChoice, Slack, SweptSize,
    TestSource,
};
use crate::parent::client::{Answer, Care, Client, NoReply, Order};
use crate::parent::judge::{self, Observation, TestText, Verdict};
use crate::parent::suite::{self, CaseOutline, Job, Swept};
use kernlit_parser::{Checks, HeaderSection, HeaderWriter};
use std::time::{Duration, Instant};

/// An experiment waits this long for a case that has hung, and at least this long for any other.
const PATIENCE: Duration = Duration::from_secs(10);
/// Another side may be so many times as slow as the one that failed.
const SLOWDOWN: f64 = 20.0;
/// A case that has hung gets so many times its timeout, within the patience.
const SECOND_CHANCE: u32 = 3;

const EMPTY_NAME: &str = "empty.cl";

/// The index of the side that has failed, among an inquiry's.
pub const OWN: usize = 0;
/// That of the same device without optimisation.
pub const UNOPTIMISED: usize = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Plain,
    Sanitized,
    Widened(Slack),
    /// It only asks which local sizes the case can have.
    ListSizes,
    /// It runs a kernel that does nothing, in place of the case.
    Empty,
}

/// An experiment that is to be made.
#[derive(Clone, PartialEq)]
pub struct Plan {
    pub side: usize,
    /// `None` is the local size at which the case has failed.
    pub size: Option<SweptSize>,
    pub method: Method,
}

pub struct Experiment {
    pub plan: Plan,
    pub outcome: Outcome,
    pub end: RunEnd,
    pub verdict: Verdict,
    /// Only a plain run has one, and only if its program builds.
    pub inspection: Option<Inspection>,
    /// The answer to [`Method::ListSizes`].
    pub sizes: Vec<SweptSize>,
    pub time: Duration,
}

impl Inquiry<'_> {
    /// The error means that the run was stopped. `clients` has one for each device.
    pub fn carry_out(&self, plan: &Plan, clients: &mut [Client]) -> Result<Experiment, NoReply> {
        let client = &mut clients[self.sides[plan.side].client];
        let empty = (plan.method == Method::Empty).then(|| self.empty_job());
        let mut order = match &empty {
            Some(job) => self.base_order(job, &job.cases[0], plan),
            None => self.order(plan),
        };
        self.set_limits(&mut order, plan);
        let start = Instant::now();
        let (mut inspection, mut sizes) = (None, Vec::new());
        let mut ask = || {
            if plan.method == Method::ListSizes {
                if let Answer::Told(told) = client.ask(&order)? {
                    sizes = told;
                }
                return Ok(Observation::default());
            }
            if plan.method == Method::Plain {
                match client.ask(&order)? {
                    Answer::Told(told) => inspection = Some(told),
                    Answer::Observed(failed) if failed.whole_file => return Ok(*failed),
                    Answer::Observed(_) => {}
                }
            }
            client.run(&order)
        };
        let observation = match ask() {
            Ok(observation) => observation,
            Err(NoReply::Worker(failure)) => {
                let reason = format!("no worker can use the device: {failure}");
                Finding::from(crate::common::model::SkipReason(reason)).into()
            }
            Err(stopped) => return Err(stopped),
        };
        Ok(Experiment {
            plan: plan.clone(),
            end: RunEnd::of(&observation.outcome),
            verdict: judge::verdict(&observation, &TestText::new(&order.job.test)),
            outcome: observation.outcome,
            inspection,
            sizes,
            time: start.elapsed(),
        })
    }

    /// It has nothing of the failed test but its folder.
    fn empty_job(&self) -> Job {
        let mut header = HeaderWriter::default();
        header.section(HeaderSection::Test);
        header.input("out", "buffer int[1] 0");
        header.output("out", "buffer int[1] 0");
        let text = header.finish().expect("it is fixed") + "kernel void empty(global int *out) {}";
        let path = self.sides[OWN].job.test.path().with_file_name(EMPTY_NAME);
        let jobs = suite::jobs_of(TestSource::of_text(EMPTY_NAME, &path, text), self.terms);
        let mut job = jobs.expect("it is fixed").swap_remove(0);
        job.cases[0].swept = Swept::None;
        job
    }

    /// One without the checks and the sizes that the run has asked for.
    fn base_order<'j>(&self, job: &'j Job, case: &'j CaseOutline, plan: &Plan) -> Order<'j> {
        let mut order = Order::new(job, case, &self.sides[plan.side].side.device, self.terms);
        order.instrumenting = Instrumenting::default();
        (order.point.must_be_portable, order.point.sizes) = (false, Default::default());
        order
    }

    fn order(&self, plan: &Plan) -> Order<'_> {
        let failed = self.failed;
        let mut order = self.base_order(&self.sides[plan.side].job, self.case, plan);
        let point = &mut order.point;
        point.sizes = failed.point.sizes.clone();
        point.swept = plan.size.clone().or(failed.point.swept.clone());
        point.trial = failed.point.trial.clone();
        if plan.size.is_some() || plan.method == Method::ListSizes {
            point.sizes.local = "sweep".parse().ok();
        }
        match plan.method {
            Method::Sanitized => {
                (point.outputs, point.is_untrusted) = (OutputUse::OnlyWatched, true);
                order.instrumenting = PassChoice::Sanitize(Checks::all()).into();
            }
            Method::Widened(slack) => point.slack = Some(slack),
            Method::Plain | Method::ListSizes | Method::Empty => {}
        }
        order
    }

    /// A hang must not cost its whole timeout on each side.
    fn set_limits(&self, order: &mut Order, plan: &Plan) {
        let failed = self.failed;
        (order.timeout, order.build_timeout) = (failed.timeout, failed.build_timeout);
        // A short timeout is for the plain kernel, and an instrumented one takes long to build.
        if plan.method == Method::Sanitized || self.end == RunEnd::Hang {
            order.build_timeout = order.build_timeout.max(PATIENCE * SECOND_CHANCE);
        }
        let has_hung = |run: &Experiment| run.end.is_hang();
        let plain = self.plain(plan.side, plan.size.as_ref());
        if plain.map_or(self.end.is_hang(), has_hung) {
            let limit = (failed.timeout.saturating_mul(SECOND_CHANCE)).min(PATIENCE);
            (order.timeout, order.care) = (limit, Care::Hasty(limit));
            if self.end == RunEnd::CompilerHang {
                order.build_timeout = limit;
            }
        } else if plan.method == Method::Sanitized {
            order.timeout = order.timeout.max(PATIENCE * SECOND_CHANCE);
        } else if !self.end.is_hang() {
            let ample = Duration::from_secs_f64(self.seconds * SLOWDOWN).max(PATIENCE);
            order.timeout = order.timeout.min(ample);
        }
    }
}
