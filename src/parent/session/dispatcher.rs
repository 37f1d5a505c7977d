//! The loop of a run: it starts supervisors as they are needed, and gathers what they report.
//!
//! It never waits for a worker itself, so progress is shown even while every worker hangs.

use super::device_run::DeviceRun;
use super::gathered::Gathered;
use super::pool::Pool;
use super::supervisor::{Event, Reporter, Supervisor};
use crate::parent::client::{NoReply, Worker};
use kernlit_reports::TestResult;
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// How often the loop takes the events that have come, and considers another worker. Waking for
/// each case would take the cores from the workers.
const TICK: Duration = Duration::from_millis(10);

/// Returns when every supervisor has ended. `first_workers` has one entry for each of `runs`.
pub fn dispatch<'a>(
    runs: &'a [DeviceRun<'a>],
    first_workers: Vec<Result<Worker, NoReply>>,
    observe: &mut dyn FnMut(&[TestResult]),
) -> Gathered {
    let mut gathered = Gathered::default();
    let mut pools = Vec::new();
    std::thread::scope(|scope| {
        let (sender, events) = mpsc::channel();
        let start_supervisor = |device: usize, worker: Option<Worker>| {
            let (run, reporter) = (&runs[device], Reporter::to_this_thread(sender.clone()));
            std::thread::Builder::new()
                .spawn_scoped(scope, move || Supervisor::serve(run, worker, reporter))
                .map(drop)
                .map_err(|error| NoReply::unable(error.to_string()))
        };
        for (run, worker) in runs.iter().zip(first_workers) {
            let mut pool = Pool::new(run.max_workers, run.start_cost);
            match worker.and_then(|worker| start_supervisor(run.index, Some(worker))) {
                Ok(()) => pool.supervisors = 1,
                Err(reason) => pool.failure = Some(reason),
            }
            pools.push(pool);
        }

        let mut last_tick = Instant::now();
        while pools.iter().any(|pool| pool.supervisors > 0) {
            std::thread::park_timeout(TICK);
            for event in events.try_iter() {
                match event {
                    Event::Ready { device } => pools[device].starting -= 1,
                    Event::Case(case) => {
                        observe(&case.results);
                        gathered.cases.push(case);
                    }
                    Event::Ended(end) => {
                        pools[end.device].supervisors -= 1;
                        gathered.timings += end.timings;
                        if let Some(NoReply::Worker(_)) = end.halt {
                            pools[end.device].failure = end.halt;
                        }
                        if let Some(worker) = end.spare {
                            gathered.kept_workers.insert(end.device, worker);
                        }
                    }
                }
            }
            let passed = last_tick.elapsed();
            last_tick += passed;
            for (run, pool) in runs.iter().zip(&mut pools) {
                if pool.should_grow(run.queue.backlog(passed))
                    && !run.stop.is_raised()
                    && start_supervisor(run.index, None).is_ok()
                {
                    pool.supervisors += 1;
                    pool.starting += 1;
                }
            }
        }
    });

    for (run, pool) in runs.iter().zip(pools) {
        if let Some(reason) = pool.failure {
            let name = &run.device.report.name;
            let warning = format!("a worker could not open {name}: {reason}");
            gathered.warnings.push(warning);
        }
    }
    gathered
}
