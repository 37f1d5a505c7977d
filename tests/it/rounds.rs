//! What a test did not give must not matter, and no run depends on another.

use crate::support::*;
use kernlit::Status::*;

/// Runs the kernel with `FIXED` as 0 and as 1. The first must fail with `words`, and the second
/// pass.
#[track_caller]
fn assert_caught(project: &Project, case: &str, source: &str, words: &str) -> Ran {
    let header =
        format!("[config]\nmatrix: F = 0 1\nbuild_options: -DFIXED=${{F}}\n[test]\n{case}");
    let ran = project.run(&header, source, "--deny-warnings");
    ran.expect(&[(Fail, words), (Pass, "")]);
    ran
}

/// Each way in which a kernel can fold a stray `s` into the right value `v`, for one type.
const FOLDS: [(&str, &[&str]); 4] = [
    (
        "float",
        &[
            "v + s",
            "v + 0 * s",
            "fmax(v, s)",
            "fmin(v, s)",
            "v * s",
            "v + (s == 0)",
        ],
    ),
    (
        "int",
        &[
            "v + s",
            "max(v, s)",
            "min(v, s)",
            "v | s",
            "v & s",
            "v ^ s",
            "v + !s",
        ],
    ),
    ("uint", &["max(v, s)", "min(v, s)"]),
    ("uchar", &["max(v, s)", "min(v, s)", "v | s", "v & s"]),
];

/// A kernel that folds `stray` in as its argument `how` says, and cases for each way and for none.
fn assert_every_fold_is_caught(stray: &str, words: &str) {
    for (ty, folds) in FOLDS {
        let mut source = format!(
            "kernel void k(global const {ty} *in, global {ty} *out, int how) {{\n\
             {ty} v = in[0], s = {stray};\nswitch (how) {{\n"
        );
        let (mut header, mut wanted) = (String::new(), Vec::new());
        for how in 0..=folds.len() {
            source += &format!(
                "case {how}: *out = {}; break;\n",
                folds.get(how).unwrap_or(&"v")
            );
            header += &format!(
                "[test]\narg_in: how int {how}\narg_in: in buffer {ty}[1] 5\n\
                 arg_out: out buffer {ty}[1] 5\n"
            );
            wanted.push(if how < folds.len() {
                (Fail, words)
            } else {
                (Pass, "")
            });
        }
        let ran = Project::new().run(&header, &(source + "}}"), "");
        ran.expect(&wanted);
        assert!(!ran.text.contains("never written"), "{}", ran.text);
    }
}

#[test]
fn reading_an_output_shows_in_every_kind_of_arithmetic() {
    assert_every_fold_is_caught("*out", "reads `out` before writing it");
}

#[test]
fn reading_past_the_end_shows_in_every_kind_of_arithmetic() {
    assert_every_fold_is_caught("in[1]", "reads past the end of `in`");
}

#[test]
fn a_read_before_the_start_is_told_from_one_past_the_end() {
    let source = "kernel void k(global const int *in, global int *out) { *out = in[FIXED - 1]; }";
    let case = "arg_in: in buffer int[1] 5\narg_out: out buffer int[1] 5";
    assert_caught(&Project::new(), case, source, "before the start of `in`");
}

#[test]
fn an_update_in_place_past_the_end_shows_whatever_it_does() {
    let updates = [
        "y + 1",
        "fabs(y)",
        "fmax(y, 0)",
        "fmin(y, 6)",
        "floor(y)",
        "fabs(y) < 0.1f ? 0 : y",
        "y",
    ];
    let mut source = String::from("kernel void k(global float *p, int how) { float y = p[1];\n");
    let (mut header, mut wanted) = (String::new(), Vec::new());
    for (how, update) in updates.into_iter().enumerate() {
        source += &format!("if (how == {how}) p[1] = {update};\n");
        header += &format!("[test]\narg_in: how int {how}\narg_out: p buffer float[1] 1\n");
        wanted.push(if update == "y" {
            (Pass, "")
        } else {
            (Fail, "wrote out of bounds")
        });
    }
    Project::new()
        .run(&header, &(source + "*p = 1; }"), "")
        .expect(&wanted);
}

const COUNTING: &str = "kernel void k(global uint *out, local uint *given) {
    local uint own[4];
    local uint *bins = OWN ? own : given;
    if (FIXED && get_local_id(0) < 4) bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[get_local_id(0) % 4]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 4) out[get_local_id(0)] = bins[get_local_id(0)];
}";

