//! Which programs a run takes, and when it ends.
//!
//! The families take turns, and a shard takes every N-th whole turn. So a family's programs are the
//! same whichever other families, shards and threads there are.

use crate::parent::client::StopFlag;
use crate::parent::config::ShardChoice;
use kernlit_generator::Family;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// A family is given up once nothing was left of so many of its programs in a row.
const MOST_EMPTY_PROGRAMS: u32 = 100;

/// What a run is to try.
pub struct Plan {
    /// At least one, and none twice.
    pub families: Vec<Family>,
    pub seed: u64,
    /// Of all shards together.
    pub programs: Option<u64>,
    /// No program starts after it.
    pub deadline: Option<Instant>,
    pub shard: Option<ShardChoice>,
}

/// Names one program of a seed.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub family: Family,
    /// Among those of its family, from 0.
    pub number: u64,
}

impl Plan {
    /// The flags that run only this program.
    pub(super) fn flags_for(&self, Ticket { family, number }: Ticket) -> String {
        let (seed, count) = (self.seed, number + 1);
        format!("--family {family} --seed {seed} --programs {count} --shard {count}/{count}")
    }
}

/// Hands the programs out to the threads of one device.
pub struct Series<'a> {
    plan: &'a Plan,
    taken: AtomicU64,
    empty_in_a_row: Mutex<BTreeMap<Family, u32>>,
}

impl<'a> Series<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let families = plan.families.iter().map(|family| (*family, 0));
        Series {
            plan,
            taken: AtomicU64::new(0),
            empty_in_a_row: Mutex::new(families.collect()),
        }
    }

    pub fn next(&self, stop: &StopFlag) -> Option<Ticket> {
        let plan = self.plan;
        let shard = plan.shard.unwrap_or(ShardChoice { index: 1, count: 1 });
        let families = plan.families.len() as u64;
        let empty_in_a_row = self.empty_in_a_row.lock().expect("a panic ends the run");
        let is_alive = |family: &Family| empty_in_a_row[family] < MOST_EMPTY_PROGRAMS;
        if stop.is_raised() || plan.deadline.is_some_and(|end| Instant::now() >= end) {
            return None;
        }
        while plan.families.iter().any(is_alive) {
            let taken = self.taken.fetch_add(1, Ordering::Relaxed);
            let (turn, place) = (taken / families, taken % families);
            let number = turn * u64::from(shard.count) + u64::from(shard.index - 1);
            if plan
                .programs
                .is_some_and(|all| number * families + place >= all)
            {
                return None;
            }
            let family = plan.families[place as usize];
            if is_alive(&family) {
                return Some(Ticket { family, number });
            }
        }
        None
    }

    /// Takes note of whether anything of a program could run.
    pub fn note(&self, family: Family, has_run: bool) {
        let mut empty_in_a_row = self.empty_in_a_row.lock().expect("a panic ends the run");
        let count = empty_in_a_row.entry(family).or_default();
        *count = if has_run { 0 } else { *count + 1 };
    }
}

#[test]
fn the_shards_share_the_programs_out_and_each_has_every_family() {
    let taken_by = |shard| {
        let plan = Plan {
            families: vec![Family::Barriers, Family::Flow],
            seed: 0,
            programs: Some(7),
            deadline: None,
            shard,
        };
        let (series, stop) = (Series::new(&plan), StopFlag::default());
        let tickets = std::iter::from_fn(|| series.next(&stop));
        Vec::from_iter(tickets.map(|own| format!("{} {}", own.family, own.number))).join(", ")
    };
    assert!(taken_by(None).ends_with("flow 1, barriers 2, flow 2, barriers 3"));
    let shard = |index| taken_by(Some(ShardChoice { index, count: 2 }));
    assert_eq!(shard(1), "barriers 0, flow 0, barriers 2, flow 2");
    assert_eq!(shard(2), "barriers 1, flow 1, barriers 3");
}
