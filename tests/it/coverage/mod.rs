//! `--coverage`: what counts as run, how counts add up, and that no verdict depends on them.

mod counting;
mod reports;

use crate::support::*;
use kernlit::Status::{Fail, Pass, Skip};
use kernlit_reports::coverage::RunCoverage;

/// Its lines with code are the first four.
const CLIP: &str = "kernel void clip(int value, global int *out) {
    if (value > 9)
        value = 9;
    out[get_global_id(0)] = value;
}
";

/// A case for `CLIP`.
fn case(value: i32, expected: i32) -> String {
    format!("[test]\narg_in: value int {value}\narg_out: out buffer int[1] {expected}\n")
}

/// A test of `clip.cl`, which the project must have.
fn test_of_clip(rest: &str) -> String {
    test_file(&format!("[config]\nsources: clip.cl\n{rest}"), "")
}

#[track_caller]
fn coverage_of(ran: &Ran) -> &RunCoverage {
    ran.run.coverage.as_ref().expect(&ran.text)
}

/// The count of each line of the file that has code.
#[track_caller]
fn lines_of(ran: &Ran, file: &str) -> Vec<u64> {
    let file = coverage_of(ran).counts.files.get(file).expect(&ran.text);
    file.lines.values().copied().collect()
}

#[test]
fn counts_add_up_over_cases_variants_sweeps_and_trials_but_not_over_rounds() {
    let project = Project::new();
    let swept = "[test]\nglobal_size: 4\nlocal_size: sweep 1 2\narg_in: value int 1\n\
                 arg_out: out buffer int[4] repeat 1\n";
    let varied = "[test]\nvary: v = 8 10 12\narg_in: value int expr v\n\
                  arg_out: out buffer int[1] expr min(v, 9)\n";
    let rows = [
        (case(1, 1) + &case(10, 9), [2, 2, 1, 2]),
        (format!("matrix: N = 1 2 3\n{}", case(1, 1)), [3, 3, 0, 3]),
        (swept.into(), [8, 8, 0, 8]),
    ];
    project.write("clip.cl", CLIP);
    for (cases, wanted) in rows {
        project.write("a.cl", test_of_clip(&cases));
        let ran = project.reported("run a.cl --coverage --rounds 6 --sanitize");
        assert_eq!(lines_of(&ran, "clip.cl"), wanted, "{cases}");
    }
    project.write("a.cl", test_of_clip(varied));
    let ran = project.reported("run a.cl --coverage");
    let trials = ran.run.results[0].trials.as_ref().expect(&ran.text).ran;
    let lines = lines_of(&ran, "clip.cl");
    assert_eq!((lines[0], lines[2] * 3), (trials, trials * 2));
}

#[test]
fn counts_add_up_over_devices(intel: Intel, pocl: Pocl) {
    let ran = Project::on(&[&intel, &pocl]).run(&case(1, 1), CLIP, "--coverage --all-devices");
    assert_eq!(lines_of(&ran, "a.cl"), [2, 2, 0, 2]);
}

#[test]
fn only_what_a_passing_case_runs_is_covered() {
    let expected_to_fail = case(10, 0) + "expect_test_fail: true\n";
    let skipped = case(10, 9) + "require_device_extensions: cl_absent\n";
    let cases = [case(1, 1), case(10, 10), expected_to_fail, skipped].concat();
    let ran = Project::new().run(&cases, CLIP, "--coverage");
    assert_eq!(ran.statuses(), [Pass, Fail, Pass, Skip]);
    assert_eq!(lines_of(&ran, "a.cl"), [1, 1, 0, 1]);
}

#[test]
fn a_file_whose_cases_are_all_skipped_counts_as_not_run() {
    let project = Project::new();
    let needs = "[config]\nrequire_device_extensions: cl_absent\n";
    project
        .write(
            "lacking.cl",
            test_file(&(needs.to_owned() + &case(1, 1)), CLIP),
        )
        .write("listed.cl", test_file(&case(1, 1), CLIP))
        .write("built.cl", test_file("[config]", CLIP))
        .write(
            "wrong.cl",
            test_file("[config]\nexpect_build_fail: true", "!"),
        )
        .write("skips.txt", "listed\n");
    let ran = project.reported("run . --skips skips.txt --min-coverage 0");
    assert_eq!(ran.statuses(), [Pass, Skip, Skip, Pass]);
    for file in ["lacking.cl", "listed.cl", "built.cl"] {
        assert_eq!(lines_of(&ran, file), [0; 4]);
    }
    assert_contains(&ran.text, "not met: no line was seen to run");
}

