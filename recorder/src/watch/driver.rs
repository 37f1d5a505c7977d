//! The questions that the recorder puts to a driver.
//!
//! Each handle here is one that the application has just given to that driver, or still holds.

use super::Kind;
use crate::ledger::{Backing, Image, Object};
use opencl_sys::cl_icd::cl_icd_dispatch as Dispatch;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;

/// The shape of every `clGet...Info` that takes one object.
type Query =
    Option<unsafe extern "C" fn(*mut c_void, u32, usize, *mut c_void, *mut usize) -> cl_int>;

/// The functions below the hooks.
#[derive(Clone, Copy)]
pub struct Driver(pub &'static Dispatch);

/// It is empty if the driver does not answer.
fn bytes(query: Query, object: *mut c_void, name: u32) -> Vec<u8> {
    let ask = |answer: &mut [u8]| {
        let (mut size, room) = (0, answer.len());
        let place = if room == 0 {
            null_mut()
        } else {
            answer.as_mut_ptr().cast()
        };
        // SAFETY: the object is live, and the place has the room that is stated.
        let code = unsafe { query?(object, name, room, place, &mut size) };
        (code == CL_SUCCESS).then_some(size)
    };
    let mut answer = vec![0; ask(&mut []).unwrap_or(0)];
    if answer.is_empty() || ask(&mut answer).is_none() {
        answer.clear();
    }
    answer
}

/// A number, a set of flags or a handle. It is 0 if the driver does not answer.
fn number(query: Query, object: *mut c_void, name: u32) -> usize {
    let answer = bytes(query, object, name);
    match answer.len() {
        4 => answer.try_into().map_or(0, u32::from_ne_bytes) as usize,
        _ => answer.try_into().map_or(0, u64::from_ne_bytes) as usize,
    }
}

/// Without the NUL that ends it.
pub fn text(query: Query, object: *mut c_void, name: u32) -> Vec<u8> {
    let mut text = bytes(query, object, name);
    text.truncate(text.iter().position(|&it| it == 0).unwrap_or(text.len()));
    text
}

impl Driver {
    /// It is empty for a program that was not made from source.
    pub fn source(self, program: cl_program) -> Vec<u8> {
        text(self.0.clGetProgramInfo, program, CL_PROGRAM_SOURCE)
    }

    pub fn spirv(self, program: cl_program) -> Option<Vec<u8>> {
        Some(bytes(self.0.clGetProgramInfo, program, CL_PROGRAM_IL)).filter(|il| !il.is_empty())
    }

    pub fn binary_sizes(self, program: cl_program) -> Vec<usize> {
        let sizes = bytes(self.0.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
        let (words, _) = sizes.as_chunks();
        words.iter().copied().map(usize::from_ne_bytes).collect()
    }

    pub fn kernel_count(self, program: cl_program) -> usize {
        number(self.0.clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS)
    }

    pub fn kernel_name(self, kernel: cl_kernel) -> String {
        let name = text(self.0.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
        String::from_utf8_lossy(&name).into()
    }

    pub fn parameter_count(self, kernel: cl_kernel) -> usize {
        number(self.0.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)
    }

    pub fn context(self, queue: cl_command_queue) -> cl_context {
        number(self.0.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) as cl_context
    }

    /// The context's device, if it has just one and that is no CPU.
    pub fn only_gpu(self, context: cl_context) -> Option<cl_device_id> {
        let devices = bytes(self.0.clGetContextInfo, context, CL_CONTEXT_DEVICES);
        let device = usize::from_ne_bytes(devices.try_into().ok()?) as cl_device_id;
        let kind = number(self.0.clGetDeviceInfo, device, CL_DEVICE_TYPE) as cl_device_type;
        (kind & CL_DEVICE_TYPE_CPU == 0).then_some(device)
    }

    /// A text about the queue's device, such as `CL_DEVICE_NAME`.
    pub fn device_text(self, queue: cl_command_queue, name: cl_device_info) -> String {
        let device = number(self.0.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) as cl_device_id;
        if device.is_null() {
            return String::new();
        }
        let answer = text(self.0.clGetDeviceInfo, device, name);
        String::from_utf8_lossy(&answer).trim().into()
    }

    /// Whether a buffer lies in shared virtual memory, which the driver has made and not cleared.
    pub fn is_in_shared_memory(self, memory: cl_mem) -> bool {
        let query = self.0.clGetMemObjectInfo;
        self.flags(memory) & CL_MEM_USE_HOST_PTR != 0
            && bytes(query, memory, CL_MEM_USES_SVM_POINTER)
                .iter()
                .any(|&byte| byte != 0)
    }

    pub fn flags(self, memory: cl_mem) -> cl_mem_flags {
        number(self.0.clGetMemObjectInfo, memory, CL_MEM_FLAGS) as cl_mem_flags
    }

    /// `CL_COMPLETE`, an error code, or a positive number while the command has not ended.
    pub fn status(self, event: cl_event) -> cl_int {
        let answer = bytes(
            self.0.clGetEventInfo,
            event,
            CL_EVENT_COMMAND_EXECUTION_STATUS,
        );
        answer.try_into().map_or(CL_QUEUED, cl_int::from_ne_bytes)
    }

    /// `handle` is that of a sampler, a buffer or an image.
    pub fn describe(self, handle: *mut c_void, kind: &Kind) -> Object {
        let of_sampler = |name| number(self.0.clGetSamplerInfo, handle, name) as u32;
        if let Kind::Sampler = kind {
            return Object::Sampler {
                is_normalized: of_sampler(CL_SAMPLER_NORMALIZED_COORDS) != 0,
                addressing: of_sampler(CL_SAMPLER_ADDRESSING_MODE),
                filter: of_sampler(CL_SAMPLER_FILTER_MODE),
            };
        }
        let mut object = self.memory(handle);
        if let (Object::Image(image), Kind::Memory(contents)) = (&mut object, kind) {
            image.backing = contents.backing;
        }
        object
    }

    fn memory(self, handle: cl_mem) -> Object {
        let of_memory = |name| number(self.0.clGetMemObjectInfo, handle, name);
        match of_memory(CL_MEM_TYPE) as u32 {
            CL_MEM_OBJECT_BUFFER => Object::Buffer {
                whole: match of_memory(CL_MEM_ASSOCIATED_MEMOBJECT) {
                    0 => handle as usize,
                    whole => whole,
                },
                offset: of_memory(CL_MEM_OFFSET),
                bytes: of_memory(CL_MEM_SIZE),
            },
            kind => Object::Image(self.image(handle, kind)),
        }
    }

    /// The buffer that an image is made from.
    pub fn buffer_of(self, image: cl_mem) -> Option<cl_mem> {
        let buffer = number(self.0.clGetImageInfo, image, CL_IMAGE_BUFFER) as cl_mem;
        (!buffer.is_null()).then_some(buffer)
    }

    /// Where the new `image` lies and how many bytes it takes, if it is made from the buffer
    /// `source`. A `pitch` of 0 leaves no gaps.
    pub fn backing(self, image: cl_mem, source: cl_mem, pitch: usize) -> Option<(Backing, usize)> {
        let (Object::Buffer { whole, offset, .. }, Object::Image(image)) =
            (self.memory(source), self.memory(image))
        else {
            return None;
        };
        let row_bytes = match image.kind {
            CL_MEM_OBJECT_IMAGE2D if pitch > 0 => pitch,
            _ => image.pixel_bytes * image.extent[0],
        };
        let backing = Backing {
            whole,
            offset,
            row_bytes,
        };
        Some((backing, row_bytes * image.extent[1]))
    }

    fn image(self, handle: cl_mem, kind: u32) -> Image {
        let of_image = |name| number(self.0.clGetImageInfo, handle, name);
        let along = |name| of_image(name).max(1);
        let (second, third) = match kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => (CL_IMAGE_ARRAY_SIZE, CL_IMAGE_DEPTH),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => (CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE),
            _ => (CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH),
        };
        let format = bytes(self.0.clGetImageInfo, handle, CL_IMAGE_FORMAT);
        let (codes, _) = format.as_chunks();
        let code = |at: usize| codes.get(at).copied().map_or(0, u32::from_ne_bytes);
        Image {
            handle: handle as usize,
            kind,
            order: code(0),
            channel_type: code(1),
            pixel_bytes: of_image(CL_IMAGE_ELEMENT_SIZE),
            extent: [along(CL_IMAGE_WIDTH), along(second), along(third)],
            backing: None,
        }
    }
}
