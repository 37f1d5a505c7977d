//! What the Oclgrind simulator says of a case.
//!
//! The parent reads this from what a worker printed.

use serde::{Deserialize, Serialize};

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
