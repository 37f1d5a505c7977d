//! `kernlit reduce`. A driver's bugs are injected, so no test counts on a real one. Most run on
//! Intel's runtime, which builds the fastest.

use crate::support::*;
use kernlit::Status::{self, *};
use std::process::Stdio;

/// It needs a macro, an include, a helper and `continue`, among code that has no part in the failure.
const COUNTING: &str = r#"
#include "skip.h"
uint mix(uint v) { return v * 2654435761u + (v >> 7); }
int count_others(int n) {
    int count = 0;
    for (int i = 0; i < n; i++) { SKIP_IF(i == 1); count++; }
    return count;
}
kernel void k(global const uint *seeds, float unused, global uint *hashes, global int *out, int n) {
    size_t id = get_global_id(0);
    hashes[id] = mix(mix(seeds[id]));
    out[id] = count_others(n);
}"#;
const COUNTING_CASE: &str = "[test]\nglobal_size: 64\nlocal_size: 8\n\
    arg_in: seeds buffer uint[64] file seeds.txt\narg_in: unused float 2\narg_in: n int 4\n\
    arg_out: hashes buffer uint[64] repeat _\narg_out: out buffer int[64] repeat 3";
/// An injected fault makes a `break` of the `continue`.
const LOOP: &str = "int count = 0; for (int i = 0; i < 2; i++) { if (!i) continue; count++; }";

fn miscompiling(intel: &Intel) -> Project {
    Project::on(&[intel]).with_fault("clBuildProgram", .., Fault::Miscompile)
}

fn with_counting(project: Project) -> Project {
    project.write("skip.h", "#define SKIP_IF(c) if (c) continue\n");
    project.write("seeds.txt", "7 ".repeat(64));
    project.write("a.cl", test_file(COUNTING_CASE, COUNTING));
    project
}

/// Reduces a.cl with one worker, whose steps are always the same. It gives the result.
#[track_caller]
fn reduce(project: &Project, flags: &str) -> String {
    let command = format!("reduce a.cl -j1 -o alone/small.cl {flags}");
    project.kernlit(&command).expect(0, "wrote alone/small.cl");
    project.read("alone/small.cl")
}

fn source_of(test: &str) -> String {
    let (_, source) = test.split_once("!*/").unwrap();
    Vec::from_iter(source.split_whitespace()).join(" ")
}

#[track_caller]
fn assert_runs(project: &Project, test: &str, flags: &str, status: Status, words: &str) {
    project.write("again/small.cl", test);
    project
        .reported(&format!("run again/small.cl {flags}"))
        .expect(&[(status, words)]);
}

#[test]
fn a_miscompiled_kernel_becomes_a_small_right_test_that_needs_no_other_file(intel: Intel) {
    let project = with_counting(miscompiling(&intel));
    let small = reduce(&project, "");
    assert_contains(&small, "# It passes without optimisation.");
    assert_contains(&small, "global_size: 1\n");
    for gone in [
        "mix",
        "seeds",
        "unused",
        "hashes",
        "#include",
        "SKIP_IF",
        "count_others",
    ] {
        assert!(!small.contains(gone), "{gone} is left in\n{small}");
    }
    assert!(source_of(&small).len() < 140, "{small}");
    assert_runs(&project, &small, "", Fail, "differ");
    assert_runs(
        &Project::new(),
        &small,
        "--sanitize --deny-warnings",
        Pass,
        "",
    );
}

#[test]
fn all_workers_take_steps_and_ctrl_c_leaves_a_test_that_fails(intel: Intel) {
    let project = with_counting(miscompiling(&intel));
    let mut command = project.command("reduce a.cl -j3 -o small.cl");
    let mut running = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // Each of three threads has a worker for each of two sides.
    wait_until(|| project.path("small.cl").exists() && project.workers().len() >= 6);
    signal("INT", running.id());
    assert_eq!(running.wait().unwrap().code(), Some(130));
    assert_runs(&project, &project.read("small.cl"), "", Fail, "differ");
}

