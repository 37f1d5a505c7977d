//! Asks the drivers which devices there are, and what each can do.
//!
//! A platform that fails becomes a note, and hides no other platform's devices.

use super::{Answer, DriverError, Result, named};
use crate::common::model::{Address, DeviceFacts, DeviceKind, ImageLimits, Inventory};
use kernlit_parser::{Scalar, Version};
use opencl3::device::*;
use opencl3::error_codes::{
    CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED,
};
use opencl3::platform::platform::*;
use std::ffi::c_void;

pub fn list_devices() -> Inventory {
    let mut inventory = Inventory::default();
    let platforms = named("clGetPlatformIDs", get_platform_ids()).unwrap_or_else(|error| {
        inventory.notes.push(match error.code {
            DLOPEN_RUNTIME_LOAD_FAILED => "the OpenCL loader library is not installed".into(),
            CL_PLATFORM_NOT_FOUND_KHR => "the OpenCL loader finds no driver".into(),
            _ => error.to_string(),
        });
        Vec::new()
    });
    for (platform_index, &platform) in platforms.iter().enumerate() {
        let name = Answer::of(get_platform_data(platform, CL_PLATFORM_NAME)).text();
        let devices = match devices_of(platform) {
            Ok(devices) => devices,
            Err(error) => {
                let note = format!("the platform {name} cannot list its devices: {error}");
                inventory.notes.push(note);
                continue;
            }
        };
        if devices.is_empty() {
            let note = format!("the platform {name} has no devices");
            inventory.notes.push(note);
        }
        for (device_index, &device) in devices.iter().enumerate() {
            let address = Address {
                platform: platform_index,
                device: device_index,
            };
            inventory.devices.push(facts(platform, device, address));
        }
    }
    inventory
}

fn devices_of(platform: *mut c_void) -> Result<Vec<*mut c_void>> {
    let devices = get_device_ids(platform, CL_DEVICE_TYPE_ALL);
    named("clGetDeviceIDs", devices)
}

/// The device that another worker listed as `wanted`.
pub(super) fn find(wanted: &DeviceFacts) -> Result<*mut c_void> {
    let gone = DriverError {
        call: "clGetDeviceIDs",
        code: CL_DEVICE_NOT_FOUND,
    };
    let platforms = named("clGetPlatformIDs", get_platform_ids())?;
    let devices = devices_of(*platforms.get(wanted.address.platform).ok_or(gone)?)?;
    let device = *devices.get(wanted.address.device).ok_or(gone)?;
    let name = Answer::of(get_device_data(device, CL_DEVICE_NAME)).text();
    (name == wanted.name).then_some(device).ok_or(gone)
}

