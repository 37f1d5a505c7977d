//! What a client is asked to run.

use super::Device;
use crate::common::model::{
    self, DeviceFacts, Finding, Instrumenting, Language, Point, ProgramChoice,
};
use crate::common::quirks::oclgrind;
use crate::parent::config::Terms;
use crate::parent::judge::Observation;
use crate::parent::suite::{CaseOutline, Job};
use kernlit_parser::Check;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// An *order* is one case at one point, with its limits.
#[derive(Clone)]
pub struct Order<'a> {
    pub job: &'a Job,
    pub case: &'a CaseOutline,
    pub point: Point,
    pub instrumenting: Instrumenting,
    /// For each round.
    pub timeout: Duration,
    pub build_timeout: Duration,
    pub care: Care,
    /// It is set when the program has been built, for another thread to see.
    pub built_at: Option<&'a OnceLock<Instant>>,
}

/// How sure a crash or a hang must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Care {
    /// It gets the whole timeout, and counts only if a fresh worker shows it.
    Usual,
    /// The same, but a fault is foreseen, so the case starts in a fresh worker.
    FreshWorker,
    /// It counts at once, and this is the longest that the case may take.
    Hasty(Duration),
}

impl<'a> Order<'a> {
    /// The case as its header and the `terms` have it, to be checked. A case that is swept or has
    /// trials still needs its size or its trial in `point`.
    pub fn new(job: &'a Job, case: &'a CaseOutline, device: &Device, terms: &Terms) -> Self {
        Order::for_facts(job, case, &device.facts, terms)
    }

    /// The same, for a question that needs no device.
    pub fn without_device(job: &'a Job, case: &'a CaseOutline, terms: &Terms) -> Self {
        Order::for_facts(job, case, &DeviceFacts::default(), terms)
    }

    fn for_facts(job: &'a Job, case: &'a CaseOutline, facts: &DeviceFacts, terms: &Terms) -> Self {
        let is_later = |options: &String| {
            Language::is_later_for(facts, &job.needs, options, &case.settings, case.non_uniform)
        };
        let program = ProgramChoice {
            variant: job.variant,
            later_language: job.options_for(case).iter().any(is_later),
            options_of_case: case.added_options.as_ref().map(|added| added.first_case),
        };
        Order {
            job,
            case,
            point: Point {
                program,
                sizes: terms.sizes.clone(),
                guards: oclgrind::guards_on(facts, terms.guards),
                rounds: terms.rounds,
                must_be_portable: terms.sanitize.contains(Check::Portable),
                ..Default::default()
            },
            // A build test runs nothing that could be checked.
            instrumenting: match case.number {
                0 => Instrumenting::default(),
                _ => Instrumenting {
                    passes: terms.passes(),
                    checks: terms.sanitize,
                    kept_source: None,
                },
            },
            timeout: case.settings.timeout.unwrap_or(terms.timeout),
            build_timeout: job.defaults.timeout.unwrap_or(terms.timeout),
            care: Care::Usual,
            built_at: None,
        }
    }

    /// What the order comes to, if its file is broken or the device lacks what it needs.
    pub fn obstacle(&self, facts: &DeviceFacts) -> Option<Observation> {
        let (job, case) = (self.job, self.case);
        let of_whole_file = |finding: Finding| Observation {
            whole_file: true,
            ..finding.into()
        };
        if let Some(broken) = &job.broken {
            return Some(of_whole_file(Finding::BrokenFile(broken.clone())));
        }
        if let Err(reason) = model::check_file(facts, &job.needs, job.is_spirv) {
            return Some(of_whole_file(reason.into()));
        }
        let check_case = |settings, non_uniform| {
            let check = |options: &String| {
                model::check_case(facts, &job.needs, options, settings, non_uniform)
            };
            job.options_for(case).iter().try_for_each(check)
        };
        let reason = check_case(&case.settings, case.non_uniform).err()?;
        let by_config_alone = check_case(&job.defaults, None);
        Some(Observation {
            whole_file: by_config_alone.as_ref() == Err(&reason),
            ..Finding::Skipped(reason).into()
        })
    }
}
