//! Reads what follows the word `image`, in piglit's form or in a short one.
//!
//! A short form may take its format and its size from a file or from another image. That other
//! image's line is then read again, so the order of the lines does not matter.

use super::argument::{ArgumentReader, FLAGS, refuse_null};
use super::cursor::{Cursor, Parsed, identifier};
use super::data::{DataReader, MODIFIERS, at_modifier};
use super::image::{ImageReader, PixelFormat};
use super::late::ImageFile;
use super::lines::Entry;
use super::{data_slips, expr};
use crate::diagnostics::{Collector, Diagnostic, Span, Spanned};
use crate::model::{
    Array, BinaryOp, Contents, Direction, Expr, ExprKind, ImageKind, ImageSpec, OverlaySpec, Type,
};
use nom::character::complete::{one_of, u64};
use std::path::Path;

/// The longest chain of images that are each like the next.
const MAX_CHAIN: usize = 16;

/// An image without its data.
pub(super) struct Image {
    pub pixel: Type,
    pub spec: ImageSpec,
    /// From the start of its line to the end of its type or its size.
    pub span: Span,
}

impl Image {
    fn new(format: PixelFormat, size: Size, span: Span) -> Self {
        let spec = ImageSpec {
            kind: size.kind,
            extent: size.extent,
            order: format.order,
            channel_type: format.channel_type,
            decodes_png: true,
        };
        let pixel = format.pixel;
        Image { pixel, spec, span }
    }

    /// What stands for an image until its file has been looked at.
    fn provisional(span: Span) -> Self {
        let format = PixelFormat {
            pixel: Type::provisional("pixel"),
            ..PixelFormat::named("r8").expect("that is a format")
        };
        Image::new(format, Size::of_numbers(&[1], span), span)
    }

    /// The image with another format or size, as far as one is given.
    fn with(self, format: Option<PixelFormat>, size: Option<Size>, span: Span) -> Self {
        let is_provisional = self.pixel.is_provisional();
        let own_format = PixelFormat {
            pixel: self.pixel,
            order: self.spec.order,
            channel_type: self.spec.channel_type,
        };
        let own_size = Size {
            kind: self.spec.kind,
            extent: self.spec.extent,
        };
        let format = format.filter(|_| !is_provisional).unwrap_or(own_format);
        Image::new(format, size.unwrap_or(own_size), span)
    }

    /// The number of pixels, if all sizes are plain numbers.
    fn known_pixel_count(&self) -> Option<i128> {
        let mut sizes = self.spec.extent.iter().map(Expr::as_integer);
        sizes.try_fold(1i128, |pixels, size| Some(pixels.saturating_mul(size?)))
    }

    /// All of its pixels as one row.
    pub fn pixels(&self) -> Parsed<Array> {
        let mut length = Expr::integer(self.known_pixel_count().unwrap_or(1), self.span);
        if self.known_pixel_count().is_none() {
            for size in &self.spec.extent {
                let product =
                    ExprKind::Binary(BinaryOp::Multiply, length.into(), size.clone().into());
                length = expr::node(product, self.span)?;
            }
        }
        let ty = self.pixel.clone();
        Ok(Array { ty, length })
    }
}

/// The axes of an image, and how long each is.
struct Size {
    kind: ImageKind,
    extent: Vec<Expr>,
}

impl Size {
    fn of_numbers(sizes: &[u64], span: Span) -> Self {
        let extent = sizes.iter().map(|&size| Expr::integer(size.into(), span));
        Size::of_axes(extent.collect())
    }

    fn of_axes(extent: Vec<Expr>) -> Self {
        let kind = match extent.len() {
            1 => ImageKind::Line,
            2 => ImageKind::Plane,
            _ => ImageKind::Volume,
        };
        Size { kind, extent }
    }

    /// Reads a size such as `16`, `6x4`, `(w)x(h)` or `6x4x3 array`.
    fn read(cursor: &mut Cursor) -> Parsed<Self> {
        let mut extent = Vec::new();
        while extent.is_empty() || (extent.len() < 3 && cursor.read(one_of("xX")).is_some()) {
            let start = *cursor;
            extent.push(match cursor.read(u64) {
                Some(size @ 1..) => Expr::integer(size.into(), cursor.span_since(&start)),
                None if cursor.rest().starts_with('(') => {
                    expr::number_or_parentheses(cursor, "a size")?
                }
                _ => return Err(start.expected("a size above 0, such as `6x4` or `(w)x(h)`")),
            });
        }
        let mut size = Size::of_axes(extent);
        if size.kind != ImageKind::Line && cursor.keyword("array") {
            size.kind = match size.kind {
                ImageKind::Plane => ImageKind::LineArray,
                _ => ImageKind::PlaneArray,
            };
        }
        Ok(size)
    }

