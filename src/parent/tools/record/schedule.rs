//! Decides which program each worker replays next.
//!
//! Each program is built by one worker. Once all are taken, an idle worker *joins* one whose
//! waiting launches outweigh another build.

use crate::parent::client::{STOP_CHECK, StopFlag};
use crate::parent::locking::locked;
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub struct Schedule(Mutex<Vec<Standing>>);

/// A worker's leave to build a program, and to take its launches.
#[derive(Debug, PartialEq)]
pub struct Assignment {
    pub program: usize,
    /// Whether another worker has built it before.
    pub is_joining: bool,
}

/// How far one program has got.
#[derive(Default)]
struct Standing {
    launches: usize,
    taken: usize,
    /// How many have been sent to it.
    workers: usize,
    build: Option<FirstBuild>,
}

struct FirstBuild {
    took: Duration,
    ended: Instant,
}

impl Schedule {
    /// For programs with these numbers of launches.
    pub fn new(launches: impl Iterator<Item = usize>) -> Self {
        let standing = |launches| Standing {
            launches,
            ..Default::default()
        };
        Schedule(Mutex::new(launches.map(standing).collect()))
    }

    /// Waits until there is a program that is worth building. `None` means that none will be.
    pub fn next_program(&self, stop: &StopFlag) -> Option<Assignment> {
        while !stop.is_raised() && locked(&self.0).iter().any(Standing::may_need_worker) {
            match self.assign(Instant::now()) {
                None => std::thread::sleep(STOP_CHECK),
                assignment => return assignment,
            }
        }
        None
    }

    fn assign(&self, now: Instant) -> Option<Assignment> {
        let mut all = locked(&self.0);
        let untaken = all.iter().position(|standing| standing.workers == 0);
        let gain = |program: usize| Some((all[program].gain_from_joining(now)?, program));
        let program = untaken.or_else(|| Some((0..all.len()).filter_map(gain).max()?.1))?;
        all[program].workers += 1;
        let is_joining = untaken.is_none();
        Some(Assignment {
            program,
            is_joining,
        })
    }

    /// Notes that a worker has built the program, which it began at `start`.
    pub fn note_build(&self, program: usize, start: Instant) {
        let ended = Instant::now();
        let took = ended - start;
        (locked(&self.0)[program].build).get_or_insert(FirstBuild { took, ended });
    }

    /// The index of a launch of the program that no worker has taken.
    pub fn next_launch(&self, program: usize) -> Option<usize> {
        let standing = &mut locked(&self.0)[program];
        let next = (standing.waiting() > 0).then_some(standing.taken)?;
        standing.taken += 1;
        Some(next)
    }
}

impl Standing {
    fn waiting(&self) -> usize {
        self.launches - self.taken
    }

    fn may_need_worker(&self) -> bool {
        self.waiting() >= self.workers.max(1)
    }

    /// How much longer the waiting launches would take than a build for each worker and one more,
    /// if they went at the pace so far.
    fn gain_from_joining(&self, now: Instant) -> Option<Duration> {
        let build = self.build.as_ref().filter(|_| self.may_need_worker())?;
        let pace = (now - build.ended).checked_div(self.taken as u32)?;
        (pace * self.waiting() as u32).checked_sub(build.took * (self.workers as u32 + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    fn assigned(program: usize, is_joining: bool) -> Option<Assignment> {
        Some(Assignment {
            program,
            is_joining,
        })
    }

    #[test]
    fn a_worker_joins_only_once_the_waiting_launches_outweigh_a_build() {
        let (schedule, start) = (Schedule::new([3, 5].into_iter()), Instant::now());
        assert_eq!(schedule.assign(start), assigned(0, false));
        assert_eq!(schedule.assign(start), assigned(1, false));
        assert_eq!(schedule.assign(start + HOUR), None, "none is built yet");
        for program in 0..2 {
            let (took, ended) = (HOUR, start);
            locked(&schedule.0)[program].build = Some(FirstBuild { took, ended });
            assert_eq!(schedule.next_launch(program), Some(0));
        }
        assert_eq!(schedule.assign(start + HOUR / 4), None);
        assert_eq!(schedule.assign(start + HOUR * 2 / 3), assigned(1, true));
        assert_eq!(schedule.assign(start + HOUR * 2 / 3), None);
    }

    #[test]
    fn no_worker_waits_for_a_program_whose_launches_are_all_taken() {
        let (schedule, stop) = (Schedule::new([2].into_iter()), StopFlag::default());
        assert_eq!(schedule.next_program(&stop), assigned(0, false));
        let taken = Vec::from_iter(std::iter::from_fn(|| schedule.next_launch(0)));
        assert_eq!(taken, [0, 1]);
        assert_eq!(schedule.next_program(&stop), None);
    }
}
