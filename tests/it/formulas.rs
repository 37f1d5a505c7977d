//! Definitions, marks, `nmse`, and bytes that are not compared.

use crate::support::*;
use kernlit::Status::*;

/// Rows of three values in four slots. `extra` goes to each row's padding, unless it is negative.
const PADDED: &str = "kernel void padded(global int *out, int rows, int extra) {
    for (int at = 0; at < 4 * rows; at++)
        if (at % 4 < 3) out[at] = at; else if (extra >= 0) out[at] = extra; }";

#[test]
fn a_definition_is_inherited_may_use_the_index_and_is_hidden_by_an_inner_one() {
    let header = "[config]
        global_size: (n)
        let: n = 4
        let: twice = 2 * i
        arg_in: n int (n)
        [test]
        arg_out: out buffer int[n] expr twice + n
        [test]
        let: n = 2
        arg_out: out buffer int[2] 2 4
        [test]
        let: twice = i
        arg_out: out buffer int[n] expr twice + n
        [test]
        let: twice = again
        let: again = twice
        arg_out: out buffer int[n] expr twice";
    let source =
        "kernel void k(global int *out, int n) { int i = get_global_id(0); out[i] = 2 * i + n; }";
    Project::new().run(header, source, "").expect(&[
        (Pass, ""),
        (Pass, ""),
        (Fail, "out[1]: expected 5, got 6"),
        (Error, "`twice` depends on itself"),
    ]);
}

#[test]
fn definitions_that_would_grow_without_end_are_refused() {
    let mut header = String::from("[test]\nlet: a0 = 1\narg_in: at long 0\narg_in: value int 1\n");
    for level in 1..60 {
        header += &format!("let: a{level} = a{0} + a{0}\n", level - 1);
    }
    header += "arg_out: out buffer int[1] expr a59";
    Project::new()
        .run(&header, STORE, "")
        .expect(&[(Error, "may have 100000 steps")]);
}

#[test]
fn a_chain_of_arguments_that_would_overflow_the_stack_is_refused() {
    // Each argument reads the next one from within 120 steps of one kind.
    let run_chain = |arguments: usize, [open, close]: [&str; 2]| {
        let (mut header, mut parameters) = (String::from("[test]\n"), String::new());
        let (open, close) = (open.repeat(120), close.repeat(120));
        for this in 0..arguments {
            let next = this + 1;
            header += &format!("arg_in: a{this} buffer int[1] expr {open}a{next}[0]{close}\n");
            parameters += &format!("global const int *a{this}, ");
        }
        header += &format!("arg_in: a{arguments} buffer int[1] 0\narg_in: z buffer int[1] 0\n");
        header += "arg_out: out buffer int[1] 7";
        let source = format!(
            "kernel void k({parameters}global const int *a{arguments}, global const int *z,
                           global int *out) {{ *out = *a0 + 7; }}"
        );
        Project::new().run(&header, &source, "")
    };
    for step in [["abs(", ")"], ["z[", "]"], ["sum(k, 0, 1, ", ")"]] {
        run_chain(20, step).expect(&[(Pass, "")]);
        run_chain(1000, step).expect(&[(Error, "read one another")]);
    }
}

#[test]
fn a_parameter_wins_over_each_new_built_in_name() {
    let header = "[test]
        arg_in: pi int 1
        arg_in: channel int 20
        arg_in: unwritten int 300
        arg_in: iteration int 4000
        arg_out: out buffer int[1] expr pi + channel + unwritten + iteration + (builtin_pi > 3)";
    let source =
        "kernel void k(global int *out, int pi, int channel, int unwritten, int iteration) {
        *out = pi + channel + unwritten + iteration + 1; }";
    Project::new().run(header, source, "").expect(&[(Pass, "")]);
}

