//! Runs a trial on a device.
//!
//! It decides nothing: it passes what the trial says, launches it, and reads back what is there.

mod device;
mod local;
mod memory;

pub use device::OpenDevice;
pub use memory::Memory;

use super::fills::{Fills, Holder, Region};
use super::guards::{self, GuardBytes};
use super::types::{LaunchTimes, NewMemory, Observed, Readback, Trial, Value};
use crate::common::model::protocol::Phase;
use crate::common::model::{Finding, Guards, Operation};
use crate::worker::opencl::{DriverError, Kernel, KernelArgument, Program, Sampler, Transfer};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Blank;
use kernlit_parser::Span;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Where trials run.
pub struct Target<'a> {
    pub device: &'a OpenDevice,
    pub program: &'a Program,
    /// The case's named buffers.
    pub named: &'a [Rc<Memory>],
    /// Tells the parent what the worker is doing, for the message if it never ends.
    pub announce: &'a dyn Fn(Phase),
    pub kind: RunKind,
}

/// Which of a case's runs a trial belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunKind {
    First,
    LaterRound,
    /// The case has failed, and runs again to show why.
    Search,
}

/// A buffer or an image that is ready for a launch.
#[derive(Clone)]
struct Prepared {
    memory: Rc<Memory>,
    fill_cannot_match: bool,
    /// What it must still hold after the launch, if it is only an input.
    input: Option<Arc<Array>>,
}

/// A trial that has run, and whose large outputs are still on the device. Its caller can free
/// memory before they are read.
pub struct Launched {
    observed: Observed,
    /// Each with its parameter's index.
    unread: Vec<(usize, Rc<Memory>)>,
}

impl Launched {
    pub fn observe(mut self, device: &OpenDevice) -> Result<Observed, Finding> {
        if let Observed::Finished { memories, .. } = &mut self.observed {
            for (index, memory) in self.unread {
                memories[index].bytes = memory.read(&device.context)?;
            }
        }
        Ok(self.observed)
    }
}

impl From<Observed> for Launched {
    fn from(observed: Observed) -> Self {
        let unread = Vec::new();
        Launched { observed, unread }
    }
}

/// Makes memory for one run.
#[derive(Clone, Copy)]
pub struct Allocator<'a> {
    pub device: &'a OpenDevice,
    pub guards: Guards,
    pub fills: &'a Fills,
}

impl Allocator<'_> {
    /// Makes a case's named buffer with this index.
    pub fn named(self, index: usize, new: &NewMemory, span: Span) -> Result<Rc<Memory>, Finding> {
        Ok(self.prepare(Holder::Named(index), new, None, span)?.memory)
    }

    /// Memory without given contents starts as `blank`, or else with its plain fill.
    fn prepare(
        self,
        holder: Holder,
        new: &NewMemory,
        blank: Option<Blank>,
        span: Span,
    ) -> Result<Prepared, Finding> {
        let (device, extent) = (self.device, &new.extent);
        let mut fill_cannot_match = false;
        let contents = new.contents.clone().unwrap_or_else(|| {
            let blank = blank.unwrap_or(Blank::Plain(self.fills.of(Region::Contents(holder))));
            let filled = blank.array(extent.layout.clone(), extent.length());
            fill_cannot_match = !filled.may_match;
            filled.array.into()
        });
        let memory = match new.image {
            Some(image) => Memory::image(device, image, extent.along, &contents.bytes, span)?,
            None => {
                let length = guards::length_for(&device.facts, self.guards, extent.bytes());
                let guards =
                    length.map(|it| GuardBytes::new(self.fills, holder, &extent.layout, it));
                Memory::buffer(device, &contents.bytes, guards, span)?
            }
        };
        Ok(Prepared {
            memory: memory.into(),
            fill_cannot_match,
            input: None,
        })
    }
}

/// An error means that the kernel could not be given its arguments, or that they cannot be read.
pub fn run(trial: &Trial, fills: &Fills, target: &Target) -> Result<Launched, Finding> {
    let mut only = run_each(trial, std::slice::from_ref(fills), target)?;
    Ok(only.swap_remove(0))
}

/// Runs the trial once with each of `all_fills`, each time on memory of its own. If the driver
/// refuses or loses any of the launches, that is the only result.
///
/// The kernels are queued back to back. A GPU that several workers share would otherwise turn to
/// another worker after each, which takes longer than a small kernel does.
pub fn run_each(
    trial: &Trial,
    all_fills: &[Fills],
    target: &Target,
) -> Result<Vec<Launched>, Finding> {
    let failed = |operation, error| Finding::driver(trial.span, operation, error);
    let (name, context) = (&trial.kernel.name, &target.device.context);
    // A new kernel object, so that no argument lingers from another case.
    let kernel = target.program.kernel(name);
    let kernel = kernel.map_err(|error| failed(Operation::MakeKernel(name.clone()), error))?;
    let mut all_memories = Vec::new();
    for fills in all_fills {
        all_memories.push(prepare_all(trial, fills, target)?);
    }

    let announce_running = |is_first_round| {
        let kernel = name.clone();
        (target.announce)(Phase::Running {
            kernel,
            is_first_round,
        })
    };
    announce_running(target.kind == RunKind::First);
    let start = Instant::now();
    let (mut all_running, mut samplers) = (Vec::new(), Vec::new());
    for (fills, memories) in all_fills.iter().zip(&all_memories) {
        samplers.extend(set_arguments(trial, target.device, &kernel, memories)?);
        local::fill_for(trial, fills.of(Region::Local), target)
            .map_err(|error| failed(Operation::FillLocalMemory, error))?;
        match context.launch(&kernel, &trial.range) {
            Ok(running) => all_running.push(running),
            Err(error) => return Ok(vec![Observed::Refused(error.into()).into()]),
        }
    }
    let mut all_reads: Vec<Vec<Option<Transfer>>> = Vec::new();
    for memories in &all_memories {
        let read_early = |it: &Option<Prepared>| it.as_ref()?.memory.read_early(context);
        all_reads.push(memories.iter().map(read_early).collect());
    }

    let mut all_times = Vec::new();
    let mut waited = Duration::ZERO;
    for (number, running) in all_running.into_iter().enumerate() {
        if number > 0 && !running.is_over() {
            (target.announce)(Phase::NextRound);
            announce_running(false);
        }
        let on_device = match running.wait() {
            Ok(time) => time,
            Err(error) => return Ok(vec![Observed::Failed(error.into()).into()]),
        };
        let whole = start.elapsed() - waited;
        waited += whole;
        let on_device = on_device.min(whole);
        all_times.push(LaunchTimes { whole, on_device });
    }
    let mut launched = Vec::new();
    for ((memories, reads), times) in all_memories.into_iter().zip(all_reads).zip(all_times) {
        launched.push(inspect_all(trial, target, memories, reads, times)?);
    }
    Ok(launched)
}

