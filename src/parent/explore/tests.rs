//! Searches and shrinks over rules that stand in for kernels.

use super::*;
use crate::common::model::{
    Axis, AxisValues, Finding, NotSanitized, SkipReason, Space, Warning, WorkerFailure,
};
use crate::parent::judge::{self, Explored, FailedTrial, Shrinking};
use kernlit_parser::{Span, WarningKind};
use kernlit_reports::Status;
use points::Dice;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

const HERE: Span = Span { start: 0, end: 1 };
const THERE: Span = Span { start: 2, end: 3 };
const AMPLE_TIME: Duration = Duration::from_secs(3600);

/// A case whose outcome is a function of its trial.
struct Rule<F> {
    outcome: F,
    tried: Vec<Trial>,
}

impl<F: FnMut(&Trial, Care) -> Observation> TrialRunner for Rule<F> {
    type Halt = Infallible;

    fn run(&mut self, trial: &Trial, care: Care) -> Result<Observation, Infallible> {
        self.tried.push(trial.clone());
        Ok((self.outcome)(trial, care))
    }

    fn random_inputs(&mut self, _: &Trial) -> Result<Vec<RandomInput>, Infallible> {
        Ok(Vec::new())
    }
}

fn range(first: i64, last: i64, step: i64) -> AxisValues {
    AxisValues::Range { first, last, step }
}

fn space(axes: impl IntoIterator<Item = AxisValues>) -> Space {
    let name = String::from("n");
    let axis = |values| Axis {
        name: name.clone(),
        values,
    };
    Space {
        axes: axes.into_iter().map(axis).collect(),
        ..Default::default()
    }
}

fn plan(trials: u64, salt: u64) -> SearchPlan {
    SearchPlan {
        trials,
        deadline: None,
        seed: 0,
        salt,
        data: Vec::new(),
        timeout: AMPLE_TIME,
    }
}

fn when(holds: bool, finding: Finding) -> Observation {
    match holds {
        true => finding.into(),
        false => Observation::default(),
    }
}

fn wrong() -> Finding {
    Finding::UnexpectedMatch(HERE)
}

/// What a search and its shrinking came to.
struct Ended {
    observation: Observation,
    /// The trials of the search.
    tried: Vec<Trial>,
}

impl Ended {
    fn explored(&self) -> &Explored {
        self.observation.explored.as_ref().unwrap()
    }

    fn failure(&self) -> &FailedTrial {
        self.explored().failure.as_ref().unwrap()
    }

    fn status(&self) -> Status {
        judge::status(&self.observation.outcome)
    }

    fn points(&self) -> Vec<Vec<i64>> {
        self.tried.iter().map(|it| it.values.clone()).collect()
    }

    fn warnings(&self) -> Vec<WarningKind> {
        let warnings = self.observation.outcome.warnings.iter();
        warnings.map(Warning::kind).collect()
    }
}

fn explore(
    space: &Space,
    plan: SearchPlan,
    outcome: impl FnMut(&Trial, Care) -> Observation,
) -> Ended {
    let tried = Vec::new();
    let mut rule = Rule { outcome, tried };
    let Ok(searched) = search(&mut rule, 1, space, &plan);
    let tried = rule.tried.clone();
    let observation = shrink(&mut rule, searched, AMPLE_TIME);
    Ended { observation, tried }
}

fn failing_where(space: &Space, fails: impl Fn(&[i64]) -> bool) -> Ended {
    explore(space, plan(100, 0), |trial, _| {
        when(fails(&trial.values), wrong())
    })
}

fn points_of(space: &Space, plan: SearchPlan) -> Vec<Vec<i64>> {
    explore(space, plan, |_, _| Observation::default()).points()
}

#[test]
fn the_points_are_the_same_on_every_machine_and_differ_with_the_salt() {
    let space = space([range(1, 5000, 1)]);
    let first = points_of(&space, plan(12, 0)).concat();
    assert_eq!(
        first,
        [1, 5000, 2049, 256, 5, 33, 6, 2048, 3933, 3079, 4095, 3]
    );
    assert_ne!(first, points_of(&space, plan(12, 1)).concat());
}

#[test]
fn a_hundred_trials_take_every_kind_of_landmark() {
    let mut space = space([range(1, 100_000, 1)]);
    space.local_sizes = vec![48];
    for salt in 0..20 {
        let tried = points_of(&space, plan(100, salt)).concat();
        assert_eq!(tried[..2], [1, 100_000]);
        for wanted in [2, 3, 47, 48, 49, 97, 255, 256, 257, 65_535, 65_536, 65_537] {
            assert!(tried.contains(&wanted), "{wanted} is not in {tried:?}");
        }
    }
}

