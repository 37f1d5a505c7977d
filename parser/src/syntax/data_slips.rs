//! Finds the slips in an argument's data that leave a kernel with fewer values than were meant.
//!
//! This is apart from `slips`, which looks at whole sections, because it runs while a key is read.

use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::model::{Contents, Data, Type};

/// Warns of data that gives fewer different values than it seems to. `length` is the number of
/// elements, if that is a plain number.
pub(crate) fn check(
    contents: &Contents,
    ty: &Type,
    length: Option<u128>,
    collector: &mut Collector,
) {
    // A struct's list is read several times over, and its fields may be of any type.
    if matches!(ty, Type::Struct(_)) {
        return;
    }
    match (&contents.data, length) {
        (Data::Repeat(values), Some(length)) => {
            let room = length.saturating_mul(ty.component_count() as u128);
            let given = values.bits.len();
            if given as u128 > room {
                let message =
                    format!("this list has {given} values, but there is room for only {room}");
                let warning = Diagnostic::new(contents.span, message);
                collector.warn_of(WarningKind::UnusedValues, warning);
            }
        }
        (
            Data::Random {
                range: Some(range), ..
            },
            _,
        ) => {
            if !ty.component(0).scalar.is_float()
                && let Some(low) = range[0].as_integer()
                && let Some(high) = range[1].as_integer()
                && high.checked_sub(low) == Some(1)
            {
                let message =
                    format!("every value is {low}, because a range excludes its high end");
                let warning = Diagnostic::new(contents.span, message);
                collector.warn_of(WarningKind::ConstantRandom, warning);
            }
        }
        _ => {}
    }
}
