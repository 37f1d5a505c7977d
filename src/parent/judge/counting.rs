//! The words for why something is left out of the coverage.

use super::{TestText, sanitizer, words};
use crate::common::model::{NotCounted, NotSanitized};
use kernlit_reports::TestId;

pub fn not_counted(reason: &NotCounted, case: &TestId, text: &TestText) -> String {
    match reason {
        NotCounted::Program(NotSanitized::Simulator) => {
            "kernlit does not count on Oclgrind, which would check the counters too".into()
        }
        NotCounted::Program(obstacle) => sanitizer::why_not_instrumented(obstacle, text),
        NotCounted::Stopped(finding) => words(finding, text).message,
        NotCounted::Differs => format!("{case} passes as it is, but fails with counters"),
    }
}
