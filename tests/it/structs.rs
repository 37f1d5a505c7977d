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
