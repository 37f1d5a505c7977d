//! Writes the drafts into the user's folder.

use super::draft::Draft;
use super::recording::Remark;
use super::store::Store;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

/// What has come of all programs.
#[derive(Default)]
pub struct MadeTests {
    /// The paths of the tests, and of all files that they need.
    pub tests: Vec<String>,
    pub files: BTreeSet<String>,
    /// The kernel of each case.
    pub cases: Vec<String>,
    pub notes: Vec<Remark>,
    pub omissions: Vec<Remark>,
    /// Whether a launch that has no test might get one at another try, or on another device.
    pub is_worth_retrying: bool,
}

pub fn all(drafts: BTreeMap<usize, Draft>, staging: &Path, folder: &Path) -> io::Result<MadeTests> {
    let (store, mut made) = (Store::new(folder.into()), MadeTests::default());
    for draft in drafts.into_values() {
        for path in &draft.files {
            store.put_file(["", path, ""], &std::fs::read(staging.join(path))?)?;
        }
        if !draft.cases.is_empty() {
            let path = store.put_file(["", &draft.name, ".cl"], draft.text.as_bytes())?;
            made.tests.push(path.clone());
            made.files.extend(draft.files.into_iter().chain([path]));
        }
        made.cases.extend(draft.cases);
        made.notes.extend(draft.notes);
        made.omissions.extend(draft.omissions);
        made.is_worth_retrying |= draft.is_worth_retrying;
    }
    store.remove_unused(&made.files);
    Ok(made)
}
