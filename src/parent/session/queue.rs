//! Hands one device's jobs to its supervisors.
//!
//! Each case is handed out once. A supervisor keeps a job to its end, so that the program is built
//! once, and an idle one joins a job only if that is worth a second build.

use crate::common::model::ProgramChoice;
use crate::common::quirks::nvidia::WarningMode;
use crate::parent::client::StopFlag;
use crate::parent::judge::{Observation, TestText};
use crate::parent::locking::locked;
use crate::parent::suite::{CaseOutline, Job};
use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// A build is taken to cost as much as this many cases.
const BUILD_WEIGHT: usize = 10;
/// How often an idle supervisor looks for a job that is worth joining.
const IDLE_CHECK: Duration = Duration::from_millis(10);

/// A job that some supervisor has begun.
pub struct ActiveJob<'a> {
    pub job: &'a Job,
    pub text: TestText<'a>,
    /// How many cases were asked for. It may run past their number.
    claimed: AtomicUsize,
    started: Instant,
    pub built_at: OnceLock<Instant>,
    failed_builds: Mutex<HashMap<ProgramChoice, Observation>>,
}

impl<'a> ActiveJob<'a> {
    pub fn new(job: &'a Job) -> Self {
        ActiveJob {
            job,
            text: TestText::new(&job.test),
            claimed: 0.into(),
            started: Instant::now(),
            built_at: OnceLock::new(),
            failed_builds: Default::default(),
        }
    }

    /// The next case that no supervisor has.
    pub fn claim(&self) -> Option<&'a CaseOutline> {
        self.job.cases.get(self.claimed.fetch_add(1, Relaxed))
    }

    /// Keeps a program's failure to build for its other cases. A compiler that hangs then costs one
    /// timeout, and not one for each case.
    pub fn note_failed_build(&self, program: ProgramChoice, failure: &Observation) {
        let mut failed = locked(&self.failed_builds);
        failed.entry(program).or_insert_with(|| failure.clone());
    }

    pub fn failed_build(&self, program: ProgramChoice) -> Option<Observation> {
        locked(&self.failed_builds).get(&program).cloned()
    }

    fn unclaimed(&self) -> usize {
        let claimed = self.claimed.load(Relaxed);
        self.job.cases.len().saturating_sub(claimed)
    }

    /// Whether the cases that are left will take longer than building the program again.
    fn is_worth_joining(&self) -> bool {
        let Some(built) = self.built_at.get() else {
            return false;
        };
        let done = self.claimed.load(Relaxed).max(1);
        let share_left = self.unclaimed() as f64 / done as f64;
        let build_time = built.duration_since(self.started);
        built.elapsed().mul_f64(share_left) > build_time * 2 + IDLE_CHECK
    }
}

/// The order in which jobs are begun.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobOrder {
    AsGiven,
    /// With several workers, this keeps one long job from running alone at the end.
    LongestFirst,
}

pub struct Queue<'a> {
    board: Mutex<Board<'a>>,
    changed: Condvar,
    total_weight: usize,
}

/// Whether a supervisor is the first of its device, or was added while the run went on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seniority {
    First,
    Added,
}

#[derive(Default)]
struct Board<'a> {
    waiting: VecDeque<&'a Job>,
    /// Jobs whose warning mode is not the usual one, if the order is free. Each change of mode
    /// costs a new worker, so an added supervisor begins with these while its worker is fresh.
    set_aside: VecDeque<&'a Job>,
    waiting_weight: usize,
    active: Vec<Arc<ActiveJob<'a>>>,
    /// How many supervisors have a job.
    busy: u32,
    /// How many supervisors wait for one.
    idle: u32,
    /// Summed over the supervisors.
    busy_time: Duration,
    /// The part of that which more workers could not shorten.
    discounted: Duration,
}

/// A guess at a job's cost, in cases.
fn weight(job: &Job) -> usize {
    BUILD_WEIGHT + job.cases.len()
}

impl<'a> Board<'a> {
    /// A job that nobody has begun, or else the active one that most needs help.
    fn pick(&mut self, seniority: Seniority) -> Option<Arc<ActiveJob<'a>>> {
        let (sooner, later) = match seniority {
            Seniority::First => (&mut self.waiting, &mut self.set_aside),
            Seniority::Added => (&mut self.set_aside, &mut self.waiting),
        };
        if let Some(job) = sooner.pop_front().or_else(|| later.pop_front()) {
            let active = Arc::new(ActiveJob::new(job));
            self.waiting_weight -= weight(job);
            self.active.push(active.clone());
            return Some(active);
        }
        // With nobody busy, what is left was dropped by a supervisor that lost its worker.
        let active = self.active.iter();
        let candidates = active.filter(|job| self.busy == 0 || job.is_worth_joining());
        candidates.max_by_key(|job| job.unclaimed()).cloned()
    }
}

impl<'a> Queue<'a> {
    pub fn new(jobs: &'a [Job], order: JobOrder) -> Self {
        let mut waiting: Vec<&Job> = jobs.iter().collect();
        let mut set_aside = Vec::new();
        if order == JobOrder::LongestFirst {
            let rank = |job: &&Job| (job.warning_mode, job.cases.len(), job.test.bytes.len());
            waiting.sort_by_key(|job| Reverse(rank(job)));
            let is_unusual = |job: &&Job| job.warning_mode != WarningMode::default();
            (set_aside, waiting) = waiting.into_iter().partition(is_unusual);
        }
        let total_weight = jobs.iter().map(weight).sum();
        Queue {
            board: Mutex::new(Board {
                waiting: waiting.into(),
                set_aside: set_aside.into(),
                waiting_weight: total_weight,
                ..Default::default()
            }),
            changed: Condvar::new(),
            total_weight,
        }
    }

    fn board(&self) -> MutexGuard<'_, Board<'a>> {
        locked(&self.board)
    }

    /// Waits for a job. `None` means that every case is claimed, or that the run is stopped.
    ///
    /// The caller counts as busy until it calls `leave_job`.
    pub fn next_job(&self, seniority: Seniority, stop: &StopFlag) -> Option<Arc<ActiveJob<'a>>> {
        let mut board = self.board();
        while !stop.is_raised() {
            board.active.retain(|job| job.unclaimed() > 0);
            if let Some(job) = board.pick(seniority) {
                board.busy += 1;
                return Some(job);
            }
            if board.active.is_empty() {
                break;
            }
            board.idle += 1;
            let woken = self.changed.wait_timeout(board, IDLE_CHECK);
            (board, _) = woken.unwrap_or_else(PoisonError::into_inner);
            board.idle -= 1;
        }
        None
    }

    pub fn leave_job(&self) {
        self.board().busy -= 1;
        self.changed.notify_all();
    }

    /// Leaves out of the pace some time that more workers could not shorten.
    pub fn discount(&self, time: Duration) {
        self.board().discounted += time;
    }

    /// How long the busy supervisors will need for all that is unclaimed, at their pace so far.
    /// `passed` is the time since the last call.
    pub fn backlog(&self, passed: Duration) -> Duration {
        let mut board = self.board();
        let busy = board.busy;
        board.busy_time += passed * busy;
        if board.idle > 0 || busy == 0 {
            return Duration::ZERO;
        }
        let unclaimed: usize = board.active.iter().map(|job| job.unclaimed()).sum();
        let left = board.waiting_weight + unclaimed;
        let done = (self.total_weight - left).max(1);
        let time = board.busy_time.saturating_sub(board.discounted);
        time.mul_f64(left as f64 / done as f64) / busy
    }
}
