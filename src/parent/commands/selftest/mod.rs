//! The built-in check of a device's work-groups, generated as ordinary test files.

mod shapes;

use shapes::{Local, SHAPES, Shape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Lenient,
    /// The driver must choose the largest group, whatever the global size.
    AnySize,
    /// The same, with global sizes that such a group divides.
    WholeGroups,
}

pub struct File {
    pub name: &'static str,
    pub text: String,
}

struct Family {
    file: &'static str,
    source: &'static str,
    /// The lines of each case beside its sizes. The flag says whether the host knows the local size.
    arguments: fn(bool) -> String,
}

const FAMILIES: [Family; 3] = [
    Family {
        file: "atomics.cl",
        source: include_str!("atomics.cl"),
        arguments: atomics,
    },
    Family {
        file: "barriers.cl",
        source: include_str!("barriers.cl"),
        arguments: barriers,
    },
    Family {
        file: "basic.cl",
        source: include_str!("basic.cl"),
        arguments: basic,
    },
];

pub fn files(strictness: Strictness) -> Vec<File> {
    let mut kernels: Vec<String> = SHAPES
        .iter()
        .map(|shape| match shape.local {
            Local::Required(size @ [x, y, z]) => format!(
                "__attribute__((reqd_work_group_size({x}, {y}, {z}))) KERNEL({})\n",
                kernel_name(Some(size))
            ),
            _ => format!("KERNEL({})\n", kernel_name(None)),
        })
        .collect();
    kernels.dedup();
    let file = |family: &Family| {
        let cases: String = SHAPES
            .iter()
            .map(|shape| case(shape, family, strictness))
            .collect();
        let text = format!(
            "/*!\n[config]\nnon_uniform: round_up\n{cases}!*/\n{}\n{}\n{}",
            include_str!("common.cl"),
            family.source,
            kernels.concat()
        );
        File {
            name: family.file,
            text,
        }
    };
    FAMILIES.iter().map(file).collect()
}

fn kernel_name(required: Option<[u32; 3]>) -> String {
    required.map_or("any_size".into(), |[x, y, z]| {
        format!("required_{x}_{y}_{z}")
    })
}

fn expression(short: &str) -> String {
    short
        .replace('M', "max_local")
        .replace('X', "local_x")
        .replace('Y', "local_y")
        .replace('Z', "local_z")
}

fn case(shape: &Shape, family: &Family, strictness: Strictness) -> String {
    let Shape {
        name,
        local,
        global,
        offset,
    } = shape;
    let mut global: Vec<String> = global
        .iter()
        .map(|size| format!("({})", expression(size)))
        .collect();
    let trimmed = |(size, (axis, before)): (&&str, (&str, &str))| {
        format!(
            "(min(min({}, max_local_{axis}), max_local{before}))",
            expression(size)
        )
    };
    let (required, local_size) = match local {
        Local::UpTo(sizes) => (
            None,
            sizes
                .iter()
                .zip([
                    ("x", ""),
                    ("y", " / local_x"),
                    ("z", " / local_x / local_y"),
                ])
                .map(trimmed)
                .collect::<Vec<_>>()
                .join(" "),
        ),
        Local::Null => (None, "NULL".into()),
        Local::Required(size) => (Some(*size), "max".into()),
    };
    let is_known = !matches!(local, Local::Null);
    if !is_known && strictness == Strictness::WholeGroups {
        global[0] = format!("(round_up({}, max_local))", global[0]);
    }
    let chosen = match strictness {
        _ if is_known => "arg_out: chosen buffer uint[4] (local_x) (local_y) (local_z) (local)\n",
        Strictness::Lenient => "",
        _ => "arg_out: chosen buffer uint[4] _ _ _ (max_local)\n",
    };
    format!(
        "\n[test]\nname: {name}\nkernel_name: {}\ndimensions: {}\nlocal_size: {local_size}\n\
         global_size: {}\nglobal_offset: {offset}\n\
         arg_in:  host buffer uint[7] (global_x) (global_y) (global_z) (offset_x) (offset_y) (offset_z) {}\n\
         arg_in:  chosen buffer uint[4] repeat 0\n{chosen}{}{}",
        kernel_name(required),
        global.len(),
        global.join(" "),
        global.len(),
        no_item("disagree_on_local_size"),
        (family.arguments)(is_known),
    )
}

/// A counter of the work-items that saw something wrong.
fn no_item(name: &str) -> String {
    format!("arg_in:  {name} buffer uint[1] 0\narg_out: {name} buffer uint[1] 0\n")
}

fn atomics(is_local_size_known: bool) -> String {
    let groups = if is_local_size_known { "(groups)" } else { "_" };
    format!(
        "arg_in:  items_and_groups buffer uint[2] 0 0\narg_out: items_and_groups buffer uint[2] (global) {groups}\n{}",
        no_item("wrong_local_count")
    )
}

fn barriers(is_local_size_known: bool) -> String {
    // Some drivers choose a larger group than they state for the kernel.
    let capacity = if is_local_size_known {
        "local"
    } else {
        "max(max_local, 1024)"
    };
    format!(
        "arg_in:  capacity uint ({capacity})\narg_in:  through_local local uint[capacity]\n\
         arg_out: through_global buffer uint[global] expr i + 1\n{}{}",
        no_item("wrong_through_local"),
        no_item("wrong_through_global"),
    )
}

/// Each output has three values for each of the eight corners.
/// Bit `d` of a corner's number means the far end of dimension `d`.
fn basic(is_local_size_known: bool) -> String {
    const FROM_OFFSET: &str = "((i / 3 >> i % 3 & 1) * (host[i % 3] - 1))";
    let (global, offset, local) = (
        "host[i % 3]",
        "host[3 + i % 3]",
        "(i % 3 == 0 ? local_x : i % 3 == 1 ? local_y : local_z)",
    );
    let always = [
        ("work_dim", "host[6]".into()),
        ("global_size", global.into()),
        ("global_offset", offset.into()),
        ("global_id", format!("{offset} + {FROM_OFFSET}")),
    ];
    let by_local_size = [
        ("enqueued_local_size", local.to_owned()),
        (
            "local_size",
            format!("min({local}, {global} - {FROM_OFFSET} / {local} * {local})"),
        ),
        ("num_groups", format!("({global} + {local} - 1) / {local}")),
        ("group_id", format!("{FROM_OFFSET} / {local}")),
        ("local_id", format!("{FROM_OFFSET} % {local}")),
    ];
    let expected =
        |(name, expr): (&str, String)| format!("arg_out: {name} buffer uint3[8] expr {expr}\n");
    let unknown = |(name, _): (&str, String)| format!("arg_in:  {name} buffer uint3[8] repeat 0\n");
    let of_groups = if is_local_size_known {
        by_local_size.map(expected)
    } else {
        by_local_size.map(unknown)
    };
    let visits =
        "arg_in:  visits buffer uint[global] repeat 0\narg_out: visits buffer uint[global] repeat 1\n"
            .to_owned();
    [
        always.map(expected).concat(),
        of_groups.concat(),
        visits,
        no_item("wrong_sizes"),
        no_item("wrong_ids"),
        no_item("disagree_with_group"),
    ]
    .concat()
}
