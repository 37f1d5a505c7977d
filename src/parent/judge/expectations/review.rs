//! Holds the expectations against a finished run, for what no single result can show.
//!
//! A line that matches nothing, or a known failure that no longer runs, changes no verdict. It is
//! named so that it does not pass for a check.

use super::list::List;
use super::names::{Names, on_one_line, piglit_test};
use super::on_device::{DeviceExpectations, observed};
use super::{Expectations, KnownCase};
use kernlit_reports::text::{self, counted, first_few};
use kernlit_reports::{Run, Status, TestId, TestResult};
use std::collections::{HashMap, HashSet};

/// How many lines or tests a warning names.
const MOST_NAMED: usize = 3;

/// How much of the project a run had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    SomeCases,
    /// All cases of each file that it had.
    WholeFiles,
    Everything,
}

impl Expectations {
    /// Whether there is no baseline, list or override.
    pub fn has_no_entries(&self) -> bool {
        !self.names_tests() && self.overrides.entries.is_empty()
    }

    /// Adds the warnings about the expectations to `run`, and judges the lines for whole files.
    /// `on_devices` has the expectations of each of the run's devices.
    pub fn review(
        &self,
        run: &mut Run,
        cases: &[KnownCase],
        on_devices: &[DeviceExpectations],
        extent: Extent,
    ) {
        let by_id: HashMap<String, &TestId> =
            cases.iter().map(|it| (it.id.to_string(), it.id)).collect();
        let id_of = |result: &TestResult| {
            let case = *by_id.get(result.case_id())?;
            let size = result.swept_size.as_ref();
            Some(size.map_or_else(|| case.clone(), |size| case.at_size(size)))
        };
        let mut now_skipped = Vec::new();
        for results in run
            .results
            .chunk_by_mut(|a, b| a.file == b.file && a.device == b.device)
        {
            let mut pairs = run.devices.iter().zip(on_devices);
            let Some((_, on_device)) = pairs.find(|(device, _)| device.name == results[0].device)
            else {
                continue;
            };
            let mut is_whole = extent != Extent::SomeCases;
            for result in results.iter().filter(|it| observed(it) == Status::Skip) {
                let Some(id) = id_of(result) else {
                    continue;
                };
                if on_device.reason_to_skip(&id).is_some() {
                    is_whole = false;
                } else if let Some(source) = on_device.expects_failure(&id, result.whole_file) {
                    now_skipped.push(format!("{id} (expected by {source})"));
                }
            }
            if is_whole {
                on_device.judge_file(results);
            }
        }
        if extent == Extent::Everything {
            run.warnings.extend(self.overrides.unused(cases));
        }
        if extent != Extent::SomeCases && self.names_tests() {
            let ids = run.results.iter().filter_map(id_of);
            let tests = Vec::from_iter(ids.map(|id| Names::of(&id)));
            let unused = self.unused_lines(run, &tests, extent);
            run.warnings.extend(unused);
        }
        if !now_skipped.is_empty() {
            let count = counted(now_skipped.len(), "known failure");
            let some = first_few(&now_skipped, MOST_NAMED);
            run.warnings
                .push(format!("the run skipped {count}: {some}"));
        }
    }

    fn unused_lines(&self, run: &Run, tests: &[Names], extent: Extent) -> Vec<String> {
        let files = Files::of(run);
        let mut warnings = Vec::new();
        for (what, mut lines) in [
            ("the baseline", self.unused_in_baseline(tests)),
            ("the skips", unused_in_list(&self.skips, tests)),
            ("the flakes", unused_in_list(&self.flakes, tests)),
        ] {
            // A line for one of this run's files is surely wrong. Others may serve another suite.
            if extent == Extent::Everything {
                lines.sort_by_cached_key(|line| !files.are_named_by(line.name));
            } else {
                lines.retain(|line| files.are_named_by(line.name));
            }
            if !lines.is_empty() {
                let count = counted(lines.len(), "line");
                let some = first_few(&lines, MOST_NAMED);
                warnings.push(format!("no test matches {count} of {what}: {some}"));
            }
        }
        warnings
    }

    fn unused_in_baseline(&self, tests: &[Names]) -> Vec<UnusedLine<'_>> {
        let mut used = HashSet::new();
        for names in tests {
            used.extend(names.own().chain(&names.piglit_file));
        }
        let listed = self.baseline.entries().map(|(name, _)| name);
        let unused = listed.filter(|name| !used.contains(name));
        unused
            .map(|name| UnusedLine { name, place: None })
            .collect()
    }
}

fn unused_in_list<'a>(list: &'a List, tests: &[Names]) -> Vec<UnusedLine<'a>> {
    let mut used = HashSet::new();
    for names in tests {
        used.extend(list.naming_test(names));
        used.extend(list.naming_file(names));
    }
    let mut unused = Vec::new();
    for (number, entry) in list.entries.iter().enumerate() {
        if !used.contains(&number) {
            unused.push(UnusedLine {
                name: &entry.text,
                place: Some(&entry.place),
            });
        }
    }
    unused
}

struct UnusedLine<'a> {
    name: &'a str,
    place: Option<&'a str>,
}

impl std::fmt::Display for UnusedLine<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`{}`", text::capped(self.name, 200).replace('\n', " "))?;
        match self.place {
            Some(place) => write!(f, " ({place})"),
            None => Ok(()),
        }
    }
}

/// The files of a run, by their paths and by piglit's names.
struct Files(HashSet<String>);

impl Files {
    fn of(run: &Run) -> Self {
        let mut names = HashSet::new();
        for results in run.results.chunk_by(|a, b| a.file == b.file) {
            names.insert(on_one_line(&results[0].file));
            names.extend(piglit_test(&results[0].file));
        }
        Files(names)
    }

    /// Whether `line` is the name of one of the files, and then that of a case.
    fn are_named_by(&self, line: &str) -> bool {
        let mut ends = line.match_indices("::").chain(line.match_indices('@'));
        ends.any(|(end, _)| self.0.contains(&line[..end]))
    }
}
