//! `kernlit piglit`, which stands in for piglit's `cl-program-tester`.
//!
//! The last line is always a result, and nothing that a kernel prints can pass for one. Each
//! subtest is printed as it ends, because piglit's runners start their timeout anew at each.

use super::{Exit, console};
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::client::StopFlag;
use crate::parent::config::RunOptions;
use crate::parent::debug_log;
use crate::parent::devices::Machine;
use crate::parent::error::Error;
use crate::parent::judge::expectations::UNNAMED_SUBTEST;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::{CaseOutline, Suite, discover};
use kernlit_parser::{FileKind, Version};
use kernlit_reports::{Ending, Run, Status, TestResult, terminal, text};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
#[command(
    override_usage = "kernlit piglit FILE [-config HEADER] [-platform NAME] [-device NAME] \
    [-version X.Y]",
    after_help = "A symbolic link named cl-program-tester does the same. PIGLIT_CL_PLATFORM, \
    PIGLIT_CL_DEVICE and PIGLIT_CL_VERSION stand in for the options. A name matches by its start."
)]
pub struct Arguments {
    /// piglit's own arguments
    #[arg(
        value_name = "ARGUMENT",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    words: Vec<OsString>,
}

/// What piglit's arguments and variables ask for.
struct Call {
    file: PathBuf,
    header: Option<PathBuf>,
    platform: String,
    device: String,
    /// The latest version of OpenCL C that may be used.
    version: Option<Version>,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Exit {
    let ending = match read_call(arguments.words).and_then(|call| run(&call, stop)) {
        Ok(run) => {
            for warning in &run.warnings {
                console::warning(warning);
            }
            run.ending()
        }
        Err(error) => {
            console::error(&error.to_string());
            Ending::Unfinished
        }
    };
    let status = match ending {
        Ending::Passed => Status::Pass,
        Ending::AllSkipped => Status::Skip,
        Ending::Failed(worst) => worst,
        _ => Status::Fail,
    };
    console::print(&format!("PIGLIT: {{\"result\": \"{}\" }}\n", word(status)));
    Exit::unless(status.is_failure())
}

fn read_call(words: Vec<OsString>) -> Result<Call, Error> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let mut platform = variable("PIGLIT_CL_PLATFORM");
    let mut device = variable("PIGLIT_CL_DEVICE");
    let mut version = variable("PIGLIT_CL_VERSION");
    let (mut file, mut header) = (None, None);
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let option = match &*word.to_string_lossy() {
            "-config" => &mut header,
            "-platform" => &mut platform,
            "-device" => &mut device,
            "-version" => &mut version,
            // piglit's runners pass these to every test.
            "-auto" | "-fbo" => continue,
            "-v" | "--verbose" => {
                debug_log::start();
                continue;
            }
            other if other.starts_with('-') || file.is_some() => {
                return Err(Error::usage(format!("unexpected argument `{other}`")));
            }
            _ => {
                file = Some(word);
                continue;
            }
        };
        *option = words.next();
        if option.is_none() {
            return Err(Error::usage(format!("{} needs a value", word.display())));
        }
    }
    let file = file.ok_or_else(|| Error::usage("no test file is given"))?;
    Ok(Call {
        file: file.into(),
        header: header.map(PathBuf::from),
        platform: platform.unwrap_or_default().to_string_lossy().into(),
        device: device.unwrap_or_default().to_string_lossy().into(),
        version: version.map(read_version).transpose()?,
    })
}

fn read_version(word: OsString) -> Result<Version, Error> {
    let text = word.to_string_lossy();
    Version::parse(&text).ok_or_else(|| Error::usage(format!("`{text}` is no version such as 1.2")))
}

fn source(call: &Call, settings: &Settings) -> Result<TestSource, Error> {
    let absolute = |path: &Path| settings.working_folder.join(path).into_os_string();
    let is_binary = call.file.extension().is_some_and(|ending| ending == "bin");
    let (path, kind) = match (&call.header, discover::kind_of(&call.file)) {
        (Some(header), _) => (header, FileKind::HeaderOnly),
        (None, Some(kind)) => (&call.file, kind),
        (None, None) if is_binary => (&call.file, FileKind::HeaderOnly),
        (None, None) => {
            let rule = "a test ends in .cl, .program_test or .bin";
            return Err(Error::cannot("run", &call.file, rule));
        }
    };
    // A binary without a header is a build test.
    let bytes = if is_binary && call.header.is_none() {
        b"[config]".into()
    } else {
        files::read(path).map_err(|error| Error::cannot("read", path, error))?
    };
    Ok(TestSource {
        name: path.display().to_string(),
        path: absolute(path),
        kind,
        bytes,
        program: (kind == FileKind::HeaderOnly).then(|| absolute(&call.file)),
        run_options: settings.terms.build_options(),
        last_options: String::new(),
        keeps_program: false,
    })
}

