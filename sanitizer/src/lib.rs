//! Rewrites an OpenCL C program so that it finds its own undefined behaviour on any driver.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device. Its user builds the source, gives each launch a buffer for its state, and hands that
//! back:
//!
//! ```text
//! instrument(tree)             -> Instrumented      the program with its checks
//! Instrumented::plan(launch)   -> Plan              the size and the header of the state
//! Plan::read(state)            -> faults and gaps
//! ```
//!
//! Each pointer is traced to the object that it was made from, so an access is held to that object
//! however far it strays. Whatever cannot be checked is given as a [`Gap`], and
//! [`blind_spots`] lists the undefined behaviour that no check looks for.

#![warn(missing_docs)]

mod blind_spots;
mod findings;
mod gaps;
mod launch;
mod liberties;
mod map;
mod rewrite;
mod runtime;

pub use blind_spots::{BlindSpot, BlindSpotKind, blind_spots, blind_spots_of};
pub use clc::types::AddressSpace;
pub use findings::*;
pub use gaps::{Gap, GapReason};
pub use launch::{
    Accepted, Argument, Budget, Launch, Lessons, NoRoom, Plan, Reading, Rows, SamplerModes,
    Steering,
};
pub use liberties::{Liberties, Liberty, LibertyKind, Rounding, liberties};
pub use map::Coverage;
pub use rewrite::{barrier_calls, kernels_with_barriers};

use clc::Printer;
use clc::tree::Unit;
use kernlit_parser::Checks;
use map::ProgramMap;
use runtime::layout::StateLayout;

/// A program with its checks. Each kernel has one more parameter at its end, for the state.
pub struct Instrumented {
    /// What goes before the program.
    runtime: String,
    rewritten: String,
    map: ProgramMap,
    layout: StateLayout,
}

/// Describes a program with mutants. It may call `kernlit_is` and `kernlit_reach`, and its loops
/// get a budget.
#[derive(Clone, Copy, Debug)]
pub struct Switches {
    /// How many marks it has.
    pub marks: usize,
    /// Whether a bad access is only kept from doing harm, and not reported. That builds much faster.
    pub only_contains: bool,
}

/// Instruments a program that the driver has accepted as it is, and whose
/// [`Unit::confirmation`] it builds.
///
/// Bounds are watched whatever `checks` says, since the other checks rest on them. With 64-bit
/// atomics, races can be told among far more work-items and barriers.
pub fn instrument(unit: &Unit, checks: Checks, has_64_bit_atomics: bool) -> Instrumented {
    instrument_with(unit, checks, has_64_bit_atomics, None)
}

/// Like [`instrument`], for a program that may have `switches`.
pub fn instrument_with(
    unit: &Unit,
    checks: Checks,
    has_64_bit_atomics: bool,
    switches: Option<Switches>,
) -> Instrumented {
    let (rewritten, map) = rewrite::rewrite(unit, checks, switches);
    let layout = StateLayout::new(&map, has_64_bit_atomics);
    let runtime = Printer::new(unit).preamble() + &runtime::source(&map, &layout);
    Instrumented {
        runtime,
        rewritten,
        map,
        layout,
    }
}

impl Instrumented {
    /// The whole source. Build it with the program's own options.
    pub fn source(&self) -> String {
        let Coverage { checked, unchecked } = self.map.coverage;
        format!(
            "// Instrumented by kernlit: {checked} checked, {unchecked} unchecked.\n\
             // The program itself follows the runtime.\n\n{}\n// The program.\n\n{}",
            self.runtime, self.rewritten
        )
    }

    /// The program without the runtime that goes before it.
    pub fn rewritten(&self) -> &str {
        &self.rewritten
    }

    /// How much of the code that its kernels reach is checked.
    pub fn coverage(&self) -> Coverage {
        self.map.coverage
    }
}
