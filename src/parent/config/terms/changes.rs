//! Lists what changes the tests from outside their files, for every report to show.
//!
//! A variable that somebody left set is easily forgotten, so each entry says where it came from.

use super::Terms;
use crate::common::model::{Guards, Rounds, UnsetLocalSize};
use crate::common::{quirks, sys};
use crate::parent::config::CONFIG_NAME;
use crate::parent::config::sanitize::SanitizeChoice;
use crate::parent::config::values::OclgrindChoice;
use derive_more::{Display, IsVariant};

/// One term that is not the default.
#[derive(Display)]
#[display("{text}{origin}")]
pub struct OutsideChange {
    text: String,
    pub origin: Origin,
}

#[derive(Display, IsVariant)]
pub enum Origin {
    /// A flag, or a driver's variable, which its text names.
    #[display("")]
    Evident,
    /// One of kernlit's own.
    #[display(" (from {_0})")]
    Variable(&'static str),
    #[display(" (from {CONFIG_NAME})")]
    File,
}

/// A term as a command line would give it.
#[derive(PartialEq)]
struct Flag {
    text: String,
    /// The variable that can set it too.
    variable: Option<&'static str>,
}

impl Terms {
    /// These terms came of putting the `flagged` ones over those `of_variables`, and both over the
    /// file's.
    pub fn changes(&self, flagged: &Terms, of_variables: &Terms) -> Vec<OutsideChange> {
        let (flagged, of_variables) = (flagged.as_flags(), of_variables.as_flags());
        let mut changes = Vec::new();
        let mut add = |text, origin| changes.push(OutsideChange { text, origin });
        for flag in self.as_flags() {
            let origin = match flag.variable {
                _ if flagged.contains(&flag) => Origin::Evident,
                Some(name) if of_variables.contains(&flag) => Origin::Variable(name),
                _ => Origin::File,
            };
            add(flag.text, origin);
        }
        if !self.configured_options.is_empty() {
            add(self.configured_options.clone(), Origin::File);
        }
        for variable in quirks::build_option_variables() {
            add(variable.shown(), Origin::Evident);
        }
        changes
    }

    /// The terms that are not the defaults.
    fn as_flags(&self) -> Vec<Flag> {
        let Terms {
            goal,
            selection,
            configured_options: _, // No flag gives them, so `changes` adds them.
            build_flags,
            given_options,
            sizes,
            guards,
            rounds,
            exploring,
            sanitize,
            coverage,
            oclgrind,
            ignores_device_lists: _, // The report has each device, with what the lists say of it.
            timeout: _,              // A result that it decides names it.
            retries,
            allowed,
        } = self;
        let with = |flag: &str, value: &dyn ToString| {
            format!("{flag} {}", sys::shell_quoted(&value.to_string()))
        };
        let mut flags = Vec::new();
        let mut add = |text, variable| flags.push(Flag { text, variable });
        for pattern in &selection.filters {
            add(with("--filter", pattern), None);
        }
        for pattern in &selection.excludes {
            add(with("--exclude", pattern), None);
        }
        for tag in &selection.tags {
            add(with("--tag", tag), None);
        }
        if let Some(size) = &sizes.global {
            add(with("--gws", &size.text), Some("KERNLIT_GWS"));
        }
        if let Some(size) = &sizes.local {
            add(with("--lws", &size.text), Some("KERNLIT_LWS"));
        }
        let mut rest = Vec::new();
        rest.extend((*rounds != Rounds::default()).then(|| with("--rounds", &rounds.count())));
        rest.extend((*retries > 0).then(|| with("--retries", retries)));
        rest.extend(allowed.iter().map(|kind| with("--allow", &kind.name())));
        rest.extend(exploring.flags());
        for options in given_options {
            rest.push(format!("--build-options={}", sys::shell_quoted(&options.0)));
        }
        for word in build_flags.words() {
            rest.push(sys::shell_quoted(&word));
        }
        rest.extend(goal.is_blessing().then(|| "--bless".into()));
        rest.extend((sizes.unset_local == UnsetLocalSize::Sweep).then(|| "--sweep".into()));
        rest.extend((!sanitize.is_empty()).then(|| SanitizeChoice(*sanitize).flag()));
        rest.extend(coverage.then(|| "--coverage".into()));
        rest.extend((*guards == Guards::Off).then(|| "--no-guards".into()));
        rest.extend(oclgrind.map(|_| OclgrindChoice(*oclgrind).flag().into()));
        for text in rest {
            add(text, None);
        }
        flags
    }
}
