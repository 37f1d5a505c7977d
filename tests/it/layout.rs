//! The rules of docs/architecture.md about what may use what.

use crate::support::repository_file;
use crate::support::source_files::{Place, SourceFile, is_within, source_files};
use regex::Regex;
use std::collections::BTreeSet;

const CRATES: [&str; 11] = [
    "src",
    "builtins/src",
    "clc/src",
    "parser/src",
    "planner/src",
    "recorder/src",
    "reports/src",
    "generator/src",
    "mutator/src",
    "reducer/src",
    "sanitizer/src",
];

/// Each line of code outside tests and comments that `pattern` is found in, after its module.
fn lines_with(pattern: &str, crates: &[&str]) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut found = Vec::new();
    for file in crates.iter().flat_map(|folder| source_files(folder)) {
        let lines = file.code.lines().filter(|line| pattern.is_match(line));
        found.extend(lines.map(|line| format!("{}: {}", file.module, line.trim())));
    }
    found
}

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
    for folder in CRATES {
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
        ("cl3", "worker/opencl"),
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

#[test]
fn each_room_of_the_parent_uses_only_those_below_it() {
    let (files, table) = (source_files("src"), repository_file("docs/architecture.md"));
    let row = Regex::new(r"(?m)^\| `src/(parent/\w+)").unwrap();
    let rooms = Vec::from_iter(row.captures_iter(&table).map(|row| row[1].to_owned()));
    for file in files
        .iter()
        .filter(|file| file.is_folder && parent_of(&file.module) == "parent")
    {
        assert!(rooms.contains(&file.module), "{} has no row", file.module);
    }
    for (at, room) in rooms.iter().enumerate() {
        for above in &rooms[..at] {
            assert_eq!(users(&files, room, above), [""; 0], "they use {above}");
        }
    }
}

/// Scoring runs no case, so it may ask a worker by itself.
#[test]
fn only_the_client_has_a_worker_build_and_run() {
    let files = source_files("src");
    let is_asking = |file: &&SourceFile| file.uses.contains("common/model/protocol/Request");
    let asking = Vec::from_iter(files.iter().filter(is_asking).map(|file| &file.module));
    let expected = ["parent/client", "parent/devices/score", "worker/serve"];
    for module in &asking {
        assert!(
            expected.iter().any(|home| is_within(module, home)),
            "{module}"
        );
    }
    assert!(asking.len() >= expected.len());
}

#[test]
fn a_room_does_not_name_what_it_must_not_know() {
    let rules = [
        // So whatever reaches a worker from an option is among the terms.
        ("parent/client", "Settings"),
        ("parent/tools", "clap"),
        ("parent/tools", "println"),
        ("parent/session", "Request"),
        ("worker", "Goal"),
        ("worker/launch", "OutputUse"),
        ("worker/launch/resolve", "Pass"),
        ("worker/case", "kernlit_sanitizer"),
        ("worker/program", "Lessons"),
    ];
    for file in source_files("src") {
        for (room, word) in rules {
            let is_astray = is_within(&file.module, room) && file.words.contains(word);
            assert!(!is_astray, "{} names {word}", file.module);
        }
    }
}

#[test]
fn the_terms_are_taken_apart_whole_for_the_fingerprint_the_report_and_the_repeat_command() {
    let whole = Regex::new(r"let (Terms|RunOptions) \{[^.]*\} = ").unwrap();
    let comment = Regex::new("//.*").unwrap();
    for name in ["mod", "fingerprint", "changes", "repeat"] {
        let text = repository_file(&format!("src/parent/config/terms/{name}.rs"));
        assert!(whole.is_match(&comment.replace_all(&text, "")), "{name}");
    }
}

#[test]
fn clc_uses_no_other_crate_of_ours_and_no_device() {
    let manifest: toml::Table = repository_file("clc/Cargo.toml").parse().unwrap();
    for name in manifest["dependencies"].as_table().unwrap().keys() {
        assert!(
            !name.contains("kernlit") && !name.contains("opencl"),
            "{name}"
        );
    }
}

#[test]
fn only_clc_reads_directives_comments_and_build_options() {
    let searched = r"(starts_with|strip_prefix|find|split|split_once|contains|matches|Regex::new)";
    let of_c = r#"(-[DIU]"|-cl-|-w"|/\*"|//"|\*/"|#\s*(include|define|if)\w* ?"|[^"]*#\\s\*)"#;
    let others = [
        "src",
        "generator/src",
        "mutator/src",
        "reducer/src",
        "planner/src",
        "recorder/src",
        "sanitizer/src",
    ];
    assert_eq!(
        lines_with(&format!(r#"{searched}\(r?#?"{of_c}"#), &others),
        [""; 0]
    );
    assert_eq!(lines_with(r"options(\.text)?\.split", &others), [""; 0]);
}

/// A message may still suggest one line of a header.
#[test]
fn only_the_parser_writes_headers() {
    let of_header = r#""(/\*!|\[test\]|\[config\]\\n)"#;
    assert_eq!(lines_with(of_header, &["src"]), [""; 0]);
}

#[test]
fn no_error_is_a_bare_text() {
    let text = "(String|&'static str)";
    let error = format!(r"Result<.*, {text}>+ *(\{{|,|;|\)|$)|type Err(or)? = {text}");
    assert_eq!(lines_with(&error, &CRATES), [""; 0]);
}

#[test]
fn each_of_our_words_names_at_most_one_type() {
    let text = repository_file("CONTRIBUTING.md");
    let table = text
        .split("\n## ")
        .find(|section| section.starts_with("Words"))
        .unwrap();
    let row = Regex::new(r"(?m)^\| (\w+) \|").unwrap();
    let words = Vec::from_iter(row.captures_iter(table).map(|row| row[1].to_owned()));
    assert!(words.contains(&"Verdict".into()));
    let types = lines_with(r"\b(struct|enum|trait) ", &CRATES);
    for word in words
        .iter()
        .map(String::as_str)
        .chain(["Seen", "Place", "Part"])
    {
        let named = Regex::new(&format!(r"(struct|enum|trait) {word}\b")).unwrap();
        let all = Vec::from_iter(types.iter().filter(|line| named.is_match(line)));
        assert!(all.len() <= 1, "{all:#?}");
    }
}

#[test]
fn the_tool_that_contributing_shows_is_the_one_that_is_run() {
    let text = repository_file("CONTRIBUTING.md");
    let (_, example) = text.split_once("```rust\n").unwrap();
    let (example, _) = example.split_once("```").unwrap();
    assert!(repository_file("src/parent/tools/tests.rs").contains(example));
}
