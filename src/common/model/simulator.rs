//! What the Oclgrind simulator looks for, and what it says of a case.
//!
//! The parent reads the report from what a worker printed.

use serde::{Deserialize, Serialize};

/// The checks that the simulator makes beside that of bounds, which it cannot do without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SimulatorChecks {
    pub races: bool,
    pub uninit: bool,
}

impl SimulatorChecks {
    pub const ALL: Self = SimulatorChecks {
        races: true,
        uninit: true,
    };
}

/// What the Oclgrind simulator found during one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SimulatorReport {
    /// The first line of the report that is most likely the cause.
    pub headline: String,
    /// The line of the kernel's source that this report names.
    pub line: Option<u32>,
    /// The file that holds that line, unless it is the test file.
    pub included_file: Option<String>,
    /// One report of each kind, in the simulator's words.
    pub reports: String,
}
