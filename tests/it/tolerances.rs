//! The specification's measure, flushed denormals, and tolerances that are too wide.

use crate::support::*;
use kernlit::Status::{self, Error, Fail, Pass};

/// Stores its argument without arithmetic, so that every driver gives the same bits.
const COPY: &str = "kernel void k(float x, global float *out) { out[get_global_id(0)] = x; }";

/// Each row is the value that the kernel stores, what is expected, and what must become of it.
#[track_caller]
fn assert_copies(project: &Project, rows: &[(&str, &str, Status, &str)]) {
    let mut header = String::new();
    let mut wanted = Vec::new();
    for &(stored, expected, status, words) in rows {
        header += &format!("[test]\narg_in: x float {stored}\n");
        header += &format!("arg_out: out buffer float[1] {expected}\n");
        wanted.push((status, words));
    }
    project
        .run(&header, COPY, "--deny-warnings")
        .expect(&wanted);
}

#[test]
fn spec_ulp_takes_the_smaller_gap_and_allows_an_overflow() {
    let (below_one, largest) = ("0x1.fffffp-1", "0x1.fffffep127");
    assert_copies(
        &Project::new(),
        &[
            (below_one, "1 tolerance 4 ulp", Pass, ""),
            (below_one, "1 tolerance 4 spec_ulp", Fail, ", 8 spec_ulp)"),
            (below_one, "1 tolerance 8 spec_ulp", Pass, ""),
            ("inf", "0x1.fffffep127 tolerance 1 spec_ulp", Pass, ""),
            (
                "inf",
                "0x1.fffff8p127 tolerance 3 spec_ulp",
                Fail,
                "got inf (an overflow, 4 spec_ulp)",
            ),
            ("inf", "expr exp(100) tolerance 3 spec_ulp", Pass, ""),
            ("-inf", "expr exp(100) tolerance 3 spec_ulp", Fail, "-inf"),
            (largest, "expr pow(2, 128) tolerance 1 spec_ulp", Pass, ""),
            (
                largest,
                "expr exp(100) tolerance 3 spec_ulp",
                Fail,
                "spec_ulp)",
            ),
            (largest, "inf tolerance 3 spec_ulp", Fail, "expected inf"),
            ("nan", "1 tolerance 3 spec_ulp", Fail, "got nan"),
            ("nan", "nan tolerance 3 spec_ulp", Pass, ""),
            ("1.5", "2 tolerance 0.1 rel", Fail, "0.25 rel)"),
        ],
    );
}

#[test]
fn spec_ulp_measures_from_the_unrounded_value_of_each_kind_of_data() {
    // Each of these lies a quarter of a gap above 1.5.
    for data in [
        "0x1.8000008p0",
        "1.5000000298023224",
        "repeat 0x1.8000008p0",
        "(1.5 + 0.25 / 8388608)",
        "expr 1.5 + 0.25 / 8388608",
    ] {
        let within = |bound| format!("{data} tolerance {bound} spec_ulp");
        assert_copies(
            &Project::new(),
            &[
                ("0x1.7ffffep0", &within("1.25"), Pass, ""),
                ("0x1.7ffffep0", &within("1.2"), Fail, "1.25 spec_ulp)"),
                ("0x1.800002p0", &within("0.75"), Pass, ""),
                ("1.5", &within("0"), Fail, "1.5000000298023224, got 1.5 "),
            ],
        );
    }
}

#[test]
fn spec_ulp_catches_a_rounded_constant_in_unordered_structs() {
    let header = "[struct part]\nfield: id int\nfield: third float\n\
        [test]\nglobal_size: 100\n\
        arg_out: out buffer part[100] expr i % 2 ? i / 2 / 3.0 : i / 2 \
        tolerance 0.5 spec_ulp unordered";
    let source = |id: &str, third: &str| {
        format!(
            "typedef struct {{ int id; float third; }} part;\n\
            kernel void k(global part *out) {{ int i = get_global_id(0); \
            out[99 - i].id = {id}; out[99 - i].third = {third}; }}"
        )
    };
    let project = Project::new();
    for (id, third, status) in [
        ("i", "i * (1 / 3.0f)", Fail),
        ("i | 1", "i / 3.0", Fail),
        ("i", "i / 3.0", Pass),
    ] {
        let ran = project.run(header, &source(id, third), "--deny-warnings");
        ran.expect(&[(status, "")]);
    }
}

