//! Has a device run one case, under the sanitizer before anything else, and asks what it follows.

use super::case::PlannedCase;
use super::outputs::{Expecting, Useless};
use crate::common::model::{
    Emptiness, Expected, Finding, OutputUse, PassChoice, SavedOutputs, Warning,
};
use crate::parent::client::{Care, Client, NoReply, Order};
use crate::parent::judge::warnings::WordedWarning;
use crate::parent::judge::{self, Observation, TestText};
use kernlit_parser::{Check, Checks};
use kernlit_planner::{Data, FaultKind, Memory};
use kernlit_reports::coverage::Coverage;
use kernlit_sanitizer::Problem;
use std::io;
use std::path::Path;
use tempfile::TempDir;

/// A buffer is not grown beyond so many bytes, nor an image beyond so many pixels along a side.
const MAX_BYTES: u64 = 16 << 20;
const MAX_SIDE: u64 = 1024;

const DIFFERS: &str = "the kernel gave other values under the sanitizer, which may thus have missed some of what it does";

pub enum Reception {
    Clean(Seen),
    /// The case has been changed, and should be tried again.
    Mended(Objection),
    Refused(Objection),
}

/// What a device has shown of a clean case.
pub struct Seen {
    pub coverage: Coverage,
    /// What the sanitizer has not checked, in the words of its warnings.
    pub gaps: Vec<String>,
}

/// A random input that no output has been seen to follow.
pub struct Unfollowed {
    pub name: String,
    /// Whether a device has shown that, and not just a rehearsal.
    pub is_certain: bool,
}

/// Why a device does not confirm a case.
#[derive(Debug, thiserror::Error)]
pub enum Objection {
    /// In the words of its verdict.
    #[error("{0}")]
    Failed(String),
    /// Any other case of the kernel would meet the same.
    #[error("{0}")]
    Unchecked(String),
    #[error("`{0}` {1}")]
    Output(String, Useless),
    #[error("{}", match .0 {
        Emptiness::AsGiven => "it writes to none of its outputs",
        Emptiness::FollowsNothing => "nothing that it writes follows its inputs",
        Emptiness::Constant => "its outputs hold one value throughout, unless its inputs are unusual",
        Emptiness::AllNan => "all that it writes is NaN",
    })]
    Empty(Emptiness),
    #[error("it is not known whether anything that it writes follows its inputs")]
    MayBeEmpty,
    #[error("it fails with other values for its inputs")]
    Fragile,
    #[error("a divisor or the end of a loop depends on `{0}`, whose values cannot be listed")]
    Unlisted(String),
    #[error("it {0} in a rehearsal, and the sanitizer cannot rule that out: {1}")]
    Suspect(FaultKind, String),
    #[error("its outputs cannot be read back: {0}")]
    NotSaved(io::Error),
}

/// Runs the cases of one header.
pub struct Confirmer<'a> {
    client: &'a mut Client,
    /// The outputs pass through a file in it.
    scratch: TempDir,
    /// What has kept the program from being built. It would cost each further case as much time.
    of_whole_file: Option<Observation>,
}

impl<'a> Confirmer<'a> {
    pub fn new(client: &'a mut Client) -> io::Result<Self> {
        Ok(Confirmer {
            client,
            scratch: tempfile::tempdir()?,
            of_whole_file: None,
        })
    }

