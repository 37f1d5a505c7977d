//! Evaluates a launch's `check` keys.
//!
//! A check never holds on the strength of a value that has held its fill in every run. As with an
//! output, one run leaves that in doubt, and a run with another fill settles it.

use super::{OutputCheck, still_blank};
use crate::common::digest::Digest;
use crate::common::model::{ConditionFault, Finding};
use crate::worker::launch::fills::Fills;
use crate::worker::launch::types::Resolved;
use crate::worker::values::array::Array;
use crate::worker::values::compare::Unwritten;
use crate::worker::values::expression::{Condition, Final, FinalValues};
use std::rc::Rc;

/// `finals` has the bytes of each of the launch's finals, and `earlier` what the earlier runs never
/// wrote of each, if there were any. What this run has not written either is added to `unwritten`.
pub fn check_all(
    resolved: &Resolved,
    fills: &Fills,
    finals: Vec<Vec<u8>>,
    earlier: &[Unwritten],
    unwritten: &mut Vec<Unwritten>,
) -> Vec<OutputCheck> {
    let mut all_values = Vec::new();
    for (number, (read, bytes)) in resolved.finals.iter().zip(finals).enumerate() {
        let layout = read.layout.clone();
        let array = Array { layout, bytes };
        let blank = resolved.blank_at(read.place, fills);
        let found = still_blank(&array, blank, None, earlier.get(number));
        unwritten.push(found.clone());
        all_values.push(final_values(array, found));
    }
    let values_of = |wanted: &Final| {
        let mut finals = resolved.finals.iter();
        let number = finals.position(|read| read.place == wanted.place);
        all_values[number.expect("the launch has the finals of all its checks")].clone()
    };
    let check = |it: &Rc<Condition>| check_one(it, it.finals().iter().map(values_of).collect());
    resolved.checks.iter().map(check).collect()
}

/// One final as a condition reads it.
pub fn final_values(array: Array, unwritten: Unwritten) -> Rc<FinalValues> {
    let is_unwritten = Box::new(move |index| unwritten.contains(index));
    Rc::new(FinalValues {
        array,
        is_unwritten,
    })
}

/// Holds the `until` that has ended a loop to the same rule. It counts as no check of the outputs.
pub fn check_until(until: &Condition, finals: Vec<Rc<FinalValues>>) -> OutputCheck {
    OutputCheck {
        checks_nothing: true,
        is_idle_check: false,
        ..check_one(until, finals)
    }
}

fn check_one(condition: &Condition, finals: Vec<Rc<FinalValues>>) -> OutputCheck {
    let evaluation = condition.evaluate(finals);
    let unmet = evaluation.unmet;
    // What follows from an unwritten value changes with the fill, but it is one and the same fault.
    let fault = unmet.as_ref().map(|unmet| match &unmet.fault {
        Some(ConditionFault::Unwritten(place)) => place.clone(),
        _ => format!("{unmet:?}"),
    });
    OutputCheck {
        span: condition.span,
        is_surely_wrong: evaluation.has_failed,
        is_in_doubt: unmet.is_some() && !evaluation.has_failed,
        fingerprint: fault.map_or(0, |fault| Digest::default().with(fault).value() | 1),
        checks_nothing: !evaluation.has_read_final,
        is_idle_check: !evaluation.has_read_final,
        would_take_zeros: false,
        largest_error: None,
        proposed: None,
        finding: unmet.map(|unmet| Finding::CheckFailed(unmet.into())),
    }
}
