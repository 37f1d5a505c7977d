//! The check `portable`: needs that PoCL meets, but that OpenCL does not promise.

use crate::support::*;
use kernlit::Status::{self, Fail, Pass, Skip};

const FLAG: &str = "--sanitize=portable";
const QUARTER: &str = "[test]\narg_in: x float 4\narg_out: y buffer float[1] 1";

fn quarter(code: &str) -> String {
    format!("kernel void quarter(float x, global float *y) {{\n{code}\n}}")
}

/// Each row is a kernel's body, and what becomes of its case. They share one program.
#[track_caller]
fn assert_bodies(before: &str, rows: &[(&str, Status, &str)]) {
    let (mut header, mut source) = (String::new(), format!("{before}\n"));
    for (number, row) in rows.iter().enumerate() {
        header += &format!("{QUARTER}\nkernel_name: k{number}\n");
        source += &(quarter(row.0).replace("quarter", &format!("k{number}")) + "\n");
    }
    let wanted = Vec::from_iter(rows.iter().map(|row| (row.1, row.2)));
    Project::new().run(&header, &source, FLAG).expect(&wanted);
}

#[test]
fn it_runs_only_when_it_is_named() {
    let (project, source) = (Project::new(), quarter("*y = 0.25 * x;"));
    for (flags, config, repeat) in [
        ("--sanitize", "", None),
        ("--sanitize=all", "", None),
        ("", "sanitize = true", None),
        (FLAG, "", Some(FLAG)),
        ("--sanitize=portable,all", "", Some("=all,portable")),
        ("", "sanitize = [\"all\", \"portable\"]", Some("1$'")),
    ] {
        project.write("kernlit.toml", format!("[run]\n{config}"));
        let ran = project.run(QUARTER, &source, flags);
        let status = if repeat.is_some() { Fail } else { Pass };
        assert_eq!(ran.statuses(), [status], "{flags}{config}");
        let command = &ran.run.results[0].repeat;
        assert!(command.contains(repeat.unwrap_or("")), "{command}");
    }
}

#[test]
fn a_pass_without_it_is_not_resumed_with_it() {
    let (project, source) = (Project::new(), quarter("*y = 0.25 * x;"));
    let run = |checks| project.run(QUARTER, &source, &format!("--journal j --resume {checks}"));
    run("--sanitize").expect(&[(Pass, "")]);
    run("--sanitize=all,portable").expect(&[(Fail, "[portable]")]);
}

#[test]
fn a_literal_counts_where_the_device_computes_with_it() {
    let helpers = "#define SCALE 0.25\nfloat times(float a, float b) { return a * b; }";
    assert_bodies(
        helpers,
        &[
            ("*y = 0.25 * x;", Fail, "write 0.25f, or if"),
            ("*y = 0.25f * x;", Pass, ""),
            ("*y = x * SCALE;", Fail, "in a macro, at a.cl:"),
            ("x /= -(2.0 * -2); *y = x;", Fail, "the literal 2.0"),
            ("*y = x > 0.1 ? 1 : 0;", Fail, "the literal 0.1"),
            ("*y = sqrt(1.0);", Fail, "the literal 1.0"),
            ("float scale = 1.0 / 4; *y = scale * x;", Pass, ""),
            ("*y = times(0.25, x) * (float)1.0;", Pass, ""),
            ("*y = x > 0 ? 1.0 : 0.0;", Pass, ""),
        ],
    );
}

#[test]
fn double_counts_in_the_code_that_the_kernel_reaches() {
    let helpers = "typedef double real;
        float wide(float x) { real sum = x; return sum / 4; }
        __attribute__((overloadable)) float part(float x) { return x / 4; }
        __attribute__((overloadable)) double part(double x) { return x / 4; }
        #ifdef cl_khr_fp64
        typedef double best;
        #else
        typedef float best;
        #endif
        #ifndef M_E
        #define M_E 2.7f
        #endif";
    assert_bodies(
        helpers,
        &[
            ("*y = wide(x);", Fail, "`allow: portable(wide)`"),
            ("*y = (double)x / 4;", Fail, "uses `double`"),
            ("*y = x < M_PI ? 0 : 1;", Fail, "cl_khr_fp64` to the"),
            ("*y = x < M_E ? 0 : 1;", Pass, ""),
            ("*y = part(x);", Pass, ""),
            ("best sum = x; *y = sum / 4;", Pass, ""),
        ],
    );
}

