//! Sets a reduction up: it chooses the side that says what is right, the limits and the workers.

use super::examiner::{Examiner, Kept, Rejection, Rules};
use super::shrinking::{Record, Shrinking};
use super::specimen::Specimen;
use super::start::{Opinion, Original};
use super::station::{Manner, Station};
use super::{Refusal, Watcher};
use crate::common::model::Rounds;
use crate::common::parallel;
use crate::parent::client::Care;
use crate::parent::judge::Observation;
use crate::parent::tools::sides::Side;
use crate::parent::tools::symptom::Symptom;
use itertools::Itertools;
use kernlit_parser::{Check, Checks, HeaderKey};
use kernlit_reports::Status;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// A step may take so many times as long as the slowest run of the first specimen.
const SLOWDOWN: u32 = 10;
/// And it may always take this long, since some drivers compile at a launch.
const LEAST_TIMEOUT: Duration = Duration::from_secs(2);
/// A run that confirms the result may take so many times as long again.
const PATIENCE: u32 = 5;

/// What all threads of one reduction have in common.
pub struct Workshop<'a> {
    pub original: Original<'a>,
    pub failing: Side,
    folder: &'a Path,
    stations: AtomicUsize,
}

/// One way to go about it, with the first specimen as it has come out that way.
pub struct Beginning {
    examiner: Examiner,
    rules: Rules,
    first: Kept,
    time: Duration,
}

impl<'a> Workshop<'a> {
    pub fn new(original: Original<'a>, failing: Side, folder: &'a Path) -> Self {
        Workshop {
            original,
            failing,
            folder,
            stations: AtomicUsize::new(0),
        }
    }

    pub fn rules(&self, symptom: Symptom, failure: &Observation) -> Rules {
        let (order, terms) = (self.original.order, &self.original.settings.terms);
        let mut frame = self.original.frame(failure);
        let facts = &self.failing.device.facts;
        frame.introduction = vec![
            format!("Reduced from {}.", self.original.id),
            format!(
                "It fails on {}, with the driver {}.",
                facts.name, facts.driver_version
            ),
        ];
        let mut manner = Manner {
            guards: terms.guards,
            rounds: terms.rounds,
            timeout: order.timeout,
            build_timeout: order.build_timeout,
            care: Care::Usual,
            checks: Checks::all().without(Check::Portable).union(terms.sanitize),
        };
        if let Symptom::Hang { is_in_build } = symptom {
            if !is_in_build {
                manner.timeout = order.timeout.min(LEAST_TIMEOUT * PATIENCE);
            }
            let timeout = format!("{}ms", manner.timeout.as_millis());
            frame.needs.entry(HeaderKey::Timeout, timeout);
        }
        Rules {
            frame,
            symptom,
            blemishes: None,
            manner,
            failing_rounds: terms.rounds,
            is_careful: false,
            patience: manner.timeout,
        }
    }

    fn station(&self, side: &Side) -> Station {
        let folder = self
            .folder
            .join(self.stations.fetch_add(1, Ordering::Relaxed).to_string());
        Station::new(
            side,
            folder,
            self.original.settings.worker_memory,
            self.original.stop,
        )
    }

    fn examiner(&self, right: Option<&Side>) -> Examiner {
        Examiner {
            failing: self.station(&self.failing),
            right: right.map(|side| self.station(side)),
            witnesses: Vec::new(),
        }
    }

    fn examine_first(
        &self,
        specimen: &Specimen,
        mut rules: Rules,
        right: Option<&Side>,
    ) -> Result<Beginning, Refusal> {
        let introduction = &mut rules.frame.introduction;
        match right {
            _ if matches!(rules.symptom, Symptom::Sanitizer(_)) => {
                introduction.push("Run it with --sanitize.".into())
            }
            Some(side) => {
                introduction.push(format!("It passes {}.", side.name(&self.failing.device)))
            }
            None => {}
        }
        let (mut examiner, start) = (self.examiner(right), Instant::now());
        match examiner.examine(specimen.clone(), &rules, &|| false) {
            Ok(first) => Ok(Beginning {
                examiner,
                rules,
                first,
                time: start.elapsed(),
            }),
            Err(Rejection::NoReply(why)) => Err(why.into()),
            Err(Rejection::Because(_, observation)) => {
                let failed = observation.filter(|own| !own.outcome.findings.is_empty());
                let message = failed.map(|own| self.original.message_of(&own));
                Err(Refusal::NotRepeated(message.unwrap_or("it passes".into())))
            }
        }
    }

