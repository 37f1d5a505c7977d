//! Decides what runs, without touching a driver: selection, skips and work sizes.

mod limits;
mod requirements;
mod selection;
mod shapes;
mod sweep_clock;

pub use limits::{
    GroupLimits, KernelLimits, Shape, check_allocation, check_image, check_local_memory,
    check_total_memory, items, shape_name,
};
pub use requirements::{Language, SkipReason, check_case, check_file};
pub use selection::{Selection, ShardChoice};
pub use shapes::{largest_shape, sweep_shapes};
pub use sweep_clock::SweepClock;
