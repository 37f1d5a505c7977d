//! `kernlit piglit`, which takes the arguments of piglit's `cl-program-tester` and prints its lines.

use super::{Exit, console};
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::config::{RunOptions, Settings};
use crate::parent::error::Error;
use crate::parent::session::{self, Crew, Machine, StopFlag};
use crate::parent::suite::{Suite, discover};
use kernlit_parser::{FileKind, Version};
use kernlit_reports::{Run, Status, TestResult, terminal, text};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
#[command(
    override_usage = "kernlit piglit FILE [-config HEADER] [-platform NAME] [-device NAME] [-version X.Y]",
    after_help = "A symbolic link named cl-program-tester does the same. PIGLIT_CL_PLATFORM, PIGLIT_CL_DEVICE and \
PIGLIT_CL_VERSION stand in for the options. A name matches by its start."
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

#[derive(Default)]
struct Call {
    file: PathBuf,
    header: Option<PathBuf>,
    platform: String,
    device: String,
    version: Option<Version>,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Exit {
    let worst = match read_call(arguments.words).and_then(|call| run(&call, stop)) {
        Ok(run) => report(&run),
        Err(error) => {
            console::error(&error.to_string());
            Status::Fail
        }
    };
    console::print(&format!("PIGLIT: {{\"result\": \"{}\" }}\n", word(worst)));
    Exit::unless(worst.is_failure())
}

fn read_call(words: Vec<OsString>) -> Result<Call, Error> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let (mut platform, mut device, mut version) = (
        variable("PIGLIT_CL_PLATFORM"),
        variable("PIGLIT_CL_DEVICE"),
        variable("PIGLIT_CL_VERSION"),
    );
    let (mut file, mut header, mut words) = (None, None, words.into_iter());
    while let Some(word) = words.next() {
        let option = match &*word.to_string_lossy() {
            "-config" => &mut header,
            "-platform" => &mut platform,
            "-device" => &mut device,
            "-version" => &mut version,
            // piglit's runners pass these to every test.
            "-auto" | "-fbo" => continue,
            other if other.starts_with('-') || file.is_some() => {
                return Err(Error::usage(format!("unexpected argument `{other}`")));
            }
            _ => {
                file = Some(word);
                continue;
            }
        };
        *option = Some(
            words
                .next()
                .ok_or_else(|| Error::usage(format!("{} needs a value", word.display())))?,
        );
    }
    let text = |value: Option<OsString>| value.unwrap_or_default().to_string_lossy().into_owned();
    let version = version.map(|it| text(Some(it))).map(|it| {
        Version::parse(&it).ok_or_else(|| Error::usage(format!("`{it}` is no version such as 1.2")))
    });
    Ok(Call {
        file: file
            .ok_or_else(|| Error::usage("no test file is given"))?
            .into(),
        header: header.map(PathBuf::from),
        platform: text(platform),
        device: text(device),
        version: version.transpose()?,
    })
}

fn source(call: &Call, settings: &Settings) -> Result<TestSource, Error> {
    let absolute = |path: &Path| settings.working_folder.join(path).into_os_string();
    let is_binary = call
        .file
        .extension()
        .is_some_and(|extension| extension == "bin");
    let (path, kind) = match (&call.header, discover::kind_of(&call.file)) {
        (Some(header), _) => (header, FileKind::HeaderOnly),
        (None, Some(kind)) => (&call.file, kind),
        (None, None) if is_binary => (&call.file, FileKind::HeaderOnly),
        (None, None) => {
            return Err(Error::cannot(
                "run",
                &call.file,
                "a test ends in .cl, .program_test or .bin",
            ));
        }
    };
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
    })
}

fn run(call: &Call, stop: &StopFlag) -> Result<Run, Error> {
    // piglit's runners have their own selection, expectations and parallelism.
    let configured = Settings::resolve(RunOptions::default(), None)?;
    let settings = Settings {
        selection: Default::default(),
        expectations: Default::default(),
        journal: None,
        fail_fast: false,
        retries: 0,
        jobs: 1,
        ..configured
    };
    let suite = Suite::of_sources(vec![source(call, &settings)?], &settings)?;
    let mut machine = Machine::survey(&settings.lists, false, stop)?;
    machine.keep_those_starting_with(&call.platform, &call.device)?;
    for (device, version) in machine
        .devices
        .iter_mut()
        .filter_map(|device| Some((device, call.version?)))
    {
        let facts = Arc::make_mut(&mut device.facts);
        facts.language = facts.language.min(version);
        facts.all_languages.retain(|language| *language <= version);
    }
    Ok(session::run(
        &suite,
        Crew::on(machine, stop)?,
        &settings,
        stop,
        &mut |_| {},
    )?
    .run)
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Pass | Status::Skip | Status::Crash | Status::Timeout => status.name(),
        _ => "fail",
    }
}

/// Prints the subtests, and gives the status of the whole.
fn report(run: &Run) -> Status {
    let mut said = String::new();
    for result in run
        .results
        .iter()
        .filter(|result| !result.message.is_empty() || !result.detail.is_empty())
    {
        // Indented and marked, so that nothing that a kernel prints can pass for a result.
        let explanation = terminal::explanation(result).replace("PIGLIT:", "PIGLIT :");
        said += &format!(
            "> {} on {}\n{}",
            result.status,
            text::line(&result.device),
            text::indented(&explanation, 4)
        );
    }
    // The runners take a repeated subtest for a fault, so each has one line, with its worst status on any device.
    let mut subtests: Vec<&TestResult> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for result in run
        .results
        .iter()
        .filter(|result| result.case > 0 && !result.whole_file)
    {
        let place = *places.entry(&result.name).or_insert(subtests.len());
        match subtests.get_mut(place) {
            Some(known) if known.status < result.status => *known = result,
            Some(_) => {}
            None => subtests.push(result),
        }
    }
    for result in subtests {
        said += &format!(
            "PIGLIT: {{\"subtest\": {{{} : \"{}\"}}}}\n",
            serde_json::Value::from(&*text::line(&result.name)),
            word(result.status)
        );
    }
    console::print(&said);
    run.warnings
        .iter()
        .for_each(|warning| console::warning(warning));
    let unfinished = (run.not_run > 0).then_some(Status::Fail);
    run.results
        .iter()
        .map(|result| result.status)
        .chain(unfinished)
        .max()
        .unwrap_or(Status::Fail)
}
