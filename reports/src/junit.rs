//! Renders a run as JUnit XML, with one suite for each file on each device.
//!
//! Jenkins' schema must accept the XML, whatever the names and logs hold. The `junit-report` crate
//! does not ensure that, so text is made safe before it goes in, and times are mended afterwards.

mod names;

use crate::notices::{self, Weight};
use crate::{Device, NotRun, Run, Status, TestResult, text};
use itertools::Itertools;
use junit_report::{Duration, Report, TestCase, TestSuite};
use names::{DeviceNames, class_name, page_name, unique};
use std::collections::HashSet;
use std::io;

/// The most text in one element.
const MAX_BODY_BYTES: usize = 64 << 10;
/// The most text in a `message` attribute.
const MAX_MESSAGE_BYTES: usize = 1000;

/// The choices that differ between the programs that read the XML.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether each test case names its file. GitLab and GitHub link to a test through that
    /// attribute, but the schema forbids it.
    pub file_attribute: bool,
}

/// What one file came to on one device.
struct FileResults<'a> {
    file: &'a str,
    device: &'a str,
    results: Vec<&'a TestResult>,
    not_run: Vec<&'a NotRun>,
}

/// The whole XML document.
pub fn render(run: &Run, options: Options) -> io::Result<String> {
    let mut report = Report::new();
    let groups = groups(run);
    let device_names = DeviceNames::new(run, groups.iter().map(|group| (group.file, group.device)));
    let mut suite_names = HashSet::new();
    for (index, group) in groups.iter().enumerate() {
        let device = device_names.of(group.file, group.device);
        let name = unique(&format!("{} on {device}", group.file), &mut suite_names);
        // Some dashboards ignore the suite, and would merge the results of different devices.
        let suffix = device_names.are_several(group.file).then_some(&*device);
        let mut suite = test_suite(&name, group, suffix, options);
        let device = run.devices.iter().find(|it| it.name == group.device);
        suite.system_out = Some(body(&suite_facts(device, run, index == 0)));
        report.add_testsuite(suite);
    }
    if !run.is_whole() || run.coverage_shortfall().is_some() {
        report.add_testsuite(suite_of_unfinished(run));
    }
    let mut xml = Vec::new();
    report.write_xml(&mut xml).map_err(io::Error::other)?;
    // The report of a large run takes much memory, and the next step copies the XML.
    drop(report);
    Ok(tidied(&String::from_utf8_lossy(&xml)))
}

/// In the order of the results. The groups without any come last.
fn groups<'a>(run: &'a Run) -> Vec<FileResults<'a>> {
    let of_results = run.results.iter().map(|it| (&it.file, &it.device));
    let of_not_run = run.not_run_cases.iter().map(|it| (&it.file, &it.device));
    let mut results = of_results.clone().zip(&run.results).into_group_map();
    let mut not_run = of_not_run.clone().zip(&run.not_run_cases).into_group_map();
    let group = |key @ (file, device): (&'a String, &'a String)| FileResults {
        file,
        device,
        results: results.remove(&key).unwrap_or_default(),
        not_run: not_run.remove(&key).unwrap_or_default(),
    };
    of_results.chain(of_not_run).unique().map(group).collect()
}

/// `device` is what the name of each case is to end in, if anything.
fn test_suite(
    name: &str,
    group: &FileResults,
    device: Option<&str>,
    options: Options,
) -> TestSuite {
    let class = class_name(group.file);
    let mut suite = TestSuite::new(name);
    suite.package.clone_from(&class);
    let mut taken = HashSet::new();
    let mut case_name = |name: &str| match device {
        Some(device) => unique(&format!("{name} [{device}]"), &mut taken),
        None => unique(&page_name(name), &mut taken),
    };
    let mut cases = Vec::new();
    for result in &group.results {
        cases.push(test_case(result, &case_name(&result.name)));
    }
    for case in &group.not_run {
        cases.push(case_not_run(&case_name(&case.name)));
    }
    for mut case in cases {
        case.classname = Some(class.clone());
        if options.file_attribute {
            case.filepath = Some(text::line(group.file).into());
        }
        suite.add_testcase(case);
    }
    suite
}

fn case_not_run(name: &str) -> TestCase {
    let message = "not run, because the run stopped early";
    let mut case = TestCase::success(name, Duration::ZERO);
    case.result = junit_report::TestResult::SkippedWithCause {
        type_: "not-run".into(),
        message: message.into(),
        cause: Some(message.into()),
    };
    case
}

/// One error that stands for all that the run lacks, since a dashboard shows skips as green.
fn suite_of_unfinished(run: &Run) -> TestSuite {
    let notices = notices::of(run).into_iter();
    let errors = notices.filter(|notice| notice.weight == Weight::Error);
    let signal = run
        .interrupted
        .then(|| "a signal interrupted the run".into());
    let reasons = errors.map(|notice| notice.text).chain(signal).join("\n");
    let (name, kind) = match run.is_whole() {
        true => ("enough is covered", "coverage"),
        false => ("the run is whole", "unfinished"),
    };
    let mut case = TestCase::success(name, Duration::ZERO);
    case.classname = Some("kernlit".into());
    case.result = junit_report::TestResult::Error {
        type_: kind.into(),
        message: attribute(reasons.lines().next().unwrap_or_default()),
        cause: Some(body(&reasons)),
    };
    let mut suite = TestSuite::new("kernlit");
    suite.package = "kernlit".into();
    suite.add_testcase(case);
    suite
}

