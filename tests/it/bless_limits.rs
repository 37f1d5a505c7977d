//! What `--bless` leaves as it is. Each refusal has a twin that is blessed.

use crate::support::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

const FIVE: [u8; 4] = [5, 0, 0, 0];
const ONE: [u8; 4] = [1, 0, 0, 0];

/// A case whose kernel stores 1.
fn case(name: &str, expected: &str) -> String {
    format!(
        "[test]\nname: {name}\narg_in: at long 0\narg_in: value int 1\n\
         arg_out: out buffer int[1] {expected}\n"
    )
}

fn expecting(expected: &str) -> String {
    test_file(&case("t", expected), STORE)
}

/// Blesses, and asserts that `file` stays as it is, for a reason that holds `words`.
#[track_caller]
fn assert_kept(project: &Project, arguments: &str, file: &str, words: &str) {
    let before = fs::read(project.path(file)).unwrap();
    let said = project.kernlit(&format!("run --bless {arguments}")).text;
    let is_reason = |line: &str| line.starts_with("not blessed") && line.contains(words);
    assert!(said.lines().any(is_reason), "wanted `{words}` in:\n{said}");
    assert_eq!(fs::read(project.path(file)).unwrap(), before);
}

#[track_caller]
fn assert_blessed(project: &Project, arguments: &str, file: &str, bytes: impl AsRef<[u8]>) {
    project
        .kernlit(&format!("run --bless {arguments}"))
        .expect(0, "blessed");
    assert_eq!(fs::read(project.path(file)).unwrap(), bytes.as_ref());
}

#[test]
fn a_known_failure_keeps_its_expectation() {
    let project = Project::new();
    project
        .write("a.cl", expecting("2"))
        .write("fail.csv", "a.cl::t,Fail\n")
        .write("crash.csv", "a.cl::t,Crash\n")
        .write("missing.csv", "a.cl::t,Missing\n")
        .write("flakes.txt", "a.cl::t\n")
        .write("known.toml", "[[override]]\nexpect = 'fail'");
    for flags in [
        "--baseline fail.csv",
        "--baseline crash.csv",
        "--baseline missing.csv",
        "--config known.toml",
    ] {
        assert_kept(&project, &format!("a.cl {flags}"), "a.cl", "known failure");
    }
    assert_kept(&project, "a.cl --flakes flakes.txt", "a.cl", "flaky");
    assert_blessed(&project, "a.cl", "a.cl", expecting("1"));
}

#[test]
fn a_shared_expectation_changes_only_if_all_of_its_cases_agree() {
    let project = Project::new();
    let shared = "file d.bin";
    let with_second = |more: &str| {
        let header = case("t", shared) + &case("other", shared) + more;
        test_file(&header, STORE)
    };
    project
        .write("d.bin", FIVE)
        .write("a.cl", with_second("expect_test_fail: true"));
    assert_kept(&project, "a.cl", "d.bin", "expect_test_fail");
    project.write("a.cl", with_second(""));
    let words = "case 2 of a.cl expects d.bin too";
    assert_kept(&project, "a.cl --exclude other", "d.bin", words);
    project
        .write("b.cl", expecting(shared))
        .write("known.csv", "b.cl::t,Fail\n");
    assert_kept(&project, "a.cl", "d.bin", "b.cl expects d.bin too");
    assert_kept(&project, ". --baseline known.csv", "d.bin", "known failure");
    project.write("skips", "b.cl");
    assert_kept(&project, ". --skips skips", "d.bin", "it was skipped");
    assert_blessed(&project, ".", "d.bin", ONE);
}

#[test]
fn the_input_of_any_test_is_kept_however_its_path_is_spelt() {
    let project = Project::new();
    let reader = |path: &str| {
        let header = format!(
            "[test]\narg_in: at long -1000\narg_in: value int 0\n\
             arg_in: out buffer int[1] file {path}\narg_out: out buffer int[1] unchanged"
        );
        test_file(&header, STORE)
    };
    project
        .write("own/a.cl", expecting("file d.bin"))
        .write("own/d.bin", FIVE)
        .write("tests/cl/b.cl", reader("link.bin"));
    symlink("../../own/d.bin", project.path("tests/cl/link.bin")).unwrap();
    assert_kept(&project, "own", "own/d.bin", "input too, of tests/cl/b.cl");

    fs::remove_file(project.path("tests/cl/b.cl")).unwrap();
    project.write("own/c.cl", reader("./d.bin"));
    assert_kept(&project, "own/a.cl", "own/d.bin", "input too, of own/c.cl");

    fs::remove_file(project.path("own/c.cl")).unwrap();
    assert_blessed(&project, "own", "own/d.bin", ONE);
}

