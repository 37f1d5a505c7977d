//! Structs that `structs` takes from the source, and values that name their fields.

use crate::support::*;
use kernlit::Status::*;

const TYPES: &str = "
#define COUNT (2 + 1)
#define ALIAS inner
typedef float real;
typedef enum { OFF, ON } mode;
typedef struct __attribute__((packed)) { uchar tag; int wide; } inner;
struct outer {
    signed char name[4];
    real m[2][COUNT];
    inner items[2];
    union { ushort low; uint whole; };
#ifdef __OPENCL_VERSION__
    float3 place;
#endif
    mode state;
    bool flag;
};
kernel void copy(global const struct outer *in, global struct outer *out, global float *picked) {
    *out = *in;
    picked[0] = in->name[0]; picked[1] = in->m[1][2]; picked[2] = in->items[1].wide;
    picked[3] = in->whole; picked[4] = in->place.z; picked[5] = in->state + in->m[0][1];
}";

const VALUE: &str = "{ .name = \"\\xfeb\", .m = { {1}, {4, 5, 6} }, .items[1] = { .wide = -7 }, \
    .whole = 70000, .place.z = (1 + 1), .state = 1 }";

fn layouts_are_the_compiler_s(project: &Project) {
    let case = |input: &str, output: &str, picked: &str| {
        format!(
            "[test]\narg_in: in buffer outer[1] {input}\narg_out: out buffer outer[1] {output}
             arg_out: picked buffer float[6] {picked}\n"
        )
    };
    let fields = "(in.name[0]) (in[0].m[1][2]) (in[0].items[1].wide) (in.whole) (in.place[2]) _";
    let header = [
        "[config]\nstructs: outer ALIAS, real\n".into(),
        case(VALUE, VALUE, "-2 6 -7 70000 2 1"),
        case("random", "repeat _", fields),
        case(VALUE, &VALUE.replace("{1}", "{1, 2}"), "repeat _"),
        case("{ .plase = 1 }", "repeat _", "repeat 0"),
        case("1 2 3", "repeat _", "repeat 0"),
        case(VALUE, "repeat _", "expr in.m[0][3]"),
    ];
    project.run(&header.concat(), TYPES, "").expect(&[
        (Pass, ""),
        (Pass, ""),
        (Fail, "out[0].m[0][1]: expected 2.0, got 0.0"),
        (Error, "did you mean `place`?"),
        (Error, "outer takes 20 values, but the list has 3"),
        (Error, "index 3 is out of range: its type is float[3]"),
    ]);
}

#[test]
fn a_struct_has_the_source_s_fields_with_its_macros_nesting_and_packing() {
    layouts_are_the_compiler_s(&Project::new());
}

#[test]
fn structs_come_from_the_source_on_other_drivers(intel: Intel, rusticl: Rusticl) {
    layouts_are_the_compiler_s(&Project::on(&[&intel]));
    layouts_are_the_compiler_s(&Project::on(&[&rusticl]));
}

#[test]
fn a_type_that_the_source_lacks_or_that_is_not_the_kernel_s_is_an_error() {
    let project = Project::new();
    let header = |name: &str| {
        format!(
            "[config]\nstructs: {name}\n[test]\narg_in: in buffer {name}[20] random
             arg_out: out buffer {name}[20] repeat _\narg_out: picked buffer float[6] repeat 0"
        )
    };
    project
        .run(&header("outter"), TYPES, "")
        .expect(&[(Error, "the source has no struct `outter`")]);
    project
        .run(&header("inner"), TYPES, "")
        .expect(&[(Error, "it has 5 bytes in the header")]);
}

#[test]
fn a_struct_of_the_source_can_be_blessed_but_a_field_that_is_left_out_has_no_place() {
    let source =
        "typedef struct { int a, b; } pair; kernel void k(global pair *p) { p->a = 1; p->b = 2; }";
    let project = Project::new();
    for (before, after) in [("?", "{1 2}"), ("{ .b = 5, .a = 1 }", "{ .b = 2, .a = 1 }")] {
        let header = format!("[config]\nstructs: pair\n[test]\narg_out: p buffer pair[1] {before}");
        project
            .run(&header, source, "--bless")
            .expect(&[(Pass, "")]);
        assert_contains(&project.read("a.cl"), after);
    }
    let header = "[config]\nstructs: pair\n[test]\narg_out: p buffer pair[1] { .a = 1 }";
    let ran = project.run(header, source, "--bless");
    assert_contains(
        &ran.expect(&[(Fail, "p[0].b")]).text,
        "`.b` is wrong, but has no value of its own",
    );
}

