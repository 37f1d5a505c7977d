//! Removes the files that kernlit has stored in a folder, once no test uses them.

use super::earlier::Earlier;
use super::manifest::Manifest;
use super::program::SOURCES;
use super::update::is_named_as_stored;
use crate::common::content_name;
use crate::common::digest::Digest;
use crate::common::sys::{FileId, drafts, files};
use crate::parent::settings::Settings;
use crate::parent::suite;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use walkdir::WalkDir;

/// Keeps a folder that would be empty.
pub const KEEP: &str = ".keep";

fn digest_of(path: &Path) -> Option<String> {
    let bytes = files::read(path).ok()?;
    Some(Digest::default().with(bytes).to_string())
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

/// The paths of the stored files of the tests that the manifest does not know.
pub fn unlisted_files(earlier: &Earlier, folder: &Path, settings: &Settings) -> BTreeSet<String> {
    let unknown = earlier.tests.iter().filter(|test| test.recorded.is_none());
    let ids =
        HashSet::<_>::from_iter(unknown.filter_map(|test| FileId::of(&folder.join(&test.file))));
    let mut tests = suite::all_tests(settings, &[folder.into()]);
    tests.retain(|found| FileId::of(&found.path).is_some_and(|id| ids.contains(&id)));
    let used = suite::used_by_found(tests, settings).into_iter();
    let paths = used.map(|used| files::name_from(folder, &files::resolved(&used.file.path)));
    paths.filter(|path| is_named_as_stored(path)).collect()
}

/// Gives the paths of the files that it has removed. One that the user has changed stays.
pub fn remove_unused(manifest: &mut Manifest, folder: &Path, settings: &Settings) -> Vec<String> {
    let used = suite::used_by_found(suite::all_tests(settings, &[folder.into()]), settings);
    let ids = HashSet::<_>::from_iter(used.iter().filter_map(|used| FileId::of(&used.file.path)));
    let is_used = |path: &str| match path.strip_suffix(KEEP) {
        Some(kept) => used
            .iter()
            .any(|used| used.file.path.to_string_lossy().contains(kept)),
        None => FileId::of(&folder.join(path)).is_some_and(|id| ids.contains(&id)),
    };
    let entries = folder
        .join(content_name::FOLDER)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let data = entries.filter_map(|entry| {
        Some(format!(
            "{}/{}",
            content_name::FOLDER,
            entry.file_name().to_str()?
        ))
    });
    let mut unused =
        Vec::from_iter(data.filter(|path| {
            !is_used(path) && content_name::is_named_by_content(&folder.join(path))
        }));
    for (path, digest) in std::mem::take(&mut manifest.files) {
        if is_used(&path) {
            manifest.files.insert(path, digest);
        } else if is_named_as_stored(&path)
            && files::stays_below(path.as_ref())
            && digest_of(&folder.join(&path)) == Some(digest)
        {
            unused.push(path);
        }
    }
    let inner = [SOURCES, content_name::FOLDER].map(|name| WalkDir::new(folder.join(name)));
    let folders = inner
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_type().is_dir());
    folders.for_each(|entry| drafts::remove_abandoned(entry.path()));
    drafts::remove_abandoned(folder);
    unused.retain(|path| remove(folder, path));
    unused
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
