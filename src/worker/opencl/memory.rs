//! Buffers, images and samplers.
//!
//! None is made from a host pointer: see `quirks::nvidia`.

use super::{Context, Creation, Handle, Result};
use cl3::sampler::{create_sampler, release_sampler};
use kernlit_parser::{ImageKind, ImageSpec};
use opencl3::memory::*;
use opencl3::types::{cl_buffer_region, cl_image_desc, cl_image_format};
use std::ptr;

/// A buffer or an image.
pub struct MemoryObject {
    pub(super) handle: Handle,
    image: Option<ImageRegion>,
}

#[derive(Clone, Copy)]
struct ImageRegion {
    extent: [usize; 3],
    bytes: usize,
}

impl MemoryObject {
    fn new(call: &'static str, made: Creation, image: Option<ImageRegion>) -> Result<Self> {
        let handle = Handle::new(call, made, release_mem_object)?;
        Ok(MemoryObject { handle, image })
    }

    pub fn is_image(&self) -> bool {
        self.image.is_some()
    }

    /// The extent, if this is an image. The driver moves an image whole, so a transfer of any
    /// other size would overrun the host's bytes.
    pub(super) fn image_extent(&self, transfer_bytes: usize) -> Option<[usize; 3]> {
        self.image
            .inspect(|image| assert_eq!(image.bytes, transfer_bytes))
            .map(|image| image.extent)
    }
}

pub struct Sampler(pub(super) Handle);

fn image_type(kind: ImageKind) -> u32 {
    match kind {
        ImageKind::Line => CL_MEM_OBJECT_IMAGE1D,
        ImageKind::Plane => CL_MEM_OBJECT_IMAGE2D,
        ImageKind::Volume => CL_MEM_OBJECT_IMAGE3D,
        ImageKind::LineArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::PlaneArray => CL_MEM_OBJECT_IMAGE2D_ARRAY,
    }
}

impl Context {
    pub fn buffer(&self, bytes: usize) -> Result<MemoryObject> {
        // SAFETY: there is no host pointer.
        let made =
            unsafe { create_buffer(self.context.raw, CL_MEM_READ_WRITE, bytes, ptr::null_mut()) };
        MemoryObject::new("clCreateBuffer", made, None)
    }

    pub fn sub_buffer(
        &self,
        parent: &MemoryObject,
        origin: usize,
        size: usize,
    ) -> Result<MemoryObject> {
        let region = cl_buffer_region { origin, size };
        // SAFETY: the pointer is to a live region, as this type of sub-buffer wants.
        let made = unsafe {
            create_sub_buffer(
                parent.handle.raw,
                CL_MEM_READ_WRITE,
                CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const region).cast(),
            )
        };
        MemoryObject::new("clCreateSubBuffer", made, None)
    }

    fn image_flags(is_written: bool) -> u64 {
        if is_written {
            CL_MEM_READ_WRITE
        } else {
            CL_MEM_READ_ONLY
        }
    }

    pub fn supports_image(&self, spec: &ImageSpec, is_written: bool) -> bool {
        self.lists_format(spec, Self::image_flags(is_written))
    }

    /// `CL_MEM_READ_WRITE` lists only the formats that one kernel may write and another may read.
    pub fn supports_read_write_image(&self, spec: &ImageSpec) -> bool {
        self.lists_format(spec, CL_MEM_KERNEL_READ_AND_WRITE)
    }

    fn lists_format(&self, spec: &ImageSpec, flags: u64) -> bool {
        let formats = get_supported_image_formats(self.context.raw, flags, image_type(spec.kind));
        let wanted = (spec.order.code, spec.channel_type.code);
        formats
            .unwrap_or_default()
            .iter()
            .any(|format| (format.image_channel_order, format.image_channel_data_type) == wanted)
    }

    /// `extent` is along the kind's axes, filled up with ones.
    pub fn image(
        &self,
        spec: &ImageSpec,
        extent: [u64; 3],
        is_written: bool,
    ) -> Result<MemoryObject> {
        self.new_image(spec, extent, is_written, None)
    }

    /// An image whose pixels are the bytes of `buffer`, with rows that start `row_bytes` apart.
    pub fn image_over(
        &self,
        buffer: &MemoryObject,
        row_bytes: usize,
        spec: &ImageSpec,
        extent: [u64; 3],
        is_written: bool,
    ) -> Result<MemoryObject> {
        self.new_image(spec, extent, is_written, Some((buffer, row_bytes)))
    }

    fn new_image(
        &self,
        spec: &ImageSpec,
        extent: [u64; 3],
        is_written: bool,
        over: Option<(&MemoryObject, usize)>,
    ) -> Result<MemoryObject> {
        let (image_type, image_row_pitch) = match (over, spec.kind) {
            (Some(_), ImageKind::Line) => (CL_MEM_OBJECT_IMAGE1D_BUFFER, 0),
            (Some((_, row_bytes)), kind) => (image_type(kind), row_bytes),
            (None, kind) => (image_type(kind), 0),
        };
        let extent = extent.map(|size| size as usize);
        let along = |name| {
            let axis = spec.kind.axes().iter().position(|axis| *axis == name);
            axis.map_or(0, |axis| extent[axis])
        };
        let format = cl_image_format {
            image_channel_order: spec.order.code,
            image_channel_data_type: spec.channel_type.code,
        };
        let description = cl_image_desc {
            image_type,
            image_width: along("image_width"),
            image_height: along("image_height"),
            image_depth: along("image_depth"),
            image_array_size: along("image_array_size"),
            image_row_pitch,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: over.map_or(ptr::null_mut(), |(buffer, _)| buffer.handle.raw),
        };
        // SAFETY: both pointers are to live values, and there is no host pointer.
        let made = unsafe {
            create_image(
                self.context.raw,
                Self::image_flags(is_written),
                &format,
                &description,
                ptr::null_mut(),
            )
        };
        let bytes = extent.iter().product::<usize>() * spec.pixel_size();
        MemoryObject::new("clCreateImage", made, Some(ImageRegion { extent, bytes }))
    }

    pub fn sampler(&self, sampler: &kernlit_parser::Sampler) -> Result<Sampler> {
        let is_normalized = sampler.normalized_coords.into();
        let (addressing, filter) = (sampler.addressing_mode.code, sampler.filter_mode.code);
        #[allow(deprecated, reason = "its successor is missing from OpenCL 1.2")]
        let made = create_sampler(self.context.raw, is_normalized, addressing, filter);
        Handle::new("clCreateSampler", made, release_sampler).map(Sampler)
    }
}
