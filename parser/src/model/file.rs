//! A whole test file, its variants and their configuration.
//!
//! A variant is complete by itself: its matrix values are already filled in, so it can be built and
//! run without a look at any other variant.

use super::{Case, CaseSettings, Version};
use crate::diagnostics::{Diagnostic, Span, Spanned};
use regex::Regex;

/// Where a file keeps its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FileKind {
    /// A `.cl` file, whose header is a `/*! ... !*/` comment.
    Source,
    /// A `.program_test` file, which is a header that ends with its program or names it.
    Header,
    /// A bare header whose program is named elsewhere, as with piglit's `-config`.
    HeaderOnly,
}

/// A test file that has no mistakes. [`parse`](crate::parse) makes one.
#[derive(Debug)]
pub struct TestFile {
    /// Where the header's text stands, without any `/*!` and `!*/`. Source without a header only
    /// tests that the program builds.
    pub header: Option<Span>,
    /// One variant for each combination of `matrix` values. There is at least one.
    pub variants: Vec<Variant>,
}

/// A variant is the file as it reads with one value filled in for each `matrix` name.
#[derive(Debug)]
pub struct Variant {
    /// The value of each `matrix` name, in the order of the `matrix` keys.
    pub matrix: Vec<MatrixValue>,
    /// What the `[config]` section says, or the defaults if there is none.
    pub config: Config,
    /// The cases in the file's order. A variant without any only tests that the program builds.
    pub cases: Vec<Case>,
    /// Warnings that concern no single case.
    pub warnings: Vec<Diagnostic>,
    /// Whether some of its types are known only to the source or to an image's file. Those types
    /// and their lists of values are then mere stand-ins, until [`complete`](crate::complete) reads
    /// the variant again.
    pub is_provisional: bool,
}

/// The value that one `matrix` name has in a variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatrixValue {
    pub name: String,
    pub value: String,
}

/// The keys of `[config]`, which say how the program is built and on which devices.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The value of the section's `name` key. Cases do not inherit it.
    pub name: Option<String>,
    pub program: Program,
    /// The files whose text goes before that of the program, in order.
    pub sources: Vec<JoinedSource>,
    /// The names of the types that are taken from the source.
    pub source_types: Vec<Spanned<String>>,
    /// The options for the compiler, as they were written.
    pub build_options: String,
    /// The folders that `#include` searches, relative to the test file.
    pub include_dirs: Vec<Spanned<String>>,
    /// Whether the build must fail. If so, the variant has no cases.
    pub expect_build_fail: bool,
    pub expect_build_log: Option<Spanned<Regex>>,
    /// What a device must offer, or else the file is skipped.
    pub device: DeviceNeeds,
    /// The settings that cases inherit. Without cases, they hold for the test of the build.
    pub defaults: CaseSettings,
}

/// One file that `sources` names.
#[derive(Clone, Debug, PartialEq)]
pub struct JoinedSource {
    /// Its path, relative to the test file.
    pub path: Spanned<String>,
    /// The name after `::`, which picks one of the file's C++ raw strings.
    pub string_name: Option<String>,
}

/// Where a test's program is. Paths are relative to the test file.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Program {
    /// The source is the test file itself, including its header.
    #[default]
    WholeFile,
    /// The source follows a `[program source]` line, from this offset to the end of the file.
    InlineSource(usize),
    /// A binary follows a `[program binary]` line. [`Source::bytes_at`](crate::Source::bytes_at)
    /// gives its bytes.
    InlineBinary(Span),
    SourceFile(Spanned<String>),
    BinaryFile(Spanned<String>),
    IlFile(Spanned<String>),
}

impl Program {
    /// Whether it is OpenCL C, and neither a binary nor SPIR-V.
    pub fn is_source(&self) -> bool {
        matches!(
            self,
            Program::WholeFile | Program::InlineSource(_) | Program::SourceFile(_)
        )
    }
}

/// What the whole file asks of a device.
#[derive(Clone, Debug, Default)]
pub struct DeviceNeeds {
    /// The oldest version of OpenCL C that the program can be built as.
    pub clc_version_min: Option<Version>,
    /// The newest version of OpenCL C that the program can be built as.
    pub clc_version_max: Option<Version>,
    /// A pattern that must be found in the platform's name.
    pub platform_regex: Option<Regex>,
    /// A pattern that must be found in the device's name.
    pub device_regex: Option<Regex>,
    pub image_support: bool,
}
