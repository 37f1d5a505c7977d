//! Applies the expectations of one device to what was observed.
//!
//! Only the kind of failure that is expected is forgiven: a crash never passes for a wrong value.

use super::Expectations;
use super::known::Known;
use super::names::Names;
use crate::common::model::DeviceFacts;
use crate::common::sys;
use crate::parent::config::{Expect, Override};
use kernlit_reports::{Status, TestId, TestResult};
use std::time::Duration;

const BASELINE: &str = "the baseline";

/// The expectations that hold on one device. Where overrides differ, the last one counts.
pub struct DeviceExpectations<'a> {
    all: &'a Expectations,
    /// For each override, whether it is meant for this device.
    is_for_device: Vec<bool>,
}

/// What is expected of a test, and who says so.
struct Foreseen {
    known: Known,
    source: String,
}

/// The status that the test itself had, whatever has been made of it since.
pub(super) fn observed(result: &TestResult) -> Status {
    result.observed.unwrap_or(result.status)
}

/// Whether piglit would report this for the test's file, and for none of its subtests. Only then
/// does a line with piglit's name for the file speak of the test.
pub(super) fn is_of_file(observed: Status, whole_file: bool) -> bool {
    whole_file || matches!(observed, Status::Crash | Status::Timeout)
}

impl<'a> DeviceExpectations<'a> {
    pub(super) fn new(all: &'a Expectations, facts: &DeviceFacts) -> Self {
        let system = sys::system();
        let holds = |entry: &Override| entry.on.matches(&system, facts);
        DeviceExpectations {
            all,
            is_for_device: all.overrides.entries.iter().map(holds).collect(),
        }
    }

    /// The last override that covers `id` and sets the key in question.
    fn last(&self, id: &TestId, sets_key: impl Fn(&Override) -> bool) -> Option<&Override> {
        let overrides = &self.all.overrides;
        let places = overrides.covering(id).into_iter();
        let here = places.filter(|&place| self.is_for_device[place]);
        here.map(|place| &overrides.entries[place])
            .rfind(|entry| sets_key(entry))
    }

    /// The override that has the last word on `id`, if it expects `kind`.
    fn overridden_to(&self, id: &TestId, kind: Expect) -> Option<String> {
        let entry = self.last(id, |entry| entry.expect.is_some())?;
        (entry.expect == Some(kind)).then(|| entry.source())
    }

    /// The names of `id`, unless no line could have one of them.
    fn names(&self, id: &TestId) -> Option<Names> {
        self.all.names_tests().then(|| Names::of(id))
    }

    pub fn timeout(&self, id: &TestId) -> Option<Duration> {
        Some(self.last(id, |entry| entry.timeout.is_some())?.timeout?.0)
    }

    pub fn max_local_size(&self, id: &TestId) -> Option<u64> {
        let entry = self.last(id, |entry| entry.max_local_size.is_some())?;
        entry.max_local_size.map(u64::from)
    }

    pub fn reason_to_skip(&self, id: &TestId) -> Option<String> {
        let line = self
            .names(id)
            .and_then(|names| self.all.skips.place_of(&names, true));
        let source = line
            .map(String::from)
            .or_else(|| self.overridden_to(id, Expect::Skip))?;
        Some(format!("skipped by {source}"))
    }

    fn expected(&self, id: &TestId, is_of_file: bool) -> Option<Foreseen> {
        if let Some(names) = self.names(id)
            && let Some(known) = self.all.baseline.of_test_or_file(&names, is_of_file)
        {
            let source = BASELINE.into();
            return Some(Foreseen { known, source });
        }
        let entry = self.last(id, |entry| entry.expect.is_some())?;
        Some(Foreseen {
            known: entry.expect?.known(),
            source: entry.source(),
        })
    }

    /// Who says that `id` fails, if anyone does.
    pub(super) fn expects_failure(&self, id: &TestId, is_of_file: bool) -> Option<String> {
        let expected = self.expected(id, is_of_file)?;
        expected.known.is_failure().then_some(expected.source)
    }

    /// Whether `id`, or its whole file, is known to fail in any way.
    pub fn has_known_failure(&self, id: &TestId) -> bool {
        self.expects_failure(id, false).is_some() || self.expects_failure(id, true).is_some()
    }

    /// Who says that `id` may pass or fail, if anyone does.
    fn flake_source(&self, id: &TestId, is_of_file: bool) -> Option<String> {
        if let Some(names) = self.names(id)
            && let Some(place) = self.all.flakes.place_of(&names, is_of_file)
        {
            return Some(place.into());
        }
        if let Some(source) = self.overridden_to(id, Expect::Flaky) {
            return Some(source);
        }
        let expected = self.expected(id, is_of_file)?;
        (expected.known == Known::Flake).then_some(expected.source)
    }

    /// Whether a failure is just the one that is expected, so that a retry has no point.
    pub fn foresees(&self, id: &TestId, observed: Status) -> bool {
        let expected = self.expected(id, is_of_file(observed, false));
        expected.is_some_and(|expected| expected.known.foresees(observed))
    }

    /// Changes the result of the test `id` from what was observed to what counts.
    pub fn apply(&self, id: &TestId, result: &mut TestResult) {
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
        if let Some(Foreseen { known, source }) = self.expected(id, false)
            && known.is_failure()
            && self.flake_source(id, false).is_none()
        {
            let message = format!("it passed, but `{known}` is expected by {source}");
            overrule(result, Status::Xpass, message);
        }
    }