    /// Reads a size if one is next that cannot be the start of a list, since it has several axes.
    fn read_if_plain_to_see(cursor: &mut Cursor) -> Option<Self> {
        let mut ahead = *cursor;
        let size = Size::read(&mut ahead).ok()?;
        (size.extent.len() > 1).then(|| {
            *cursor = ahead;
            size
        })
    }
}

impl<'a> ArgumentReader<'_, 'a> {
    /// Reads an image, and its data if it has any. Its line starts at `line`.
    pub(super) fn image(
        &mut self,
        cursor: &mut Cursor,
        line: &Cursor,
        direction: Direction,
    ) -> Parsed<(Image, Option<Contents>)> {
        let (image, mut contents) = self.image_up_to_data(cursor, line, direction, 0)?;
        if !cursor.is_done() {
            let pixels = image.known_pixel_count();
            contents = Some(self.checked_contents(cursor, &image.pixel, direction, pixels)?);
        }
        if let Some(contents) = &contents {
            refuse_null(contents, "an image")?;
        }
        Ok((image, contents))
    }

    /// In piglit's form the data stands before the shape, so it is read too. `chain` is the number
    /// of images that wait for this one.
    fn image_up_to_data(
        &mut self,
        cursor: &mut Cursor,
        line: &Cursor,
        direction: Direction,
        chain: usize,
    ) -> Parsed<(Image, Option<Contents>)> {
        let first_word = identifier(cursor.rest()).map_or("", |(_, word)| word);
        if self.types.named(first_word).is_some() {
            return self.piglit_s_form(cursor, line, direction);
        }
        let format = PixelFormat::named(first_word);
        if format.is_some() {
            cursor.advance(first_word.len());
        }
        let image = if cursor.keyword("like") {
            let model = self.image_named(cursor, chain)?;
            let size = Size::read_if_plain_to_see(cursor);
            model.with(format, size, cursor.span_since(line))
        } else if cursor.at_keyword("file") {
            let model = self.image_in_file(*cursor, direction, chain)?;
            model.with(format, None, cursor.span_since(line))
        } else if let Some(format) = format {
            let size = Size::read(cursor)?;
            Image::new(format, size, cursor.span_since(line))
        } else {
            let mistake = cursor.expected("a format such as `rgba8`, `file`, `like`, or a type");
            return Err(mistake.suggest(first_word, ["rgba8", "rgba32f", "file", "like", "uchar4"]));
        };
        Ok((image, None))
    }

    /// Reads a pixel's type, the data, and then the properties and modifiers.
    fn piglit_s_form(
        &mut self,
        cursor: &mut Cursor,
        line: &Cursor,
        direction: Direction,
    ) -> Parsed<(Image, Option<Contents>)> {
        let pixel = self.types.read(cursor)?;
        let span = cursor.span_since(line);
        let mut contents = None;
        if !at_modifier(cursor) {
            contents = Some(self.data.contents(cursor, &pixel, direction)?);
        }
        let mut properties = ImageReader::default();
        // Properties and modifiers may be mixed in any order.
        loop {
            if properties.property(cursor)? {
                continue;
            }
            let Some(contents) = &mut contents else { break };
            if !self.data.modifier(cursor, contents, direction)? {
                break;
            }
        }
        cursor.finish(&MODIFIERS)?;
        let spec = properties.finish(&pixel, span)?;
        let image = Image { pixel, spec, span };
        if let Some(contents) = &contents {
            let pixels = image.known_pixel_count();
            data_slips::check(contents, &image.pixel, pixels, self.data.collector)?;
        }
        Ok((image, contents))
    }

    /// The image in the file whose `file PATH` is at `cursor`.
    fn image_in_file(
        &mut self,
        cursor: Cursor,
        direction: Direction,
        chain: usize,
    ) -> Parsed<Image> {
        let Spanned { value: path, span } = file_at(cursor)?;
        let Some(facts) = self.facts else {
            self.is_provisional = true;
            return Ok(Image::provisional(span));
        };
        let mistake = |problem: &str| Diagnostic::new(span, format!("{path}: {problem}"));
        match facts.image_file(&path) {
            ImageFile::Holds { format, extent } => {
                let format =
                    PixelFormat::named(&format).ok_or_else(|| mistake("no format suits it"))?;
                Ok(Image::new(format, Size::of_numbers(&extent, span), span))
            }
            ImageFile::Unusable(problem) => Err(mistake(&problem)),
            ImageFile::Missing if direction == Direction::In => {
                Err(mistake("this file is missing or empty"))
            }
            // Blessing is to make it, and a filter's output is mostly like its input.
            ImageFile::Missing => {
                let is_alike = |entry: &Entry| is_input_from_file_like(entry, &path);
                match self.find_line(span, is_alike)? {
                    Some(input) => self.image_on(input, span, chain),
                    None => Err(mistake("this file is missing or empty").help(
                        "to have --bless make it, give its format and size, as in \
                         `image rgba8 6x4 file PATH` or `image like NAME file PATH`",
                    )),
                }
            }
        }
    }

    /// Reads the name of a parameter or a named buffer, and finds the image that it is given.
    fn image_named(&mut self, cursor: &mut Cursor, chain: usize) -> Parsed<Image> {
        let is_buffer = cursor.symbol("@");
        let name = cursor.word();
        let name = name.ok_or_else(|| cursor.expected("the name of another image"))?;
        let span = cursor.span_of(name);
        let keys: &[&str] = match is_buffer {
            true => &["buffer"],
            false => &["arg_in", "buffer", "arg_out"],
        };
        for key in keys {
            let is_meant = |entry: &Entry| entry.is(key) && entry.cursor().peek_word() == name;
            if let Some(entry) = self.find_line(span, is_meant)? {
                return self.image_on(entry, span, chain);
            }
        }
        let message = format!("this case has no image `{name}`");
        Err(Diagnostic::new(span, message).help("name it as its own line does"))
    }

    /// The first line that `is_meant` in the innermost section that has one.
    fn find_line(
        &mut self,
        used_at: Span,
        is_meant: impl Fn(&Entry) -> bool,
    ) -> Parsed<Option<&'a Entry<'a>>> {
        let lines = self.sections.iter().map(|it| it.entries.len()).sum();
        self.spend(lines, used_at)?;
        let mut entries = self.sections.iter().rev().flat_map(|it| &it.entries);
        Ok(entries.find(|entry| is_meant(entry)))
    }

    /// The image that another line describes.
    fn image_on(&mut self, entry: &Entry, used_at: Span, chain: usize) -> Parsed<Image> {
        if chain == MAX_CHAIN {
            let message = "these images are like each other, so none has a size";
            return Err(Diagnostic::new(used_at, message));
        }
        let line = entry.cursor();
        let mut cursor = line;
        let name = cursor.word().unwrap_or_default();
        self.flag(&mut cursor);
        if cursor.rest().starts_with('@') {
            return self.image_named(&mut cursor, chain + 1);
        }
        if !cursor.keyword("image") {
            return Err(Diagnostic::new(
                used_at,
                format!("`{name}` is not an image"),
            ));
        }
        let direction = match entry.is("arg_out") {
            true => Direction::Out,
            false => Direction::In,
        };
        // That line reports its own warnings when it is read for itself.
        let mut again = ArgumentReader {
            data: DataReader {
                collector: &mut Collector::default(),
                cycle_budget: self.data.cycle_budget,
            },
            sections: self.sections.clone(),
            ..*self
        };
        let (image, _) = again.image_up_to_data(&mut cursor, &line, direction, chain + 1)?;
        self.spend((line.rest().len() - cursor.rest().len()) / 8, used_at)?;
        Ok(image)
    }

    fn spend(&mut self, cost: usize, span: Span) -> Parsed<()> {
        if self.data.can_afford(cost) {
            return Ok(());
        }
        let mistake = Diagnostic::new(span, "too many of the file's images are like others");
        Err(mistake.help("give their formats and sizes"))
    }
}

