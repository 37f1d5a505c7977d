//! What a device is and can do, as plain data.
//!
//! A worker asks the driver once. Every decision about a device is then made from these facts.

use kernlit_parser::{Scalar, Version};
use kernlit_reports::Limits;
use serde::{Deserialize, Serialize};

/// Where a device stands in the loader's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub platform: usize,
    pub device: usize,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, derive_more::Display,
)]
pub enum DeviceKind {
    #[default]
    #[display("CPU")]
    Cpu,
    #[display("GPU")]
    Gpu,
    #[display("accelerator")]
    Accelerator,
}

/// The largest images, in pixels.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ImageLimits {
    pub plane: [u64; 2],
    pub volume: [u64; 3],
    pub layers: u64,
    /// The width of an `image1d_buffer_t`.
    pub of_buffer: u64,
    /// What the pitch of a 2-D image over a buffer must be a multiple of. It is 0 if the device
    /// makes no such image.
    pub pitch_alignment: u64,
    /// The same for its start.
    pub start_alignment: u64,
}

/// Sizes of memory are in bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceFacts {
    pub address: Address,
    pub name: String,
    pub platform: String,
    /// The platform's vendor.
    pub vendor: String,
    pub driver_version: String,
    pub kind: DeviceKind,
    pub version: Version,
    /// Whether it has only the embedded profile.
    pub is_embedded: bool,
    /// `CL_DEVICE_OPENCL_C_VERSION`.
    pub language: Version,
    /// Empty below OpenCL 3.0, as are `features`.
    pub all_languages: Vec<Version>,
    pub features: Vec<String>,
    pub extensions: Vec<String>,
    pub platform_extensions: Vec<String>,
    pub compute_units: u32,
    pub max_group_size: u64,
    pub max_item_sizes: [u64; 3],
    pub local_memory: u64,
    pub global_memory: u64,
    pub max_allocation: u64,
    /// The largest `constant` buffer.
    pub constant_memory: u64,
    /// The most `constant` parameters that a kernel may have.
    pub constant_arguments: u64,
    /// The width of the device's `size_t`.
    pub address_bits: u32,
    /// Where a sub-buffer may start.
    pub base_alignment: u64,
    /// `None` if the device has no images.
    pub images: Option<ImageLimits>,
    pub non_uniform_groups: bool,
    pub spirv: bool,
    /// The float types for which the device reports denormals.
    pub denormals: Vec<Scalar>,
}

/// What the drivers listed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    pub devices: Vec<DeviceFacts>,
    /// Why a driver or a platform has no device here.
    pub notes: Vec<String>,
    /// Registered drivers that the loader passed over in silence.
    pub unloaded: Vec<String>,
}

impl DeviceFacts {
    /// The facts that reports show.
    pub fn limits(&self) -> Limits {
        Limits {
            kind: self.kind.to_string(),
            opencl_version: self.version.to_string(),
            opencl_c_version: self.language.to_string(),
            compute_units: self.compute_units,
            max_work_group_size: self.max_group_size,
            max_work_item_sizes: self.max_item_sizes,
            local_memory: self.local_memory,
            global_memory: self.global_memory,
            max_allocation: self.max_allocation,
            images: self.images.is_some(),
            non_uniform_groups: self.non_uniform_groups,
            spirv: self.spirv,
        }
    }
}