fn assert_unset_local_memory_is_caught(project: &Project, words: &str) {
    let case = "global_size: 16\nlocal_size: 16\narg_in: given local uint[4]\n\
        arg_out: out buffer uint[4] repeat 4";
    for own in [0, 1] {
        assert_caught(
            project,
            case,
            &format!("#define OWN {own}\n{COUNTING}"),
            words,
        );
    }
}

/// With one thread the fill reaches the kernel's memory however busy the machine is.
fn on_one_thread(rusticl: &Rusticl) -> Project {
    Project::on(&[rusticl]).with_variable("LP_NUM_THREADS", "1")
}

#[test]
fn local_memory_that_is_not_set_is_named(rusticl: Rusticl) {
    let project = on_one_thread(&rusticl);
    assert_unset_local_memory_is_caught(&project, "reads local memory that it did not set");
}

#[test]
fn local_memory_that_is_not_set_is_caught_on_threads_of_their_own() {
    assert_unset_local_memory_is_caught(&Project::new(), "local memory");
}

/// Only one of the four fills shows this bug, so that one must reach every thread each time.
#[test]
fn the_fill_of_local_memory_reaches_threads_that_share_one_core(pocl_7: Pocl7, _: Taskset) {
    let source = "kernel void k(global int *out, local int *best) {
        if (FIXED) *best = 5; *out = max(*best, 5); }";
    let cases = "[test]\narg_in: best local int[1]\narg_out: out buffer int[1] 5\n".repeat(40);
    let header = format!("[config]\nmatrix: F = 0 1\nbuild_options: -DFIXED=${{F}}\n{cases}");
    let on_one_core = r"core=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
        POCL_MAX_PTHREAD_COUNT=8 taskset -c $core kernlit run a.cl";
    for project in [Project::new(), Project::on(&[&pocl_7])] {
        project.write("a.cl", test_file(&header, source));
        let said = project.shell(on_one_core);
        said.expect(1, "80 results: 40 pass, 40 fail");
        let mut passes = said.text.lines().filter(|line| line.starts_with("pass"));
        assert!(passes.all(|line| line.contains("F=1")), "{}", said.text);
    }
}

#[test]
fn local_memory_is_filled_by_a_driver_that_refuses_assembly() {
    let project = Project::new().with_variable("POCL_EXTRA_BUILD_FLAGS", "-D__asm__=refused");
    assert_unset_local_memory_is_caught(&project, "local memory");
}

/// The first build is the test's own, and the second is the fill that gives way. Only if that fails
/// is there a third, of the fill that does not.
#[test]
fn the_fill_that_gives_way_builds(pocl_7: Pocl7) {
    let source = "kernel void k(global int *out) { volatile local int a[1]; *out = *a = 1; }";
    for (flags, warnings) in [("", &[][..]), ("-D__asm__=refused", &["no-local-fill"])] {
        for project in [Project::new(), Project::on(&[&pocl_7])] {
            let ran = project
                .with_variable("POCL_EXTRA_BUILD_FLAGS", flags)
                .with_fault("clBuildProgram", 3.., Fault::Refuse(-3))
                .run("[test]\narg_out: out buffer int[1] 1", source, "");
            ran.expect(&[(Pass, "")]);
            assert_eq!(ran.run.results[0].warning_kinds, warnings, "{}", ran.text);
        }
    }
}

#[test]
fn a_case_is_warned_of_if_its_local_memory_cannot_be_filled() {
    // The first build is the test's own.
    let project = Project::new().with_fault("clBuildProgram", 2.., Fault::Refuse(-3));
    let header = "[test]\nkernel_name: shared\narg_out: out buffer int[1] 1\n\
                  [test]\nkernel_name: plain\narg_out: out buffer int[1] 1";
    let source = "kernel void plain(global int *out) { *out = 1; }\n\
                  kernel void shared(global int *out) { volatile local int a[1]; *out = *a = 1; }";
    let ran = project.run(header, source, "-j 1 --deny-warnings");
    ran.expect(&[(Error, "CL_COMPILER_NOT_AVAILABLE"), (Pass, "")]);
    assert_eq!(ran.run.results[0].warning_kinds, ["no-local-fill"]);
}

