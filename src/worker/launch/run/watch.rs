//! Runs a launch of an instrumented program: it gives the kernel its state, and has the pass read
//! what the kernel left there.

use super::{Instrumentation, Launched, Memory, OpenDevice, Venue, run};
use crate::common::model::protocol::Phase;
use crate::common::model::{
    DeviceFacts, Fill, Finding, NotSanitized, Operation, Point, Range, Reach, Shape, Warning,
};
use crate::common::sys;
use crate::worker::launch::fills::{Fills, Holder, Region};
use crate::worker::launch::guards;
use crate::worker::launch::types::Resolved;
use crate::worker::opencl::{self, MemoryObject};
use kernlit_parser::{Case, Version};
use kernlit_reports::coverage::Coverage;
use kernlit_sanitizer::Gap;
use std::rc::Rc;

const GROUP_SIZE_SOURCE: &str = "
kernel void kernlit_group_size(global uint *size) {
    if (get_group_id(0) + get_group_id(1) + get_group_id(2) != 0) return;
    if (get_local_id(0) + get_local_id(1) + get_local_id(2) != 0) return;
    vstore3((uint3)(get_local_size(0), get_local_size(1), get_local_size(2)), 0, size);
}";

/// One program as a pass has instrumented it.
pub trait Pass: Send {
    /// Each kernel in it has one more parameter at its end: a `global` pointer to its state.
    fn source(&self) -> String;

    fn state_for<'a>(&'a self, launch: WatchedLaunch<'a>) -> Result<State<'a>, NotSanitized>;
}

/// A launch of an instrumented program that is about to run.
#[derive(Clone, Copy)]
pub struct WatchedLaunch<'a> {
    pub case: &'a Case,
    pub resolved: &'a Resolved<'a>,
    /// It is known even if the test leaves it to the driver.
    pub local_size: Shape,
    pub device: &'a DeviceFacts,
    /// That of the run.
    pub fill: Fill,
    pub point: &'a Point,
    named: &'a [Rc<Memory>],
}

impl WatchedLaunch<'_> {
    /// The length of each guard of the buffer that the parameter with this index is given, or 0.
    pub fn guard_bytes(&self, index: usize) -> u64 {
        let resolved = self.resolved;
        let length = match (resolved.holder(index), resolved.extent(index)) {
            _ if resolved.gets_image(index) => None,
            (Holder::Named(buffer), _) => self.named.get(buffer).map(|own| own.guards.before.len()),
            (_, Some(extent)) => guards::length_for(self.device, resolved.guards, extent.bytes()),
            (_, None) => None,
        };
        length.unwrap_or(0) as u64
    }
}

/// The *state* is the buffer in which an instrumented kernel leaves what it sees.
pub struct State<'a> {
    pub bytes: usize,
    /// What it starts with. The rest is zero.
    pub header: Vec<u8>,
    /// How much of its start `read` is given once the kernel has run.
    pub bytes_to_read: usize,
    pub read: ReadState<'a>,
}

pub type ReadState<'a> = Box<dyn FnOnce(&[u8]) -> Sighting + 'a>;

/// What a pass saw.
#[derive(Default)]
pub struct Sighting {
    /// Any of these ends the case, and keeps the plain kernel from running. The exception is
    /// [`NotSanitized::MustRepeat`], which ends only this run, and has the case start again.
    pub findings: Vec<Finding>,
    /// What it could not check.
    pub gaps: Vec<Gap>,
    /// What it saw that does no harm.
    pub warnings: Vec<Warning>,
    /// Whether there was a fault that does not count. Values may then be wrong.
    pub has_accepted_fault: bool,
    pub coverage: Option<Coverage>,
    pub reach: Reach,
}

impl Sighting {
    /// Adds what was seen in a later launch.
    pub fn add(&mut self, mut later: Sighting) {
        later.gaps.retain(|gap| !self.gaps.contains(gap));
        self.findings.extend(later.findings);
        self.gaps.extend(later.gaps);
        for warning in later.warnings {
            if !self.warnings.iter().any(|known| known.is_like(&warning)) {
                self.warnings.push(warning);
            }
        }
        self.has_accepted_fault |= later.has_accepted_fault;
        self.reach.spent = self.reach.spent.max(later.reach.spent);
        self.reach.mutants.append(&mut later.reach.mutants);
        self.reach.launches.append(&mut later.reach.launches);
        if let Some(coverage) = &later.coverage {
            self.coverage.get_or_insert_default().add(coverage);
        }
    }
}

/// Like [`run`], for a `venue` whose program `pass` has made.
pub fn run_watched(
    resolved: &Resolved,
    fills: &Fills,
    venue: &Venue,
    case: &Case,
    point: &Point,
    pass: &dyn Pass,
) -> Result<(Launched, Sighting), Finding> {
    let failed = |error| Finding::driver(resolved.span, Operation::Sanitize, error);
    let device = venue.device;
    let local_size = match resolved.range.local.or(resolved.kernel.limits.required) {
        Some(local) => local,
        None => drivers_choice(device, &resolved.range).map_err(failed)?,
    };
    // Some drivers compile a kernel when its object is made.
    (venue.announce)(Phase::RunningInstrumented(resolved.kernel.name.clone()));
    let launch = WatchedLaunch {
        case,
        resolved,
        local_size,
        device: &device.facts,
        fill: fills.of(Region::Local),
        point,
        named: venue.named,
    };
    let state = pass.state_for(launch).map_err(Finding::NotSanitized)?;
    let memory = &new_state(device, &state).map_err(failed)?;
    let venue = Venue {
        instrumentation: Some(Instrumentation {
            state: memory,
            local_size,
        }),
        ..*venue
    };
    let launched = run(resolved, fills, &venue)?;
    let left = device.context.read(memory, 0, state.bytes_to_read);
    Ok((launched, (state.read)(&left.map_err(failed)?)))
}

fn new_state(device: &OpenDevice, wanted: &State) -> opencl::Result<MemoryObject> {
    // `clear` fills whole words of this size.
    let (context, bytes) = (&device.context, wanted.bytes.max(1).next_multiple_of(8));
    let state = context.buffer(bytes)?;
    if device.facts.version >= Version(12) {
        context.clear(&state, bytes)?;
    } else {
        context.write(&state, 0, &sys::zeros(bytes))?;
    }
    // Some drivers refuse to write no bytes.
    if !wanted.header.is_empty() {
        context.write(&state, 0, &wanted.header)?;
    }
    Ok(state)
}

/// The local size that the driver gives a small kernel with this range. Shadows are made for each
/// group, so it must be known before the launch.
fn drivers_choice(device: &OpenDevice, range: &Range) -> opencl::Result<Shape> {
    let context = &device.context;
    let build = || context.own_kernel(GROUP_SIZE_SOURCE, "kernlit_group_size");
    let kernel = device.group_size_kernel.get_or_init(build);
    let kernel = kernel.as_ref().map_err(|error| *error)?;
    let bytes = context.output_of(kernel, range, size_of::<[u32; 3]>())?;
    let (words, _) = bytes.as_chunks();
    Ok([0, 1, 2].map(|axis| u32::from_le_bytes(words[axis]).max(1).into()))
}
