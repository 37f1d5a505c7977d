//! Finds the slips in an argument's data that leave a kernel with fewer values than were meant.
//!
//! This is apart from `slips`, which looks at whole sections, because it runs while a key is read.

use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::model::{Contents, Data, Type};

/// Refuses data of another length, and warns of data that gives fewer different values than it
/// seems to. `length` is the number of elements, if that is a plain number.
pub(crate) fn check(
    contents: &Contents,
    ty: &Type,
    length: Option<i128>,
    collector: &mut Collector,
) -> Result<(), Diagnostic> {
    let length = length.map(i128::unsigned_abs);
    if let Some(length) = length {
        contents.check_length(ty, length)?;
    }
    // A struct's list is read several times over, and its fields may be of any type.
    if matches!(ty, Type::Struct(_)) {
        return Ok(());
    }
    if let (Data::Repeat(values), Some(length)) = (&contents.data, length) {
        let room = length.saturating_mul(ty.component_count() as u128);
        let given = values.bits.len();
        if given as u128 > room {
            let message =
                format!("this list has {given} values, but there is room for only {room}");
            collector.warn(WarningKind::UnusedValues, contents.span, message);
        }
    }
    if let Data::Random { range, .. } = &contents.data
        && let Some([low, high]) = range.as_deref()
        && let Some((low, high)) = low.as_integer().zip(high.as_integer())
        && high.checked_sub(low) == Some(1)
        && !ty.component(0).scalar.is_float()
    {
        let message = format!("every value is {low}, because a range excludes its high end");
        collector.warn(WarningKind::ConstantRandom, contents.span, message);
    }
    Ok(())
}
