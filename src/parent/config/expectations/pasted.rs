//! Tells a test's id from a regular expression, in a list that may hold both.
//!
//! The answer comes from the line's form, or else from the test's file. It never comes from the run's
//! selection, so a line means the same in every shard and under every filter.

use super::names::on_one_line;
use crate::common::model::TestSource;
use crate::common::sys::files;
use kernlit_parser::FileKind;
use kernlit_reports::TestId;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

/// A line that starts like an id. The groups are the file and its extension.
static FILE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(.*?\.((?i)cl|program_test))(?:::| \[|$)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The end of an id that has a matrix value or a swept size.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" \[\w+=.*\]$").expect("the pattern is valid"));

/// The signs of a regular expression. Dots and parentheses are common in names, and do not count.
const PATTERN_SIGNS: [char; 11] = ['*', '+', '?', '[', ']', '{', '}', '|', '^', '$', '\\'];

pub(super) struct PastedIds<'a> {
    /// Where the paths in ids count from.
    root: &'a Path,
    ids_by_file: HashMap<String, HashSet<String>>,
}

impl<'a> PastedIds<'a> {
    pub fn new(root: &'a Path) -> Self {
        PastedIds {
            root,
            ids_by_file: HashMap::new(),
        }
    }

    pub fn is_id(&mut self, line: &str) -> bool {
        if has_form_of_id(line) {
            return true;
        }
        let Some(start) = FILE.captures(line) else {
            return false;
        };
        let kind = if start[2].eq_ignore_ascii_case("cl") {
            FileKind::Source
        } else {
            FileKind::Header
        };
        let ids = self.ids_by_file.entry(start[1].into());
        let ids = ids.or_insert_with(|| ids_in(self.root, &start[1], kind).unwrap_or_default());
        ids.contains(line)
    }
}

/// Whether `text` is an id, even of a test that is gone. As a pattern, `t.cl::case 1` would match
/// `t.cl::case 10`, and a label would be a class of characters.
pub(super) fn has_form_of_id(text: &str) -> bool {
    let Some(start) = FILE.captures(text) else {
        return false;
    };
    let is_piglit_name = start[1].starts_with("program@");
    LABEL.is_match(text)
        || !(text.contains(PATTERN_SIGNS) || text.ends_with("::") || is_piglit_name)
}

/// The ids without labels in the file `name`, unless it is absent or no test.
fn ids_in(root: &Path, name: &str, kind: FileKind) -> Option<HashSet<String>> {
    let path = root.join(name);
    let test = TestSource {
        name: name.into(),
        bytes: files::read(&path).ok()?,
        path: path.into(),
        kind,
        program: None,
        run_options: String::new(),
        last_options: String::new(),
    };
    let (file, parsed) = (TestId::of_file(name), test.parse().ok()?);
    let mut ids = HashSet::from([on_one_line(name)]);
    for variant in &parsed.file.variants {
        for case in &variant.cases {
            ids.insert(on_one_line(&file.with_case(&case.name).to_string()));
        }
    }
    Some(ids)
}
