//! The selected tests, in outline. Their data stays in the files' text until a worker needs it.

pub mod discover;

use crate::common::digest::Digest;
use crate::common::model::{Broken, Parsed, TestSource};
use crate::common::parallel;
use crate::common::sys::files;
use crate::parent::config::Settings;
use crate::parent::error::Error;
use discover::Found;
use kernlit_parser::{
    Case, CaseSettings, DeviceNeeds, Diagnostic, FileKind, LocalSize, NonUniform, Program, Variant,
    parse_local_size,
};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// One program, and the cases that run on it.
#[derive(Clone)]
pub struct Job {
    pub test: Arc<TestSource>,
    /// The file's place in the order of results.
    pub file_number: usize,
    pub variant: usize,
    pub needs: DeviceNeeds,
    pub is_spirv: bool,
    pub warnings: Warnings,
    /// What `[config]` sets.
    pub defaults: CaseSettings,
    /// A broken file has one case, which stands for it.
    pub broken: Option<Broken>,
    pub cases: Vec<Outline>,
}

#[derive(Clone, Default)]
pub struct Outline {
    pub id: String,
    pub name: String,
    /// Counts `[test]` sections from 1. 0 is a build test.
    pub number: u32,
    pub line: u32,
    pub settings: CaseSettings,
    /// The line of each `expect_stdout`.
    pub stdout_lines: Vec<u32>,
    pub non_uniform: Option<NonUniform>,
    pub swept: Swept,
    pub warnings: Vec<String>,
}

/// What a job makes of the compiler's warnings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Warnings {
    Ignored,
    Matched,
    Errors,
}

/// Which of a case's launches are swept.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Swept {
    #[default]
    None,
    Some,
    All,
}

#[derive(Default)]
pub struct Suite {
    pub jobs: Vec<Job>,
    /// `.cl` files that were met in folders and have no header.
    pub not_tests: usize,
    /// Of the ids in all shards.
    pub ids: Digest,
    pub time: Duration,
}

/// What one file adds to a suite.
#[derive(Default)]
struct Part {
    jobs: Vec<Job>,
    is_not_a_test: bool,
}

impl Suite {
    pub fn load(settings: &Settings) -> Result<Self, Error> {
        let start = Instant::now();
        if settings.paths.is_empty() {
            return Err(Error::no_tests(
                "there is no tests/cl here; name the test files or their folders",
            ));
        }
        let found = discover::discover(&settings.paths, &settings.root)?;
        let parts = parallel::map(found.into_iter(), |found| read(found, settings));
        Ok(Suite {
            time: start.elapsed(),
            ..Suite::of_parts(parts, settings)?
        })
    }

    /// Tests that come from no folder. `tests` are in the order of results.
    pub fn of_sources(tests: Vec<TestSource>, settings: &Settings) -> Result<Self, Error> {
        Suite::of_parts(
            tests
                .into_iter()
                .map(|test| outline(test, true, settings))
                .collect(),
            settings,
        )
    }

    fn of_parts(parts: Vec<Part>, settings: &Settings) -> Result<Self, Error> {
        let mut suite = Suite {
            not_tests: parts.iter().filter(|part| part.is_not_a_test).count(),
            ..Default::default()
        };
        let has_tests = parts.len() > suite.not_tests;
        for (file_number, part) in parts.into_iter().enumerate() {
            suite
                .jobs
                .extend(part.jobs.into_iter().map(|job| Job { file_number, ..job }));
        }
        if suite.jobs.is_empty() {
            let searched = settings
                .paths
                .iter()
                .map(|path| path.display().to_string())
                .collect::<Vec<_>>()
                .join(", ");
            return Err(Error::no_tests(match suite.not_tests {
                _ if has_tests => {
                    "no test is selected: the filters, exclusions and tags leave none".into()
                }
                0 => format!("no test was found in {searched}"),
                count => format!(
                    "no test was found in {searched}, only {} without a header; `kernlit new FILE` writes a test for one",
                    kernlit_reports::text::counted(count, ".cl file")
                ),
            }));
        }
        suite.ids = suite
            .cases()
            .fold(Digest::default(), |digest, case| digest.with(&case.id));
        suite.jobs.retain(|job| {
            settings
                .selection
                .shard
                .is_none_or(|shard| shard.holds(&job.test.name))
        });
        Ok(suite)
    }

