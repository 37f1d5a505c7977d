//! The words for a `check` or an `until` that does not hold.
//!
//! The message says where it was decided and what was read there, and the detail quotes it.

use super::{TestText, Words};
use crate::common::model::{ConditionFault, SeenValue, UnmetCondition};
use itertools::Itertools;
use kernlit_parser::Span;
use kernlit_reports::text::counted;

/// A part of a formula is quoted up to this many characters.
const MAX_QUOTED: usize = 200;

pub(super) fn failed_check(unmet: &UnmetCondition, text: &TestText) -> Words {
    let place = counters(unmet);
    let message = match &unmet.fault {
        Some(ConditionFault::Unwritten(read)) => {
            format!("the check reads {read}, which was never written")
        }
        Some(ConditionFault::Undefined(why)) => {
            let read = values(unmet, "; it read ", text);
            format!("the check has no value{place}: {why}{read}")
        }
        None => format!("the check fails{place}{}", values(unmet, ": ", text)),
    };
    let detail = format!("check: {}", quoted(unmet.span, text));
    Words::new(message).with_detail(&detail)
}

pub(super) fn unfinished_loop(iterations: u64, until: &UnmetCondition, text: &TestText) -> Words {
    let message = format!(
        "the loop's `until` is still not met after {}{}{}",
        counted(iterations as usize, "iteration"),
        counters(until),
        values(until, ": ", text)
    );
    let detail = format!(
        "until: {}\nif it needs more iterations, raise `max`",
        quoted(until.span, text)
    );
    Words::new(message).with_detail(&detail)
}

/// Such as " at row = 2, k = 1". It is empty if no counter decided.
fn counters(unmet: &UnmetCondition) -> String {
    let set = |(name, value): &(String, i128)| format!("{name} = {value}");
    listed(" at ", unmet.counters.iter().map(set).collect())
}

fn values(unmet: &UnmetCondition, lead: &str, text: &TestText) -> String {
    let each = unmet.values.iter().map(|seen| match seen {
        SeenValue::Read { place, value } => format!("{place} is {value}"),
        SeenValue::Computed { span, value } => format!("{} is {value}", quoted(*span, text)),
    });
    listed(lead, each.collect())
}

fn listed(lead: &str, items: Vec<String>) -> String {
    match items.is_empty() {
        true => String::new(),
        false => format!("{lead}{}", items.join(", ")),
    }
}

/// The header's text at `span`, on one line.
fn quoted(span: Span, text: &TestText) -> String {
    let words = text.at(span).split_whitespace();
    let line = words.filter(|word| *word != "\\").join(" ");
    match line.char_indices().nth(MAX_QUOTED) {
        Some((cut, _)) => format!("{}...", &line[..cut]),
        None => line,
    }
}
