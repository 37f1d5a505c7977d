//! Why a run has no device.
//!
//! Each message says what there is instead, or what to do about it.

use crate::common::sys::{HOW_TO_INSTALL_A_DRIVER, HOW_TO_INSTALL_OCLGRIND};
use crate::parent::error::Error;

/// A text that holds a list has one indented line for each device.
#[derive(Debug, thiserror::Error)]
pub enum NoDevice {
    #[error("there is no OpenCL device{}.\n{HOW_TO_INSTALL_A_DRIVER}", as_clauses(.0))]
    NoneAtAll(Vec<String>),
    #[error("Oclgrind is not installed, or cannot be loaded.\n{HOW_TO_INSTALL_OCLGRIND}")]
    NoOclgrind,
    #[error("no device matches `{text}`. There are:{known}")]
    NoMatch { text: String, known: String },
    #[error(
        "the device lists reject every device that was asked for:{0}\n\
         --ignore-device-lists uses it all the same"
    )]
    Rejected(String),
    #[error("no device could be scored:{0}")]
    NoScore(String),
    #[error("cannot use the device {name}: {reason}")]
    Unusable { name: String, reason: String },
}

fn as_clauses(notes: &[String]) -> String {
    notes.iter().map(|note| format!("; {note}")).collect()
}

impl From<NoDevice> for Error {
    fn from(cause: NoDevice) -> Self {
        Error::no_device(cause)
    }
}
