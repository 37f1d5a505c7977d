//! What every case gets. Each check meets a kernel with a bug that it must catch.

use crate::support::*;
use kernlit::Status::*;

fn store(at: i64, value: &str, expected: &str) -> String {
    format!("arg_in: at long {at}\narg_in: value int {value}\narg_out: out buffer {expected}")
}

#[test]
fn a_wrong_value_fails_and_special_floats_match_only_themselves() {
    let (forty_two, nan, infinity) = ("0x42280000", "0x7fc00001", "0x7f800000");
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[
            (&store(0, "7", "int[1] 7"), Pass, ""),
            (
                &store(0, "7", "int[1] 8"),
                Fail,
                "out[0]: expected 8, got 7",
            ),
            (
                &store(0, forty_two, "float[1] nan tolerance 1e30"),
                Fail,
                "expected nan, got 42.0",
            ),
            (
                &store(0, forty_two, "float[1] inf tolerance 1000 ulp"),
                Fail,
                "expected inf",
            ),
            (
                &store(0, nan, "float[1] 42 tolerance 1 rel"),
                Fail,
                "got nan",
            ),
            (&store(0, nan, "float[1] nan"), Pass, ""),
            (
                &store(0, nan, "float[1] nan tolerance exact"),
                Fail,
                "0x7fc00001",
            ),
            (&store(0, infinity, "float[1] -inf"), Fail, "got inf"),
            (
                &store(0, "0x3f800003", "float[1] 1 tolerance 2 ulp"),
                Fail,
                "3 ulp",
            ),
            (&store(0, "0x80000000", "float[1] 0"), Pass, ""),
            (
                &format!("expect_test_fail: true\n{}", store(0, "7", "int[1] 7")),
                Fail,
                "expect_test_fail",
            ),
            (&store(0, "7", "int[1] ?"), Fail, "no expected values yet"),
        ],
    );
}

#[test]
fn an_output_that_is_never_written_fails_whatever_is_expected() {
    let never = |expected| store(-1000, "0", expected);
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[
            (
                &never("int[4] repeat 0"),
                Fail,
                "4 of 4 elements never written",
            ),
            (&never("uint[1] 0xa5c3a5c3"), Fail, "never written"),
            (&never("float[1] nan"), Fail, "never written"),
            (
                &never("float[1] -1.8e36 tolerance 3e38"),
                Fail,
                "never written",
            ),
            (
                &never("float[1] 0 tolerance 16777216 ulp"),
                Fail,
                "never written",
            ),
            (
                &never("uchar[4] repeat 128 tolerance 200"),
                Fail,
                "never written",
            ),
            (
                &never("uchar[4] repeat 0xc3 unordered"),
                Fail,
                "never written",
            ),
            (
                &never("uint[1] 0xa5c3a5c3 unordered"),
                Fail,
                "never written",
            ),
            (
                &store(1, "5", "int[3] repeat 5"),
                Fail,
                "2 of 3 elements never written",
            ),
            (
                "buffer: b uint[1]\narg_in: at long -1000\narg_in: value int 0\n\
                 arg_out: out @b 0xa5c3a5c3",
                Fail,
                "never written",
            ),
        ],
    );
}

#[test]
fn a_kernel_may_write_the_very_value_of_the_poison() {
    let poison = "0xa5c3a5c3";
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[
            (&store(0, poison, "uint[1] 0xa5c3a5c3"), Pass, ""),
            (&store(0, poison, "uint[1] 0xa5c3a5c3 unordered"), Pass, ""),
            (
                &store(0, "0xc3c3c3c3", "uchar[4] repeat 128 tolerance 200"),
                Pass,
                "",
            ),
            (
                &store(0, "0xc3c3c3c3", "uchar[4] repeat 1"),
                Fail,
                "got 195",
            ),
            (&store(2, "5", "int2[2] 5 _ _ _ unordered"), Pass, ""),
            (
                "buffer: b uint[1]\narg_in: at long 0\narg_in: value int 0xa5c3a5c3\n\
                 arg_out: out @b 0xa5c3a5c3",
                Pass,
                "",
            ),
        ],
    );
}

#[test]
fn a_write_on_either_side_of_any_buffer_is_out_of_bounds() {
    let project = Project::new();
    assert_cases(
        &project,
        "",
        STORE,
        &[
            (
                &store(2, "0", "int[2] _ _"),
                Fail,
                "out of bounds: at out[2]",
            ),
            (&store(-1, "0", "int[2] _ _"), Fail, "at out[-1]"),
            (&store(1000, "0", "int[2] _ _"), Fail, "at out[1000]"),
            (&store(0, "1", "uchar[3] 1 0 0"), Fail, "at out[3]"),
            (
                &store(100_000, "0", "int[100000] repeat _"),
                Fail,
                "at out[100000]",
            ),
            (
                "arg_in: out buffer int[1] 0\narg_in: at long 1\narg_in: value int 1",
                Fail,
                "out of bounds",
            ),
            (
                "buffer: b int[1]\narg_in: out @b\narg_in: at long 1\narg_in: value int 1",
                Fail,
                "out of bounds",
            ),
            (
                &format!("expect_test_fail: true\n{}", store(1, "0", "int[1] 1")),
                Fail,
                "out of bounds",
            ),
        ],
    );
    let overrun = format!("[test]\n{}", store(0, "1", "uchar[3] 1 0 0"));
    project
        .run(&overrun, STORE, "--no-guards")
        .expect(&[(Pass, "")]);
}

