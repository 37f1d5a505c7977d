//! Buffers and images that are `read_only` or `write_only`.

use crate::support::*;
use kernlit::Status::*;

const KERNELS: &str = "
kernel void copy(global int *x, global int *y) { y[get_global_id(0)] = x[get_global_id(0)]; }
kernel void take(global int *x, global int *y) {
    int i = get_global_id(0); y[i] = x[i]; x[i] = 0; }
kernel void rewrite(global int *x, global int *y) {
    int i = get_global_id(0); y[i] = x[i]; x[i] = i + 1; }
kernel void add(global int *x, global int *y) { y[get_global_id(0)] += x[get_global_id(0)]; }
kernel void in_steps(global int *x, global int *y) {
    int i = get_global_id(0); y[i] = 0;
    y[i] += x[i]; }
kernel void swap(global int *x, global int *y) { atomic_xchg(y + get_global_id(0), x[0]); }
kernel void tally(global int *x, global int *y) { atomic_add(y + get_global_id(0), x[0]); }
kernel void blend(float beta, global float *y) {
    int i = get_global_id(0); y[i] = beta == 0 ? 3 : 3 + beta * y[i]; }
kernel void always_blend(float beta, global float *y) { y[get_global_id(0)] = 3 + beta * y[get_global_id(0)]; }
kernel void cast(global const int *x, global int *y) {
    int i = get_global_id(0); y[i] = x[i]; ((global int *)x)[i] = 0; }
kernel void look(read_only image2d_t x, write_only image2d_t y) {
    int2 at = (int2)(get_global_id(0), 0); write_imagei(y, at, read_imagei(x, at)); }";

const CONFIG: &str = "[config]\nglobal_size: 2\narg_in: x read_only buffer int[2] 1 2";
const READ_ONLY: &str = "argument 0 (`x`), which is read-only (CL_MEM_READ_ONLY)";
const WRITE_ONLY: &str = "depends on argument 1 (`y`), which is write-only (CL_MEM_WRITE_ONLY)";

fn case(kernel: &str, lines: &str) -> String {
    format!("kernel_name: {kernel}\n{lines}")
}

#[test]
fn a_read_only_buffer_must_not_change() {
    let copied = "arg_out: y buffer int[2] 1 2";
    let emptied = format!("{copied}\narg_out: x buffer int[2] 0 0");
    let named = "buffer: v read_only int[2] 1 2\narg_in: x @v\narg_out: y buffer int[2] 1 2";
    let parts =
        "buffer: v int[1026] expr i + 1\narg_in: x read_only @v[:2]\narg_out: y @v[1024:] 1 2";
    let same = "buffer: v int[2] 1 2\narg_in: x read_only @v\narg_out: y @v 2 4";
    let rows = [
        (&*case("copy", copied), Pass, ""),
        (&case("take", copied), Fail, READ_ONLY),
        (&case("cast", &emptied), Fail, READ_ONLY),
        (&case("take", &emptied), Fail, "add `allow: flags(x)`"),
        (
            &case("take", &format!("allow: flags(x)\n{emptied}")),
            Pass,
            "",
        ),
        (
            &case("take", &format!("allow: flags(y)\n{emptied}")),
            Fail,
            READ_ONLY,
        ),
        (&case("copy", named), Pass, ""),
        (&case("take", named), Fail, READ_ONLY),
        (&case("copy", parts), Pass, ""),
        (&case("take", parts), Fail, READ_ONLY),
        // The application may have made `y` from the same memory with another flag.
        (&case("add", same), Pass, ""),
        (
            &case("copy", "arg_out: y read_only buffer int[2] 1 2"),
            Fail,
            "(`y`), which is read-only",
        ),
    ];
    assert_cases(&Project::new(), CONFIG, KERNELS, &rows);
}

#[test]
fn no_result_may_depend_on_what_a_write_only_buffer_held() {
    let from = |before: &str, after: &str| {
        format!("arg_in: y write_only buffer int[3] {before}\narg_out: y buffer int[3] {after}")
    };
    let blending = |beta: u8| {
        let lines = format!(
            "arg_in: beta float {beta}\narg_in: y buffer float[2] 0 0
             arg_out: y write_only buffer float[2] 3 3"
        );
        case("blend", &lines)
    };
    let later = |kernel: &str, after: &str| {
        format!(
            "buffer: v write_only int[2]\narg_in: y @v\n[launch]\nkernel_name: copy
             [launch]\nkernel_name: {kernel}\narg_out: y @v {after}"
        )
    };
    let added = from("5 5 5", "6 7 5");
    let rows = [
        // Each value that it writes is there already in one of the runs.
        (&*case("copy", &from("1 3 5", "1 2 5")), Pass, ""),
        (&case("add", &added), Fail, WRITE_ONLY),
        (&case("add", &format!("allow: flags\n{added}")), Pass, ""),
        (&blending(0), Pass, ""),
        (
            &blending(0).replace("blend", "always_blend"),
            Fail,
            WRITE_ONLY,
        ),
        (&blending(1), Fail, WRITE_ONLY),
        (&later("copy", "1 2"), Pass, ""),
        (&later("add", "2 4"), Fail, WRITE_ONLY),
        (
            &case("add", "arg_out: y write_only buffer int[2] 1 2"),
            Fail,
            "reads `y`, which is write-only",
        ),
        (
            &case(
                "copy",
                "arg_in: x write_only buffer int[2] 1 2\narg_out: y buffer int[2] 1 2",
            ),
            Fail,
            "y[0] changes with",
        ),
        // `x` may read the memory that `y` writes.
        (
            &case(
                "copy",
                "buffer: v int[2] 1 2\narg_in: x @v\narg_out: y write_only @v 1 2",
            ),
            Pass,
            "",
        ),
    ];
    assert_cases(&Project::new(), CONFIG, KERNELS, &rows);
}

