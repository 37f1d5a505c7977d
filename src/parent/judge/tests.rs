use super::*;
use crate::common::model::protocol::Phase;
use crate::common::model::{BuildProblem, DriverFailure, Health, SkipReason, TestSource};
use kernlit_parser::FileKind;
use std::time::Duration;

/// A place on the second line of the file that `judged` uses.
const LINE_TWO: Span = Span { start: 4, end: 7 };

fn judged(observation: &Observation) -> Verdict {
    let test = TestSource {
        name: "a.cl".into(),
        path: "a.cl".into(),
        kind: FileKind::Source,
        bytes: b"one\ntwo\n".into(),
        program: None,
        run_options: String::new(),
        last_options: String::new(),
        keeps_program: false,
    };
    verdict(observation, &TestText::new(&test))
}

fn with_findings(findings: impl IntoIterator<Item = Finding>) -> Observation {
    let mut observation = Observation::default();
    observation.outcome.findings.extend(findings);
    observation
}

fn skipped() -> Finding {
    SkipReason("too large".into()).into()
}

fn timed_out() -> Finding {
    Finding::WorkerFailed(WorkerFailure::TimedOut {
        limit: Duration::from_secs(2),
        phase: Phase::Building,
    })
}

#[test]
fn only_the_lack_of_findings_is_a_pass() {
    assert_eq!(judged(&Observation::default()).status, Status::Pass);
    let unable = Finding::WorkerFailed(WorkerFailure::Unable("no".into()));
    for (finding, status) in [
        (skipped(), Status::Skip),
        (Finding::Refused(LINE_TWO), Status::Skip),
        (Finding::NotLaunched, Status::Error),
        (Finding::mistake(LINE_TWO, "no"), Status::Error),
        (Finding::UnexpectedMatch(LINE_TWO), Status::Fail),
        (timed_out(), Status::Timeout),
        (unable, Status::Crash),
        (Finding::InFlight, Status::Crash),
    ] {
        assert_eq!(judged(&finding.into()).status, status);
    }
}

#[test]
fn a_worker_that_failed_is_not_trusted_again() {
    assert_eq!(Outcome::from(timed_out()).health(), Health::Faulted);
    assert_eq!(Outcome::from(skipped()).health(), Health::Sound);
}

#[test]
fn a_skip_never_hides_a_failure_and_no_finding_is_lost() {
    let findings = [skipped(), timed_out(), Finding::UnexpectedMatch(LINE_TWO)];
    let verdict = judged(&with_findings(findings));
    assert_eq!(verdict.status, Status::Timeout);
    let detail = "too large\n\n\
        a.cl:2: this `arg_out` matches, but `expect_test_fail` says that each must differ";
    let words = Words::new("no answer in 2s while building the program").with_detail(detail);
    assert_eq!(verdict.words, words);
}

#[test]
fn a_failure_that_a_retry_cleared_is_flaky_and_keeps_its_words() {
    let verdict = judged(&Observation {
        passed_on_retry: Some(2),
        stderr: "reset".into(),
        ..timed_out().into()
    });
    assert_eq!(verdict.status, Status::Flaky);
    let message = "passed on retry 2, after a timeout: no answer in 2s while building the program";
    let words = Words::new(message).with_detail("the driver said:\nreset");
    assert_eq!(verdict.words, words);
}

#[test]
fn a_rejected_build_points_at_the_compiler_s_first_error() {
    let rejected = |log: &str| {
        let failure = DriverFailure {
            text: "clBuildProgram gave -11".into(),
            is_refusal: true,
        };
        let (problem, log) = (BuildProblem::Rejected(failure), log.into());
        judged(&Finding::Build { problem, log }.into()).words
    };
    let words = rejected("a.cl:1:1: warning: odd\n  a.cl:7:3: Error: no\n");
    assert_eq!(words.message, "the build failed: a.cl:7:3: Error: no");
    assert_eq!(words.line, Some(7));
    assert_eq!(rejected("b.h:7:3: error: no").line, None);
    let silent = Words::new("the build failed: clBuildProgram gave -11");
    assert_eq!(rejected(""), silent);
}
