//! `kernlit fuzz`. Each bug is planted over a real driver, so no test counts on a real one. A driver
//! may well have real ones too, so no test asks that nothing else be found.

use crate::support::*;
use kernlit::Status::{self, *};
use std::fs;
use std::process::Stdio;

/// A few programs of it have a `continue` that matters.
const FLOW: &str = "fuzz --family flow --seed 1 --programs 6 -j1";
const CONTINUE: Fault = Fault::Misread("continue;", "break;");
const ENDLESS: Fault = Fault::Misread("uint i = ", "for (volatile int z = 1; z;) {} uint i = ");

fn planted(driver: &dyn Driver, fault: Fault) -> Project {
    Project::on(&[driver]).with_fault("clCreateProgramWithSource", .., fault)
}

/// The name and the text of each test in `found`.
fn found(project: &Project) -> Vec<(String, String)> {
    let entries = fs::read_dir(project.path("found")).into_iter().flatten();
    let names = entries.map(|entry| format!("found/{}", entry.unwrap().file_name().display()));
    let mut tests = Vec::from_iter(names.map(|name| (name.clone(), project.read(&name))));
    tests.sort();
    tests
}

fn family_status(ran: &Ran) -> Status {
    let mut results = ran.run.results.iter();
    results.find(|result| result.file == "fuzz").unwrap().status
}

/// Some test that is kept has the `words`, is short, fails with the bug and passes without it.
#[track_caller]
fn assert_finds(driver: &dyn Driver, flags: &str, words: &'static str, misread_as: &'static str) {
    let buggy = planted(driver, Fault::Misread(words, misread_as));
    let ran = buggy.reported(&format!("fuzz --seed 1 -j1 --family {flags}"));
    assert_contains(&ran.text, "distinct; each is a test in found/");
    let mended = Project::on(&[driver]);
    let is_of_bug = |(name, text): &(String, String)| {
        let (_, source) = text.split_once("!*/\n").unwrap();
        source.contains(words)
            && source.lines().count() <= 20
            && buggy.kernlit(&format!("run {name}")).code == 1
            && mended
                .write("a.cl", text)
                .kernlit("run a.cl --sanitize")
                .code
                == 0
    };
    let tests = found(&buggy);
    assert!(tests.iter().any(is_of_bug), "{tests:#?}\n{}", ran.text);
}

#[test]
fn barriers_find_a_barrier_that_does_not_wait(intel: Intel) {
    assert_finds(&intel, "barriers --programs 2", "barrier(", "mem_fence(");
}

#[test]
fn flow_finds_a_continue_that_breaks(intel: Intel) {
    assert_finds(&intel, "flow --programs 6", "continue;", "break;");
}

#[test]
fn integers_find_a_sum_that_does_not_saturate(intel: Intel) {
    assert_finds(&intel, "integers --programs 3", "add_sat(", "hadd(");
}

#[test]
fn vectors_find_the_wrong_half_of_a_vector(intel: Intel) {
    assert_finds(&intel, "vectors --programs 4", ".even", ".odd");
}

#[test]
fn conversions_find_a_wrong_rounding(intel: Intel) {
    assert_finds(&intel, "conversions --programs 2", "_rtp(", "_rtn(");
}

#[test]
fn structs_find_a_struct_that_is_not_packed(intel: Intel) {
    assert_finds(&intel, "structs --programs 2", "(packed)", "(unused)");
}

#[test]
fn atomics_find_a_maximum_that_is_a_minimum(intel: Intel) {
    assert_finds(&intel, "atomics --programs 2", "_max", "_min");
}

#[test]
fn groups_find_a_scan_that_leaves_its_own_item_out(intel: Intel) {
    assert_finds(
        &intel,
        "groups --programs 2",
        "scan_inclusive",
        "scan_exclusive",
    );
}

#[test]
fn math_finds_a_function_that_forgets_pi(intel: Intel) {
    assert_finds(&intel, "math --programs 2", "pi(", "(");
}

