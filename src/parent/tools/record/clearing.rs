//! Removes the files that kernlit has stored in a folder, once no test uses them.

use super::earlier::Earlier;
use super::manifest::Manifest;
use super::program::SOURCES;
use super::sources::ONLY_ONCE;
use super::store;
use super::update::is_named_as_stored;
use crate::common::content_name;
use crate::common::digest::Digest;
use crate::common::sys::{FileId, drafts, files};
use crate::parent::settings::Settings;
use crate::parent::suite;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// Keeps a folder that would be empty.
pub const KEEP: &str = ".keep";

/// What has become of the files that are no longer used. The paths count from the folder.
#[derive(Default)]
pub struct Cleared {
    pub removed: BTreeSet<String>,
    /// These may hold work of the user's.
    pub kept: BTreeSet<String>,
}

fn digest_of(path: &Path) -> Option<String> {
    let bytes = files::read(path).ok()?;
    Some(
        Digest::default()
            .with(store::contents(&path.to_string_lossy(), &bytes))
            .to_string(),
    )
}

/// All that lies where kernlit stores files.
fn stored_entries(folder: &Path) -> impl Iterator<Item = DirEntry> {
    let inner = [SOURCES, content_name::FOLDER].map(|name| WalkDir::new(folder.join(name)));
    inner.into_iter().flatten().flatten()
}

fn stored_files(folder: &Path) -> impl Iterator<Item = String> {
    let plain = stored_entries(folder).filter(|entry| entry.file_type().is_file());
    let paths = plain.filter_map(move |entry| {
        Some(entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned())
    });
    paths.filter(|path| is_named_as_stored(path))
}

/// Notes that kernlit has written the files with these paths, as they are now.
pub fn list_files(manifest: &mut Manifest, folder: &Path, paths: BTreeSet<String>) {
    for path in paths {
        let place = folder.join(&path);
        if !content_name::is_named_by_content(&place) {
            manifest
                .files
                .extend(digest_of(&place).map(|digest| (path, digest)));
        }
    }
}

/// The copies of a recording that had no manifest, as far as they surely hold no edit. They do not
/// if they have one of the `texts` that the application still builds.
pub fn unlisted_copies(
    earlier: &Earlier,
    folder: &Path,
    texts: &HashSet<Vec<u8>>,
) -> BTreeSet<String> {
    let is_unedited = |path: &String| {
        let is_as_built = |bytes: Vec<u8>| {
            let own = store::contents(path, &bytes);
            let own = own.strip_suffix(ONLY_ONCE).unwrap_or(&own);
            texts.iter().any(|text| store::contents(path, text) == own)
        };
        path.ends_with(KEEP) || files::read(&folder.join(path)).is_ok_and(is_as_built)
    };
    stored_files(folder)
        .filter(|path| earlier.is_copy(path) && is_unedited(path))
        .collect()
}

/// The stored files that any test of the folder or of the project uses.
pub fn files_in_use(folder: &Path, settings: &Settings) -> BTreeSet<String> {
    let used = suite::used_by_found(suite::all_tests(settings, &[folder.into()]), settings);
    let ids = HashSet::<_>::from_iter(used.iter().filter_map(|used| FileId::of(&used.file.path)));
    let is_used = |path: &String| match path.strip_suffix(KEEP) {
        Some(kept) => used
            .iter()
            .any(|used| used.file.path.to_string_lossy().contains(kept)),
        None => FileId::of(&folder.join(path)).is_some_and(|id| ids.contains(&id)),
    };
    stored_files(folder).filter(is_used).collect()
}

/// `used_before` is what [`files_in_use`] gave before the tests changed.
pub fn remove_unused(
    manifest: &mut Manifest,
    folder: &Path,
    used_before: &BTreeSet<String>,
    settings: &Settings,
) -> Cleared {
    let folders = stored_entries(folder).filter(|entry| entry.file_type().is_dir());
    folders.for_each(|entry| drafts::remove_abandoned(entry.path()));
    drafts::remove_abandoned(folder);
    let (used, mut cleared) = (files_in_use(folder, settings), Cleared::default());
    for path in &BTreeSet::from_iter(stored_files(folder)) - &used {
        let place = folder.join(&path);
        let is_as_written = match manifest.files.get(&path) {
            Some(digest) => digest_of(&place).as_ref() == Some(digest),
            None => content_name::is_named_by_content(&place),
        };
        if is_as_written && remove(folder, &path) {
            cleared.removed.insert(path);
        } else if used_before.contains(&path) {
            cleared.kept.insert(path);
        }
    }
    manifest.files.retain(|path, _| used.contains(path));
    cleared
}

/// Removes the folders on its way too, if that leaves them empty.
pub fn remove(folder: &Path, path: &str) -> bool {
    let is_removed = std::fs::remove_file(folder.join(path)).is_ok();
    let on_the_way = Path::new(path).ancestors().skip(1);
    for empty in on_the_way.filter(|inner| !inner.as_os_str().is_empty()) {
        let _ = std::fs::remove_dir(folder.join(empty));
    }
    is_removed
}
