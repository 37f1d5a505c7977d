//! Struct layout, against a real compiler's.

use crate::support::*;
use kernlit::Status::*;
use kernlit_parser::Type;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

#[derive(Debug)]
struct Field {
    ty: prop::sample::Index,
    is_nested: bool,
    length: Option<usize>,
}

/// The kernel gives each scalar its own number, so a wrong offset is a wrong value. Then it writes
/// the
/// second element, so a wrong size is one too.
#[test]
fn random_structs_are_laid_out_as_the_compiler_does() {
    let field = (
        any::<prop::sample::Index>(),
        prop::bool::weighted(0.2),
        prop::option::weighted(0.3, 1..4usize),
    );
    let fields = prop::collection::vec(
        field.prop_map(|(ty, is_nested, length)| Field {
            ty,
            is_nested,
            length,
        }),
        1..5,
    );
    let structs = prop::collection::vec(fields, 60)
        .new_tree(&mut TestRunner::deterministic())
        .unwrap()
        .current();
    let built_in: Vec<Type> = Type::all_built_in()
        .filter(|ty| !ty.to_string().starts_with("half"))
        .collect();

    let (mut header, mut cases, mut source, mut branches) =
        (String::new(), String::new(), String::new(), String::new());
    let mut scalars: Vec<Vec<String>> = Vec::new();
    for (number, fields) in structs.iter().enumerate() {
        header += &format!("[struct s{number}]\n");
        source += "typedef struct { ";
        let mut own = Vec::new();
        for (position, field) in fields.iter().enumerate() {
            let small: Vec<usize> = (0..number).filter(|&it| scalars[it].len() < 20).collect();
            let (name, parts) = if field.is_nested && !small.is_empty() {
                let inner = *field.ty.get(&small);
                (format!("s{inner}"), scalars[inner].clone())
            } else {
                let ty = field.ty.get(&built_in);
                (
                    ty.to_string(),
                    (0..ty.component_count())
                        .map(|part| ty.component_name(part))
                        .collect(),
                )
            };
            let declared = field
                .length
                .map(|length| format!("[{length}]"))
                .unwrap_or_default();
            header += &format!("field: f{position} {name}{declared}\n");
            source += &format!("{name} f{position}{declared}; ");
            for subscript in (0..field.length.unwrap_or(1))
                .map(|at| field.length.map(|_| format!("[{at}]")).unwrap_or_default())
            {
                own.extend(
                    parts
                        .iter()
                        .map(|part| format!(".f{position}{subscript}{part}")),
                );
            }
        }
        source += &format!("}} s{number};\n");
        let write = |(at, path): (usize, &String)| {
            format!("((global s{number} *)out)[e]{path} = {};", at % 100)
        };
        branches += &format!(
            "case {number}: {} break;\n",
            own.iter().enumerate().map(write).collect::<String>()
        );
        cases += &format!(
            "[test]\nglobal_size: 2\narg_in: which int {number}\n\
             arg_out: out buffer s{number}[2] expr i % {} % 100\n",
            own.len()
        );
        scalars.push(own);
    }
    source += &format!(
        "kernel void fill(int which, global char *out) {{ int e = get_global_id(0); \
         switch (which) {{\n{branches}}} }}"
    );
    Project::new()
        .run(&(header + &cases), &source, "")
        .expect(&[(Pass, ""); 60]);
}

#[test]
fn a_struct_of_the_wrong_size_shows_its_layout() {
    let project = Project::new();
    let source = "typedef struct { char a; long b; } pair; kernel void k(pair p) {}";
    project
        .run(
            "[struct pair]\nfield: a char\nfield: b int\n[test]\narg_in: p pair 1 2",
            source,
            "",
        )
        .expect(&[(Error, "offset 4: b int, 4 bytes")]);
}

/// The header has `fields` for the struct, and gives it to a pointer and by value.
fn assert_struct(project: &Project, fields: &str, status: kernlit::Status, words: &str) {
    let source = "typedef struct { short x, y; } point;
        struct item { int id; float weight; point corners[2]; float3 place; };
        kernel void pointer(global struct item *v) {}
        kernel void value(struct item v) {}
        kernel void scratch(local struct item *v) {}";
    let mut structs = String::new();
    for line in fields.split(", ") {
        let key = if line.starts_with('[') { "" } else { "field: " };
        structs += &format!("{key}{line}\n");
    }
    let cases = [
        "kernel_name: pointer\narg_in: v buffer item[1] repeat 0",
        "kernel_name: pointer\nbuffer: b item[1] repeat 0\narg_in: v @b",
        "kernel_name: value\narg_in: v item repeat 0",
        "kernel_name: scratch\narg_in: v local item[1]",
    ];
    let rows = cases.map(|case| (case, status, words));
    assert_cases(project, &structs, source, &rows);
}

const RIGHT: &str = "[struct point], x short, y short, \
    [struct item], id int, weight float, corners point[2], place float3";

