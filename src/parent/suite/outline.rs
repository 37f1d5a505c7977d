//! Parses one test file, and keeps the outlines of the cases that are selected.
//!
//! A file that cannot be read or parsed still becomes a job, so that the run reports it.

use super::discover::{self, Found};
use super::job::{AddedOptions, CaseOutline, Job, Swept};
use crate::common::dependencies::Mentions;
use crate::common::model::{Broken, Parsed, TestSource};
use crate::common::quirks::nvidia::WarningMode;
use crate::common::sys::files;
use crate::parent::config::{AllowedWarning, Naming, Terms};
use crate::parent::judge::warnings::WordedWarning;
use crate::parent::settings::Settings;
use kernlit_parser::{
    Case, CaseSettings, DeviceNeeds, Diagnostic, FileKind, LocalSize, NonUniform, Program, Source,
    Variant,
};
use kernlit_reports::{MatrixValue, TestId};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// What one file adds to a suite.
pub enum FileOutline {
    /// Plain source that was met in a folder.
    NotATest,
    /// There are no jobs if no case is selected.
    Jobs(Vec<Job>, Mentions),
}

pub fn read(found: Found, settings: &Settings) -> FileOutline {
    let naming = Arc::new(Naming::of(&found.origins, &settings.terms.selection.ids));
    let bytes = match found.problem {
        Some(problem) => Err(problem),
        None => files::read(&found.path).map_err(|error| format!("cannot read it: {error}")),
    };
    let mut test = TestSource {
        kind: discover::kind_of(&found.path).unwrap_or(FileKind::Source),
        run_options: settings.terms.build_options(),
        ..TestSource::of_text(&found.name, &found.path, "")
    };
    match bytes {
        Ok(bytes) => test.bytes = bytes,
        Err(problem) => return of_broken(test, Broken::new(problem), naming, settings),
    }
    of_source(test, found.is_named, naming, settings)
}

/// A source that was asked for by name is a test even if it has no header.
pub fn of_source(
    test: TestSource,
    is_named: bool,
    naming: Arc<Naming>,
    settings: &Settings,
) -> FileOutline {
    let parsed = match test.parse() {
        Ok(parsed) => parsed,
        Err(why) => return of_broken(test, why, naming, settings),
    };
    if !is_named && is_plain_source(&parsed, settings) {
        return FileOutline::NotATest;
    }
    let mentions = Mentions::of(&test, &parsed, &settings.working_folder);
    let mut jobs = all_jobs(test, &parsed, &naming, &settings.terms);
    keep_selected(&mut jobs, &naming, settings);
    FileOutline::Jobs(jobs, mentions)
}

/// A file without a header has a warning only if it looks like a test. It is then taken for one, so
/// that the warning is seen.
fn is_plain_source(parsed: &Parsed, settings: &Settings) -> bool {
    let is_accepted =
        |kind| AllowedWarning::covers(&settings.terms.allowed, &CaseSettings::default(), kind);
    let warnings = parsed.file.variants.iter().flat_map(|it| &it.warnings);
    parsed.file.header.is_none() && warnings.filter_map(|warning| warning.kind).all(is_accepted)
}

fn of_broken(
    test: TestSource,
    why: Broken,
    naming: Arc<Naming>,
    settings: &Settings,
) -> FileOutline {
    let id = TestId::of_file(&test.name);
    let mentions = Mentions::guessed(&test);
    if !settings.terms.selection.takes_broken_file(&id) {
        return FileOutline::Jobs(Vec::new(), mentions);
    }
    let job = Job {
        test: test.into(),
        file_number: 0,
        naming,
        variant: 0,
        variant_count: 1,
        needs: DeviceNeeds::default(),
        build_options: String::new(),
        is_spirv: false,
        warning_mode: WarningMode::Ignored,
        defaults: CaseSettings::default(),
        broken: Some(why),
        cases: vec![CaseOutline::of_whole_file(id, "file")],
    };
    FileOutline::Jobs(vec![job], mentions)
}

/// One job for each variant of a test that is in no suite, with all of its cases.
pub fn jobs_of(test: TestSource, terms: &Terms) -> Result<Vec<Job>, Broken> {
    let parsed = test.parse()?;
    Ok(all_jobs(test, &parsed, &Arc::default(), terms))
}

