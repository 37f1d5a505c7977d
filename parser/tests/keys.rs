//! Checks that each key stands only in its sections, and only as often as it may.
//!
//! The keys in `RELEASED` are held to the sections and repeats that the manual gives. The tests
//! that go through `key_names` cover a new key as well, without a line here.

use kernlit_parser::{FileKind, Source, key_names, parse};
use std::collections::HashSet;

const CONFIG: &str = "[config]";
const TEST: &str = "[test]";
const LAUNCH: &str = "[launch]";
const LOOP: &str = "[loop]";
const STRUCT: &str = "[struct s]";
const SECTIONS: [&str; 5] = [CONFIG, TEST, LAUNCH, LOOP, STRUCT];

/// Keys with a valid value and their sections. A `%` in the value stands for a number, so that two
/// lines can differ.
const RELEASED: &[(&str, &str, &[&str])] = &[
    ("arg_in", "% int 1", &[CONFIG, TEST, LAUNCH]),
    ("arg_out", "% buffer int[1] 1", &[CONFIG, TEST, LAUNCH]),
    ("buffer", "b% int[1]", &[TEST]),
    ("field", "f% int", &[STRUCT]),
    ("vary", "n% = 1 to 9", &[TEST]),
    ("assume", "1", &[TEST]),
    ("trials", "1", &[TEST]),
    ("seed", "1", &[TEST]),
    ("kernel_name", "k", &[CONFIG, TEST, LAUNCH]),
    ("dimensions", "1", &[CONFIG, TEST, LAUNCH]),
    ("global_size", "4", &[CONFIG, TEST, LAUNCH]),
    ("local_size", "2", &[CONFIG, TEST, LAUNCH]),
    ("global_offset", "1", &[CONFIG, TEST, LAUNCH]),
    ("non_uniform", "require", &[CONFIG, TEST, LAUNCH]),
    ("name", "a", &[CONFIG, TEST]),
    ("timeout", "1s", &[CONFIG, TEST]),
    ("tags", "a", &[CONFIG, TEST]),
    ("allow", "no-guards", &[CONFIG, TEST]),
    ("expect_test_fail", "false", &[CONFIG, TEST]),
    ("expect_stdout", "a", &[CONFIG, TEST]),
    ("require_device_extensions", "a", &[CONFIG, TEST]),
    ("require_platform_extensions", "a", &[CONFIG, TEST]),
    ("require_device_features", "a", &[CONFIG, TEST]),
    ("build_options", "-w", &[CONFIG, TEST, LAUNCH]),
    ("include_dirs", "a", &[CONFIG]),
    ("matrix", "N% = 1 2", &[CONFIG]),
    ("expect_build_fail", "false", &[CONFIG]),
    ("expect_build_log", "a", &[CONFIG]),
    ("clc_version_min", "12", &[CONFIG]),
    ("clc_version_max", "12", &[CONFIG]),
    ("platform_regex", "a", &[CONFIG]),
    ("device_regex", "a", &[CONFIG]),
    ("need_image_support", "true", &[CONFIG]),
    ("program_source_file", "a.cl", &[CONFIG]),
    ("program_binary_file", "a.bin", &[CONFIG]),
    ("program_il_file", "a.spv", &[CONFIG]),
];

/// The keys among `RELEASED` that a section may hold more than once.
const REPEATABLE: &[&str] = &[
    "allow",
    "arg_in",
    "arg_out",
    "assume",
    "buffer",
    "expect_stdout",
    "field",
    "matrix",
    "vary",
];

/// The mistakes of a header that has `lines` in `section`, and is otherwise valid.
fn mistakes(section: &str, lines: &str) -> Vec<String> {
    let text = match section {
        CONFIG | STRUCT => format!("{section}\n{lines}\n[test]"),
        LAUNCH => format!("[test]\n{section}\n{lines}"),
        LOOP if lines.starts_with("times") => format!("[test]\n[loop]\n{lines}\n[launch]\n[end]"),
        LOOP => format!("[test]\n[loop]\n{lines}\ntimes: 1\n[launch]\n[end]"),
        _ => format!("{section}\n{lines}"),
    };
    match parse(&Source::new(text), FileKind::HeaderOnly) {
        Ok(_) => Vec::new(),
        Err(mistakes) => mistakes.listed.into_iter().map(|it| it.message).collect(),
    }
}

fn line(key: &str, value: &str, number: u32) -> String {
    format!("{key}: {}\n", value.replace('%', &number.to_string()))
}

/// The mistake for `key` in `section`, when it belongs in `homes`.
fn refusal(key: &str, section: &str, homes: &[&str]) -> String {
    if section == STRUCT {
        "a struct holds only `field: NAME TYPE` lines".into()
    } else if homes == [STRUCT] {
        format!("unknown key `{key}`")
    } else {
        format!("`{key}` belongs in {}", homes.join(" or "))
    }
}

#[test]
fn each_key_is_listed_once_in_lower_case() {
    let mut names = HashSet::new();
    for name in key_names() {
        assert!(names.insert(name), "{name} has two rows");
        assert_eq!(name, name.to_lowercase());
    }
    for (key, ..) in RELEASED {
        assert!(names.contains(key), "{key} is not listed");
    }
}

#[test]
fn a_key_is_accepted_in_its_sections_and_refused_in_the_others() {
    for &(key, value, homes) in RELEASED {
        for section in SECTIONS {
            let mut expected = Vec::new();
            if !homes.contains(&section) {
                expected.push(refusal(key, section, homes));
            }
            let found = mistakes(section, &line(key, value, 0));
            assert_eq!(found, expected, "{key} in {section}");
        }
    }
}

#[test]
fn a_key_is_refused_when_repeated_unless_it_is_repeatable() {
    for &(key, value, homes) in RELEASED {
        let mut expected = Vec::new();
        if !REPEATABLE.contains(&key) {
            let rule = "it may be set only once in a section";
            expected.push(format!("`{key}` is repeated: {rule}"));
        }
        // A key in another letter case is the same key.
        let twice = line(key, value, 0) + &line(&key.to_uppercase(), value, 1);
        for section in homes {
            assert_eq!(mistakes(section, &twice), expected, "{key} in {section}");
        }
    }
}

#[test]
fn a_refusal_names_exactly_the_sections_that_take_the_key() {
    let is_about_the_place = |message: &String| {
        ["belongs in", "unknown key", "holds only"]
            .iter()
            .any(|words| message.contains(words))
    };
    for key in key_names() {
        let lines = line(key, "1", 0);
        let (refusing, homes): (Vec<_>, Vec<_>) = SECTIONS
            .into_iter()
            .partition(|section| mistakes(section, &lines).iter().any(is_about_the_place));
        assert!(!homes.is_empty(), "no section takes {key}");
        for section in refusing {
            assert_eq!(mistakes(section, &lines), [refusal(key, section, &homes)]);
        }
    }
}

#[test]
fn words_that_a_handler_leaves_are_a_mistake() {
    for (section, lines) in [
        (CONFIG, "need_image_support: true extra"),
        (TEST, "expect_test_fail: false extra"),
        (LAUNCH, "dimensions: 1 extra"),
        (STRUCT, "field: a int extra"),
    ] {
        assert_eq!(mistakes(section, lines), ["unexpected `extra`"], "{lines}");
    }
}

#[test]
fn using_a_buffer_whose_line_has_a_mistake_adds_no_second_mistake() {
    let found = mistakes(TEST, "arg_out: 0 @b 1 2\nbuffer: b flaot[2]");
    assert_eq!(found, ["unknown type or struct `flaot`"]);
}
