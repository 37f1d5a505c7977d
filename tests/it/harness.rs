//! `Runner::harness`, as `cargo test` and nextest see it.

use crate::support::Mood::{Crash, Good, Wrong};
use crate::support::*;
use opencl3::error_codes::CL_OUT_OF_RESOURCES;

/// With this variable set, the executable of these tests is a user's test target instead.
pub const AS_USERS_TARGET: &str = "KERNLIT_TEST_AS_USERS_TARGET";

/// Runs a user's test target in the project, on `tests/cl`.
fn cargo_test(project: &Project, flags: &str) -> Said {
    let mut command = project.command_for(std::env::current_exe().unwrap());
    command
        .env(AS_USERS_TARGET, "1")
        .args(["--test-threads", "1"])
        .args(flags.split_whitespace());
    command.output().unwrap().into()
}

/// Each test's line, such as `tests/cl/a.cl::case 1 ... ok`, without the padding.
fn outcomes(said: &Said) -> Vec<String> {
    let mut outcomes = Vec::new();
    for line in said.text.lines() {
        if let Some(rest) = line.strip_prefix("test ")
            && let Some((name, outcome)) = rest.split_once(" ... ")
        {
            outcomes.push(format!("{} ... {outcome}", name.trim_end()));
        }
    }
    outcomes
}

/// What is printed under the name of a test that failed.
#[track_caller]
fn explanation<'a>(said: &'a Said, test: &str) -> &'a str {
    let Some((_, rest)) = said.text.split_once(&format!("\n---- {test} ----\n")) else {
        panic!("{test} is not among the failures:\n{}", said.text);
    };
    let end = rest.find("\n---- ").or(rest.find("\nfailures:\n"));
    &rest[..end.unwrap()]
}

#[test]
fn a_failing_case_is_a_failing_test_with_its_explanation() {
    let project = Project::new();
    project.write("tests/cl/a.cl", moody(&[Good, Wrong, Crash, Good]));
    let said = cargo_test(&project, "");
    said.expect(101, "FAILED. 2 passed; 2 failed; 0 ignored");
    assert_eq!(
        outcomes(&said),
        [
            "tests/cl/a.cl::case 1 ... ok",
            "tests/cl/a.cl::case 2 ... FAILED",
            "tests/cl/a.cl::case 3 ... FAILED",
            "tests/cl/a.cl::case 4 ... ok",
        ]
    );
    let wrong = explanation(&said, "tests/cl/a.cl::case 2");
    assert_contains(wrong, "tests/cl/a.cl:7: argument 0 (`out`)");
    assert_contains(wrong, "out[0]: expected 2, got 1");
    assert_contains(wrong, "to repeat: kernlit run tests/cl/a.cl");
    assert_contains(explanation(&said, "tests/cl/a.cl::case 3"), "SIGSEGV");
    assert!(!said.text.contains('\x1b'), "{}", said.text);
    cargo_test(&project, "--skip 2 --skip 3").expect(0, "ok. 2 passed; 0 failed; 0 ignored");
}

#[test]
fn a_skipped_case_is_an_ignored_test_with_its_reason() {
    let project = Project::new();
    let skipping = "[test]\nrequire_device_extensions: cl_example_absent";
    project.write(
        "tests/cl/a.cl",
        moody(&[Wrong, Good]).replacen("[test]", skipping, 1),
    );
    let said = cargo_test(&project, "");
    said.expect(0, "ok. 1 passed; 0 failed; 1 ignored");
    let skipped = &outcomes(&said)[0];
    assert_contains(skipped, "tests/cl/a.cl::case 1 ... ignored (");
    assert_contains(skipped, "cl_example_absent");
    // This is how nextest asks which tests are ignored.
    let listed = cargo_test(&project, "--list --format terse --ignored");
    assert_eq!(listed.expect(0, "").text, "tests/cl/a.cl::case 1: test\n");
    // If it starts such a test all the same, success would show as a pass.
    let project = project.with_variable("NEXTEST", "1");
    cargo_test(&project, "1").expect(101, "this case was skipped");
}

