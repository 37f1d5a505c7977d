//! What a worker and its parent say to each other. Both are the same executable, so it needs no version.

use crate::common::model::{DeviceFacts, Inventory, Measurement, TestSource};
use crate::worker::execute::{
    BuildChoice, BuildReport, CaseOptions, Description, Outcome, Step, SweptSize,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::sync::Arc;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    ListDevices,
    Open(Arc<DeviceFacts>),
    /// Without `test`, it is the file of the last build.
    Build {
        test: Option<Arc<TestSource>>,
        choice: BuildChoice,
    },
    /// `case` is an index into the cases of the last build.
    SweepSizes {
        case: usize,
        options: CaseOptions,
    },
    Run {
        case: usize,
        size: Option<SweptSize>,
        options: CaseOptions,
    },
    Describe,
    Score,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Devices(Inventory),
    Opened,
    Built(Box<BuildReport>),
    Sizes(Vec<SweptSize>),
    Ran(Box<Outcome>),
    Described(Description),
    Scored(Measurement),
    Unable(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Step(Step),
    Reply { reply: Reply, peak_memory: u64 },
}

const LENGTH_BYTES: usize = 8;

pub fn send(mut link: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame =
        postcard::to_extend(message, vec![0; LENGTH_BYTES]).map_err(io::Error::other)?;
    let length = (frame.len() - LENGTH_BYTES) as u64;
    frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    link.write_all(&frame)
}

/// Bytes that have arrived, and may not yet be a whole message.
#[derive(Default)]
pub struct Inbox(Vec<u8>);

impl Inbox {
    /// Reads once, and says whether the other side is still there.
    pub fn fill(&mut self, mut link: impl io::Read) -> bool {
        let mut chunk = [0; 1 << 15];
        match link.read(&mut chunk) {
            Ok(length) => {
                self.0.extend_from_slice(&chunk[..length]);
                length > 0
            }
            Err(error) => error.kind() == io::ErrorKind::Interrupted,
        }
    }

    pub fn take<T: DeserializeOwned>(&mut self) -> Option<postcard::Result<T>> {
        let (length, rest) = self.0.split_first_chunk::<LENGTH_BYTES>()?;
        let body = rest.get(..usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
        let message = postcard::from_bytes(body);
        self.0 = rest[body.len()..].to_vec();
        Some(message)
    }
}
