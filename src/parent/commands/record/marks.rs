//! Finds, from replays, which components of an output vary and which the launch did not touch.

use super::case::{Case, Given};
use super::output::{Mark, Output};
use super::tolerance::Slack;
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

/// Marks what differs between the replays, and says whether anything does.
pub fn mark_varying(case: &mut Case, replayed: &SavedOutputs) -> bool {
    let mut has_varied = false;
    for (index, output) in case.outputs_mut() {
        let saved = replayed.of(0, index).filter(|it| it.varies.contains(&true));
        if let Some((saved, recorded)) = saved.zip(output.after.clone()) {
            mark_one(output, saved, &recorded);
            has_varied = true;
        }
    }
    has_varied
}

fn mark_one(output: &mut Output, saved: &SavedOutput, recorded: &Values) {
    let again = values_of(saved, output);
    // If an earlier attempt was `unordered` and failed, more than the order varies.
    output.is_unordered = !output.is_unordered
        && !output.marks.contains(&Mark::Varies)
        && has_same_elements(recorded, &again);
    if output.is_unordered {
        output.marks.clear();
        return;
    }
    let varies = |at: usize| saved.varies[at] || again.bits(at) != recorded.bits(at);
    // Where most of what is written varies, the rest may well have come out alike by chance.
    let width = recorded.element.parts.len();
    let mostly_varies = |part: usize| {
        let written = output
            .indices()
            .skip(part)
            .step_by(width)
            .filter(|&at| output.is_changed(at));
        2 * written.clone().filter(|&at| varies(at)).count() > written.count()
    };
    let is_doubtful = Vec::from_iter((0..width).map(mostly_varies));
    output.set_marks(|output, at| {
        match varies(at) || (is_doubtful[at % width] && output.is_changed(at)) {
            true => Mark::Varies,
            false => output.mark(at),
        }
    });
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