#[test]
fn local_memory_gets_both_ends_of_an_integer_s_range(rusticl: Rusticl) {
    let source = "kernel void k(global int *out, local int *best, int value) {
        if (FIXED) *best = value; *out = value > 0 ? max(*best, value) : min(*best, value); }";
    for value in [i32::MAX - 1, i32::MIN + 1] {
        let case = format!(
            "arg_in: best local int[1]\narg_in: value int {value}\narg_out: out buffer int[1] {value}"
        );
        assert_caught(&on_one_thread(&rusticl), &case, source, "local memory");
    }
}

#[test]
fn a_formula_cannot_share_what_was_never_written_even_if_the_rest_varies() {
    let source = r#"kernel void make(global uint *t) {
            uint low, high; __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
            t[0] = low; if (FIXED) t[1] = 1; }
        kernel void copy(global const uint *a, global uint *b) { b[0] = a[0]; b[1] = a[1] / 2; }"#;
    let case = "buffer: t uint[2]\n[launch]\nkernel_name: make\narg_in: t @t\n\
        [launch]\nkernel_name: copy\narg_in: a @t\narg_out: b buffer uint[2] expr a[i] / (i + 1)";
    assert_caught(
        &Project::new(),
        case,
        source,
        "reads `@t` before writing it",
    );
}

#[test]
fn a_faulty_reference_is_named_and_the_kernel_is_not_blamed() {
    let source = "kernel void k(global const float *x, global float *y) { *y = *x; }
        kernel void right(global const float *x, global float *y) { *y = *x; }
        kernel void adds(global const float *x, global float *y) { *y += *x; }
        kernel void past(global const float *x, global float *y) { *y = x[0] + x[1]; }
        kernel void overruns(global const float *x, global float *y) { *y = *x; y[1] += 1; }";
    let (project, mut header) = (Project::new(), String::from("[config]\nkernel_name: k\n"));
    for name in ["right", "adds", "past", "overruns"] {
        header += &format!(
            "[test]\narg_in: x buffer float[1] 2\narg_out: y buffer float[1] reference {name}\n"
        );
    }
    project.run(&header, source, "").expect(&[
        (Pass, ""),
        (Error, "the reference `adds` depends on memory"),
        (Error, "the reference `past` depends on memory"),
        (Fail, "`overruns` wrote out of bounds"),
    ]);
}

#[test]
fn neither_a_formula_nor_a_reference_can_agree_with_a_kernel_on_stray_values() {
    let source = "kernel void make(global int *t) { *t = FIXED ? 1 : *t / 2; }
        kernel void twice(global const int *a, global int *b) { *b = *a / 2; }
        kernel void same(global const int *a, global int *b) { *b = a[0] / 2; }";
    for expected in ["expr a[i] / 2", "reference same"] {
        let case = format!(
            "buffer: t int[1]\n[launch]\nkernel_name: make\narg_in: t @t\n\
             [launch]\nkernel_name: twice\narg_in: a @t\narg_out: b buffer int[1] {expected}"
        );
        assert_caught(
            &Project::new(),
            &case,
            source,
            "reads `@t` before writing it",
        );
    }
}

#[test]
fn a_result_that_varies_by_itself_is_reported_as_that_and_may_pass() {
    // The processor's clock stands in for a race, whose outcome a test could not rely on.
    let source = r#"kernel void k(global ulong *out) {
        uint low, high; __asm__ volatile("rdtsc" : "=a"(low), "=d"(high)); *out = low + 1ul; }"#;
    let rows = [
        (
            "arg_out: out buffer ulong[1] 0",
            Fail,
            "varies from run to run",
        ),
        (
            "arg_out: out buffer ulong[1] 0",
            Fail,
            "--sanitize looks for a race",
        ),
        (
            "arg_out: out buffer ulong[1] 0x2000000000000000 tolerance 0x1fffffffffffffff",
            Pass,
            "",
        ),
    ];
    assert_cases(&Project::new(), "", source, &rows);
}

#[test]
fn what_a_kernel_prints_is_checked_and_shown_once() {
    let source = r#"kernel void k(global int *out) { printf("hello\n"); *out = 1; }"#;
    let case = |lines: usize, value: i32| {
        let expected = "expect_stdout: hello\n".repeat(lines);
        format!("[test]\n{expected}arg_out: out buffer int[1] {value}\n")
    };
    let ran = Project::new().run(&[case(1, 1), case(2, 1), case(1, 2)].concat(), source, "");
    ran.expect(&[(Pass, ""), (Fail, "as often as expected"), (Fail, "got 1")]);
    for result in &ran.run.results {
        assert_eq!(result.detail.matches("hello").count(), 1);
    }
}

