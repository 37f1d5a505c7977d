//! The accesses to images that OpenCL leaves undefined, each beside one that it defines.

use crate::support::*;
use kernlit::Status::{self, Fail, Pass};

const SOURCE: &str = "
constant sampler_t unaddressed = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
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
    write_imagef(out, (int2)(min((int)get_global_id(0), 2), get_global_id(1)), (float4)(get_global_id(0)));
}
kernel void halfway(read_only image2d_t in, float x, global float *out) {
    *out = read_imagef(in, clamped, (float2)(0.5f, x / x)).x;
}
kernel void paint_red(write_only image2d_t out) {
    float4 colour;
    colour.x = 1.0f;
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), colour);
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
    let paint_red = |image: &str| {
        format!("kernel_name: paint_red\nglobal_size: 3 2\narg_out: out image {image} repeat 1")
    };
    let rows: [(String, Status, &str); 15] = [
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
        (read("halfway", "arg_in: x float 2"), Pass, ""),
        (read("halfway", "arg_in: x float 0"), Fail, "NaN"),
        (paint_red("r32f 3x2"), Pass, ""),
        (paint_red("rgba32f 3x2"), Fail, "`colour`"),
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

#[test]
fn an_item_reads_its_own_write_only_after_a_fence_for_images(intel: Intel) {
    let source = "kernel void again(read_write image2d_t both, int how, global float *out) {
        int2 at = (int2)(get_global_id(0), 0);
        float before = read_imagef(both, at).x;
        write_imagef(both, at, (float4)(before + 1.0f));
        if (how == 1) atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel,
                                             memory_scope_work_item);
        if (how == 2) work_group_barrier(CLK_IMAGE_MEM_FENCE);
        if (how == 3) work_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[at.x] = read_imagef(both, at).x;
    }";
    let case = |how: u32| {
        format!(
            "[test]\narg_in: both image r32f 2x1 1 2\narg_out: both image r32f 2x1 2 3\n\
             arg_in: how int {how}\narg_out: out buffer float[2] 2 3\n"
        )
    };
    let config = "[config]\nbuild_options: -cl-std=CL3.0\nglobal_size: 2\nlocal_size: 2\n";
    let header = config.to_owned() + &[0, 1, 2, 3].map(case).concat();
    let unfenced = (Fail, "reads its own write to pixel");
    Project::on(&[&intel])
        .run(&header, source, "--sanitize --deny-warnings")
        .expect(&[unfenced, (Pass, ""), (Pass, ""), unfenced]);
}
