//! Applies the expectations of one device to what was observed.
//!
//! Only the kind of failure that is expected is forgiven: a crash never passes for a wrong value.

use super::overrides::Expect;
use super::patterns::ListEntry;
use super::{Expectations, Override, baseline};
use crate::common::model::DeviceFacts;
use crate::common::sys;
use kernlit_reports::{Status, TestId, TestResult};
use std::time::Duration;

/// The expectations that hold on one device. Where overrides differ, the last one counts.
pub struct Judge<'a> {
    all: &'a Expectations,
    overrides: Vec<&'a Override>,
}

/// The status that a test is expected to have, and who says so.
struct Expected {
    status: Status,
    source: String,
}

impl<'a> Judge<'a> {
    pub(super) fn new(all: &'a Expectations, facts: &DeviceFacts) -> Self {
        let system = sys::system();
        let holds = |entry: &&Override| entry.on.matches(&system, facts);
        Judge {
            all,
            overrides: all.overrides.iter().filter(holds).collect(),
        }
    }

    /// The last override that covers `id` and sets the key in question.
    fn last(&self, id: &TestId, sets_key: impl Fn(&Override) -> bool) -> Option<&Override> {
        let mut latest_first = self.overrides.iter().rev().copied();
        latest_first.find(|entry| sets_key(entry) && entry.covers(id))
    }

    /// Who puts `id` on a list: one of its lines, or an override that expects `kind`.
    fn listed_by(&self, id: &TestId, list: &[ListEntry], kind: Expect) -> Option<String> {
        if let Some(entry) = list.iter().find(|entry| entry.pattern.matches(id)) {
            return Some(entry.place.clone());
        }
        let entry = self.last(id, |entry| entry.expect.is_some())?;
        (entry.expect == Some(kind)).then(|| entry.source())
    }

    pub fn timeout(&self, id: &TestId) -> Option<Duration> {
        Some(self.last(id, |entry| entry.timeout.is_some())?.timeout?.0)
    }

    pub fn max_local_size(&self, id: &TestId) -> Option<u64> {
        let entry = self.last(id, |entry| entry.max_local_size.is_some())?;
        entry.max_local_size.map(u64::from)
    }

    pub fn reason_to_skip(&self, id: &TestId) -> Option<String> {
        let source = self.listed_by(id, &self.all.skips, Expect::Skip)?;
        Some(format!("skipped by {source}"))
    }

    fn expected(&self, id: &TestId) -> Option<Expected> {
        if let Some(status) = self.all.baseline.status_of(id) {
            let source = "the baseline".into();
            return Some(Expected { status, source });
        }
        let entry = self.last(id, |entry| entry.expect.is_some())?;
        Some(Expected {
            status: entry.expect?.status()?,
            source: entry.source(),
        })
    }

    /// Who says that `id` may pass or fail, if anyone does.
    fn flake_source(&self, id: &TestId) -> Option<String> {
        if let Some(source) = self.listed_by(id, &self.all.flakes, Expect::Flaky) {
            return Some(source);
        }
        let expected = self.expected(id)?;
        (expected.status == Status::Flaky).then_some(expected.source)
    }

    /// Whether a failure is just the one that is expected, so that a retry has no point.
    pub fn foresees(&self, id: &TestId, observed: Status) -> bool {
        self.expected(id)
            .is_some_and(|expected| expected.status == baseline::recorded(observed))
    }

    /// Changes the result of the test `id` from what was observed to what counts.
    pub fn judge(&self, id: &TestId, result: &mut TestResult) {
        match result.status {
            Status::Skip if self.all.fail_on_skip => {
                let message = format!("skipped, which --fail-on-skip forbids: {}", result.message);
                overrule(result, Status::Fail, message);
            }
            Status::Pass => self.judge_pass(id, result),
            status if status.is_failure() => self.judge_failure(id, result),
            _ => {}
        }
        if self.all.deny_warnings
            && matches!(result.status, Status::Pass | Status::Flaky)
            && let Some(warning) = result.warnings.first()
        {
            let message = format!("--deny-warnings forbids this warning: {warning}");
            overrule(result, Status::Error, message);
        }
    }

    fn judge_pass(&self, id: &TestId, result: &mut TestResult) {
        if let Some(Expected { status, source }) = self.expected(id)
            && self.flake_source(id).is_none()
        {
            let message = format!("it passed, but `{status}` is expected by {source}");
            overrule(result, Status::Xpass, message);
        }
    }