/// Without its `if` the kernel would be shorter, and would still differ.
#[test]
fn no_step_is_kept_that_has_undefined_behaviour(intel: Intel) {
    let project = miscompiling(&intel);
    let source =
        format!("kernel void k(global int *out) {{ {LOOP} if (!get_global_id(0)) *out = count; }}");
    let header = "[test]\nglobal_size: 2\narg_out: out buffer int[1] 1";
    project.write("a.cl", test_file(header, &source));
    let said = project.kernlit("reduce a.cl -j1 -o small.cl -v");
    said.expect(0, r#"a step is not kept: IsInvalid ["same-value-race"]"#);
    assert_runs(
        &Project::new(),
        &project.read("small.cl"),
        "--sanitize --deny-warnings",
        Pass,
        "",
    );
}

#[test]
fn a_pipeline_is_cut_down_to_the_launch_that_goes_wrong(intel: Intel) {
    let project = miscompiling(&intel);
    let header = "[test]\nglobal_size: 4\nbuffer: v int[4] 1 2 3 4\narg_in: v @v
        [loop]\ntimes: 3\n[launch]\nkernel_name: twice\n[end]
        [launch]\nkernel_name: counted\nbuild_options: -DSTEP=1
        [launch]\nkernel_name: twice\narg_out: v @v 18 34 50 66";
    let source = format!(
        "kernel void twice(global int *v) {{ v[get_global_id(0)] *= 2; }}
         #ifdef STEP
         kernel void counted(global int *v) {{ {LOOP} v[get_global_id(0)] += STEP * count; }}
         #endif"
    );
    project.write("a.cl", test_file(header, &source));
    let small = reduce(&project, "");
    assert!(
        !small.contains("[launch]") && !small.contains("twice"),
        "{small}"
    );
    assert_runs(&project, &small, "", Fail, "differ");
    assert_runs(&Project::new(), &small, "--sanitize", Pass, "");
}

#[test]
fn structs_images_and_a_shrunk_trial_are_written_out(intel: Intel) {
    let project = miscompiling(&intel);
    let header = "[config]\nstructs: gain\n[test]\nvary: n = 1 to 9\nglobal_size: (n)
        arg_in: how gain { .skip = 0, .times = 2 }\narg_in: in image r32i (n)x1 repeat 3
        arg_out: out buffer gain[n] expr i % 2 ? 3 : 0";
    let source = "typedef struct { int skip; int times; } gain;
        kernel void k(gain how, read_only image2d_t in, global gain *out) {
            gain found = { 0, 0 };
            for (int i = 0; i < how.times; i++) {
                if (i == how.skip) continue;
                found.times += read_imagei(in, (int2)(get_global_id(0), 0)).x;
            }
            out[get_global_id(0)] = found;
        }";
    project.write("a.cl", test_file(header, source));
    let small = reduce(&project, "");
    assert_contains(&small, "structs: gain");
    assert_runs(&project, &small, "", Fail, "differ");
    assert_runs(&Project::new(), &small, "--sanitize", Pass, "");
}

const NOISE: &str = "float noise = sin((float)n); for (int i = 0; i < n; i++) noise *= 3;";
const TWO_OUTPUTS: &str = "[test]\nglobal_size: 4\nlocal_size: 4\narg_in: n int 2
    arg_out: other buffer float[4] repeat _\narg_out: out buffer int[4] repeat 1";

fn with_noise(project: &Project, statement: &str) {
    let source = format!(
        "kernel void k(int n, global float *other, global int *out) {{
         size_t id = get_global_id(0); {NOISE} other[id] = noise; {statement} }}"
    );
    project.write("a.cl", test_file(TWO_OUTPUTS, &source));
}

#[test]
fn a_finding_stays_the_same_one(intel: Intel) {
    let project = Project::on(&[&intel]);
    with_noise(&project, "out[id] = 1; out[0] += id;");
    let small = reduce(&project, "--sanitize");
    assert_contains(&small, "# Run it with --sanitize.");
    assert!(!small.contains("noise"), "{small}");
    assert_runs(&project, &small, "--sanitize", Fail, "[races]");
}

#[test]
fn a_write_into_a_guard_stays_one(intel: Intel) {
    let project = Project::on(&[&intel]);
    with_noise(&project, "out[id] = 1; out[id + 4] = 1;");
    let small = reduce(&project, "");
    assert!(!small.contains("noise"), "{small}");
    assert_contains(&small, "# That kernel has a fault of its own");
    assert_runs(&project, &small, "", Fail, "wrote out of bounds");
}

#[test]
fn wrong_values_of_a_faulty_kernel_give_way_to_its_fault(intel: Intel) {
    let project = Project::on(&[&intel]);
    with_noise(&project, "out[id] = 2147483647 + n;");
    let said = project.kernlit("reduce a.cl -j1 -o small.cl");
    said.expect(
        0,
        "the kernel has a fault of its own, which is kept instead",
    );
    assert_runs(
        &project,
        &project.read("small.cl"),
        "--sanitize",
        Fail,
        "[overflow]",
    );
}

