//! How a kernel can break the flag of a buffer or an image, as far as a plain run shows.

use super::{InputChange, Parameter};
use kernlit_parser::{MemoryFlag, Span};
use serde::{Deserialize, Serialize};

/// A kernel's use of an argument that is `read_only` or `write_only`, which that flag forbids.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrokenFlag {
    pub span: Span,
    pub kernel: String,
    pub parameter: Parameter,
    pub flag: MemoryFlag,
    pub breach: Breach,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Breach {
    Changed(InputChange),
    /// What the launch leaves in this element follows what the argument held before.
    Followed {
        by: String,
        element: usize,
    },
    /// It is an image, and the parameter has another access qualifier.
    Qualifier,
}
