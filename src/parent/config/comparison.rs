//! What one run of `kernlit compare` knows beyond the settings of any run.

use kernlit_parser::Tolerance;
use kernlit_reports::TestResult;
use std::collections::HashMap;
use std::path::PathBuf;

/// The other side runs first and saves its outputs. The side that is reported then expects them.
#[derive(Clone, Default)]
pub struct Comparison {
    /// Holds one file of outputs for each result.
    pub folder: PathBuf,
    /// How messages name the other side, such as "on cpu-haswell".
    pub other_side: String,
    pub tolerances: Vec<Tolerance>,
    /// The other side's results by their ids. It is empty until that side has run.
    pub results: HashMap<String, TestResult>,
}