fn run(call: &Call, stop: &StopFlag) -> Result<Run, Error> {
    // piglit's runners have their own selection, expectations and parallelism.
    let mut settings = Settings {
        expectations: Default::default(),
        journal: None,
        fail_fast: false,
        jobs: 1,
        ..Settings::resolve(RunOptions::default(), None)?
    };
    (settings.terms.selection, settings.terms.retries) = (Default::default(), 0);
    settings.terms.coverage = false;
    let suite = Suite::of_sources(vec![source(call, &settings)?], &settings)?;
    let mut machine = Machine::survey(&settings.lists, stop);
    machine.keep_those_starting_with(&call.platform, &call.device)?;
    if let Some(version) = call.version {
        for device in &mut machine.devices {
            let facts = Arc::make_mut(&mut device.facts);
            facts.language = facts.language.min(version);
            facts.all_languages.retain(|language| *language <= version);
        }
    }
    let mut session = Session::on(machine, stop)?;
    let mut printer = Printer {
        devices: session.devices.len(),
        unnamed: first_unnamed(&suite),
        waiting: BTreeMap::new(),
    };
    let finished = session.run(&suite, &settings, stop, &mut |results| printer.add(results));
    printer.finish();
    Ok(finished?.run)
}

/// piglit's word for a status.
fn word(status: Status) -> &'static str {
    match status {
        Status::Pass | Status::Skip | Status::Crash | Status::Timeout => status.name(),
        _ => "fail",
    }
}

/// The number of the first case that has no `name`. Only that one gets piglit's name for such a
/// case, because piglit's runners take a repeated subtest for a fault.
fn first_unnamed(suite: &Suite) -> Option<u32> {
    let text = String::from_utf8_lossy(&suite.files().next()?.bytes);
    let name_keys = text
        .lines()
        .filter_map(|line| line.split('#').next()?.split_once(':'));
    let written: HashSet<&str> = name_keys
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case("name"))
        .map(|(_, name)| name.trim())
        .collect();
    let is_unnamed = |case: &&CaseOutline| {
        *case.name == format!("case {}", case.number) && !written.contains(&*case.name)
    };
    suite.cases().find(is_unnamed).map(|case| case.number)
}

/// Prints a case's subtests as soon as every device has run it.
struct Printer {
    devices: usize,
    unnamed: Option<u32>,
    /// By the case's id, its results on each device that has run it.
    waiting: BTreeMap<String, Vec<Vec<TestResult>>>,
}

impl Printer {
    /// Takes the results of one case on one device.
    fn add(&mut self, results: &[TestResult]) {
        let Some(first) = results.first() else {
            return;
        };
        print_explanations(results);
        let by_device = self.waiting.entry(first.case_id().into()).or_default();
        by_device.push(results.into());
        if by_device.len() == self.devices {
            print_subtests(&by_device.concat(), self.unnamed);
            self.waiting.remove(first.case_id());
        }
    }

    /// Prints the cases that some device never ran.
    fn finish(self) {
        for by_device in self.waiting.values() {
            print_subtests(&by_device.concat(), self.unnamed);
        }
    }
}

fn print_explanations(results: &[TestResult]) {
    let mut said = String::new();
    for result in results {
        if result.message.is_empty() && result.detail.is_empty() {
            continue;
        }
        let explanation = terminal::explanation(result).replace("PIGLIT:", "PIGLIT :");
        said += &format!("> {} on {}\n", result.status, text::line(&result.device));
        said += &text::indented(&explanation, 4);
    }
    console::print(&said);
}

fn print_subtests(results: &[TestResult], unnamed: Option<u32>) {
    let mut said = String::new();
    for result in subtests(results) {
        let mut name = text::line(&result.name).into_owned();
        if unnamed == Some(result.case) {
            name = name.replacen(&format!("case {}", result.case), UNNAMED_SUBTEST, 1);
        }
        let (name, word) = (serde_json::Value::from(name), word(result.status));
        said += &format!("PIGLIT: {{\"subtest\": {{{name} : \"{word}\"}}}}\n");
    }
    console::print(&said);
}

/// The worst result of each case on any device. piglit takes a repeated subtest for a fault.
fn subtests(results: &[TestResult]) -> Vec<&TestResult> {
    let mut worst: Vec<&TestResult> = Vec::new();
    let mut places = HashMap::new();
    for result in results {
        if result.case == 0 || result.whole_file {
            continue;
        }
        let place = *places.entry(&result.name).or_insert(worst.len());
        match worst.get_mut(place) {
            None => worst.push(result),
            Some(known) if known.status < result.status => *known = result,
            Some(_) => {}
        }
    }
    worst
}
