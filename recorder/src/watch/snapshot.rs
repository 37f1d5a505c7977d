//! Reads a launch's buffers and images in the order of its queue, and never blocks in the driver.
//!
//! A driver may need the waiting thread itself to go on, as within a callback. So whoever waits for
//! a snapshot gives up in time, and the driver's callbacks then finish it.

use super::{Driver, quietly};
use crate::ledger::Object;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

/// How long a process that is ending waits for snapshots that are still under way.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);
/// How often a wait looks at its events.
const POLL: Duration = Duration::from_micros(200);
/// With either flag, only a copy of a buffer can be read.
const UNREADABLE: cl_mem_flags = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY;

static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// One buffer or image.
pub struct Memory {
    pub handle: cl_mem,
    pub object: Object,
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

/// The queue and the events that the reads must wait for.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub driver: Driver,
    pub queue: cl_command_queue,
    pub awaited: &'a [cl_event],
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
        let driver = turn.driver;
        // SAFETY: the application has just given this queue to the driver.
        driver.0.clFlush.map(|flush| unsafe { flush(turn.queue) });
        Snapshot {
            driver,
            awaited: [&events, turn.awaited].concat(),
            events,
            arriving: Some(arriving.into()),
        }
    }

    /// Says whether all arrived within `patience`. If so, the taker has done its work. It must be
    /// called once, while the events of the turn are live.
    pub fn wait(&mut self, patience: Duration) -> bool {
        let (start, arriving) = (
            Instant::now(),
            self.arriving.take().expect("it is called once"),
        );
        loop {
            let statuses = Vec::from_iter(self.awaited.iter().map(|&it| self.driver.status(it)));
            if statuses.iter().all(|&it| it <= CL_COMPLETE) {
                let failures = statuses.into_iter().filter(|&it| it < 0);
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
            release(self.driver, event);
        }
    }
}

/// Whether all events end well within `patience`.
pub fn all_complete(driver: Driver, events: &[cl_event], patience: Duration) -> bool {
    let start = Instant::now();
    for &event in events {
        while driver.status(event) > CL_COMPLETE && start.elapsed() <= patience {
            std::thread::sleep(POLL);
        }
    }
    let mut statuses = events.iter().map(|&event| driver.status(event));
    statuses.all(|status| status == CL_COMPLETE)
}

/// The event must be the recorder's own.
pub fn release(driver: Driver, event: cl_event) {
    // SAFETY: the caller has one reference to it, and gives that up.
    driver
        .0
        .clReleaseEvent
        .map(|release| unsafe { release(event) });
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

/// Calls a function of the driver, and makes its error code a `Result`.
macro_rules! call {
    ($turn:expr, $name:ident($($argument:expr),*)) => {
        match $turn.driver.0.$name.map_or(CL_INVALID_OPERATION, |it| it($($argument),*)) {
            CL_SUCCESS => Ok(()),
            code => Err(code),
        }
    };
}

impl Turn<'_> {
    /// The two arguments that give a list of events.
    pub fn wait_list(&self) -> (cl_uint, *const cl_event) {
        match self.awaited {
            [] => (0, null()),
            events => (events.len() as cl_uint, events.as_ptr()),
        }
    }

    /// Adds a part to `parts`, and has the driver fill it.
    fn read(self, memory: &Memory, parts: &mut Vec<Vec<u8>>) -> Result<cl_event, cl_int> {
        let (mut part, bytes) = (Vec::new(), memory.object.bytes().unwrap_or(0));
        part.try_reserve_exact(bytes)
            .map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
        part.resize(bytes, 0);
        let place = part.as_mut_ptr().cast();
        parts.push(part);
        if self.driver.flags(memory.handle) & UNREADABLE != 0 {
            return self.read_a_copy(memory, bytes, place);
        }
        let (Turn { queue, .. }, (count, awaited)) = (self, self.wait_list());
        let (origin, handle, mut event) = ([0; 3], memory.handle, null_mut());
        // SAFETY: the memory is live, and the place has room for all of it until the read has
        // ended.
        unsafe {
            match &memory.object {
                Object::Image(image) => call!(
                    self,
                    clEnqueueReadImage(
                        queue,
                        handle,
                        CL_FALSE,
                        origin.as_ptr(),
                        image.extent.as_ptr(),
                        0,
                        0,
                        place,
                        count,
                        awaited,
                        &mut event
                    )
                )?,
                _ => call!(
                    self,
                    clEnqueueReadBuffer(
                        queue, handle, CL_FALSE, 0, bytes, place, count, awaited, &mut event
                    )
                )?,
            }
        }
        Ok(event)
    }

    fn read_a_copy(
        self,
        memory: &Memory,
        bytes: usize,
        place: *mut c_void,
    ) -> Result<cl_event, cl_int> {
        let (Turn { queue, driver, .. }, (count, awaited)) = (self, self.wait_list());
        let (origin, handle, mut code) = ([0; 3], memory.handle, CL_INVALID_OPERATION);
        let (mut copied, mut event) = (null_mut(), null_mut());
        // SAFETY: as in `read`. The driver keeps the copy until the commands on it have ended.
        unsafe {
            let create = driver.0.clCreateBuffer.ok_or(code)?;
            let copy = create(
                driver.context(queue),
                CL_MEM_READ_WRITE,
                bytes,
                null_mut(),
                &mut code,
            );
            if copy.is_null() {
                return Err(code);
            }
            let mut done = match &memory.object {
                Object::Image(image) => call!(
                    self,
                    clEnqueueCopyImageToBuffer(
                        queue,
                        handle,
                        copy,
                        origin.as_ptr(),
                        image.extent.as_ptr(),
                        0,
                        count,
                        awaited,
                        &mut copied
                    )
                ),
                _ => call!(
                    self,
                    clEnqueueCopyBuffer(
                        queue,
                        handle,
                        copy,
                        0,
                        0,
                        bytes,
                        count,
                        awaited,
                        &mut copied
                    )
                ),
            };
            if done.is_ok() {
                done = call!(
                    self,
                    clEnqueueReadBuffer(
                        queue, copy, CL_FALSE, 0, bytes, place, 1, &copied, &mut event
                    )
                );
                release(driver, copied);
            }
            let _ = call!(self, clReleaseMemObject(copy));
            done.map(|()| event)
        }
    }
}
