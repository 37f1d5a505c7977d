//! Reads work sizes, in headers and on command lines.

use super::cursor::{Cursor, Origin, Parsed};
use super::expr;
use crate::diagnostics::{Collector, Diagnostic};
use crate::model::{Expr, LocalSize, MAX_RESULTS, NonUniform, Sizes, Sweep, WorkSpec};
use nom::character::complete::{one_of, u64};
use nom::combinator::verify;
use nom::multi::separated_list1;

/// Checks the plain numbers against the number of dimensions, once inheritance has settled it.
pub(crate) fn validate(work: &WorkSpec, collector: &mut Collector) {
    let dimensions = work.dimension_count();
    let keys = [("global_size", 1), ("local_size", 1), ("global_offset", 0)];
    for (sizes, (key, neutral)) in work.size_lists().into_iter().zip(keys) {
        for (axis, size) in sizes
            .iter()
            .flat_map(|sizes| sizes.along.iter().enumerate())
        {
            let value = size.as_integer();
            if axis >= dimensions && value.is_none_or(|value| value > neutral) {
                let message = format!(
                    "this part of `{key}` is ignored, because `dimensions` is {dimensions}"
                );
                collector.warn(Diagnostic::new(size.span, message));
            } else if axis < dimensions && value == Some(0) && neutral == 1 {
                let message = format!(
                    "`{key}` is zero along {}, so nothing would run",
                    ["x", "y", "z"][axis]
                );
                collector.error(Diagnostic::new(size.span, message));
            }
        }
    }
}

/// `16x4`.
fn shape(cursor: &mut Cursor, least_axes: usize) -> Option<Vec<u64>> {
    let axes = separated_list1(one_of("xX"), u64);
    cursor.read(verify(axes, |axes: &Vec<u64>| {
        (least_axes..=3).contains(&axes.len()) && !axes.contains(&0)
    }))
}

pub(crate) fn sizes(cursor: &mut Cursor) -> Parsed<Sizes> {
    let start = *cursor;
    let plain = |axes: Vec<u64>, span| {
        axes.into_iter()
            .map(|size| Expr::integer(size.into(), span))
            .collect()
    };
    if let Some(axes) = shape(cursor, 2) {
        let span = cursor.span_since(&start);
        return Ok(Sizes {
            along: plain(axes, span),
            span,
        });
    }
    let mut along = Vec::new();
    while along.is_empty() || !cursor.is_done() {
        let is_plain = !cursor.rest().starts_with('(');
        let size = expr::number_or_parentheses(cursor, "a size")?;
        if is_plain
            && size
                .as_integer()
                .is_none_or(|size| u64::try_from(size).is_err())
        {
            return Err(Diagnostic::new(
                size.span,
                "a size is a whole number from 0 to 2^64 - 1",
            ));
        }
        if along.len() == 3 {
            return Err(Diagnostic::new(
                size.span,
                "there are at most three dimensions",
            ));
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

pub(crate) fn local_size(cursor: &mut Cursor) -> Parsed<LocalSize> {
    const KEYWORDS: [&str; 3] = ["NULL", "max", "sweep"];
    Ok(
        match KEYWORDS.into_iter().find(|keyword| cursor.keyword(keyword)) {
            Some("NULL") => LocalSize::Null,
            Some("max") => LocalSize::Max,
            Some(_) if cursor.is_done() => LocalSize::Sweep(Sweep::All),
            Some(_) if cursor.keyword("pow2") => LocalSize::Sweep(Sweep::PowersOfTwo),
            Some(_) => {
                let mut shapes = Vec::new();
                while !cursor.is_done() {
                    let axes = shape(cursor, 1)
                        .ok_or_else(|| cursor.expected("`pow2`, or sizes such as 64 or 16x4"))?;
                    if shapes.len() == MAX_RESULTS {
                        return Err(cursor.expected(&format!("at most {} sizes", MAX_RESULTS)));
                    }
                    shapes.push(std::array::from_fn(|axis| {
                        axes.get(axis).copied().unwrap_or(1)
                    }));
                    cursor.symbol(",");
                }
                LocalSize::Sweep(Sweep::Listed(shapes.into()))
            }
            None => {
                let word = { *cursor }.word().unwrap_or_default();
                LocalSize::Fixed(sizes(cursor).map_err(|mistake| mistake.suggest(word, KEYWORDS))?)
            }
        },
    )
}

/// Reads a value of `local_size` that stands outside a file.
pub fn parse_local_size(text: &str) -> Result<LocalSize, Diagnostic> {
    let local = standalone(text, local_size)?;
    if let LocalSize::Fixed(sizes) = &local {
        refuse_leading_zero(sizes)?;
    }
    Ok(local)
}

/// Reads a value of `global_size` that stands outside a file.
pub fn parse_global_size(text: &str) -> Result<Sizes, Diagnostic> {
    standalone(text, sizes).and_then(|sizes| refuse_leading_zero(&sizes).map(|()| sizes))
}

fn refuse_leading_zero(sizes: &Sizes) -> Parsed<()> {
    match sizes.along[0].as_integer() {
        Some(0) => Err(Diagnostic::new(
            sizes.span,
            "a size of zero would run nothing",
        )),
        _ => Ok(()),
    }
}

fn standalone<T>(text: &str, read: fn(&mut Cursor) -> Parsed<T>) -> Parsed<T> {
    let origin = Origin::default();
    let mut cursor = Cursor::new(text, &origin);
    let value = read(&mut cursor)?;
    cursor.finish(&[]).map(|()| value)
}
