//! Has a device run one case, under the sanitizer before anything else.

use super::case::PlannedCase;
use super::outputs::{Expecting, Useless};
use crate::common::model::{Expected, Finding, OutputUse, PassChoice, SavedOutputs};
use crate::parent::client::{Care, Client, NoReply, Order};
use crate::parent::judge::{self, TestText};
use kernlit_parser::Checks;
use kernlit_planner::Memory;
use kernlit_reports::coverage::Coverage;
use kernlit_sanitizer::Problem;
use std::io;
use std::path::Path;

/// A buffer is not grown beyond so many bytes, nor an image beyond so many pixels along a side.
const MAX_BYTES: u64 = 16 << 20;
const MAX_SIDE: u64 = 1024;

pub enum Reception {
    Confirmed {
        coverage: Coverage,
        /// The names of the random inputs that no output follows.
        unused_inputs: Vec<String>,
    },
    /// The case has been changed, and should be tried again.
    Mended(Objection),
    Refused(Objection),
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
    #[error("nothing that it writes follows its inputs")]
    Empty,
    #[error("its outputs cannot be read back: {0}")]
    NotSaved(io::Error),
}

/// `order` is that of `case`. Its outputs pass through the file `scratch`.
pub fn confirm(
    client: &mut Client,
    mut order: Order,
    case: &mut PlannedCase,
    scratch: &Path,
) -> Result<Reception, NoReply> {
    order.instrumenting.passes = vec![PassChoice::Sanitize(Checks::all()), PassChoice::Count];
    (order.care, order.point.is_untrusted) = (Care::Hasty(order.timeout), true);
    (order.point.expected, order.point.outputs) =
        (Expected::Nothing, OutputUse::Saved(scratch.into()));
    let mut observation = client.run(&order)?;
    // A kernel without outputs has yet to be told what it prints.
    let findings = &mut observation.outcome.findings;
    findings.retain(|finding| !matches!(finding, Finding::NotPrinted { .. }));
    if let Some(first) = observation.outcome.findings.first() {
        let words = judge::verdict(&observation, &TestText::new(&order.job.test))
            .words
            .message;
        let is_unfit = observation.whole_file || matches!(first, Finding::Mistake(_));
        let grown = observation
            .outcome
            .findings
            .iter()
            .filter(|finding| grow(case, finding).is_some());
        return Ok(if grown.count() > 0 || (is_unfit && drop_structs(case)) {
            Reception::Mended(Objection::Failed(words))
        } else if observation.whole_file || matches!(first, Finding::NotSanitized(_)) {
            Reception::Refused(Objection::Unchecked(words))
        } else {
            Reception::Refused(Objection::Failed(words))
        });
    }
    if let Err(objection) = note_outputs(case, scratch) {
        return Ok(Reception::Refused(objection));
    }
    let mut unused_inputs = Vec::new();
    if !case.outputs.is_empty() {
        order.point.outputs = OutputUse::Probed;
        let weakness = client.run(&order)?.outcome.weakness;
        if weakness.emptiness.is_some() {
            return Ok(Reception::Refused(Objection::Empty));
        }
        unused_inputs.extend(weakness.unused_inputs.into_iter().map(|input| input.name));
    }
    let coverage = observation.outcome.coverage.unwrap_or_default();
    Ok(Reception::Confirmed {
        coverage,
        unused_inputs,
    })
}

fn note_outputs(case: &mut PlannedCase, scratch: &Path) -> Result<(), Objection> {
    let saved = SavedOutputs::read(scratch).map_err(Objection::NotSaved)?.0;
    if !saved.is_empty() && !saved.iter().any(|output| output.unwritten.contains(&false)) {
        return Err(Objection::Empty);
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

/// Says whether it had any. A header may be unable to take one of them from the source.
fn drop_structs(case: &mut PlannedCase) -> bool {
    (case.memories()).fold(false, |had_any, memory| memory.drop_struct() || had_any)
}
