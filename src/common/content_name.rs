//! Names a data file after the bytes that it holds.
//!
//! A recording stores equal data once, so one such file may serve as many inputs and expectations.
//! It is kernlit's own, and is never changed in place: other bytes get another file.

use crate::common::digest::Digest;
use crate::common::sys::files;
use std::path::Path;

/// Data with more components goes into such a file, unless it repeats.
pub const MAX_INLINE: usize = 64;
/// The folder, beside the tests, that holds such files.
pub const FOLDER: &str = "data";
const ENDING: &str = ".bin";

/// The name of the file that holds `bytes`, without a folder.
pub fn for_bytes(bytes: &[u8]) -> String {
    format!("{}{ENDING}", Digest::default().with(bytes))
}

/// Whether `path` has the form of such a file's, whatever the file holds and even if it is missing.
pub fn has_form(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A path that goes on after the name, as with a `/`, leads to no file.
    let is_last = path.to_string_lossy().ends_with(&*name);
    let is_digest = |stem: &str| stem.len() == 16 && u64::from_str_radix(stem, 16).is_ok();
    is_last
        && files::folder_of(path).ends_with(FOLDER)
        && name.strip_suffix(ENDING).is_some_and(is_digest)
}

/// Whether the file has the name that its bytes give. One that a user has changed has not.
pub fn is_named_by_content(path: &Path) -> bool {
    // Data may be larger than `files::read` allows.
    let fits = |bytes: Vec<u8>| path.ends_with(for_bytes(&bytes));
    has_form(path) && path.is_file() && std::fs::read(path).is_ok_and(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_of_an_earlier_recording_are_named_by_content_until_they_change() {
        let recorded = Path::new("tests/fixtures/recorded-folder/data/1f7060fe678457cd.bin");
        assert!(is_named_by_content(recorded));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("data/1f7060fe678457cd.bin");
        assert!(!is_named_by_content(&path));
        files::write(&path, b"other bytes").unwrap();
        assert!(has_form(&path) && !is_named_by_content(&path));
    }
}
