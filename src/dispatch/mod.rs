//! The one loop of a run: it starts lanes as they are needed, and gathers what they report.

mod crew;
mod lane;
mod observe;
mod printed;
mod queue;
mod repeat;
mod timings;

pub use crew::Crew;
pub use timings::Timings;

use crate::Error;
use crate::config::Settings;
use crate::devices::Device;
use crate::digest::Digest;
use crate::execute::Proposal;
use crate::journal::{Header, Journal};
use crate::suite::Suite;
use crate::test_source::TestSource;
use crate::worker::{StopFlag, Worker};
use kernlit_reports::{Run, Shard, TestResult};
use lane::{Lane, Post};
use queue::Queue;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// How often the loop considers another worker, and looks for a signal.
const TICK: Duration = Duration::from_millis(10);
/// NVIDIA starts one context at a time, so more than a few at once only delay the first.
const MAX_STARTING: usize = 3;

/// Where a case's results stand in the reports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: usize,
    device: usize,
    case: u32,
    variant: usize,
}

/// All that one case gave on one device.
struct CaseReport {
    place: Place,
    test: Arc<TestSource>,
    results: Vec<TestResult>,
    proposals: Vec<Proposal>,
    /// False for a sweep that was stopped part way.
    is_whole: bool,
    /// How many of `results` come from the journal.
    resumed: usize,
}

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

/// What `--bless` could write into one test file and its data files.
pub struct Proposed {
    pub test: Arc<TestSource>,
    pub case: u32,
    pub proposal: Proposal,
}

pub struct Finished {
    pub run: Run,
    pub proposals: Vec<Proposed>,
    pub timings: Timings,
    /// How many results come from the journal.
    pub resumed: usize,
    /// Why the run stopped early, if that was no test's doing and no signal.
    pub error: Option<Error>,
}

/// The lanes of one device.
struct Pool {
    lanes: usize,
    ceiling: usize,
    /// How many of `lanes` have no worker yet.
    starting: usize,
    start_cost: Duration,
    lost: Option<String>,
}

impl Pool {
    /// A lane pays only if it saves more than it costs to start. Beyond that, workers on a GPU slow each other down.
    fn should_grow(&self, backlog: Duration) -> bool {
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

/// Runs every case on every device of the crew. `observe` gets each case's results as they come.
pub fn run(
    suite: &Suite,
    crew: Crew,
    settings: &Settings,
    interrupt: &StopFlag,
    observe: &mut dyn FnMut(&[TestResult]),
) -> Result<Finished, Error> {
    let Crew { devices, workers, start_cost, warnings } = crew;
    let journal = settings
        .journal
        .as_deref()
        .map(|path| Journal::open(path, &journal_header(suite, &devices, settings), settings.resume))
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
        timings: Timings { starting: start_cost, parsing: suite.time, ..Default::default() },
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
            let lost = worker.and_then(|worker| start_lane(device, Some(worker))).err();
            pools.push(Pool { lanes: usize::from(lost.is_none()), ceiling, starting: 0, start_cost, lost });
        }
        let mut last_look = Instant::now();
        while pools.iter().any(|pool| pool.lanes > 0) {
            // Waking for each case would take the cores from the workers, so events are taken in batches.
            std::thread::park_timeout(TICK);
            for event in events.try_iter() {
                gathered.take(event, &mut pools, observe);
            }
            if gathered.error.is_some() {
                stop.raise();
            }
            let passed = std::mem::replace(&mut last_look, Instant::now()).elapsed();
            for (post, pool) in posts.iter().zip(&mut pools) {
                let backlog = post.queue.backlog(passed);
                if pool.should_grow(backlog) && !stop.is_raised() && start_lane(post.index, None).is_ok() {
                    (pool.lanes, pool.starting) = (pool.lanes + 1, pool.starting + 1);
                }
            }
        }
    });

    let mut run = Run::default();
    run.not_run =
        suite.cases().count() * devices.len() - gathered.cases.iter().filter(|case| case.is_whole).count();
    run.interrupted = interrupt.is_raised() && run.not_run > 0;
    run.not_tests = suite.not_tests;
    run.shard = settings.selection.shard.map(|shard| Shard {
        index: shard.index,
        count: shard.count,
        tests: suite.ids.to_string(),
    });
    run.warnings = warnings;
    let lost = devices.iter().zip(pools).filter_map(|(device, pool)| {
        Some(format!("a worker could not open {}: {}", device.report.name, pool.lost?))
    });
    run.warnings.extend(lost);
    run.devices = devices.iter().map(|device| device.report.clone()).collect();
    gathered.cases.sort_by_key(|case| case.place);
    let (mut proposals, resumed) = (Vec::new(), gathered.cases.iter().map(|case| case.resumed).sum());
    run.results.reserve_exact(gathered.cases.iter().map(|case| case.results.len()).sum());
    for case in gathered.cases {
        run.results.extend(case.results);
        proposals.extend(case.proposals.into_iter().map(|proposal| Proposed {
            test: case.test.clone(),
            case: case.place.case,
            proposal,
        }));
    }
    let unused = settings.expectations.unused(&run);
    if !unused.is_empty() && run.not_run == 0 && suite.is_everything(settings) {
        run.warnings.extend(unused);
    }
    Ok(Finished { run, proposals, resumed, timings: gathered.timings, error: gathered.error })
}

#[derive(Default)]
struct Gathered {
    cases: Vec<CaseReport>,
    timings: Timings,
    error: Option<Error>,
}

impl Gathered {
    fn take(&mut self, event: Event, pools: &mut [Pool], observe: &mut dyn FnMut(&[TestResult])) {
        match event {
            Event::Ready { device } => pools[device].starting -= 1,
            Event::Case(case) => {
                observe(&case.results);
                self.cases.push(case);
            }
            Event::Ended { device, timings, ending } => {
                pools[device].lanes -= 1;
                self.timings += timings;
                match ending {
                    Ok(()) | Err(Halt::Stopped) => {}
                    Err(Halt::NoWorker(why)) => pools[device].lost = Some(why),
                    Err(Halt::Journal(error)) => self.error = Some(error),
                }
            }
        }
    }
}

fn journal_header(suite: &Suite, devices: &[Device], settings: &Settings) -> Header {
    let ids = suite.cases().fold(Digest::default(), |digest, case| digest.with(&case.id));
    let tests = suite.files().fold(ids, |digest, test| digest.with(&test.bytes));
    let case = &settings.case;
    let sizes = [&case.local_size, &case.global_size]
        .into_iter()
        .fold(tests, |digest, size| digest.with(size.as_deref().unwrap_or_default()));
    let describe =
        |it: &kernlit_reports::Device| format!("{}, {}, driver {}", it.name, it.platform, it.driver_version);
    Header::new(
        sizes.with([case.sweep, case.no_guards].map(u8::from)).to_string(),
        devices.iter().map(|device| describe(&device.report)).collect(),
    )
}
