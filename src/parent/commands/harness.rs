//! Makes each case a test for `cargo test` and `cargo nextest run`.

use crate::parent::config::Settings;
use crate::parent::error::Error;
use crate::parent::session::{self, Crew, StopFlag};
use crate::parent::suite::Suite;
use kernlit_reports::{Status, TestResult, terminal, text};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

type ResultsByCase = HashMap<String, Vec<TestResult>>;

/// All chosen cases are one run, which the first test starts. So they share workers and builds.
struct Shared {
    settings: Settings,
    suite: Suite,
    results: OnceLock<Result<ResultsByCase, Error>>,
}

pub fn run(settings: Result<Settings, Error>) -> ExitCode {
    let arguments = Arguments::from_args();
    let trials = settings
        .and_then(|settings| trials(settings, &arguments))
        .unwrap_or_else(|error| vec![Trial::test("kernlit", move || Err(error.into()))]);
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn trials(mut settings: Settings, arguments: &Arguments) -> Result<Vec<Trial>, Error> {
    let mut suite = Suite::load(&settings)?;
    let ids: Vec<String> = suite.cases().map(|case| case.id.to_string()).collect();
    for job in &mut suite.jobs {
        let stand_in =
            |id: &str| Trial::test(text::line(id), || Ok(())).with_ignored_flag(arguments.ignored);
        job.cases
            .retain(|case| !arguments.is_filtered_out(&stand_in(&case.id.to_string())));
    }
    suite.jobs.retain(|job| !job.cases.is_empty());
    settings.jobs = arguments.test_threads.unwrap_or(settings.jobs).max(1);
    // nextest has no outcome for a test that finds that it must skip, and would show it as passed.
    // So when it asks which tests are ignored, they are built and checked against the device's limits.
    settings.case.is_dry = arguments.list && arguments.ignored;
    let shared = Arc::new(Shared {
        settings,
        suite,
        results: OnceLock::new(),
    });
    let trial = |id: String| {
        let shared = shared.clone();
        let will_skip = shared.settings.case.is_dry
            && shared
                .results(&id)
                .is_ok_and(|all| all.iter().all(|it| it.status == Status::Skip));
        Trial::ignorable_test(text::line(&id).into_owned(), move || shared.verdict(&id))
            .with_ignored_flag(will_skip)
    };
    Ok(ids.into_iter().map(trial).collect())
}

impl Shared {
    fn run(&self) -> Result<ResultsByCase, Error> {
        let stop = StopFlag::default();
        let finished = session::run(
            &self.suite,
            Crew::start(&self.settings, &stop)?,
            &self.settings,
            &stop,
            &mut |_| {},
        )?;
        let mut by_case = ResultsByCase::new();
        for result in finished.run.results {
            by_case
                .entry(result.case_id().into())
                .or_default()
                .push(result);
        }
        Ok(by_case)
    }

    fn results(&self, id: &str) -> Result<&[TestResult], Failed> {
        Ok(self
            .results
            .get_or_init(|| self.run())
            .as_ref()?
            .get(id)
            .ok_or("the run stopped before this case")?)
    }

    fn verdict(&self, id: &str) -> Result<Completion, Failed> {
        let results = self.results(id)?;
        if let Some(failure) = results.iter().find(|result| result.status.is_failure()) {
            let mut said = String::new();
            for on_one_device in results.chunk_by(|a, b| a.device == b.device) {
                said += &terminal::case_line(on_one_device, true);
            }
            return Err(
                anstream::adapter::strip_str(&(said + &terminal::explanation(failure))).into(),
            );
        }
        let was_checked = results
            .iter()
            .any(|result| matches!(result.status, Status::Pass | Status::Flaky));
        Ok(if was_checked {
            Completion::Completed
        } else {
            Completion::ignored_with(text::line(&results[0].message))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parent::config::RunOptions;

    #[test]
    fn a_case_that_will_skip_is_listed_as_ignored() {
        let mut options = RunOptions::default();
        options.select.paths.push("tests/cl/sizes/fixed.cl".into());
        let arguments = Arguments {
            list: true,
            ignored: true,
            ..Default::default()
        };
        let trials = trials(Settings::resolve(options, None).unwrap(), &arguments).unwrap();
        assert_eq!(
            trials
                .iter()
                .map(Trial::has_ignored_flag)
                .collect::<Vec<_>>(),
            [false, false, true]
        );
    }
}
