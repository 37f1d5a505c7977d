//! `kernlit record --source-root`.

use super::passing;
use super::pipeline::{self, kernel, record, replace};
use crate::support::*;

const GAIN: &str = "float gain(float v) { return 3 * v; }\n";
const ALL_OWN: &str = "all programs are built from your own files";

/// The tests pass, and fail once `file` has a bug.
#[track_caller]
fn assert_follows(project: &Project, file: &str) {
    assert_eq!(passing(project).len(), 1);
    replace(project, file, "3 * v", "4 * v");
    project.kernlit("run t").expect(1, "y[0]: expected 3");
    replace(project, file, "4 * v", "3 * v");
}

#[test]
fn joined_files_are_used_and_the_text_around_them_is_stored(headers: Headers) {
    let project = pipeline::project(&headers);
    project.write(
        "src/my common.cl",
        format!("\u{feff}// The gain.\r\n{GAIN}"),
    );
    project.write("src/main.cl", kernel("k", "gain(x[i]) + BIAS"));
    // The application drops the comment, and adds a macro and a `#line`.
    let script = r#"(echo '#define BIAS 0'; tail -n 1 'src/my common.cl'; echo '#line 1 "main"'; cat src/main.cl) | ./pipeline '' k"#;
    record(&project, "--source-root src", script).expect(0, ALL_OWN);
    let sources = "sources: sources/k.clc \"../src/my common.cl\" ../src/main.cl\n";
    assert_contains(&project.read("t/k.cl"), sources);
    assert_eq!(project.read("t/sources/k.clc"), "#define BIAS 0\n");
    assert_follows(&project, "src/my common.cl");
}

#[test]
fn a_raw_string_is_used(headers: Headers) {
    let project = pipeline::project(&headers);
    let main = kernel("k", "gain(x[i])");
    let host = format!("auto other = R\"(int unused;)\";\nauto code = R\"(\n{GAIN}{main})\";\n");
    project
        .write("src/host.cpp", host)
        .write("built", [GAIN, &main].concat());
    record(&project, "--source-root src", "./pipeline '' k < built").expect(0, ALL_OWN);
    assert_contains(&project.read("t/k.cl"), "sources: ../src/host.cpp::code\n");
    assert_follows(&project, "src/host.cpp");
}

#[test]
fn included_files_are_used_and_those_of_a_build_are_stored(headers: Headers) {
    let project = pipeline::project(&headers);
    project.write(".gitignore", "build\n");
    project.write(
        "include/app/gain.h",
        "#include \"detail.h\"\n#include \"config.h\"\n",
    );
    project.write("include/app/detail.h", GAIN);
    project.write(
        "main.cl",
        "#include <app/gain.h>\n".to_owned() + &kernel("k", "gain(x[i]) + BIAS"),
    );
    project.write("build/config.h", "#define BIAS 0\n");
    // The application reads copies, as an installed one does.
    project
        .shell("cp -r include/app main.cl build")
        .expect(0, "");
    record(
        &project,
        "--source-root .",
        "./pipeline '-I build' k < build/main.cl",
    )
    .expect(
        0,
        "partly frozen, since some of their code is stored in sources/ (1 of 1): k.cl",
    );
    project.shell("rm -r build").expect(0, "");
    assert_contains(
        &project.read("t/k.cl"),
        "sources: ../main.cl\ninclude_dirs: \"../include\" ",
    );
    assert_follows(&project, "include/app/detail.h");
}

#[test]
fn includes_that_the_application_drops_add_nothing(headers: Headers) {
    let project = pipeline::project(&headers);
    project.write(
        "src/gain.h",
        format!("#ifndef GAIN\n#define GAIN\n{GAIN}#endif\n"),
    );
    let includes = "#include \"for_editors.h\"\n#include \"gain.h\"\n";
    project.write(
        "src/main.cl",
        includes.to_owned() + &kernel("k", "gain(x[i])"),
    );
    let script = "cat src/gain.h src/main.cl | grep -v '#include' | ./pipeline '' k";
    record(&project, "--source-root src", script).expect(0, ALL_OWN);
    assert_follows(&project, "src/gain.h");
}

#[test]
fn a_file_is_not_used_if_the_test_would_then_build_other_code(headers: Headers) {
    let project = pipeline::project(&headers);
    project.write(
        "src/main.cl",
        "#include \"gain.h\"\n".to_owned() + &kernel("k", "gain(x[i])"),
    );
    // A test would find this one, since it lies beside the source.
    project.write("src/gain.h", GAIN.replace('3', "5"));
    project.write("other/gain.h", GAIN);
    record(
        &project,
        "--source-root src",
        "./pipeline '-I other' k < src/main.cl",
    )
    .expect(
        0,
        "frozen copies, since no file under --source-root has their code (1 of 1): k.cl",
    );
    assert_eq!(passing(&project).len(), 1);
}

#[test]
fn the_summary_names_the_flag_and_a_second_file_with_the_same_code(headers: Headers) {
    let project = pipeline::project(&headers);
    let (script, source) = (
        "./pipeline '' k < src/main.cl",
        GAIN.to_owned() + &kernel("k", "gain(x[i])"),
    );
    project
        .write("src/main.cl", &source)
        .write("src/old/main.cl", &source);
    record(&project, "", script).expect(
        0,
        "all programs are frozen copies; to test your own files as they change, pass --source-root",
    );
    record(&project, "--update --source-root nowhere", script)
        .expect(2, "cannot find the source root nowhere");
    // The frozen copy lies under the root too, and must not be taken.
    record(&project, "--update --source-root .", script).expect(
        0,
        "the tests use src/main.cl, but src/old/main.cl has the same code",
    );
    assert!(!project.path("t/sources").exists());
    assert_follows(&project, "src/main.cl");
}

#[test]
fn a_second_header_with_the_same_code_and_a_stored_macro_are_named(headers: Headers) {
    let project = pipeline::project(&headers);
    project.write(
        "src/main.cl",
        "#include \"gain.h\"\n".to_owned() + &kernel("k", "TWICE(gain(x[i]))"),
    );
    project
        .write("src/gain.h", GAIN)
        .write("include/gain.h", GAIN);
    let script = "(echo '#define TWICE(v) (2 * (v))'; cat src/main.cl) | ./pipeline '-I include' k";
    record(&project, "--source-root .", script)
        .expect(
            0,
            "the tests use src/gain.h, but include/gain.h has the same code",
        )
        .expect(0, "partly frozen");
}
