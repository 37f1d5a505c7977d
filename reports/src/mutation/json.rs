//! Writes mutants in the schema of mutation-testing-elements, which Stryker's tools read.

use super::{Fate, LineIndex, MutantResult, MutationReport};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// Each such report starts so, once its white space is taken out.
pub const JSON_OPENING: &str = r#"{"schemaVersion":"2","framework":{"name":"kernlit""#;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    schema_version: &'static str,
    framework: Framework,
    thresholds: Thresholds,
    files: BTreeMap<&'a str, FileEntry<'a>>,
    test_files: BTreeMap<&'a str, TestFileEntry<'a>>,
}

#[derive(Serialize)]
struct Framework {
    name: &'static str,
    version: &'static str,
}

/// The scores from which a viewer shows green, and yellow.
#[derive(Serialize)]
struct Thresholds {
    high: u8,
    low: u8,
}

#[derive(Serialize)]
struct FileEntry<'a> {
    language: &'static str,
    source: &'a str,
    mutants: Vec<MutantEntry<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MutantEntry<'a> {
    id: String,
    mutator_name: &'static str,
    description: String,
    location: Stretch,
    replacement: &'a str,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    killed_by: Option<[&'a str; 1]>,
}

/// It ends just before `end`.
#[derive(Serialize)]
struct Stretch {
    start: Position,
    end: Position,
}

/// Both count from 1. Columns are in the 16-bit units of JavaScript, in which the viewers count.
#[derive(Serialize)]
struct Position {
    line: usize,
    column: usize,
}

#[derive(Default, Serialize)]
struct TestFileEntry<'a> {
    tests: BTreeSet<TestEntry<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct TestEntry<'a> {
    id: &'a str,
    name: &'a str,
}

/// The whole document.
pub fn render(report: &MutationReport) -> serde_json::Result<String> {
    let mut document = Document {
        schema_version: "2",
        framework: Framework {
            name: "kernlit",
            version: env!("CARGO_PKG_VERSION"),
        },
        thresholds: Thresholds { high: 90, low: 75 },
        files: BTreeMap::new(),
        test_files: BTreeMap::new(),
    };
    let mut ids = 1..;
    for (name, file) in &report.files {
        let lines = LineIndex::of(&file.text);
        let numbered = file.mutants.iter().zip(&mut ids);
        let entry = FileEntry {
            language: "c",
            source: &file.text,
            mutants: Vec::from_iter(numbered.map(|(own, id)| entry_for(own, id, &lines))),
        };
        document.files.insert(name, entry);
    }
    for mutant in report.mutants() {
        if let Fate::Caught(catch) | Fate::RanAway(catch) = &mutant.fate {
            let (id, name) = (catch.id.as_str(), catch.id.as_str());
            let file = document.test_files.entry(&catch.file).or_default();
            file.tests.insert(TestEntry { id, name });
        }
    }
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn entry_for<'a>(mutant: &'a MutantResult, id: usize, lines: &LineIndex) -> MutantEntry<'a> {
    let (status, reason, catch) = match &mutant.fate {
        Fate::Caught(catch) => ("Killed", Some(&catch.message), Some(catch)),
        Fate::RanAway(catch) => ("Timeout", Some(&catch.message), Some(catch)),
        Fate::Survived(reason) => ("Survived", reason.as_ref(), None),
        Fate::NotReached => ("NoCoverage", None, None),
        // The schema's own statuses for errors would leave it out of the score.
        Fate::NotTried(reason) => ("NoCoverage", Some(reason), None),
        Fate::DoesNotBuild(reason) => ("CompileError", Some(reason), None),
        Fate::Ignored => ("Ignored", None, None),
    };
    let position = |offset: usize| {
        let before = &lines.text[lines.around(&(offset..offset)).start..offset];
        Position {
            line: lines.line_at(offset),
            column: before.encode_utf16().count() + 1,
        }
    };
    MutantEntry {
        id: id.to_string(),
        mutator_name: mutant.kind,
        description: format!("in {}", mutant.function),
        location: Stretch {
            start: position(mutant.bytes.start),
            end: position(mutant.bytes.end),
        },
        replacement: &mutant.replacement,
        status,
        status_reason: reason.map(String::as_str),
        killed_by: catch.map(|catch| [catch.id.as_str()]),
    }
}
