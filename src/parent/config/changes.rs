//! Lists what changes the tests from outside their files, for every report to show.
//!
//! A variable that somebody left set is easily forgotten, so each entry says where it came from.

use super::RunOptions;
use super::build::BuildTable;
use super::file::CONFIG_NAME;
use super::options::is_on;
use crate::common::model::Rounds;
use crate::common::quirks::{self, Variable};
use crate::common::sys;

/// `chosen` is what came of putting `flags` over `variables`, and both over the file.
pub fn list(
    chosen: &RunOptions,
    flags: &RunOptions,
    variables: &RunOptions,
    build: &BuildTable,
) -> Vec<String> {
    let (by_flags, by_variables) = (as_flags(flags), as_flags(variables));
    let mut changes = Vec::new();
    for change in as_flags(chosen) {
        changes.push(if by_flags.contains(&change) {
            change
        } else if !by_variables.contains(&change) {
            format!("{change} (from {CONFIG_NAME})")
        } else if change.starts_with("--gws") {
            format!("{change} (from KERNLIT_GWS)")
        } else {
            format!("{change} (from KERNLIT_LWS)")
        });
    }
    if !build.options.is_empty() {
        changes.push(format!("{} (from {CONFIG_NAME})", build.options));
    }
    changes.extend(quirks::build_option_variables().iter().map(Variable::shown));
    changes
}

/// The options that change which cases run, what they do or what is held against them.
fn as_flags(options: &RunOptions) -> Vec<String> {
    let mut flags = Vec::new();
    let mut add = |flag: &str, value: &dyn ToString| {
        flags.push(format!("{flag} {}", sys::shell_quoted(&value.to_string())));
    };
    let (select, sizes, running) = (&options.select, &options.sizes, &options.running);
    for pattern in &select.filter {
        add("--filter", pattern);
    }
    for pattern in &select.exclude {
        add("--exclude", pattern);
    }
    for tag in &select.tag {
        add("--tag", tag);
    }
    if let Some(size) = &sizes.global_size {
        add("--gws", &size.text);
    }
    if let Some(size) = &sizes.local_size {
        add("--lws", &size.text);
    }
    if let Some(rounds) = running.rounds.filter(|it| *it != Rounds::default()) {
        add("--rounds", &rounds.count());
    }
    if let Some(retries) = running.retries.filter(|it| *it > 0) {
        add("--retries", &retries);
    }
    for kind in &options.verdicts.allow {
        add("--allow", &kind.name());
    }
    flags.extend(options.trials.exploring().flags());
    for word in options.build.words() {
        flags.push(sys::shell_quoted(&word));
    }
    if is_on(running.bless) {
        flags.push("--bless".into());
    }
    if is_on(sizes.sweep) {
        flags.push("--sweep".into());
    }
    if let Some(choice) = running.sanitize.filter(|choice| !choice.0.is_empty()) {
        flags.push(choice.flag());
    }
    if is_on(running.no_guards) {
        flags.push("--no-guards".into());
    }
    if let Some(choice) = options.devices.oclgrind.filter(|choice| choice.0.is_some()) {
        flags.push(choice.flag().into());
    }
    flags
}
