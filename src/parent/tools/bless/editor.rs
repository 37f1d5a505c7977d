//! Makes the changes that belong to one test file.
//!
//! A test that changed during the run is left alone, and so is one that would no longer parse. A
//! new data file is on the disk before the test names it, so a kill leaves the test whole.

use super::protected::{Protected, Protection};
use crate::common::content_name;
use crate::common::model::{Change, Edit, Proposal, TestSource};
use crate::common::sys::files;
use itertools::Itertools;
use kernlit_parser::{Source, Span, continued};
use kernlit_reports::text::counted;
use std::path::Path;

/// A new list is wrapped to about this many characters a line.
const LIST_WIDTH: usize = 72;
/// This many of one list's changes are spelt out.
const MAX_SHOWN: usize = 4;

/// Why a change was not written.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("{file} {reason}")]
    Protected { file: String, reason: Protection },
    #[error("cannot write {file}: {cause}")]
    Unwritable { file: String, cause: std::io::Error },
    #[error("a value that is wrong comes from the matrix")]
    FromMatrix,
    #[error("its data would be written anew, and the comment within that would be lost")]
    HasComment,
    #[error("{0} is there already with other bytes than its name says; move it away")]
    NameTaken(String),
    #[error("two expectations share one list")]
    SharedList,
    #[error("the file changed during the run")]
    Changed,
    #[error("the test could not be read again: {mistake}")]
    Broken { mistake: String },
}

/// Gathers the edits to one test file, so that it is written once.
pub struct Editor<'a> {
    test: &'a TestSource,
    source: &'a Source,
    protected: &'a Protected,
    edits: Vec<Edit>,
    /// The data files that the edits name, each with its path from the test.
    new_files: Vec<(String, &'a [u8])>,
}

impl<'a> Editor<'a> {
    pub fn new(test: &'a TestSource, source: &'a Source, protected: &'a Protected) -> Self {
        Editor {
            test,
            source,
            protected,
            edits: Vec::new(),
            new_files: Vec::new(),
        }
    }

    fn text_at(&self, span: Span) -> &str {
        &self.source.text()[span.range()]
    }

    /// Writes a data file, or notes edits. It says what it did, or why it could not.
    pub fn make(&mut self, proposal: &'a Proposal) -> Result<String, EditError> {
        let span = proposal.span;
        let is_from_matrix = |edit: &Edit| self.text_at(edit.span).contains("${");
        match (&proposal.change, &proposal.file) {
            (Change::File(bytes), Some(file)) => {
                let path = self.test.folder().join(file);
                write(&path, bytes, file, self.protected.check_data(&path))?;
                Ok(format!("wrote {file}, {}", counted(bytes.len(), "byte")))
            }
            (Change::List(words), _) => {
                let noun = if self.text_at(span) == "?" {
                    "element"
                } else {
                    "value"
                };
                self.replace(proposal, wrapped(words, self.source, span))?;
                Ok(format!("wrote {}", counted(words.len(), noun)))
            }
            (Change::Repeat(values), _) => {
                let words = [&["repeat".into()], &values[..]].concat();
                self.replace(proposal, wrapped(&words, self.source, span))?;
                Ok(format!(
                    "wrote a `repeat` of {}",
                    counted(values.len(), "value")
                ))
            }
            (Change::NewFile(bytes), _) => self.add_file(proposal, bytes),
            (Change::Values(edits), _) if !edits.iter().any(is_from_matrix) => {
                self.edits.extend_from_slice(edits);
                Ok(self.describe(edits))
            }
            _ => Err(EditError::FromMatrix),
        }
    }

    /// Notes `text` for the place of all the data.
    fn replace(&mut self, proposal: &Proposal, text: String) -> Result<(), EditError> {
        let (span, old) = (proposal.span, self.text_at(proposal.span));
        if old.contains("${") {
            return Err(EditError::FromMatrix);
        }
        if old.contains('#') && proposal.file.is_none() {
            return Err(EditError::HasComment);
        }
        self.edits.push(Edit { span, text });
        Ok(())
    }

    fn add_file(&mut self, proposal: &Proposal, bytes: &'a [u8]) -> Result<String, EditError> {
        let file = new_path(proposal, bytes);
        let path = self.test.folder().join(&file);
        let is_there = path.symlink_metadata().is_ok();
        if is_there && !std::fs::read(&path).is_ok_and(|held| held == bytes) {
            return Err(EditError::NameTaken(file));
        }
        let text = match &proposal.file {
            // Any quotes stay.
            Some(old) => self.text_at(proposal.span).replace(old, &file),
            None => format!("file {file}"),
        };
        self.replace(proposal, text)?;
        let done = format!("now expects {file}, {}", counted(bytes.len(), "byte"));
        self.new_files.extend((!is_there).then_some((file, bytes)));
        Ok(done)
    }

