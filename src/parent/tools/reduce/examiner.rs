//! Decides whether a specimen still has the failure, and nothing else wrong with it.

use super::blemishes::{self, Blemishes};
use super::specimen::{Accepted, Specimen};
use super::station::{Manner, Station, Written};
use super::text::Frame;
use crate::common::model::{Finding, Rounds, SavedOutputs};
use crate::parent::client::{Care, NoReply};
use crate::parent::judge::{self, Observation};
use crate::parent::tools::symptom::Symptom;
use itertools::Itertools;
use kernlit_parser::Checks;
use kernlit_reducer::StepResult;
use std::time::Duration;

/// What every specimen is held to.
#[derive(Clone)]
pub struct Rules {
    pub frame: Frame,
    pub symptom: Symptom,
    /// Those of the first specimen. It is `None` while that is examined.
    pub blemishes: Option<Blemishes>,
    /// With all the checks that a specimen must be clean under.
    pub manner: Manner,
    /// Within how many rounds the failure must show. One that needs a later round's fill is weaker.
    pub failing_rounds: Rounds,
    /// Whether each specimen is confirmed too, and not only the last.
    pub is_careful: bool,
    /// The timeout of a run that confirms.
    pub patience: Duration,
}

/// The workers of one thread.
pub struct Examiner {
    pub failing: Station,
    /// The side that says what is right, if any passes the test.
    pub right: Option<Station>,
    /// Any others that pass it.
    pub witnesses: Vec<Station>,
}

/// A specimen that has the failure.
#[derive(Clone)]
pub struct Kept {
    pub specimen: Specimen,
    /// The very text that has failed.
    pub text: String,
    pub blemishes: Blemishes,
    /// The longest that any of its runs has taken, without the builds.
    pub slowest_run: Duration,
}

/// Why a specimen is not kept.
pub enum Rejection {
    /// With the run that shows it, if one does.
    Because(StepResult, Option<Box<Observation>>),
    NoReply(NoReply),
}

impl From<NoReply> for Rejection {
    fn from(why: NoReply) -> Self {
        Rejection::NoReply(why)
    }
}

fn invalid(observation: Observation) -> Rejection {
    Rejection::Because(StepResult::IsInvalid, Some(observation.into()))
}

impl Rules {
    pub fn plainly(&self) -> Manner {
        Manner {
            checks: Checks::default(),
            ..self.manner
        }
    }

    fn for_failing_side(&self) -> Manner {
        Manner {
            rounds: self.failing_rounds,
            ..self.plainly()
        }
    }

    fn write(
        &self,
        specimen: &Specimen,
        right: Option<&SavedOutputs>,
    ) -> Result<Written, Rejection> {
        Written::new(specimen, &self.frame, right).map_err(|error| {
            invalid(Finding::mistake(Default::default(), error.to_string()).into())
        })
    }
}

/// What the runs of one specimen have shown so far.
struct Examination<'a> {
    rules: &'a Rules,
    specimen: &'a Specimen,
    blemishes: Blemishes,
    slowest_run: Duration,
}

impl Examination<'_> {
    fn time(&mut self, observation: &Observation) {
        self.slowest_run = self.slowest_run.max(observation.outcome.times.launching);
    }

    fn require_failure(&mut self, observation: Observation) -> Result<Observation, Rejection> {
        self.time(&observation);
        if self.rules.symptom.shows_in(&observation.outcome) {
            return Ok(observation);
        }
        Err(match judge::leading_finding(&observation.outcome) {
            None | Some(Finding::Pending(_)) => {
                Rejection::Because(StepResult::LosesFailure, Some(observation.into()))
            }
            Some(_) => invalid(observation),
        })
    }

    /// For a run with the sanitizer.
    fn require_no_new(&mut self, observation: Observation) -> Result<(), Rejection> {
        self.time(&observation);
        self.blemishes.add_run(self.specimen, &observation.outcome);
        let known = self.rules.blemishes;
        match known.is_none_or(|known| self.blemishes.are_within(&known)) {
            true => Ok(()),
            false => Err(invalid(observation)),
        }
    }

    /// For a run of the side that is right, which may fail for nothing but the sanitizer.
    fn require_clean(&mut self, observation: Observation) -> Result<(), Rejection> {
        let mut findings = observation.outcome.findings.iter();
        if !findings.all(|own| matches!(own, Finding::Sanitizer(_) | Finding::NotSanitized(_))) {
            return Err(invalid(observation));
        }
        self.require_no_new(observation)
    }
}

