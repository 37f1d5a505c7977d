//! Decides when a device gets another worker.

use std::time::Duration;

/// NVIDIA starts one context at a time, so more than a few at once only delay the first.
const MAX_STARTING: usize = 3;

/// The lanes of one device.
pub struct Pool {
    pub lanes: usize,
    pub ceiling: usize,
    /// How many of `lanes` have no worker yet.
    pub starting: usize,
    pub start_cost: Duration,
    /// Why a lane could get no worker. No more are started then.
    pub lost: Option<String>,
}

impl Pool {
    /// A lane pays only if it saves more than it costs to start. Beyond that, workers on a GPU slow each other down.
    pub fn should_grow(&self, backlog: Duration) -> bool {
        let saving = backlog.mul_f64(
            (self.lanes - self.starting.min(self.lanes)) as f64
                / (self.lanes * (self.lanes + 1)).max(1) as f64,
        );
        self.lanes < self.ceiling
            && self.starting < MAX_STARTING
            && self.lost.is_none()
            && saving > self.start_cost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_grows_while_work_is_slow_and_never_past_its_ceiling() {
        let size_for = |work: Duration| {
            let mut pool = Pool {
                lanes: 1,
                ceiling: 16,
                starting: 0,
                start_cost: Duration::from_millis(200),
                lost: None,
            };
            while pool.should_grow(work / pool.lanes as u32) {
                pool.lanes += 1;
            }
            pool.lanes
        };
        assert_eq!(
            [300, 2000, 90_000].map(Duration::from_millis).map(size_for),
            [1, 3, 16]
        );
    }
}
