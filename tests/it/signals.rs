//! SIGTERM ends kernlit, and its reports are written, whatever it is waiting for.

use crate::support::Mood::{Good, Hang, Wrong};
use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

fn start(project: &Project, line: &str) -> Child {
    let mut command = project.command(line);
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    command.spawn().unwrap()
}

#[track_caller]
fn assert_ends_on_sigterm(mut child: Child) {
    assert!(signal("TERM", child.id()));
    wait_until(|| child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn while_it_reads_a_pipe_that_never_ends() {
    for flag in ["--baseline", "--skips", "--config"] {
        let project = Project::new();
        project.write("a.cl", moody(&[Good])).shell("mkfifo pipe");
        let child = start(&project, &format!("run a.cl --json r.json {flag} pipe"));
        // This returns once kernlit has the other end open.
        let _writer = std::fs::File::create(project.path("pipe")).unwrap();
        assert_ends_on_sigterm(child);
        assert_contains(&project.read("r.json"), "interrupted before any test ran");
    }
}

#[test]
fn while_it_writes_a_report_to_a_pipe_that_nobody_reads() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good])).shell("mkfifo pipe");
    let child = start(&project, "run a.cl --json pipe --junit r.xml");
    wait_until(|| project.path("r.xml").exists());
    assert_ends_on_sigterm(child);
    assert_contains(&project.read("r.xml"), r#"name="case 1""#);
}

#[test]
fn while_its_standard_output_is_stalled() {
    let project = Project::new();
    project.write("a.cl", moody(&[Wrong; 1000]));
    let child = start(&project, "run a.cl --json r.json --rounds 1");
    wait_until(|| project.path("r.json").exists());
    assert_ends_on_sigterm(child);
    let run = kernlit_reports::json::read(&project.read("r.json")).unwrap();
    assert_eq!(run.results.len(), 1000);
}

#[test]
fn in_a_first_pass_it_shows_its_progress_and_says_how_far_it_came() {
    for (command, loss) in [
        ("compare --against-options=-DOTHER", "nothing is compared"),
        ("run --bless", "nothing is blessed"),
    ] {
        let project = Project::new();
        let test = moody(&[Wrong, Hang]);
        project.write("a.cl", &test);
        let mut child = start(&project, &format!("{command} a.cl -j1 --json r.json"));
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "ran     a.cl::case 1"));
        assert_ends_on_sigterm(child);
        let words = format!("interrupted in the first run, after 1 of 2 cases, so {loss}");
        assert_contains(&project.read("r.json"), &words);
        assert_eq!(project.read("a.cl"), test);
    }
}