#[test]
fn a_formula_can_leave_values_out_or_demand_that_they_stay_unwritten() {
    let case = |extra: i32, mark: &str, more: &str| {
        format!(
            "[test]\narg_in: rows int 2\narg_in: extra int {extra}\n{more}
             arg_out: out buffer int[8] expr i % 4 < 3 ? i : {mark}\n"
        )
    };
    let given = "arg_in: out buffer int[8] repeat 5";
    let header = [
        case(7, "_", ""),
        case(-1, "_", ""),
        case(-1, "unwritten", ""),
        case(0, "unwritten", ""),
        case(-1, "unwritten", given),
        case(6, "gap", &format!("let: gap = unwritten\n{given}")),
        case(-1, "1 + _", ""),
        case(-1, "unwritten unordered", ""),
    ];
    Project::new().run(&header.concat(), PADDED, "").expect(&[
        (Pass, ""),
        (Pass, ""),
        (Pass, ""),
        (
            Fail,
            "wrote 2 values that must stay `unwritten`; out[3] is now 0",
        ),
        (Pass, ""),
        (Fail, "out[7] is now 6"),
        (
            Error,
            "`_` can only be what the formula of an `arg_out` gives",
        ),
        (Error, "cannot go with `unordered`"),
    ]);
}

#[test]
fn a_formula_that_leaves_every_value_out_draws_a_warning() {
    let header = "[test]\narg_in: rows int 1\narg_in: extra int 0
        arg_out: out buffer int[4] expr i < 0 ? 1 : _";
    Project::new()
        .run(header, PADDED, "")
        .expect(&[(Pass, "checks nothing")]);
    let idle = header
        .replace("int 1", "int 0")
        .replace(": _", ": unwritten");
    Project::new()
        .run(&idle, PADDED, "")
        .expect(&[(Pass, "a kernel that does nothing would meet this")]);
}

#[test]
fn hex_compares_only_the_bytes_that_it_gives() {
    let case = |value: &str, hex: &str| {
        format!(
            "[test]\narg_in: at long 0\narg_in: value int {value}\narg_out: out buffer int[2] hex {hex}\n"
        )
    };
    let header = [
        case("0x11223344", "44__2211 ________"),
        case("0x11233344", "44__2211 ________"),
        case("0x11223344", "44__2211 00______"),
    ];
    Project::new().run(&header.concat(), STORE, "").expect(&[
        (Pass, ""),
        (Fail, "out[0]"),
        (Fail, "out[1]: expected 0, never written"),
    ]);
}

#[test]
fn nmse_bounds_the_whole_error_but_excuses_no_nan_and_no_unwritten_value() {
    let source = "kernel void k(global T *out, float fifth, int count) {
        for (int at = 0; at < count; at++) out[at] = at == 5 ? fifth : 100; }";
    let case = |ty: &str, fifth: &str, count: u32, tolerance: &str| {
        format!(
            "[test]\nbuild_options: -DT={ty}\narg_in: fifth float {fifth}\narg_in: count int {count}
             arg_out: out buffer {ty}[1000] repeat 100 tolerance {tolerance}\n"
        )
    };
    let header = [
        case("float", "103", 1000, "1e-6 nmse"),
        case("float", "104", 1000, "1e-6 nmse"),
        case("float", "104", 1000, "1e-6 nmse tolerance 4"),
        case("float", "nan", 1000, "0.5 nmse"),
        case("float", "inf", 1000, "0.5 nmse"),
        case("float", "101", 999, "0.5 nmse"),
        case("float", "101", 1000, "1 nmse"),
        case("uchar", "101", 1000, "0.5 nmse"),
        case("uchar", "101", 999, "0.5 nmse"),
    ];
    Project::new().run(&header.concat(), source, "").expect(&[
        (Pass, ""),
        (Fail, "its nmse is 1.60e-6; the worst is out[5]"),
        (Pass, ""),
        (
            Fail,
            "1 of 1000 elements differs; out[5]: expected 100.0, got nan",
        ),
        (Fail, "got inf"),
        (Fail, "1 of 1000 elements never written"),
        (Pass, "zeros-would-pass"),
        (Pass, ""),
        (Fail, "1 of 1000 elements never written"),
    ]);
}