fn test_case(result: &TestResult, name: &str) -> TestCase {
    let milliseconds = (result.seconds.clamp(0.0, 1e9) * 1e3).round() as i64;
    let mut case = TestCase::success(name, Duration::milliseconds(milliseconds));
    case.result = outcome(result);

    let mut warnings = String::new();
    for warning in &result.warnings {
        warnings += &format!("warning: {warning}\n");
    }
    let error = result.largest_error.as_ref().map(ToString::to_string);
    let error = error.unwrap_or_default();
    // A success has no element of its own that could hold its message and detail.
    let output = if case.is_success() {
        paragraphs(&[&result.message, &result.detail, &error, &warnings])
    } else {
        paragraphs(&[&warnings])
    };
    if !output.is_empty() {
        case.system_out = Some(body(&output));
    }
    if !result.build_log.is_empty() {
        case.system_err = Some(body(&result.build_log));
    }
    case
}

/// JUnit has only four outcomes, so the `type` attribute keeps the exact status.
fn outcome(result: &TestResult) -> junit_report::TestResult {
    use junit_report::TestResult as Outcome;
    let type_ = result.status.name().to_owned();
    let message = attribute(&result.message);
    match result.status {
        Status::Pass | Status::Flaky => Outcome::Success,
        Status::Skip | Status::Xfail => Outcome::SkippedWithCause {
            type_,
            message,
            cause: Some(cause(result)),
        },
        Status::Fail | Status::Xpass => Outcome::Failure {
            type_,
            message,
            cause: Some(cause(result)),
        },
        Status::Error | Status::Crash | Status::Timeout => Outcome::Error {
            type_,
            message,
            cause: Some(cause(result)),
        },
    }
}

/// The full explanation of a result that is no success.
fn cause(result: &TestResult) -> String {
    let headline = format!("{}: {}", result.place(), result.message);
    let repeat = match result.repeat.as_str() {
        "" => String::new(),
        command => format!("to repeat: {command}"),
    };
    body(&paragraphs(&[&headline, &result.detail, &repeat]))
}

/// Joins the parts that hold any text, with an empty line between them.
fn paragraphs(parts: &[&str]) -> String {
    let trimmed = parts.iter().map(|part| part.trim_end());
    trimmed.filter(|part| !part.is_empty()).join("\n\n")
}

/// What a suite's output says about its device and about the run. The run's warnings may be many,
/// so only the first suite has them.
fn suite_facts(device: Option<&Device>, run: &Run, is_first: bool) -> String {
    let mut facts = String::new();
    if let Some(device) = device {
        facts += &format!(
            "device: {}\nplatform: {}\nvendor: {}\ndriver: {}\n",
            device.name, device.platform, device.vendor, device.driver_version
        );
    }
    if let Some(options) = notices::options(run) {
        facts += &format!("{options}\n");
    }
    if is_first {
        for warning in &run.warnings {
            facts += &format!("warning: {warning}\n");
        }
    }
    if run.not_run > 0 {
        let cases = text::counted(run.not_run, "case");
        facts += &format!("The run stopped early: {cases} did not run.\n");
    }
    facts
}

/// Makes `text` fit to be a `message` attribute.
fn attribute(text: &str) -> String {
    text::line(&text::capped(text, MAX_MESSAGE_BYTES)).into_owned()
}

/// Makes `text` fit to be the content of an element. `junit-report` puts it into a CDATA section
/// unchanged, so each `]]>`, which would end that section, is split over two sections.
fn body(text: &str) -> String {
    text::block(&text::capped(text, MAX_BODY_BYTES)).replace("]]>", "]]]]><![CDATA[>")
}

/// Tidies the markup that `junit-report` wrote, and leaves its CDATA sections as they are.
fn tidied(mut xml: &str) -> String {
    let mut tidy = String::with_capacity(xml.len() + 1);
    while !xml.is_empty() {
        let (markup, rest) = split_before(xml, "<![CDATA[");
        let (data, rest) = split_before(rest, "]]>");
        push_markup(&mut tidy, markup);
        tidy += data;
        xml = rest;
    }
    tidy + "\n"
}

/// Splits `text` before the first `marker`, or at its end if it holds none.
fn split_before<'a>(text: &'a str, marker: &str) -> (&'a str, &'a str) {
    text.split_at(text.find(marker).unwrap_or(text.len()))
}

/// Appends `markup`, with each suite and case on a new line and each time rounded. `junit-report`
/// prints 1.118 s as 1.1179999999999999, and the schema allows three decimals.
fn push_markup(xml: &mut String, markup: &str) {
    // A quote within a value is escaped, so each quote here starts or ends an attribute's value.
    let mut is_value = false;
    let mut is_time = false;
    for piece in markup.split_inclusive('"') {
        if is_time && let Ok(seconds) = piece.trim_end_matches('"').parse::<f64>() {
            *xml += &format!("{seconds:.3}\"");
        } else {
            *xml += &piece.replace("><test", ">\n<test");
        }
        is_time = !is_value && piece.ends_with(" time=\"");
        is_value = !is_value;
    }
}
