//! The reports of a command that failed before it had results.
//!
//! They carry the error, so that no dashboard publishes the last run's results as this one's. The
//! command line or the configuration may be what is wrong, so both are read as far as they go, and
//! nothing is replaced but an earlier report of the same format.

use super::outputs::{Format, Output};
use super::{publish, report};
use crate::common::sys::files::{self, Identity};
use crate::parent::config::ConfigFile;
use kernlit_reports::Run;
use std::ffi::OsString;
use std::path::PathBuf;

/// What a command line says about files.
#[derive(Default)]
struct Asked {
    outputs: Vec<Output>,
    config: Option<PathBuf>,
    /// Whether the reports of the configuration are not wanted.
    is_one_off: bool,
    /// Every other word and value. Each may be a file that the command was to read.
    others: Vec<PathBuf>,
}

/// Writes `run` to each report that the command line `words` asks for.
pub fn report(words: &[OsString], run: &Run) {
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let Some(at) = words.iter().skip(1).position(|word| !is_flag(word)) else {
        return;
    };
    let (command, arguments) = (&words[at + 1], &words[1..]);
    let is_merge = command == "report";
    let has_configured_reports = command == "run" || command == "compare" || command == "selftest";
    if !(is_merge || has_configured_reports || command == "fuzz") {
        return;
    }
    let mut asked = Asked::by(arguments);
    if has_configured_reports && !asked.is_one_off {
        let configured = ConfigFile::reports_despite_mistakes(asked.config.as_deref());
        let is_named = |output: &Output| asked.outputs.iter().any(|it| it.format == output.format);
        let unnamed = Vec::from_iter(publish::reports_of(&configured).filter(|own| !is_named(own)));
        asked.outputs.extend(unnamed);
    }
    let read = asked.others.iter().chain(&asked.config);
    let read: Vec<Identity> = read.map(|path| Identity::of(path)).collect();
    for output in asked.outputs {
        let is_input = read.contains(&Identity::of(&output.path))
            || (is_merge && report::unmerged_run_at(&output).is_some());
        if output.owns_standard_output {
            // A script that reads it gets the error in the form that it expects.
            let _ = publish::write_report(&output, run);
        } else if !is_input && is_free(&output) {
            publish::replace_old_report(&output, run);
        }
    }
}

/// Whether there is nothing to lose at the output's path.
fn is_free(output: &Output) -> bool {
    let is_empty = output.path.metadata().map_or(true, |file| file.len() == 0);
    output.problem_with_name().is_none()
        && !files::is_stream(&output.path)
        && (is_empty || output.holds_its_format())
}

impl Asked {
    fn by(arguments: &[OsString]) -> Self {
        let mut asked = Asked::default();
        let words = clap_lex::RawArgs::new(arguments);
        let mut cursor = words.cursor();
        while let Some(word) = words.next(&mut cursor) {
            let Some((flag, value)) = word.to_long() else {
                asked.others.push(word.to_value_os().into());
                continue;
            };
            let format = match flag {
                Ok("json") => Some(Format::Json),
                Ok("junit") => Some(Format::Junit),
                Ok("html") => Some(Format::Html),
                Ok("lcov") => Some(Format::Lcov),
                Ok("cobertura") => Some(Format::Cobertura),
                Ok("config") => None,
                _ => {
                    // `selftest --write` runs nothing.
                    asked.is_one_off |=
                        matches!(flag, Ok("one-off" | "no-reports" | "watch" | "write"));
                    asked.others.extend(value.map(PathBuf::from));
                    continue;
                }
            };
            let is_value = |next: clap_lex::ParsedArg| !next.is_long() && !next.is_short();
            let path = match value {
                Some(value) => Some(value.into()),
                None if words.peek(&cursor).is_some_and(is_value) => {
                    words.next_os(&mut cursor).map(PathBuf::from)
                }
                None => None,
            };
            match format {
                Some(format) => asked.outputs.extend(Output::at(path.as_deref(), format)),
                None => asked.config = path,
            }
        }
        asked
    }
}
