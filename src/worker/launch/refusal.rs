//! Explains why a driver would not start a kernel.

use super::types::Resolved;
use crate::common::model::{
    DriverFailure, Finding, Operation, RefusalCause, SkipReason, divides, items,
};

pub fn explain(resolved: &Resolved, failure: DriverFailure) -> Finding {
    match cause_of_refusal(resolved) {
        Ok(cause) => {
            let range = resolved.range;
            Finding::driver(resolved.span, Operation::Launch { range, cause }, failure)
        }
        Err(reason) => reason.into(),
    }
}

/// The error is for the one refusal that is no failure: a group that only this kernel cannot have.
fn cause_of_refusal(resolved: &Resolved) -> Result<Option<RefusalCause>, SkipReason> {
    let (kernel, range, rules) = (&resolved.kernel, &resolved.range, &resolved.group_rules);
    if let Some(Err(reason)) = range.local.map(|local| rules.device.check(local)) {
        return Ok(Some(RefusalCause::GroupTooLarge(reason)));
    }
    if let Some(required) = kernel.limits.required
        && range.local != Some(required)
    {
        let kernel = kernel.name.clone();
        return Ok(Some(RefusalCause::RequiredSize { kernel, required }));
    }
    let Some(local) = range.local else {
        return Ok(None);
    };
    let is_divided = divides(local, range.global);
    if !is_divided && !rules.allows_non_uniform {
        return Ok(Some(RefusalCause::UniformGroupsOnly));
    }
    let limit = kernel.limits.max_group_size;
    if items(local) > limit.into() {
        let reason = SkipReason(format!(
            "a work-group of {} items exceeds the limit of {limit} that `{}` has on this device",
            items(local),
            kernel.name
        ));
        if !rules.is_forced {
            return Err(reason);
        }
        return Ok(Some(RefusalCause::GroupTooLarge(reason)));
    }
    Ok((!is_divided).then_some(RefusalCause::Undivided))
}
