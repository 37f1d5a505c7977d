//! `kernlit new`.
//!
//! It never overwrites a file.

use super::{Exit, console};
use crate::common::model::TestSource;
use crate::common::sys::{self, files};
use crate::parent::client::{Client, StopFlag};
use crate::parent::config::{BuildFlags, ConfigChoice, RunOptions, Timeout};
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::discover;
use crate::parent::tools::skeleton::{self, Build, Draft, Drafter, NoKernels};
use kernlit_reports::text;
use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Mutex;

/// The endings of the sources that are taken from a folder.
const SOURCE_ENDINGS: [&str; 3] = ["cl", "clc", "ocl"];
/// So many places that a kernel's cases miss are printed.
const MAX_MISSES: usize = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// The source whose kernels need a test. Several are joined in order, and FILE::NAME picks a
    /// raw string of a C++ file. Each source in a folder gets a test of its own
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
    /// Part of the name of the device to try the cases on [env: KERNLIT_DEVICE]
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// For each build and each launch [default: 60s]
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

/// One test that is to be written.
struct Wanted {
    sources: Vec<GivenSource>,
    target: PathBuf,
}

/// What came of one source.
#[derive(Clone, Copy, PartialEq)]
enum Done {
    /// With how many kernels, and how many of those have no confirmed case.
    Written(usize, usize),
    PassedOver,
    Failed,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let takes_folders = arguments.sources.iter().any(|path| path.is_dir());
    let wanted = match takes_folders {
        true => arguments.tests_of_folders()?,
        false => vec![arguments.only_test()?],
    };
    let mut options = RunOptions::default();
    options.devices.device.extend(arguments.device.clone());
    options.running.timeout = arguments.timeout;
    let settings = Settings::resolve(options, arguments.config.config.as_deref())?;
    let writer = Writer {
        arguments: &arguments,
        settings: &settings,
        stop,
    };
    let mut client = Session::start(&settings, stop)?.into_client(&settings, stop);
    let (done, place) = match takes_folders {
        true => (
            writer.write_all(client, &wanted),
            arguments.output.as_ref().unwrap_or(&arguments.sources[0]),
        ),
        false => (
            vec![writer.write(&mut client, &wanted[0], false)?],
            &wanted[0].target,
        ),
    };
    let written = done.iter().filter_map(|done| match done {
        Done::Written(kernels, unconfirmed) => Some((kernels, unconfirmed)),
        _ => None,
    });
    let (kernels, unconfirmed): (Vec<usize>, Vec<usize>) = written.unzip();
    if takes_folders {
        console::print(&format!(
            "wrote {} of {}, for {}; {} without a clean case\n",
            kernels.len(),
            text::counted(done.len(), "test"),
            text::counted(kernels.iter().sum(), "kernel"),
            unconfirmed.iter().sum::<usize>(),
        ));
    }
    if !kernels.is_empty() {
        let place = sys::shell_quoted(&text::line(&place.to_string_lossy())).to_string();
        console::print(&format!(
            "look over the sizes and inputs, then: kernlit run --sanitize --bless {place}\n"
        ));
    }
    Ok(if done.contains(&Done::Failed) {
        Exit::FAILURE
    } else {
        Exit::SUCCESS
    })
}

struct Writer<'a> {
    arguments: &'a Arguments,
    settings: &'a Settings,
    stop: &'a StopFlag,
}

