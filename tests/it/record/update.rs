//! `kernlit record --update`.

use super::passing;
use super::pipeline::{self, contents, kernel, record, replace};
use crate::support::*;

const BOTH: &str = "./pipeline '' first second < main.cl";

fn recorded(headers: &Headers, flags: &str) -> Project {
    let project = pipeline::project(headers);
    project.write(
        "main.cl",
        kernel("first", "3 * x[i]") + &kernel("second", "x[i] + 1"),
    );
    record(&project, flags, BOTH).expect(0, "recorded 2 of 2 launches");
    project
}

#[test]
fn the_user_s_edits_outlast_a_change_and_nothing_else_is_left(headers: Headers) {
    let project = recorded(&headers, "");
    let own_case = "[test]\nname: mine\nkernel_name: second\narg_in: x buffer float[1] 1\narg_out: y buffer float[1] 2\n";
    for (old, new) in [
        (
            "[test]\nname: first, launch 1",
            "# Why it matters.\n[test]\nname: the gain\ntags: quick\nallow: races",
        ),
        ("tolerance 1e-4 rel", "tolerance 3 ulp"),
        ("!*/", &format!("\n{own_case}!*/")),
    ] {
        replace(&project, "t/first.cl", old, new);
    }
    project.write("t/data/mine.bin", "mine");
    let before = contents(&project);
    record(&project, "--update", BOTH).expect(0, "nothing has changed");
    assert_eq!(contents(&project), before);

    replace(&project, "main.cl", "3 * x", "5 * x");
    record(&project, "--update", BOTH)
        .expect(
            0,
            "other outputs for the same inputs:\n    first.cl::the gain\n",
        )
        .expect(
            0,
            "other inputs or sizes:\n    first.cl::second, launch 1\n",
        )
        .expect(
            0,
            "updated 1 file: 1 output with other values, 0 cases added, 0 removed",
        );
    let text = project.read("t/first.cl");
    for kept in [
        "# Why it matters.\n[test]\nname: the gain\ntags: quick\nallow: races\n",
        "tolerance 3 ulp",
        own_case,
    ] {
        assert_contains(&text, kept);
    }
    assert_contains(&project.read("t/sources/first.clc"), "5 * x");
    assert_eq!(contents(&project).lines().count(), before.lines().count());
    assert_eq!(passing(&project), ["the gain", "second, launch 1", "mine"]);
}

#[test]
fn kernels_and_parameters_come_and_go_and_the_source_root_is_remembered(headers: Headers) {
    let project = recorded(&headers, "--source-root . --exact");
    let first = kernel("first", "gain * x[i]").replace("*y)", "*y, float gain)");
    project.write("main.cl", first + &kernel("third", "-x[i]"));
    record(&project, "--update", "./pipeline '' first third < main.cl")
        .expect(0, "all programs are built from your own files")
        .expect(0, "new kernels: `third`\nvanished kernels: `second`\n")
        .expect(0, "other parameters of `first`: `gain` is new");
    assert!(!project.read("t/first.cl").contains("tolerance"));
    assert_eq!(passing(&project), ["first, launch 1", "third, launch 1"]);

    project.write("main.cl", kernel("fourth", "2 * x[i]"));
    record(&project, "--update", "./pipeline '' fourth < main.cl")
        .expect(0, "vanished kernels: `first`, `third`");
    assert_eq!(passing(&project), ["fourth, launch 1"]);
    assert_eq!(project.path("t/data").read_dir().unwrap().count(), 2);
}

#[test]
fn what_an_update_does_not_record_stays(headers: Headers) {
    let project = recorded(&headers, "");
    project.write("other.cl", kernel("other", "7 * x[i]"));
    project
        .shell("kernlit record -o t ./pipeline '' other < other.cl")
        .expect(0, "recorded 1 of 1");
    project.write(
        "t/own.cl",
        test_file("[config]\nsources: sources/first.clc", ""),
    );
    replace(&project, "main.cl", "3 * x", "5 * x");
    record(&project, "--update --kernel first", BOTH).expect(
        0,
        "did not record it:\n    first.cl::second, launch 1\nnot updated: 1 test file that other commands",
    );
    assert_contains(&project.read("t/sources/first.clc"), "3 * x");
    assert_eq!(passing(&project).len(), 4);
}

#[test]
fn the_earlier_suite_is_whole_after_a_refusal_a_failure_and_a_kill(headers: Headers) {
    let project = recorded(&headers, "");
    let before = contents(&project);
    replace(&project, "main.cl", "3 * x", "5 * x");
    record(&project, "", BOTH).expect(
        2,
        "already holds an earlier recording of `first`, `second`; add --update",
    );
    record(&project, "--update", &format!("{BOTH}; exit 7"))
        .expect(7, "the tests stay as they were");
    record(&project, "--update", "true").expect(3, "nothing was recorded");
    project.write("app.sh", "./pipeline '' first < main.cl; kill -KILL $PPID");
    project
        .shell("kernlit record -o t --update sh app.sh; echo $?")
        .expect(0, "137");
    assert_eq!(contents(&project), before);

    // What was cut short shows no kernel to be gone.
    project
        .kernlit("record --finish -o t")
        .expect(0, "1 output with other values");
    assert_eq!(passing(&project), ["first, launch 1", "second, launch 1"]);
}

