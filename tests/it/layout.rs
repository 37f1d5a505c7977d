//! The rules of docs/architecture.md about what may use what.

use crate::support::source_files::{Place, SourceFile, is_within, source_files};
use std::collections::BTreeSet;

/// The modules in `from` that use anything in `to`.
fn users(files: &[SourceFile], from: &str, to: &str) -> Vec<Place> {
    let is_known = |module| files.iter().any(|file| file.module == module);
    assert!(is_known(from) && is_known(to), "{from} or {to} is gone");
    let mut found = Vec::new();
    for file in files.iter().filter(|file| is_within(&file.module, from)) {
        if file.uses.iter().any(|used| is_within(used, to)) {
            found.push(file.module.clone());
        }
    }
    found
}

/// The module that holds `module`. It is empty for those at the top.
fn parent_of(module: &str) -> &str {
    module.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The modules beside `start` that it uses, directly or through the others.
fn reached_from(files: &[SourceFile], start: &str) -> BTreeSet<Place> {
    let is_beside =
        |it: &&SourceFile| !it.module.is_empty() && parent_of(&it.module) == parent_of(start);
    let mut reached = BTreeSet::new();
    let mut to_visit = vec![start];
    while let Some(from) = to_visit.pop() {
        for to in files.iter().filter(is_beside).map(|file| &file.module) {
            if to != from && !users(files, from, to).is_empty() && reached.insert(to.clone()) {
                to_visit.push(to);
            }
        }
    }
    reached
}

/// The folders that use another folder, which in turn uses them.
fn in_circles(files: &[SourceFile]) -> BTreeSet<Place> {
    let is_folder = |module: &str| files.iter().any(|it| it.is_folder && it.module == module);
    let mut found = BTreeSet::new();
    for one in files.iter().filter(|it| it.is_folder).map(|it| &it.module) {
        for other in reached_from(files, one) {
            if other != *one && is_folder(&other) && reached_from(files, &other).contains(one) {
                found.insert(one.clone());
            }
        }
    }
    found
}

#[test]
fn no_folders_use_each_other_in_a_circle() {
    for folder in [
        "src",
        "parser/src",
        "clc/src",
        "recorder/src",
        "reports/src",
        "sanitizer/src",
    ] {
        assert_eq!(in_circles(&source_files(folder)), BTreeSet::new());
    }
}

#[test]
fn a_circle_is_found_however_its_paths_are_written() {
    let with_last = |text: &str| {
        let files = [
            SourceFile::new("a/mod.rs", "use crate::{b::{self, B}, c};"),
            SourceFile::new("b/mod.rs", ""),
            SourceFile::new("b/inner.rs", "fn f() { m!(super::super::c::f()) }"),
            SourceFile::new("c.rs", text),
        ];
        Vec::from_iter(in_circles(&files))
    };
    assert_eq!(with_last("mod tests { use super::super::a; }"), ["a", "b"]);
    assert!(with_last("mod tests { use super::a; } // crate::a").is_empty());
}

#[test]
fn the_parent_and_the_worker_share_only_what_is_common() {
    let files = source_files("src");
    for (from, to) in [
        ("parent", "worker"),
        ("worker", "parent"),
        ("common", "parent"),
        ("common", "worker"),
    ] {
        assert_eq!(users(&files, from, to), [""; 0], "they use {to}");
    }
}

/// What a crate's root passes on could come from any folder, and so would hide a broken rule.
#[test]
fn nothing_is_used_by_way_of_a_crate_s_root() {
    for files in ["src", "parser/src"].map(source_files) {
        let modules = files.iter().filter(|file| !file.module.is_empty());
        for file in modules.clone() {
            for used in &file.uses {
                let is_in_a_module = modules.clone().any(|it| is_within(used, &it.module));
                assert!(is_in_a_module, "{} uses {used}", file.module);
            }
        }
    }
}

#[test]
fn resolving_checking_and_values_need_no_device() {
    let files = source_files("src");
    for from in [
        "worker/launch/resolve",
        "worker/launch/check",
        "worker/launch/types",
        "worker/values",
    ] {
        for to in ["worker/opencl", "worker/launch/run"] {
            assert_eq!(users(&files, from, to), [""; 0], "they use {to}");
        }
    }
}

#[test]
fn one_folder_calls_opencl_and_one_knows_the_system() {
    let homes = [
        ("opencl3", "worker/opencl"),
        ("unix", "common/sys"),
        ("libc", "common/sys"),
        ("rustix", "common/sys"),
        ("windows_sys", "common/sys"),
    ];
    for file in source_files("src") {
        for (word, home) in homes {
            let is_astray = file.words.contains(word) && !is_within(&file.module, home);
            assert!(!is_astray, "{} names {word}", file.module);
        }
    }
}

#[test]
fn a_status_is_given_only_in_the_parent() {
    for file in source_files("src") {
        let is_astray = file.words.contains("Status") && !is_within(&file.module, "parent");
        assert!(!is_astray || file.module.is_empty(), "{}", file.module);
    }
}

#[test]
fn at_most_three_files_lie_loose_beside_lib_and_main() {
    let is_at_top = |module: &str| !module.is_empty() && !module.contains('/');
    let files = source_files("src");
    let loose = files
        .iter()
        .filter(|it| !it.is_folder && is_at_top(&it.module));
    assert!(loose.count() <= 3);
}
