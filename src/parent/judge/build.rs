//! The words for a build that did not end as its test expects.
//!
//! The message quotes the compiler's first error, and the detail holds its log.

use super::{TestText, Words};
use crate::common::model::{BuildProblem, DriverFailure};
use kernlit_reports::text::capped;

const MAX_DETAIL_BYTES: usize = 32 << 10;

pub(super) fn words(problem: &BuildProblem, log: &str, text: &TestText) -> Words {
    let mut words = match problem {
        BuildProblem::DriverFailed(failure) => {
            Words::new(format!("the driver failed during the build: {failure}"))
        }
        BuildProblem::Rejected(failure) => rejected(failure, log, text.name()),
        BuildProblem::IncludesItself(name) => {
            return Words::new(format!(
                "the test includes itself: it has the name of its source, and `{name}` is looked for \
                 in the test's own folder first; rename the test, or name the source by its path in \
                 `sources`"
            ));
        }
        BuildProblem::Accepted => {
            Words::new("the build succeeded, but `expect_build_fail` says that it must fail")
        }
        BuildProblem::MissingInclude(file) => Words::new(format!(
            "the build failed because the included file `{file}` is missing, which does not meet \
             `expect_build_fail`; if that is the test, add `expect_build_log: file not found`"
        )),
        BuildProblem::UnreadableInclude => Words::new(
            "the build failed because the compiler cannot read an included file as source, which \
             does not meet `expect_build_fail`; check its permissions, fetch it if it is a Git LFS \
             pointer, or save that file as UTF-8",
        ),
        BuildProblem::DriverUnable(failure) => Words::new(format!(
            "the driver failed before it could judge the program ({failure}), which does not meet \
             `expect_build_fail`; is the disk of its cache full or read-only?"
        )),
        BuildProblem::NothingBuilds(failure) => Words::new(format!(
            "no program builds with these options ({failure}), which does not meet \
             `expect_build_fail`; if a refused option is the test, match the refusal with \
             `expect_build_log`"
        )),
        BuildProblem::OnlyEchoMatches { span, pattern } => Words::new(format!(
            "the build log does not match `{pattern}`, except where it repeats a file's name or \
             the options"
        ))
        .at(*span, text),
        BuildProblem::OtherLog { span, pattern } => {
            let state = if log.is_empty() {
                "is empty, so it "
            } else {
                ""
            };
            Words::new(format!("the build log {state}does not match `{pattern}`")).at(*span, text)
        }
    };
    if !log.is_empty() {
        let detail = format!("build log:\n{}", log.trim_end());
        words.detail = capped(&detail, MAX_DETAIL_BYTES).into();
    }
    words
}

fn rejected(failure: &DriverFailure, log: &str, file: &str) -> Words {
    let Some(error) = first_error(log) else {
        return Words::new(format!("the build failed: {failure}"));
    };
    Words {
        line: line_named_in(error, file),
        ..Words::new(format!("the build failed: {}", error))
    }
}

/// The first line of a build log that reports an error, or else the first that speaks of one.
pub fn first_error(log: &str) -> Option<&str> {
    let line_with = |word: &str| {
        let mut lines = log.lines().map(str::trim);
        lines.find(|line| line.to_lowercase().contains(word))
    };
    line_with("error: ").or_else(|| line_with("error"))
}

/// The number in `FILE:12:5: ...`. The name must be all of the error's path, since a source in
/// another folder may have the test's file name.
fn line_named_in(error: &str, file: &str) -> Option<u32> {
    let place = error.strip_prefix("error: ").unwrap_or(error);
    let rest = place.strip_prefix(file)?.strip_prefix(':')?;
    rest.split(':').next()?.parse().ok()
}
