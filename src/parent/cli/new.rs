//! `kernlit new`.
//!
//! It never overwrites a file, and it launches none of the source's kernels.

use super::{Exit, console};
use crate::common::model::{Description, TestSource};
use crate::common::sys::{self, files};
use crate::parent::client::{Answer, Client, NoReply, Order, StopFlag};
use crate::parent::config::{BuildFlags, ConfigChoice, RunOptions, Terms, Timeout};
use crate::parent::error::Error;
use crate::parent::judge::{self, TestText, Words};
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::{self, Job};
use crate::parent::tools::skeleton::{self, Build};
use kernlit_parser::did_you_mean;
use kernlit_reports::text;
use std::path::{Path, PathBuf, is_separator};
use std::time::Duration;

const HIDDEN_KERNELS: &str =
    "if an #if hides it, give what the application defines, as in --build-options -DNAME";

#[derive(clap::Args)]
pub struct Arguments {
    /// The source whose kernels need a test. Several are joined in order, and FILE::NAME picks a
    /// raw string of a C++ file
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// Write a case only for this kernel; repeatable
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Where to write the test [default: beside the last source]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// What the source needs to build, such as -DTILE=16
    #[arg(
        long,
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        default_value = "",
        hide_default_value = true
    )]
    build_options: String,
    /// Part of the name of the device to build on [env: KERNLIT_DEVICE]
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// For the build [default: 60s]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Timeout>,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    build: BuildFlags,
}

/// One source, as the command line gives it.
struct GivenSource {
    path: PathBuf,
    /// `::NAME`, or nothing.
    suffix: String,
}

impl GivenSource {
    fn of(word: &Path) -> Self {
        let split = word.to_str().and_then(|text| text.rsplit_once("::"));
        match split.filter(|_| !word.exists()) {
            Some((path, name)) => GivenSource {
                path: path.into(),
                suffix: format!("::{name}"),
            },
            None => GivenSource {
                path: word.into(),
                suffix: String::new(),
            },
        }
    }
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let sources = Vec::from_iter(arguments.sources.iter().map(|word| GivenSource::of(word)));
    let mut code = String::new();
    for GivenSource { path, .. } in &sources {
        code += &files::read_text(path).map_err(|error| Error::cannot("read", path, error))?;
    }
    let last = sources.last().expect("a source is required");
    let target = arguments.target(last);
    if target.symlink_metadata().is_ok() {
        let reason = "it exists, and is never overwritten";
        return Err(Error::cannot("write", &target, reason));
    }
    let mut options = RunOptions::default();
    options.devices.device.extend(arguments.device.clone());
    options.running.timeout = arguments.timeout;
    let settings = Settings::resolve(options, arguments.config.config.as_deref())?;

    // The target's folder may not exist yet, and is not made for a source that does not build.
    let beside = last
        .path
        .with_file_name(target.file_name().unwrap_or_default());
    let job = empty_test(&arguments.build_for(&beside, &sources)?, &beside, &settings)?;
    let build = arguments.build_for(&target, &sources)?;
    empty_test(&build, &target, &settings)?;
    let client = Session::start(&settings, stop)?.into_client(&settings, stop);
    let described = describe(client, &job, settings.terms.timeout);
    let description = match described.and_then(|all| with_only(all, &arguments.kernel)) {
        Ok(description) => description,
        Err(fault) => {
            console::error(&format!("{}: {fault}", last.path.display()));
            return Ok(Exit::FAILURE);
        }
    };
    let cases = text::counted(description.kernels.len(), "case");
    let test = skeleton::write(&build, &code, description).map_err(Error::usage)?;
    files::write_new(&target, test.as_bytes())
        .map_err(|error| Error::cannot("write", &target, error))?;
    let target = target.to_string_lossy();
    let target = text::line(&target);
    console::print(&format!(
        "wrote {target}, with {cases}\n\
         look over its sizes and inputs, then: kernlit run --sanitize --bless {}\n",
        sys::shell_quoted(&target)
    ));
    Ok(Exit::SUCCESS)
}

impl Arguments {
    /// The name tells the tests of one source apart.
    fn target(&self, source: &GivenSource) -> PathBuf {
        let stem = source.path.file_stem().unwrap_or_default();
        let (stem, string) = (stem.to_string_lossy(), source.suffix.strip_prefix("::"));
        let part = self.kernel.first().map(String::as_str).or(string);
        let name = match part.filter(|part| *part != stem) {
            Some(part) => format!("{stem}_{}_test.cl", part.replace(is_separator, "_")),
            None => format!("{stem}_test.cl"),
        };
        match &self.output {
            Some(folder) => folder.join(name),
            None => source.path.with_file_name(name),
        }
    }

