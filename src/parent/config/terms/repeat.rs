//! The terms that a command needs to run one result again.

use super::Terms;
use crate::common::model::{Guards, UnsetLocalSize};
use crate::parent::config::sanitize::SanitizeChoice;
use crate::parent::config::values::OclgrindChoice;

impl Terms {
    /// The flags that give these terms, where the file and the variables give the `unflagged` ones.
    pub fn flags_beyond(&self, unflagged: &Terms) -> Vec<String> {
        let Terms {
            goal: _,               // It chooses the command.
            selection: _,          // The command selects its one result.
            configured_options: _, // The file gives them again.
            build_flags,
            sizes, // The command names the sizes that its result had.
            guards,
            rounds,
            exploring: _, // The command names the one trial that failed.
            sanitize,
            oclgrind,
            ignores_device_lists,
            timeout,
            retries: _, // They could only hide the failure.
            allowed: _, // Only a failure is repeated, and a warning makes none.
        } = self;
        let switch = |flag: &str, is_on| format!("{flag}{}", if is_on { "" } else { "=false" });
        let mut words = build_flags.words();
        if *oclgrind != unflagged.oclgrind {
            words.push(OclgrindChoice(*oclgrind).flag().into());
        }
        if *sanitize != unflagged.sanitize {
            words.push(SanitizeChoice(*sanitize).flag());
        }
        if *ignores_device_lists != unflagged.ignores_device_lists {
            words.push(switch("--ignore-device-lists", *ignores_device_lists));
        }
        if *guards != unflagged.guards {
            words.push(switch("--no-guards", *guards == Guards::Off));
        }
        if sizes.unset_local == UnsetLocalSize::One
            && unflagged.sizes.unset_local == UnsetLocalSize::Sweep
        {
            words.push("--sweep=false".into());
        }
        if *rounds != unflagged.rounds {
            words.extend(["--rounds".into(), rounds.count().to_string()]);
        }
        if *timeout != unflagged.timeout {
            let limit = humantime::format_duration(*timeout);
            words.extend(["--timeout".into(), limit.to_string()]);
        }
        words
    }
}
