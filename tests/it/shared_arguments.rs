//! Arguments in `[config]`, and `other_args`.

use crate::support::*;
use kernlit::Status::*;

const KERNELS: &str = "
typedef struct { int a; float b; } pair;
typedef ulong offset_t;
kernel void times(global int *out, int a, int b) { *out = a * b; }
kernel void plus(global int *sum, int a) { *sum = a + 1; }
kernel void many(global int *out, global const int *mask, pair p, offset_t at, float4 v) {
    out[at] = (mask ? 100 : 7) + p.a + p.b + v.w; }";

#[test]
fn an_argument_of_the_file_holds_wherever_its_kernel_has_the_parameter() {
    let header = "[config]
        arg_in: a int 2
        arg_in: b int 3
        arg_out: out buffer int[1] expr a * b
        [test]
        kernel_name: times
        [test]
        kernel_name: times
        arg_in: 2 int 5
        arg_out: out buffer int[1] 6
        [test]
        kernel_name: plus
        arg_out: sum buffer int[1] 3
        [test]
        kernel_name: plus
        arg_in: sum buffer int[1] 3";
    Project::new().run(header, KERNELS, "").expect(&[
        (Pass, ""),
        (Fail, "expected 6, got 10"),
        (Pass, ""),
        (Pass, "checks nothing"),
    ]);
}

#[test]
fn one_that_no_kernel_has_is_an_error() {
    let header = |name: &str| {
        format!(
            "[config]\nkernel_name: k\narg_out: {name} buffer int[1] 2\narg_out: out buffer int[1] 1
             [test]\n[test]\nbuild_options: -DEXTRA"
        )
    };
    let source = "kernel void k(global int *out\n#ifdef EXTRA\n, global int *extra) { *extra = 2;
        #else\n) {\n#endif\n*out = 1; }";
    let project = Project::new();
    project
        .run(&header("extra"), source, "")
        .expect(&[(Pass, ""), (Pass, "")]);
    project.run(&header("extre"), source, "").expect(&[
        (Error, "no kernel of the program has a parameter `extre`"),
        (Error, "did you mean `extra`?"),
    ]);
}

#[test]
fn a_list_of_the_file_is_not_blessed_for_one_case() {
    let header =
        "[config]\narg_out: sum buffer int[1] ?\n[test]\nkernel_name: plus\narg_in: a int 1";
    let ran = Project::new().run(header, KERNELS, "--bless");
    assert_contains(&ran.expect(&[(Fail, "")]).text, "move it to the [test]");
}

#[test]
fn other_arguments_get_zero_unless_the_kernel_may_write_through_them() {
    let header = "[config]
        kernel_name: many
        other_args: zero
        [test]
        arg_out: out buffer int[1] expr 7 + at + v.w
        [test]
        arg_in: mask buffer int[1] 0
        arg_out: out buffer int[1] 7
        [test]
        expect_stdout: nothing
        [test]
        other_args: none
        arg_out: out buffer int[1] 7";
    Project::new().run(header, KERNELS, "").expect(&[
        (Pass, ""),
        (Fail, "got 100"),
        (
            Error,
            "(`out`) is missing, and `other_args` gives it nothing: the kernel may write",
        ),
        (Error, "(`mask`) of `many` is missing"),
    ]);
}

#[test]
fn no_line_is_lost_without_a_word() {
    let project = Project::new();
    let misspelt = "[test]\nother_args: zero\narg_in: valeu int 3
        [launch]\narg_out: out buffer int[1] expr value";
    project
        .run(misspelt, STORE, "")
        .expect(&[(Error, "did you mean `value`?")]);

    let source = format!("{STORE}\nkernel void other(global int *sum) {{}}");
    let unused = "[config]\nother_args: zero\narg_out: sum buffer int[1] 1
        [test]\nkernel_name: store\narg_out: out buffer int[1] 0";
    project
        .run(unused, &source, "")
        .expect(&[(Pass, "so this is never checked")]);

    let without_a_case = "[config]\narg_out: out buffer int[1] 1";
    project
        .run(without_a_case, STORE, "")
        .expect(&[(Error, "and there is none")]);
}
