//! Tests that use an application's own files.

use crate::support::*;
use kernlit::Status::*;

const HOST: &str = r#"#include <string>
// Two programs, of which the second has a mistake.
static const char *good = R"CLC(
kernel void k(global int *out, int at) { out[at] = TWO; }
)CLC";
static const char *bad = R"CLC(
kernel void k(global int *out, int at) { out[at] = THREE; }
)CLC";"#;

fn application(project: Project) -> Project {
    project
        .write("src/host.cpp", HOST)
        .write("src/common.opencl", "R\"(\r\n#include \"two.h\"\r\n)\"")
        .write("src/two.h", "#define TWO 2");
    project
}

fn run(project: &Project, sources: &str, at: u32, own_code: &str, flags: &str) -> Ran {
    let header = format!(
        "[config]\nsources: {sources}\n[test]\narg_in: at int {at}\narg_out: out buffer int[1] 2"
    );
    project.write("tests/a.cl", test_file(&header, own_code));
    project.reported(&format!("run tests/a.cl {flags}"))
}

const GOOD: &str = "../src/common.opencl ../src/host.cpp::good";

#[test]
fn an_include_counts_in_a_raw_string_and_below_a_header_that_is_no_comment() {
    let test = "[config]\nsources: host.cpp  # one of src/*.cpp\n[test]\nkernel_name: k\n\
        arg_out: 0 buffer int[1] 2\n[program source]\n#include \"b.h\"\n\
        kernel void k(global int *out) { *out = A * B; }";
    let project = Project::new();
    project
        .write("a.program_test", test)
        .write("host.cpp", "auto code = R\"(#include \"a.h\")\";");
    for (a, b, status) in [(1, 2, Pass), (2, 2, Fail), (2, 1, Pass), (2, 3, Fail)] {
        project
            .write("a.h", format!("#define A {a}"))
            .write("b.h", format!("#define B {b}"));
        let ran = project.reported("run a.program_test --journal journal --resume");
        assert_eq!(ran.statuses(), [status], "{}", ran.text);
    }
}

fn files_keep_their_names_and_lines(project: Project) {
    let project = application(project);
    run(&project, GOOD, 0, "", "").expect(&[(Pass, "")]);
    run(&project, "../src/host.cpp::bad", 0, "", "").expect(&[(Fail, "src/host.cpp:7:")]);
    run(&project, GOOD, 0, "oops", "").expect(&[(Fail, "tests/a.cl:8:")]);
    run(&project, GOOD, 1, "", "--sanitize").expect(&[(Fail, "src/host.cpp:4")]);
}

#[test]
fn sources_are_joined_in_order_and_keep_their_names_and_lines() {
    files_keep_their_names_and_lines(Project::new());
}

#[test]
fn sources_keep_their_names_on_other_drivers(intel: Intel, rusticl: Rusticl) {
    files_keep_their_names_and_lines(Project::on(&[&intel]));
    files_keep_their_names_and_lines(Project::on(&[&rusticl]));
}

#[test]
fn a_source_that_gives_no_one_program_is_an_error() {
    let project = application(Project::new());
    project.write(
        "src/joined.cpp",
        HOST.replace("good = ", "good = SETTINGS "),
    );
    for (sources, words) in [
        (
            "../src/joined.cpp::good",
            "on line 3 is joined to the macro `SETTINGS`",
        ),
        ("../src/host.cpp", "where NAME is one of good, bad"),
        ("../src/none.cl", "cannot use the program ../src/none.cl"),
        ("a.cl", "it is this very test"),
    ] {
        run(&project, sources, 0, "", "").expect(&[(Error, words)]);
    }
}

#[test]
fn a_header_alone_needs_no_program_but_its_sources() {
    let project = application(Project::new());
    let header = format!(
        "[config]\nsources: {GOOD}\n[test]\narg_in: at int 0\narg_out: 0 buffer int[1] 2\n"
    );
    project.write("tests/a.program_test", header);
    project.reported("run tests").expect(&[(Pass, "")]);
}

#[test]
fn a_test_that_has_the_name_of_its_source_is_told_so() {
    let project = Project::new();
    project.write("src/a.cl", STORE);
    let header = "[config]\ninclude_dirs: src\n[test]\narg_out: 0 buffer int[1] 1";
    project
        .run(header, "#include \"a.cl\"", "")
        .expect(&[(Fail, "the test includes itself")]);
}
