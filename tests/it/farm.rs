//! Shards, merging, diffs and the journal.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;
use kernlit::Status::*;
use std::process::Stdio;

#[test]
fn merged_shards_equal_one_whole_run_and_a_missing_one_is_an_error() {
    let project = Project::new();
    for name in ["a.cl", "a/b.cl", "a-b.cl", "c.cl"] {
        project.write(name, moody(&[Good, Wrong]));
    }
    project.write("broken.cl", "").write("plain.cl", STORE);
    let whole = project.reported("run . -j 4");
    let sizes = (1..=7).map(|index| {
        project.kernlit(&format!("run . -j 1 --shard {index}/7 --json {index}.json"));
        project
            .read(&format!("{index}.json"))
            .matches("\"id\"")
            .count()
    });
    let sizes: Vec<_> = sizes.collect();
    let empty = sizes.iter().position(|size| *size == 0).unwrap() + 1;
    project
        .kernlit(&format!("run . --shard {empty}/7"))
        .expect(0, "0 results");
    let merged = project.reported("report 7.json 1.json 2.json 3.json 4.json 5.json 6.json");
    assert_eq!(merged.lasting(), whole.lasting());
    assert_eq!(
        (&merged.run.devices, &merged.run.shard, merged.run.not_tests),
        (&whole.run.devices, &None, 1)
    );
    project
        .kernlit("report 1.json 2.json 3.json 5.json 6.json 7.json --junit out.xml")
        .expect(2, "shard 4/7 is missing");
    project
        .kernlit("report 1.json 1.json --junit out.xml")
        .expect(2, "repeated");
    project
        .write("torn.json", "{\n\"version\": 1,\n\"res")
        .kernlit("report torn.json --junit out.xml")
        .expect(2, "torn.json: line 3");
    assert!(!project.path("out.xml").exists());
}

#[test]
fn diff_exits_1_only_on_a_regression() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Wrong, Good]))
        .kernlit("run . --json old.json");
    project
        .write("a.cl", moody(&[Good, Good, Good]))
        .kernlit("run . --json new.json");
    project
        .kernlit("diff old.json new.json")
        .expect(0, "fail -> pass  a.cl::case 1")
        .expect(0, "new: 1");
    project
        .kernlit("diff new.json old.json")
        .expect(1, "regressions: 1")
        .expect(1, "missing: 1");
    let swept = moody(&[Good]).replace("[test]", "[test]\nglobal_size: 1\nlocal_size: sweep 1");
    project
        .write("a.cl", &swept)
        .kernlit("run . --json old.json");
    for broken in [
        format!("{swept} oops"),
        swept.replace("[test]", "[test]\noops"),
    ] {
        project
            .write("a.cl", broken)
            .kernlit("run . --json new.json");
        project
            .kernlit("diff old.json new.json")
            .expect(1, "regressions: 1");
    }
}

#[test]
fn a_resumed_run_judges_by_its_own_expectations() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Wrong]))
        .write("known.csv", "a.cl::case 1,Fail");
    project
        .reported("run . --journal journal --baseline known.csv")
        .expect(&[(Xfail, "")]);
    assert!(
        project
            .reported("run . --journal journal --resume")
            .expect(&[(Fail, "")])
            .text
            .contains("1 of 1 result came from the journal")
    );
}

#[test]
fn a_run_killed_twenty_times_ends_with_one_result_for_each_case() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good; 600])).write(
        "b.cl",
        moody(&[Good; 300]).replace("[test]", "[test]\nglobal_size: 2\nlocal_size: sweep 1 2"),
    );
    let line = "run . -j 2 --journal journal --resume";
    let length = || project.path("journal").metadata().map_or(0, |it| it.len());
    for more in numbers(3, 8000).take(20) {
        let goal = length() + more;
        let mut child = project.command(line).stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| length() > goal || child.try_wait().unwrap().is_some());
        child.kill().unwrap();
        child.wait().unwrap();
    }
    project.write(
        "journal",
        project.read("journal") + "{\"result\":{\"id\":\"a.c",
    );
    let ran = project.reported(line);
    let results = &ran.run.results;
    let (ids, cases): (std::collections::HashSet<_>, std::collections::HashSet<_>) =
        results.iter().map(|it| (&it.id, it.case_id())).unzip();
    assert_eq!((ids.len(), cases.len()), (results.len(), 900));
    assert!(
        results
            .iter()
            .all(|it| it.status == Pass || it.message.contains("in flight"))
    );
    assert!((1..=40).contains(&ran.run.counts().of(Crash)));
    assert_eq!(project.reported(line).run.results, *results);
}

#[test]
fn a_journal_of_another_run_or_a_damaged_one_is_refused_and_left_alone() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good, Good]))
        .reported("run . --journal journal");
    let journal = project.read("journal");
    for (text, flags, words) in [
        (journal.clone(), "--resume --filter 1", "other tests"),
        (
            journal.replacen("Portable", "Other", 1),
            "--resume",
            "another device",
        ),
        (
            journal.replacen("\"result\"", "result", 1),
            "--resume",
            "journal:3:",
        ),
        (journal.replacen(":1,", ":2,", 1), "--resume", "upgrade"),
        ("my notes".into(), "", "no kernlit journal"),
    ] {
        project
            .write("journal", &text)
            .kernlit(&format!("run . --journal journal {flags}"))
            .expect(2, words);
        assert_eq!(project.read("journal"), text);
    }
    project
        .write("journal", &journal)
        .write("a.cl", moody(&[Good, Wrong]))
        .kernlit("run . --journal journal --resume")
        .expect(2, "other tests");
}

/// A journal is resumed only if this digest is the same, so a change would cost users their runs.
#[test]
fn a_journal_s_digest_of_its_tests_is_that_of_the_first_release() {
    let project = Project::new();
    let header = "[test]\nname: one\narg_out: 0 buffer int[1] 1";
    let source = "kernel void k(global int *o) { *o = 1; }";
    for (flags, digest) in [
        ("", "2d341bab3ad7a941"),
        ("--lws 1 --gws 2", "c0d16aedaab7d69f"),
        ("--sweep", "a586bbb6d57fb23b"),
        ("--no-guards", "bbb4df7b9c18ab7a"),
    ] {
        project.run(header, source, &format!("--journal journal {flags}"));
        assert_contains(&project.read("journal"), &format!(r#""tests":"{digest}""#));
    }
}
