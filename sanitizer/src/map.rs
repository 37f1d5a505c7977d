//! What rewriting has learnt of a program. It turns the runtime's numbers back into names and
//! lines.

use crate::Switches;
use crate::findings::{Access, GapReason, Location, SourceLine};
use clc::{SourceFile, Span, Token, lines};
use kernlit_parser::Checks;

/// A longer line is cut where a finding quotes it.
const MAX_QUOTED_CHARACTERS: usize = 200;

#[derive(Default)]
pub struct ProgramMap {
    pub checks: Checks,
    /// `None` unless the program has mutants.
    pub switches: Option<Switches>,
    pub files: Vec<SourceFile>,
    pub sites: Vec<CheckSite>,
    /// One for each of the program's variables and parameters.
    pub variables: Vec<VariableMap>,
    pub kernels: Vec<KernelMap>,
    pub uses: Uses,
    /// Those of all functions that a kernel reaches.
    pub coverage: Coverage,
}

/// How many of a program's accesses and barriers have a check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The accesses and barriers that have one.
    pub checked: usize,
    /// The places that draw a warning, since a check leaves something out there.
    pub unchecked: usize,
}

/// What the runtime must provide for.
#[derive(Default)]
pub struct Uses {
    pub atomics: bool,
    pub atomic_loads: bool,
    pub async_copies: bool,
    pub images: bool,
    /// Pointers that come from memory or from an integer.
    pub untraced_pointers: bool,
    pub null_pointers: bool,
    pub global_variables: bool,
}

/// A line of one of the program's files. Findings on one line count as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileLine {
    file: u32,
    line: u32,
}

impl From<Span> for FileLine {
    fn from(Span { file, line, .. }: Span) -> Self {
        FileLine { file, line }
    }
}

/// Where a token takes effect, and where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TokenLines {
    pub used: FileLine,
    pub written: FileLine,
}

impl From<&Token> for TokenLines {
    fn from(token: &Token) -> Self {
        TokenLines {
            used: token.used.into(),
            written: token.written.into(),
        }
    }
}

/// A *site* is one check in the rewritten source.
pub struct CheckSite {
    pub position: TokenLines,
    pub access: Access,
    /// The array as it is written, if the check is of an index.
    pub array: String,
}

pub struct VariableMap {
    pub name: String,
    pub dimensions: usize,
    pub is_image: bool,
    pub position: TokenLines,
}

pub struct KernelMap {
    pub name: String,
    pub position: TokenLines,
    pub parameters: Vec<ParameterMap>,
    /// How many buffers and local objects it has.
    pub objects: usize,
    /// The size of the smallest scalar in its local memory, if it has any.
    pub smallest_local_scalar: Option<u8>,
    pub has_barriers: bool,
    /// Whether races are told only between its sub-groups.
    pub is_by_sub_group: bool,
    pub unchecked: Vec<Unchecked>,
}

pub struct ParameterMap {
    /// Its index in [`ProgramMap::variables`].
    pub variable: usize,
    pub smallest_scalar: u8,
}

#[derive(Clone)]
pub struct Unchecked {
    pub position: TokenLines,
    pub reason: GapReason,
}

impl ProgramMap {
    pub fn only_contains(&self) -> bool {
        self.switches.is_some_and(|switches| switches.only_contains)
    }

    pub fn location(&self, position: TokenLines) -> Location {
        let TokenLines { used, written } = position;
        Location {
            line: self.line(used),
            in_macro: (written != used && written.line > 0).then(|| self.line(written)),
        }
    }

    fn line(&self, place: FileLine) -> SourceLine {
        let file = &self.files[place.file as usize];
        let text = lines(&file.text).nth((place.line as usize).saturating_sub(1));
        let characters = text.unwrap_or_default().trim().chars();
        SourceLine {
            file: file.name.clone(),
            number: place.line,
            text: characters.take(MAX_QUOTED_CHARACTERS).collect(),
        }
    }
}
