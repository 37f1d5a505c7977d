//! Digests of all that decides a verdict. A stored result counts only while they are the same.
//!
//! Journals and shards store them, so a change in what goes into one costs users a run.

use super::task::Task;
use crate::common::digest::Digest;
use crate::common::quirks::{self, Variable};
use crate::parent::client::Device;
use crate::parent::settings::Settings;
use crate::parent::suite::{FileDigest, Suite};
use kernlit_reports::{Fingerprint, Status, TestResult};

/// What all shards of a run must have in common.
pub fn of_shards(suite: &Suite, devices: &[Device], settings: &Settings) -> Fingerprint {
    let contents = suite.contents.values().map(|file| file.digest.to_string());
    // These two also choose among the sizes of a sweep, which the digest of the ids cannot show.
    let selection = &settings.terms.selection;
    let mut options = (settings.terms.digest())
        .with_set(selection.filters.iter().map(ToString::to_string))
        .with_set(selection.excludes.iter().map(ToString::to_string));
    // So does an id. Without one the digest must stay what stored shards hold.
    if !selection.ids.is_empty() {
        options = options.with_set(selection.ids.iter().map(|id| id.rest.as_str()));
    }
    for device in devices {
        options = with_driver_variables(options, device);
    }
    let mut files = contents.fold(Digest::default(), Digest::with).to_string();
    if suite.contents.values().any(FileDigest::has_changed) {
        let index = settings.terms.selection.shard.map_or(0, |it| it.index);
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
    let mut digest = settings
        .terms
        .digest()
        .with(env!("CARGO_PKG_VERSION"))
        .with(&facts.name)
        .with(&facts.platform)
        .with(&facts.driver_version)
        .with(facts.max_group_size.to_le_bytes())
        .with(facts.local_memory.to_le_bytes());
    for names in [&facts.extensions, &facts.features] {
        digest = digest.with_set(names.iter());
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

/// What decides how a task runs. Baselines and flakes are left out, because the journal holds what
/// was observed, and a resumed run judges that anew.
pub fn of_task(task: Task) -> Digest {
    let on_device = &task.run.expectations;
    let max_local = on_device.max_local_size(&task.case.id).unwrap_or_default();
    let contents = task.contents().map(|file| file.digest).unwrap_or_default();
    (task.run.fingerprint)
        .with(contents.to_string())
        .with(max_local.to_le_bytes())
        .with(on_device.reason_to_skip(task.id).unwrap_or_default())
}

/// That, and those limits which could have made `result` another. So a longer timeout runs again
/// what timed out, and leaves the passes alone.
pub fn of_result(task: Task, result: &TestResult) -> Digest {
    let mut digest = of_task(task);
    let order = task.order();
    let limits = [order.timeout, order.build_timeout];
    // A sweep skips the sizes that it expects to take too long.
    let is_skipped_size = result.status == Status::Skip && result.swept_size.is_some();
    let was_slow = limits.iter().any(|it| result.seconds > it.as_secs_f64());
    if result.status == Status::Timeout || is_skipped_size || was_slow {
        for limit in limits {
            digest = digest.with(limit.as_nanos().to_le_bytes());
        }
    }
    if result.status >= Status::Flaky {
        digest = digest.with(task.run.settings.terms.retries.to_le_bytes());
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
