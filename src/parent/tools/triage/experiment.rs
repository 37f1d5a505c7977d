//! One more run of a case that has failed, with something changed.

use super::inquiry::Inquiry;
use super::symptom::Symptom;
use crate::common::model::{
    Finding, Inspection, Instrumenting, Outcome, OutputUse, PassChoice, Slack, SweptSize,
};
use crate::parent::client::{Answer, Care, Client, NoReply, Order};
use crate::parent::judge::{self, Observation, TestText, Verdict};
use kernlit_parser::Checks;
use std::time::{Duration, Instant};

/// An experiment waits this long for a case that has hung, and at least this long for any other.
const PATIENCE: Duration = Duration::from_secs(10);
/// Another side may be so many times as slow as the one that failed.
const SLOWDOWN: f64 = 20.0;
/// A case that has hung gets so many times its timeout, within the patience.
const SECOND_CHANCE: u32 = 3;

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
    pub symptom: Symptom,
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
        let (order, start) = (self.order(plan), Instant::now());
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
            symptom: Symptom::of(&observation.outcome),
            verdict: judge::verdict(&observation, &TestText::new(&order.job.test)),
            outcome: observation.outcome,
            inspection,
            sizes,
            time: start.elapsed(),
        })
    }

    fn order(&self, plan: &Plan) -> Order<'_> {
        let (way, failed) = (&self.sides[plan.side], self.failed);
        let mut order = Order::new(&way.job, self.case, &way.side.device, self.terms);
        order.instrumenting = Instrumenting::default();
        let point = &mut order.point;
        point.must_be_portable = false;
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
            Method::Plain | Method::ListSizes => {}
        }
        self.set_limits(&mut order, plan);
        order
    }

    /// A hang must not cost its whole timeout on each side.
    fn set_limits(&self, order: &mut Order, plan: &Plan) {
        let failed = self.failed;
        (order.timeout, order.build_timeout) = (failed.timeout, failed.build_timeout);
        // A short timeout is for the plain kernel, and an instrumented one takes long to build.
        if plan.method == Method::Sanitized || self.symptom == Symptom::Hang {
            order.build_timeout = order.build_timeout.max(PATIENCE * SECOND_CHANCE);
        }
        let has_hung = |run: &Experiment| run.symptom.is_hang();
        let plain = self.plain(plan.side, plan.size.as_ref());
        if plain.map_or(self.symptom.is_hang(), has_hung) {
            let limit = (failed.timeout.saturating_mul(SECOND_CHANCE)).min(PATIENCE);
            (order.timeout, order.care) = (limit, Care::Hasty(limit));
            if self.symptom == Symptom::CompilerHang {
                order.build_timeout = limit;
            }
        } else if plan.method == Method::Sanitized {
            order.timeout = order.timeout.max(PATIENCE * SECOND_CHANCE);
        } else if !self.symptom.is_hang() {
            let ample = Duration::from_secs_f64(self.seconds * SLOWDOWN).max(PATIENCE);
            order.timeout = order.timeout.min(ample);
        }
    }
}
