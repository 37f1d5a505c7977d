//! Baselines, lists, overrides and retries.

use crate::support::Mood::{Crash as Crashing, Good, Hang, Wrong};
use crate::support::*;
use kernlit::Status::*;

#[test]
fn a_written_baseline_makes_the_same_run_green_and_any_change_red() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good, Wrong, Crashing]))
        .reported("run . --write-baseline known.csv");
    assert_eq!(
        project.read("known.csv"),
        "a.cl::case 2,Fail\na.cl::case 3,Crash\n"
    );
    project
        .reported("run . --baseline known.csv --write-baseline known.csv")
        .expect(&[(Pass, ""), (Xfail, "expected 2, got 1"), (Xfail, "SIGSEGV")]);
    project
        .write("a.cl", moody(&[Good, Crashing, Good]))
        .reported("run . --baseline known.csv")
        .expect(&[
            (Pass, ""),
            (Crash, "`fail` is expected"),
            (Xpass, "it passed"),
        ]);
}

#[test]
fn lists_skip_without_running_and_forgive_flakes() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Hang, Wrong, Good, Wrong]))
        .write("skips", "# hangs\r\ncase 1$\r\n")
        .write("flakes", "case [23]");
    project
        .reported("run . --skips skips --flakes flakes")
        .expect(&[
            (Skip, "skips:2"),
            (Flaky, "expected 2, got 1"),
            (Pass, ""),
            (Fail, ""),
        ]);
}

#[test]
fn a_malformed_list_gives_its_line_and_changes_no_file() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good]))
        .write("bad", "a,Fail\n(,Wrong\n")
        .write("run.json", "old");
    for flag in ["--baseline", "--skips", "--flakes"] {
        project
            .kernlit(&format!(
                "run . {flag} bad --write-baseline bad --json run.json"
            ))
            .expect(2, "bad:2:");
    }
    assert_eq!(
        [project.read("bad"), project.read("run.json")],
        ["a,Fail\n(,Wrong\n", "old"]
    );
}

#[test]
fn overrides_apply_by_device_and_test_and_a_stale_one_draws_a_warning() {
    let project = Project::new();
    let entries = [
        "tests = 'case [12]'\nexpect = 'fail'\nreason = 'a known bug'",
        "tests = 'case 3'\nexpect = 'skip'\non = { vendor = 'The pocl*' }",
        "tests = 'case 4'\ntimeout = '1s'",
        "expect = 'skip'\non = { vendor = 'NVIDIA*' }",
        "tests = 'renamed'\nexpect = 'flaky'",
    ];
    project
        .write(
            "kernlit.toml",
            entries
                .map(|entry| format!("[[override]]\n{entry}\n"))
                .concat(),
        )
        .write("a.cl", moody(&[Wrong, Good, Wrong, Hang]));
    let full = project.reported("run .");
    full.expect(&[
        (Xfail, "a known bug"),
        (Xpass, "a known bug"),
        (Skip, "override"),
        (Timeout, "1s"),
    ]);
    assert_eq!(
        full.run.warnings,
        ["[[override]] 5 matches no test: tests = 'renamed'"]
    );
    assert_eq!(project.reported("run . --filter 1").run.warnings, [""; 0]);
}

#[test]
fn a_retry_runs_in_a_fresh_worker_and_keeps_the_first_failure() {
    const CL_INVALID_WORK_ITEM_SIZE: i32 = -55;
    let refusal = Fault::Refuse(CL_INVALID_WORK_ITEM_SIZE);
    let project = Project::new().with_fault("clEnqueueNDRangeKernel", 2..=2, refusal);
    project.write("a.cl", moody(&[Good, Good, Wrong]));
    let ran = project.reported("run . -j 1 --rounds 1 --retries 2 --timings");
    ran.expect(&[
        (Pass, ""),
        (Flaky, "passed on retry 1, after a fail: the driver refused"),
        (Fail, "expected 2, got 1"),
    ]);
    assert_eq!(ran.workers_started(), 4);
}

#[test]
fn a_line_for_one_case_does_not_forgive_another_that_is_named_like_its_size() {
    let project = Project::new();
    let case = |keys: &str| {
        format!("[test]\n{keys}\narg_in: 1 long 0\narg_in: 2 int 1\narg_out: 0 buffer int[1] 2\n")
    };
    let header = case("name: x\nlocal_size: sweep 2") + &case("name: x [local=3]");
    project.write("known.csv", "a.cl::x,Fail\n");
    project
        .run(&header, STORE, "--baseline known.csv")
        .expect(&[(Xfail, "the baseline"), (Fail, "expected 2, got 1")]);
}