#[test]
fn an_initializer_that_would_lose_a_value_is_a_mistake() {
    let project = Project::new();
    for (value, words) in [
        ("{ .a = 1, .a = 2 }", "`.a` is set twice"),
        (
            "{ .text = \"abc\" }",
            "this text has 3 bytes, which char[2] cannot hold",
        ),
        ("{ .text = { 1 2 3 } }", "since the char[2] is full"),
        ("{ .text = 1 }", "expected `{`"),
        ("{ .text[2] = 1 }", "an index of char[2]"),
        ("{ .a = 1, 2 }", "expected `.NAME =` or `}`"),
        ("{ .a = \"x\" }", "text is for an array of char"),
        ("{ .a = 1", "expected `}`"),
    ] {
        let header = format!(
            "[struct s]\nfield: a int\nfield: text char[2]\n[test]\narg_out: 0 buffer s[1] {value}"
        );
        project.write("a.cl", test_file(&header, ""));
        project.kernlit("check a.cl").expect(1, words);
    }
}

#[test]
fn a_later_macro_may_have_a_field_s_name_and_a_whole_field_may_go_uncompared() {
    let source = "typedef struct { int a; } part; typedef struct { int at; part inner; } whole;
        kernel void k(global whole *out) { out->at = 1; }\n#define at 0";
    let case = "arg_out: out buffer whole[1] { .at = 1, .inner = _ }";
    assert_cases(
        &Project::new(),
        "[config]\nstructs: whole",
        source,
        &[(case, Pass, "")],
    );
}

fn fields_may_be_named_like_built_ins(project: &Project) {
    let source = "typedef struct { float min, max; struct { int step[2]; } length; } range;
        kernel void k(range r, global float *out) { *out = r.max - r.min + r.length.step[1]; }";
    let output = "arg_out: out buffer float[1] 13";
    let taken = format!(
        "[config]\nstructs: range\n[test]\n{output}
         arg_in: r range {{ .min = 1, .max = 4, .length.step[1] = 10 }}"
    );
    let declared = |first, second, values| {
        format!(
            "[struct range]\nfield: {first} float\nfield: {second} float\nfield: rest int[2]
             [test]\n{output}\narg_in: r range {values} 0 10"
        )
    };
    let run = |header: &str, source: &str, status, words| {
        project.run(header, source, "").expect(&[(status, words)]);
    };
    run(&taken, source, Pass, "");
    run(&taken, &format!("#undef min\n{source}"), Pass, "");
    run(
        &taken,
        &format!("{source}\n#undef step\n#define step 1"),
        Pass,
        "",
    );
    run(&declared("min", "max", "1 4"), source, Pass, "");
    let swapped = "`max` is at offset 0 in the header, and at 4 in the kernel";
    run(&declared("max", "min", "1 4"), source, Error, swapped);
}

#[test]
fn a_field_may_have_a_name_that_the_driver_changes() {
    fields_may_be_named_like_built_ins(&Project::new());
}

#[test]
fn a_struct_may_have_a_tag_that_the_driver_changes() {
    let source = "struct step { float step; int length; };
        kernel void k(global struct step *out) { out->step = 1; out->length = 2; }";
    let header = "[config]\nstructs: step\n[struct pair]\nfield: length int\nfield: step float";
    assert_cases(
        &Project::new(),
        header,
        source,
        &[
            ("arg_out: out buffer step[1] 1 2", Pass, ""),
            (
                "arg_out: out buffer pair[1] 2 1",
                Error,
                "differs from `struct step`",
            ),
        ],
    );
}

#[test]
fn a_field_may_be_named_like_a_built_in_on_another_driver(intel: Intel) {
    fields_may_be_named_like_built_ins(&Project::on(&[&intel]));
}
