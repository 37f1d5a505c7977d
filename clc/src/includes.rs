//! Finds the files that a text or its build options include, and says where each is looked for.
//!
//! No conditional is obeyed here, so an `#include` counts even under `#if 0`.

use crate::options::Options;
use crate::scan;
use crate::token::{joined_lines, spelling};
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

/// The directives that read a file.
const DIRECTIVES: [&str; 4] = ["include", "include_next", "import", "embed"];
/// The operators of a condition that look for one.
const OPERATORS: [&str; 2] = ["__has_include", "__has_include_next"];

/// A file as a source names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Include {
    pub name: String,
    /// Whether it is written as `"name"`, and not as `<name>`.
    pub is_quoted: bool,
}

impl Include {
    pub fn quoted(name: impl Into<String>) -> Self {
        let (name, is_quoted) = (name.into(), true);
        Include { name, is_quoted }
    }

    /// The `"name"` or the `<name>` that `written` starts with.
    pub fn parse(written: &str) -> Option<Self> {
        let (rest, is_quoted) = (written.strip_prefix(['"', '<'])?, written.starts_with('"'));
        let (name, _) = rest.split_once(if is_quoted { '"' } else { '>' })?;
        let name = name.into();
        Some(Include { name, is_quoted })
    }

    /// The folders in which it is looked for, in order. `beside` is that of the including file, if
    /// the text is in one, and `searched` are those of `-I`.
    pub fn folders<'a>(
        &self,
        beside: Option<&'a Path>,
        searched: &'a [PathBuf],
    ) -> impl Iterator<Item = &'a Path> + use<'a> {
        let first = beside.filter(|_| self.is_quoted);
        first
            .into_iter()
            .chain(searched.iter().map(PathBuf::as_path))
    }
}

/// `path` without `.` and `..`, whatever links it may lead through.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            Component::CurDir => {}
            _ => plain.push(part),
        }
    }
    plain
}

/// What some texts and their build options include, without what those files include in turn.
#[derive(Debug, Default)]
pub struct Includes {
    pub named: BTreeSet<Include>,
    /// Whether a macro gives a name, as in `#include KERNEL` or `__has_include(KERNEL)`.
    pub has_computed_name: bool,
    /// Whether such a file is read, and not only looked for.
    pub reads_computed_name: bool,
    /// The words with an extension, which a macro may turn into such a name.
    pub guessed: BTreeSet<Include>,
}

impl Includes {
    pub fn in_source(source: &str) -> Self {
        let mut includes = Includes::default();
        includes.add_source(source);
        includes
    }

    pub fn add_source(&mut self, source: &str) {
        for directive in scan::directives(source, &DIRECTIVES) {
            for (at, token) in directive.iter().enumerate() {
                let operand = match &directive[at + 1..] {
                    operand if at == 0 && DIRECTIVES.contains(&&*token.text) => operand,
                    [open, rest @ ..] if open.is("(") && OPERATORS.contains(&&*token.text) => {
                        let end = rest.iter().position(|next| next.is("(") || next.is(")"));
                        &rest[..end.unwrap_or(rest.len())]
                    }
                    _ => continue,
                };
                match Include::parse(&spelling(operand)) {
                    Some(include) => drop(self.named.insert(include)),
                    None => {
                        self.has_computed_name = true;
                        self.reads_computed_name |= at == 0;
                    }
                }
            }
        }
        if self.has_computed_name {
            for directive in scan::directives(source, &["include", "define"]) {
                self.add_guesses(&spelling(&directive));
            }
        }
    }

    /// Also adds what only looks like an include: in a comment, in a C++ raw string, or behind a
    /// trigraph. It is for those who lose nothing by a file too many, and much by one too few.
    pub fn add_source_generously(&mut self, source: &str) {
        self.add_source(source);
        if scan::may_hold(source, &DIRECTIVES) {
            let joined = joined_lines(source).replace("??=", "#").replace("%:", "#");
            // This ends any comment or string before each `#`.
            self.add_source(&joined.replace('#', "*/\n#"));
        }
    }

    /// Options name a file with `-include`, or in a macro for an `#include` to use.
    pub fn add_options(&mut self, options: &Options) {
        let files = options.values_of("-include");
        self.named.extend(files.map(Include::quoted));
        for definition in options.values_of("-D") {
            self.add_guesses(definition);
        }
    }

    fn add_guesses(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"_./-".contains(c));
        let names = words.filter(|word| {
            let extension = word.rsplit_once('.').unwrap_or_default().1;
            extension.starts_with(char::is_alphabetic)
        });
        self.guessed.extend(names.map(Include::quoted));
    }
}