#[test]
fn a_test_may_be_renamed_blessed_and_pointed_at_a_source(headers: Headers) {
    let project = recorded(&headers, "");
    replace(&project, "t/first.cl", "sources/first.clc", "../main.cl");
    project.shell("mv t/first.cl t/gain.cl").expect(0, "");
    replace(&project, "main.cl", "+ 1", "+ 2");
    project.kernlit("run t --bless").expect(0, "blessed");
    replace(&project, "main.cl", "+ 2", "+ 1");
    record(&project, "--update", BOTH).expect(0, "1 output with other values");
    assert_contains(
        &project.read("t/gain.cl"),
        "program_source_file: ../main.cl\n",
    );
    assert!(!project.path("t/sources").exists() && !project.path("t/first.cl").exists());
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn a_broken_test_or_manifest_is_named_before_the_application_runs(headers: Headers) {
    let project = recorded(&headers, "");
    replace(&project, "t/first.cl", "global_size", "global_sise");
    record(&project, "--update", "touch ran").expect(2, "did you mean `global_size`");
    project.write("t/.kernlit-recorded.json", "<<<<<<< HEAD");
    record(&project, "--update", "touch ran")
        .expect(2, ".kernlit-recorded.json: expected value at line 1");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_folder_of_each_version_is_updated(headers: Headers) {
    for sample in ["recorded-folder", "recorded-folder-v1"] {
        let project = super::with_application(Project::new(), &headers);
        project
            .shell(&format!("cp -r '{REPOSITORY}/tests/fixtures/{sample}' t"))
            .expect(0, "");
        replace(
            &project,
            "t/amplify.cl",
            "name: amplify, launch 1",
            "name: louder # a remark",
        );
        replace(
            &project,
            "t/amplify.cl",
            "tolerance 1e-4 rel",
            "tolerance 1e-3 rel",
        );
        replace(
            &project,
            "kernels.clc",
            "how.gain + BIAS",
            "how.gain - BIAS",
        );
        let said = super::record(&project, "--update", super::PORTABLE);
        assert_contains(
            &said,
            "1 output with other values, 0 cases added, 0 removed",
        );
        let text = project.read("t/amplify.cl");
        assert_contains(&text, "name: louder # a remark");
        assert_contains(&text, "tolerance 1e-3 rel");
        assert!(!project.path("t/data/cd47adfef9f6e54f.bin").exists());
        assert_eq!(passing(&project).len(), 7);
        let before = contents(&project);
        super::record(&project, "--update", super::PORTABLE);
        assert_eq!(contents(&project), before);
    }
}

#[test]
fn a_copy_of_a_test_and_a_source_that_the_user_may_have_edited_stay(headers: Headers) {
    let project = recorded(&headers, "");
    project.shell("cp t/first.cl t/a-copy.cl").expect(0, "");
    record(&project, "--update", BOTH).expect(0, "nothing has changed");

    // Without a manifest, an edit to the copy cannot be told from a change to the application.
    project
        .shell("rm t/a-copy.cl t/.kernlit-recorded.json; echo '// work' >> t/sources/first.clc")
        .expect(0, "");
    record(&project, "--update", BOTH).expect(0, "may hold your edits:\n    sources/first.clc\n");
    assert_contains(&project.read("t/sources/first.clc"), "// work");
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn an_application_that_was_not_rebuilt_freezes_no_test(headers: Headers) {
    let project = recorded(&headers, "--source-root .");
    project.shell("cp main.cl .built").expect(0, "");
    replace(&project, "main.cl", "3 * x", "5 * x");
    let before = contents(&project);
    record(&project, "--update", "./pipeline '' first second < .built").expect(0, "rebuild it");
    assert_eq!(contents(&project), before);
    project.kernlit("run t").expect(1, "y[0]: expected 3");
}

#[test]
fn edits_follow_a_program_among_others_of_one_name_and_a_kernel_that_is_renamed(headers: Headers) {
    let project = pipeline::project(&headers);
    for factor in ["2", "3", "4"] {
        project.write(factor, kernel("k", &format!("{factor} * x[i]")));
    }
    let script = |files: &str| {
        format!(
            "for f in {files}; do ./pipeline '' $(grep -o -m 1 'k[0-9]*(' $f | tr -d '(') < $f; done"
        )
    };
    record(&project, "", &script("2 3 4")).expect(0, "in 3 test files");
    replace(&project, "t/k-3.cl", "[test]", "[test]\ntags: four");
    record(&project, "--update", &script("3 4")).expect(0, "and removed:\n    k.cl\n");
    assert_contains(&project.read("t/sources/k-3.clc"), "4 * x");

    replace(&project, "4", "void k(", "void k4(");
    record(&project, "--update", &script("3 4")).expect(0, "0 cases added, 0 removed");
    assert_contains(
        &project.read("t/k-3.cl"),
        "tags: four\nname: k4, launch 1\nkernel_name: k4\n",
    );
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn each_command_keeps_its_own_tests_and_flags(headers: Headers) {
    let project = pipeline::project(&headers);
    for (place, factor) in [("one", 2), ("two", 3)] {
        project.write(
            &format!("{place}/main.cl"),
            kernel("k", &format!("{factor} * x[i]")) + &kernel(place, "x[i] + 1"),
        );
        project.write(
            &format!("{place}/run"),
            format!("../pipeline '' k {place} < main.cl"),
        );
    }
    let update = |place: &str, flags: &str| {
        project.shell(&format!(
            "cd {place} && kernlit record -o ../t --update {flags} sh run"
        ))
    };
    update("one", "--source-root . --exact").expect(0, "2 cases added");
    update("two", "--source-root .").expect(0, "2 cases added");
    for place in ["one", "two"] {
        update(place, "").expect(0, "nothing has changed");
    }
    assert_eq!(passing(&project).len(), 4);
}

#[test]
fn a_checkout_with_other_line_ends_does_not_change(headers: Headers) {
    let project = recorded(&headers, "");
    project
        .shell(r"sed -i 's/$/\r/' t/*.cl t/sources/* t/.kernlit-recorded.json")
        .expect(0, "");
    let before = contents(&project);
    record(&project, "--update", BOTH).expect(0, "nothing has changed");
    assert_eq!(contents(&project), before);
}
