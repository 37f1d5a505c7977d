//! Launches that are repeated, and launches that differ in their build options.

use crate::support::*;
use kernlit::Status::*;

const HALVE: &str = "kernel void halve(global int *v, global int *more) {
    int i = get_global_id(0); v[i] /= 2; if (v[i] > 0) atomic_or(more, 1); }";

const ADD: &str = "kernel void add(global const int *in, global int *out, int step) {
    int i = get_global_id(0); out[i] = in[i] + step; }";

#[test]
fn a_loop_ends_when_its_condition_holds_and_fails_at_its_most() {
    let case = |keys: &str, reset: &str, expected: &str| {
        format!(
            "[test]\nglobal_size: 2\nbuffer: v int[2] 40 3\nbuffer: more int[1] 0\n[loop]\n{keys}
             [launch]\narg_in: more @more {reset}\narg_out: v @v {expected}\n[end]\n"
        )
    };
    let header = [
        case("until: more[0] == 0\nmax: 6", "0", "expr iteration - 5"),
        case("until: more[0] == 0\nmax: 5", "0", "0 0"),
        case("until: more[0] == 0\nmax: 9", "", "0 0"),
        case(
            "until: final(v)[0] < 10",
            "0",
            "expr v[i] / 2 + 0 * initial(v)[iteration - 1]",
        ),
        case(
            "until: iteration == 0",
            "0",
            "expr initial(v)[iteration - 1]",
        ),
        case("times: 2", "0", "10 0"),
        case("times: 2", "0", "20 1"),
    ];
    Project::new().run(&header.concat(), HALVE, "").expect(&[
        (Pass, ""),
        (Fail, "still not met after 5 iterations: more[0] is 1"),
        (Fail, "still not met after 9 iterations"),
        (Pass, ""),
        (Error, "index -1 is out of range"),
        (Pass, ""),
        (Fail, "v[0]: expected 20, got 10"),
    ]);
}

#[test]
fn buffers_change_places_between_iterations_and_not_after_the_last() {
    let case = |second: &str, expected: &str| {
        format!(
            "[test]\nglobal_size: 2\nbuffer: a int[2] 1 2\nbuffer: b {second}
             check: final(a)[0] == 2 && initial(a)[0] == 1
             [loop]\ntimes: 3\nswap: a b
             [launch]\narg_in: in @a\narg_in: step int (iteration)\narg_out: out @b {expected}\n[end]\n"
        )
    };
    let header = [
        case("int[2]", "4 5"),
        case("int[2]", "expr in[i] + 2"),
        case("int[2]", "2 3"),
        case("int[3]", "4 5 _"),
    ];
    for flags in ["", "--sanitize"] {
        Project::new().run(&header.concat(), ADD, flags).expect(&[
            (Pass, ""),
            (Pass, ""),
            (Fail, "out[0]: expected 2, got 4"),
            (Error, "the same type and size"),
        ]);
    }
}

#[test]
fn sizes_follow_the_iteration_and_every_iteration_is_held_to_its_buffers() {
    let case = |size: &str| {
        format!(
            "[test]\nbuffer: v int[4] repeat 0\n[loop]\ntimes: 3
             [launch]\nglobal_size: ({size})\nlocal_size: max\narg_in: in @v\narg_in: step int 1
             arg_out: out @v 3 2 1 1\n[end]\n"
        )
    };
    let header = [case("4 >> iteration"), case("iteration == 1 ? 5 : 4")];
    let ran = Project::new().run(&header.concat(), ADD, "");
    ran.expect(&[(Pass, ""), (Fail, "that was in iteration 1 of this loop")]);
    assert_contains(&ran.run.results[1].message, "out of bounds");
}

#[test]
fn blessing_takes_the_values_of_the_last_iteration() {
    let header = "[test]\nglobal_size: 2\nbuffer: v int[2] 40 9\nbuffer: more int[1] 0
        [loop]\nuntil: v[0] < 10\n[launch]\narg_in: more @more\narg_out: v @v ?\n[end]";
    let project = Project::new();
    project.run(header, HALVE, "--bless").expect(&[(Pass, "")]);
    assert_contains(&project.read("a.cl"), "@v 5 1\n");
}

