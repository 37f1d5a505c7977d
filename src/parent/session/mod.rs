//! The one loop of a run: it starts lanes as they are needed, and gathers what they report.

mod capture;
mod choose;
mod crew;
mod gathered;
mod handle;
pub mod journal;
mod lane;
mod machine;
mod observe;
mod pool;
mod printed;
mod queue;
mod repeat;
mod score;
mod sweep_clock;
mod timings;

pub use capture::Printed;
pub use choose::{Choice, NoDevice, choose};
pub use crew::Crew;
pub use gathered::{Finished, Proposed};
pub use handle::{Fault, MAX_OUTSIDE_KILLS, StopFlag, Worker};
pub use machine::{Device, Machine};
pub use score::{score, slower_than_host};
pub use timings::Timings;

use crate::parent::config::Settings;
use crate::parent::error::Error;
use crate::parent::session::journal::{Header, Journal};
use crate::parent::suite::Suite;
use gathered::{CaseReport, Gathered};
use kernlit_reports::TestResult;
use lane::{Lane, Post};
use pool::Pool;
use queue::Queue;
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// How often the loop considers another worker, and looks for a signal.
const TICK: Duration = Duration::from_millis(10);
enum Event {
    Ready {
        device: usize,
    },
    Case(CaseReport),
    /// A lane has nothing more to do, or cannot go on.
    Ended {
        device: usize,
        timings: Timings,
        ending: Result<(), Halt>,
    },
}

/// Why a lane stops before its work is done.
#[derive(Debug)]
enum Halt {
    Stopped,
    NoWorker(String),
    Journal(Error),
}

/// Runs every case on every device of the crew. `observe` gets each case's results as they come.
pub fn run(
    suite: &Suite,
    crew: Crew,
    settings: &Settings,
    interrupt: &StopFlag,
    observe: &mut dyn FnMut(&[TestResult]),
) -> Result<Finished, Error> {
    let Crew {
        devices,
        workers,
        start_cost,
        mut warnings,
    } = crew;
    let journal = settings
        .journal
        .as_deref()
        .map(|path| {
            Journal::open(
                path,
                &journal_header(suite, &devices, settings),
                settings.resume,
            )
        })
        .transpose()?;
    let ceiling = (settings.jobs / devices.len()).max(1);
    let stop = interrupt.inner();
    let dispatcher = std::thread::current();
    let post = |index: usize| {
        let device = &devices[index];
        // Long files go first, unless the order shows.
        let queue = Queue::new(&suite.jobs, ceiling > 1 && !settings.fail_fast);
        Post {
            index,
            device,
            queue,
            judge: settings.expectations.on(&device.facts),
            settings,
            journal: journal.as_ref(),
            stop: &stop,
            dispatcher: &dispatcher,
        }
    };
    let posts: Vec<Post> = (0..devices.len()).map(post).collect();

    let mut gathered = Gathered {
        timings: Timings {
            starting: start_cost,
            parsing: suite.time,
            ..Default::default()
        },
        ..Default::default()
    };
    let mut pools = Vec::new();
    std::thread::scope(|scope| {
        let (sender, events) = mpsc::channel();
        let start_lane = |device: usize, worker: Option<Worker>| {
            let (post, sender) = (&posts[device], sender.clone());
            std::thread::Builder::new()
                .spawn_scoped(scope, move || Lane::serve(post, worker, sender))
                .map(drop)
                .map_err(|error| error.to_string())
        };
        for (device, worker) in workers.into_iter().enumerate() {
            let lost = worker
                .and_then(|worker| start_lane(device, Some(worker)))
                .err();
            pools.push(Pool {
                lanes: usize::from(lost.is_none()),
                ceiling,
                starting: 0,
                start_cost,
                lost,
            });
        }
        let mut last_look = Instant::now();
        while pools.iter().any(|pool| pool.lanes > 0) {
            // Waking for each case would take the cores from the workers, so events are taken in batches.
            std::thread::park_timeout(TICK);
            for event in events.try_iter() {
                match event {
                    Event::Ready { device } => pools[device].starting -= 1,
                    Event::Case(case) => {
                        observe(&case.results);
                        gathered.cases.push(case);
                    }
                    Event::Ended {
                        device,
                        timings,
                        ending,
                    } => {
                        pools[device].lanes -= 1;
                        gathered.timings += timings;
                        match ending {
                            Ok(()) | Err(Halt::Stopped) => {}
                            Err(Halt::NoWorker(why)) => pools[device].lost = Some(why),
                            Err(Halt::Journal(error)) => gathered.error = Some(error),
                        }
                    }
                }
            }
            if gathered.error.is_some() {
                stop.raise();
            }
            let passed = std::mem::replace(&mut last_look, Instant::now()).elapsed();
            for (post, pool) in posts.iter().zip(&mut pools) {
                let backlog = post.queue.backlog(passed);
                if pool.should_grow(backlog)
                    && !stop.is_raised()
                    && start_lane(post.index, None).is_ok()
                {
                    (pool.lanes, pool.starting) = (pool.lanes + 1, pool.starting + 1);
                }
            }
        }
    });

    let lost = devices.iter().zip(pools).filter_map(|(device, pool)| {
        Some(format!(
            "a worker could not open {}: {}",
            device.report.name, pool.lost?
        ))
    });
    warnings.extend(lost);
    Ok(gathered.finish(suite, &devices, settings, warnings, interrupt.is_raised()))
}

fn journal_header(suite: &Suite, devices: &[Device], settings: &Settings) -> Header {
    let ids = suite.digest_of_ids();
    let tests = suite
        .files()
        .fold(ids, |digest, test| digest.with(&test.bytes));
    let case = &settings.case;
    let sizes = [&case.local_size, &case.global_size]
        .into_iter()
        .fold(tests, |digest, size| {
            digest.with(size.as_deref().unwrap_or_default())
        });
    let describe = |it: &kernlit_reports::Device| {
        format!("{}, {}, driver {}", it.name, it.platform, it.driver_version)
    };
    Header::new(
        sizes
            .with([case.sweep, case.no_guards].map(u8::from))
            .to_string(),
        devices
            .iter()
            .map(|device| describe(&device.report))
            .collect(),
    )
}
