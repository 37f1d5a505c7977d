//! Reads the keys that make a case a series of trials: `vary`, `assume`, `trials` and `seed`.
//!
//! A value that is an expression is left to the runner, since it may use the launch's sizes.

use super::cursor::{Cursor, Parsed};
use super::expr;
use crate::diagnostics::{Collector, Diagnostic, Span, Spanned, WarningKind};
use crate::model::{
    Case, Contents, Direction, Exploration, Expr, ExprKind, MAX_TRIALS, MAX_VARIED_LIST,
    MAX_VARIED_NAMES, Varied, VariedValues,
};

const USAGE: &str = "write `vary: n = 1 to 100`, `vary: n = 8 to 64 step 8` or `vary: n = 1 7 64`";

/// The handler of `vary`.
pub(crate) fn add_varied(exploration: &mut Exploration, cursor: &mut Cursor) -> Parsed<()> {
    let with_usage = |mistake: Diagnostic| mistake.help(USAGE);
    let name = cursor.identifier("a name").map_err(with_usage)?;
    cursor.expect("=").map_err(with_usage)?;
    let values = values(cursor)?;
    let message = if name == "i" {
        "`i` is the component's index, so it cannot be varied".into()
    } else if exploration.position_of(name).is_some() {
        format!("`{name}` is varied twice")
    } else if exploration.varied.len() == MAX_VARIED_NAMES {
        format!("a case may vary at most {MAX_VARIED_NAMES} names")
    } else {
        let name = cursor.spanned(name);
        exploration.varied.push(Varied { name, values });
        return Ok(());
    };
    Err(Diagnostic::new(cursor.span_of(name), message))
}

fn values(cursor: &mut Cursor) -> Parsed<VariedValues> {
    let first = value(cursor)?;
    if cursor.keyword("to") {
        return range(first, cursor);
    }
    let mut list = vec![first];
    cursor.symbol(",");
    while !cursor.is_done() {
        let next = value(cursor)?;
        if list.len() == MAX_VARIED_LIST {
            let message = format!("a `vary` may list at most {MAX_VARIED_LIST} values");
            return Err(Diagnostic::new(next.span, message));
        }
        list.push(next);
        cursor.symbol(",");
    }
    Ok(VariedValues::List(list))
}

/// Reads what follows `FIRST to`.
fn range(first: Expr, cursor: &mut Cursor) -> Parsed<VariedValues> {
    let last = value(cursor)?;
    if let Some((low, high)) = first.as_integer().zip(last.as_integer())
        && low > high
    {
        let message = format!("this range is empty; write `{high} to {low}`");
        return Err(Diagnostic::new(first.span.to(last.span), message));
    }
    let mut step = None;
    if cursor.keyword("step") {
        let written = value(cursor)?;
        if written.as_integer().is_some_and(|step| step < 1) {
            return Err(Diagnostic::new(written.span, "a step is at least 1"));
        }
        step = Some(written.into());
    }
    cursor.finish(&[]).map_err(|mistake| mistake.help(USAGE))?;
    Ok(VariedValues::Range {
        first: first.into(),
        last: last.into(),
        step,
    })
}

/// Reads a whole number, or an expression in parentheses.
fn value(cursor: &mut Cursor) -> Parsed<Expr> {
    let start = *cursor;
    let not_a_value = || {
        let what = "a whole number, or an expression in parentheses";
        start.expected(what).help(USAGE)
    };
    let value = expr::number_or_parentheses(cursor, "a value");
    if start.rest().starts_with('(') {
        return value;
    }
    let value = value.map_err(|_| not_a_value())?;
    let written = &start.rest()[..start.rest().len() - cursor.rest().len()];
    // `1-100` and `1 - 100` are meant as ranges, but would be lists of 1 and -100.
    let is_one_word = written.trim_end() == start.peek_word();
    match value.as_integer() {
        Some(number) if is_one_word && i64::try_from(number).is_ok() => Ok(value),
        Some(_) if is_one_word => Err(Diagnostic::new(
            value.span,
            "a varied value must fit in a `long`",
        )),
        _ => Err(not_a_value()),
    }
}

/// The handler of `trials`.
pub(crate) fn set_trials(exploration: &mut Exploration, cursor: &mut Cursor) -> Parsed<()> {
    let Spanned { value, span } = number(cursor, 1, MAX_TRIALS.into())?;
    let value = value as u32;
    exploration.trials = Some(Spanned { value, span });
    Ok(())
}

/// The handler of `seed`.
pub(crate) fn set_seed(exploration: &mut Exploration, cursor: &mut Cursor) -> Parsed<()> {
    exploration.seed = number(cursor, 0, u64::MAX)?.value;
    Ok(())
}

fn number(cursor: &mut Cursor, least: u64, most: u64) -> Parsed<Spanned<u64>> {
    let start = *cursor;
    match expr::expression(cursor) {
        Ok(Expr {
            kind: ExprKind::Integer(value, _),
            span,
            ..
        }) if (least.into()..=most.into()).contains(&value) => {
            let value = value as u64;
            Ok(Spanned { value, span })
        }
        _ => Err(start.expected(&format!("a whole number from {least} to {most}"))),
    }
}

/// Reports a varied name that a `let` of the case defines too.
pub(crate) fn refuse_clashes(case: &Case, collector: &mut Collector) {
    let is_in_case = |span: Span| span > case.span;
    for Varied { name, .. } in &case.exploration.varied {
        let launches = case.launches.iter();
        let mut definitions = launches.filter_map(|launch| launch.definitions.get(&name.value));
        if let Some(clash) = definitions.find(|meaning| is_in_case(meaning.span)) {
            let message = format!("`{}` is varied, so a `let` cannot define it", name.value);
            collector.refuse(clash.span, message);
        }
    }
}

/// Warns of trials that seem to cover more than they do.
pub(crate) fn warn_if_nothing_varies(case: &Case, collector: &mut Collector) {
    let exploration = &case.exploration;
    if !exploration.has_trials() {
        return;
    }
    let mut warn = |warning| collector.warn_of(WarningKind::NothingVaries, warning);
    let expressions = case.expressions();
    for Varied { name, .. } in &exploration.varied {
        let is_it = |used: &str| used == name.value;
        if !expressions.iter().any(|expr| expr.mentions(&is_it)) {
            let message = format!("`{}` is varied, but no expression uses it", name.value);
            let help = format!(
                "pass it to the kernel as in `arg_in: {0} int ({0})`",
                name.value
            );
            warn(Diagnostic::new(name.span, message).help(help));
        }
    }
    let draws_data = case.contents(Direction::In).any(Contents::follows_trial);
    if let Some(trials) = &exploration.trials
        && trials.value > 1
        && exploration.varied.is_empty()
        && !draws_data
    {
        let message = "all trials would be the same, so only one runs";
        let help = "add a `vary`, or `random` data that has no `seed` of its own";
        warn(Diagnostic::new(trials.span, message).help(help));
    }
}
