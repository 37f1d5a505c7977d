//! Reads `matrix` keys, and fills in `${NAME}` for each combination of their values.

use super::cursor::{Parsed, Replacement};
use super::keys::{self, Key};
use super::lines::{Entry, Section, SectionKind};
use crate::diagnostics::{Collector, Diagnostic, MAX_FILE_BYTES, Span};
use crate::model::{MAX_RESULTS, MatrixValue};
use std::collections::{HashMap, HashSet};

struct Axis<'a> {
    name: &'a str,
    span: Span,
    values: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Matrix<'a> {
    axes: Vec<Axis<'a>>,
    by_name: HashMap<&'a str, usize>,
}

/// One value for each axis.
pub(crate) struct Combination<'a> {
    matrix: &'a Matrix<'a>,
    values: Vec<&'a str>,
}

fn is_matrix(entry: &Entry) -> bool {
    keys::find(entry.key) == Some(Key::Matrix)
}

impl<'a> Matrix<'a> {
    pub fn read(sections: &'a [Section], collector: &mut Collector) -> Self {
        let mut matrix = Matrix::default();
        let configs = sections
            .iter()
            .filter(|section| section.kind == SectionKind::Config);
        for entry in configs
            .flat_map(|section| &section.entries)
            .filter(|entry| is_matrix(entry))
        {
            collector.keep(matrix.add_axis(entry));
        }
        let values = || {
            sections
                .iter()
                .flat_map(|section| &section.entries)
                .map(|entry| &*entry.value)
        };
        let used: HashSet<&str> = values()
            .flat_map(|value| {
                value
                    .split("${")
                    .skip(1)
                    .filter_map(|rest| rest.split('}').next())
            })
            .collect();
        for Axis { name, span, .. } in matrix.axes.iter().filter(|axis| !used.contains(axis.name)) {
            collector.warn(Diagnostic::new(
                *span,
                format!(
                    "`${{{name}}}` stands nowhere in the header, so each variant is the same test"
                ),
            ));
        }
        matrix
    }

    fn add_axis(&mut self, entry: &'a Entry) -> Parsed<()> {
        let usage = |mistake: Diagnostic| mistake.help("write `matrix: NAME = VALUE VALUE ...`");
        let mut cursor = entry.cursor();
        let name = cursor.identifier("a name").map_err(usage)?;
        let span = cursor.span_of(name);
        cursor.expect("=").map_err(usage)?;
        let (mut values, mut seen) = (Vec::new(), HashSet::new());
        while values.is_empty() || !cursor.is_done() {
            let value = match cursor.rest().starts_with(['"', '\'']) {
                true => cursor.path()?,
                false => cursor
                    .word()
                    .map(|word| cursor.spanned(word))
                    .ok_or_else(|| usage(cursor.expected("a value")))?,
            };
            if values.len() == MAX_RESULTS {
                return Err(too_many_results(span));
            }
            if !seen.insert(value.value.clone()) {
                return Err(Diagnostic::new(
                    value.span,
                    format!("`{}` is listed twice", value.value),
                ));
            }
            values.push(value.value);
            cursor.symbol(",");
        }
        if *self.by_name.entry(name).or_insert(self.axes.len()) != self.axes.len() {
            return Err(Diagnostic::new(
                span,
                format!("matrix name `{name}` is declared twice"),
            ));
        }
        self.axes.push(Axis { name, span, values });
        Ok(())
    }

