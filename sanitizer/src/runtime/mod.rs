//! The OpenCL C that goes before every instrumented program.
//!
//! It must build as every version from 1.1 on, on every driver. So it has nothing that is `static`,
//! and it needs no more than 32-bit atomics in global memory.

pub mod layout;

use crate::map::{KernelMap, ProgramMap};
use kernlit_parser::Check;
use layout::StateLayout;

const PARTS: [&str; 6] = [
    include_str!("context.cl"),
    include_str!("mutants.cl"),
    include_str!("objects.cl"),
    include_str!("barriers.cl"),
    include_str!("shadow.cl"),
    include_str!("access.cl"),
];
const IMAGES: &str = include_str!("images.cl");

/// How many stored pointers a work-item remembers, besides its kernel's buffers and local objects.
const STORED_POINTERS: usize = 32;

/// Inlined checks run faster, but with more than these a build takes too long.
const MOST_INLINED_SITES: usize = 500;

/// The runtime for a program, with the constants that fit it.
pub fn source(map: &ProgramMap, layout: &StateLayout) -> String {
    let (uses, checks) = (&map.uses, map.checks);
    let most = |count: fn(&KernelMap) -> usize| map.kernels.iter().map(count).max().unwrap_or(0);
    let objects = most(|kernel| kernel.objects);
    let locals = most(|kernel| kernel.objects - kernel.parameters.len());
    let reports = !map.only_contains();
    let switches = [
        ("CHECKS_ALIGN", checks.contains(Check::Align)),
        ("CHECKS_RACES", checks.contains(Check::Races)),
        (
            "CHECKS_BARRIERS",
            checks.contains(Check::Barriers) && reports,
        ),
        ("HAS_MUTANTS", map.switches.is_some()),
        ("ONLY_CONTAINS", !reports),
        ("CHECKS_UNINIT", checks.contains(Check::Uninit)),
        ("USES_ATOMICS", uses.atomics),
        ("IS_LARGE", map.sites.len() > MOST_INLINED_SITES && reports),
        ("HAS_COPIES", uses.async_copies),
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
    for part in PARTS.into_iter().chain(uses.images.then_some(IMAGES)) {
        source += "\n";
        source += part;
    }
    source
}