    pub fn cases(&self) -> impl Iterator<Item = &Outline> {
        self.jobs.iter().flat_map(|job| &job.cases)
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<TestSource>> {
        self.jobs
            .chunk_by(|a, b| a.file_number == b.file_number)
            .map(|jobs| &jobs[0].test)
    }

    /// Whether this is all of the project's tests.
    pub fn is_everything(&self, settings: &Settings) -> bool {
        let found = |paths| {
            discover::discover(paths, &settings.root)
                .unwrap_or_default()
                .into_iter()
                .map(|it| it.name)
        };
        settings.selection.is_everything() && settings.own_command.is_none() && {
            let taken: HashSet<String> = found(&settings.paths).collect();
            found(&settings.project_paths).all(|name| taken.contains(&name))
        }
    }
}

fn read(found: Found, settings: &Settings) -> Part {
    let Found {
        path,
        name,
        is_named,
        problem,
    } = found;
    let bytes = problem.map_or_else(
        || files::read(&path).map_err(|error| format!("cannot read it: {error}")),
        Err,
    );
    let kind = discover::kind_of(&path).unwrap_or(FileKind::Source);
    let test = |bytes| TestSource {
        name,
        path: path.into(),
        kind,
        bytes,
        program: None,
    };
    match bytes {
        Ok(bytes) => outline(test(bytes), is_named, settings),
        Err(problem) => broken(test(Vec::new()), Broken::new(problem), settings),
    }
}

fn broken(test: TestSource, broken: Broken, settings: &Settings) -> Part {
    let case = Outline {
        id: test.name.clone(),
        name: "file".into(),
        ..Default::default()
    };
    let is_taken = settings.selection.takes_broken_file(&test.name);
    let job = Job {
        test: test.into(),
        file_number: 0,
        variant: 0,
        needs: DeviceNeeds::default(),
        is_spirv: false,
        warnings: Warnings::Ignored,
        defaults: CaseSettings::default(),
        broken: Some(broken),
        cases: vec![case],
    };
    Part {
        jobs: is_taken.then_some(job).into_iter().collect(),
        is_not_a_test: false,
    }
}

fn outline(test: TestSource, is_named: bool, settings: &Settings) -> Part {
    let parsed = match test.parse() {
        Ok(parsed) if !parsed.file.has_header && !is_named => {
            return Part {
                is_not_a_test: true,
                ..Default::default()
            };
        }
        Ok(parsed) => parsed,
        Err(why) => return broken(test, why, settings),
    };
    let test = Arc::new(test);
    let is_taken = |case: &Outline| {
        settings
            .selection
            .takes_case(&case.id, &case.settings.tags, case.swept != Swept::None)
    };
    let variants: Vec<_> = parsed
        .file
        .variants
        .iter()
        .map(|variant| (variant, outlines(&test.name, &parsed, variant, settings)))
        .collect();
    // A case's variants share its expectations, so blessing must hear them all.
    let to_bless = variants
        .iter()
        .flat_map(|(_, cases)| cases)
        .filter(|case| settings.case.bless && is_taken(case));
    let to_bless: HashSet<u32> = to_bless.map(|case| case.number).collect();
    let job = |(number, (variant, mut cases)): (usize, (&Variant, Vec<Outline>))| {
        cases.retain(|case| is_taken(case) || to_bless.contains(&case.number));
        let config = &variant.config;
        let is_spirv = matches!(config.program, Program::IlFile(_));
        (!cases.is_empty()).then(|| Job {
            test: test.clone(),
            file_number: 0,
            variant: number,
            needs: config.device.clone(),
            is_spirv,
            warnings: match () {
                _ if config.makes_warnings_errors() => Warnings::Errors,
                _ if config.expect_build_log.is_some() => Warnings::Matched,
                _ => Warnings::Ignored,
            },
            defaults: config.defaults.clone(),
            broken: None,
            cases,
        })
    };
    Part {
        jobs: variants.into_iter().enumerate().filter_map(job).collect(),
        is_not_a_test: false,
    }
}

fn outlines(file: &str, parsed: &Parsed, variant: &Variant, settings: &Settings) -> Vec<Outline> {
    /// A file's own warnings go to each of its cases, so they are few.
    const MAX_SHARED_WARNINGS: usize = 10;
    let Variant {
        label,
        config,
        cases,
        warnings,
        ..
    } = variant;
    let line = |span: kernlit_parser::Span| parsed.source.line(span.start as usize) as u32;
    let in_words = |warning: &Diagnostic| warning.one_line(file, &parsed.source);
    let shared: Vec<String> = warnings
        .iter()
        .take(MAX_SHARED_WARNINGS)
        .map(in_words)
        .collect();
    if cases.is_empty() {
        let name = format!(
            "{}{label}",
            config
                .name
                .as_deref()
                .filter(|name| !name.is_empty())
                .unwrap_or("build")
        );
        return vec![Outline {
            id: format!("{file}{label}"),
            name,
            settings: config.defaults.clone(),
            warnings: shared,
            ..Default::default()
        }];
    }
    let given = settings
        .case
        .local_size
        .as_deref()
        .and_then(|text| parse_local_size(text).ok());
    let outline = |case: &Case| {
        let is_swept = |local: Option<&LocalSize>| {
            local.map_or(settings.case.sweep, |local| {
                matches!(local, LocalSize::Sweep(_))
            })
        };
        let swept = case
            .launches
            .iter()
            .filter(|launch| is_swept(given.as_ref().or(launch.work.local.as_ref())))
            .count();
        Outline {
            id: format!("{file}::{}{label}", case.name),
            name: format!("{}{label}", case.name),
            number: case.number,
            line: line(case.span),
            settings: case.settings.clone(),
            stdout_lines: case
                .settings
                .expect_stdout
                .iter()
                .map(|it| line(it.span))
                .collect(),
            non_uniform: case
                .launches
                .iter()
                .filter_map(|launch| launch.work.non_uniform)
                .min_by_key(|it| *it != NonUniform::Require),
            swept: match swept {
                0 => Swept::None,
                _ if swept < case.launches.len() => Swept::Some,
                _ => Swept::All,
            },
            warnings: shared
                .iter()
                .cloned()
                .chain(case.warnings.iter().map(in_words))
                .collect(),
        }
    };
    cases.iter().map(outline).collect()
}
