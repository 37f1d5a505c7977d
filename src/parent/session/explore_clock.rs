//! Shares the time of `--explore` among the cases of one device that have trials.
//!
//! Each case takes its share of what is left as it begins, so time that one does not use goes to
//! those after it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub struct ExploreClock {
    end: Instant,
    /// How many such cases have not begun, and how many are running.
    waiting: AtomicU32,
    running: AtomicU32,
}

/// The time of one case.
pub struct Share<'a> {
    clock: &'a ExploreClock,
    end: Instant,
}

impl ExploreClock {
    pub fn new(time: Duration, cases: usize) -> Self {
        ExploreClock {
            end: Instant::now() + time,
            waiting: u32::try_from(cases).unwrap_or(u32::MAX).into(),
            running: 0.into(),
        }
    }

    pub fn begin_case(&self) -> Share<'_> {
        let waiting = self.waiting.fetch_sub(1, Relaxed).max(1);
        let side_by_side = self.running.fetch_add(1, Relaxed) + 1;
        let end = part_of_time_until(self.end, waiting.div_ceil(side_by_side));
        Share { clock: self, end }
    }
}

impl Share<'_> {
    /// When the next of the case's results must end, if `results_left` are still to be got.
    pub fn deadline(&self, results_left: usize) -> Instant {
        part_of_time_until(self.end, results_left as u32)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.clock.running.fetch_sub(1, Relaxed);
    }
}

/// The end of the first of so many equal `parts` of the time from now until `end`.
fn part_of_time_until(end: Instant, parts: u32) -> Instant {
    let now = Instant::now();
    now + end.saturating_duration_since(now) / parts.max(1)
}
