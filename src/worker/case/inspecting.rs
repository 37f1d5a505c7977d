//! Tells of a case's sizes, inputs and code. Nothing runs for that.

use super::CaseRunner;
use crate::common::model::{Finding, Inspection};
use crate::worker::launch::resolve::CasePlan;
use crate::worker::program::{self, SourceReader};
use itertools::Itertools;

impl CaseRunner<'_> {
    pub fn inspect(&self, reader: &mut SourceReader) -> Result<Inspection, Finding> {
        let programs = self.program_facts();
        let plan = CasePlan::new(self.context(&programs))?;
        let (kernels, ranges): (Vec<_>, Vec<_>) = plan.kernels_and_ranges()?.into_iter().unzip();
        let mut names = Vec::from_iter(kernels.iter().map(String::as_str));
        let arguments = self
            .case
            .launches
            .iter()
            .flat_map(|own| own.all_arguments());
        for contents in arguments.filter_map(|argument| argument.contents()) {
            if let kernlit_parser::Data::Reference(reference) = &contents.data {
                names.push(&reference.value);
            }
        }
        let are_chained = kernels.len() > 1 || !self.case.loops.is_empty();
        let different = (self.programs.iter()).unique_by(|own| std::ptr::from_ref(**own));
        let source = &self.test.source;
        let surveys =
            different.map(|own| program::survey(source, &own.built, &names, are_chained, reader));
        Ok(Inspection {
            ranges,
            inputs: plan.input_survey(),
            programs: surveys.collect(),
        })
    }
}
