//! What becomes of a test of this target that lacks a driver or a tool.

use crate::support::*;

const NEEDY: &str = "devices::oclgrind_fails_races_invalid_accesses_and_uninitialised_values";

/// Runs this target for one test that needs Oclgrind, with no program on `PATH`.
fn without_oclgrind(flags: &str, is_ci: bool) -> Said {
    let project = Project::on(&[]);
    let mut command = project.command_for(std::env::current_exe().unwrap());
    command
        .args(["--exact", NEEDY])
        .args(flags.split_whitespace());
    command.env("PATH", project.path("")).env_remove("CI");
    if is_ci {
        command.env("CI", "true");
    }
    command.output().unwrap().into()
}

/// How nextest asks which tests are ignored.
const LIST_IGNORED: &str = "--list --format terse --ignored";

#[test]
fn a_test_that_lacks_a_need_is_ignored_with_the_reason() {
    without_oclgrind("", false)
        .expect(0, "ignored (needs Oclgrind)")
        .expect(0, "0 passed; 0 failed; 1 ignored");
    without_oclgrind(LIST_IGNORED, false).expect(0, NEEDY);
    without_oclgrind("--ignored", false).expect(101, "needs Oclgrind");
}

#[test]
fn in_ci_a_test_that_lacks_a_need_fails() {
    without_oclgrind("", true)
        .expect(101, "needs Oclgrind")
        .expect(101, "0 passed; 1 failed; 0 ignored");
    assert_eq!(without_oclgrind(LIST_IGNORED, true).expect(0, "").text, "");
}

#[test]
fn a_driver_that_is_not_declared_is_out_of_reach() {
    let project = Project::new();
    project.write("a.cl", moody(&[Mood::Good]));
    assert_eq!(project.reported("run . --all-devices").run.devices.len(), 1);
    project.kernlit("run . --oclgrind").expect(3, "Oclgrind");
    assert_eq!(opencl3::platform::get_platforms().unwrap().len(), 1);
}
