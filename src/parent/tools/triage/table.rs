//! Writes an inquiry down as reports hold it.

use super::experiment::{Experiment, Method, OWN, Plan};
use super::inquiry::Inquiry;
use super::rounding;
use super::run_end::RunEnd;
use super::sanitizing::{Scan, Standing};
use crate::common::model::Finding;
use crate::parent::judge;
use itertools::Itertools;
use kernlit_reports::{Status, Suspect, Triage, TriageExperiment};

impl Inquiry<'_> {
    pub fn findings(&self) -> (Suspect, Triage) {
        let conclusion = self.conclusion();
        let shown = self
            .done
            .iter()
            .filter(|run| run.plan.method != Method::ListSizes);
        let shown = shown.sorted_by_key(|run| match run.plan.method {
            Method::Plain => 0,
            Method::Sanitized => 1,
            _ => 2,
        });
        let mut triage = Triage {
            conclusion: conclusion.reason,
            experiments: shown.map(|run| self.row(run)).collect(),
            doubts: conclusion.doubts,
            ..Default::default()
        };
        match self.standing() {
            Standing::Faulty(scan) if conclusion.suspect == Suspect::Kernel => {
                if self.end != RunEnd::Checked && !self.is_accepted(scan) {
                    triage.evidence.clone_from(&scan.verdict.words.detail);
                }
            }
            _ => triage.unchecked = self.unchecked(),
        }
        (conclusion.suspect, triage)
    }

    /// Such as `under the sanitizer without optimisation`.
    pub fn name_of(&self, plan: &Plan) -> String {
        let method = match plan.method {
            Method::Sanitized => Some("under the sanitizer".into()),
            Method::Widened(slack) => Some(format!("with {}", rounding::in_words(slack))),
            Method::Empty => Some("an empty kernel".into()),
            Method::Plain | Method::ListSizes => None,
        };
        let side = (plan.side != OWN).then(|| self.sides[plan.side].name.clone());
        let size = plan
            .size
            .as_ref()
            .map(|size| format!("at local size {}", size.name));
        let parts = [method, side, size].into_iter().flatten();
        parts
            .reduce(|all, next| format!("{all} {next}"))
            .unwrap_or("again".into())
    }

    fn row(&self, run: &Experiment) -> TriageExperiment {
        let (mut status, mut message) = (run.verdict.status, run.verdict.words.message.clone());
        if run.plan.method == Method::Sanitized {
            match (Scan::of(run), run.outcome.findings.first()) {
                (Scan::Clean | Scan::CleanAndRight, _) => {
                    (status, message) = (Status::Pass, "no finding".into());
                }
                (_, Some(Finding::NotSanitized(reason))) => {
                    message = judge::why_not_instrumented(reason, &self.text());
                }
                _ => {}
            }
        } else if run.end == RunEnd::Values && run.plan.method == Method::Plain {
            let is_first = run.plan == self.plan(OWN, Method::Plain);
            let digest = match self.again().filter(|_| !is_first) {
                Some(again) => again.verdict.values_digest.clone(),
                None => self.first_digest.clone(),
            };
            if digest.is_some() && digest == run.verdict.values_digest {
                message = "the same values".into();
            } else if !is_first && self.is_alike(run) {
                message = "nearly the same values".into();
            }
        }
        TriageExperiment {
            name: self.name_of(&run.plan),
            device: self.sides[run.plan.side].side.device.report.name.clone(),
            status,
            message,
        }
    }
}
