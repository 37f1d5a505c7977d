//! The pass that counts how often each line, function and branch runs.
//!
//! It gives a counter only to a stretch of code whose count does not follow from others. An `else`
//! has none, for one, since it runs as often as its `if` less the first arm.

mod expressions;
mod map;
mod rewrite;
mod slots;
mod tally;

use crate::common::model::NotSanitized;
use crate::worker::launch::run::{Pass, Sighting, State, WatchedLaunch};
use clc::tree::{Function, Unit};
use kernlit_reports::coverage::Coverage;
use map::ProgramMap;

/// A counter is two words of 32 bits, since not every device has wider atomics.
const COUNTER_BYTES: usize = 8;
/// The groups share out several *rows* of counters, so that they seldom wait for each other.
const MAX_ROWS: usize = 64;
/// The state is read after each launch, so a program with many counters has fewer rows.
const MAX_BYTES_OF_ROWS: usize = 64 << 10;
/// No two rows share a line of the cache.
const ROW_ALIGNMENT: usize = 128;

pub struct Count {
    map: ProgramMap,
    source: String,
    rows: usize,
    row_bytes: usize,
}

impl Count {
    pub fn new(unit: &Unit) -> Self {
        let (map, program) = rewrite::instrument(unit);
        let row_bytes = (map.counters.max(1) * COUNTER_BYTES).next_multiple_of(ROW_ALIGNMENT);
        let rows = 1 << (MAX_BYTES_OF_ROWS / row_bytes).clamp(1, MAX_ROWS).ilog2();
        let source = format!(
            "#define KERNLIT_ROWS {rows}\n#define KERNLIT_ROW_WORDS {}\n{}\n{}{program}",
            row_bytes / size_of::<u32>(),
            include_str!("runtime.cl"),
            slots::macros(&map)
        );
        Count {
            map,
            source,
            rows,
            row_bytes,
        }
    }

    /// The value of each counter, over all rows.
    fn counters(&self, state: &[u8]) -> Vec<u64> {
        let mut sums = vec![0u64; self.map.counters];
        for row in state.chunks(self.row_bytes) {
            for (sum, bytes) in sums.iter_mut().zip(row.as_chunks().0) {
                *sum = sum.saturating_add(u64::from_le_bytes(*bytes));
            }
        }
        sums
    }
}

/// All code of the program, with counts of 0. What only the `references` reach is a part of the
/// test, and is left out.
pub fn outline(unit: &Unit, references: &[&str]) -> Coverage {
    let (map, _) = rewrite::instrument(unit);
    let of_references = unit.reached_from(references.iter().copied());
    let is_tested = |function: &&Function| match function.is_kernel {
        true => !references.contains(&&*function.name),
        false => !of_references.contains(&*function.name),
    };
    let tested = unit.functions.iter().filter(is_tested);
    let names = unit.reached_from(tested.map(|function| &*function.name));
    map.coverage(&names, &vec![0; map.counters])
}

impl Pass for Count {
    fn source(&self) -> String {
        self.source.clone()
    }

    fn state_for<'a>(&'a self, launch: WatchedLaunch<'a>) -> Result<State<'a>, NotSanitized> {
        let bytes = self.rows * self.row_bytes;
        let read = move |state: &[u8]| {
            let reached = self.map.functions_of(&launch.resolved.kernel.name);
            Sighting {
                coverage: Some(self.map.coverage(&reached, &self.counters(state))),
                ..Default::default()
            }
        };
        Ok(State {
            bytes,
            header: Vec::new(),
            bytes_to_read: bytes,
            read: Box::new(read),
        })
    }
}
