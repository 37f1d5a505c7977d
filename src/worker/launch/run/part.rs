//! A part of a named buffer, which a kernel gets as a sub-buffer.
//!
//! The rest of the buffer serves as its guards: a byte that the launch was not given must not
//! change.

use super::memory::{Memory, note_changes};
use crate::common::model::{Finding, GuardDamage};
use crate::worker::launch::types::{Readback, Resolved};
use crate::worker::opencl::{Context, MemoryObject};
use crate::worker::values::array::Array;
use std::ops::Range;

pub(super) struct PassedPart {
    pub object: MemoryObject,
    pub bytes: Range<usize>,
    /// What the whole buffer held before the launch.
    before: Vec<u8>,
    /// This part, and all else of the buffer that the launch may write.
    given: Vec<Range<usize>>,
}

impl PassedPart {
    /// The part of `whole` that the parameter with this index is given, unless it is given all.
    pub fn of(
        resolved: &Resolved,
        index: usize,
        whole: &Memory,
        context: &Context,
    ) -> Result<Option<Self>, Finding> {
        let Some(bytes) = resolved.part(index) else {
            return Ok(None);
        };
        let before = whole.read(context)?;
        let sharers = (0..resolved.arguments.len())
            .filter(|&other| resolved.holder(other) == resolved.holder(index));
        let sharers = sharers.filter(|&it| it == index || !resolved.parameter(it).is_read_only);
        let given = sharers.map(|sharer| resolved.part(sharer).unwrap_or(0..before.len()));
        Ok(Some(PassedPart {
            object: whole.sub_buffer(context, &bytes)?,
            given: given.collect(),
            bytes,
            before,
        }))
    }

    /// What the launch left in and around the part. `of_whole` is what it left in and around the
    /// whole buffer, and `input` is what the part must still hold.
    pub fn inspect(&self, of_whole: Readback, input: Option<&Array>) -> Readback {
        let (now, start) = (of_whole.bytes, self.bytes.start as i64);
        let changed = (0..now.len()).filter(|&at| now[at] != self.before[at]);
        let in_guards = of_whole.damage.iter().flat_map(|it| [it.first, it.last]);
        let strays = changed.map(|at| at as i64).chain(in_guards);
        let strays = strays.filter(|&at| self.is_to_blame_for(at));
        let ends = strays.clone().min().zip(strays.max());
        let mut readback = Readback {
            bytes: now[self.bytes.clone()].to_vec(),
            damage: ends.map(|(first, last)| GuardDamage {
                first: first - start,
                last: last - start,
                is_far: of_whole.damage.is_some_and(|damage| damage.is_far),
            }),
            ..Default::default()
        };
        if let Some(input) = input {
            note_changes(&mut readback.change, input, 0, &readback.bytes);
        }
        readback
    }

    /// Whether the byte at this offset lies outside all that is given, and is nearest to this part.
    fn is_to_blame_for(&self, at: i64) -> bool {
        let distance =
            |bytes: &Range<usize>| (bytes.start as i64 - at).max(at + 1 - bytes.end as i64);
        let own = distance(&self.bytes);
        own > 0 && self.given.iter().all(|other| distance(other) >= own)
    }
}
