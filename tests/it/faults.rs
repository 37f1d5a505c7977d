//! One crash or hang never costs the rest of the run.

use crate::support::Mood::{Crash as Crashing, Good, Hang, Wrong};
use crate::support::*;
use kernlit::Status::{self, *};
use std::process::{Child, Stdio};
use std::time::Duration;

/// A short timeout for the cases that hang alone, so that a slow machine fails no other.
fn with_short_hangs(file: &str) -> String {
    file.replace(
        "arg_in: 1 buffer int[1] 1\n",
        "timeout: 1s\narg_in: 1 buffer int[1] 1\n",
    )
}

#[test]
fn a_crash_or_a_hang_names_its_phase_and_costs_one_case() {
    let project = Project::new();
    project.write(
        "a.cl",
        with_short_hangs(&moody(&[Good, Crashing, Good, Hang, Wrong])),
    );
    let ran = project.reported("run a.cl -j 1");
    ran.expect(&[
        (Pass, ""),
        (
            Crash,
            "SIGSEGV (a bad memory access) while running the kernel `moody`",
        ),
        (Pass, ""),
        (Timeout, "1s while running"),
        (Fail, ""),
    ]);
}

#[test]
fn a_compiler_that_crashes_or_hangs_costs_one_file() {
    let project = Project::new();
    let doubling: String = (1..60)
        .map(|n| format!("#define M{n} M{0} M{0}\n", n - 1))
        .collect();
    project.write(
        "a.cl",
        test_file(
            "[config]\nexpect_build_fail: true",
            "#pragma clang __debug crash",
        ),
    );
    project.write(
        "b.cl",
        test_file(
            "[config]\ntimeout: 1s\n[test]\n[test]",
            &format!("#define M0\n{doubling}M59"),
        ),
    );
    project.write("c.cl", moody(&[Good]));
    project.reported("run . -j 1").expect(&[
        (Crash, "while building"),
        (Timeout, "while building"),
        (Timeout, "while building"),
        (Pass, ""),
    ]);
}

#[test]
fn a_fault_that_only_a_used_worker_has_makes_the_case_flaky() {
    let project = Project::new().with_fault("clEnqueueNDRangeKernel", 2..=2, Fault::Crash);
    project.write("a.cl", moody(&[Mood::Good; 2]));
    let ran = project.reported("run . -j 1 --rounds 1");
    ran.expect(&[(Pass, ""), (Flaky, "a fresh worker did not repeat that")]);
    assert_contains(
        &ran.text,
        "passed in a fresh worker, after a crash: the worker died",
    );
}

#[test]
fn so_does_a_fault_in_one_trial_or_in_the_build_before_the_trials() {
    for function in ["clEnqueueNDRangeKernel", "clBuildProgram"] {
        let project = Project::new().with_fault(function, 2..=2, Fault::Crash);
        let varied = moody(&[Good; 2]).replacen("[test]", "[test]\nvary: n = 1 2", 1);
        project.write("a.cl", moody(&[Good])).write("b.cl", varied);
        let ran = project.reported("run . -j 1 --rounds 1");
        ran.expect(&[(Pass, ""), (Flaky, "after a crash"), (Pass, "")]);
    }
}

#[test]
fn the_console_shortens_huge_lines_and_the_json_keeps_them() {
    let (project, word) = (Project::new(), "w".repeat(100_000));
    project
        .write("a.cl", test_file("[test]", &format!("#error {word}end")))
        .write("b.cl", test_file(&format!("[test]\n{word}: 1"), STORE));
    let ran = project.reported("run .");
    ran.expect(&[(Fail, &word), (Error, "")]);
    assert_contains(&ran.text, "bytes cut ...] www");
    assert_contains(&ran.text, "wwwend");
    for text in [
        ran.text,
        project.kernlit("check .").text,
        project.kernlit("list .").text,
    ] {
        assert!(text.len() < 20_000, "{} bytes", text.len());
    }
}

#[test]
fn what_a_kernel_prints_is_capped() {
    let source = r#"kernel void k() { for (int i = 0; i < 5000; i++) printf("%0100d\n", i); }"#;
    let ran = Project::new().run("[test]\nexpect_stdout: absent", source, "");
    ran.expect(&[(Fail, &"0".repeat(100))]);
    assert!(ran.run.results[0].detail.len() < 20_000 && ran.junit.len() < 30_000);
}

