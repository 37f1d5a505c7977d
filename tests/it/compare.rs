//! `kernlit compare`.

use crate::support::*;
use kernlit::Status::*;

/// With `-DOTHER=1` it writes `odd` in place of the last value, and with 2 it leaves that out.
const SIDED: &str = "#ifndef OTHER
    #define OTHER 0
    #endif
    kernel void k(global T *out, T odd, int count) {
        for (int i = 0; i < count - (OTHER == 2); i++) out[i] = OTHER && i == count - 1 ? odd : 100; }";

fn compared(rows: &[(&str, kernlit::Status, &str)], flags: &str) -> Ran {
    let config = "[config]\nbuild_options: -DT=float\narg_in: count int 2\narg_in: odd float 101\n";
    let cases: String = rows
        .iter()
        .map(|row| format!("[test]\n{}\n", row.0))
        .collect();
    let project = Project::new();
    project.write("a.cl", test_file(&format!("{config}{cases}"), SIDED));
    let ran = project.reported(&format!("compare a.cl {flags}"));
    ran.expect(&rows.iter().map(|row| (row.1, row.2)).collect::<Vec<_>>());
    ran
}

#[test]
fn a_difference_names_the_element_and_both_values_whatever_the_test_expects() {
    let rows = [
        (
            "arg_out: out buffer float[2] ?",
            Fail,
            "out[1]: expected 101.0, got 100.0",
        ),
        (
            "arg_out: out buffer float[2] 100 100",
            Fail,
            "what the kernel did on",
        ),
        (
            "arg_out: out buffer float[2]\ncheck: final(out)[0] == 100",
            Fail,
            "out[1]",
        ),
        (
            "arg_in: odd float 100\narg_out: out buffer float[2] 7 7",
            Pass,
            "",
        ),
        (
            "arg_in: odd float 100\narg_out: out buffer float[3] ?",
            Pass,
            "",
        ),
        ("arg_out: out buffer float[2] 7 _", Pass, ""),
        (
            "arg_out: out buffer float[2] _ _",
            Skip,
            "nothing to compare",
        ),
        ("arg_out: out buffer float[2] expr i ? _ : 7", Pass, ""),
        ("arg_out: out buffer float[2] ? tolerance 1", Pass, ""),
    ];
    let ran = compared(&rows, "--against-options=-DOTHER=1");
    assert_eq!(ran.run.results[0].mismatches.len(), 1);
    let repeat = "kernlit compare a.cl --filter '::case 1$' '--against-options=-DOTHER=1'";
    assert_eq!(ran.run.results[0].repeat, repeat);
}

#[test]
fn a_value_that_only_one_side_writes_is_a_difference() {
    let row = (
        "arg_out: out buffer float[2] ?",
        Fail,
        "out[1] is now 100.0",
    );
    compared(&[row], "--against-options=-DOTHER=2");
    let marked = "build_options: -DOTHER=2\narg_out: out buffer float[2] expr i ? unwritten : 7";
    let given = format!("{marked}\narg_in: out buffer float[2] 5 5");
    let rows = [
        (marked, Fail, "never written"),
        (&*given, Fail, "expected 100.0, got 5.0"),
    ];
    compared(&rows, "--against-options=-DOTHER=0");
    compared(
        &[(marked, Pass, ""), (&given, Pass, "")],
        "--against-options=-w",
    );
    let reversed = "build_options: -DOTHER=2\narg_out: out buffer float[2] ?";
    compared(
        &[(reversed, Fail, "never written")],
        "--against-options=-DOTHER=0",
    );
}

