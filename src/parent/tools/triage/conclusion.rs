//! Names the suspect, once all experiments are made.
//!
//! The rules are tried in order. Those that find the kernel at fault come early, and the driver is
//! suspected only if no doubt is left.

use super::experiment::{Experiment, Method};
use super::inquiry::Inquiry;
use super::rounding;
use super::run_end::RunEnd;
use super::sanitizing::Standing;
use crate::common::model::{Finding, Warning};
use crate::parent::judge;
use kernlit_reports::Suspect;

const NO_OTHER_DEVICE: &str = "no other device was there to ask";

pub struct Conclusion {
    pub suspect: Suspect,
    /// One sentence.
    pub reason: String,
    /// What stands in the way of a better answer.
    pub doubts: Vec<String>,
}

impl Conclusion {
    pub fn new(suspect: Suspect, reason: impl Into<String>) -> Self {
        Conclusion {
            suspect,
            reason: reason.into(),
            doubts: Vec::new(),
        }
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Conclusion::new(Suspect::Unknown, reason)
    }
}

impl Inquiry<'_> {
    pub fn conclusion(&self) -> Conclusion {
        let Some(again) = self.again() else {
            return Conclusion::unknown(super::NOTHING_TO_TRY);
        };
        let rules = [
            Self::of_broken_driver,
            |inquiry: &Self| inquiry.of_finding(false),
            Self::of_earlier_check,
            Self::of_repetition,
            Self::of_likely_rounding,
            |inquiry: &Self| inquiry.of_finding(true),
            Self::of_compiler_warning,
            |inquiry: &Self| (inquiry.end == RunEnd::Rejected).then(|| inquiry.of_rejection())?,
            Self::of_failure_everywhere,
            Self::of_missing_check,
            Self::of_possible_rounding,
            Self::of_passes,
        ];
        let found = rules.into_iter().find_map(|rule| rule(self));
        found.unwrap_or_else(|| self.without_passes(again))
    }

    /// Whether the header's `allow` accepts all that `scan` has found.
    pub fn is_accepted(&self, scan: &Experiment) -> bool {
        scan.outcome.findings.iter().all(|finding| {
            matches!(finding, Finding::Sanitizer(own)
                if self.case.settings.accepts(own.fault.problem.check(), own.fault.subject()))
        })
    }

    fn of_broken_driver(&self) -> Option<Conclusion> {
        let empty = self
            .done
            .iter()
            .find(|run| run.plan.method == Method::Empty)?;
        (empty.end == self.end).then(|| {
            Conclusion::unknown(
                "even an empty kernel fails so on this device, so the driver does not work as it \
                 is set up; try it with no other driver installed",
            )
        })
    }

    fn of_finding(&self, is_accepted: bool) -> Option<Conclusion> {
        let Standing::Faulty(scan) = self.standing() else {
            return None;
        };
        let mut reason = scan.verdict.words.message.clone();
        if is_accepted {
            reason += "; the header allows that, but a compiler need not";
        }
        (self.is_accepted(scan) == is_accepted).then(|| Conclusion::new(Suspect::Kernel, reason))
    }

    /// The run itself had the sanitizer or the simulator on.
    fn of_earlier_check(&self) -> Option<Conclusion> {
        let lead = judge::leading_finding(self.outcome).filter(|_| self.end == RunEnd::Checked);
        Some(match lead? {
            Finding::Simulator(_) | Finding::Unportable(_) => Conclusion::new(
                Suspect::Kernel,
                "a check of the run has found a fault in it",
            ),
            _ => Conclusion::unknown(
                "the sanitizer's finding does not show on other sides, so the instrumented program \
                 may be miscompiled; triage it without --sanitize",
            ),
        })
    }

    fn of_repetition(&self) -> Option<Conclusion> {
        let end = self.again()?.end;
        // Whether wrong values follow a fill may be chance, and so may what a stray write hits.
        let is_at_run_time =
            |own: RunEnd| matches!(own, RunEnd::Values | RunEnd::StrayAccess | RunEnd::Crash);
        if end == self.end || (is_at_run_time(end) && is_at_run_time(self.end)) {
            return None;
        }
        Some(Conclusion::unknown(match self.end.is_hang() {
            true => "it ends when it gets more time; try a longer --timeout",
            false => "the failure did not come again; try more --rounds",
        }))
    }

    fn of_likely_rounding(&self) -> Option<Conclusion> {
        let slack = self.bounds()?.likely;
        let reason = format!(
            "the values are off by no more than OpenCL allows for this code, so the tolerance is too \
             narrow; try `{}`",
            rounding::in_words(slack)
        );
        (self.passes_with(slack)).then(|| Conclusion::new(Suspect::Precision, reason))
    }

    fn of_compiler_warning(&self) -> Option<Conclusion> {
        let outcomes = self.done.iter().map(|run| &run.outcome);
        let mut warnings = outcomes.chain([self.outcome]).flat_map(|own| &own.warnings);
        warnings.find_map(|warning| match warning {
            Warning::Undefined { place, message } => Some(Conclusion::new(
                Suspect::Kernel,
                format!("{place}: the compiler finds undefined behaviour: {message}"),
            )),
            _ => None,
        })
    }

    /// Some failures need no sanitizer, or leave it no chance.
    fn of_failure_everywhere(&self) -> Option<Conclusion> {
        let (suspect, reason) = match self.end {
            RunEnd::StrayAccess => (
                Suspect::Kernel,
                "on every side it uses memory that the test does not give it",
            ),
            RunEnd::Hang => (
                Suspect::Logic,
                "it ends on no side, so a loop is endless or the timeout is too short",
            ),
            RunEnd::Refused => (Suspect::Logic, "every side refuses what the test asks for"),
            _ => return None,
        };
        let has_other_end = |run: &Experiment| run.end.has_finished() && run.end != self.end;
        let is_everywhere = self.is_confirmed()
            && self.passes().next().is_none()
            && (self.end == RunEnd::StrayAccess || !self.others().any(has_other_end));
        is_everywhere.then(|| Conclusion::new(suspect, self.with_caveat(reason)))
    }

    /// Whether another device fails alike, or else the only one does without optimisation.
    fn is_confirmed(&self) -> bool {
        let is_alone = !self.has_other_device();
        let mut alike = self.others().filter(|run| self.is_alike(run));
        alike.any(|run| is_alone || !self.is_on_own_device(run))
    }

    fn has_other_device(&self) -> bool {
        let has_answered = |run: &Experiment| run.end.has_finished() || run.end == self.end;
        (self.others()).any(|run| !self.is_on_own_device(run) && has_answered(run))
    }

    fn with_caveat(&self, reason: &str) -> String {
        match self.has_other_device() {
            true => reason.into(),
            false => format!(
                "{reason}; but {NO_OTHER_DEVICE}, and this driver may be wrong on both sides"
            ),
        }
    }

    fn of_missing_check(&self) -> Option<Conclusion> {
        match self.standing() {
            Standing::Disputed(scan) => Some(Conclusion {
                doubts: vec![scan.verdict.words.message.clone()],
                ..Conclusion::unknown(
                    "only one device has the sanitizer's finding, so the instrumented program may \
                     be miscompiled; a run on one more device is missing",
                )
            }),
            // A build test runs nothing.
            Standing::Unchecked if self.case.number > 0 => {
                Some(Conclusion::unknown(match self.has_other_device() {
                    true => "a run under the sanitizer is missing, since no side could finish one"
                        .into(),
                    false => format!("a run under the sanitizer is missing, and {NO_OTHER_DEVICE}"),
                }))
            }
            _ => None,
        }
    }

    fn of_possible_rounding(&self) -> Option<Conclusion> {
        let bounds = self
            .bounds()
            .filter(|bounds| self.passes_with(bounds.widest))?;
        Some(
            match !bounds.has_loops && (self.do_sides_differ() || self.is_off_by_little()) {
                true => Conclusion::new(
                    Suspect::Precision,
                    "the values are off by no more than rounding can cause where terms cancel, or where \
                 a float becomes an integer",
                ),
                false => Conclusion::unknown(
                    "the error is large for rounding, but within its worst case; a run with inputs \
                 that need no rounding is missing",
                ),
            },
        )
    }

    fn of_passes(&self) -> Option<Conclusion> {
        let (again, first) = (self.again()?, self.passes().next()?);
        let is_cleared = |run: &&Experiment| self.case.number == 0 || self.is_cleared(run);
        let cleared = self.witnesses().filter(is_cleared);
        let (witness, mut doubts) = (cleared.map(|run| (run, self.doubts(run))))
            .min_by_key(|(_, doubts)| doubts.len())
            .unwrap_or_else(|| {
                let mut doubts = self.differences(again, first);
                if doubts.is_empty() {
                    doubts
                        .push("a clean run under the sanitizer that passes too is missing".into());
                }
                (first, doubts)
            });
        if self.end == RunEnd::Refused {
            doubts.push("a driver may refuse what its device cannot do".into());
        }
        let side = self.name_of(&witness.plan);
        Some(match doubts.is_empty() {
            true if self.case.number == 0 => {
                Conclusion::new(Suspect::Driver, format!("it builds {side}"))
            }
            true => Conclusion::new(Suspect::Driver, format!("it is clean, and passes {side}")),
            false => Conclusion {
                doubts,
                ..Conclusion::unknown(format!(
                    "it passes {side}, but no experiment rules these out, though `kernlit reduce` may remove them:"
                ))
            },
        })
    }

    fn without_passes(&self, again: &Experiment) -> Conclusion {
        let clean = self
            .others()
            .find(|run| self.scan_of(run).is_some() && run.end.has_finished());
        if let Some(run) = clean.filter(|_| self.end == RunEnd::CompilerCrash)
            && self.doubts(run).is_empty()
        {
            let side = &self.sides[run.plan.side].name;
            let reason = format!("the compiler crashes on a kernel that is clean {side}");
            return Conclusion::new(Suspect::Driver, reason);
        }
        let is_steady = (self.others().filter(|run| self.is_on_own_device(run)))
            .all(|run| self.is_alike(run) || !run.end.has_finished());
        if again.end == RunEnd::Values && self.is_confirmed() && is_steady {
            let mut finished = self.others().filter(|run| run.end.has_finished());
            let sides = match finished.all(|run| self.is_alike(run)) {
                true => "every side gives",
                false => "several devices give",
            };
            let reason = format!(
                "it is clean, and {sides} the same values, so the kernel or the test is wrong"
            );
            return Conclusion::new(Suspect::Logic, self.with_caveat(&reason));
        }
        let mut reason = String::from("no side passes, and nothing explains how they fail");
        match self.has_other_device() {
            true => reason += "; a side that passes is missing",
            false => reason += &format!("; {NO_OTHER_DEVICE}"),
        }
        Conclusion {
            doubts: self.liberties_in_words(),
            ..Conclusion::unknown(reason)
        }
    }
}
