//! Decides when a device gets another worker.
//!
//! A worker is added only if it would still have work for well over the time that it takes to
//! start. Beyond that, the workers on a GPU only slow each other down.

use crate::common::quirks::nvidia::MAX_STARTING_WORKERS;
use crate::parent::client::NoReply;
use std::time::Duration;

/// Each worker must be left with work for this many times as long as one takes to start.
const WORK_FOR_EACH_START: u32 = 2;

/// The supervisors of one device, counted.
pub struct Pool {
    pub supervisors: usize,
    /// How many of `supervisors` have no worker yet.
    pub starting: usize,
    /// Why a supervisor could get no worker. No more are started then.
    pub failure: Option<NoReply>,
    max_workers: usize,
    start_cost: Duration,
}

impl Pool {
    pub fn new(max_workers: usize, start_cost: Duration) -> Self {
        Pool {
            supervisors: 0,
            starting: 0,
            failure: None,
            max_workers,
            start_cost,
        }
    }

    /// `backlog` is how long the workers that are ready would need for all that is left.
    pub fn should_grow(&self, backlog: Duration) -> bool {
        let count = self.supervisors;
        let work = backlog.mul_f64(count.saturating_sub(self.starting) as f64);
        let share = work.div_f64((count + 1) as f64);
        count < self.max_workers
            && self.starting < MAX_STARTING_WORKERS
            && self.failure.is_none()
            && share > self.start_cost * WORK_FOR_EACH_START
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_for(work_in_milliseconds: u64) -> usize {
        let work = Duration::from_millis(work_in_milliseconds);
        let mut pool = Pool::new(16, Duration::from_millis(200));
        pool.supervisors = 1;
        while pool.should_grow(work / pool.supervisors as u32) {
            pool.supervisors += 1;
        }
        pool.supervisors
    }

    #[test]
    fn it_grows_while_work_is_slow_and_never_past_its_limit() {
        assert_eq!([700, 1500, 10_000].map(size_for), [1, 3, 16]);
    }
}
