//! `kernlit run --watch`.

use crate::support::Mood::{Crash, Good, Wrong};
use crate::support::*;
use std::fs::{self, File};
use std::process::Child;

const END_OF_RUN: &str = "watching for changes";

/// A command that is watching. It is ended when this is dropped.
struct Watching<'a> {
    project: &'a Project,
    child: Child,
    /// How much of its output has been returned.
    taken: usize,
}

impl<'a> Watching<'a> {
    fn start(project: &'a Project, flags: &str) -> Self {
        let log = File::create(project.aside("log")).unwrap();
        let mut command = project.command(&format!("run --watch -j 1 {flags}"));
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let child = command.spawn().unwrap();
        Watching {
            project,
            child,
            taken: 0,
        }
    }

    /// Waits for `words`, and gives all that was printed since the last call, up to them.
    fn until(&mut self, words: &str) -> String {
        let unread = || {
            fs::read_to_string(self.project.aside("log"))
                .unwrap()
                .split_off(self.taken)
        };
        wait_until(|| unread().contains(words));
        let mut text = unread();
        text.truncate(text.find(words).unwrap() + words.len());
        self.taken += text.len();
        text
    }

    /// Saves a file in one step, so that no slow machine sees half of it.
    fn save(&self, name: &str, contents: &str) {
        fs::write(self.project.aside("draft"), contents).unwrap();
        fs::rename(self.project.aside("draft"), self.project.path(name)).unwrap();
    }

    /// The next run must print each of `wanted`.
    #[track_caller]
    fn expect(&mut self, wanted: &[&str]) -> String {
        let text = self.until(END_OF_RUN);
        for words in wanted {
            assert_contains(&text, words);
        }
        text
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn assert_only_what_a_file_affects_runs_again(project: &Project) {
    let including = test_file(
        "[test]\narg_out: 0 buffer int[1] file ../../data/out.txt",
        "#include \"../../src/k.cl\"",
    );
    project
        .write(
            "src/k.cl",
            "#include \"value.h\"\nkernel void k(global int *o) { *o = VALUE; }",
        )
        .write("src/value.h", "#define VALUE 1")
        .write("data/out.txt", "1")
        .write("tests/cl/a.cl", including)
        .write("tests/cl/b.cl", moody(&[Good, Good]));
    let mut watch = Watching::start(project, "");
    watch.expect(&["OK: 3 results"]);
    let workers = project.workers();

    watch.save("src/value.h", "#define VALUE 2");
    watch.expect(&["expected 1, got 2", "FAILED: 1 result"]);
    watch.save("tests/cl/b.cl", &moody(&[Good]));
    watch.expect(&[
        "pass    tests/cl/b.cl",
        "OK: 1 result",
        "still failing: tests/cl/a.cl",
    ]);
    watch.save("data/out.txt", "2");
    let text = watch.expect(&["pass    tests/cl/a.cl", "OK: 1 result"]);
    assert!(!text.contains("still failing"), "{text}");
    assert_eq!((workers.len(), project.workers()), (1, workers));

    assert!(signal("INT", watch.child.id()));
    assert_eq!(watch.child.wait().unwrap().code(), Some(130));
    wait_until(|| project.workers().is_empty());
}

#[test]
fn a_saved_file_runs_only_what_it_affects_in_the_same_worker() {
    assert_only_what_a_file_affects_runs_again(&Project::new());
}

#[test]
fn intel_s_compiler_sees_a_changed_header_in_the_same_worker(intel: Intel) {
    assert_only_what_a_file_affects_runs_again(&Project::on(&[&intel]));
}

#[test]
fn new_tests_and_files_that_were_missing_are_noticed() {
    let project = Project::new();
    let source = "#include \"made.h\"\nkernel void k(global int *o) { *o = VALUE; }";
    project
        .write(
            "tests/cl/a.cl",
            test_file("[test]\narg_out: 0 buffer int[1] 1", source),
        )
        .write("tests/cl/sub/plain.cl", STORE)
        .write("made/other.h", "");
    let mut watch = Watching::start(&project, "-I made");
    watch.expect(&["made.h", "FAILED"]);
    watch.save("made/made.h", "#define VALUE 1");
    watch.expect(&["OK: 1 result"]);
    watch.save("tests/cl/sub/new.cl", &moody(&[Crash, Good]));
    watch.expect(&["crash   tests/cl/sub/new.cl", "FAILED: 2 results"]);
    watch.save("tests/cl/sub/plain.cl", &moody(&[Crash]));
    watch.expect(&["FAILED: 1 result", "still failing: tests/cl/sub/new.cl"]);
    watch.save("tests/cl/sub/new.cl", "/*!\n[test]\nglobal_sise: 1\n!*/");
    watch.expect(&["did you mean `global_size`?"]);
}

#[test]
fn a_changed_configuration_runs_everything_and_a_broken_one_is_waited_out() {
    let project = Project::new();
    project
        .write("tests/cl/a.cl", moody(&[Wrong]))
        .write("tests/cl/b.cl", moody(&[Good]));
    let mut watch = Watching::start(&project, "");
    watch.expect(&["FAILED: 2 results"]);
    watch.save("kernlit.toml", "[rnu]");
    watch.until("unknown key `rnu`");
    watch.save(
        "kernlit.toml",
        "[run]\nbaseline = 'known.csv'\njunit = 'junit.xml'",
    );
    watch.until("known.csv");
    watch.save("known.csv", "tests/cl/a.cl::case 1,Fail");
    watch.expect(&["OK: 2 results"]);
    // The baseline's line is for a test that does not run now, which is no reason to warn.
    watch.save("tests/cl/b.cl", &(moody(&[Good]) + "// edited"));
    let text = watch.expect(&["OK: 1 result"]);
    assert!(
        !text.contains("warning") && !project.path("junit.xml").exists(),
        "{text}"
    );
    project
        .kernlit("run --watch --junit a.xml")
        .expect(2, "cannot be used with");
}

#[test]
fn what_a_failure_kept_from_running_runs_after_the_next_change() {
    let project = Project::new();
    project
        .write("tests/cl/a.cl", moody(&[Wrong]))
        .write("tests/cl/b.cl", moody(&[Good]));
    let mut watch = Watching::start(&project, "--fail-fast");
    watch.expect(&["FAILED"]);
    watch.save("tests/cl/a.cl", &moody(&[Good]));
    watch.expect(&["OK: 2 results"]);
}

#[test]
fn a_test_whose_include_a_macro_names_runs_after_every_change() {
    let project = Project::new();
    let source = "#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n#include PATH(ways/WAY.h)\n\
                  kernel void k(global int *o) { *o = VALUE; }";
    let header = "[config]\nbuild_options: -DWAY=fast\n[test]\narg_out: 0 buffer int[1] 1";
    project
        .write("tests/cl/a/a.cl", test_file(header, source))
        .write("tests/cl/a/ways/fast.h", "#define VALUE 1")
        .write("tests/cl/b.cl", moody(&[Good]));
    let mut watch = Watching::start(&project, "");
    watch.expect(&["OK: 2 results", "after every change: tests/cl/a/a.cl"]);
    watch.save("tests/cl/a/ways/fast.h", "#define VALUE 2");
    watch.save("tests/cl/b.cl", &(moody(&[Good]) + "// edited"));
    watch.expect(&["expected 1, got 2", "FAILED: 2 results"]);
}
