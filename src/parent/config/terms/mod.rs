//! The *terms* of a run: every option that can change a result.
//!
//! To forget an option in the fingerprint keeps a stale pass, and to forget one in the report hides
//! why two runs differ. So [`Terms::new`] takes all options apart, and the fingerprint, the report
//! and the repeat command each take the terms apart, without `..`. A new option does not compile
//! until each of them has a place for it, or a reason to leave it out.

mod changes;
mod fingerprint;
mod repeat;

use super::build::GivenOptions;
use super::options::{
    CompilerOptions, DeviceOptions, EvidenceOptions, ExtraOptions, RunningOptions, SizeOptions,
    TrialOptions, VerdictOptions,
};
use super::{
    AllowedWarning, BuildFlags, Exploring, Goal, RunOptions, SelectOptions, Selection, is_on,
};
use crate::common::model::{
    Guards, PassChoice, Rounds, SimulatorChecks, SizeOverrides, UnsetLocalSize,
};
use kernlit_parser::{Check, Checks};
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_SHRINKING_TIME: Duration = Duration::from_secs(30);

pub struct Terms {
    pub goal: Goal,
    pub selection: Selection,
    /// The `[build]` options of `kernlit.toml`.
    configured_options: String,
    build_flags: BuildFlags,
    given_options: Vec<GivenOptions>,
    pub sizes: SizeOverrides,
    pub guards: Guards,
    pub rounds: Rounds,
    pub exploring: Exploring,
    /// It is empty unless the sanitizer is on.
    pub sanitize: Checks,
    /// Whether each case that passes is counted. A stored result then holds its counts.
    pub coverage: bool,
    /// `None` unless the run is on Oclgrind.
    pub oclgrind: Option<SimulatorChecks>,
    ignores_device_lists: bool,
    pub timeout: Duration,
    pub retries: u32,
    pub allowed: Vec<AllowedWarning>,
}

impl Default for Terms {
    fn default() -> Self {
        Terms::new(&RunOptions::default(), "")
    }
}

impl Terms {
    /// An option that is left out here must change no result, or else be a part of `Expectations`.
    pub fn new(options: &RunOptions, configured_options: &str) -> Self {
        let RunOptions {
            select:
                SelectOptions {
                    filter,
                    exclude,
                    tag,
                    shard,
                    paths: _,
                },
            devices:
                DeviceOptions {
                    oclgrind,
                    ignore_device_lists,
                    // Each result names its device.
                    device: _,
                    all_devices: _,
                    rescore: _,
                },
            build,
            compiler: CompilerOptions { build_options },
            sizes:
                SizeOptions {
                    sweep,
                    local_size,
                    global_size,
                },
            trials:
                TrialOptions {
                    trials,
                    seed,
                    explore,
                    at,
                    data,
                    shrink,
                },
            running:
                RunningOptions {
                    timeout,
                    retries,
                    rounds,
                    sanitize,
                    no_guards,
                    bless,
                    jobs: _,
                    fail_fast: _,
                    worker_memory: _,
                    watch: _,
                    keep_source: _,
                    journal: _,
                    resume: _,
                },
            verdicts:
                VerdictOptions {
                    allow,
                    // These are the expectations, which apply to a result after its verdict.
                    baseline: _,
                    skips: _,
                    flakes: _,
                    deny_warnings: _,
                    fail_on_skip: _,
                    write_baseline: _,
                    skip_exit_code: _,
                },
            reports,
            extras:
                ExtraOptions {
                    timings: _,
                    one_off: _,
                    no_reports: _,
                },
            // Both are saved after a result has its verdict.
            evidence:
                EvidenceOptions {
                    dump: _,
                    keep_binary: _,
                },
        } = options.clone();
        Terms {
            goal: if is_on(bless) {
                Goal::Bless
            } else {
                Goal::Check
            },
            selection: Selection {
                ids: Vec::new(),
                filters: filter,
                excludes: exclude,
                tags: tag,
                shard,
            },
            configured_options: configured_options.into(),
            build_flags: build,
            given_options: build_options,
            sizes: SizeOverrides {
                local: local_size,
                global: global_size,
                unset_local: match is_on(sweep) {
                    true => UnsetLocalSize::Sweep,
                    false => UnsetLocalSize::One,
                },
                max_local: None,
            },
            guards: if is_on(no_guards) {
                Guards::Off
            } else {
                Guards::On
            },
            rounds: rounds.unwrap_or_default(),
            exploring: Exploring {
                trials: trials.map(|count| count.0),
                seed,
                fixed: at,
                data,
                time: explore.map_or(Duration::ZERO, |time| time.0),
                shrinking_time: shrink.map_or(DEFAULT_SHRINKING_TIME, |time| time.0),
            },
            sanitize: sanitize.map(|choice| choice.0).unwrap_or_default(),
            coverage: reports.wants_coverage(),
            oclgrind: oclgrind.and_then(|choice| choice.0),
            ignores_device_lists: is_on(ignore_device_lists),
            timeout: timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0),
            retries: retries.unwrap_or(0),
            allowed: allow,
        }
    }

    /// The defaults but for the timeout, for a tool whose tests take none of the user's other terms.
    pub fn with_timeout(timeout: Duration) -> Self {
        Terms {
            timeout,
            ..Terms::default()
        }
    }

    /// The ways in which each program is instrumented, in the order in which they run.
    pub fn passes(&self) -> Vec<PassChoice> {
        let mut passes = Vec::new();
        let built_in = self.sanitize.without(Check::Portable);
        if !built_in.is_empty() {
            passes.push(PassChoice::Sanitize(built_in));
        }
        passes
    }

    /// What goes before the options of each program that is built from source.
    pub fn build_options(&self) -> String {
        let mut flagged = Vec::from_iter(self.given_options.iter().map(|it| it.0.clone()));
        flagged.extend(self.build_flags.options());
        clc::options::joined(&self.configured_options, &flagged.join(" "))
    }
}
