//! Writes down a run's failures as a baseline.
//!
//! A line changes only if the run shows it to be wrong, so a run of some tests loses nothing that
//! is known of the others. A skip and a flake show nothing.

use super::baseline::{Baseline, Entry, Line};
use super::known::Known;
use super::names::Names;
use super::on_device::{is_of_file, observed};
use kernlit_reports::{Run, Status};
use std::collections::HashMap;

/// How one test came out, on the device where it did worst.
struct WorstResult {
    names: Names,
    observed: Status,
    /// Whether piglit would report the failure for the file, and for none of its subtests.
    is_of_file: bool,
    is_xpass: bool,
    /// Whether it is a size of a sweep whose other sizes were not all run.
    is_of_partial_sweep: bool,
}

impl Baseline {
    /// This baseline with the lines of the tests in `run` brought up to date. All other lines stay
    /// where they are, and new failures come last. A flake is left out, since it may pass next.
    pub fn updated_by(&self, run: &Run) -> Baseline {
        let tests = seen_in(run);
        let mut by_name: HashMap<&String, Vec<&WorstResult>> = HashMap::new();
        let mut by_file: HashMap<&String, Vec<&WorstResult>> = HashMap::new();
        for seen in &tests {
            for name in seen.names.own() {
                by_name.entry(name).or_default().push(seen);
            }
            if let Some(file) = &seen.names.piglit_file {
                by_file.entry(file).or_default().push(seen);
            }
        }
        let mut updated = Baseline::default();
        for line in &self.lines {
            let Some(entry) = &line.entry else {
                updated.push(line.clone());
                continue;
            };
            let named = by_name.get(&entry.name);
            if let Some(tests) = named.filter(|tests| is_disproved(entry, tests)) {
                if let Some(failure) = common_failure(tests) {
                    updated.push(Line::new(&entry.name, failure));
                }
            } else if !by_file
                .get(&entry.name)
                .is_some_and(|tests| self.is_mended(entry, tests))
            {
                updated.push(line.clone());
            }
        }
        for seen in &tests {
            if let Some(failure) = Known::of_failure(seen.observed)
                && !updated.foresees(seen)
            {
                updated.push(Line::new(&seen.names.id, failure));
            }
        }
        updated
    }

    fn foresees(&self, seen: &WorstResult) -> bool {
        let known = self.of_test_or_file(&seen.names, seen.is_of_file);
        known.is_some_and(|known| known == Known::Flake || known.foresees(seen.observed))
    }

    /// Whether the line for a whole file is out of date, although `tests` may be only a part of it.
    fn is_mended(&self, file: &Entry, tests: &[&WorstResult]) -> bool {
        if !file.known.is_failure() || tests.iter().any(|test| test.observed != Status::Pass) {
            return false;
        }
        let listed = tests.iter().filter(|it| self.of_test(&it.names).is_some());
        // A pass without a line of its own is unexpected only if the whole file ran.
        let unexpected = tests.iter().filter(|test| test.is_xpass).count();
        let listed = listed.count();
        let subtests = self.count_starting_with(&format!("{}@", file.name));
        unexpected > listed || (file.known == Known::Fail && listed > 0 && listed >= subtests)
    }
}

/// Whether `entry` is wrong about any of the `tests` that it names. The line of a swept case is also
/// about the sizes that were left out, so only a whole sweep can disprove it.
fn is_disproved(entry: &Entry, tests: &[&WorstResult]) -> bool {
    let lacks_sizes = |seen: &&WorstResult| seen.is_of_partial_sweep && seen.names.id != entry.name;
    let holds = |seen: &&WorstResult| match entry.known {
        Known::Flake => true,
        Known::Nothing => seen.observed == Status::Pass,
        known => known.foresees(seen.observed),
    };
    !tests.iter().any(lacks_sizes) && !tests.iter().all(holds)
}

/// The way in which all of `tests` failed, if there is one.
fn common_failure(tests: &[&WorstResult]) -> Option<Known> {
    let failure = Known::of_failure(tests.first()?.observed)?;
    let is_common = tests.iter().all(|seen| failure.foresees(seen.observed));
    is_common.then_some(failure)
}

