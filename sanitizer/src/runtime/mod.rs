//! The OpenCL C that goes before every instrumented program.
//!
//! It must build as every version from 1.1 on, on every driver. So it has nothing that is `static`,
//! and it needs no more than 32-bit atomics in global memory.

pub mod layout;

use crate::map::{KernelMap, ProgramMap};
use clc::types::AddressSpace;
use kernlit_parser::Check;
use layout::StateLayout;

/// How many stored pointers a work-item remembers, besides its kernel's buffers and local objects.
const STORED_POINTERS: usize = 32;

/// The runtime for a program, with the constants that fit it.
pub fn source(map: &ProgramMap, layout: &StateLayout) -> String {
    let (uses, checks) = (&map.uses, map.checks);
    let most = |count: fn(&KernelMap) -> usize| map.kernels.iter().map(count).max().unwrap_or(0);
    let objects = most(|kernel| kernel.objects);
    let locals = most(|kernel| kernel.objects - kernel.parameters.len());
    let reports = !map.only_contains();
    let switches = [
        ("CHECKS_ALIGN", checks.contains(Check::Align)),
        ("CHECKS_FLAGS", checks.contains(Check::Flags)),
        ("CHECKS_RACES", checks.contains(Check::Races)),
        (
            "CHECKS_BARRIERS",
            checks.contains(Check::Barriers) && reports,
        ),
        ("HAS_MUTANTS", map.switches.is_some()),
        ("ONLY_CONTAINS", !reports),
        ("CHECKS_UNINIT", checks.contains(Check::Uninit)),
        ("USES_ATOMICS", uses.atomics),
        ("IS_LARGE", map.is_large),
        ("HAS_LOOPS", uses.loops || uses.async_copies),
        ("HAS_COPIES", uses.async_copies),
        ("HAS_SUB_GROUPS", uses.sub_group_order),
        ("TAINTS_PRIVATE", uses.private_taints),
        ("USES_HALF", uses.half),
        ("USES_LONG_LONG", uses.long_long),
        ("LOOKS_UP", uses.untraced_pointers),
        ("HAS_NULLS", uses.null_pointers || uses.untraced_pointers),
        ("KNOWS_GLOBALS", !uses.global_variables),
    ];
    let mut constants = layout.constants();
    constants.extend(switches.map(|(name, is_on)| (name, is_on.into())));
    let memo_room = match uses.untraced_pointers {
        true => objects + STORED_POINTERS + locals,
        false => 1,
    };
    constants.push(("MEMO_ROOM", memo_room as u64));
    constants.push(("MOST_LOCALS", locals as u64));

    let mut source = String::new();
    for (name, value) in constants {
        source += &format!("#define KERNLIT_{name} {value}\n");
    }
    let has_taints = checks.contains(Check::Uninit);
    let has_arithmetic = checks.contains(Check::Arith) || checks.contains(Check::Overflow);
    let parts = [
        (include_str!("context.cl"), true),
        (include_str!("mutants.cl"), true),
        (include_str!("objects.cl"), true),
        (include_str!("barriers.cl"), true),
        (include_str!("sub_groups.cl"), uses.sub_groups),
        (include_str!("copies.cl"), uses.async_copies),
        (include_str!("marks.cl"), true),
        (include_str!("aliases.cl"), true),
        (include_str!("same_values.cl"), true),
        (include_str!("shadow.cl"), true),
        (include_str!("access.cl"), true),
        (include_str!("images.cl"), uses.images),
        (include_str!("lanes.cl"), has_taints || has_arithmetic),
        (include_str!("taints.cl"), has_taints),
        (include_str!("arithmetic.cl"), has_arithmetic),
    ];
    for (part, _) in parts.into_iter().filter(|(_, is_needed)| *is_needed) {
        source += "\n";
        source += part;
    }
    for accessor in &uses.accessors {
        let (name, ty) = (accessor.name(), accessor.type_name());
        let space = accessor.qualifier();
        source += &format!("KERNLIT_DEFINE_READ({name}, {space}, {ty})\n");
        if accessor.space != AddressSpace::Constant {
            source += &format!("KERNLIT_DEFINE_WRITE({name}, {space}, {ty})\n");
        }
    }
    source
}