fn all_jobs(test: TestSource, parsed: &Parsed, naming: &Arc<Naming>, terms: &Terms) -> Vec<Job> {
    let test = Arc::new(test);
    let outliner = Outliner {
        file: TestId::of_file(&test.name),
        source: &parsed.source,
        terms,
    };
    let mut jobs = Vec::new();
    for (number, variant) in parsed.file.variants.iter().enumerate() {
        let config = &variant.config;
        jobs.push(Job {
            test: test.clone(),
            file_number: 0,
            naming: naming.clone(),
            variant: number,
            variant_count: parsed.file.variants.len(),
            needs: config.device.clone(),
            build_options: config.build_options.clone(),
            is_spirv: matches!(config.program, Program::IlFile(_)),
            warning_mode: WarningMode::of(variant),
            defaults: config.defaults.clone(),
            broken: None,
            cases: outliner.cases(variant),
        });
    }
    jobs
}

fn keep_selected(jobs: &mut Vec<Job>, naming: &Naming, settings: &Settings) {
    let is_selected = |case: &CaseOutline| {
        let selection = &settings.terms.selection;
        naming.takes_case(&case.id, case.is_swept())
            && selection.takes_case(&case.id, &case.settings.tags, case.is_swept())
    };
    // A case's variants share its expectations, so blessing needs the outputs of them all.
    let mut to_bless = HashSet::new();
    if settings.terms.goal.is_blessing() {
        let cases = jobs.iter().flat_map(|job| &job.cases);
        let selected = cases.filter(|case| is_selected(case));
        to_bless.extend(selected.map(|case| case.number));
    }
    for job in jobs.iter_mut() {
        job.cases
            .retain(|case| to_bless.contains(&case.number) || is_selected(case));
    }
    jobs.retain(|job| !job.cases.is_empty());
}

/// Makes the outlines of one file.
struct Outliner<'a> {
    file: TestId,
    source: &'a Source,
    terms: &'a Terms,
}

impl Outliner<'_> {
    fn cases(&self, variant: &Variant) -> Vec<CaseOutline> {
        let values = variant.matrix.iter();
        let values = values.map(|entry| MatrixValue {
            name: entry.name.clone(),
            value: entry.value.clone(),
        });
        let id = self.file.with_matrix(values);
        if variant.cases.is_empty() {
            let name = variant.config.name.as_deref();
            let name = name.filter(|name| !name.is_empty()).unwrap_or("build");
            return vec![CaseOutline {
                settings: variant.config.defaults.clone(),
                warnings: self.in_words(&variant.warnings, &variant.config.defaults),
                ..CaseOutline::of_whole_file(id, name)
            }];
        }
        let mut outlines = Vec::with_capacity(variant.cases.len());
        let mut known_options = HashMap::new();
        for (first_case, case) in variant.cases.iter().enumerate() {
            let mut outline = self.case(case, &id, &variant.warnings);
            if case.launches.iter().any(|it| !it.build_options.is_empty()) {
                let shared = known_options
                    .entry(case.added_options())
                    .or_insert_with_key(|texts| {
                        let texts = Vec::clone(texts);
                        Arc::new(AddedOptions { first_case, texts })
                    });
                outline.added_options = Some(shared.clone());
            }
            outlines.push(outline);
        }
        outlines
    }

    fn case(&self, case: &Case, variant: &TestId, shared_warnings: &[Diagnostic]) -> CaseOutline {
        let modes = case.launches.iter().flat_map(|it| it.work.non_uniform);
        let mut warnings = self.in_words(shared_warnings, &case.settings);
        warnings.extend(self.in_words(&case.warnings, &case.settings));
        let exploration = &case.exploration;
        let names = exploration
            .varied
            .iter()
            .map(|axis| axis.name.value.clone());
        CaseOutline {
            id: variant.with_case(&case.name),
            name: case.name.as_str().into(),
            number: case.number,
            line: self.source.line(case.span.start as usize) as u32,
            settings: case.settings.clone(),
            non_uniform: modes.min_by_key(|mode| *mode != NonUniform::Require),
            swept: self.swept(case),
            varied_names: exploration.has_trials().then(|| names.collect()),
            added_options: None,
            warnings,
        }
    }

    fn swept(&self, case: &Case) -> Swept {
        let swept = case.launches.iter().filter(|launch| {
            let local = self.terms.sizes.local_size(launch.work.local.as_ref());
            matches!(local, Some(LocalSize::Sweep(_)))
        });
        match swept.count() {
            0 => Swept::None,
            count if count < case.launches.len() => Swept::Some,
            _ => Swept::All,
        }
    }

    /// Those of `warnings` that are not accepted for a case with these settings.
    fn in_words(&self, warnings: &[Diagnostic], case: &CaseSettings) -> Vec<WordedWarning> {
        let mut worded = Vec::new();
        for warning in warnings {
            let kind = warning.kind.expect("the parser gives each warning a kind");
            if !AllowedWarning::covers(&self.terms.allowed, case, kind) {
                let words = warning.one_line(&self.file.file, self.source);
                worded.push(WordedWarning::new(kind, &words));
            }
        }
        worded
    }
}