#[test]
fn a_broken_file_is_a_failing_test_and_the_others_still_run() {
    let project = Project::new();
    project
        .write("tests/cl/a.cl", test_file("[test]\nglobal_sise: 1", STORE))
        .write("tests/cl/b.cl", moody(&[Good]));
    let said = cargo_test(&project, "");
    said.expect(101, "FAILED. 1 passed; 1 failed");
    assert_eq!(
        outcomes(&said),
        ["tests/cl/a.cl ... FAILED", "tests/cl/b.cl::case 1 ... ok"]
    );
    let broken = explanation(&said, "tests/cl/a.cl");
    assert_contains(broken, "tests/cl/a.cl:3:1");
    assert_contains(broken, "did you mean `global_size`?");
}

#[test]
fn finding_no_test_is_a_failing_test() {
    let project = Project::new();
    let assert_fails = |words: &str| {
        let said = cargo_test(&project, "");
        said.expect(101, "FAILED. 0 passed; 1 failed");
        assert_contains(explanation(&said, "kernlit"), words);
    };
    assert_fails("no tests/cl");
    project.write("tests/cl/plain.cl", STORE);
    assert_fails("no test was found");
}

#[test]
fn every_test_fails_with_the_reason_if_no_worker_can_start() {
    let refusal = Fault::Refuse(CL_OUT_OF_RESOURCES);
    let project = Project::new().with_fault("clCreateContext", 1.., refusal);
    project.write("tests/cl/a.cl", moody(&[Good, Good]));
    let said = cargo_test(&project, "");
    said.expect(101, "FAILED. 0 passed; 2 failed");
    for test in ["tests/cl/a.cl::case 1", "tests/cl/a.cl::case 2"] {
        assert_contains(explanation(&said, test), "CL_OUT_OF_RESOURCES");
    }
}

#[test]
fn a_case_that_is_left_without_a_worker_is_a_failing_test() {
    let refusal = Fault::Refuse(CL_OUT_OF_RESOURCES);
    let project = Project::new().with_fault("clCreateContext", 2.., refusal);
    project.write("tests/cl/a.cl", moody(&[Crash, Good]));
    let said = cargo_test(&project, "");
    said.expect(101, "FAILED. 0 passed; 2 failed");
    assert_eq!(outcomes(&said)[1], "tests/cl/a.cl::case 2 ... FAILED");
}

#[test]
fn a_sweep_that_stops_after_its_first_sizes_passed_is_a_failing_test() {
    let refusal = Fault::Refuse(CL_OUT_OF_RESOURCES);
    let project = Project::new().with_fault("clCreateContext", 2.., refusal);
    let header = "[test]\nlocal_size: sweep 1 2\narg_out: 0 buffer int[1] 1";
    let crashing_at_2 = "kernel void k(global int *o) { o[(get_local_size(0) - 1) << 44] = 1; }";
    project.write("tests/cl/a.cl", test_file(header, crashing_at_2));
    let said = cargo_test(&project, "");
    said.expect(101, "FAILED. 0 passed; 1 failed");
    assert_contains(
        explanation(&said, "tests/cl/a.cl::case 1"),
        "the run stopped",
    );
}

#[test]
fn libtest_s_usual_arguments_are_taken() {
    let project = Project::new();
    project
        .write("tests/cl/a.cl", moody(&[Good, Wrong]))
        .write("tests/cl/b.cl", moody(&[Good]))
        .write("tests/cl/c.cl", moody(&[Wrong]));
    for (flags, code, words) in [
        (
            "a.cl b.cl",
            101,
            "2 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out",
        ),
        (
            "b.cl a.cl --skip 2",
            0,
            "2 passed; 0 failed; 0 ignored; 0 measured; 2 filtered out",
        ),
        (
            "--exact a.cl b.cl",
            0,
            "0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out",
        ),
        (
            "b.cl --no-capture --nocapture --show-output --include-ignored",
            0,
            "1 passed",
        ),
        (
            "b.cl -Zunstable-options --report-time --shuffle-seed 1",
            0,
            "1 passed",
        ),
    ] {
        cargo_test(&project, flags).expect(code, words);
    }
    project.write("kernlit.toml", "[rnu]");
    cargo_test(&project, "a.cl").expect(101, "unknown key `rnu`");
}