#[test]
fn spec_ulp_measures_halves_and_doubles_in_their_own_gaps() {
    assert_cases(
        &Project::new(),
        "",
        "kernel void h(global half *out) { vstore_half(1.0f, 0, out); }\n\
        kernel void d(global double *out) { *out = 1 - 0x1p-52; }",
        &[
            (
                "kernel_name: h\narg_out: 0 buffer half[1] 0.9998 tolerance 0.4 spec_ulp",
                Fail,
                "0.41 spec_ulp",
            ),
            (
                "kernel_name: h\narg_out: 0 buffer half[1] 0.9998 tolerance 0.5 spec_ulp",
                Pass,
                "",
            ),
            (
                "kernel_name: d\narg_out: 0 buffer double[1] 1 tolerance 1 spec_ulp",
                Fail,
                "2 spec_ulp",
            ),
            (
                "kernel_name: d\narg_out: 0 buffer double[1] 1 tolerance 2 spec_ulp",
                Pass,
                "",
            ),
        ],
    );
}

#[test]
fn blessing_rewrites_only_what_spec_ulp_refuses() {
    let header = |first: &str, second: &str| {
        format!(
            "[test]\nglobal_size: 2\narg_in: x float 0.1\n\
            arg_out: out buffer float[2] {first} tolerance 0.5 spec_ulp ftz\n\
            [test]\narg_in: x float 0.3\narg_out: out buffer float[1] {second} tolerance 1 spec_ulp"
        )
    };
    let project = Project::new();
    let ran = project.run(&header("0.100000004 0.10000001", "?"), COPY, "--bless");
    ran.expect(&[(Pass, ""); 2]);
    let blessed = header("0.100000004 0.1", "0.3");
    assert_eq!(project.read("a.cl"), test_file(&blessed, COPY));
}

/// `flushed` is what must become of a zero in place of a denormal, and `words` are said of it.
fn assert_flushing(project: &Project, flushed: Status, words: &str) {
    assert_copies(
        project,
        &[
            (
                "0",
                "expr exp(-100) tolerance 3 spec_ulp ftz",
                flushed,
                words,
            ),
            ("-0.0", "1e-40 ftz", flushed, words),
            ("0", "-1e-40 ftz unordered", flushed, words),
            ("0", "0x1p-126 tolerance 1 spec_ulp ftz", flushed, words),
            ("0", "0x1p-125 tolerance 1 spec_ulp ftz", Fail, "ftz"),
            ("0", "expr exp(-100) tolerance 3 spec_ulp", Fail, "got 0.0"),
        ],
    );
    let source = "kernel void k(global uint *out) { *out = 0; }\n\
        kernel void keeps(global uint *out) { *out = 77; }";
    let header = "[test]\nkernel_name: k\n\
        arg_out: out buffer float[1] reference keeps tolerance 3 spec_ulp ftz";
    let ran = project.run(header, source, "--deny-warnings");
    ran.expect(&[(flushed, words)]);
}

#[test]
fn ftz_takes_a_flushed_denormal_where_the_device_has_none(rusticl: Rusticl) {
    assert_flushing(&Project::on(&[&rusticl]), Pass, "");
}

#[test]
fn ftz_does_nothing_where_the_device_has_denormals() {
    assert_flushing(&Project::new(), Fail, "the device reports denormals");
}

const TINY_HALF: &str = "[test]\narg_in: x float 0x1p-20\narg_out: out buffer half[1] 0x1p-20 ftz";

fn assert_stores_must_not_flush(project: &Project) {
    let store = |value| {
        format!(
            "// No cl_khr_fp16.\nkernel void k(float x, global half *out) {{ vstore_half({value}, 0, out); }}"
        )
    };
    project
        .run(TINY_HALF, &store("x"), "")
        .expect(&[(Pass, "")]);
    let ran = project.run(TINY_HALF, &store("0.0f"), "");
    ran.expect(&[(Fail, "`vstore_half` must keep a denormal")]);
}

#[test]
fn ftz_takes_no_flushed_store_of_a_half() {
    assert_stores_must_not_flush(&Project::new());
}

