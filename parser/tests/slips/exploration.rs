//! Slips in the keys that give a case its trials.

use crate::support::*;
use kernlit_parser::WarningKind::{NothingVaries, ThousandsSeparator, XorAsPower};
use kernlit_parser::{MAX_VARIED_LIST, MAX_VARIED_NAMES};

const VARIED: &str = "[test]\nvary: %\narg_in: count int (n)\nCHECK";

#[test]
fn a_range_in_another_language_s_words_is_never_read_as_a_list() {
    for slip in [
        "n = 1-100",
        "n = 1 - 100",
        "n = 1..100",
        "n = 1...100",
        "n = 1:100",
        "n = [1, 100]",
        "n in 1 to 100",
        "n = 1 to 100 by 2",
        "n = 1 until 100",
        "n = 1 2 to 100",
        "n = 1 to",
        "n = 0.5 to 2",
        "n =",
    ] {
        assert_refuses("write `vary: n = 1 to 100`", VARIED, slip, "n = 1 to 100");
    }
}

#[test]
fn ranges_and_lists_read_as_people_type_them() {
    for values in [
        "n=1 TO 9 Step 2",
        "n = -4 to 0x10",
        "n = 1, 7, 64,",
        "n = 1 -7 (local + 1)",
    ] {
        assert_eq!(kinds(header(&VARIED.replace('%', values))), [], "{values}");
    }
}

#[test]
fn values_that_cannot_be_tried_are_refused() {
    for (words, slip) in [
        ("write `1 to 9`", "n = 9 to 1"),
        ("a step is at least 1", "n = 1 to 9 step 0"),
        ("must fit in a `long`", "n = 1 to 9223372036854775808"),
        ("varied twice", "n = 1 2\nvary: n = 3 4"),
        ("a `let` cannot define it", "n = 1 2\nlet: n = 3"),
        ("cannot be varied", "n = 1 2\nvary: i = 3 4"),
        ("from 1 to", "n = 1 2\ntrials: 0"),
        ("from 0 to", "n = 1 2\nseed: -1"),
    ] {
        assert_refuses(words, VARIED, slip, "n = 1 to 9223372036854775807");
    }
}

#[test]
fn a_comma_for_thousands_is_not_guessed_at() {
    assert_refuses("5000", VARIED, "n = 1 to 5,000", "n = 1 to 5000");
    assert_refuses("1024", VARIED, "n = 1 1,024", "n = 1 1024");
    assert_warns(ThousandsSeparator, VARIED, "n = 1 1,500", "n = 1 1, 500");
}

#[test]
fn a_power_written_with_a_caret_draws_a_warning() {
    assert_warns(XorAsPower, VARIED, "n = 1 to (2^16)", "n = 1 to (1 << 16)");
    let lines = "[test]\narg_in: x buffer int[%] repeat 1\nCHECK";
    assert_warns(XorAsPower, lines, "3 * 10 ^ 6", "12 ^ 6");
    assert_warns(XorAsPower, lines, "2^8", "0x2 ^ 8");
    assert_warns(XorAsPower, "[test]\n%\nCHECK", "let: n = 2^8", "name: 2^8");
    assert_warns(XorAsPower, lines, "2^8", "64 >> 2 ^ 8");
}

#[test]
fn each_limit_holds_at_its_boundary() {
    let list = |length| format!("n = {}", "1 ".repeat(length));
    let (slip, twin) = (list(MAX_VARIED_LIST + 1), list(MAX_VARIED_LIST));
    assert_refuses("may list at most", VARIED, &slip, &twin);

    let names = |count| {
        let lines = (0..count).map(|it| format!("vary: n{it} = 1 2\narg_in: {it} int (n{it})\n"));
        String::from_iter(lines)
    };
    let (slip, twin) = (names(MAX_VARIED_NAMES + 1), names(MAX_VARIED_NAMES));
    assert_refuses("may vary at most", "[test]\n%CHECK", &slip, &twin);
}

#[test]
fn trials_that_would_all_be_the_same_draw_a_warning() {
    let lines = "[test]\nvary: n = 1 to 9\narg_in: n int %\nCHECK";
    assert_warns(NothingVaries, lines, "5", "(n)");
    let lines = "[test]\ntrials: 9\narg_in: x buffer int[4] %\nCHECK";
    assert_warns(NothingVaries, lines, "1 2 3 4", "random");
    assert_warns(NothingVaries, lines, "random seed 3", "random edges");
}

#[test]
fn an_image_s_varied_size_is_joined_with_an_x() {
    let lines = "[test]\nvary: n = 1 to 9\narg_in: in image r8 % random\nCHECK";
    assert_refuses("`random` must start the data", lines, "(n) 2", "(n)x2");
}

#[test]
fn infinities_and_nan_are_asked_for_after_edges() {
    let lines = "[test]\narg_in: x buffer float[4] random %\nCHECK";
    let words = "must follow the word `edges`";
    assert_refuses(words, lines, "nan", "edges nan");
    let bare = "[test]\narg_in: x buffer float[4] %\nCHECK";
    assert_refuses("follows the word `random`", bare, "edges", "random edges");
    assert_refuses(words, lines, "inf edges", "edges inf, nan range 0 1");
}