#[test]
fn a_reference_is_no_code_under_test_and_covers_nothing() {
    let source = "int shared(int x) {\nif (x)\nreturn 1;\nreturn 1;\n}\n\
                  int only_for_slow(void) { return shared(1); }\n\
                  kernel void slow(global int *out) { *out = only_for_slow(); }\n\
                  kernel void fast(global int *out) { *out = shared(0); }";
    let header = "[test]\nkernel_name: fast\narg_out: 0 buffer int[1] reference slow";
    let ran = Project::new().run(header, source, "--min-coverage 80");
    assert_eq!(lines_of(&ran, "a.cl"), [1, 1, 0, 1, 1]);
    assert!(ran.run.succeeded(), "{}", ran.text);
}

#[test]
fn a_case_keeps_its_status_whatever_becomes_of_it_with_counters() {
    let header = "[config]\ntimeout: 3s\n[test]\narg_out: 0 buffer int[1] 1\n";
    // The name is that of the parameter which counting adds, and which then hides this array.
    let with_counters = |code: &str| {
        format!(
            "constant char kernlit_state[1] = {{0}};\nkernel void k(global volatile int *out) {{ \
             *out = 1; if (sizeof(kernlit_state) > 1) {code}; }}"
        )
    };
    let rows = [
        (with_counters("*out = 2"), "fails with counters"),
        (with_counters("out[1L << 44] = 1"), "died"),
        (with_counters("while (*out) {}"), "no answer in 3s"),
        (
            "kernel void k(global int *kernlit_state) { *kernlit_state = 1; }".into(),
            "does not build the instrumented program",
        ),
    ];
    for (source, reason) in rows {
        let project = Project::new();
        project
            .write("a.cl", test_file(header, &source))
            .write("b.cl", test_file(&case(10, 9), CLIP));
        let ran = project.reported("run . --coverage --deny-warnings -j1");
        assert_eq!(ran.statuses(), [Pass, Pass], "{}", ran.text);
        assert_contains(&ran.text, "warning: coverage leaves out a.cl: ");
        assert_contains(&ran.text, reason);
        assert_eq!(lines_of(&ran, "a.cl"), [0]);
        assert_eq!(lines_of(&ran, "b.cl"), [1; 4]);
    }
}

#[test]
fn no_minimum_is_met_while_the_lines_of_a_program_are_unknown() {
    let project = Project::new();
    let with_pragma = CLIP.replace(
        "value = 9;",
        "\n#pragma STDC FP_CONTRACT OFF\n{ value = 9; }",
    );
    let spirv = format!("[config]\nprogram_il_file: a.spv\n{}", case(10, 9));
    project
        .write("good.cl", test_file(&case(10, 9), CLIP))
        .write("a.spv", "only its kind matters")
        .write("spirv.cl", test_file(&spirv, ""))
        .write("odd.cl", test_file(&case(10, 9), &with_pragma));
    project
        .kernlit("run good.cl --min-coverage 100")
        .expect(0, "coverage: 100%");
    for (file, reason) in [
        ("spirv.cl", "a binary or SPIR-V"),
        ("odd.cl", "cannot read odd.cl"),
    ] {
        project
            .kernlit(&format!("run good.cl {file} --min-coverage 1"))
            .expect(1, reason)
            .expect(1, &format!("not met: the lines of {file} are not known"));
    }
}

#[test]
fn oclgrind_keeps_its_verdicts_and_counts_nothing(oclgrind: Oclgrind) {
    let ran = Project::on(&[&oclgrind]).run(&case(10, 9), CLIP, "--oclgrind --coverage");
    assert_eq!(ran.statuses(), [Pass]);
    assert_eq!(lines_of(&ran, "a.cl"), [0; 4]);
    assert_contains(&ran.text, "does not count on Oclgrind");
}

