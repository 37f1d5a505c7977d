//! What a worker and its parent say to each other.
//!
//! The parent asks, and the worker answers each request with one reply. Both are the same
//! executable, so the messages need no version.

use super::transcript::{Flattened, Transcript};
use super::workload::Measurement;
use super::{
    Binaries, CaseCounts, CodeOutline, Description, DeviceFacts, Expanded, Finding, Inspection,
    Instrumenting, Inventory, MutantLists, Outcome, Point, ProgramChoice, RandomInput, Space,
    SweptSize, TestSource, Warning,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::sync::Arc;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    ListDevices,
    /// Makes the context that all later requests use.
    Open {
        device: Arc<DeviceFacts>,
        /// Whether the parent shows the debug log.
        has_log: bool,
    },
    /// Without `test`, it is the file of the last build.
    Build {
        test: Option<Arc<TestSource>>,
        program: ProgramChoice,
        instrumenting: Instrumenting,
    },
    /// `case` is an index into the cases of the last build, here and below.
    SweepSizes {
        case: usize,
        point: Point,
    },
    /// Asks what the case's trials can be chosen from.
    Survey {
        case: usize,
        point: Point,
    },
    /// Asks for the case's `random` data at this point. Nothing is launched.
    RandomInputs {
        case: usize,
        point: Point,
    },
    Run {
        case: usize,
        point: Point,
    },
    /// Asks for the case's transcript. Only launches that it depends on are run.
    Transcribe {
        case: usize,
        point: Point,
    },
    /// Asks for the case's sizes, inputs and code at this point. Nothing is launched.
    Inspect {
        case: usize,
        point: Point,
    },
    /// The same of a worker without a device. A build test has no `case`.
    TranscribeAlone {
        test: Arc<TestSource>,
        case: Option<usize>,
        point: Point,
    },
    /// Runs the case once with counters. The first such request builds its programs with them.
    Count {
        case: usize,
        point: Point,
    },
    /// Takes this file in hand in place of the last build's, and builds nothing.
    Load(Arc<TestSource>),
    /// Lists the code of these programs of the file in hand.
    Outline(ProgramChoice),
    /// Asks for these programs of the file in hand, without their macros and includes.
    Flatten(ProgramChoice),
    /// Lists the mutants of the test in hand, and builds nothing of it.
    ListMutants(ProgramChoice),
    /// Lists the kernels of the last build.
    Describe,
    /// Asks for the source of the last build as its compiler sees it.
    Expand,
    /// Asks for what the driver has compiled the last build to.
    Binaries,
    /// Times the scoring workload.
    Score,
}

/// Each kind of reply converts into what it holds.
#[derive(Debug, Serialize, Deserialize, derive_more::TryInto)]
pub enum Reply {
    Devices(Inventory),
    /// It also answers [`Request::Load`].
    Opened,
    Built(Box<BuildReport>),
    Sizes(Vec<SweptSize>),
    Space(Space),
    RandomInputs(Vec<RandomInput>),
    /// It also answers any other question about a case that cannot run.
    Ran(Box<Outcome>),
    Transcribed(Transcript),
    Counted(CaseCounts),
    Inspected(Inspection),
    Outlined(CodeOutline),
    Described(Description),
    Mutants(MutantLists),
    Flattened(Flattened),
    Expanded(Expanded),
    Binaries(Binaries),
    Scored(Measurement),
    /// The request cannot be met, for this reason.
    Unable(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildReport {
    /// `None` if the build ended as the test expects.
    pub finding: Option<Finding>,
    pub log: String,
    /// It goes to every case of the program.
    pub warning: Option<Warning>,
    /// It is false if the source plainly has no `printf`.
    pub may_print: bool,
}

/// What a worker sends.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// It has moved on within a request. If it never answers, the parent can say where it was.
    Entered(Phase),
    /// A line for the debug log.
    Log(String),
    Reply {
        reply: Reply,
        peak_memory: u64,
    },
}

/// What a worker is doing. It prints as the end of "the worker died while ...".
#[derive(Clone, Debug, Serialize, Deserialize, derive_more::Display)]
pub enum Phase {
    #[display("listing devices")]
    Listing,
    #[display("opening the device")]
    Opening,
    #[display("building the program")]
    Building,
    /// The timeout starts afresh.
    #[display("building the instrumented program")]
    Instrumenting,
    #[display("asking the driver for the binary")]
    FetchingBinary,
    #[display("running the workload")]
    Scoring,
    #[display("preparing the arguments")]
    Preparing,
    /// The case runs again, as with another fill. Its timeout starts afresh.
    #[display("preparing the arguments")]
    NextRound,
    #[display("running the kernel `{kernel}`{}", if *is_first_round { "" } else { AGAIN })]
    Running {
        kernel: String,
        is_first_round: bool,
    },
    /// The kernel has just run well with the data that the test gives `parameter`.
    #[display(
        "running the kernel `{kernel}` again with other data in `{parameter}`, which is write-only \
         (CL_MEM_WRITE_ONLY); if it may read that, add `allow: flags({parameter})`"
    )]
    RunningOnOtherData { kernel: String, parameter: String },
    #[display("running the instrumented kernel `{_0}`")]
    RunningInstrumented(String),
    #[display("comparing the outputs")]
    Comparing,
}

const AGAIN: &str = " again, with other values in the memory that the test does not give";

impl Request {
    /// The phase in which a worker starts on this request.
    pub fn first_phase(&self) -> Phase {
        match self {
            Request::ListDevices => Phase::Listing,
            Request::Open { .. } => Phase::Opening,
            Request::Build { .. }
            | Request::ListMutants(_)
            | Request::Flatten(_)
            | Request::Describe
            | Request::Expand => Phase::Building,
            Request::Load(_) | Request::Outline(_) => Phase::Instrumenting,
            Request::SweepSizes { .. }
            | Request::Count { .. }
            | Request::Inspect { .. }
            | Request::Survey { .. }
            | Request::RandomInputs { .. }
            | Request::Transcribe { .. }
            | Request::TranscribeAlone { .. }
            | Request::Run { .. } => Phase::Preparing,
            Request::Binaries => Phase::FetchingBinary,
            Request::Score => Phase::Scoring,
        }
    }
}

/// Each message starts with its length, in this many bytes.
const LENGTH_BYTES: usize = 8;

/// The bytes that carry a message.
pub fn frame(message: &impl Serialize) -> postcard::Result<Vec<u8>> {
    let mut frame = postcard::to_extend(message, vec![0; LENGTH_BYTES])?;
    let length = (frame.len() - LENGTH_BYTES) as u64;
    frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    Ok(frame)
}

/// Sends a message in one write.
pub fn send(mut link: impl Write, message: &impl Serialize) -> io::Result<()> {
    link.write_all(&frame(message).map_err(io::Error::other)?)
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

    /// The next message, if all of it has arrived.
    pub fn take<T: DeserializeOwned>(&mut self) -> Option<postcard::Result<T>> {
        let (length, rest) = self.0.split_first_chunk::<LENGTH_BYTES>()?;
        let body = rest.get(..usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
        let message = postcard::from_bytes(body);
        self.0 = rest[body.len()..].to_vec();
        Some(message)
    }
}
