//! Runs the files in `kernels/`, with their planted bugs and then without. `prelude.h` says how
//! they are written.

use crate::support::*;
use kernlit::Status::{Fail, Pass};
use regex::Regex;

const OF_VALUES: [&str; 3] = ["unset.cl", "arithmetic.cl", "correct_values.cl"];
const FILES: [&str; 5] = [
    "bounds.cl",
    "races.cl",
    "barriers.cl",
    "syntax.cl",
    "correct.cl",
];
const ALL_CHECKS: &str = "--sanitize";

/// The header for these kernels, whose outputs are still to be blessed.
pub fn header_for<'a>(kernels: impl Iterator<Item = &'a str>) -> String {
    let mut header = String::from("[config]\nbuild_options: -DBUG=0\n");
    for name in kernels {
        header += &format!(
            "[test]\nname: {name}\nkernel_name: {name}\nglobal_size: 8\nlocal_size: 4\n\
             arg_in: in buffer int[16] expr i + 1\narg_in: out buffer int[8] repeat 0\n\
             arg_in: scratch local int[4]\narg_in: n int 8\n\
             arg_out: out buffer int[8] 0 0 0 0 0 0 0 0\n"
        );
    }
    header
}

fn header_of(source: &str) -> String {
    let kernel = Regex::new(r"(?m)^KERNEL\((\w+)\)").unwrap();
    let found = kernel.captures_iter(source);
    header_for(found.map(|words| words.extract::<1>().1[0]))
}

/// Writes `a.cl` with the outputs of its plain kernels, and checks that the instrumented ones give
/// the same, and that nothing in them is found or left unchecked.
#[track_caller]
pub fn assert_twins_pass(project: &Project, header: &str, source: &str) {
    assert_twins_pass_with(project, header, source, ALL_CHECKS);
}

#[track_caller]
fn assert_twins_pass_with(project: &Project, header: &str, source: &str, checks: &str) {
    let prelude = repository_file("tests/it/sanitize/kernels/prelude.h");
    project.write("prelude.h", prelude);
    project.write("a.cl", test_file(header, source));
    project.kernlit("run a.cl --bless --rounds 1").expect(0, "");
    let ran = project.reported(&format!("run a.cl {checks} --deny-warnings --rounds 1"));
    assert!(ran.statuses().iter().all(|it| *it == Pass), "{}", ran.text);
}

/// Runs `a.cl` again with its bugs.
pub fn run_with_bugs(project: &Project) -> Ran {
    with_bugs(project).reported("run a.cl --sanitize")
}

fn with_bugs(project: &Project) -> &Project {
    let text = project.read("a.cl").replace("-DBUG=0", "-DBUG=1");
    project.write("a.cl", text)
}

fn source_of(file: &str) -> String {
    repository_file(&format!("tests/it/sanitize/kernels/{file}"))
}

fn assert_bugs_are_found(project: &Project) {
    for file in FILES {
        assert_bugs_are_found_in(project, &source_of(file));
    }
}

fn assert_bad_values_are_found(project: &Project, checks: &str) {
    for file in OF_VALUES {
        assert_bugs_are_found_with(project, &source_of(file), checks);
    }
}

fn assert_bugs_are_found_in(project: &Project, source: &str) {
    assert_bugs_are_found_with(project, source, ALL_CHECKS);
}

fn assert_bugs_are_found_with(project: &Project, source: &str, checks: &str) {
    let finds = Regex::new(r"// finds (\w+): (.*)").unwrap();
    assert_twins_pass_with(project, &header_of(source), source, checks);
    if !source.contains("BUG") {
        return;
    }
    let ran = with_bugs(project).reported(&format!("run a.cl {checks}"));
    for result in &ran.run.results {
        assert_contains(
            source,
            &format!("// finds {}:", &result.id["a.cl::".len()..]),
        );
    }
    for (index, line) in project.read("a.cl").lines().enumerate() {
        let Some((_, [name, words])) = finds.captures(line).map(|it| it.extract()) else {
            continue;
        };
        let mut results = ran.run.results.iter();
        let result = results.find(|it| it.id == format!("a.cl::{name}")).unwrap();
        let said = format!("{}\n{}", result.message, result.detail);
        assert_eq!(result.status, Fail, "{name}: {said}");
        let place = format!("at a.cl:{}:", index + 2);
        let mut findings = said.split("\n\n");
        let is_found = findings.any(|finding| finding.contains(words) && finding.contains(&place));
        assert!(is_found, "nothing {place} {words}\n{said}");
    }
}

#[test]
fn planted_bugs_are_found_on_pocl() {
    assert_bugs_are_found(&Project::new());
}

#[test]
fn planted_bugs_are_found_on_pocl_7(pocl: Pocl7) {
    assert_bugs_are_found(&Project::on(&[&pocl]));
}

#[test]
fn planted_bugs_are_found_on_intel(intel: Intel) {
    assert_bugs_are_found(&Project::on(&[&intel]));
}

#[test]
fn planted_bugs_are_found_on_rusticl(rusticl: Rusticl) {
    assert_bugs_are_found(&Project::on(&[&rusticl]));
}

#[test]
fn bad_values_are_found_on_pocl() {
    assert_bad_values_are_found(&Project::new(), ALL_CHECKS);
}

#[test]
fn bad_values_are_found_on_pocl_7(pocl: Pocl7) {
    assert_bad_values_are_found(&Project::on(&[&pocl]), ALL_CHECKS);
}

#[test]
fn bad_values_are_found_on_intel(intel: Intel) {
    assert_bad_values_are_found(&Project::on(&[&intel]), ALL_CHECKS);
}

/// With `races`, this driver takes minutes to build kernels of that length.
#[test]
fn bad_values_are_found_on_rusticl(rusticl: Rusticl) {
    let checks = "--sanitize=uninit,arith,overflow";
    assert_bad_values_are_found(&Project::on(&[&rusticl]), checks);
}

#[test]
fn right_values_pass_with_any_build_options_and_each_check_alone(intel: Intel) {
    let source = source_of("correct_values.cl");
    for (options, check) in [
        ("-cl-std=CL1.1 -cl-opt-disable", "uninit"),
        ("-cl-std=CL2.0", "uninit"),
        ("-cl-std=CL1.2 -cl-fast-relaxed-math", "arith"),
        ("-cl-std=CL3.0", "overflow"),
    ] {
        let header = header_of(&source).replace("-DBUG=0", options);
        let checks = format!("--sanitize={check}");
        assert_twins_pass_with(&Project::on(&[&intel]), &header, &source, &checks);
    }
}

#[test]
fn planted_bugs_are_found_in_doubles_and_halves(intel: Intel) {
    assert_bugs_are_found_in(&Project::on(&[&intel]), &source_of("other_numbers.cl"));
}

#[test]
fn a_program_may_overload_a_built_in() {
    let source = repository_file("tests/it/sanitize/kernels/overload.cl");
    let header = header_for(["own_overload_of_a_built_in"].into_iter());
    assert_twins_pass(&Project::new(), &header, &source);
}

/// Its checks are called, and not inlined.
#[test]
fn planted_bugs_are_found_in_a_large_program(intel: Intel) {
    let source = repository_file("tests/it/sanitize/kernels/races.cl");
    let accesses = "*out += 1;\n".repeat(500);
    let source = format!("{source}kernel void large(global int *out) {{\n{accesses}}}");
    assert_bugs_are_found_in(&Project::on(&[&intel]), &source);
}
