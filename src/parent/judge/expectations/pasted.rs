//! Tells a test's id from a regular expression, in a list that may hold both.
//!
//! The answer comes from the line's form, or else from the test's file. It never comes from the run's
//! selection, so a line means the same in every shard and under every filter.

use super::names::on_one_line;
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::config::{ID_START, has_form_of_id};
use kernlit_parser::FileKind;
use kernlit_reports::TestId;
use std::collections::{HashMap, HashSet};
use std::path::Path;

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
        let Some(start) = ID_START.captures(line) else {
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

/// The ids without labels in the file `name`, unless it is absent or no test.
fn ids_in(root: &Path, name: &str, kind: FileKind) -> Option<HashSet<String>> {
    let path = root.join(name);
    let test = TestSource {
        kind,
        ..TestSource::of_text(name, &path, files::read(&path).ok()?)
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
