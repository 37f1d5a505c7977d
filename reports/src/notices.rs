//! What a reader must know of a run, beyond its results.
//!
//! Every report shows these same sentences, so none can look better than another.

use crate::text::counted;
use crate::{Ending, Run};

/// One sentence about the run as a whole.
pub(crate) struct Notice {
    pub weight: Weight,
    /// It may hold any text of a user or a driver.
    pub text: String,
}

/// How much a notice matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Weight {
    Note,
    Warning,
    /// The run is not whole, or has too little coverage.
    Error,
}

/// The notices of `run`, with the weightiest last.
pub(crate) fn of(run: &Run) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut add = |weight, text| notices.push(Notice { weight, text });
    if let Some(text) = options(run) {
        add(Weight::Note, text);
    }
    for device in &run.devices {
        let on_device = run.results.iter().filter(|it| it.device == device.name);
        let rounded_up = on_device.filter(|result| result.rounded_up).count();
        if rounded_up > 0 {
            let text = format!(
                "{} has no non-uniform work-groups, so the global size was rounded up for {}",
                device.name,
                counted(rounded_up, "result")
            );
            add(Weight::Note, text);
        }
    }
    if run.not_tests > 0 {
        let files = counted(run.not_tests, ".cl file");
        let text = format!("{files} without a header: not tests, not run");
        add(Weight::Note, text);
    }
    for warning in &run.warnings {
        add(Weight::Warning, warning.clone());
    }
    if let Some(coverage) = &run.coverage {
        for warning in coverage.warnings() {
            add(Weight::Warning, warning);
        }
        if let Some(minimum) = coverage.minimum.filter(|_| run.shard.is_some()) {
            let text = format!("--min-coverage {minimum} is left to the merge of the shards");
            add(Weight::Note, text);
        }
    }
    // A run that stopped early gets this warning too, so only the results are asked.
    if Ending::of(&run.results, 0) == Ending::AllSkipped {
        let text = "every case was skipped, so nothing was checked. \
                    --fail-on-skip makes this a failure.";
        add(Weight::Warning, text.into());
    }
    if run.not_run > 0 {
        let cases = counted(run.not_run, "case");
        let text = format!("the run stopped early: {cases} did not run");
        add(Weight::Error, text);
    }
    for error in &run.errors {
        add(Weight::Error, error.clone());
    }
    if let Some(text) = run.coverage_shortfall() {
        add(Weight::Error, text);
    }
    notices
}

/// The sentence that gives what changed the tests from outside their files, if anything did.
pub(crate) fn options(run: &Run) -> Option<String> {
    let shard = run.shard.as_ref();
    let shard = shard.map(|shard| format!("--shard {}/{}", shard.index, shard.count));
    let all: Vec<String> = run.options.iter().cloned().chain(shard).collect();
    (!all.is_empty()).then(|| format!("run with {}", all.join(", ")))
}
