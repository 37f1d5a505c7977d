//! Writes and reads the JSON report.
//!
//! Each document states the version of its format, and reading checks that first. A report from a
//! newer release is thus refused as such, and not for some field that has changed.

use crate::{Device, Run};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

/// The version of the format that this release writes.
pub const VERSION: u32 = 1;

/// Why a text cannot be read as a report.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The text is not JSON, or it does not have the shape of a report.
    #[error("line {line}, column {column}: this is no kernlit report: {reason}")]
    Malformed {
        /// The line where reading stopped, counted from 1.
        line: usize,
        column: usize,
        reason: String,
    },
    /// The report has this version of the format, which is not [`VERSION`].
    #[error(
        "this report has format version {0}, \
         but this kernlit reads only version {VERSION}; upgrade it"
    )]
    OtherVersion(u32),
}

impl From<serde_json::Error> for ReadError {
    fn from(error: serde_json::Error) -> Self {
        let text = error.to_string();
        // serde_json ends its message with the place, which our own message already gives.
        let reason = match text.rsplit_once(" at line ") {
            Some((reason, _place)) => reason.to_owned(),
            None => text,
        };
        ReadError::Malformed {
            line: error.line(),
            column: error.column(),
            reason,
        }
    }
}

fn write_versioned(body: impl Serialize, mut sink: impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        body: T,
    }
    let document = Versioned {
        version: VERSION,
        body,
    };
    serde_json::to_writer_pretty(&mut sink, &document)?;
    sink.write_all(b"\n")
}

/// Writes the report of `run`.
pub fn write(run: &Run, sink: impl Write) -> io::Result<()> {
    write_versioned(run, sink)
}

/// Writes a document that has only the `version` and the `devices` of a report.
pub fn write_devices(devices: &[Device], sink: impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Devices<'a> {
        devices: &'a [Device],
    }
    write_versioned(Devices { devices }, sink)
}

/// Reads a report that [`write()`] wrote.
pub fn read(text: &str) -> Result<Run, ReadError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with a version")]
    struct Head {
        version: u32,
    }
    match serde_json::from_str::<Head>(text)?.version {
        VERSION => Ok(serde_json::from_str(text)?),
        other => Err(ReadError::OtherVersion(other)),
    }
}
