//! Why the value of an option is refused. Whoever reads the option adds its place.

use kernlit_parser::{MAX_TRIALS, WarningKind};

const SANITIZER_CHECKS: &str = "give true, false, or some of all, bounds, align, barriers, races, \
    uninit, arith, overflow, flags and portable";
const OCLGRIND_CHECKS: &str = "give true, false, or some of the checks bounds, races and uninit";

#[derive(Debug, thiserror::Error)]
pub enum BadValue {
    #[error("`{0}` is not a timeout; give a time above zero with its unit: 500ms, 10s, 2m")]
    Timeout(String),
    #[error("give a time of up to 365 days with its unit: 0s, 30s, 10m, 2h")]
    Allowance,
    #[error("a shard is K/N with K from 1 to N, such as 2/8")]
    Shard,
    #[error("give a percentage from 0 to 100")]
    Percentage,
    #[error("the number of trials is from 1 to {MAX_TRIALS}")]
    TrialCount,
    #[error("write a varied name and a whole number: n=65")]
    FixedValue,
    #[error("write the input's number from 1, its value and any exceptions: 1=0,11:91")]
    FixedData,
    #[error("drivers split build options at spaces; write /**/ in place of each")]
    SpaceInMacro,
    #[error("{0} needs a value")]
    UnfinishedOption(String),
    #[error("a macro is given as NAME or NAME=VALUE")]
    Macro,
    #[error("the folder's name is missing")]
    NoFolder,
    #[error("a folder whose name has both kinds of quote cannot stand in build options")]
    QuotesInFolder,
    #[error("unknown warning `{0}`; {advice}", advice = WarningKind::advice_for(.0))]
    UnknownWarning(String),
    #[error(
        "`{0}` is a check of the sanitizer, which only a test's header can accept; \
         to leave it out, list the others, as in --sanitize=bounds,align"
    )]
    CheckAsWarning(String),
    #[error("{0}")]
    NoListOfChecks(Checker),
    #[error("a check's name is missing; {0}")]
    UnnamedCheck(Checker),
    #[error("there is no check `{0}`; {SANITIZER_CHECKS}")]
    UnknownCheck(String),
    #[error("there is no check `{name}`; did you mean `{close}`?")]
    MisspeltCheck { name: String, close: &'static str },
    #[error("Oclgrind has no check `{0}`; {OCLGRIND_CHECKS}")]
    UnknownOclgrindCheck(String),
}

/// Whose checks an option lists. It prints as what such an option takes.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Checker {
    #[error("{SANITIZER_CHECKS}")]
    Sanitizer,
    #[error("{OCLGRIND_CHECKS}")]
    Oclgrind,
}