#[test]
fn one_round_misses_what_more_find_and_a_wrong_number_is_refused() {
    let source = "kernel void k(global int *out) { *out = max(*out, 5); }";
    let (project, header) = (Project::new(), "[test]\narg_out: out buffer int[1] 5");
    project
        .run(header, source, "--rounds 1")
        .expect(&[(Pass, "")]);
    let ran = project.run(header, source, "--rounds 2");
    assert_contains(&ran.expect(&[(Fail, "reads `out`")]).text, "--rounds 2");
    project
        .kernlit("run a.cl --rounds 0")
        .expect(2, "from 1 to 1000");
    project.write("kernlit.toml", "[run]\nrounds = 1");
    project.run(header, source, "").expect(&[(Pass, "")]);
}

#[test]
fn the_timeout_holds_for_each_round_and_not_for_all_together() {
    // A round takes some 15 ms, so that all of them take about twice the timeout.
    let source = "kernel void k(global int *out) {
        for (volatile uint x = 1, n = 0; n < 5000000; n++) x = x * x + n; *out = 1; }";
    let (project, header) = (Project::new(), "[test]\narg_out: out buffer int[1] 1");
    // The first run fills the driver's cache.
    for flags in ["--rounds 1", "--rounds 500 --timeout 4s"] {
        project.run(header, source, flags).expect(&[(Pass, "")]);
    }
}

#[test]
fn a_hang_in_a_later_round_says_so() {
    let source = "kernel void k(global volatile int *out) { while (*out == INT_MAX) {} *out = 1; }";
    Project::new()
        .run(
            "[test]\ntimeout: 5s\narg_out: out buffer int[1] 1",
            source,
            "",
        )
        .expect(&[(Timeout, "running the kernel `k` again, with other values")]);
}

const VARIABLES: &str = "global int calls = 0;
kernel void count(global int *out) { *out = ++calls; }
kernel void twin(global int *out) { calls += 1; *out = calls; }
kernel void look(global int *out) { *out = calls; }";

fn assert_variables_start_afresh(project: &Project) {
    let count = "kernel_name: count\narg_out: out buffer int[1]";
    let rows = [
        (format!("{count} 1"), Pass),
        (
            format!("local_size: sweep 1\nglobal_size: 1\n{count} 1"),
            Pass,
        ),
        (format!("{count} reference twin"), Pass),
        (
            format!("[launch]\n{count} 1\n[launch]\n{count} reference twin\n[launch]\n{count} 3"),
            Pass,
        ),
        (
            "kernel_name: look\narg_out: out buffer int[1] reference twin".into(),
            Fail,
        ),
    ];
    let rows = rows
        .each_ref()
        .map(|(case, status)| (case.as_str(), *status, ""));
    assert_cases(project, "[config]\nclc_version_min: 30", VARIABLES, &rows);
}

#[test]
fn each_run_starts_with_the_program_s_variables_as_they_were_built_on_intel(intel: Intel) {
    assert_variables_start_afresh(&Project::on(&[&intel]));
}

#[test]
fn each_run_starts_with_the_program_s_variables_as_they_were_built_on_pocl(pocl: Pocl7) {
    assert_variables_start_afresh(&Project::on(&[&pocl]));
}

#[test]
fn only_a_program_with_variables_is_built_again(intel: Intel) {
    const CL_OUT_OF_RESOURCES: i32 = -5;
    let header = "[config]\nclc_version_min: 30\n\
        [test]\narg_in: at int 1\narg_out: out buffer int[1] 7";
    let rest = "int table[] = {5, 7};
        kernel void k(global int *out, int at) { *out = table[at]; if (!at) CHANGE; }";
    for (space, change, status, words) in [
        ("constant", "return", Pass, ""),
        (
            "global",
            "table[1]++",
            Fail,
            "cannot build the program again",
        ),
    ] {
        let refusal = Fault::Refuse(CL_OUT_OF_RESOURCES);
        let project = Project::on(&[&intel]).with_fault("clBuildProgram", 2.., refusal);
        let source = format!("{space} {}", rest.replace("CHANGE", change));
        project.run(header, &source, "").expect(&[(status, words)]);
    }
}
