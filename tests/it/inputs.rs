//! A kernel leaves alone what the test gives only as an input.

use crate::support::*;
use kernlit::Status::*;

/// Writes 9 at `at` of its input, unless that is negative. It may have to cast `const` away.
fn scribbling(qualifier: &str) -> String {
    format!(
        "kernel void k(global {qualifier} int *in, int at, global int *out) {{\n\
         *out = 1; if (at >= 0) ((global int *)in)[at] = 9; }}"
    )
}

fn case(input: &str, at: i32) -> String {
    format!("[test]\n{input}\narg_in: at int {at}\narg_out: out buffer int[1] 1\n")
}

const SMALL: &str = "arg_in: in buffer int[4] repeat 0";
const LARGE: &str = "arg_in: in buffer int[600000] repeat 0";
const NAMED: &str = "buffer: b int[4] repeat 0\narg_in: in @b";

#[test]
fn a_change_through_const_fails_in_a_buffer_of_any_size_or_kind() {
    let cases = [
        (SMALL, 3),
        (LARGE, 599_999),
        (NAMED, 2),
        (SMALL, -1),
        (LARGE, -1),
        (NAMED, -1),
    ];
    let header = cases.map(|(input, at)| case(input, at)).concat();
    let ran = Project::new().run(&header, &scribbling("const"), "--deny-warnings");
    ran.expect(&[
        (
            Fail,
            "changed 1 of 4 elements, from index 3 on, in argument 0 (`in`)",
        ),
        (Fail, "from index 599999 on"),
        (Fail, "declared read-only"),
        (Pass, ""),
        (Pass, ""),
        (Pass, ""),
    ]);
}

#[test]
fn any_other_change_draws_one_warning_whose_advice_ends_it() {
    let advice = "arg_out: in buffer int[4] repeat _";
    let scratch = format!("{SMALL}\n{advice}");
    let header = [case(SMALL, 0), case(&scratch, 0), case(NAMED, 0)].concat();
    let ran = Project::new().run(&header, &scribbling(""), "--deny-warnings");
    ran.expect(&[(Error, advice), (Pass, ""), (Pass, "")]);
    assert_eq!(ran.run.results[0].warnings.len(), 1);
}

#[test]
fn one_buffer_may_be_both_a_const_input_and_an_output() {
    let source = "kernel void k(global const int *in, global int *out) { *out = *in + 1; }";
    let header = "[test]\nbuffer: b int[1] 1\narg_in: in @b\narg_out: out @b 2";
    Project::new()
        .run(header, source, "--deny-warnings")
        .expect(&[(Pass, "")]);
}

#[test]
fn a_changed_image_draws_the_warning_too() {
    let source = "kernel void k(write_only image2d_t in, int at, global int *out) {
        *out = 1; if (at >= 0) write_imageui(in, (int2)(at, 1), (uint4)(9)); }";
    let image = "arg_in: in image uchar4 repeat 0 image_type 2d image_width 2 image_height 2 \
        image_channel_order RGBA image_channel_data_type UNSIGNED_INT8";
    let ran = Project::new().run(
        &(case(image, 1) + &case(image, -1)),
        source,
        "--deny-warnings",
    );
    ran.expect(&[(Error, "1 of 4 pixels, from index 3 on"), (Pass, "")]);
}
