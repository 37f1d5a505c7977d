//! Renders a run as JUnit XML that Jenkins' schema accepts, whatever the names and logs hold.

use crate::{Device, Run, Status, TestResult, text};
use junit_report::{Duration, Report, TestCase, TestSuite};
use std::collections::HashSet;
use std::io;

/// The most text in one element.
const MAX_BODY_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// GitLab and GitHub link to a test through this attribute, but the schema forbids it.
    pub file_attribute: bool,
}

pub fn render(run: &Run, options: Options) -> io::Result<String> {
    let mut report = Report::new();
    let mut suite_names = HashSet::new();
    for results in run
        .results
        .chunk_by(|a, b| a.file == b.file && a.device == b.device)
    {
        let TestResult { file, device, .. } = &results[0];
        let mut suite = TestSuite::new(&unique(&format!("{file} on {device}"), &mut suite_names));
        let class = class_name(file);
        suite.package.clone_from(&class);
        let mut names = HashSet::new();
        for result in results {
            // Dashboards that ignore the suite would merge the devices' results otherwise.
            let name = if run.devices.len() > 1 {
                format!("{} [{device}]", result.name)
            } else {
                result.name.clone()
            };
            let mut case = test_case(result, &unique(&name, &mut names));
            case.classname = Some(class.clone());
            case.filepath = options.file_attribute.then(|| text::line(file).into());
            suite.add_testcase(case);
        }
        suite.system_out = run
            .devices
            .iter()
            .find(|it| it.name == *device)
            .map(|it| body(&facts(it, run)));
        report.add_testsuite(suite);
    }
    let mut xml = Vec::new();
    report.write_xml(&mut xml).map_err(io::Error::other)?;
    drop(report);
    Ok(with_short_times(&String::from_utf8_lossy(&xml)))
}

fn test_case(result: &TestResult, name: &str) -> TestCase {
    use junit_report::TestResult as Element;
    let mut case = TestCase::success(
        name,
        Duration::milliseconds((result.seconds.clamp(0.0, 1e9) * 1e3).round() as i64),
    );
    let (type_, message) = (
        result.status.name().to_owned(),
        text::line(&text::capped(&result.message, 1000)).into_owned(),
    );
    let repeat = if result.repeat.is_empty() {
        String::new()
    } else {
        format!("to repeat: {}", result.repeat)
    };
    let cause = || {
        Some(body(&paragraphs([
            &*format!("{}: {}", result.place(), result.message),
            &result.detail,
            &repeat,
        ])))
    };
    case.result = match result.status {
        Status::Pass | Status::Flaky => Element::Success,
        Status::Skip | Status::Xfail => Element::SkippedWithCause {
            type_,
            message,
            cause: cause(),
        },
        Status::Fail | Status::Xpass => Element::Failure {
            type_,
            message,
            cause: cause(),
        },
        Status::Error | Status::Crash | Status::Timeout => Element::Error {
            type_,
            message,
            cause: cause(),
        },
    };
    let said = if case.is_success() {
        paragraphs([&result.message, &result.detail].map(String::as_str))
    } else {
        String::new()
    };
    let warnings: String = result
        .warnings
        .iter()
        .map(|warning| format!("warning: {warning}\n"))
        .collect();
    let non_empty = |text: &str| (!text.is_empty()).then(|| body(text));
    case.system_out = non_empty(&paragraphs([&said, &warnings].map(String::as_str)));
    case.system_err = non_empty(&result.build_log);
    case
}

fn paragraphs<const N: usize>(parts: [&str; N]) -> String {
    parts
        .map(str::trim_end)
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn facts(device: &Device, run: &Run) -> String {
    let Device {
        name,
        platform,
        vendor,
        driver_version,
        ..
    } = device;
    let mut facts = format!(
        "device: {name}\nplatform: {platform}\nvendor: {vendor}\ndriver: {driver_version}\n"
    );
    if run.not_run > 0 {
        facts += &format!(
            "The run stopped early: {} did not run.\n",
            text::counted(run.not_run, "case")
        );
    }
    facts
}

/// junit-report puts a body into CDATA as it is.
fn body(text: &str) -> String {
    text::block(&text::capped(text, MAX_BODY_BYTES)).replace("]]>", "]]]]><![CDATA[>")
}

/// Escaping can make two names alike, and GitLab drops all but one of those.
fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let name = text::line(name);
    let mut candidate = name.to_string();
    while !taken.insert(candidate.clone()) {
        candidate = format!("{candidate} ({})", taken.len() + 1);
    }
    candidate
}

/// The dotted path. Jenkins splits it at the last dot, so the file's own dots must go.
fn class_name(file: &str) -> String {
    let stem = file
        .rsplit_once('.')
        .filter(|(_, extension)| !extension.contains('/'))
        .map_or(file, |(stem, _)| stem);
    let parts = stem
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | ".."));
    text::line(
        &parts
            .map(|part| part.replace('.', "_"))
            .collect::<Vec<_>>()
            .join("."),
    )
    .into()
}

/// junit-report prints 1.118 s as 1.1179999999999999, and the schema allows three decimals.
fn with_short_times(mut xml: &str) -> String {
    const TIME: &str = " time=\"";
    let mut short = String::with_capacity(xml.len() + 1);
    while !xml.is_empty() {
        let (markup, rest) = xml.split_at(xml.find("<![CDATA[").unwrap_or(xml.len()));
        let (data, rest) = rest.split_at(rest.find("]]>").unwrap_or(rest.len()));
        // Values have their quotes escaped, so each odd piece is a value and each even one ends in its name.
        let mut is_time = false;
        for (index, piece) in markup.split_inclusive('"').enumerate() {
            match piece.trim_end_matches('"').parse::<f64>() {
                Ok(seconds) if is_time => short += &format!("{seconds:.3}\""),
                _ => short += &piece.replace("><test", ">\n<test"),
            }
            is_time = index % 2 == 0 && piece.ends_with(TIME);
        }
        short += data;
        xml = rest;
    }
    short + "\n"
}
