//! Runs the files in `kernels/`, with their planted bugs and then without. `prelude.h` says how
//! they are written.

use crate::support::*;
use kernlit::Status::{Fail, Pass};
use regex::Regex;

const FILES: [&str; 5] = [
    "bounds.cl",
    "races.cl",
    "barriers.cl",
    "syntax.cl",
    "correct.cl",
];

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

/// Writes `a.cl` with the outputs of its plain kernels, and checks that the instrumented ones give
/// the same, and that nothing in them is found or left unchecked.
#[track_caller]
pub fn assert_twins_pass(project: &Project, header: &str, source: &str) {
    let prelude = repository_file("tests/it/sanitize/kernels/prelude.h");
    project.write("prelude.h", prelude);
    project.write("a.cl", test_file(header, source));
    project.kernlit("run a.cl --bless --rounds 1").expect(0, "");
    let ran = project.reported("run a.cl --sanitize --deny-warnings --rounds 1");
    assert!(ran.statuses().iter().all(|it| *it == Pass), "{}", ran.text);
}

/// Runs `a.cl` again with its bugs.
pub fn run_with_bugs(project: &Project) -> Ran {
    let text = project.read("a.cl").replace("-DBUG=0", "-DBUG=1");
    project.write("a.cl", text).reported("run a.cl --sanitize")
}

fn assert_bugs_are_found(project: &Project) {
    for file in FILES {
        let source = repository_file(&format!("tests/it/sanitize/kernels/{file}"));
        assert_bugs_are_found_in(project, &source);
    }
}

fn assert_bugs_are_found_in(project: &Project, source: &str) {
    let kernel = Regex::new(r"(?m)^KERNEL\((\w+)\)").unwrap();
    let finds = Regex::new(r"// finds (\w+): (.*)").unwrap();
    let names = kernel
        .captures_iter(source)
        .map(|it| it.extract::<1>().1[0]);
    assert_twins_pass(project, &header_for(names), source);
    if !source.contains("BUG") {
        return;
    }
    let ran = run_with_bugs(project);
    assert_eq!(ran.run.results.len(), finds.find_iter(source).count());
    for (index, line) in project.read("a.cl").lines().enumerate() {
        let Some((_, [name, words])) = finds.captures(line).map(|it| it.extract()) else {
            continue;
        };
        let mut results = ran.run.results.iter();
        let result = results.find(|it| it.id == format!("a.cl::{name}")).unwrap();
        let said = format!("{}\n{}", result.message, result.detail);
        assert_eq!(result.status, Fail, "{name}: {said}");
        assert_contains(&said, words);
        assert_contains(&said, &format!("at a.cl:{}:", index + 2));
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
