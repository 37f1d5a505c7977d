//! Language versions, requirements and limits, as the OpenCL specification has them.

use crate::support::*;
use kernlit::Status::*;

const VERSION: &str = "kernel void k(global int *out) { *out = __OPENCL_C_VERSION__; }";

/// A case for `VERSION` that has `lines`, and must be built as `version`.
fn built_as(version: u32, lines: &str) -> String {
    format!("{lines}\narg_out: out buffer int[1] {version}")
}

#[test]
fn a_required_feature_gets_the_language_that_has_it_or_skips() {
    let project = Project::new();
    let atomics = built_as(300, "require_device_features: atomic_order_seq_cst");
    let usual = built_as(120, "");
    let rows = [(&*atomics, Pass, ""), (&*usual, Pass, "")];
    assert_cases(&project, "", VERSION, &rows);
    let long = built_as(120, "require_device_features: int64");
    for key in ["clc_version_max: 12", "build_options: -cl-std=CL1.2"] {
        let rows = [
            (&*atomics, Skip, "no part of OpenCL C 1.2"),
            (&*long, Pass, ""),
        ];
        assert_cases(&project, &format!("[config]\n{key}"), VERSION, &rows);
    }
}

#[test]
fn non_uniform_is_judged_for_the_header_s_own_options(intel: Intel) {
    let source = "kernel void k(global uint *out) { *out = get_global_size(0); }";
    let case = |mode: &str, size: u32| {
        format!(
            "non_uniform: {mode}\nlocal_size: 4\nglobal_size: 10\n\
             arg_out: out buffer uint[1] {size}"
        )
    };
    for (options, status, words, size) in [
        ("-cl-std=CL2.0", Pass, "", 10),
        ("-cl-std=CL1.2", Skip, "this file gets 1.2", 12),
        ("-cl-uniform-work-group-size", Skip, "rules out", 12),
    ] {
        assert_cases(
            &Project::on(&[&intel]),
            &format!("[config]\nbuild_options: {options}"),
            source,
            &[
                (&case("require", 10), status, words),
                (&case("round_up", size), Pass, ""),
            ],
        );
    }
}

#[test]
fn a_maximum_that_is_no_language_gives_the_one_below_it(intel: Intel) {
    let (project, config) = (Project::on(&[&intel]), "[config]\nclc_version_max: 22");
    assert_cases(&project, config, VERSION, &[(&built_as(200, ""), Pass, "")]);
}

#[test]
fn a_later_language_that_the_test_did_not_ask_for_fails_no_program(intel: Intel) {
    let project = Project::on(&[&intel]);
    let source = "kernel void k(global int *out) { int pipe = 1; *out = pipe; }";
    let case = "arg_out: out buffer int[1] 1";
    assert_cases(&project, "", source, &[(case, Pass, "")]);
    let config = "[config]\nclc_version_min: 20";
    assert_cases(&project, config, source, &[(case, Fail, "build failed")]);
}

#[test]
fn images_work_on_pocl_7_in_the_language_that_kernlit_asks_for(pocl: Pocl7) {
    let project = Project::on(&[&pocl]);
    let source = "#if __OPENCL_C_VERSION__ == 120
        kernel void k(image2d_t in, sampler_t how, global float4 *out) {
            *out = read_imagef(in, how, (int2)0);
        }
        #else
        #error another language
        #endif";
    project.run("[config]", source, "").expect(&[(Pass, "")]);
    project
        .run("[config]\nexpect_build_fail: true", source, "")
        .expect(&[(Fail, "the build succeeded")]);
}

#[test]
fn the_project_s_own_kernels_pass_on_pocl_7(pocl: Pocl7) {
    let project = Project::on(&[&pocl]);
    let mut command = project.command("run");
    command.arg(format!("{REPOSITORY}/tests/cl"));
    Said::from(command.output().unwrap()).expect(0, "OK: ");
}