impl Writer<'_> {
    /// Several clients take the tests in turn. One that fails does not stop the others.
    fn write_all(&self, first: Client, wanted: &[Wanted]) -> Vec<Done> {
        let (waiting, done) = (Mutex::new(wanted.iter()), Mutex::new(Vec::new()));
        let another = |_| Client::new(&first.device, self.settings.worker_memory, self.stop);
        let others = Vec::from_iter((1..self.settings.jobs.min(wanted.len())).map(another));
        let next = || waiting.lock().ok()?.next();
        let work = |mut client: Client| {
            while let Some(test) = next() {
                let one = self.write(&mut client, test, true).unwrap_or_else(|error| {
                    console::error(&error.to_string());
                    Done::Failed
                });
                done.lock().iter_mut().for_each(|done| done.push(one));
            }
        };
        std::thread::scope(|scope| {
            for client in others {
                scope.spawn(|| work(client));
            }
            work(first);
        });
        done.into_inner().unwrap_or_default()
    }

    fn write(
        &self,
        client: &mut Client,
        wanted: &Wanted,
        is_in_folder: bool,
    ) -> Result<Done, Error> {
        let Wanted { sources, target } = wanted;
        let source = &sources.last().expect("a source is required").path;
        let pass_over = |reason: &str| {
            let source = source.to_string_lossy();
            console::print(&format!("passed over {}: {reason}\n", text::line(&source)));
            Ok(Done::PassedOver)
        };
        if target.symlink_metadata().is_ok() {
            return pass_over("its test exists, and is never overwritten");
        }
        // The target's folder may not exist yet, and is not made for a source that does not build.
        let beside = source.with_file_name(target.file_name().unwrap_or_default());
        let drafter = Drafter {
            build: &self.arguments.build_for(&beside, sources)?,
            path: &beside,
            settings: self.settings,
        };
        let build = self.arguments.build_for(target, sources)?;
        let unfit = |why| Error::usage(format!("the paths cannot stand in a header: {why}"));
        build.empty_test().map_err(unfit)?;
        let (description, drafts) = match drafter.draft(client, &self.arguments.kernel) {
            Ok(drafted) => drafted,
            Err(NoKernels::NoneAtAll) if is_in_folder => return pass_over("it has no kernel"),
            Err(fault) => {
                console::error(&format!("{}: {fault}", source.display()));
                return Ok(Done::Failed);
            }
        };
        let test = skeleton::write(&build, &description, &drafts).map_err(Error::usage)?;
        files::write_new(target, test.as_bytes())
            .map_err(|error| Error::cannot("write", target, error))?;
        let cases = text::counted(drafts.iter().map(|draft| draft.cases().len()).sum(), "case");
        let told = String::from_iter(drafts.iter().map(summary));
        console::print(&format!(
            "wrote {}, with {cases}\n{told}",
            text::line(&target.to_string_lossy())
        ));
        let unconfirmed = drafts.iter().filter(|draft| !draft.is_confirmed());
        Ok(Done::Written(drafts.len(), unconfirmed.count()))
    }
}

/// What a kernel's cases run of it, and what they miss.
fn summary(draft: &Draft) -> String {
    let (mut lines, coverage) = (draft.doubts(), &draft.coverage);
    let (of_lines, of_branches) = (coverage.line_share(), coverage.branch_share());
    if of_lines.all > 0 {
        let mut shares = format!("{of_lines} of its lines run");
        if of_branches.all > 0 {
            shares += &format!(", and {of_branches} of its branches");
        }
        lines.insert(0, shares);
    }
    let misses = coverage.missed_branches();
    let mut misses = Vec::from_iter(
        misses.map(|(file, branch)| format!("{file}:{}: {}", branch.line, branch.kind)),
    );
    misses.dedup();
    let more = misses.len().saturating_sub(MAX_MISSES);
    lines.extend(misses.into_iter().take(MAX_MISSES));
    lines.extend((more > 0).then(|| format!("... and {more} more")));
    let lines = Vec::from_iter(lines.iter().map(|line| text::line(line)));
    let said = if lines.is_empty() {
        "its lines were not counted".into()
    } else {
        lines.join("\n        ")
    };
    format!("    {}: {said}\n", text::line(draft.name()))
}

/// The sorted paths from `folder` to the sources in it and below it, but for the hidden ones.
fn sources_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let start = files::resolved(folder);
    let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    let mut all = Vec::new();
    for searched in discover::search(std::slice::from_ref(&start), &start)?.folders {
        let within = files::relative(&searched, &start);
        if within.iter().any(is_hidden) {
            continue;
        }
        let unreadable = |error| Error::cannot("read", &folder.join(&within), error);
        for entry in searched.read_dir().map_err(unreadable)? {
            let name = entry.map_err(unreadable)?.file_name();
            let path = searched.join(&name);
            if !is_hidden(&name) && path.is_file() && is_source(&path) {
                all.push(within.join(name));
            }
        }
    }
    all.sort();
    Ok(all)
}

