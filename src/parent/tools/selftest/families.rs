//! The kernels of the selftest, and the arguments that check each of them.
//!
//! The arguments must follow the kernel's parameters by name. When the driver chooses the local
//! size, the host cannot know what depends on it, so only the kernel's own checks cover that.

/// A *family* is one kernel, which becomes one test file with a case for each shape.
pub struct Family {
    /// The name of the test file.
    pub file: &'static str,
    /// OpenCL C that defines the macro `KERNEL(name)`.
    pub source: &'static str,
    /// Writes the header's lines for the arguments that only this family has.
    pub arguments: fn(is_local_size_known: bool) -> String,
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
pub fn fault_counter(name: &str) -> String {
    format!(
        "arg_in:  {name} buffer uint[1] 0\n\
         arg_out: {name} buffer uint[1] 0\n"
    )
}

fn atomics(is_local_size_known: bool) -> String {
    let groups = if is_local_size_known { "(groups)" } else { "_" };
    let mut lines = format!(
        "arg_in:  items_and_groups buffer uint[2] 0 0\n\
         arg_out: items_and_groups buffer uint[2] (global) {groups}\n"
    );
    lines += &fault_counter("wrong_local_count");
    lines
}

fn barriers(is_local_size_known: bool) -> String {
    // Some drivers choose a larger group than they state for the kernel.
    let capacity = if is_local_size_known {
        "local"
    } else {
        "max(max_local, 1024)"
    };
    let mut lines = format!(
        "arg_in:  capacity uint ({capacity})\n\
         arg_in:  through_local local uint[capacity]\n\
         arg_out: through_global buffer uint[global] expr i + 1\n"
    );
    lines += &fault_counter("wrong_through_local");
    lines += &fault_counter("wrong_through_global");
    lines
}

/// The kernel reports what each built-in function returns in the eight corners of the range. So an
/// output has three values for each corner, and value `i` is for dimension `i % 3` of corner
/// `i / 3`. Bit `d` of a corner's number is set if it lies at the far end of dimension `d`.
fn basic(is_local_size_known: bool) -> String {
    let global = "host[i % 3]";
    let offset = "host[3 + i % 3]";
    let local = "(i % 3 == 0 ? local_x : i % 3 == 1 ? local_y : local_z)";
    // This is the corner's global id without the offset.
    let place = "((i / 3 >> i % 3 & 1) * (host[i % 3] - 1))";

    let mut lines = String::new();
    lines += &corner_output("work_dim", "host[6]");
    lines += &corner_output("global_size", global);
    lines += &corner_output("global_offset", offset);
    lines += &corner_output("global_id", &format!("{offset} + {place}"));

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
            lines += &corner_output(name, &expected);
        } else {
            lines += &format!("arg_out: {name} buffer uint3[8] repeat _\n");
        }
    }

    lines += "arg_in:  visits buffer uint[global] repeat 0\n";
    lines += "arg_out: visits buffer uint[global] repeat 1\n";
    lines += &fault_counter("wrong_sizes");
    lines += &fault_counter("wrong_ids");
    lines += &fault_counter("disagree_with_group");
    lines
}

/// The line for an output that must hold the expression `expected` in each corner.
fn corner_output(name: &str, expected: &str) -> String {
    format!("arg_out: {name} buffer uint3[8] expr {expected}\n")
}
