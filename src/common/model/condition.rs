//! Why the condition of a `check` or an `until` does not hold.

use kernlit_parser::Span;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnmetCondition {
    pub span: Span,
    /// The name and the value of each counter at which it was decided, the outermost first.
    pub counters: Vec<(String, i128)>,
    /// The first few values that it saw there.
    pub values: Vec<SeenValue>,
    /// `None` if it is plainly false.
    pub fault: Option<ConditionFault>,
}

/// Values are spelt as a header would have them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SeenValue {
    /// `place` is such as `final(v)[3]`.
    Read { place: String, value: String },
    /// The result of the part of the formula that stands at `span`.
    Computed { span: Span, value: String },
}

/// Why a condition is neither true nor false.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ConditionFault {
    /// It read this place, which was never written.
    Unwritten(String),
    /// It has no value, as when it divides by zero. The text says why.
    Undefined(String),
}
