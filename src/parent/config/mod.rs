//! Reads options from flags, the environment and `kernlit.toml`.

mod allowed;
mod bad_value;
mod build;
mod device_lists;
mod exploring;
mod file;
mod goal;
mod id_form;
mod id_pattern;
mod matcher;
mod named_ids;
mod options;
mod overrides;
mod percentage;
mod sanitize;
mod selection;
mod terms;
mod values;

pub use allowed::AllowedWarning;
pub use device_lists::DeviceLists;
pub use exploring::{Allowance, Exploring, FixedData, FixedValue};
pub use file::{CONFIG_NAME, ConfigFile, working_folder};
pub use goal::{Comparing, Goal};
pub use id_form::{ID_START, has_form_of_id};
pub use id_pattern::{BadRegex, IdPattern};
pub use matcher::Matcher;
pub use named_ids::{NamedId, Naming, Wanted, split_id};
pub use options::{
    BuildFlags, CompilerOptions, ConfigChoice, DeviceChoice, DeviceOptions, ReportOptions,
    RunOptions, SelectOptions, VerdictOptions, is_on,
};
pub use overrides::{Expect, Override, TestsPattern};
pub use percentage::Percentage;
pub use selection::{Selection, ShardChoice};
pub use terms::Terms;
pub use values::Timeout;
pub(crate) use values::deserialize_from_text;
