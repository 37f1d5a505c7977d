//! Finds out whether what a launch leaves depends on what a write-only buffer held.
//!
//! The rounds show that for a buffer without data. For one with data, the launch runs on copies: with
//! that data, and with a little different data, so that an index which comes of it stays near.

use super::cause::CONFIRMATIONS;
use crate::common::model::{Breach, BrokenFlag, Finding};
use crate::worker::launch::check;
use crate::worker::launch::types::{NewMemory, Resolved, Value};
use crate::worker::values::array::Array;
use crate::worker::values::expression::{Final, Storage};
use kernlit_parser::MemoryFlag;
use std::sync::Arc;

/// The bytes that a launch has left in each of its finals.
type Left = Vec<Vec<u8>>;

/// The indices of the write-only buffers with data that no other parameter lets the kernel read.
pub fn suspects(resolved: &Resolved) -> Vec<usize> {
    let is_write_only =
        |index: usize| resolved.arguments[index].flag == Some(MemoryFlag::WriteOnly);
    let is_suspect = |&index: &usize| {
        let has_data = match &resolved.arguments[index].value {
            Value::New(new) => new.contents.is_some(),
            Value::Named(named) => !named.is_blank,
            _ => false,
        };
        // An image's parameter says whether it is read.
        has_data && !resolved.gets_image(index) && resolved.sharers(index).all(is_write_only)
    };
    (0..resolved.arguments.len()).filter(is_suspect).collect()
}

/// `copy` is `resolved` on copies of its memory, and `launch` runs such a copy.
pub fn broken_flags(
    resolved: &Resolved,
    mut copy: Resolved,
    suspects: &[usize],
    mut launch: impl FnMut(&Resolved) -> Result<Left, Finding>,
) -> Result<Vec<BrokenFlag>, Finding> {
    let indices = 0..copy.arguments.len();
    let written = Vec::from_iter(indices.filter(|&index| {
        matches!(copy.arguments[index].value, Value::New(_))
            && (!copy.parameter(index).is_read_only || suspects.contains(&index))
    }));
    let final_of = |&index: &usize| {
        let (place, layout) = (Storage::Argument(index), copy.extent(index)?.layout.clone());
        Some(Final { place, layout })
    };
    copy.finals = written.iter().filter_map(final_of).collect();
    let (usual, mut broken) = (launch(&copy)?, Vec::new());
    for &suspect in suspects {
        let mut changed = copy.clone();
        let Value::New(NewMemory {
            contents: Some(data),
            ..
        }) = &mut changed.arguments[suspect].value
        else {
            continue;
        };
        let other_data = Arc::new(a_little_different(data));
        let data = std::mem::replace(data, other_data.clone());
        let other = launch(&changed)?;
        let follows = |number: usize, at: usize| {
            let left = (usual[number][at], other[number][at]);
            let is_untouched =
                written[number] == suspect && left == (data.bytes[at], other_data.bytes[at]);
            left.0 != left.1 && !is_untouched
        };
        let first_in = |number: usize| {
            let at = (0..usual[number].len()).find(|&at| follows(number, at))?;
            Some(Breach::Followed {
                by: copy.parameter(written[number]).short_name(),
                element: at / copy.finals[number].layout.size,
            })
        };
        let mut differing = (0..written.len()).filter(|&number| usual[number] != other[number]);
        if let Some(breach) = differing.find_map(first_in)
            && is_repeated([(&copy, &usual), (&changed, &other)], &mut launch)?
        {
            broken.extend(check::broken_flag(resolved, suspect, breach));
        }
    }
    Ok(broken)
}

fn a_little_different(data: &Array) -> Array {
    let mut changed = data.clone();
    changed.fill(|index, scalar| {
        let value = data.get(index);
        match scalar.is_float() {
            // A sum would round its lowest bit away.
            true => scalar.bits_of_real(if value.real() == 1.5 { 2.5 } else { 1.5 }),
            false => value.bits ^ 1,
        }
    });
    changed
}

/// Whether each launch leaves its own bytes every time. A kernel's results may vary by themselves.
fn is_repeated(
    samples: [(&Resolved, &Left); 2],
    mut launch: impl FnMut(&Resolved) -> Result<Left, Finding>,
) -> Result<bool, Finding> {
    for which in CONFIRMATIONS {
        let (resolved, left) = samples[which];
        if launch(resolved)? != *left {
            return Ok(false);
        }
    }
    Ok(true)
}
