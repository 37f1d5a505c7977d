//! Images that are made from buffers.

use crate::support::*;
use kernlit::Status::{self, *};

const ROWS: &str = "
kernel void fetch(read_only image1d_buffer_t in, global int *out, int shift) {
    int i = get_global_id(0); out[i] = read_imagei(in, i + shift).x; }
kernel void plain(read_only image1d_buffer_t in, global int *out, int shift) {
    int i = get_global_id(0); out[i] = read_imagei(in, i).x; }
kernel void ramp(write_only image1d_buffer_t out) {
    int i = get_global_id(0); write_imagei(out, i, (int4)(i + 1)); }
kernel void count(global int *out) { out[get_global_id(0)] = get_global_id(0); }
kernel void line(read_only image1d_t in, global int *out) {
    int i = get_global_id(0); out[i] = read_imagei(in, i).x; }";

/// Runs cases of two work-items. Each row is a case's lines, and what must become of it.
#[track_caller]
fn assert_rows(project: &Project, source: &str, flags: &str, rows: &[(&str, Status, &str)]) {
    let cases = String::from_iter(rows.iter().map(|row| format!("[test]\n{}\n", row.0)));
    let header = format!("[config]\nglobal_size: 2\nother_args: zero\n{cases}");
    let wanted = Vec::from_iter(rows.iter().map(|row| (row.1, row.2)));
    project.run(&header, source, flags).expect(&wanted);
}

fn rows_are_read_and_written(project: &Project, flags: &str) {
    let rows = [
        (
            "kernel_name: fetch\narg_in: in image rgba32i 2 expr 10 * pixel_x + 3
             arg_out: out buffer int[2] expr in[i, 0]",
            Pass,
            "",
        ),
        (
            "kernel_name: plain\narg_in: in image rgba32i 40000 expr i
             arg_out: out buffer int[2] 0 4",
            Pass,
            "",
        ),
        (
            "kernel_name: ramp\narg_out: out image rgba32i 2 expr pixel_x + 1",
            Pass,
            "",
        ),
        (
            "kernel_name: ramp\narg_out: out image rgba32i 3 expr pixel_x + 1",
            Fail,
            "never written",
        ),
        (
            "buffer: v int[8]\n[launch]\nkernel_name: count\nglobal_size: 8\narg_in: out @v
             [launch]\nkernel_name: fetch\narg_in: in @v image rgba32i 2
             arg_out: out buffer int[2] 0 4",
            Pass,
            "",
        ),
        (
            "buffer: v int[8]\nkernel_name: fetch\narg_in: in @v image rgba32i 2
             arg_out: out buffer int[2] 0 0",
            Fail,
            "never written",
        ),
        (
            "buffer: v image rgba32i 2\n[launch]\nkernel_name: ramp\narg_in: out @v
             [launch]\nkernel_name: fetch\narg_in: in @v\narg_out: out buffer int[2] 1 2",
            Pass,
            "",
        ),
        (
            "buffer: v image rgba32i 2\n[launch]\nkernel_name: ramp\narg_in: out @v
             [launch]\nkernel_name: line\narg_in: in @v\narg_out: out buffer int[2] 1 2",
            Pass,
            "",
        ),
        (
            "kernel_name: ramp\nbuffer: v int[1033] repeat 7
             arg_out: out @v[1024:] image rgba32i 2 1 1 1 1 2 2 2 2 7",
            Pass,
            "",
        ),
        (
            "kernel_name: fetch\nbuffer: v int[1032] expr i\narg_in: in @v[1024:] image rgba32i 2
             arg_out: out @v[:2] reference plain",
            Pass,
            "",
        ),
        (
            "kernel_name: fetch\nbuffer: v int[1032] expr i\narg_in: in @v image rgba32i 258
             arg_out: out @v[1024:1026] 0 4",
            Pass,
            "",
        ),
    ];
    assert_rows(project, ROWS, flags, &rows);
}

#[test]
fn an_image1d_buffer_t_takes_an_image_or_a_named_buffer() {
    for flags in ["", "--no-guards", "--sanitize"] {
        rows_are_read_and_written(&Project::new(), flags);
    }
}

#[test]
fn other_drivers_make_such_images_too(intel: Intel, pocl: Pocl7, rusticl: Rusticl) {
    for driver in [&intel as &dyn Driver, &pocl, &rusticl] {
        rows_are_read_and_written(&Project::on(&[driver]), "");
    }
}

/// PoCL 3 gives no image to a parameter whose type is a typedef.
#[test]
fn the_type_may_be_behind_a_typedef(intel: Intel) {
    let source = ROWS.replace("read_only image1d_buffer_t", "texels");
    let source = format!("typedef image1d_buffer_t texels;{source}");
    let case = "kernel_name: fetch\narg_in: in image r32i 40000 expr i
        arg_out: out buffer int[2] 0 1";
    assert_rows(&Project::on(&[&intel]), &source, "", &[(case, Pass, "")]);
}

#[test]
fn a_write_past_the_end_meets_the_guard_and_one_launch_shares_the_bytes(intel: Intel) {
    let source = format!(
        "{ROWS}
        kernel void both(read_only image1d_buffer_t in, global int *out) {{
            out[0] = 9; barrier(CLK_GLOBAL_MEM_FENCE); out[1] = read_imagei(in, 0).x; }}"
    );
    let rows = [
        (
            "kernel_name: ramp\narg_out: out image rgba32i 1 repeat 1",
            Fail,
            "wrote out of bounds: at out[1]",
        ),
        (
            "kernel_name: both\nglobal_size: 1\nbuffer: v int[2] 1 2\narg_in: in @v image r32i 2
             arg_out: out @v 9 9",
            Pass,
            "",
        ),
    ];
    assert_rows(&Project::on(&[&intel]), &source, "", &rows);
}

