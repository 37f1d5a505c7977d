//! Where a run's time went, for `--timings`.
//!
//! These figures are only shown, and decide nothing.

use crate::common::model::CaseTimes;
use kernlit_reports::text::counted;
use std::time::Duration;

/// Each time is summed over the workers.
#[derive(Clone, Copy, Debug, Default, derive_more::AddAssign)]
pub struct Timings {
    pub workers: usize,
    pub starting: Duration,
    pub parsing: Duration,
    pub building: Duration,
    pub cases: CaseTimes,
}

impl Timings {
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
            self.cases.on_device.as_secs_f64()
        );
        row("start-up", self.starting, &starting);
        row("parsing", self.parsing, "while the first worker starts");
        row("building", self.building, "in the driver's compiler");
        row("preparing", self.cases.preparing, preparing);
        row("launching", self.cases.launching, &launching);
        row("comparing", self.cases.comparing, "on the host");
        row(
            "wall clock",
            wall,
            "the rows above are summed over the workers",
        );
        table
    }
}
