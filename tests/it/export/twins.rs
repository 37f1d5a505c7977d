//! An exported program gives a kernel and its twin with a bug the verdicts that a run gives them.

use super::*;

fn with_switch(header: &str, source: &str, bug: u8) -> String {
    test_file(header, &format!("#define BUG {bug}\n{source}"))
}

/// `source` has a bug if the macro `BUG` is 1. The program must then end with `code` and `words`.
#[track_caller]
fn assert_ends(headers: &Headers, header: &str, source: &str, code: i32, words: &str) {
    let project = Project::new();
    project.write("right.cl", with_switch(header, source, 0));
    project.write("wrong.cl", with_switch(header, source, 1));
    project
        .kernlit("run right.cl wrong.cl")
        .expect(1, "2 results: 1 pass, 1 ");
    export(&project, "right.cl", "", headers);
    run_exported(&project).expect(0, "OK");
    edit(&project, "out/program.cl", "BUG 0", "BUG 1");
    run_exported(&project).expect(code, words);
}

#[track_caller]
fn assert_twins(headers: &Headers, header: &str, source: &str, words: &str) {
    assert_ends(headers, &format!("[test]\n{header}"), source, 1, words);
}

#[test]
fn guards_and_fills(headers: Headers) {
    let header = "arg_in: x buffer int[2] 3 4\narg_out: y buffer int[1] 4";
    for (body, words) in [
        (
            "y[0] = 4; y[-BUG] = 4;",
            "writes y[-1], which is out of bounds",
        ),
        ("y[0] = max(x[1], x[1 + BUG]);", "wrong (round 2)"),
        ("y[0] = BUG ? max(y[0], 4) : 4;", "wrong (round 2)"),
        (
            "y[0] = 4; ((global int *)x)[1] += BUG;",
            "writes x[1], which is read-only",
        ),
        (
            "local volatile int t[2]; t[0] = 4; y[0] = max(t[BUG], 4);",
            "expected 4, got 2147483647",
        ),
    ] {
        let source = format!("kernel void k(global const int *x, global int *y) {{ {body} }}");
        assert_twins(&headers, header, &source, words);
    }
}

#[test]
fn values_at_the_edge_of_a_tolerance(headers: Headers) {
    for (expected, right, wrong) in [
        (
            "float[1] 1 tolerance 2 ulp",
            "0x1.000004p0f",
            "0x1.000006p0f",
        ),
        (
            "float[1] -1 tolerance 1 spec_ulp",
            "-0x1.fffffep-1f",
            "-0x1.fffffcp-1f",
        ),
        ("float[1] 0 tolerance exact", "0.0f", "-0.0f"),
        ("float[1] nan tolerance 1", "-NAN", "INFINITY"),
        ("float[1] 8 tolerance 0.015625 nmse", "9.0f", "9.001f"),
        (
            "int[1] -100 tolerance 0.1 rel",
            "as_float(-110)",
            "as_float(-111)",
        ),
        (
            "uint[1] hex 01__0304",
            "as_float(0x04037701)",
            "as_float(0x04047701)",
        ),
    ] {
        let source = format!("kernel void k(global float *y) {{ *y = BUG ? {wrong} : {right}; }}");
        let header = format!("arg_out: y buffer {expected}");
        assert_twins(&headers, &header, &source, "y[0]: expected");
    }
}

#[test]
fn values_that_must_or_must_not_be_written(headers: Headers) {
    let source = "kernel void k(global float *y) { y[BUG] = 1; }";
    let any = "arg_out: y buffer float[2] 1 _ tolerance 1e9 ulp";
    assert_twins(&headers, any, source, "the fill that it started with");
    let gap = "arg_out: y buffer float[2] expr i == 0 ? 1 : unwritten";
    assert_twins(&headers, gap, source, "y[1], which must stay unwritten");
    let checked = "arg_out: y buffer float[2]\ncheck: final(y)[0] != 5";
    assert_twins(&headers, checked, source, "never written");
    assert_twins(
        &headers,
        "arg_out: y buffer uchar[1] 1 unordered tolerance 255",
        "kernel void k(global uchar *y) { if (!BUG) *y = 1; }",
        "no element of y is left",
    );
}

#[test]
fn a_double_is_held_to_its_unrounded_value(headers: Headers) {
    assert_twins(
        &headers,
        "arg_out: y buffer double[1] expr 1.5 + 0x1p-54 tolerance 1 spec_ulp",
        "kernel void k(global double *y) { *y = BUG ? 0x1.7ffffffffffffp0 : 0x1.8000000000001p0; }",
        "expected 1.5",
    );
}

#[test]
fn a_case_that_must_differ_does_so_in_every_round(headers: Headers) {
    assert_twins(
        &headers,
        "expect_test_fail: true\narg_out: y buffer int[2] 1 _",
        "kernel void k(global int *y) { y[0] = BUG && y[1] < 0; }",
        "y matches, but the test expects it to differ (round 1)",
    );
}