#[test]
fn every_point_is_in_its_space_and_none_comes_twice() {
    let mut dice = Dice(7);
    for salt in 0..200 {
        let mut any_axis = || {
            let (first, length) = (dice.below(400) as i64 - 200, dice.below(300) as i64);
            range(first, first + length, 1 + dice.below(9) as i64)
        };
        let space = space([any_axis(), any_axis()]);
        let points = points_of(&space, plan(100, salt));
        let size: i128 = space.axes.iter().map(Axis::length).product();
        assert_eq!(BTreeSet::from_iter(&points).len() as i128, size.min(100));
        for point in &points {
            let mut values = space.axes.iter().zip(point);
            assert!(values.all(|(axis, &value)| axis.contains(value)));
        }
    }
}

#[test]
fn the_widest_ranges_do_not_overflow() {
    for step in [1, 3, i64::MAX] {
        let mut space = space([range(i64::MIN, i64::MAX, step), range(0, i64::MAX, 1)]);
        space.local_sizes = vec![u64::MAX];
        let ended = failing_where(&space, |point| point[0] < -5 && point[1] > 5);
        assert_eq!(ended.failure().trial.values[1], 6);
        assert_eq!(points_of(&space, plan(500, 0)).len(), 500);
    }
}

#[test]
fn a_small_space_is_tried_again_only_if_its_data_follows_the_seed() {
    let mut space = space([AxisValues::List(vec![1, 7, 64])]);
    assert_eq!(points_of(&space, plan(100, 0)).concat(), [1, 64, 7]);
    space.seeded = vec![HERE];
    let tried = explore(&space, plan(100, 0), |_, _| Observation::default()).tried;
    assert_eq!(
        BTreeSet::from_iter(tried.iter().map(|trial| trial.seed)).len(),
        100
    );
}

#[test]
fn each_point_of_a_small_space_meets_every_pattern_of_edges() {
    for length in 1..=12 {
        let mut space = space([AxisValues::List((0..length).collect())]);
        space.seeded = vec![HERE];
        let ended = explore(&space, plan(8 * length as u64, 0), |_, _| {
            Observation::default()
        });
        let pairs = ended.tried.iter().map(|it| (it.values[0], it.seed % 8));
        assert_eq!(BTreeSet::from_iter(pairs).len() as i64, 8 * length);
    }
}

#[test]
fn results_share_the_trials_but_each_gets_twenty_and_every_listed_value() {
    let ranged = space([range(1, 5000, 1)]);
    let shares = [1, 2, 50].map(|results| trials_for(&ranged, None, results));
    assert_eq!(shares, [100, 50, 20]);
    assert_eq!(trials_for(&ranged, Some(5), 50), 5);
    let listed = space([AxisValues::List((0..300).collect())]);
    assert_eq!(trials_for(&listed, None, 1), 300);
}

#[test]
fn a_point_that_cannot_run_uses_up_no_trial() {
    let ended = explore(
        &space([range(1, 5000, 1)]),
        plan(100, 0),
        |trial, _| match trial.values[0] {
            size if size % 2 == 1 => Finding::Refused(HERE).into(),
            size => when(size > 4000, SkipReason("too large".into()).into()),
        },
    );
    let explored = ended.explored();
    assert_eq!((ended.status(), explored.ran), (Status::Pass, 100));
    assert!(explored.skipped > 0 && explored.refused > 0);
    let counted = explored.ran + explored.skipped + explored.refused;
    assert_eq!(counted, ended.tried.len() as u64);
    assert_eq!(ended.warnings(), []);
}

#[test]
fn a_case_of_which_no_trial_ran_is_a_skip() {
    for finding in [Finding::Refused(HERE), SkipReason("no".into()).into()] {
        for last in [5, i64::MAX] {
            let space = space([range(1, last, 1)]);
            let ended = explore(&space, plan(100, 0), |_, _| finding.clone().into());
            assert_eq!((ended.status(), ended.explored().ran), (Status::Skip, 0));
        }
    }
}

#[test]
fn one_trial_that_was_not_sanitized_makes_its_case_a_skip() {
    let unchecked = Finding::NotSanitized(NotSanitized::Obstacle("no room".into()));
    let ended = explore(
        &space([range(1, 9, 1)]),
        plan(100, 0),
        |trial, _| match trial.values[0] {
            5 => unchecked.clone().into(),
            size => when(size % 2 == 1, SkipReason("odd".into()).into()),
        },
    );
    assert_eq!((ended.status(), ended.explored().ran), (Status::Skip, 4));
    assert_eq!(ended.explored().first_skip.as_ref().unwrap().values, [5]);
}