/// Reads `image FORMAT SIZE [pitch PIXELS]` after a named buffer, if that is next.
pub(super) fn overlay(cursor: &mut Cursor) -> Parsed<Option<OverlaySpec>> {
    let start = *cursor;
    if !cursor.keyword("image") {
        return Ok(None);
    }
    let word = cursor.peek_word();
    let format = PixelFormat::named(word);
    let format = format.ok_or_else(|| cursor.expected("a format such as `rgba8`"))?;
    cursor.advance(word.len());
    let size = Size::read(cursor)?;
    let pitch = cursor
        .keyword("pitch")
        .then(|| expr::number_or_parentheses(cursor, "the pitch"))
        .transpose()?;
    let span = cursor.span_since(&start);
    let refusal = match size.kind {
        ImageKind::Line if pitch.is_some() => "an image of one row has no `pitch`",
        ImageKind::Line | ImageKind::Plane => {
            let image = Image::new(format, size, span).spec;
            return Ok(Some(OverlaySpec { image, pitch, span }));
        }
        _ => "only a 1d or a 2d image can be made from a buffer",
    };
    Err(Diagnostic::new(span, refusal))
}

/// The path of the `file PATH` at `cursor`.
fn file_at(mut cursor: Cursor) -> Parsed<Spanned<String>> {
    match cursor.keyword("file") {
        true => cursor.path(),
        false => Err(cursor.expected("`file`")),
    }
}

/// Whether `entry` is an input that is `image file` with a file of the same kind as `path`.
fn is_input_from_file_like(entry: &Entry, path: &str) -> bool {
    let extension = |path: &str| Some(Path::new(path).extension()?.to_ascii_lowercase());
    let mut cursor = entry.cursor();
    cursor.word();
    cursor.any_keyword(&FLAGS.map(|(word, _)| word));
    !entry.is("arg_out")
        && cursor.keyword("image")
        && file_at(cursor).is_ok_and(|own| extension(&own.value) == extension(path))
}
