//! Keeps each finished draft in a file, so that `--finish` need not replay its program again.

use super::draft::Draft;
use crate::common::content_name;
use crate::common::sys::files;
use kernlit_recorder::ledger::LaunchId;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// It changes with any change to the file's form.
const VERSION: u32 = 1;

/// What a draft was made from. It is of no use to a command that has another basis.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub launches: Vec<LaunchId>,
    /// The lines of `[config]` that name the program.
    pub config: String,
    pub is_exact: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedDraft<B, D> {
    version: u32,
    basis: B,
    draft: D,
}

/// A draft that cannot be saved is only made again, so that is no error.
pub fn save(file: &Path, basis: &Basis, draft: &Draft) {
    let saved = SavedDraft {
        version: VERSION,
        basis,
        draft,
    };
    let bytes = serde_json::to_vec_pretty(&saved).map_err(Into::into);
    if let Err(error) = bytes.and_then(|bytes| files::write(file, &bytes)) {
        log::debug!("cannot save {}: {error}", file.display());
    }
}

/// The draft in `file`, unless it must be made again. Its paths count from the file's folder.
pub fn load(file: &Path, basis: &Basis) -> Option<Draft> {
    let saved: SavedDraft<Basis, Draft> = serde_json::from_slice(&files::read(file).ok()?).ok()?;
    // A machine that goes down may lose the bytes of a file that was just written.
    let is_whole = |path: &String| {
        let place = files::folder_of(file).join(path);
        match path.starts_with("data/") {
            true => content_name::is_named_by_content(&place),
            false => place.is_file(),
        }
    };
    let is_usable = saved.version == VERSION
        && saved.basis == *basis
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
