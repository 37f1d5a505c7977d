//! Renders a run as JUnit XML, with one suite for each file on each device.
//!
//! Jenkins' schema must accept the XML, whatever the names and logs hold. The `junit-report` crate
//! does not ensure that, so text is made safe before it goes in, and times are mended afterwards.

use crate::{Device, Run, Status, TestResult, text};
use junit_report::{Duration, Report, TestCase, TestSuite};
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

/// The whole XML document.
pub fn render(run: &Run, options: Options) -> io::Result<String> {
    let mut report = Report::new();
    let mut suite_names = HashSet::new();
    let is_one_suite = |a: &TestResult, b: &TestResult| a.file == b.file && a.device == b.device;
    for results in run.results.chunk_by(is_one_suite) {
        let TestResult { file, device, .. } = &results[0];
        let name = unique(&format!("{file} on {device}"), &mut suite_names);
        report.add_testsuite(test_suite(&name, results, run, options));
    }
    let mut xml = Vec::new();
    report.write_xml(&mut xml).map_err(io::Error::other)?;
    // The report of a large run takes much memory, and the next step copies the XML.
    drop(report);
    Ok(tidied(&String::from_utf8_lossy(&xml)))
}

/// The suite for the `results` of one file on one device.
fn test_suite(name: &str, results: &[TestResult], run: &Run, options: Options) -> TestSuite {
    let TestResult { file, device, .. } = &results[0];
    let class = class_name(file);
    let mut suite = TestSuite::new(name);
    suite.package.clone_from(&class);
    let mut case_names = HashSet::new();
    for result in results {
        let mut case_name = result.name.clone();
        // Some dashboards ignore the suite, and would merge the results of different devices.
        if run.devices.len() > 1 {
            case_name += &format!(" [{device}]");
        }
        let mut case = test_case(result, &unique(&case_name, &mut case_names));
        case.classname = Some(class.clone());
        if options.file_attribute {
            case.filepath = Some(text::line(file).into());
        }
        suite.add_testcase(case);
    }
    if let Some(device) = run.devices.iter().find(|known| known.name == *device) {
        suite.system_out = Some(body(&suite_facts(device, run)));
    }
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
    // A success has no element of its own that could hold its message and detail.
    let output = if case.is_success() {
        paragraphs(&[&result.message, &result.detail, &warnings])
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
    let message = text::line(&text::capped(&result.message, MAX_MESSAGE_BYTES)).into_owned();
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
    let repeat = if result.repeat.is_empty() {
        String::new()
    } else {
        format!("to repeat: {}", result.repeat)
    };
    body(&paragraphs(&[&headline, &result.detail, &repeat]))
}

/// Joins the parts that hold any text, with an empty line between them.
fn paragraphs(parts: &[&str]) -> String {
    let mut kept = Vec::new();
    for part in parts {
        let part = part.trim_end();
        if !part.is_empty() {
            kept.push(part);
        }
    }
    kept.join("\n\n")
}

/// What a suite's output says about its device and about the run.
fn suite_facts(device: &Device, run: &Run) -> String {
    let mut facts = format!(
        "device: {}\nplatform: {}\nvendor: {}\ndriver: {}\n",
        device.name, device.platform, device.vendor, device.driver_version
    );
    if run.not_run > 0 {
        let cases = text::counted(run.not_run, "case");
        facts += &format!("The run stopped early: {cases} did not run.\n");
    }
    facts
}

/// Makes `text` fit to be the content of an element. `junit-report` puts it into a CDATA section
/// unchanged, so each `]]>`, which would end that section, is split over two sections.
fn body(text: &str) -> String {
    text::block(&text::capped(text, MAX_BODY_BYTES)).replace("]]>", "]]]]><![CDATA[>")
}

/// Escapes `name`, and adds a number if the result is `taken`. Escaping can make two names alike,
/// and GitLab would drop all but one of those tests.
fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let mut candidate = text::line(name).into_owned();
    while !taken.insert(candidate.clone()) {
        candidate = format!("{candidate} ({})", taken.len() + 1);
    }
    candidate
}

/// The file's path without its extension, and with dots for slashes. Jenkins splits a class name
/// at its last dot, so the dots within names become underscores.
fn class_name(file: &str) -> String {
    let stem = match file.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains('/') => stem,
        _ => file,
    };
    let mut parts = Vec::new();
    for part in stem.split('/') {
        if !matches!(part, "" | "." | "..") {
            parts.push(part.replace('.', "_"));
        }
    }
    text::line(&parts.join(".")).into()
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