#[test]
fn a_file_that_cannot_be_read_as_expected_is_kept() {
    let project = Project::new();
    let doubles = crate::data::npy("<f8", false, "(1,)", &42f64.to_le_bytes());
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 132\n";
    for (file, bytes, words) in [
        ("double.npy", &doubles[..], "'<f8'"),
        ("pointer.npy", pointer, "Git LFS"),
        ("pointer.bin", pointer, "Git LFS"),
        ("long.bin", &[5; 8], "8 bytes"),
        ("long.csv", b"42\r\n43\r\n", "2 numbers"),
    ] {
        project
            .write(file, bytes)
            .write("a.cl", expecting(&format!("file {file}")));
        assert_kept(&project, "a.cl", file, words);
    }
    project.write("long.csv", "answer\r\n42\r\n");
    assert_blessed(&project, "a.cl", "long.csv", "answer\r\n1\r\n");
}

#[test]
fn a_read_only_file_is_kept() {
    let project = Project::new();
    project
        .write("list.cl", expecting("2"))
        .write("file.cl", expecting("file d.bin"))
        .write("d.bin", FIVE);
    for (test, file, blessed) in [
        ("list.cl", "list.cl", expecting("1").as_bytes()),
        ("file.cl", "d.bin", &ONE),
    ] {
        let set_mode = |mode| {
            fs::set_permissions(project.path(file), fs::Permissions::from_mode(mode)).unwrap();
        };
        set_mode(0o444);
        assert_kept(&project, test, file, "is read-only");
        set_mode(0o644);
        assert_blessed(&project, test, file, blessed);
    }
}

#[test]
fn the_lines_that_blessing_names_are_those_of_the_file_as_it_is_written() {
    let case = "[test]\nglobal_size: 200\narg_out: 0 buffer int[200] ?\n";
    let source = "kernel void k(global int *o) { o[get_global_id(0)] = 1000 + get_global_id(0); }";
    let project = Project::new();
    let ran = project.run(&case.repeat(3), source, "--bless");
    let text = project.read("a.cl");
    let outputs = (1..)
        .zip(text.lines())
        .filter(|(_, line)| line.starts_with("arg_out"));
    let lines = Vec::from_iter(outputs.map(|(number, _)| number));
    assert!(lines.len() == 3 && lines[2] > 20, "{text}");
    for line in lines {
        assert_contains(&ran.text, &format!("a.cl:{line}: wrote 200"));
    }
}

#[test]
fn a_forgotten_variable_blesses_nothing() {
    let project = Project::new().with_variable("KERNLIT_GWS", "1");
    project.write("a.cl", expecting("2"));
    let said = project.kernlit("run --bless a.cl");
    said.expect(2, "unset that variable");
    assert_eq!(project.read("a.cl"), expecting("2"));
}

#[test]
fn values_that_a_check_refuses_are_not_written() {
    let project = Project::new();
    let checked = |expected: &str, least: u32| {
        let header = case("t", expected) + &format!("check: final(out)[0] >= {least}\n");
        test_file(&header, STORE)
    };
    project.write("a.cl", checked("?", 2));
    assert_kept(&project, "a.cl", "a.cl", "a `check` of its case fails");
    project
        .write("a.cl", checked("file d.bin", 2))
        .write("d.bin", FIVE);
    assert_kept(&project, "a.cl", "d.bin", "a `check` of its case fails");
    project.write("a.cl", checked("?", 1));
    assert_blessed(&project, "a.cl", "a.cl", checked("1", 1));
}

#[test]
fn a_draft_that_a_killed_blessing_left_is_removed_by_the_next() {
    let project = Project::new();
    let draft = "data/.kernlit-draft-Ab12Cd";
    project
        .write("a.cl", expecting("file data/d.bin"))
        .write(draft, ONE);
    assert_blessed(&project, "a.cl", "data/d.bin", ONE);
    assert!(!project.path(draft).exists());
}
