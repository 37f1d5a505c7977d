//! A test file's text, in which a finding's place becomes a line.
//!
//! Most files have no finding, so the bytes are decoded only when a place is asked for.

use crate::common::model::TestSource;
use kernlit_parser::{Source, Span, WrittenCase};
use std::sync::OnceLock;

pub struct TestText<'a> {
    test: &'a TestSource,
    source: OnceLock<Source>,
}

impl<'a> TestText<'a> {
    pub fn new(test: &'a TestSource) -> Self {
        TestText {
            test,
            source: OnceLock::new(),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.test.name
    }

    /// It is empty for a file that is no text. No finding has a place in such a file.
    pub(super) fn source(&self) -> &Source {
        self.source.get_or_init(|| {
            Source::decode(&self.test.bytes).unwrap_or_else(|_| Source::new(String::new()))
        })
    }

    /// The text at `span`.
    pub fn at(&self, span: Span) -> &str {
        self.source().text().get(span.range()).unwrap_or_default()
    }

    pub(super) fn written_case(&self, number: u32) -> WrittenCase {
        kernlit_parser::written_case(self.source(), self.test.kind, number)
    }

    pub(super) fn line(&self, span: Span) -> u32 {
        self.source().line(span.start as usize) as u32
    }
}
