//! Finds out whether a launch left its outputs as the test gave them.
//!
//! Blessing such outputs makes a test that a kernel passes by doing nothing, and two sides that
//! agree on them have shown nothing.

use crate::common::model::{Expected, Finding};
use crate::worker::launch::fills::Holder;
use crate::worker::launch::resolve::CasePlan;
use crate::worker::launch::types::{Extent, Observed, Resolved, Value};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Expectation;
use crate::worker::values::expression::Storage;
use std::sync::Arc;

/// What the test gave each output of a launch, and then each of its compared finals. It is `None`
/// for one that held the fill.
pub struct GivenOutputs(Vec<Option<Arc<Array>>>);

/// One output after the launch.
struct Left<'a> {
    bytes: &'a [u8],
    extent: &'a Extent,
    expectation: Option<&'a Expectation>,
}

impl GivenOutputs {
    pub fn of(resolved: &Resolved, plan: &CasePlan) -> Result<Self, Finding> {
        let outputs = resolved
            .outputs
            .iter()
            .map(|output| Storage::Argument(output.index));
        let places = outputs.chain(resolved.compared.iter().map(|compared| compared.place));
        let all = places.map(|place| given_at(place, resolved, plan));
        all.collect::<Result<_, _>>().map(GivenOutputs)
    }

    /// Whether a value that counts is no longer as it was given. In a comparison, it is enough that
    /// the other side has changed one.
    pub fn are_changed(
        &self,
        resolved: &Resolved,
        observed: &Observed,
        expected: &Expected,
    ) -> bool {
        let Observed::Finished {
            memories, finals, ..
        } = observed
        else {
            return true;
        };
        let outputs = resolved.outputs.iter().map(|output| Left {
            bytes: &memories[output.index].bytes,
            extent: &output.extent,
            // A check may read what the expectation leaves out.
            expectation: output
                .expectation
                .as_ref()
                .filter(|_| resolved.checks.is_empty()),
        });
        let finals = resolved
            .compared
            .iter()
            .zip(finals)
            .map(|(compared, bytes)| Left {
                bytes,
                extent: &compared.extent,
                expectation: compared.expectation.as_ref(),
            });
        outputs.chain(finals).zip(&self.0).any(|(left, given)| {
            let other_side = left.expectation.filter(|_| expected.is_saved());
            left.counts_as_change(left.bytes, given.as_deref())
                || other_side.is_some_and(|theirs| {
                    left.counts_as_change(&theirs.array.bytes, given.as_deref())
                })
        })
    }
}

impl Left<'_> {
    /// Whether these `bytes` differ from what was `given`, other than where a `_` stands.
    fn counts_as_change(&self, bytes: &[u8], given: Option<&Array>) -> bool {
        let counts = |index| {
            !self
                .expectation
                .is_some_and(|expected| expected.is_wildcard(index))
        };
        let mut components = 0..self.extent.length() * self.extent.layout.width();
        let Some(given) = given else {
            return components.any(counts);
        };
        if given.bytes == bytes {
            return false;
        }
        // An `arg_out` may give the buffer another type than its `arg_in`.
        let [before, now] = [&given.bytes, bytes].map(|bytes| Array {
            layout: self.extent.layout.clone(),
            bytes: bytes.to_vec(),
        });
        components.any(|index| counts(index) && before.get(index) != now.get(index))
    }
}

fn given_at(
    place: Storage,
    resolved: &Resolved,
    plan: &CasePlan,
) -> Result<Option<Arc<Array>>, Finding> {
    let (holder, part) = match place {
        Storage::Named(buffer) => (Holder::Named(buffer), None),
        Storage::Argument(index) => (resolved.holder(index), resolved.part(index)),
    };
    let buffer = match holder {
        Holder::Named(buffer) => buffer,
        Holder::Argument { index, .. } => {
            return Ok(match &resolved.arguments[index].value {
                Value::New(new) => new.contents.clone(),
                _ => None,
            });
        }
    };
    let named = plan.named_buffer(buffer)?;
    let part = part.unwrap_or(0..named.extent.bytes() as usize);
    let mut data = resolved.data_for(buffer);
    if let Some((_, set)) = data.find(|(start, set)| (*start..start + set.bytes.len()) == part) {
        return Ok(Some(Arc::new(set.clone())));
    }
    Ok(named.contents.map(|whole| {
        let (layout, bytes) = (whole.layout.clone(), whole.bytes[part].to_vec());
        Arc::new(Array { layout, bytes })
    }))
}
