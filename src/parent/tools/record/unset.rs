//! Keeps a test from relying on memory that the application never set.
//!
//! The recorder has cleared such memory, and so the application ran with zeros there. But zeros
//! are just what a kernel needs that adds into its output, so the finished test has none.

use super::case::{Given, MemoryUse, RecordedCase};
use kernlit_recorder::ledger::Bytes;

/// Stands in each unset byte of a buffer that was set in part. Any number made of it is large.
const STRAY: u8 = 0x71;

pub fn has_any(case: &RecordedCase) -> bool {
    case.memories()
        .any(|memory| !memory.output.unset.is_empty())
}

/// The names of the arguments that have stray bytes, once the zeros are taken away.
pub fn with_strays(case: &RecordedCase) -> Vec<String> {
    let has_strays = |memory: &MemoryUse| {
        !memory.output.unset.is_empty() && (memory.output.has_data || memory.shared.is_some())
    };
    let found = case
        .named_memories()
        .filter(|(_, memory)| has_strays(memory));
    found.map(|(target, _)| format!("`{target}`")).collect()
}

/// Takes the zeros away. Memory that was never set gets no data, and so the fill of each round. A
/// header cannot leave a part of an input open, so an unset part gets stray bytes.
pub fn take_zeros_away(case: &mut RecordedCase) {
    for shared in &mut case.shared {
        shared.has_data = false;
    }
    for argument in &mut case.arguments {
        let Given::Memory(memory) = &mut argument.given else {
            continue;
        };
        let output = &mut memory.output;
        let length = output.before.bytes.len();
        output.has_data = output.unset.iter().map(Bytes::len).sum::<usize>() < length;
        if !output.unset.is_empty() {
            fill(&mut output.before.bytes, &output.unset);
            output.forget_bound();
        }
        if let Some((shared, first)) = memory.shared {
            let shared = &mut case.shared[shared];
            shared.has_data |= output.has_data;
            fill(&mut shared.before.bytes[first..], &output.unset);
        }
    }
}

fn fill(bytes: &mut [u8], unset: &[Bytes]) {
    for stretch in unset {
        bytes[stretch.clone()].fill(STRAY);
    }
}
