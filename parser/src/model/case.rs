//! A case and its launches.

use super::{Argument, Array, Contents, Direction, Expr, LocalSize, WorkSpec};
use crate::diagnostics::{Diagnostic, Span, Spanned};
use std::sync::Arc;
use std::time::Duration;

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