#[test]
fn an_image_must_fit_its_buffer_its_parameter_and_the_device() {
    let giving = |kernel: &str, argument: &str| {
        format!(
            "kernel_name: {kernel}\nbuffer: v int[8] expr i\narg_in: in {argument}
             arg_out: out buffer int[2] 0 4"
        )
    };
    let rows = [
        (
            &*giving("fetch", "@v image rgba32i 3"),
            Error,
            "needs 48 bytes, but is made from 32",
        ),
        (&giving("fetch", "@v"), Error, "@NAME image FORMAT SIZE"),
        (
            &giving("fetch", "@v image rgba32i 2x1"),
            Error,
            "is given a 2d image",
        ),
        (
            &giving("line", "@v image rgba32i 2"),
            Error,
            "is an `image1d_buffer_t`",
        ),
        (
            "kernel_name: count\nbuffer: v int[2]\narg_out: out @v image r32i 2 0 1",
            Error,
            "takes a buffer, but is given an image",
        ),
        (
            "kernel_name: ramp\nbuffer: v int[8]\narg_in: out @v image rgba32i 2
             arg_out: out @v image rgba32i 1 repeat 1",
            Error,
            "must make the same image",
        ),
    ];
    assert_rows(&Project::new(), ROWS, "", &rows);
}

#[test]
fn an_image_that_is_too_wide_for_the_device_is_skipped(oclgrind: Oclgrind) {
    let case = "kernel_name: fetch\narg_in: in image r32i 65537 repeat 1
        arg_out: out buffer int[2] 1 1";
    let rows = [(
        case,
        Skip,
        "65537 pixels exceed the device's limit of 65536",
    )];
    assert_rows(&Project::on(&[&oclgrind]), ROWS, "--oclgrind", &rows);
}

const PLANES: &str = "
constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void column(read_only image2d_t in, global int *out) {
    int y = get_global_id(0); out[y] = read_imagei(in, nearest, (float2)(1.5f, y + 0.5f)).x; }
kernel void diagonal(write_only image2d_t out) {
    int i = get_global_id(0); write_imagei(out, (int2)i, (int4)(-1)); }";

const PITCHED: &str = "kernel_name: column\nbuffer: v int[128] expr i
    arg_in: in @v image r32i 2x2 pitch 64\narg_out: out buffer int[2] 1 65";

#[test]
fn the_rows_of_a_2d_image_lie_a_pitch_apart(intel: Intel) {
    let rows = [
        (PITCHED, Pass, ""),
        (
            "kernel_name: diagonal\nbuffer: v int[128]
             arg_out: out @v image r32i 2x2 pitch 64 expr i == 0 || i == 65 ? -1 : unwritten",
            Pass,
            "",
        ),
        (
            &PITCHED.replace("pitch 64", ""),
            Skip,
            "a `pitch` of 2 pixels, and the device needs a multiple of 64",
        ),
        (&PITCHED.replace("pitch 64", "pitch 1"), Error, "the pitch"),
    ];
    for flags in ["", "--sanitize"] {
        assert_rows(&Project::on(&[&intel]), PLANES, flags, &rows);
    }
    let rows = [(PITCHED, Skip, "cl_khr_image2d_from_buffer")];
    assert_rows(&Project::new(), PLANES, "", &rows);
}

#[test]
fn the_sanitizer_finds_a_read_outside_and_bytes_that_are_also_written_as_a_buffer(intel: Intel) {
    let in_place = "kernel_name: fetch\nbuffer: v int[1026] expr i\narg_in: in @v image r32i 1026
        arg_in: shift int 1024\narg_out: out @v[1024:] 1024 1025";
    let rows = [
        (
            "kernel_name: fetch\narg_in: in image r32i 2 1 2\narg_in: shift int 1
             arg_out: out buffer int[2] 2 _",
            Fail,
            "reads outside the image `in`: at 2",
        ),
        (in_place, Fail, "uses an image and its buffer at once: out["),
        (&format!("allow: races(in)\n{in_place}"), Pass, ""),
    ];
    assert_rows(&Project::new(), ROWS, "--sanitize", &rows);

    let writing = |part: &str| {
        format!(
            "kernel_name: column\nbuffer: v int[128] expr i
             arg_in: in @v image r32i 2x2 pitch 64\narg_out: out @v{part} 1 65"
        )
    };
    let rows = [
        (&*writing("[32:34]"), Pass, ""),
        (&writing("[64:66]"), Fail, "an image and its buffer at once"),
    ];
    assert_rows(&Project::on(&[&intel]), PLANES, "--sanitize", &rows);
}

#[test]
fn a_skeleton_with_such_images_is_blessed_compared_and_catches_its_mutants() {
    let project = Project::new();
    let source =
        "kernel void halve(read_only image1d_buffer_t in, write_only image1d_buffer_t out) {
        int i = get_global_id(0); write_imagef(out, i, read_imagef(in, i + 2000) / 2); }";
    project.write("halve.clc", source);
    let made = project.kernlit("new halve.clc -o t");
    assert!(!made.expect(0, "").text.contains("guess"), "{}", made.text);
    project.kernlit("run t --bless").expect(0, "blessed");
    project.kernlit("run t --sanitize").expect(0, "1 pass");
    let comparison = "compare t --against-options=-cl-opt-disable";
    project.kernlit(comparison).expect(0, "1 pass");
    project.kernlit("mutate t").expect(0, "(100.0%)");
}
