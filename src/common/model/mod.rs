//! The plain data that the parent and its workers share, and the messages between them.
//!
//! Nothing here touches a device or starts a process.

mod build_problem;
mod condition;
mod counting;
mod crash;
mod device;
mod fill;
mod finding;
mod flags;
mod inspection;
mod instrumenting;
mod mismatch;
mod mutants;
mod outcome;
mod point;
mod portability;
mod proposal;
pub mod protocol;
mod requirements;
mod saved;
mod shape;
mod signature;
mod simulator;
mod test_source;
pub mod transcript;
mod trial;
mod value;
mod warning;
mod weakness;
pub mod workload;

pub use build_problem::BuildProblem;
pub use condition::{ConditionFault, SeenValue, UnmetCondition};
pub use counting::{CaseCounts, CodeOutline, NotCounted};
pub use crash::{CodeOwner, Complaint, CrashPlace, CrashSite, Frame};
pub use device::{Address, DeviceFacts, DeviceKind, ImageLimits, Inventory};
pub use fill::{Fill, StrayRead, Unsteady, UnsteadyCause};
pub use finding::{
    DriverCall, DriverFailure, Finding, GuardDamage, InputChange, LineShortfall, Operation,
    Overrun, RefusalCause, SkipReason, WorkerFailure,
};
pub use flags::{Breach, BrokenFlag};
pub use inspection::{InputSurvey, Inspection, ProgramSurvey, SharedBuffer, Slack};
pub use instrumenting::{
    Expanded, Instrumenting, NotSanitized, PassChoice, SanitizerFault, SharedImage,
};
pub use mismatch::{
    Distance, Flushing, InputRead, InputsRead, Leftovers, Measure, Overwritten, PendingOutput,
    WrongValue, WrongValues,
};
pub use mutants::{
    LaunchClues, MutantChoice, MutantForm, MutantList, MutantLists, MutantProgram, ProgramFile,
    Reach,
};
pub use outcome::{CaseTimes, Health, Outcome, health_after};
pub use point::{
    Expected, GivenSize, Guards, OutputUse, Point, ProgramChoice, Rounds, SizeOverrides, SweptSize,
    UnsetLocalSize,
};
pub use portability::{DoubleUse, Excess, Unportable};
pub use proposal::{Change, Edit, Proposal};
pub use requirements::{Language, check_case, check_file};
pub use saved::{Binaries, SavedOutput, SavedOutputs};
pub use shape::{Range, Shape, divides, items, shape_name};
pub use signature::{
    Description, KernelLimits, Parameter, ParameterKind, Signature, StructValue, TypeFacts,
    without_tag,
};
pub use simulator::{SimulatorChecks, SimulatorReport};
pub use test_source::{Broken, Parsed, TestSource};
pub use trial::{
    Axis, AxisValues, Component, MAX_EXCEPTIONS, RandomInput, SimplifiedInput, Space, Trial,
    USUAL_REALS,
};
pub use value::Value;
pub use warning::{Cooperation, Warning};
pub use weakness::{ConstantOutput, Draw, Emptiness, InputLine, Redrawn, StrayWrite, Weakness};