    /// `order` is that of `case`.
    pub fn confirm(
        &mut self,
        mut order: Order,
        case: &mut PlannedCase,
    ) -> Result<Reception, NoReply> {
        if let Some(input) = case.unlisted_input() {
            return Ok(Reception::Refused(Objection::Unlisted(input)));
        }
        let saved = self.scratch.path().join("outputs");
        // A hash overflows on purpose, whatever its inputs are. Its draft gets a doubt for that.
        let checks = Checks::all().without(Check::Overflow);
        order.instrumenting.passes = vec![PassChoice::Sanitize(checks), PassChoice::Count];
        order.care = Care::Hasty(order.timeout);
        order.point.is_untrusted = true;
        order.point.expected = Expected::Nothing;
        order.point.outputs = OutputUse::Saved(saved.clone().into());
        let mut observation = match &self.of_whole_file {
            Some(earlier) => earlier.clone(),
            None => self.client.run(&order)?,
        };
        // A kernel without outputs has yet to be told what it prints.
        let findings = &mut observation.outcome.findings;
        findings.retain(|finding| !matches!(finding, Finding::NotPrinted { .. }));
        if !findings.is_empty() {
            let reception = after_failure(&observation, &order, case);
            self.of_whole_file = observation.whole_file.then_some(observation);
            return Ok(reception);
        }
        if let Err(objection) = note_outputs(case, &saved) {
            return Ok(Reception::Refused(objection));
        }
        let (outcome, text) = (observation.outcome, TestText::new(&order.job.test));
        let is_gap = |warning: &&Warning| {
            matches!(warning, Warning::Gap(_) | Warning::InstrumentedDiffers(_))
        };
        let words = |warning| match warning {
            &Warning::InstrumentedDiffers(_) => DIFFERS.into(),
            _ => WordedWarning::of_run(warning, &order.case.id, &text).text,
        };
        Ok(Reception::Clean(Seen {
            gaps: outcome.warnings.iter().filter(is_gap).map(words).collect(),
            coverage: outcome.coverage.unwrap_or_default(),
        }))
    }

    /// `order` is that of a clean `case`, with the tolerances that it will be written with.
    ///
    /// A probe runs the plain kernel with other data, so a device is asked only if no data can lead
    /// that astray.
    pub fn unfollowed_inputs(
        &mut self,
        mut order: Order,
        case: &PlannedCase,
    ) -> Result<Result<Vec<Unfollowed>, Objection>, NoReply> {
        if !case.has_output() {
            return Ok(Ok(Vec::new()));
        } else if case.plan.is_steered_by_chance {
            return Ok(unfollowed_in_rehearsals(case));
        }
        order.care = Care::Hasty(order.timeout);
        order.point.expected = Expected::Nothing;
        order.point.outputs = OutputUse::Probed;
        let outcome = self.client.run(&order)?.outcome;
        let weakness = outcome.weakness;
        if !outcome.findings.is_empty() || weakness.is_cut_short || weakness.stray_write.is_some() {
            return Ok(Err(Objection::Fragile));
        } else if let Some(emptiness) = weakness.emptiness {
            return Ok(Err(Objection::Empty(emptiness)));
        }
        let names = weakness.unused_inputs.into_iter().map(|input| input.name);
        Ok(Ok(names
            .map(|name| Unfollowed {
                name,
                is_certain: true,
            })
            .collect()))
    }
}

fn unfollowed_in_rehearsals(case: &PlannedCase) -> Result<Vec<Unfollowed>, Objection> {
    let inputs = || case.plan.random_inputs();
    if !inputs().any(|(_, input)| input.is_seen_followed) {
        return Err(Objection::MayBeEmpty);
    }
    let unfollowed = inputs().filter(|(_, input)| !input.is_seen_followed);
    let names = unfollowed.map(|(index, _)| case.kernel.parameters[index].short_name());
    Ok(names
        .map(|name| Unfollowed {
            name,
            is_certain: false,
        })
        .collect())
}

