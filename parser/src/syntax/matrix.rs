//! Reads `matrix` keys, and fills in `${NAME}` for each combination of their values.
//!
//! Only values are expanded, and each replacement is recorded, so a mistake in expanded text still
//! points at what the user wrote. The size of the expansion is checked before any of it is made.

use super::cursor::{Cursor, Parsed, Replacement};
use super::lines::{Entry, Section};
use super::section_line::SectionKind;
use crate::diagnostics::{Collector, Diagnostic, MAX_FILE_BYTES, Span, WarningKind};
use crate::model::{MAX_RESULTS, MatrixValue};
use itertools::Itertools;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// An axis is one `matrix` key: some names, and the values that they take together in turn.
struct MatrixAxis<'a> {
    names: Vec<&'a str>,
    span: Span,
    /// Each has one value for each name.
    rows: Vec<Vec<String>>,
}

/// All the axes of a file. Without any, there is one combination, which is empty.
#[derive(Default)]
pub(crate) struct Matrix<'a> {
    axes: Vec<MatrixAxis<'a>>,
    /// The index of each name among those of all axes.
    by_name: HashMap<&'a str, usize>,
}

/// A combination is one value for each name. Each becomes a variant of the file.
pub(crate) struct Combination<'a> {
    matrix: &'a Matrix<'a>,
    values: Vec<&'a str>,
}

impl<'a> Matrix<'a> {
    /// Reads the axes that `[config]` declares.
    pub fn read(sections: &'a [Section], collector: &mut Collector) -> Self {
        let mut matrix = Matrix::default();
        let is_config = |section: &&Section| section.kind == SectionKind::Config;
        let entries = sections
            .iter()
            .filter(is_config)
            .flat_map(|section| &section.entries);
        for entry in entries.filter(|entry| entry.is("matrix")) {
            collector.keep(entry.read(|cursor| add_axis(&mut matrix, cursor)));
        }
        matrix.warn_of_unused_axes(sections, collector);
        matrix
    }

    fn warn_of_unused_axes(&self, sections: &[Section], collector: &mut Collector) {
        let mut used = HashSet::new();
        for entry in all_entries(sections) {
            // These keys only label a case, so they do not make the variants differ.
            if entry.is("name") || entry.is("tags") {
                continue;
            }
            for after_opening in entry.value.split("${").skip(1) {
                used.insert(after_opening.split('}').next().unwrap_or_default());
            }
        }
        for MatrixAxis { names, span, .. } in &self.axes {
            if !names.iter().any(|name| used.contains(name)) {
                let name = names[0];
                let message = format!(
                    "`${{{name}}}` stands in no key that matters, so each variant is the same test"
                );
                collector.warn(WarningKind::UnusedMatrix, *span, message);
            }
        }
    }

    /// How many combinations there are, if the expanded file stays within the limits.
    pub fn combination_count(&self, sections: &[Section], header_bytes: usize) -> Parsed<usize> {
        let Some(last_axis) = self.axes.last() else {
            return Ok(1);
        };
        // A file without cases still has one result, which is its build.
        let is_test = |section: &&Section| section.kind == SectionKind::Test;
        let results_each = sections.iter().filter(is_test).count().max(1);
        let mut count = 1usize;
        for axis in &self.axes {
            count = count.saturating_mul(axis.rows.len());
            if count.saturating_mul(results_each) > MAX_RESULTS {
                return Err(too_many_results(axis.span));
            }
        }
        let bytes_each = self.most_bytes_of_a_variant(sections, header_bytes);
        if bytes_each.saturating_mul(count) > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            let message = format!("this matrix expands the header past the limit of {limit} MiB");
            return Err(Diagnostic::new(last_axis.span, message));
        }
        Ok(count)
    }

    /// An upper bound on one expanded header and its label, as if every value were the longest.
    fn most_bytes_of_a_variant(&self, sections: &[Section], header_bytes: usize) -> usize {
        let mut copied_bytes = header_bytes;
        // The label holds one value of each name.
        let mut uses = self.by_name.len();
        for entry in all_entries(sections) {
            uses += entry.value.matches("${").count();
            if entry.is("matrix") {
                copied_bytes -= entry.value.len();
            }
        }
        let values = self.axes.iter().flat_map(|axis| &axis.rows).flatten();
        let longest = values.map(String::len).max().unwrap_or(0);
        uses.saturating_mul(longest).saturating_add(copied_bytes)
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.axes.iter().flat_map(|axis| &axis.names).copied()
    }

    /// Combination `number`, from 0, with the last axis changing fastest.
    pub fn combination(&self, mut number: usize) -> Combination<'_> {
        let mut values = Vec::with_capacity(self.by_name.len());
        for axis in self.axes.iter().rev() {
            let row = &axis.rows[number % axis.rows.len()];
            values.extend(row.iter().rev().map(String::as_str));
            number /= axis.rows.len();
        }
        values.reverse();
        Combination {
            matrix: self,
            values,
        }
    }
}

