//! Workers that cannot start, and workers that must be replaced.

use crate::support::Mood::Good;
use crate::support::*;
use kernlit::Status::*;
use opencl3::error_codes::CL_OUT_OF_RESOURCES;

/// The ways in which a worker can fail to open its device, and the words that must tell of each.
const FAILED_STARTS: [(Fault, &str); 2] = [
    (Fault::Refuse(CL_OUT_OF_RESOURCES), "CL_OUT_OF_RESOURCES"),
    (Fault::Crash, "SIGABRT (an abort) while opening the device"),
];

/// Runs three passing cases, each of which uses its worker up by its appetite for memory.
fn run_with_a_worker_for_each_case(project: &Project) -> Ran {
    let case = "[test]\narg_in: 1 buffer int[1 << 23] repeat 0\narg_out: 0 buffer int[1] 1\n";
    project.run(&case.repeat(3), MOODY, "-j 1 --timings --worker-memory 16")
}

#[test]
fn a_first_worker_that_cannot_open_the_device_is_exit_3() {
    for (fault, words) in FAILED_STARTS {
        Project::new()
            .with_fault("clCreateContext", 1.., fault)
            .write("a.cl", moody(&[Good]))
            .kernlit("run a.cl")
            .expect(3, words);
    }
}

#[test]
fn a_first_worker_that_the_system_cannot_start_is_exit_3() {
    // That is too few descriptors for a worker's socket and its two pipes.
    Project::new()
        .write("a.cl", moody(&[Good]))
        .shell("ulimit -n 8; kernlit run a.cl")
        .expect(3, "cannot start a worker: Too many open files");
}

#[test]
fn a_replacement_that_cannot_start_fails_the_run_and_says_why() {
    for (fault, words) in FAILED_STARTS {
        let project = Project::new().with_fault("clCreateContext", 2.., fault);
        let ran = run_with_a_worker_for_each_case(&project);
        // No case failed, so only those that did not run can make the run fail.
        ran.expect(&[(Pass, "")]);
        assert_eq!((ran.run.not_run, ran.run.succeeded()), (2, false));
        assert_contains(&ran.text, "FAILED: 1 result: 1 pass; 2 cases not run");
        assert_contains(&ran.text, words);
        assert_contains(&ran.run.warnings.concat(), words);
        assert_eq!(project.workers(), [0; 0]);
    }
}

#[test]
fn a_replacement_that_starts_at_the_third_try_costs_no_case() {
    let refusal = Fault::Refuse(CL_OUT_OF_RESOURCES);
    let project = Project::new().with_fault("clCreateContext", 2..=3, refusal);
    let ran = run_with_a_worker_for_each_case(&project);
    ran.expect(&[(Pass, ""); 3]);
    assert_eq!(ran.workers_started(), 3);
}

#[test]
fn a_worker_is_replaced_after_a_write_far_into_a_guard_but_not_after_a_near_one() {
    let case = |at: i64| {
        format!("[test]\narg_in: at long {at}\narg_in: value int 1\narg_out: out buffer int[1] 1\n")
    };
    let project = Project::new();
    // A guard holds 1,024 ints, and a write into its outer half is far.
    for (at, workers) in [(1, 1), (500, 1), (520, 2), (-1, 1), (-500, 1), (-520, 2)] {
        let ran = project.run(&(case(at) + &case(0)), STORE, "-j 1 --timings");
        ran.expect(&[(Fail, &format!("out of bounds: at out[{at}]")), (Pass, "")]);
        assert_eq!(ran.workers_started(), workers, "after a write at {at}");
    }
}

#[test]
fn a_worker_whose_memory_has_grown_is_replaced() {
    let project = Project::new();
    let ran = run_with_a_worker_for_each_case(&project);
    assert_eq!(ran.workers_started(), 3);
    let with_the_usual_limit = project.reported("run a.cl -j 1 --timings");
    assert_eq!(with_the_usual_limit.workers_started(), 1);
}

#[test]
fn record_gets_a_worker_at_the_third_try_and_tries_a_crash_again_as_run_does(headers: Headers) {
    let record = |project: Project| {
        project.add_application(&headers);
        project
            .kernlit("record -o t -- ./app floats")
            .expect(0, "recorded 1 of 1 launch");
        project.kernlit("run t").expect(0, "1 pass");
    };
    let refusal = Fault::Refuse(CL_OUT_OF_RESOURCES);
    record(Project::new().with_fault("clCreateContext", 1..=2, refusal));
    record(Project::new().with_fault("clEnqueueNDRangeKernel", 4..=4, Fault::Crash));
}
