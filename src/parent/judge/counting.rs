//! The words for why something is left out of the coverage.

use super::{TestText, sanitizer, words};
use crate::common::model::{NotCounted, NotSanitized};

pub fn not_counted(reason: &NotCounted, text: &TestText) -> String {
    match reason {
        NotCounted::Program(NotSanitized::Simulator) => {
            "kernlit does not count on Oclgrind, which would check the counters too".into()
        }
        NotCounted::Program(obstacle) => sanitizer::why_not_instrumented(obstacle, text),
        NotCounted::Stopped(finding) => words(finding, text).message,
        NotCounted::Differs => "a case that passes as it is fails with counters".into(),
    }
}
