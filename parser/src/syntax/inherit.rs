//! Adds the lists of `[config]` to those of a case.
//!
//! What `[config]` says holds for every case, so a case can lengthen a list but never replace it.
//! A case that adds nothing shares the list. The others need a copy, and those copies are limited.

use super::cursor::Parsed;
use crate::diagnostics::{Diagnostic, MAX_FILE_BYTES, Span};
use crate::model::{Acceptance, CaseSettings};
use std::collections::HashMap;
use std::sync::Arc;

/// How many bytes of inherited lists the cases of one file may copy.
pub(crate) const COPY_BUDGET: usize = MAX_FILE_BYTES;

/// Puts each list of `config` in front of the same list of `own`. The case stands at `span`.
pub(crate) fn add_lists(
    own: &mut CaseSettings,
    config: &CaseSettings,
    budget: &mut usize,
    span: Span,
) -> Parsed<()> {
    own.allowed_checks = own.allowed_checks.union(config.allowed_checks);
    let mut joiner = Joiner { budget, span };
    for (own, inherited) in [
        (&mut own.device_extensions, &config.device_extensions),
        (&mut own.platform_extensions, &config.platform_extensions),
        (&mut own.device_features, &config.device_features),
        (&mut own.tags, &config.tags),
    ] {
        joiner.join(own, inherited, String::as_str)?;
    }
    joiner.append_acceptances(&mut own.acceptances, &config.acceptances)?;
    joiner.join(&mut own.expect_stdout, &config.expect_stdout, |line| {
        &line.value
    })?;
    joiner.join(
        &mut own.allowed_warnings,
        &config.allowed_warnings,
        |kind| kind.name(),
    )
}

struct Joiner<'a> {
    budget: &'a mut usize,
    span: Span,
}

impl Joiner<'_> {
    /// All are kept, since one name may be accepted for several checks.
    fn append_acceptances(
        &mut self,
        own: &mut Arc<[Acceptance]>,
        inherited: &Arc<[Acceptance]>,
    ) -> Parsed<()> {
        if own.is_empty() {
            *own = Arc::clone(inherited);
            return Ok(());
        }
        let bytes = |one: &Acceptance| size_of::<Acceptance>() + one.name.value.len();
        spend(self.budget, inherited.iter().map(bytes).sum(), self.span)?;
        *own = [&inherited[..], own].concat().into();
        Ok(())
    }

    /// An item that both lists have counts once, so a case that restates a line of `expect_stdout`
    /// does not have to print it twice.
    fn join<T: Clone>(
        &mut self,
        own: &mut Arc<[T]>,
        inherited: &Arc<[T]>,
        text_of: fn(&T) -> &str,
    ) -> Parsed<()> {
        if own.is_empty() {
            *own = Arc::clone(inherited);
            return Ok(());
        }
        let mut unmatched: HashMap<&str, usize> = HashMap::new();
        for item in inherited.iter() {
            spend(self.budget, size_of::<T>() + text_of(item).len(), self.span)?;
            *unmatched.entry(text_of(item)).or_default() += 1;
        }
        let mut joined = inherited.to_vec();
        for item in own.iter() {
            match unmatched.get_mut(text_of(item)) {
                Some(count) if *count > 0 => *count -= 1,
                _ => joined.push(item.clone()),
            }
        }
        *own = joined.into();
        Ok(())
    }
}

/// Takes `bytes` from what is left of [`COPY_BUDGET`], for the case at `span`.
pub(crate) fn spend(budget: &mut usize, bytes: usize, span: Span) -> Parsed<()> {
    if bytes > *budget {
        *budget = 0;
        let limit = COPY_BUDGET >> 20;
        let message =
            format!("the lists that the cases inherit grow past the limit of {limit} MiB");
        return Err(Diagnostic::new(span, message));
    }
    *budget -= bytes;
    Ok(())
}
