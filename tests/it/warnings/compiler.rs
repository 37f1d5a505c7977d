//! The warning `compiler-warning`.

use crate::support::*;
use kernlit::Status::*;

const CASE: &str = "[test]\narg_in: v int -3\narg_out: out buffer int[1] 3";

/// Without the code in `MEND`, it has undefined behaviour in two places that `CASE` does not reach.
/// The unused comparison draws a warning too, but is well defined.
const SOURCE: &str = "int size_of(int v) {
    if (v < 0) return v + 6;
    MEND(return v;)
}
kernel void k(global int *out, int v) {
    int size MEND(= 0);
    if (v) size = size_of(v);
    v == 1;
    *out = size;
}";

fn file(config: &str, mend: &str) -> String {
    let source = format!("#define MEND(code) {mend}\n{SOURCE}");
    test_file(&format!("[config]\n{config}\n{CASE}"), &source)
}

fn line_of(text: &str, code: &str) -> usize {
    text.lines().position(|line| line.contains(code)).unwrap() + 1
}

#[track_caller]
fn assert_finds_both_faults(project: &Project, flags: &str) {
    let faulty = file("", "");
    project
        .write("faulty.cl", &faulty)
        .write("mended.cl", file("", "code"));
    let wanted = [
        (
            line_of(&faulty, "MEND(return") + 1,
            "does not return a value",
        ),
        (
            line_of(&faulty, "if (v) size"),
            "`size` is used uninitialized",
        ),
    ];
    // The second run finds the programs in the driver's cache.
    for _ in 0..2 {
        let ran = project.reported(&format!("run -j1 faulty.cl mended.cl {flags}"));
        ran.expect(&[(Pass, ""), (Pass, "")]);
        let (faulty, mended) = (&ran.run.results[0], &ran.run.results[1]);
        assert_eq!(
            faulty.warning_kinds, ["compiler-warning"; 2],
            "{}",
            ran.text
        );
        for (warning, (line, words)) in faulty.warnings.iter().zip(wanted) {
            assert_contains(warning, &format!("faulty.cl:{line}:"));
            assert_contains(&warning.replace('\'', "`"), words);
        }
        assert!(mended.warnings.is_empty(), "{}", ran.text);
    }
}

#[test]
fn undefined_behaviour_is_passed_on_by_pocl() {
    assert_finds_both_faults(&Project::new(), "");
}

#[test]
fn undefined_behaviour_is_passed_on_by_pocl_7(pocl: Pocl7) {
    assert_finds_both_faults(&Project::on(&[&pocl]), "");
}

#[test]
fn undefined_behaviour_is_passed_on_by_intel(intel: Intel) {
    assert_finds_both_faults(&Project::on(&[&intel]), "");
}

#[test]
fn undefined_behaviour_is_passed_on_by_rusticl(rusticl: Rusticl) {
    assert_finds_both_faults(&Project::on(&[&rusticl]), "");
}

#[test]
fn undefined_behaviour_is_passed_on_by_oclgrind(oclgrind: Oclgrind) {
    assert_finds_both_faults(&Project::on(&[&oclgrind]), "--oclgrind");
}

#[test]
fn each_kind_of_undefined_behaviour_is_found_in_a_test_that_only_builds() {
    let faults = [
        ("int a[2] = {0}; return a[2];", "past the end"),
        ("return v / 0;", "division by zero"),
        ("return v++ + v++;", "unsequenced"),
        ("return 2147483647 + 1;", "overflow"),
        ("int sum; sum += v; return sum;", "uninitialized"),
    ];
    let project = Project::new();
    for (number, (body, _)) in faults.iter().enumerate() {
        let source = format!("int f(int v) {{ {body} }}");
        project.write(
            &format!("{number}.cl"),
            test_file("[config]\nname: builds", &source),
        );
    }
    let ran = project.reported("run . --deny-warnings");
    ran.expect(&faults.map(|(_, words)| (Error, words)));
}

#[test]
fn the_search_for_it_changes_no_verdict_and_can_be_declined() {
    let project = Project::new();
    let only_unset = "int f(void) { int unset; return unset; }";
    project
        .write("a.cl", file("build_options: -w", ""))
        .write("b.cl", file("allow: compiler-warning", ""))
        .write("c.cl", file("build_options: -Werror", ""))
        .write(
            "d.cl",
            test_file("[config]\nbuild_options: -Werror", only_unset),
        )
        .write(
            "e.cl",
            test_file("[config]\nexpect_build_fail: true", only_unset),
        );
    let ran = project.reported("run .");
    ran.expect(&[
        (Pass, ""),
        (Pass, ""),
        (Fail, "the build failed"),
        (Pass, "[compiler-warning]"),
        (Fail, "the build succeeded"),
    ]);
    assert_contains(&ran.text, "by kind: 1 compiler-warning\n");
}

#[test]
fn a_local_variable_that_another_item_sets_draws_none() {
    let source = "kernel void k(global int *out, int v) {
        local int size;
        if (get_local_id(0) == 0) size = v + 6;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = size;
    }";
    let ran = Project::new()
        .write("a.cl", test_file(CASE, source))
        .reported("run a.cl --deny-warnings");
    ran.expect(&[(Pass, "")]);
}