#[test]
fn a_crash_of_the_compiler_stays_at_its_place(intel: Intel) {
    let project = Project::on(&[&intel]).with_fault("clBuildProgram", .., Fault::CrashIfOptimised);
    with_noise(&project, "out[id] = 1;");
    let small = reduce(&project, "");
    assert!(
        !small.contains("noise") && !small.contains("[test]"),
        "{small}"
    );
    assert_runs(&project, &small, "", Crash, "SIGABRT");
    assert_runs(&Project::new(), &small, "", Pass, "");
}

#[test]
fn a_hang_stays_one() {
    let project = Project::new();
    let source = "kernel void k(global volatile int *flag) { int idle = 3; while (*flag); }";
    project.write(
        "a.cl",
        test_file("[test]\ntimeout: 2s\narg_in: flag buffer int[1] 1", source),
    );
    let small = reduce(&project, "");
    assert!(!small.contains("idle"), "{small}");
    assert_runs(&project, &small, "", Timeout, "");
}

#[test]
fn a_builds_error_keeps_its_words_though_the_source_does_not_parse(intel: Intel) {
    let project = Project::on(&[&intel]);
    with_noise(&project, "real x = 1; out[id] = x @ 1;");
    let small = reduce(&project, "");
    assert!(source_of(&small).len() < 30, "{small}");
    assert_runs(&project, &small, "", Fail, "'real'");
}

#[test]
fn it_refuses_what_it_cannot_keep_and_writes_nothing(intel: Intel) {
    let project = Project::on(&[&intel]);
    for (expected, words) in [
        ("1", "it passes, so there is nothing to reduce"),
        (
            "2",
            "no other side passes it, so nothing says which values are right (fail without",
        ),
        ("?", "it has no failure that a smaller kernel could keep"),
    ] {
        let header = format!("[test]\narg_out: out buffer int[1] {expected}");
        project.write(
            "a.cl",
            test_file(&header, "kernel void k(global int *out) { *out = 1; }"),
        );
        project.kernlit("reduce a.cl -o small.cl").expect(1, words);
        assert!(!project.path("small.cl").exists());
    }
    let before = project.read("a.cl");
    project
        .kernlit("reduce a.cl -o a.cl")
        .expect(2, "a.cl exists, and is never overwritten");
    assert_eq!(project.read("a.cl"), before);
}

#[test]
fn an_accepted_check_hides_no_new_fault(intel: Intel) {
    let project = miscompiling(&intel);
    let source = format!(
        "kernel void k(global int *out, global int *last) {{ {LOOP} *last = get_global_id(0);
         if (!get_global_id(0)) *out = count + get_global_id(0); }}"
    );
    let header = "[test]\nglobal_size: 2\nallow: races\narg_out: out buffer int[1] 1
        arg_out: last buffer int[1] _";
    project.write("a.cl", test_file(header, &source));
    let said = project.kernlit("reduce a.cl -j1 -o small.cl -v");
    said.expect(0, "a step is not kept: IsInvalid");
    assert!(!project.read("small.cl").contains("allow"));
}

#[test]
fn floats_stay_far_off_and_keep_a_wider_tolerance(intel: Intel) {
    let project = miscompiling(&intel);
    let source =
        format!("kernel void k(global float *out, float x) {{ {LOOP} *out = count * x + x; }}");
    let header = "[config]\nbuild_options: -w -cl-fast-relaxed-math\n[test]\narg_in: x float 3
        arg_out: out buffer float[1] 6 tolerance 0.05 rel";
    project.write("a.cl", test_file(header, &source));
    let small = reduce(&project, "");
    assert_contains(&small, "tolerance 0.05 rel tolerance 0.01 rel");
    assert!(
        !small.contains("build_options") && !small.contains("#pragma"),
        "{small}"
    );
    assert_runs(&project, &small, "", Fail, "differ");
}

/// The product alone would still differ, but only in a round that leaves an infinity in `cell`.
#[test]
fn a_failure_of_the_first_round_never_comes_to_need_a_later_one(intel: Intel) {
    let project = miscompiling(&intel);
    let source = "kernel void k(global float *out, local float *cell) {
        for (int i = 0; i < 2; i++) { if (!i) continue; *cell = 1; }
        *out = *cell * 0 + (*cell == 1);
    }";
    let header = "[test]\narg_in: cell local float[1]\narg_out: out buffer float[1] 1";
    project.write("a.cl", test_file(header, source));
    assert_runs(&project, &reduce(&project, ""), "--rounds 1", Fail, "");
}
