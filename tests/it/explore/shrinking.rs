//! What a failure is shrunk to, and the test and the command that repeat it.

use super::*;
use kernlit::Status::*;

/// Runs a kernel that does `FAULT` from the size 100 on.
fn with_fault_from_100(project: &Project, fault: &str, keys: &str, flags: &str) -> TestResult {
    let source = format!(
        "kernel void k(int n, global volatile int *out) {{
            int own[4] = {{ 0 }};
            for (int i = 0; i < n; i++) out[i] = 1;
            if (n >= 100) {{ {fault}; }}
        }}"
    );
    let header = format!(
        "[test]\nvary: n = 1 to 3000\n{keys}\narg_in: n int (n)\narg_out: out buffer int[n] repeat 1"
    );
    let mut ran = project.run(&header, &source, flags);
    let result = ran.run.results.remove(0);
    assert_eq!(failed_at(&result), [100], "{}", ran.text);
    assert_contains(&result.detail, "passes at n = 99");
    assert_pasted_test_fails(project, &result, flags);
    result
}

/// The result's own command must fail in its first trial, in the same words.
#[track_caller]
fn assert_command_repeats(project: &Project, result: &TestResult) {
    let line = format!("{} --json again.json", result.repeat);
    project.shell(&line).expect(1, "trial 1 failed");
    let run = kernlit_reports::json::read(&project.read("again.json")).unwrap();
    let [again] = &run.results[..] else {
        panic!("not one result from {line}");
    };
    let essence = |of: &TestResult| {
        (
            of.status,
            of.message.clone(),
            trials(of).failing_test.clone(),
        )
    };
    assert_eq!(essence(again), essence(result), "{line}");
}

#[test]
fn a_write_into_a_guard() {
    let result = with_fault_from_100(&Project::new(), "out[n] = 1", "", "");
    assert_contains(&result.message, "out of bounds");
}

#[test]
fn a_finding_of_the_sanitizer() {
    let (project, fault) = (Project::new(), "out[0] += 0 * out[n]");
    let result = with_fault_from_100(&project, fault, "", "--sanitize");
    assert_contains(&result.message, "out[100]");
    assert_contains(&result.detail, "and run it with --sanitize:");
    project.reported("run a.cl").expect(&[(Pass, "100 trials")]);
}

#[test]
fn a_crash() {
    let result = with_fault_from_100(&Project::new(), "out[(long)n << 38] = 1", "", "");
    assert_eq!(result.status, Crash);
}

#[test]
fn a_hang() {
    let (fault, keys) = ("while (out[0]) {}", "timeout: 3s");
    let result = with_fault_from_100(&Project::new(), fault, keys, "--shrink 10m");
    assert_eq!(result.status, Timeout);
}

#[test]
fn a_budget_that_runs_out_is_named_and_the_failure_stands() {
    let (project, header) = (Project::new(), sum_header("vary: n = 1 to 5000"));
    let ran = project.run(&header, TILED_SUM, "-DBUG --shrink 1ns");
    ran.expect(&[(
        Fail,
        "used up its budget of 1ns, so a simpler failure may exist",
    )]);
    assert_eq!(failed_at(&ran.run.results[0]), [5000]);
    assert_pasted_test_fails(&project, &ran.run.results[0], "-DBUG");
}

#[test]
fn the_command_to_repeat_a_failure_runs_only_its_point() {
    let project = Project::new();
    let ran = project.run(&sum_header("vary: n = 1 to 5000"), TILED_SUM, "-DBUG");
    let command = &ran.run.results[0].repeat;
    assert_contains(command, "--at 'n=65'");
    project.shell(command).expect(1, "trial 1 failed at n = 65");
    project
        .shell(&command.replace("BUG", "MENDED"))
        .expect(0, ": 1 trial");
}

