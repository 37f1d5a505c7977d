//! All that can differ between two runs of one case.
//!
//! A new way to run a case is a new way to choose points, not a flag that each step must look at.

use super::{MutantChoice, Redrawn, Shape, Slack, Trial};
use kernlit_parser::{
    Diagnostic, LocalSize, Sizes, Sweep, Tolerance, parse_global_size, parse_local_size,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ffi::OsString;
use std::str::FromStr;

/// A *point* fixes everything about one run of a case that its file leaves open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Point {
    /// Chooses the program. The other fields choose the run.
    pub program: ProgramChoice,
    pub sizes: SizeOverrides,
    /// The local size of the launches that are swept.
    pub swept: Option<SweptSize>,
    /// `None` unless this is one of the trials of a case that has `vary` or `trials`.
    pub trial: Option<Trial>,
    /// `None` unless this is a run with other inputs, of a case that is being probed.
    pub redrawn: Option<Redrawn>,
    /// `None` unless a program with mutants runs in place of the plain one.
    pub mutant: Option<MutantChoice>,
    pub guards: Guards,
    pub rounds: Rounds,
    pub expected: Expected,
    /// `None` unless floats get more room than the header gives them.
    pub slack: Option<Slack>,
    pub outputs: OutputUse,
    /// An empty folder for the last run's arrays. With it, no run follows a round that fails.
    pub dump: Option<OsString>,
    /// Whether the case fails if it needs more than OpenCL promises of every device.
    pub must_be_portable: bool,
    /// Whether the case ends where the sanitizer cannot check it, as one must that a tool made up.
    pub is_untrusted: bool,
    /// Whether the kernel is believed to have a fault, so that it must not run with any place unguarded.
    pub is_suspect: bool,
}

/// Which of a file's programs is meant. It is several if a case's launches differ in their options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProgramChoice {
    /// Which combination of the matrix values, from 0.
    pub variant: usize,
    /// Whether it is built as a later language version, for non-uniform groups or for a feature.
    pub later_language: bool,
    /// The index of the first case whose launches add the same build options, unless they add none.
    pub options_of_case: Option<usize>,
}

/// Where a run's expected values come from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, derive_more::IsVariant)]
pub enum Expected {
    /// The header, with its files, formulas, references and checks.
    #[default]
    Header,
    /// The same, but a file of expected values may be missing or may not fit.
    DraftHeader,
    /// The file in which another run has left its [`SavedOutputs`](super::SavedOutputs).
    Saved {
        file: OsString,
        /// These replace an output's own tolerances where they suit its type.
        tolerances: Vec<Tolerance>,
    },
    Nothing,
}

impl Expected {
    /// Whether the expectations and the checks in the header count.
    pub fn follows_header(&self) -> bool {
        matches!(self, Expected::Header | Expected::DraftHeader)
    }

    pub fn tolerances(&self) -> &[Tolerance] {
        match self {
            Expected::Saved { tolerances, .. } => tolerances,
            _ => &[],
        }
    }
}

/// What becomes of a run's outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OutputUse {
    /// They are compared with what is expected.
    #[default]
    Checked,
    /// They are compared, and proposed as what the header should expect.
    Proposed,
    /// They are compared with those of runs with other inputs, for the case's
    /// [`Weakness`](super::Weakness).
    Probed,
    /// They are written to this file, as [`SavedOutputs`](super::SavedOutputs).
    Saved(OsString),
    /// Only the instrumented programs run, and the header's `allow` hides nothing that they find.
    /// An outcome without findings is then no pass.
    OnlyWatched,
    /// The case is only held against the device's limits, so it cannot pass.
    NotMade,
}

/// How many rounds a case runs. A *round* is one run through its launches, with one fill in all
/// memory that the test did not give. Four give every type both of its ends, and zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Into)]
#[into(i64)]
#[serde(try_from = "i64", into = "i64")]
pub struct Rounds(u32);

impl Rounds {
    pub const ONE: Rounds = Rounds(1);
    const MOST: u32 = 1000;

    pub fn count(self) -> u32 {
        self.0
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the number of rounds is from 1 to {}", Rounds::MOST)]
pub struct BadRounds;

impl Default for Rounds {
    fn default() -> Self {
        Rounds(4)
    }
}

impl TryFrom<i64> for Rounds {
    type Error = BadRounds;

    fn try_from(count: i64) -> Result<Self, BadRounds> {
        match u32::try_from(count) {
            Ok(count @ 1..=Rounds::MOST) => Ok(Rounds(count)),
            _ => Err(BadRounds),
        }
    }
}

impl FromStr for Rounds {
    type Err = BadRounds;

    fn from_str(text: &str) -> Result<Self, BadRounds> {
        let count: i64 = text.trim().parse().map_err(|_| BadRounds)?;
        count.try_into()
    }
}

/// Whether each buffer lies between two *guards*: known bytes, which show a write out of bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guards {
    #[default]
    On,
    Off,
}

/// One local size of a sweep. Journals store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweptSize {
    /// `None` is the driver's choice.
    pub shape: Option<Shape>,
    /// Such as `16x4` or `NULL`.
    pub name: String,
}

/// The work sizes that the command line and the configuration put in place of the header's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SizeOverrides {
    pub local: Option<GivenSize<LocalSize>>,
    pub global: Option<GivenSize<Sizes>>,
    pub unset_local: UnsetLocalSize,
    /// The most work-items in a group, if the device is to be held to fewer than it takes.
    pub max_local: Option<u64>,
}

impl SizeOverrides {
    /// The local size of a launch whose header says `written`.
    pub fn local_size<'a>(&'a self, written: Option<&'a LocalSize>) -> Option<&'a LocalSize> {
        let unset = match self.unset_local {
            UnsetLocalSize::One => None,
            UnsetLocalSize::Sweep => Some(&LocalSize::Sweep(Sweep::All)),
        };
        let given = self.local.as_ref().map(|given| &given.size);
        given.or(written).or(unset)
    }
}

/// The local size of a launch that sets none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnsetLocalSize {
    #[default]
    One,
    Sweep,
}

/// A work size in the header's syntax that was given outside a header. It travels as its text.
#[derive(Clone, Debug)]
pub struct GivenSize<T> {
    pub text: String,
    pub size: T,
}

/// The mistake in a given size. It prints with its help.
#[derive(Debug, thiserror::Error)]
#[error("{}{}", .0.message, .0.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())]
pub struct BadSize(Diagnostic);

impl<T> GivenSize<T> {
    fn read(text: &str, parse: fn(&str) -> Result<T, Diagnostic>) -> Result<Self, BadSize> {
        let text = text.trim();
        let size = parse(text).map_err(BadSize)?;
        let text = text.into();
        Ok(GivenSize { text, size })
    }
}

impl FromStr for GivenSize<LocalSize> {
    type Err = BadSize;

    fn from_str(text: &str) -> Result<Self, BadSize> {
        GivenSize::read(text, parse_local_size)
    }
}

impl FromStr for GivenSize<Sizes> {
    type Err = BadSize;

    fn from_str(text: &str) -> Result<Self, BadSize> {
        GivenSize::read(text, parse_global_size)
    }
}

impl<T> Serialize for GivenSize<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for GivenSize<T>
where
    Self: FromStr<Err = BadSize>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}
