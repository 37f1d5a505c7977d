use super::{Fixture, bytes_of, refusal};
use crate::common::model::{
    Change, Fill, Finding, GuardDamage, Health, Operation, Outcome, RefusalCause, Warning,
    WrongValues,
};
use crate::worker::launch::check::{self, Blessing, LaunchCheck, RunChecks};
use crate::worker::launch::fills::Fills;
use crate::worker::launch::refusal::explain;
use crate::worker::launch::types::{ChangedElements, LaunchTimes, Observed, Readback, Resolved};
use std::path::Path;

/// The poison of an `int`, unless that value is expected.
const POISON: i32 = 0xa5c3_a5c3_u32 as i32;

/// Has `kernel` change the launch's first argument, which starts with its fill.
fn observe(resolved: &Resolved, fill: Fill, kernel: impl Fn(&mut [i32])) -> Observed {
    let output = &resolved.outputs[0];
    let blank = resolved.blank(output, &Fills::everywhere(fill)).unwrap();
    let filled = blank.array(output.extent.layout.clone(), output.extent.length());
    let as_int = |index| filled.array.get(index).bits as i32;
    let mut values: Vec<i32> = (0..filled.array.component_count()).map(as_int).collect();
    kernel(&mut values);
    Observed {
        memories: vec![Readback {
            bytes: bytes_of(&values),
            fill_cannot_match: !filled.may_match,
            ..Default::default()
        }],
        finals: Vec::new(),
        times: LaunchTimes::default(),
    }
}

/// Checks a launch's first run.
fn check_once(resolved: &Resolved, observed: Observed) -> Result<LaunchCheck, Finding> {
    let fills = Fills::everywhere(Fill::Poison);
    check::check(resolved, &fills, observed, &mut Vec::new(), None)
}

/// What the last of so many rounds says of a case with one `int* out`, and what they propose.
fn outcome_after(rounds: u32, case: &str, kernel: impl Fn(&mut [i32])) -> Outcome {
    let fixture = Fixture::new("int* out", case);
    let blessing = Blessing {
        folder: Path::new("."),
        case: fixture.case(),
        given: &[],
    };
    let (resolved, mut unwritten) = (fixture.resolved(), Vec::new());
    let mut runs: Vec<RunChecks> = Vec::new();
    for fill in (0..rounds).map(Fill::of_round) {
        let (fills, observed) = (Fills::everywhere(fill), observe(&resolved, fill, &kernel));
        let checked = check::check(&resolved, &fills, observed, &mut unwritten, Some(&blessing));
        runs.push(RunChecks {
            launches: vec![checked.unwrap()],
            ..Default::default()
        });
    }
    Outcome {
        proposals: check::agreed_proposals(fixture.case(), &runs),
        ..check::conclude(fixture.case(), runs.pop().unwrap())
    }
}

fn wrong_values(case: &str, kernel: impl Fn(&mut [i32])) -> WrongValues {
    match outcome_after(1, case, kernel).findings.pop() {
        Some(Finding::WrongValues(values)) => *values,
        other => panic!("{other:?}"),
    }
}

/// How many elements are wrong, and how many of those were never written.
fn counts(outcome: &Outcome) -> (usize, usize) {
    match &outcome.findings[..] {
        [] => (0, 0),
        [Finding::WrongValues(values)] => (values.wrong, values.unwritten),
        other => panic!("{other:?}"),
    }
}

