//! Finds the broken flags that one launch shows by itself.

use super::launch::change_in;
use crate::common::model::{Breach, BrokenFlag, ParameterKind};
use crate::worker::launch::types::{Observed, Resolved};
use kernlit_parser::MemoryFlag;

pub fn broken_flags(resolved: &Resolved, observed: &Observed) -> Vec<BrokenFlag> {
    let breach_of = |index: usize| {
        let (flag, parameter) = (resolved.arguments[index].flag?, resolved.parameter(index));
        let suits_image = match flag {
            MemoryFlag::ReadOnly => parameter.is_read_only,
            MemoryFlag::WriteOnly => !parameter.is_read_only && !parameter.is_read_write,
        };
        if parameter.kind == ParameterKind::Image && !suits_image {
            return Some(Breach::Qualifier);
        }
        let change = change_in(resolved, observed, index);
        change
            .filter(|_| resolved.is_read_only_by_flag(index))
            .map(Breach::Changed)
    };
    let indices = 0..resolved.arguments.len();
    Vec::from_iter(indices.filter_map(|index| broken_flag(resolved, index, breach_of(index)?)))
}

/// It is `None` unless the argument with this index has a flag.
pub fn broken_flag(resolved: &Resolved, index: usize, breach: Breach) -> Option<BrokenFlag> {
    let argument = &resolved.arguments[index];
    Some(BrokenFlag {
        span: argument.span,
        kernel: resolved.kernel.name.clone(),
        parameter: resolved.parameter(index).clone(),
        flag: argument.flag?,
        breach,
    })
}
