//! What a whole run is for.

use kernlit_parser::Tolerance;
use kernlit_reports::TestResult;
use std::collections::HashMap;
use std::path::PathBuf;

#[derive(Clone)]
pub enum Goal {
    Check,
    /// To check, and to propose the outputs as what the tests should expect.
    Bless,
    /// To see only which cases fit the device. No kernel is launched, so no case can pass.
    FindSkips,
    /// To be the other side of a comparison.
    Save(Comparing),
    /// To be the side of a comparison that is reported.
    Compare(Comparing),
}

impl Goal {
    pub fn is_blessing(&self) -> bool {
        matches!(self, Goal::Bless)
    }

    pub fn is_saving(&self) -> bool {
        matches!(self, Goal::Save(_))
    }

    pub fn comparison(&self) -> Option<&Comparing> {
        match self {
            Goal::Save(comparison) | Goal::Compare(comparison) => Some(comparison),
            Goal::Check | Goal::Bless | Goal::FindSkips => None,
        }
    }
}

/// The other side runs first and saves its outputs. The side that is reported then expects them.
#[derive(Clone, Default)]
pub struct Comparing {
    /// Holds one file of outputs for each result.
    pub folder: PathBuf,
    /// How messages name the other side, such as "on cpu-haswell".
    pub other_side: String,
    pub tolerances: Vec<Tolerance>,
    /// The other side's results by their ids. It is empty until that side has run.
    pub results: HashMap<String, TestResult>,
}
