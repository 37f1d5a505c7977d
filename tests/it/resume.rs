//! The journal, and what a resumed run takes from it.

use crate::support::Mood::{Good, Hang, Wrong};
use crate::support::*;
use kernlit::Status::*;
use regex::Regex;
use std::process::Stdio;

const RESUME: &str = "run . --journal journal --resume";

/// How many results the run took from the journal.
fn replayed(text: &str) -> usize {
    let sentence = Regex::new(r"(\d+) of \d+ results? came from the journal").unwrap();
    sentence
        .captures(text)
        .map_or(0, |it| it[1].parse().unwrap())
}

/// `a.cl` passes if its header `k.h` writes what `one.bin` holds. `b.cl` uses no other file.
fn project_with_an_include() -> Project {
    let project = Project::new();
    let header = "[test]\narg_out: 0 buffer int[1] file one.bin";
    project
        .write("a.cl", test_file(header, "#include \"k.h\""))
        .write(
            "k.h",
            "#include \"value.h\"\nkernel void k(global int *o) { *o = VALUE; }",
        )
        .write("value.h", "#define VALUE 1")
        .write("one.bin", [1, 0, 0, 0])
        .write("b.cl", moody(&[Good]));
    project
}

#[test]
fn a_change_in_a_file_runs_again_just_the_tests_that_use_it() {
    let project = project_with_an_include();
    project.reported(RESUME).expect(&[(Pass, ""); 2]);
    assert_eq!(replayed(&project.reported(RESUME).text), 2);
    for (file, contents, statuses) in [
        ("value.h", "#define VALUE 2".into(), [Fail, Pass]),
        ("one.bin", "\x02\0\0\0".into(), [Pass, Pass]),
        ("b.cl", moody(&[Wrong]), [Pass, Fail]),
    ] {
        let ran = project.write(file, contents).reported(RESUME);
        assert_eq!((ran.statuses(), replayed(&ran.text)), (statuses.into(), 1));
        assert_contains(&ran.text, "1 result that may no longer hold");
    }
}

#[test]
fn a_change_in_an_option_runs_again_what_it_bears_on() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good, Wrong]))
        .write("list", "case 1")
        .write("limit.toml", "override = [{ max_local_size = 1 }]");
    for (before, flags, count) in [
        ("", "-j 1 --timeout 9m --flakes list", 2),
        ("", "--retries 1", 1),
        ("", "--skips list", 1),
        ("", "--filter 1", 1),
        ("", "--gws 2", 0),
        ("", "--rounds 1", 0),
        ("", "--no-guards", 0),
        ("", "--config limit.toml", 0),
        ("KERNLIT_LWS=1", "", 0),
        ("POCL_EXTRA_BUILD_FLAGS=-DA", "", 0),
        ("POCL_WORK_GROUP_METHOD=loops", "", 0),
        ("POCL_KERNEL_CACHE=0 CUDA_FORCE_PTX_JIT=1", "", 2),
    ] {
        project.kernlit("run . --journal journal");
        let said = project.shell(&format!("{before} kernlit {RESUME} {flags}"));
        assert_eq!(replayed(&said.text), count, "{before} {flags}");
    }
}

#[test]
fn a_driver_s_variable_counts_by_its_value_which_no_file_gives_away() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    for (value, count) in [("hunter2", 0), ("hunter2", 1), ("hunter3", 0)] {
        let said = project.shell(&format!(
            "POCL_LOGIN={value} POCL_MAX_PTHREAD_COUNT=2 kernlit {RESUME} \
             --json r.json --junit r.xml --html r.html && cat journal r.json r.xml r.html"
        ));
        said.expect(
            0,
            "run with POCL_LOGIN=<hidden>, POCL_MAX_PTHREAD_COUNT=2\n",
        );
        assert_eq!(replayed(&said.text), count);
        assert!(!said.text.contains("hunter"));
    }
}

#[test]
fn a_variable_that_kernlit_overrides_does_not_count(oclgrind: Oclgrind) {
    let project = Project::on(&[&oclgrind])
        .with_variable("OCLGRIND_DATA_RACES", "0")
        .with_variable("OCLGRIND_QUICK", "1");
    project.write("a.cl", moody(&[Good]));
    let options = project.reported("run a.cl --oclgrind").run.options;
    assert_eq!(options, ["--oclgrind", "OCLGRIND_QUICK=1"]);
}

#[test]
fn a_longer_timeout_runs_again_what_timed_out() {
    let project = Project::new();
    project.write("a.cl", moody(&[Hang]));
    let resumed_with = |timeout| project.reported(&format!("{RESUME} --timeout {timeout}"));
    resumed_with("100ms").expect(&[(Timeout, "")]);
    assert_eq!(replayed(&resumed_with("100ms").text), 1);
    assert_eq!(replayed(&resumed_with("101ms").text), 0);
}

