//! Reads work sizes, in headers and on command lines.
//!
//! Both places share one syntax. A size is read without regard to `dimensions`, which may be set on
//! a later line or in another section, and [`validate`] compares the two afterwards.

use super::cursor::{Cursor, Origin, Parsed};
use super::expr;
use super::thousands;
use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::model::{Expr, LocalSize, MAX_RESULTS, NonUniform, Sizes, Sweep, WorkSpec};
use nom::character::complete::{one_of, u64};
use nom::combinator::verify;
use nom::multi::separated_list1;

/// Checks the plain numbers against the number of dimensions, once inheritance has settled it.
pub(crate) fn validate(work: &WorkSpec, collector: &mut Collector) {
    let dimensions = work.dimension_count();
    let [global, local, offset] = work.size_lists();
    for (key, sizes) in [("global_size", global), ("local_size", local)] {
        if let Some(sizes) = sizes {
            report_zeros(key, sizes, dimensions, collector);
            warn_of_ignored(key, sizes, dimensions, 1, collector);
        }
    }
    if let Some(offset) = offset {
        warn_of_ignored("global_offset", offset, dimensions, 0, collector);
    }
}

fn report_zeros(key: &str, sizes: &Sizes, dimensions: usize, collector: &mut Collector) {
    for (axis, size) in sizes.along.iter().enumerate() {
        if axis < dimensions && size.as_integer() == Some(0) {
            let axis = ["x", "y", "z"][axis];
            let message = format!("`{key}` is zero along {axis}, so nothing would run");
            collector.refuse(size.span, message);
        }
    }
}

/// Warns of the numbers past the last dimension, except those up to `filler`, which mean nothing.
fn warn_of_ignored(
    key: &str,
    sizes: &Sizes,
    dimensions: usize,
    filler: i128,
    collector: &mut Collector,
) {
    for size in sizes.along.iter().skip(dimensions) {
        if size.as_integer().is_none_or(|value| value > filler) {
            let message =
                format!("this part of `{key}` is ignored, because `dimensions` is {dimensions}");
            collector.warn(WarningKind::UnusedSize, size.span, message);
        }
    }
}

/// Reads a shape such as `16x4`, if one is next that has `least_axes` to three numbers above zero.
fn shape(cursor: &mut Cursor, least_axes: usize) -> Option<Vec<u64>> {
    let axes = separated_list1(one_of("xX"), u64);
    cursor.read(verify(axes, |axes: &Vec<u64>| {
        (least_axes..=3).contains(&axes.len()) && !axes.contains(&0)
    }))
}

/// Reads a shape, or one to three numbers or expressions in parentheses.
pub(crate) fn sizes(cursor: &mut Cursor) -> Parsed<Sizes> {
    let start = *cursor;
    if let Some(axes) = shape(cursor, 2) {
        let span = cursor.span_since(&start);
        let along = axes
            .iter()
            .map(|&size| Expr::integer(size.into(), span))
            .collect();
        return Ok(Sizes { along, span });
    }
    let mut along = Vec::new();
    while along.is_empty() || !cursor.is_done() {
        let is_plain = !cursor.rest().starts_with('(');
        let size = expr::number_or_parentheses(cursor, "a size")?;
        let fits = |size| u64::try_from(size).is_ok();
        if is_plain && !size.as_integer().is_some_and(fits) {
            let message = "a size is a whole number from 0 to 2^64 - 1";
            return Err(Diagnostic::new(size.span, message));
        }
        if along.len() == 3 {
            let message = "there are at most three dimensions";
            return Err(Diagnostic::new(size.span, message));
        }
        along.push(size);
        cursor.symbol(",");
    }
    Ok(Sizes {
        along: along.into(),
        span: cursor.span_since(&start),
    })
}

/// Reads the value of `dimensions`.
pub(crate) fn dimensions(cursor: &mut Cursor) -> Parsed<usize> {
    cursor.choice("1, 2 or 3", &[("1", 1), ("2", 2), ("3", 3)])
}