const IN_PIGLIT: &str = "tests/cl/program/execute/Moody.cl";

/// A project with one file in a folder of piglit's. Its first case is called `1D, First`.
fn in_piglit(moods: &[Mood]) -> Project {
    let project = Project::new();
    let test = moody(moods).replacen("[test]", "[test]\nname: 1D, First", 1);
    project.write(IN_PIGLIT, test);
    project
}

#[test]
fn piglit_s_names_match_and_its_line_for_a_file_forgives_no_subtest() {
    let project = in_piglit(&[Wrong, Good, Wrong]);
    let known = "api@other,Fail\nprogram@execute@moody,Fail\nprogram@execute@moody@1D- First,Fail";
    let ran = project
        .write("known", known)
        .reported("run --baseline known");
    ran.expect(&[(Xfail, "the baseline"), (Pass, ""), (Fail, "")]);
    assert_eq!(
        ran.run.warnings,
        ["no test matches 1 line of the baseline: `api@other`"]
    );
    project.write("list", "program@execute@moody@1D- First");
    let statuses = |flags: &str| project.reported(&format!("run {flags}")).statuses();
    assert_eq!(statuses("--flakes list"), [Flaky, Pass, Fail]);
    project.write("list", "^program@execute@moody$");
    assert_eq!(statuses("--flakes list"), [Fail, Pass, Fail]);
    assert_eq!(statuses("--skips list"), [Skip; 3]);
}

#[test]
fn piglit_s_line_for_a_file_expects_a_crash_or_a_failed_build_until_it_is_mended() {
    let project = in_piglit(&[Good, Crashing]);
    let statuses = |flags: &str| {
        let ran = project.reported(&format!("run --baseline known {flags}"));
        ran.statuses()
    };
    project.write("known", "program@execute@moody,Crash");
    assert_eq!(statuses(""), [Pass, Xfail]);
    assert_eq!(statuses("--filter First"), [Pass]);
    project.write("skips", "case 2");
    assert_eq!(statuses("--skips skips"), [Pass, Skip]);

    let good = moody(&[Good, Good]);
    project.write("known", "program@execute@moody,Fail");
    project.write(IN_PIGLIT, format!("{good}no C"));
    assert_eq!(statuses(""), [Xfail, Xfail]);
    project.write(IN_PIGLIT, good);
    assert_eq!(statuses(""), [Xpass, Pass]);
}

#[test]
fn a_line_that_is_an_id_means_only_that_test_whatever_is_selected() {
    let project = Project::new();
    let file = |config: &str, names: &[&str]| {
        let arguments = "arg_in: 1 long 0\narg_in: 2 int 1\narg_out: 0 buffer int[1] 1";
        let cases = names
            .iter()
            .map(|name| format!("[test]\nname: {name}\n{arguments}\n"));
        test_file(
            &format!("[config]\n{config}\n{}", cases.collect::<String>()),
            STORE,
        )
    };
    let matrix = "matrix: T = int float 'long long'";
    let ids = [
        "a.cl::f(x",
        "a.cl::x|y",
        "a.cl::one",
        "m.cl::sum [T=float]",
        "m.cl::sum [T=long long]",
    ];
    project
        .write("a.cl", file("", &["f(x", "x|y", "y", "one", "one more"]))
        .write("m.cl", file(matrix, &["sum", "sum large"]))
        .write("list", format!("{}\nm.cl::sum [T=long]", ids.join("\n")));
    let ran = project.reported("run . --skips list");
    let skipped = ran.run.results.iter().filter(|it| it.status == Skip);
    assert_eq!(Vec::from_iter(skipped.map(|it| &it.id)), ids);
    assert_eq!(
        ran.run.warnings,
        ["no test matches 1 line of the skips: `m.cl::sum [T=long]` (list:6)"]
    );
    let filtered = project.reported("run . --skips list --filter more");
    assert_eq!(
        (filtered.statuses(), filtered.run.warnings),
        (vec![Pass], vec![])
    );
}