/// Simpler data lets the size go down to 12, where the seed's own data seldom fails.
#[test]
fn the_command_to_repeat_a_failure_has_the_data_that_it_was_shrunk_with() {
    let header = "[test]\nvary: n = 1 to 100\nlocal_size: 1\narg_in: n int (n)\n\
        arg_in: shift int random range 0 9\narg_in: x buffer int[n] random range 0 100\n\
        arg_out: y buffer int[n] expr x[i] + shift";
    let source = "kernel void k(int n, int shift, global const int *x, global int *y) {
        for (int i = 0; i < n; i++) {
            y[i] = x[i] + shift;
            if (i > 10 && x[i] > 90 && x[0] < 50) { FAULT; }
        }
    }";
    let project = Project::new();
    for (flags, seeds) in [
        ("-DFAULT=y[i]=0", 0..3),
        ("-DFAULT=y[n]=0", 3..4),
        ("-DFAULT=y[(long)i<<40]=0", 4..5),
    ] {
        for seed in seeds {
            let ran = project.run(header, source, &format!("{flags} --seed {seed}"));
            assert_eq!(failed_at(&ran.run.results[0]), [12]);
            assert_command_repeats(&project, &ran.run.results[0]);
        }
    }
    let mended = "run a.cl -DFAULT= --at n=12 --trials 1 --data 2=0,11:91";
    project.reported(mended).expect(&[(Pass, "1 trial")]);
    project
        .reported(&format!("{mended} --data 3=0"))
        .expect(&[(Error, "--data 3=0: this case has only 2")]);
}

/// The section for a kernel that copies `x` to `y`, but is wrong where `is_wrong` holds.
fn section_for(ty: &str, data: &str, is_wrong: &str) -> String {
    let source = format!(
        "kernel void k(global const {ty} *x, global {ty} *y) {{
            size_t i = get_global_id(0);
            y[i] = {is_wrong} ? (x[i] == 5 ? 6 : 5) : x[i];
        }}"
    );
    let header = format!(
        "[test]\nvary: n = 1 to 300\nglobal_size: (n)\narg_in: x buffer {ty}[n] {data}\n\
         arg_out: y buffer {ty}[n] expr x[i]"
    );
    let project = Project::new();
    let ran = project.run(&header, &source, "");
    assert_command_repeats(&project, &ran.run.results[0]);
    assert_pasted_test_fails(&project, &ran.run.results[0], "")
}

#[test]
fn data_becomes_the_simplest_that_fails_and_stays_in_its_range() {
    for (ty, data, is_wrong, wanted) in [
        ("int", "random range 0 5000", "x[i] > 1234", "int[n] 1235\n"),
        ("int", "random range 7 99", "i == 40", "int[n] repeat 7\n"),
        (
            "float",
            "random range -200 200",
            "x[i] > 88.7f",
            "float[n] 89.0\n",
        ),
        (
            "float",
            "random edges",
            "x[i] == 0 && signbit(x[i])",
            "float[n] -0.0\n",
        ),
        ("float", "random edges nan", "isnan(x[i])", "float[n] nan\n"),
        (
            "long",
            "random edges",
            "x[i] == LONG_MIN",
            "long[n] -9223372036854775808\n",
        ),
        (
            "uint",
            "random",
            "i == 50 && x[i] > x[0]",
            "uint[n] expr i == 50 ? 1 : 0\n",
        ),
    ] {
        assert_contains(&section_for(ty, data, is_wrong), wanted);
    }
}

#[test]
fn data_that_cannot_be_simplified_keeps_its_seed() {
    let source = "kernel void k(global const uint *x, global int *out) {
        uint hash = 0;
        for (int i = 0; i < 64; i++) hash = rotate(hash ^ x[i], 13u) * 2654435761u;
        int zeros = 0;
        for (int i = 0; i < 64; i++) zeros += x[i] == x[(i + 1) % 64];
        *out = zeros == 0 && hash % 5 == 0;
    }";
    let header =
        "[test]\ntrials: 100\narg_in: x buffer uint[64] random\narg_out: out buffer int[1] 0";
    let project = Project::new();
    let ran = project.run(header, source, "");
    let section = assert_pasted_test_fails(&project, &ran.run.results[0], "");
    assert_contains(&section, "uint[64] random\n");
    assert_contains(&section, "seed: ");
    assert_command_repeats(&project, &ran.run.results[0]);
}

#[test]
fn the_section_fits_a_header_with_shared_arguments_a_margin_and_continued_lines() {
    let header =
        format!("[config]\n{SUM_ARGUMENTS}\n[test] # varied\nname: sums\nvary: n = \\\n 1 to 5000");
    let starred: String = header.lines().map(|line| format!(" * {line}\n")).collect();
    let project = Project::new();
    project.write("a.cl", format!("/*!\n{starred} !*/\n{TILED_SUM}"));
    let ran = project.reported("run a.cl -DBUG");
    assert_eq!(
        assert_pasted_test_fails(&project, &ran.run.results[0], "-DBUG"),
        " * [test]\n * name: sums, at n = 65\n * let: n = 65\n * arg_in: x buffer int[n] repeat 1\n"
    );
}

