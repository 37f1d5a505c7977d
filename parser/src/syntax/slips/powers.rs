//! Looks for `2^16`, which is meant as a power but is 18.

use super::thousands::without_text;
use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::syntax::keys::{self, Handler};
use crate::syntax::lines::Entry;

/// Warns of the first `^` in `entry` that has 2 or 10 before it and a decimal number after it.
pub(super) fn check(entry: &Entry, collector: &mut Collector) {
    let holds_text = matches!(
        keys::find(entry.key),
        None | Some(Handler::File(_) | Handler::Case(_) | Handler::Matrix)
    );
    let cursor = entry.cursor();
    if holds_text || entry.is("build_options") {
        return;
    }
    let value = without_text(cursor.rest());
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    for (at, sign) in value.match_indices('^') {
        let before = value[..at].trim_end();
        let base = &before[before.trim_end_matches(is_in_word).len()..];
        let after = value[at + 1..].trim_start();
        let exponent = &after[..after.len() - after.trim_start_matches(is_in_word).len()];
        // In `x >> 2 ^ 5`, the 2 belongs to the shift.
        let is_operand = before[..before.len() - base.len()]
            .trim_end()
            .ends_with(['<', '>', '&', '%', '/']);
        if matches!(base, "2" | "10") && exponent.parse::<u32>().is_ok() && !is_operand {
            let message = format!("`^` is an exclusive or, so `{base}^{exponent}` is no power");
            let help = "write the number out, or shift, as in `1 << 16`";
            let warning = Diagnostic::new(cursor.span_of(sign), message).help(help);
            return collector.warn_of(WarningKind::XorAsPower, warning);
        }
    }
}
