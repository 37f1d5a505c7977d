//! What the sanitizer cannot check, it says.

use crate::support::*;
use kernlit::Status::{Fail, Pass, Skip};

const RIGHT_AND_WRONG: &str =
    "[test]\narg_out: out buffer int[1] 1\n[test]\narg_out: out buffer int[1] 2";
const ONE: &str = "kernel void one(global int *out) { *out = 1; }";

#[test]
fn a_program_that_cannot_be_instrumented_is_a_skip_unless_it_fails_plainly() {
    let project = Project::new();
    for (before, reason) in [
        (
            "#pragma push_macro(\"A\")",
            "cannot read a.cl:7: the directive `#pragma push_macro",
        ),
        (
            "typedef int kernlit_context;",
            "the driver does not build the instrumented program",
        ),
    ] {
        project
            .run(RIGHT_AND_WRONG, &format!("{before}\n{ONE}"), "--sanitize")
            .expect(&[(Skip, reason), (Fail, "expected 2, got 1")]);
    }
}

#[test]
fn spir_v_is_a_skip(intel: Intel) {
    let ran = Project::on(&[&intel]).reported(&format!(
        "run {REPOSITORY}/tests/cl/build/spirv.program_test --sanitize"
    ));
    ran.expect(&[(Skip, "was not sanitized: the program is a binary or SPIR-V")]);
}

#[test]
fn oclgrind_is_not_sanitized(oclgrind: Oclgrind) {
    Project::on(&[&oclgrind])
        .run(RIGHT_AND_WRONG, ONE, "--sanitize --oclgrind")
        .expect(&[(Skip, "Oclgrind has its own checks"), (Fail, "expected 2")]);
}

#[test]
fn what_is_left_out_draws_a_warning_with_its_line() {
    let project = Project::new();
    let header = "[test]\nglobal_size: 2\nlocal_size: 2\narg_in: out buffer int[2] 0 0\n\
                  arg_out: out buffer int[2] 1 1";
    for (line, words) in [
        ("__asm__(\"\");", "inline assembly is not checked"),
        (
            "int a; __builtin_add_overflow(1, 2, &a);",
            "what `__builtin_add_overflow` does",
        ),
        (
            "goto on; on: barrier(CLK_LOCAL_MEM_FENCE);",
            "this jump or barrier keeps",
        ),
    ] {
        let source =
            format!("kernel void k(global int *out) {{\n{line}\nout[get_global_id(0)] = 1;\n}}");
        let ran = project.run(header, &source, "--sanitize");
        ran.expect(&[(Pass, &format!("a.cl:9: {words}"))]);
    }
}

#[test]
fn an_order_by_atomics_is_a_warning_and_no_race() {
    let source = "kernel void last(global volatile int *parts, global int *done, global int *out) {\n\
                  parts[get_global_id(0)] = 1;\nmem_fence(CLK_GLOBAL_MEM_FENCE);\n\
                  if (atomic_inc(done) == 1) *out = parts[0] + parts[1];\n}";
    let header = "[test]\nglobal_size: 2\narg_out: parts buffer int[2] 1 1\n\
                  arg_in: done buffer int[1] 0\narg_out: done buffer int[1] 2\n\
                  arg_out: out buffer int[1] 2";
    let project = Project::new();
    let ran = project.run(header, source, "--sanitize");
    ran.expect(&[(Pass, "unless atomic operations order the two")]);
    let unfenced = source.replace("mem_fence(CLK_GLOBAL_MEM_FENCE);", "");
    project
        .run(header, &unfenced, "--sanitize")
        .expect(&[(Fail, "has a race on parts[")]);
}

#[test]
fn a_shadow_that_does_not_fit_draws_a_warning() {
    let header = "[test]\narg_in: all buffer char[100000000] repeat 1\nallow: input-changed\n\
                  arg_out: out buffer int[1] 1";
    let source = "kernel void k(global char *all, global int *out) { *out = all[5]; }";
    Project::new()
        .run(header, source, "--sanitize --rounds 1")
        .expect(&[(
            Pass,
            "races on `all` are not checked, since its shadow does not fit",
        )]);
}

#[test]
fn sub_groups_and_half_are_checked(intel: Intel) {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
                  void meet(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }\n\
                  kernel void k(global const half *in, int n, global float *out) {\n\
                  local float parts[4];\nint id = get_local_id(0);\n\
                  parts[id] = in[id % n] * (half)2;\nmeet();\n\
                  out[id] = sub_group_reduce_max(parts[id]);\n}";
    let case = |n: u32| {
        format!(
            "[test]\nglobal_size: 4\nlocal_size: 4\narg_in: in buffer half[3] repeat 1\n\
             arg_in: n int {n}\narg_out: out buffer float[4] repeat 2\n"
        )
    };
    Project::on(&[&intel])
        .run(&(case(3) + &case(4)), source, "--sanitize --deny-warnings")
        .expect(&[(Pass, ""), (Fail, "in[3], but `in` has 3 elements")]);
}

