//! Parts of named buffers, and named buffers that an `arg_in` sets.

use crate::support::*;
use kernlit::Status::*;

const COPY: &str = "
kernel void copy(global const int *in, global int *out, int shift) {
    int i = get_global_id(0); out[i + shift] = in[i]; }
kernel void plain(global const int *in, global int *out, int shift) {
    int i = get_global_id(0); out[i] = in[i]; }";

fn case(buffer: &str, input: &str, shift: i32, output: &str) -> String {
    format!(
        "[test]\nkernel_name: copy\nglobal_size: 2\nbuffer: all {buffer}\narg_in: in @all{input}
         arg_in: shift int {shift}\narg_out: out @all{output}\n"
    )
}

fn parts_are_sub_buffers(project: &Project, flags: &str) {
    let (small, large) = ("int[2048] expr i", "int[1 << 17] expr i");
    let header = [
        case(small, "[1024:1026]", 0, "[:2] 1024 1025"),
        case(
            large,
            "[:2]",
            0,
            "[1024:1026] expr in[i] + all[2000] - 2000",
        ),
        case(small, "[:2] 7 8", 0, "[1024:1026] reference plain"),
        case("int[1026]", "[:2] 7 8", 0, "[1024:] 7 8")
            + "check: final(all)[1025] == final(all)[1]\n",
        case("int[1027]", "[:2] 7 8", 0, "[1024:] 7 8 9"),
        case(small, "[:2]", 1, "[1024:1026] _ 0"),
        case(large, "[:2]", -1, "[1024:1026] 1 _"),
        case(small, "[1:3]", 0, "[1024:1026] 1 2"),
        case(small, "[1024:2049]", 0, "[:2] 1024 1025"),
    ];
    project.run(&header.concat(), COPY, flags).expect(&[
        (Pass, ""),
        (Pass, ""),
        (Pass, ""),
        (Pass, ""),
        (Fail, "out[2]: expected 9, never written"),
        (Fail, "out[2]"),
        (Fail, "out[-1]"),
        (
            Skip,
            "a sub-buffer starts at byte 4, and the device needs a multiple of",
        ),
        (Error, "[1024:2049] is no part of a buffer of 2048 elements"),
    ]);
}

#[test]
fn a_part_is_a_sub_buffer_that_the_rest_of_its_buffer_guards() {
    for flags in ["", "--no-guards", "--sanitize", "--rounds 6"] {
        parts_are_sub_buffers(&Project::new(), flags);
    }
}

#[test]
fn parts_work_on_intel_s_runtime(intel: Intel) {
    parts_are_sub_buffers(&Project::on(&[&intel]), "");
}

#[test]
fn an_input_and_its_output_must_be_the_same_part() {
    let header =
        case("int[2048] expr i", "[:2]", 0, "[1024:1026] 0 1") + "arg_in: out @all[1024:1027]";
    Project::new()
        .run(&header, COPY, "")
        .expect(&[(Error, "the same part")]);
}
