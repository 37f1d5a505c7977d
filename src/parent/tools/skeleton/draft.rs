//! What has been found for one kernel: the cases that searches give, and what becomes of each.

use super::case::PlannedCase;
use super::confirming::{Objection, Reception, Seen, Unfollowed};
use crate::common::model::{Description, NotSanitized, Signature};
use clc::tree::Unit;
use itertools::Itertools;
use kernlit_planner::{Conditions, FaultKind, Plan, Unsupported};
use kernlit_reports::coverage::Coverage;
use std::time::{Duration, Instant};

/// A search ends after a count of steps. This is the backstop for all searches of one kernel.
const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_SEARCHES: usize = 3;

/// A rehearsal may be wrong about a fault. But the sanitizer would not find all of these, so a plan
/// with any of them never reaches a device. Each may be the cause of those after it.
const HOST_ONLY_FAULTS: [FaultKind; 5] = [
    FaultKind::TooLarge,
    FaultKind::TooLong,
    FaultKind::DivisionByZero,
    FaultKind::Idle,
    FaultKind::UnfitData,
];

/// Why a kernel has no confirmed case.
#[derive(Debug, thiserror::Error)]
enum Unconfirmed {
    #[error("it takes {0}")]
    Takes(String),
    #[error("{0}")]
    Unread(String),
    #[error("kernlit cannot follow it, since {0}")]
    Unsupported(Unsupported),
    #[error("with the best sizes that were tried, it {0}")]
    Faulty(FaultKind),
    #[error(transparent)]
    Refused(Objection),
}

/// A case that a search has given, and that is neither confirmed nor refused yet.
pub(super) struct Contender {
    pub(super) case: PlannedCase,
    /// Whether it is the first of a clean search. Another search makes up for its refusal.
    is_best: bool,
    /// What its rehearsal has found, which the sanitizer must rule out.
    pub(super) suspicion: Option<FaultKind>,
}

/// All that has been found for one kernel.
pub struct Draft {
    confirmed: Vec<PlannedCase>,
    /// What is written if no case is confirmed.
    stand_in: PlannedCase,
    /// The reason for that.
    unconfirmed: Option<Unconfirmed>,
    pub coverage: Coverage,
    /// The random inputs that no output of any confirmed case follows.
    unfollowed: Option<Vec<Unfollowed>>,
    /// What the sanitizer has not checked in the confirmed cases.
    gaps: Vec<String>,
    /// The cases that the device has yet to run.
    pub(super) waiting: Vec<Contender>,
    /// Those that it has found clean, but that may still be empty.
    pub(super) clean: Vec<(Contender, Seen)>,
    refused: Vec<Plan>,
    needs_search: bool,
    searching: Duration,
}

impl Draft {
    pub(super) fn new(kernel: &Signature, description: &Description) -> Self {
        let stand_in = PlannedCase::guessed(kernel, description);
        let mut parameters = stand_in.kernel.parameters.iter();
        let impossible = parameters.find_map(|parameter| parameter.takes_what_cannot_be_made());
        Draft {
            confirmed: Vec::new(),
            needs_search: impossible.is_none(),
            unconfirmed: impossible.map(Unconfirmed::Takes),
            stand_in,
            coverage: Coverage::default(),
            unfollowed: None,
            gaps: Vec::new(),
            clean: Vec::new(),
            waiting: Vec::new(),
            refused: Vec::new(),
            searching: Duration::ZERO,
        }
    }

    pub fn name(&self) -> &str {
        &self.stand_in.kernel.name
    }

    pub fn is_confirmed(&self) -> bool {
        !self.confirmed.is_empty()
    }

    pub fn cases(&self) -> &[PlannedCase] {
        match self.is_confirmed() {
            true => &self.confirmed,
            false => std::slice::from_ref(&self.stand_in),
        }
    }

