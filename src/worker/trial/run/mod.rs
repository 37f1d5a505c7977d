//! Runs a trial on a device.
//!
//! It decides nothing: it passes what the trial says, launches once, and reads back what is there.

mod device;
mod memory;

pub use device::OpenDevice;
pub use memory::Memory;

use super::guards::Seed;
use super::types::{LaunchTimes, NewMemory, Observed, Output, Readback, Trial, Value};
use crate::common::model::protocol::Phase;
use crate::common::model::{Finding, Guards, Operation, Round};
use crate::worker::opencl::{DriverError, Kernel, KernelArgument, Program, Sampler};
use crate::worker::values::compare::Poison;
use kernlit_parser::Span;
use std::rc::Rc;
use std::time::Instant;

/// Where trials run.
pub struct Target<'a> {
    pub device: &'a OpenDevice,
    pub program: &'a Program,
    /// The case's named buffers.
    pub named: &'a [Rc<Memory>],
    /// Tells the parent what the worker is doing, for the message if it never ends.
    pub announce: &'a dyn Fn(Phase),
}

/// A buffer or an image that is ready for a launch.
#[derive(Clone)]
struct Prepared {
    memory: Rc<Memory>,
    poison_cannot_match: bool,
}

/// Makes a case's named buffer with this index.
pub fn make_named(
    device: &OpenDevice,
    index: usize,
    new: &NewMemory,
    span: Span,
    guards: Guards,
    round: Round,
) -> Result<Rc<Memory>, Finding> {
    let seed = Seed::of_named_buffer(index, round);
    let prepared = prepare(new, None, round, |bytes| {
        Memory::buffer(device, bytes, guards, seed, span)
    })?;
    Ok(prepared.memory)
}

/// An error means that the kernel could not be given its arguments, or that they cannot be read.
pub fn run(trial: &Trial, target: &Target) -> Result<Observed, Finding> {
    let name = &trial.kernel.name;
    // A new kernel object, so that no argument lingers from another case.
    let kernel = target.program.kernel(name);
    let kernel = kernel
        .map_err(|error| Finding::driver(trial.span, Operation::MakeKernel(name.clone()), error))?;
    let memories = prepare_all(trial, target)?;
    let _samplers = set_arguments(trial, target.device, &kernel, &memories)?;

    let context = &target.device.context;
    (target.announce)(Phase::Running {
        kernel: name.clone(),
    });
    let start = Instant::now();
    let running = match context.launch(&kernel, &trial.range) {
        Ok(running) => running,
        Err(error) => return Ok(Observed::Refused(error.into())),
    };
    let mut early_reads = Vec::new();
    for prepared in &memories {
        early_reads.push(
            prepared
                .as_ref()
                .and_then(|it| it.memory.read_early(context)),
        );
    }
    let on_device = match running.wait() {
        Ok(time) => time,
        Err(error) => return Ok(Observed::Failed(error.into())),
    };
    let whole = start.elapsed();
    let times = LaunchTimes {
        whole,
        on_device: on_device.min(whole),
    };

    // Telling the parent costs more than comparing a small output.
    if memories.iter().flatten().any(|it| !it.memory.is_small()) {
        (target.announce)(Phase::Comparing);
    }
    let mut readbacks = Vec::new();
    for (index, (prepared, early)) in memories.iter().zip(early_reads).enumerate() {
        let mut readback = Readback::default();
        if let Some(prepared) = prepared {
            let is_output = trial.output_for(index).is_some();
            readback = prepared.memory.read_back(context, early, is_output)?;
            readback.poison_cannot_match = prepared.poison_cannot_match;
        }
        readbacks.push(readback);
    }
    Ok(Observed::Finished {
        memories: readbacks,
        times,
    })
}

/// For each parameter, its buffer or image if it has one.
fn prepare_all(trial: &Trial, target: &Target) -> Result<Vec<Option<Prepared>>, Finding> {
    let device = target.device;
    let mut memories: Vec<Option<Prepared>> = Vec::new();
    for (index, argument) in trial.arguments.iter().enumerate() {
        let span = argument.span;
        memories.push(match &argument.value {
            Value::New(new) => {
                let seed = Seed::of_parameter(index, trial.round);
                let upload = |bytes: &[u8]| match new.image {
                    Some(image) => Memory::image(device, image, new.extent.along, bytes, span),
                    None => Memory::buffer(device, bytes, trial.guards, seed, span),
                };
                Some(prepare(new, trial.output_for(index), trial.round, upload)?)
            }
            Value::Named { buffer, .. } => Some(Prepared {
                memory: target.named[*buffer].clone(),
                poison_cannot_match: false,
            }),
            Value::SameAs(first) => memories[*first].clone(),
            _ => None,
        });
    }
    Ok(memories)
}

/// Has `upload` make the memory from its given contents, or else from poison.
fn prepare(
    new: &NewMemory,
    output: Option<&Output>,
    round: Round,
    upload: impl FnOnce(&[u8]) -> Result<Memory, Finding>,
) -> Result<Prepared, Finding> {
    if let Some(contents) = &new.contents {
        return Ok(Prepared {
            memory: upload(&contents.bytes)?.into(),
            poison_cannot_match: false,
        });
    }
    let poison = output.and_then(|output| output.poison(round));
    let poisoned = poison.unwrap_or(Poison::plain(round)).fill(
        new.extent.layout.clone(),
        new.extent.length(),
        output.and_then(|output| output.expectation.as_ref()),
    );
    Ok(Prepared {
        memory: upload(&poisoned.array.bytes)?.into(),
        poison_cannot_match: !poisoned.may_match,
    })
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