#[test]
fn a_resumed_run_counts_each_result_once() {
    let project = Project::new();
    let cases = case(1, 1).repeat(3) + &case(10, 9);
    project.write("a.cl", test_file(&cases, CLIP));
    let run = |flags: &str| project.reported(&format!("run a.cl --journal j --resume {flags}"));
    // These results have no counts, so they do not stand in for counted ones.
    run("");
    run("--coverage --filter [12]$");
    for resumed in ["2 of 4", "4 of 4"] {
        let ran = run("--coverage");
        assert_contains(
            &ran.text,
            &format!("{resumed} results came from the journal"),
        );
        assert_eq!(lines_of(&ran, "a.cl"), [4, 4, 1, 4]);
    }
    let journal = project.read("j");
    assert_eq!(journal.matches("\"branches\"").count(), 1);

    let without_shape = journal
        .lines()
        .filter(|line| !line.contains("\"branches\""));
    project.write(
        "j",
        String::from_iter(without_shape.flat_map(|line| [line, "\n"])),
    );
    assert_eq!(lines_of(&run("--coverage"), "a.cl"), [4, 4, 1, 4]);
}

#[test]
fn merged_shards_have_the_counts_of_a_whole_run_and_are_held_to_its_minimum() {
    let project = Project::new();
    project.write("clip.cl", CLIP);
    for name in ["a", "b", "c", "d"] {
        project.write(&format!("{name}.cl"), test_of_clip(&case(1, 1)));
    }
    for shard in [1, 2] {
        let flags = format!("--shard {shard}/2 --json {shard}.json --min-coverage 80");
        project
            .kernlit(&format!("run . {flags}"))
            .expect(0, "left to the merge");
    }
    let merged = project.reported("report 1.json 2.json --lcov merged.info");
    assert_eq!(lines_of(&merged, "clip.cl"), [4, 4, 0, 4]);
    assert_contains(&merged.text, "--min-coverage 80 is not met: only 75% of");
    project
        .kernlit("report 1.json 2.json --min-coverage 75")
        .expect(0, "OK");
    project.kernlit("run . --lcov whole.info").expect(0, "OK");
    assert_eq!(project.read("merged.info"), project.read("whole.info"));
}

#[test]
fn a_merge_does_not_pass_over_a_part_without_counts_or_with_another_source() {
    let project = Project::new();
    project
        .write("clip.cl", CLIP)
        .write("a.cl", test_of_clip(&case(10, 9)))
        .write("b.cl", test_of_clip(&case(1, 1)));
    project
        .kernlit("run a.cl --coverage --json a.json")
        .expect(0, "");
    project.kernlit("run b.cl --json b.json").expect(0, "");
    project
        .kernlit("report b.json --lcov b.info")
        .expect(2, "hold no coverage");
    project
        .kernlit("report a.json b.json --min-coverage 50")
        .expect(1, "leaves out b.json: it was run without --coverage");
    project.write("clip.cl", format!("\n{CLIP}"));
    project
        .kernlit("run b.cl --coverage --json b.json")
        .expect(0, "");
    project
        .kernlit("report a.json b.json")
        .expect(2, "differ in the text of clip.cl");
}

#[test]
fn the_configuration_can_ask_for_coverage_and_a_flag_can_take_that_back() {
    let project = Project::new();
    project
        .write(
            "kernlit.toml",
            "[run]\nlcov = 'a.info'\nmin_coverage = 90\n",
        )
        .write("a.cl", test_file(&case(1, 1), CLIP));
    for flag in ["--coverage=false", "--one-off"] {
        project.kernlit(&format!("run a.cl {flag}")).expect(0, "OK");
        assert!(!project.path("a.info").exists());
    }
    project.kernlit("run a.cl").expect(1, "--min-coverage 90");
    assert_contains(&project.read("a.info"), "SF:a.cl");
    for bad in ["101", "NaN", "most"] {
        let said = project.kernlit(&format!("run a.cl --min-coverage {bad}"));
        said.expect(2, "a percentage from 0 to 100");
    }
    project
        .kernlit("selftest --coverage")
        .expect(2, "only `kernlit run`");
}

#[test]
fn a_kernel_that_the_optimiser_gets_wrong_with_counters_is_counted_without_it() {
    let project = Project::new();
    project.write("a.cl", include_str!("../mutate/row_sums.cl"));
    let said = project.kernlit("run a.cl --min-coverage 100");
    said.expect(0, "coverage: 100% of");
}
