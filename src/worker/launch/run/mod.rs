//! Runs a launch on a device.
//!
//! It decides nothing: it passes the arguments, launches the kernel, and reads back what is there.

mod batch;
mod device;
mod elsewhere;
mod local;
mod memory;
mod overlay;
mod part;
mod prepare;
mod watch;

pub use device::OpenDevice;
pub use local::{SOURCE as LOCAL_FILLER, likely_type};
pub use memory::Memory;
pub use overlay::is_reached_otherwise;
pub use prepare::{Allocator, is_small};
pub use watch::{Pass, Sighting, State, WatchedLaunch, run_watched};

use super::fills::{Fills, Region};
use super::refusal;
use super::types::{LaunchTimes, Observed, Readback, Resolved, Value};
use crate::common::model::protocol::Phase;
use crate::common::model::{Finding, Operation, Shape};
use crate::common::quirks::pocl;
use crate::worker::opencl::{
    DriverError, Kernel, KernelArgument, MemoryObject, Program, Sampler, Transfer,
};
use crate::worker::values::expression::Storage;
use batch::Batch;
use elsewhere::Elsewhere;
use prepare::{Prepared, prepare_all, room_in_batch};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Where launches run.
pub struct Venue<'a> {
    pub device: &'a OpenDevice,
    pub program: &'a Program,
    /// The case's named buffers.
    pub named: &'a [Rc<Memory>],
    /// Tells the parent what the worker is doing, for the message if it never ends.
    pub announce: &'a dyn Fn(Phase),
    pub kind: RunKind,
    /// `None` unless `program` is instrumented.
    pub instrumentation: Option<Instrumentation<'a>>,
}

/// What the launch of an instrumented kernel has beyond that of the plain one.
#[derive(Clone, Copy)]
pub struct Instrumentation<'a> {
    /// The kernel's last argument.
    state: &'a MemoryObject,
    local_size: Shape,
}

/// Which of a case's runs a launch belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunKind {
    First,
    LaterRound,
    /// The case has failed, and runs again to show why.
    Search,
    /// The write-only buffer of the parameter with this index holds other data than the test's.
    OnOtherData(usize),
}

/// A launch that has run, and whose large outputs are still on the device. Its caller can free
/// memory before they are read.
pub struct Launched {
    observed: Observed,
    /// Each with its parameter's index.
    unread: Vec<(usize, Rc<Memory>)>,
}

impl Launched {
    pub fn time_on_device(&self) -> Duration {
        self.observed.times.on_device
    }

    pub fn observe(mut self, device: &OpenDevice) -> Result<Observed, Finding> {
        for (index, memory) in self.unread {
            self.observed.memories[index].bytes = memory.read(&device.context)?;
        }
        Ok(self.observed)
    }
}

/// An error means that the kernel has not run to its end, or that its arguments cannot be read.
pub fn run(resolved: &Resolved, fills: &Fills, venue: &Venue) -> Result<Launched, Finding> {
    let mut only = run_each(resolved, std::slice::from_ref(fills), venue)?;
    Ok(only.swap_remove(0))
}

/// Runs the launch once with each of `all_fills`, each time on memory of its own.
///
/// The kernels are queued back to back. A GPU that several workers share would otherwise turn to
/// another worker after each, which takes longer than a small kernel does.
pub fn run_each(
    resolved: &Resolved,
    all_fills: &[Fills],
    venue: &Venue,
) -> Result<Vec<Launched>, Finding> {
    let failed = |operation, error| Finding::driver(resolved.span, operation, error);
    let (name, context) = (&resolved.kernel.name, &venue.device.context);
    // A new kernel object, so that no argument lingers from another case.
    let kernel = venue.program.kernel(name);
    let kernel = kernel.map_err(|error| failed(Operation::MakeKernel(name.clone()), error))?;
    let bytes = room_in_batch(resolved, venue.device) * all_fills.len();
    let no_batch = |error| failed(Operation::MakeBuffer { bytes }, error);
    let mut batch = Batch::new(venue.device, bytes).map_err(no_batch)?;
    let mut all_memories = Vec::new();
    for fills in all_fills {
        all_memories.push(prepare_all(resolved, fills, venue, &mut batch)?);
    }
    let _writing = batch.start_write().map_err(no_batch)?;

    let announce_running = |is_first_round| {
        let kernel = name.clone();
        (venue.announce)(match (&venue.instrumentation, venue.kind) {
            (Some(_), _) => Phase::RunningInstrumented(kernel),
            (None, RunKind::OnOtherData(index)) => {
                let parameter = resolved.parameter(index).short_name();
                Phase::RunningOnOtherData { kernel, parameter }
            }
            (None, _) => Phase::Running {
                kernel,
                is_first_round,
            },
        })
    };
    let mut range = resolved.range;
    if let Some(Instrumentation { state, local_size }) = venue.instrumentation {
        let set = kernel.set(resolved.arguments.len(), KernelArgument::Memory(state));
        set.map_err(|error| failed(Operation::Sanitize, error))?;
        range.local = Some(local_size);
    }
    announce_running(venue.kind == RunKind::First);
    let _elsewhere = pocl::is_better_launched_elsewhere(&venue.device.facts).then(Elsewhere::go);
    let start = Instant::now();
    let (mut all_running, mut samplers) = (Vec::new(), Vec::new());
    for (fills, memories) in all_fills.iter().zip(&all_memories) {
        samplers.extend(set_arguments(resolved, venue.device, &kernel, memories)?);
        local::fill_for(resolved, fills.of(Region::Local), venue)
            .map_err(|error| failed(Operation::FillLocalMemory, error))?;
        match venue.instrumentation {
            Some(_) => log::debug!("launches the instrumented `{name}`: {range}"),
            None => log::debug!(
                "launches `{name}`: {range}, fill {:?}",
                fills.of(Region::Local)
            ),
        }
        let running = context.launch(&kernel, &range);
        all_running.push(running.map_err(|error| refusal::explain(resolved, error.into()))?);
    }
    let (reading, has_overlay) = (batch.start_read(), resolved.has_overlay());
    let mut all_reads: Vec<Vec<Option<Transfer>>> = Vec::new();
    for memories in &all_memories {
        // What is written through an overlay may not be in its buffer yet.
        let read_early = |prepared: &Option<Prepared>| {
            let prepared = prepared.as_ref().filter(|_| !has_overlay)?;
            prepared.memory.read_early(context)
        };
        all_reads.push(memories.iter().map(read_early).collect());
    }

    let mut all_times = Vec::new();
    let mut waited = Duration::ZERO;
    for (number, running) in all_running.into_iter().enumerate() {
        if number > 0 && !running.is_over() {
            (venue.announce)(Phase::NextRound);
            announce_running(false);
        }
        let on_device = running.wait();
        let on_device = on_device.map_err(|error| failed(Operation::Run(name.clone()), error))?;
        let whole = start.elapsed() - waited;
        waited += whole;
        let on_device = on_device.min(whole);
        all_times.push(LaunchTimes { whole, on_device });
    }
    let row = reading.and_then(|reading| reading.map_or(Ok(Vec::new()), Transfer::wait));
    let row = row.map_err(|error| failed(Operation::ReadBack, error))?;
    let mut launched = Vec::new();
    for ((memories, reads), times) in all_memories.into_iter().zip(all_reads).zip(all_times) {
        launched.push(inspect_all(resolved, venue, memories, reads, &row, times)?);
    }
    Ok(launched)
}

