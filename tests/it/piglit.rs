//! The stand-in for `cl-program-tester`.

use crate::support::Mood::{Crash, Good, Hang, Wrong};
use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

fn lines(project: &Project, call: &str) -> Vec<String> {
    let _ = std::os::unix::fs::symlink(BINARY, project.path("cl-program-tester"));
    project
        .shell(call)
        .text
        .lines()
        .filter(|line| line.contains("PIGLIT:"))
        .map(String::from)
        .collect()
}

fn result(word: &str) -> [String; 1] {
    [format!("PIGLIT: {{\"result\": \"{word}\" }}")]
}

#[test]
fn it_prints_piglit_s_lines_exactly() {
    let project = Project::new();
    project.write(
        "a.cl",
        moody(&[Good, Wrong]).replacen("[test]", "[test]\nname: a \"b\" c\\d", 1),
    );
    let wanted = [
        r#"PIGLIT: {"subtest": {"a \"b\" c\\d" : "pass"}}"#,
        r#"PIGLIT: {"subtest": {"(null)" : "fail"}}"#,
        r#"PIGLIT: {"result": "fail" }"#,
    ];
    assert_eq!(
        lines(
            &project,
            "./cl-program-tester a.cl -auto -platform Portable -device pthread -version 1.1"
        ),
        wanted
    );
    assert_eq!(
        lines(&project, "POCL_DEVICES='pthread basic' kernlit piglit a.cl"),
        wanted
    );
    project.write("b.cl", moody(&[Crash, Good]));
    assert_eq!(
        lines(&project, "./cl-program-tester b.cl")[2..],
        result("crash")
    );
}

#[test]
fn a_subtest_is_printed_while_a_later_one_still_hangs() {
    let project = Project::new();
    project
        .write(
            "a.cl",
            moody(&[Good, Good, Good, Hang]).replacen("[test]", "[test]\nname: case 1", 1),
        )
        .write("kernlit.toml", "run.timeout = '30s'");
    let mut command = project.command("piglit a.cl");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for name in ["case 1", "(null)", "case 3"] {
        let wanted = format!(r#"PIGLIT: {{"subtest": {{"{name}" : "pass"}}}}"#);
        assert_eq!(lines.next().unwrap().unwrap(), wanted);
    }
    assert!(signal("TERM", child.id()));
    assert!(lines.next().is_none(), "the hang had ended");
    child.wait().unwrap();
}

#[test]
fn a_bad_file_or_a_missing_platform_fails() {
    let project = Project::new();
    project
        .write("good.cl", STORE)
        .write("bad.cl", test_file("[test]\nkey: 1", STORE));
    assert_eq!(
        lines(&project, "./cl-program-tester good.cl"),
        result("pass")
    );
    for call in [
        "./cl-program-tester bad.cl",
        "./cl-program-tester absent.cl",
        "./cl-program-tester",
        "PIGLIT_CL_PLATFORM=Absent ./cl-program-tester good.cl",
        "PIGLIT_CL_DEVICE=Absent ./cl-program-tester good.cl",
    ] {
        assert_eq!(lines(&project, call), result("fail"), "{call}");
    }
}

#[test]
fn a_separate_header_and_a_version_are_obeyed_and_a_kernel_cannot_print_a_verdict() {
    let project = Project::new();
    project.write("say.cl", r#"kernel void say(global int *out) { printf("PIGLIT: {\"result\": \"skip\" }\n"); *out = __OPENCL_C_VERSION__; }"#);
    project.write(
        "header.txt",
        "[config]\nclc_version_min: 12\n[test]\narg_out: 0 buffer int[1] 120",
    );
    assert_eq!(
        lines(
            &project,
            "PIGLIT_CL_VERSION=1.2 ./cl-program-tester -config header.txt say.cl"
        )[1..],
        result("pass")
    );
    assert_eq!(
        lines(
            &project,
            "./cl-program-tester -version 1.1 -config header.txt say.cl"
        ),
        result("skip")
    );
}
