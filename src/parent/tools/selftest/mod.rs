//! Generates the built-in check of a device's work-groups.
//!
//! The check is made of ordinary test files, which run each kernel in `families` at each size in
//! `shapes`. Nothing that runs them treats them specially, so users can write them out and edit
//! them.

mod families;
mod shapes;

use families::{FAMILIES, Family, fault_counter};
use itertools::Itertools;
use kernlit_parser::{HeaderKey, HeaderSection, HeaderWriter};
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
        let mut header = HeaderWriter::default();
        header.section(HeaderSection::Config);
        header.entry(HeaderKey::NonUniform, "round_up");
        for shape in &SHAPES {
            add_case(&mut header, shape, family, strictness);
        }
        let header = header.finish().expect("it holds no text from outside");
        let text = format!("{header}{common}\n{}\n{kernels}", family.source);
        files.push(File {
            name: family.file,
            text,
        });
    }
    files
}

/// Calls a family's `KERNEL` macro once for each kernel that some shape needs.
fn kernels() -> String {
    let line = |shape: &Shape| {
        let attribute = match shape.local {
            Local::Required([x, y, z]) => {
                format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) ")
            }
            _ => String::new(),
        };
        format!("{attribute}KERNEL({})\n", kernel_name(&shape.local))
    };
    SHAPES.iter().map(line).unique().collect()
}

fn kernel_name(local: &Local) -> String {
    match local {
        Local::Required([x, y, z]) => format!("required_{x}_{y}_{z}"),
        Local::UpTo(_) | Local::Null => "any_size".into(),
    }
}

/// The `[test]` section that runs the kernel of `family` at `shape`.
fn add_case(header: &mut HeaderWriter, shape: &Shape, family: &Family, strictness: Strictness) {
    let dimensions = shape.global.len();
    header.section(HeaderSection::Test);
    header.name(shape.name);
    header.kernel_name(&kernel_name(&shape.local));
    header.entry(HeaderKey::Dimensions, dimensions);
    header.entry(HeaderKey::LocalSize, local_size(&shape.local));
    header.entry(HeaderKey::GlobalSize, global_size(shape, strictness));
    header.entry(HeaderKey::GlobalOffset, shape.offset);
    let range = "(global_x) (global_y) (global_z) (offset_x) (offset_y) (offset_z)";
    header.input("host", &format!("buffer uint[7] {range} {dimensions}"));
    // The kernel records in `chosen` the local size that it ran at, and the number of its items.
    let is_local_size_known = !matches!(shape.local, Local::Null);
    let chosen = match strictness {
        _ if is_local_size_known => "(local_x) (local_y) (local_z) (local)",
        Strictness::Lenient => "repeat _",
        Strictness::AnySize | Strictness::WholeGroups => "_ _ _ (max_local)",
    };
    header.input("chosen", "buffer uint[4] repeat 0");
    header.output("chosen", &format!("buffer uint[4] {chosen}"));
    fault_counter(header, "disagree_on_local_size");
    (family.arguments)(header, is_local_size_known);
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
    let in_parentheses = |size| format!("({})", spelt_out(size));
    let mut sizes = Vec::from_iter(shape.global.iter().copied().map(in_parentheses));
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
