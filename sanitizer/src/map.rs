//! What rewriting has learnt of a program. It turns the runtime's numbers back into names and
//! lines.

use crate::Switches;
use crate::findings::{Access, Location, Meeting, SourceLine, Uniform, Usage};
use crate::gaps::GapReason;
use clc::types::AddressSpace;
use clc::{Scalar, SourceFile, Span, Token};
use kernlit_parser::Checks;
use std::collections::HashMap;

#[derive(Default)]
pub struct ProgramMap {
    pub checks: Checks,
    /// `None` unless the program has mutants.
    pub switches: Option<Switches>,
    /// Whether its checks are called, and not inlined.
    pub is_large: bool,
    pub files: Vec<SourceFile>,
    pub sites: Vec<CheckSite>,
    /// The calls of each function, by its name. A site counts them from 1.
    pub calls: HashMap<String, Vec<CallMap>>,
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
    /// The narrowest scope that an atomic operation may have.
    pub narrowest_scope: Scope,
    pub loops: bool,
    pub async_copies: bool,
    pub sub_groups: bool,
    /// Whether sub-groups decide what races.
    pub sub_group_order: bool,
    /// Whether private variables have shadows.
    pub private_taints: bool,
    pub half: bool,
    pub long_long: bool,
    pub images: bool,
    /// Pointers that come from memory or from an integer.
    pub untraced_pointers: bool,
    pub null_pointers: bool,
    pub global_variables: bool,
    pub accessors: Vec<Accessor>,
}

/// The pair of functions by which a large program reads and writes one type in one address space.
#[derive(PartialEq)]
pub struct Accessor {
    pub space: AddressSpace,
    pub scalar: Scalar,
    pub lanes: Option<u8>,
}

impl Accessor {
    pub fn type_name(&self) -> String {
        let lanes = self.lanes.map(|count| count.to_string());
        format!("{}{}", self.scalar.name(), lanes.unwrap_or_default())
    }

    pub fn qualifier(&self) -> &'static str {
        match self.space {
            AddressSpace::Global => "__global",
            AddressSpace::Local => "__local",
            AddressSpace::Constant => "__constant",
            AddressSpace::Private | AddressSpace::Unstated => "",
        }
    }

    /// What the names of both functions end in.
    pub fn name(&self) -> String {
        self.type_name() + self.qualifier()
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    #[default]
    Device,
    Group,
    SubGroup,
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
    pub function: String,
    pub access: Access,
    pub subject: Subject,
}

/// What a site is about, beyond what the runtime logs.
#[derive(Default)]
pub enum Subject {
    #[default]
    Access,
    /// An access by an asynchronous copy.
    Copy,
    /// A subscript of this array, as it is written, which is reached through this variable.
    Index {
        array: String,
        variable: Option<usize>,
    },
    /// With the arguments that its items compare.
    Meeting(Meeting, Vec<Uniform>),
    /// The declaration of the variable with this index.
    Declaration(usize),
    Use(Usage),
    /// An operator, or the name of a function.
    Operator(String),
}

pub struct CallMap {
    pub position: TokenLines,
    pub caller: String,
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
    pub is_ordered_by_sub_groups: bool,
    pub has_narrow_barriers: bool,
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
        SourceLine::of(&file.name, &file.text, place.line)
    }
}