fn facts(platform: *mut c_void, device: *mut c_void, address: Address) -> DeviceFacts {
    let of_platform = |name| Answer::of(get_platform_data(platform, name)).text();
    let ask = |name| Answer::of(get_device_data(device, name));
    let words = |text: String| text.split_whitespace().map(String::from).collect();
    let version_in = |name| {
        ask(name)
            .text()
            .split_whitespace()
            .find_map(|word| Version::parse(word.get(..3)?))
    };
    let version = version_in(CL_DEVICE_VERSION).unwrap_or(Version(10));
    // Some older devices answer the queries of 3.0, but do not stand by the answers.
    let ask_from = |first, name| {
        if version >= Version(first) {
            ask(name)
        } else {
            Answer(Vec::new())
        }
    };
    let languages = ask_from(30, CL_DEVICE_OPENCL_C_ALL_VERSIONS);
    DeviceFacts {
        address,
        name: ask(CL_DEVICE_NAME).text(),
        platform: of_platform(CL_PLATFORM_NAME),
        vendor: of_platform(CL_PLATFORM_VENDOR),
        driver_version: ask(CL_DRIVER_VERSION).text(),
        kind: kind_of(ask(CL_DEVICE_TYPE).number()),
        version,
        is_embedded: ask(CL_DEVICE_PROFILE).text().starts_with("EMBEDDED"),
        language: version_in(CL_DEVICE_OPENCL_C_VERSION).unwrap_or(Version(10)),
        all_languages: entries(&languages).map(version_of).collect(),
        features: entries(&ask_from(30, CL_DEVICE_OPENCL_C_FEATURES))
            .map(|entry| Answer(entry[4..].into()).text())
            .collect(),
        extensions: words(ask(CL_DEVICE_EXTENSIONS).text()),
        platform_extensions: words(of_platform(CL_PLATFORM_EXTENSIONS)),
        compute_units: ask(CL_DEVICE_MAX_COMPUTE_UNITS).number() as u32,
        max_group_size: ask(CL_DEVICE_MAX_WORK_GROUP_SIZE).number(),
        max_item_sizes: ask(CL_DEVICE_MAX_WORK_ITEM_SIZES)
            .sizes()
            .map(|size| size.max(1)),
        local_memory: ask(CL_DEVICE_LOCAL_MEM_SIZE).number(),
        global_memory: ask(CL_DEVICE_GLOBAL_MEM_SIZE).number(),
        max_allocation: ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE).number(),
        constant_memory: ask(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE).number(),
        constant_arguments: ask(CL_DEVICE_MAX_CONSTANT_ARGS).number(),
        address_bits: ask(CL_DEVICE_ADDRESS_BITS).number() as u32,
        // The driver gives it in bits.
        base_alignment: ask(CL_DEVICE_MEM_BASE_ADDR_ALIGN).number() / 8,
        images: (ask(CL_DEVICE_IMAGE_SUPPORT).number() != 0).then(|| ImageLimits {
            plane: [CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT]
                .map(|name| ask(name).number()),
            volume: [
                CL_DEVICE_IMAGE3D_MAX_WIDTH,
                CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                CL_DEVICE_IMAGE3D_MAX_DEPTH,
            ]
            .map(|name| ask(name).number()),
            layers: ask(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE).number(),
            of_buffer: ask(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE).number(),
            pitch_alignment: ask(CL_DEVICE_IMAGE_PITCH_ALIGNMENT).number(),
            start_alignment: ask(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT).number(),
        }),
        // OpenCL 2 requires them, and 3 makes them optional.
        non_uniform_groups: (20..30).contains(&version.0)
            || ask_from(30, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT).number() != 0,
        spirv: ask_from(21, CL_DEVICE_IL_VERSION).text().contains("SPIR-V"),
        denormals: types_with_denormals(device),
    }
}

fn types_with_denormals(device: *mut c_void) -> Vec<Scalar> {
    let mut types = Vec::new();
    for (scalar, name) in [
        (Scalar::Half, CL_DEVICE_HALF_FP_CONFIG),
        (Scalar::Float, CL_DEVICE_SINGLE_FP_CONFIG),
        (Scalar::Double, CL_DEVICE_DOUBLE_FP_CONFIG),
    ] {
        if Answer::of(get_device_data(device, name)).number() & CL_FP_DENORM != 0 {
            types.push(scalar);
        }
    }
    types
}

/// A simulator claims every type at once, and counts as a CPU.
fn kind_of(type_bits: u64) -> DeviceKind {
    if type_bits & CL_DEVICE_TYPE_CPU != 0 {
        DeviceKind::Cpu
    } else if type_bits & CL_DEVICE_TYPE_GPU != 0 {
        DeviceKind::Gpu
    } else {
        DeviceKind::Accelerator
    }
}

/// An array of `cl_name_version`, each of which has four bytes of version and 64 of name.
fn entries(answer: &Answer) -> impl Iterator<Item = &[u8; 68]> {
    answer.0.as_chunks().0.iter()
}

fn version_of(entry: &[u8; 68]) -> Version {
    let packed = Answer(entry[..4].into()).number();
    let (major, minor) = (packed >> 22, (packed >> 12) % 1024);
    Version((major * 10 + minor) as u8)
}
