//! Slips in a header that must not give a pass, each with its corrected twin.
//!
//! The parser's own tests cover the many forms of each slip. These follow one through a real run.

use crate::support::*;
use kernlit::Status::{self, *};

/// Writes 1 to its first output only.
const FORGETFUL: &str = "kernel void k(global int *a, global int *b) { *a = 1; }";
const BOTH_RIGHT: &str = "arg_in: b buffer int[1] 0\narg_out: a buffer int[1] 1";

/// Runs the header with `slip` in place of its `%`, and then with `twin`, which must pass.
#[track_caller]
fn assert_caught(header: &str, source: &str, [slip, twin]: [&str; 2], wanted: (Status, &str)) {
    let project = Project::new();
    let run = |text| project.run(&header.replace('%', text), source, "--deny-warnings");
    run(slip).expect(&[wanted]);
    run(twin).expect(&[(Pass, "")]);
}

#[test]
fn a_header_on_one_line_does_not_pass_as_a_build_test() {
    let project = Project::new();
    let run = |space: &str| {
        let header = format!("[test]\n{BOTH_RIGHT}").replace('\n', space);
        project.write("a.cl", format!("/*! {header} !*/\n{FORGETFUL}\n"));
        project.reported("run a.cl --deny-warnings")
    };
    run(" ").expect(&[(Error, "a line of their own")]);
    run("\n").expect(&[(Pass, "")]);
}

#[test]
fn a_stray_backslash_does_not_swallow_a_check() {
    let header = format!("[test]\n{BOTH_RIGHT}\nname: scale %\narg_out: b buffer int[1] 0");
    assert_caught(&header, FORGETFUL, ["\\", ""], (Error, "a part of `name`"));
}

#[test]
fn a_launch_does_not_replace_a_check_in_silence() {
    let header = format!("[test]\n{BOTH_RIGHT}\n[launch]\n%");
    let lines = ["arg_out: a buffer int[1] 1", "arg_out: b buffer int[1] 0"];
    assert_caught(&header, FORGETFUL, lines, (Error, "[replaced-check]"));
}

#[test]
fn the_lists_of_config_hold_for_a_case_that_has_its_own() {
    let source = r#"kernel void k() { printf("one\ntwo\n"); }"#;
    let header = "[config]\nexpect_stdout: %\n[test]\nexpect_stdout: two";
    assert_caught(header, source, ["three", "one"], (Fail, "`three`"));
    let header = "[config]\nrequire_device_extensions: %\n\
                  [test]\nrequire_device_extensions: cl_khr_byte_addressable_store\n\
                  expect_stdout: two";
    assert_caught(
        header,
        source,
        ["cl_example_absent", ""],
        (Skip, "cl_example_absent"),
    );
}

#[test]
fn three_sizes_launch_three_dimensions() {
    let source = "kernel void k(global int *out) { \
        int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); \
        out[x + 4 * y + 12 * z] = x + 4 * y + STRIDE * z; }";
    let header = "[config]\nbuild_options: -DSTRIDE=%\n\
                  [test]\nglobal_size: 4 3 2\narg_out: out buffer int[global] expr i";
    assert_caught(header, source, ["4", "12"], (Fail, "12 of 24"));
}

#[test]
fn a_macro_in_build_options_may_hold_a_hash() {
    let header = "[config]\nbuild_options: -DTEXT(x)=#x -DMORE=38 # a comment\n\
                  [test]\narg_out: out buffer int[1] 42";
    let source = "kernel void k(global int *out) { *out = sizeof(TEXT(abc)) + MORE; }";
    let ran = Project::new().run(header, source, "--deny-warnings");
    ran.expect(&[(Pass, "")]);
}

#[test]
fn a_sampler_that_opencl_forbids_is_an_error() {
    let header = "[test]\narg_out: out buffer float[1] 5\n\
        arg_in: picture image float4 repeat 5 image_type 2d image_width 2 image_height 2 \
        image_channel_order RGBA image_channel_data_type FLOAT\n\
        arg_in: s sampler normalized_coords % addressing_mode REPEAT filter_mode NEAREST";
    let source = "kernel void k(read_only image2d_t picture, sampler_t s, global float *out) { \
        *out = read_imagef(picture, s, (float2)(0.5f)).x; }";
    assert_caught(header, source, ["false", "true"], (Error, "normalized"));
}

#[test]
fn a_file_that_looks_like_a_test_is_not_passed_over_in_a_folder() {
    let project = Project::new();
    project.write(
        "t/good.cl",
        test_file(&format!("[test]\n{BOTH_RIGHT}"), FORGETFUL),
    );
    project.write(
        "t/plain.cl",
        format!("// The [test] is elsewhere.\n{FORGETFUL}"),
    );
    for lines in [
        "// [test]\n// arg_out: a buffer int[1] 2",
        "#if 0\n[test]\narg_out: a buffer int[1] 2\n#endif",
        "/*!\n[config]\nkernel_name: absent\n!*/",
    ] {
        project.write("t/slip.cl", format!("{lines}\n{FORGETFUL}"));
        let ran = project.reported("run t --deny-warnings");
        ran.expect(&[(Pass, ""), (Error, "t/slip.cl:")]);
        project
            .kernlit("check t")
            .expect(0, "2 files")
            .expect(0, "1 warning");
    }
    project.write("t/slip.cl", "// arg_out: a buffer int[1] 2");
    let accepted = project.reported("run t --deny-warnings --allow ignored-header");
    accepted.expect(&[(Pass, "")]);
}

#[test]
fn a_size_with_a_thousands_separator_is_refused() {
    let source = "kernel void k(global int *out) { out[get_global_id(0)] = 1; }";
    let header = "[test]\nglobal_size: %\narg_out: out buffer int[global] repeat 1";
    assert_caught(header, source, ["1,024", "1024"], (Error, "ambiguous"));
    let project = Project::new();
    project.write("a.cl", test_file(&header.replace('%', "4"), source));
    for flag in ["--gws", "--lws"] {
        let said = project.kernlit(&format!("run a.cl {flag} 1,024"));
        said.expect(2, "`1,024` is ambiguous");
    }
}

#[test]
fn quotes_and_capitals_in_a_requirement_do_not_skip_a_test() {
    let header = format!("[config]\n%\n[test]\n{BOTH_RIGHT}");
    for (key, absent, present) in [
        (
            "require_device_extensions",
            "\"CL_KHR_ABSENT\"",
            "\"CL_KHR_FP64\"",
        ),
        (
            "require_platform_extensions",
            "'Cl_Khr_Absent'",
            "'Cl_Khr_Icd'",
        ),
        (
            "require_device_features",
            "“ABSENT”",
            "“__OPENCL_C_INT64” FP64",
        ),
        ("platform_regex", "\"absent\"", "\"^portable computing\""),
    ] {
        let lines = [absent, present].map(|value| format!("{key}: {value}"));
        assert_caught(&header, FORGETFUL, [&lines[0], &lines[1]], (Skip, "the "));
    }
}