#[test]
fn a_variable_of_the_program_starts_afresh_and_has_no_shadow(intel: Intel) {
    let source = "global int calls = 0;\nkernel void k(global int *out) { out[calls++] = 1; }";
    let case = "[test]\narg_out: out buffer int[1] 1\n";
    let header = format!("[config]\nclc_version_min: 20\n{case}{case}");
    Project::on(&[&intel])
        .run(&header, source, "--sanitize -j 1")
        .expect(&[(Pass, "races on the program's variable `calls` are not"); 2]);
}

#[test]
fn a_compound_literal_of_the_program_starts_afresh(intel: Intel) {
    let source = "global int *constant calls = (global int[]){3};\n\
                  kernel void k(global int *out) { *out = (*calls)++; }";
    let case = "[test]\narg_out: out buffer int[1] 3\n";
    let header = format!("[config]\nclc_version_min: 20\n{case}{case}");
    for options in ["-j 1", "-j 1 --sanitize"] {
        let ran = Project::on(&[&intel]).run(&header, source, options);
        assert_eq!(ran.statuses(), [Pass; 2], "{}", ran.text);
    }
}

/// The compiler takes `in[n]` in each, which is out of bounds in the second case.
fn assert_mistaken_choices_are_skips(project: &Project) {
    let case = |n: u32| {
        format!(
            "[test]\narg_in: in buffer int[3] repeat 1\narg_in: n int {n}\n\
             arg_out: out buffer int[1] 1\n"
        )
    };
    let run = |choice: &str| {
        let source = format!(
            "typedef const int fixed; enum {{ LARGE = 0x80000000u }};\n\
             kernel void k(global const int *in, int n, global int *out) {{\n\
             volatile int seen = {choice}; *out = 1; }}"
        );
        project.run(&(case(2) + &case(3)), &source, "--sanitize")
    };
    for choice in [
        "_Generic(n, fixed: 0, default: in[n])",
        "_Generic(LARGE, int: 0, default: in[n])",
        "_Generic(n, __typeof__(in[0]): 0, default: in[n])",
        "*_Generic(n, fixed: out + 1, default: in + n)",
        "_Generic(LARGE, uint: in[n], const int: 0, default: 0)",
        "_Generic(n, int: _Generic(n, fixed: 0, default: in[n]), default: 0)",
    ] {
        run(choice).expect(&[(Skip, "mistakes the choice of the `_Generic` at a.cl:13"); 2]);
    }
    run("_Generic(n, float: 0, default: in[n])").expect(&[(Pass, ""), (Fail, "in[3], but")]);
}

#[test]
fn a_mistaken_choice_is_a_skip_on_pocl() {
    assert_mistaken_choices_are_skips(&Project::new());
}

#[test]
fn a_mistaken_choice_is_a_skip_on_intel(intel: Intel) {
    assert_mistaken_choices_are_skips(&Project::on(&[&intel]));
}

#[test]
fn a_quoted_macro_of_the_driver_may_be_long_or_have_no_answer() {
    let project = Project::new();
    let header = "[config]\nstructs: pair\n[test]\narg_out: out buffer int[1] 1";
    let sum = format!("as_int({}1)", "1+".repeat(1000));
    // Each is a macro, and a condition on the size of its text.
    for (quoted, condition) in [
        (&*sum, "> 2000"),
        ("__has_builtin(absent)", "== 2"),
        // Only the second expansion, which a question makes, would find too many arguments.
        ("LATE(as_int)(1, 2)", "> 0"),
    ] {
        let source = format!(
            "#define QUOTE(text) #text\n#define QUOTED(text) QUOTE(text)\n\
             #define NOTHING\n#define LATE(name) name NOTHING\ntypedef struct {{ int a, b; }} pair;\n\
             kernel void k(global int *out) {{\n\
             out[sizeof QUOTED(CHAR_BIT) - 2] = sizeof QUOTED({quoted}) {condition}; }}"
        );
        let ran = project.run(header, &source, "--sanitize --deny-warnings");
        ran.expect(&[(Pass, "")]);
    }
}

#[test]
fn a_private_array_keeps_its_place_in_a_sub_group_s_helper(intel: Intel) {
    let source =
        "__attribute__((noinline)) int ends(int *all, int n) { return all[0] + all[n - 1]; }
        __attribute__((intel_reqd_sub_group_size(16))) kernel void k(int n, global int *out) {
            int own[4], id = get_sub_group_local_id();
            for (int at = 0; at < 4; at++) own[at] = id;
            out[id] = ends(own, 3) + ends(own, n) + ends((int[]){0}, 1);
        }";
    let case = |n: u32| {
        format!(
            "[test]\nglobal_size: 16\nlocal_size: 16\narg_in: n int {n}\n\
             arg_out: out buffer int[16] expr 4 * i\n"
        )
    };
    Project::on(&[&intel])
        .run(&(case(4) + &case(5)), source, "--sanitize")
        .expect(&[(Pass, ""), (Fail, "own[4], but `own` has 4 elements")]);
}
