//! Reads a launch's buffers and images in the order of its queue, and never blocks in the driver.
//!
//! A driver may need the waiting thread itself to go on, as within a callback. So whoever waits for
//! a snapshot gives up in time, and the driver's callbacks then finish it.

use super::turn::{POLL, Turn, enqueue};
use super::{Driver, quietly};
use crate::ledger::Object;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

/// How long a process that is ending waits for snapshots that are still under way.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);
const ORIGIN: [usize; 3] = [0; 3];
/// With either flag, only a copy of a buffer can be read.
const UNREADABLE: cl_mem_flags = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY;

static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// One buffer or image.
pub struct Memory {
    pub handle: cl_mem,
    pub object: Object,
    pub flags: cl_mem_flags,
}

/// It gets the bytes of each memory, or else the driver's error code.
pub type Taker = Box<dyn FnOnce(Result<Vec<Vec<u8>>, cl_int>) + Send + Sync>;

/// Whoever lets go of this last hands the bytes over.
struct Arriving {
    parts: Vec<Vec<u8>>,
    error: AtomicI32,
    taker: Option<Taker>,
}

impl Drop for Arriving {
    fn drop(&mut self) {
        let bytes = match *self.error.get_mut() {
            CL_SUCCESS => Ok(std::mem::take(&mut self.parts)),
            code => Err(code),
        };
        if let Some(taker) = self.taker.take() {
            quietly(|_| taker(bytes));
        }
        UNDER_WAY.fetch_sub(1, SeqCst);
    }
}

pub struct Snapshot {
    driver: Driver,
    /// One for each read.
    pub events: Vec<cl_event>,
    /// Those, and the events that they wait for. Some drivers let a read succeed after the kernel
    /// before it has failed.
    awaited: Vec<cl_event>,
    arriving: Option<Arc<Arriving>>,
}

impl Snapshot {
    /// It is whole once the reads and all that they wait for have ended.
    pub fn take(turn: Turn, memories: &[Memory], taker: Taker) -> Self {
        UNDER_WAY.fetch_add(1, SeqCst);
        let mut arriving = Arriving {
            parts: Vec::new(),
            error: CL_SUCCESS.into(),
            taker: Some(taker),
        };
        let mut events = Vec::new();
        for memory in memories {
            match turn.read(memory, &mut arriving.parts) {
                Ok(event) => events.push(event),
                Err(code) => *arriving.error.get_mut() = code,
            }
        }
        turn.flush();
        Snapshot {
            driver: turn.driver,
            awaited: [&events, turn.awaited].concat(),
            events,
            arriving: Some(arriving.into()),
        }
    }

    /// Says whether all arrived within `patience`. If so, the taker has done its work. It must be
    /// called once, while the events of the turn are live.
    pub fn wait(&mut self, patience: Duration) -> bool {
        let start = Instant::now();
        let arriving = self.arriving.take().expect("it is called once");
        loop {
            let statuses = Vec::from_iter(self.awaited.iter().map(|&it| self.driver.status(it)));
            if statuses.iter().all(|&status| status <= CL_COMPLETE) {
                let failures = statuses.into_iter().filter(|&status| status < 0);
                failures.for_each(|code| arriving.error.store(code, SeqCst));
                return true;
            }
            if start.elapsed() >= patience {
                self.leave_to_callbacks(&arriving);
                return false;
            }
            std::thread::sleep(POLL);
        }
    }

    fn leave_to_callbacks(&self, arriving: &Arc<Arriving>) {
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| {
            // SAFETY: this library is never unloaded.
            unsafe { libc::atexit(wait_for_last_reads) };
        });
        for &event in &self.awaited {
            let share = Arc::into_raw(arriving.clone()).cast_mut().cast();
            if let Some(register) = self.driver.0.clSetEventCallback {
                // SAFETY: the event is live. If the driver refuses, the share is never given back,
                // so the bytes stay where a read may still write them.
                unsafe { register(event, CL_COMPLETE, Some(has_ended), share) };
            }
        }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        for &event in &self.events {
            self.driver.release_event(event);
        }
    }
}

unsafe extern "C" fn has_ended(_event: cl_event, status: cl_int, share: *mut c_void) {
    // SAFETY: the driver calls this once for each share that it was given.
    let arriving = unsafe { Arc::from_raw(share.cast::<Arriving>()) };
    if status < 0 {
        arriving.error.store(status, SeqCst);
    }
}

/// Lets the snapshots that are under way reach the spool before the process or its loader ends.
pub extern "C" fn wait_for_last_reads() {
    let start = Instant::now();
    while UNDER_WAY.load(SeqCst) > 0 && start.elapsed() < PATIENCE_AT_EXIT {
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Turn<'_> {
    /// Adds a part to `parts`, and has the driver fill it.
    fn read(self, memory: &Memory, parts: &mut Vec<Vec<u8>>) -> Result<cl_event, cl_int> {
        let (mut part, bytes) = (Vec::new(), memory.object.bytes().unwrap_or(0));
        part.try_reserve_exact(bytes)
            .map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
        part.resize(bytes, 0);
        let place = part.as_mut_ptr().cast();
        parts.push(part);
        if memory.flags & UNREADABLE != 0 {
            return self.read_a_copy(memory, bytes, place);
        }
        let (handle, origin) = (memory.handle, ORIGIN.as_ptr());
        // SAFETY: the memory is live, and the place has room for all of it until the read has
        // ended.
        unsafe {
            match &memory.object {
                Object::Image(image) => {
                    let extent = image.extent.as_ptr();
                    enqueue!(
                        self,
                        clEnqueueReadImage(handle, CL_FALSE, origin, extent, 0, 0, place)
                    )
                }
                _ => enqueue!(self, clEnqueueReadBuffer(handle, CL_FALSE, 0, bytes, place)),
            }
        }
    }

    fn read_a_copy(
        self,
        memory: &Memory,
        bytes: usize,
        place: *mut c_void,
    ) -> Result<cl_event, cl_int> {
        let (handle, origin, mut code) = (memory.handle, ORIGIN.as_ptr(), CL_INVALID_OPERATION);
        let create = self.driver.0.clCreateBuffer.ok_or(code)?;
        let release = self.driver.0.clReleaseMemObject.ok_or(code)?;
        let context = self.driver.context(self.queue);
        // SAFETY: as in `read`. The driver keeps the copy until the commands on it have ended.
        unsafe {
            let copy = create(context, CL_MEM_READ_WRITE, bytes, null_mut(), &mut code);
            if copy.is_null() {
                return Err(code);
            }
            let of_buffer = |from| enqueue!(self, clEnqueueCopyBuffer(from, copy, 0, 0, bytes));
            let copied = match &memory.object {
                Object::Image(image) => {
                    let extent = image.extent.as_ptr();
                    // PoCL 3 crashes when it copies such an image. Another driver may refuse the
                    // buffer, once the application has released it.
                    let is_row = image.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER;
                    let buffer = is_row.then(|| self.driver.buffer_of(handle)).flatten();
                    buffer.ok_or(code).and_then(of_buffer).or_else(|_| {
                        enqueue!(
                            self,
                            clEnqueueCopyImageToBuffer(handle, copy, origin, extent, 0)
                        )
                    })
                }
                _ => of_buffer(handle),
            };
            let read = copied.and_then(|copied| {
                let turn = self.after(std::slice::from_ref(&copied));
                let read = enqueue!(turn, clEnqueueReadBuffer(copy, CL_FALSE, 0, bytes, place));
                self.driver.release_event(copied);
                read
            });
            release(copy);
            read
        }
    }
}