/// Reads the value of `matrix`: `NAME = VALUE ...` or `(NAME, ...) = (VALUE, ...) ...`.
fn add_axis<'a>(matrix: &mut Matrix<'a>, cursor: &mut Cursor<'a>) -> Parsed<()> {
    let start = *cursor;
    let is_tied = cursor.symbol("(");
    let mut names = vec![cursor.identifier("a name").map_err(with_usage)?];
    while is_tied && !cursor.symbol(")") {
        cursor.symbol(",");
        names.push(cursor.identifier("a name or `)`").map_err(with_usage)?);
    }
    let span = cursor.span_since(&start);
    cursor.expect("=").map_err(with_usage)?;
    let mut rows = Vec::new();
    let mut seen = HashSet::new();
    while rows.is_empty() || !cursor.is_done() {
        let start = *cursor;
        let row = match is_tied {
            true => tied_values(cursor, names.len())?,
            false => vec![axis_value(cursor)?],
        };
        if rows.len() == MAX_RESULTS {
            return Err(too_many_results(span));
        }
        if !seen.insert(row.clone()) {
            let message = format!("`{}` is listed twice", row.join(", "));
            return Err(Diagnostic::new(cursor.span_since(&start), message));
        }
        rows.push(row);
        cursor.symbol(",");
    }
    let mut own = HashSet::new();
    for &name in &names {
        if matrix.by_name.contains_key(name) || !own.insert(name) {
            let message = format!("matrix name `{name}` is declared twice");
            return Err(Diagnostic::new(cursor.span_of(name), message));
        }
    }
    let first = matrix.by_name.len();
    matrix.by_name.extend(names.iter().copied().zip(first..));
    matrix.axes.push(MatrixAxis { names, span, rows });
    Ok(())
}

/// Reads `count` values between parentheses, with commas between them.
fn tied_values(cursor: &mut Cursor, count: usize) -> Parsed<Vec<String>> {
    let start = *cursor;
    cursor.expect("(").map_err(with_usage)?;
    let mut values = vec![tied_value(cursor)?];
    while cursor.symbol(",") {
        values.push(tied_value(cursor)?);
    }
    cursor.expect(")")?;
    if values.len() != count {
        let message = format!("there are {count} names, but this has {}", values.len());
        let help = "put a comma between the values; a value may be empty, as in `(a, )`";
        return Err(Diagnostic::new(cursor.span_since(&start), message).help(help));
    }
    Ok(values)
}

/// Reads text between quotes, or all up to a comma or a `)` that is not within parentheses.
fn tied_value(cursor: &mut Cursor) -> Parsed<String> {
    if cursor.rest().starts_with(['"', '\'']) {
        return Ok(cursor.path()?.value);
    }
    let (rest, mut depth) = (cursor.rest(), 0);
    let ends_value = |c: char| {
        let is_end = depth == 0 && matches!(c, ',' | ')');
        depth += i32::from(c == '(') - i32::from(c == ')');
        is_end
    };
    let length = rest.find(ends_value).unwrap_or(rest.len());
    cursor.advance(length);
    Ok(rest[..length].split_whitespace().join(" "))
}

