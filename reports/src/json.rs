//! Writes and reads the JSON report.

use crate::{Device, Run};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

/// The version of the format that this release writes.
pub const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("line {line}, column {column}: this is no kernlit report: {reason}")]
    Malformed {
        line: usize,
        column: usize,
        reason: String,
    },
    #[error(
        "this report has format version {0}, but this kernlit reads only version {VERSION}; upgrade it"
    )]
    OtherVersion(u32),
}

impl From<serde_json::Error> for ReadError {
    fn from(error: serde_json::Error) -> Self {
        let text = error.to_string();
        let reason = text
            .rsplit_once(" at line ")
            .map_or(&*text, |(reason, _)| reason)
            .into();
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
    serde_json::to_writer_pretty(
        &mut sink,
        &Versioned {
            version: VERSION,
            body,
        },
    )?;
    sink.write_all(b"\n")
}

pub fn write(run: &Run, sink: impl Write) -> io::Result<()> {
    write_versioned(run, sink)
}

/// The same document without `results`.
pub fn write_devices(devices: &[Device], sink: impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Devices<'a> {
        devices: &'a [Device],
    }
    write_versioned(Devices { devices }, sink)
}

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