/// What is found when the driver refuses to launch the case.
fn when_refused(fixture: &Fixture) -> Finding {
    explain(&fixture.resolved(), refusal())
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
fn the_samples_are_the_first_and_the_worst_and_the_map_shows_where_they_lie() {
    let values = wrong_values("arg_out: out buffer int[1024] repeat 0", |out| {
        out.fill(0);
        out[6..16].fill(1);
        out[1000] = -9;
        out[1001] = 9;
    });
    let places: Vec<&str> = values.first.iter().map(|it| it.place.as_str()).collect();
    assert_eq!(
        (places.len(), places[0], places[7]),
        (8, "out[6]", "out[13]")
    );
    assert_eq!(values.worst.unwrap().place, "out[1000]");
    let bins = values.map.wrong;
    assert_eq!((&bins[..5], bins[250]), (&[0, 2, 4, 4, 0][..], 2));
}

#[test]
fn an_element_that_is_partly_wrong_does_not_count_as_never_written() {
    let values = wrong_values("arg_out: out buffer int2[3] repeat 1", |out| {
        out[0] = 7;
        out[2] = 1;
    });
    assert_eq!((values.wrong, values.unwritten), (3, 2));
}

#[test]
fn in_any_order_whole_elements_are_paired_even_if_the_first_choice_was_wrong() {
    let wrong = |expected: &str, actual: [i32; 6]| {
        let case = format!("arg_out: out buffer int2[3] {expected} unordered");
        counts(&outcome_after(1, &case, |out| out.copy_from_slice(&actual))).0
    };
    assert_eq!(wrong("1 2  1 3  4 2", [4, 2, 1, 3, 1, 2]), 0);
    assert_eq!(wrong("1 2  1 3  4 2", [4, 3, 1, 2, 1, 2]), 2);
    assert_eq!(wrong("1 _  _ 2  5 5", [1, 2, 1, 9, 5, 5]), 0);
    assert_eq!(wrong("_ _  _ _  5 6", [1, 2, 5, 7, 5, 5]), 1);
}

#[test]
fn a_change_through_const_fails_and_any_other_change_of_an_input_is_noted() {
    let case = "arg_out: out buffer int[1] 1\narg_in: in buffer int[4] repeat 0";
    let mut fixture = Fixture::new("int* out, int* in", case);
    let after_a_change = |fixture: &Fixture| {
        let resolved = fixture.resolved();
        let mut observed = observe(&resolved, Fill::Poison, |out| out.fill(1));
        observed.memories.push(Readback {
            change: Some(ChangedElements { first: 2, count: 1 }),
            ..Default::default()
        });
        check_once(&resolved, observed)
    };
    assert_eq!(after_a_change(&fixture).unwrap().changed_inputs[0].first, 2);
    fixture.program.parameters[1].is_read_only = true;
    let finding = after_a_change(&fixture).err();
    assert!(matches!(finding, Some(Finding::ConstInputChanged(_))));
}

#[test]
fn blessing_edits_only_the_wrong_values_and_sorts_what_has_no_order() {
    let proposed = |data: &str| {
        let case = format!("arg_out: out buffer int2[2] {data}");
        let mut outcome = outcome_after(2, &case, |out| out.copy_from_slice(&[3, 4, 3, 1]));
        outcome.proposals.remove(0).change
    };
    let Change::Values(edits) = proposed("3 9 _ 1") else {
        panic!("no edits");
    };
    assert_eq!(edits.iter().map(|it| &it.text).collect::<Vec<_>>(), ["4"]);
    let sorted = Change::List(vec!["{3 1}".into(), "{3 4}".into()]);
    assert_eq!(proposed("? unordered"), sorted);
    assert!(matches!(proposed("3 9 _ 1 unordered"), Change::Refused(_)));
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
    // In the first round this looks as if it wrote nothing.
    let keeping_poison = |out: &mut [i32]| out.fill(if out[0] == POISON { POISON } else { 1 });
    assert!(matches!(proposed(keeping_poison), Change::Refused(_)));
}

#[test]
fn damaged_guards_fail_a_case_whose_values_are_right() {
    let fixture = Fixture::new("int* out", "arg_out: out buffer int[2] 1 1");
    let resolved = fixture.resolved();
    for (is_far, health) in [(false, Health::Sound), (true, Health::Tainted)] {
        let mut observed = observe(&resolved, Fill::Poison, |out| out.fill(1));
        let (first, last) = (8, 11);
        observed.memories[0].damage = Some(GuardDamage {
            first,
            last,
            is_far,
        });
        let finding = check_once(&resolved, observed).err().unwrap();
        assert!(matches!(&finding, Finding::OutOfBounds(overrun) if overrun.length == 2));
        assert_eq!(Outcome::from(finding).health(), health);
    }
}

#[test]
fn a_device_that_fails_during_a_launch_is_not_trusted_again() {
    let fixture = Fixture::new("int* out", "arg_out: out buffer int[1] 1");
    let failed = Finding::driver(fixture.case().span, Operation::Run("k".into()), refusal());
    assert_eq!(Outcome::from(failed).health(), Health::Faulted);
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
