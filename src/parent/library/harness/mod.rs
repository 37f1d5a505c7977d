//! Makes each case a test for `cargo test` and `cargo nextest run`.
//!
//! A test passes only if its case was checked and all of it ran. One that checked nothing shows as
//! ignored.

mod libtest;

use crate::parent::client::StopFlag;
use crate::parent::config::Goal;
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use kernlit_reports::{Ending, TestResult, terminal, text};
use libtest::CommandLine;
use libtest_mimic::{Completion, Failed, Trial as Test};
use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

/// All chosen cases are one run, which the first test starts. So they share workers and builds.
struct SharedRun {
    settings: Settings,
    suite: Suite,
    /// By the case's id.
    cases: OnceLock<Result<HashMap<String, CaseResults>, Error>>,
}

/// One case on all devices.
#[derive(Default)]
struct CaseResults {
    results: Vec<TestResult>,
    /// On how many devices it did not run to its end.
    not_run: usize,
}

pub fn run(settings: Result<Settings, Error>) -> ExitCode {
    let line = CommandLine::read();
    match settings.and_then(|settings| tests(settings, &line)) {
        Ok(tests) => libtest_mimic::run(&line.for_tests(&tests), tests).exit_code(),
        Err(error) => {
            // It is unknown which tests there would be, so no filter may hide this one.
            let mut arguments = line.arguments;
            (arguments.filter, arguments.skip) = (None, Vec::new());
            arguments.ignored &= arguments.list;
            let test = Test::test("kernlit", move || Err(error.into()));
            libtest_mimic::run(&arguments, vec![test]).exit_code()
        }
    }
}

fn tests(mut settings: Settings, line: &CommandLine) -> Result<Vec<Test>, Error> {
    let arguments = &line.arguments;
    let mut suite = Suite::load(&settings)?;
    for text in &suite.passed_over {
        anstream::eprint!("{}", terminal::warning(text));
    }
    // libtest counts the tests that its filters leave out, so it is given them all.
    let ids: Vec<String> = suite.cases().map(|case| case.id.to_string()).collect();
    for job in &mut suite.jobs {
        job.cases
            .retain(|case| line.takes(&text::line(&case.id.to_string())));
    }
    suite.jobs.retain(|job| !job.cases.is_empty());
    settings.jobs = arguments.test_threads.unwrap_or(settings.jobs).max(1);
    // nextest would show a test that skips as passed. So when it asks which tests are ignored, they
    // are built and measured against the device's limits.
    let lists_skips = arguments.list && arguments.ignored;
    if lists_skips {
        settings.terms.goal = Goal::FindSkips;
        settings.fail_fast = false;
    }
    let shared = Arc::new(SharedRun {
        settings,
        suite,
        cases: OnceLock::new(),
    });
    let mut tests = Vec::new();
    for id in ids {
        let will_skip = lists_skips && shared.will_skip(&id);
        let (name, shared) = (text::line(&id).into_owned(), shared.clone());
        let test = Test::ignorable_test(name, move || shared.completion(&id));
        tests.push(test.with_ignored_flag(will_skip));
    }
    Ok(tests)
}

impl SharedRun {
    fn run(&self) -> Result<HashMap<String, CaseResults>, Error> {
        let stop = StopFlag::default();
        let mut session = Session::start(&self.settings, &stop)?;
        let finished = session.run(&self.suite, &self.settings, &stop, &mut |_| {})?;
        if let Some(error) = finished.run.errors.first() {
            return Err(Error::usage(error));
        }
        let mut cases: HashMap<String, CaseResults> = HashMap::new();
        for case in self.suite.cases() {
            cases.insert(case.id.to_string(), CaseResults::default());
        }
        for result in finished.run.results {
            let case = cases.entry(result.case_id().into()).or_default();
            case.results.push(result);
        }
        for case in finished.run.not_run_cases {
            cases.entry(case.id).or_default().not_run += 1;
        }
        Ok(cases)
    }

    fn case(&self, id: &str) -> Result<&CaseResults, Failed> {
        let cases = self.cases.get_or_init(|| self.run()).as_ref()?;
        Ok(cases.get(id).ok_or("this case was not selected")?)
    }

    fn will_skip(&self, id: &str) -> bool {
        let ending = self.case(id).map(CaseResults::ending);
        matches!(ending, Ok(Ending::AllSkipped | Ending::NothingToRun))
    }

    fn completion(&self, id: &str) -> Result<Completion, Failed> {
        let case = self.case(id)?;
        match case.ending() {
            Ending::Passed => Ok(Completion::Completed),
            // Once nextest has started a test, it takes anything but a failure for a pass.
            Ending::AllSkipped if std::env::var_os("NEXTEST").is_some() => Err(format!(
                "this case was skipped, which nextest cannot show once it has started a test: {}\n\
                 to have it listed as ignored, name it in an override with `expect = \"skip\"`",
                text::line(&case.results[0].message)
            )
            .into()),
            Ending::AllSkipped | Ending::FailedAsExpected => Ok(Completion::ignored_with(
                text::line(&case.results[0].message),
            )),
            Ending::NothingToRun => Ok(Completion::ignored_with(
                "no size of its sweep passes the filters",
            )),
            Ending::Failed(_) => Err(case.explanation().into()),
            _ => Err("the run stopped before this case was done".into()),
        }
    }
}

impl CaseResults {
    fn ending(&self) -> Ending {
        Ending::of(&self.results, self.not_run)
    }

    /// A line for each device, and then the first failure in full.
    fn explanation(&self) -> String {
        let mut said = String::new();
        for on_one_device in self.results.chunk_by(|a, b| a.device == b.device) {
            said += &terminal::case_line(on_one_device, true);
        }
        if let Some(failure) = self.results.iter().find(|it| it.status.is_failure()) {
            said += &terminal::explanation(failure);
        }
        anstream::adapter::strip_str(&said).to_string()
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
        let mut line = CommandLine::default();
        (line.arguments.list, line.arguments.ignored) = (true, true);
        let tests = tests(Settings::resolve(options, None).unwrap(), &line).unwrap();
        let ignored: Vec<bool> = tests.iter().map(Test::has_ignored_flag).collect();
        assert_eq!(ignored, [false, false, true]);
    }
}
