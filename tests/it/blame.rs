//! A failure says what the run has shown, and no more: where a crash was, what a result depends on,
//! and which inputs a wrong value came from.

use crate::support::*;
use kernlit::Status::{Crash, Fail, Pass};

const ONE: &str = "kernel void one(global int *out) { *out = 1; }";
const RIGHT: &str = "[test]\narg_out: out buffer int[1] 1\n";

#[track_caller]
fn assert_lacks(ran: &Ran, words: &[&str]) {
    for words in words {
        assert!(!ran.text.contains(words), "`{words}` in:\n{}", ran.text);
    }
}

fn assert_crash_is_in_the_kernel(project: &Project) {
    // Every thread of the driver crashes at once.
    let header = "[test]\nglobal_size: 4096\narg_in: at long 0x100000000000\narg_in: value int 1
        arg_out: out buffer int[1] 1";
    let ran = project.run(header, STORE, "");
    let message = "the worker died of SIGSEGV (a bad memory access) while running the kernel \
        `store`, in the code that was compiled from the kernel";
    ran.expect(&[(Crash, "--sanitize looks for such an access")]);
    assert_eq!(ran.run.results[0].message, message);
    assert_lacks(&ran, &["kernlit frame"]);
}

#[test]
fn a_crash_in_a_kernel_is_placed_there() {
    assert_crash_is_in_the_kernel(&Project::new());
}

#[test]
fn so_it_is_where_the_kernel_is_in_no_library(intel: Intel, rusticl: Rusticl) {
    assert_crash_is_in_the_kernel(&Project::on(&[&intel]));
    assert_crash_is_in_the_kernel(&Project::on(&[&rusticl]));
}

#[test]
fn a_failed_assertion_is_quoted_and_not_put_down_to_the_kernel() {
    let project = Project::new().with_fault("clEnqueueNDRangeKernel", .., Fault::Assert);
    let ran = project.run(RIGHT, ONE, "");
    ran.expect(&[(Crash, "the driver said:\nthe driver's last words")]);
    let result = &ran.run.results[0];
    assert_contains(&result.message, "died of SIGABRT");
    assert_contains(&result.message, "in the driver (shim.so+0x");
    assert_contains(&result.message, "Assertion `blocks > 0' failed at shim.c:");
    assert_contains(&result.detail, "\n  clEnqueueNDRangeKernel in shim.so\n");
    assert_lacks(&ran, &["out of bounds", "the kernel printed"]);

    let printing = ONE.replace("*out = 1;", "*out = 1; printf(\"hello\");");
    let ran = project.run(RIGHT, &printing, "");
    ran.expect(&[(Crash, "the kernel or the driver printed:")]);
}

#[test]
fn a_compiler_crashes_at_the_same_place_for_two_kernels() {
    let project = Project::new();
    let crashing = |what: &str, more: &str| format!("{more}\n#pragma clang __debug {what}\n{ONE}");
    project.write("a.cl", test_file(RIGHT, &crashing("crash", "")));
    project.write("b.cl", test_file(RIGHT, &crashing("crash", "int f();")));
    project.write("c.cl", test_file(RIGHT, &crashing("llvm_fatal_error", "")));
    let ran = project.reported("run .");
    let in_compiler = (
        Crash,
        "while building the program, in the driver's compiler",
    );
    ran.expect(&[in_compiler; 3]);
    let [a, b, c] = [0, 1, 2].map(|index| &ran.run.results[index].message);
    assert_eq!(a, b);
    assert_contains(a, "libclang");
    assert_contains(c, ": LLVM ERROR: #pragma clang __debug llvm_fatal_error");
}

/// PoCL goes on after such a signal, and the handler for crashes must leave it to do so.
#[test]
fn a_signal_that_the_driver_handles_is_no_crash() {
    let header = "[test]\narg_in: by int 0\narg_out: out buffer int[2] _ 1";
    let source = "kernel void k(global int *out, int by) { out[0] = 7 / by; out[1] = 1; }";
    Project::new().run(header, source, "").expect(&[(Pass, "")]);
}

/// It stands for a wrong compiler: it is 1 in the plain program, and 0 in the instrumented one,
/// whose code follows a long runtime.
const WRONGLY_ONE: &str = "(__builtin_LINE() < 20)";

