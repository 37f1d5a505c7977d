//! Finds, from replays, which components of an output vary and which the launch did not touch.

use super::case::{Case, Given};
use super::output::{Mark, Output, Slack};
use super::values::Values;
use crate::common::model::{SavedOutput, SavedOutputs};

/// Whether a component has a tolerance although the launch left it as it was. The launch may have
/// written the same value again, or nothing.
fn is_in_doubt(output: &Output, index: usize) -> bool {
    let has_slack = output.slack == Slack::Levels
        || (output.slack == Slack::Floats && output.before.scalar(index).is_float());
    has_slack && !output.is_changed(index)
}

/// A formula reads a struct that has floats as doubles, which would round a 64-bit integer.
fn can_have_marks(output: &Output) -> bool {
    let scalars = || output.before.element.scalars();
    !(scalars().any(|it| it.is_float()) && scalars().any(|it| !it.is_float() && it.size() == 8))
}

pub fn has_doubts(case: &Case) -> bool {
    let has_doubt = |it: &Output| can_have_marks(it) && it.indices().any(|at| is_in_doubt(it, at));
    case.outputs().any(|it| !it.is_unordered && has_doubt(it))
}

/// Flips the lowest bit of each input that is in doubt, or flips it back. A replay that leaves the
/// flipped value in place has not touched the component.
pub fn toggle_probes(case: &mut Case) {
    let mut flipped = Vec::new();
    for argument in &mut case.arguments {
        let Given::Memory(memory) = &mut argument.given else {
            continue;
        };
        let output = &mut memory.output;
        let is_finite = |at: usize| {
            output
                .before
                .scalar(at)
                .real(output.before.bits(at) & !1)
                .is_finite()
        };
        let probed = output
            .indices()
            .filter(|&at| memory.is_output && is_in_doubt(output, at) && is_finite(at));
        for offset in Vec::from_iter(probed.map(|at| output.before.offset(at))) {
            // What is expected flips too, so that the component stays in doubt.
            for values in [&mut output.before].into_iter().chain(&mut output.after) {
                values.bytes[offset] ^= 1;
            }
            flipped.extend(
                memory
                    .shared
                    .map(|(shared, first)| (shared, first + offset)),
            );
        }
    }
    flipped.sort();
    flipped.dedup();
    for (shared, offset) in flipped {
        case.shared[shared].before.bytes[offset] ^= 1;
    }
}

/// `replayed` is what the case left while its probes were in. Without it, all doubts count as
/// untouched, which is the stricter reading.
pub fn mark_untouched(case: &mut Case, replayed: Option<&SavedOutputs>) {
    for (index, output) in case.outputs_mut() {
        if output.is_unordered || output.slack == Slack::None || !can_have_marks(output) {
            continue;
        }
        let left = replayed
            .and_then(|it| it.of(0, index))
            .map(|it| values_of(it, output));
        output.set_marks(|output, at| {
            let is_as_given = left
                .as_ref()
                .is_none_or(|it| it.bits(at) == output.before.bits(at));
            match output.mark(at) {
                Mark::Compared if is_as_given && !output.is_changed(at) => Mark::Untouched,
                mark => mark,
            }
        });
    }
}

fn values_of(saved: &SavedOutput, like: &Output) -> Values {
    let (element, bytes) = (like.before.element.clone(), saved.bytes.clone());
    Values { element, bytes }
}

/// Marks what differs between the replays, and gives a note for each output that has such values.
/// There is none if the replays agree with each other.
pub fn mark_varying(case: &mut Case, replayed: &SavedOutputs) -> Vec<String> {
    let targets = Vec::from_iter(case.arguments.iter().map(|it| it.target.clone()));
    let mut notes = Vec::new();
    for (index, output) in case.outputs_mut() {
        let Some(saved) = replayed.of(0, index).filter(|it| it.varies.contains(&true)) else {
            continue;
        };
        let (again, target) = (values_of(saved, output), &targets[index]);
        let Some(recorded) = output.after.clone() else {
            continue;
        };
        if has_same_elements(&recorded, &again) && output.marks.is_empty() && !output.is_unordered {
            output.is_unordered = true;
            notes.push(format!(
                "the order of `{target}` varies from run to run, so it is `unordered`"
            ));
            continue;
        }
        output.is_unordered = false;
        let varies = |at: usize| saved.varies[at] || again.bits(at) != recorded.bits(at);
        // A value between two that vary may well have come out alike by chance.
        let width = recorded.element.parts.len();
        let stretch_of = |part: usize| {
            let mut varying = output
                .indices()
                .skip(part)
                .step_by(width)
                .filter(|&at| varies(at));
            let first = varying.next()?;
            Some(first..=varying.next_back().unwrap_or(first))
        };
        let stretches = Vec::from_iter((0..width).map(stretch_of));
        output.set_marks(|output, at| {
            let is_within = stretches[at % width]
                .as_ref()
                .is_some_and(|it| it.contains(&at));
            match varies(at) || (is_within && output.is_changed(at)) {
                true => Mark::Varies,
                false => output.mark(at),
            }
        });
        let count = output
            .marks
            .iter()
            .filter(|it| **it == Mark::Varies)
            .count();
        notes.push(format!(
            "{count} of the {} values of `{target}` vary from run to run, and are not compared",
            output.marks.len()
        ));
    }
    notes
}

/// Whether `b` is `a` in another order.
fn has_same_elements(a: &Values, b: &Values) -> bool {
    let [mut first, mut second] =
        [a, b].map(|it| Vec::from_iter(it.bytes.chunks(it.element.bytes)));
    let is_same_order = first == second;
    first.sort_unstable();
    second.sort_unstable();
    first == second && !is_same_order
}
