//! A test file's bytes and names, as they travel to a worker.
//!
//! A worker parses the bytes that the parent read, so both see the same test even if the file
//! changes during the run.

use crate::common::sys::files;
use clc::options::joined;
use kernlit_parser::{FileKind, Source, TestFile, Variant};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestSource {
    /// The path as ids and reports give it.
    pub name: String,
    /// Absolute. An `OsString`, since serde refuses a `PathBuf` that is not UTF-8.
    pub path: OsString,
    pub kind: FileKind,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The program, for a header that names none.
    pub program: Option<OsString>,
    /// The run's build options, which go before those of each variant that is built from source.
    pub run_options: String,
    /// Build options that go after all others, for one side of a comparison.
    pub last_options: String,
    /// Whether only its cases differ from the last test at this path, so that a worker which has
    /// built that one may keep the program.
    pub keeps_program: bool,
}

/// A test file as text, and what it says.
pub struct Parsed {
    pub source: Source,
    pub file: TestFile,
}

/// Why a file is no test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Broken {
    /// The first mistake, on one line.
    pub message: String,
    /// Every mistake over its source line.
    pub detail: String,
    /// The line of the first mistake, or 0.
    pub line: u32,
}

impl Broken {
    pub fn new(message: impl ToString) -> Self {
        Broken {
            message: message.to_string(),
            ..Default::default()
        }
    }

    /// For a command that makes no result of it.
    pub fn explanation(&self, file: &str) -> String {
        if self.detail.is_empty() {
            format!("error: {file}: {}", self.message)
        } else {
            self.detail.clone()
        }
    }
}

impl TestSource {
    /// A test with its header and its program in `text`, which need be in no file. The paths in it
    /// count from the folder of `path`, which is absolute.
    pub fn of_text(name: &str, path: &Path, text: impl Into<Vec<u8>>) -> Self {
        TestSource {
            name: name.into(),
            path: path.into(),
            kind: FileKind::Source,
            bytes: text.into(),
            program: None,
            run_options: String::new(),
            last_options: String::new(),
            keeps_program: false,
        }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    pub fn folder(&self) -> &Path {
        files::folder_of(self.path())
    }

    /// Where a file of its program really is, which has this `name` in ids and messages.
    pub fn path_of_source(&self, name: &str) -> PathBuf {
        let named_folder = Path::new(&self.name).parent().unwrap_or(Path::new(""));
        let from_test = files::relative(Path::new(name), named_folder);
        files::resolved(&files::resolved(self.folder()).join(from_test))
    }

    pub fn parse(&self) -> Result<Parsed, Broken> {
        let source = Source::decode(&self.bytes).map_err(Broken::new)?;
        let mut file = kernlit_parser::parse(&source, self.kind).map_err(|mistakes| {
            let Some(first) = mistakes.listed.first() else {
                return Broken::new(&mistakes);
            };
            let mut message = first.to_string();
            if mistakes.count() > 1 {
                message += &format!(" (the first of {mistakes})");
            }
            Broken {
                message,
                detail: mistakes.render(&self.name, &source),
                line: source.line(first.span.start as usize) as u32,
            }
        })?;
        for Variant { config, .. } in &mut file.variants {
            if config.program.is_source() {
                config.build_options = joined(&self.run_options, &config.build_options);
            }
        }
        Ok(Parsed { source, file })
    }
}
