//! Trials together with kernlit's other features.

use super::*;
use kernlit::Status::*;

#[test]
fn variants_and_swept_sizes_share_the_trials_and_keep_their_ids() {
    let source = "kernel void k(int n, global T *out) {
        size_t i = get_global_id(0);
        if (i < n) out[i] = get_local_size(0) == 8 && sizeof(T) == 2 && i == WRONG_AT ? 0 : 1;
    }";
    let header = "[config]\nmatrix: T = short int\nbuild_options: -DT=${T}\n\
        [test]\nvary: n = 1 to 900\nlocal_size: sweep 4 8\nglobal_size: (round_up(n, local))\n\
        arg_in: n int (n)\narg_out: out buffer ${T}[n] repeat 1";
    let project = Project::new();
    let ran = project.run(header, source, "-DWRONG_AT=999");
    ran.expect(&[(Pass, "25 trials"); 4]);
    assert_contains(&ran.text, "50 trials");

    let ran = project.reported("run a.cl -DWRONG_AT=20");
    ran.expect(&[(Pass, ""), (Fail, "at n = 21:"), (Pass, ""), (Pass, "")]);
    let failure = &ran.run.results[1];
    assert_eq!(failure.id, "a.cl::case 1 [T=short] [local=8]");
    let section = assert_pasted_test_fails(&project, failure, "-DWRONG_AT=20");
    assert_contains(&section, "local_size: sweep 8\n");
    project
        .shell(&failure.repeat)
        .expect(1, "1 result: 0 pass, 1 fail");
}

#[test]
fn only_the_first_size_of_a_sweep_that_fails_is_shrunk() {
    let header = sum_header("vary: n = 1 to 5000\nlocal_size: sweep 1 2\nglobal_size: 2");
    let ran = Project::new().run(&header, TILED_SUM, "-DBUG");
    ran.expect(&[
        (Fail, "at n = 65:"),
        (Fail, "an earlier size of the sweep was"),
    ]);
}

#[test]
fn launches_named_buffers_and_references_follow_the_point() {
    let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }
        kernel void plain(global const int *x, global int *y) { y[get_global_id(0)] = x[get_global_id(0)]; }
        kernel void fast(global const int *x, global int *y) { y[get_global_id(0)] = x[(INDEX)get_global_id(0)]; }";
    let header = "[test]\nvary: n = 1 to 2000\nglobal_size: (n)\nbuffer: data int[n] random range 0 100\n\
        [launch]\nkernel_name: twice\narg_in: x @data\n\
        [launch]\nkernel_name: fast\narg_in: x @data\narg_out: y buffer int[n] reference plain";
    let project = Project::new();
    project
        .run(header, source, "-DINDEX=uint")
        .expect(&[(Pass, "100 trials")]);
    let ran = project.reported("run a.cl -DINDEX=uchar");
    ran.expect(&[(Fail, "at n = 257:")]);
    let section = assert_pasted_test_fails(&project, &ran.run.results[0], "-DINDEX=uchar");
    assert_contains(&section, "buffer: data int[n] expr i == ");
}

#[test]
fn a_comparison_gives_both_sides_each_point_and_shrinks_their_difference() {
    let header = "[test]\nvary: n = 1 to 5000\narg_in: count int (n)\n\
        arg_in: x buffer int[n] random range 1 10\narg_out: total buffer int[1] ?";
    let project = Project::new();
    project.write("a.cl", test_file(header, TILED_SUM));
    let ran = project.reported("compare a.cl --against-options=-DBUG");
    ran.expect(&[(Fail, "total[0]: expected 64, got 65")]);
    assert_eq!(failed_at(&ran.run.results[0]), [65]);
    assert!(ran.run.results[0].detail.ends_with("int[1] ?"));
    project
        .shell(&ran.run.results[0].repeat)
        .expect(1, "at n = 65");
    let ran = project.reported("compare a.cl --against-options=-cl-opt-disable");
    ran.expect(&[(Pass, "100 trials")]);
}

