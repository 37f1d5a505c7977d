//! Sums up a plan's sizes and inputs, for whoever must know what rounding can do to them.

use super::plan::CasePlan;
use crate::common::model::{Finding, InputSurvey, Range, SharedBuffer};
use crate::worker::values::array::Array;
use itertools::Itertools;
use kernlit_parser::ArgumentKind;

impl CasePlan<'_> {
    /// The kernel's name and the range of each launch.
    pub fn kernels_and_ranges(&self) -> Result<Vec<(String, Range)>, Finding> {
        let launches = self.launches.iter();
        launches
            .map(|sized| Ok((sized.launch.kernel.name.clone(), sized.planning().range()?)))
            .collect()
    }

    pub fn input_survey(&self) -> InputSurvey {
        let mut survey = InputSurvey::default();
        for index in 0..self.context.case.buffers.len() {
            if let Some(contents) = self.named_buffer(index).ok().and_then(|own| own.contents) {
                add_floats(&mut survey, &contents);
            }
        }
        for sized in &self.launches {
            let scope = sized.planning();
            for (first, second) in scope.launch.bindings.iter().tuple_combinations() {
                let buffer = first
                    .named_buffer()
                    .filter(|_| first.named_buffer() == second.named_buffer());
                survey
                    .shared_buffers
                    .extend(buffer.map(|buffer| SharedBuffer {
                        name: self.context.case.buffers[buffer].name.value.clone(),
                        is_punned: first.parameter.type_name != second.parameter.type_name,
                    }));
            }
            for binding in &scope.launch.bindings {
                if let ArgumentKind::Sampler(sampler) = &binding.given.kind {
                    survey.has_linear_filter |= sampler.filter_mode.name == "LINEAR";
                }
                let (index, span) = (binding.parameter.index, binding.given.span);
                if scope.require_input(index, span).is_err() {
                    continue;
                }
                let Ok(input) = scope.input(index, span) else {
                    continue;
                };
                add_floats(&mut survey, &input);
                if input.component_count() == 1 && !input.get(0).scalar.is_float() {
                    let count = input.get(0).integer().unsigned_abs() as u64;
                    survey.counts.push((binding.parameter.short_name(), count));
                }
            }
        }
        survey
    }
}

fn add_floats(survey: &mut InputSurvey, input: &Array) {
    if !input.layout.scalars().any(|scalar| scalar.is_float()) {
        return;
    }
    survey.longest = survey.longest.max(input.component_count() as u64);
    let components = (0..input.component_count()).map(|index| input.get(index));
    for float in components.filter(|own| own.scalar.is_float()) {
        let size = float.real().abs();
        if size.is_finite() {
            survey.largest = survey.largest.max(size);
            survey.has_tiny |= size > 0.0 && size < 2f64.powi(float.scalar.min_exponent() / 4);
        } else {
            survey.has_special = true;
        }
    }
}
