//! One failure, with the experiments that have been made on it so far.

use super::experiment::{Experiment, Method, OWN, Plan, UNOPTIMISED};
use super::run_end::RunEnd;
use crate::common::model::{Finding, Inspection, Outcome, ProgramSurvey, SweptSize, WrongValue};
use crate::common::quirks::rusticl;
use crate::parent::config::Terms;
use crate::parent::judge::TestText;
use crate::parent::session::FailedPoint;
use crate::parent::suite::{CaseOutline, Job};
use crate::parent::tools::sides::Side;

/// Two sides' wrong floats count as the same if they differ by at most this share.
const NEAR: f64 = 1e-3;

/// A side, with what it takes to run one job there.
pub struct Way {
    pub side: Side,
    pub name: String,
    pub job: Job,
    /// The index of its device among all.
    pub client: usize,
}

pub struct Inquiry<'a> {
    pub failed: &'a FailedPoint,
    pub outcome: &'a Outcome,
    pub end: RunEnd,
    /// How long the failure took.
    pub seconds: f64,
    /// That of the values with which it failed.
    pub first_digest: Option<String>,
    pub case: &'a CaseOutline,
    pub terms: &'a Terms,
    /// The one that has failed, the same without optimisation, the other devices, and then
    /// those without optimisation.
    pub sides: &'a [Way],
    pub done: Vec<Experiment>,
}

impl Inquiry<'_> {
    pub fn text(&self) -> TestText<'_> {
        TestText::new(&self.sides[OWN].job.test)
    }

    pub fn find(&self, plan: &Plan) -> Option<&Experiment> {
        self.done.iter().find(|run| run.plan == *plan)
    }

    pub fn plain(&self, side: usize, size: Option<&SweptSize>) -> Option<&Experiment> {
        self.find(&Plan {
            side,
            size: size.cloned(),
            method: Method::Plain,
        })
    }

    /// The local size at which the sides are compared, if that is not the one of the failure.
    ///
    /// Where each driver chooses the size and the kernel can tell, they would do different work.
    /// The first size at which the case fails too then takes its place.
    pub fn pinned_size(&self) -> Option<&SweptSize> {
        let first = self.plain(OWN, None)?.inspection.as_ref()?;
        if !(first.ranges.iter().any(|range| range.local.is_none()) && knows_groups(first)) {
            return None;
        }
        let mut failing = self.at_other_sizes().filter(|run| run.end == self.end);
        failing.next()?.plan.size.as_ref()
    }

    pub fn at_other_sizes(&self) -> impl Iterator<Item = &Experiment> {
        self.done.iter().filter(|run| {
            run.plan.size.is_some() && run.plan.side == OWN && run.plan.method == Method::Plain
        })
    }

    /// An experiment at the size at which the sides are compared.
    pub fn plan(&self, side: usize, method: Method) -> Plan {
        let size = self.pinned_size().cloned();
        Plan { side, size, method }
    }

    /// The run that repeats the failure.
    pub fn again(&self) -> Option<&Experiment> {
        self.find(&self.plan(OWN, Method::Plain))
    }

    /// The indices of the sides that can say something of this failure.
    pub fn usable_sides(&self) -> impl Iterator<Item = usize> {
        (0..self.sides.len()).filter(|&index| {
            let Side {
                device,
                is_optimised,
            } = &self.sides[index].side;
            match self.end {
                RunEnd::Hang => index == OWN || !rusticl::ends_long_loops(&device.facts),
                _ => *is_optimised || index == UNOPTIMISED,
            }
        })
    }

    /// The plain run of each other side.
    pub fn others(&self) -> impl Iterator<Item = &Experiment> {
        let sides = self.usable_sides().skip(1);
        sides.filter_map(|side| self.find(&self.plan(side, Method::Plain)))
    }

    /// The plain runs that pass, and that should therefore have failed too if the kernel is wrong.
    pub fn passes(&self) -> impl Iterator<Item = &Experiment> {
        let is_unaware = |run: &&Experiment| {
            run.inspection
                .as_ref()
                .is_some_and(|own| !knows_groups(own))
        };
        let all = self
            .others()
            .chain(self.at_other_sizes().filter(is_unaware));
        all.filter(|run| run.end == RunEnd::Pass)
    }

    pub fn is_on_own_device(&self, run: &Experiment) -> bool {
        self.sides[run.plan.side].client == self.sides[OWN].client
    }

    /// That of the side which has failed, or else of the first that has one.
    pub fn inspection(&self) -> Option<&Inspection> {
        let mut all = self.again().into_iter().chain(self.others());
        all.find_map(|run| run.inspection.as_ref())
    }

    /// It is empty if the source cannot be read.
    pub fn programs(&self) -> &[ProgramSurvey] {
        self.inspection().map_or(&[], programs_of)
    }

    /// Whether `run` fails as the case does on its own side.
    pub fn is_alike(&self, run: &Experiment) -> bool {
        let Some(own) = self.again().filter(|own| own.end == run.end) else {
            return false;
        };
        let (ours, theirs) = (&own.verdict, &run.verdict);
        let has_floats = (self.programs().iter()).any(|own| own.liberties.rounding.operations > 0);
        match (run.end, &ours.values_digest) {
            (RunEnd::Values, None) => ours.words.message == theirs.words.message,
            (RunEnd::Values, digest) => {
                *digest == theirs.values_digest
                    || (has_floats && are_near(&own.outcome, &run.outcome))
            }
            _ => true,
        }
    }
}

pub fn programs_of(inspection: &Inspection) -> &[ProgramSurvey] {
    inspection.programs.as_deref().unwrap_or_default()
}

/// A source that cannot be read may.
pub fn knows_groups(inspection: &Inspection) -> bool {
    let mut all = programs_of(inspection).iter();
    inspection.programs.is_err() || all.any(|own| own.liberties.knows_groups)
}

/// Those that the outcome names.
pub fn wrong_values(outcome: &Outcome) -> impl Iterator<Item = &WrongValue> {
    outcome.findings.iter().flat_map(|finding| match finding {
        Finding::WrongValues(wrong) => Vec::from_iter(wrong.first.iter().chain(&wrong.worst)),
        _ => Vec::new(),
    })
}

/// Whether both have nearly the same value at each wrong place that both name.
fn are_near(first: &Outcome, second: &Outcome) -> bool {
    let is_near = |ours: &WrongValue, theirs: &WrongValue| {
        let texts = [ours, theirs].map(|own| own.actual.as_ref().map(|(text, _)| text));
        match texts.map(|text| text?.parse::<f64>().ok()) {
            [Some(a), Some(b)] if (a - b).abs() <= NEAR * a.abs().min(b.abs()) => true,
            _ => texts[0] == texts[1],
        }
    };
    let pairs = wrong_values(first).filter_map(|ours| {
        let theirs = wrong_values(second).find(|theirs| theirs.place == ours.place)?;
        Some(is_near(ours, theirs))
    });
    pairs.reduce(|all, next| all && next).unwrap_or(false)
}
