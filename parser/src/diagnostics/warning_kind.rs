//! The kinds of warning, each with the name by which users accept it.
//!
//! Names stand in users' files, so a released name never changes. The kinds that only a run can
//! find are here too, because a header's `allow` key may name them.

use super::did_you_mean;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// What a warning is about.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum WarningKind {
    /// A case has no expectation, or one that anything would meet.
    ChecksNothing,
    /// A `#` that may be meant as text starts a comment, and so shortens an expectation.
    CommentInValue,
    /// The range of `random` holds only one value.
    ConstantRandom,
    /// The lines of a test stand outside the header.
    IgnoredHeader,
    /// A literal does not fit in its type.
    LiteralTooWide,
    /// A word that says how to compare stands after an input.
    NoEffect,
    /// A header describes a launch, but has no `[test]`.
    NothingRuns,
    /// Every launch of a case replaces one of the case's `arg_out` keys.
    ReplacedCheck,
    /// What looks like a key is read as a part of another key's value.
    SwallowedKey,
    /// What looks like one number with commas is read as several.
    ThousandsSeparator,
    /// The variants of a `matrix` key are all the same test.
    UnusedMatrix,
    /// A size or an offset is given for a dimension that the launch does not have.
    UnusedSize,
    /// A `repeat` list has more values than its buffer holds.
    UnusedValues,
    /// A formula uses a built-in name that one of the kernel's parameters has too.
    AmbiguousName,
    /// A kernel changed an argument that has no `arg_out`.
    InputChanged,
    /// A buffer is too large to have guards.
    NoGuards,
    /// The device cannot build the kernel that fills local memory.
    NoLocalFill,
    /// A program builds only as an earlier version of OpenCL C than the device's own.
    EarlierLanguage,
    /// A fault in a worker that had run other cases did not happen again in a fresh one.
    NotRepeated,
    /// A tolerance is so wide that an output of zeros would pass.
    ZerosWouldPass,
    /// A requirement names something that no device can have.
    AlwaysSkipped,
    /// The sanitizer has left something out.
    NotSanitized,
    /// A varied name is used nowhere, or all trials of a case are the same.
    NothingVaries,
    /// `assume` refuses nearly all of a case's points.
    MostlyRefused,
    /// The device cannot run nearly all of a case's points.
    MostlySkipped,
    /// `2^16` is written, which is an exclusive or.
    XorAsPower,
    /// The compiler has found undefined behaviour in the program.
    CompilerWarning,
    /// A kernel whose work-items cooperate has no `local_size`, so each is alone in its group.
    GroupsOfOne,
    /// No output of a case that is being blessed follows one of its `random` inputs.
    UnusedInput,
    /// Work-items race, but all of them store one value.
    SameValueRace,
}

impl WarningKind {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name that reports show and that `allow` takes, such as `checks-nothing`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Advice for a user who wrote `word`, which is not the name of any kind.
    pub fn advice_for(word: &str) -> String {
        let mut names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
        names.sort_unstable();
        match did_you_mean(word, names.iter().copied()) {
            Some(close) => format!("did you mean `{close}`?"),
            None => format!("use one of {}", names.join(", ")),
        }
    }
}
