//! `kernlit triage`. A driver's bugs are injected, so no test counts on a real one.

use crate::support::*;
use kernlit::TestResult;
use kernlit_reports::Suspect::{self, *};

const ONE_INT: &str = "[test]\narg_in: n int 4\narg_out: out buffer int[1] 3";
/// It counts 3 for an `n` of 4, and 1 if `continue` is taken for `break`.
const COUNT: &str = "int count = 0; \
    for (int i = 0; i < n; i++) { if (i == 1) continue; count++; }";

fn kernel(body: &str) -> String {
    format!("kernel void k(int n, global int *out) {{\n{body}\n}}")
}

fn counting(more: &str) -> String {
    kernel(&format!("{COUNT}\n{more}\n*out = count;"))
}

fn miscompiling(project: Project) -> Project {
    project.with_fault("clBuildProgram", .., Fault::Miscompile)
}

#[track_caller]
fn triage(project: &Project, header: &str, source: &str, flags: &str) -> Ran {
    project.write("a.cl", test_file(header, source));
    project.reported(&format!("triage a.cl {flags}"))
}

#[track_caller]
fn assert_suspect(ran: &Ran, suspect: Suspect, words: &str) {
    assert_eq!(ran.run.results[0].suspect, Some(suspect), "{}", ran.text);
    assert_contains(&ran.run.results[0].detail, words);
}

fn suspects(results: &[TestResult]) -> Vec<Option<Suspect>> {
    results.iter().map(|result| result.suspect).collect()
}

#[test]
fn a_miscompiled_kernel_is_the_drivers_fault_in_every_report() {
    let project = miscompiling(Project::new());
    let header = format!("{ONE_INT}\n[test]\narg_in: n int 1\narg_out: out buffer int[1] 1");
    let ran = triage(&project, &header, &counting(""), "");
    let conclusion = "suspect: driver: it is clean, and passes without optimisation";
    assert_suspect(&ran, Driver, conclusion);
    assert_eq!(suspects(&ran.run.results), [Some(Driver), None]);
    assert_contains(&ran.text, conclusion);
    assert_contains(&ran.junit, conclusion);
    let experiments = &ran.run.results[0].triage.as_ref().unwrap().experiments;
    let rows = experiments
        .iter()
        .map(|row| format!("{} {}", row.name, row.status));
    assert_eq!(
        Vec::from_iter(rows),
        [
            "again fail",
            "without optimisation pass",
            "under the sanitizer pass",
            "under the sanitizer without optimisation pass"
        ]
    );

    std::fs::copy(project.aside("run.json"), project.path("first.json")).unwrap();
    let merged = project.reported("report first.json --html page.html");
    assert_eq!(merged.run.results, ran.run.results);
    assert_contains(&project.read("page.html"), conclusion);
}

/// Each passes without optimisation, as a kernel's own bug may.
#[test]
fn what_no_check_rules_out_keeps_the_driver_from_being_suspected() {
    let project = miscompiling(Project::new());
    for (more, doubt) in [
        (
            "count += *(short *)&n - 4;",
            "a.cl:8: aliasing through a cast",
        ),
        (
            "*out = 0; count += atomic_inc(out);",
            "the order of atomic operations",
        ),
        (
            "count += n / 3.0f > 2;",
            "a difference in rounding can become a large one",
        ),
        (
            "count += native_cos((float)n) > 2;",
            "no bound on the error",
        ),
        ("count += (size_t)out % 2;", "depend on an address"),
        (
            "count += mix(0.0f, 0.0f, (float)n) > 1;",
            "undefined for some values",
        ),
        ("__asm__(\"\");", "inline assembly is not checked"),
    ] {
        assert_suspect(
            &triage(&project, ONE_INT, &counting(more), ""),
            Unknown,
            doubt,
        );
    }
    let relaxed = format!("[config]\nbuild_options: -cl-fast-relaxed-math\n{ONE_INT}");
    let ran = triage(&project, &relaxed, &counting(""), "");
    assert_suspect(
        &ran,
        Unknown,
        "`-cl-fast-relaxed-math` lets a compiler change results",
    );
}

#[test]
fn a_kernels_bug_within_a_call_is_not_the_drivers() {
    let project = miscompiling(Project::new());
    let keep = "void keep(int **slot, int *what) { *slot = what; }";
    for (more, suspect, words) in [
        (
            "count += mad24(n, 1, INT_MAX) == 0;",
            Kernel,
            "a signed overflow",
        ),
        (
            "count += mad24(n, 1, INT_MAX - 4) == 0;",
            Driver,
            "it is clean",
        ),
        (
            "int *r; { int x = 0; keep(&r, &x); } count += *r * 0;",
            Unknown,
            "may outlive",
        ),
        (
            "int *r, x = 0; { keep(&r, &x); } count += *r * 0;",
            Driver,
            "it is clean",
        ),
    ] {
        let source = format!("{keep}\n{}", counting(more));
        assert_suspect(&triage(&project, ONE_INT, &source, ""), suspect, words);
    }
}

