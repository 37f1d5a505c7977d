//! Where a run's time went, for `--timings`.
//!
//! These figures are only shown, and decide nothing.

use crate::common::model::CaseTimes;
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
    /// The part of `launching` in which the device ran the tested kernels.
    pub on_device: Duration,
    pub comparing: Duration,
}

impl Timings {
    pub fn add_case(&mut self, times: &CaseTimes) {
        self.preparing += times.preparing;
        self.launching += times.launching;
        self.on_device += times.on_device;
        self.comparing += times.comparing;
    }

    pub fn table(&self, wall: Duration) -> String {
        let mut table = String::new();
        let mut row = |name: &str, time: Duration, note: &str| {
            table += &format!("{name:<10} {:8.3} s  {note}\n", time.as_secs_f64());
        };
        let workers = counted(self.workers, "worker");
        let starting = format!("{workers}, and the driver in each");
        let preparing = "data, poison and guards, and the transfers both ways";
        let launching = format!(
            "the kernels, which ran for {:.6} s, and what the driver compiles at launch",
            self.on_device.as_secs_f64()
        );
        row("start-up", self.starting, &starting);
        row("parsing", self.parsing, "while the first worker starts");
        row("building", self.building, "in the driver's compiler");
        row("preparing", self.preparing, preparing);
        row("launching", self.launching, &launching);
        row("comparing", self.comparing, "on the host");
        row(
            "wall clock",
            wall,
            "the rows above are summed over the workers",
        );
        table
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
        self.on_device += other.on_device;
        self.comparing += other.comparing;
    }
}
