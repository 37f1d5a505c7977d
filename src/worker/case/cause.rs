//! Finds out why the runs of a case differ, by changing one thing at a time.
//!
//! A fill is blamed only if the result follows it again and again. Anything else is chance.

use super::rounds::Runs;
use crate::common::model::{Fill, Finding, UnsteadyCause};
use crate::worker::launch::check::RunChecks;
use crate::worker::launch::fills::{Fills, Region};
use std::time::{Duration, Instant};

/// A search that only explains a failure starts no run after this time.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// The order in which two fills are tried again. It has no period, which a result that varies by
/// itself could keep to. A race with two equally likely results passes once in 4,096 times.
pub const CONFIRMATIONS: [usize; 12] = [1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1];

/// Why a search ends early.
enum Stop {
    OutOfTime,
    /// A run found something worse, which explains more than the search could.
    Found(Finding),
}

/// A fill, and what a run with it came to.
struct Sample {
    fill: Fill,
    run: RunChecks,
}

pub struct Search<'a> {
    runs: &'a mut dyn Runs,
    /// The fills to compare: zeros, with which most such kernels are right, and each round's.
    fills: Vec<Fill>,
    /// `None` while the verdict depends on the search.
    deadline: Option<Instant>,
    /// Otherwise only wrong values count, since an expectation may vary beside a real fault.
    compares_expectations: bool,
}

impl<'a> Search<'a> {
    pub fn new(runs: &'a mut dyn Runs, rounds: u32) -> Self {
        let mut fills = vec![Fill::Zero];
        let of_rounds = (0..rounds.max(2)).map(Fill::of_round);
        fills.extend(of_rounds.filter(|fill| *fill != Fill::Zero));
        let deadline = Some(Instant::now() + TIME_LIMIT);
        Search {
            runs,
            fills,
            deadline,
            compares_expectations: false,
        }
    }

    /// The run to report for a case that `failed` with `fill`, and why its runs differ if they do.
    /// `passed` are the rounds before that one.
    pub fn explain_failure(
        &mut self,
        mut failed: RunChecks,
        fill: Fill,
        passed: &[RunChecks],
    ) -> Result<(RunChecks, Option<UnsteadyCause>), Finding> {
        failed.expected.clear();
        if passed.is_empty() {
            match self.is_like_with_other_fills(&failed, fill) {
                Ok(true) | Err(Stop::OutOfTime) => return Ok((failed, None)),
                Ok(false) => {}
                Err(Stop::Found(finding)) => return Err(finding),
            }
        }
        // The runs since have shown which of the values that looked like the fill were written.
        let again = match self.run(Fills::everywhere(fill)) {
            Ok(again) => again,
            Err(Stop::OutOfTime) => return Ok((failed, Some(UnsteadyCause::Unknown))),
            Err(Stop::Found(finding)) => return Err(finding),
        };
        if !again.outputs().any(|check| check.is_surely_wrong) {
            return Ok((failed, Some(self.chance())));
        }
        let sample = Sample { fill, run: again };
        let mut cause = settled(self.cause_from(&sample))?;
        // It fails with every fill now, but it passed before.
        if cause.is_none() && !passed.is_empty() {
            cause = Some(self.chance());
        }
        Ok((sample.run, cause))
    }

    /// Why runs with other fills differ from one with `fill`. `None` if they no longer do.
    pub fn cause_of_differences(&mut self, fill: Fill) -> Result<Option<UnsteadyCause>, Finding> {
        // The answer decides whether the case fails, which must not depend on the machine's speed.
        self.deadline = None;
        self.compares_expectations = true;
        let first = self.run(Fills::everywhere(fill));
        settled(first.and_then(|run| self.cause_from(&Sample { fill, run })))
    }

    fn run(&mut self, fills: Fills) -> Result<RunChecks, Stop> {
        if self.deadline.is_some_and(|end| Instant::now() > end) {
            return Err(Stop::OutOfTime);
        }
        let mut run = self.runs.run(&fills).map_err(Stop::Found)?;
        if !self.compares_expectations {
            run.expected.clear();
        }
        Ok(run)
    }

    fn other_fills(&self, than: Fill) -> Vec<Fill> {
        let mut others = self.fills.clone();
        others.retain(|fill| *fill != than);
        others
    }

    /// It tries them all, since each may show that another element was written.
    fn is_like_with_other_fills(&mut self, run: &RunChecks, fill: Fill) -> Result<bool, Stop> {
        let mut is_like = true;
        for other in self.other_fills(fill) {
            match self.run(Fills::everywhere(other)) {
                Ok(theirs) => is_like &= theirs.is_like(run),
                Err(Stop::OutOfTime) if !is_like => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(is_like)
    }

    fn cause_from(&mut self, base: &Sample) -> Result<Option<UnsteadyCause>, Stop> {
        let Some(contrast) = self.contrast_to(base)? else {
            return Ok(None);
        };
        for which in CONFIRMATIONS {
            let sample = [base, &contrast][which];
            let again = self.run(Fills::everywhere(sample.fill))?;
            if !again.is_like(&sample.run) {
                return Ok(Some(self.chance()));
            }
        }
        self.deadline.get_or_insert(Instant::now() + TIME_LIMIT);
        let mut reads = Vec::new();
        for (region, read) in self.runs.regions() {
            // Two regions may each spoil the result alone, so it is tried from both sides.
            let decides = match self.decides(region, base, contrast.fill) {
                Ok(false) => self.decides(region, &contrast, base.fill),
                other => other,
            };
            match decides {
                Ok(true) if !reads.contains(&read) => reads.push(read),
                Ok(_) => {}
                Err(Stop::OutOfTime) => break,
                Err(stop) => return Err(stop),
            }
        }
        let fill = base.fill;
        Ok(Some(UnsteadyCause::Fill { reads, fill }))
    }

    /// The first other fill with which the case comes out otherwise.
    fn contrast_to(&mut self, base: &Sample) -> Result<Option<Sample>, Stop> {
        for fill in self.other_fills(base.fill) {
            let run = self.run(Fills::everywhere(fill))?;
            if !run.is_like(&base.run) {
                return Ok(Some(Sample { fill, run }));
            }
        }
        Ok(None)
    }

    /// Whether `other` in this region alone changes what `sample` came to, twice in the same way.
    fn decides(&mut self, region: Region, sample: &Sample, other: Fill) -> Result<bool, Stop> {
        let fills = Fills::everywhere(sample.fill).except(region, other);
        let changed = self.run(fills)?;
        Ok(!changed.is_like(&sample.run) && self.run(fills)?.is_like(&changed))
    }

    fn chance(&self) -> UnsteadyCause {
        let uses_local_memory = self.runs.uses_local_memory();
        UnsteadyCause::Chance { uses_local_memory }
    }
}

fn settled(found: Result<Option<UnsteadyCause>, Stop>) -> Result<Option<UnsteadyCause>, Finding> {
    match found {
        Ok(cause) => Ok(cause),
        Err(Stop::OutOfTime) => Ok(Some(UnsteadyCause::Unknown)),
        Err(Stop::Found(finding)) => Err(finding),
    }
}