#[test]
fn a_launch_that_prints_without_end_times_out_and_is_capped() {
    let project = Project::new().with_fault("clEnqueueNDRangeKernel", 1.., Fault::Babble);
    let ran = project.run("[test]\ntimeout: 3s", "kernel void k() {}", "");
    ran.expect(&[(Timeout, "the driver babbles")]);
    assert!(ran.run.results[0].detail.len() < 20_000 && ran.junit.len() < 30_000);
}

/// A run that has finished one case and hangs in the next.
fn hanging(project: &Project) -> Child {
    project.write("a.cl", moody(&[Good, Hang, Good]));
    let child = project
        .command("run a.cl -j 1 --json run.json --journal journal")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until(|| {
        std::fs::read_to_string(project.path("journal")).is_ok_and(|text| text.contains("case 2"))
    });
    child
}

#[test]
fn an_interrupted_run_reports_what_finished() {
    for name in ["INT", "TERM"] {
        let project = Project::new();
        let child = hanging(&project);
        assert!(signal(name, child.id()));
        Said::from(child.wait_with_output().unwrap())
            .expect(130, "INTERRUPTED: 1 result: 1 pass; 2 cases not run");
        assert_eq!(project.workers(), [0; 0]);
        project.kernlit("report run.json").expect(130, "1 pass");
        project
            .reported("run a.cl --journal journal --resume --timeout 2s")
            .expect(&[(Pass, ""), (Timeout, ""), (Pass, "")]);
    }
}

#[test]
fn no_worker_survives_a_killed_parent() {
    let project = Project::new();
    let mut child = hanging(&project);
    assert_eq!(project.workers().len(), 1);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| project.workers().is_empty());
    project
        .reported("run a.cl --journal journal --resume")
        .expect(&[(Pass, ""), (Crash, "in flight"), (Pass, "")]);
}

/// `KERNLIT_TEST_LOAD=20` makes it 2,000 good cases, 200 that crash and 20 that hang.
#[test]
fn under_load_each_case_gets_its_own_verdict() {
    let load: usize = std::env::var("KERNLIT_TEST_LOAD").map_or(1, |text| text.parse().unwrap());
    let mut moods = [
        vec![Good; 100 * load],
        vec![Crashing; 10 * load],
        vec![Hang; load],
    ]
    .concat();
    for (at, other) in numbers(1, moods.len() as u64).take(moods.len()).enumerate() {
        moods.swap(at, other as usize);
    }
    let project = Project::new();
    let temporary = project.aside("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let project = project.with_variable("TMPDIR", &temporary);
    for (number, of_file) in moods.chunks(37).enumerate() {
        project.write(
            &format!("{number:03}.cl"),
            with_short_hangs(&moody(of_file)),
        );
    }
    let wanted: Vec<Status> = moods
        .iter()
        .map(|mood| [Pass, Timeout, Crash][*mood as usize])
        .collect();
    for jobs in [1, 8] {
        assert_eq!(
            project.reported(&format!("run . -j {jobs}")).statuses(),
            wanted
        );
        assert_eq!(project.workers(), [0; 0]);
        assert_eq!(
            [temporary.clone(), project.path("")].map(|folder| folder.read_dir().unwrap().count()),
            [0, moods.len().div_ceil(37)]
        );
    }
}

#[test]
fn workers_killed_from_outside_lose_no_result() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good; 3000]));
    let child = project
        .command("run a.cl -j 2")
        .stdout(std::fs::File::create(project.aside("out")).unwrap())
        .spawn();
    let mut child = child.unwrap();
    let mut kills = 0;
    for pause in numbers(2, 300).take(8) {
        wait_until(|| !project.workers().is_empty() || child.try_wait().unwrap().is_some());
        std::thread::sleep(Duration::from_millis(pause));
        if let Some(&worker) = project.workers().first() {
            kills += usize::from(signal("KILL", worker));
        }
    }
    assert!(child.wait().unwrap().success() && kills > 0);
    assert!(
        std::fs::read_to_string(project.aside("out"))
            .unwrap()
            .ends_with("OK: 3000 results: 3000 pass\n")
    );
}