/// Reads the value of `non_uniform`.
pub(crate) fn non_uniform(cursor: &mut Cursor) -> Parsed<NonUniform> {
    let choices = [
        ("require", NonUniform::Require),
        ("round_up", NonUniform::RoundUp),
    ];
    cursor.choice("a value of `non_uniform`", &choices)
}

/// Reads the value of `global_offset`.
pub(crate) fn offset(cursor: &mut Cursor) -> Parsed<Sizes> {
    let start = *cursor;
    if cursor.keyword("NULL") {
        Ok(Sizes {
            along: [].into(),
            span: cursor.span_since(&start),
        })
    } else {
        sizes(cursor)
    }
}

/// Reads the value of `local_size`.
pub(crate) fn local_size(cursor: &mut Cursor) -> Parsed<LocalSize> {
    if cursor.keyword("NULL") {
        return Ok(LocalSize::Null);
    }
    if cursor.keyword("max") {
        return Ok(LocalSize::Max);
    }
    if cursor.keyword("sweep") {
        return Ok(LocalSize::Sweep(sweep(cursor)?));
    }
    let first_word = cursor.peek_word();
    match sizes(cursor) {
        Ok(sizes) => Ok(LocalSize::Fixed(sizes)),
        Err(mistake) => Err(mistake.suggest(first_word, ["NULL", "max", "sweep"])),
    }
}

/// Reads what follows `sweep`.
fn sweep(cursor: &mut Cursor) -> Parsed<Sweep> {
    if cursor.is_done() {
        return Ok(Sweep::All);
    }
    if cursor.keyword("pow2") {
        return Ok(Sweep::PowersOfTwo);
    }
    let mut shapes = Vec::new();
    while !cursor.is_done() {
        let Some(axes) = shape(cursor, 1) else {
            return Err(cursor.expected("`pow2`, or sizes such as 64 or 16x4"));
        };
        if shapes.len() == MAX_RESULTS {
            return Err(cursor.expected(&format!("at most {MAX_RESULTS} sizes")));
        }
        let mut padded = [1; 3];
        padded[..axes.len()].copy_from_slice(&axes);
        shapes.push(padded);
        cursor.symbol(",");
    }
    Ok(Sweep::Listed(shapes.into()))
}

/// Reads a value of `local_size` that stands outside a file, as on a command line.
///
/// The spans in the result, or in the mistake, count from the start of `text`.
pub fn parse_local_size(text: &str) -> Result<LocalSize, Diagnostic> {
    let local = standalone(text, local_size)?;
    if let LocalSize::Fixed(sizes) = &local {
        refuse_leading_zero(sizes)?;
    }
    Ok(local)
}

/// Reads a value of `global_size` that stands outside a file, as on a command line.
///
/// The spans in the result, or in the mistake, count from the start of `text`.
pub fn parse_global_size(text: &str) -> Result<Sizes, Diagnostic> {
    let global = standalone(text, sizes)?;
    refuse_leading_zero(&global)?;
    Ok(global)
}

/// Refuses zero along x. That is the only axis that every launch is known to use.
fn refuse_leading_zero(sizes: &Sizes) -> Parsed<()> {
    let message = "a size of zero would run nothing";
    match sizes.along[0].as_integer() {
        Some(0) => Err(Diagnostic::new(sizes.span, message)),
        _ => Ok(()),
    }
}

/// Reads all of `text` as one value.
pub(super) fn standalone<T>(text: &str, read: fn(&mut Cursor) -> Parsed<T>) -> Parsed<T> {
    let origin = Origin::default();
    let mut cursor = Cursor::new(text, &origin);
    thousands::refuse_in_sizes(&cursor)?;
    let value = read(&mut cursor)?;
    cursor.finish(&[])?;
    Ok(value)
}
