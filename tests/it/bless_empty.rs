//! `--bless` refuses a case that would check nothing, and no case that checks something.

use crate::support::*;
use kernlit::Status::*;

const DOT: &str = "kernel void dot_blocks(global const float *w, global const float *x,
                                       global float *y, int length) {
    *y = 0;
    if (length < 0) return;
    for (int block = 0; block < length / 8; block++)
        for (int i = 8 * block; i < 8 * block + 8; i++) *y += w[i] * x[i];
}";

/// `how` chooses the rule by which `out` follows `a` and `b`, if it does.
const RULES: &str = "kernel void rule(int how, global int *a, global int *b, global int *out) {
    int result = 0;
    switch (how) {
    case 0: return;
    case 1: result = 7; break;
    case 2: result = a[0]; break;
    case 3: result = a[0] + b[0]; break;
    case 4: result = a[0] > 999990 || b[0] < 10; break;
    case 5: result = a[0] == b[0]; break;
    case 6: result = a[0] == 5 && b[0] >= 0; break;
    case 7: result = a[0] - b[0] > 999990; break;
    case 8: result = out[0] + 1; break;
    case 9: b[0] = a[0]; break;
    case 10: while (((global volatile int *)a)[0] == 999999) {} break;
    case 11: out[(long)(a[0] == 999999) << 44] = 0; break;
    }
    out[0] = result;
}";

fn dot(length: &str) -> String {
    format!(
        "[test]\narg_in: w buffer float[8] random\narg_in: x buffer float[8] random\n\
         arg_in: length int {length}\narg_out: y buffer float[1] ?\n"
    )
}

/// A case for `RULES`. `RANDOM` in any of the texts stands for one random number.
fn rule(how: u32, a: &str, b: &str, rest: &str) -> String {
    format!("[test]\narg_in: how int {how}\narg_in: a buffer {a}\narg_in: b buffer {b}\n{rest}\n")
        .replace("RANDOM", "int[1] random range 0 1000000")
}

const OUT: &str = "arg_out: out buffer int[1] ?";
const ZERO: &str = "int[1] 0";

/// Gives what was said, which must hold one refusal with `words`.
#[track_caller]
fn assert_refused(header: &str, source: &str, flags: &str, words: &str) -> String {
    let project = Project::new();
    let ran = project.run(header, source, &format!("--bless {flags}"));
    assert_eq!(ran.text.matches("not blessed").count(), 1, "{}", ran.text);
    assert_contains(&ran.text, words);
    assert!(!ran.run.succeeded());
    assert_eq!(project.read("a.cl"), test_file(header, source));
    ran.text
}

/// Gives what was said. All cases must be blessed and pass, without a warning.
#[track_caller]
fn assert_blessed(header: &str, source: &str) -> String {
    let ran = Project::new().run(header, source, "--bless --deny-warnings --timeout 2s");
    let has_passed = |result: &kernlit::TestResult| result.status == Pass;
    assert!(ran.run.results.iter().all(has_passed), "{}", ran.text);
    assert!(ran.text.contains("blessed a.cl") && !ran.text.contains("warning:"));
    ran.text
}

#[test]
fn a_case_whose_loop_never_ran_is_refused_with_that_loop() {
    let words = "not blessed a.cl:6: a.cl::case 1 is refused, since nothing that the kernel wrote \
        follows the random `w` or `x`\n    a.cl:12: the loop's body never ran\n";
    let said = assert_refused(&dot("7"), DOT, "", words);
    assert_contains(&said, "write `allow: checks-nothing`");
    assert_refused(&dot("7"), DOT, "--sanitize", words);
    assert_blessed(&dot("8"), DOT);
    assert_blessed(&(dot("7") + "allow: checks-nothing"), DOT);
    Project::new()
        .run(&dot("7"), DOT, "--bless --allow checks-nothing")
        .expect(&[(Pass, "")]);
}

#[test]
fn a_blessed_case_that_passes_is_left_alone() {
    let ran = Project::new().run(&dot("7").replace('?', "0"), DOT, "--bless --deny-warnings");
    assert_contains(&ran.expect(&[(Pass, "")]).text, "nothing to bless");
}

