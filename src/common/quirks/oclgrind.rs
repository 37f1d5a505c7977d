//! The quirks of the Oclgrind simulator.
//!
//! It leaves every status at success, and says what it found only on standard error. So all that
//! it prints there during a case counts as a finding, up to the point where it gives up.

use crate::common::model::{DeviceFacts, Guards, SimulatorChecks, SimulatorReport, SkipReason};
use crate::common::sys::{self, Environment};
use kernlit_parser::{Case, Launch, Variant};
use kernlit_reports::text;
use std::collections::HashSet;

/// Its name for source that it got as a string.
const MAIN_SOURCE: &str = "input.cl";
/// The start of the line with which it abandons a kernel. The next line gives the reason.
const FATAL_ERROR: &str = "OCLGRIND FATAL ERROR";
/// How many kinds of report one case shows.
const MAX_REPORTS: usize = 4;
const MAX_REPORT_BYTES: usize = 16 << 10;

/// Whether the device is Oclgrind's.
pub fn simulates(facts: &DeviceFacts) -> bool {
    facts.platform == "Oclgrind"
}

/// What a worker needs set to see only Oclgrind, with these checks. `None` if it is not installed.
pub fn environment(checks: SimulatorChecks) -> Option<Environment> {
    let mut environment = sys::only_driver(sys::oclgrind_library()?);
    // A check that is off is set too, because the user's own variables could turn it on.
    let switch = |is_on| if is_on { "1" } else { "0" };
    let settings = [
        ("OCLGRIND_DATA_RACES", switch(checks.races)),
        ("OCLGRIND_UNINITIALIZED", switch(checks.uninit)),
        // It reports a race last, so other findings must not use up its allowance first.
        ("OCLGRIND_MAX_ERRORS", "30000"),
        // Its findings must reach standard error, wherever the user's own setting sends them.
        ("OCLGRIND_LOG", sys::STANDARD_ERROR_PATH),
    ];
    environment.extend(settings.map(|(name, value)| (name.into(), value.into())));
    Some(environment)
}

/// It finds overruns itself, and guards would hide them from it.
pub fn guards_on(facts: &DeviceFacts, wanted: Guards) -> Guards {
    if simulates(facts) {
        Guards::Off
    } else {
        wanted
    }
}

/// What to add to the options of the variant's programs, so that all of their code is checked.
///
/// It checks a program only after optimising it. The optimiser puts a constant in place of an unset
/// value, and drops an invalid read whose value is not used. It must stay on for images, whose
/// parameters the simulator would otherwise take for unset.
pub fn option_to_keep_faults(facts: &DeviceFacts, variant: &Variant) -> &'static str {
    let has_image = |case: &Case| {
        let mut arguments = case.launches.iter().flat_map(Launch::all_arguments);
        arguments.any(|argument| case.image_of(argument).is_some() || argument.overlay().is_some())
    };
    if simulates(facts) && !variant.cases.iter().any(has_image) {
        "-cl-opt-disable"
    } else {
        ""
    }
}

/// What to add to the options of a build that kernlit makes for itself during a case.
///
/// A compiler's warning would count as a finding. On other drivers `-w` may outlast the build.
pub fn quiet_build_option(facts: &DeviceFacts) -> &'static str {
    if simulates(facts) { " -w" } else { "" }
}

/// Why the case cannot be judged, if `printed` shows that the simulator gave up on it.
pub fn reason_for_giving_up(printed: &str) -> Option<SkipReason> {
    let error = fatal_error(printed).filter(|error| !error.is_kernels_fault())?;
    let reason = error.reason;
    let mut words = format!("Oclgrind itself gave up, so the kernel was not checked: \"{reason}\"");
    if error.origin.contains("Uninitialized") {
        words += "; --oclgrind=bounds,races leaves out the check that gave up";
    }
    Some(SkipReason(words))
}

/// An error after which the simulator runs no more of a kernel.
struct FatalError<'a> {
    /// Where in the printed text it starts.
    start: usize,
    /// The place in the simulator's own source that raised it.
    origin: &'a str,
    reason: &'a str,
}

impl FatalError<'_> {
    /// Whether the kernel would be wrong on any device, and has not just met a limit of this one.
    fn is_kernels_fault(&self) -> bool {
        match self.reason.strip_prefix("Undefined external function: ") {
            // The names of built-in functions are mangled, or are the compiler's own.
            Some(name) => !name.starts_with('_') && !name.starts_with("llvm."),
            // This is how it speaks of a trap, and of code that was declared unreachable.
            None => self.reason.starts_with("Encountered "),
        }
    }
}

fn fatal_error(printed: &str) -> Option<FatalError<'_>> {
    // A quoted line of the kernel may hold the same words, but is indented.
    let mut starts = printed.match_indices(FATAL_ERROR).map(|(start, _)| start);
    let start = starts.find(|&start| start == 0 || printed[..start].ends_with('\n'))?;
    let mut lines = printed[start..].lines();
    Some(FatalError {
        start,
        origin: lines.next().unwrap_or_default(),
        reason: lines.next().unwrap_or_default(),
    })
}

