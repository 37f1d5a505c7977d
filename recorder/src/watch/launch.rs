//! Records one launch: its inputs, then the launch itself, then its outputs.
//!
//! The inputs are on the disk before the kernel starts, unless its queue is long in coming to it.

use super::kernels::{Candidate, Value};
use super::snapshot::{self, Memory, Snapshot, Taker, Turn};
use super::{Contents, Driver, Kind, Recorder, new_id, quietly};
use crate::ledger::{Argument, Blob, Bytes, Entry, Launch, LaunchId, Object, Range};
use crate::loss::Loss;
use crate::quota::{Admission, Claim};
use opencl_sys::*;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

/// How long a launch is held back for its inputs. In a callback, they may never come meanwhile.
const PATIENCE_BEFORE: Duration = Duration::from_secs(2);
/// How long the application is held back for a kernel that nothing else holds up.
const PATIENCE_AFTER: Duration = Duration::from_secs(600);

/// With both flags the application only lends room for an output, and has hardly set it.
const MERE_ROOM: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_WRITE_ONLY;

/// The arguments of `clEnqueueNDRangeKernel`. A size that is null is empty.
pub struct Enqueue<'a> {
    pub driver: Driver,
    pub queue: cl_command_queue,
    pub kernel: cl_kernel,
    pub offset: &'a [usize],
    pub global: &'a [usize],
    pub local: &'a [usize],
    pub awaited: &'a [cl_event],
    pub event: *mut cl_event,
    /// Whether the call was `clEnqueueTask`, whose event has a type of its own.
    pub is_task: bool,
}

/// A launch whose inputs are being read.
struct Begun {
    id: LaunchId,
    candidate: Candidate,
    memories: Vec<Memory>,
    inputs: Snapshot,
    has_inputs: bool,
}

/// Enqueues the launch, and gives the driver's answer. `as_given` makes the application's own call.
pub fn launch(call: &Enqueue, as_given: impl FnOnce() -> cl_int) -> cl_int {
    let code = match quietly(|recorder| recorder.begin(call)).flatten() {
        Some(begun) => record(call, &begun),
        None => as_given(),
    };
    if code == CL_SUCCESS {
        quietly(|recorder| recorder.note_writes_of(call.kernel));
    }
    code
}

fn record(call: &Enqueue, begun: &Begun) -> cl_int {
    // A queue that is out of order must not let the kernel overtake the reads.
    let mut awaited = call.awaited.to_vec();
    if !begun.has_inputs {
        awaited.extend(&begun.inputs.events);
    }
    let mut own_event = null_mut();
    let event = if call.event.is_null() {
        &raw mut own_event
    } else {
        call.event
    };
    let code = call.enqueue(&awaited, event);
    if code != CL_SUCCESS {
        quietly(|recorder| recorder.give_up(begun.id, &begun.candidate, Loss::Refused(code)));
        return code;
    }
    // SAFETY: the driver has just put the event there.
    quietly(|recorder| recorder.finish(call, begun, unsafe { *event }));
    if !own_event.is_null() {
        snapshot::release(call.driver, own_event);
    }
    code
}

impl Enqueue<'_> {
    fn turn_after<'a>(&self, awaited: &'a [cl_event]) -> Turn<'a> {
        let (driver, queue) = (self.driver, self.queue);
        Turn {
            driver,
            queue,
            awaited,
        }
    }

    fn enqueue(&self, awaited: &[cl_event], event: *mut cl_event) -> cl_int {
        let or_null = |size: &[usize]| {
            if size.is_empty() {
                null()
            } else {
                size.as_ptr()
            }
        };
        let [offset, global, local] = [self.offset, self.global, self.local].map(or_null);
        let (count, awaited) = self.turn_after(awaited).wait_list();
        let (queue, kernel, dimensions) = (self.queue, self.kernel, self.global.len() as cl_uint);
        let table = self.driver.0;
        // SAFETY: these are the application's own arguments, and live events.
        let code = unsafe {
            match self.is_task {
                true => table
                    .clEnqueueTask
                    .map(|enqueue| enqueue(queue, kernel, count, awaited, event)),
                false => table.clEnqueueNDRangeKernel.map(|enqueue| {
                    enqueue(
                        queue, kernel, dimensions, offset, global, local, count, awaited, event,
                    )
                }),
            }
        };
        code.unwrap_or(CL_INVALID_OPERATION)
    }

    fn range(&self) -> Range {
        let is_given = |size: &Vec<usize>| size.iter().any(|&it| it > 0);
        Range {
            global: self.global.into(),
            local: Some(self.local.into()).filter(is_given),
            offset: Some(self.offset.into()).filter(is_given),
        }
    }
}

impl Recorder {
    /// `None` unless the launch is to be recorded.
    fn begin(&'static self, call: &Enqueue) -> Option<Begun> {
        // No kernel runs on an empty range.
        if call.global.is_empty() || call.global.contains(&0) {
            return None;
        }
        let counted = self.count(call);
        if let Some(name) = counted.new_name {
            self.note(&Entry::Kernel(name));
        }
        let (candidate, id) = (counted.candidate?, new_id());
        let described = self.describe(call, &candidate, id);
        let (mut launch, memories) = described
            .map_err(|loss| self.give_up(id, &candidate, loss))
            .ok()?;
        let claim = Claim {
            id,
            kernel: candidate.kernel.clone(),
            program: candidate.program.digest,
            range: candidate.range_digest,
            bytes: memories.iter().map(|it| room_for(call.driver, it)).sum(),
        };
        if self.claim(claim).ok()? != Some(Admission::Granted) {
            return None;
        }
        let is_mere_room =
            |memory: &Memory| call.driver.flags(memory.handle) & MERE_ROOM == MERE_ROOM;
        let mere_rooms = Vec::from_iter(memories.iter().map(is_mere_room));
        let taker: Taker = Box::new(move |parts| {
            let inputs = launch.unset.iter_mut().zip(parts.iter().flatten());
            for ((unset, part), is_mere_room) in inputs.zip(mere_rooms) {
                // A command that no hook sees, such as an extension's, may have written there.
                unset.retain(|bytes| part[bytes.clone()].iter().all(|&byte| byte == 0));
                if is_mere_room {
                    *unset = Vec::from_iter(Some(0..part.len()));
                }
            }
            match self.stored(parts, "inputs") {
                Ok(inputs) => {
                    launch.inputs = inputs;
                    self.note(&Entry::Started(launch.into()));
                }
                Err(loss) => self.lose(id, &launch.kernel, loss),
            }
        });
        let mut inputs = Snapshot::take(call.turn_after(call.awaited), &memories, taker);
        Some(Begun {
            id,
            candidate,
            memories,
            has_inputs: inputs.wait(PATIENCE_BEFORE),
            inputs,
        })
    }