#[test]
fn tied_values_go_together_and_may_be_empty() {
    let header = "[config]
        matrix: (T, SIZE, MORE) = (short, 2, ) (long, 9, -DADD=1 -DUNUSED) (\"int\", 5, \"\")
        build_options: -DT=${T} ${MORE}
        [test]
        arg_out: out buffer int[1] ${SIZE}";
    let source = "#ifndef ADD\n#define ADD 0\n#endif
        kernel void k(global int *out) { *out = sizeof(T) + ADD; }";
    let ran = Project::new().run(header, source, "");
    ran.expect(&[(Pass, ""), (Pass, ""), (Fail, "expected 5, got 4")]);
    assert_eq!(
        ran.run.results[0].id,
        "a.cl::case 1 [T=short] [SIZE=2] [MORE=]"
    );
}

#[test]
fn a_continued_choice_may_start_with_a_name_that_is_a_key() {
    let header = "[test]\narg_in: max int 1\narg_out: v buffer int[1] expr i < 3 ? \\\n max : 0";
    let source = "kernel void k(global int *v, int max) { v[0] = max; }";
    Project::new()
        .run(header, source, "--deny-warnings")
        .expect(&[(Pass, "")]);
}

/// The driver's compiler works out each expression too, so C itself says what is right.
#[test]
fn a_suffix_means_in_a_formula_what_it_means_in_the_kernel() {
    let expressions = [
        "x > 0.1f",
        "x == 0x1.99999999p-4F",
        "x > 0.1",
        "-1u",
        "~0u",
        "~0UL >> 1",
        "0u - 1 + 0x80000000",
        "1u + 4294967295",
        "big * 2654435761u >> 16",
        "big * 3ul",
        "big * 1l * 3u",
        "(big * big + 1u) % 1000",
        "(ulong)big * 0x9e3779b97f4a7c15ul * 0xfffffffffffffffful >> 8",
        "minus < 1u",
        "minus < 1l",
        "minus / 2u",
        "minus >> 1u",
        "1u << (minus + 39)",
        "small * 16777259u",
        "v[0] + 1u",
        "minus < 0 ? minus : 1u",
        "max((uint)minus, 1u) + 7",
        "get_global_id(0) + 2654435761u * 2u",
    ];
    let mut header = "[config]
        arg_in: x float 0.1
        arg_in: big uint 4000000001
        arg_in: minus int -6
        arg_in: small uchar 255
        arg_in: v buffer uint[1] 4294967295\n"
        .to_owned();
    let mut source = "kernel void k(int which, global long *out, float x, uint big, int minus, \
        uchar small, global const uint *v) {\n"
        .to_owned();
    for (which, expression) in expressions.iter().enumerate() {
        let formula = expression.replace("get_global_id(0)", "i");
        header += &format!("[test]\narg_in: which int {which}\n");
        header += &format!("arg_out: out buffer long[1] expr {formula}\n");
        header += &format!(
            "check: final(out)[0] == ({})\n",
            formula.replace("i + ", "")
        );
        source += &format!("if (which == {which}) *out = {expression};\n");
    }
    source += "}";
    let project = Project::new();
    let mut wanted = vec![(Pass, ""); expressions.len()];
    project.run(&header, &source, "").expect(&wanted);
    wanted[0] = (Fail, "expected 0, got 1");
    let wrong = source.replace("x > 0.1f", "x >= 0.1f");
    project.run(&header, &wrong, "").expect(&wanted);
}

#[test]
fn a_suffix_gives_a_listed_value_its_own_type_first() {
    let source = "kernel void k(global double *real, global long *whole) {
        real[0] = 0.1f; real[1] = 0.0999755859375; real[2] = -1u;
        whole[0] = -1u; whole[1] = -1l; }";
    let project = Project::new();
    project.write("real.txt", "0.1f 0.1h -1u");
    let case = |real, whole| {
        format!("arg_out: real buffer double[3] {real}\narg_out: whole buffer long[2] {whole}")
    };
    assert_cases(
        &project,
        "",
        source,
        &[
            (&case("0.1f 0.1h -1u", "-1u -1l"), Pass, ""),
            (&case("(0.1f) (0.1h) (-1u)", "(-1u) (-1l)"), Pass, ""),
            (&case("file real.txt", "4294967295 -1"), Pass, ""),
            (&case("0.1 _ _", "_ _"), Fail, "real[0]: expected 0.1, got"),
            (&case("_ _ _", "-1 _"), Fail, "expected -1, got 4294967295"),
            (&case("1e40f _ _", "_ _"), Fail, "does not fit in float"),
        ],
    );
}
