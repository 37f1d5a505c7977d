//! The digest of the terms, which is a part of what each stored result is stamped with.
//!
//! Journals and shards store it, so a new term must add nothing while it has its default.

use super::Terms;
use crate::common::digest::Digest;
use crate::common::model::{Guards, SizeOverrides, UnsetLocalSize};
use crate::common::quirks::{self, Variable};
use clc::options::Options;

impl Terms {
    /// Of the terms that change what a case does, or what is observed of it.
    pub fn digest(&self) -> Digest {
        let Terms {
            goal,
            selection: _, // It changes no result. Shards add it, since they must agree on it.
            configured_options: _, // These three are in `build_options`.
            build_flags: _,
            given_options: _,
            sizes,
            guards,
            rounds,
            exploring,
            sanitize,
            coverage,
            oclgrind,
            ignores_device_lists: _, // The device has a digest of its own.
            timeout: _, // These two go only with the results that they could have changed.
            retries: _,
            allowed,
        } = self;
        let SizeOverrides {
            local,
            global,
            unset_local,
            max_local: _, // Only an override sets it, and each task adds that.
        } = sizes;
        let switches = [
            *unset_local == UnsetLocalSize::Sweep,
            *guards == Guards::Off,
            oclgrind.is_some_and(|checks| checks.races),
            oclgrind.is_some_and(|checks| checks.uninit),
        ];
        let mut digest = Digest::default()
            .with(local.as_ref().map_or("", |given| &given.text))
            .with(global.as_ref().map_or("", |given| &given.text))
            .with(switches.map(u8::from))
            .with(rounds.count().to_le_bytes());
        // Folders differ from one machine to the next. What is found in them has a digest of its own.
        let without_folders =
            Options::new(&self.build_options()).with_folders_replaced(|_| "".into());
        for word in without_folders.split_whitespace() {
            digest = digest.with(word);
        }
        for flag in exploring.flags() {
            digest = digest.with(flag);
        }
        if *coverage {
            digest = digest.with("--coverage");
        }
        if let Some(comparison) = goal.comparison() {
            digest = digest
                .with(&comparison.other_side)
                .with(format!("{:?}", comparison.tolerances));
        }
        let variables = quirks::build_option_variables();
        digest
            .with_set(allowed.iter().map(|kind| kind.name()))
            .with_set(sanitize.iter().map(|check| check.name()))
            .with_set(variables.iter().map(Variable::assignment))
    }
}