/// This device computes in `half`, and reports no denormals for it.
#[test]
fn ftz_takes_a_flushed_half_only_from_a_program_that_computes_in_half(intel: Intel) {
    let project = Project::on(&[&intel]);
    assert_stores_must_not_flush(&project);
    project.write("half.h", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    let source = "kernel void k(float x, global half *out) { *out = (half)x * 0.0h; }";
    for start in ["", "#include \"half.h\"\n"] {
        let ran = project.run(TINY_HALF, &format!("{start}{source}"), "");
        ran.expect(&[(Pass, "")]);
    }
}

#[test]
fn ftz_takes_a_flushed_pixel_on_any_device() {
    let source =
        "kernel void k(write_only image2d_t out) { write_imagef(out, (int2)0, (float4)0); }";
    let image = |rest| format!("arg_out: out image {rest}");
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            (&image("rgba16f 1x1 repeat 0x1p-20 ftz"), Pass, ""),
            (&image("r32f 1x1 1e-40 ftz"), Pass, ""),
            (&image("r32f 1x1 1e-40"), Fail, "got 0.0"),
            (&image("rgba16f 1x1 repeat 0x1p-14 ftz"), Fail, "got 0.0"),
        ],
    );
}

#[test]
fn a_tolerance_that_takes_zeros_draws_a_warning() {
    let wide = "this tolerance is so wide";
    assert_copies(
        &Project::new(),
        &[
            ("0", "expr 1.0 / 1024 tolerance 0.01", Error, wide),
            ("0", "expr 1.0 / 1024 tolerance 0.01 rel", Fail, "got 0.0"),
            ("0x1p-10", "expr 1.0 / 1024 tolerance 0.01 rel", Pass, ""),
            ("0", "5 tolerance 1 rel", Error, wide),
            ("0", "1e-9 tolerance 1e-6", Error, wide),
            ("1e-9", "expr x * 0.3 tolerance 1e-6", Error, wide),
            ("1e-9", "(x * 0.3) tolerance 1e-6", Error, wide),
            ("0", "expr sin(1000000.5) tolerance 1", Error, wide),
            ("0", "0 tolerance 1e39", Error, wide),
            ("0", "0 tolerance 1e-6", Pass, ""),
            ("0", "_ tolerance 1e39", Error, "checks nothing"),
        ],
    );
}

#[test]
fn an_answer_that_is_zero_but_for_rounding_draws_no_warning() {
    let case = |expected: &str| {
        format!(
            "[test]\nglobal_size: 4\narg_in: x buffer float[4] expr (i + 1) * 3.141592653589793\n\
            arg_out: out buffer float[4] {expected} tolerance 1e-5\n"
        )
    };
    let header = [
        "expr sin(x[i])",
        "expr sin(i * 3.141592653589793)",
        "0 _ (sin(x[2])) (0.1 + 0.2 - 0.3)",
        "repeat (sin(x[0]))",
    ]
    .map(case);
    let source = "kernel void k(global const float *x, global float *out) { \
        int i = get_global_id(0); out[i] = sin(x[i]); }";
    let ran = Project::new().run(&header.concat(), source, "--deny-warnings");
    ran.expect(&[(Pass, ""); 4]);
}

#[test]
fn a_useless_output_beside_a_good_one_draws_a_warning() {
    let source = "kernel void k(global int *good, global float *other) { *good = 1; *other = 5; }";
    for (bound, status, words) in [("16777216", Error, "so wide"), ("2", Pass, "")] {
        let header = format!(
            "[test]\narg_out: good buffer int[1] 1\n\
            arg_out: other buffer float[1] 5 tolerance {bound} ulp"
        );
        let ran = Project::new().run(&header, source, "--deny-warnings");
        ran.expect(&[(status, words)]);
    }
}

#[test]
fn the_worst_value_is_the_worst_in_spec_ulps() {
    let header = "[test]\nglobal_size: 2\narg_in: x float 1\n\
        arg_out: out buffer float[2] 3 0.5 tolerance 1 spec_ulp";
    let ran = Project::new().run(header, COPY, "");
    ran.expect(&[(Fail, "the worst is out[1]")]);
}

#[test]
fn blessing_refuses_a_bound_that_its_literals_could_miss() {
    let header = "[test]\narg_in: x float 0.1\narg_out: out buffer float[1] ? tolerance 0 spec_ulp";
    let project = Project::new();
    assert_contains(&project.run(header, COPY, "--bless").text, "below 0.5");
    assert_eq!(project.read("a.cl"), test_file(header, COPY));
}
