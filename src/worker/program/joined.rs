//! Joins the files that `sources` names, so that they go before the test's own code.
//!
//! Each keeps its name and its line numbers in whatever the compiler says.

use super::input;
use crate::common::model::{Finding, TestSource};
use crate::common::raw_strings::{self, Holder, Unwrapped};
use crate::common::sys::FileId;
use clc::SourceFile;
use kernlit_parser::JoinedSource;
use std::path::Path;

#[derive(Default)]
pub struct Joined {
    pub files: Vec<JoinedFile>,
}

pub struct JoinedFile {
    /// As ids would give it.
    pub name: String,
    pub text: String,
    /// `None` unless the text is taken out of a C++ file.
    pub holder: Option<Holder>,
}

impl JoinedFile {
    pub fn source_file(&self) -> SourceFile {
        SourceFile::new(&self.name, &self.text)
    }
}

impl Joined {
    /// The working directory must be the test's folder.
    pub fn read(sources: &[JoinedSource], test: &TestSource) -> Result<Self, Finding> {
        let mut files = Vec::new();
        for source in sources {
            let path = &source.path;
            let whole = input::read_source(path)?;
            if FileId::of(Path::new(&path.value)) == FileId::of(test.path()) {
                let problem = "it is this very test, since paths count from the test's folder";
                return Err(input::unusable(path, problem));
            }
            let unwrapped = raw_strings::unwrap(whole, source.string_name.as_deref());
            let Unwrapped { text, holder } =
                unwrapped.map_err(|problem| input::unusable(path, problem))?;
            files.push(JoinedFile {
                name: input::name_of(test, Path::new(&path.value)),
                text,
                holder,
            });
        }
        Ok(Joined { files })
    }

    /// What goes before the code that messages call `own_name`. It is empty if there are no files.
    pub fn text(&self, own_name: &str) -> String {
        let mut text = String::new();
        for file in &self.files {
            // The empty line ends one that a backslash at the file's end would continue.
            text += &format!("{}{}\n\n", first_line_of(&file.name), file.text);
        }
        if !self.files.is_empty() {
            text += &first_line_of(own_name);
        }
        text
    }
}

/// The directive that makes the next line the first of the file `name`.
fn first_line_of(name: &str) -> String {
    let escaped = name.replace('\\', "\\\\").replace('"', "\\\"");
    format!("#line 1 \"{}\"\n", escaped.replace(char::is_control, "?"))
}