#[test]
fn a_cause_is_known_while_its_test_fails_and_no_file_is_replaced(intel: Intel) {
    let buggy = planted(&intel, CONTINUE);
    buggy.write("found/notes.txt", "mine");
    buggy.write("found/own.cl", STORE);
    let first = buggy.reported(FLOW);
    assert_eq!(family_status(&first), Fail);
    let test = first.run.results.iter().find(|own| own.file != "fuzz");
    assert_contains(&test.unwrap().detail, "kernel void test(");
    buggy.shell(&test.unwrap().repeat).expect(1, "differ");
    let tests = found(&buggy);
    assert_eq!(buggy.read("found/notes.txt"), "mine");

    let second = buggy.reported(FLOW);
    assert_eq!(second.statuses(), [Xfail], "{}", second.text);
    assert_contains(&second.text, "still fails");
    assert_contains(&second.text, "left out");
    assert_contains(&second.text, "0 failures, nothing new");
    assert_eq!(found(&buggy), tests);

    let mended = Project::on(&[&intel]);
    let (name, text) = tests
        .iter()
        .find(|own| own.1.contains("continue;"))
        .unwrap();
    let third = mended.write(name, text).reported(FLOW);
    assert_contains(&third.text, &format!("passes  {name}"));
    assert!(!third.text.contains("known"), "{}", third.text);
}

#[test]
fn a_test_that_an_earlier_release_has_kept_is_known(intel: Intel) {
    let buggy = planted(&intel, CONTINUE);
    buggy.write("found/a.cl", repository_file("tests/fixtures/found-v1.cl"));
    let ran = buggy.reported(FLOW);
    assert_contains(&ran.text, "known   found/a.cl still fails");
    assert!(
        !found(&buggy)[1..]
            .iter()
            .any(|own| own.1.contains("continue;"))
    );
}

#[test]
fn a_test_that_has_lost_its_tags_is_left_alone_and_found_again(intel: Intel) {
    let buggy = planted(&intel, CONTINUE);
    buggy.reported(FLOW);
    let (name, text) = found(&buggy).swap_remove(0);
    let edited = text.replace("tags:", "# tags:");
    buggy.write(&name, &edited).reported(FLOW);
    assert_eq!(buggy.read(&name), edited);
    assert!(found(&buggy).iter().any(|own| own.1 == text));
}

#[test]
fn build_options_make_no_false_report_and_hide_no_cause(intel: Intel) {
    let project = Project::on(&[&intel]);
    let said = project.kernlit(&format!("{FLOW} --build-options=-bogus"));
    said.expect(1, "no kernel builds with these options");
    assert_eq!(found(&project), []);

    project
        .kernlit(&format!("{FLOW} --build-options=-Dcontinue=break"))
        .expect(1, "distinct");
    assert!(!project.kernlit(FLOW).text.contains("known"));

    let old = Project::on(&[&intel]).with_source_log();
    old.kernlit("fuzz --family integers --seed 1 --programs 3 --build-options=-cl-std=CL1.2");
    assert!(
        old.sources_compiled()
            .iter()
            .all(|own| !own.contains("ctz("))
    );
}

#[test]
fn a_test_is_known_by_any_of_its_cases(intel: Intel) {
    let test = repository_file("tests/fixtures/found-v1.cl");
    let start = test.find("[test]").unwrap();
    let case = &test[start..test.find("!*/").unwrap()];
    let idle = "[test]\nkernel_name: idle\narg_out: out buffer int[1] 1\n\n";
    let test = test.replace(case, &format!("{idle}{case}kernel_name: test\n"))
        + "kernel void idle(global int *out) { *out = 1; }\n";
    let ran = planted(&intel, CONTINUE)
        .write("found/a.cl", test)
        .reported(FLOW);
    assert_contains(&ran.text, "known   found/a.cl still fails");
}

