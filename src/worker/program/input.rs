//! Finds the source, the binary or the SPIR-V that a test's header names.
//!
//! Paths count from the working directory, which during a build is the test's folder.

use crate::common::dependencies::{Mentions, Role, Scanner};
use crate::common::model::{Finding, Parsed, TestSource};
use crate::common::sys::{FileId, files};
use crate::worker::opencl::ProgramInput;
use clc::includes::Includes;
use kernlit_parser::{Config, Program, Source, Span, Spanned};
use std::cell::OnceCell;
use std::fmt::Display;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// The test file that a worker has in hand.
pub struct LoadedTest {
    pub source: Arc<TestSource>,
    pub parsed: Parsed,
    /// Whether its code could notice that the header is left out.
    pub(super) knows_its_lines: OnceCell<bool>,
}

impl LoadedTest {
    /// The parent sends only files that it has parsed itself, so this should always succeed.
    pub fn parse(source: Arc<TestSource>) -> Option<Self> {
        let parsed = source.parse().ok()?;
        Some(LoadedTest {
            source,
            parsed,
            knows_its_lines: OnceCell::new(),
        })
    }

    /// Where the program is. A bare header gets the one that came with it on the command line.
    pub(super) fn program_of(&self, config: &Config) -> Program {
        let (Program::WholeFile, Some(path)) = (&config.program, &self.source.program) else {
            return config.program.clone();
        };
        let file = Spanned {
            value: path.to_string_lossy().into_owned(),
            span: Span::default(),
        };
        if file.value.ends_with(".bin") {
            Program::BinaryFile(file)
        } else {
            Program::SourceFile(file)
        }
    }

    /// Whether `holds` is true of the text of a source that it names or may include. `home` is the
    /// user's working directory.
    pub(super) fn has_source_that(&self, home: &Path, holds: impl Fn(&str) -> bool) -> bool {
        let mentions = Mentions::of(&self.source, &self.parsed, home);
        let all = Scanner::default().dependencies(&mentions).files;
        let mut sources = all.iter().filter(|file| file.role == Role::Source);
        sources.any(|file| files::read_text(&file.path).is_ok_and(|text| holds(&text)))
    }

    /// The name in an `#include` of the test's `code` that finds the test itself, if the `log` of a
    /// failed build shows that it does so without end.
    pub(super) fn include_of_itself(&self, code: &str, log: &str) -> Option<String> {
        if !log.contains("#include nested too deeply") {
            return None;
        }
        let own = FileId::of(self.source.path())?;
        let named = Includes::in_source(code).named.into_iter();
        let mut names = named.map(|include| include.name);
        names.find(|name| FileId::of(Path::new(name)).is_some_and(|file| file == own))
    }

    /// The whole file with spaces for its header's text. Every line and column stays where it was.
    ///
    /// A compiler may warn of what is in a comment, and quote it. A header could then meet its own
    /// expectation of the build.
    pub(super) fn with_blank_header(&self) -> String {
        let mut text = self.parsed.source.text().to_owned();
        let header = self.parsed.file.header.unwrap_or_default();
        let blank = |byte| match byte {
            b'\r' | b'\n' => byte as char,
            _ => ' ',
        };
        let blanks: String = text[header.range()].bytes().map(blank).collect();
        text.replace_range(header.range(), &blanks);
        Source::new(text).for_compiler(0)
    }

    pub(super) fn read(&self, program: &Program) -> Result<ProgramInput, Finding> {
        let text = &self.parsed.source;
        Ok(match program {
            Program::WholeFile => ProgramInput::Source(text.for_compiler(0)),
            Program::InlineSource(start) => ProgramInput::Source(text.for_compiler(*start)),
            Program::InlineBinary(span) => ProgramInput::Binary(text.bytes_at(*span)),
            Program::SourceFile(file) => ProgramInput::Source(read_source(file)?),
            Program::BinaryFile(file) => ProgramInput::Binary(read_bytes(file)?),
            Program::IlFile(file) => ProgramInput::Il(read_bytes(file)?),
        })
    }
}

pub(super) fn read_source(file: &Spanned<String>) -> Result<String, Finding> {
    let path = Path::new(&file.value);
    // Reading text would also take a pipe, which might never end.
    files::open(path).map_err(|error| unusable(file, error))?;
    let text = files::read_text(path).map_err(|error| unusable(file, error))?;
    if text.contains('\0') {
        return Err(unusable(file, "it holds a NUL byte, so it is no source"));
    }
    Ok(text)
}

fn read_bytes(file: &Spanned<String>) -> Result<Vec<u8>, Finding> {
    let bytes = files::read(Path::new(&file.value)).map_err(|error| unusable(file, error))?;
    if bytes.is_empty() {
        return Err(unusable(file, "it is empty"));
    }
    Ok(bytes)
}

pub(super) fn unusable(file: &Spanned<String>, problem: impl Display) -> Finding {
    let message = format!("cannot use the program {}: {problem}", file.value);
    Finding::mistake(file.span, message)
}

/// The name of a file as ids would give it. `path` counts from the test's folder.
pub(super) fn name_of(test: &TestSource, path: &Path) -> String {
    let real = |path: &Path| files::canonical(path).unwrap_or_else(|_| path.into());
    let from_test = files::relative(&real(path), &real(test.folder()));
    let mut name = PathBuf::from(&test.name);
    name.pop();
    for part in from_test.components() {
        match part {
            Component::ParentDir if name.file_name().is_some() => drop(name.pop()),
            _ => name.push(part),
        }
    }
    files::with_slashes(&name.to_string_lossy())
}
