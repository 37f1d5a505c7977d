//! A context with one device and one queue, and launches on it.
//!
//! The queue is in order, so a command may be queued behind another without waiting for it.

use super::{
    Answer, DriverError, Handle, Kernel, KernelArgument, NO_EVENTS, Result, devices, named,
};
use crate::common::model::{DeviceFacts, Range};
use opencl3::command_queue::*;
use opencl3::context::context::{create_context, release_context};
use opencl3::event::*;
use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

pub struct Context {
    pub(super) queue: Handle,
    pub(super) context: Handle,
    pub(super) device: *mut c_void,
}

/// A kernel that the driver has accepted.
pub struct Running(Handle);

impl Context {
    pub fn open(facts: &DeviceFacts) -> Result<Self> {
        let device = devices::find(facts)?;
        let made = create_context(&[device], ptr::null(), None, ptr::null_mut());
        let context = Handle::new("clCreateContext", made, release_context)?;
        // SAFETY: the context is live and holds the device.
        let made = unsafe { create_command_queue(context.raw, device, CL_QUEUE_PROFILING_ENABLE) };
        Ok(Context {
            queue: Handle::new("clCreateCommandQueue", made, release_command_queue)?,
            context,
            device,
        })
    }

    pub fn launch(&self, kernel: &Kernel, range: &Range) -> Result<Running> {
        let lists = [range.offset, Some(range.global), range.local];
        let lists = lists.map(|list| {
            list.map(|sizes| sizes.map(|size| usize::try_from(size).unwrap_or(usize::MAX)))
        });
        let [offset, global, local] = lists
            .each_ref()
            .map(|list| list.as_ref().map_or(ptr::null(), |sizes| sizes.as_ptr()));
        let (queue, kernel, count) = (self.queue.raw, kernel.handle.raw, range.dimensions as u32);
        // SAFETY: each list is null or has three entries. The kernel may do anything, which is why
        // this is a worker.
        let made = unsafe {
            enqueue_nd_range_kernel(queue, kernel, count, offset, global, local, 0, NO_EVENTS)
        };
        Handle::new("clEnqueueNDRangeKernel", made, release_event).map(Running)
    }

    /// Launches a kernel whose only argument is a new buffer of so many bytes, and gives those.
    pub fn output_of(&self, kernel: &Kernel, range: &Range, bytes: usize) -> Result<Vec<u8>> {
        let output = self.buffer(bytes)?;
        kernel.set(0, KernelArgument::Memory(&output))?;
        self.launch(kernel, range)?.wait()?;
        self.read(&output, 0, bytes)
    }
}

impl Handle {
    /// Waits for an event. The wait can miss a failure, so the event's status is read too.
    pub(super) fn wait(&self) -> Result<()> {
        let waited = named("clWaitForEvents", wait_for_events(&[self.raw]));
        let status = Answer::of(get_event_data(self.raw, CL_EVENT_COMMAND_EXECUTION_STATUS));
        let (call, code) = ("its event", status.number() as i32);
        if code < 0 {
            return Err(DriverError { call, code });
        }
        waited
    }
}

impl Running {
    pub fn is_over(&self) -> bool {
        let status = get_event_data(self.0.raw, CL_EVENT_COMMAND_EXECUTION_STATUS);
        Answer::of(status).number() as i32 <= CL_COMPLETE
    }

    /// Waits for the kernel, and says how long it ran.
    pub fn wait(self) -> Result<Duration> {
        self.0.wait()?;
        let event = self.0.raw;
        let moment = |name| Answer::of(get_event_profiling_data(event, name)).number();
        Ok(Duration::from_nanos(
            moment(CL_PROFILING_COMMAND_END).saturating_sub(moment(CL_PROFILING_COMMAND_START)),
        ))
    }
}