fn inspect_all(
    resolved: &Resolved,
    venue: &Venue,
    memories: Vec<Option<Prepared>>,
    early_reads: Vec<Option<Transfer>>,
    batch: &[u8],
    times: LaunchTimes,
) -> Result<Launched, Finding> {
    // Telling the parent costs more than comparing a small output. A check may take any time.
    if !resolved.checks.is_empty() || memories.iter().flatten().any(|it| !it.memory.is_small()) {
        (venue.announce)(Phase::Comparing);
    }
    let context = &venue.device.context;
    for prepared in memories.iter().flatten() {
        if let Some(image) = &prepared.image {
            image.copy_back(&prepared.memory, context)?;
        }
    }
    let mut finals = Vec::new();
    for read in &resolved.finals {
        finals.push(match read.place {
            Storage::Named(buffer) => venue.named[buffer].read(context)?,
            Storage::Argument(index) => {
                let prepared = memories[index].as_ref();
                prepared.expect("only memory is final").read(context)?
            }
        });
    }
    let mut readbacks = Vec::new();
    let mut unread = Vec::new();
    for (index, (prepared, early)) in memories.into_iter().zip(early_reads).enumerate() {
        let Some(prepared) = prepared else {
            readbacks.push(Readback::default());
            continue;
        };
        let mut readback = prepared.inspect(context, early, batch)?;
        readback.fill_cannot_match = prepared.fill_cannot_match;
        if readback.bytes.is_empty() && resolved.output_for(index).is_some() {
            unread.push((index, prepared.memory));
        }
        readbacks.push(readback);
    }
    let observed = Observed {
        memories: readbacks,
        finals,
        times,
    };
    Ok(Launched { observed, unread })
}

/// The samplers that it returns must live until the kernel has run.
fn set_arguments(
    resolved: &Resolved,
    device: &OpenDevice,
    kernel: &Kernel,
    memories: &[Option<Prepared>],
) -> Result<Vec<Sampler>, Finding> {
    let mut samplers = Vec::new();
    for (index, argument) in resolved.arguments.iter().enumerate() {
        let refused = |error| refused_argument(resolved, index, error);
        let set = |argument: KernelArgument| kernel.set(index, argument);
        let outcome = match (&argument.value, &memories[index]) {
            (_, Some(prepared)) => set(KernelArgument::Memory(prepared.object())),
            (Value::Plain(array), _) => set(KernelArgument::Bytes(&array.bytes)),
            (Value::Sampler(modes), _) => {
                let sampler = device.context.sampler(modes).map_err(refused)?;
                let outcome = set(KernelArgument::Sampler(&sampler));
                samplers.push(sampler);
                outcome
            }
            (Value::Local(bytes), _) => set(KernelArgument::Local(*bytes)),
            (Value::LocalOrNull(bytes), _) => {
                set(KernelArgument::Local(*bytes)).or_else(|_| set(KernelArgument::Null))
            }
            _ => set(KernelArgument::Null),
        };
        outcome.map_err(refused)?;
    }
    Ok(samplers)
}

fn refused_argument(resolved: &Resolved, index: usize, error: DriverError) -> Finding {
    let (argument, parameter) = (&resolved.arguments[index], resolved.parameter(index));
    match &argument.value {
        Value::Plain(array) if error.is_wrong_argument_size() && argument.has_known_size => {
            let operation = Operation::SetValueOfRightSize {
                parameter: parameter.clone(),
                bytes: array.bytes.len(),
            };
            Finding::driver(argument.span, operation, error)
        }
        // Where the driver hides a parameter's type, this is how a wrong one shows.
        Value::Plain(array) if error.is_wrong_argument_size() => {
            let ty = &array.layout.ty;
            parameter.wrong_size(argument.span, ty, None).into()
        }
        _ => {
            let operation = Operation::SetArgument(parameter.clone());
            Finding::driver(argument.span, operation, error)
        }
    }
}
