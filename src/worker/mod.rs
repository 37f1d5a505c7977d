//! What runs in a *worker*: a child process that loads a driver, so that a crash or a hang costs
//! only one case.

mod child;
pub mod execute;
pub mod opencl;
pub mod values;

pub use child::serve;
