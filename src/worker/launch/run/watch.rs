//! Gives an instrumented launch its state, and reads what the kernel left there.
//!
//! A launch with a fault ends its run, so that no later launch works on what it left undone.

use super::OpenDevice;
use crate::common::model::{Finding, NotSanitized, Operation, Range, Shape};
use crate::common::sys;
use crate::worker::launch::types::{Resolved, Value};
use crate::worker::opencl::{self, Kernel, KernelArgument, MemoryObject, ProgramInput};
use kernlit_parser::{Checks, ImageSpec, Version};
use kernlit_sanitizer::{
    Argument, Channels, Fault, Gap, Instrumented, Launch, Lessons, Plan, Reading, SamplerModes,
};
use std::cell::RefCell;

/// Several workers may share a device, so a state takes at most this, or a quarter of its memory.
const MAX_STATE_BYTES: u64 = 2 << 30;

const GROUP_SIZE_SOURCE: &str = "
kernel void kernlit_group_size(global uint *size) {
    if (get_group_id(0) + get_group_id(1) + get_group_id(2) != 0) return;
    if (get_local_id(0) + get_local_id(1) + get_local_id(2) != 0) return;
    vstore3((uint3)(get_local_size(0), get_local_size(1), get_local_size(2)), 0, size);
}";

/// A *watch* follows one launch of an instrumented run.
pub struct Watch<'a> {
    pub program: &'a Instrumented,
    pub lessons: &'a RefCell<Lessons>,
    /// The checks whose faults count.
    pub checks: Checks,
    /// The launches of the run share it.
    pub seen: &'a RefCell<Seen>,
}

/// What the watches of one run have seen so far.
#[derive(Default)]
pub struct Seen {
    pub ending: Option<Ending>,
    pub gaps: Vec<Gap>,
    /// Whether there was a fault that does not count. Values may then be wrong.
    pub has_accepted_fault: bool,
}

/// Why a watch ended its run.
pub enum Ending {
    Faults {
        kernel: String,
        launch: usize,
        faults: Vec<Fault>,
    },
    /// The shadows did not fit the kernel's accesses, and will next time.
    Again,
}

/// One launch that is about to be watched.
pub(super) struct Watched<'a> {
    watch: &'a Watch<'a>,
    plan: Plan<'a>,
    state: MemoryObject,
    /// The launch's, with a local size in any case.
    pub range: Range,
}

impl Watch<'_> {
    /// Makes the state, and passes it as the last argument of `kernel`.
    pub(super) fn start(
        &self,
        resolved: &Resolved,
        device: &OpenDevice,
        kernel: &Kernel,
    ) -> Result<Watched<'_>, Finding> {
        let failed = |error| Finding::driver(resolved.span, Operation::Sanitize, error);
        let (facts, mut range) = (&device.facts, resolved.range);
        let local = match range.local.or(resolved.kernel.limits.required) {
            Some(local) => local,
            None => drivers_choice(device, &range).map_err(failed)?,
        };
        range.local = Some(local);
        let arguments = (0..resolved.arguments.len()).map(|index| argument(resolved, index));
        let launch = Launch {
            kernel: &resolved.kernel.name,
            global_size: &range.global[..range.dimensions],
            local_size: &local[..range.dimensions],
            offset: &range.offset.unwrap_or_default()[..range.dimensions],
            arguments: &Vec::from_iter(arguments),
            own_local_bytes: resolved.kernel.limits.own_local_memory,
            counted: self.checks,
            room_bytes: MAX_STATE_BYTES
                .min(facts.max_allocation)
                .min(facts.global_memory / 4),
        };
        let plan = self.program.plan(&launch, &self.lessons.borrow());
        let plan =
            plan.map_err(|it| Finding::NotSanitized(NotSanitized::Obstacle(it.to_string())))?;
        let state = new_state(device, &plan).map_err(failed)?;
        let last = KernelArgument::Memory(&state);
        kernel.set(resolved.arguments.len(), last).map_err(failed)?;
        Ok(Watched {
            watch: self,
            plan,
            state,
            range,
        })
    }
}

