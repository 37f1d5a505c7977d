//! What is expected of the compiler.

use crate::support::*;
use kernlit::Status::*;

#[test]
fn builds_are_judged_both_ways() {
    let (project, broken) = (
        Project::new(),
        "kernel void k(global int *a) { a[a[0]]>absent; }",
    );
    project
        .run("[test]\n[test]", broken, "")
        .expect(&[(Fail, "a.cl:5:40: use of undeclared identifier 'absent'"); 2]);
    project
        .run(
            "[config]\nexpect_build_fail: true\nexpect_build_log: absent",
            broken,
            "",
        )
        .expect(&[(Pass, "")]);
    project
        .run(
            "[config]\nexpect_build_fail: true\nexpect_build_log: other",
            broken,
            "",
        )
        .expect(&[(Fail, "does not match `other`")]);
    project
        .run("[config]\nexpect_build_fail: true", STORE, "")
        .expect(&[(Fail, "the build succeeded")]);
    project.write(
        "b.program_test",
        "[config]\nexpect_build_fail: true\nprogram_source_file: gone.cl",
    );
    project
        .reported("run b.program_test")
        .expect(&[(Error, "gone.cl: No such file")]);
}

#[test]
fn builds_that_count_warnings_differently_never_share_a_worker() {
    let (project, source) = (Project::new(), "#warning careful\nkernel void k() {}");
    project.write("a.cl", test_file("[config]\nbuild_options: -w", source));
    project.write(
        "b.cl",
        test_file(
            "[config]\nbuild_options: -Werror\nexpect_build_fail: true",
            source,
        ),
    );
    project.write(
        "c.cl",
        test_file("[config]\nexpect_build_log: careful", source),
    );
    project.write("d.cl", test_file("[config]", source));
    assert!(
        project
            .reported("run . -j 1 --timings")
            .expect(&[(Pass, ""); 4])
            .text
            .contains("4 workers,")
    );
}

const MUST_FAIL: &str = "[config]\nexpect_build_fail: true";
const NO_SEMICOLON: &str = "kernel void k(global int *out) { *out = 1 }";
const UNDECLARED: &str = "kernel void k(global int *out) { *out = absent; }";

#[test]
fn a_file_s_name_does_not_meet_an_expected_log() {
    let project = Project::new();
    let run = |pattern: &str, source: &str| {
        let header = format!("{MUST_FAIL}\nexpect_build_log: {pattern}");
        project
            .write("undeclared/a.cl", test_file(&header, source))
            .reported("run undeclared/a.cl")
    };
    run("undeclared", NO_SEMICOLON).expect(&[(Fail, "except where it repeats a file's name")]);
    run("undeclared", UNDECLARED).expect(&[(Pass, "")]);
    run(r"undeclared/a\.cl:6:.*expected", NO_SEMICOLON).expect(&[(Pass, "")]);
    project.write("undeclared/undeclared.h", NO_SEMICOLON);
    run("undeclared", "#include \"undeclared.h\"").expect(&[(Fail, "does not match")]);
}

#[test]
fn a_header_s_own_text_does_not_meet_its_expectations(intel: Intel) {
    // Compilers warn of a `/*` in a comment, and Intel's quotes the line and repeats the options.
    let project = Project::on(&[&intel]);
    let header = format!("{MUST_FAIL}\nexpect_build_log: undeclared  # as in src/*.cl");
    let ran = project.run(&header, NO_SEMICOLON, "");
    ran.expect(&[(Fail, "does not match")]);
    project.run(&header, UNDECLARED, "").expect(&[(Pass, "")]);

    let header = format!("{MUST_FAIL}\nbuild_options: -Werror  # as for src/*.cl");
    let ran = project.run(&header, STORE, "");
    ran.expect(&[(Fail, "the build succeeded")]);

    let header = "[config]\nbuild_options: -Dcareful\nexpect_build_log: careful";
    let ran = project.run(header, STORE, "");
    ran.expect(&[(Fail, "does not match")]);
    let ran = project.run(header, &format!("#warning be careful\n{STORE}"), "");
    ran.expect(&[(Pass, "")]);
}

#[test]
fn a_missing_include_is_an_expected_failure_only_if_the_test_says_so() {
    let (project, source) = (Project::new(), "#include \"broken.h\"");
    for (lines, status, words) in [
        ("", Fail, "`broken.h` is missing"),
        ("expect_build_log: error", Fail, "`broken.h` is missing"),
        ("expect_build_log: broken", Fail, "`broken.h` is missing"),
        ("expect_build_log: file not found", Pass, ""),
    ] {
        let ran = project.run(&format!("{MUST_FAIL}\n{lines}"), source, "");
        ran.expect(&[(status, words)]);
    }
    project.write("broken.h", UNDECLARED);
    project.run(MUST_FAIL, source, "").expect(&[(Pass, "")]);
}