#[test]
fn a_tolerance_on_the_command_line_replaces_the_test_s_but_takes_no_share_of_an_integer() {
    let project = Project::new();
    let case = |ty: &str| {
        format!(
            "[test]\nbuild_options: -DT={ty}\narg_in: count int 1\narg_in: odd {ty} 101
             arg_out: out buffer {ty}[1] ?\n"
        )
    };
    project.write("a.cl", test_file(&(case("float") + &case("int")), SIDED));
    for (bound, code, words) in [
        ("'0.1 rel'", 1, "1 pass, 1 fail"),
        ("1", 0, "2 pass"),
        ("wide", 2, "`wide` is no tolerance"),
    ] {
        let line = format!("kernlit compare a.cl --against-options=-DOTHER=1 --tolerance {bound}");
        project.shell(&line).expect(code, words);
    }
}

#[test]
fn a_side_that_did_not_run_is_never_agreement() {
    let source = "kernel void k(global int *out, long at, int writes) {
        #ifdef OTHER
        out += at;
        #endif
        if (writes) *out = 1; }";
    let case = |at: &str, more: &str| format!("[test]\narg_in: at long {at}\n{more}\n");
    let header = [
        "[config]\narg_in: writes int 1\narg_out: out buffer int[1] ?\n".into(),
        case("0", ""),
        case("(1 << 44)", ""),
        case("1", ""),
        case("0", "arg_in: writes int 0"),
        case("0", "require_device_extensions: cl_example_absent"),
        case("0", "expect_test_fail: true"),
        case("0", "global_size: 2\nlocal_size: sweep 1 2"),
    ];
    let project = Project::new();
    project
        .write("a.cl", test_file(&header.concat(), source))
        .write("b.cl", STORE);
    project
        .reported("compare a.cl b.cl --against-options=-DOTHER")
        .expect(&[
            (Pass, ""),
            (Fail, "SIGSEGV"),
            (Fail, "with -DOTHER: the launch of `k` wrote out of bounds"),
            (Skip, "nothing to compare"),
            (Skip, "cl_example_absent"),
            (Skip, "nothing to compare"),
            (Pass, ""),
            (Pass, ""),
            (Skip, "nothing to compare"),
        ]);
    project
        .kernlit("compare a.cl --against-options=-nonsense --filter 1$")
        .expect(1, "-nonsense");
    project
        .kernlit("compare a.cl --against-device pocl")
        .expect(2, "both sides would be");
    project
        .kernlit("compare a.cl")
        .expect(2, "--against-device");
}

#[test]
fn two_devices_are_compared_with_each_other(pocl: Pocl, intel: Intel) {
    let source = "kernel void k(global int *out, int asks) {
        #ifdef POCL_DEVICE_ADDRESS_BITS
        if (asks) { *out = 1; return; }
        #endif
        *out = 2; }";
    let case = |asks: u32, more: &str| format!("[test]\narg_in: asks int {asks}\n{more}\n");
    let header = [
        "[config]\narg_out: out buffer int[1] ?\n".into(),
        case(0, ""),
        case(1, ""),
        case(0, "require_device_extensions: cl_intel_subgroups"),
        case(0, "global_size: (max_local)"),
    ];
    let project = Project::on(&[&pocl, &intel]);
    project.write("a.cl", test_file(&header.concat(), source));
    project
        .reported("compare a.cl --device intel --against-device portable")
        .expect(&[
            (Pass, ""),
            (Fail, "expected 1, got 2"),
            (Skip, "cl_intel_subgroups"),
            (Skip, "its sizes differ"),
        ]);
}

#[test]
fn the_project_s_own_tests_agree_without_optimisation() {
    let line = format!(
        "compare {REPOSITORY}/tests/cl/cookbook --exclude reduction|scan|histogram|matrix \
         --against-options=-cl-opt-disable"
    );
    let ran = Project::new().reported(&line);
    assert!(ran.statuses().iter().all(|it| *it == Pass), "{}", ran.text);
}

/// `put` writes `value` at `at`, and with `-DOTHER` it writes `theirs`. A negative one is left out.
const PUT: &str = "kernel void put(global int *out, int at, int value, int theirs) {
    #ifdef OTHER
    value = theirs;
    #endif
    if (value >= 0) out[at] = value; }";