#[test]
fn a_test_that_fails_in_another_way_hides_nothing(intel: Intel) {
    let buggy = planted(&intel, CONTINUE);
    buggy.reported(FLOW);
    let fault = Fault::CrashIfOptimisingContinue;
    let crashing = Project::on(&[&intel]).with_fault("clBuildProgram", .., fault);
    for (name, text) in found(&buggy) {
        crashing.write(&name, text);
    }
    let ran = crashing.reported(FLOW);
    assert_contains(&ran.text, "fails in another way than it did");
    assert!(ran.statuses().contains(&Crash), "{}", ran.text);
    assert_eq!(crashing.reported(FLOW).statuses(), [Xfail]);
}

#[test]
fn a_run_whose_known_causes_leave_nothing_to_try_is_no_success(intel: Intel) {
    let refusing = planted(&intel, Fault::Misread("kernel void", "kernel avoid"));
    refusing.kernlit(FLOW).expect(1, "1 distinct");
    for flags in ["", "--shard 1/2"] {
        let said = refusing.kernlit(&format!("{FLOW} {flags}"));
        said.expect(3, "known causes have left nothing of flow to try");
    }
}

#[test]
fn a_wrong_output_is_not_lost_behind_one_that_fails_alone(intel: Intel) {
    // Only the whole program and its first suspect are misread.
    let fault = Fault::Misread("_rtp(", "_rtn(");
    let twice = Project::on(&[&intel]).with_fault("clCreateProgramWithSource", ..=2, fault);
    let ran = twice.reported("fuzz --family conversions --seed 1 --programs 1 -j1 --timeout 20s");
    assert_contains(&ran.text, "failed only beside another failure");
}

#[test]
fn a_hang_that_does_not_come_again_is_no_pass(intel: Intel) {
    let once = Project::on(&[&intel]).with_fault("clCreateProgramWithSource", ..=1, ENDLESS);
    let ran = once.reported("fuzz --family flow --seed 1 --programs 1 -j1 --timeout 20s");
    assert_eq!(ran.statuses(), [Flaky], "{}", ran.text);
}

#[test]
fn a_failure_is_told_if_a_signal_comes_while_it_is_followed_up(intel: Intel) {
    let buggy = planted(&intel, ENDLESS);
    let mut command =
        buggy.command("fuzz --family barriers --seed 1 --programs 1 -j1 --timeout 24s");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = child.spawn().unwrap();
    // The second program is the one that confirms the hang, which takes the whole timeout.
    wait_until(|| {
        let sources = fs::read(buggy.aside("calls.sources")).unwrap_or_default();
        let sources = String::from_utf8_lossy(&sources);
        let programs = sources.split('\0');
        programs.filter(|own| own.contains("void test")).count() > 1
    });
    signal("INT", child.id());
    Said::from(child.wait_with_output().unwrap()).expect(130, "since the run ended first");
}

#[test]
fn crashes_at_one_place_are_one_test_and_cost_no_other_program(intel: Intel) {
    let fault = Fault::CrashIfOptimisingContinue;
    let crashing = Project::on(&[&intel]).with_fault("clBuildProgram", .., fault);
    let ran = crashing.reported(FLOW);
    let crashes = ran.statuses().into_iter().filter(|own| *own == Crash);
    assert_eq!(crashes.count(), 1, "{}", ran.text);
    assert_contains(&ran.text, "6 programs");
    assert!(
        found(&crashing)
            .iter()
            .any(|own| own.1.contains("continue;"))
    );
}

#[test]
fn a_program_that_does_not_build_is_a_failure(intel: Intel) {
    let refusing = planted(&intel, Fault::Misread("switch (", "witch ("));
    assert_eq!(family_status(&refusing.reported(FLOW)), Fail);
    assert!(
        found(&refusing)
            .iter()
            .any(|own| own.1.contains("switch ("))
    );
}

