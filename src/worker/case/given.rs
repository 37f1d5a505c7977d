//! Finds out whether a launch left its outputs as the test gave them.
//!
//! Blessing such outputs makes a test that a kernel passes by doing nothing.

use crate::common::model::Finding;
use crate::worker::trial::fills::Holder;
use crate::worker::trial::resolve::CasePlan;
use crate::worker::trial::types::{Observed, Trial, Value};
use crate::worker::values::array::Array;
use std::sync::Arc;

/// What each output of a trial held when its case began. It is `None` for one that held the fill.
pub struct GivenOutputs(Vec<Option<Arc<Array>>>);

impl GivenOutputs {
    pub fn of(trial: &Trial, plan: &CasePlan) -> Result<Self, Finding> {
        let mut all = Vec::new();
        for output in &trial.outputs {
            all.push(match trial.holder(output.index) {
                Holder::Named(buffer) => plan.named_buffer(buffer)?.contents,
                Holder::Argument { index, .. } => match &trial.arguments[index].value {
                    Value::New(new) => new.contents.clone(),
                    _ => None,
                },
            });
        }
        Ok(GivenOutputs(all))
    }

    pub fn differ_from(&self, trial: &Trial, observed: &Observed) -> bool {
        let Observed::Finished { memories, .. } = observed else {
            return true;
        };
        trial.outputs.iter().zip(&self.0).any(|(output, given)| {
            let now = &memories[output.index].bytes;
            given.as_ref().is_none_or(|given| given.bytes != *now)
        })
    }
}
