//! The words for what the Oclgrind simulator found.
//!
//! Its own reports are quoted, since they name the work-items and the addresses.

use super::{TestText, Words};
use crate::common::model::SimulatorReport;

pub(super) fn words(report: &SimulatorReport, text: &TestText) -> Words {
    let mut words = Words::new(format!("Oclgrind: {}", report.headline));
    if let Some(line) = report.line {
        let file = report.included_file.as_deref();
        words.message += &format!(", at line {line} of {}", file.unwrap_or(text.name()));
        words.line = file.is_none().then_some(line);
    }
    words.with_detail(&report.reports)
}
