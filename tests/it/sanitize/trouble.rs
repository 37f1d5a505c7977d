//! The sanitizer never blames a kernel for its own trouble, nor advises what has been done.

use crate::support::*;
use kernlit::Status::{Crash, Fail, Skip};

const ONE: &str = "kernel void one(global int *out) { *out = 1; }";
const RIGHT: &str = "[test]\narg_out: out buffer int[1] 1\n";
const WRONG: &str = "[test]\narg_out: out buffer int[1] 2\n";

/// Each crash comes only with the instrumented program.
fn crashing_in(function: &str) -> Project {
    Project::new().with_fault(function, .., Fault::CrashIfInstrumented)
}

#[test]
fn a_crash_of_the_instrumented_program_is_a_skip_unless_the_plain_one_fails() {
    for (function, phase) in [
        ("clBuildProgram", "building the instrumented program"),
        ("clCreateKernel", "running the instrumented kernel `one`"),
        ("clEnqueueNDRangeKernel", "running the instrumented kernel"),
    ] {
        let reason = format!("the worker died of SIGABRT (an abort) while {phase}");
        crashing_in(function)
            .run(&[RIGHT, WRONG, RIGHT].concat(), ONE, "--sanitize -j1")
            .expect(&[
                (Skip, &reason),
                (Fail, "expected 2, got 1"),
                (Skip, "was not sanitized"),
            ]);
    }
}

#[test]
fn a_build_that_crashes_is_tried_once_for_all_cases_and_sizes() {
    let header = format!("{RIGHT}global_size: 2\nlocal_size: sweep 1 2\n{RIGHT}");
    let ran = crashing_in("clBuildProgram").run(&header, ONE, "--sanitize -j1 --timings");
    assert_eq!(ran.statuses(), [Skip; 3]);
    assert_eq!(ran.workers_started(), 2);
}

#[test]
fn a_device_that_fails_only_with_the_instrumented_kernel_is_a_skip() {
    const OUT_OF_RESOURCES: i32 = -5;
    let fault = Fault::Refuse(OUT_OF_RESOURCES);
    let project = Project::new().with_fault("clEnqueueNDRangeKernel", 1..=1, fault);
    (project.run(RIGHT, ONE, "--sanitize")).expect(&[(Skip, "CL_OUT_OF_RESOURCES")]);
}

#[test]
fn a_crash_of_the_plain_program_stands_and_advises_only_a_check_that_is_off() {
    for (flags, advice) in [
        ("", "; --sanitize looks for such an access"),
        ("--sanitize=portable", "; the check `bounds` looks for"),
        ("--sanitize", "the check `bounds` reported nothing"),
    ] {
        let project = Project::new().with_fault("clEnqueueNDRangeKernel", .., Fault::Crash);
        let ran = project.run(RIGHT, ONE, flags);
        ran.expect(&[(Crash, "while running the kernel `one`")]);
        assert_contains(&ran.run.results[0].detail, advice);
    }
}

#[test]
fn a_case_that_new_has_made_up_never_runs_plainly() {
    let project = crashing_in("clBuildProgram");
    project.write("one.cl", ONE);
    let said = project.kernlit("new -v one.cl");
    said.expect(0, "while building the instrumented program");
    assert!(!said.text.contains("launches `one`"), "{}", said.text);
}

#[test]
fn no_race_is_blamed_once_none_was_found() {
    // The processor's clock varies by itself, as the order of atomic operations may.
    let source = "kernel void k(global ulong *out) { *out = __builtin_ia32_rdtsc(); }";
    let (project, header) = (Project::new(), "[test]\narg_out: out buffer ulong[1] 0");
    let ran = project.run(header, source, "--sanitize");
    ran.expect(&[(Fail, "the sanitizer found no race")]);
    let detail = &ran.run.results[0].detail;
    assert!(!detail.contains("look for a race") && !detail.contains("--sanitize"));
    let ran = project.run(header, source, "--sanitize=bounds");
    ran.expect(&[(Fail, "too\nthe check `races` looks for a race")]);
}
