//! Which trials run, and how they are counted.

use super::*;
use kernlit::Status::*;

#[test]
fn a_bug_that_the_usual_size_hides_is_found_and_its_twin_passes() {
    let project = Project::new();
    let header = [
        sum_header("let: n = 1024"),
        sum_header("vary: n = 1 to 5000"),
    ]
    .join("\n");
    let ran = project.run(&header, TILED_SUM, "-DBUG");
    ran.expect(&[(Pass, ""), (Fail, "next to it, the case passes at n = 64")]);
    let failure = &ran.run.results[1];
    assert_eq!(failure.id, "a.cl::case 2");
    assert!(failure.message.starts_with("at n = 65: "));
    assert_eq!(
        ran.lasting(),
        project.reported("run a.cl -DBUG -j 1").lasting()
    );

    let ran = project.reported("run a.cl");
    ran.expect(&[(Pass, ""), (Pass, "100 trials")]);
    assert_eq!(ran.run.results[0].trials, None);
    assert_eq!(trials(&ran.run.results[1]).ran, 100);
}

#[test]
fn the_program_is_built_once_for_all_trials() {
    // One more build is for the kernel's signature or a fill, but none is for a trial.
    let project = Project::new().with_fault("clBuildProgram", 3.., Fault::Crash);
    let ran = project.run(&sum_header("vary: n = 1 to 5000"), TILED_SUM, "");
    ran.expect(&[(Pass, "100 trials")]);
}

#[test]
fn lists_steps_and_assumptions_choose_the_points() {
    let rows = [
        ("vary: n = 1 64 128 4096", Pass, "100 trials"),
        ("vary: n = 1 64 130 131", Fail, "at n = 130:"),
        ("vary: n = 64 to 5000 step 64", Pass, "100 trials"),
        ("vary: n = 32 to 5000 step 32", Fail, "at n = 96:"),
        (
            "vary: n = 1 to 5000\nassume: n % 8 == 0",
            Fail,
            "at n = 72:",
        ),
        (
            "vary: n = 1 to 90\nassume: n <= 64",
            Pass,
            "100 trials; `assume` refused",
        ),
        (
            "vary: tiles = 1 to 9\nlet: n = 64 * tiles\ntrials: 12",
            Pass,
            "12 trials",
        ),
        (
            "vary: n = (60 * global) to (70 * global)",
            Fail,
            "at n = 65:",
        ),
        (
            "vary: n = (9 * global) to (global)",
            Error,
            "this range is empty",
        ),
        ("vary: n = 0 to 9", Error, "at n = 0:"),
    ];
    let config = format!("[config]\nbuild_options: -DBUG\n{SUM_ARGUMENTS}");
    assert_cases(&Project::new(), &config, TILED_SUM, &rows);
}

#[test]
fn points_that_cannot_run_are_counted_apart_and_are_never_a_pass() {
    let cases = [
        "vary: size = 1 2 1000000",
        "vary: size = 1000000 to 2000000",
        "vary: size = 1 to 9\nassume: size > 9",
        "vary: size = 1 to 100\nassume: size == 2",
        "let: size = 1\nassume: size == 2",
    ];
    let config = "[config]\nglobal_size: (size)\nlocal_size: (size)\n\
        arg_out: out buffer int[1] 1\narg_in: at long 0\narg_in: value int 1\n";
    let header = cases.map(|keys| format!("[test]\n{keys}\n")).concat();
    let ran = Project::new().run(&format!("{config}{header}"), STORE, "");
    ran.expect(&[
        (
            Pass,
            "2 trials; skipped 1 more, the first at size = 1000000",
        ),
        (Skip, "at size = 1000000"),
        (Skip, "`assume` refuses every point"),
        (Pass, "refused 99 of 100 points"),
        (Skip, "this `assume` does not hold"),
    ]);
    let counts = |case: usize| {
        let counted = trials(&ran.run.results[case]);
        (counted.ran, counted.skipped, counted.refused)
    };
    assert_eq!([0, 2, 3].map(counts), [(2, 1, 0), (0, 0, 9), (1, 0, 99)]);
    assert_contains(&ran.run.results[3].warnings[0], "[mostly-refused]");
}

/// The search would otherwise give up only after a hundred million points.
#[test]
fn the_timeout_ends_a_search_whose_points_are_all_refused() {
    let header = sum_header("vary: n = 1 to 5000\nassume: n < 0\ntimeout: 2s");
    Project::new()
        .run(&header, TILED_SUM, "--trials 1000000")
        .expect(&[(Timeout, "no point that can run came in 2s, after 0 trials")]);
}

