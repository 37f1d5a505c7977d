//! What did not run, or ran otherwise than its file says, shows in every report.

use crate::support::Mood::{Good, Hang, Wrong};
use crate::support::*;
use kernlit::Status::*;
use std::process::Stdio;

const REPORTS: &str = "--json r.json --junit r.xml --html r.html";

#[track_caller]
fn assert_all_carry_an_error(project: &Project, words: &str) {
    let run = kernlit_reports::json::read(&project.read("r.json")).unwrap();
    assert!(!run.succeeded() && run.results.is_empty());
    assert_contains(&run.errors.concat(), words);
    assert_contains(&project.read("r.xml"), "<error");
    for report in ["r.xml", "r.html"] {
        assert_contains(&project.read(report), words);
    }
}

#[test]
fn a_command_that_fails_replaces_the_last_reports_with_its_error() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good]))
        .write("empty/notes", "");
    for (line, code, words) in [
        ("run absent.cl", 2, "cannot find absent.cl"),
        ("run empty", 3, "no test was found"),
        ("run a.cl --device absent", 3, "absent"),
        ("run a.cl --baseline absent", 2, "cannot read absent"),
        ("run a.cl --write-baseline a.cl", 2, "name of a test"),
        ("run --oops a.cl", 2, "unexpected argument"),
        ("run a.cl --shard 9/2", 2, "a shard is K/N"),
        ("selftest --device absent", 3, "absent"),
    ] {
        project
            .kernlit(&format!("run a.cl {REPORTS}"))
            .expect(0, "");
        project
            .kernlit(&format!("{line} {REPORTS}"))
            .expect(code, words);
        assert_all_carry_an_error(&project, words);
    }
    let merge = format!("kernlit run a.cl --json a.json && kernlit report a.json {REPORTS}");
    project.shell(&merge).expect(0, "");
    let said = project.kernlit(&format!("report absent.json {REPORTS}"));
    said.expect(2, "cannot read absent.json");
    assert_all_carry_an_error(&project, "cannot read absent.json");
}

#[test]
fn so_does_a_mistake_in_the_configuration_that_names_them() {
    let project = Project::new();
    let config = "[run]\njson = 'r.json'\njunit = 'r.xml'\nhtml = 'r.html'\n";
    project.write("tests/cl/a.cl", moody(&[Good]));
    for mistake in ["jbos = 1", "jobs = = 1"] {
        project
            .write("kernlit.toml", config)
            .kernlit("run")
            .expect(0, "");
        project
            .write("kernlit.toml", format!("{config}{mistake}"))
            .shell("cd tests; kernlit run")
            .expect(2, mistake);
        assert_all_carry_an_error(&project, mistake);
    }
}

#[test]
fn a_run_that_is_killed_leaves_no_earlier_report() {
    let project = Project::new();
    let line = format!("run a.cl {REPORTS}");
    project.write("a.cl", moody(&[Good])).kernlit(&line);
    project.write("a.cl", moody(&[Hang]));
    let mut child = project
        .command(&line)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| !project.workers().is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_all_carry_an_error(&project, "was killed");
}

#[test]
fn junit_has_an_entry_for_each_case_that_did_not_run() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Wrong, Good]))
        .write("b.cl", moody(&[Good]));
    let ran = project.reported("run . --fail-fast -j 1");
    let ids = Vec::from_iter(ran.run.not_run_cases.iter().map(|case| &case.id));
    assert_eq!(ids, ["a.cl::case 2", "b.cl::case 1"]);
    assert_eq!(ran.junit.matches(r#"type="not-run""#).count(), 2);
    assert_contains(&ran.junit, "2 cases did not run");
}

#[test]
fn what_changes_the_tests_shows_in_every_report_with_its_origin() {
    let project = Project::new().with_variable("KERNLIT_GWS", "2");
    project.write("a.cl", moody(&[Good])).write(
        "kernlit.toml",
        "run.rounds = 1\noverride = [{ max_local_size = 1 }]",
    );
    let ran = project.reported("run a.cl --no-guards --html r.html");
    let merged = project.kernlit(&format!("report {}", project.aside("run.json").display()));
    let words = "--gws 2 (from KERNLIT_GWS), --rounds 1 (from kernlit.toml), --no-guards, \
        an override of max_local_size";
    let page = project.read("r.html");
    for text in [
        &ran.text,
        &ran.junit,
        &page,
        &merged.text,
        &ran.run.options.join(", "),
    ] {
        assert_contains(text, words);
    }
}

#[test]
fn a_folder_without_tests_and_a_dangling_link_are_named() {
    let project = Project::new();
    project
        .write("t/a.cl", moody(&[Good]))
        .write("sources/plain.cl", STORE)
        .shell("mkdir empty; ln -s t twin; ln -s ../gone t/shared; ln -s me@host 't/.#a.cl'");
    let ran = project.reported("run t twin empty sources");
    ran.expect(&[(Pass, "")]);
    let warnings = [
        "the folder empty holds no test",
        "the folder sources holds no test",
        "tests may be missing behind 2 symbolic links to nothing: t/shared, twin/shared",
    ];
    assert_eq!(ran.run.warnings, warnings);
    assert_contains(&ran.junit, warnings[0]);
    for command in ["list", "check"] {
        let line = format!("{command} t empty");
        project.kernlit(&line).expect(0, warnings[0]);
    }
    for command in ["run", "check"] {
        let line = format!("{command} t --deny-warnings");
        project.kernlit(&line).expect(1, "t/shared");
    }
}

#[test]
fn a_folder_is_searched_once_however_many_links_lead_to_it() {
    let project = Project::new();
    let script = "mkdir n0; for i in $(seq 30); do
        mkdir n$i; ln -s ../n$i n$((i - 1))/b; ln -s ../n$i n$((i - 1))/a; done";
    project.shell(script).expect(0, "");
    let listed = project.write("n30/t.cl", moody(&[Good])).kernlit("list n0");
    assert_eq!(listed.text, format!("n0/{}t.cl::case 1\n", "a/".repeat(30)));
}

#[test]
fn diff_does_not_take_a_shard_for_a_whole_run() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    project.kernlit("run a.cl --json all.json");
    project.kernlit("run a.cl --shard 1/2 --json 1.json");
    let said = project.kernlit("diff all.json 1.json");
    said.expect(1, "merge the shards first");
    project.kernlit("diff 1.json 1.json").expect(0, "");
}
