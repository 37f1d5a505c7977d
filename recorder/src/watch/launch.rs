//! Records one launch: its inputs, then the launch itself, then its outputs.
//!
//! The inputs are on the disk before the kernel starts, unless its queue is long in coming to it.

use super::kernels::{Candidate, Value};
use super::snapshot::{Memory, Snapshot, Taker};
use super::{Kind, KnownContents, Recorder, Turn, new_id, quietly};
use crate::ledger::{Argument, Blob, Bytes, Entry, Launch, LaunchId, Object, Permission, Range};
use crate::loss::Loss;
use crate::quota::Claim;
use opencl_sys::*;
use std::ptr::null_mut;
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
    pub turn: Turn<'a>,
    pub kernel: cl_kernel,
    pub offset: &'a [usize],
    pub global: &'a [usize],
    pub local: &'a [usize],
    pub event: *mut cl_event,
}

/// A launch whose inputs are being read.
struct Begun {
    id: LaunchId,
    candidate: Candidate,
    memories: Vec<Memory>,
    inputs: Snapshot,
    has_inputs: bool,
}

/// Enqueues the launch, and gives the driver's answer. `enqueue` makes the application's call with
/// these last three arguments.
pub fn launch(
    call: &Enqueue,
    enqueue: impl Fn(cl_uint, *const cl_event, *mut cl_event) -> cl_int,
) -> cl_int {
    let enqueue = |turn: Turn, event| {
        let (count, awaited) = turn.wait_list();
        enqueue(count, awaited, event)
    };
    let code = match quietly(|recorder| recorder.begin(call)).flatten() {
        Some(begun) => record(call, &begun, enqueue),
        None => enqueue(call.turn, call.event),
    };
    if code == CL_SUCCESS {
        quietly(|recorder| recorder.note_writes_of(call.kernel));
    }
    code
}

fn record(
    call: &Enqueue,
    begun: &Begun,
    enqueue: impl Fn(Turn, *mut cl_event) -> cl_int,
) -> cl_int {
    // A queue that is out of order must not let the kernel overtake the reads.
    let mut awaited = call.turn.awaited.to_vec();
    if !begun.has_inputs {
        awaited.extend(&begun.inputs.events);
    }
    let mut own_event = null_mut();
    let event = if call.event.is_null() {
        &raw mut own_event
    } else {
        call.event
    };
    let code = enqueue(call.turn.after(&awaited), event);
    if code != CL_SUCCESS {
        quietly(|recorder| recorder.give_up(begun.id, &begun.candidate, Loss::Refused(code)));
        return code;
    }
    // SAFETY: the driver has just put the event there.
    quietly(|recorder| recorder.finish(call, begun, unsafe { *event }));
    if !own_event.is_null() {
        call.turn.driver.release_event(own_event);
    }
    code
}

impl Enqueue<'_> {
    fn range(&self) -> Range {
        let is_given = |size: &Vec<usize>| size.iter().any(|&number| number > 0);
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
            bytes: memories.iter().map(room_for).sum(),
        };
        if !self.claim(claim).ok()? {
            return None;
        }
        let is_mere_room = |memory: &Memory| memory.flags & MERE_ROOM == MERE_ROOM;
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
        let mut inputs = Snapshot::take(call.turn, &memories, taker);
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
        let is_hosts = |memory: &Memory| memory.flags & CL_MEM_USE_HOST_PTR != 0;
        if !begun.has_inputs && begun.memories.iter().any(is_hosts) {
            return self.give_up(id, &begun.candidate, Loss::HeldUp);
        }
        let taker: Taker = Box::new(move |parts| {
            let outputs = self.stored(parts, "outputs").map_err(|loss| loss.noted());
            self.note(&Entry::Ended { id, outputs });
        });
        let mut outputs = Snapshot::take(call.turn.after(&[event]), &begun.memories, taker);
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
        let Turn { driver, queue, .. } = call.turn;
        if self.may_be_gated(call.turn) {
            return Err(Loss::Gated);
        }
        let (mut arguments, mut memories, mut unset) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..driver.parameter_count(call.kernel) {
            let bytes = match candidate.arguments.get(index) {
                None | Some(Value::Unset) => return Err(Loss::UnsetArgument(index)),
                Some(Value::SharedMemory) => return Err(Loss::SharedMemory(index)),
                Some(Value::Size(size)) => {
                    arguments.push(Argument::Size(*size));
                    continue;
                }
                Some(Value::Bytes(bytes)) => bytes.clone(),
            };
            let mut object = None;
            if let Some((handle, kind)) = self.objects.named_by(&bytes) {
                let object = *object.insert(driver.describe(handle, &kind));
                if let Kind::Memory(contents) = kind {
                    // Either may hold bytes that the application never gave to OpenCL.
                    if driver.is_in_shared_memory(handle) {
                        return Err(Loss::BufferInSharedMemory(index));
                    }
                    if contents.has_leftovers() {
                        return Err(Loss::Uncleared(index));
                    }
                    unset.push(unset_of(&object, &contents));
                    let flags = driver.flags(handle);
                    memories.push(Memory {
                        handle,
                        object,
                        flags,
                    });
                }
            }
            arguments.push(Argument::Bytes { bytes, object });
        }
        let launch = Launch {
            id,
            kernel: candidate.kernel.clone(),
            number: candidate.number,
            device: driver.device_text(queue, CL_DEVICE_NAME),
            driver_version: driver.device_text(queue, CL_DRIVER_VERSION),
            program: candidate.program.program.clone()?,
            range: call.range(),
            arguments,
            inputs: Vec::new(),
            unset,
            permissions: memories.iter().map(permission_of).collect(),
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

/// Counted in the bytes that the spool has of the object.
fn unset_of(object: &Object, contents: &KnownContents) -> Vec<Bytes> {
    let length = object.bytes().unwrap_or(0);
    let Object::Image(image) = object else {
        return contents.unset(length);
    };
    let mut unset: Vec<Bytes> = Vec::new();
    if image.backing.is_none() {
        // It is set either whole or not at all, since its rows need not lie as they are read.
        unset = contents.unset(length);
        unset.retain(|bytes| bytes.len() == length);
        return unset;
    }
    for (number, row) in image.rows().enumerate() {
        let (start, length) = (number * row.len(), row.len());
        for gap in contents.part(row).unset(length) {
            match unset
                .last_mut()
                .filter(|last| last.end == start + gap.start)
            {
                Some(last) => last.end = start + gap.end,
                None => unset.push(start + gap.start..start + gap.end),
            }
        }
    }
    unset
}

fn permission_of(memory: &Memory) -> Permission {
    match memory.flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) {
        CL_MEM_READ_ONLY => Permission::ReadOnly,
        CL_MEM_WRITE_ONLY => Permission::WriteOnly,
        _ => Permission::ReadWrite,
    }
}

/// What a kernel may write is stored twice.
fn room_for(memory: &Memory) -> u64 {
    let bytes = memory.object.bytes().unwrap_or(0) as u64;
    match memory.flags & CL_MEM_READ_ONLY {
        0 => 2 * bytes,
        _ => bytes,
    }
}
