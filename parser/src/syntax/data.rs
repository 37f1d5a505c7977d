//! Reads what a buffer, image or value holds, and how an expectation is compared.

use super::cursor::{Cursor, Parsed};
use super::values::ListReader;
use super::{expr, image, literal};
use crate::diagnostics::{Collector, Diagnostic};
use crate::model::{Contents, Data, Direction, Scalar, Tolerance, Type, Values};
use nom::branch::alt;
use nom::bytes::complete::{is_not, take_while_m_n};
use nom::character::complete::{char, one_of};
use nom::combinator::{map_opt, map_res};
use nom::multi::fold_many0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// The keywords that may start `DATA`.
pub(crate) const SOURCES: [&str; 9] = [
    "repeat",
    "random",
    "NULL",
    "expr",
    "file",
    "text",
    "hex",
    "unchanged",
    "reference",
];

/// The keywords that may follow `DATA`.
pub(crate) const MODIFIERS: [&str; 9] = {
    let [a, b, c, d, e, f, g] = image::PROPERTIES;
    ["tolerance", "unordered", a, b, c, d, e, f, g]
};

/// How many values one file may gain by cycling `repeat` lists over structs.
pub(crate) const CYCLE_BUDGET: usize = 1 << 22;

pub(crate) struct DataReader<'a> {
    pub collector: &'a mut Collector,
    pub cycle_budget: &'a mut usize,
}

impl DataReader<'_> {
    pub fn contents(
        &mut self,
        cursor: &mut Cursor,
        ty: &Type,
        direction: Direction,
    ) -> Parsed<Contents> {
        let start = *cursor;
        let data = self.data(cursor, ty, direction)?;
        let span = cursor.span_since(&start);
        let misplaced = match (&data, direction) {
            (Data::Random { .. } | Data::Null, Direction::Out) => "can only be an input",
            (Data::Unchanged | Data::Reference(_) | Data::Pending, Direction::In) => {
                "can only be expected, in `arg_out`"
            }
            _ => {
                return Ok(Contents {
                    data,
                    span,
                    unordered: false,
                    tolerances: Vec::new(),
                });
            }
        };
        Err(Diagnostic::new(
            span,
            format!("`{}` {misplaced}", { start }.word().unwrap_or_default()),
        ))
    }

    fn data(&mut self, cursor: &mut Cursor, ty: &Type, direction: Direction) -> Parsed<Data> {
        Ok(
            match SOURCES.into_iter().find(|source| cursor.keyword(source)) {
                None if cursor.symbol("?") => Data::Pending,
                None => Data::List(self.list(cursor, ty, direction, Values::default())?),
                Some("repeat") => Data::Repeat(self.cycle(cursor, ty, direction)?),
                Some("random") => random(cursor)?,
                Some("expr") => Data::Expr(expr::expression(cursor)?),
                Some("file") => Data::File(cursor.path()?.value),
                Some("text") => Data::Text(
                    cursor
                        .read(quoted)
                        .ok_or_else(|| cursor.expected("quoted text with C's escapes"))?,
                ),
                Some("hex") => Data::Hex(hex(cursor)?),
                Some("unchanged") => Data::Unchanged,
                Some("reference") => {
                    let kernel = cursor.identifier("the name of the reference kernel")?;
                    Data::Reference(cursor.spanned(kernel))
                }
                Some(_) => Data::Null,
            },
        )
    }

    fn list(
        &mut self,
        cursor: &mut Cursor,
        ty: &Type,
        direction: Direction,
        mut values: Values,
    ) -> Parsed<Values> {
        let (start, is_expected) = (*cursor, direction == Direction::Out);
        ListReader {
            ty,
            is_expected,
            stop_words: &MODIFIERS,
            collector: self.collector,
        }
        .read(cursor, &mut values)?;
        if values.bits.is_empty() {
            Err(start.expected("values"))
        } else {
            Ok(values)
        }
    }

    /// In a struct a value meets fields of several types, so the list is read until it ends with an element.
    fn cycle(&mut self, cursor: &mut Cursor, ty: &Type, direction: Direction) -> Parsed<Values> {
        let start = *cursor;
        let mut values = self.list(cursor, ty, direction, Values::default())?;
        while matches!(ty, Type::Struct(_))
            && !values.bits.len().is_multiple_of(ty.component_count())
        {
            let span = cursor.span_since(&start);
            *self.cycle_budget = self
                .cycle_budget
                .checked_sub(start.rest().len())
                .ok_or_else(|| {
                    Diagnostic::new(
                        span,
                        format!("these values take too long to line up with {ty}"),
                    )
                    .help("repeat whole elements")
                })?;
            values = self.list(&mut { start }, ty, direction, values)?;
        }
        Ok(values)
    }

    /// Reads one `tolerance ...` or `unordered`, if one is next.
    pub fn modifier(
        &mut self,
        cursor: &mut Cursor,
        contents: &mut Contents,
        direction: Direction,
    ) -> Parsed<bool> {
        let start = *cursor;
        if cursor.keyword("unordered") {
            contents.unordered = true;
        } else if cursor.keyword("tolerance") {
            contents.tolerances.push(tolerance(cursor)?);
        } else {
            return Ok(false);
        }
        if direction == Direction::In {
            self.collector.warn(Diagnostic::new(
                cursor.span_since(&start),
                "this has no effect on an input",
            ));
        }
        Ok(true)
    }
}

