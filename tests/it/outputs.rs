//! No output costs the user a file.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// The bytes of each file of the project.
fn snapshot(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(project.path("")).into_iter();
    let paths = paths.map(|entry| entry.unwrap().into_path());
    paths
        .filter_map(|it| Some((it.clone(), fs::read(it).ok()?)))
        .collect()
}

#[test]
fn no_output_replaces_an_input_however_its_path_is_spelt() {
    let project = Project::new();
    let header = "[test]\narg_out: 0 buffer int[1] file one.bin";
    project
        .write("kernlit.toml", "run.paths = ['t']\nrun.flakes = 'flaky'")
        .write("flaky", "# none")
        .write("t/two.csv", "2")
        .write("other.toml", "")
        .write("t/a.cl", moody(&[Good]))
        .write("t/uses.cl", test_file(header, "#include \"k.h\""))
        .write("t/k.h", "kernel void k(global int *o) { *o = 1; }")
        .write("t/one.bin", [1, 0, 0, 0])
        .write("named.txt", moody(&[Good]))
        .write("known.csv", "")
        .write("list", "")
        .shell(
            "ln -s t/a.cl link; ln known.csv hard; ln -s t folder
            kernlit run --json a.json --journal journal; cp a.json b.json
            kernlit run --shard 1/1 --json shard.json
            iconv -t utf-16 a.json > wide.json",
        )
        .expect(0, "");
    let typo = "[test]\nglbal_size: 1\narg_in: 0 buffer int[1] file two.csv";
    project.write("t/typo.cl", test_file(typo, STORE));
    let before = snapshot(&project);
    for (line, words) in [
        ("run --junit link", "name of a test"),
        ("run --journal t/a.cl", "name of a test"),
        ("run named.txt --html ./named.txt", "is the test named.txt"),
        ("run t/a.cl --json folder/k.h", "t/uses.cl uses it"),
        ("run --write-baseline t/one.bin", "t/uses.cl uses it"),
        ("run --json kernlit.toml", "the configuration"),
        (
            "run --config other.toml --json t/../other.toml",
            "the configuration",
        ),
        ("run --baseline known.csv --json hard", "the baseline"),
        (
            "run --baseline known.csv --journal known.csv",
            "the baseline",
        ),
        ("run --skips list --write-baseline list", "a list of skips"),
        (
            "run --flakes list --junit absent/../list",
            "a list of flakes",
        ),
        ("run --baseline a.json --json a.json", "a.json:1"),
        ("run --json journal", "the results of a run"),
        ("report --junit a.json b.json", "the results of a run"),
        ("report --html wide.json b.json", "the results of a run"),
        (
            "report --write-baseline a.json b.json",
            "the results of a run",
        ),
        ("report --json shard.json b.json", "the results of a run"),
        ("report --json a.json b.json", "the results of a run"),
        ("report --json a.json", "RUN.json"),
        ("devices --json a.json", "the results of a run"),
        ("report a.json --junit flaky", "a list of flakes"),
        ("run t/a.cl --json t/two.csv", "t/typo.cl uses it"),
        ("report a.json --json ./a.json", "a run to merge"),
        ("report a.json --json a.json --oops", "--oops"),
        ("report a.json --junit t/k.h", "t/uses.cl uses it"),
        ("devices --json t/a.cl", "name of a test"),
        (
            "devices --config other.toml --json other.toml",
            "the configuration",
        ),
        ("run --oops --json t/k.h --junit a.json", "--oops"),
    ] {
        project.kernlit(line).expect(2, words);
        assert!(snapshot(&project) == before, "{line} changed a file");
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    for flags in ["--junit new/../out", "--html link", "--journal ./out"] {
        project
            .shell(&format!(
                "rm -f out; ln -sf out link; kernlit run a.cl --json out {flags}"
            ))
            .expect(2, "two outputs");
    }
    project
        .kernlit("run a.cl --json /dev/null --junit /dev/null")
        .expect(0, "1 pass");
}

#[test]
fn a_baseline_that_is_read_and_written_keeps_the_lines_of_other_tests() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Wrong]))
        .write("known.csv", "# why\nb.cl::case 1,Fail\n")
        .kernlit("run a.cl --baseline known.csv --write-baseline ./known.csv");
    let updated = "# why\nb.cl::case 1,Fail\na.cl::case 1,Fail\n";
    assert_eq!(project.read("known.csv"), updated);
}

#[test]
fn a_link_a_pipe_and_an_open_stream_are_written_through() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    // `out` and `three` stand in for the links in /dev, which a faulty build might replace.
    let script = "ln -s /proc/self/fd/1 out; ln -s /proc/self/fd/3 three; ln -s new/file link
        mkfifo pipe; cat pipe > piped &
        (echo before; kernlit run a.cl --json out; echo after) > log
        echo before > third; kernlit run a.cl --json three --junit link --html pipe 3>> third
        wait; test -L out && test -L link && test -p pipe";
    project.shell(script).expect(0, "");
    let log = project.read("log");
    assert!(
        log.starts_with("before") && log.ends_with("after\n"),
        "{log}"
    );
    assert_contains(&log, r#""status": "pass""#);
    assert!(project.read("third").starts_with("before\n{"));
    assert_contains(&project.read("new/file"), "<testsuites");
    assert_contains(&project.read("piped"), "</html>");
}

#[test]
fn a_test_s_data_is_spared_outside_a_project_too() {
    let project = Project::new();
    let header = "[test]\narg_out: 0 buffer int[1] file e.csv";
    project
        .write("a.cl", moody(&[Good]))
        .write("b.cl", test_file(header, STORE))
        .write("e.csv", "1")
        .kernlit("run a.cl --junit e.csv")
        .expect(2, "b.cl uses it");
}

#[test]
fn a_merge_replaces_an_earlier_merge_and_updates_the_configured_baseline() {
    let project = Project::new();
    project
        .write("kernlit.toml", "run.baseline = 'known.csv'")
        .write("a.cl", moody(&[Wrong]))
        .write("known.csv", "# why\nb.cl::case 1,Fail\n")
        .kernlit("run a.cl --json a.json");
    for _ in 0..2 {
        let merge = "report a.json --json all.json --write-baseline known.csv";
        project.kernlit(merge).expect(1, "1 fail");
    }
    let updated = "# why\nb.cl::case 1,Fail\na.cl::case 1,Fail\n";
    assert_eq!(project.read("known.csv"), updated);
}

#[test]
fn every_report_that_a_wrong_command_line_names_gets_the_error() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    for line in ["--oops run a.cl --junit j", "run --junit j --junit k"] {
        project.kernlit("run a.cl --junit j").expect(0, "");
        project.kernlit(line).expect(2, "");
        assert_contains(&project.read("j"), "<error");
    }
}
