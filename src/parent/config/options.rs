//! The options of `run`.
//!
//! Each is declared once, and is then a flag and, unless it concerns one run only, a key under
//! `[run]`. A flag wins over a variable, and a variable over the file.

use super::build::{Definition, GivenOptions, IncludeFolder};
use super::exploring::{Allowance, FixedData, FixedValue, TrialCount};
use super::sanitize::SanitizeChoice;
use super::values::{OclgrindChoice, Timeout, one_or_many, size};
use super::{AllowedWarning, IdPattern, Percentage, ShardChoice};
use crate::common::model::{GivenSize, Rounds};
use crate::parent::error::Error;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use kernlit_parser::{LocalSize, Sizes};
use serde::Deserialize;
use std::mem::take;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// A heading of the help.
const WRITING: &str = "While you write tests";

/// Makes a flag that `--flag=false` can also turn off, against the file.
trait Switch {
    fn switch(self, _: bool) -> Self;
}

impl Switch for clap::Arg {
    fn switch(self, _: bool) -> Self {
        self.num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL")
            .hide_possible_values(true)
    }
}

#[derive(Args, Clone, Debug, Default)]
pub struct ConfigChoice {
    /// The configuration [default: the nearest kernlit.toml upwards]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

/// Declares groups of options, and one flat table of them all for the file.
macro_rules! options {
    ($(
        $(#[$group_meta:meta])*
        $group:ident: $name:ident {$(
            $(#[doc = $help:literal])*
            #[arg $arg:tt]
            $(#[serde $serde:tt])?
            $field:ident: $kind:ident<$ty:ty>,
        )*}
    )*) => {
        $(
            #[derive(Args, Clone, Debug, Default)]
            $(#[$group_meta])*
            pub struct $name {
                $($(#[doc = $help])* #[arg $arg] pub $field: $kind<$ty>,)*
            }
        )*

        #[derive(Args, Clone, Debug, Default)]
        pub struct RunOptions {
            $(#[command(flatten)] pub $group: $name,)*
        }

        impl RunOptions {
            /// These options, and those of `weaker` where these are not set.
            fn filled_from(self, weaker: Self) -> Self {
                RunOptions {$(
                    $group: $name {$(
                        $field: match self.$group.$field.iter().next() {
                            Some(_) => self.$group.$field,
                            None => weaker.$group.$field,
                        },
                    )*},
                )*}
            }
        }

        impl<'de> Deserialize<'de> for RunOptions {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                #[derive(Deserialize, Default)]
                #[serde(deny_unknown_fields, default, expecting = "a table of options")]
                struct Table {
                    $($($(#[serde $serde])? $field: $kind<$ty>,)*)*
                }
                let table = Table::deserialize(input)?;
                Ok(RunOptions { $($group: $name { $($field: table.$field,)* },)* })
            }
        }
    };
}

options! {
    #[command(next_help_heading = "Tests")]
    select: SelectOptions {
        /// Test files, ids, and folders to search [default: run.paths in kernlit.toml, else
        /// tests/cl]
        #[arg(value_name = "PATH")]
        #[serde(deserialize_with = "one_or_many")]
        paths: Vec<PathBuf>,
        /// Take only tests whose id matches; repeatable
        #[arg(long, value_name = "REGEX")]
        #[serde(deserialize_with = "one_or_many")]
        filter: Vec<IdPattern>,
        /// Leave out tests whose id matches; repeatable
        #[arg(long, value_name = "REGEX")]
        #[serde(deserialize_with = "one_or_many")]
        exclude: Vec<IdPattern>,
        /// Take only cases with this tag; repeatable
        #[arg(long, value_name = "WORD")]
        #[serde(deserialize_with = "one_or_many", alias = "tags")]
        tag: Vec<String>,
        /// Take the K-th of N disjoint parts of the files, from 1
        #[arg(long, value_name = "K/N")]
        shard: Option<ShardChoice>,
    }

    #[command(next_help_heading = "Devices")]
    devices: DeviceOptions {
        /// Part of a device's or platform's name, or `best`; repeatable [env: KERNLIT_DEVICE]
        /// [default: the first GPU, else the first device]
        #[arg(long, value_name = "TEXT")]
        #[serde(deserialize_with = "one_or_many")]
        device: Vec<String>,
        /// Run on every allowed device
        #[arg(long, switch = true, conflicts_with = "device")]
        all_devices: Option<bool>,
        /// Run on the Oclgrind simulator, which finds invalid accesses, races and uninitialised
        /// values; a list chooses its checks [default list: bounds,races,uninit]
        #[arg(long, switch = true, value_name = "CHECKS")]
        oclgrind: Option<OclgrindChoice>,
        /// Use devices that the allow and deny lists reject
        #[arg(long, switch = true)]
        ignore_device_lists: Option<bool>,
        /// Measure again for `--device best`, though scores are cached
        #[arg(long, switch = true)]
        #[serde(skip)]
        rescore: Option<bool>,
    }

    #[command(next_help_heading = "Building")]
    build: BuildFlags {
        /// Define a macro in every program that is built from source; repeatable
        #[arg(short = 'D', value_name = "NAME[=VALUE]")]
        #[serde(skip)]
        definitions: Vec<Definition>,
        /// Search this folder for included files; repeatable
        #[arg(short = 'I', value_name = "FOLDER")]
        #[serde(skip)]
        include_folders: Vec<IncludeFolder>,
    }

    #[command(next_help_heading = "Building")]
    compiler: CompilerOptions {
        /// Build every program from source with these options too, as in
        /// --build-options=-cl-opt-disable; repeatable
        #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
        #[serde(skip)]
        build_options: Vec<GivenOptions>,
    }

    #[command(next_help_heading = "Work sizes")]
    sizes: SizeOptions {
        /// Sweep every case that sets no local_size
        #[arg(long, switch = true)]
        sweep: Option<bool>,
        /// The local size of every case, such as 64, 16x4, max or NULL; obeyed past the limits
        /// [env: KERNLIT_LWS]
        #[arg(long, visible_alias = "lws", value_name = "SIZE")]
        #[serde(deserialize_with = "size")]
        local_size: Option<GivenSize<LocalSize>>,
        /// The global size of every case [env: KERNLIT_GWS]
        #[arg(long, visible_alias = "gws", value_name = "SIZE")]
        #[serde(deserialize_with = "size")]
        global_size: Option<GivenSize<Sizes>>,
    }

    #[command(next_help_heading = "Cases with `vary` or `trials`")]
    trials: TrialOptions {
        /// Run N trials of each such case [default: its `trials` key, else 100]
        #[arg(long, value_name = "N")]
        trials: Option<TrialCount>,
        /// Try other points and other random data [default: 0]
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        /// Go on with more trials until the run has taken this long
        #[arg(long, value_name = "DURATION")]
        explore: Option<Allowance>,
        /// Give a varied name this one value; repeatable
        #[arg(long, value_name = "NAME=VALUE")]
        #[serde(skip)]
        at: Vec<FixedValue>,
        /// Fill the N-th `random` input with VALUE, but for each INDEX:VALUE; repeatable
        #[arg(long, value_name = "N=VALUE[,INDEX:VALUE...]")]
        #[serde(skip)]
        data: Vec<FixedData>,
        /// Shrink a failure for at most this long; 0s turns it off [default: 30s]
        #[arg(long, value_name = "DURATION")]
        shrink: Option<Allowance>,
    }

    #[command(next_help_heading = "Running")]
    running: RunningOptions {
        /// The most workers at once [default: the number of cores]
        #[arg(short, long, value_name = "N")]
        jobs: Option<NonZeroUsize>,
        /// For each build and each case that sets none [default: 60s]
        #[arg(long, value_name = "DURATION")]
        timeout: Option<Timeout>,
        /// Run a failing case again, up to N times; one that then passes is flaky
        #[arg(long, value_name = "N")]
        retries: Option<u32>,
        /// Stop at the first failure
        #[arg(long, switch = true)]
        fail_fast: Option<bool>,
        /// Run each case N times, with other values in the memory that it does not give
        /// [default: 4]
        #[arg(long, help_heading = "Checks", value_name = "N")]
        rounds: Option<Rounds>,
        /// First run each kernel with checks built in, which find undefined behaviour; a list
        /// chooses among bounds, align, barriers, races, uninit, arith, overflow and flags, which
        /// `all` stands for, and portable [default list: all]
        #[arg(long, help_heading = "Checks", switch = true, value_name = "CHECKS")]
        sanitize: Option<SanitizeChoice>,
        /// Save the sources that --sanitize builds in this folder
        #[arg(long, help_heading = "Checks", value_name = "FOLDER")]
        keep_source: Option<PathBuf>,
        /// Put no guards around buffers, so that writes out of bounds go unseen
        #[arg(long, help_heading = "Checks", switch = true)]
        no_guards: Option<bool>,
        /// Replace a worker once its memory has grown by this much [default: 1024]
        #[arg(long, help_heading = "Long runs", value_name = "MIB")]
        worker_memory: Option<NonZeroU64>,
        /// Write what the kernels produce into failing lists and files, then run again
        #[arg(long, help_heading = WRITING, switch = true,
            conflicts_with_all = ["journal", "shard"],
        )]
        #[serde(skip)]
        bless: Option<bool>,
        /// Append each result to this file as it comes
        #[arg(long, help_heading = "Long runs", value_name = "FILE")]
        journal: Option<PathBuf>,
        /// Go on from the journal; what was in flight counts as a crash
        #[arg(long, help_heading = "Long runs", switch = true)]
        resume: Option<bool>,
        /// Keep running, and run again the tests that a saved file affects; writes no reports
        #[arg(long, help_heading = WRITING, num_args = 0, default_missing_value = "true",
            conflicts_with_all = [
                "bless", "journal", "resume", "shard", "write_baseline", "junit", "json", "html",
                "lcov", "cobertura", "min_coverage",
            ],
        )]
        #[serde(skip)]
        watch: Option<bool>,
    }

    #[command(next_help_heading = "Verdicts")]
    verdicts: VerdictOptions {
        /// Expected failures, as `ID,Fail` lines
        #[arg(long, value_name = "FILE")]
        baseline: Option<PathBuf>,
        /// Tests not to run, as one regex a line; repeatable
        #[arg(long, value_name = "FILE")]
        #[serde(deserialize_with = "one_or_many")]
        skips: Vec<PathBuf>,
        /// Tests whose failures do not count, as one regex a line; repeatable
        #[arg(long, value_name = "FILE")]
        #[serde(deserialize_with = "one_or_many")]
        flakes: Vec<PathBuf>,
        /// Write this run's failures as a baseline
        #[arg(long, value_name = "FILE")]
        write_baseline: Option<PathBuf>,
        /// Make a passing case that has a warning an error
        #[arg(long, switch = true)]
        deny_warnings: Option<bool>,
        /// Accept the warnings of this kind; repeatable
        #[arg(long, value_name = "NAME")]
        #[serde(deserialize_with = "one_or_many")]
        allow: Vec<AllowedWarning>,
        /// Make a skipped case a failure
        #[arg(long, switch = true)]
        fail_on_skip: Option<bool>,
        /// Exit with this code if nothing passed and nothing failed; CTest and Meson
        /// take 77 for a skip
        #[arg(long, value_name = "CODE")]
        skip_exit_code: Option<u8>,
    }

    #[command(next_help_heading = "Reports")]
    reports: ReportOptions {
        /// Write JUnit XML
        #[arg(long, value_name = "FILE")]
        junit: Option<PathBuf>,
        /// Give JUnit's cases the `file` attribute, which GitLab and GitHub use but Jenkins' schema
        /// forbids
        #[arg(long, switch = true)]
        junit_file_attribute: Option<bool>,
        /// Put this in JUnit's names in place of the device's name, so that a dashboard keeps a
        /// test's history from one machine to the next
        #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
        junit_label: Option<String>,
        /// Write JSON; with `-` it goes to standard output, and all else to standard error
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
        /// Write one self-contained page
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Count the lines and branches that the passing cases run, and list those that never ran
        #[arg(long, help_heading = "Coverage", switch = true)]
        coverage: Option<bool>,
        /// Write the coverage as a tracefile of LCOV
        #[arg(long, help_heading = "Coverage", value_name = "FILE")]
        lcov: Option<PathBuf>,
        /// Write the coverage as Cobertura's XML
        #[arg(long, help_heading = "Coverage", value_name = "FILE")]
        cobertura: Option<PathBuf>,
        /// Fail unless this percentage of the lines ran
        #[arg(long, help_heading = "Coverage", value_name = "N")]
        min_coverage: Option<Percentage>,
    }

    #[command(next_help_heading = "Reports")]
    extras: ExtraOptions {
        /// Print where the time went
        #[arg(long, switch = true)]
        timings: Option<bool>,
        /// Like --no-reports, and also ignore the selection, skips and explore of kernlit.toml
        #[arg(long, switch = true)]
        #[serde(skip)]
        one_off: Option<bool>,
        /// Ignore the reports, coverage, journal and write_baseline of kernlit.toml
        #[arg(long, switch = true)]
        #[serde(skip)]
        no_reports: Option<bool>,
    }

    #[command(next_help_heading = "Debugging")]
    evidence: EvidenceOptions {
        /// Write each failing case's inputs, expected and actual values in this folder, as .npy
        #[arg(long, value_name = "FOLDER")]
        #[serde(skip)]
        dump: Option<PathBuf>,
        /// Save the driver's binary of each program in this folder
        #[arg(long, value_name = "FOLDER")]
        #[serde(skip)]
        keep_binary: Option<PathBuf>,
    }
}

impl BuildFlags {
    /// Each flag as one build option.
    pub fn options(&self) -> Vec<String> {
        self.spelt(IncludeFolder::option)
    }

    /// Each flag as one word of a command line.
    pub fn words(&self) -> Vec<String> {
        self.spelt(|folder| format!("-I{}", folder.0))
    }

    fn spelt(&self, spell_folder: fn(&IncludeFolder) -> String) -> Vec<String> {
        let BuildFlags {
            definitions,
            include_folders,
        } = self;
        let definitions = definitions.iter().map(Definition::option);
        definitions
            .chain(include_folders.iter().map(spell_folder))
            .collect()
    }
}

impl ReportOptions {
    /// Given for a report's file, this stands for standard output.
    pub const STANDARD_OUTPUT: &str = "-";

    /// Each option that needs coverage implies it.
    pub fn wants_coverage(&self) -> bool {
        is_on(self.coverage)
            || self.lcov.is_some()
            || self.cobertura.is_some()
            || self.min_coverage.is_some()
    }

    /// Removes all options of coverage, and says whether they wanted any.
    pub fn drop_coverage(&mut self) -> bool {
        let was_wanted = self.wants_coverage();
        (self.coverage, self.min_coverage) = (None, None);
        (self.lcov, self.cobertura) = (None, None);
        was_wanted
    }

    /// Makes the paths count from `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        let of_results = [&mut self.junit, &mut self.json, &mut self.html];
        let of_coverage = [&mut self.lcov, &mut self.cobertura];
        for path in of_results.into_iter().chain(of_coverage) {
            if let Some(path) = path
                && path.as_os_str() != Self::STANDARD_OUTPUT
            {
                *path = folder.join(&*path);
            }
        }
    }
}

/// Which devices a run uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The first GPU, else the first device.
    Usual,
    All,
    /// One device for each text.
    Named(Vec<String>),
}

impl DeviceOptions {
    pub fn choice(&self) -> DeviceChoice {
        if is_on(self.all_devices) {
            DeviceChoice::All
        } else if self.device.is_empty() {
            DeviceChoice::Usual
        } else {
            DeviceChoice::Named(self.device.clone())
        }
    }
}

impl RunOptions {
    pub fn from_environment() -> Result<Self, Error> {
        let mut options = RunOptions::default();
        options.devices.device = variable("KERNLIT_DEVICE")?.into_iter().collect();
        options.sizes.local_size = variable("KERNLIT_LWS")?;
        options.sizes.global_size = variable("KERNLIT_GWS")?;
        Ok(options)
    }

    /// These options, and those of `weaker` that they leave open.
    pub fn over(self, mut weaker: Self) -> Self {
        // The ways to pick devices are one choice, which the stronger side makes whole.
        let own = &self.devices;
        let is_simulated = own.oclgrind.is_some_and(|choice| choice.0.is_some());
        if own.choice() != DeviceChoice::Usual || is_simulated {
            weaker.devices = DeviceOptions {
                ignore_device_lists: weaker.devices.ignore_device_lists,
                ..Default::default()
            };
        }
        if self.reports.coverage == Some(false) {
            weaker.reports.drop_coverage();
        }
        self.filled_from(weaker)
    }

    /// Removes what a run of a single test must not take from the file: what could leave that test
    /// out, the time for exploring, and the files that belong to the whole run. It says whether
    /// there was any.
    pub fn drop_what_is_for_whole_runs(&mut self) -> bool {
        let select = &mut self.select;
        let dropped = [
            !take(&mut select.filter).is_empty(),
            !take(&mut select.exclude).is_empty(),
            !take(&mut select.tag).is_empty(),
            select.shard.take().is_some(),
            !take(&mut self.verdicts.skips).is_empty(),
            self.trials.explore.take().is_some(),
            self.drop_outputs(),
        ];
        dropped.contains(&true)
    }

    /// Removes the files that a run writes and its coverage, and says whether there were any.
    pub fn drop_outputs(&mut self) -> bool {
        let dropped = [
            self.verdicts.write_baseline.take().is_some(),
            self.running.journal.take().is_some(),
            self.running.resume.take().is_some(),
            self.reports.junit.take().is_some(),
            self.reports.json.take().is_some(),
            self.reports.html.take().is_some(),
            self.reports.drop_coverage(),
        ];
        dropped.contains(&true)
    }

    /// Makes the paths count from `folder`, as those in a file do.
    pub fn anchor(&mut self, folder: &Path) {
        let mut paths: Vec<&mut PathBuf> = Vec::new();
        paths.extend(&mut self.select.paths);
        paths.extend(&mut self.running.journal);
        paths.extend(&mut self.running.keep_source);
        paths.extend(&mut self.verdicts.baseline);
        paths.extend(&mut self.verdicts.skips);
        paths.extend(&mut self.verdicts.flakes);
        paths.extend(&mut self.verdicts.write_baseline);
        self.reports.anchor(folder);
        for path in paths {
            *path = folder.join(&*path);
        }
    }
}

/// A switch that nobody set is off.
pub fn is_on(switch: Option<bool>) -> bool {
    switch == Some(true)
}

/// An empty variable counts as unset.
fn variable<T: FromStr<Err: std::fmt::Display>>(name: &str) -> Result<Option<T>, Error> {
    let Some(text) = std::env::var_os(name).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    match text.to_string_lossy().parse() {
        Ok(value) => Ok(Some(value)),
        Err(error) => Err(Error::usage(format!("{name}: {error}"))),
    }
}
