//! Turns what was observed into a verdict, by the baseline, the lists and the overrides.

mod baseline;
mod overrides;
mod patterns;

pub use baseline::Baseline;
pub use overrides::Override;
pub use patterns::read_patterns;

use crate::common::model::DeviceFacts;
use crate::common::sys;
use kernlit_reports::{Run, Status, TestResult};
use overrides::Expect;
use patterns::Listed;
use std::time::Duration;

#[derive(Debug, Default)]
pub struct Expectations {
    pub baseline: Baseline,
    pub skips: Vec<Listed>,
    pub flakes: Vec<Listed>,
    pub overrides: Vec<Override>,
    pub deny_warnings: bool,
    pub fail_on_skip: bool,
}

impl Expectations {
    pub fn on(&self, facts: &DeviceFacts) -> Judge<'_> {
        let system = sys::system();
        Judge {
            all: self,
            overrides: self
                .overrides
                .iter()
                .filter(|it| it.on.matches(&system, facts))
                .collect(),
        }
    }

    /// Entries that name no test of `run`. They are stale only if that was a full run.
    pub fn unused(&self, run: &Run) -> Vec<String> {
        // Which sizes a sweep has depends on the device, so an entry for one size may serve elsewhere.
        let is_stale = |it: &Override| {
            it.tests
                .as_ref()
                .is_some_and(|tests| !tests.0.as_str().contains("local="))
                && !run.results.iter().any(|result| it.covers(&result.id))
        };
        let stale = self
            .overrides
            .iter()
            .zip(1..)
            .filter(|(it, _)| is_stale(it));
        let overrides = stale.filter_map(|(it, number)| {
            Some(format!(
                "[[override]] {number} matches no test: tests = '{}'",
                it.tests.as_ref()?.0
            ))
        });
        overrides.chain(self.baseline.unused(run)).collect()
    }
}

/// The expectations that hold on one device. Where overrides differ, the last one counts.
pub struct Judge<'a> {
    all: &'a Expectations,
    overrides: Vec<&'a Override>,
}

struct Expected {
    status: Status,
    source: String,
}

impl Judge<'_> {
    fn last<T>(&self, id: &str, field: impl Fn(&Override) -> Option<T>) -> Option<T> {
        self.overrides
            .iter()
            .rev()
            .find_map(|it| field(it).filter(|_| it.covers(id)))
    }

    fn overridden(&self, id: &str) -> Option<(Expect, String)> {
        self.last(id, |it| Some((it.expect?, it.source())))
    }

    fn listed(&self, id: &str, list: &[Listed], kind: Expect) -> Option<String> {
        let by_override = || {
            self.overridden(id)
                .filter(|(expect, _)| *expect == kind)
                .map(|(_, source)| source)
        };
        list.iter()
            .find(|entry| entry.pattern.is_match(id))
            .map(|entry| entry.place.clone())
            .or_else(by_override)
    }

    pub fn timeout(&self, id: &str) -> Option<Duration> {
        self.last(id, |it| it.timeout.map(|timeout| timeout.0))
    }

    pub fn max_local_size(&self, id: &str) -> Option<u64> {
        self.last(id, |it| it.max_local_size.map(u64::from))
    }

    pub fn reason_to_skip(&self, id: &str) -> Option<String> {
        self.listed(id, &self.all.skips, Expect::Skip)
            .map(|source| format!("skipped by {source}"))
    }

    fn expected(&self, id: &str) -> Option<Expected> {
        let by_baseline = self.all.baseline.status_of(id).map(|status| Expected {
            status,
            source: "the baseline".into(),
        });
        by_baseline.or_else(|| {
            let (expect, source) = self.overridden(id)?;
            Some(Expected {
                status: expect.status()?,
                source,
            })
        })
    }

    /// Whether a failure is just the one that is expected, so that a retry has no point.
    pub fn foresees(&self, id: &str, observed: Status) -> bool {
        self.expected(id)
            .is_some_and(|expected| expected.status == baseline::recorded(observed))
    }

    pub fn judge(&self, result: &mut TestResult) {
        let observed = result.status;
        let overrule = |result: &mut TestResult, status: Status, message: String| {
            (result.status, result.observed, result.message) = (status, Some(observed), message);
        };
        if observed == Status::Skip {
            if self.all.fail_on_skip {
                overrule(
                    result,
                    Status::Fail,
                    format!("skipped, which --fail-on-skip forbids: {}", result.message),
                );
            }
            return;
        }
        let expected = self.expected(&result.id);
        let flake = self.listed(&result.id, &self.all.flakes, Expect::Flaky);
        let flake = flake.or_else(|| {
            expected
                .as_ref()
                .filter(|it| it.status == Status::Flaky)
                .map(|it| it.source.clone())
        });
        let message = &result.message;
        match (expected, flake) {
            (Some(Expected { source, .. }), _)
                if observed.is_failure() && self.foresees(&result.id, observed) =>
            {
                overrule(
                    result,
                    Status::Xfail,
                    format!("expected by {source}; {message}"),
                );
            }
            // A wrong test file is wrong every time.
            (_, Some(source)) if observed.is_failure() && observed != Status::Error => overrule(
                result,
                Status::Flaky,
                format!("a flake by {source}; {message}"),
            ),
            (Some(Expected { status, source }), None) if observed == Status::Pass => overrule(
                result,
                Status::Xpass,
                format!("it passed, but `{status}` is expected by {source}"),
            ),
            (Some(Expected { status, source }), None) if observed.is_failure() => {
                result.message =
                    format!("{message} (`{status}` is expected by {source}, not `{observed}`)")
            }
            _ => {}
        }
        if let Some(warning) = result.warnings.first().filter(|_| {
            self.all.deny_warnings && matches!(result.status, Status::Pass | Status::Flaky)
        }) {
            overrule(
                result,
                Status::Error,
                format!("--deny-warnings forbids this warning: {warning}"),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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
        (result.id, result.status) = ("a.cl::one".into(), observed);
        expectations
            .on(&DeviceFacts {
                vendor: "Mesa".into(),
                ..Default::default()
            })
            .judge(&mut result);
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
