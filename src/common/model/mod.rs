//! The plain data that the parent and its workers share, and the messages between them.
//!
//! Nothing here touches a device or starts a process.

mod device;
mod limits;
pub mod protocol;
mod requirements;
mod test_source;
pub mod workload;

pub use device::{Address, DeviceFacts, DeviceKind, ImageLimits, Inventory};
pub use limits::{
    GroupLimits, KernelLimits, Shape, check_allocation, check_image, check_local_memory,
    check_total_memory, items, shape_name,
};
pub use protocol::{Reply, Request};
pub use requirements::{Language, SkipReason, check_case, check_file};
pub use test_source::{Broken, Parsed, TestSource};
pub use workload::{Measurement, measure_device};
