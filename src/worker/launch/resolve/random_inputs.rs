//! Lists the `random` data of a plan, for the parent to simplify.
//!
//! Data that cannot be known before the first launch is left out, and so stays as it is.

use super::plan::CasePlan;
use super::scope::Scope;
use super::{arguments, named};
use crate::common::model::RandomInput;
use crate::worker::values::data::{DataSite, Drawn};
use kernlit_parser::Contents;

impl CasePlan<'_> {
    /// Each line of the header is listed once.
    pub fn random_inputs(&self) -> Vec<RandomInput> {
        let (context, mut all) = (self.context, Vec::new());
        for (index, buffer) in context.case.buffers.iter().enumerate() {
            let (site, scope) = self.site_of_named(index);
            add(&mut all, buffer.contents.as_ref(), &site, &scope);
        }
        for sized in &self.launches {
            let scope = sized.planning();
            for binding in &scope.launch.bindings {
                let (given, index) = (binding.given, binding.parameter.index);
                let extent = match binding.named_buffer() {
                    Some(buffer) => named::passed(&scope, given, &self.named_extents[buffer])
                        .map(|passed| passed.extent),
                    None => scope.extent(index, given.span),
                };
                if let Ok(extent) = extent {
                    let site = arguments::site_of(context, given, index, &extent);
                    add(&mut all, given.contents(), &site, &scope);
                }
            }
        }
        all
    }
}

fn add(all: &mut Vec<RandomInput>, contents: Option<&Contents>, site: &DataSite, scope: &Scope) {
    let Some(Ok(Some(drawn))) = contents.map(|data| Drawn::new(data, site, scope)) else {
        return;
    };
    let input = drawn.describe();
    match all.iter_mut().find(|known| known.span == input.span) {
        Some(known) => known.is_shared = true,
        None => all.push(input),
    }
}
