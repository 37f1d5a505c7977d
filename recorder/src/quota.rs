//! Decides which launches are recorded.
//!
//! A process appends a *claim* to the ledger, and then decides all claims up to its own. Every
//! process thus comes to the same answers, and none has to wait for a lock.

use crate::ledger::LaunchId;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Of the programs that have a kernel of one name, at most this many are recorded.
pub const MAX_PROGRAMS: usize = 16;

/// What the user has asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wishes {
    /// Regular expressions. If there are any, one must be found in a kernel's name.
    pub kernels: Vec<String>,
    /// If there are any, only the launches with these numbers are recorded.
    pub launches: Vec<u64>,
    /// How many launches to keep of each kernel and program.
    pub keep: usize,
    pub max_bytes: u64,
    pub refuses_binaries: bool,
}

/// [`Wishes::kernels`], ready for use.
pub struct KernelFilter(Vec<regex_lite::Regex>);

impl KernelFilter {
    pub fn new(patterns: &[String]) -> Self {
        KernelFilter(
            patterns
                .iter()
                .flat_map(|text| regex_lite::Regex::new(text))
                .collect(),
        )
    }

    pub fn takes(&self, kernel: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|pattern| pattern.is_match(kernel))
    }
}

/// `text`, if it can be one of [`Wishes::kernels`].
pub fn kernel_pattern(text: &str) -> Result<String, regex_lite::Error> {
    regex_lite::Regex::new(text).map(|_| text.into())
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub id: LaunchId,
    pub kernel: String,
    /// Digests of the program and of the sizes.
    pub program: u64,
    pub range: u64,
    /// What its inputs and outputs may take.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Granted,
    /// The kernel has its launches from this program.
    Enough,
    TooManyPrograms,
    TooLarge,
}

/// The claims that have been granted so far.
#[derive(Default)]
pub struct Quota {
    /// By the kernel's name and then the program, the range of each launch.
    granted: HashMap<String, HashMap<u64, Vec<u64>>>,
    claims: HashMap<LaunchId, Claim>,
    bytes: u64,
}

impl Quota {
    pub(crate) fn has_granted(&self, id: LaunchId) -> bool {
        self.claims.contains_key(&id)
    }

    /// Frees the place of a launch that could not be recorded after all.
    pub fn give_back(&mut self, id: LaunchId) {
        let Some(claim) = self.claims.remove(&id) else {
            return;
        };
        self.bytes -= claim.bytes;
        let programs = self.granted.entry(claim.kernel).or_default();
        remove_one(programs.entry(claim.program).or_default(), claim.range);
    }

    pub fn admit(&mut self, claim: &Claim, wishes: &Wishes) -> Admission {
        let programs = self.granted.entry(claim.kernel.clone()).or_default();
        let ranges = programs.get(&claim.program).map_or(&[][..], Vec::as_slice);
        let is_named = !wishes.launches.is_empty();
        if !is_named && !is_wanted(ranges, claim.range, wishes.keep) {
            return Admission::Enough;
        }
        if !is_named && ranges.is_empty() && programs.len() >= MAX_PROGRAMS {
            return Admission::TooManyPrograms;
        }
        // Half of the room is left to kernels that have no launch yet.
        let (room, refusal) = match is_named || ranges.is_empty() {
            true => (wishes.max_bytes, Admission::TooLarge),
            false => (wishes.max_bytes / 2, Admission::Enough),
        };
        if self.bytes.saturating_add(claim.bytes) > room {
            return refusal;
        }
        self.bytes += claim.bytes;
        self.claims.insert(claim.id, claim.clone());
        programs.entry(claim.program).or_default().push(claim.range);
        Admission::Granted
    }
}

pub(crate) fn remove_one(ranges: &mut Vec<u64>, range: u64) {
    if let Some(at) = ranges.iter().position(|known| *known == range) {
        ranges.remove(at);
    }
}

/// The first `keep` launches are wanted, and later ones until `keep` of them differ in their range.
pub(crate) fn is_wanted(earlier: &[u64], range: u64, keep: usize) -> bool {
    let is_first_of_its_kind = |at: &usize| !earlier[..*at].contains(&earlier[*at]);
    let kinds = || (0..earlier.len()).filter(is_first_of_its_kind).count();
    earlier.len() < keep || (!earlier.contains(&range) && kinds() < keep)
}

#[cfg(test)]
mod tests {
    use super::Admission::*;
    use super::*;

    /// Each claim is a program, a range and a size.
    fn admissions(launches: &[u64], claims: &[(u64, u64, u64)]) -> Vec<Admission> {
        let wishes = Wishes {
            kernels: Vec::new(),
            launches: launches.into(),
            keep: 2,
            max_bytes: 100,
            refuses_binaries: false,
        };
        let id = LaunchId {
            process: 0,
            nanoseconds: 0,
        };
        let mut quota = Quota::default();
        let admit = |&(program, range, bytes)| {
            let kernel = "k".into();
            quota.admit(
                &Claim {
                    id,
                    kernel,
                    program,
                    range,
                    bytes,
                },
                &wishes,
            )
        };
        claims.iter().map(admit).collect()
    }

    #[test]
    fn a_new_range_is_taken_even_after_the_first_launches() {
        let claims = [(0, 1, 1), (0, 1, 1), (0, 1, 1), (0, 2, 1), (0, 3, 1)];
        assert_eq!(
            admissions(&[], &claims),
            [Granted, Granted, Enough, Granted, Enough]
        );
        assert_eq!(admissions(&[7], &claims), [Granted; 5]);
    }

    #[test]
    fn repeats_leave_room_for_other_programs() {
        let claims = [(0, 1, 40), (0, 2, 40), (1, 1, 60), (2, 1, 1)];
        assert_eq!(
            admissions(&[], &claims),
            [Granted, Enough, Granted, TooLarge]
        );
        let many = Vec::from_iter((0..=MAX_PROGRAMS as u64).map(|program| (program, 0, 1)));
        assert_eq!(
            admissions(&[], &many)[MAX_PROGRAMS - 1..],
            [Granted, TooManyPrograms]
        );
    }
}
