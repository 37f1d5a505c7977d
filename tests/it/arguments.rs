//! How a header's arguments are held against a kernel's parameters.

use crate::support::*;
use kernlit::Status::*;

#[test]
fn arguments_must_fit_the_signature() {
    let with = |rest: &str| format!("arg_out: out buffer int[1] 1\narg_in: at long 0\n{rest}");
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[
            (&with("arg_in: value uint 1"), Pass, ""),
            (
                &with(""),
                Error,
                "argument 2 (`value`) of `store` is missing",
            ),
            (
                &with("arg_in: value float 1"),
                Error,
                "is `int`, but is given a value of type float",
            ),
            (&with("arg_in: value short2 1 0"), Error, "is `int`"),
            (
                &with("arg_in: value buffer int[1] 1"),
                Error,
                "takes a value, but is given a buffer",
            ),
            (
                &with("arg_in: value int 1\narg_in: 3 int 1"),
                Error,
                "has no parameter 3",
            ),
            (
                &with("arg_in: value int 1\narg_in: 2 int 1"),
                Error,
                "given twice",
            ),
            (&with("arg_in: valeu int 1"), Error, "did you mean `value`?"),
            (
                "arg_in: out long 1\narg_in: at long 0\narg_in: value int 1",
                Error,
                "takes a buffer",
            ),
            (
                "arg_in: out local int[1]\narg_in: at long 0\narg_in: value int 1",
                Error,
                "is given local memory",
            ),
            ("kernel_name: stroe", Error, "did you mean `store`?"),
        ],
    );
}

#[test]
fn a_value_for_a_typedef_is_checked_against_what_the_typedef_is() {
    let source = "typedef float real; kernel void k(real a, global real *out) { *out = a; }";
    let given = |value: &str| format!("arg_in: a {value}\narg_out: out buffer float[1] 2");
    assert_cases(
        &Project::new(),
        "",
        source,
        &[
            (&given("float 2"), Pass, ""),
            (&given("int 2"), Error, "which is float"),
            (&given("float2 2 3"), Error, "which is float"),
        ],
    );
}

#[test]
fn kernels_and_parameters_may_share_names_with_built_in_functions() {
    let source = "kernel void mix(int length, global int *all) { *all = length; }";
    assert_cases(
        &Project::new(),
        "",
        source,
        &[(
            "arg_in: length int 3\narg_out: all buffer int[1] (length)",
            Pass,
            "",
        )],
    );
}
