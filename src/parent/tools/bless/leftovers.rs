//! Removes the recorded files that blessing has left without a user.
//!
//! The tests are read again for that, so only what their files say now counts. When in doubt, a file
//! stays.

use super::decision::Decision;
use super::protected::is_read_only;
use crate::common::content_name;
use crate::common::sys::{FileId, files};
use crate::parent::settings::Settings;
use crate::parent::suite;
use itertools::Itertools;
use std::collections::HashSet;

pub fn remove(decisions: &[Decision], settings: &Settings) {
    let (mut replaced, mut folders) = (Vec::new(), Vec::new());
    for decision in decisions.iter().filter(|made| made.refusal.is_none()) {
        let test = &decision.proposed.test;
        if let Some(file) = decision.proposed.proposal.recorded_file() {
            let path = test.folder().join(file);
            // A test may have been moved out of the folder that has the file's other users.
            let recording = files::folder_of(files::folder_of(&path));
            folders.extend([test.folder(), recording].map(ToOwned::to_owned));
            replaced.push(path);
        }
    }
    if replaced.is_empty() {
        return;
    }
    let tests = suite::all_tests(settings, &folders.into_iter().unique().collect_vec());
    let is_unreadable = |test: &suite::discover::Found| files::open(&test.path).is_err();
    if tests.is_empty() || tests.iter().any(is_unreadable) {
        return;
    }
    let used = suite::used_by_found(tests, settings);
    let used: HashSet<_> = used
        .iter()
        .map(|used| FileId::of(&used.file.path))
        .collect();
    for path in replaced {
        if !used.contains(&FileId::of(&path))
            && !is_read_only(&path)
            && content_name::is_named_by_content(&path)
        {
            let _ = std::fs::remove_file(path);
        }
    }
}