    fn judge_failure(&self, id: &TestId, result: &mut TestResult) {
        let observed = result.status;
        let message = &result.message;
        let is_of_file = is_of_file(observed, result.whole_file);
        let expected = self.expected(id, is_of_file);
        match (expected, self.flake_source(id, is_of_file)) {
            (Some(Foreseen { known, source }), _) if known.foresees(observed) => {
                let message = format!("expected by {source}; {message}");
                overrule(result, Status::Xfail, message);
            }
            // A wrong test file is wrong every time.
            (_, Some(source)) if observed != Status::Error => {
                let message = format!("a flake by {source}; {message}");
                overrule(result, Status::Flaky, message);
            }
            (Some(Foreseen { known, source }), None) if known.is_failure() => {
                result.message =
                    format!("{message} (`{known}` is expected by {source}, not `{observed}`)");
            }
            _ => {}
        }
    }

    /// Judges the baseline's line with piglit's name for a file, given all the file's `results`.
    /// If the file did better than the line says, its first pass stands for it.
    pub(super) fn judge_file(&self, results: &mut [TestResult]) {
        let Some(names) = results.first().map(Names::of_result) else {
            return;
        };
        let Some(known) = self.all.baseline.of_file(&names) else {
            return;
        };
        // A failure that is not forgiven is news enough, and a flake proves nothing.
        let is_explained = |result: &TestResult| {
            known.foresees(observed(result))
                || result.status == Status::Flaky
                || (result.status.is_failure() && result.status != Status::Xpass)
        };
        if known.is_failure()
            && !results.iter().any(is_explained)
            && self.all.flakes.naming_file(&names).is_empty()
            && let Some(first) = results.iter_mut().find(|it| it.status == Status::Pass)
        {
            let file = names.piglit_file.unwrap_or_default();
            let message = format!(
                "{BASELINE} expects `{known}` of {file}, but no case of the file ended that way"
            );
            overrule(first, Status::Xpass, message);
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
    use crate::parent::config::ConfigFile;
    use crate::parent::judge::expectations::Baseline;
    use crate::parent::judge::expectations::overrides::Overrides;
    use Status::*;

    fn verdict(baseline: &str, config: &str, observed: Status) -> Status {
        let overrides = ConfigFile::parse(config).unwrap().overrides;
        let expectations = Expectations {
            baseline: Baseline::parse(baseline).unwrap(),
            overrides: Overrides::new(overrides),
            ..Default::default()
        };
        let mut result = TestResult::default();
        result.status = observed;
        expectations
            .on(&DeviceFacts {
                vendor: "Mesa".into(),
                ..Default::default()
            })
            .apply(&TestId::of_file("a.cl").with_case("one"), &mut result);
        result.status
    }

    #[test]
    fn only_the_expected_kind_of_failure_is_expected() {
        let observed = [Pass, Skip, Fail, Crash, Timeout];
        assert_eq!(
            observed.map(|status| verdict("a.cl::one,Fail", "", status)),
            [Xpass, Skip, Xfail, Crash, Timeout]
        );
        assert_eq!(
            observed.map(|status| verdict("a.cl::one,Crash", "", status)),
            [Xpass, Skip, Fail, Xfail, Timeout]
        );
        assert_eq!(
            observed.map(|status| verdict("", "[[override]]\nexpect = 'fail'", status)),
            [Xpass, Skip, Xfail, Crash, Timeout]
        );
        assert_eq!(
            observed.map(|status| verdict("a.cl::other,Fail", "", status)),
            observed
        );
    }

    #[test]
    fn each_of_deqp_runner_s_statuses_has_its_meaning() {
        let observed = [Pass, Fail, Crash, Timeout];
        for (word, verdicts) in [
            ("ExpectedFail", [Xpass, Xfail, Xfail, Timeout]),
            ("Missing", [Xpass, Fail, Crash, Timeout]),
            ("KnownFlake", [Pass, Flaky, Flaky, Flaky]),
            ("Warn", observed),
            ("Skip", observed),
            ("UnexpectedImprovement(Pass)", observed),
            ("UnexpectedImprovement(Fail)", observed),
        ] {
            let line = format!("a.cl::one,{word},0.5");
            assert_eq!(
                observed.map(|status| verdict(&line, "", status)),
                verdicts,
                "{word}"
            );
        }
    }

    #[test]
    fn skips_timeouts_and_foreseen_failures_hold_only_for_their_own_test() {
        let config = "[[override]]\ntests = 'slow'\ntimeout = '7s'\n\
            [[override]]\ntests = 'bad'\nexpect = 'skip'\nreason = 'it hangs'";
        let expectations = Expectations {
            baseline: Baseline::parse("slow.cl,Fail").unwrap(),
            overrides: Overrides::new(ConfigFile::parse(config).unwrap().overrides),
            ..Default::default()
        };
        let on_device = expectations.on(&DeviceFacts::default());
        let ids = ["slow.cl", "bad.cl"].map(TestId::of_file);
        let [slow, bad] = &ids;
        assert_eq!(on_device.timeout(slow), Some(Duration::from_secs(7)));
        assert_eq!(
            (on_device.timeout(bad), on_device.reason_to_skip(slow)),
            (None, None)
        );
        assert!(on_device.reason_to_skip(bad).unwrap().contains("it hangs"));
        assert!(on_device.foresees(slow, Fail));
        assert!(!on_device.foresees(slow, Crash) && !on_device.foresees(bad, Fail));
    }

    #[test]
    fn a_flake_may_pass_or_fail_but_its_file_must_be_right() {
        let flaky = "[[override]]\nexpect = 'flaky'";
        assert_eq!(
            [Pass, Fail, Crash, Error].map(|status| verdict("", flaky, status)),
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
