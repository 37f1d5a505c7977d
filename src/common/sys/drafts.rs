//! A *draft* is a temporary file beside its target, which takes the target's place in one step.
//!
//! A killed process must not leave one among the user's files. So where the system allows it, a
//! draft has no name until it is complete. Its writer also holds a lock on it, which lets a later
//! process tell an abandoned draft from one that is in use.

use super::files::folder_of;
use super::native::host::{give_name, new_file_permissions, unnamed_file_in};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use tempfile::NamedTempFile;

const PREFIX: &str = ".kernlit-draft-";

/// Dropping it removes its file.
pub(super) struct Draft(NamedTempFile);

impl Draft {
    /// Makes the folders of `target` too. `fill` writes the contents.
    pub fn beside(target: &Path, fill: impl Fn(&File) -> io::Result<()>) -> io::Result<Self> {
        if target.is_dir() || target.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::Error::other("it is a folder"));
        }
        if target.is_symlink() {
            return Err(io::Error::other(
                "it is a symbolic link that leads to no file",
            ));
        }
        let folder = folder_of(target);
        fs::create_dir_all(folder)?;
        let lock_and_fill = |file: &File| {
            // Where there are no locks, no draft counts as abandoned.
            let _ = file.try_lock();
            fill(file)
        };
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX);
        if let Some(file) = unnamed_file_in(folder) {
            lock_and_fill(&file)?;
            let name = |path: &Path| {
                let copy = file.try_clone()?;
                give_name(&file, path).map(|()| copy)
            };
            if let Ok(named) = builder.make_in(folder, name) {
                return Ok(Draft(named));
            }
        }
        if let Some(permissions) = new_file_permissions() {
            builder.permissions(permissions);
        }
        // The error would name the draft, which means nothing to the user.
        let named = builder.tempfile_in(folder).map_err(|error| error.kind())?;
        lock_and_fill(named.as_file())?;
        Ok(Draft(named))
    }

    pub fn replace(self, target: &Path) -> io::Result<()> {
        release(self.0.persist(target)?);
        Ok(())
    }

    /// It fails if `target` exists.
    pub fn become_new(self, target: &Path) -> io::Result<()> {
        release(self.0.persist_noclobber(target)?);
        Ok(())
    }
}

/// Closing alone would leave the lock with a worker that another thread is just starting.
fn release(file: File) {
    let _ = file.unlock();
}

/// Removes the drafts in `folder` whose writers were killed, as far as it can.
pub fn remove_abandoned(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_draft = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file());
        // A network's file system gives the lock only to one who may write.
        let open = || File::options().write(true).open(entry.path());
        if is_draft && open().is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    fn entries_in(folder: &Path) -> usize {
        folder.read_dir().unwrap().count()
    }

    #[test]
    fn a_draft_has_no_name_while_it_is_filled_if_the_system_allows_that() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, target) = (folder.path(), folder.path().join("a.bin"));
        let names_meanwhile = usize::from(unnamed_file_in(folder).is_none());
        let draft = Draft::beside(&target, |mut file| {
            assert_eq!(entries_in(folder), names_meanwhile);
            file.write_all(b"new")
        });
        draft.unwrap().replace(&target).unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert_eq!(entries_in(folder), 1);
    }

    #[test]
    fn only_a_draft_without_a_writer_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let abandoned = path(&format!("{PREFIX}Ab12Cd"));
        for file in [&abandoned, &path(".kernlit-config")] {
            fs::write(file, "text").unwrap();
        }
        let in_use = Draft::beside(&path("a.bin"), |_| Ok(())).unwrap();
        remove_abandoned(folder.path());
        assert!(!abandoned.exists() && path(".kernlit-config").exists());
        in_use.replace(&path("a.bin")).unwrap();
    }
}
