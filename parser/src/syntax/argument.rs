//! Reads `arg_in`, `arg_out` and `buffer` lines.
//!
//! Only what the line itself shows is checked here. A length that is an expression, and the fit of
//! an argument to its parameter, are left to the runner.

use super::cursor::{Cursor, Parsed, identifier, named};
use super::data::DataReader;
use super::image_forms::overlay;
use super::late::LateFacts;
use super::lines::Section;
use super::structs::Types;
use super::{data_slips, expr, image};
use crate::diagnostics::{Diagnostic, Span, Spanned};
use crate::model::{
    Argument, ArgumentKind, Array, BufferPart, Contents, Data, Direction, Expr, MemoryFlag,
    NamedBuffer, Target, Type, Values,
};
use nom::branch::alt;
use nom::character::complete::{char, multispace1, u32};
use nom::combinator::{eof, peek};
use nom::sequence::{preceded, terminated};
use std::collections::HashMap;

pub(super) const FLAGS: [(&str, MemoryFlag); 2] = [
    ("read_only", MemoryFlag::ReadOnly),
    ("write_only", MemoryFlag::WriteOnly),
];

/// The named buffers of one case.
#[derive(Default)]
pub(crate) struct Buffers {
    pub list: Vec<NamedBuffer>,
    /// The index in `list` of each name, or `None` for a buffer whose line has a mistake.
    pub by_name: HashMap<String, Option<usize>>,
}

/// What reading an argument needs besides its line. `'a` is the lifetime of the header's text.
pub(crate) struct ArgumentReader<'r, 'a> {
    pub types: &'r Types<'a>,
    pub data: DataReader<'r>,
    /// `None` at the first reading.
    pub facts: Option<&'r dyn LateFacts>,
    /// The section that is being read and those above it, the outermost first.
    pub sections: Vec<&'a Section<'a>>,
    /// Whether the case has a `check`, so that an `arg_out` need not have data.
    pub has_check: bool,
    /// Whether anything so far has needed the `facts` in vain.
    pub is_provisional: bool,
}