/// Numbers each test whose target an earlier one has, as in `k_2_test.cl`.
fn name_apart(wanted: &mut [Wanted]) {
    // Some file systems ignore case.
    let key = |path: &Path| path.to_string_lossy().to_lowercase();
    let mut taken: HashSet<String> = wanted.iter().map(|test| key(&test.target)).collect();
    let mut seen = HashSet::new();
    for test in wanted
        .iter_mut()
        .filter(|test| !seen.insert(key(&test.target)))
    {
        let stem = test.sources[0]
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        for number in 2.. {
            test.target
                .set_file_name(format!("{stem}_{number}_test.cl"));
            if taken.insert(key(&test.target)) {
                break;
            }
        }
    }
}

/// Whether it has the ending of a source, and is no test itself.
fn is_source(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    let is_test = |bytes| match TestSource::of_text("", path, bytes).parse() {
        Ok(parsed) => parsed
            .file
            .variants
            .iter()
            .any(|variant| !variant.cases.is_empty()),
        Err(_) => path
            .file_stem()
            .is_some_and(|stem| stem.to_string_lossy().ends_with("_test")),
    };
    SOURCE_ENDINGS
        .iter()
        .any(|own| ending.eq_ignore_ascii_case(own))
        && !files::read(path).is_ok_and(is_test)
}

impl Arguments {
    fn only_test(&self) -> Result<Wanted, Error> {
        let sources = Vec::from_iter(self.sources.iter().map(|word| GivenSource::of(word)));
        for GivenSource { path, .. } in &sources {
            files::read_text(path).map_err(|error| Error::cannot("read", path, error))?;
        }
        let last = sources.last().expect("a source is required");
        let target = self.target(last, Path::new(""));
        if target.symlink_metadata().is_ok() {
            let reason = "it exists, and is never overwritten";
            return Err(Error::cannot("write", &target, reason));
        }
        Ok(Wanted { sources, target })
    }

    fn tests_of_folders(&self) -> Result<Vec<Wanted>, Error> {
        if !self.sources.iter().all(|path| path.is_dir()) || !self.kernel.is_empty() {
            return Err(Error::usage(
                "a folder cannot be given with a file, or with --kernel",
            ));
        }
        let (mut wanted, mut seen) = (Vec::new(), HashSet::new());
        for folder in &self.sources {
            for below in sources_below(folder)? {
                let source = GivenSource {
                    path: folder.join(&below),
                    suffix: String::new(),
                };
                if seen.insert(files::resolved(&source.path)) {
                    let target = self.target(&source, below.parent().unwrap_or(Path::new("")));
                    let sources = vec![source];
                    wanted.push(Wanted { sources, target });
                }
            }
        }
        if wanted.is_empty() {
            let reason = format!(
                "it has no source that ends in .{}",
                SOURCE_ENDINGS.join(" or .")
            );
            return Err(Error::cannot("use", &self.sources[0], reason));
        }
        name_apart(&mut wanted);
        Ok(wanted)
    }

    /// The name tells the tests of one source apart. It goes to the folder `within` that of `-o`.
    fn target(&self, source: &GivenSource, within: &Path) -> PathBuf {
        let stem = source.path.file_stem().unwrap_or_default();
        let (stem, string) = (stem.to_string_lossy(), source.suffix.strip_prefix("::"));
        let part = self.kernel.first().map(String::as_str).or(string);
        let name = match part.filter(|part| *part != stem) {
            Some(part) => format!("{stem}_{}_test.cl", part.replace(is_separator, "_")),
            None => format!("{stem}_test.cl"),
        };
        match &self.output {
            Some(folder) => folder.join(within).join(name),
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