/// Reads one word, or any text between quotes.
fn axis_value(cursor: &mut Cursor) -> Parsed<String> {
    if cursor.rest().starts_with(['"', '\'']) {
        return Ok(cursor.path()?.value);
    }
    let word = cursor.word().map(String::from);
    word.ok_or_else(|| with_usage(cursor.expected("a value")))
}

fn with_usage(mistake: Diagnostic) -> Diagnostic {
    mistake.help("write `matrix: NAME = VALUE VALUE ...`, or `matrix: (A, B) = (1, 2) (3, 4)`")
}

fn too_many_results(span: Span) -> Diagnostic {
    let message = format!("this matrix takes the file past the limit of {MAX_RESULTS} results");
    Diagnostic::new(span, message)
}

fn all_entries<'a>(sections: &'a [Section]) -> impl Iterator<Item = &'a Entry<'a>> {
    sections.iter().flat_map(|section| &section.entries)
}

impl Combination<'_> {
    /// Each name with its value.
    pub fn values(&self) -> Vec<MatrixValue> {
        let pairs = self.matrix.names().zip(&self.values);
        Vec::from_iter(pairs.map(|(name, &value)| MatrixValue {
            name: name.into(),
            value: value.into(),
        }))
    }

    /// The sections with each `${NAME}` replaced. An entry with an unknown name is left out.
    pub fn expand<'a>(
        &self,
        sections: &'a [Section],
        collector: &mut Collector,
    ) -> Vec<Section<'a>> {
        let mut expanded = Vec::with_capacity(sections.len());
        for section in sections {
            let mut entries = Vec::with_capacity(section.entries.len());
            for entry in &section.entries {
                entries.extend(collector.keep(self.expand_entry(entry)));
            }
            expanded.push(Section {
                entries,
                ..*section
            });
        }
        expanded
    }

    fn expand_entry<'a>(&self, entry: &'a Entry) -> Parsed<Entry<'a>> {
        // A value may be as long as the file, so it is borrowed unless something in it changes.
        let mut expanded = Entry {
            value: Cow::Borrowed(&entry.value),
            origin: entry.origin.clone(),
            ..*entry
        };
        // The matrix has been read. Its entries stay only so that a misplaced one is reported.
        if entry.is("matrix") {
            expanded.value = Cow::Borrowed("");
        }
        if !expanded.value.contains("${") {
            return Ok(expanded);
        }
        // A name is any text, so without a matrix nothing in it is special.
        let keeps_unknown = self.values.is_empty() && entry.is("name");
        let cursor = entry.cursor();
        let mut rest = &*entry.value;
        let mut text = String::new();
        while let Some(start) = rest.find("${")
            && let Some(length) = rest[start..].find('}')
        {
            let written = &rest[start..=start + length];
            let name = &rest[start + 2..start + length];
            let in_file = cursor.span_of(written);
            let value = match self.matrix.by_name.get(name) {
                Some(&index) => self.values[index],
                None if keeps_unknown => written,
                None => return Err(self.unknown_name(name, in_file)),
            };
            text.push_str(&rest[..start]);
            let in_value = Span::new(text.len(), text.len() + value.len());
            let replacement = Replacement { in_value, in_file };
            expanded.origin.replacements.push(replacement);
            text.push_str(value);
            rest = &rest[start + written.len()..];
        }
        expanded.value = Cow::Owned(text + rest);
        Ok(expanded)
    }

    fn unknown_name(&self, name: &str, span: Span) -> Diagnostic {
        let help = format!("declare it in [config], as in `matrix: {name} = 1 2`");
        Diagnostic::new(span, format!("unknown matrix name `{name}`"))
            .help(help)
            .suggest(name, self.matrix.names())
    }
}
