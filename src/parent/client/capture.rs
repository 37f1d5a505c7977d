//! Keeps what a worker prints.
//!
//! A kernel may print without end, so only the start is kept, and the rest is counted.

use crate::common::sys::{self, LoadedFrame};
use kernlit_reports::text;
use std::io::Read;

/// The most of one stream that is kept for one request. `expect_stdout` looks no further.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// The most of it that goes into a result.
const MAX_SHOWN_BYTES: usize = 16 << 10;
/// The most that one read takes.
pub const CHUNK_BYTES: usize = 1 << 16;

/// What came through one pipe.
#[derive(Debug, Default)]
pub struct Capture {
    kept: Vec<u8>,
    dropped: u64,
}

/// What a worker printed during one request.
#[derive(Debug, Default)]
pub struct Printed {
    pub stdout: Capture,
    pub stderr: Capture,
}

impl Capture {
    /// Reads once, and says whether anything came.
    pub fn fill(&mut self, mut pipe: impl Read) -> bool {
        let mut chunk = [0; CHUNK_BYTES];
        let length = pipe.read(&mut chunk).unwrap_or(0);
        let room = length.min(MAX_KEPT_BYTES - self.kept.len());
        self.kept.extend_from_slice(&chunk[..room]);
        self.dropped += (length - room) as u64;
        length > 0
    }

    /// Removes the stack that a crash has written, if one has.
    pub fn take_stack(&mut self) -> Vec<LoadedFrame> {
        sys::take_stack(&mut self.kept)
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.kept)
    }

    /// Short enough for a report.
    pub fn excerpt(&self) -> String {
        let mut excerpt = text::capped(self.text().trim_end(), MAX_SHOWN_BYTES).into_owned();
        if self.dropped > 0 {
            excerpt += &format!("\n[... and {} more bytes]", self.dropped);
        }
        excerpt
    }
}
