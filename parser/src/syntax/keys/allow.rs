//! Reads the value of `allow`, which lists what a case accepts.
//!
//! Each item is a kind of warning, a check of the sanitizer, or a check with names in brackets.

use crate::diagnostics::{Diagnostic, WarningKind};
use crate::model::{Acceptance, Check, Checks};
use crate::syntax::cursor::{Cursor, Parsed};
use crate::syntax::targets::CaseKeys;
use nom::bytes::complete::{take_till1, take_while1};
use unicode_ident::is_xid_continue;

/// Adds the items of one line, which are separated by white space and perhaps commas.
pub(super) fn add(case: &mut CaseKeys, cursor: &mut Cursor) -> Parsed<()> {
    loop {
        let ends_word = |c: char| c.is_whitespace() || ",()".contains(c);
        let Some(word) = cursor.read(take_till1(ends_word)) else {
            return Err(cursor.expected("the name of a warning or a check"));
        };
        let (span, settings) = (cursor.span_of(word), &mut case.settings);
        match (word.parse().ok(), word.parse().ok(), cursor.symbol("(")) {
            (Some(kind), _, false) if settings.allowed_warnings.contains(&kind) => {}
            (Some(kind), _, false) => {
                let earlier = settings.allowed_warnings.iter().copied();
                settings.allowed_warnings = earlier.chain([kind]).collect();
            }
            (Some(kind), _, true) => {
                let message = format!("the warning `{kind}` takes no names in brackets");
                let help = format!("write `{kind}` alone; only a check of the sanitizer has names");
                return Err(Diagnostic::new(span, message).help(help));
            }
            (None, Some(check), false) => {
                settings.allowed_checks = settings.allowed_checks.union(Checks::from_iter([check]));
            }
            (None, Some(check), true) => add_names(case, check, cursor).map_err(|mistake| {
                let check = check.name();
                mistake.help(format!(
                    "write `{check}(NAME, ...)`, or `{check}` alone to accept all of its findings"
                ))
            })?,
            (None, None, has_names) => {
                let checks = Check::ALL.iter().map(|check| check.name());
                let mistake = match has_names {
                    true => Diagnostic::new(span, format!("unknown check `{word}`")).help(format!(
                        "use one of {}",
                        itertools::join(checks.clone(), ", ")
                    )),
                    false => Diagnostic::new(span, format!("unknown warning `{word}`"))
                        .help(WarningKind::advice_for(word)),
                };
                return Err(mistake.suggest(word, checks));
            }
        }
        cursor.symbol(",");
        if cursor.is_done() {
            return Ok(());
        }
    }
}

/// Reads what follows the opening bracket.
fn add_names(case: &mut CaseKeys, check: Check, cursor: &mut Cursor) -> Parsed<()> {
    let mut wanted = "a name from the program";
    loop {
        // Compilers allow `$` in a name.
        let Some(name) = cursor.read(take_while1(|c| is_xid_continue(c) || c == '$')) else {
            return Err(cursor.expected(wanted));
        };
        let name = cursor.spanned(name);
        case.acceptances.push(Acceptance { check, name });
        cursor.symbol(",");
        if cursor.symbol(")") {
            return Ok(());
        }
        wanted = "another name or `)`";
    }
}
