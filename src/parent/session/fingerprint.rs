//! Digests of all that decides a verdict. A stored result counts only while they are the same.
//!
//! Journals and shards store them, so a change in what goes into one costs users a run.

use super::task::Task;
use crate::common::build_options;
use crate::common::digest::Digest;
use crate::common::model::{Guards, UnsetLocalSize};
use crate::common::quirks::{self, Variable};
use crate::parent::config::Settings;
use crate::parent::devices::Device;
use crate::parent::suite::{Contents, Suite};
use kernlit_reports::{Fingerprint, Status, TestResult};

/// What all shards of a run must have in common.
pub fn of_shards(suite: &Suite, devices: &[Device], settings: &Settings) -> Fingerprint {
    let contents = suite.contents.values().map(|it| it.digest.to_string());
    // These two also choose among the sizes of a sweep, which the digest of the ids cannot show.
    let (filters, excludes) = (&settings.selection.filters, &settings.selection.excludes);
    let options = with_set(
        of_options(settings),
        filters.iter().map(ToString::to_string),
    );
    let mut options = with_set(options, excludes.iter().map(ToString::to_string));
    // So does an id. Without one the digest must stay what stored shards hold.
    if !settings.selection.ids.is_empty() {
        options = with_set(
            options,
            settings.selection.ids.iter().map(|it| it.rest.clone()),
        );
    }
    for device in devices {
        options = with_driver_variables(options, device);
    }
    let mut files = contents.fold(Digest::default(), Digest::with).to_string();
    if suite.contents.values().any(Contents::has_changed) {
        let index = settings.selection.shard.map_or(0, |it| it.index);
        files = format!("changed while shard {index} ran");
    }
    Fingerprint {
        files,
        options: options.to_string(),
        lists: settings.expectations.digest().to_string(),
    }
}

/// What all tasks on one device have in common. The size of global memory is left out, since a
/// CPU's changes from one boot to the next. A later kernlit may check more.
pub fn of_device(device: &Device, settings: &Settings) -> Digest {
    let facts = &device.facts;
    let mut digest = of_options(settings)
        .with(env!("CARGO_PKG_VERSION"))
        .with(&facts.name)
        .with(&facts.platform)
        .with(&facts.driver_version)
        .with(facts.max_group_size.to_le_bytes())
        .with(facts.local_memory.to_le_bytes());
    for names in [&facts.extensions, &facts.features] {
        digest = with_set(digest, names.iter().cloned());
    }
    with_driver_variables(digest, device)
}

/// Without any such variable the digest stays as it is, so that older shards and journals match.
pub fn with_driver_variables(digest: Digest, device: &Device) -> Digest {
    let variables = quirks::driver_variables(&device.facts, &device.environment);
    variables
        .iter()
        .map(Variable::assignment)
        .fold(digest, Digest::with)
}

/// The options that change what a case does, or what is observed of it.
fn of_options(settings: &Settings) -> Digest {
    let (sizes, simulator) = (&settings.sizes, settings.oclgrind);
    let switches = [
        sizes.unset_local == UnsetLocalSize::Sweep,
        settings.guards == Guards::Off,
        simulator.is_some_and(|checks| checks.races),
        simulator.is_some_and(|checks| checks.uninit),
    ];
    let mut digest = Digest::default()
        .with(sizes.local.as_ref().map_or("", |given| &given.text))
        .with(sizes.global.as_ref().map_or("", |given| &given.text))
        .with(switches.map(u8::from))
        .with(settings.rounds.count().to_le_bytes());
    // Folders differ from one machine to the next. What is found in them has a digest of its own.
    let without_folders = build_options::replace_includes(&settings.build_options, |_| "".into());
    for word in without_folders.split_whitespace() {
        digest = digest.with(word);
    }
    for flag in settings.exploring.flags() {
        digest = digest.with(flag);
    }
    if let Some(comparison) = &settings.comparison {
        digest = digest
            .with(&comparison.other_side)
            .with(format!("{:?}", comparison.tolerances));
    }
    let digest = with_set(digest, settings.allowed.iter().map(|it| it.name().into()));
    let digest = with_set(digest, settings.sanitize.iter().map(|it| it.name().into()));
    let variables = quirks::build_option_variables();
    with_set(digest, variables.iter().map(Variable::assignment))
}

/// Adds texts whose order means nothing.
fn with_set(digest: Digest, texts: impl Iterator<Item = String>) -> Digest {
    let mut texts = Vec::from_iter(texts);
    texts.sort();
    let count = texts.len() as u64;
    texts
        .iter()
        .fold(digest.with(count.to_le_bytes()), Digest::with)
}

/// What decides how a task runs. Baselines and flakes are left out, because the journal holds what
/// was observed, and a resumed run judges that anew.
pub fn of_task(task: Task) -> Digest {
    let judge = &task.run.judge;
    let max_local = judge.max_local_size(&task.case.id).unwrap_or_default();
    let contents = task.contents().map(|it| it.digest).unwrap_or_default();
    (task.run.fingerprint)
        .with(contents.to_string())
        .with(max_local.to_le_bytes())
        .with(judge.reason_to_skip(task.id).unwrap_or_default())
}

/// That, and those limits which could have made `result` another. So a longer timeout runs again
/// what timed out, and leaves the passes alone.
pub fn of_result(task: Task, result: &TestResult) -> Digest {
    let mut digest = of_task(task);
    let limits = [task.timeout(), task.build_timeout()];
    // A sweep skips the sizes that it expects to take too long.
    let is_skipped_size = result.status == Status::Skip && result.swept_size.is_some();
    let was_slow = limits.iter().any(|it| result.seconds > it.as_secs_f64());
    if result.status == Status::Timeout || is_skipped_size || was_slow {
        for limit in limits {
            digest = digest.with(limit.as_nanos().to_le_bytes());
        }
    }
    if result.status >= Status::Flaky {
        digest = digest.with(task.run.settings.retries.to_le_bytes());
    }
    digest
}

/// What a new result is stored with. If a file has changed under it, no later run matches that.
pub fn of_new_result(task: Task, result: &TestResult) -> Digest {
    match task.contents() {
        Some(contents) if contents.has_changed() => Digest::default(),
        _ => of_result(task, result),
    }
}