    fn judge_failure(&self, id: &TestId, result: &mut TestResult) {
        let observed = result.status;
        let message = &result.message;
        match (self.expected(id), self.flake_source(id)) {
            (Some(Expected { status, source }), _) if status == baseline::recorded(observed) => {
                let message = format!("expected by {source}; {message}");
                overrule(result, Status::Xfail, message);
            }
            // A wrong test file is wrong every time.
            (_, Some(source)) if observed != Status::Error => {
                let message = format!("a flake by {source}; {message}");
                overrule(result, Status::Flaky, message);
            }
            (Some(Expected { status, source }), None) => {
                result.message =
                    format!("{message} (`{status}` is expected by {source}, not `{observed}`)");
            }
            _ => {}
        }
    }
}

fn overrule(result: &mut TestResult, status: Status, message: String) {
    result.observed.get_or_insert(result.status);
    result.status = status;
    result.message = message;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parent::config::expectations::Baseline;
    use Status::*;

    fn verdict(baseline: &str, config: &str, observed: Status) -> Status {
        let overrides = crate::parent::config::ConfigFile::parse(config)
            .unwrap()
            .overrides;
        let expectations = Expectations {
            baseline: Baseline::parse(baseline).unwrap(),
            overrides,
            ..Default::default()
        };
        let mut result = TestResult::default();
        result.status = observed;
        expectations
            .on(&DeviceFacts {
                vendor: "Mesa".into(),
                ..Default::default()
            })
            .judge(&TestId::of_file("a.cl").with_case("one"), &mut result);
        result.status
    }

    #[test]
    fn only_the_expected_kind_of_failure_is_expected() {
        let observed = [Pass, Skip, Fail, Crash, Timeout];
        assert_eq!(
            observed.map(|it| verdict("a.cl::one,Fail", "", it)),
            [Xpass, Skip, Xfail, Crash, Timeout]
        );
        assert_eq!(
            observed.map(|it| verdict("a.cl::one,Crash", "", it)),
            [Xpass, Skip, Fail, Xfail, Timeout]
        );
        assert_eq!(
            observed.map(|it| verdict("", "[[override]]\nexpect = 'fail'", it)),
            [Xpass, Skip, Xfail, Crash, Timeout]
        );
        assert_eq!(
            observed.map(|it| verdict("a.cl::other,Fail", "", it)),
            observed
        );
    }

    #[test]
    fn skips_timeouts_and_foreseen_failures_hold_only_for_their_own_test() {
        let config = "[[override]]\ntests = 'slow'\ntimeout = '7s'\n\
            [[override]]\ntests = 'bad'\nexpect = 'skip'\nreason = 'it hangs'";
        let expectations = Expectations {
            baseline: Baseline::parse("slow.cl,Fail").unwrap(),
            overrides: crate::parent::config::ConfigFile::parse(config)
                .unwrap()
                .overrides,
            ..Default::default()
        };
        let judge = expectations.on(&DeviceFacts::default());
        let ids = ["slow.cl", "bad.cl"].map(TestId::of_file);
        let [slow, bad] = &ids;
        assert_eq!(judge.timeout(slow), Some(Duration::from_secs(7)));
        assert_eq!(
            (judge.timeout(bad), judge.reason_to_skip(slow)),
            (None, None)
        );
        assert!(judge.reason_to_skip(bad).unwrap().contains("it hangs"));
        assert!(judge.foresees(slow, Fail));
        assert!(!judge.foresees(slow, Crash) && !judge.foresees(bad, Fail));
    }

    #[test]
    fn a_flake_may_pass_or_fail_but_its_file_must_be_right() {
        let flaky = "[[override]]\nexpect = 'flaky'";
        assert_eq!(
            [Pass, Fail, Crash, Error].map(|it| verdict("", flaky, it)),
            [Pass, Flaky, Flaky, Error]
        );
        assert_eq!(verdict("a.cl::one,Fail", flaky, Pass), Pass);
    }

    #[test]
    fn an_override_holds_only_for_its_devices_and_tests() {
        assert_eq!(
            verdict(
                "",
                "[[override]]\nexpect = 'fail'\non = { vendor = 'NVIDIA*' }",
                Fail
            ),
            Fail
        );
        assert_eq!(
            verdict("", "[[override]]\nexpect = 'fail'\ntests = 'two'", Fail),
            Fail
        );
        assert_eq!(
            verdict(
                "",
                "[[override]]\nexpect = 'fail'\ntests = 'one'\non = '//Mesa///'",
                Fail
            ),
            Xfail
        );
    }
}