#[test]
fn a_refused_option_is_an_expected_failure_only_if_the_test_says_so() {
    let project = Project::new();
    for (options, status, words) in [
        ("-Werorr", Fail, "no program builds"),
        ("-cl-std=CL2.2", Fail, "no program builds"),
        ("-D1=2", Fail, "no program builds"),
        ("-Werorr\nexpect_build_log: Invalid build option", Pass, ""),
        ("-cl-std=nonsense", Pass, ""),
        ("-Werror", Pass, ""),
    ] {
        let header = format!("{MUST_FAIL}\nbuild_options: {options}");
        let ran = project.run(&header, "#warning careful\nkernel void k() {}", "");
        ran.expect(&[(status, words)]);
    }
}

#[test]
fn a_refused_option_is_seen_where_the_error_code_blames_the_program(rusticl: Rusticl) {
    Project::on(&[&rusticl])
        .run(&format!("{MUST_FAIL}\nbuild_options: -absent"), STORE, "")
        .expect(&[(Fail, "no program builds")]);
}

#[test]
fn a_driver_that_cannot_write_its_cache_meets_no_expected_failure() {
    let project = Project::new();
    project.write("a.cl", test_file(MUST_FAIL, UNDECLARED));
    let any_log = format!("{MUST_FAIL}\nexpect_build_log: Device [a-z]");
    project.write("b.cl", test_file(&any_log, UNDECLARED));
    project.reported("run .").expect(&[(Pass, ""); 2]);
    // A limit on the size of files stands in for a full disk.
    let script = format!("trap '' XFSZ; ulimit -f 0; '{BINARY}' run .");
    let said = project.shell(&script);
    said.expect(1, "is the disk of its cache full")
        .expect(1, "0 pass, 2 fail");
}

#[test]
fn a_driver_that_fails_every_build_meets_no_expected_failure() {
    const BUILD_PROGRAM_FAILURE: i32 = -11;
    let header = format!("{MUST_FAIL}\nbuild_options: -cl-std=nonsense");
    Project::new()
        .with_fault("clBuildProgram", .., Fault::Refuse(BUILD_PROGRAM_FAILURE))
        .run(&header, STORE, "")
        .expect(&[(Fail, "before it could judge the program")]);
}

#[test]
fn a_failure_to_link_is_an_expected_failure() {
    let source = "int absent(void); kernel void k(global int *out) { *out = absent(); }";
    Project::new()
        .run(MUST_FAIL, source, "")
        .expect(&[(Pass, "")]);
}

#[test]
fn an_include_that_is_no_source_is_no_expected_failure() {
    let (project, source) = (Project::new(), "#include \"a.h\"");
    let text = format!("\u{feff}{STORE}");
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    for contents in [&bytes, &bytes[2..], pointer] {
        let ran = project.write("a.h", contents).run(MUST_FAIL, source, "");
        ran.expect(&[(Fail, "cannot read an included file")]);
    }
    project.shell("rm a.h; ln -s a.h a.h");
    let ran = project.run(MUST_FAIL, source, "");
    ran.expect(&[(Fail, "does not meet `expect_build_fail`")]);
    project.shell("rm a.h");
    project.write("a.h", format!("\u{feff}{UNDECLARED}\r\n"));
    project.run(MUST_FAIL, source, "").expect(&[(Pass, "")]);
}

/// A test whose header has `more` comment lines, and whose code starts on the line after it.
fn with_longer_header(more: usize, value: usize, code: &str) -> String {
    let padding = "# a comment\n".repeat(more);
    test_file(
        &format!("[test]\n{padding}arg_out: out buffer int[1] {value}"),
        code,
    )
}

#[test]
fn an_edit_to_the_header_alone_gives_the_compiler_nothing_new() {
    let code = "#include \"big.h\"\ntypedef struct { int a; } pair;\n\
        kernel void k(global int *out) { *out = VALUE + BIAS; }";
    for flags in ["", "--sanitize"] {
        let project = Project::new().with_source_log();
        project.write("big.h", "#define VALUE 7\n");
        project.write("first.h", "#define BIAS 0\n");
        for (more, value, status) in [(0, 7, Pass), (5, 8, Fail)] {
            let config = "[config]\nsources: first.h\nstructs: pair\n[test]";
            let text = with_longer_header(more, value, code).replace("[test]", config);
            project.write("a.cl", text);
            let ran = project.reported(&format!("run a.cl {flags}"));
            ran.expect(&[(status, "")]);
        }
        let sources = project.sources_compiled();
        let (before, after) = sources.split_at(sources.len() / 2);
        assert_contains(&before[0], "VALUE + BIAS");
        assert!(after.iter().all(|source| before.contains(source)));
    }
}

