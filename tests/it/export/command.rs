//! Which case is exported, what goes into the folder, and how the program deals with trouble.

use super::*;

const FIVE: &str = "kernel void k(global int *out) { *out = 5; }";

fn expecting(values: &[i32]) -> String {
    let case = |value| format!("[test]\nname: is {value}\narg_out: out buffer int[1] {value}\n");
    test_file(&String::from_iter(values.iter().map(case)), FIVE)
}

#[test]
fn the_first_failure_is_taken_and_else_a_choice_is_asked_for(headers: Headers) {
    let project = Project::new();
    project.write("a.cl", expecting(&[5, 6, 7]));
    export(&project, "a.cl", "", &headers).expect(0, "took a.cl::is 6, the first of 2");
    run_exported(&project).expect(1, "out[0]: expected 6, got 5");
    project.write("b.cl", expecting(&[5]));
    let said = project.kernlit("export a.cl b.cl --filter 5 -o other");
    said.expect(2, "2 cases are selected, and none fails");
    assert!(!project.path("other").exists());
}

#[test]
fn a_failure_is_taken_at_its_size_and_its_shrunk_point(headers: Headers) {
    let project = Project::new();
    let header = "[test]\nvary: n = 1 to 5000\nlocal_size: sweep 1 2\nglobal_size: (2 * n)
        arg_in: x buffer int[global] random\narg_out: y buffer int[global] expr x[i]";
    let source = "kernel void k(global const int *x, global int *y) {
        size_t i = get_global_id(0); if (i < 600 || get_local_size(0) == 1) y[i] = x[i]; }";
    project.write("a.cl", test_file(header, source));
    export(&project, "a.cl", "", &headers);
    run_exported(&project)
        .expect(1, "[local=2], at n = 301")
        .expect(1, "2 of 602 values");
}

#[test]
fn main_c_holds_only_the_case_and_the_runner_only_what_that_needs(headers: Headers) {
    let project = Project::new();
    let add = format!("{REPOSITORY}/tests/cl/basics/add.cl");
    export(&project, &add, "", &headers);
    let main = project.read("out/main.c");
    assert!(main.lines().count() <= 60, "{main}");
    assert_contains(&main, "11, 12, 13, 14");
    let runner = project.read("out/kernlit_runner.h");
    assert!(!runner.contains("11, 12") && !runner.contains("clCreateImage"));
}

#[test]
fn the_original_device_is_found_by_its_whole_name(headers: Headers, intel: Intel) {
    let project = Project::on(&[&intel]);
    project.write("a.cl", expecting(&[5]));
    export(&project, "a.cl", "", &headers);
    assert!(!run_exported(&project).text.contains("is not here"));
    // PoCL's name for a CPU has Intel's in it.
    let on_pocl = Project::new()
        .command_for(project.path("out/test"))
        .output();
    Said::from(on_pocl.unwrap()).expect(0, "(Intel(R) OpenCL), which is not here");
}

#[test]
fn a_case_that_must_differ_needs_an_output() {
    let project = Project::new();
    let header = "[config]\narg_out: other buffer int[1] 2
        [test]\nkernel_name: k\nexpect_test_fail: true\narg_in: out buffer int[1] 0";
    let source = format!("{FIVE} kernel void j(global int *other) {{}}");
    project.write("a.cl", test_file(header, &source));
    let said = project.kernlit("export a.cl -o out");
    said.expect(2, "needs an `arg_out` that this kernel has");
}

#[test]
fn a_log_is_not_searched_for_what_it_may_quote(headers: Headers) {
    let project = Project::new();
    project.write("b.h", "int broken = ; // in the header");
    for pattern in ["in the header", "AMONG_OPTIONS"] {
        let header = format!(
            "[config]\nbuild_options: -DAMONG_OPTIONS
             expect_build_fail: true\nexpect_build_log: {pattern}"
        );
        project.write("a.cl", test_file(&header, "#include \"b.h\""));
        export(&project, "a.cl", "", &headers).expect(0, "never exits with 0");
        run_exported(&project).expect(3, "`expect_build_log`");
    }
}