    /// What the user must know before trusting its cases.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        if let Some(reason) = self.unconfirmed.as_ref().filter(|_| !self.is_confirmed()) {
            doubts.push(format!(
                "no clean case was found, so this one is a guess: {reason}"
            ));
        }
        for Unfollowed { name, is_certain } in self.unfollowed.iter().flatten() {
            doubts.push(match is_certain {
                true => format!("no output follows `{name}`"),
                false => format!("it is not known whether any output follows `{name}`"),
            });
        }
        doubts.extend(self.gaps.iter().unique().cloned());
        if self.confirmed.iter().any(|case| case.plan.may_overflow) {
            doubts
                .push("a signed integer may overflow with these inputs, which is undefined".into());
        }
        let has_choice = self.stand_in.kernel.limits.required.is_none();
        let is_lonely = |case: &PlannedCase| case.plan.has_lone_items;
        if has_choice && self.is_confirmed() && self.confirmed.iter().all(is_lonely) {
            doubts.push("each group has one work-item; the kernel may race in larger ones".into());
        }
        if self.confirmed.iter().any(|case| !case.has_output()) {
            doubts.push(
                "it has no output, so it fails until `expect_stdout` has a line that it prints"
                    .into(),
            );
        }
        if self.searching >= TIME_LIMIT {
            let seconds = TIME_LIMIT.as_secs();
            doubts.push(format!(
                "the search was stopped after {seconds} s, so another may end otherwise"
            ));
        }
        doubts
    }

    fn search(&mut self, unit: &Unit, description: &Description) {
        let (start, kernel) = (Instant::now(), self.stand_in.kernel.clone());
        let conditions = Conditions {
            required_group: kernel.limits.required,
            largest_group: Some(kernel.limits.max_group_size),
            refused: self.refused.clone(),
        };
        let must_stop = || self.searching + start.elapsed() >= TIME_LIMIT;
        let found = kernlit_planner::plan(unit, &kernel.name, &conditions, &must_stop);
        self.searching += start.elapsed();
        let found = match found {
            Ok(found) => found,
            Err(reason) => return self.unconfirmed = Some(Unconfirmed::Unsupported(reason)),
        };
        let cases = Vec::from_iter(
            found
                .plans
                .into_iter()
                .map(|plan| PlannedCase::new(&kernel, plan, description)),
        );
        if self.refused.is_empty() {
            self.stand_in = cases[0].clone().unconfirmed();
        }
        if let Some(&fault) = HOST_ONLY_FAULTS
            .iter()
            .find(|fault| found.faults.contains(fault))
        {
            return self.unconfirmed = Some(Unconfirmed::Faulty(fault));
        }
        let suspicion = found.faults.first().copied();
        for (index, case) in cases.into_iter().enumerate() {
            let is_best = index == 0 && suspicion.is_none();
            self.waiting.push(Contender {
                case,
                is_best,
                suspicion,
            });
        }
    }

    pub(super) fn receive(&mut self, contender: Contender, reception: Reception) {
        let gap = match &reception {
            Reception::Clean(seen) => seen.gaps.first(),
            Reception::Refused(Objection::Unchecked(why)) => Some(why),
            _ => None,
        };
        if let Some((fault, gap)) = contender.suspicion.zip(gap) {
            return self.refuse(contender, Objection::Suspect(fault, gap.clone()));
        }
        match reception {
            Reception::Clean(seen) => self.clean.push((contender, seen)),
            Reception::Mended(objection) => {
                self.waiting.push(contender);
                self.note(objection);
            }
            Reception::Refused(objection) => self.refuse(contender, objection),
        }
    }

    pub(super) fn confirm(
        &mut self,
        contender: Contender,
        seen: Seen,
        mut unfollowed: Vec<Unfollowed>,
    ) {
        self.coverage.add(&seen.coverage);
        self.gaps.extend(seen.gaps);
        if let Some(earlier) = &self.unfollowed {
            unfollowed.retain_mut(|input| {
                let same = earlier.iter().find(|other| other.name == input.name);
                input.is_certain &= same.is_some_and(|other| other.is_certain);
                same.is_some()
            });
        }
        self.unfollowed = Some(unfollowed);
        let place = if contender.is_best {
            0
        } else {
            self.confirmed.len()
        };
        self.confirmed.insert(place, contender.case);
    }

    pub(super) fn refuse(&mut self, contender: Contender, objection: Objection) {
        if contender.is_best && !matches!(objection, Objection::Unchecked(_)) {
            self.refused.push(contender.case.plan);
            self.needs_search = self.refused.len() < MAX_SEARCHES;
        }
        self.note(objection);
    }

    fn note(&mut self, objection: Objection) {
        log::debug!("{}: a case is not confirmed: {objection}", self.name());
        self.unconfirmed
            .get_or_insert(Unconfirmed::Refused(objection));
    }
}

/// Gives new cases to the drafts that need them.
pub(super) fn search(
    source: &Result<String, NotSanitized>,
    description: &Description,
    drafts: &mut [Draft],
) {
    let mut needy = Vec::from_iter(drafts.iter_mut().filter(|draft| draft.needs_search));
    needy
        .iter_mut()
        .for_each(|draft| draft.needs_search = false);
    let unread = match source {
        _ if needy.is_empty() => return,
        Ok(source) => {
            let (program, answers) = (
                clc::Program::new("the source", source),
                clc::Answers::default(),
            );
            let search_all = |unit: &Unit| {
                needy
                    .iter_mut()
                    .for_each(|draft| draft.search(unit, description))
            };
            match clc::parse(&program, &answers, search_all) {
                Ok(()) => return,
                Err(obstacle) => obstacle.to_string(),
            }
        }
        Err(NotSanitized::Obstacle(reason)) => reason.clone(),
        Err(_) => "its source cannot be read".into(),
    };
    for draft in needy {
        draft
            .unconfirmed
            .get_or_insert(Unconfirmed::Unread(unread.clone()));
    }
}
