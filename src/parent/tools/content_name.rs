//! Names a data file after the bytes that it holds.
//!
//! A recording stores equal data once, so one such file may serve as many inputs and expectations.
//! It is kernlit's own, and is never changed in place: other bytes get another file.

use crate::common::digest::Digest;
use crate::common::sys::files;
use std::path::Path;

const ENDING: &str = ".bin";

/// The name of the file that holds `bytes`, without a folder.
pub fn for_bytes(bytes: &[u8]) -> String {
    format!("{}{ENDING}", Digest::default().with(bytes))
}

/// Whether the file has the name that its bytes give. One that a user has changed has not.
pub fn is_named_by_content(path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else {
        return false;
    };
    // The name is looked at first, which spares reading most other files.
    let is_digest = |stem: &str| u64::from_str_radix(stem, 16).is_ok();
    name.strip_suffix(ENDING).is_some_and(is_digest)
        && files::read(path).is_ok_and(|bytes| for_bytes(&bytes) == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_of_an_earlier_recording_are_named_by_content_until_they_change() {
        let recorded = Path::new("tests/fixtures/recorded-folder/data/1f7060fe678457cd.bin");
        assert!(is_named_by_content(recorded));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(recorded.file_name().unwrap());
        assert!(!is_named_by_content(&path));
        std::fs::write(&path, "other bytes").unwrap();
        assert!(!is_named_by_content(&path));
    }
}