/// Mends the case, if the findings show how.
fn after_failure(observation: &Observation, order: &Order, case: &mut PlannedCase) -> Reception {
    let (findings, text) = (
        &observation.outcome.findings,
        TestText::new(&order.job.test),
    );
    if let Finding::NotSanitized(reason) = &findings[0] {
        let why = judge::why_not_instrumented(reason, &text);
        return Reception::Refused(Objection::Unchecked(why));
    }
    let words = judge::verdict(observation, &text).words.message;
    let is_unfit = matches!(findings[0], Finding::Mistake(_));
    let grown = findings.iter().filter_map(|finding| grow(case, finding));
    if grown.count() > 0
        || (is_unfit && drop_structs(case))
        || (findings.iter().any(is_beyond_range) && narrow_inputs(case))
    {
        Reception::Mended(Objection::Failed(words))
    } else if is_unfit && observation.whole_file {
        // The struct at fault may be that of another case.
        Reception::Mended(Objection::Unchecked(words))
    } else if observation.whole_file {
        Reception::Refused(Objection::Unchecked(words))
    } else {
        Reception::Refused(Objection::Failed(words))
    }
}

fn note_outputs(case: &mut PlannedCase, file: &Path) -> Result<(), Objection> {
    let saved = SavedOutputs::read(file).map_err(Objection::NotSaved)?.0;
    if !saved.is_empty() && !saved.iter().any(|output| output.unwritten.contains(&false)) {
        return Err(Objection::Empty(Emptiness::AsGiven));
    }
    for output in saved {
        let (index, plan) = (output.index, &case.plan);
        if let Some(memory) = plan
            .arguments
            .get(index)
            .and_then(|argument| argument.memory())
        {
            let useless = |why| Objection::Output(case.kernel.parameters[index].short_name(), why);
            let expecting = Expecting::new(&output, memory, plan.is_coarse).map_err(useless)?;
            case.outputs.insert(index, expecting);
        }
    }
    Ok(())
}

/// Makes room for the access that `finding` is about, and for as much again, since it is only the
/// first of its kind.
fn grow(case: &mut PlannedCase, finding: &Finding) -> Option<()> {
    let Finding::Sanitizer(found) = finding else {
        return None;
    };
    let (object, ends, most) = match &found.fault.problem {
        Problem::Outside {
            object,
            offset,
            size,
            ..
        } => (object, vec![*offset as f64 + *size as f64], MAX_BYTES),
        Problem::OutsideImage {
            image, coordinate, ..
        } => (
            image,
            coordinate.iter().map(|along| along + 1.0).collect(),
            MAX_SIDE,
        ),
        _ => return None,
    };
    let index = case.kernel.parameter_named(object.name.as_ref()?)?.index;
    let Memory { extent, values, .. } = case.plan.arguments.get_mut(index)?.memory_mut()?;
    values.clear();
    let is_within_reach = ends.iter().all(|end| (1.0..=most as f64).contains(end));
    let short = extent
        .iter_mut()
        .zip(ends)
        .filter(|(side, end)| is_within_reach && (**side as f64) < *end);
    short
        .map(|(side, end)| *side = (2 * end as u64).min(most))
        .last()
}

fn is_beyond_range(finding: &Finding) -> bool {
    use Problem::{BadConversion, WideFactor};
    matches!(finding, Finding::Sanitizer(found) if matches!(found.fault.problem, BadConversion { .. } | WideFactor(_)))
}

/// Makes the random inputs small and positive, as colours and counts are. It says whether any was
/// not so already.
fn narrow_inputs(case: &mut PlannedCase) -> bool {
    let mut has_changed = false;
    for memory in case
        .memories()
        .filter(|own| own.values.is_empty() && own.as_struct.is_none())
    {
        let end = if memory.element.scalar.is_float() {
            1.0
        } else {
            100.0
        };
        let is_wider = match memory.data {
            Some(Data::Any) => true,
            Some(Data::Range(low, high)) => low < 0.0 || high > end,
            _ => false,
        };
        if is_wider {
            (memory.data, has_changed) = (Some(Data::Range(0.0, end)), true);
        }
    }
    has_changed
}

/// Says whether it had any. A header may be unable to take one of them from the source.
fn drop_structs(case: &mut PlannedCase) -> bool {
    let dropped = Vec::from_iter(case.memories().map(Memory::drop_struct));
    dropped.contains(&true)
}
