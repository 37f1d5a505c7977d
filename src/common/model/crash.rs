//! Where a worker died, as far as its stack and its last words show.

use serde::{Deserialize, Serialize};
use std::fmt;

/// What is known of a death. It is empty if the worker left neither a stack nor a complaint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CrashSite {
    /// `None` if nothing shows it.
    pub owner: Option<CodeOwner>,
    /// From the frame in which it happened outwards. Those that only report a fault, such as the
    /// C library's `abort`, are left out.
    pub backtrace: Vec<Frame>,
    pub complaint: Option<Complaint>,
}

/// Whose code was running. That need not be who is at fault: a compiler can make wrong code from a
/// right kernel, and a kernel can damage the memory of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
pub enum CodeOwner {
    #[display("the code that was compiled from the kernel")]
    Kernel,
    /// Some drivers compile at a kernel's first launch.
    #[display("the driver's compiler")]
    Compiler,
    /// Any other library. It may be a compiler that has no names to know it by.
    #[display("the driver")]
    Driver,
    #[display("kernlit")]
    Kernlit,
}

/// One call on a stack. It is the same in each run, so it holds no address and no folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
pub enum Frame {
    #[display("the kernel's code")]
    Kernel,
    /// `library` is a file's name, here and below.
    #[display("{function} in {library}")]
    Named { library: String, function: String },
    #[display("{library}+{offset:#x}")]
    Unnamed { library: String, offset: u64 },
}

/// A failed assertion, or another line with which a library gives up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Complaint {
    /// Such as "Assertion `n > 0' failed".
    pub text: String,
    /// Such as `Region.cc:399`, if the line names its source.
    pub source_line: Option<String>,
}

/// It is equal for two crashes at the same place, also in other runs and with other kernels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CrashPlace {
    /// That of an assertion.
    SourceLine(String),
    /// The start of a complaint, before any name or number that a kernel could change.
    Complaint(String),
    /// All of a kernel's code is one place.
    Frame(Frame),
    Unknown,
}

impl CrashSite {
    pub fn place(&self) -> CrashPlace {
        let Some(Complaint { text, source_line }) = &self.complaint else {
            let frame = self.backtrace.first().cloned();
            return frame.map_or(CrashPlace::Unknown, CrashPlace::Frame);
        };
        if let Some(line) = source_line {
            return CrashPlace::SourceLine(line.clone());
        }
        let text = text.trim_start_matches("LLVM ERROR: ");
        let end = text.find(|c: char| c.is_ascii_digit() || ":'\"`%@".contains(c));
        CrashPlace::Complaint(text[..end.unwrap_or(text.len())].trim().into())
    }
}

/// It prints as what follows "the worker died while ...", which may be nothing.
impl fmt::Display for CrashSite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(owner) = self.owner {
            write!(f, ", in {owner}")?;
        }
        if let Some(frame) = self.backtrace.first().filter(|it| **it != Frame::Kernel) {
            write!(f, " ({frame})")?;
        }
        if let Some(Complaint { text, source_line }) = &self.complaint {
            write!(f, ": {text}")?;
            if let Some(line) = source_line {
                write!(f, " at {line}")?;
            }
        }
        Ok(())
    }
}
