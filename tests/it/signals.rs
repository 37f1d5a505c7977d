//! SIGTERM ends kernlit, and its reports are written, whatever it is waiting for.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;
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
