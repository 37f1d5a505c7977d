//! Works out how far right drivers may be from a case's expected floats.
//!
//! The bound is the sum of OpenCL's bounds for the program's operations, times how often one may
//! be repeated. Whether a failure lies within it is found out by running the case with it.

use super::experiment::{Experiment, Method, OWN};
use super::inquiry::{Inquiry, wrong_values};
use super::run_end::RunEnd;
use crate::common::model::{Distance, Slack, WrongValue, items};
use crate::common::quirks;
use clc::options::Options;
use clc::options::RELAXING;
use kernlit_parser::Scalar;
use kernlit_sanitizer::LibertyKind;

/// A loop of an unknown length counts as so many rounds at least. An error that passes through
/// several operations may grow by as much.
const LEAST_FACTOR: u64 = 16;
const MOST_ROUNDS: u64 = 1 << 20;
/// A larger error is not put down to rounding, whatever the worst case is.
const MOST_SHARE: f64 = 2e-3;
/// What an operation may lose with relaxed mathematics.
const RELAXED_ULPS: f64 = 8192.0;

pub struct Bounds {
    /// A failure within it comes of rounding.
    pub likely: Slack,
    /// A failure beyond it does not, unless the program has a liberty.
    pub widest: Slack,
    pub has_loops: bool,
}

impl Inquiry<'_> {
    fn has_option(&self, wanted: &str) -> bool {
        let mut all = self.sides[OWN].job.options_for(self.case);
        all.push(quirks::added_build_options());
        all.iter().any(|options| Options::new(options).has(wanted))
    }

    pub fn relaxing_option(&self) -> Option<&'static str> {
        RELAXING.into_iter().find(|option| self.has_option(option))
    }

    pub fn may_flush(&self, side: usize) -> bool {
        let facts = &self.sides[side].side.device.facts;
        !facts.denormals.contains(&Scalar::Float) || self.has_option("-cl-denorms-are-zero")
    }

    /// `None` unless values are wrong, and the program rounds.
    pub fn bounds(&self) -> Option<Bounds> {
        let inspection = self.inspection().filter(|_| self.end == RunEnd::Values)?;
        let all = || self.programs().iter().map(|own| &own.liberties.rounding);
        let operations: usize = all().map(|own| own.operations).sum();
        if operations == 0 {
            return None;
        }
        let mut ulps: f64 = all().map(|own| own.ulps).sum();
        if RELAXING[..2].iter().any(|option| self.has_option(option)) {
            ulps += RELAXED_ULPS;
        }
        let scalars = all().filter_map(|own| own.scalar);
        let scalar = (scalars.min_by_key(|scalar| scalar.size())).unwrap_or(Scalar::Float);
        let share = ulps * 2f64.powi(1 - scalar.precision() as i32);

        let inputs = &inspection.inputs;
        let has_loops = inspection.ranges.len() > 1 || all().any(|own| own.is_repeated);
        let mut rounds = 1;
        if has_loops {
            let is_bound = |name: &String| all().any(|own| own.loop_variables.contains(name));
            let counts = inputs.counts.iter().filter(|(name, _)| is_bound(name));
            let fewest_items = inspection
                .ranges
                .iter()
                .map(|range| items(range.global))
                .min()?;
            let per_item = (u128::from(inputs.longest) / fewest_items.max(1)) as u64;
            let known = counts
                .map(|(_, count)| *count)
                .chain(all().map(|own| own.loop_bound));
            rounds = known
                .fold(per_item, u64::max)
                .clamp(LEAST_FACTOR, MOST_ROUNDS);
        }
        let smallest_normal = 2f64.powi(Scalar::Float.min_exponent());
        let likely = Slack {
            share: (share * rounds as f64).min(MOST_SHARE.max(share)),
            may_cancel: operations > 1 || has_loops,
            least: if self.may_flush(OWN) {
                smallest_normal
            } else {
                0.0
            },
            moves_integers: false,
        };
        let mut widest = likely;
        if likely.may_cancel {
            let has_products = all().any(|own| own.has_products);
            let square = if has_products {
                inputs.largest.powi(2)
            } else {
                0.0
            };
            widest.share = share * rounds.max(LEAST_FACTOR) as f64;
            widest.least = likely.least.max(widest.share * inputs.largest.max(square));
        }
        widest.moves_integers = self.do_sides_differ() && self.has_liberty(LibertyKind::Sensitive);
        Some(Bounds {
            likely,
            widest,
            has_loops,
        })
    }

    pub fn do_sides_differ(&self) -> bool {
        let digest = self.again().map(|own| &own.verdict.values_digest);
        let mut finished = self.others().filter(|run| run.end.has_finished());
        finished.any(|run| Some(&run.verdict.values_digest) != digest)
    }

    /// Whether each wrong value that the failure names has its first digits right.
    pub fn is_off_by_little(&self) -> bool {
        let is_little = |wrong: &WrongValue| match (&wrong.actual, wrong.expected.parse::<f64>()) {
            (Some((_, Distance::Real(apart))), Ok(expected)) => {
                *apart <= MOST_SHARE * expected.abs()
            }
            _ => false,
        };
        wrong_values(self.outcome).all(is_little)
    }

    pub fn widened(&self, slack: Slack) -> Option<&Experiment> {
        self.find(&self.plan(OWN, Method::Widened(slack)))
    }

    pub fn passes_with(&self, slack: Slack) -> bool {
        self.widened(slack)
            .is_some_and(|run| run.end == RunEnd::Pass)
    }
}

/// The tolerances that come nearest to the slack.
pub fn in_words(slack: Slack) -> String {
    let mut words = format!("tolerance {:.1e} rel", slack.share);
    if slack.least > 0.0 {
        words += &format!(" tolerance {:.1e}", slack.least);
    }
    words
}
