//! Baselines, lists, overrides and retries.

use crate::support::Mood::{Crash as Crashing, Good, Hang, Wrong};
use crate::support::*;
use kernlit::Status::*;

#[test]
fn a_written_baseline_makes_the_same_run_green_and_any_change_red() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good, Wrong, Crashing]))
        .reported("run . --write-baseline known.csv");
    assert_eq!(
        project.read("known.csv"),
        "a.cl::case 2,Fail\na.cl::case 3,Crash\n"
    );
    project
        .reported("run . --baseline known.csv --write-baseline known.csv")
        .expect(&[(Pass, ""), (Xfail, "expected 2, got 1"), (Xfail, "SIGSEGV")]);
    project
        .write("a.cl", moody(&[Good, Crashing, Good]))
        .reported("run . --baseline known.csv")
        .expect(&[
            (Pass, ""),
            (Crash, "`fail` is expected"),
            (Xpass, "it passed"),
        ]);
}

#[test]
fn lists_skip_without_running_and_forgive_flakes() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Hang, Wrong, Good, Wrong]))
        .write("skips", "# hangs\r\ncase 1$\r\n")
        .write("flakes", "case [23]");
    project
        .reported("run . --skips skips --flakes flakes")
        .expect(&[
            (Skip, "skips:2"),
            (Flaky, "expected 2, got 1"),
            (Pass, ""),
            (Fail, ""),
        ]);
}

#[test]
fn a_malformed_list_gives_its_line_and_changes_no_file() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good]))
        .write("bad", "a,Fail\n(,Wrong\n")
        .write("run.json", "old");
    for flag in ["--baseline", "--skips", "--flakes"] {
        project
            .kernlit(&format!(
                "run . {flag} bad --write-baseline bad --json run.json"
            ))
            .expect(2, "bad:2:");
    }
    assert_eq!(
        [project.read("bad"), project.read("run.json")],
        ["a,Fail\n(,Wrong\n", "old"]
    );
}

#[test]
fn overrides_apply_by_device_and_test_and_a_stale_one_draws_a_warning() {
    let project = Project::new();
    let entries = [
        "tests = 'case [12]'\nexpect = 'fail'\nreason = 'a known bug'",
        "tests = 'case 3'\nexpect = 'skip'\non = { vendor = 'The pocl*' }",
        "tests = 'case 4'\ntimeout = '1s'",
        "expect = 'skip'\non = { vendor = 'NVIDIA*' }",
        "tests = 'renamed'\nexpect = 'flaky'",
    ];
    project
        .write(
            "kernlit.toml",
            entries
                .map(|entry| format!("[[override]]\n{entry}\n"))
                .concat(),
        )
        .write("a.cl", moody(&[Wrong, Good, Wrong, Hang]));
    let full = project.reported("run .");
    full.expect(&[
        (Xfail, "a known bug"),
        (Xpass, "a known bug"),
        (Skip, "override"),
        (Timeout, "1s"),
    ]);
    assert_eq!(
        full.run.warnings,
        ["[[override]] 5 matches no test: tests = 'renamed'"]
    );
    assert_eq!(project.reported("run . --filter 1").run.warnings, [""; 0]);
}

#[test]
fn a_retry_runs_in_a_fresh_worker_and_keeps_the_first_failure() {
    const CL_INVALID_WORK_ITEM_SIZE: i32 = -55;
    let refusal = Fault::Refuse(CL_INVALID_WORK_ITEM_SIZE);
    let project = Project::new().with_fault("clEnqueueNDRangeKernel", 2..=2, refusal);
    project.write("a.cl", moody(&[Good, Good, Wrong]));
    let ran = project.reported("run . -j 1 --rounds 1 --retries 2 --timings");
    ran.expect(&[
        (Pass, ""),
        (Flaky, "passed on retry 1, after a fail: the driver refused"),
        (Fail, "expected 2, got 1"),
    ]);
    assert_eq!(ran.workers_started(), 4);
}

#[test]
fn a_line_for_one_case_does_not_forgive_another_that_is_named_like_its_size() {
    let project = Project::new();
    let case = |keys: &str| {
        format!("[test]\n{keys}\narg_in: 1 long 0\narg_in: 2 int 1\narg_out: 0 buffer int[1] 2\n")
    };
    let header = case("name: x\nlocal_size: sweep 2") + &case("name: x [local=3]");
    project.write("known.csv", "a.cl::x,Fail\n");
    project
        .run(&header, STORE, "--baseline known.csv")
        .expect(&[(Xfail, "the baseline"), (Fail, "expected 2, got 1")]);
}
