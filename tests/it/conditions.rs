//! `check`, which states a property of the outputs.

use crate::support::*;
use kernlit::Status::*;

/// Scales the first `count` values so that they sum to `total`.
const NORMALISE: &str =
    "kernel void k(global const float *x, global float *y, int count, float total) {
    float sum = x[0] + x[1] + x[2] + x[3];
    for (int at = 0; at < count; at++) y[at] = x[at] / sum * total; }";

fn normalised(count: u32, total: &str, check: &str) -> String {
    format!(
        "[test]\narg_in: x buffer float[4] 1 1 2 4\narg_in: count int {count}
         arg_in: total float {total}\narg_out: y buffer float[4]\ncheck: {check}\n"
    )
}

#[test]
fn a_failed_check_gives_its_index_and_what_it_read() {
    let sums_to_one = "abs(sum(k, 0, 4, final(y)[k]) - 1) < 1e-6";
    let rises = "final(y)[0] > 0 && all_of(k, 1, 4, final(y)[k - 1] < final(y)[k])";
    let is_close = "max_of(k, 0, 4, abs(final(y)[k] - x[k] / 8)) < 1e-6";
    let header = [
        normalised(4, "1", sums_to_one),
        normalised(4, "2", sums_to_one),
        normalised(4, "1", rises),
        normalised(4, "1", is_close),
        normalised(4, "nan", is_close),
        normalised(4, "8", "x[final(y)[3]] > 0"),
    ];
    Project::new()
        .run(&header.concat(), NORMALISE, "")
        .expect(&[
            (Pass, ""),
            (Fail, "the check fails: sum(k, 0, 4, final(y)[k]) is 2.0"),
            (
                Fail,
                "the check fails at k = 1: final(y)[0] is 0.125, final(y)[1] is 0.125",
            ),
            (Pass, ""),
            (Fail, "is NaN"),
            (
                Fail,
                "index 4 is out of range: `x` has 4 values; it read final(y)[3] is 4.0",
            ),
        ]);
}

#[test]
fn a_check_never_holds_for_a_value_that_was_not_written() {
    let header = [
        normalised(3, "1", "all_of(k, 0, 4, final(y)[k] != 7)"),
        normalised(3, "1", "all_of(k, 0, 4, final(y)[k] > 0)"),
        normalised(3, "1", "all_of(k, 0, count, final(y)[k] > 0)"),
    ];
    for flags in ["", "--rounds 1"] {
        Project::new()
            .run(&header.concat(), NORMALISE, flags)
            .expect(&[
                (Fail, "the check reads final(y)[3], which was never written"),
                (Fail, "the check reads final(y)[3], which was never written"),
                (Pass, ""),
            ]);
    }
}

#[test]
fn a_check_that_could_not_fail_is_refused_or_draws_a_warning() {
    let header = [
        normalised(4, "1", "x[0] == 1"),
        normalised(4, "1", "y[0] > 0"),
        normalised(4, "1", "final(y)[0] - 0.125"),
        normalised(4, "1", "final(x)[0] == 1"),
        normalised(4, "1", "all_of(k, 4, 0, final(y)[k] > 9)"),
    ];
    let project = Project::new();
    project.run(&header.concat(), NORMALISE, "").expect(&[
        (Error, "this check reads nothing that the launch leaves"),
        (Error, "as `final(y)[k]`"),
        (Error, "this is a float, and not a condition"),
        (Error, "no `check` reads `final(y)`"),
        (Pass, "checks nothing"),
    ]);
    let chain = normalised(4, "1", "0 <= final(y)[0] <= 1");
    project
        .run(&chain, NORMALISE, "")
        .expect(&[(Error, "compares the result of a comparison")]);
}

#[test]
fn a_buffer_that_a_check_reads_may_be_changed_in_place() {
    let header = "[test]\narg_in: at long 1\narg_in: value int 9\narg_in: out buffer int[2] 1 2
        check: final(out)[0] == out[0] && final(out)[1] > initial(out)[1]";
    Project::new()
        .run(header, STORE, "--deny-warnings")
        .expect(&[(Pass, "")]);
}

#[test]
fn the_check_of_a_case_follows_its_last_launch_and_reads_any_named_buffer() {
    let case = |own: &str, at_end: &str| {
        format!(
            "[test]\nbuffer: a int[1] 1\nbuffer: out int[2]\narg_in: at long 0\ncheck: {at_end}
             [launch]\narg_in: out @out\narg_in: value int 5\ncheck: {own}
             [launch]\narg_in: out @a\narg_in: value int 6\n"
        )
    };
    let header = [
        case(
            "final(out)[0] == 5",
            "final(@out)[0] + initial(a)[0] == final(a)[0]",
        ),
        case("final(a)[0] == 6", "final(a)[0] == 6"),
        case("final(out)[0] == 5", "final(out)[0] == 5"),
        case("final(out)[0] == 5", "final(@out)[1] != 0"),
        case("final(out)[0] == initial(out)[0]", "final(a)[0] == 6"),
    ];
    Project::new().run(&header.concat(), STORE, "").expect(&[
        (Pass, ""),
        (Fail, "final(a)[0] is 1"),
        (Error, "write `final(@out)` for the buffer"),
        (Fail, "final(@out)[1], which was never written"),
        (Error, "has no data"),
    ]);
}

#[test]
fn a_check_that_fails_on_the_fill_in_one_round_has_failed() {
    let source = "kernel void least(global const float *x, global float *out, int starts) {
        if (starts) out[0] = x[0];
        for (int i = 0; i < 2; i++) out[0] = fmin(out[0], x[i]); }";
    let config = "[config]\narg_in: x buffer float[2] -1 -5";
    let case = |starts| {
        format!(
            "arg_in: starts int {starts}\narg_out: out buffer float[1]\ncheck: final(out)[0] == -5"
        )
    };
    let (right, wrong) = (case(1), case(0));
    let rows = [
        (&*right, Pass, ""),
        (&*wrong, Fail, "reads `out` before writing it"),
    ];
    assert_cases(&Project::new(), config, source, &rows);
}

#[test]
fn a_check_that_cannot_tell_is_not_lost_among_other_expectations() {
    let config = "[config]\narg_in: at long 0\narg_in: value int 1\narg_out: out buffer int[1] 1";
    let rows = [
        (
            "check: all_of(k, 4, 1, final(out)[k] > 0)",
            Pass,
            "is its range empty?",
        ),
        (
            "buffer: b int[1] 5\ncheck: final(b)[0] == 5",
            Error,
            "no launch is given",
        ),
    ];
    let project = Project::new();
    assert_cases(&project, config, STORE, &rows);
    let hidden = "[test]\nlet: want = 2\ncheck: final(out)[0] == want\n[launch]\nlet: want = 1";
    project
        .run(&format!("{config}\n{hidden}"), STORE, "")
        .expect(&[(Error, "would change what this check means")]);
}
