//! One launch of a kernel, in three steps.
//!
//! ```text
//! resolve(launch, signature, limits, buffers so far, point) -> Resolved   no device
//! run(&Resolved, fills)                                     -> Observed
//! check(&Resolved, fills, Observed, earlier runs)           -> findings   no device
//! ```
//!
//! The steps share nothing but the values in `types`, and only `run` may import `opencl`.

pub mod check;
pub mod fills;
mod guards;
mod limits;
mod refusal;
pub mod resolve;
pub mod run;
#[cfg(test)]
mod tests;
pub mod types;