#[test]
fn a_struct_that_differs_from_the_kernel_s_is_an_error_with_both_figures() {
    let project = Project::new();
    assert_struct(&project, RIGHT, Pass, "");
    for (right, wrong, words) in [
        (", place float3", "", " 16 bytes"),
        (
            "id int, weight float",
            "weight float, id int",
            "`weight` is at offset 0 in the header, and at 4 in the kernel",
        ),
        (
            "x short, y short",
            "y short, x short",
            "`corners[0].y` is at offset 8 in the header, and at 10",
        ),
        (
            "weight float",
            "weight int",
            "`weight` is int in the header, and float",
        ),
        (
            "point[2]",
            "point[1]",
            "`corners` has 4 bytes in the header, and 8",
        ),
    ] {
        assert_struct(&project, &RIGHT.replace(right, wrong), Error, words);
    }
}

fn assert_names_are_free(project: &Project) {
    let renamed = RIGHT.replace("id int", "number uint");
    assert_struct(project, &renamed, Pass, "");
    let wrong = renamed.replace("x short, y short", "y short, x short");
    assert_struct(project, &wrong, Error, "is at offset 8");
}

#[test]
fn a_struct_need_not_have_the_source_s_names() {
    let project = Project::new();
    assert_names_are_free(&project);
    assert_struct(&project, "[struct item], words uint[8]", Pass, "");
    let unpadded = RIGHT.replace("float3", "float[3], padding float");
    assert_struct(&project, &unpadded, Pass, "");
}

#[test]
fn other_compilers_answer_for_structs_too(intel: Intel, rusticl: Rusticl) {
    assert_names_are_free(&Project::on(&[&intel]));
    assert_names_are_free(&Project::on(&[&rusticl]));
}

const EVENT: &str = "[struct event]\nfield: time long\nfield: value float";

/// Copies events, and adds `error` to each time and `drift` to each value.
const COPY_EVENTS: &str = "typedef struct { long time; float value; } event;
    kernel void k(global const event *in, global event *out, long error, float drift) {
        for (int at = 0; at < 2; at++) {
            out[at] = in[at];
            out[at].time += error;
            if (drift != 0) out[at].value += drift;
        } }";

/// Each row has the kernel's `error` and `drift`, what is expected, and what must become of it.
#[track_caller]
fn assert_copied_events(input: &str, rows: &[(i64, f32, &str, kernlit::Status, &str)]) {
    let mut header = format!("[config]\narg_in: in buffer event[2] {input}\n{EVENT}\n");
    for (error, drift, expected, ..) in rows {
        header += &format!("[test]\narg_in: error long {error}\narg_in: drift float {drift}\n");
        header += &format!("arg_out: out buffer event[2] {expected}\n");
    }
    let wanted = Vec::from_iter(rows.iter().map(|row| (row.3, row.4)));
    Project::new().run(&header, COPY_EVENTS, "").expect(&wanted);
}

#[test]
fn each_field_keeps_its_own_type_in_a_formula() {
    let wrong = "expected 1700000000123456789, got 1700000000123456790";
    let mut rows = Vec::new();
    for expected in [
        "expr in[i] tolerance exact",
        "expr i < 3 ? initial(in)[i] : _",
        "expr i % 2 ? in[i / 2].value : in[i / 2].time",
        "expr i % 2 ? _ : max_of(k, 0, 2, in[2 * k] - 1) + 1",
    ] {
        rows.extend([
            (0, 0.0, expected, Pass, ""),
            (1, 0.0, expected, Fail, wrong),
        ]);
    }
    let checked = "\ncheck: all_of(k, 0, 3, final(out)[k] == in[k])";
    rows.extend([
        (0, 0.0, checked, Pass, ""),
        (1, 0.0, checked, Fail, "k = 0"),
    ]);
    let input = "{ 1700000000123456789 2.5 } { 1700000000123456789 nan(0x1) }";
    assert_copied_events(input, &rows);
}

#[test]
fn only_an_absolute_tolerance_holds_for_an_integer_field() {
    let expected = [
        "1e-5 rel",
        "4 ulp",
        "4 spec_ulp",
        "1e-7 nmse",
        "1e-5 rel unordered",
    ];
    let expected = expected.map(|words| format!("repeat 250000 2.5 tolerance {words}"));
    let mut rows = Vec::new();
    for expected in &expected {
        let why = match expected.ends_with("unordered") {
            true => "250002",
            false => "only an absolute tolerance holds",
        };
        rows.extend([
            (0, 5e-7, expected.as_str(), Pass, ""),
            (2, 0.0, expected, Fail, why),
            // The large integers must not hide this error from `nmse` either.
            (0, 0.25, expected, Fail, "2.75"),
        ]);
    }
    let with_bound = "repeat 250000 2.5 tolerance 1e-7 nmse tolerance 2";
    rows.extend([
        (2, 0.0, with_bound, Pass, ""),
        (3, 0.0, with_bound, Fail, "250003"),
    ]);
    assert_copied_events("repeat 250000 2.5", &rows);
}