    fn finish(&'static self, call: &Enqueue, begun: &Begun, event: cl_event) {
        let id = begun.id;
        // The application may free its own memory as soon as the kernel has ended.
        let is_hosts = |it: &Memory| call.driver.flags(it.handle) & CL_MEM_USE_HOST_PTR != 0;
        if !begun.has_inputs && begun.memories.iter().any(is_hosts) {
            return self.give_up(id, &begun.candidate, Loss::HeldUp);
        }
        let taker: Taker = Box::new(move |parts| {
            let outputs = self.stored(parts, "outputs").map_err(|loss| loss.noted());
            self.note(&Entry::Ended { id, outputs });
        });
        let mut outputs = Snapshot::take(call.turn_after(&[event]), &begun.memories, taker);
        outputs.wait(if begun.has_inputs {
            PATIENCE_AFTER
        } else {
            Duration::ZERO
        });
    }

    /// The launch without its inputs, and the memory that holds those.
    fn describe(
        &self,
        call: &Enqueue,
        candidate: &Candidate,
        id: LaunchId,
    ) -> Result<(Launch, Vec<Memory>), Loss> {
        if self.may_be_gated(call) {
            return Err(Loss::Gated);
        }
        let (mut arguments, mut memories, mut unset) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..call.driver.parameter_count(call.kernel) {
            arguments.push(
                match candidate.arguments.get(index).unwrap_or(&Value::Unset) {
                    Value::Unset => return Err(Loss::UnsetArgument(index)),
                    Value::SharedMemory => return Err(Loss::SharedMemory(index)),
                    Value::Size(bytes) => Argument::Size(*bytes),
                    Value::Bytes(bytes) => {
                        let mut object = None;
                        if let Some((handle, kind)) = self.objects.named_by(bytes) {
                            let object = *object.insert(call.driver.describe(handle, &kind));
                            if let Kind::Memory(contents) = kind {
                                require_cleared(call.driver, handle, &contents, index)?;
                                unset.push(unset_of(&object, &contents));
                                memories.push(Memory { handle, object });
                            }
                        }
                        let bytes = bytes.to_vec();
                        Argument::Bytes { bytes, object }
                    }
                },
            );
        }
        let launch = Launch {
            id,
            kernel: candidate.kernel.clone(),
            number: candidate.number,
            device: call.driver.device_text(call.queue, CL_DEVICE_NAME),
            driver_version: call.driver.device_text(call.queue, CL_DRIVER_VERSION),
            program: candidate.program.program.clone()?,
            range: call.range(),
            arguments,
            inputs: Vec::new(),
            unset,
        };
        Ok((launch, memories))
    }

    fn stored(
        &self,
        parts: Result<Vec<Vec<u8>>, cl_int>,
        data: &'static str,
    ) -> Result<Vec<Blob>, Loss> {
        let parts = parts.map_err(|code| Loss::UnreadData { data, code })?;
        let store = |part: &Vec<u8>| self.spool.store(part).map_err(Arc::new);
        let blobs: Result<_, _> = parts.iter().map(store).collect();
        blobs.map_err(|error| Loss::UnsavedData { data, error })
    }

    fn give_up(&self, id: LaunchId, candidate: &Candidate, loss: Loss) {
        self.lose(id, &candidate.kernel, loss);
        self.give_back(candidate);
    }

    fn lose(&self, id: LaunchId, kernel: &str, loss: Loss) {
        let (kernel, reason) = (kernel.into(), loss.noted());
        self.note(&Entry::Lost { id, kernel, reason });
    }
}

/// Refuses argument `index` if it may hold bytes that the application never gave to OpenCL.
fn require_cleared(
    driver: Driver,
    handle: cl_mem,
    contents: &Contents,
    index: usize,
) -> Result<(), Loss> {
    if driver.is_in_shared_memory(handle) {
        return Err(Loss::BufferInSharedMemory(index));
    }
    if contents.has_leftovers() {
        return Err(Loss::Uncleared(index));
    }
    Ok(())
}

/// An image is set either whole or not at all, since its rows need not lie as they are read.
fn unset_of(object: &Object, contents: &Contents) -> Vec<Bytes> {
    let length = object.bytes().unwrap_or(0);
    let mut unset = contents.unset(length);
    if matches!(object, Object::Image(_)) {
        unset.retain(|bytes| bytes.len() == length);
    }
    unset
}

/// What a kernel may write is stored twice.
fn room_for(driver: Driver, memory: &Memory) -> u64 {
    let bytes = memory.object.bytes().unwrap_or(0) as u64;
    match driver.flags(memory.handle) & CL_MEM_READ_ONLY {
        0 => 2 * bytes,
        _ => bytes,
    }
}
