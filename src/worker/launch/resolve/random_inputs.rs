//! Lists the `random` data of a plan, for the parent to simplify or for probing to draw anew.

use super::plan::CasePlan;
use super::scope::Scope;
use super::{arguments, named};
use crate::common::model::{InputLine, RandomInput};
use crate::worker::values::data::{DataSite, Drawn};
use itertools::Itertools;
use kernlit_parser::{Contents, Data, Direction};

impl CasePlan<'_> {
    /// Each line that gives the kernels `random` data which could have other values.
    pub fn redrawable_inputs(&self) -> Vec<InputLine> {
        let mut given = Vec::new();
        for buffer in &self.context.case.buffers {
            given.push((buffer.contents.as_ref(), format!("@{}", buffer.name.value)));
        }
        let bindings = self
            .launches
            .iter()
            .flat_map(|sized| &sized.launch.bindings);
        for binding in bindings.filter(|binding| binding.given.direction == Direction::In) {
            given.push((binding.given.contents(), binding.parameter.short_name()));
        }
        let mut constant = self.random_inputs();
        constant.retain(has_one_value);
        let lines = given.into_iter().filter_map(|(contents, name)| {
            let &Contents { ref data, span, .. } = contents?;
            let is_constant = constant.iter().any(|input| input.span == span);
            (matches!(data, Data::Random { .. }) && !is_constant)
                .then_some(InputLine { span, name })
        });
        let lines = lines.unique_by(|line| line.span);
        lines.sorted_by_key(|line| line.span).collect()
    }

    /// Each line of the header is listed once. Data that cannot be known before the first launch
    /// is left out, and so stays as it is.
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

fn has_one_value(input: &RandomInput) -> bool {
    let is_whole = !input.scalars.iter().any(|scalar| scalar.is_float());
    is_whole && matches!(input.range, Some([low, high]) if high.ceiling() - low.ceiling() == 1)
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