    /// How many combinations there are, if the expanded file stays within the limits.
    pub fn size(&self, sections: &[Section], header_bytes: usize) -> Parsed<usize> {
        let cases = sections
            .iter()
            .filter(|section| section.kind == SectionKind::Test)
            .count()
            .max(1);
        let mut size = 1usize;
        for axis in &self.axes {
            size = size.saturating_mul(axis.values.len());
            if size.saturating_mul(cases) > MAX_RESULTS {
                return Err(too_many_results(axis.span));
            }
        }
        let Some(last) = self.axes.last() else {
            return Ok(1);
        };
        let entries = || sections.iter().flat_map(|section| &section.entries);
        let declared: usize = entries()
            .filter(|entry| is_matrix(entry))
            .map(|entry| entry.value.len())
            .sum();
        let uses: usize = entries()
            .map(|entry| entry.value.matches("${").count())
            .sum();
        let longest = self
            .axes
            .iter()
            .flat_map(|axis| &axis.values)
            .map(String::len)
            .max()
            .unwrap_or(0);
        let each = (uses + self.axes.len())
            .saturating_mul(longest)
            .saturating_add(header_bytes - declared);
        if each.saturating_mul(size) > MAX_FILE_BYTES {
            let message = format!(
                "this matrix expands the header past the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            );
            return Err(Diagnostic::new(last.span, message));
        }
        Ok(size)
    }

    /// Combination `number`, with the last axis changing fastest.
    pub fn combination(&self, mut number: usize) -> Combination<'_> {
        let mut values = vec![""; self.axes.len()];
        for (value, axis) in values.iter_mut().zip(&self.axes).rev() {
            *value = &axis.values[number % axis.values.len()];
            number /= axis.values.len();
        }
        Combination {
            matrix: self,
            values,
        }
    }
}

fn too_many_results(span: Span) -> Diagnostic {
    Diagnostic::new(
        span,
        format!("this matrix takes the file past the limit of {MAX_RESULTS} results"),
    )
}

impl Combination<'_> {
    pub fn values(&self) -> Vec<MatrixValue> {
        let pairs = self.matrix.axes.iter().zip(&self.values);
        pairs
            .map(|(axis, &value)| MatrixValue {
                name: axis.name.into(),
                value: value.into(),
            })
            .collect()
    }

    pub fn label(&self) -> String {
        self.matrix
            .axes
            .iter()
            .zip(&self.values)
            .map(|(axis, value)| format!(" [{}={value}]", axis.name))
            .collect()
    }

    /// The sections with each `${NAME}` replaced. An entry with an unknown name is left out.
    pub fn apply<'a>(
        &self,
        sections: &'a [Section],
        collector: &mut Collector,
    ) -> Vec<Section<'a>> {
        let apply = |section: &'a Section| {
            let entries = section
                .entries
                .iter()
                .filter_map(|entry| collector.keep(self.substitute(entry)));
            Section {
                entries: entries.collect(),
                ..*section
            }
        };
        sections.iter().map(apply).collect()
    }

    fn substitute<'a>(&self, entry: &'a Entry) -> Parsed<Entry<'a>> {
        let mut result = Entry {
            value: (*entry.value).into(),
            origin: entry.origin.clone(),
            ..*entry
        };
        if is_matrix(entry) {
            result.value = "".into();
        }
        if !result.value.contains("${") {
            return Ok(result);
        }
        let (cursor, mut rest, mut text) = (entry.cursor(), &*entry.value, String::new());
        while let Some(start) = rest.find("${")
            && let Some(length) = rest[start..].find('}')
        {
            let (written, name) = (
                &rest[start..=start + length],
                &rest[start + 2..start + length],
            );
            let in_file = cursor.span_of(written);
            let value = match self.matrix.by_name.get(name) {
                Some(&axis) => self.values[axis],
                // A name is any text, so without a matrix nothing in it is special.
                None if self.values.is_empty() && keys::find(entry.key) == Some(Key::Name) => {
                    written
                }
                None => {
                    return Err(
                        Diagnostic::new(in_file, format!("unknown matrix name `{name}`"))
                            .help(format!(
                                "declare it in [config], as in `matrix: {name} = 1 2`"
                            ))
                            .suggest(name, self.matrix.axes.iter().map(|axis| axis.name)),
                    );
                }
            };
            text.push_str(&rest[..start]);
            let in_value = Span::new(text.len(), text.len() + value.len());
            result
                .origin
                .replacements
                .push(Replacement { in_value, in_file });
            text.push_str(value);
            rest = &rest[start + written.len()..];
        }
        result.value = (text + rest).into();
        Ok(result)
    }
}
