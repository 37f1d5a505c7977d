//! Which bytes of each buffer and image the application has set.
//!
//! This only tells a test which memory to leave open. What keeps a driver's leftovers out of the
//! spool is that new memory is cleared, so a write that goes unseen here does no harm.

use super::lock;
use crate::ledger::{Backing, Bytes};
use rangemap::RangeSet;
use std::sync::{Arc, Mutex};

/// Stands for all bytes of an object, whatever its size.
pub const ALL: Bytes = 0..usize::MAX;

/// What a buffer or an image holds when it is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The application's own data.
    Given,
    /// Zeros, for which the recorder added `CL_MEM_COPY_HOST_PTR` to the application's flags.
    CopiedZeros,
    /// Zeros from a command of the recorder's.
    FilledZeros,
    /// Whatever the driver's memory held before, which must never be read.
    Leftovers,
}

/// One object's view of some memory. Sub-buffers, and images of a buffer, share that of the buffer.
#[derive(Clone)]
pub struct KnownContents {
    whole: Arc<Mutex<Whole>>,
    /// Where the object lies within the whole.
    place: Bytes,
    /// It is noted when an image is made, since the application may then release the buffer.
    pub backing: Option<Backing>,
}

struct Whole {
    has_added_flag: bool,
    has_leftovers: bool,
    set: RangeSet<usize>,
}

impl KnownContents {
    pub fn new(start: Start) -> Self {
        let whole = Whole {
            has_added_flag: start == Start::CopiedZeros,
            has_leftovers: start == Start::Leftovers,
            set: RangeSet::from_iter((start == Start::Given).then_some(ALL)),
        };
        KnownContents {
            whole: Arc::new(Mutex::new(whole)),
            place: ALL,
            backing: None,
        }
    }

    /// The view of an object that is made from these bytes of this one.
    pub fn part(&self, bytes: Bytes) -> Self {
        KnownContents {
            whole: self.whole.clone(),
            place: self.within_whole(bytes),
            backing: self.backing,
        }
    }

    pub fn note_write(&self, bytes: Bytes) {
        let bytes = self.within_whole(bytes);
        if !bytes.is_empty() {
            lock(&self.whole).set.insert(bytes);
        }
    }

    /// Notes that leftovers have been copied into it.
    pub fn note_leftovers(&self) {
        lock(&self.whole).has_leftovers = true;
    }

    pub fn has_leftovers(&self) -> bool {
        lock(&self.whole).has_leftovers
    }

    pub fn has_added_flag(&self) -> bool {
        lock(&self.whole).has_added_flag
    }

    /// The stretches of its first `length` bytes that nothing has written, in order.
    pub fn unset(&self, length: usize) -> Vec<Bytes> {
        let (own, start) = (self.within_whole(0..length), self.place.start);
        let whole = lock(&self.whole);
        let gaps = whole.set.gaps(&own);
        gaps.map(|gap| gap.start - start..gap.end - start).collect()
    }

    fn within_whole(&self, bytes: Bytes) -> Bytes {
        let shifted = |offset: usize| offset.saturating_add(self.place.start).min(self.place.end);
        shifted(bytes.start)..shifted(bytes.end)
    }
}

#[test]
fn a_buffer_and_its_parts_see_each_other_s_writes() {
    let whole = KnownContents::new(Start::CopiedZeros);
    let (first, second) = (whole.part(0..40), whole.part(40..80));
    whole.note_write(10..20);
    whole.note_write(90..90);
    second.note_write(ALL);
    assert_eq!(whole.unset(100), [0..10, 20..40, 80..100]);
    assert_eq!(first.unset(40), [0..10, 20..40]);
    assert_eq!(second.unset(40), []);
    assert_eq!(KnownContents::new(Start::Given).part(8..16).unset(8), []);
}
