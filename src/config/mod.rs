//! Options from flags, the environment and `kernlit.toml`, resolved once into [`Settings`].

mod file;
mod options;
mod settings;
mod values;

pub use file::ConfigFile;
pub use options::{ConfigChoice, ReportOptions, RunOptions, SelectOptions};
pub use settings::Settings;
pub(crate) use values::deserialize_from_text;
pub use values::{Pattern, Timeout};