fn assert_lines_are_the_file_s(project: &Project) {
    let kernel = |value| format!("kernel void k(global int *out) {{\n*out = {value}; }}");
    project.write("line.h", "#define HERE __LINE__\n");
    project.write("broken.h", "\nint int;\n");
    for more in [0, 20] {
        let run = |value, code: &str| {
            project.write("a.cl", with_longer_header(more, value, code));
            project.reported("run a.cl")
        };
        let first = more + 5;
        let ran = run(1, &kernel("absent"));
        ran.expect(&[(Fail, &format!("a.cl:{}:8:", first + 1))]);
        assert_eq!(ran.run.results[0].line as usize, first + 1);
        let ran = run(1, &format!("#include \"broken.h\"\n{}", kernel("1")));
        ran.expect(&[(Fail, "broken.h:2:")]);
        run(first + 1, &kernel("__LINE__")).expect(&[(Pass, "")]);
        run(
            first + 2,
            &format!("#include \"line.h\"\n{}", kernel("HERE")),
        )
        .expect(&[(Pass, "")]);
        let pasting = "#define PASTED(a, b) a##b\n";
        let code = format!("{pasting}{}", kernel("PASTED(__LI, NE__)"));
        run(first + 2, &code).expect(&[(Pass, "")]);
        run(1, &format!("/**/ #line 90\n{}", kernel("absent"))).expect(&[(Fail, "a.cl:91:8:")]);

        let header = format!(
            "[config]\n{}[program source]\n",
            "# a comment\n".repeat(more)
        );
        project.write("b.program_test", header + &kernel("absent"));
        let place = format!("b.program_test:{}:8:", more + 4);
        project
            .reported("run b.program_test")
            .expect(&[(Fail, &place)]);
    }
}

#[test]
fn lines_are_the_file_s_though_the_compiler_gets_no_header(pocl: Pocl, intel: Intel) {
    assert_lines_are_the_file_s(&Project::on(&[&pocl]));
    assert_lines_are_the_file_s(&Project::on(&[&intel]));
}

#[test]
fn a_header_draws_no_warning_of_the_compiler_even_where_its_lines_stay() {
    let header =
        "[config]\nbuild_options: -Werror\n# for src/*.cl\n[test]\narg_out: out buffer int[1] 1";
    let code = "kernel void k(global int *out) { *out = __LINE__ == 8; }";
    Project::new().run(header, code, "").expect(&[(Pass, "")]);
}

#[test]
fn an_error_in_a_source_is_no_line_of_a_test_with_the_same_file_name() {
    assert_errors_keep_their_files(&Project::new(), "");
}

#[test]
fn an_error_in_a_source_keeps_its_file_on_oclgrind_too(oclgrind: Oclgrind) {
    assert_errors_keep_their_files(&Project::on(&[&oclgrind]), "--oclgrind");
}

#[track_caller]
fn assert_errors_keep_their_files(project: &Project, flags: &str) {
    let broken = "\n".repeat(40) + "kernel void k(global int *out) { *out = missing; }\n";
    for name in ["src/blur.cl", "src/input.cl", "input.cl"] {
        let test = test_file(&format!("[config]\nsources: {name}"), "");
        project.write(name, &broken).write("blur.cl", test);
        let ran = project.reported(&format!("run blur.cl {flags}"));
        ran.expect(&[(Fail, &format!(" {name}:41:"))]);
        assert_ne!(ran.run.results[0].line, 41);
    }
    let ran = project.run("[config]", &broken, flags);
    assert_eq!(ran.run.results[0].line, 44, "{}", ran.text);
}

#[test]
fn a_value_of_the_compiler_s_own_size_that_the_driver_refuses_is_a_failure(rusticl: Rusticl) {
    let source = "typedef struct { int a; char b; } padded;
        kernel void k(padded value, global int *out) { *out = value.a + value.b; }";
    let header = "[config]\nstructs: padded
        [test]\narg_in: value padded { 7 9 }\narg_out: out buffer int[1] 16";
    let ran = Project::on(&[&rusticl]).run(header, source, "");
    // Mesa 22.3 drops the padding at a struct's end. A later one may take the value.
    if ran.statuses() != [Pass] {
        ran.expect(&[(Fail, "CL_INVALID_ARG_SIZE")])
            .expect(&[(Fail, "8 bytes, and so has `padded`")]);
    }
}
