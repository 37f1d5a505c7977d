//! The terms that a command needs to run one result again.

use super::Terms;
use crate::common::model::{Guards, UnsetLocalSize};
use crate::parent::config::sanitize::SanitizeChoice;
use crate::parent::config::values::OclgrindChoice;

impl Terms {
    /// The flags that gave these terms. Flags alone give the `flagged` ones, and the file and the
    /// variables alone give the `unflagged` ones.
    pub fn repeat_flags(&self, flagged: &Terms, unflagged: &Terms) -> Vec<String> {
        let Terms {
            goal: _,               // It chooses the command.
            selection: _,          // The command selects its one result.
            configured_options: _, // The file gives them again.
            build_flags,
            given_options,
            sizes, // The command names the sizes that its result had.
            guards,
            rounds,
            exploring: _, // The command names the one trial that failed.
            sanitize,
            coverage: _, // It changes no status.
            oclgrind,
            ignores_device_lists,
            timeout,
            retries: _, // They could only hide the failure.
            allowed: _, // Only a failure is repeated, and a warning makes none.
        } = self;
        // A flag either sets a term, or takes back what the file sets.
        let is_flagged = |differ: fn(&Terms, &Terms) -> bool| {
            differ(flagged, &Terms::default()) || differ(self, unflagged)
        };
        let switch = |flag: &str, is_on| format!("{flag}{}", if is_on { "" } else { "=false" });
        let mut words = build_flags.words();
        words.extend(given_options.iter().map(|options| options.flag()));
        if is_flagged(|a, b| a.oclgrind != b.oclgrind) {
            words.push(OclgrindChoice(*oclgrind).flag().into());
        }
        if is_flagged(|a, b| a.sanitize != b.sanitize) {
            words.push(SanitizeChoice(*sanitize).flag());
        }
        if is_flagged(|a, b| a.ignores_device_lists != b.ignores_device_lists) {
            words.push(switch("--ignore-device-lists", *ignores_device_lists));
        }
        if is_flagged(|a, b| a.guards != b.guards) {
            words.push(switch("--no-guards", *guards == Guards::Off));
        }
        if sizes.unset_local == UnsetLocalSize::One
            && unflagged.sizes.unset_local == UnsetLocalSize::Sweep
        {
            words.push("--sweep=false".into());
        }
        if is_flagged(|a, b| a.rounds != b.rounds) {
            words.extend(["--rounds".into(), rounds.count().to_string()]);
        }
        if is_flagged(|a, b| a.timeout != b.timeout) {
            let limit = humantime::format_duration(*timeout);
            words.extend(["--timeout".into(), limit.to_string()]);
        }
        words
    }
}
