//! Hands one device's jobs to its lanes. A lane keeps a job, so that it is built once; idle lanes join long ones.

use super::observe::Observation;
use crate::parent::session::StopFlag;
use crate::parent::suite::{CaseOutline, Job};
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

/// A build is taken to cost as much as this many cases.
const BUILD_WEIGHT: usize = 10;
/// How often an idle lane looks for a job that is worth joining.
const IDLE_LOOK: Duration = Duration::from_millis(10);

/// A job that some lane has begun.
pub struct Work<'a> {
    pub job: &'a Job,
    claimed: AtomicUsize,
    started: Instant,
    built: OnceLock<Instant>,
    /// Without and with non-uniform groups. A compiler that hangs then costs one timeout, not one for each case.
    pub failed_builds: [OnceLock<Observation>; 2],
}

impl<'a> Work<'a> {
    pub fn claim(&self) -> Option<&'a CaseOutline> {
        self.job.cases.get(self.claimed.fetch_add(1, Relaxed))
    }

    pub fn note_built(&self) {
        self.built.get_or_init(Instant::now);
    }

    fn unclaimed(&self) -> usize {
        self.job
            .cases
            .len()
            .saturating_sub(self.claimed.load(Relaxed))
    }

    /// Whether the cases that are left will take longer than building the program again.
    fn is_worth_joining(&self) -> bool {
        self.built.get().is_some_and(|built| {
            let rest = built
                .elapsed()
                .mul_f64(self.unclaimed() as f64 / self.claimed.load(Relaxed).max(1) as f64);
            rest > built.duration_since(self.started) * 2 + IDLE_LOOK
        })
    }
}

#[derive(Default)]
struct State<'a> {
    waiting: VecDeque<&'a Job>,
    waiting_weight: usize,
    active: Vec<Arc<Work<'a>>>,
    busy_lanes: u32,
    idle_lanes: u32,
    /// Summed over the lanes.
    busy_time: Duration,
}

pub struct Queue<'a> {
    state: Mutex<State<'a>>,
    changed: Condvar,
    total_weight: usize,
}

fn weight(job: &Job) -> usize {
    BUILD_WEIGHT + job.cases.len()
}

impl<'a> Queue<'a> {
    pub fn new(jobs: &'a [Job], longest_first: bool) -> Self {
        let mut waiting: Vec<&Job> = jobs.iter().collect();
        if longest_first {
            // A change in how warnings count costs a new worker, so such jobs stay together.
            waiting
                .sort_by_key(|job| Reverse((job.warnings, job.cases.len(), job.test.bytes.len())));
        }
        let total_weight = jobs.iter().map(weight).sum();
        Queue {
            state: Mutex::new(State {
                waiting: waiting.into(),
                waiting_weight: total_weight,
                ..Default::default()
            }),
            changed: Condvar::new(),
            total_weight,
        }
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// Waits for a job and does `work` on it. `None` means that every case has been claimed.
    pub fn with_next<T>(&self, stop: &StopFlag, work: impl FnOnce(&Work<'a>) -> T) -> Option<T> {
        let next = self.next(stop)?;
        let value = work(&next);
        self.state().busy_lanes -= 1;
        self.changed.notify_all();
        Some(value)
    }

    fn next(&self, stop: &StopFlag) -> Option<Arc<Work<'a>>> {
        let mut state = self.state();
        while !stop.is_raised() {
            state.active.retain(|work| work.unclaimed() > 0);
            let found = if let Some(job) = state.waiting.pop_front() {
                let work = Arc::new(Work {
                    job,
                    claimed: 0.into(),
                    started: Instant::now(),
                    built: OnceLock::new(),
                    failed_builds: Default::default(),
                });
                state.waiting_weight -= weight(job);
                state.active.push(work.clone());
                Some(work)
            } else {
                // With no lane busy, what is left was dropped by a lane that lost its worker.
                state
                    .active
                    .iter()
                    .filter(|work| work.is_worth_joining() || state.busy_lanes == 0)
                    .max_by_key(|work| work.unclaimed())
                    .cloned()
            };
            if found.is_some() || state.active.is_empty() {
                state.busy_lanes += u32::from(found.is_some());
                return found;
            }
            state.idle_lanes += 1;
            state = self
                .changed
                .wait_timeout(state, IDLE_LOOK)
                .unwrap_or_else(|poisoned| poisoned.into_inner())
                .0;
            state.idle_lanes -= 1;
        }
        None
    }

    /// How long the present lanes will need for what none has claimed, at their pace so far.
    /// `passed` is the time since the last call.
    pub fn backlog(&self, passed: Duration) -> Duration {
        let mut state = self.state();
        state.busy_time = state.busy_time + passed * state.busy_lanes;
        if state.idle_lanes > 0 || state.busy_lanes == 0 {
            return Duration::ZERO;
        }
        let left = state.waiting_weight
            + state
                .active
                .iter()
                .map(|work| work.unclaimed())
                .sum::<usize>();
        state
            .busy_time
            .mul_f64(left as f64 / (self.total_weight - left).max(1) as f64)
            / state.busy_lanes
    }
}
