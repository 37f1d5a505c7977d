//! Why a recorded launch gets no test.

use kernlit_parser::WriteError;
use std::io;

/// It prints as a clause about the launch. `parameter` is always a parameter's printed name.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("its files cannot be written: {0}")]
    Unwritable(#[from] io::Error),
    #[error("its data cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("a header cannot hold it: {0}")]
    Refused(#[from] WriteError),
    /// The parser has found this mistake in the test.
    #[error("a header cannot hold it: {0}")]
    Invalid(String),
    #[error("its program does not build again: {words}")]
    NoBuild { words: String },
    #[error("it has no buffer or image that it may write, so there is nothing to check")]
    NoOutput,
    #[error("it does not replay: {words}")]
    NoReplay { words: String },
    #[error("its replay gives other values than the application got: {words}")]
    Differs { words: String },
    #[error("all that it writes varies from run to run")]
    AllVaries,
    #[error("its program lacks it when it is built again")]
    NoKernel,
    #[error("its program has another kernel of that name when it is built again")]
    OtherKernel,
    #[error("{parameter} takes {what}, which kernlit cannot make")]
    CannotMake { parameter: String, what: String },
    #[error("{parameter} is an image of a kind or a format that a header cannot describe")]
    OddImage { parameter: String },
    #[error("{parameter} is a sampler that a header cannot describe")]
    OddSampler { parameter: String },
    #[error("{parameter} is a value that is too large for a header")]
    HugeValue { parameter: String },
    #[error(
        "{parameter} is an object that the application has released, or made through an \
         extension such as sharing with OpenGL"
    )]
    UnknownObject { parameter: String },
}

impl Obstacle {
    /// Whether it may be gone at another try on the same device.
    pub fn may_pass(&self) -> bool {
        use Obstacle::{NoBuild, NoReplay, Unreadable, Unwritable};
        matches!(
            self,
            Unwritable(_) | Unreadable(_) | NoBuild { .. } | NoReplay { .. }
        )
    }
}
