//! Chooses rounds and finds causes without a device. A closure says what each run comes to.

use super::rounds::{self, Runs};
use crate::common::model::{Fill, Finding, Outcome, StrayRead, UnsteadyCause};
use crate::worker::launch::check::{ExpectedDigest, LaunchCheck, OutputCheck, RunChecks};
use crate::worker::launch::fills::{Fills, Holder, Region};
use kernlit_parser::{FileKind, Source, Span};

const OUT: Region = Region::Contents(Holder::Named(0));
const PAST_END: Region = Region::GuardAfter(Holder::Named(1));

/// What one run comes to. A fingerprint of 0 is right.
struct Came {
    fingerprint: u64,
    expected: u64,
}

fn wrong_if(is_wrong: bool) -> Came {
    Came {
        fingerprint: is_wrong.into(),
        expected: 0,
    }
}

struct FakeRuns<F> {
    /// It gets the fills, and the number of runs before this one.
    kernel: F,
    count: u64,
}

impl<F: Fn(&Fills, u64) -> Came> Runs for FakeRuns<F> {
    fn run(&mut self, fills: &Fills) -> Result<RunChecks, Finding> {
        let came = (self.kernel)(fills, self.count);
        self.count += 1;
        let (span, is_wrong) = (Span::default(), came.fingerprint != 0);
        let output = OutputCheck {
            span,
            finding: is_wrong.then(|| Finding::mistake(span, "wrong")),
            is_surely_wrong: is_wrong,
            is_in_doubt: false,
            fingerprint: came.fingerprint,
            checks_nothing: false,
            is_idle_check: false,
            would_take_zeros: false,
            largest_error: None,
            proposed: None,
        };
        Ok(RunChecks {
            launches: vec![LaunchCheck {
                outputs: vec![output],
                changed_inputs: Vec::new(),
            }],
            expected: vec![ExpectedDigest {
                span,
                digest: came.expected,
            }],
        })
    }

    fn regions(&self) -> Vec<(Region, StrayRead)> {
        vec![(OUT, unwritten()), (PAST_END, past_end())]
    }
}

fn unwritten() -> StrayRead {
    StrayRead::Unwritten("out".into())
}

fn past_end() -> StrayRead {
    StrayRead::PastEnd("in".into())
}

/// The outcome, and how many runs it took.
fn check(keys: &str, count: u32, kernel: impl Fn(&Fills, u64) -> Came) -> (Outcome, u64) {
    let text = format!("/*!\n[test]\n{keys}\narg_out: 0 buffer int[1] 1\n!*/");
    let file = kernlit_parser::parse(&Source::new(text), FileKind::Source).unwrap();
    let mut runs = FakeRuns { kernel, count: 0 };
    let outcome = rounds::check(&mut runs, &file.variants[0].cases[0], count).unwrap();
    (outcome, runs.count)
}

/// The cause that is given for a failure in three rounds.
fn cause(kernel: impl Fn(&Fills, u64) -> Came) -> Option<UnsteadyCause> {
    match check("", 3, kernel).0.findings.remove(0) {
        Finding::Unsteady(unsteady) => Some(unsteady.cause),
        _ => None,
    }
}

fn reads(kernel: impl Fn(&Fills, u64) -> Came) -> Vec<StrayRead> {
    match cause(kernel) {
        Some(UnsteadyCause::Fill { reads, .. }) => reads,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_right_kernel_costs_its_rounds_and_no_more() {
    for count in [1, 3, 9] {
        let (outcome, runs) = check("", count, |_, _| wrong_if(false));
        assert_eq!((outcome.findings.len(), runs), (0, count.into()));
    }
}

#[test]
fn a_kernel_that_is_wrong_alike_with_every_fill_has_no_cause_named() {
    assert!(cause(|_, _| wrong_if(true)).is_none());
    assert_eq!(check("", 3, |_, _| wrong_if(true)).1, 4);
}

#[test]
fn a_failure_in_any_one_round_names_the_region_that_decides() {
    for bad in [Fill::Poison, Fill::Highest, Fill::LowestOrNan] {
        assert_eq!(
            reads(|fills, _| wrong_if(fills.of(OUT) == bad)),
            [unwritten()]
        );
        assert_eq!(
            reads(|fills, _| wrong_if(fills.of(PAST_END) == bad)),
            [past_end()]
        );
    }
}

#[test]
fn wrong_values_that_follow_the_fill_name_it_although_no_fill_passes() {
    let kernel = |fills: &Fills, _| Came {
        fingerprint: 1 + u64::from(fills.of(PAST_END) == Fill::Highest),
        expected: 0,
    };
    assert_eq!(reads(kernel), [past_end()]);
}

#[test]
fn two_regions_that_each_spoil_the_result_are_both_named() {
    let is_bad = |fill| fill == Fill::Highest;
    let kernel = |fills: &Fills, _| {
        wrong_if(
            [OUT, PAST_END]
                .map(|region| fills.of(region))
                .into_iter()
                .any(is_bad),
        )
    };
    assert_eq!(reads(kernel), [unwritten(), past_end()]);
}

#[test]
fn a_result_that_varies_by_itself_is_never_blamed_on_a_fill() {
    let is_chance = |cause| matches!(cause, Some(UnsteadyCause::Chance { .. }));
    for period in 2..6 {
        for first in 0..period.min(3) {
            let kernel = |_: &Fills, run| wrong_if(run % period == first);
            assert!(is_chance(cause(kernel)), "every {period} from {first}");
        }
    }
    assert!(is_chance(cause(|_, run| wrong_if(run > 0))));
}

#[test]
fn an_expectation_may_vary_by_itself_but_must_not_follow_the_fill() {
    let expecting = |expected| Came {
        fingerprint: 0,
        expected,
    };
    assert!(check("", 3, |_, run| expecting(run)).0.findings.is_empty());
    let following = |fills: &Fills, _| expecting((fills.of(OUT) == Fill::Poison).into());
    assert_eq!(reads(following), [unwritten()]);
}

#[test]
fn expect_test_fail_needs_a_difference_in_every_round() {
    let findings =
        |kernel: fn(&Fills, u64) -> Came| check("expect_test_fail: true", 3, kernel).0.findings;
    assert!(findings(|_, _| wrong_if(true)).is_empty());
    let lucky = findings(|_, run| wrong_if(run != 1));
    assert!(matches!(lucky[..], [Finding::UnexpectedMatch(_)]));
}