#[test]
fn a_hang_is_kept_with_its_timeout(pocl: Pocl) {
    let hanging = planted(&pocl, ENDLESS);
    let ran = hanging.reported("fuzz --family barriers --seed 1 --programs 2 -j1 --timeout 12s");
    assert_eq!(ran.statuses(), [Timeout, Fail], "{}", ran.text);
    assert_contains(&found(&hanging)[0].1, "timeout: 2000ms");
}

#[test]
fn a_failure_that_does_not_come_again_gets_no_test_and_no_pass(intel: Intel) {
    let fault = Fault::Misread("] = x", "] = 1 + x");
    let once = Project::on(&[&intel]).with_fault("clCreateProgramWithSource", ..=1, fault);
    let ran = once.reported("fuzz --family flow --seed 1 --programs 1 -j1");
    assert_eq!(ran.statuses(), [Flaky], "{}", ran.text);
    assert_contains(&ran.text, "it passed in a fresh worker");
    assert_contains(&ran.text, "--family flow --seed 1 --programs 1 --shard 1/1");
    assert_eq!(found(&once), []);
}

#[test]
fn shards_have_the_programs_of_the_whole_and_merge(intel: Intel) {
    let sources = |flags: &[&str]| {
        let project = Project::on(&[&intel]).with_source_log();
        for flag in flags {
            let command = format!("fuzz --family flow,barriers --seed 3 --programs 4 {flag}");
            project.kernlit(&command).expect(0, "0 failures");
        }
        let mut sources = project.sources_compiled();
        sources.retain(|source| source.contains("kernel void test"));
        sources.sort();
        (project, sources)
    };
    let (_, whole) = sources(&["-j1"]);
    let (project, parts) = sources(&["--shard 1/2 --json 1.json", "--shard 2/2 --json 2.json"]);
    assert_eq!((whole.len(), &whole), (4, &parts));
    project.kernlit("report 1.json 2.json").expect(0, "4 pass");
    project.kernlit("report 1.json").expect(2, "2/2 is missing");
}

#[test]
fn every_device_is_tried(pocl: Pocl, intel: Intel) {
    let ran = Project::on(&[&pocl, &intel])
        .reported("fuzz --family flow --seed 3 --programs 1 --all-devices");
    let mut families = ran.run.results.iter().filter(|own| own.file == "fuzz");
    assert_eq!((ran.run.devices.len(), families.clone().count()), (2, 2));
    assert!(families.all(|own| own.message.starts_with("1 program, ")));
}

#[test]
fn the_programs_of_every_family_are_right_on_the_simulator(oclgrind: Oclgrind) {
    let ran = Project::on(&[&oclgrind])
        .reported("fuzz --oclgrind --family barriers,flow --seed 1 --programs 6");
    assert_eq!(ran.statuses(), [Pass, Pass], "{}", ran.text);
}

#[test]
fn a_signal_leaves_a_report_that_is_no_pass(intel: Intel) {
    let project = Project::on(&[&intel]).with_source_log();
    let mut command = project.command("fuzz --family flow --for 10m -j1 --seed 3 --json run.json");
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    wait_until(|| project.aside("calls.sources").exists());
    signal("INT", child.id());
    Said::from(child.wait_with_output().unwrap()).expect(130, "interrupted");
    assert_contains(&project.read("run.json"), "\"interrupted\"");
}

#[test]
fn what_would_spoil_the_verdicts_is_refused() {
    let project = Project::new();
    let refuses =
        |flags: &str, words| _ = project.kernlit(&format!("fuzz {flags}")).expect(2, words);
    refuses("--family barrier", "barriers");
    refuses("--shard 1/2", "--seed");
    refuses(
        "--build-options=-cl-fast-relaxed-math",
        "cannot say which results are right",
    );
    project.write("file", "");
    refuses("-o file", "file is no folder");
    let later = repository_file("tests/fixtures/found-v1.cl").replace("fuzz-1", "fuzz-2");
    project.write("found/a.cl", later);
    refuses("", "from a later kernlit");
    project
        .kernlit("fuzz --for 0s -o other")
        .expect(3, "no program ran");
}
