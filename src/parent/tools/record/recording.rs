//! Reads what the recorder has left, and chooses the launches that are to become tests.
//!
//! Every launch that was claimed ends up either among those, or among the omissions with its
//! reason.

use kernlit_recorder::ledger::{Blob, Bytes, Entry, Launch, LaunchId};
use kernlit_recorder::loss::NotedLoss;
use kernlit_recorder::quota::{Admission, Claim, MAX_PROGRAMS, Quota, Wishes};
use kernlit_recorder::spool::{self, Spool, Tally};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::io;

pub struct RecordedLaunch {
    pub launch: Launch,
    /// What each memory argument held afterwards, or why that is not known.
    pub outputs: Result<Vec<Blob>, Unfinished>,
}

/// Why the outputs of a launch are not known.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unfinished {
    #[error("the application ended within it")]
    ApplicationEnded,
    /// The ledger gives this reason.
    #[error("{0}")]
    Noted(NotedLoss),
}

/// What one buffer or image held around a launch.
pub struct RecordedData {
    pub before: Vec<u8>,
    /// The stretches of `before` that the application never set.
    pub unset: Vec<Bytes>,
    /// `None` if the launch never ended.
    pub after: Option<Vec<u8>>,
}

/// Something to tell the user about one kernel.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    pub kernel: String,
    pub text: String,
}

impl Remark {
    pub fn new(kernel: &str, text: impl ToString) -> Self {
        let (kernel, text) = (kernel.into(), text.to_string());
        Remark { kernel, text }
    }
}

#[derive(Default)]
pub struct Recording {
    /// The launches of each program on each device, in the order of the ledger.
    pub programs: Vec<Vec<RecordedLaunch>>,
    /// Why some launches are not among those.
    pub omissions: Vec<Remark>,
    pub was_loaded: bool,
    pub was_layer: bool,
    /// A driver whose calls the recorder may see only as a layer.
    pub driver_needing_layer: Option<String>,
    /// The names of all kernels that were launched.
    pub kernels: BTreeSet<String>,
    pub tallies: Vec<Tally>,
}

/// The ledger, sorted by launch.
#[derive(Default)]
struct Sorted {
    granted: Vec<Claim>,
    started: HashMap<LaunchId, Launch>,
    ended: HashMap<LaunchId, Result<Vec<Blob>, Unfinished>>,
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
                    let never_ended = Err(Unfinished::ApplicationEnded);
                    let outputs = sorted.ended.remove(&id).unwrap_or(never_ended);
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
                Entry::Layered => self.was_layer = true,
                Entry::TableInLoader(library) => self.driver_needing_layer = Some(library),
                Entry::Kernel(name) => drop(self.kernels.insert(name)),
                Entry::Binary { .. } => {}
                Entry::Claim(claim) => match quota.admit(&claim, wishes) {
                    Admission::Granted => sorted.granted.push(claim),
                    Admission::Enough => {}
                    Admission::TooLarge => {
                        let size = bytesize::ByteSize(claim.bytes);
                        let reason = format!("--max-size has no room for its {size} of data");
                        self.omit(&claim.kernel, &reason);
                    }
                    Admission::TooManyPrograms => {
                        let reason = format!(
                            "it has been recorded from {MAX_PROGRAMS} other programs; --launch \
                             can pick this one"
                        );
                        self.omit(&claim.kernel, &reason);
                    }
                },
                Entry::Started(launch) => drop(sorted.started.insert(launch.id, *launch)),
                Entry::Ended { id, outputs } => {
                    sorted.ended.insert(id, outputs.map_err(Unfinished::Noted));
                }
                Entry::Lost { id, kernel, reason } => {
                    quota.give_back(id);
                    sorted.lost.push(id);
                    self.omit(&kernel, &reason.to_string());
                }
            }
        }
        sorted
    }

    fn omit(&mut self, kernel: &str, reason: &str) {
        self.omissions.push(Remark::new(kernel, reason));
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
        self.tallies.iter().map(|tally| tally.launches).sum()
    }

    /// The kernel and the number of each process's last launch, unless that was recorded.
    pub fn unrecorded_last_launches(&self) -> impl Iterator<Item = (&str, u64)> {
        self.tallies.iter().filter_map(|tally| {
            let mut names = self.kernels.iter().map(String::as_str);
            let kernel = names.find(|&name| spool::digest(name) == tally.last_kernel)?;
            let mut launches = self.programs.iter().flatten().map(|own| &own.launch);
            let is_recorded = launches
                .any(|launch| launch.kernel == kernel && launch.number == tally.last_number);
            (!is_recorded).then_some((kernel, tally.last_number))
        })
    }
}

impl RecordedLaunch {
    /// One for each argument that is a buffer or an image.
    pub fn data(&self, spool: &Spool) -> io::Result<Vec<RecordedData>> {
        let mut all = Vec::new();
        for (at, input) in self.launch.inputs.iter().enumerate() {
            let output = self.outputs.iter().find_map(|outputs| outputs.get(at));
            all.push(RecordedData {
                before: spool.read(input)?,
                unset: self.launch.unset.get(at).cloned().unwrap_or_default(),
                after: output.map(|blob| spool.read(blob)).transpose()?,
            });
        }
        Ok(all)
    }

    /// A launch that has unset memory may have written zeros over the recorder's.
    fn changes_nothing(&self) -> bool {
        self.outputs.as_ref() == Ok(&self.launch.inputs)
            && self.launch.unset.iter().all(Vec::is_empty)
    }

    fn has_sizes_of(&self, other: &RecordedLaunch) -> bool {
        self.launch.range == other.launch.range
    }

    fn repeats(&self, other: &RecordedLaunch) -> bool {
        self.has_sizes_of(other)
            && self.launch.inputs == other.launch.inputs
            && self.outputs == other.outputs
    }
}

/// Keeps `keep` launches of each kernel, and every one that never ended. A launch that changes its
/// outputs is better than one that does not, and then one with new sizes is.
fn keep_the_best(launches: &mut Vec<RecordedLaunch>, keep: usize) {
    let mut order = Vec::from_iter(0..launches.len());
    order.retain(|&at| launches[at].outputs.is_ok());
    order.sort_by_key(|&at| launches[at].changes_nothing());
    let mut chosen: Vec<usize> = Vec::new();
    for is_too_alike in [RecordedLaunch::has_sizes_of, RecordedLaunch::repeats] {
        for &at in &order {
            let own = &launches[at];
            let mut others = Vec::from_iter(chosen.iter().map(|&other| &launches[other]));
            others.retain(|other| other.launch.kernel == own.launch.kernel);
            let room = if own.changes_nothing() { 1 } else { keep };
            if others.len() < room && !others.iter().any(|other| is_too_alike(own, other)) {
                chosen.push(at);
            }
        }
    }
    let all = std::mem::take(launches).into_iter().enumerate();
    let kept = all.filter(|(at, own)| own.outputs.is_err() || chosen.contains(at));
    launches.extend(kept.map(|(_, own)| own));
}