fn random(cursor: &mut Cursor) -> Parsed<Data> {
    let (mut seed, mut range) = (None, None);
    loop {
        if seed.is_none() && cursor.keyword("seed") {
            seed = Some(expr::number_or_parentheses(cursor, "the seed")?.into());
        } else if range.is_none() && cursor.keyword("range") {
            let low = expr::number_or_parentheses(cursor, "the range's low end")?;
            cursor.symbol(",");
            range = Some(
                [
                    low,
                    expr::number_or_parentheses(cursor, "the range's high end")?,
                ]
                .into(),
            );
        } else if cursor
            .rest()
            .starts_with(|c: char| c.is_ascii_digit() || c == '-')
        {
            return Err(cursor
                .expected("`seed` or `range`")
                .help("write `random range LO HI`"));
        } else {
            return Ok(Data::Random { seed, range });
        }
    }
}

fn tolerance(cursor: &mut Cursor) -> Parsed<Tolerance> {
    if cursor.keyword("exact") {
        return Ok(Tolerance::Exact);
    }
    let start = *cursor;
    let word = cursor.word().unwrap_or_default();
    let bound = literal::parse(word, Scalar::Double).map(|literal| f64::from_bits(literal.bits));
    let Some(bound) = bound
        .ok()
        .filter(|bound| bound.is_finite() && *bound >= 0.0)
    else {
        return Err(start.expected("a tolerance: a finite number from 0 up, or `exact`"));
    };
    if cursor.rest().starts_with(',') {
        return Err(start
            .expected("a tolerance")
            .help("a comma is ambiguous here; write a decimal point"));
    }
    let exact = literal::parse(word, Scalar::ULong)
        .ok()
        .filter(|literal| !literal.too_wide);
    let whole = exact.map_or(bound as u64, |literal| literal.bits);
    Ok(if cursor.keyword("ulp") || cursor.keyword("ulps") {
        Tolerance::Ulp { bound, whole }
    } else if cursor.keyword("rel") {
        Tolerance::Relative(bound)
    } else {
        Tolerance::Absolute { bound, whole }
    })
}

fn hex(cursor: &mut Cursor) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    while !MODIFIERS.iter().any(|word| cursor.at_keyword(word))
        && let Some(word) = cursor.word()
    {
        let digit = |byte: u8| char::from(byte).to_digit(16);
        for pair in word.as_bytes().chunks(2) {
            let byte = pair
                .get(1)
                .and_then(|&low| Some(digit(pair[0])? * 16 + digit(low)?));
            let mistake = || {
                Diagnostic::new(
                    cursor.span_of(word),
                    "`hex` takes pairs of hex digits, without 0x",
                )
            };
            bytes.push(byte.ok_or_else(mistake)? as u8);
        }
        cursor.symbol(",");
    }
    Ok(bytes)
}

/// A C string literal, as bytes.
pub(crate) fn quoted(input: &str) -> IResult<&str, Vec<u8>, ()> {
    let digits = |most, radix| {
        map_res(
            take_while_m_n(1, most, move |c: char| c.is_digit(radix)),
            move |text| u8::from_str_radix(text, radix),
        )
    };
    let named = one_of("abfnrtv\\\"'?").map(|c| {
        "abfnrtv"
            .find(c)
            .map_or(c as u8, |at| b"\x07\x08\x0c\n\r\t\x0b"[at])
    });
    let unicode = map_opt(
        take_while_m_n(4, 4, |c: char| c.is_ascii_hexdigit()),
        |hex| {
            Some(
                char::from_u32(u32::from_str_radix(hex, 16).ok()?)?
                    .to_string()
                    .into_bytes(),
            )
        },
    );
    let byte =
        alt((named, preceded(char('x'), digits(2, 16)), digits(3, 8))).map(|byte| vec![byte]);
    let escape = preceded(char('\\'), alt((byte, preceded(char('u'), unicode))));
    let piece = alt((
        is_not("\"\\\x0c").map(|text: &str| text.as_bytes().to_vec()),
        escape,
    ));
    let pieces = fold_many0(piece, Vec::new, |mut all, piece| {
        all.extend(piece);
        all
    });
    delimited(char('"'), pieces, char('"')).parse(input)
}