#[test]
fn a_program_that_has_no_version_without_double_needs_it() {
    let kernel = quarter("*y = (double)x / 4;");
    for otherwise in ["", "#else\n#error no double"] {
        let source = format!("#ifdef cl_khr_fp64\n{kernel}\n{otherwise}\n#endif");
        (Project::new().run(QUARTER, &source, FLAG)).expect(&[(Fail, "uses `double`")]);
    }
}

#[test]
fn a_test_may_require_double_or_accept_it() {
    let rows = [
        ("require_device_extensions: cl_khr_fp64", Pass),
        ("require_device_features: fp64", Pass),
        ("build_options: -cl-single-precision-constant", Pass),
        ("allow: portable(quarter)", Pass),
        ("allow: portable", Pass),
        ("allow: arith(quarter)", Fail),
    ];
    let header = rows.map(|row| format!("{QUARTER}\n{}\n", row.0)).concat();
    let ran = Project::new().run(&header, &quarter("*y = 0.25 * x;"), FLAG);
    assert_eq!(ran.statuses(), rows.map(|row| row.1));
}

fn assert_local_memory_is_limited(project: &Project) {
    let source = "kernel void mirror(local int *given, global int *out) {
        local int own[4096];
        int i = get_local_id(0);
        own[i] = given[i] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 0) *out = own[get_local_size(0) - 1] * given[0];
    }";
    let rows = [
        ("int[4096]\nlocal_size: 1", Pass, ""),
        (
            "int[4097]\nlocal_size: 1",
            Fail,
            "needs 32772 bytes of local",
        ),
        ("int[99999999]\nlocal_size: 1", Fail, "promises only 32768"),
        (
            "int[4097]\nlocal_size: 1\nallow: portable(mirror)",
            Pass,
            "",
        ),
        (
            "int[(4096 * local)]\nlocal_size: max\nglobal_size: 2",
            Pass,
            "",
        ),
    ];
    let case =
        |given| format!("[test]\narg_out: out buffer int[1] 1\narg_in: given local {given}\n");
    let ran = project.run(&rows.map(|row| case(row.0)).concat(), source, FLAG);
    ran.expect(&rows.map(|row| (row.1, row.2)));
}

#[test]
fn local_memory_is_the_kernel_s_own_and_that_of_its_arguments() {
    assert_local_memory_is_limited(&Project::new());
}

#[test]
fn local_memory_counts_alike_on_intel(intel: Intel) {
    assert_local_memory_is_limited(&Project::on(&[&intel]));
}

#[test]
fn a_constant_buffer_has_at_most_64_kib() {
    let source = "kernel void first(constant int *table, global int *out) { *out = *table; }";
    let case = |length| {
        format!("[test]\narg_in: 0 buffer int[{length}] repeat 1\narg_out: 1 buffer int[1] 1\n")
    };
    let words = "needs 65540 bytes of constant memory for `table`";
    let ran = Project::new().run(&(case(16384) + &case(16385)), source, FLAG);
    ran.expect(&[(Pass, ""), (Fail, words)]);
}

#[test]
fn constant_variables_count_by_their_size_and_their_number() {
    let mut tables = String::from("constant float4 large[4097] = {0}, fitting[4096] = {0};");
    tables.extend((1..=9).map(|number| format!("constant int t{number}[] = {{0, 1}};")));
    let eight =
        "int i = x - 4; *y = 1 + t1[i] + t2[i] + t3[i] + t4[i] + t5[i] + t6[i] + t7[i] + t8[i]";
    assert_bodies(
        &tables,
        &[
            ("*y = 1 + large[(int)x].x;", Fail, "needs 65552 bytes"),
            ("*y = 1 + fitting[(int)x].x;", Pass, ""),
            (&format!("{eight} + t9[i];"), Fail, "9 `constant` arguments"),
            (&format!("{eight};"), Pass, ""),
        ],
    );
}

#[test]
fn alone_it_builds_no_instrumented_program() {
    let project = Project::new().with_source_log();
    (project.run(QUARTER, &quarter("*y = x / 4;"), FLAG)).expect(&[(Pass, "")]);
    let sources = project.sources_compiled().concat();
    assert!(sources.contains("quarter") && !sources.contains("Instrumented by"));
}

#[test]
fn a_source_that_cannot_be_read_is_a_skip() {
    let source = format!("#pragma push_macro(\"A\")\n{}", quarter("*y = x / 4;"));
    (Project::new().run(QUARTER, &source, FLAG)).expect(&[(Skip, "kernlit cannot read a.cl:")]);
}
