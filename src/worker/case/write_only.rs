//! Finds out whether what a launch leaves depends on what a write-only buffer held.
//!
//! The rounds show that for a buffer without data. For one with data, the launch runs on copies:
//! with that data, and with other data. An index or a count may come of that, so integers grow only
//! if making them smaller has shown nothing.

use super::cause::CONFIRMATIONS;
use crate::common::model::{Breach, BrokenFlag, Finding};
use crate::worker::launch::check;
use crate::worker::launch::run::RunKind;
use crate::worker::launch::types::{Resolved, Value};
use crate::worker::values::array::{Array, Bits};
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
    mut launch: impl FnMut(&Resolved, RunKind) -> Result<Left, Finding>,
) -> Result<Vec<BrokenFlag>, Finding> {
    for (index, argument) in copy.arguments.iter().enumerate() {
        if let Value::New(new) = &argument.value
            && (!copy.kernel.parameters[index].is_read_only || suspects.contains(&index))
        {
            let (place, layout) = (Storage::Argument(index), new.extent.layout.clone());
            copy.finals.push(Final { place, layout });
        }
    }
    let usual = Attempt::of(copy, RunKind::LaterRound, &mut launch)?;
    let mut broken = Vec::new();
    for &suspect in suspects {
        for change in [made_smaller, made_special] {
            let Some(changed) = with_other_data(&usual.launch, suspect, change) else {
                continue;
            };
            let other = Attempt::of(changed, RunKind::OnOtherData(suspect), &mut launch)?;
            if let Some(breach) = first_difference(&usual, &other, suspect)
                && are_repeated([&usual, &other], &mut launch)?
            {
                broken.extend(check::broken_flag(resolved, suspect, breach));
                break;
            }
        }
    }
    Ok(broken)
}

/// A launch on copies, and what it has left.
struct Attempt<'a> {
    launch: Resolved<'a>,
    kind: RunKind,
    left: Left,
}

impl<'a> Attempt<'a> {
    fn of(
        launch: Resolved<'a>,
        kind: RunKind,
        mut run: impl FnMut(&Resolved, RunKind) -> Result<Left, Finding>,
    ) -> Result<Self, Finding> {
        let left = run(&launch, kind)?;
        Ok(Attempt { launch, kind, left })
    }
}

/// A float gets another value altogether, since a sum would round its lowest bit away.
fn made_smaller(value: Bits) -> u64 {
    match value.scalar.is_float() {
        true if value.real() == 1.5 => value.scalar.bits_of_real(0.5),
        true => value.scalar.bits_of_real(1.5),
        false => value.bits & value.bits.wrapping_sub(1),
    }
}

/// A NaN shows even if it is multiplied by zero.
fn made_special(value: Bits) -> u64 {
    match value.scalar.is_float() {
        true => value.scalar.bits_of_real(f64::NAN),
        false => value.bits.max(1),
    }
}

fn data_of<'r>(launch: &'r Resolved, index: usize) -> Option<&'r Array> {
    match &launch.arguments[index].value {
        Value::New(new) => new.contents.as_deref(),
        _ => None,
    }
}

/// It is `None` if `change` leaves the data of the argument with this index as it is.
fn with_other_data<'a>(
    launch: &Resolved<'a>,
    index: usize,
    change: fn(Bits) -> u64,
) -> Option<Resolved<'a>> {
    let data = data_of(launch, index)?;
    let (mut other_data, mut changed) = (data.clone(), launch.clone());
    other_data.fill(|at, _| change(data.get(at)));
    let is_other = other_data.bytes != data.bytes;
    if let Value::New(new) = &mut changed.arguments[index].value {
        new.contents = Some(Arc::new(other_data));
    }
    is_other.then_some(changed)
}

/// A byte of the `suspect` that is as it was given in both attempts does not count.
fn first_difference(usual: &Attempt, other: &Attempt, suspect: usize) -> Option<Breach> {
    let given = (
        data_of(&usual.launch, suspect)?,
        data_of(&other.launch, suspect)?,
    );
    let mut all = itertools::izip!(&usual.launch.finals, &usual.left, &other.left);
    all.find_map(|(read, ours, theirs)| {
        let Storage::Argument(index) = read.place else {
            return None;
        };
        let is_untouched = |at: usize| {
            index == suspect && (ours[at], theirs[at]) == (given.0.bytes[at], given.1.bytes[at])
        };
        let at = (0..ours.len()).find(|&at| ours[at] != theirs[at] && !is_untouched(at))?;
        Some(Breach::Followed {
            by: usual.launch.parameter(index).short_name(),
            element: at / read.layout.size,
        })
    })
}

/// Whether each launch leaves its own bytes every time. A kernel's results may vary by themselves.
fn are_repeated(
    attempts: [&Attempt; 2],
    mut launch: impl FnMut(&Resolved, RunKind) -> Result<Left, Finding>,
) -> Result<bool, Finding> {
    for attempt in CONFIRMATIONS.map(|which| attempts[which]) {
        if launch(&attempt.launch, attempt.kind)? != attempt.left {
            return Ok(false);
        }
    }
    Ok(true)
}