impl ArgumentReader<'_, '_> {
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
        let flag = self.flag(cursor);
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
            let (image, contents) = self.image(cursor, &start, direction)?;
            span = image.span;
            ArgumentKind::Image {
                contents: match contents {
                    Some(contents) => contents,
                    None => self.checked_contents(cursor, &image.pixel, direction, None)?,
                },
                pixel: image.pixel,
                spec: image.spec.into(),
            }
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
            if let (Some(own), Some(declared)) = (flag, buffers.list[buffer].flag)
                && own != declared
            {
                let message =
                    format!("`@{name}` is declared `{declared}`, so it cannot be `{own}`");
                return Err(Diagnostic::new(span, message));
            }
            self.named(cursor, buffer, &buffers.list[buffer], direction)?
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
        if let Some(flag) = flag.filter(|_| !is_readable) {
            let message = format!("only a buffer or an image can be `{flag}`");
            return Err(Diagnostic::new(span, message));
        }
        Ok(Some(Argument {
            span,
            direction,
            target,
            flag,
            kind,
        }))
    }

    /// Reads `read_only` or `write_only` if one is next, and is not the name of a struct.
    pub(super) fn flag(&self, cursor: &mut Cursor) -> Option<MemoryFlag> {
        let word = cursor.peek_word();
        let flag = named(&FLAGS, word).filter(|_| self.types.named(word).is_none())?;
        cursor.advance(word.len());
        Some(flag)
    }

    /// Reads the value of a `buffer` key: `NAME [FLAG] TYPE[LENGTH] [DATA]`.
    pub fn declare(&mut self, cursor: &mut Cursor, buffers: &mut Buffers) -> Parsed<()> {
        let name = cursor.identifier("the buffer's name")?;
        // The name is entered first, so that a mistake on this line does not make its uses unknown.
        if buffers.by_name.insert(name.into(), None).is_some() {
            let message = format!("buffer `{name}` is declared twice");
            return Err(Diagnostic::new(cursor.span_of(name), message));
        }
        let buffer = self.named_buffer(cursor, cursor.spanned(name))?;
        let index = buffers.list.len();
        buffers.by_name.insert(name.into(), Some(index));
        buffers.list.push(buffer);
        Ok(())
    }

    fn named_buffer(&mut self, cursor: &mut Cursor, name: Spanned<String>) -> Parsed<NamedBuffer> {
        let flag = self.flag(cursor);
        let start = *cursor;
        if cursor.keyword("image") {
            let (image, contents) = self.image(cursor, &start, Direction::In)?;
            return Ok(NamedBuffer {
                name,
                array: image.pixels()?,
                flag,
                image: Some(image.spec.into()),
                contents,
            });
        }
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
            flag,
            image: None,
            contents,
        })
    }

    /// Reads what follows `@NAME`, which is the named buffer with this index.
    fn named(
        &mut self,
        cursor: &mut Cursor,
        index: usize,
        buffer: &NamedBuffer,
        direction: Direction,
    ) -> Parsed<ArgumentKind> {
        let part = buffer_part(cursor)?;
        let mut length = buffer.array.length.as_integer();
        if let Some(part) = &part {
            if buffer.image.is_some() {
                let message = "only a buffer can be passed in part, and this is an image";
                return Err(Diagnostic::new(part.span, message));
            }
            let from = part.from.as_ref().map_or(Some(0), Expr::as_integer);
            let to = part.to.as_ref().map_or(length, Expr::as_integer);
            length = to.zip(from).map(|(to, from)| to.saturating_sub(from));
            if length.is_some_and(|length| length < 1) {
                let mistake = Diagnostic::new(part.span, "this part holds no element");
                return Err(
                    mistake.help("write `[FROM:TO]`, where TO is the first that is left out")
                );
            }
        }
        let overlay = overlay(cursor)?;
        if let Some(overlay) = overlay.as_ref().filter(|_| buffer.image.is_some()) {
            let message = "an image can be made only from a buffer, and this is an image";
            return Err(Diagnostic::new(overlay.span, message));
        }
        let mut contents = None;
        if !cursor.is_done() {
            let read = self.checked_contents(cursor, &buffer.array.ty, direction, length)?;
            refuse_null(&read, "a named buffer")?;
            contents = Some(read);
        }
        Ok(ArgumentKind::Named {
            buffer: index,
            contents,
            part: part.map(Box::new),
            overlay: overlay.map(Box::new),
        })
    }

    /// Reads `TYPE[LENGTH]`.
    fn array(&self, cursor: &mut Cursor) -> Parsed<Array> {
        let start = *cursor;
        if let Some(flag) = self.flag(cursor) {
            let mistake = Diagnostic::new(cursor.span_since(&start), "expected a type");
            return Err(mistake.help(format!("write `{flag}` once, straight after the name")));
        }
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
    pub(super) fn checked_contents(
        &mut self,
        cursor: &mut Cursor,
        ty: &Type,
        direction: Direction,
        length: Option<i128>,
    ) -> Parsed<Contents> {
        if cursor.is_done() && direction == Direction::Out && self.has_check {
            return Ok(not_compared(cursor.span_of(cursor.rest())));
        }
        let mut contents = self.data.contents(cursor, ty, direction)?;
        while self.data.modifier(cursor, &mut contents, direction)? {}
        cursor.finish(&[
            "tolerance",
            "unordered",
            "ftz",
            "ulp",
            "spec_ulp",
            "rel",
            "nmse",
            "seed",
            "range",
            "edges",
        ])?;
        data_slips::check(&contents, ty, length, self.data.collector)?;
        Ok(contents)
    }
}

/// What `repeat _` gives, for an output that only a `check` reads.
fn not_compared(span: Span) -> Contents {
    let values = Values {
        bits: vec![0],
        wildcards: vec![0],
        spans: vec![span],
        ..Values::default()
    };
    Contents::new(Data::Repeat(values), span)
}

/// Reads `[FROM:TO]` if it is next. Either end may be left out.
fn buffer_part(cursor: &mut Cursor) -> Parsed<Option<BufferPart>> {
    let start = *cursor;
    if !cursor.symbol("[") {
        return Ok(None);
    }
    let mut end_before = |symbol: &str| -> Parsed<Option<Expr>> {
        if cursor.symbol(symbol) {
            return Ok(None);
        }
        let end = expr::expression(cursor)?;
        let closed = cursor.expect(symbol);
        closed.map_err(|mistake| mistake.help("write `@NAME[FROM:TO]`"))?;
        Ok(Some(end))
    };
    let (from, to) = (end_before(":")?, end_before("]")?);
    let span = cursor.span_since(&start);
    Ok(Some(BufferPart { from, to, span }))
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

pub(super) fn unknown_buffer(name: &str, span: Span, buffers: &Buffers) -> Diagnostic {
    let help = format!("declare it in the [test], as in `buffer: {name} int[4]`");
    let known = buffers.list.iter().map(|buffer| buffer.name.value.as_str());
    Diagnostic::new(span, format!("unknown buffer `{name}`"))
        .help(help)
        .suggest(name, known)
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

pub(super) fn refuse_null(contents: &Contents, what: &str) -> Parsed<()> {
    match contents.data {
        Data::Null => Err(Diagnostic::new(
            contents.span,
            format!("{what} cannot be NULL"),
        )),
        _ => Ok(()),
    }
}