#[test]
fn structs_and_images_are_shrunk_too() {
    let source = "typedef struct { float weight; uchar count; } item;
        kernel void weigh(global const item *items, global int *out) {
            size_t i = get_global_id(0);
            out[i] = i < 2 ? items[i].count : (char)items[i].count;
        }
        kernel void red(read_only image2d_t in, global int *out) {
            int x = get_global_id(0);
            out[x] = round(read_imagef(in, (int2)(x % 32, 0)).x * 255);
        }";
    let header = "[config]\nstructs: item\nglobal_size: (n)\n\
        [test]\nkernel_name: weigh\nvary: n = 1 to 100\narg_in: items buffer item[n] random\n\
        arg_out: out buffer int[n] expr items[i].count\n\
        [test]\nkernel_name: red\nvary: n = 1 to 100\narg_in: in image rgba8 (n)x1 random\n\
        arg_out: out buffer int[n] expr in[i, 0, 0]";
    let project = Project::new();
    let ran = project.run(header, source, "");
    ran.expect(&[(Fail, "at n = 3:"), (Fail, "at n = 33:")]);
    for result in &ran.run.results {
        assert!(!assert_pasted_test_fails(&project, result, "").contains("random"));
        assert_command_repeats(&project, result);
    }
}

#[test]
fn data_with_a_seed_of_its_own_stays_as_it_is() {
    let header = sum_header("vary: n = 1 to 5000").replace("random", "random seed 7");
    let project = Project::new();
    let ran = project.run(&header, TILED_SUM, "-DBUG");
    let section = assert_pasted_test_fails(&project, &ran.run.results[0], "-DBUG");
    assert_contains(&section, "random seed 7");
}

#[test]
fn data_stays_in_a_range_that_follows_another_input() {
    let source = "kernel void k(global const int *at, int count, global int *out) {
        for (int i = 0; i < 8; i++) out[i] = at[i] % min(count, LIMIT);
    }";
    let header = "[test]\ntrials: 50\narg_in: at buffer int[8] random range 0 (count)\n\
        arg_in: count int random range 1 100\narg_out: out buffer int[8] expr at[i]";
    let project = Project::new();
    let ran = project.run(header, source, "-DLIMIT=41");
    let section = assert_pasted_test_fails(&project, &ran.run.results[0], "-DLIMIT=41");
    assert_contains(&section, "count int 42\n");
    let mended = project.reported("run b.cl -DLIMIT=100");
    mended.expect(&[(Pass, "50 trials"), (Pass, "")]);
}

#[test]
fn a_failure_that_needs_a_size_and_a_value_gets_the_least_of_both() {
    let source = "kernel void where(int n, global const int *x, global int *out) {
        uchar best = 0;
        for (int i = 1, most = x[0]; i < n; i++) if (x[i] > most) { most = x[i]; best = i; }
        *out = x[best];
    }";
    let header = "[test]\nvary: n = 1 to 9000\narg_in: n int (n)\n\
        arg_in: x buffer int[n] random range 0 1000000\narg_out: out buffer int[1] expr max_of(k, 0, n, x[k])";
    let project = Project::new();
    let ran = project.run(header, source, "");
    ran.expect(&[(Fail, "the case passes at n = 256\n")]);
    let section = assert_pasted_test_fails(&project, &ran.run.results[0], "");
    assert_contains(&section, "let: n = 257\n");
    assert_contains(&section, "expr i == 256 ? 1 : 0\n");
}

#[test]
fn data_never_gets_so_simple_that_the_test_checks_little() {
    let source = "kernel void k(global const int *x, global int *y) { *y = *x * 3 + BIAS; }";
    let header = "[test]\ntrials: 9\narg_in: x buffer int[1] random range 0 1000\n\
        arg_out: y buffer int[1] expr x[0] * 3 tolerance 5";
    let project = Project::new();
    let ran = project.run(header, source, "-DBIAS=9");
    assert_pasted_test_fails(&project, &ran.run.results[0], "-DBIAS=9");
    let mended = project.reported("run b.cl -DBIAS=0 --deny-warnings");
    mended.expect(&[(Pass, ""), (Pass, "")]);
}
