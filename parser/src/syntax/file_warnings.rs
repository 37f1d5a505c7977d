//! Hands out the warnings that are found before a file's variants are read.
//!
//! A warning about a line of a case goes to that case, so that its own `allow` key can accept it.
//! The others concern every case, and a runner repeats them for each, so only a few are kept.

use super::header::Header;
use super::lines::Section;
use super::section_line::SectionKind;
use crate::diagnostics::{Diagnostic, WarningKind};
use crate::model::Variant;
use std::collections::HashMap;

/// The limit holds for each kind, so that many accepted warnings cannot hide one of another kind.
const MAX_SHARED_OF_A_KIND: usize = 10;

/// The warnings that every variant of a file gets.
pub(crate) struct FileWarnings {
    shared: Vec<Diagnostic>,
    /// Each has the index of its case.
    of_cases: Vec<(usize, Diagnostic)>,
}

impl FileWarnings {
    pub fn new(warnings: Vec<Diagnostic>, sections: &[Section], header: &Header) -> Self {
        let tests = sections.iter().filter(|it| it.kind == SectionKind::Test);
        let case_starts: Vec<u32> = tests.map(|section| section.span.start).collect();
        let mut shared = Vec::new();
        let mut of_cases = Vec::new();
        for warning in warnings {
            let at = warning.span.start;
            let cases_before = case_starts.partition_point(|&start| start <= at);
            if cases_before > 0 && (at as usize) < header.end() {
                of_cases.push((cases_before - 1, warning));
            } else {
                shared.push(warning);
            }
        }
        keep_few(&mut shared);
        FileWarnings { shared, of_cases }
    }

    pub fn add_to(&self, variant: &mut Variant) {
        variant.warnings.extend_from_slice(&self.shared);
        keep_few(&mut variant.warnings);
        for (index, warning) in &self.of_cases {
            variant.cases[*index].warnings.push(warning.clone());
        }
        for case in &mut variant.cases {
            case.warnings.sort_by_key(|warning| warning.span);
        }
    }
}

fn keep_few(warnings: &mut Vec<Diagnostic>) {
    let mut counts: HashMap<Option<WarningKind>, usize> = HashMap::new();
    warnings.retain(|warning| {
        let count = counts.entry(warning.kind).or_default();
        *count += 1;
        *count <= MAX_SHARED_OF_A_KIND
    });
}
