//! The words for an output that is not as expected.
//!
//! The message gives the count and the first wrong value, and the detail gives the other samples.

use super::Words;
use crate::common::model::{
    Distance, Flushing, Leftovers, Measure, Overwritten, PendingOutput, WrongValue, WrongValues,
};
use itertools::Itertools;
use kernlit_parser::Tolerance;
use kernlit_reports::text::amount;
use kernlit_reports::text::counted;

pub(super) fn wrong(values: &WrongValues) -> Words {
    let mut lines: Vec<String> = values.first.iter().map(one_value).collect();
    match &values.leftovers {
        Some(leftovers) => lines.extend(unpaired(leftovers, &values.parameter.short_name())),
        None if values.wrong > values.first.len() => lines.push("...".into()),
        None => {}
    }
    let first = lines.first().map_or("", String::as_str);
    let message = match (values.nmse, &values.worst) {
        (Some(error), Some(worst)) => {
            let (parameter, error, worst) = (&values.parameter, amount(error), one_value(worst));
            format!("{parameter}: its nmse is {error}; the worst is {worst}")
        }
        _ => format!("{}: {}; {first}", values.parameter, how_many(values)),
    };
    if let Some(worst) = &values.worst
        && values.first.len() > 1
        && worst.actual.is_some()
    {
        lines.push(format!("the worst is {}", one_value(worst)));
    }
    let mut allowed: Vec<String> = values.tolerances.iter().map(tolerance).collect();
    if values.flushing == Flushing::Allowed {
        allowed.push("ftz".into());
    }
    if !allowed.is_empty() {
        lines.push(format!("tolerance: {}", allowed.join(" or ")));
    }
    let is_for_floats =
        |tolerance: &Tolerance| !matches!(tolerance, Tolerance::Absolute { .. } | Tolerance::Exact);
    if values.has_wrong_integer_field && values.tolerances.iter().any(is_for_floats) {
        lines.push("only an absolute tolerance holds for an integer field of a struct".into());
    }
    let why_not_flushed = match values.flushing {
        Flushing::NotAsked | Flushing::Allowed => None,
        Flushing::DeviceHasDenormals => Some("the device reports denormals"),
        Flushing::OnlyStored => Some(
            "the program does not compute in this type, and a store such as `vstore_half` must \
             keep a denormal",
        ),
    };
    lines.extend(why_not_flushed.map(|why| format!("`ftz` has no effect here, because {why}")));
    Words::new(message).with_detail(&lines.join("\n"))
}

pub(super) fn overwritten(found: &Overwritten) -> Words {
    let line = |(place, value): &(String, String)| format!("{place} is now {value}");
    let mut lines: Vec<String> = found.first.iter().map(line).collect();
    let message = format!(
        "{}: the launch wrote {} that must stay `unwritten`; {}",
        found.parameter,
        counted(found.count, "value"),
        lines[0]
    );
    if found.count > lines.len() {
        lines.push("...".into());
    }
    Words::new(message).with_detail(&lines.join("\n"))
}

/// For an output whose expectation is still `?`.
pub(super) fn pending(output: &PendingOutput) -> Words {
    let mut produced = output.first.join(" ");
    if output.length > output.first.len() {
        produced += " ...";
    }
    let advice = if output.has_unwritten {
        "; `_` is a value that it never wrote"
    } else if output.is_of_one_trial {
        ", as a formula or a reference that holds in every trial"
    } else {
        ", or accept this with --bless"
    };
    let detail = format!("the kernel produced: {produced}\nwrite what it should produce{advice}");
    Words::new(format!("{} has no expected values yet", output.parameter)).with_detail(&detail)
}

/// Such as "2 of 8 elements differ".
fn how_many(values: &WrongValues) -> String {
    let noun = if values.is_image { "pixel" } else { "element" };
    let all = counted(values.map.elements as usize, noun);
    match (values.wrong, values.unwritten) {
        (1, 0) => format!("1 of {all} differs"),
        (wrong, 0) => format!("{wrong} of {all} differ"),
        (wrong, unwritten) if wrong == unwritten => format!("{wrong} of {all} never written"),
        (wrong, unwritten) => format!("{wrong} of {all} differ, {unwritten} of them never written"),
    }
}

fn one_value(value: &WrongValue) -> String {
    let found = match &value.actual {
        Some((actual, distance)) => format!("got {actual} ({})", how_far(*distance, &value.errors)),
        None => "never written".into(),
    };
    let inputs = match (value.inputs.shown.iter().join(", "), value.inputs.has_more) {
        (none, _) if none.is_empty() => none,
        (all, false) => format!(" ({all})"),
        (first, true) => format!(" ({first}, ...)"),
    };
    format!(
        "{}{inputs}: expected {}, {found}",
        value.place, value.expected
    )
}

fn unpaired(leftovers: &Leftovers, name: &str) -> Vec<String> {
    let missing = leftovers.missing.join(", ");
    let mut lines = vec![format!("expected in any order, but missing: {missing}")];
    for (index, value) in &leftovers.surplus {
        lines.push(format!("{name}[{index}]: got {value}, which is left over"));
    }
    if leftovers.gave_up {
        lines.push("the search for a pairing gave up, so some of these may have a partner".into());
    }
    lines
}

fn how_far(distance: Distance, errors: &[(f64, Measure)]) -> String {
    let mut text = match distance {
        Distance::Integer(apart) => format!("off by {apart}"),
        Distance::Real(apart) => format!("off by {}", amount(apart)),
        Distance::Overflow => "an overflow".into(),
        Distance::Bits { expected, actual } => format!("bits {expected:#x} and {actual:#x}"),
    };
    for &(error, measure) in errors {
        text += &match measure {
            Measure::Ulp => format!(", {} ulp", amount(error)),
            Measure::SpecUlp => format!(", {} spec_ulp", amount(error)),
            Measure::Relative => format!(", {} rel", amount(error)),
        };
    }
    text
}

pub fn tolerance(tolerance: &Tolerance) -> String {
    match tolerance {
        Tolerance::Absolute { bound, .. } => format!("{bound:?}"),
        Tolerance::Ulp { bound, .. } => format!("{bound} ulp"),
        Tolerance::SpecUlp(bound) => format!("{bound} spec_ulp"),
        Tolerance::Relative(share) => format!("{share:?} rel"),
        Tolerance::Nmse(bound) => format!("{bound:?} nmse"),
        Tolerance::Exact => "exact".into(),
    }
}