    fn describe(&self, edits: &[Edit]) -> String {
        let change = |edit: &Edit| format!("{} -> {}", self.text_at(edit.span), edit.text);
        let shown = edits.iter().take(MAX_SHOWN).map(change).join(", ");
        let others = if edits.len() > MAX_SHOWN { ", ..." } else { "" };
        format!("changed {}: {shown}{others}", counted(edits.len(), "value"))
    }

    /// The place in the old text of each edit that adds or removes lines, and how many it adds.
    pub fn added_lines(&self) -> Vec<(Span, isize)> {
        let lines = |text: &str| clc::lines(text).count() as isize;
        let added = |edit: &Edit| {
            (
                edit.span,
                lines(&edit.text) - lines(self.text_at(edit.span)),
            )
        };
        let all = self.edits.iter().map(added);
        all.filter(|&(_, count)| count != 0).collect()
    }

    /// Writes the edits, or says why it could not.
    pub fn save(mut self) -> Result<(), EditError> {
        if self.edits.is_empty() {
            return Ok(());
        }
        self.edits.sort_by_key(|edit| edit.span);
        let old = self.source.text();
        let mut new = String::new();
        let mut copied = 0;
        for edit in &self.edits {
            let between = old.get(copied..edit.span.start as usize);
            new += between.ok_or(EditError::SharedList)?;
            new += &edit.text;
            copied = edit.span.end as usize;
        }
        new += &old[copied..];
        let path = self.test.path();
        if files::read(path).ok().as_ref() != Some(&self.test.bytes) {
            return Err(EditError::Changed);
        }
        let blessed = TestSource {
            bytes: self.source.encode(&new),
            ..self.test.clone()
        };
        if let Err(broken) = blessed.parse() {
            return Err(EditError::Broken {
                mistake: broken.message,
            });
        }
        let allowed = self.protected.check_test(path);
        for (file, bytes) in self.new_files.iter().filter(|_| allowed.is_ok()) {
            write(&self.test.folder().join(file), bytes, file, Ok(()))?;
        }
        write(path, &blessed.bytes, "the file", allowed)
    }
}

/// The path, from the test, of the file that is to hold `bytes`. It lies beside any old one.
pub fn new_path(proposal: &Proposal, bytes: &[u8]) -> String {
    let name = content_name::for_bytes(bytes);
    match proposal.recorded_file() {
        // All such names have one length.
        Some(old) => [&old[..old.len() - name.len()], &name].concat(),
        None => format!("{}/{name}", content_name::FOLDER),
    }
}

/// Replaces the file at `path` if that is `allowed`. A message calls it `name`.
fn write(
    path: &Path,
    bytes: &[u8],
    name: &str,
    allowed: Result<(), Protection>,
) -> Result<(), EditError> {
    let file = name.into();
    match allowed {
        Ok(()) => files::write(path, bytes).map_err(|cause| EditError::Unwritable { file, cause }),
        Err(reason) => Err(EditError::Protected { file, reason }),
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
    let list = kernlit_parser::wrapped(elements, (at.start - line.start) as usize, LIST_WIDTH);
    continued(&list, line_end.unwrap_or("\n"), margin)
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlit_parser::FileKind;

    const TEST: &str = "/*!\n[test]\narg_out: 0 buffer int[1] ?\n!*/\n";

    /// What saving says, and what the file then holds, once `value` stands for its `?`.
    fn saved(value: &str) -> (Result<(), EditError>, String) {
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
            keeps_program: false,
        };
        let (source, protected) = (Source::new(TEST.into()), Protected::default());
        let at = TEST.find('?').unwrap();
        let proposal = Proposal {
            span: Span::new(at, at + 1),
            file: None,
            change: Change::List(vec![value.into()]),
        };
        let mut editor = Editor::new(&test, &source, &protected);
        editor.make(&proposal).unwrap();
        (editor.save(), std::fs::read_to_string(path).unwrap())
    }

    #[test]
    fn a_test_is_written_only_if_it_still_parses() {
        let (said, text) = saved("7");
        said.unwrap();
        assert_eq!(text, TEST.replace('?', "7"));
        let (said, text) = saved("seven");
        assert!(matches!(said, Err(EditError::Broken { .. })));
        assert_eq!(text, TEST);
    }
}
