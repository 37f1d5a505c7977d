//! Finds, from replays, which components of an output vary and which the launch did not touch.

use super::case::{Given, RecordedCase};
use super::output::{Output, Treatment};
use super::tolerance::Slack;
use super::values::Values;
use crate::common::model::{SavedOutput, SavedOutputs};
use itertools::Itertools;

const STRAYS_CLEARED: &str = "the values that came of that memory are 0 in this test, but they may \
    be in the inputs of later launches; mend the kernel and record again before you share the tests";

/// Whether it matters that a component is as it was before the launch, which may have written the
/// same value again, or nothing. It does under a tolerance, and where the test will have no input.
fn is_in_doubt(output: &Output, index: usize) -> bool {
    let has_slack = output.slack == Slack::Levels
        || (output.slack == Slack::Floats && output.before.scalar(index).is_float());
    !output.is_changed(index) && (has_slack || output.is_unset(index))
}

fn may_have_doubts(output: &Output) -> bool {
    output.slack != Slack::None || !output.unset.is_empty()
}

pub fn has_doubts(case: &RecordedCase) -> bool {
    let mut outputs = case.outputs().filter(|output| may_have_doubts(output));
    outputs.any(|output| output.indices().any(|at| is_in_doubt(output, at)))
}

/// The case with a low bit flipped in each input that is in doubt, and with nothing expected. A
/// replay that leaves the flipped value in place has not touched the component. An unset one has
/// another bit, or it would seem untouched when a flipped zero is copied there.
pub fn with_probes(case: &RecordedCase) -> RecordedCase {
    let mut probed = case.clone();
    for (argument, original) in probed.arguments.iter_mut().zip(&case.arguments) {
        let (Given::Memory(memory), Given::Memory(original)) =
            (&mut argument.given, &original.given)
        else {
            continue;
        };
        memory.output.after = None;
        let (output, before) = (&original.output, &original.output.before);
        let is_finite = |at: usize| {
            let scalar = before.scalar(at);
            !scalar.is_float() || scalar.real(before.bits(at) & !1).is_finite()
        };
        if !original.is_output || !may_have_doubts(output) {
            continue;
        }
        for at in (output.indices()).filter(|&at| is_in_doubt(output, at) && is_finite(at)) {
            let offset = before.offset(at);
            let flipped = before.bytes[offset] ^ (1 << u8::from(output.is_unset(at)));
            memory.output.before.bytes[offset] = flipped;
            if let Some((shared, first)) = memory.shared {
                probed.shared[shared].before.bytes[first + offset] = flipped;
            }
        }
    }
    probed
}

/// `replayed` is what the `probed` case left. Without it, all doubts count as untouched, which is
/// the stricter reading.
pub fn mark_untouched(
    case: &mut RecordedCase,
    probed: &RecordedCase,
    replayed: Option<&SavedOutputs>,
) {
    for ((index, output), probed) in case.outputs_mut().zip(probed.outputs()) {
        if !may_have_doubts(output) {
            continue;
        }
        let left = replayed
            .and_then(|saved| saved.of(0, index))
            .map(|saved| values_of(&saved.bytes, output));
        let is_as_given =
            |at: usize| (left.as_ref()).is_none_or(|left| left.bits(at) == probed.before.bits(at));
        output.set_marks(|output, at| {
            // A given value that is compared exactly had no probe, and may have been written again.
            let needs_mark = output.slack != Slack::None || output.is_unset(at);
            match needs_mark && !output.is_changed(at) && is_as_given(at) {
                true => Treatment::Untouched,
                false => Treatment::Compared,
            }
        });
    }
}

fn values_of(bytes: &[u8], like: &Output) -> Values {
    let (element, mut bytes) = (like.before.element.clone(), bytes.to_vec());
    element.clear_padding(&mut bytes);
    Values { element, bytes }
}

/// Clears each expected value that came of memory outside the test, and notes that. A kernel that
/// reads out of bounds, or local memory that it never set, may have copied the host's data there.
pub fn clear_strays(case: &mut RecordedCase, replayed: &SavedOutputs) {
    let mut has_cleared = false;
    for (index, output) in case.outputs_mut() {
        let Some(saved) = replayed.of(0, index) else {
            continue;
        };
        let again = values_of(&saved.bytes, output);
        output.forget_bound();
        let Some(after) = &mut output.after else {
            continue;
        };
        for at in 0..after.component_count() {
            if saved.varies[at] && after.bits(at) != again.bits(at) {
                after.clear(at);
                has_cleared = true;
            }
        }
    }
    case.notes
        .extend(has_cleared.then(|| STRAYS_CLEARED.into()));
}

/// Marks what differs between the replays, and says whether anything does.
pub fn mark_varying(case: &mut RecordedCase, replayed: &SavedOutputs) -> bool {
    let mut has_varied = false;
    for (index, output) in case.outputs_mut() {
        let saved = replayed
            .of(0, index)
            .filter(|saved| saved.varies.contains(&true));
        if let Some((saved, recorded)) = saved.zip(output.after.clone()) {
            mark_one(output, saved, &recorded);
            has_varied = true;
        }
    }
    has_varied
}

fn mark_one(output: &mut Output, saved: &SavedOutput, recorded: &Values) {
    let again = values_of(&saved.bytes, output);
    // One replay may well have the application's order, so it takes two that differ to tell.
    let mut samples = [&saved.bytes].into_iter().chain(&saved.other_bytes);
    // If an earlier attempt was `unordered` and failed, more than the order varies.
    output.is_unordered = !output.is_unordered
        && !output.marks.contains(&Treatment::Varies)
        && samples.all(|bytes| has_same_elements(recorded, &values_of(bytes, output)));
    if output.is_unordered {
        // `unwritten` cannot be `unordered`, and what was never set has no value to expect.
        output.set_marks(|output, at| match output.mark(at) {
            Treatment::Untouched if output.is_unset(at) => Treatment::Varies,
            _ => Treatment::Compared,
        });
        return;
    }
    let varies = |at: usize| saved.varies[at] || again.bits(at) != recorded.bits(at);
    // Where most of what is written varies, the rest may well have come out alike by chance.
    let width = recorded.element.layout.width();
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
            true => Treatment::Varies,
            false => output.mark(at),
        }
    });
}

/// Whether `b` is `a` in any order.
fn has_same_elements(a: &Values, b: &Values) -> bool {
    let size = a.element.layout.size;
    let [a, b] = [a, b].map(|values| values.bytes.chunks(size).sorted_unstable());
    a.eq(b)
}

#[test]
fn an_order_that_varies_is_found_even_if_the_first_replay_has_the_application_s() {
    let is_unordered = |other: [u8; 3]| {
        let values = |bytes: [u8; 3]| Values {
            element: super::values::Element::byte(),
            bytes: bytes.into(),
        };
        let recorded = values([1, 2, 3]);
        let mut output = Output {
            before: values([0; 3]),
            unset: Vec::new(),
            has_data: true,
            after: Some(recorded.clone()),
            slack: Slack::None,
            marks: Vec::new(),
            is_unordered: false,
            bound: Default::default(),
        };
        let saved = SavedOutput {
            launch: 0,
            index: 0,
            global_size: [1; 3],
            bytes: recorded.bytes.clone(),
            other_bytes: Some(other.into()),
            unwritten: vec![false; 3],
            varies: vec![true, true, false],
        };
        mark_one(&mut output, &saved, &recorded);
        output.is_unordered
    };
    assert!(is_unordered([2, 1, 3]));
    assert!(!is_unordered([2, 9, 3]));
}
