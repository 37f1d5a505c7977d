//! Says where an included file is looked for.

use std::path::{Component, Path, PathBuf};

/// The paths that `written`, which is `"name"` or `<name>`, may stand for, in the order in which
/// they are tried. `own_folder` is that of the file that includes it.
pub fn candidates(written: &str, own_folder: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    let (name, first) = match (written.strip_prefix('"'), written.strip_prefix('<')) {
        (Some(quoted), _) => (quoted.split('"').next(), Some(own_folder)),
        (_, Some(bracketed)) => (bracketed.split('>').next(), None),
        _ => return Vec::new(),
    };
    let within = |folder: &Path| {
        let path = folder.join(name.unwrap_or_default());
        let parts = path.components();
        parts.filter(|part| *part != Component::CurDir).collect()
    };
    let others = folders.iter().map(PathBuf::as_path);
    first.into_iter().chain(others).map(within).collect()
}
