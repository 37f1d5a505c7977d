//! Finds sizes and arguments at which a kernel is clean and does the most of its work.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device. It *rehearses* each candidate on the host, where a wrong one can do no harm and costs no
//! build. A rehearsal is only as exact as a search needs, so a device must confirm each plan.
//!
//! ```
//! use clc::{Answers, Program};
//! use kernlit_planner::{Argument, Conditions, plan};
//!
//! let source = "kernel void sum(global const float *in, global float *out, int n) {
//!     float sum = 0;
//!     for (int b = 0; b < n / 64; b++) sum += in[b * 64];
//!     *out = sum;
//! }";
//! let found = clc::parse(&Program::new("a.cl", source), &Answers::default(), |unit| {
//!     plan(unit, "sum", &Conditions::default(), &|| false)
//! })??;
//! let Argument::Value(n) = &found.plans[0].arguments[2] else { panic!() };
//! assert!(n[0].text.parse::<i32>()? >= 128);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod data;
mod knobs;
mod layout;
mod plans;
mod rehearsal;
mod search;

pub use data::Data;
pub use plans::{Argument, Element, Memory, Number, Plan, Struct};
pub use rehearsal::{FaultKind, Unsupported};

use clc::tree::Unit;

/// What a plan must keep to.
#[derive(Clone, Default)]
pub struct Conditions {
    /// The kernel's `reqd_work_group_size`.
    pub required_group: Option<[u64; 3]>,
    /// The most work-items in a group, if that is known.
    pub largest_group: Option<u64>,
    /// Plans that a device has refused. The search takes another way, and avoids their groups.
    pub refused: Vec<Plan>,
}

/// What a search has come to.
pub struct Found {
    /// Each after the first reaches code that those before it do not. There is at least one.
    pub plans: Vec<Plan>,
    /// All that is wrong with the only plan, if no candidate was clean.
    pub faults: Vec<FaultKind>,
}

/// Searches for the kernel with this name. The same source always gives the same plans, unless
/// `must_stop` ends the search early.
pub fn plan(
    unit: &Unit,
    kernel: &str,
    conditions: &Conditions,
    must_stop: &dyn Fn() -> bool,
) -> Result<Found, Unsupported> {
    let subject = rehearsal::Subject::new(unit, kernel)?;
    search::search(&subject, conditions, must_stop)
}
