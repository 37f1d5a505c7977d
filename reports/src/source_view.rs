//! Shows the text of one file in HTML, with marks and notes at its lines. It needs no script.

use crate::text;
use askama::Template;
use std::collections::BTreeMap;

/// The rules that a page with such views needs. They use the colours of the report's style sheet.
pub const STYLE: &str = include_str!("../templates/source.css");

/// What is shown at one line.
pub struct Mark {
    pub tone: Tone,
    /// A few characters before the line, such as a count. They must say what the colour does.
    pub margin: String,
    /// They stand below the line, and keep their line ends and spaces.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    Doubt,
    Bad,
}

/// It prints as an element that the reader can open and close.
#[derive(Template)]
#[template(path = "source.html")]
pub struct SourceView {
    name: String,
    caption: String,
    rows: Vec<Row>,
    is_open: bool,
}

struct Row {
    number: u32,
    code: String,
    mark: Option<Mark>,
}

impl SourceView {
    /// `caption` follows the file's `name`. `marks` are by the lines' numbers from 1, and one that
    /// lies past the end of `source` gets an empty line.
    pub fn new(name: &str, caption: &str, source: &str, mut marks: BTreeMap<u32, Mark>) -> Self {
        let mut rows = Vec::new();
        for (number, code) in (1..).zip(source.lines()) {
            rows.push(Row::new(number, code, marks.remove(&number)));
        }
        let beyond = marks.into_iter();
        rows.extend(beyond.map(|(number, mark)| Row::new(number, "", Some(mark))));
        SourceView {
            name: text::line(name).into(),
            caption: text::line(caption).into(),
            rows,
            is_open: false,
        }
    }

    /// Otherwise it starts closed.
    pub fn opened(self, is_open: bool) -> Self {
        SourceView { is_open, ..self }
    }
}

impl Row {
    fn new(number: u32, code: &str, mut mark: Option<Mark>) -> Self {
        for note in mark.iter_mut().flat_map(|mark| &mut mark.notes) {
            *note = text::block(note).into();
        }
        let code = text::block(code).into();
        Row { number, code, mark }
    }
}