#[test]
fn a_finding_that_only_the_miscompiled_sanitizer_has_does_not_count() {
    let source = kernel(&format!("{COUNT} out[3 - count] = 3;"));
    let ran = triage(&miscompiling(Project::new()), ONE_INT, &source, "");
    assert_suspect(&ran, Driver, "fail    `k` writes out of bounds: out[2]");
}

#[test]
fn undefined_behaviour_is_the_kernels_fault_however_it_shows() {
    let project = Project::new();
    for (allow, body, words) in [
        ("", "out[(long)n << 42] = 3;", "`k` writes out of bounds"),
        ("", "*out += 3;", "memory that the test does not give it"),
        (
            "",
            "*out = n++ + n++;",
            "the compiler finds undefined behaviour",
        ),
        (
            "allow: overflow",
            "*out = n * 0x40000000;",
            "the header allows that",
        ),
        (
            "",
            "*out = three;",
            "the compiler names a mistake in its source",
        ),
    ] {
        let ran = triage(&project, &format!("{ONE_INT}\n{allow}"), &kernel(body), "");
        assert_suspect(&ran, Kernel, words);
    }
}

#[test]
fn a_compilers_crash_is_the_drivers_only_if_the_kernel_is_clean() {
    let project = Project::new().with_fault("clBuildProgram", .., Fault::CrashIfOptimisingContinue);
    let ran = triage(
        &project,
        &format!("{ONE_INT}\n{ONE_INT}"),
        &counting(""),
        "",
    );
    assert_eq!(
        suspects(&ran.run.results),
        [Some(Driver); 2],
        "{}",
        ran.text
    );
    let ran = triage(&project, ONE_INT, &counting("count += out[n] * 0;"), "");
    assert_suspect(&ran, Kernel, "reads out of bounds");
}

#[test]
fn a_driver_that_fails_on_an_empty_kernel_says_nothing_of_this_one() {
    for (function, fault) in [
        ("clBuildProgram", Fault::CrashIfOptimised),
        ("clEnqueueNDRangeKernel", Fault::Crash),
    ] {
        let project = Project::new().with_fault(function, .., fault);
        let ran = triage(&project, ONE_INT, &counting(""), "--sweep");
        assert_suspect(&ran, Unknown, "even an empty kernel fails so");
    }
}

#[test]
fn a_run_settles_whether_the_bounds_of_clamp_are_crossed() {
    let project = miscompiling(Project::new());
    let with_bounds = |bounds| counting(&format!("count = clamp(count, {bounds});"));
    let ran = triage(&project, ONE_INT, &with_bounds("-n, n"), "");
    assert_suspect(&ran, Driver, "passes without optimisation");
    let ran = triage(&project, ONE_INT, &with_bounds("0, -n"), "");
    assert_suspect(&ran, Kernel, "gives `clamp` a lower bound");
}

/// The compiler is right to keep `*a`, and the sanitizer does not follow `restrict` into a helper.
#[test]
fn one_buffer_for_two_restrict_parameters_is_not_the_drivers_fault() {
    let header =
        "[test]\nbuffer: v int[1] 0\narg_in: p @v\narg_in: q @v\narg_out: out buffer int[1] 2";
    let source = "int two(global int *restrict a, global int *b) { *a = 1; *b = 2; return *a; }
        kernel void k(global int *p, global int *q, global int *out) { *out = two(p, q); }";
    let ran = triage(&Project::new(), header, source, "");
    assert_suspect(&ran, Unknown, "`@v` goes to two parameters");
}

#[test]
fn a_relaxing_option_counts_if_a_variable_gives_it() {
    let project = miscompiling(Project::new())
        .with_variable("POCL_EXTRA_BUILD_FLAGS", "-cl-finite-math-only");
    let ran = triage(&project, ONE_INT, &counting(""), "");
    assert_suspect(&ran, Unknown, "`-cl-finite-math-only` lets a compiler");
}

#[test]
fn nothing_is_concluded_without_the_sanitizer() {
    let project = Project::new().with_fault("clBuildProgram", .., Fault::CrashIfInstrumented);
    let ran = triage(&project, ONE_INT, &kernel("*out = n;"), "");
    assert_suspect(&ran, Unknown, "a run under the sanitizer is missing");
}

#[test]
fn rounding_is_told_from_a_wrong_constant() {
    let project = Project::new();
    let header = "[test]\nglobal_size: 64\narg_in: x buffer float[64] expr 1 + i / 7.0\n\
        arg_out: y buffer float[64] expr exp(x[i] * 0.3)";
    for (factor, suspect, words) in [
        ("0.3f", Precision, "the tolerance is too narrow"),
        ("0.301f", Logic, "no other device was there to ask"),
    ] {
        let source = format!(
            "kernel void k(global const float *x, global float *y) {{ \
             y[get_global_id(0)] = exp(x[get_global_id(0)] * {factor}); }}"
        );
        assert_suspect(&triage(&project, header, &source, ""), suspect, words);
    }
}

