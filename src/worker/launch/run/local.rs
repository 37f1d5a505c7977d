//! Fills local memory just before a launch.
//!
//! OpenCL has no call for that. But drivers do not clear local memory between kernels, so a kernel
//! of ours writes it, and the tested kernel finds what that one left. No driver promises this, and
//! where it fails, a kernel that reads such memory is only less likely to be caught.

use super::{RunKind, Venue};
use crate::common::model::{DeviceFacts, DeviceKind, DriverFailure, Fill, ParameterKind, Range};
use crate::common::quirks::{oclgrind, pocl};
use crate::worker::launch::types::Resolved;
use crate::worker::opencl::{self, Context, Kernel, KernelArgument, MemoryObject};
use crate::worker::values::fill;
use kernlit_parser::Scalar;
use std::cell::Cell;

/// On a CPU each thread has its own local memory, and one thread could run all of the groups before
/// the others wake. So the first groups wait until `threads` have come, but only for `most_tries`.
/// A thread that has a core comes within a few microseconds. A later one may need the waiting
/// thread's core, so from then on the waiting thread gives way, where it can.
pub const SOURCE: &str = "
#ifndef GIVE_WAY
#define GIVE_WAY()
#endif
kernel void kernlit_fill(volatile local uint *memory, volatile global uint *arrived,
                         uint words, uint even, uint odd, uint before, uint threads,
                         uint most_tries) {
    if (get_local_id(0) == 0 && threads > 1) {
        atomic_inc(arrived);
        for (uint tries = 0; tries < most_tries && *arrived - before < threads; tries++)
            if (tries % 8192 == 8191) GIVE_WAY();
    }
    for (uint at = get_local_id(0); at < words; at += get_local_size(0))
        memory[at] = at % 2 == 0 ? even : odd;
}";
/// A few milliseconds. It is this short because a driver may leave some of its threads asleep.
const USUAL_TRIES: u32 = 1 << 22;
/// Where all threads are sure to come, the wait ends when they do, and the limit is a last resort.
const TRIES_IF_ALL_COME: u32 = 1 << 26;
/// The search for a cause would take a single miss for a race, so it waits for a busy machine too.
const TRIES_IN_A_SEARCH: u32 = 1 << 28;
const GROUP_SIZE: u64 = 64;
/// A compute unit may hold several groups at once, each in its own part of the memory.
const GROUPS_PER_UNIT: u64 = 8;
/// A CPU's driver may put a kernel's local memory this far from where it put ours.
const CPU_MARGIN_BYTES: u64 = 8 << 10;

/// The kernel that does the filling.
pub struct LocalFiller {
    kernel: Kernel,
    /// Counts the groups that have ever started, as does `groups_so_far`.
    arrived: MemoryObject,
    groups_so_far: Cell<u32>,
    group_size: u64,
    /// The local memory that it needs without its argument.
    overhead: u64,
}

impl LocalFiller {
    fn build(context: &Context, facts: &DeviceFacts) -> opencl::Result<Self> {
        let build_with =
            |preamble: &str| context.own_kernel(&[preamble, SOURCE].concat(), "kernlit_fill");
        let kernel = match pocl::runs_on_host_threads(facts) {
            // The fill does its job without giving way, only more slowly.
            true => build_with(pocl::GIVE_WAY).or_else(|_| build_with(""))?,
            false => build_with("")?,
        };
        let limits = kernel.limits();
        let arrived = context.buffer(size_of::<u32>())?;
        context.write(&arrived, 0, &0u32.to_le_bytes())?;
        Ok(LocalFiller {
            arrived,
            groups_so_far: Cell::new(0),
            group_size: GROUP_SIZE.min(limits.max_group_size),
            overhead: limits.own_local_memory.next_multiple_of(16),
            kernel,
        })
    }
}

/// Queues the filling, if the launch uses local memory. The launch itself must come next.
pub fn fill_for(resolved: &Resolved, fill: Fill, venue: &Venue) -> opencl::Result<()> {
    let device = venue.device;
    let (facts, needed) = (&device.facts, resolved.local_memory());
    // The simulator gives each group new memory, and finds such reads by itself.
    if needed == 0 || oclgrind::simulates(facts) {
        return Ok(());
    }
    // A device without a compiler can still run binaries, and their cases get a warning.
    let build = || LocalFiller::build(&device.context, facts).map_err(DriverFailure::from);
    let Ok(filler) = device.local_filler.get_or_init(build) else {
        return Ok(());
    };
    let mut bytes = facts.local_memory.saturating_sub(filler.overhead);
    let mut threads = 0;
    if facts.kind == DeviceKind::Cpu {
        // A CPU has far more than any kernel uses, and is slow to fill it.
        bytes = bytes.min(needed + CPU_MARGIN_BYTES);
        threads = facts.compute_units;
    }
    let words = (bytes / 4) as u32;
    let pattern = fill::local_bytes(fill, likely_type(resolved));
    let groups = u64::from(facts.compute_units.max(1)) * GROUPS_PER_UNIT;
    let before = filler.groups_so_far.get();
    filler.groups_so_far.set(before.wrapping_add(groups as u32));

    let kernel = &filler.kernel;
    kernel.set(0, KernelArgument::Local(u64::from(words) * 4))?;
    kernel.set(1, KernelArgument::Memory(&filler.arrived))?;
    let most_tries = match venue.kind {
        RunKind::Search => TRIES_IN_A_SEARCH,
        _ if pocl::runs_on_host_threads(facts) => TRIES_IF_ALL_COME,
        RunKind::First | RunKind::LaterRound | RunKind::OnOtherData(_) => USUAL_TRIES,
    };
    let (even, odd) = (pattern as u32, (pattern >> 32) as u32);
    let numbers = [words, even, odd, before, threads, most_tries];
    for (number, index) in numbers.into_iter().zip(2..) {
        kernel.set(index, KernelArgument::Bytes(&number.to_le_bytes()))?;
    }
    let range = Range {
        dimensions: 1,
        global: [groups * filler.group_size, 1, 1],
        local: Some([filler.group_size, 1, 1]),
        offset: None,
    };
    device.context.launch(kernel, &range).map(drop)
}

/// The type of the first `local` parameter, or else of the first output.
pub fn likely_type(resolved: &Resolved) -> Scalar {
    let mut parameters = resolved.kernel.parameters.iter();
    let local = parameters.find(|parameter| parameter.kind == ParameterKind::Local);
    if let Some(ty) = local.and_then(|parameter| parameter.built_in_type()) {
        return ty.component(0).scalar;
    }
    let output = resolved.outputs.first();
    output.map_or(Scalar::Float, |output| output.extent.layout.scalar(0))
}
