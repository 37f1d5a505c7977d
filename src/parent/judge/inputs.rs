//! The words for an input that a kernel changed.
//!
//! They name the parameter, and say how to declare a change that is meant.

use crate::common::model::InputChange;
use kernlit_reports::text::counted;

/// For a parameter that the kernel may write, but that has no `arg_out`.
pub(super) fn undeclared(change: &InputChange) -> String {
    let (name, ty) = (change.parameter.short_name(), &change.element_type);
    let line = if change.is_image {
        format!("arg_out: {name} image {ty} repeat _ ...")
    } else {
        format!("arg_out: {name} buffer {ty}[{}] repeat _", change.length)
    };
    format!(
        "{}, which has no `arg_out`; say what it must hold, or mark it as scratch with `{line}`",
        what_changed(change)
    )
}

/// For a parameter that the kernel promises not to write.
pub(super) fn forbidden(change: &InputChange) -> String {
    format!("{}, which is declared read-only", what_changed(change))
}

pub(super) fn what_changed(change: &InputChange) -> String {
    let noun = if change.is_image { "pixel" } else { "element" };
    format!(
        "the launch of `{}` changed {} of {}, from index {} on, in {}",
        change.kernel,
        change.changed,
        counted(change.length, noun),
        change.first,
        change.parameter
    )
}
