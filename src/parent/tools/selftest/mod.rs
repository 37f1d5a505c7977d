//! Generates the built-in check of a device's work-groups.
//!
//! The check is made of ordinary test files, which run each kernel in `families` at each size in
//! `shapes`. Nothing that runs them treats them specially, so users can write them out and edit
//! them.

mod families;
mod shapes;

use families::{FAMILIES, Family, fault_counter};
use shapes::{Local, SHAPES, Shape};

/// What is asked of the local size that a driver chooses when it is given none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// The driver may choose any local size.
    Lenient,
    /// The driver must choose the largest group, whatever the global size.
    AnySize,
    /// The driver must choose the largest group, and gets global sizes that such a group divides.
    WholeGroups,
}

/// One generated test file.
pub struct File {
    pub name: &'static str,
    pub text: String,
}

/// The test file of each family.
pub fn files(strictness: Strictness) -> Vec<File> {
    let common = include_str!("common.cl");
    let kernels = kernels();
    let mut files = Vec::new();
    for family in &FAMILIES {
        let mut text = String::from("/*!\n[config]\nnon_uniform: round_up\n");
        for shape in &SHAPES {
            text += &case(shape, family, strictness);
        }
        text += &format!("!*/\n{common}\n{}\n{kernels}", family.source);
        files.push(File {
            name: family.file,
            text,
        });
    }
    files
}

/// Calls a family's `KERNEL` macro once for each kernel that some shape needs.
fn kernels() -> String {
    let mut lines = Vec::new();
    for shape in &SHAPES {
        let mut line = String::new();
        if let Local::Required([x, y, z]) = shape.local {
            line += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) ");
        }
        line += &format!("KERNEL({})\n", kernel_name(&shape.local));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.concat()
}

fn kernel_name(local: &Local) -> String {
    match local {
        Local::Required([x, y, z]) => format!("required_{x}_{y}_{z}"),
        Local::UpTo(_) | Local::Null => "any_size".into(),
    }
}

/// The `[test]` section that runs the kernel of `family` at `shape`.
fn case(shape: &Shape, family: &Family, strictness: Strictness) -> String {
    let Shape { name, offset, .. } = shape;
    let kernel = kernel_name(&shape.local);
    let dimensions = shape.global.len();
    let local = local_size(&shape.local);
    let global = global_size(shape, strictness);
    let mut text = format!(
        "\n[test]\n\
         name: {name}\n\
         kernel_name: {kernel}\n\
         dimensions: {dimensions}\n\
         local_size: {local}\n\
         global_size: {global}\n\
         global_offset: {offset}\n\
         arg_in:  host buffer uint[7] (global_x) (global_y) (global_z) \
         (offset_x) (offset_y) (offset_z) {dimensions}\n\
         arg_in:  chosen buffer uint[4] repeat 0\n"
    );
    // The kernel records in `chosen` the local size that it ran at, and the number of its items.
    let is_local_size_known = !matches!(shape.local, Local::Null);
    if is_local_size_known {
        text += "arg_out: chosen buffer uint[4] (local_x) (local_y) (local_z) (local)\n";
    } else if strictness != Strictness::Lenient {
        text += "arg_out: chosen buffer uint[4] _ _ _ (max_local)\n";
    } else {
        text += "arg_out: chosen buffer uint[4] repeat _\n";
    }
    text += &fault_counter("disagree_on_local_size");
    text += &(family.arguments)(is_local_size_known);
    text
}

/// The value of the header's `local_size`.
fn local_size(local: &Local) -> String {
    // Each dimension is held to its own limit, and to the room that the earlier ones have left.
    const LIMITS: [[&str; 2]; 3] = [
        ["max_local_x", "max_local"],
        ["max_local_y", "max_local / local_x"],
        ["max_local_z", "max_local / local_x / local_y"],
    ];
    match local {
        Local::UpTo(sizes) => {
            let mut trimmed = Vec::new();
            for (size, [own_limit, room_left]) in sizes.iter().zip(LIMITS) {
                let size = spelt_out(size);
                trimmed.push(format!("(min(min({size}, {own_limit}), {room_left}))"));
            }
            trimmed.join(" ")
        }
        Local::Null => "NULL".into(),
        // The largest group of such a kernel is the one that it requires.
        Local::Required(_) => "max".into(),
    }
}

/// The value of the header's `global_size`.
fn global_size(shape: &Shape, strictness: Strictness) -> String {
    let mut sizes = Vec::new();
    for size in shape.global {
        sizes.push(format!("({})", spelt_out(size)));
    }
    if matches!(shape.local, Local::Null) && strictness == Strictness::WholeGroups {
        sizes[0] = format!("(round_up({}, max_local))", sizes[0]);
    }
    sizes.join(" ")
}

/// Replaces the letters that `shapes` uses with the names that a header knows.
fn spelt_out(size: &str) -> String {
    size.replace('M', "max_local")
        .replace('X', "local_x")
        .replace('Y', "local_y")
        .replace('Z', "local_z")
}
