use super::{Fixture, bytes_of, refusal};
use crate::common::model::{
    Change, Finding, GuardDamage, Health, Operation, Outcome, RefusalCause, Round, Warning,
};
use crate::worker::trial::check::{self, Blessing, RoundChecks};
use crate::worker::trial::types::{LaunchTimes, Observed, Readback, Trial};
use std::path::Path;

/// The poison of an `int` in the first round, unless that value is expected.
const POISON: i32 = 0xa5c3_a5c3_u32 as i32;

/// Has `kernel` change the trial's only argument, which starts with its poison.
fn observe(trial: &Trial, kernel: impl Fn(&mut [i32])) -> Observed {
    let output = &trial.outputs[0];
    let (layout, length) = (output.extent.layout.clone(), output.extent.length());
    let poison = output.poison(trial.round).unwrap();
    let poisoned = poison.fill(layout, length, output.expectation.as_ref());
    let as_int = |index| poisoned.array.get(index).bits as i32;
    let mut values: Vec<i32> = (0..length).map(as_int).collect();
    kernel(&mut values);
    Observed::Finished {
        memories: vec![Readback {
            bytes: bytes_of(&values),
            damage: None,
            poison_cannot_match: !poisoned.may_match,
        }],
        times: LaunchTimes::default(),
    }
}

/// The outcome of a case with one `int* out`, after so many rounds.
fn outcome_after(rounds: u32, case: &str, kernel: impl Fn(&mut [i32])) -> Outcome {
    let fixture = Fixture::new("int* out", case);
    let blessing = Blessing {
        file: &fixture.file,
        folder: Path::new("."),
    };
    let mut all: Vec<RoundChecks> = Vec::new();
    for round in 0..rounds {
        let trial = fixture.trial(Round(round));
        let earlier = all.last().map_or(&[][..], |round| &round.launches[0]);
        let checks = check::check(&trial, observe(&trial, &kernel), earlier, Some(&blessing));
        let launches = vec![checks.unwrap()];
        all.push(RoundChecks { launches });
    }
    let last = all.pop().unwrap();
    check::conclude(fixture.case(), all, last)
}

/// How many elements are wrong, and how many of those were never written.
fn counts(outcome: &Outcome) -> (usize, usize) {
    match &outcome.findings[..] {
        [] => (0, 0),
        [Finding::WrongValues(values)] => (values.wrong, values.unwritten),
        other => panic!("{other:?}"),
    }
}

/// What checking finds when the driver refuses to launch the case.
fn when_refused(fixture: &Fixture) -> Finding {
    let observed = Observed::Refused(refusal());
    let checks = check::check(&fixture.trial(Round(0)), observed, &[], None);
    checks.err().unwrap()
}

