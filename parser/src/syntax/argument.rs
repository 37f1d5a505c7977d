//! Reads `arg_in`, `arg_out` and `buffer` lines.
//!
//! Only what the line itself shows is checked here. A length that is an expression, and the fit of
//! an argument to its parameter, are left to the runner.

use super::cursor::{Cursor, Parsed, identifier};
use super::data::{DataReader, MODIFIERS};
use super::data_slips;
use super::expr;
use super::image::{self, ImageReader};
use super::structs::Types;
use crate::diagnostics::{Diagnostic, Span, Spanned};
use crate::model::{
    Argument, ArgumentKind, Array, Contents, Data, Direction, ImageSpec, NamedBuffer, Target, Type,
};
use nom::branch::alt;
use nom::character::complete::{char, multispace1, u32};
use nom::combinator::{eof, peek};
use nom::sequence::{preceded, terminated};
use std::collections::HashMap;

/// The named buffers of one case.
#[derive(Default)]
pub(crate) struct Buffers {
    pub list: Vec<NamedBuffer>,
    /// The index in `list` of each name, or `None` for a buffer whose line has a mistake.
    pub by_name: HashMap<String, Option<usize>>,
}

/// What reading an argument needs besides its line: the header's types, and a reader for data.
pub(crate) struct ArgumentReader<'a> {
    pub types: &'a Types<'a>,
    pub data: DataReader<'a>,
}

impl ArgumentReader<'_> {
    /// Reads the value of an `arg_in` or `arg_out`.
    ///
    /// The result is `None` if the line uses a named buffer whose own line has a mistake. That
    /// mistake has been reported already.
    pub fn argument(
        &mut self,
        cursor: &mut Cursor,
        direction: Direction,
        buffers: &Buffers,
    ) -> Parsed<Option<Argument>> {
        let start = *cursor;
        let target = target(cursor)?;
        let span;
        let kind = if cursor.keyword("buffer") {
            let array = self.array(cursor)?;
            span = cursor.span_since(&start);
            let contents = self.array_contents(cursor, &array, direction)?;
            ArgumentKind::Buffer { array, contents }
        } else if cursor.keyword("local") {
            let array = self.array(cursor)?;
            span = cursor.span_since(&start);
            require_elements(&array)?;
            ArgumentKind::Local(array)
        } else if cursor.keyword("image") {
            let pixel = self.types.read(cursor)?;
            span = cursor.span_since(&start);
            self.image(cursor, pixel, direction, span)?
        } else if cursor.keyword("sampler") {
            span = cursor.span_since(&start);
            ArgumentKind::Sampler(image::sampler(cursor, span)?)
        } else if let Some(name) = cursor.read(preceded(char('@'), identifier)) {
            span = cursor.span_since(&start);
            let Some(&found) = buffers.by_name.get(name) else {
                return Err(unknown_buffer(name, cursor.span_of(name), buffers));
            };
            let Some(buffer) = found else {
                cursor.advance(cursor.rest().len());
                return Ok(None);
            };
            let mut expected = None;
            if direction == Direction::Out && !cursor.is_done() {
                let array = &buffers.list[buffer].array;
                expected = Some(self.array_contents(cursor, array, direction)?);
            }
            ArgumentKind::Named { buffer, expected }
        } else {
            let ty = self.types.read(cursor)?;
            span = cursor.span_since(&start);
            if cursor.rest().starts_with('[') {
                return Err(Diagnostic::new(span, "a value has no length")
                    .help("write `buffer` before the type"));
            }
            let contents = self.checked_contents(cursor, &ty, direction, Some(1))?;
            refuse_null(&contents, "a value")?;
            ArgumentKind::Value { ty, contents }
        };
        cursor.finish(&[])?;
        let is_readable = matches!(
            kind,
            ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. } | ArgumentKind::Named { .. }
        );
        if direction == Direction::Out && !is_readable {
            return Err(Diagnostic::new(
                span,
                "only a buffer or an image can be an `arg_out`",
            ));
        }
        Ok(Some(Argument {
            span,
            direction,
            target,
            kind,
        }))
    }

    /// Reads what follows the name on a `buffer` line.
    pub fn named_buffer(
        &mut self,
        cursor: &mut Cursor,
        name: Spanned<String>,
    ) -> Parsed<NamedBuffer> {
        let array = self.array(cursor)?;
        require_elements(&array)?;
        let mut contents = None;
        if !cursor.is_done() {
            let given = self.array_contents(cursor, &array, Direction::In)?;
            refuse_null(&given, "a named buffer")?;
            contents = Some(given);
        }
        Ok(NamedBuffer {
            name,
            array,
            contents,
        })
    }

    /// Reads `TYPE[LENGTH]`.
    fn array(&self, cursor: &mut Cursor) -> Parsed<Array> {
        let ty = self.types.read(cursor)?;
        if let Err(mistake) = cursor.expect("[") {
            return Err(mistake.help(format!("give the length, as in `{ty}[4]`")));
        }
        let length = expr::expression(cursor)?;
        cursor.expect("]")?;
        Ok(Array { ty, length })
    }

    /// Reads a buffer's data. Only a `NULL` buffer may have a length below 1.
    fn array_contents(
        &mut self,
        cursor: &mut Cursor,
        array: &Array,
        direction: Direction,
    ) -> Parsed<Contents> {
        if !cursor.at_keyword("NULL") {
            require_elements(array)?;
        }
        self.checked_contents(cursor, &array.ty, direction, array.length.as_integer())
    }

    /// Reads data and its modifiers to the end of the line, and checks it against a known `length`.
    fn checked_contents(
        &mut self,
        cursor: &mut Cursor,
        ty: &Type,
        direction: Direction,
        length: Option<i128>,
    ) -> Parsed<Contents> {
        let mut contents = self.data.contents(cursor, ty, direction)?;
        while self.data.modifier(cursor, &mut contents, direction)? {}
        cursor.finish(&[
            "tolerance",
            "unordered",
            "ftz",
            "ulp",
            "spec_ulp",
            "rel",
            "seed",
            "range",
        ])?;
        if let Some(length) = length {
            contents.check_length(ty, length.unsigned_abs())?;
        }
        let length = length.map(i128::unsigned_abs);
        data_slips::check(&contents, ty, length, self.data.collector);
        Ok(contents)
    }

    /// Reads what follows an image's type: its data, and then its properties and modifiers.
    fn image(
        &mut self,
        cursor: &mut Cursor,
        pixel: Type,
        direction: Direction,
        span: Span,
    ) -> Parsed<ArgumentKind> {
        let mut contents = self.data.contents(cursor, &pixel, direction)?;
        refuse_null(&contents, "an image")?;
        let mut properties = ImageReader::default();
        // Properties and modifiers may be mixed in any order.
        loop {
            if properties.property(cursor)? {
                continue;
            }
            if !self.data.modifier(cursor, &mut contents, direction)? {
                break;
            }
        }
        cursor.finish(&MODIFIERS)?;
        let spec = properties.finish(&pixel, span)?;
        let pixels = known_pixel_count(&spec);
        if let Some(pixels) = pixels {
            contents.check_length(&pixel, pixels)?;
        }
        data_slips::check(&contents, &pixel, pixels, self.data.collector);
        Ok(ArgumentKind::Image {
            pixel,
            spec: spec.into(),
            contents,
        })
    }
}

