//! One case at one point, with nothing left to work out.
//!
//! A *transcript* has no formula, no random data and no name that depends on a kernel. Tools write
//! a case from it in another form, such as a C program.

mod expected;
mod launch;
mod program;

pub use expected::{
    ConditionInC, ConditionInput, ExpectedValues, FunctionInC, Premise, Standard,
    TranscribedOutput, marks,
};
pub use launch::{
    ImageFormat, NamedCode, Passed, TranscribedArgument, TranscribedBuffer, TranscribedLaunch,
    TranscribedMemory, TranscribedOverlay, TranscribedSampler,
};
pub use program::{FlatProgram, Flattened, ProgramCode, TranscribedProgram};
pub use serde_bytes::ByteBuf as Bytes;

use kernlit_parser::{Scalar, Span};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Transcript {
    /// One for each set of build options that the launches need. There is at least one.
    pub programs: Vec<TranscribedProgram>,
    pub buffers: Vec<TranscribedBuffer>,
    /// In the order in which they run. A build test has none.
    pub stages: Vec<TranscribedStage>,
    /// For each type, the bits of its fill in each of the usual rounds.
    pub fills: Vec<(Scalar, Vec<u64>)>,
    /// The source of the kernel that fills local memory.
    pub local_filler: String,
    /// What a run of the case checks, and the transcript does not tell how to.
    pub omissions: Vec<Omission>,
}

/// A loop, or else one launch that is in none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedStage {
    pub is_loop: bool,
    /// A loop with `until` may have fewer than `most`, if they differ from each other. They then go
    /// as far as the loop ran on the device.
    pub iterations: Vec<TranscribedIteration>,
    /// The value of `times`, or else the most that `until` may take.
    pub most: u64,
    /// How many iterations run. It is `None` for a loop with `until`, if there was no device.
    pub count: Option<u64>,
    /// The indices of each two named buffers that change places between iterations.
    pub swaps: Vec<[usize; 2]>,
}

/// Iterations in a row that are all alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedIteration {
    pub repeats: u64,
    /// Their outputs and checks count only in the last iteration that runs.
    pub launches: Vec<TranscribedLaunch>,
    /// If not, the launches have no outputs and no checks.
    pub is_checked: bool,
    pub until: Option<ConditionInC>,
}

/// Something that a transcript leaves out. Each span is that of a line of the header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Omission {
    /// The expected values are `?`.
    Pending(Span),
    /// C has no form of this `check`.
    Condition(Span),
    /// Whether the kernel reads a write-only buffer that has data.
    WriteOnly(Span),
    /// The flag does not suit the image's parameter, so the case always fails.
    ImageFlag(Span),
    /// An image is made from bytes that the launch also reaches in another way.
    SharedOverlay(Span),
    /// A reference needs an instance of its own, since the program has variables.
    ReferenceWithVariables(Span),
    /// What is given or expected follows what an earlier launch leaves, and that varies.
    Unsteady,
}

impl Transcript {
    /// Each launch of each stage once, however often it runs.
    pub fn launches(&self) -> impl Iterator<Item = &TranscribedLaunch> {
        let iterations = self.stages.iter().flat_map(|stage| &stage.iterations);
        iterations.flat_map(|iteration| &iteration.launches)
    }

    /// The launches in the order in which they run, with no loop and no swap: each names the buffer
    /// that it really gets. It is `None` if that takes more than `limit`, or an unknown number.
    pub fn written_out(&self, limit: usize) -> Option<Vec<TranscribedLaunch>> {
        let mut places = Vec::from_iter(0..self.buffers.len());
        let mut all = Vec::new();
        for stage in &self.stages {
            let count = stage.count?;
            let each = (stage.iterations.iter()).flat_map(|it| (0..it.repeats).map(move |_| it));
            for (number, iteration) in (1..=count).zip(each) {
                for launch in &iteration.launches {
                    let mut launch = launch.with_buffers_at(&places);
                    if number < count {
                        (launch.outputs, launch.checks) = (Vec::new(), Vec::new());
                    }
                    all.push(launch);
                }
                if all.len() > limit {
                    return None;
                }
                for &[first, second] in stage.swaps.iter().filter(|_| number < count) {
                    places.swap(first, second);
                }
            }
        }
        Some(all)
    }
}
