//! Reads what the recorder has left, and chooses the launches that are to become tests.
//!
//! Every launch that was claimed ends up either among those, or among the omissions with its reason.

use kernlit_recorder::ledger::{Blob, Entry, Launch, LaunchId};
use kernlit_recorder::quota::{Claim, MAX_PROGRAMS, Quota, Verdict, Wishes};
use kernlit_recorder::spool::{self, Spool, Tally};
use std::collections::{BTreeSet, HashMap};
use std::io;

pub struct RecordedLaunch {
    pub launch: Launch,
    /// What each memory argument held afterwards, or why that is not known.
    pub outputs: Result<Vec<Blob>, String>,
}

/// Something to tell the user about one kernel.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub kernel: String,
    pub text: String,
}

#[derive(Default)]
pub struct Recording {
    /// The launches of each program on each device, in the order of the ledger.
    pub programs: Vec<Vec<RecordedLaunch>>,
    /// Why some launches are not among those.
    pub omissions: Vec<Remark>,
    pub was_loaded: bool,
    /// The names of all kernels that were launched.
    pub kernels: BTreeSet<String>,
    pub tallies: Vec<Tally>,
}

/// The ledger, sorted by launch.
#[derive(Default)]
struct Sorted {
    granted: Vec<Claim>,
    started: HashMap<LaunchId, Launch>,
    ended: HashMap<LaunchId, Result<Vec<Blob>, String>>,
    lost: Vec<LaunchId>,
}

impl Recording {
    pub fn read(spool: &Spool, wishes: &Wishes) -> io::Result<Self> {
        let mut recording = Recording {
            tallies: spool.tallies()?,
            ..Default::default()
        };
        let mut sorted = recording.sort(spool.entries(&mut 0)?, wishes);
        for Claim { id, kernel, .. } in sorted.granted {
            match sorted.started.remove(&id) {
                _ if sorted.lost.contains(&id) => {}
                None => recording.omit(
                    &kernel,
                    "the application ended before its inputs were ready, or the disk was full",
                ),
                Some(launch) => {
                    let never_ended = || Err("the application ended within it".into());
                    let outputs = sorted.ended.remove(&id).unwrap_or_else(never_ended);
                    recording.add(RecordedLaunch { launch, outputs });
                }
            }
        }
        if wishes.launches.is_empty() {
            for launches in &mut recording.programs {
                keep_the_best(launches, wishes.keep);
            }
        }
        Ok(recording)
    }

    fn sort(&mut self, entries: Vec<Entry>, wishes: &Wishes) -> Sorted {
        let (mut sorted, mut quota) = (Sorted::default(), Quota::default());
        for entry in entries {
            match entry {
                Entry::Loaded => self.was_loaded = true,
                Entry::Kernel(name) => drop(self.kernels.insert(name)),
                Entry::Binary { .. } => {}
                Entry::Claim(claim) => match quota.judge(&claim, wishes) {
                    Verdict::Granted => sorted.granted.push(claim),
                    Verdict::Enough => {}
                    Verdict::TooLarge => {
                        let size = bytesize::ByteSize(claim.bytes);
                        self.omit(&claim.kernel, &format!("its data takes up to {size}, for which --max-size has no room"));
                    }
                    Verdict::TooManyPrograms => self.omit(
                        &claim.kernel,
                        &format!("it has been recorded from {MAX_PROGRAMS} other programs; --launch can pick this one"),
                    ),
                },
                Entry::Started(launch) => drop(sorted.started.insert(launch.id, *launch)),
                Entry::Ended { id, outputs } => drop(sorted.ended.insert(id, outputs)),
                Entry::Lost { id, kernel, reason } => {
                    quota.give_back(id);
                    sorted.lost.push(id);
                    self.omit(&kernel, &reason);
                }
            }
        }
        sorted
    }

    fn omit(&mut self, kernel: &str, reason: &str) {
        let (kernel, text) = (kernel.into(), reason.into());
        self.omissions.push(Remark { kernel, text });
    }

    fn add(&mut self, new: RecordedLaunch) {
        let is_alike = |known: &&mut Vec<RecordedLaunch>| {
            known[0].launch.program == new.launch.program
                && known[0].launch.device == new.launch.device
        };
        match self.programs.iter_mut().find(is_alike) {
            Some(launches) => launches.push(new),
            None => self.programs.push(vec![new]),
        }
    }

    pub fn launch_count(&self) -> u64 {
        self.tallies.iter().map(|it| it.launches).sum()
    }

    /// The kernel and the number of each process's last launch, unless that was recorded.
    pub fn unrecorded_last_launches(&self) -> impl Iterator<Item = (&str, u64)> {
        self.tallies.iter().filter_map(|tally| {
            let mut names = self.kernels.iter().map(String::as_str);
            let kernel = names.find(|&name| spool::digest(name) == tally.last_kernel)?;
            let mut launches = self.programs.iter().flatten().map(|it| &it.launch);
            let is_recorded =
                launches.any(|it| it.kernel == kernel && it.number == tally.last_number);
            (!is_recorded).then_some((kernel, tally.last_number))
        })
    }
}

/// Keeps `keep` launches of each kernel, and every one that never ended. A launch that changes its
/// outputs is better than one that does not, and then one with new sizes is.
fn keep_the_best(launches: &mut Vec<RecordedLaunch>, keep: usize) {
    let is_idle = |it: &RecordedLaunch| it.outputs.as_ref() == Ok(&it.launch.inputs);
    let mut order = Vec::from_iter(0..launches.len());
    order.sort_by_key(|&at| is_idle(&launches[at]));
    let mut kept = Vec::from_iter(
        order
            .iter()
            .copied()
            .filter(|&at| launches[at].outputs.is_err()),
    );
    for needs_new_sizes in [true, false] {
        for &at in &order {
            let (own, others) = (&launches[at], kept.iter().map(|&other| &launches[other]));
            let others = Vec::from_iter(
                others.filter(|it| it.outputs.is_ok() && it.launch.kernel == own.launch.kernel),
            );
            let mut same_sizes = others
                .iter()
                .filter(|it| it.launch.range == own.launch.range);
            let adds_nothing = (is_idle(own) && !others.is_empty())
                || same_sizes.any(|it| {
                    needs_new_sizes
                        || (it.launch.inputs == own.launch.inputs && it.outputs == own.outputs)
                });
            if others.len() < keep && !adds_nothing && !kept.contains(&at) {
                kept.push(at);
            }
        }
    }
    let mut indices = 0..;
    launches.retain(|_| indices.next().is_some_and(|at| kept.contains(&at)));
}