fn cause_of_refusal(fixture: &Fixture) -> Option<RefusalCause> {
    match when_refused(fixture) {
        Finding::Driver(call) => match call.operation {
            Operation::Launch { cause, .. } => cause,
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    }
}

#[test]
fn right_values_give_no_finding_and_wrong_ones_are_counted() {
    let case = "arg_out: out buffer int[3] 1 2 3";
    let after = |kernel: fn(&mut [i32])| counts(&outcome_after(1, case, kernel));
    assert_eq!(after(|out| out.copy_from_slice(&[1, 2, 3])), (0, 0));
    assert_eq!(after(|out| out.fill(1)), (2, 0));
    assert_eq!(after(|out| out[..2].fill(1)), (2, 1));
    assert_eq!(after(|_| {}), (3, 3));
}

#[test]
fn expecting_the_usual_poison_does_not_let_an_idle_kernel_pass() {
    let case = format!("arg_out: out buffer int[1] {POISON}");
    assert_eq!(counts(&outcome_after(1, &case, |_| {})), (1, 1));
    let writing = |out: &mut [i32]| out[0] = POISON;
    assert_eq!(counts(&outcome_after(1, &case, writing)), (0, 0));
}

#[test]
fn a_second_round_tells_a_written_value_from_the_poison_that_it_equals() {
    let case = format!("arg_out: out buffer int[2] {POISON} 1 unordered");
    let writing = |out: &mut [i32]| out.copy_from_slice(&[1, POISON]);
    assert_eq!(counts(&outcome_after(1, &case, writing)), (1, 1));
    assert_eq!(counts(&outcome_after(2, &case, writing)), (0, 0));
    assert_eq!(counts(&outcome_after(2, &case, |out| out[0] = 1)), (1, 1));
}

#[test]
fn a_kernel_that_is_right_with_only_one_poison_fails() {
    let case = "arg_out: out buffer int[1] 1";
    for lucky_value in [POISON, !POISON] {
        let kernel = |out: &mut [i32]| out[0] = i32::from(out[0] == lucky_value);
        assert_eq!(counts(&outcome_after(2, case, kernel)), (1, 0));
    }
}

#[test]
fn expect_test_fail_needs_a_difference_and_real_values() {
    let findings = |data: &str| {
        let case = format!("expect_test_fail: true\narg_out: out buffer int[1] {data}");
        outcome_after(1, &case, |out| out[0] = 1).findings
    };
    assert!(findings("2").is_empty());
    assert!(matches!(findings("1")[..], [Finding::UnexpectedMatch(_)]));
    assert!(matches!(findings("?")[..], [Finding::Pending(_)]));
}

#[test]
fn a_case_that_any_value_would_pass_draws_a_warning() {
    let warnings = |rest: &str| {
        let case = format!("arg_out: out buffer int[2] {rest}");
        outcome_after(1, &case, |out| out.fill(1)).warnings
    };
    assert!(matches!(warnings("_ _")[..], [Warning::ChecksNothing(_)]));
    assert!(warnings("_ 1").is_empty());
    assert!(warnings("_ _\nexpect_stdout: hello").is_empty());
}

#[test]
fn only_values_that_are_written_and_steady_are_proposed() {
    let proposed = |kernel: fn(&mut [i32])| {
        let mut outcome = outcome_after(2, "arg_out: out buffer int[2] ?", kernel);
        outcome.proposals.remove(0).change
    };
    let sevens = Change::List(vec!["7".into(); 2]);
    assert_eq!(proposed(|out| out.fill(7)), sevens);
    assert!(matches!(proposed(|out| out[0] = 7), Change::Refused(_)));
    let reading_poison = |out: &mut [i32]| out.fill(out[0] / 2);
    assert!(matches!(proposed(reading_poison), Change::Refused(_)));
}

#[test]
fn damaged_guards_fail_a_case_whose_values_are_right() {
    let fixture = Fixture::new("int* out", "arg_out: out buffer int[2] 1 1");
    let trial = fixture.trial(Round(0));
    for (is_far, health) in [(false, Health::Sound), (true, Health::Tainted)] {
        let mut observed = observe(&trial, |out| out.fill(1));
        if let Observed::Finished { memories, .. } = &mut observed {
            let (first, last) = (8, 11);
            memories[0].damage = Some(GuardDamage {
                first,
                last,
                is_far,
            });
        }
        let finding = check::check(&trial, observed, &[], None).err().unwrap();
        assert!(matches!(&finding, Finding::OutOfBounds(overrun) if overrun.length == 2));
        assert_eq!(Outcome::from(finding).health(), health);
    }
}

#[test]
fn a_device_that_fails_during_a_launch_is_not_trusted_again() {
    let fixture = Fixture::new("int* out", "arg_out: out buffer int[1] 1");
    let observed = Observed::Failed(refusal());
    let checks = check::check(&fixture.trial(Round(0)), observed, &[], None);
    assert_eq!(
        Outcome::from(checks.err().unwrap()).health(),
        Health::Faulted
    );
    assert_eq!(
        Outcome::from(when_refused(&fixture)).health(),
        Health::Sound
    );
}

#[test]
fn a_refused_launch_is_explained_and_skips_only_for_the_kernel_s_own_limit() {
    use RefusalCause::{GroupTooLarge, RequiredSize, UniformGroupsOnly};
    let with_sizes = |global: u64, local: u64| {
        let sizes = format!("global_size: {global}\nlocal_size: {local}");
        Fixture::new(
            "int* out",
            &format!("{sizes}\narg_out: out buffer int[1] 1"),
        )
    };
    assert!(cause_of_refusal(&with_sizes(32, 32)).is_none());
    let cause = cause_of_refusal(&with_sizes(6, 4));
    assert!(matches!(cause, Some(UniformGroupsOnly)));

    let mut too_large = with_sizes(33, 33);
    assert!(matches!(when_refused(&too_large), Finding::Skipped(_)));
    too_large.point.sizes.local = Some("33".parse().unwrap());
    assert!(matches!(
        cause_of_refusal(&too_large),
        Some(GroupTooLarge(_))
    ));

    let mut required = with_sizes(8, 4);
    required.program.limits.required = Some([8, 1, 1]);
    assert!(matches!(
        cause_of_refusal(&required),
        Some(RequiredSize { .. })
    ));
    required.program.limits.required = Some([4, 1, 1]);
    assert!(cause_of_refusal(&required).is_none());
}