#[test]
fn values_that_follow_an_unsteady_buffer_are_not_called_wrong(headers: Headers) {
    let project = Project::new();
    let header = "[test]\nbuffer: v int[1]
        [launch]\narg_in: a @v\narg_out: b buffer int[1] expr a[0]";
    let source = "kernel void k(global const int *a, global int *b) { *b = *a; }";
    project.write("a.cl", test_file(header, source));
    export(&project, "a.cl", "", &headers);
    run_exported(&project).expect(3, "when the case was exported");
}

#[test]
fn the_compiler_s_options_do_not_change_the_verdict(headers: Headers) {
    let project = Project::new();
    // The square is not exact, so a fused sum would leave its error.
    let header = "[test]\narg_out: y buffer double[2] 0.1 (0.1 * 0.1)
        check: final(y)[0] * final(y)[0] - final(y)[1] == 0";
    let source = "kernel void k(global double *y) { y[0] = 0.1; y[1] = 0.1 * 0.1; }";
    project.write("a.cl", test_file(header, source));
    export(&project, "a.cl", "", &headers);
    for flags in ["-O2 -march=native -ffp-contract=fast", "-fsanitize=leak"] {
        let build = format!("cc {flags} out/main.c -o out/test -l:libOpenCL.so.1 -lm");
        project.shell(&build).expect(0, "");
        run_exported(&project).expect(0, "OK");
    }
}

#[test]
fn no_file_is_replaced() {
    let project = Project::new();
    project.write("a.cl", expecting(&[5]));
    for name in ["main.c", "kernlit_runner.h", "program.cl"] {
        let path = format!("{name}-folder/{name}");
        let said = project
            .write(&path, "mine")
            .kernlit(&format!("export a.cl -o {name}-folder"));
        said.expect(2, "exists, and is never replaced");
        assert_eq!(project.read(&path), "mine");
        assert_eq!(
            project
                .path(&format!("{name}-folder"))
                .read_dir()
                .unwrap()
                .count(),
            1
        );
    }
    project
        .kernlit("export a.cl -o a.cl")
        .expect(2, "is no folder");
}

#[test]
fn the_folder_needs_no_other_file_and_text_stays_text(headers: Headers) {
    let project = Project::new();
    let name = r#"*/ ??/ %s %n "é" \ /* x"#;
    let test = format!(
        "[config]\ninclude_dirs: \"../my lib\"\nsources: ../first.cl\nbuild_options: -DODD=7%4
         [test]\nname: {name}\narg_out: out buffer int[1] 123\n[program source]
         #include \"program.cl\"\nkernel void k(global int *out) {{ *out = A + B + ODD; }}"
    );
    project.write("p/t??/a.program_test", test);
    project.write("p/first.cl", "#define A 100");
    project.write("p/my lib/program.cl", "#include \"../deep/b.h\"");
    project.write("p/deep/b.h", "#define B 20");
    export(&project, "p/t??/a.program_test", "", &headers);
    project
        .shell("rm -r p && mv out 'far away' && 'far away/test'")
        .expect(0, name);
    assert!(project.read("far away/main.c").is_ascii());
}

#[test]
fn trouble_is_told_from_a_verdict(headers: Headers) {
    let project = Project::new();
    let header = "[test]\narg_in: x buffer int[999] expr i\narg_out: y buffer int[1] 998";
    let source = "kernel void k(global const int *x, global int *y) { *y = x[998]; }";
    project.write("a.cl", test_file(header, source));
    export(&project, "a.cl", "", &headers);
    for (script, code, words) in [
        ("out/test --list", 0, "0: "),
        (
            "out/test --device 0 && out/test --device PORTABLE",
            0,
            "driver ",
        ),
        (
            "mv out/test elsewhere && ./elsewhere && mv elsewhere out/test",
            0,
            "OK",
        ),
        ("out/test --device absent", 2, "no device matches"),
        ("out/test --nonsense", 2, "the options are"),
        (
            "mkdir none && OCL_ICD_VENDORS=none out/test",
            2,
            "there is no OpenCL device",
        ),
        (
            "echo 1 > out/data/x_1.bin && out/test",
            2,
            "must have 3996 bytes",
        ),
        (
            "rm out/data/x_1.bin && out/test",
            2,
            "cannot read data/x_1.bin",
        ),
        ("rm out/program.cl && out/test", 2, "cannot find program.cl"),
    ] {
        project.shell(script).expect(code, words);
    }
    let header = format!("{header}\nrequire_device_extensions: cl_no_such");
    project.write("a.cl", test_file(&header, source));
    export(&project, "a.cl", "", &headers).expect(0, "from its header alone");
    run_exported(&project).expect(2, "lacks the extension cl_no_such");
}

