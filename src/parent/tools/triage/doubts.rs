//! Lists the ways in which a kernel could be at fault although it passes elsewhere.
//!
//! Only a failure without any such doubt is put down to the driver.

use super::experiment::{Experiment, OWN};
use super::inquiry::{Inquiry, knows_groups, programs_of};
use super::run_end::RunEnd;
use super::unchecked::{liberty_in_words, spot_in_words};
use crate::common::model::{Finding, Inspection, Range};
use crate::parent::judge;
use kernlit_sanitizer::{BlindSpotKind, Liberty, LibertyKind};

/// A hang counts as one if a like device needs less than this share of the timeout.
const SLOWER_ON_LIKE_DEVICE: u32 = 100;
const SLOWER_ON_OTHER_DEVICE: u32 = 10_000;
const SLOWER_COMPILER: u32 = 20;

impl Inquiry<'_> {
    /// How the work of two plain runs differed. A program that does not build has done none.
    pub fn differences(&self, ours: &Experiment, theirs: &Experiment) -> Vec<String> {
        let (Some(first), Some(second)) = (&ours.inspection, &theirs.inspection) else {
            let is_explained = ours.end.is_of_compiler();
            return Vec::from_iter((!is_explained).then(|| "the case cannot be inspected".into()));
        };
        let (side, mut found) = (&self.sides[theirs.plan.side].name, Vec::new());
        let digests = |own| Vec::from_iter(programs_of(own).iter().map(|own| own.digest));
        if digests(first) != digests(second) {
            found.push(format!("the driver's macros choose other code {side}"));
        }
        let is_same = |(a, b): (&Range, &Range)| {
            let has_same_groups = a.local.is_some() && a.local == b.local;
            (a.global, a.offset) == (b.global, b.offset)
                && (has_same_groups || !knows_groups(first))
        };
        if !first.ranges.iter().zip(&second.ranges).all(is_same) {
            found.push(format!(
                "the work sizes may differ {side}, and the kernel can tell; fix them with --lws and --gws"
            ));
        }
        let has_double = |run: &Experiment| {
            let extensions = &self.sides[run.plan.side].side.device.facts.extensions;
            extensions.iter().any(|name| name == "cl_khr_fp64")
        };
        if has_double(ours) != has_double(theirs)
            && programs_of(first).iter().any(|own| own.may_use_double)
        {
            found.push(format!("a literal without `f` has another type {side}"));
        }
        let bits = |run: &Experiment| self.sides[run.plan.side].side.device.facts.address_bits;
        if bits(ours) != bits(theirs) {
            found.push(format!("`size_t` has another width {side}"));
        }
        found
    }

    /// All that speaks against the driver's fault, given that `witness` passes.
    pub fn doubts(&self, witness: &Experiment) -> Vec<String> {
        let mut doubts = Vec::new();
        if let Some(Err(reason)) = self.inspection().map(|own| &own.programs) {
            let why = judge::why_not_instrumented(reason, &self.text());
            doubts.push(format!("the source cannot be read: {why}"));
        }
        doubts.extend(self.slowness(witness));
        if self.end.is_of_compiler() {
            // A compiler must get through a valid program, whatever that does when it runs.
            let spots = self
                .blind_spots()
                .filter(|own| own.kind == BlindSpotKind::Recursion);
            doubts.extend(spots.map(spot_in_words));
            let long_arrays = self.liberties().filter(|own| own.kind == LibertyKind::Room);
            doubts.extend(long_arrays.map(liberty_in_words));
            return doubts;
        }
        if self.end == RunEnd::Hang && self.sides[witness.plan.side].side.is_optimised {
            doubts.push("an optimiser may drop a loop that never ends".into());
        }
        // Either side may be the one that exploits such a place, so none can rule it out.
        doubts.extend(self.unchecked());
        let matters = |liberty: &&Liberty| match liberty.kind {
            LibertyKind::Room => self.end == RunEnd::Crash,
            LibertyKind::Accuracy => self.end == RunEnd::Values,
            _ => true,
        };
        doubts.extend(self.liberties().filter(matters).map(liberty_in_words));
        doubts.extend(
            self.inspection()
                .into_iter()
                .flat_map(|own| self.of_floats(own, witness)),
        );
        if let Some(Finding::NotPrinted { .. }) = judge::leading_finding(self.outcome) {
            doubts.push("each driver prints some values in its own way".into());
        }
        let platform = |side: usize| &self.sides[side].side.device.facts.platform;
        for run in self.others().filter(|run| self.is_alike(run)) {
            if platform(run.plan.side) != platform(OWN) {
                let side = &self.sides[run.plan.side].name;
                doubts.push(format!(
                    "it fails in the same way {side}, with an unrelated driver"
                ));
            }
        }
        doubts
    }

    fn of_floats(&self, inspection: &Inspection, witness: &Experiment) -> Vec<String> {
        let (inputs, mut doubts) = (&inspection.inputs, Vec::new());
        if let Some(option) = self.relaxing_option() {
            doubts.push(format!(
                "`{option}` lets a compiler change results; try without it"
            ));
        }
        if inputs.has_tiny && (self.may_flush(OWN) || self.may_flush(witness.plan.side)) {
            doubts.push("a side may flush denormals, and an input is small enough for that".into());
        }
        if inputs.has_special && self.programs().iter().any(|own| own.has_extremes) {
            doubts.push("`min`, `max` and `clamp` are undefined for an infinity or a NaN".into());
        }
        if inputs.has_linear_filter {
            doubts.push("OpenCL sets no bound on the error of a linear filter".into());
        }
        if let Some(bounds) = self.bounds() {
            let findings = self.widened(bounds.widest).map(|run| &run.outcome.findings);
            let is_beyond =
                |own: &Finding| matches!(own, Finding::WrongValues(_) | Finding::Overwritten(_));
            if !findings.is_some_and(|all| all.iter().any(is_beyond)) {
                doubts.push("rounding may explain it; try an `arg_out` with a tolerance".into());
            }
        }
        doubts
    }

    /// Says so if what looks like a hang may only be slow.
    fn slowness(&self, witness: &Experiment) -> Option<String> {
        let kind = |side: usize| self.sides[side].side.device.facts.kind;
        let times = witness.outcome.times;
        let each_run = times.on_device / times.runs.max(1);
        let (time, factor, limit) = match self.end {
            RunEnd::CompilerHang => (witness.time, SLOWER_COMPILER, self.failed.build_timeout),
            RunEnd::Hang if kind(witness.plan.side) == kind(OWN) => {
                (each_run, SLOWER_ON_LIKE_DEVICE, self.failed.timeout)
            }
            RunEnd::Hang => (each_run, SLOWER_ON_OTHER_DEVICE, self.failed.timeout),
            _ => return None,
        };
        let words =
            format!("it takes {time:.1?} there, so it may only be slow; try a longer --timeout");
        (time * factor > limit).then_some(words)
    }
}
