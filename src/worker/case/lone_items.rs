//! Notices a launch whose work-items are meant to cooperate, but are each alone in their group.
//!
//! That is what a test gets if it gives no local size, and no race within a group can then show.

use super::CaseRunner;
use crate::common::model::{Cooperation, Warning, items};
use crate::worker::launch::types::Resolved;

/// The warning for this launch of the runner's case, if it needs one.
pub fn warning(runner: &CaseRunner, resolved: &Resolved) -> Option<Warning> {
    let written = runner.case.launches[resolved.launch].work.local.as_ref();
    let kernel = &resolved.kernel;
    let is_meant = runner.point.sizes.local_size(written).is_some()
        || kernel.limits.required.is_some()
        || items(resolved.range.global) == 1;
    if is_meant {
        return None;
    }
    let with_barriers = &runner.programs[resolved.launch].kernels_with_barriers;
    let cooperation = if resolved.local_memory() > 0 {
        Cooperation::LocalMemory
    } else if with_barriers.contains(&kernel.name) {
        Cooperation::Barrier
    } else {
        return None;
    };
    Some(Warning::GroupsOfOne {
        span: resolved.span,
        kernel: kernel.name.clone(),
        cooperation,
    })
}