#[test]
fn the_timeout_ends_only_a_search_that_waits_for_a_point() {
    let ended_with = |left_out: Finding, last| {
        let plan = SearchPlan {
            timeout: Duration::ZERO,
            ..plan(100, 0)
        };
        let ended = explore(&space([range(1, last, 1)]), plan, |trial, _| {
            when(trial.values[0] == 5000, left_out.clone())
        });
        (ended.status(), ended.explored().ran)
    };
    for left_out in [Finding::Refused(HERE), SkipReason("no".into()).into()] {
        assert_eq!(ended_with(left_out.clone(), 5000), (Status::Timeout, 1));
        assert_eq!(ended_with(left_out, 4999), (Status::Pass, 100));
    }
}

#[test]
fn a_test_is_called_weak_only_if_all_of_its_trials_are() {
    let warnings_if = |is_weak: fn(i64) -> bool| {
        let ended = explore(&space([range(1, 9, 1)]), plan(100, 0), |trial, _| {
            let mut observation = Observation::default();
            if is_weak(trial.values[0]) {
                observation.outcome.warnings = vec![Warning::ZerosWouldPass(HERE)];
            }
            observation
        });
        ended.warnings()
    };
    assert_eq!(warnings_if(|_| true), [WarningKind::ZerosWouldPass]);
    assert_eq!(warnings_if(|size| size == 1), []);
    assert_eq!(warnings_if(|size| size > 1), []);
}

#[test]
fn every_limit_is_shrunk_to_exactly() {
    let mut dice = Dice(3);
    let space = space([range(1, 1_000_000, 1)]);
    for _ in 0..100 {
        let limit = 2 + dice.below(999_990) as i64;
        let ended = failing_where(&space, |point| point[0] >= limit);
        assert_eq!(ended.failure().trial.values, [limit]);
        assert_eq!(ended.failure().passes_at, [[limit - 1]]);
    }
}

#[test]
fn failures_with_gaps_between_them_are_shrunk_to_the_first() {
    let rules: [fn(i64) -> bool; 6] = [
        |n| n > 64 && n % 64 != 0,
        |n| n % 2 == 1 && n > 10,
        |n| n % 48 == 0,
        |n| n % 16 == 15,
        |n| n > 4096 && n % 4 == 3,
        |n| n > 1 && n.count_ones() == 1,
    ];
    let mut space = space([range(1, 5000, 1)]);
    space.local_sizes = vec![48];
    for fails in rules {
        let ended = failing_where(&space, |point| fails(point[0]));
        let first = (1..).find(|&n| fails(n)).unwrap();
        assert_eq!(ended.failure().trial.values, [first]);
    }
}

#[test]
fn values_shrink_towards_zero_on_their_own_steps_and_together() {
    let smallest = |axes: &[AxisValues], fails: fn(&[i64]) -> bool| {
        let ended = failing_where(&space(axes.to_vec()), fails);
        ended.failure().trial.values.clone()
    };
    assert_eq!(smallest(&[range(-900, 900, 1)], |it| it[0] < -70), [-71]);
    assert_eq!(smallest(&[range(3, 900, 10)], |it| it[0] > 100), [103]);
    let both = [range(1, 900, 1), range(1, 900, 1)];
    assert_eq!(smallest(&both, |it| it[0] > 16 && it[1] > 2), [17, 3]);
    assert_eq!(smallest(&both, |it| it[0] == it[1] && it[0] > 40), [41, 41]);
}

#[test]
fn shrinking_does_not_slip_to_another_failure() {
    let ended = explore(
        &space([range(1, 5000, 1)]),
        plan(100, 0),
        |trial, _| match trial.values[0] {
            2..100 => Finding::UnexpectedMatch(THERE).into(),
            size => when(size >= 1000, wrong()),
        },
    );
    assert_eq!(ended.failure().trial.values, [1000]);
    let findings = &ended.observation.outcome.findings;
    assert!(matches!(findings[..], [Finding::UnexpectedMatch(HERE)]));
}

#[test]
fn a_smaller_crash_counts_only_if_a_fresh_worker_repeats_it() {
    let crash = || Finding::WorkerFailed(WorkerFailure::Unable("gone".into()));
    let ended = explore(&space([range(1, 5000, 1)]), plan(100, 0), |trial, care| {
        let is_hasty = matches!(care, Care::Hasty(_));
        when(trial.values[0] == 5000 || is_hasty, crash())
    });
    assert_eq!(ended.status(), Status::Crash);
    assert_eq!(ended.failure().trial.values, [5000]);
    assert_eq!(ended.failure().shrinking, Shrinking::NotRepeated);
}

#[test]
fn shrinking_ends_with_its_budget_and_keeps_a_true_failure() {
    let space = space(vec![range(1, 5000, 1); 16]);
    let fails = |values: &[i64]| values.iter().all(|&value| value >= 4000);
    let ended = failing_where(&space, fails);
    assert!(matches!(
        ended.failure().shrinking,
        Shrinking::OutOfTrials(_)
    ));
    assert!(fails(&ended.failure().trial.values));
}