#[test]
fn a_sweep_and_trials_are_triaged_where_they_fail() {
    let project = Project::new();
    let header = "[test]\nlocal_size: sweep 2 3 5\nglobal_size: (local)\n\
        arg_in: n int 0\narg_out: out buffer int[1] expr local";
    let halved = kernel("if (get_local_id(0) == 0) *out = get_local_size(0) / 2 * 2;");
    let ran = triage(&project, header, &halved, "");
    assert_eq!(suspects(&ran.run.results), [None, Some(Logic), Some(Logic)]);

    let header = "[test]\nvary: m = 1 to 100\narg_in: n int expr m\narg_out: out buffer int[1] 1";
    let ran = triage(
        &project,
        header,
        &kernel("int a[40] = {1}; *out = a[0] - a[n];"),
        "",
    );
    assert_suspect(&ran, Kernel, "a[40], but");
    let result = &ran.run.results[0];
    let test = result.trials.as_ref().unwrap().failing_test.trim_end();
    assert!(result.detail.ends_with(test), "{}", result.detail);
}

#[test]
fn other_devices_are_asked_though_one_is_chosen(pocl: Pocl, rusticl: Rusticl) {
    let project = Project::on(&[&pocl, &rusticl]);
    let on_pocl =
        |header: &str, source: &str| triage(&project, header, source, "--device portable");
    let ran = on_pocl(ONE_INT, &kernel("*out = n;"));
    assert_suspect(&ran, Logic, "on llvmpipe");
    assert!(!ran.text.contains("no other device"), "{}", ran.text);

    let by_macro = kernel("#ifdef cl_khr_fp64\n*out = 4;\n#else\n*out = 3;\n#endif");
    assert_suspect(
        &on_pocl(ONE_INT, &by_macro),
        Unknown,
        "macros choose other code",
    );

    let by_literal = kernel("*out = 2 + (n / 40 + 0.1f == 0.1);");
    assert_suspect(&on_pocl(ONE_INT, &by_literal), Unknown, "has another type");

    let header = "[test]\nglobal_size: 8\nlocal_size: NULL\narg_in: n int 0\n\
        arg_out: out buffer int[8] repeat 3";
    let by_size = kernel("out[get_global_id(0)] = get_local_size(0);");
    assert_suspect(&on_pocl(header, &by_size), Logic, "at local size 1");

    let doubles = kernel("double d = n; *out = d - 1;");
    let ran = triage(&project, ONE_INT, &doubles, "--device rusticl");
    assert_suspect(&ran, Kernel, "uses cl_khr_fp64, which this device lacks");
}

/// rusticl leaves the loop by itself, and so seems to pass.
#[test]
fn an_endless_loop_is_not_the_drivers_fault(pocl: Pocl, rusticl: Rusticl) {
    let project = Project::on(&[&pocl, &rusticl]);
    let source = kernel("for (volatile int i = n; i;) {} *out = 3;");
    let header = format!("{ONE_INT}\ntimeout: 1s");
    let ran = triage(&project, &header, &source, "--device portable -j 3");
    assert_suspect(&ran, Logic, "it ends on no side");
}

#[test]
fn a_failed_run_offers_a_command_that_works() {
    let project = Project::new();
    let source = kernel("*out = VALUE;");
    let offer = |line: &str| {
        let said = project.kernlit(line);
        let last = said.text.lines().last().unwrap();
        last.strip_prefix(OFFER_OF_TRIAGE).map(String::from)
    };
    project.write("t/it's a.cl", test_file(ONE_INT, &source));
    let command = offer("run t -DVALUE=4 --device portable").unwrap();
    project.shell(&command).expect(1, "suspects: 1 logic\n");

    project.write(
        "t/b.cl",
        test_file(&format!("{ONE_INT}\n{ONE_INT}"), &source),
    );
    let command = offer("run t -DVALUE=4 --exclude 2$ --lws 1 --rounds 2").unwrap();
    assert_contains(&command, "--rounds 2");
    project.shell(&command).expect(1, "suspects: 2 logic\n");

    assert_eq!(offer("run t -DVALUE=3"), None);
    assert_eq!(offer("run t -DVALUE=out[1] --sanitize"), None);
    assert_eq!(offer("triage t/b.cl -DVALUE=4"), None);
    project.write(
        "c.cl",
        test_file(
            "[test]\narg_in: n int 4\narg_out: out buffer int[1] ?",
            &source,
        ),
    );
    assert_eq!(offer("run c.cl -DVALUE=3"), None);
}
