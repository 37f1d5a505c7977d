//! A test file as the runner sees it: inheritance applied, data not yet expanded.

use crate::{
    Argument, Array, Contents, Diagnostic, Direction, Expr, LocalSize, Span, Spanned, WorkSpec,
};
use regex::Regex;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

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

/// An OpenCL or OpenCL C version, as ten times the major number plus the minor.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Default,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Version(pub u8);

impl Version {
    /// Reads `12` or `1.2`.
    pub fn parse(text: &str) -> Option<Version> {
        match *text.as_bytes() {
            [major @ b'1'..=b'9', minor @ b'0'..=b'9']
            | [major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9'] => {
                Some(Version((major - b'0') * 10 + minor - b'0'))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

/// The keys that hold for a case as a whole. Lists are shared, since every case may inherit them.
#[derive(Clone, Debug, Default)]
pub struct CaseSettings {
    pub expect_test_fail: bool,
    pub timeout: Option<Duration>,
    pub device_extensions: Arc<[String]>,
    pub platform_extensions: Arc<[String]>,
    pub device_features: Arc<[String]>,
    pub expect_stdout: Arc<[Spanned<String>]>,
    pub tags: Arc<[String]>,
}

#[derive(Debug)]
pub struct Case {
    /// Counts `[test]` sections from 1.
    pub number: u32,
    /// Unique within the variant.
    pub name: String,
    /// The `[test]` line.
    pub span: Span,
    pub settings: CaseSettings,
    /// The size keys of the `[test]` itself, with what it inherits.
    pub work: WorkSpec,
    pub buffers: Vec<NamedBuffer>,
    /// At least one.
    pub launches: Vec<Launch>,
    pub warnings: Vec<Diagnostic>,
}

impl Case {
    /// All data that the case gives its kernels, or all that it expects of them.
    pub fn contents(&self, direction: Direction) -> impl Iterator<Item = &Contents> {
        let arguments = self
            .launches
            .iter()
            .flat_map(|launch| launch.inherited.iter().chain(&launch.arguments));
        let named = self.buffers.iter().filter_map(move |buffer| {
            buffer
                .contents
                .as_ref()
                .filter(|_| direction == Direction::In)
        });
        arguments
            .filter(move |it| it.direction == direction)
            .filter_map(Argument::contents)
            .chain(named)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedBuffer {
    pub name: Spanned<String>,
    pub array: Array,
    /// `None` starts poisoned.
    pub contents: Option<Contents>,
}

#[derive(Debug)]
pub struct Launch {
    /// The `[launch]` line, or else the `[test]` line.
    pub span: Span,
    /// `None` means the program's only kernel.
    pub kernel: Option<Arc<Spanned<String>>>,
    pub work: WorkSpec,
    /// The arguments of the `[test]`. Those in `arguments` replace them.
    pub inherited: Arc<[Argument]>,
    pub arguments: Vec<Argument>,
}

impl Launch {
    pub fn is_swept(&self) -> bool {
        matches!(self.work.local, Some(LocalSize::Sweep(_)))
    }

    /// Every expression in the launch's sizes and arguments.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let sizes = self
            .work
            .size_lists()
            .into_iter()
            .flatten()
            .flat_map(|sizes| sizes.along.iter());
        sizes.chain(
            self.inherited
                .iter()
                .chain(&self.arguments)
                .flat_map(Argument::expressions),
        )
    }
}