#[test]
fn unordered_values_that_sorting_does_not_pair(headers: Headers) {
    assert_twins(
        &headers,
        "arg_out: y buffer float2[3] 1 5  1.1 9  _ 7 unordered tolerance 0.2",
        "kernel void k(global float2 *y) {
            y[0] = (float2)(1.1f, 5); y[1] = (float2)(1, 9 - 4 * BUG); y[2] = (float2)(99, 7); }",
        "no element of y is left for the expected 1.1",
    );
}

#[test]
fn checks_compute_as_formulas_do(headers: Headers) {
    let source = "kernel void k(ulong n, global const float *x, global uint *y) {
        y[0] = 7u * 2654435761u; y[1] = 3 + BUG; }";
    assert_twins(
        &headers,
        "arg_in: n ulong 0xffffffffffffffff
         arg_in: x buffer float[3] 1.5 -2.5 9
         arg_out: y buffer uint[2]
         let: last = final(y)[1]
         check: final(y)[0] == 7u * 2654435761u && final(y)[0] != 7 * 2654435761
         check: n + final(y)[0] > n && (char)(final(y)[0] | 128) < 0 && -7 / 2 % 2 == -1
         check: max_of(k, 0, 3, x[k]) + min_of(k, 0, 3, sum(j, 0, k + 1, x[j])) < final(y)[0]
         check: any_of(k, 0, 3, as_uint(x[k]) >> 31 << 2 == round_up(last > 9 ? 9 : 1, 4))
         check: clamp(abs(-last), 0, 2) + popcount(5) + lround(x[1]) + (int)x[0] + sign(x[1]) == 1
         check: all_of(k, 0, 2, k == k && (k | 4) != 0 && (k & 4) != 8 && (k < 1) != 2 && ~(k < last))
         check: (float)last != 0.1
         check: all_of(k, 2, 3, last == sqrt(x[k]))",
        source,
        "at k = 2\nFAILED: `all_of(k, 2, 3, last == sqrt(x[k]))` does not hold",
    );
}

#[test]
fn a_part_of_a_named_buffer(headers: Headers) {
    assert_twins(
        &headers,
        "buffer: v int[2048] expr i\n[launch]\narg_in: p @v[1024:1026] 5 6\narg_out: p @v[1024:1026] 6 6",
        "kernel void k(global int *p) { p[0]++; p[1 + BUG] = 6; }",
        "writes p[2], which is out of bounds",
    );
}

#[test]
fn loops(headers: Headers) {
    let source = "kernel void k(int n, global const int *a, global int *b) { *b = *a + n - BUG; }";
    let launch = |n, expected| {
        format!(
            "swap: p q\n[launch]\narg_in: n int {n}\narg_in: a @p\narg_out: b @q {expected}\n[end]"
        )
    };
    for (keys, launch, code, words) in [
        ("times: 100", launch("2", "200"), 1, "expected 200, got 100"),
        (
            "times: 5",
            launch("(iteration)", "expr a[0] + 4"),
            3,
            "6 when the case was exported",
        ),
        (
            "until: q[0] == 6\nmax: 5",
            launch("2", "6"),
            1,
            "`q[0] == 6` does not hold",
        ),
        (
            "until: q[0] >= 6",
            launch("(2 * iteration)", "6"),
            3,
            "takes more iterations",
        ),
    ] {
        let buffers = "buffer: p int[1] 0\nbuffer: q int[1]";
        let header = format!("[test]\n{buffers}\n[loop]\n{keys}\n{launch}");
        assert_ends(&headers, &header, source, code, words);
    }
    assert_twins(
        &headers,
        "buffer: v int[2] 1 2\n[loop]\ntimes: 3\n[launch]\narg_out: v @v unchanged unordered\n[end]",
        "kernel void k(global int2 *v) { *v = BUG ? v->xx : v->yx; }",
        "other elements in v",
    );
}

#[test]
fn a_reference_runs_on_the_program_s_device(headers: Headers) {
    let header = "[test]\nkernel_name: k\narg_in: x buffer float[1] 1
        arg_out: y buffer float[1] reference plain tolerance 2 ulp";
    let kernels = |plain, tested| {
        let parameters = "global const float *x, global float *y";
        format!(
            "kernel void plain({parameters}) {{ *y = {plain}; }}
             kernel void k({parameters}) {{ *y = {tested}; }}"
        )
    };
    let strays = kernels("BUG ? 0x1.000006p0f : 0x1.000004p0f", "*x");
    assert_ends(&headers, header, &strays, 1, "y[0]: expected 1.00000036");
    let both_read_a_guard = kernels("x[BUG]", "x[BUG]");
    assert_ends(
        &headers,
        header,
        &both_read_a_guard,
        3,
        "other values from one round",
    );
}

#[test]
fn an_image_that_is_made_from_a_buffer(headers: Headers) {
    assert_twins(
        &headers,
        "global_size: 2
         buffer: v float[2] 1 2
         buffer: w float[2]
         [launch]
         arg_in: from @v image r32f 2
         arg_out: to @w image r32f 2 expr 2 * v[i]",
        "kernel void k(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
            int x = get_global_id(0); write_imagef(to, x, (2 + BUG) * read_imagef(from, x)); }",
        "to[0]: expected 2",
    );
}