#[test]
fn what_a_clean_sanitizer_has_not_seen_is_not_put_down_to_the_kernel() {
    let header = "[test]\nlocal_size: 1\narg_in: in buffer int[1] 5\narg_out: out buffer int[1] 5";
    for (body, message) in [
        (
            "*out = in[AT];",
            "the result depends on memory past the end of `in`",
        ),
        (
            "volatile local int own[2]; own[0] = *in; *out = own[AT];",
            "the result depends on what local memory held before the launch",
        ),
        ("out[AT] = *in;", "the launch of `k` wrote out of bounds"),
    ] {
        let body = body.replace("AT", WRONGLY_ONE);
        let source = format!("kernel void k(global const int *in, global int *out) {{ {body} }}");
        let project = Project::new().with_variable("POCL_MAX_PTHREAD_COUNT", "1");
        let ran = project.run(header, &source, "--sanitize");
        ran.expect(&[(Fail, "the driver's compiler may be at fault")]);
        assert_contains(&ran.run.results[0].message, message);
        assert_lacks(&ran, &["kernel reads", "barrier"]);

        let ran = project.run(header, &source, "");
        assert_contains(&ran.run.results[0].message, message);
        assert_lacks(&ran, &["the sanitizer found", ": the kernel reads"]);
    }
}

#[test]
fn a_wrong_value_comes_with_the_inputs_that_its_formula_read() {
    let config =
        "[config]\nglobal_size: 2\narg_in: a float 0.1\narg_in: x buffer float[100] expr i + 0.5";
    let source = "kernel void k(float a, global const float *x, global float *y) \
        { y[get_global_id(0)] = get_global_id(0) ? -1 : 0; }";
    let rows = [
        (
            "i * x[i] * x[i] * a",
            "y[1] (x[1] = 1.5, a = 0.1): expected",
        ),
        ("i ? x[7] : x[8] - 8.5", "y[1] (x[7] = 7.5): expected 7.5"),
        (
            "i && x[1] > 0 && x[2] > 0",
            "y[1] (x[1] = 1.5, x[2] = 2.5): expected 1",
        ),
        (
            "sum(k, 0, 100 * i, x[k])",
            "y[1] (x[0] = 0.5, x[1] = 1.5, x[2] = 2.5, x[3] = 3.5, ...): expected",
        ),
        ("i", "y[1]: expected 1"),
    ];
    let cases = rows.map(|(formula, _)| format!("arg_out: y buffer float[2] expr {formula}"));
    let rows = Vec::from_iter(
        cases
            .iter()
            .zip(rows)
            .map(|(case, row)| (&**case, Fail, row.1)),
    );
    assert_cases(&Project::new(), config, source, &rows);
}

#[test]
fn an_input_is_shown_as_it_was_before_the_launch_that_failed() {
    let header = "[test]\nbuffer: v int[1] 3
        [loop]\ntimes: 2\n[launch]\narg_out: v @v expr 2 * v[i]\n[end]
        [launch]\narg_out: v @v expr 3 * v[i]
        [test]\narg_in: v buffer int[1] 4\narg_out: v buffer int[1] expr v[i]";
    let source = "kernel void k(global int *v) { *v *= 2; }";
    Project::new().run(header, source, "").expect(&[
        (Fail, "v[0] (v[0] = 12): expected 36, got 24"),
        (Fail, "v[0] (v[0] = 4): expected 4, got 8"),
    ]);
}

#[test]
fn what_pocl_writes_as_it_crashes_stays_out_of_the_tests_folder() {
    let project = Project::new().with_fault("clEnqueueNDRangeKernel", .., Fault::Litter);
    let temporary = project.aside("litter");
    std::fs::create_dir(&temporary).unwrap();
    let project = project.with_variable("TMPDIR", &temporary);
    project.run(RIGHT, ONE, "").expect(&[(Crash, "SIGABRT")]);
    assert!(temporary.join("litter.dot").exists() && !project.path("litter.dot").exists());

    let project = Project::new().with_variable("POCL_CACHE_DIR", "cache");
    project.run(RIGHT, ONE, "").expect(&[(Pass, "")]);
}
