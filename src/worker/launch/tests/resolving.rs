use super::{Fixture, bytes_of};
use crate::common::model::{Finding, SweptSize, Warning};
use crate::worker::launch::resolve::{reference_launch, sweep_sizes};
use crate::worker::launch::types::{NewMemory, OutputStart, Resolved, Turn, Value};

/// The given contents of a scalar or a buffer. `None` is poison.
fn contents(resolved: &Resolved, index: usize) -> Option<Vec<u8>> {
    match &resolved.arguments[index].value {
        Value::Plain(array) => Some(array.bytes.clone()),
        Value::New(NewMemory { contents, .. }) => Some(contents.as_ref()?.bytes.clone()),
        _ => panic!("argument {index} has no contents of its own"),
    }
}

fn expected(resolved: &Resolved) -> Vec<u8> {
    let expectation = resolved.outputs[0].expectation.as_ref();
    expectation.unwrap().array.bytes.clone()
}

fn reason_to_skip(fixture: &Fixture) -> String {
    match fixture.plan().err() {
        Some(Finding::Skipped(reason)) => reason.0,
        other => panic!("{other:?}"),
    }
}

fn mistake(fixture: &Fixture) -> String {
    match fixture.plan().err() {
        Some(Finding::Mistake(mistake)) => mistake.message,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_resolved_launch_has_its_sizes_inputs_and_expectations() {
    let fixture = Fixture::new(
        "int* out, int* in, int n",
        "global_size: 4
         local_size: 2
         arg_in: n int (global + 6)
         arg_in: in buffer int[global] expr i * n
         arg_out: out buffer int[global] expr in[i] + local",
    );
    let resolved = fixture.resolved();
    assert_eq!(resolved.range.global, [4, 1, 1]);
    assert_eq!(resolved.range.local, Some([2, 1, 1]));
    assert_eq!(contents(&resolved, 0), None);
    assert_eq!(contents(&resolved, 1), Some(bytes_of(&[0, 10, 20, 30])));
    assert_eq!(contents(&resolved, 2), Some(bytes_of(&[10])));
    assert_eq!(expected(&resolved), bytes_of(&[2, 12, 22, 32]));
    assert_eq!(resolved.outputs[0].start, OutputStart::OwnFill);
}

#[test]
fn the_point_s_sizes_replace_the_header_s_in_every_formula() {
    let case = "global_size: 8\nlocal_size: 8\narg_out: out buffer int[global] expr local";
    let mut fixture = Fixture::new("int* out", case);
    fixture.point.sizes.global = Some("2".parse().unwrap());
    fixture.point.sizes.local = Some("1".parse().unwrap());
    assert_eq!(expected(&fixture.resolved()), bytes_of(&[1, 1]));
}

#[test]
fn a_sweep_ends_at_the_kernel_s_limit_and_each_size_is_a_point() {
    let case = "local_size: sweep\narg_out: out buffer int[1] expr global";
    let mut fixture = Fixture::new("int* out", case);
    let sizes = sweep_sizes(fixture.context()).unwrap();
    let largest = sizes.iter().filter_map(|size| size.shape).max();
    assert_eq!(largest, Some([32, 1, 1]));
    fixture.point.swept = Some(SweptSize {
        shape: Some([3, 1, 1]),
        name: "3".into(),
    });
    let resolved = fixture.resolved();
    assert_eq!(resolved.range.local, Some([3, 1, 1]));
    assert_eq!(expected(&resolved), bytes_of(&[6]));
}

#[test]
fn what_exceeds_the_device_is_skipped_with_both_figures() {
    let output = "arg_out: out buffer int[1] 0";
    for (parameters, case, figures) in [
        (
            "int* out",
            format!("global_size: 65\nlocal_size: 65\n{output}"),
            ["65", "64"],
        ),
        (
            "int* out",
            "arg_out: out buffer int[131073] repeat 0".into(),
            ["524292", "524288"],
        ),
        (
            "int* out, local int* tile",
            format!("arg_in: tile local int[257]\n{output}"),
            ["1028", "1024"],
        ),
    ] {
        let reason = reason_to_skip(&Fixture::new(parameters, &case));
        assert!(figures.iter().all(|it| reason.contains(it)), "{reason}");
    }
}

#[test]
fn a_forced_local_size_that_cannot_work_fails_and_does_not_skip() {
    let case = "global_size: 512\narg_in: tile local int[local]\narg_out: out buffer int[1] 0";
    let mut fixture = Fixture::new("int* out, local int* tile", case);
    fixture.point.sizes.local = Some("256".parse().unwrap());
    assert_eq!(fixture.resolved().range.local, Some([256, 1, 1]));
    fixture.point.sizes.local = Some("512".parse().unwrap());
    let finding = fixture.plan().err();
    assert!(matches!(finding, Some(Finding::ForcedSizeTooLarge { .. })));
}

#[test]
fn a_buffer_without_room_for_guards_draws_a_warning() {
    let with_length = |length: usize| {
        let case = format!("arg_out: out buffer char[{length}] repeat 0");
        Fixture::new("char* out", &case).plan().unwrap().warnings
    };
    let most = (1 << 19) - 2 * 4096;
    assert!(with_length(most).is_empty());
    assert!(matches!(with_length(most + 1)[..], [Warning::NoGuards(_)]));
}

#[test]
fn arguments_that_do_not_fit_the_kernel_are_mistakes() {
    for (case, words) in [
        ("arg_out: out buffer int[1] 0", "argument 1 (`n`)"),
        ("arg_out: out buffer int[1] 0\narg_in: n float 1", "float"),
        ("arg_out: our buffer int[1] 0\narg_in: n int 1", "`our`"),
        ("kernel_name: j\narg_in: n int 1", "there is no kernel `j`"),
    ] {
        let message = mistake(&Fixture::new("int* out, int n", case));
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_later_launch_s_formula_reads_what_the_earlier_one_left() {
    let fixture = Fixture::new(
        "int* data",
        "buffer: shared int[2]
         [launch]
         arg_out: data @shared
         [launch]
         arg_out: data @shared expr data[i] * 2",
    );
    let read = |_| Ok(bytes_of(&[3, 4]));
    let resolved = fixture
        .plan()
        .unwrap()
        .resolve(Turn::only(1), &read)
        .unwrap();
    assert_eq!(expected(&resolved), bytes_of(&[6, 8]));
    assert_eq!(resolved.outputs[0].start, OutputStart::SharedFill);
}

#[test]
fn a_reference_gets_the_same_arguments_and_only_its_own_outputs() {
    let fixture = Fixture::new(
        "int* count, int* out, int n",
        "arg_in: n int 5
         arg_out: count buffer int[1] 1
         arg_out: out buffer int[2] reference other",
    );
    let tested = fixture.resolved();
    let name = tested.outputs[1].reference().unwrap();
    let no_named_buffers = |_| unreachable!();
    let resolved = reference_launch(fixture.context(), &tested, name, &no_named_buffers).unwrap();
    assert_eq!(resolved.kernel.name, "other");
    assert_eq!(contents(&resolved, 2), Some(bytes_of(&[5])));
    let outputs: Vec<usize> = resolved.outputs.iter().map(|output| output.index).collect();
    assert_eq!(outputs, [1]);
}