#[test]
fn outputs_that_are_as_the_test_gave_them_are_refused_once() {
    let idle = rule(0, ZERO, ZERO, "");
    for header in [
        format!("{idle}arg_in: out buffer int[1] 3\n{OUT}"),
        format!("{idle}buffer: o int[1] 3\narg_out: out @o ?"),
        // An earlier launch sets the buffer, or a swap gives it its name.
        format!("{idle}buffer: o int[1]\n[launch]\narg_in: out @o 3\n[launch]\narg_out: out @o ?"),
        format!(
            "{idle}buffer: o int[1] 3\nbuffer: p int[1] 4\n[loop]\ntimes: 2\nswap: o p\n\
             [launch]\narg_out: out @o ?\n[end]"
        ),
    ] {
        let words = "since the kernel left every output as the test gave it";
        assert_refused(&header, RULES, "", words);
        assert_blessed(&header.replace("how int 0", "how int 1"), RULES);
    }
    let two = rule(
        0,
        "int[1] 1",
        ZERO,
        "arg_out: a buffer int[1] ?\narg_in: out buffer int[1] 3\n",
    ) + OUT;
    assert_refused(&two, RULES, "", "expect `unchanged`");
}

#[test]
fn an_input_that_only_stays_in_its_buffer_is_not_followed() {
    let in_place = "arg_in: out buffer int[2] random\narg_out: out buffer int[2] ?";
    assert_refused(&rule(1, ZERO, ZERO, in_place), RULES, "", "random `out`");
    // Beside an input that the kernel works on, it shows what must stay as it is.
    assert_blessed(
        &(rule(8, ZERO, ZERO, in_place) + &rule(2, "RANDOM", ZERO, in_place)),
        RULES,
    );
}

#[test]
fn outputs_that_seldom_change_are_not_refused() {
    let large = "int[300000] random range 0 1000000";
    let cases = [
        rule(4, "RANDOM", "RANDOM", OUT),
        rule(5, "RANDOM", "RANDOM", OUT),
        rule(6, "int[1] random seed 1 range 0 16", ZERO, OUT),
        rule(7, "RANDOM", "int[1] random range 0 9", OUT) + "allow: unused-input\n",
        rule(4, large, large, OUT),
        rule(5, large, large, OUT),
        // One value is no random input.
        rule(1, "int[1] random range 0 1", ZERO, OUT) + "allow: constant-random\n",
    ];
    assert_blessed(&cases.concat(), RULES);
}

#[test]
fn every_kind_of_output_and_every_way_to_an_input_counts() {
    let copied = |rest: &str| rule(9, "RANDOM", ZERO, &format!("{OUT}\n{rest}"));
    let cases = [
        copied("arg_out: b buffer int[1] expr a[i]"),
        copied("check: final(b)[0] == a[0]\nallow: input-changed"),
        rule(2, "int[1] expr b[i] / 2", "RANDOM", OUT),
        "[test]\nbuffer: first int[1] random\nbuffer: second int[1]\narg_in: how int 2\n\
         arg_in: b buffer int[1] 0\n[launch]\narg_in: a @first\narg_out: out @second\n\
         [launch]\narg_in: a @second\narg_out: out buffer int[1] ?\n"
            .into(),
    ];
    assert_blessed(&cases.concat(), RULES);
    let scalar =
        "[test]\narg_in: at long 0\narg_in: value int random\narg_out: out buffer int[1] ?";
    assert_blessed(scalar, STORE);
}

