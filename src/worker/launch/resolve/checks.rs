//! Compiles a launch's `check` keys.
//!
//! A check that could hold whatever the kernel does is a mistake, and so is an output that has been
//! left to the checks, if none of them reads it.

use super::scope::Scope;
use crate::common::model::Finding;
use crate::worker::values::expression::{Condition, Final, Storage};
use kernlit_parser::Diagnostic;
use std::rc::Rc;

/// A launch's checks, and the memory that they read.
#[derive(Default)]
pub struct Checks {
    pub conditions: Vec<Rc<Condition>>,
    pub finals: Vec<Final>,
}

pub fn compile(scope: &Scope) -> Result<Checks, Finding> {
    let mut checks = Checks::default();
    for written in &scope.launch.written.checks {
        let condition = Condition::new(written, scope)?;
        if condition.finals().is_empty() {
            let message = "this check reads nothing that the launch leaves";
            let help = "`v[k]` is a value before the launch, and `final(v)[k]` is one after it";
            return Err(Diagnostic::new(written.span, message).help(help).into());
        }
        for read in condition.finals() {
            if !checks.finals.iter().any(|known| known.place == read.place) {
                checks.finals.push(read.clone());
            }
        }
        checks.conditions.push(condition.into());
    }
    for binding in &scope.launch.bindings {
        let place = Storage::Argument(binding.parameter.index);
        if let Some(output) = binding.output
            && let Some(contents) = output.contents()
            && contents.span.range().is_empty()
            && !checks.finals.iter().any(|read| read.place == place)
        {
            let name = binding.parameter.short_name();
            let message =
                format!("this `arg_out` has no data, and no `check` reads `final({name})`");
            let help = "to leave it unchecked, write `repeat _`";
            return Err(Diagnostic::new(output.span, message).help(help).into());
        }
    }
    Ok(checks)
}