#[test]
fn a_size_that_overflows_is_an_error_and_one_that_is_only_large_skips() {
    const HUGE: &str = "(1 << 32) (1 << 32)";
    let source = "kernel void k(global int *out, local int *tile) { *out = 1; }";
    let case = |sizes: &str, out: &str, tile: &str| {
        format!("{sizes}\narg_out: out buffer int[{out}] repeat 1\narg_in: tile local int[{tile}]")
    };
    let sized = |sizes: &str| case(sizes, "1", "1");
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            (&case("", "1 << 62", "1"), Error, "overflow"),
            (&case("", "1 << 61", "1"), Skip, "largest allocation"),
            (&case("", "1", "1 << 62"), Error, "overflow"),
            (&case("", "1", "1 << 61"), Skip, "local memory"),
            (
                &sized("global_size: (1 << 32) (1 << 32)"),
                Error,
                "the number of work-items is 18446744073709551616",
            ),
            (
                &sized("global_size: 2\nglobal_offset: ((1 << 64) - 1)"),
                Error,
                "plus the offset",
            ),
            (&sized("global_size: 2\nglobal_offset: 7"), Pass, ""),
            // A local size beyond the device comes before whatever overflows with it.
            (
                &sized(&format!("global_size: {HUGE}\nlocal_size: {HUGE}")),
                Skip,
                "device's limit",
            ),
            (
                &sized("global_size: (4 * local)\nlocal_size: (1 << 63)"),
                Skip,
                "device's limit",
            ),
            (
                &sized("global_size: (4 * local)\nlocal_size: sweep 9223372036854775808"),
                Skip,
                "device's limit",
            ),
            (
                &sized("local_size: (1 << 62)\nglobal_size: (local)\nbuffer: b int[global]"),
                Skip,
                "device's limit",
            ),
        ],
    );
}

#[test]
fn what_exceeds_constant_memory_skips_with_both_figures() {
    let nine: Vec<String> = (0..9).map(|it| format!("constant int *c{it}")).collect();
    let source = format!(
        "kernel void k(constant char *table, global char *out) {{ *out = *table; }}
         kernel void plain(global char *table, global char *out) {{ *out = *table; }}
         kernel void many({}) {{}}",
        nine.join(", ")
    );
    let case = |kernel: &str, table: &str, out: &str| {
        format!("kernel_name: {kernel}\narg_in: table {table}\narg_out: out buffer char[1] {out}")
    };
    let large = "buffer char[1 << 26] repeat 1";
    let named = case("k", "@b\nbuffer: b char[1 << 26] repeat 1", "1");
    let mut many = String::from("kernel_name: many");
    for index in 0..9 {
        many += &format!("\narg_in: {index} buffer int[1] 0");
    }
    let words = "`constant` buffer of 67108864 bytes exceeds the device's limit of";
    assert_cases(
        &Project::new(),
        "",
        &source,
        &[
            (&case("k", "buffer char[64] repeat 1", "1"), Pass, ""),
            (&case("k", large, "1"), Skip, words),
            (&named, Skip, words),
            (&case("plain", large, "reference k"), Skip, words),
            (
                &many,
                Skip,
                "9 `constant` arguments exceed the device's limit of 8",
            ),
        ],
    );
}

#[test]
fn max_obeys_a_required_group_of_more_dimensions_than_the_case_names() {
    let source = "kernel __attribute__((reqd_work_group_size(4, 3, 2))) void k(global uint *out) {
        for (int d = 0; d < 3; d++) out[d] = get_global_size(d);
    }";
    let case = |sizes: &str, global: &str| format!("{sizes}\narg_out: out buffer uint[3] {global}");
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            (&case("local_size: max", "8 3 2"), Pass, ""),
            (
                &case("local_size: max\nglobal_size: 12", "12 3 2"),
                Pass,
                "",
            ),
            (
                &case("local_size: sweep\nglobal_size: 4 6", "4 6 2"),
                Pass,
                "",
            ),
            (
                &case("local_size: 4", "4 3 2"),
                Fail,
                "reqd_work_group_size",
            ),
        ],
    );
}

#[test]
fn a_program_that_builds_only_without_the_device_s_language_draws_a_warning(intel: Intel) {
    let source = "#if __OPENCL_C_VERSION__ >= 200\n#error not yet\n#endif\n\
        kernel void k(global int *out) { *out = 1; }";
    let (project, case) = (
        Project::on(&[&intel]),
        "[test]\narg_out: out buffer int[1] 1",
    );
    project
        .run(case, source, "--deny-warnings")
        .expect(&[(Error, "not yet")]);
    let header = format!("[config]\nclc_version_max: 12\n{case}");
    project
        .run(&header, source, "--deny-warnings")
        .expect(&[(Pass, "")]);
}
