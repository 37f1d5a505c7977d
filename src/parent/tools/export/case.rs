//! Writes what holds for the case as a whole: what it is, and what it asks of a device and a build.

use super::c_text::{self, braces};
use super::fixed::Need;
use super::writer::CWriter;
use crate::common::model::Guards;
use crate::common::model::transcript::Omission;
use itertools::Itertools;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

const GUARD_BYTES: usize = 4096;
const FEATURE_PREFIX: &str = "__opencl_c_";

const USAGE: &str = "\
Build it with `cc main.c -lOpenCL -lm`, or on macOS with `cc main.c -framework OpenCL`.
The option --list shows the devices, and --device takes one by its number or a part of its name.

Exit code 0: all that the test checks is right.
          1: something is wrong, and the first mismatches are printed.
          2: the case could not run, as without a device or after an error of the driver.
          3: nothing wrong was found, but not all could be checked.";

impl CWriter<'_> {
    /// The comment that `main.c` starts with.
    pub fn heading(&self) -> String {
        let (original, version) = (self.original, env!("CARGO_PKG_VERSION"));
        let mut lines = vec![format!("An OpenCL test: {}.", self.title())];
        lines.push(match original.device {
            Some(device) => format!(
                "kernlit {version} wrote it with {} ({}, driver {}).",
                device.name, device.platform, device.driver_version
            ),
            None => format!("kernlit {version} wrote it without a device."),
        });
        let needs = &original.job.needs;
        for (what, regex) in [
            ("platform", &needs.platform_regex),
            ("device", &needs.device_regex),
        ] {
            let words = |regex| format!("It is meant for a {what} whose name matches `{regex}`.");
            lines.extend(regex.as_ref().map(words));
        }
        lines.push(String::new());
        lines.extend(USAGE.lines().map(String::from));
        let line = |text: &String| {
            format!(" * {}", c_text::comment(text))
                .trim_end()
                .to_owned()
        };
        format!("/*\n{}\n */\n", lines.iter().map(line).join("\n"))
    }

    /// The id, with the varied values if there are any.
    fn title(&self) -> String {
        let (case, trial) = (self.original.case, &self.original.point.trial);
        let names = case.varied_names.iter().flat_map(|names| names.iter());
        let values = trial.iter().flat_map(|trial| &trial.values);
        let at = names
            .zip(values)
            .map(|(name, value)| format!(", at {name} = {value}"));
        format!("{}{}", self.original.id, at.format(""))
    }

    pub fn add_demands(&mut self) {
        let (original, config) = (self.original, self.config());
        let settings = &original.case.settings;
        self.case.set("name", c_text::string(&self.title()));
        if let Some(device) = original.device {
            self.case.set("device", c_text::string(device.name.trim()));
            self.case
                .set("platform", c_text::string(device.platform.trim()));
            self.case
                .set("driver", c_text::string(device.driver_version.trim()));
        }
        let has_images = self.needs.contains(&Need::Images);
        self.need(
            Need::ImageSupport,
            config.device.image_support || has_images,
        );
        self.need(Need::FailingBuild, config.expect_build_fail);
        self.need(Need::FailingCase, settings.expect_test_fail);
        self.strings(
            Need::DeviceExtensions,
            "device_extensions",
            &settings.device_extensions,
        );
        self.strings(
            Need::PlatformExtensions,
            "platform_extensions",
            &settings.platform_extensions,
        );
        let features = settings.device_features.iter().map(|name| {
            let name = name.to_ascii_lowercase();
            format!(
                "{FEATURE_PREFIX}{}",
                name.trim_start_matches(FEATURE_PREFIX)
            )
        });
        self.strings(Need::Features, "features", &Vec::from_iter(features));
        if !self.transcript.stages.is_empty() {
            let lines = settings
                .expect_stdout
                .iter()
                .flat_map(|it| it.value.split('\n'));
            self.strings(
                Need::Printing,
                "expected_lines",
                &Vec::from_iter(lines.map(str::trim)),
            );
            self.add_fills();
        }
        self.add_expected_log();
        for omission in &self.transcript.omissions {
            self.omissions.push(self.in_words(omission));
        }
        self.strings(Need::Omissions, "omissions", &self.omissions.clone());
    }

    fn add_fills(&mut self) {
        let point = self.original.point;
        // One round cannot tell the fill from a value that equals it.
        let rounds = point.rounds.count().max(2);
        let guard = GUARD_BYTES * usize::from(point.guards == Guards::On);
        self.runner_tables += &format!("enum {{ ROUNDS = {rounds}, GUARD_BYTES = {guard} }};\n");
        if self.needs.contains(&Need::Conditions) {
            self.runner_tables +=
                &format!("enum {{ MOST_COUNTERS = {} }};\n", self.counters.max(1));
        }
        let row = |(scalar, fills): &(kernlit_parser::Scalar, Vec<u64>)| {
            let fills = fills.iter().map(|bits| format!("{bits:#x}")).join(", ");
            format!("[{}] = {{{fills}}}", scalar.name().to_uppercase())
        };
        let rows = Vec::from_iter(self.transcript.fills.iter().map(row));
        self.runner_tables +=
            "/* What memory starts with in each round, if the test gives it no values. */\n";
        self.define_in_runner("const uint64_t fills[][4]", &braces(&rows));
        if self.needs.contains(&Need::LocalMemory) {
            let lines = self
                .transcript
                .local_filler
                .trim_start()
                .split_inclusive('\n');
            let text = lines
                .map(|line| format!("\n    {}", c_text::string(line)))
                .join("");
            self.runner_tables += &format!("static const char local_filler[] ={text};\n");
        }
    }

    fn add_expected_log(&mut self) {
        let Some(pattern) = &self.config().expect_build_log else {
            return;
        };
        // A log may quote the sources and the options, which would meet the expectation by itself.
        let files = self
            .files
            .iter()
            .map(|it| String::from_utf8_lossy(&it.bytes));
        let options = self
            .transcript
            .programs
            .iter()
            .map(|it| (&it.options).into());
        let quotable = Vec::from_iter(files.chain(options));
        let is_in_source = |text: &String| quotable.iter().any(|own| own.contains(text));
        match plain_texts(pattern.value.as_str()).filter(|all| !all.iter().any(is_in_source)) {
            Some(texts) => self.strings(Need::ExpectedLog, "expected_log", &texts),
            None => self.omissions.push(format!(
                "the `expect_build_log` at {}, which is no plain text or is also in the sources or the options",
                self.place(pattern.span)
            )),
        }
    }

    fn in_words(&self, omission: &Omission) -> String {
        let (before, span, after) = match *omission {
            Omission::Pending(span) => ("the output at", span, ", whose values are still `?`"),
            Omission::Condition(span) => ("the `check` at", span, ", of which C has no form"),
            Omission::WriteOnly(span) => (
                "whether the kernel reads the write-only buffer at",
                span,
                "; `allow: flags` accepts that",
            ),
            Omission::ImageFlag(span) => ("the flag at", span, ", which its parameter breaks"),
            Omission::SharedOverlay(span) => (
                "the image at",
                span,
                ", whose bytes the launch also reaches in another way",
            ),
            Omission::ReferenceWithVariables(span) => (
                "the reference at",
                span,
                ", which shares the program's variables with the tested kernel",
            ),
            Omission::Unsteady => {
                return "formulas that read what differs from one run to the next".into();
            }
        };
        format!("{before} {}{after}", self.place(span))
    }
}

/// The texts that `pattern` matches, if it matches nothing else, and does so anywhere in a line.
fn plain_texts(pattern: &str) -> Option<Vec<String>> {
    let parsed: Hir = regex_syntax::parse(pattern).ok()?;
    let found = Extractor::new().extract(&parsed);
    let has_anchor = !parsed.properties().look_set().is_empty();
    if !found.is_exact() || has_anchor || *parsed.kind() == HirKind::Empty {
        return None;
    }
    let texts = found
        .literals()?
        .iter()
        .map(|it| String::from_utf8(it.as_bytes().into()).ok());
    texts
        .collect::<Option<Vec<_>>>()
        .filter(|all| !all.is_empty())
}

#[test]
fn only_a_pattern_of_plain_texts_is_searched_for() {
    assert_eq!(
        plain_texts(r"read-only|no\.").unwrap(),
        ["read-only", "no."]
    );
    for pattern in ["a.*b", "^error", r"\d+"] {
        assert_eq!(plain_texts(pattern), None, "{pattern}");
    }
}
