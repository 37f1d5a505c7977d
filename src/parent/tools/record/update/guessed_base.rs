//! Guesses what was recorded of a test that no manifest knows, as in a folder of 0.2.0.
//!
//! Whatever the recorder would not have written is left out, and so counts as the user's.

use super::argument::Argument;
use super::cases::{self, CaseText};
use super::line::{Line, LineKind};
use super::program_lines::IsCopy;
use super::section::has_same_place;
use super::sheet::{Block, Sheet};
use kernlit_parser::HeaderKey;
use regex::Regex;
use std::sync::LazyLock;

/// Stands for what was recorded where the user has surely written something else.
const UNKNOWN: &str = "?";

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&format!("^(?:{})", alternatives.join("|"))).unwrap()
}

static STORED_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"data/[0-9a-f]{16}(-\d+)?\.bin$",
        r"sources/\w+(-\d+)*(\.(clc|spv|bin)$|/(files|headers|dropped)(/|$))",
    ])
});

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&[r"\S+, launch \d+( of process \d+)?$"]));

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        "# Recorded by `kernlit record`",
        "# (its program came as a binary|a macro or an absolute path names)",
        r"# this (launch changed no output|launch has `\?`|test fails, since the replay)",
        "# (it uses the result of an atomic|the values that came of that memory)",
        "# the kernel (reads bytes that|writes only a part)",
        "# (the order of )?`.*` varies from run to run",
    ])
});

static FORMULA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"expr (builtin_)?unwritten$",
        r"expr (i < \d+|initial\(\w+_marks\)\[i\] == \d) \? ",
    ])
});

/// For a `half`, the share can be larger too, but then it cannot be told from a user's.
static BOUNDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"tolerance (exact|1|\d+ spec_ulp)$",
        r"tolerance (1e-4|\de-([5-9]|\d\d+)) rel( tolerance \de-?\d+)?$",
    ])
});

/// Whether a recording could have given a file or a folder this path.
pub fn is_named_as_stored(path: &str) -> bool {
    STORED_FILE.is_match(path.trim_matches('"'))
}

/// `new` is the recording of the same program, if there is one.
pub fn guess_base(edited: &Sheet, new: Option<&Sheet>, is_copy: IsCopy) -> Sheet {
    let (cases, later) = (
        CaseText::all_of(edited),
        new.map(CaseText::all_of).unwrap_or_default(),
    );
    let mut base = edited.clone();
    base.blocks = vec![recorded_lines(
        edited.config(),
        new.map(Sheet::config),
        is_copy,
    )];
    for (case, successor) in cases.iter().zip(cases::successors(&cases, &later)) {
        // A case that the user has named is known only by its inputs.
        let successor = successor.map(|at| later[at].block);
        if NAME.is_match(&case.name()) || successor.is_some() {
            base.blocks
                .push(recorded_lines(case.block, successor, is_copy));
        }
    }
    base
}

fn recorded_lines(edited: &Block, new: Option<&Block>, is_copy: IsCopy) -> Block {
    let recorded = |line: &Line| {
        let successor =
            new.and_then(|new| new.lines.iter().find(|later| has_same_place(later, line)));
        recorded_line(line, successor, is_copy)
    };
    Block {
        lines: edited.lines.iter().filter_map(recorded).collect(),
    }
}

fn recorded_line(line: &Line, new: Option<&Line>, is_copy: IsCopy) -> Option<Line> {
    use HeaderKey::*;
    let text = line.words.join(" ");
    let is_any = |keys: &[HeaderKey]| keys.iter().any(|key| line.is(*key));
    let words = match (line.kind, line.argument()) {
        (LineKind::Section(_), _) => return Some(line.clone()),
        (LineKind::Comment, _) => return COMMENT.is_match(&text).then(|| line.clone()),
        // Either side may have changed this, so the user's line must not be lost.
        (_, Some(argument)) if is_other_value(&argument, new) => return None,
        _ if line.is(BuildOptions) && new.is_none() => vec![UNKNOWN.into()],
        (_, Some(argument)) => recorded_argument(
            argument,
            new.and_then(Line::argument),
            line.is_expectation(),
        ),
        _ if line.names_program() => line
            .words
            .iter()
            .filter(|path| is_copy(path))
            .cloned()
            .collect(),
        _ if line.is(Name) && !NAME.is_match(&text) => new?.words.clone(),
        _ if line.is(LocalSize) && ["max", "sweep"].contains(&&*text) => new?.words.clone(),
        _ if is_any(&[
            Name,
            KernelName,
            Dimensions,
            GlobalSize,
            LocalSize,
            GlobalOffset,
            NonUniform,
        ]) =>
        {
            line.words.clone()
        }
        _ if is_any(&[Structs, NeedImageSupport]) => line.words.clone(),
        _ => return None,
    };
    let mut recorded = line.with_words(words);
    recorded.remark.clear();
    (!recorded.words.is_empty()).then_some(recorded)
}

/// Whether it is passed by value, and the new line gives another.
fn is_other_value(argument: &Argument, new: Option<&Line>) -> bool {
    let is_value = argument.form.len() == 2 && !argument.form[1].contains(['[', '@']);
    is_value
        && new
            .and_then(Line::argument)
            .is_some_and(|new| new.data != argument.data)
}

fn recorded_argument(
    mut argument: Argument,
    new: Option<Argument>,
    is_expectation: bool,
) -> Vec<String> {
    let new = new.unwrap_or_default();
    // The user may have given bytes their real type.
    if new.element() == "uchar" && !["uchar", ""].contains(&argument.element()) {
        argument.form.clone_from(&new.form);
    }
    if is_expectation {
        // 0.2.0 chose a wider share for some outputs. With the same share and the same values, it
        // chose the same bounds.
        let [share, new_share] = [&argument, &new].map(|own| own.bound(Some("rel")));
        let is_explained = share > new_share || (share == new_share && argument.data != new.data);
        if !is_explained || !BOUNDS.is_match(&argument.bounds.join(" ")) {
            argument.bounds = new.bounds;
        }
        if !argument.has_plain_values() && !FORMULA.is_match(&argument.data.join(" ")) {
            argument.data = vec![UNKNOWN.into()];
        }
        argument.marks.clear();
    } else if !argument.has_plain_values()
        && argument.starts_with(&["random", "expr", "text", "hex", "file"])
    {
        argument.data = vec![UNKNOWN.into()];
    }
    argument.words()
}