#[test]
fn a_line_in_the_form_of_an_id_covers_its_own_tests_and_no_longer_name() {
    let project = Project::new();
    let named = |name| moody(&[Wrong]).replace("[test]", &format!("[test]\nname: {name}"));
    let matrix = named("sum").replace("[test]", "[config]\nmatrix: A = 1 2\nmatrix: B = 3\n[test]");
    project
        .write("at.cl", named("f 20"))
        .write("m.cl", matrix)
        .write("t.cl", named("case 10"));
    for (line, covered) in [
        ("t.cl::case 1", vec![]),
        ("at.cl::f (2)", vec![]),
        ("m.cl::su", vec![]),
        ("t.cl", vec![3]),
        ("m.cl::sum", vec![1, 2]),
        ("m.cl::sum [A=2]", vec![2]),
        ("t.cl::case 1.*", vec![3]),
        ("t.cl::", vec![0, 3]),
    ] {
        project.write("list", line);
        for flag in ["--skips", "--flakes"] {
            let run = project.reported(&format!("run . {flag} list")).run;
            let found = (0..4).filter(|&place| run.results[place].status != Fail);
            assert_eq!(Vec::from_iter(found), covered, "{flag} {line}");
            assert_eq!(
                run.warnings.len(),
                usize::from(covered.is_empty()),
                "{line}"
            );
        }
    }
}

#[test]
fn lines_that_match_nothing_are_named_briefly_and_only_if_the_run_can_tell() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good]))
        .write("b.cl", moody(&[Good]))
        .write("list", "w\nx\ny\nb.cl::case 1\na.cl::gone");
    assert_eq!(
        project.reported("run . --flakes list").run.warnings,
        [
            "no test matches 4 lines of the flakes: `a.cl::gone` (list:5), `w` (list:1), \
          `x` (list:2) and 1 more"
        ]
    );
    assert_eq!(
        project.reported("run a.cl --flakes list").run.warnings,
        ["no test matches 1 line of the flakes: `a.cl::gone` (list:5)"]
    );
}

#[test]
fn a_known_failure_that_now_skips_is_named_unless_a_list_skips_it() {
    let project = Project::new();
    let needy = "[test]\nrequire_device_extensions: cl_absent";
    project
        .write("a.cl", moody(&[Wrong, Good]).replacen("[test]", needy, 1))
        .write("known", "a.cl::case 1,Fail")
        .write("skips", "case 1");
    let warnings = |flags: &str| {
        let ran = project.reported(&format!("run . --baseline known {flags}"));
        ran.run.warnings
    };
    assert_eq!(
        warnings(""),
        ["the run skipped 1 known failure: a.cl::case 1 (expected by the baseline)"]
    );
    assert_eq!(warnings("--skips skips"), [""; 0]);
}

#[test]
fn lists_and_the_configuration_read_alike_as_windows_saves_them() {
    let project = Project::new();
    let test = moody(&[Wrong; 4]).replacen("[test]", "[test]\nname: größe, 1", 1);
    project.write("a.cl", test);
    let files = [
        ("known", "\"a.cl::größe, 1\";Fail;0,25\r\n;;\r\n"),
        ("skips", "# hangs\r\n\"a.cl::case 2\"\r\n"),
        ("flakes", "a.cl::case 3\r\n"),
        (
            "kernlit.toml",
            "[[override]]\r\ntests = 'case 4'\r\nexpect = 'fail'\r\nreason = 'größe'\r\n",
        ),
    ];
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into(),
        |text| {
            let marked = format!("\u{feff}{text}");
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
        // Windows-1252 has these letters at their places in Unicode.
        |text| text.chars().map(|c| c as u8).collect(),
    ];
    for encode in encodings {
        for (name, text) in files {
            project.write(name, encode(text));
        }
        project
            .reported("run . --baseline known --skips skips --flakes flakes")
            .expect(&[
                (Xfail, "the baseline"),
                (Skip, "skips:2"),
                (Flaky, "flakes:1"),
                (Xfail, "an override (größe)"),
            ]);
    }
}

#[test]
fn an_override_for_an_id_does_not_cover_a_longer_name() {
    let project = Project::new();
    let named = |name| moody(&[Wrong]).replace("[test]", &format!("[test]\nname: {name}"));
    project
        .write("a/t.cl", named("case 1"))
        .write("at.cl", named("case 1"))
        .write("t.cl", named("case 10"));
    for (tests, statuses) in [
        ("t.cl::case 1", [Skip, Fail, Fail]),
        ("t.cl::case 1.*", [Skip, Skip, Skip]),
        ("t.cl", [Skip, Fail, Skip]),
    ] {
        let config = format!("[[override]]\ntests = '{tests}'\nexpect = 'skip'");
        let ran = project.write("kernlit.toml", config).reported("run .");
        assert_eq!(ran.statuses(), statuses, "{tests}");
    }
}
