//! Keeps each finished draft in a file, so that `--finish` need not replay its program again.

use super::draft::Draft;
use super::versioned::Format;
use crate::common::content_name;
use crate::common::sys::files;
use kernlit_recorder::ledger::LaunchId;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// What a draft was made from. It is of no use to a command that has another basis.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub launches: Vec<LaunchId>,
    /// The lines of `[config]` that name the program.
    pub config: String,
    pub is_exact: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct SavedDraft {
    basis: Basis,
    draft: Draft,
}

impl Format for SavedDraft {
    const VERSION: u32 = 1;
}

/// Gives the draft back. One that cannot be saved is only made again, so that is no error.
pub fn save(file: &Path, basis: Basis, draft: Draft) -> Draft {
    let saved = SavedDraft { basis, draft };
    if let Err(error) = saved.write(file) {
        log::debug!("cannot save {}: {error}", file.display());
    }
    saved.draft
}

/// The draft in `file`, unless it must be made again. Its paths count from the file's folder.
pub fn load(file: &Path, basis: &Basis) -> Option<Draft> {
    let saved = SavedDraft::read(file).ok()?;
    // A machine that goes down may lose the bytes of a file that was just written.
    let is_whole = |path: &String| {
        let place = files::folder_of(file).join(path);
        match Path::new(path).starts_with(content_name::FOLDER) {
            true => content_name::is_named_by_content(&place),
            false => place.is_file(),
        }
    };
    let is_usable = saved.basis == *basis
        && !saved.draft.is_worth_retrying
        && saved.draft.files.iter().all(is_whole);
    is_usable.then_some(saved.draft)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../../../../tests/fixtures/draft-v1.json");

    fn loaded(text: &str, has_source: bool) -> Option<Draft> {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("draft.json");
        std::fs::write(&file, text).unwrap();
        if has_source {
            files::write(&folder.path().join("sources/ramp.clc"), b"").unwrap();
        }
        let basis = Basis {
            launches: vec![LaunchId {
                process: 7,
                nanoseconds: 1000,
            }],
            config: "program_source_file: sources/ramp.clc\n".into(),
            is_exact: false,
        };
        load(&file, &basis)
    }

    #[test]
    fn a_stored_draft_is_used_unless_something_speaks_against_it() {
        let draft = loaded(SAMPLE, true).unwrap();
        assert_eq!(
            (&*draft.name, &*draft.cases),
            ("ramp", &["ramp".into()][..])
        );
        assert!(draft.text.contains("name: ramp, launch 1\n"));
        assert!(loaded(SAMPLE, false).is_none());
        for (old, new) in [
            ("\"version\": 1", "\"version\": 2"),
            ("\"is_exact\": false", "\"is_exact\": true"),
            ("retrying\": false", "retrying\": true"),
            ("\"process\": 7", "\"process\": 8"),
            ("\"config\": \"", "\"config\": \"build_options: -w\\n"),
            ("\"sources/ramp.clc\"", "\"data/0123456789abcdef.bin\""),
            ("}", ""),
        ] {
            assert!(loaded(&SAMPLE.replace(old, new), true).is_none(), "{new}");
        }
    }
}
