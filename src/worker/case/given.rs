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

impl GivenOutputs {
    pub fn of(resolved: &Resolved, plan: &CasePlan) -> Result<Self, Finding> {
        let mut all = Vec::new();
        for output in &resolved.outputs {
            all.push(given_at(Storage::Argument(output.index), resolved, plan)?);
        }
        for compared in &resolved.compared {
            all.push(given_at(compared.place, resolved, plan)?);
        }
        Ok(GivenOutputs(all))
    }

    /// Whether a value that counts is no longer as it was given. In a comparison, it is enough that
    /// the other side has changed one.
    pub fn are_changed(
        &self,
        resolved: &Resolved,
        observed: &Observed,
        expected: &Expected,
    ) -> bool {
        let mut all_given = self.0.iter();
        let mut is_changed = |bytes: &[u8], extent, expectation: Option<&Expectation>| {
            let given = all_given.next().and_then(Option::as_deref);
            let differs = |bytes| counts_as_change(bytes, given, extent, expectation);
            let other_side = expectation.filter(|_| expected.is_saved());
            differs(bytes) || other_side.is_some_and(|theirs| differs(&theirs.array.bytes))
        };
        let mut finals = resolved.compared.iter().zip(&observed.finals);
        resolved.outputs.iter().any(|output| {
            // A check may read what the expectation leaves out.
            let expectation = output.expectation.as_ref();
            let expectation = expectation.filter(|_| resolved.checks.is_empty());
            let bytes = &observed.memories[output.index].bytes;
            is_changed(bytes, &output.extent, expectation)
        }) || finals.any(|(compared, bytes)| {
            is_changed(bytes, &compared.extent, compared.expectation.as_ref())
        })
    }
}

/// Whether these `bytes` differ from what was `given`, other than where a `_` stands.
fn counts_as_change(
    bytes: &[u8],
    given: Option<&Array>,
    extent: &Extent,
    expectation: Option<&Expectation>,
) -> bool {
    let counts = |index| !expectation.is_some_and(|expected| expected.is_wildcard(index));
    let mut components = 0..extent.length() * extent.layout.width();
    let Some(given) = given else {
        return components.any(counts);
    };
    if given.bytes == bytes {
        return false;
    }
    // An `arg_out` may give the buffer another type than its `arg_in`.
    let [before, now] = [&given.bytes, bytes].map(|bytes| extent.array(bytes.to_vec()));
    components.any(|index| counts(index) && before.get(index) != now.get(index))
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
