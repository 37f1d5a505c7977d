//! `-v` and `KERNLIT_LOG`.

use crate::support::Mood::*;
use crate::support::*;
use kernlit::Status;

/// Standard output, and each line of the log without its time.
fn output_and_log(project: &Project, line: &str) -> (String, Vec<String>) {
    let output = project.command(line).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let without_time = |line: &str| line.split_once("] ").unwrap().1.to_owned();
    let log = stderr
        .lines()
        .filter(|line| !line.starts_with(OFFER_OF_TRIAGE));
    (stdout, log.map(without_time).collect())
}

#[test]
fn the_log_shows_each_worker_s_life_each_build_and_each_launch_in_order() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good, Crash]));
    let (_, log) = output_and_log(&project, "run a.cl -v -j 1 --rounds 1 -DSEEN=1");
    let mut lines = log.iter();
    for words in [
        ": starts",
        ": opens ",
        ": builds a.cl",
        "-DSEEN=1",
        ": takes a.cl::case 1",
        ": launches `moody`: global size 1, local size 1",
        ": takes a.cl::case 2",
        ": died of SIGSEGV",
        "so a fresh worker tries this one",
        ": ends",
        ": starts",
        ": takes a.cl::case 2",
        ": died of SIGSEGV",
        ": ends",
    ] {
        assert!(lines.any(|line| line.contains(words)), "{words}: {log:#?}");
    }
}

#[test]
fn the_variable_turns_it_on_unless_it_says_no_and_standard_output_stays_the_same() {
    let logged = |value: &str| {
        let project = Project::new().with_variable("KERNLIT_LOG", value);
        project.write("a.cl", moody(&[Good]));
        output_and_log(&project, "run a.cl")
    };
    let (plain, _) = logged("");
    for (value, is_on) in [
        ("", false),
        ("0", false),
        ("Off", false),
        ("1", true),
        ("debug", true),
    ] {
        let (stdout, log) = logged(value);
        assert_eq!((stdout, !log.is_empty()), (plain.clone(), is_on), "{value}");
    }
}

#[test]
fn the_flag_may_stand_anywhere_and_twice() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    for line in [
        "-v run a.cl",
        "run -vv a.cl",
        "piglit a.cl -v",
        "piglit -v a.cl -version 1.2",
    ] {
        project.kernlit(line).expect(0, "launches `moody`");
    }
    project
        .kernlit("run -v --sanitize a.cl")
        .expect(0, "launches the instrumented `moody`");
}

#[test]
fn the_log_is_no_part_of_a_result_and_holds_no_control_character() {
    let project = Project::new();
    let text = moody(&[Wrong]).replace("[test]", "[test]\nname: red");
    project.write("\u{1b}[31m.cl", text);
    let ran = project.reported("run . -v");
    ran.expect(&[(Status::Fail, "expected 2, got 1")]);
    assert!(!ran.run.results[0].detail.contains("launches"));
    assert_contains(&ran.text, "[31m.cl::red");
    assert!(!ran.text.contains('\u{1b}'));
}
