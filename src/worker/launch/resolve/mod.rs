//! Resolves a case's launches: it binds arguments to parameters, settles sizes and expands data.
//!
//! Nothing here runs on a device. What only a driver knows comes through [`ProgramFacts`], and
//! every reason to skip that the sizes show is found before anything is allocated.

mod ambiguity;
mod arguments;
mod binding;
mod built_in;
mod checks;
mod compared;
mod context;
mod expectation;
mod fit;
mod in_c;
mod input_survey;
mod inputs_read;
mod launch;
mod loops;
mod memo;
mod named;
mod other_side;
mod overlay;
mod plan;
mod portable;
mod random_inputs;
mod readable;
mod reference;
mod room;
mod scope;
mod shapes;
mod sizing;
mod structs;
mod varied;

pub use binding::parameter_for;
pub use built_in::{is_iteration, is_max_local};
pub use context::{CaseContext, FieldFacts, LocalArgument, ProgramFacts, ReadNamed};
pub use expectation::expectation_from;
pub use launch::find_kernel;
pub use plan::CasePlan;
pub use reference::{on_copies, reference_kernel, reference_launch};
pub use sizing::sweep_sizes;
pub use structs::TypeQuestions;
pub use varied::survey;