#[test]
fn a_test_whose_include_is_named_by_a_macro_always_runs_again() {
    let project = Project::new();
    let source = "#define QUOTED(x) #x\n#include QUOTED(kernel_file)";
    project
        .write(
            "a.cl",
            test_file("[test]\narg_out: 0 buffer int[1] 1", source),
        )
        .write("kernel_file", "kernel void k(global int *o) { *o = 1; }");
    project.reported(RESUME).expect(&[(Pass, "")]);
    project.write("kernel_file", "kernel void k(global int *o) { *o = 2; }");
    project.reported(RESUME).expect(&[(Fail, "")]);
}

#[test]
fn a_journal_without_fingerprints_is_trusted_only_for_tests_that_use_no_other_file() {
    let project = project_with_an_include();
    project.reported(RESUME);
    let fingerprint = Regex::new(r#","fingerprint":"[0-9a-f]+""#).unwrap();
    let old = fingerprint
        .replace_all(&project.read("journal"), "")
        .into_owned();
    project.write("value.h", "#define VALUE 2");
    let ran = project.write("journal", &old).reported(RESUME);
    assert_eq!((ran.statuses(), replayed(&ran.text)), (vec![Fail, Pass], 1));
    project.write("b.cl", moody(&[Wrong]));
    let ran = project.write("journal", &old).reported(RESUME);
    assert_eq!((ran.statuses(), replayed(&ran.text)), (vec![Fail, Fail], 0));
}

#[test]
fn a_full_disk_does_not_turn_sound_cases_into_crashes() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good; 3])).reported(RESUME);
    // A limit on the size of files stands in for the disk. The driver writes files too, so the
    // limit is high, and empty lines fill the journal nearly up to it.
    let (limit, whole) = (8 << 20, project.read("journal"));
    let header = whole.lines().next().unwrap();
    for room in (50..whole.len() - header.len() - 50).step_by(170) {
        let padding = " ".repeat(limit - header.len() - room);
        project
            .write("journal", format!("{header}\n{padding}\n"))
            .shell(&format!(
                "trap '' XFSZ; prlimit --fsize={limit} kernlit {RESUME}"
            ))
            .expect(2, "cannot write the journal");
        project.reported(RESUME).expect(&[(Pass, ""); 3]);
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
fn a_damaged_journal_is_refused_and_left_alone() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good, Good]))
        .reported("run . --journal journal");
    let journal = project.read("journal");
    for (text, flags, words) in [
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
}

/// Entries without a fingerprint count only if this digest is the same.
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

#[test]
fn an_include_counts_however_it_is_reached() {
    let kernel = "#include \"v.h\"\nkernel void k(global int *o) { *o = VALUE; }";
    let wide = format!("\u{feff}{kernel}");
    let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let header = "[config]\nprogram_source_file: k.c\n[test]\narg_out: 0 buffer int[1] 1";
    let project = Project::new().with_variable("POCL_EXTRA_BUILD_FLAGS", "-Iinc");
    project
        .write("a.cl", test_file(header, ""))
        .write("k.c", wide);
    for (value, status) in [(1, Pass), (2, Fail)] {
        project.write("inc/v.h", format!("#define VALUE {value}"));
        project.reported(RESUME).expect(&[(status, "")]);
    }
}

#[test]
fn what_looks_like_the_start_of_a_comment_hides_no_include() {
    let kernel = "#include \"v.h\"\nkernel void k(global int *o) { *o = VALUE; }";
    let header = "[test]\narg_out: 0 buffer int[1] 1";
    for before in ["#warning see lib/*.h", "#if 0\ndon't /* x\n#endif"] {
        let project = Project::new();
        project.write("a.cl", test_file(header, &format!("{before}\n{kernel}")));
        for (value, status) in [(1, Pass), (2, Fail)] {
            project.write("v.h", format!("#define VALUE {value}"));
            assert_eq!(project.reported(RESUME).statuses(), [status]);
        }
    }
}

#[test]
fn a_result_is_not_kept_if_a_file_changed_while_the_run_went_on() {
    let project = project_with_an_include();
    project.write("0.cl", moody(&[Hang]));
    project.write("value.h", "#define VALUE 2");
    let line = format!("{RESUME} -j 1 --timeout 5s");
    let mut running = project
        .command(&line)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| project.path("journal").exists() && project.read("journal").contains("0.cl"));
    project.write("value.h", "#define VALUE 1");
    running.wait().unwrap();
    let resumed = project.write("value.h", "#define VALUE 2").reported(&line);
    assert_eq!(resumed.statuses(), [Timeout, Fail, Pass]);
}

#[test]
fn shards_differ_if_a_file_that_a_macro_includes_has_changed() {
    let project = project_with_an_include();
    let kernel = "#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(value)\n\
                  kernel void k(global int *o) { *o = VALUE; }";
    project.write("k.h", kernel);
    project.kernlit("run . --shard 1/2 --json 1.json");
    project.write("value.h", "#define VALUE 2");
    project.kernlit("run . --shard 2/2 --json 2.json");
    project
        .kernlit("report 1.json 2.json")
        .expect(2, "out of date");
}
