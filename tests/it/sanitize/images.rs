//! The accesses to images that OpenCL leaves undefined, each beside one that it defines.

use crate::support::*;
use kernlit::Status::{self, Fail, Pass};

const SOURCE: &str = "
constant sampler_t unaddressed = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
float first_channel(read_only image2d_t in, sampler_t how, int x) {
    return read_imagef(in, how, (int2)(x, 0)).x;
}
kernel void given(read_only image2d_t in, sampler_t how, int x, global float *out) {
    *out = first_channel(in, how, x);
}
kernel void own(read_only image2d_t in, int x, global float *out) {
    *out = read_imagef(in, unaddressed, (float2)(x + 0.5f, 0.5f)).x;
}
kernel void as_integers(read_only image2d_t in, global float *out) {
    *out = read_imagei(in, unaddressed, (int2)(0)).x;
}
kernel void paint(write_only image2d_t out) {
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), (float4)(1.0f));
}
kernel void paint_twice(write_only image2d_t out) {
    write_imagef(out, (int2)(min((int)get_global_id(0), 2), get_global_id(1)), (float4)(1.0f));
}";
const IMAGE: &str = "image float4 repeat 1 image_type 2d image_width 3 image_height 2 \
    image_channel_order RGBA image_channel_data_type FLOAT";

fn assert_undefined_accesses_are_found(project: &Project) {
    let read = |kernel: &str, more: &str| {
        format!("kernel_name: {kernel}\narg_in: in {IMAGE}\narg_out: out buffer float[1] 1\n{more}")
    };
    let given = |x: i32, normalized: bool, addressing: &str, filter: &str| {
        let sampler = format!(
            "normalized_coords {normalized} addressing_mode {addressing} filter_mode {filter}"
        );
        read(
            "given",
            &format!("arg_in: x int {x}\narg_in: how sampler {sampler}"),
        )
    };
    let paint =
        |size: &str| format!("kernel_name: paint\nglobal_size: {size}\narg_out: out {IMAGE}");
    let rows: [(String, Status, &str); 11] = [
        (given(2, false, "NONE", "NEAREST"), Pass, ""),
        (given(3, false, "CLAMP_TO_EDGE", "NEAREST"), Pass, ""),
        (
            given(3, false, "NONE", "NEAREST"),
            Fail,
            "`in`: at (3, 0), but it is 3x2 pixels",
        ),
        (
            given(0, true, "CLAMP", "NEAREST"),
            Fail,
            "with a sampler for normalized ones",
        ),
        (
            given(0, false, "CLAMP", "LINEAR"),
            Fail,
            "integer coordinates with a linear filter",
        ),
        (read("own", "arg_in: x int 2"), Pass, ""),
        (
            read("own", "arg_in: x int -1"),
            Fail,
            "reads outside the image `in`: at (-0.5, 0.5)",
        ),
        (
            read("as_integers", ""),
            Fail,
            "as signed integers, but it holds floats",
        ),
        (paint("3 2"), Pass, ""),
        (paint("3 3"), Fail, "writes outside the image `out`"),
        (
            paint("4 2").replace("paint", "paint_twice"),
            Fail,
            "has a race on pixel ",
        ),
    ];
    let header = String::from_iter(rows.iter().map(|row| format!("[test]\n{}\n", row.0)));
    project
        .run(&header, SOURCE, "--sanitize --deny-warnings")
        .expect(&rows.map(|(_, status, words)| (status, words)));
}

#[test]
fn undefined_accesses_to_images_are_found_on_pocl() {
    assert_undefined_accesses_are_found(&Project::new());
}

#[test]
fn undefined_accesses_to_images_are_found_on_intel(intel: Intel) {
    assert_undefined_accesses_are_found(&Project::on(&[&intel]));
}