#[test]
fn edges_find_what_plain_random_data_does_not() {
    let source =
        "kernel void mean(global const float *a, global const float *b, global float *out) {
        size_t i = get_global_id(0);
        out[i] = MEAN;
    }";
    let case = |edges| {
        format!(
            "[test]\ntrials: 20\nglobal_size: 64\narg_in: a buffer float[64] random {edges}\n\
             arg_in: b buffer float[64] random {edges}\n\
             arg_out: out buffer float[64] expr (a[i] + b[i]) / 2 tolerance 1e-6 tolerance 1 ulp\n"
        )
    };
    let (project, header) = (Project::new(), case("") + &case("edges"));
    let ran = project.run(&header, source, "-DMEAN=(a[i]+b[i])/2");
    ran.expect(&[(Pass, "20 trials"), (Fail, "inf")]);
    assert_pasted_test_fails(&project, &ran.run.results[1], "-DMEAN=(a[i]+b[i])/2");
    let ran = project.reported("run a.cl -DMEAN=a[i]/2+b[i]/2");
    ran.expect(&[(Pass, "20 trials"), (Pass, "20 trials")]);
}

#[test]
fn the_first_trial_has_the_data_of_a_plain_case() {
    let case = |keys| {
        format!("[test]\n{keys}\narg_in: x buffer int[4] random\narg_out: x buffer int[4] ?\n")
    };
    let header = ["", "trials: 9", "seed: 1"].map(case).concat();
    let ran = Project::new().run(&header, "kernel void k(global int *x) {}", "");
    let produced = Vec::from_iter(ran.run.results.iter().map(|it| it.detail.lines().next()));
    assert_eq!(produced[0], produced[1]);
    assert_ne!(produced[0], produced[2]);
}

#[test]
fn flags_set_the_number_of_trials_the_seed_and_a_point() {
    let project = Project::new();
    let header = sum_header("vary: n = 1 to 5000\ntrials: 7");
    project
        .run(&header, TILED_SUM, "")
        .expect(&[(Pass, "7 trials")]);
    let ran = project.reported("run a.cl --trials 3");
    ran.expect(&[(Pass, "3 trials")]);
    assert_contains(&ran.text, "run with --trials 3");

    let ran = project.reported("run a.cl -DBUG --at n=200");
    assert_eq!(failed_at(&ran.run.results[0]), [200]);
    project
        .reported("run a.cl -DBUG --at n=128")
        .expect(&[(Pass, "")]);
    project
        .kernlit("run a.cl --at m=1")
        .expect(2, "has a `vary` for `m`");

    let header = sum_header("vary: n = 1 to 5056\nassume: n < 5000");
    let found_at = |seed| {
        let ran = project.run(
            &header,
            TILED_SUM,
            &format!("-DBUG --shrink 0s --seed {seed}"),
        );
        failed_at(&ran.run.results[0])
    };
    assert_eq!(found_at(1), found_at(1));
    assert!((2..6).any(|seed| found_at(seed) != found_at(1)));
}

#[test]
fn exploring_goes_on_beyond_the_trials_until_something_fails() {
    let (project, header) = (Project::new(), sum_header("vary: n = 1 to 5000\ntrials: 1"));
    project
        .run(&header, TILED_SUM, "-DBUG")
        .expect(&[(Pass, "1 trial")]);
    let ran = project.reported("run a.cl -DBUG --explore 1h");
    ran.expect(&[(Fail, "at n = 65:")]);
    project
        .reported("run a.cl --explore 1s")
        .expect(&[(Pass, "trial")]);
}

#[test]
fn a_case_that_skips_nearly_every_point_warns() {
    let header = "[test]\nvary: size = 1 to 1000000 step 10000\nglobal_size: (size)\n\
        local_size: (size)\narg_out: out buffer int[1] 1\narg_in: at long 0\narg_in: value int 1";
    let ran = Project::new().run(header, STORE, "");
    ran.expect(&[(Pass, "99 of 100 points were skipped")]);
    assert_contains(&ran.run.results[0].warnings[0], "[mostly-skipped]");
}

#[test]
fn an_assumption_about_random_data_refuses_only_that_data() {
    let source = "kernel void k(int a, int b, global int *out) { *out = a > LIMIT ? -1 : a / b; }";
    let header = "[test]\ntrials: 200\nassume: b != 0\narg_in: a int random range 0 100\n\
        arg_in: b int random range 0 4\narg_out: out buffer int[1] expr a / b";
    let project = Project::new();
    for seed in 0..4 {
        let ran = project.run(header, source, &format!("-DLIMIT=90 --seed {seed}"));
        ran.expect(&[(Fail, "arg_in: a int 91")]);
        let ran = project.reported(&format!("run a.cl -DLIMIT=99 --seed {seed}"));
        ran.expect(&[(Pass, "200 trials; `assume` refused")]);
    }
}

#[test]
fn flags_that_no_case_can_use_draw_a_warning() {
    let ran = Project::new().run(&sum_header("let: n = 9"), TILED_SUM, "--trials 500");
    let warning = "--trials 500 did nothing, since no case has `vary` or `trials`";
    assert_eq!(ran.run.warnings, [warning]);
}