/// Reads a parameter's index or name.
fn target(cursor: &mut Cursor) -> Parsed<Target> {
    let end_of_word = peek(alt((multispace1, eof)));
    if let Some(index) = cursor.read(terminated(u32, end_of_word)) {
        return Ok(Target::Index(index));
    }
    let name = cursor.identifier("the parameter's index or name")?;
    Ok(Target::Name(name.into()))
}

fn unknown_buffer(name: &str, span: Span, buffers: &Buffers) -> Diagnostic {
    let help = format!("declare it in the [test], as in `buffer: {name} int[4]`");
    let known = buffers.list.iter().map(|buffer| buffer.name.value.as_str());
    Diagnostic::new(span, format!("unknown buffer `{name}`"))
        .help(help)
        .suggest(name, known)
}

/// The number of an image's pixels, if all its sizes are plain numbers.
fn known_pixel_count(spec: &ImageSpec) -> Option<u128> {
    let mut pixels = 1u128;
    for size in &spec.extent {
        pixels = pixels.saturating_mul(size.as_integer()? as u128);
    }
    Some(pixels)
}

fn require_elements(array: &Array) -> Parsed<()> {
    match array.length.as_integer() {
        Some(..1) => Err(Diagnostic::new(
            array.length.span,
            "a length must be at least 1",
        )),
        _ => Ok(()),
    }
}

fn refuse_null(contents: &Contents, what: &str) -> Parsed<()> {
    match contents.data {
        Data::Null => Err(Diagnostic::new(
            contents.span,
            format!("{what} cannot be NULL"),
        )),
        _ => Ok(()),
    }
}