#[test]
fn references_loops_and_printed_lines_count() {
    let source = "kernel void add(global int *a, global int *sum, global int *one) {
            *sum += *a;
            *one = 1;
        }
        kernel void same(global int *a, global int *sum, global int *one) { *sum = *a + *sum; }
        kernel void say(global int *a, global int *one) { printf(\"%d\\n\", *a < 9); *one = 1; }";
    let common = "arg_in: a buffer int[1] random range 0 9\narg_out: one buffer int[1] ?";
    let header = format!(
        "[test]\nkernel_name: add\n{common}\narg_in: sum buffer int[1] 0\n\
         arg_out: sum buffer int[1] reference same\n\
         [test]\nkernel_name: add\nbuffer: total int[1] 0\n[loop]\ntimes: 3\n\
         [launch]\n{common}\narg_out: sum @total ?\n[end]\n\
         [test]\nkernel_name: say\n{common}\nexpect_stdout: 1"
    );
    assert_blessed(&header, source);
}

#[test]
fn a_change_that_the_test_would_accept_does_not_count() {
    let unchecked = format!("{OUT}\narg_out: b buffer int[1] _");
    let tolerated = format!("{OUT} tolerance 1000000");
    for header in [
        rule(9, "RANDOM", ZERO, &unchecked),
        rule(2, "RANDOM", ZERO, &tolerated),
    ] {
        assert_refused(&header, RULES, "", "follows the random `a`");
    }
    // The order of an `unordered` output is no part of it.
    let shuffle = "kernel void shuffle(int r, global int *o) { o[r & 1] = 1; o[~r & 1] = 2; }";
    let header = "[test]\narg_in: r int random\narg_out: o buffer int[2] ?";
    assert_refused(&format!("{header} unordered"), shuffle, "", "random `r`");
    assert_blessed(header, shuffle);
    // Zero times a negative number is -0.
    let scale = "kernel void scale(global float *x, float by, global float *y) { *y = *x * by; }";
    let header = "[test]\narg_in: x buffer float[1] random\narg_in: by float BY\n\
        arg_out: y buffer float[1] ?";
    assert_refused(&header.replace("BY", "0"), scale, "", "random `x`");
    assert_blessed(&header.replace("BY", "2"), scale);
}

#[test]
fn images_and_structs_are_inputs_too() {
    let source = "typedef struct { uchar on; float gain; } params;
        kernel void fetch(read_only image2d_t picture, params p, int n, global float *out) {
            *out = n ? read_imagef(picture, (int2)(1, 1)).x * p.gain : 0;
        }";
    let header = "[config]\nstructs: params\n[test]\narg_in: picture image r32f 2x2 random\narg_in: p params random\n\
        arg_in: n int COUNT\narg_out: out buffer float[1] ?";
    let words = "`picture` or `p`\n    a.cl:12: the condition of `?:` was never true";
    assert_refused(&header.replace("COUNT", "0"), source, "", words);
    assert_blessed(&header.replace("COUNT", "1"), source);
}

#[test]
fn a_fault_with_other_values_costs_neither_the_case_nor_the_next() {
    let cases = [10, 11, 2].map(|how| rule(how, "RANDOM", ZERO, OUT));
    let said = assert_blessed(&cases.concat(), RULES);
    assert_eq!(
        said.matches("went wrong with other values").count(),
        2,
        "{said}"
    );
}

#[test]
fn a_stray_write_with_other_values_is_told_and_saves_no_case() {
    let source = "kernel void k(global const int *a, int gain, int far, global int *out) {
        *out = (*a == 999999) * gain;
        if (*a == 0 && far < 0) *(global int *)a = 1;
        for (int i = 1; *a == 0 && i <= far; i++) out[i] = 0;
    }";
    for (far, words) in [
        (1, "wrote out of the bounds of `out` with other values"),
        (700, "wrote out of the bounds of `out` with other values"),
        (-1, "wrote into the read-only `a` with other values"),
    ] {
        let header = |gain: u32| {
            format!(
                "[test]\narg_in: a buffer int[1] random range 0 1000000\narg_in: gain int {gain}\n\
                 arg_in: far int {far}\n{OUT}"
            )
        };
        let said = assert_refused(&header(0), source, "", "follows the random `a`");
        assert_contains(&said, words);
        // A write that reaches far ends the search before the flag has changed.
        if far <= 1 {
            assert_contains(&assert_blessed(&header(1), source), words);
        }
    }
}

/// A case for a kernel that stores `value` in each of the `length` elements of `y`.
fn stored(value: &str, range: &str, length: usize) -> (String, String) {
    let header = format!(
        "[test]\nglobal_size: {length}\narg_in: x buffer float[64] random range {range}\n\
         arg_out: y buffer float[{length}] ?\n"
    );
    let source = format!(
        "kernel void k(global const float *x, global float *y) {{
            int i = get_global_id(0);
            y[i] = {value};
        }}"
    );
    (header, source)
}

