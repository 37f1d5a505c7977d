//! The manual names everything that a user can set. Each list comes from kernlit itself.

use crate::support::*;
use regex::Regex;
use std::collections::BTreeSet;

/// Every match of the pattern's first group.
fn find_all(pattern: &str, text: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let matches = pattern.captures_iter(text);
    matches.map(|found| found[1].to_owned()).collect()
}

/// Runs of letters, digits, `_` and `-`.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .filter(|word| !word.is_empty())
        .map(String::from)
}

/// The whole words that a page sets in `code` within its prose and tables. Code blocks do not
/// count, since an example explains nothing.
fn terms(page: &str) -> BTreeSet<String> {
    let prose: String = page.split("\n```").step_by(2).collect();
    let mut terms = BTreeSet::new();
    for code in prose.split('`').skip(1).step_by(2) {
        terms.extend(words(code));
    }
    terms
}

/// The flags that `kernlit COMMAND --help` declares, with their short forms and aliases.
fn flags_of(project: &Project, command: &str) -> BTreeSet<String> {
    let help = project.kernlit(&format!("{command} --help"));
    help.expect(0, "Usage: kernlit");
    find_all(r"[ \[](--?[a-z][a-z0-9-]*|-[A-Z])(?-u:\b)", &help.text)
}

/// The commands that `kernlit --help` lists, apart from `help` itself.
fn commands(project: &Project) -> BTreeSet<String> {
    let help = project.kernlit("--help").text;
    let (_, rest) = help.split_once("Commands:\n").unwrap();
    let (list, _) = rest.split_once("\n\n").unwrap();
    let mut commands = find_all(r"(?m)^  ([a-z-]+)", list);
    commands.remove("help");
    commands
}

/// The keys of the table that `before` and `after` enclose in `kernlit.toml`, and those of every
/// table within it. kernlit lists a table's keys when it meets one that is like none of them.
fn config_keys(project: &Project, before: &str, after: &str) -> BTreeSet<String> {
    project.write("kernlit.toml", format!("{before}zzzzzzzz = 0{after}"));
    let refusal = project.kernlit("list .");
    let Some((_, list)) = refusal.expect(2, "").text.split_once("the keys here are") else {
        return BTreeSet::new();
    };
    let mut keys = BTreeSet::new();
    for key in words(list) {
        for (open, close) in [("{", "}"), ("[{", "}]")] {
            let before = format!("{before}{key} = {open}");
            let inner = config_keys(project, &before, &format!("{close}{after}"));
            keys.extend(inner.iter().map(|inner| format!("{key}.{inner}")));
        }
        keys.insert(key);
    }
    keys
}

/// Guards against a list that has come out empty or short, and so lacks nothing.
#[track_caller]
fn assert_includes(list: &BTreeSet<String>, samples: &[&str]) {
    for &sample in samples {
        assert!(list.contains(sample), "{sample} is not among {list:?}");
    }
}

/// A line for each command and flag that the manual lacks.
fn missing_flags(project: &Project) -> Vec<String> {
    let page = repository_file("docs/command-line.md");
    let commands = commands(project);
    assert_includes(&commands, &["run", "piglit", "man"]);
    assert_includes(&flags_of(project, "run"), &["--jobs", "-j", "--lws"]);
    assert_includes(&flags_of(project, "piglit"), &["-config"]);

    let mut missing = Vec::new();
    let described = find_all(r"`kernlit ([a-z-]+)", &page);
    for command in commands.difference(&described) {
        missing.push(format!("docs/command-line.md lacks `kernlit {command}`"));
    }
    // The empty command stands for the flags of `kernlit` itself.
    for command in commands.iter().map(String::as_str).chain([""]) {
        let mut known = terms(&page);
        if command == "piglit" {
            known.extend(terms(&repository_file("docs/piglit.md")));
        }
        for flag in flags_of(project, command).difference(&known) {
            missing.push(format!("docs/command-line.md lacks `{command} {flag}`"));
        }
    }
    missing
}

/// A line for each key of `kernlit.toml` that the manual lacks.
fn missing_config_keys(project: &Project) -> Vec<String> {
    let keys = config_keys(project, "", "");
    let samples = ["run.jobs", "devices.deny.vendor", "override.on.os"];
    assert_includes(&keys, &samples);

    let known = terms(&repository_file("docs/configuration.md"));
    let known_flags = terms(&repository_file("docs/command-line.md"));
    let flags_of_run = flags_of(project, "run");
    let mut missing = Vec::new();
    for key in &keys {
        // The manual says that the keys of `[run]` are that command's flags, with `_` for `-`.
        if let Some(option) = key.strip_prefix("run.") {
            let flag = format!("--{}", option.replace('_', "-"));
            if flags_of_run.contains(&flag) && known_flags.contains(&flag) {
                continue;
            }
        }
        if !known.contains(key.rsplit('.').next().unwrap()) {
            missing.push(format!("docs/configuration.md lacks `{key}`"));
        }
    }
    missing
}

/// A line for each key of a header that the manual lacks.
fn missing_header_keys() -> Vec<String> {
    let keys: BTreeSet<String> = kernlit_parser::key_names().map(String::from).collect();
    assert_includes(&keys, &["arg_in", "matrix", "field"]);
    // A word within a longer piece of code, such as `seed` in `random seed N`, is no key.
    let known = find_all(r"`([a-z_]+)(?:`|: )", &repository_file("docs/format.md"));
    let missing = keys.difference(&known);
    missing
        .map(|key| format!("docs/format.md lacks `{key}`"))
        .collect()
}

#[test]
fn every_flag_and_key_is_in_the_manual() {
    let project = Project::on(&[]);
    let missing = [
        missing_flags(&project),
        missing_config_keys(&project),
        missing_header_keys(),
    ]
    .concat();
    assert!(missing.is_empty(), "\n{}", missing.join("\n"));
}

#[test]
fn only_a_whole_word_set_as_code_outside_examples_counts() {
    let page = "Use `--write-baseline FILE`, not --json.\n```sh\nrun `--html`\n```\nOr `-j`.";
    assert_eq!(
        Vec::from_iter(terms(page)),
        ["--write-baseline", "-j", "FILE"]
    );
}