#[test]
fn a_copy_that_overruns_both_its_buffers_is_seen() {
    let copy = "kernel void copy(global const int *in, global int *out) { \
        out[get_global_id(0)] = in[get_global_id(0)]; }";
    assert_cases(
        &Project::new(),
        "",
        copy,
        &[(
            "global_size: 2\narg_in: 0 buffer int[1] 1\narg_out: 1 buffer int[1] 1",
            Fail,
            "out of bounds",
        )],
    );
}

#[test]
fn what_the_device_cannot_run_is_skipped_with_both_figures() {
    let source = "kernel void k(local int *scratch, global int *out) { *out = 1; }\n\
        kernel void picture(read_only image2d_t in) {}";
    let usual = "arg_in: 0 local int[1]\narg_out: 1 buffer int[1] 1";
    let image = |size: u32, format: &str| {
        format!(
            "kernel_name: picture\n\
             arg_in: 0 image ushort repeat 0 image_type 2d image_width {size} image_height 1 \
             {format}"
        )
    };
    assert_cases(
        &Project::new(),
        "[config]\nkernel_name: k",
        source,
        &[
            (usual, Pass, ""),
            (
                &format!("global_size: 4097\nlocal_size: 4097\n{usual}"),
                Skip,
                "4097 along x exceeds the device's limit of 4096",
            ),
            (
                &format!("global_size: 65 64\nlocal_size: 65 64\n{usual}"),
                Skip,
                "4160 items exceeds the device's limit of 4096",
            ),
            (
                "arg_in: 0 local int[1 << 30]\narg_out: 1 buffer int[1] 1",
                Skip,
                "4294967296 bytes of local memory",
            ),
            (
                "arg_in: 0 local int[1]\narg_out: 1 buffer int[1 << 60] repeat 1",
                Skip,
                "largest allocation",
            ),
            (
                &format!("require_device_extensions: cl_example_absent\n{usual}"),
                Skip,
                "cl_example_absent",
            ),
            (
                &image(
                    1,
                    "image_channel_order LUMINANCE image_channel_data_type UNORM_INT16",
                ),
                Skip,
                "does not support",
            ),
            (
                &image(
                    1 << 30,
                    "image_channel_order R image_channel_data_type UNORM_INT16",
                ),
                Skip,
                "image_width 1073741824",
            ),
        ],
    );
}

#[test]
fn a_case_that_checks_nothing_says_so() {
    let project = Project::new();
    let header = format!(
        "[test]\narg_in: 0 buffer int[1] 0\narg_in: 1 long 0\narg_in: 2 int 0\n[test]\n{}",
        store(0, "1", "int[1] _")
    );
    project
        .run(&header, STORE, "")
        .expect(&[(Pass, "checks nothing"); 2]);
    project
        .run(&header, STORE, "--deny-warnings")
        .expect(&[(Error, "checks nothing"); 2]);
}

#[test]
fn printed_lines_are_checked_and_belong_to_their_own_case() {
    let source = r#"kernel void say(int n) { printf("n = %d%c]]>\n", n, n); printf("done\n"); }"#;
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            ("arg_in: n int 27\nexpect_stdout: done", Pass, "n = 27"),
            (
                "arg_in: n int 33\nexpect_stdout: n = 27",
                Fail,
                "did not print the line `n = 27`",
            ),
            (
                "arg_in: n int 33\nexpect_stdout: done\nexpect_stdout: done",
                Fail,
                "as often as expected",
            ),
        ],
    );
}

#[test]
fn failures_explain_themselves() {
    let header = "[struct item]\nfield: id uint\nfield: at float2\n\
        [test]\nname: floats\nglobal_size: 12\n\
        arg_out: out buffer float[13] expr i tolerance 1 ulp\n\
        [test]\nname: struct\nglobal_size: 4\narg_out: out buffer item[1] { 0 2 3 }\n\
        [test]\nname: any order\nglobal_size: 3\narg_out: out buffer float[3] 5 0 6 unordered\n\
        [test]\nname: expression\narg_out: out buffer float[3] expr 1 / (2 - i)";
    let source = "kernel void drift(global float *out) { int i = get_global_id(0); \
        out[i] = as_float(as_int((float)i) + i); }";
    let text = Project::new().run(header, source, "-j 1").text;
    insta::assert_snapshot!(text.split_once("\n\n").unwrap().1);
}

#[test]
fn a_wrong_pixel_is_named_by_x_y_and_channel() {
    let source = "kernel void paint(write_only image2d_t out) { \
        write_imageui(out, (int2)(get_global_id(0), get_global_id(1)), (uint4)(1)); }";
    let image = |data: &str| {
        format!(
            "arg_out: out image uchar4 {data} image_type 2d image_width 2 image_height 3 \
             image_channel_order RGBA image_channel_data_type UNSIGNED_INT8"
        )
    };
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            (
                &format!("global_size: 2 3\n{}", image("expr 1 + (i == 22)")),
                Fail,
                "out[x=1, y=2] channel B: expected 2, got 1",
            ),
            (
                &format!("global_size: 2 2\n{}", image("repeat 1")),
                Fail,
                "2 of 6 pixels never written",
            ),
        ],
    );
}