    /// What a test at the path `test` must say, so that it needs none of these flags again.
    fn build_for(&self, test: &Path, sources: &[GivenSource]) -> Result<Build, Error> {
        let folder = files::resolved(files::folder_of(test));
        let mut build = Build {
            sources: Vec::new(),
            include_dirs: Vec::new(),
            options: self.build_options.clone(),
        };
        for GivenSource { path, suffix } in sources {
            let name = path.file_name().unwrap_or_default();
            let place = files::resolved(files::folder_of(path)).join(name);
            build.sources.push(way_from(&folder, &place)? + suffix);
        }
        for included in &self.build.include_folders {
            let place = files::resolved(Path::new(&included.0));
            build.include_dirs.push(way_from(&folder, &place)?);
        }
        for definition in &self.build.definitions {
            build.options = format!("{} {}", build.options, definition.option())
                .trim()
                .into();
        }
        Ok(build)
    }
}

/// The path from `folder` to `place`, as a header can hold it.
fn way_from(folder: &Path, place: &Path) -> Result<String, Error> {
    let unfit = "its name cannot stand in a header";
    match files::relative(place, folder).to_str() {
        Some("") => Ok(".".into()),
        Some(way) => Ok(files::with_slashes(way)),
        None => Err(Error::cannot("use", place, unfit)),
    }
}

/// A test that builds the source as the finished one will.
fn empty_test(build: &Build, path: &Path, settings: &Settings) -> Result<Job, Error> {
    let refused = |why: String| Error::usage(format!("the paths cannot stand in a header: {why}"));
    let text = build.empty_test();
    let text = text.map_err(|error| refused(error.to_string()))?;
    let (name, path) = (path.to_string_lossy(), settings.working_folder.join(path));
    let test = TestSource {
        run_options: settings.terms.build_options(),
        ..TestSource::of_text(&name, &path, text)
    };
    match suite::jobs_of(test, &Terms::default()) {
        Ok(mut jobs) => Ok(jobs.swap_remove(0)),
        Err(broken) => Err(refused(broken.message)),
    }
}

/// Why there are no kernels to write cases for.
#[derive(Debug, thiserror::Error)]
enum NoKernels {
    #[error(transparent)]
    NoWorker(#[from] NoReply),
    #[error("{}", format!("{}\n{}", .0.message, .0.detail).trim_end())]
    NotBuilt(Words),
    #[error("there is no kernel in it; {HIDDEN_KERNELS}")]
    NoneAtAll,
    #[error("there is no kernel `{name}`; did you mean `{close}`?")]
    Misspelt { name: String, close: String },
    #[error("there is no kernel `{name}`; it has {known}; {HIDDEN_KERNELS}")]
    Unknown { name: String, known: String },
}

/// The kernels of the job's program, of which there is at least one.
fn describe(mut client: Client, job: &Job, timeout: Duration) -> Result<Description, NoKernels> {
    let terms = Terms::with_timeout(timeout);
    let order = Order::new(job, &job.cases[0], &client.device, &terms);
    match client.ask::<Description>(&order)? {
        Answer::Told(description) if description.kernels.is_empty() => Err(NoKernels::NoneAtAll),
        Answer::Told(description) => Ok(description),
        Answer::Observed(obstacle) => {
            let verdict = judge::verdict(&obstacle, &TestText::new(&job.test));
            Err(NoKernels::NotBuilt(verdict.words))
        }
    }
}

/// Keeps the kernels that are `wanted`, or all if none is.
fn with_only(mut description: Description, wanted: &[String]) -> Result<Description, NoKernels> {
    let names = Vec::from_iter(description.kernels.iter().map(|it| it.name.as_str()));
    if let Some(missing) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        let name = missing.clone();
        return Err(match did_you_mean(missing, names.iter().copied()) {
            Some(close) => NoKernels::Misspelt {
                name,
                close: close.into(),
            },
            None => NoKernels::Unknown {
                name,
                known: text::first_few(&names, 20),
            },
        });
    }
    description
        .kernels
        .retain(|kernel| wanted.is_empty() || wanted.contains(&kernel.name));
    Ok(description)
}