impl Examiner {
    /// The cheap runs come first. `is_overtaken` is asked before the dear one, with the sanitizer.
    pub fn examine(
        &mut self,
        specimen: Specimen,
        rules: &Rules,
        is_overtaken: &dyn Fn() -> bool,
    ) -> Result<Kept, Rejection> {
        let mut seen = Examination {
            rules,
            specimen: &specimen,
            blemishes: Blemishes::default(),
            slowest_run: Duration::ZERO,
        };
        let can_sanitize = !specimen.launches.is_empty()
            && !rules.blemishes.is_some_and(|known| known.is_unchecked);
        // A wild write costs a CPU only its worker, but may take down more on any other device.
        let sanitizes_first =
            can_sanitize && !(self.failing.is_cpu() && self.right.iter().all(Station::is_cpu));
        let mut written = rules.write(&specimen, None)?;
        if let Symptom::Sanitizer(_) = rules.symptom {
            let observation = seen.require_failure(self.failing.check(&written, rules.manner)?)?;
            seen.require_no_new(observation)?;
        } else {
            if sanitizes_first {
                self.sanitize(&written, &mut seen)?;
            }
            if let Some(right) = &mut self.right {
                let outputs = outputs_on(right, &written, &mut seen)?;
                written = rules.write(&specimen, Some(&outputs))?;
            }
            seen.require_failure(self.failing.check(&written, rules.for_failing_side())?)?;
            if is_overtaken() {
                return Err(Rejection::Because(StepResult::Overtaken, None));
            }
            match &mut self.right {
                Some(right) if can_sanitize => {
                    seen.require_clean(right.check(&written, rules.manner)?)?
                }
                None if can_sanitize && !sanitizes_first => self.sanitize(&written, &mut seen)?,
                _ => {}
            }
        }
        if rules.is_careful && !self.confirms(&written, rules)? {
            return Err(Rejection::Because(StepResult::IsInvalid, None));
        }
        Ok(Kept {
            text: written.text,
            blemishes: seen.blemishes,
            slowest_run: seen.slowest_run,
            specimen,
        })
    }

    /// Runs only the instrumented program. If that crashes or hangs, nothing has been checked.
    fn sanitize(&mut self, written: &Written, seen: &mut Examination) -> Result<(), Rejection> {
        let station = self.right.as_mut().unwrap_or(&mut self.failing);
        let observation = station.watch(written, seen.rules.manner)?;
        let mut findings = observation.outcome.findings.iter();
        seen.blemishes.is_unchecked |= findings.any(|own| !matches!(own, Finding::Sanitizer(_)));
        seen.require_no_new(observation)
    }

