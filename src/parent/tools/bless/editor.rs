//! Makes the changes that belong to one test file.
//!
//! A test that changed during the run is left alone, and so is one that would no longer parse.

use super::protected::Protected;
use crate::common::model::{Change, Edit, Proposal, TestSource};
use crate::common::sys::files;
use kernlit_parser::{Source, Span};
use kernlit_reports::text::counted;

/// A new list is wrapped to about this many characters a line.
const LIST_WIDTH: usize = 72;
/// This many of one list's changes are spelt out.
const MAX_SHOWN: usize = 4;

/// Gathers the edits to one test file, so that it is written once.
pub struct Editor<'a> {
    test: &'a TestSource,
    source: &'a Source,
    protected: &'a Protected,
    edits: Vec<Edit>,
}

impl<'a> Editor<'a> {
    pub fn new(test: &'a TestSource, source: &'a Source, protected: &'a Protected) -> Self {
        Editor {
            test,
            source,
            protected,
            edits: Vec::new(),
        }
    }

    fn text_at(&self, span: Span) -> &str {
        &self.source.text()[span.range()]
    }

    /// Writes a data file, or notes edits. It says what it did, or why it could not.
    pub fn make(&mut self, proposal: &Proposal) -> Result<String, String> {
        let span = proposal.span;
        let is_from_matrix = |edit: &Edit| self.text_at(edit.span).contains("${");
        match (&proposal.change, &proposal.file) {
            (Change::File(bytes), Some(file)) => {
                let path = self.test.folder().join(file);
                self.protected
                    .check_data(&path)
                    .map_err(|reason| format!("{file} {reason}"))?;
                files::write(&path, bytes)
                    .map_err(|error| format!("cannot write {file}: {error}"))?;
                Ok(format!("wrote {file}, {}", counted(bytes.len(), "byte")))
            }
            (Change::List(elements), _) if self.text_at(span) == "?" => {
                let text = wrapped(elements, self.source, span);
                self.edits.push(Edit { span, text });
                Ok(format!("wrote {}", counted(elements.len(), "element")))
            }
            (Change::Values(edits), _) if !edits.iter().any(is_from_matrix) => {
                self.edits.extend_from_slice(edits);
                Ok(self.describe(edits))
            }
            _ => Err("a value that is wrong comes from the matrix".into()),
        }
    }

    fn describe(&self, edits: &[Edit]) -> String {
        let mut shown = Vec::new();
        for edit in edits.iter().take(MAX_SHOWN) {
            shown.push(format!("{} -> {}", self.text_at(edit.span), edit.text));
        }
        if edits.len() > MAX_SHOWN {
            shown.push("...".into());
        }
        let count = counted(edits.len(), "value");
        format!("changed {count}: {}", shown.join(", "))
    }

    /// Writes the edits, or says why it could not.
    pub fn save(mut self) -> Result<(), String> {
        if self.edits.is_empty() {
            return Ok(());
        }
        self.edits.sort_by_key(|edit| edit.span);
        let old = self.source.text();
        let mut new = String::new();
        let mut copied = 0;
        for edit in &self.edits {
            let between = old.get(copied..edit.span.start as usize);
            new += between.ok_or("two expectations share one list")?;
            new += &edit.text;
            copied = edit.span.end as usize;
        }
        new += &old[copied..];
        let path = self.test.path();
        if files::read(path).ok().as_ref() != Some(&self.test.bytes) {
            return Err("the file changed during the run".into());
        }
        self.protected
            .check_test(path)
            .map_err(|reason| format!("the file {reason}"))?;
        let blessed = TestSource {
            bytes: self.source.encode(&new),
            ..self.test.clone()
        };
        if let Err(broken) = blessed.parse() {
            return Err(format!(
                "the test could not be read again: {}",
                broken.message
            ));
        }
        files::write(path, &blessed.bytes)
            .map_err(|error| format!("cannot write the file: {error}"))
    }
}

/// A list on continued lines, with the line end and the margin of the line that it starts on.
fn wrapped(elements: &[String], source: &Source, at: Span) -> String {
    let line = source.line_span(source.line(at.start as usize));
    let text = &source.text()[line.range()];
    let content = text.trim_start_matches(|c: char| c.is_whitespace() || c == '*');
    let margin = &text[..text.len() - content.len()];
    let after = &source.text()[line.end as usize..];
    let line_end = ["\r\n", "\r"].into_iter().find(|it| after.starts_with(it));
    let line_end = line_end.unwrap_or("\n");

    let mut list = String::new();
    let mut width = (at.start - line.start) as usize;
    for element in elements {
        if !list.is_empty() && width + element.len() > LIST_WIDTH {
            list += &format!(" \\{line_end}{margin}    ");
            width = 0;
        } else if !list.is_empty() {
            list.push(' ');
        }
        list += element;
        width += element.len() + 1;
    }
    list
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlit_parser::FileKind;

    const TEST: &str = "/*!\n[test]\narg_out: 0 buffer int[1] ?\n!*/\n";

    /// What saving says, and what the file then holds, once `value` stands for its `?`.
    fn saved(value: &str) -> (Result<(), String>, String) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.cl");
        std::fs::write(&path, TEST).unwrap();
        let test = TestSource {
            name: "a.cl".into(),
            kind: FileKind::Source,
            path: path.clone().into(),
            bytes: TEST.into(),
            program: None,
            run_options: String::new(),
            last_options: String::new(),
        };
        let (source, protected) = (Source::new(TEST.into()), Protected::default());
        let mut editor = Editor::new(&test, &source, &protected);
        let at = TEST.find('?').unwrap();
        let proposal = Proposal {
            span: Span::new(at, at + 1),
            file: None,
            change: Change::List(vec![value.into()]),
            checks_nothing: false,
        };
        editor.make(&proposal).unwrap();
        (editor.save(), std::fs::read_to_string(path).unwrap())
    }

    #[test]
    fn a_test_is_written_only_if_it_still_parses() {
        assert_eq!(saved("7"), (Ok(()), TEST.replace('?', "7")));
        let (said, text) = saved("seven");
        assert!(said.unwrap_err().contains("could not be read again"));
        assert_eq!(text, TEST);
    }
}
