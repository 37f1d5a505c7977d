//! `kernlit fuzz`.

use super::outputs::Protected;
use super::progress::FuzzProgress;
use super::publish::{self, Publisher};
use super::{Exit, console, run};
use crate::common::digest::Digest;
use crate::common::quirks;
use crate::parent::client::StopFlag;
use crate::parent::config::{
    Allowance, CompilerOptions, ConfigChoice, DeviceOptions, ReportOptions, RunOptions,
    ShardChoice, Timeout,
};
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::tools::fuzz::{Folder, Fuzzed, Fuzzing, Plan};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clc::options::Options;
use itertools::Itertools;
use kernlit_generator::Family;
use kernlit_reports::terminal;
use kernlit_reports::text::{self, counted};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use strum::{VariantArray, VariantNames};

const USUAL_TIME: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    "coverage" | "lcov" | "cobertura" | "min_coverage" | "oclgrind" => arg.hide(true),
    _ => arg,
}))]
pub struct Arguments {
    /// Keep a test of each cause in this folder; those that are there count as known
    #[arg(short, long, value_name = "FOLDER", default_value = "found")]
    output: PathBuf,
    /// Start no program after this time [default: 1m, unless --programs is given]
    #[arg(long = "for", value_name = "DURATION")]
    time: Option<Allowance>,
    /// Draw no more than N programs, in all shards together
    #[arg(long, value_name = "N")]
    programs: Option<NonZeroU64>,
    /// Draw only from these families; repeatable [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = families())]
    family: Vec<Family>,
    /// The same seed gives the same programs on every machine [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Take the K-th of N disjoint parts of the seed's programs, from 1
    #[arg(long, value_name = "K/N", requires = "seed")]
    shard: Option<ShardChoice>,
    /// The most workers at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// For each build and each kernel; a failure is shrunk for at most twice as long [default: 60s]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Timeout>,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    devices: DeviceOptions,
    #[command(flatten)]
    compiler: CompilerOptions,
    #[command(flatten)]
    reports: ReportOptions,
}

fn families() -> impl TypedValueParser<Value = Family> {
    let names = PossibleValuesParser::new(<Family as VariantNames>::VARIANTS);
    names.try_map(|name| name.parse::<Family>())
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let (plan, settings) = (arguments.plan(), arguments.settings(stop)?);
    let protected = Protected {
        inputs: &settings.inputs,
        settings: Some(&settings),
    };
    let publisher = Publisher::new(&settings.reports, None, &protected)?;
    let folder = Folder::open(&arguments.output, &settings.root)?;
    let scratch = run::temporary_folder()?;
    let mut session = Session::start(&settings, stop)?;
    // No program comes twice, so the user's caches would only grow.
    session.add_variables(&quirks::fewest_caches(scratch.path()), stop)?;
    for device in session.devices.iter().map(|device| &device.report) {
        let heading = format!("seed {} on {}", plan.seed, run::described(device));
        console::print(&format!("{}\n", text::line(&heading)));
    }

    let (progress, own_stop) = (FuzzProgress::start(session.devices.len()), stop.inner());
    let fuzzing = Fuzzing {
        plan: &plan,
        folder: &folder,
        scratch: scratch.path(),
        settings: &settings,
        stop: &own_stop,
        show: &|event| progress.show(event),
    };
    let mut fuzzed = fuzzing.run(session.into_clients(&settings, &own_stop));
    drop(progress);
    fuzzed.run.interrupted = stop.is_raised();
    let unwritten = publisher.write(&mut fuzzed.run, stop);
    print_summary(&fuzzed, &folder.path);
    if !unwritten.is_empty() {
        return Ok(publish::show_unwritten(&unwritten, stop));
    }
    // A shard may well have drawn no programs.
    let is_idle = match plan.shard {
        Some(_) => fuzzed.total.programs == 0 && fuzzed.total.left_out() > 0,
        None => fuzzed.total.programs == 0,
    };
    if is_idle && fuzzed.run.succeeded() {
        console::error("no program ran");
        return Ok(Exit::NOTHING_TO_RUN);
    }
    Ok(Exit::of(&fuzzed.run))
}

impl Arguments {
    fn plan(&self) -> Plan {
        let usual_time = self.programs.is_none().then_some(USUAL_TIME);
        let time = self.time.map(|given| given.0).or(usual_time);
        let mut families = Vec::from_iter(self.family.iter().copied().sorted().dedup());
        if families.is_empty() {
            families.extend(<Family as VariantArray>::VARIANTS);
        }
        Plan {
            families,
            seed: self.seed.unwrap_or_else(new_seed),
            programs: self.programs.map(u64::from),
            deadline: time.map(|time| Instant::now() + time),
            shard: self.shard,
        }
    }

    fn settings(&self, stop: &StopFlag) -> Result<Settings, Error> {
        let mut options = RunOptions {
            devices: self.devices.clone(),
            compiler: self.compiler.clone(),
            reports: self.reports.clone(),
            ..Default::default()
        };
        (options.running.jobs, options.running.timeout) = (self.jobs, self.timeout);
        let config = self.config.clone();
        let settings = run::Arguments { config, options }.settings(Settings::for_fuzzing, stop)?;
        if let Some(flag) = Options::new(&settings.terms.build_options()).changing_results() {
            return Err(Error::usage(format!(
                "fuzz cannot say which results are right under {flag}"
            )));
        }
        Ok(settings)
    }
}

/// It is short enough to type.
fn new_seed() -> u64 {
    let moment = format!("{:?} {}", SystemTime::now(), std::process::id());
    Digest::default().with(moment).value() % 1_000_000_000
}

fn print_summary(Fuzzed { run, total }: &Fuzzed, folder: &Path) {
    let mut lines = String::from("\n");
    for result in run.results.iter().filter(|own| own.repeat.is_empty()) {
        lines += &terminal::case_line(std::slice::from_ref(result), run.devices.len() > 1);
    }
    console::print(&lines);
    run.warnings.iter().for_each(|own| console::warning(own));
    run.errors.iter().for_each(|own| console::error(own));
    let (programs, failures) = (
        counted(total.programs, "program"),
        counted(total.failures, "failure"),
    );
    let mut line = format!("{programs}, {failures}");
    if total.distinct > 0 {
        let folder = folder.join("");
        line += &format!(
            ", {} distinct; each is a test in {}",
            total.distinct,
            folder.display()
        );
    } else if total.failures > 0 || total.known > 0 {
        line += ", nothing new";
    }
    if run.interrupted {
        line += "; interrupted";
    }
    console::print(&format!("\n{}\n", text::line(&line)));
}
