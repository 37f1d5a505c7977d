//! Reads the `[config]` section.
//!
//! No single key is known here. Each entry goes to its handler, and only what concerns several keys
//! together is checked afterwards.

use super::keys::{self, Handler};
use super::lines::Section;
use super::patterns::Patterns;
use super::targets::{CaseKeys, FileKeys, LaunchKeys};
use crate::diagnostics::Collector;
use crate::model::Config;

/// Returns the file's configuration, and the launch keys that its cases inherit.
pub(crate) fn read(
    section: &Section,
    patterns: &mut Patterns,
    collector: &mut Collector,
) -> (Config, LaunchKeys) {
    let mut file = FileKeys {
        config: Config::default(),
        patterns,
    };
    let mut case = CaseKeys::default();
    let mut launch = LaunchKeys::default();
    for (handler, entry) in keys::checked(section, collector) {
        let outcome = match handler {
            Handler::File(handle) => entry.read(|cursor| handle(&mut file, cursor)),
            Handler::Case(handle) => entry.read(|cursor| handle(&mut case, cursor)),
            Handler::Launch(handle) | Handler::Inherited(handle) => {
                entry.read(|cursor| handle(&mut launch, cursor))
            }
            // The matrix was read before the header was expanded.
            Handler::Matrix => continue,
            // Each case reads these, since they may refer to its buffers and images.
            Handler::Argument(_) => continue,
            _ => unreachable!("`keys::checked` leaves out the keys of other sections"),
        };
        collector.keep(outcome);
    }
    let (name, defaults) = case.finish();
    launch.finish();
    let config = Config {
        name,
        build_options: std::mem::take(&mut launch.build_options).concat(),
        defaults,
        ..file.config
    };

    if let Some(min) = config.device.clc_version_min
        && let Some(max) = config.device.clc_version_max
        && min > max
    {
        let message = format!("clc_version_min ({min}) is above clc_version_max ({max})");
        collector.refuse(section.span, message);
    }
    (config, launch)
}
