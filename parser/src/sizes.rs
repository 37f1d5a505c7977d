//! Reads work sizes, in headers and on command lines.

use crate::cursor::{Cursor, Origin, Parsed};
use crate::diagnostic::Findings;
use crate::{Diagnostic, Expr, Span, expr};
use nom::character::complete::{one_of, u64};
use nom::combinator::verify;
use nom::multi::separated_list1;
use std::sync::Arc;

/// One to three numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes {
    pub along: Arc<[Expr]>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LocalSize {
    Fixed(Sizes),
    /// The driver chooses.
    Null,
    Max,
    Sweep(Sweep),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    All,
    PowersOfTwo,
    /// Shapes such as `16` or `16x4`, filled up with ones.
    Listed(Arc<[[u64; 3]]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonUniform {
    Require,
    RoundUp,
}

/// The size keys of one launch. `None` is a key that nothing set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkSpec {
    pub dimensions: Option<usize>,
    pub global: Option<Sizes>,
    pub local: Option<LocalSize>,
    /// `NULL` is a list without numbers.
    pub offset: Option<Sizes>,
    pub non_uniform: Option<NonUniform>,
}

impl WorkSpec {
    pub fn dimension_count(&self) -> usize {
        let is_plane = |sizes: &Sizes| {
            sizes.along.len() == 2 && sizes.along.iter().all(|it| it.as_integer() != Some(0))
        };
        self.dimensions
            .unwrap_or(if self.global.as_ref().is_some_and(is_plane) {
                2
            } else {
                1
            })
    }

    /// These keys, and those of `other` where these are not set.
    pub fn or(&self, other: &WorkSpec) -> WorkSpec {
        WorkSpec {
            dimensions: self.dimensions.or(other.dimensions),
            global: self.global.as_ref().or(other.global.as_ref()).cloned(),
            local: self.local.as_ref().or(other.local.as_ref()).cloned(),
            offset: self.offset.as_ref().or(other.offset.as_ref()).cloned(),
            non_uniform: self.non_uniform.or(other.non_uniform),
        }
    }

    /// The global size, local size and offset, as far as they are given as numbers.
    pub fn size_lists(&self) -> [Option<&Sizes>; 3] {
        let local = match &self.local {
            Some(LocalSize::Fixed(sizes)) => Some(sizes),
            _ => None,
        };
        [self.global.as_ref(), local, self.offset.as_ref()]
    }

    /// Checks the plain numbers against the number of dimensions, once inheritance has settled it.
    pub(crate) fn validate(&self, findings: &mut Findings) {
        let dimensions = self.dimension_count();
        let keys = [("global_size", 1), ("local_size", 1), ("global_offset", 0)];
        for (sizes, (key, neutral)) in self.size_lists().into_iter().zip(keys) {
            for (axis, size) in sizes
                .iter()
                .flat_map(|sizes| sizes.along.iter().enumerate())
            {
                let value = size.as_integer();
                if axis >= dimensions && value.is_none_or(|value| value > neutral) {
                    let message = format!(
                        "this part of `{key}` is ignored, because `dimensions` is {dimensions}"
                    );
                    findings.warn(Diagnostic::new(size.span, message));
                } else if axis < dimensions && value == Some(0) && neutral == 1 {
                    let message = format!(
                        "`{key}` is zero along {}, so nothing would run",
                        ["x", "y", "z"][axis]
                    );
                    findings.error(Diagnostic::new(size.span, message));
                }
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
                    if shapes.len() == crate::MAX_RESULTS {
                        return Err(
                            cursor.expected(&format!("at most {} sizes", crate::MAX_RESULTS))
                        );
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
