//! How a header's arguments are held against a kernel's parameters.

use crate::support::*;
use kernlit::Status::*;

#[test]
fn arguments_must_fit_the_signature() {
    let with = |rest: &str| format!("arg_out: out buffer int[1] 1\narg_in: at long 0\n{rest}");
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[
            (&with("arg_in: value uint 1"), Pass, ""),
            (
                &with(""),
                Error,
                "argument 2 (`value`) of `store` is missing",
            ),
            (
                &with("arg_in: value float 1"),
                Error,
                "is `int`, but is given a value of type float",
            ),
            (&with("arg_in: value short2 1 0"), Error, "is `int`"),
            (
                &with("arg_in: value buffer int[1] 1"),
                Error,
                "takes a value, but is given a buffer",
            ),
            (
                &with("arg_in: value int 1\narg_in: 3 int 1"),
                Error,
                "has no parameter 3",
            ),
            (
                &with("arg_in: value int 1\narg_in: 2 int 1"),
                Error,
                "given twice",
            ),
            (&with("arg_in: valeu int 1"), Error, "did you mean `value`?"),
            (
                "arg_in: out long 1\narg_in: at long 0\narg_in: value int 1",
                Error,
                "takes a buffer",
            ),
            (
                "arg_in: out local int[1]\narg_in: at long 0\narg_in: value int 1",
                Error,
                "is given local memory",
            ),
            ("kernel_name: stroe", Error, "did you mean `store`?"),
        ],
    );
}

#[test]
fn a_value_for_a_typedef_is_checked_against_what_the_typedef_is() {
    let source = "typedef float real; kernel void k(real a, global real *out) { *out = a; }";
    let given = |value: &str| format!("arg_in: a {value}\narg_out: out buffer float[1] 2");
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            (&given("float 2"), Pass, ""),
            (&given("int 2"), Error, "which is float"),
            (&given("float2 2 3"), Error, "which is float"),
        ],
    );
}

#[test]
fn kernels_and_parameters_may_share_names_with_built_in_functions() {
    let source = "kernel void mix(int length, global int *all) { *all = length; }";
    assert_cases(
        &Project::new(),
        "",
        source,
        &[(
            "arg_in: length int 3\narg_out: all buffer int[1] (length)",
            Pass,
            "",
        )],
    );
}

const SAMPLER: &str = "sampler normalized_coords false addressing_mode NONE filter_mode NEAREST";
const PLANE: &str = "image float4 repeat 0 image_type 2d image_width 1 image_height 1 \
    image_channel_order RGBA image_channel_data_type FLOAT";
const LINE: &str = "image float4 repeat 0 image_type 1d image_width 1 \
    image_channel_order RGBA image_channel_data_type FLOAT";

/// The case that gives `argument` to the only parameter of `kernel`.
fn giving(kernel: &str, argument: &str) -> String {
    format!("kernel_name: {kernel}\narg_in: 0 {argument}")
}

#[test]
fn images_and_samplers_are_checked_behind_a_typedef_too() {
    let source = "typedef image2d_t plane; typedef sampler_t how; typedef long count;
        typedef image1d_buffer_t texels;
        kernel void of_plane(plane a) {}
        kernel void of_how(how a) {}
        kernel void of_count(count a) {}
        kernel void of_texels(texels a) {}";
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            (&giving("of_plane", PLANE), Pass, ""),
            (&giving("of_plane", LINE), Error, "is given a 1d image"),
            (&giving("of_how", "long 1"), Error, "takes a sampler"),
            (&giving("of_count", SAMPLER), Error, "is given a sampler"),
            (&giving("of_texels", LINE), Pass, ""),
            (&giving("of_texels", PLANE), Error, "is given a 2d image"),
        ],
    );
}

/// PoCL crashes on a sampler for a typedef, so this runs elsewhere.
#[test]
fn a_typedef_of_a_sampler_takes_a_sampler(intel: Intel) {
    let source = "typedef sampler_t how; kernel void k(how a) {}";
    let rows = [(&*giving("k", SAMPLER), Pass, "")];
    assert_cases(&Project::on(&[&intel]), "", source, &rows);
}

#[test]
fn pipes_queues_and_depth_images_take_nothing_else(intel: Intel) {
    let source = "typedef queue_t later;
        kernel void of_pipe(read_only pipe int a) {}
        kernel void of_queue(queue_t a) {}
        kernel void of_later(later a) {}
        kernel void of_depth(image2d_depth_t a) {}";
    let depth = PLANE.replace("float4", "float").replace("RGBA", "DEPTH");
    assert_cases(
        &Project::on(&[&intel]),
        "[config]\nclc_version_min: 20",
        source,
        &[
            (&giving("of_pipe", PLANE), Error, "takes a pipe"),
            ("kernel_name: of_pipe", Error, "takes a pipe"),
            (&giving("of_queue", "long 0"), Error, "a device queue"),
            (&giving("of_later", "long 0"), Error, "a device queue"),
            (&giving("of_depth", PLANE), Error, "not DEPTH"),
            (&giving("of_depth", &depth), Pass, ""),
        ],
    );
}

#[test]
fn a_name_that_is_both_a_parameter_and_built_in_draws_a_warning() {
    let source = "kernel void k(int offset_x, int i, global int *out) { *out = 0; }";
    let case = |data: &str| {
        format!(
            "[test]\narg_in: offset_x int 9\narg_in: i int 0\narg_out: out buffer int[1] {data}\n"
        )
    };
    let all = [
        "(offset_x)",
        "expr i",
        "(arg0 - 9)",
        "(builtin_offset_x)",
        "(i)",
    ];
    let ran = Project::new().run(&all.map(case).concat(), source, "");
    let plain = (Pass, "");
    ran.expect(&[(Pass, "`arg0`"), (Pass, "`arg1`"), plain, plain, plain]);
    let counts = ran.run.results.iter().map(|it| it.warnings.len());
    assert_eq!(counts.collect::<Vec<_>>(), [1, 1, 0, 0, 0]);
}

#[test]
fn a_check_that_launches_inherit_is_not_lost_under_another_name() {
    let source = "kernel void k(global int *out) { *out = 1; }";
    let right = "arg_out: 0 buffer int[1] 1\n";
    let twice = format!("{right}arg_out: out buffer int[1] 2\n[launch]");
    let once = format!("{right}[launch]");
    let rows = [(&*twice, Error, "given twice"), (&*once, Pass, "")];
    assert_cases(&Project::new(), "", source, &rows);
}
