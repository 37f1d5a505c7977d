//! Reads `arg_in`, `arg_out` and `buffer` lines.

use super::cursor::{Cursor, Parsed, identifier};
use super::data::{DataReader, MODIFIERS};
use super::expr;
use super::image::{self, ImageReader};
use super::structs::Types;
use crate::diagnostics::{Diagnostic, Span, Spanned};
use crate::model::{
    Argument, ArgumentKind, Array, Contents, Data, Direction, NamedBuffer, Target, Type,
};
use nom::character::complete::{char, multispace1, u32};
use nom::combinator::{eof, peek};
use nom::sequence::{preceded, terminated};
use std::collections::HashMap;

/// The named buffers of one case.
#[derive(Default)]
pub(crate) struct Buffers {
    pub list: Vec<NamedBuffer>,
    /// `None` for a buffer whose line has a mistake.
    pub by_name: HashMap<String, Option<usize>>,
}

pub(crate) struct ArgumentReader<'a> {
    pub types: &'a Types<'a>,
    pub data: DataReader<'a>,
}

impl ArgumentReader<'_> {
    /// `None` if the line only suffers from a mistake that was reported elsewhere.
    pub fn argument(
        &mut self,
        cursor: &mut Cursor,
        direction: Direction,
        buffers: &Buffers,
    ) -> Parsed<Option<Argument>> {
        let start = *cursor;
        let target = match cursor.read(terminated(u32, peek(nom::branch::alt((multispace1, eof)))))
        {
            Some(index) => Target::Index(index),
            None => Target::Name(cursor.identifier("the parameter's index or name")?.into()),
        };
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
                return Err(Diagnostic::new(
                    cursor.span_of(name),
                    format!("unknown buffer `{name}`"),
                )
                .help(format!(
                    "declare it in the [test], as in `buffer: {name} int[4]`"
                ))
                .suggest(
                    name,
                    buffers.list.iter().map(|buffer| buffer.name.value.as_str()),
                ));
            };
            let Some(buffer) = found else {
                cursor.advance(cursor.rest().len());
                return Ok(None);
            };
            let is_checked = direction == Direction::Out && !cursor.is_done();
            let expected = is_checked
                .then(|| self.array_contents(cursor, &buffers.list[buffer].array, direction));
            ArgumentKind::Named {
                buffer,
                expected: expected.transpose()?,
            }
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

    /// What follows the name on a `buffer` line.
    pub fn named_buffer(
        &mut self,
        cursor: &mut Cursor,
        name: Spanned<String>,
    ) -> Parsed<NamedBuffer> {
        let array = self.array(cursor)?;
        require_elements(&array)?;
        let contents = (!cursor.is_done())
            .then(|| self.array_contents(cursor, &array, Direction::In))
            .transpose()?;
        contents
            .iter()
            .try_for_each(|contents| refuse_null(contents, "a named buffer"))?;
        Ok(NamedBuffer {
            name,
            array,
            contents,
        })
    }

    fn array(&self, cursor: &mut Cursor) -> Parsed<Array> {
        let ty = self.types.read(cursor)?;
        cursor
            .expect("[")
            .map_err(|mistake| mistake.help(format!("give the length, as in `{ty}[4]`")))?;
        let length = expr::expression(cursor)?;
        cursor.expect("]")?;
        Ok(Array { ty, length })
    }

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

    fn checked_contents(
        &mut self,
        cursor: &mut Cursor,
        ty: &Type,
        direction: Direction,
        length: Option<i128>,
    ) -> Parsed<Contents> {
        let mut contents = self.data.contents(cursor, ty, direction)?;
        while self.data.modifier(cursor, &mut contents, direction)? {}
        cursor.finish(&["tolerance", "unordered", "ulp", "rel", "seed", "range"])?;
        length.map_or(Ok(()), |length| {
            contents.check_length(ty, length.unsigned_abs())
        })?;
        Ok(contents)
    }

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
        while properties.property(cursor)?
            || self.data.modifier(cursor, &mut contents, direction)?
        {}
        cursor.finish(&MODIFIERS)?;
        let spec = properties.finish(&pixel, span)?;
        let pixels = spec.extent.iter().try_fold(1u128, |all, size| {
            Some(all.saturating_mul(size.as_integer()? as u128))
        });
        pixels.map_or(Ok(()), |pixels| contents.check_length(&pixel, pixels))?;
        Ok(ArgumentKind::Image {
            pixel,
            spec: spec.into(),
            contents,
        })
    }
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
