//! Where a run's time went.

use crate::worker::execute::CaseTimes;
use kernlit_reports::text::counted;
use std::time::Duration;

/// Each time is summed over the workers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub workers: usize,
    pub starting: Duration,
    pub parsing: Duration,
    pub building: Duration,
    pub preparing: Duration,
    pub launching: Duration,
    pub comparing: Duration,
}

impl Timings {
    pub fn add_case(&mut self, times: &CaseTimes) {
        let CaseTimes {
            preparing,
            launching,
            comparing,
            ..
        } = *times;
        *self += Timings {
            preparing,
            launching,
            comparing,
            ..Default::default()
        };
    }

    pub fn table(&self, wall: Duration) -> String {
        let rows = [
            (
                "start-up",
                self.starting,
                format!(
                    "{}, and the driver in each",
                    counted(self.workers, "worker")
                ),
            ),
            (
                "parsing",
                self.parsing,
                "while the first worker starts".into(),
            ),
            ("building", self.building, "in the driver's compiler".into()),
            (
                "preparing",
                self.preparing,
                "data, poison and guards, and the transfers both ways".into(),
            ),
            (
                "launching",
                self.launching,
                "the kernels, and what the driver compiles at launch".into(),
            ),
            ("comparing", self.comparing, "on the host".into()),
            (
                "wall clock",
                wall,
                "the rows above are summed over the workers".into(),
            ),
        ];
        rows.map(|(name, time, note)| format!("{name:<10} {:8.3} s  {note}\n", time.as_secs_f64()))
            .concat()
    }
}

impl std::ops::AddAssign for Timings {
    fn add_assign(&mut self, other: Self) {
        self.workers += other.workers;
        self.starting += other.starting;
        self.parsing += other.parsing;
        self.building += other.building;
        self.preparing += other.preparing;
        self.launching += other.launching;
        self.comparing += other.comparing;
    }
}