#[test]
fn a_loop_that_is_not_whole_is_a_mistake() {
    let project = Project::new();
    for (sections, words) in [
        ("[loop]\ntimes: 2\n[launch]", "has no [end]"),
        ("[launch]\n[end]", "has no [loop]"),
        ("[loop]\ntimes: 2\n[end]", "no [launch] to repeat"),
        ("[loop]\n[launch]\n[end]", "needs `times` or `until`"),
        ("[loop]\ntimes: 0\n[launch]\n[end]", "at least once"),
        ("[loop]\ntimes: 2\nuntil: 1\n[launch]\n[end]", "write `max`"),
        (
            "[loop]\ntimes: 2\nswap: v w\n[launch]\n[end]",
            "unknown buffer `w`",
        ),
        (
            "[loop]\ntimes: 2\n[loop]\ntimes: 2\n[launch]\n[end]",
            "within another",
        ),
        (
            "[loop]\ntimes: 2\n[launch]\n[end]\ncheck: 1",
            "`check` belongs in [test] or [launch]",
        ),
    ] {
        let header = format!("[test]\nbuffer: v int[1] 1\narg_out: v @v 0\n{sections}");
        project.write("a.cl", test_file(&header, HALVE));
        project.kernlit("check a.cl").expect(1, words);
    }
}

#[test]
fn words_of_a_loop_in_a_plain_comment_are_no_sign_of_a_test() {
    let source = format!("/*\n[loop]\nmax: 3\ncheck: the bounds\n[end]\n*/\n// [end]\n{ADD}");
    let project = Project::new();
    project
        .write("a.cl", source)
        .kernlit("check a.cl --deny-warnings")
        .expect(0, "");
}

#[test]
fn cases_and_launches_add_to_the_file_s_build_options() {
    let header = "[config]
        build_options: -DA=100
        [test]
        build_options: -DB=10
        buffer: v int[1] 0
        [launch]
        build_options: -DC=1
        arg_out: v @v 111
        [launch]
        build_options: -DC=2
        arg_out: v @v 223
        [test]
        build_options: -DB=20
        arg_out: v buffer int[1] 0
        [test]
        build_options: -DB=20 -DC=3
        arg_in: v buffer int[1] 0
        arg_out: v buffer int[1] 123";
    let source = "kernel void k(global int *v) { *v += A + B + C; }";
    for flags in ["", "--sanitize"] {
        let ran = Project::new().run(header, source, flags);
        ran.expect(&[(Pass, ""), (Fail, "undeclared identifier 'C'"), (Pass, "")]);
    }
}

/// `spoil` is where it writes a value of its own.
const REVERSE: &str = "kernel void reverse(global int *v, int spoil) {
    int first = v[0]; v[0] = v[1]; v[1] = first; if (spoil >= 0) v[spoil] = 9; }";

#[test]
fn unchanged_and_unwritten_hold_over_all_passes() {
    let case = |spoil: &str, expected: &str| {
        format!(
            "buffer: v int[3] 1 2 3\n[loop]\ntimes: 3\n[launch]
             arg_in: spoil int ({spoil})\narg_out: v @v {expected}\n[end]"
        )
    };
    let (padded, early) = ("expr i < 2 ? 2 - i : unwritten", "iteration == 0 ? 1 : -1");
    let cases = [
        case("-1", padded),
        case("2", padded),
        case("-1", "unchanged unordered"),
        case(early, "unchanged unordered"),
    ];
    let rows = [
        (&*cases[0], Pass, ""),
        (&*cases[1], Fail, "v[2] is now 9"),
        (&*cases[2], Pass, ""),
        (&*cases[3], Fail, "in any order"),
    ];
    assert_cases(&Project::new(), "", REVERSE, &rows);
}

#[test]
fn unwritten_means_as_an_earlier_launch_left_it() {
    let case = |at: u32| {
        format!(
            "buffer: b int[2]\narg_in: value int 1\n[launch]\narg_in: out @b\narg_in: at long 1
             [launch]\narg_in: at long {at}\narg_in: value int 2
             arg_out: out @b expr i == 0 ? 2 : unwritten"
        )
    };
    let (right, wrong) = (case(0), case(1));
    let rows = [(&*right, Pass, ""), (&*wrong, Fail, "out[1] is now 2")];
    assert_cases(&Project::new(), "", STORE, &rows);
}

#[test]
fn a_loop_cannot_end_on_a_flag_that_nothing_wrote() {
    let case = |at: i32| {
        format!(
            "buffer: more int[1]\n[loop]\nuntil: more[0] != 1\n[launch]
             arg_in: out @more\narg_in: at long {at}\narg_in: value int 0\n[end]"
        )
    };
    let (right, wrong) = (case(0), case(-1000));
    let rows = [
        (&*right, Pass, ""),
        (&*wrong, Fail, "more[0], which was never written"),
    ];
    assert_cases(&Project::new(), "", STORE, &rows);
}

#[test]
fn an_input_that_only_an_early_pass_changes_draws_its_warning() {
    let case = "[loop]\ntimes: 2\n[launch]\narg_in: out buffer int[1] 0\narg_in: value int 1
        arg_in: at long (iteration == 0 ? 0 : -1000)\n[end]";
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[(case, Pass, "[input-changed]")],
    );
}
