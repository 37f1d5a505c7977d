//! The kinds of warning, each with the name by which users accept it.
//!
//! Names stand in users' files, so a released name never changes. The kinds that only a run can
//! find are here too, because a header's `allow` key may name them.

use super::did_you_mean;
use std::fmt;

/// Declares each kind once, so that none can lack a name or be missing from the list.
macro_rules! warning_kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)*) => {
        /// What a warning is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum WarningKind {
            $($(#[$doc])* #[serde(rename = $name)] $kind,)*
        }

        impl WarningKind {
            /// Every kind, in no particular order.
            pub const ALL: &[WarningKind] = &[$(WarningKind::$kind,)*];

            /// The name that reports show and that `allow` takes, such as `checks-nothing`.
            pub fn name(self) -> &'static str {
                match self {
                    $(WarningKind::$kind => $name,)*
                }
            }
        }
    };
}

warning_kinds! {
    /// A case has no expectation, or one that anything would meet.
    ChecksNothing = "checks-nothing",
    /// A `#` that may be meant as text starts a comment, and so shortens an expectation.
    CommentInValue = "comment-in-value",
    /// The range of `random` holds only one value.
    ConstantRandom = "constant-random",
    /// The lines of a test stand outside the header.
    IgnoredHeader = "ignored-header",
    /// A literal does not fit in its type.
    LiteralTooWide = "literal-too-wide",
    /// A word that says how to compare stands after an input.
    NoEffect = "no-effect",
    /// A header describes a launch, but has no `[test]`.
    NothingRuns = "nothing-runs",
    /// Every launch of a case replaces one of the case's `arg_out` keys.
    ReplacedCheck = "replaced-check",
    /// What looks like a key is read as a part of another key's value.
    SwallowedKey = "swallowed-key",
    /// What looks like one number with commas is read as several.
    ThousandsSeparator = "thousands-separator",
    /// The variants of a `matrix` key are all the same test.
    UnusedMatrix = "unused-matrix",
    /// A size or an offset is given for a dimension that the launch does not have.
    UnusedSize = "unused-size",
    /// A `repeat` list has more values than its buffer holds.
    UnusedValues = "unused-values",
    /// A formula uses a built-in name that one of the kernel's parameters has too.
    AmbiguousName = "ambiguous-name",
    /// A kernel changed an argument that has no `arg_out`.
    InputChanged = "input-changed",
    /// A buffer is too large to have guards.
    NoGuards = "no-guards",
    /// The device cannot build the kernel that fills local memory.
    NoLocalFill = "no-local-fill",
    /// A program builds only as an earlier version of OpenCL C than the device's own.
    EarlierLanguage = "earlier-language",
    /// A fault in a worker that had run other cases did not happen again in a fresh one.
    NotRepeated = "not-repeated",
    /// A tolerance is so wide that an output of zeros would pass.
    ZerosWouldPass = "zeros-would-pass",
    /// A requirement names something that no device can have.
    AlwaysSkipped = "always-skipped",
    /// The sanitizer has left something out.
    NotSanitized = "not-sanitized",
    /// A varied name is used nowhere, or all trials of a case are the same.
    NothingVaries = "nothing-varies",
    /// `assume` refuses nearly all of a case's points.
    MostlyRefused = "mostly-refused",
    /// The device cannot run nearly all of a case's points.
    MostlySkipped = "mostly-skipped",
    /// `2^16` is written, which is an exclusive or.
    XorAsPower = "xor-as-power",
    /// The compiler has found undefined behaviour in the program.
    CompilerWarning = "compiler-warning",
    /// A kernel whose work-items cooperate has no `local_size`, so each is alone in its group.
    GroupsOfOne = "groups-of-one",
}

impl WarningKind {
    /// The kind with this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut kinds = Self::ALL.iter().copied();
        kinds.find(|kind| kind.name().eq_ignore_ascii_case(name))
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

impl fmt::Display for WarningKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
