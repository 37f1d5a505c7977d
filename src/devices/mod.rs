//! Which devices there are, which may be used, and which is fastest.

mod choose;
mod facts;
mod lists;
mod machine;
mod matcher;
mod score;
mod workload;

pub use choose::{Choice, NoDevice, choose};
pub use facts::{Address, DeviceFacts, DeviceKind, ImageLimits, Inventory};
pub use lists::DeviceLists;
pub use machine::{Device, Machine};
pub use matcher::Matcher;
pub use score::{score, slower_than_host};
pub use workload::{Measurement, measure_device};