/// Each row is a case's lines, in which `put` writes 1 at 0 on both sides unless they say otherwise.
#[track_caller]
fn assert_compared_puts(rows: &[(&str, kernlit::Status, &str)], flags: &str) {
    let mut header =
        String::from("[config]\narg_in: at int 0\narg_in: value int 1\narg_in: theirs int 1\n");
    for (lines, ..) in rows {
        header += &format!("[test]\n{lines}\n");
    }
    let wanted = Vec::from_iter(rows.iter().map(|&(_, status, words)| (status, words)));
    Project::new()
        .write("a.cl", test_file(&header, PUT))
        .reported(&format!("compare a.cl --against-options=-DOTHER {flags}"))
        .expect(&wanted);
}

#[test]
fn memory_that_only_a_check_reads_is_compared() {
    // The buffer is not even given to the launch that the check follows.
    let named = |first: &str| {
        format!(
            "buffer: result int[2]\ncheck: final(result)[0] > 0
             [launch]\n{first}\n[launch]\narg_out: out buffer int[1] 1"
        )
    };
    let with = |theirs: i32| named(&format!("arg_in: out @result\narg_in: theirs int {theirs}"));
    let unnamed = |theirs: i32| {
        format!(
            "arg_in: out buffer int[1] 0\narg_in: theirs int {theirs}\ncheck: final(out)[0] > 0"
        )
    };
    let only_here = named("arg_in: out @result\narg_in: value int -1");
    let tolerant = named("arg_out: out @result 1 _ tolerance 1\narg_in: theirs int 2");
    let open = |theirs: i32| format!("{}\narg_out: out buffer int[1] repeat _", unnamed(theirs));
    let rows = [
        (&*with(2), Fail, "@result[0]: expected 2, got 1"),
        (&open(2), Fail, "out[0]: expected 2, got 1"),
        (&open(1), Pass, ""),
        (&with(1), Pass, ""),
        (&with(-1), Fail, "@result[0] is now 1"),
        (&only_here, Fail, "never written"),
        (&tolerant, Pass, ""),
        (&unnamed(2), Fail, "out[0]: expected 2, got 1"),
        (&unnamed(1), Pass, ""),
    ];
    assert_compared_puts(&rows, "");
    assert_compared_puts(&[(&with(2), Pass, "")], "--tolerance 1");
}

#[test]
fn sides_that_both_change_nothing_are_skipped_but_one_idle_side_is_a_difference() {
    let idle = "neither side changed any output";
    let case = |value: i32, theirs: i32, lines: &str| {
        format!("arg_in: value int {value}\narg_in: theirs int {theirs}\n{lines}")
    };
    let in_place = "arg_in: out buffer int[2] 5 5\narg_out: out buffer int[2]";
    let (pending, blank) = (format!("{in_place} ?"), "arg_out: out buffer int[2] ?");
    let set_by_launch = "buffer: b int[2]\narg_in: out @b 5 5\narg_out: out @b ?";
    let checked = "buffer: b int[2] 5 5\narg_in: out @b\ncheck: final(b)[0] > 0";
    let rows = [
        (&*case(-1, -1, &pending), Skip, idle),
        (&case(5, 5, &pending), Skip, idle),
        (&case(6, 6, &pending), Pass, ""),
        (&case(6, 6, &format!("{in_place} _ 5")), Skip, idle),
        (&case(6, -1, &pending), Fail, "expected 5, got 6"),
        (&case(-1, 6, &format!("{pending} tolerance 1")), Pass, ""),
        (&case(-1, -1, blank), Skip, idle),
        (&case(-1, -1, &format!("{blank} unordered")), Skip, idle),
        (&case(6, -1, blank), Fail, "out[0] is now 6"),
        (&case(-1, -1, set_by_launch), Skip, idle),
        (&case(-1, -1, checked), Skip, idle),
        (&case(6, 6, checked), Pass, ""),
    ];
    assert_compared_puts(&rows, "");
}
