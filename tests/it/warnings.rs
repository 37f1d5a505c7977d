//! The names of warnings, their counts, and the ways to accept a kind.

mod compiler;
mod groups;

use crate::support::*;
use kernlit::Status::*;
use kernlit_parser::WarningKind;
use regex::Regex;
use std::collections::BTreeSet;

const ONE: &str = "kernel void k(global char *out) { *out = 1; }";
/// The parser warns of this case.
const TOO_WIDE: &str = "[test]\narg_out: out buffer char[1] 257\n";
/// Only a run warns of this case.
const UNCHECKED: &str = "[test]\narg_out: out buffer char[1] _\n";

#[test]
fn the_manual_has_a_row_for_each_name_and_no_other() {
    let page = repository_file("docs/warnings.md");
    let row = Regex::new(r"(?m)^\| `([a-z-]+)` \|").unwrap();
    let rows = row.captures_iter(&page);
    let listed: BTreeSet<&str> = rows.map(|found| found.get(1).unwrap().as_str()).collect();
    let names: BTreeSet<&str> = WarningKind::ALL.iter().map(|kind| kind.name()).collect();
    assert_eq!(
        names.len(),
        WarningKind::ALL.len(),
        "two kinds share a name"
    );
    assert_eq!(listed, names);
}

#[test]
fn a_rare_warning_is_seen_among_many_of_another_kind() {
    let project = Project::new();
    let ran = project.run(&(TOO_WIDE.repeat(30) + UNCHECKED), ONE, "");
    assert_contains(&ran.text, "... and 25 more of this kind");
    assert_contains(&ran.text, "whatever the kernel wrote [checks-nothing]");
    assert_contains(
        &ran.text,
        "by kind: 30 literal-too-wide, 1 checks-nothing\n",
    );
    assert_contains(&ran.junit, "[literal-too-wide]");
    assert_eq!(ran.run.results[30].warning_kinds, ["checks-nothing"]);
    project
        .kernlit("check a.cl")
        .expect(0, "becomes 1 [literal-too-wide]")
        .expect(0, "by kind: 30 literal-too-wide\n");
}

#[test]
fn a_report_without_the_names_still_shows_its_warnings() {
    let mut run = Project::new().run(TOO_WIDE, ONE, "").run;
    run.results[0].warning_kinds.clear();
    let summary = kernlit_reports::terminal::summary(&run);
    assert_contains(&summary, "257 does not fit");
    assert!(!summary.contains("by kind"), "{summary}");
}

#[test]
fn a_header_accepts_a_kind_for_one_case_or_for_all() {
    let project = Project::new();
    let header = format!(
        "[config]\nallow: checks-nothing\n{UNCHECKED}allow: no-guards\n\
         {TOO_WIDE}allow: literal-too-wide\n{TOO_WIDE}"
    );
    let ran = project.run(&header, ONE, "--deny-warnings");
    ran.expect(&[(Pass, ""), (Pass, ""), (Error, "[literal-too-wide]")]);
    assert_contains(&ran.text, "by kind: 1 literal-too-wide\n");
}

#[test]
fn a_flag_or_the_configuration_accepts_a_kind_for_the_run() {
    let project = Project::new();
    let header = format!("{TOO_WIDE}{UNCHECKED}");
    let statuses = |flags: &str| {
        let flags = format!("--deny-warnings {flags}");
        project.run(&header, ONE, &flags).statuses()
    };
    let check = |flags: &str| project.kernlit(&format!("check a.cl --deny-warnings {flags}"));
    assert_eq!(statuses("--allow checks-nothing"), [Error, Pass]);
    check("").expect(1, "1 warning");
    check("--allow literal-too-wide").expect(0, "0 warnings");
    project.write(
        "kernlit.toml",
        "[run]\nallow = ['literal-too-wide', 'checks-nothing']",
    );
    assert_eq!(statuses(""), [Pass, Pass]);
    check("").expect(0, "0 warnings");
}

#[test]
fn an_unknown_name_is_refused_with_a_suggestion() {
    let project = Project::on(&[]);
    let advice = "did you mean `no-guards`?";
    project.write("a.cl", test_file("[config]\nallow: no-gaurds", ONE));
    project
        .kernlit("check a.cl")
        .expect(1, advice)
        .expect(1, "a.cl:3:8");
    project
        .kernlit("run a.cl --allow no-gaurds")
        .expect(2, advice);
    project.write("kernlit.toml", "[run]\nallow = 'no-gaurds'");
    project.kernlit("run a.cl").expect(2, advice);
}
