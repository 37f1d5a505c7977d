//! Options from flags, the environment and `kernlit.toml`, resolved once into [`Settings`].

mod device_lists;
pub mod expectations;
mod file;
mod matcher;
mod options;
mod selection;
mod settings;
mod values;

pub use device_lists::DeviceLists;
pub use file::{ConfigFile, working_folder};
pub use matcher::Matcher;
pub use options::{ConfigChoice, ReportOptions, RunOptions, SelectOptions};
pub use selection::{Selection, ShardChoice};
pub use settings::Settings;
pub(crate) use values::deserialize_from_text;
pub use values::{Pattern, Timeout};