/// Whether all of the trial's memory is its own and small, so that several copies cost little.
pub fn is_small(trial: &Trial) -> bool {
    trial
        .arguments
        .iter()
        .all(|argument| match &argument.value {
            Value::New(new) => new.extent.bytes() <= memory::SMALL_BYTES as u128,
            Value::Named { .. } => false,
            _ => true,
        })
}

fn inspect_all(
    trial: &Trial,
    target: &Target,
    memories: Vec<Option<Prepared>>,
    early_reads: Vec<Option<Transfer>>,
    times: LaunchTimes,
) -> Result<Launched, Finding> {
    // Telling the parent costs more than comparing a small output.
    if memories.iter().flatten().any(|it| !it.memory.is_small()) {
        (target.announce)(Phase::Comparing);
    }
    let mut readbacks = Vec::new();
    let mut unread = Vec::new();
    for (index, (prepared, early)) in memories.into_iter().zip(early_reads).enumerate() {
        let Some(prepared) = prepared else {
            readbacks.push(Readback::default());
            continue;
        };
        if early.is_none() && trial.output_for(index).is_some() {
            unread.push((index, prepared.memory.clone()));
        }
        let (context, input) = (&target.device.context, prepared.input.as_deref());
        readbacks.push(Readback {
            fill_cannot_match: prepared.fill_cannot_match,
            ..prepared.memory.inspect(context, early, input)?
        });
    }
    let memories = readbacks;
    let observed = Observed::Finished { memories, times };
    Ok(Launched { observed, unread })
}

/// For each parameter, its buffer or image if it has one.
fn prepare_all(
    trial: &Trial,
    fills: &Fills,
    target: &Target,
) -> Result<Vec<Option<Prepared>>, Finding> {
    let (device, guards) = (target.device, trial.guards);
    let allocator = Allocator {
        device,
        guards,
        fills,
    };
    let mut memories: Vec<Option<Prepared>> = Vec::new();
    for (index, argument) in trial.arguments.iter().enumerate() {
        let output = trial.output_for(index);
        memories.push(match &argument.value {
            Value::New(new) => {
                let blank = output.and_then(|output| trial.blank(output, fills));
                let mut prepared =
                    allocator.prepare(trial.holder(index), new, blank, argument.span)?;
                prepared.input = new.contents.clone().filter(|_| output.is_none());
                Some(prepared)
            }
            Value::Named { buffer, .. } => Some(Prepared {
                memory: target.named[*buffer].clone(),
                fill_cannot_match: false,
                input: None,
            }),
            Value::SameAs(first) => memories[*first].clone(),
            _ => None,
        });
    }
    // Launches pass a named buffer on by writing it, so only one that is read-only must not change.
    for (index, prepared) in memories.iter_mut().enumerate() {
        if let (Value::Named { extent, .. }, Some(prepared)) =
            (&trial.arguments[index].value, prepared)
            && is_read_only_for_all(trial, trial.holder(index))
        {
            let (layout, bytes) = (
                extent.layout.clone(),
                prepared.memory.read(&device.context)?,
            );
            prepared.input = Some(Arc::new(Array { layout, bytes }));
        }
    }
    Ok(memories)
}

/// Whether each parameter that is given this buffer is read-only.
fn is_read_only_for_all(trial: &Trial, holder: Holder) -> bool {
    let mut parameters = trial.kernel.parameters.iter();
    parameters.all(|it| it.is_read_only || trial.holder(it.index) != holder)
}

/// The samplers that it returns must live until the kernel has run.
fn set_arguments(
    trial: &Trial,
    device: &OpenDevice,
    kernel: &Kernel,
    memories: &[Option<Prepared>],
) -> Result<Vec<Sampler>, Finding> {
    let mut samplers = Vec::new();
    for (index, argument) in trial.arguments.iter().enumerate() {
        let refused = |error| refusal(trial, index, error);
        let set = |argument: KernelArgument| kernel.set(index, argument);
        let outcome = match (&argument.value, &memories[index]) {
            (_, Some(prepared)) => set(KernelArgument::Memory(prepared.memory.object())),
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

fn refusal(trial: &Trial, index: usize, error: DriverError) -> Finding {
    let (argument, parameter) = (&trial.arguments[index], trial.parameter(index));
    match &argument.value {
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