    /// Whether a fresh worker fails it too, and no other side that has passed the test does. So the
    /// failure is no accident, and no bug of the side that says what is right.
    pub fn confirms(&mut self, written: &Written, rules: &Rules) -> Result<bool, NoReply> {
        let manner = match rules.symptom {
            Symptom::Sanitizer(_) => rules.manner,
            _ => rules.plainly(),
        };
        let patiently = Manner {
            timeout: rules.patience,
            build_timeout: manner.build_timeout.max(rules.patience),
            care: Care::Usual,
            ..manner
        };
        let afresh = Manner {
            care: Care::FreshWorker,
            ..patiently
        };
        if !rules
            .symptom
            .shows_in(&self.failing.check(written, afresh)?.outcome)
        {
            return Ok(false);
        }
        for witness in &mut self.witnesses {
            if judge::status(&witness.check(written, patiently)?.outcome).is_failure() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn fails_in_one_round(&mut self, kept: &Kept, rules: &Rules) -> Result<bool, NoReply> {
        let manner = Manner {
            rounds: Rounds::ONE,
            ..rules.plainly()
        };
        let observation = self.failing.check(&Written::of_text(&kept.text), manner)?;
        Ok(rules.symptom.shows_in(&observation.outcome))
    }

    /// The sanitizer's first finding, and the run that has it.
    pub fn first_fault(
        &mut self,
        specimen: &Specimen,
        rules: &Rules,
    ) -> Result<Option<(Symptom, Observation)>, NoReply> {
        let Ok(written) = Written::new(specimen, &rules.frame, None) else {
            return Ok(None);
        };
        let observation = self.failing.check(&written, rules.manner)?;
        let symptom =
            Symptom::of(&observation.outcome).filter(|own| matches!(own, Symptom::Sanitizer(_)));
        Ok(symptom.map(|symptom| (symptom, observation)))
    }

    /// An `allow` of a whole check would hide any new fault of that kind. So it is narrowed to the
    /// objects that have one now, if the sanitizer can list them all.
    pub fn narrow_acceptances(
        &mut self,
        specimen: &mut Specimen,
        rules: &Rules,
    ) -> Result<(), NoReply> {
        let is_whole = |own: &Accepted| own.name.is_none();
        let written = Written::new(specimen, &rules.frame, None).ok();
        let Some(written) = written.filter(|_| specimen.acceptances.iter().any(is_whole)) else {
            return Ok(());
        };
        let station = self.right.as_mut().unwrap_or(&mut self.failing);
        let outcome = station.watch(&written, rules.manner)?.outcome;
        let is_listed =
            |own: &Finding| matches!(own, Finding::Sanitizer(found) if found.places_left_out == 0);
        if outcome.findings.iter().all(is_listed) {
            let (whole, mut named): (Vec<_>, Vec<_>) =
                specimen.acceptances.drain(..).partition(is_whole);
            let found = blemishes::faults_in(&outcome).map(Accepted::of);
            named.extend(found.filter(|own| whole.iter().any(|wide| wide.check == own.check)));
            specimen.acceptances = named.into_iter().unique().collect();
        }
        Ok(())
    }

    /// What the specimen leaves in its outputs, on the side that is right if there is one.
    pub fn outputs_of(
        &mut self,
        specimen: &Specimen,
        rules: &Rules,
    ) -> Result<Option<SavedOutputs>, NoReply> {
        let Ok(written) = Written::new(specimen, &rules.frame, None) else {
            return Ok(None);
        };
        let station = self.right.as_mut().unwrap_or(&mut self.failing);
        Ok(station.save(&written, rules.plainly())?.1)
    }
}

fn outputs_on(
    right: &mut Station,
    written: &Written,
    seen: &mut Examination,
) -> Result<SavedOutputs, Rejection> {
    let (observation, outputs) = right.save(written, seen.rules.plainly())?;
    seen.time(&observation);
    let is_written =
        |outputs: &SavedOutputs| outputs.0.iter().any(|own| own.unwritten.contains(&false));
    match outputs {
        _ if seen.specimen.launches.is_empty() && observation.outcome.findings.is_empty() => {
            Ok(SavedOutputs::default())
        }
        Some(outputs) if seen.rules.symptom != Symptom::Values || is_written(&outputs) => {
            seen.blemishes.add_outputs(seen.specimen, &outputs);
            Ok(outputs)
        }
        Some(_) => Err(Rejection::Because(StepResult::LosesFailure, None)),
        None => Err(invalid(observation)),
    }
}
