//! Child processes that load the drivers, so that a crash or a hang costs only one case.

mod capture;
mod child;
mod protocol;
mod supervisor;

pub use capture::Printed;
pub use child::serve;
pub use protocol::{Reply, Request};
pub use supervisor::{Fault, MAX_OUTSIDE_KILLS, StopFlag, Worker};
