//! `spec_ulp` for doubles, and the largest error that it has seen.

use crate::support::*;
use kernlit::Status::{Fail, Pass};

/// Stores its argument without arithmetic, so that every driver gives the same bits.
const COPY: &str = "kernel void k(double x, global double *out) { out[get_global_id(0)] = x; }";

fn copying(stored: &str, expected: &str) -> String {
    format!("[test]\narg_in: x double {stored}\narg_out: out buffer double[1] {expected}\n")
}

#[test]
fn each_kind_of_data_keeps_more_digits_than_a_double() {
    let project = Project::new();
    project.write("value.csv", "1.50000000000000005551115123\n");
    // Each of these lies a quarter of a gap above 1.5.
    for data in [
        "0x1.80000000000004p0",
        "repeat 1.50000000000000005551115123",
        "file value.csv",
        "(1.5 + 0x1p-54)",
        "expr i < 0 ? _ : sum(k, 0, 3, 0.5) + pow(2, -54)",
    ] {
        let case = |stored, bound| copying(stored, &format!("{data} tolerance {bound} spec_ulp"));
        let header = [
            case("0x1.7ffffffffffffp0", "1.26"),
            case("0x1.7ffffffffffffp0", "1.24"),
            case("0x1.8000000000001p0", "0.76"),
            case("1.5", "0.2"),
            case("1.5", "0"),
        ];
        project.run(&header.concat(), COPY, "").expect(&[
            (Pass, ""),
            (Fail, "(off by 2.78e-16, 1.25 spec_ulp)"),
            (Pass, ""),
            (Fail, "expected 1.50000000000000005551, got 1.5 "),
            (Pass, ""),
        ]);
    }
}

#[test]
fn a_literal_that_names_a_double_stands_for_it() {
    let above = "0x1.999999999999bp-4";
    let header = [
        "0.1",
        "1.000000000000000056e-01",
        "0.1000000000000000000000",
    ]
    .map(|tenth| copying(above, &format!("{tenth} tolerance 1 spec_ulp")));
    let wanted = [(Pass, ""), (Pass, ""), (Fail, "1.4 spec_ulp")];
    Project::new()
        .run(&header.concat(), COPY, "")
        .expect(&wanted);
}

#[test]
fn the_ends_of_the_range_are_measured_too() {
    let (least, largest) = ("0x1p-1074", "0x1.fffffffffffffp1023");
    let header = [
        copying(least, "0x.4p-1074 tolerance 0.75 spec_ulp"),
        copying(least, "0x.4p-1074 tolerance 0.7 spec_ulp"),
        copying("inf", "0x1.fffffffffffff4p1023 tolerance 0.75 spec_ulp"),
        copying("inf", "0x1.fffffffffffff4p1023 tolerance 0.7 spec_ulp"),
        copying(largest, "0x1p1024 tolerance 1 spec_ulp"),
        copying(largest, "0x1.0000000000001p1024 tolerance 1 spec_ulp"),
    ];
    let ran = Project::new().run(&header.concat(), COPY, "");
    assert_eq!(ran.statuses(), [Pass, Fail].repeat(3));
}

#[test]
fn a_formula_tells_a_division_from_a_rounded_reciprocal() {
    let header = "[test]\nglobal_size: 3000\narg_in: x buffer double[3000] random range 1 9\n\
        arg_out: y buffer double[3000] expr x[i] / 3 tolerance 0.5 spec_ulp";
    let project = Project::new();
    let run = |third: &str| {
        let source = format!(
            "kernel void k(global const double *x, global double *y) {{ \
            int i = get_global_id(0); y[i] = x[i] {third}; }}"
        );
        project.run(header, &source, "--deny-warnings")
    };
    run("* (1.0 / 3)").expect(&[(Fail, "0.667 spec_ulp")]);
    let ran = run("/ 3");
    let error = ran.expect(&[(Pass, "")]).run.results[0]
        .largest_error
        .clone();
    assert!((error.unwrap().spec_ulp - 1.0 / 3.0).abs() < 1e-9);
}

#[test]
fn the_other_tolerances_and_the_message_have_the_nearest_double() {
    // In doubles, the formula gives zero.
    let expected = "expr 1 + x * 0x1p-60 - 1 tolerance 1 spec_ulp tolerance 1e-30";
    let (source, case) = (COPY.replace("= x", "= x * 0x1p-60 * (x < 2)"), |x| {
        copying(x, expected)
    });
    let wrong = "(x = 2.0): expected 1.734723475976807e-18, got 0.0";
    let ran = Project::new().run(&(case("1") + &case("2")), &source, "");
    ran.expect(&[(Pass, ""), (Fail, wrong)]);
}

#[test]
fn a_pass_reports_its_largest_error() {
    let header = "[test]\nglobal_size: 4\narg_in: x float 1.5\narg_out: out buffer float[4] \
        0x1.8000008p0 0x1.800003p0 _ 1.501 tolerance 2 spec_ulp tolerance 0.01\n\
        [test]\narg_in: x float 1.5\narg_out: out buffer float[1] 1.5 tolerance 1 ulp";
    let source = "kernel void k(float x, global float *out) { out[get_global_id(0)] = x; }";
    let project = Project::new();
    project.write("a.cl", test_file(header, source));
    let results = project.reported("run a.cl").run.results;
    let error = results[0].largest_error.as_ref().unwrap();
    assert_eq!((error.spec_ulp, &*error.place), (1.5, "out[1]"));
    assert_eq!(results[1].largest_error, None);
    let said = project.kernlit("run a.cl --junit a.xml");
    said.expect(0, ": largest error 1.5 spec_ulp\n");
    let sentence = "largest error 1.5 spec_ulp at out[1]: expected 1.5000001788139343, got 1.5";
    assert_contains(&project.read("a.xml"), sentence);
}

#[test]
fn the_largest_error_is_that_of_all_trials() {
    let header = "[test]\nvary: n = 1 2 3 4 5\narg_in: x double (1.5 + n % 3 * 0x1p-52)\n\
        arg_out: out buffer double[1] 1.5 tolerance 2 spec_ulp";
    let ran = Project::new().run(header, COPY, "");
    let error = ran.expect(&[(Pass, "")]).run.results[0]
        .largest_error
        .as_ref();
    assert_eq!(error.unwrap().spec_ulp, 2.0);
}

#[test]
fn a_formula_that_is_too_much_work_for_more_digits_stays_in_doubles_and_says_so() {
    let case = |stored: &str, length: u32, formula: &str| {
        format!(
            "[test]\nglobal_size: {length}\narg_in: x double {stored}\n\
            arg_out: out buffer double[{length}] {formula} tolerance 1 spec_ulp\n"
        )
    };
    // Each lies a quarter of a gap above 1.5.
    let (each, sum) = (
        "expr 1.5 + 0x1p-54 * cos(i * 0.0)",
        "(1.5 + 0x1p-74 * sum(k, 0, 1 << 20, cos(k * 0.0)))",
    );
    let header = [
        case("1.5", 19_000, each),
        case("1.5", 21_000, each),
        case("1.5", 1, sum),
        case("0x1.8000000000002p0", 21_000, each),
    ];
    let ran = Project::new().run(&header.concat(), COPY, "--deny-warnings");
    assert_eq!(ran.statuses(), [Pass, Pass, Pass, Fail], "{}", ran.text);
    let errors = ran.run.results[..3].iter();
    let errors = errors.flat_map(|own| &own.largest_error);
    let errors = Vec::from_iter(errors.map(|own| (own.spec_ulp, own.approximate)));
    assert_eq!(errors, [(0.25, false), (0.0, true), (0.0, true)]);
}
