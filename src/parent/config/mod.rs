//! Options from flags, the environment and `kernlit.toml`, resolved once into [`Settings`].

mod allowed;
mod build;
mod changes;
mod comparison;
mod device_lists;
pub mod expectations;
mod exploring;
mod file;
mod id_pattern;
mod matcher;
mod named_ids;
mod options;
mod sanitize;
mod selection;
mod settings;
mod values;

pub use allowed::AllowedWarning;
pub use comparison::Comparison;
pub use device_lists::DeviceLists;
pub use exploring::{Exploring, FixedData, FixedValue};
pub use file::{CONFIG_NAME, ConfigFile, working_folder};
pub use id_pattern::IdPattern;
pub use matcher::Matcher;
pub use named_ids::{NamedId, Naming, split_id};
pub use options::{BuildFlags, ConfigChoice, ReportOptions, RunOptions, SelectOptions};
pub use selection::{Selection, ShardChoice};
pub use settings::{DeviceChoice, InputFile, Settings};
pub use values::Timeout;
pub(crate) use values::deserialize_from_text;