/// Reads what it found wrong with the kernel during one case of the test `file`.
pub fn read_report(printed: &str, file: &str) -> Option<SimulatorReport> {
    let about_kernel = match fatal_error(printed) {
        None => printed.to_owned(),
        // The first line names only the simulator's source, so the reason is the better headline.
        Some(error) if error.is_kernels_fault() => printed.replace(error.origin, ""),
        // Later reports may come of the work that it left undone.
        Some(error) => printed[..error.start].to_owned(),
    };
    let reports = one_of_each_kind(&about_kernel);
    let first = reports.first()?;
    // A place reads "At line 12 (column 5) of input.cl:".
    let place = first.lines().find_map(place_in).unwrap_or_default();
    let source = place.rsplit_once(" of ").map(|(_, source)| source);
    let shown: Vec<String> = reports.iter().map(|it| without_false_quotes(it)).collect();
    Some(SimulatorReport {
        headline: first.lines().next().unwrap_or_default().into(),
        line: place.split(' ').next().and_then(|line| line.parse().ok()),
        included_file: source
            .map(|source| source.trim_end_matches(':').to_owned())
            .filter(|source| source != MAIN_SOURCE),
        reports: text::capped(&shown.join("\n\n"), MAX_REPORT_BYTES)
            .replace(&format!(" of {MAIN_SOURCE}:"), &format!(" of {file}:")),
    })
}

fn place_in(line: &str) -> Option<&str> {
    line.trim().strip_prefix("At line ")
}

/// One bug is reported for every work-item, so the first report of each kind says it all.
fn one_of_each_kind(mut printed: &str) -> Vec<&str> {
    let mut kinds = HashSet::new();
    let mut reports = Vec::new();
    printed = printed.trim_start();
    while !printed.is_empty() && reports.len() < MAX_REPORTS {
        let (report, rest) = printed.split_at(end_of_report(printed));
        printed = rest.trim_start();
        let report = report.trim_end();
        // Reports of one kind are alike up to their address.
        if kinds.insert(report.split("address").next()) {
            reports.push(report);
        }
    }
    // A race often brings uninitialised values with it, and is their cause.
    reports.sort_by_key(|report| report.starts_with("Uninitialized"));
    reports
}

/// Each report starts at the margin, and its other lines are indented.
fn end_of_report(printed: &str) -> usize {
    let mut ends = printed.match_indices('\n').map(|(at, _)| at);
    let end = ends.find(|at| printed[at + 1..].starts_with(|c: char| !c.is_whitespace()));
    end.unwrap_or(printed.len())
}

/// It quotes a line of the main file even where it names a line of an included one.
fn without_false_quotes(report: &str) -> String {
    let mut kept = Vec::new();
    let mut is_false_quote = false;
    for line in report.lines() {
        if !is_false_quote {
            kept.push(line);
        }
        is_false_quote =
            place_in(line).is_some() && !line.ends_with(&format!(" of {MAIN_SOURCE}:"));
    }
    kept.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_is_no_finding() {
        assert!(read_report(" \n", "a.cl").is_none());
    }

    #[test]
    fn the_cause_comes_first_and_each_kind_once() {
        let read = "Invalid read at address 0x10\n\tAt line 7 (column 1) of input.cl:\n\t  x[9];\n";
        let printed = format!(
            "\nUninitialized value\n\tKernel: k\n\n{read}\n{}",
            read.replace("0x10", "0x14")
        );
        let report = read_report(&printed, "a.cl").unwrap();
        assert_eq!(report.headline, "Invalid read at address 0x10");
        assert_eq!((report.line, report.included_file), (Some(7), None));
        let wanted = format!("{read}\nUninitialized value\n\tKernel: k");
        assert_eq!(report.reports, wanted.replace("input.cl", "a.cl"));
    }

    #[test]
    fn only_what_it_found_before_giving_up_counts() {
        let fatal = "\nOCLGRIND FATAL ERROR (a.cpp:1)\nUnsupported instruction: x\n\tKernel: k\n";
        let printed = format!("{fatal}\nUninitialized value\n");
        assert!(read_report(&printed, "a.cl").is_none());
        let reason = reason_for_giving_up(&printed).unwrap().0;
        assert!(reason.ends_with("\"Unsupported instruction: x\""));
        let report = read_report(&format!("Invalid read\n{printed}"), "a.cl").unwrap();
        assert_eq!(report.reports, "Invalid read");
    }

    #[test]
    fn a_quoted_line_cannot_make_it_give_up() {
        assert!(reason_for_giving_up("Invalid read\n\t  // OCLGRIND FATAL ERROR\n").is_none());
    }

    #[test]
    fn a_line_of_an_included_file_is_named_but_not_quoted() {
        let printed = "Invalid write\n\tAt line 2 (column 1) of ./sum.h:\n\t  [test]\n\tKernel: k";
        let report = read_report(printed, "a.cl").unwrap();
        assert_eq!(report.included_file.as_deref(), Some("./sum.h"));
        assert_eq!(report.reports, printed.replace("\t  [test]\n", ""));
    }
}
