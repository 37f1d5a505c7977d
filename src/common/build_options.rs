//! Joins build options, and finds the `-I` options among them.
//!
//! The worker gives these folders to the compiler, and the parent searches them for what a test
//! depends on. If the two disagreed, a stored pass could outlive a change.

use regex::{Captures, Regex};
use std::sync::LazyLock;

static OPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(^|\s)-I\s*(?:"([^"]*)"|'([^']*)'|(\S+))"#).unwrap());

/// Both texts of options, either of which may be empty. Compilers let the `later` ones win.
pub fn joined(earlier: &str, later: &str) -> String {
    format!("{earlier} {later}").trim().into()
}

/// `options` with what `replacement` makes of its folder in place of each `-I`.
pub fn replace_includes(options: &str, mut replacement: impl FnMut(&str) -> String) -> String {
    // Compiling the pattern would cost a short run more than all else here.
    if !options.contains("-I") {
        return options.into();
    }
    let replaced = OPTION.replace_all(options, |found: &Captures| {
        let (_, [space, folder]) = found.extract();
        format!("{space}{}", replacement(folder))
    });
    replaced.into()
}

/// The folders that `-I` adds to the search.
pub fn include_folders(options: &str) -> Vec<String> {
    let mut folders = Vec::new();
    replace_includes(options, |folder| {
        folders.push(folder.into());
        String::new()
    });
    folders
}

#[test]
fn folders_come_from_each_form_of_the_option() {
    let options = "-Ia -I b -DX-Iy -I \"c d\" -I'e'";
    assert_eq!(include_folders(options), ["a", "b", "c d", "e"]);
}