#[test]
fn what_cannot_be_checked_never_ends_in_zero(headers: Headers) {
    let project = Project::new();
    for (lines, words) in [
        ("arg_out: out buffer int[1] ?", "still `?`"),
        (
            "arg_out: out buffer int[1]\ncheck: next_prime(final(out)[0]) == 7",
            "C has no form",
        ),
        (
            "arg_in: out write_only buffer int[1] 1\narg_out: out buffer int[1] 5",
            "write-only",
        ),
    ] {
        project.write("a.cl", test_file(&format!("[test]\n{lines}"), FIVE));
        export(&project, "a.cl", "", &headers).expect(0, "never exits with 0");
        run_exported(&project).expect(3, words);
    }
}

#[test]
fn no_device_is_needed_where_the_header_and_the_source_say_enough(headers: Headers) {
    let (bare, with_pocl) = (Project::on(&[]), Project::new());
    let run = || {
        Said::from(
            with_pocl
                .command_for(bare.path("out/test"))
                .output()
                .unwrap(),
        )
    };
    let source = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif
        kernel void k(global const int *x, global int *y) { *y = *x; }";
    let by_name = "[test]\narg_in: x buffer int[1] 4\narg_out: y buffer int[1] expr x[0]";
    bare.write("a.cl", test_file(by_name, source));
    export(&bare, "a.cl", "", &headers);
    run().expect(0, "OK");
    edit(
        &bare,
        "out/program.cl",
        "*y = *x;",
        "*y = (*(global int *)x)++;",
    );
    run().expect(1, "read-only");

    // Only the driver knows which of these kernels there is.
    let source = "#ifdef cl_khr_fp64\nkernel void k(global int *a) { *a = 5; }
        #else\nkernel void k(global int *b) { *b = 5; }\n#endif";
    bare.write(
        "a.cl",
        test_file("[test]\nkernel_name: k\narg_out: 0 buffer int[1] 5", source),
    );
    export(&bare, "a.cl", "", &headers);
    run().expect(0, "OK");
    for (header, words) in [
        ("arg_out: a buffer int[1] 5", "only a driver can tell"),
        (
            "local_size: max\narg_out: 0 buffer int[1] 5",
            "its sizes depend on the device",
        ),
    ] {
        bare.write("a.cl", test_file(&format!("[test]\n{header}"), source));
        let said = bare.kernlit("export a.cl -o other");
        said.expect(3, words).expect(3, "there is no OpenCL device");
    }
}

#[test]
fn a_case_whose_build_crashes_is_still_exported(headers: Headers) {
    let project = Project::new().with_fault("clBuildProgram", .., Fault::Crash);
    project.write("a.cl", expecting(&[5]));
    export(&project, "a.cl", "", &headers).expect(0, "from its header alone");
    run_exported(&project).expect(0, "OK");
}

#[test]
fn a_binary_is_shipped_as_it_is(headers: Headers) {
    let project = Project::new();
    project.write("five.bin", crate::files::compiled_by_pocl(FIVE));
    for (value, code, words) in [(5, 0, "OK"), (6, 1, "expected 6, got 5")] {
        let test = "[config]\nprogram_binary_file: five.bin\n[test]\narg_out: 0 buffer int[1]";
        project.write("a.program_test", format!("{test} {value}"));
        export(&project, "a.program_test", "", &headers);
        run_exported(&project).expect(code, words);
    }
}

#[test]
fn each_round_gets_a_program_s_variables_anew(headers: Headers, intel: Intel) {
    let project = Project::on(&[&intel]);
    let header = "[config]\nclc_version_min: 20\n[test]\narg_out: out buffer int[1] 1";
    let source = "global int calls; kernel void k(global int *out) { *out = ++calls; }";
    project.write("a.cl", test_file(header, source));
    export(&project, "a.cl", "", &headers);
    run_exported(&project).expect(0, "OK");
}
