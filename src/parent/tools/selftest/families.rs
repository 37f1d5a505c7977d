//! The kernels of the selftest, and the arguments that check each of them.
//!
//! The arguments must follow the kernel's parameters by name. When the driver chooses the local
//! size, the host cannot know what depends on it, so only the kernel's own checks cover that.

use kernlit_parser::HeaderWriter;

/// A *family* is one kernel, which becomes one test file with a case for each shape.
pub struct Family {
    /// The name of the test file.
    pub file: &'static str,
    /// OpenCL C that defines the macro `KERNEL(name)`.
    pub source: &'static str,
    /// Writes the header's lines for the arguments that only this family has.
    pub arguments: fn(&mut HeaderWriter, is_local_size_known: bool),
}

pub const FAMILIES: [Family; 3] = [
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

/// The lines for an argument that counts the work-items that saw something wrong. It must stay 0.
pub fn fault_counter(header: &mut HeaderWriter, name: &str) {
    header.input(name, "buffer uint[1] 0");
    header.output(name, "buffer uint[1] 0");
}

fn atomics(header: &mut HeaderWriter, is_local_size_known: bool) {
    let groups = if is_local_size_known { "(groups)" } else { "_" };
    let expected = format!("buffer uint[2] (global) {groups}");
    header.input("items_and_groups", "buffer uint[2] 0 0");
    header.output("items_and_groups", &expected);
    fault_counter(header, "wrong_local_count");
}

fn barriers(header: &mut HeaderWriter, is_local_size_known: bool) {
    if is_local_size_known {
        header.input("capacity", "uint (local)");
    } else {
        // Some drivers choose a larger group than they state for the kernel.
        header.input("capacity", "uint (max(max_local, 1024))");
    }
    header.input("through_local", "local uint[capacity]");
    header.output("through_global", "buffer uint[global] expr i + 1");
    fault_counter(header, "wrong_through_local");
    fault_counter(header, "wrong_through_global");
}

/// The kernel reports what each built-in function returns in the eight corners of the range. So an
/// output has three values for each corner, and value `i` is for dimension `i % 3` of corner
/// `i / 3`. Bit `d` of a corner's number is set if it lies at the far end of dimension `d`.
fn basic(header: &mut HeaderWriter, is_local_size_known: bool) {
    let global = "host[i % 3]";
    let offset = "host[3 + i % 3]";
    let local = "(i % 3 == 0 ? local_x : i % 3 == 1 ? local_y : local_z)";
    // This is the corner's global id without the offset.
    let place = "((i / 3 >> i % 3 & 1) * (host[i % 3] - 1))";

    corner_output(header, "work_dim", "host[6]");
    corner_output(header, "global_size", global);
    corner_output(header, "global_offset", offset);
    corner_output(header, "global_id", &format!("{offset} + {place}"));

    let own_group_size = format!("min({local}, {global} - {place} / {local} * {local})");
    let depend_on_local_size = [
        ("enqueued_local_size", local.to_owned()),
        ("local_size", own_group_size),
        ("num_groups", format!("({global} + {local} - 1) / {local}")),
        ("group_id", format!("{place} / {local}")),
        ("local_id", format!("{place} % {local}")),
    ];
    for (name, expected) in depend_on_local_size {
        if is_local_size_known {
            corner_output(header, name, &expected);
        } else {
            header.output(name, "buffer uint3[8] repeat _");
        }
    }

    header.input("visits", "buffer uint[global] repeat 0");
    header.output("visits", "buffer uint[global] repeat 1");
    fault_counter(header, "wrong_sizes");
    fault_counter(header, "wrong_ids");
    fault_counter(header, "disagree_with_group");
}

/// The line for an output that must hold the expression `expected` in each corner.
fn corner_output(header: &mut HeaderWriter, name: &str, expected: &str) {
    header.output(name, &format!("buffer uint3[8] expr {expected}"));
}