#[test]
fn outputs_that_only_an_end_of_the_range_changes_are_refused() {
    for (value, weak, strong) in [
        ("fmin(x[i], 1)", "0 100000", "0 2"),
        ("x[i] < 1 ? x[i] + 7 : 0", "0 100000", "0 2"),
    ] {
        let (header, source) = stored(value, weak, 8);
        let said = assert_refused(&header, &source, "", "gets one value throughout");
        assert_contains(&said, "the likely cause is the range");
        assert_blessed(&(header + "allow: checks-nothing"), &source);
        assert_blessed(&stored(value, strong, 8).0, &source);
    }
    // A flag has one element, and a value that is handed to all follows random inputs.
    for (value, length) in [("x[i] < 1", 1), ("x[0]", 8)] {
        let (header, source) = stored(value, "0 100000", length);
        assert!(!assert_blessed(&header, &source).contains("throughout"));
    }
}

#[test]
fn a_margin_that_the_kernel_leaves_alone_saves_no_constant_output() {
    let source = "kernel void k(global const float *x, global int *y) {
        y[get_global_id(0)] = x[get_global_id(0)] > 0.9999f;
    }";
    let header = "[test]\nglobal_size: 8\narg_in: x buffer float[8] random\n\
        arg_in: y buffer int[9] repeat 7\narg_out: y buffer int[9] ?\n";
    assert_refused(header, source, "", "gets one value throughout");
    assert_blessed(header, &source.replace("0.9999f", "0.5f"));
    let one_flag = header.replace("global_size: 8", "global_size: 1");
    assert_blessed(&one_flag, source);
}

#[test]
fn outputs_that_are_all_nan_are_refused() {
    for length in [1, 8] {
        let (header, source) = stored("sqrt(x[i])", "-100000 1", length);
        let listed = header.replace("random range -100000 1", "repeat -1");
        for header in [&header, &listed] {
            assert_refused(header, &source, "", "every value of its outputs is NaN");
        }
        assert_blessed(&(listed + "allow: checks-nothing"), &source);
        assert_blessed(&header.replace("-100000", "0"), &source);
    }
}

#[test]
fn a_constant_output_beside_one_that_follows_is_named() {
    let source = "kernel void k(global const int *x, int n, global int *y, global int *z) {
        int i = get_global_id(0);
        y[i] = n / 32 * x[i];
        z[i] = x[i];
    }";
    let header = "[test]\nglobal_size: 8\narg_in: x buffer int[8] random range 0 1000\n\
        arg_in: n int 31\narg_out: y buffer int[8] ?\narg_out: z buffer int[8] ?\n";
    let said = assert_blessed(header, source);
    assert_contains(&said, "`y` is 0 throughout");
    assert_eq!(said.matches("throughout").count(), 1, "{said}");
    for header in [
        header.replace("31", "32"),
        format!("{header}allow: checks-nothing"),
    ] {
        assert!(!assert_blessed(&header, source).contains("throughout"));
    }
}

#[test]
fn an_input_that_no_output_follows_draws_a_warning() {
    let header = rule(2, "RANDOM", "RANDOM", OUT);
    let ran = Project::new().run(&header, RULES, "--bless");
    ran.expect(&[(Pass, "")]);
    assert_contains(
        &ran.text,
        "warning: a.cl:5: no output of a.cl::case 1 follows `b`",
    );
    assert_eq!(ran.text.matches("[unused-input]").count(), 1);
    assert_refused(&header, RULES, "--deny-warnings", "`allow: unused-input`");
    assert_blessed(&(header + "allow: unused-input"), RULES);
    assert_blessed(&rule(3, "RANDOM", "RANDOM", OUT), RULES);
}

#[test]
fn variants_and_sizes_that_share_an_expectation_are_empty_only_together() {
    let with_rules = |rules: &str| {
        let case = rule(1, "RANDOM", ZERO, OUT).replace("how int 1", "how int ${HOW}");
        format!("[config]\nmatrix: HOW = {rules}\n{case}local_size: sweep\nglobal_size: 1")
    };
    // Rule 5 gives 0 unless `a` is 0, and rule 13 always does.
    assert_blessed(&with_rules("13 5"), RULES);
    assert_refused(&with_rules("13 14"), RULES, "", "follows the random `a`");

    let project = Project::new();
    let own_files = with_rules("13 5").replace('?', "file ${HOW}.bin");
    let said = project.run(&own_files, RULES, "--bless").text;
    assert!(
        project.path("5.bin").exists() && !project.path("13.bin").exists(),
        "{said}"
    );
}