impl Watched<'_> {
    /// Reads the state once the kernel has run. If that ends the run, the watch knows why.
    pub(super) fn finish(self, resolved: &Resolved, device: &OpenDevice) -> Result<(), Finding> {
        let bytes = self.plan.bytes_to_read() as usize;
        let state = device.context.read(&self.state, 0, bytes);
        let state =
            state.map_err(|error| Finding::driver(resolved.span, Operation::Sanitize, error))?;
        let (watch, mut seen) = (self.watch, self.watch.seen.borrow_mut());
        seen.ending = match self.plan.read(&state, &mut watch.lessons.borrow_mut()) {
            Reading::Again => Some(Ending::Again),
            Reading::Done {
                faults,
                mut gaps,
                has_accepted_fault,
            } => {
                gaps.retain(|gap| !seen.gaps.contains(gap));
                seen.gaps.extend(gaps);
                seen.has_accepted_fault |= has_accepted_fault;
                (!faults.is_empty()).then(|| Ending::Faults {
                    kernel: resolved.kernel.name.clone(),
                    launch: resolved.launch,
                    faults,
                })
            }
        };
        match seen.ending {
            Some(_) => Err(Finding::NotLaunched),
            None => Ok(()),
        }
    }
}

fn new_state(device: &OpenDevice, plan: &Plan) -> opencl::Result<MemoryObject> {
    let (context, bytes) = (&device.context, plan.bytes() as usize);
    let state = context.buffer(bytes)?;
    if device.facts.version >= Version(12) {
        context.clear(&state, bytes)?;
    } else {
        context.write(&state, 0, &sys::zeros(bytes))?;
    }
    context.write(&state, 0, &plan.header())?;
    Ok(state)
}

/// The local size that the driver gives a small kernel with this range. Shadows are made for each
/// group, so it must be known before the launch.
fn drivers_choice(device: &OpenDevice, range: &Range) -> opencl::Result<Shape> {
    let context = &device.context;
    let kernel = device.group_size_kernel.get_or_init(|| {
        let program = context.program(&ProgramInput::Source(GROUP_SIZE_SOURCE.into()))?;
        program.build("")?;
        program.kernel("kernlit_group_size")
    });
    let kernel = kernel.as_ref().map_err(|error| *error)?;
    let bytes = context.output_of(kernel, range, size_of::<[u32; 3]>())?;
    let (words, _) = bytes.as_chunks();
    Ok([0, 1, 2].map(|axis| u32::from_le_bytes(words[axis]).max(1).into()))
}

fn argument(resolved: &Resolved, index: usize) -> Argument {
    if let Some((image, extent)) = resolved.image(index).zip(resolved.extent(index)) {
        return Argument::Image {
            channels: channels(image.spec),
            writable_pixels: (!resolved.parameter(index).is_read_only)
                .then(|| extent.along.iter().product()),
        };
    }
    match (&resolved.arguments[index].value, resolved.extent(index)) {
        (_, Some(extent)) => {
            let is_same = |other: &usize| resolved.are_same(*other, index);
            Argument::Buffer {
                bytes: extent.bytes() as u64,
                first_parameter: (0..index).find(is_same).unwrap_or(index),
                is_writable: !resolved.parameter(index).is_read_only,
            }
        }
        (Value::Local(bytes) | Value::LocalOrNull(bytes), _) => Argument::Local(*bytes),
        (Value::Sampler(sampler), _) => Argument::Sampler(SamplerModes {
            is_normalized: sampler.normalized_coords,
            is_linear: sampler.filter_mode.name == "LINEAR",
            is_unaddressed: sampler.addressing_mode.name == "NONE",
            is_repeating: sampler.addressing_mode.name.ends_with("REPEAT"),
        }),
        _ => Argument::Other,
    }
}

fn channels(image: &ImageSpec) -> Channels {
    match image.channel_type.name.split('_').next() {
        Some("SIGNED") => Channels::Signed,
        Some("UNSIGNED") => Channels::Unsigned,
        _ => Channels::Float,
    }
}