/// The tests that passed or failed in `run`, in the order of their ids.
fn seen_in(run: &Run) -> Vec<WorstResult> {
    let mut all = Vec::new();
    for result in &run.results {
        let observed = observed(result);
        if result.status == Status::Flaky || matches!(observed, Status::Skip | Status::Flaky) {
            continue;
        }
        all.push(WorstResult {
            names: Names::of_result(result),
            observed,
            is_of_file: is_of_file(observed, result.whole_file),
            is_xpass: result.status == Status::Xpass,
            is_of_partial_sweep: result.partial_sweep,
        });
    }
    // The sort is stable, so each id keeps the first of its worst results.
    all.sort_by(|a, b| (&a.names.id, b.observed).cmp(&(&b.names.id, a.observed)));
    all.dedup_by(|later, first| later.names.id == first.names.id);
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::*;
    use kernlit_reports::TestResult;

    const FILE: &str = "tests/cl/program/execute/a.cl";

    /// `before`, updated by a run in which these cases of one file had these statuses.
    fn updated(before: &str, cases: &[(&str, Status)]) -> String {
        let mut run = Run::default();
        for (case, status) in cases {
            let mut result = TestResult::default();
            result.file = FILE.into();
            result.id = format!("{FILE}::{case}");
            result.swept_size = case.split_once("local=").map(|it| it.1.replace(']', ""));
            result.status = *status;
            result.observed = (*status == Xpass).then_some(Pass);
            run.results.push(result);
        }
        let before = Baseline::parse(&before.replace("A::", &format!("{FILE}::"))).unwrap();
        let after = before.updated_by(&run).to_string();
        assert!(Baseline::parse(&after).is_ok(), "{after}");
        after.replace(FILE, "A")
    }

    #[test]
    fn only_the_lines_that_the_run_disproves_change() {
        let before = "# why\nA::same,Fail,0.5\n\nA::mended,Fail\nA::worse,Fail\nA::absent,Crash\n\
            A::skipped,Fail\nA::flaky,Fail\nA::broke,Pass\n";
        let run = [
            ("same", Error),
            ("mended", Xpass),
            ("worse", Crash),
            ("skipped", Skip),
            ("flaky", Flaky),
            ("broke", Fail),
            ("new", Timeout),
            ("good", Pass),
        ];
        let after = "# why\nA::same,Fail,0.5\n\nA::worse,Crash\nA::absent,Crash\n\
            A::skipped,Fail\nA::flaky,Fail\nA::broke,Fail\nA::new,Timeout\n";
        assert_eq!(updated(before, &run), after);
    }

    #[test]
    fn the_worst_device_counts_and_a_sweep_that_differs_gets_a_line_for_each_size() {
        let devices = [("x", Fail), ("x", Crash), ("x", Pass)];
        assert_eq!(updated("", &devices), "A::x,Crash\n");
        let sizes = |second| [("x [local=1]", Fail), ("x [local=2]", second)];
        assert_eq!(updated("A::x,Fail", &sizes(Fail)), "A::x,Fail\n");
        assert_eq!(updated("A::x,Fail", &sizes(Xpass)), "A::x [local=1],Fail\n");
    }

    #[test]
    fn piglit_s_line_for_a_file_goes_with_the_last_of_its_failures() {
        let [file, x, y] = ["", "@x", "@y"].map(|end| format!("program@execute@a{end},Fail\n"));
        let all = format!("{file}{x}{y}");
        assert_eq!(updated(&all, &[("x", Fail), ("y", Fail), ("z", Pass)]), all);
        assert_eq!(updated(&all, &[("z", Pass)]), all);
        assert_eq!(updated(&all, &[("x", Xpass)]), format!("{file}{y}"));
        assert_eq!(updated(&all, &[("x", Xpass), ("y", Xpass)]), "");
        let crash = "program@execute@a,Crash\n";
        assert_eq!(updated(crash, &[("x", Pass), ("y", Crash)]), crash);
        assert_eq!(updated(crash, &[("x", Pass)]), crash);
        assert_eq!(updated(crash, &[("x", Xpass), ("y", Pass)]), "");
    }
}
