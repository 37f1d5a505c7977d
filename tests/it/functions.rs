//! OpenCL's built-in functions in formulas, against a real driver.

use crate::support::*;
use kernlit::Status::{Error, Fail, Pass};

/// Each row is a type, what the formula and the right kernel compute from `a` and `b`, what a wrong
/// kernel computes, and the words after the formula.
const TWINS: [(&str, &str, &str, &str); 10] = [
    ("uchar", "add_sat(a, b)", "a + b", ""),
    ("char", "rhadd(a, b)", "hadd(a, b)", ""),
    ("ushort", "clz(a)", "clz((int)a)", ""),
    ("int", "mul_hi(a, b)", "mul_hi((uint)a, (uint)b)", ""),
    ("ulong", "rotate(a, b)", "a << b", ""),
    (
        "short",
        "mad_sat(a, b, a)",
        "add_sat((short)(a * b), a)",
        "",
    ),
    (
        "uint",
        "convert_uint_sat(convert_float_rtz(a))",
        "convert_uint_sat((float)a)",
        "",
    ),
    (
        "float",
        "sinpi(a)",
        "sin(a * M_PI_F)",
        "tolerance 4 spec_ulp",
    ),
    (
        "float",
        "rootn(a, 3)",
        "pow(a, 1 / 3.0f)",
        "tolerance 16 spec_ulp",
    ),
    (
        "double",
        "cospi(a)",
        "cos(a * M_PI)",
        "tolerance 4 spec_ulp",
    ),
];

#[test]
fn each_function_tells_a_kernel_from_its_twin() {
    let (mut header, mut source) = (String::new(), String::new());
    for (row, (ty, right, wrong, words)) in TWINS.into_iter().enumerate() {
        let data = if words.is_empty() {
            "random edges"
        } else {
            "random range -50 50"
        };
        for (name, body) in [
            (format!("right{row}"), right),
            (format!("wrong{row}"), wrong),
        ] {
            header += &format!(
                "[test]\nkernel_name: {name}\nglobal_size: 200\nlet: a = x[i]\nlet: b = y[i]\n\
                arg_in: x buffer {ty}[200] {data}\narg_in: y buffer {ty}[200] {data}\n\
                arg_out: z buffer {ty}[200] expr {right} {words}\n"
            );
            source += &format!(
                "kernel void {name}(global const {ty} *x, global const {ty} *y, global {ty} *z) {{ \
                int i = get_global_id(0); {ty} a = x[i], b = y[i]; z[i] = {body}; }}\n"
            );
        }
    }
    let ran = Project::new().run(&header, &source, "");
    ran.expect(&[(Pass, ""), (Fail, "expected")].repeat(TWINS.len()));
}

#[test]
fn a_parameter_or_a_let_may_have_the_name_of_a_function() {
    assert_cases(
        &Project::new(),
        "",
        "kernel void k(uint rotate, global uint *out) { *out = rotate * 4; }",
        &[
            (
                "arg_in: 0 uint 3\nlet: step = 2\nlet: radians = rotate(arg0, step)\n\
                arg_out: out buffer uint[1] expr radians * step(0, step)",
                Pass,
                "",
            ),
            (
                "arg_in: 0 uint 3\narg_out: out buffer uint[1] expr clz(i)",
                Error,
                "`clz` needs the type of its argument",
            ),
        ],
    );
}
