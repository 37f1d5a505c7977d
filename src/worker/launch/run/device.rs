//! The device that a worker has open, and the small buffers that it keeps for reuse.
//!
//! A reused buffer is always written whole, guards included, so nothing of an earlier case shows.

use super::local::LocalFiller;
use crate::common::model::{DeviceFacts, DriverFailure};
use crate::worker::opencl::{self, Context, Kernel, MemoryObject};
use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

/// How many small buffers are kept.
const MAX_KEPT: usize = 64;

pub struct OpenDevice {
    pub context: Context,
    pub facts: DeviceFacts,
    /// Built when a kernel first uses local memory.
    pub(super) local_filler: OnceCell<Result<LocalFiller, DriverFailure>>,
    /// Built when the sanitizer first needs the driver's own choice of a local size.
    pub(super) group_size_kernel: OnceCell<opencl::Result<Kernel>>,
    /// The buffer that batches use, with its length. It only grows.
    row: RefCell<Option<(Rc<MemoryObject>, usize)>>,
    /// The most recently used comes first. On a GPU, making one costs more than running a case.
    small_buffers: RefCell<VecDeque<Rc<Allocation>>>,
}

/// A buffer or an image on the device.
pub(super) struct Allocation {
    pub object: MemoryObject,
    /// The larger buffer that it lies in, if it has guards.
    pub with_guards: Option<MemoryObject>,
    pub bytes: usize,
}

impl Allocation {
    /// One that has no larger buffer of its own.
    pub fn plain(object: MemoryObject, bytes: usize) -> Rc<Self> {
        Rc::new(Allocation {
            object,
            with_guards: None,
            bytes,
        })
    }
}

impl OpenDevice {
    pub fn new(context: Context, facts: DeviceFacts) -> Self {
        OpenDevice {
            context,
            facts,
            local_filler: OnceCell::new(),
            group_size_kernel: OnceCell::new(),
            row: RefCell::default(),
            small_buffers: RefCell::default(),
        }
    }

    /// Why launches that use local memory get no fill in it, if one has met that.
    pub fn local_fill_failure(&self) -> Option<&DriverFailure> {
        self.local_filler.get()?.as_ref().err()
    }

    /// A buffer of at least `length` bytes, for one batch at a time.
    pub(super) fn row(&self, length: usize) -> opencl::Result<Rc<MemoryObject>> {
        let mut kept = self.row.borrow_mut();
        if let Some((row, room)) = &*kept
            && *room >= length
        {
            return Ok(row.clone());
        }
        let room = length.next_power_of_two();
        let row = Rc::new(self.context.buffer(room)?);
        *kept = Some((row.clone(), room));
        Ok(row)
    }

    /// A new buffer with room for a guard on each side.
    pub(super) fn allocate(&self, bytes: usize, guard: usize) -> opencl::Result<Rc<Allocation>> {
        let whole = self.context.buffer(bytes + 2 * guard)?;
        Ok(Rc::new(Allocation {
            object: self.context.sub_buffer(&whole, guard, bytes)?,
            with_guards: Some(whole),
            bytes,
        }))
    }

    /// The same, but an earlier case's buffer if one of this size is free.
    pub(super) fn reuse(&self, bytes: usize, guard: usize) -> opencl::Result<Rc<Allocation>> {
        let mut kept = self.small_buffers.borrow_mut();
        let is_free = |kept: &Rc<Allocation>| kept.bytes == bytes && Rc::strong_count(kept) == 1;
        let allocation = match kept.iter().position(is_free).and_then(|at| kept.remove(at)) {
            Some(free) => free,
            None => self.allocate(bytes, guard)?,
        };
        kept.truncate(MAX_KEPT - 1);
        kept.push_front(allocation.clone());
        Ok(allocation)
    }
}
