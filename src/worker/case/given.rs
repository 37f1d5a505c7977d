//! Finds out whether a launch left its outputs as the test gave them.
//!
//! Blessing such outputs makes a test that a kernel passes by doing nothing, and two sides that
//! agree on them have shown nothing.

use crate::common::model::{Expected, Finding};
use crate::worker::launch::fills::Holder;
use crate::worker::launch::resolve::CasePlan;
use crate::worker::launch::types::{NewMemory, Observed, Resolved, Value};
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::Expectation;
use crate::worker::values::expression::Storage;
use std::ops::Range;
use std::sync::Arc;

/// What the test has put into the memory of one named buffer, which a swap gives another name.
pub struct GivenBuffer {
    /// The index of the buffer that the memory was made for.
    declared: usize,
    /// What `arg_in` keys have set since, in that order, each with its place in bytes.
    set: Vec<(Range<usize>, Arc<Array>)>,
}

impl GivenBuffer {
    pub fn as_declared(declared: usize) -> Self {
        let set = Vec::new();
        GivenBuffer { declared, set }
    }

    /// Adds to `all` of a case's buffers what a launch sets them to.
    pub fn note_launch(all: &mut [GivenBuffer], resolved: &Resolved) {
        for argument in &resolved.arguments {
            if let Value::Named(named) = &argument.value
                && let Some(contents) = &named.contents
            {
                let place = named.start()..named.start() + contents.bytes.len();
                let set = &mut all[named.buffer].set;
                set.retain(|(earlier, _)| *earlier != place);
                set.push((place, contents.clone()));
            }
        }
    }

    /// These bytes of it, or else all. It is `None` if some of them may be the fill.
    fn part(&self, part: Option<Range<usize>>, plan: &CasePlan) -> Result<Option<Array>, Finding> {
        let NewMemory {
            extent, contents, ..
        } = plan.named_buffer(self.declared)?;
        let part = part.unwrap_or(0..extent.bytes() as usize);
        let covers = |place: &Range<usize>| place.start <= part.start && part.end <= place.end;
        let mut bytes = match contents {
            Some(contents) => Arc::unwrap_or_clone(contents).bytes,
            None if self.set.iter().any(|(place, _)| covers(place)) => {
                vec![0; extent.bytes() as usize]
            }
            None => return Ok(None),
        };
        for (place, contents) in &self.set {
            bytes[place.clone()].copy_from_slice(&contents.bytes);
        }
        Ok(Some(extent.array(bytes[part].to_vec())))
    }
}

/// What the test gave each output of a launch, and then each of its finals. It is `None` for one
/// that held the fill.
pub struct GivenOutputs(pub Vec<Option<Arc<Array>>>);

impl GivenOutputs {
    pub fn of(
        resolved: &Resolved,
        named: &[GivenBuffer],
        plan: &CasePlan,
    ) -> Result<Self, Finding> {
        let outputs = resolved.outputs.iter();
        let places = outputs.map(|output| Storage::Argument(output.index));
        let places = places.chain(resolved.finals.iter().map(|read| read.place));
        let all = places.map(|place| given_at(place, resolved, named, plan));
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
        let mut all_given = self.0.iter();
        let mut is_changed = |bytes: &[u8], layout, expectation: Option<&Expectation>| {
            let given = all_given.next().and_then(Option::as_deref);
            let differs = |bytes| counts_as_change(bytes, given, layout, expectation);
            let other_side = expectation.filter(|_| expected.is_saved());
            differs(bytes) || other_side.is_some_and(|theirs| differs(&theirs.array.bytes))
        };
        let mut finals = resolved.finals.iter().zip(&observed.finals).enumerate();
        resolved.outputs.iter().any(|output| {
            // A check may read what the expectation leaves out.
            let expectation = output.expectation.as_ref();
            let expectation = expectation.filter(|_| resolved.checks.is_empty());
            let bytes = &observed.memories[output.index].bytes;
            is_changed(bytes, &output.extent.layout, expectation)
        }) || finals.any(|(number, (read, bytes))| {
            let compared = resolved.compared.get(number);
            let expectation = compared.and_then(|compared| compared.expectation.as_ref());
            is_changed(bytes, &read.layout, expectation)
        })
    }
}

/// Whether these `bytes` differ from what was `given`, other than where a `_` stands.
fn counts_as_change(
    bytes: &[u8],
    given: Option<&Array>,
    layout: &Layout,
    expectation: Option<&Expectation>,
) -> bool {
    let counts = |index| !expectation.is_some_and(|expected| expected.is_wildcard(index));
    let mut components = 0..bytes.len() / layout.size * layout.width();
    let Some(given) = given else {
        return components.any(counts);
    };
    if given.bytes == bytes {
        return false;
    }
    // An `arg_out` may give the buffer another type than its `arg_in`.
    let bits = |index, bytes| layout.place(index).bits_in(bytes);
    components.any(|index| counts(index) && bits(index, &given.bytes) != bits(index, bytes))
}

fn given_at(
    place: Storage,
    resolved: &Resolved,
    named: &[GivenBuffer],
    plan: &CasePlan,
) -> Result<Option<Arc<Array>>, Finding> {
    let (holder, part) = match place {
        Storage::Named(buffer) => (Holder::Named(buffer), None),
        Storage::Argument(index) => (resolved.holder(index), resolved.part(index)),
    };
    Ok(match holder {
        Holder::Named(buffer) => named[buffer].part(part, plan)?.map(Arc::new),
        Holder::Argument { index, .. } => match &resolved.arguments[index].value {
            Value::New(new) => new.contents.clone(),
            _ => None,
        },
    })
}