#[test]
fn a_side_that_fails_at_one_point_is_no_agreement() {
    let source = "kernel void k(int n, global int *out) { *out = 1; if (n >= FROM) out[1] = 1; }";
    let header = "[config]\nbuild_options: -DFROM=999\n\
        [test]\nvary: n = 1 to 500\narg_in: n int (n)\narg_out: out buffer int[1] ?";
    let project = Project::new();
    project.write("a.cl", test_file(header, source));
    let ran = project.reported("compare a.cl --against-options=-DFROM=70");
    ran.expect(&[(Fail, "at n = 70: fail on")]);
}

#[test]
fn one_trial_s_outputs_are_never_blessed() {
    let case = |keys, expected| {
        format!(
            "[test]\n{keys}\narg_in: count int (n)\narg_in: x buffer int[n] repeat 1\narg_out: total buffer int[1] {expected}\n"
        )
    };
    let cases = [case("vary: n = 1 to 9", "?"), case("vary: n = 1 to 9", "1")];
    let project = Project::new();
    let ran = project.run(&cases.concat(), TILED_SUM, "");
    ran.expect(&[(Fail, "holds in every trial"), (Fail, "at n = 2:")]);
    assert!(!ran.text.contains("--bless"));
    assert_eq!(trials(&ran.run.results[0]).failing_test, "");

    let text = test_file(&(cases.concat() + &case("let: n = 3", "?")), TILED_SUM);
    project.write("a.cl", &text);
    let said = project.kernlit("run a.cl --bless");
    let refusal = "its case has `vary` or `trials`";
    assert_eq!(said.expect(1, refusal).text.matches(refusal).count(), 2);
    assert_eq!(project.read("a.cl"), text.replace("?\n!*/", "3\n!*/"));
}

#[test]
fn a_baseline_holds_the_case_whatever_point_fails() {
    let (project, header) = (Project::new(), sum_header("vary: n = 1 to 5000"));
    project.run(&header, TILED_SUM, "-DBUG --write-baseline known.csv");
    assert_contains(&project.read("known.csv"), "a.cl::case 1,Fail");
    let ran = project.reported("run a.cl -DBUG --baseline known.csv --seed 9");
    ran.expect(&[(Xfail, "")]);
    project
        .reported("run a.cl --baseline known.csv")
        .expect(&[(Xpass, "")]);
}

#[test]
fn a_retry_repeats_the_failing_trial() {
    let header = sum_header("vary: n = 1 to 5000\ntrials: 1");
    let ran = Project::new().run(&header, TILED_SUM, "-DBUG --explore 1h --retries 2");
    ran.expect(&[(Fail, "at n = 65:")]);
}

#[test]
fn a_journal_keeps_the_trials_but_not_for_another_seed() {
    let (project, header) = (Project::new(), sum_header("vary: n = 1 to 5000"));
    let first = project.run(&header, TILED_SUM, "-DBUG --journal j");
    let resumed = project.reported("run a.cl -DBUG --journal j --resume");
    assert_eq!(resumed.run.results, first.run.results);
    let other = project.reported("run a.cl -DBUG --journal j --resume --seed 1");
    assert_ne!(other.run.results[0].seconds, first.run.results[0].seconds);
}

#[test]
fn the_section_names_the_size_of_a_sweep_that_a_flag_asked_for() {
    let source = "kernel void k(int n, global int *out) { out[get_global_id(0)] = n < 4 || get_local_size(0) != 8; }";
    let header = "[test]\nvary: n = 1 to 9\nglobal_size: 8\narg_in: n int (n)\narg_out: out buffer int[8] repeat 1";
    let project = Project::new();
    let ran = project.run(header, source, "--sweep");
    let failure = ran.run.results.iter().find(|it| it.status == Fail);
    let section = assert_pasted_test_fails(&project, failure.unwrap(), "");
    assert_contains(&section, "local_size: sweep 8\n");
}
