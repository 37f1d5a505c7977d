//! Runs a case only to see what it leaves in its outputs.
//!
//! A launch must still stay within its buffers, since its outputs would mean nothing otherwise.

use super::rounds::Runs;
use super::runs::DeviceRuns;
use crate::common::model::{Fill, Finding, Outcome, SavedOutput, SavedOutputs};
use crate::worker::launch::check;
use crate::worker::launch::fills::Fills;
use crate::worker::launch::resolve::CaseContext;
use crate::worker::launch::types::{Observed, Resolved};
use crate::worker::values::array::Array;
use crate::worker::values::compare::{Blank, Unwritten};
use std::path::Path;

/// One round could not tell a fill from a written value.
pub fn save(runs: &mut DeviceRuns, context: CaseContext, file: &Path) -> Result<Outcome, Finding> {
    for round in 0..context.point.rounds.count().max(2) {
        runs.run(&Fills::everywhere(Fill::of_round(round)))?;
    }
    let saved = std::mem::take(&mut runs.saved);
    saved.write(file).map_err(|error| {
        let message = format!("cannot save the outputs: {error}");
        Finding::mistake(context.case.span, message)
    })?;
    Ok(Outcome::default())
}

/// Adds one run of a launch. `unwritten` has what its earlier runs never wrote of each output.
pub fn add(
    saved: &mut SavedOutputs,
    resolved: &Resolved,
    fills: &Fills,
    mut observed: Observed,
    unwritten: &mut Vec<Unwritten>,
) -> Result<(), Finding> {
    check::require_sound(resolved, &observed)?;
    let earlier = std::mem::take(unwritten);
    let mut add_one = |index: usize, now: Array, blank: Option<Blank>| {
        let never_written = check::still_blank(&now, blank, None, earlier.get(unwritten.len()));
        let at = saved
            .position(resolved.launch, index)
            .unwrap_or(saved.0.len());
        if at == saved.0.len() {
            saved.0.push(SavedOutput {
                launch: resolved.launch,
                index,
                global_size: resolved.range.global,
                bytes: now.bytes.clone(),
                other_bytes: None,
                unwritten: vec![false; now.component_count()],
                varies: vec![false; now.component_count()],
            });
        }
        note(&mut saved.0[at], &now, &never_written);
        unwritten.push(never_written);
    };
    for output in &resolved.outputs {
        add_one(
            output.index,
            observed.take(output),
            resolved.blank(output, fills),
        );
    }
    for (compared, bytes) in resolved.compared.iter().zip(observed.finals) {
        let blank = resolved.blank_at(compared.place, fills);
        add_one(compared.saved_as, compared.extent.array(bytes), blank);
    }
    Ok(())
}

fn note(saved: &mut SavedOutput, now: &Array, never_written: &Unwritten) {
    let first = Array {
        layout: now.layout.clone(),
        bytes: std::mem::take(&mut saved.bytes),
    };
    // A loop may end after another iteration each time, and its sizes may follow that.
    for index in 0..first.component_count().min(now.component_count()) {
        saved.unwritten[index] = never_written.contains(index);
        saved.varies[index] |= first.get(index) != now.get(index);
    }
    if saved.other_bytes.is_none() && saved.varies.contains(&true) {
        saved.other_bytes = Some(now.bytes.clone());
    }
    saved.bytes = first.bytes;
}