#[test]
fn a_kernel_that_finds_its_way_by_a_write_only_buffer_is_told_of_the_flag() {
    let source = "
        kernel void gather(global const int *x, global int *y) { y[0] = x[1] ? 5 : x[x[0] + 4]; }
        kernel void leap(global const int *x, global int *y) { y[(long)(3 - x[0]) << 44] = 1; }";
    let giving = |kernel: &str, x: &str, y: u8| {
        let lines = format!("arg_in: x write_only buffer {x}\narg_out: y buffer int[1] {y}");
        case(kernel, &lines)
    };
    let rows = [
        (
            &*giving("gather", "int[5] 0 0 0 0 0", 0),
            Fail,
            "(`x`), which is write-only",
        ),
        (
            &giving("leap", "int[1] 3", 1),
            Crash,
            "add `allow: flags(x)`",
        ),
    ];
    assert_cases(&Project::new(), "", source, &rows);
}

#[test]
fn the_other_data_prints_nothing_and_a_broken_flag_is_not_blessed() {
    let project = Project::new();
    let header = "[test]\narg_in: y write_only buffer int[1] 5\narg_out: y buffer int[1] ?";
    let source = "kernel void k(global int *y) { *y += 1; }";
    let ran = project.run(header, source, "--bless");
    ran.expect(&[(Fail, "write-only")]);
    assert_contains(&project.read("a.cl"), "int[1] ?");

    let header = header.replace('?', "1\nexpect_stdout: once\nexpect_stdout: once");
    let source = r#"kernel void k(global int *y) { *y = 1; printf("once\n"); }"#;
    let ran = project.run(&header, source, "");
    ran.expect(&[(Fail, "as often as expected")]);
}

#[test]
fn an_image_s_flag_must_suit_its_parameter() {
    let looking = |x: &str, y: &str| {
        case(
            "look",
            &format!(
                "arg_in: x {x} image rgba32i 2x1 random\narg_out: y {y} image like x expr x[i]"
            ),
        )
    };
    let rows = [
        (&*looking("read_only", "write_only"), Pass, ""),
        (
            &looking("write_only", ""),
            Fail,
            "(`x`) as `read_only`, but its image is write-only",
        ),
        (
            &looking("", "read_only"),
            Fail,
            "(`y`) as `write_only`, but its image is read-only",
        ),
    ];
    assert_cases(&Project::new(), CONFIG, KERNELS, &rows);
}

fn the_sanitizer_finds_each_access(project: &Project, flags: &str) {
    let cases = [
        ("copy", "1 2"),
        ("rewrite", "1 2"),
        ("in_steps", "1 2"),
        ("swap", "1 1"),
        ("tally", "1 1"),
        ("in_steps\nallow: flags(y)", "1 2"),
    ];
    let header = String::from_iter(cases.map(|(kernel, after)| {
        format!(
            "\n[test]\nkernel_name: {kernel}\narg_in: y buffer int[2] 0 0
             arg_out: y write_only buffer int[2] {after}"
        )
    }));
    let ran = project.run(&format!("{CONFIG}{header}"), KERNELS, flags);
    ran.expect(&[
        (Pass, ""),
        (Fail, "but `x` is read-only (CL_MEM_READ_ONLY) [flags]"),
        (Fail, "y[i] += x[i]; }"),
        (Pass, ""),
        (Fail, "add `allow: flags(y)`"),
        (Pass, ""),
    ]);
}

#[test]
fn the_sanitizer_finds_the_line_of_an_access_that_changes_nothing(intel: Intel) {
    the_sanitizer_finds_each_access(&Project::new(), "--sanitize");
    the_sanitizer_finds_each_access(&Project::on(&[&intel]), "--sanitize=flags");
}

#[test]
fn a_flag_that_cannot_hold_is_a_mistake() {
    let project = Project::new();
    for (lines, words) in [
        (
            "arg_in: x read_only int 1",
            "only a buffer or an image can be `read_only`",
        ),
        (
            "arg_in: x buffer read_only int[1] 1",
            "straight after the name",
        ),
        (
            "arg_in: x read_only buffer int[1] 1\narg_out: x write_only buffer int[1] 1",
            "but its `arg_in` is `read_only`",
        ),
        (
            "buffer: v read_only int[1] 1\narg_out: x write_only @v 1",
            "`@v` is declared `read_only`",
        ),
    ] {
        project.write("a.cl", test_file(&format!("[test]\n{lines}"), KERNELS));
        assert_contains(&project.kernlit("check a.cl").text, words);
    }
}