    /// Takes the fastest side under whose sanitizer the specimen is clean. If it is not clean, wrong
    /// values mean nothing, and the sanitizer's finding is the failure to keep.
    pub fn begin(
        &self,
        mut specimen: Specimen,
        rules: &Rules,
        opinions: &[Opinion],
        watcher: &dyn Watcher,
    ) -> Result<Beginning, Refusal> {
        let passing = opinions.iter().filter(|own| own.status == Status::Pass);
        let passing = Vec::from_iter(passing.map(|own| &own.side));
        (self.examiner(passing.first().copied())).narrow_acceptances(&mut specimen, rules)?;
        let examine = |side| self.examine_first(&specimen, rules.clone(), Some(side));
        let tried = parallel::map(passing.into_iter(), examine);
        let (begun, mut refusals): (Vec<_>, Vec<_>) = tried.into_iter().partition_result();
        let has_faults = begun
            .iter()
            .any(|own| !own.first.blemishes.faults.is_empty());
        let rank = |own: &Beginning| {
            let is_cpu = own.examiner.right.iter().all(Station::is_cpu);
            (own.first.blemishes.is_unchecked, !is_cpu, own.time)
        };
        match begun.into_iter().min_by_key(rank).filter(|_| !has_faults) {
            Some(best) if best.first.blemishes.is_unchecked && rules.symptom.needs_right_side() => {
                Err(Refusal::Unchecked)
            }
            Some(best) => Ok(best),
            None if matches!(rules.symptom, Symptom::Sanitizer(_)) => {
                self.examine_first(&specimen, rules.clone(), None)
            }
            None => match self.examiner(None).first_fault(&specimen, rules)? {
                Some((fault, observation)) => {
                    self.begin_with_fault(&specimen, rules.clone(), fault, &observation, watcher)
                }
                None if !rules.symptom.needs_right_side() => {
                    self.examine_first(&specimen, rules.clone(), None)
                }
                None if has_faults => Err(Refusal::Unchecked),
                None => Err(refusals.pop().unwrap_or_else(|| {
                    let words = |own: &Opinion| {
                        format!("{} {}", own.status, own.side.name(&self.failing.device))
                    };
                    Refusal::NoRightSide(opinions.iter().map(words).join("; "))
                })),
            },
        }
    }

    /// The result must not pass for a driver's bug.
    fn begin_with_fault(
        &self,
        specimen: &Specimen,
        mut rules: Rules,
        fault: Symptom,
        observation: &Observation,
        watcher: &dyn Watcher,
    ) -> Result<Beginning, Refusal> {
        let mut words = String::from("the kernel has a fault of its own");
        if rules.symptom.needs_right_side() {
            rules.symptom = fault;
            words += ", which is kept instead";
        }
        watcher.note(&format!(
            "{words}: {}",
            self.original.message_of(observation)
        ));
        let warning = "That kernel has a fault of its own, so the driver may well be right.";
        rules.frame.introduction.insert(1, warning.into());
        self.examine_first(specimen, rules, None)
    }

    pub fn finish(
        &self,
        beginning: Beginning,
        passing: &[Side],
        watcher: &dyn Watcher,
    ) -> Result<(), Refusal> {
        let Beginning {
            mut examiner,
            mut rules,
            first,
            time,
        } = beginning;
        let right = examiner.right.as_ref().map(|own| own.side.clone());
        let name = |side: &Side| side.name(&self.failing.device);
        if let Some(side) = &right {
            watcher.note(&format!("each step must pass {}", name(side)));
        }
        if first.blemishes.is_unchecked {
            watcher.note(
                "the sanitizer cannot run it, so the steps are not checked for undefined behaviour",
            );
        }
        if !first.specimen.launches.is_empty()
            && first
                .specimen
                .programs
                .iter()
                .any(|own| !own.code.has_tree())
        {
            watcher.note("its macros must stay, so the steps are not checked for what the sanitizer cannot see");
        }
        if rules.symptom == Symptom::Values && examiner.fails_in_one_round(&first, &rules)? {
            rules.failing_rounds = Rounds::ONE;
        }
        rules.blemishes = Some(first.blemishes);
        let limit = LEAST_TIMEOUT.max(first.slowest_run * SLOWDOWN);
        rules.manner.timeout = rules.manner.timeout.min(limit);
        rules.patience = rules.patience.min(limit * PATIENCE);
        // A crash must show in a fresh worker. Any other step that crashes is lost either way.
        if !matches!(rules.symptom, Symptom::Crash(_)) {
            rules.manner.care = Care::Hasty(limit);
        }
        log::debug!("the first specimen took {time:?}, and each run may take {limit:?}");

        // Without optimisation the failing device may well have the same bug in a smaller kernel.
        let is_witness = |side: &&Side| {
            side.is_optimised
                && right
                    .as_ref()
                    .is_some_and(|right| name(right) != name(side))
        };
        let witnesses = Vec::from_iter(passing.iter().filter(is_witness));
        let mut examiners = vec![examiner];
        examiners.resize_with(self.original.settings.jobs, || {
            self.examiner(right.as_ref())
        });
        for examiner in &mut examiners {
            examiner.witnesses = witnesses.iter().map(|side| self.station(side)).collect();
        }
        let record = Record::new(first, watcher)?;
        let mut shrinking = Shrinking {
            rules,
            examiners,
            record,
        };
        shrinking.run()?;
        let best = shrinking.record.best().specimen;
        if best.programs.iter().any(|own| !own.folders.is_empty()) {
            watcher.note("the result still needs a file that it includes");
        }
        Ok(())
    }
}
