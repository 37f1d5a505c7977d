//! A test file as the runner sees it: inheritance applied, data not yet expanded.

use super::{Case, CaseSettings, Version};
use crate::diagnostics::{Diagnostic, Span, Spanned};
use regex::Regex;

/// Where a file keeps its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FileKind {
    /// A `.cl` file: in a `/*! ... !*/` comment.
    Source,
    /// A `.program_test` file: it is the header.
    Header,
    /// A bare header whose program is named elsewhere, as with piglit's `-config`.
    HeaderOnly,
}

#[derive(Debug)]
pub struct TestFile {
    /// False for plain source, which is one build test.
    pub has_header: bool,
    /// One for each combination of `matrix` values, so at least one.
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub struct Variant {
    /// Such as ` [T=float] [N=4]`; empty without a matrix.
    pub label: String,
    /// The values that `label` spells out, in the order of the `matrix` keys.
    pub matrix: Vec<MatrixValue>,
    pub config: Config,
    /// None for a build test.
    pub cases: Vec<Case>,
    /// Warnings that concern no single case.
    pub warnings: Vec<Diagnostic>,
}

/// The value that one `matrix` name has in a variant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixValue {
    /// The name that `${NAME}` refers to.
    pub name: String,
    /// The text that stands in its place.
    pub value: String,
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub name: Option<String>,
    pub program: Program,
    pub build_options: String,
    pub include_dirs: Vec<Spanned<String>>,
    pub expect_build_fail: bool,
    pub expect_build_log: Option<Spanned<Regex>>,
    pub device: DeviceNeeds,
    /// What a build test takes, and what cases inherit.
    pub defaults: CaseSettings,
}

impl Config {
    pub fn makes_warnings_errors(&self) -> bool {
        self.build_options.contains("-Werror")
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Program {
    /// The file itself, header and all.
    #[default]
    WholeFile,
    /// The rest of the file, from this offset.
    InlineSource(usize),
    InlineBinary(Span),
    SourceFile(Spanned<String>),
    BinaryFile(Spanned<String>),
    IlFile(Spanned<String>),
}

/// What the whole file asks of a device.
#[derive(Clone, Debug, Default)]
pub struct DeviceNeeds {
    pub clc_version_min: Option<Version>,
    pub clc_version_max: Option<Version>,
    pub platform_regex: Option<Regex>,
    pub device_regex: Option<Regex>,
    pub image_support: bool,
}
