//! Memory that the application never set.

use super::{passing, record, with_application};
use crate::support::*;
use kernlit::Status::*;

const RIGHT_SCENES: &str = "unset_output half_set pooled padded unset_images";

/// The files below `folder` that hold `text`.
fn holding(project: &Project, folder: &str, text: &str) -> String {
    project.shell(&format!("grep -rlF '{text}' {folder}")).text
}

#[test]
fn no_leftover_reaches_the_spool_or_the_tests(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let script = format!("./app {RIGHT_SCENES} buggy && cp -r t/.kernlit-recording spool");
    let said = project.shell(&format!("kernlit record -o t -- sh -c '{script}'"));
    said.expect(0, "recorded 7 of 7 launches");
    assert_eq!(holding(&project, "t spool", "ZZZZZZZZ"), "");
    // The application gave this padding to OpenCL, but it is no part of any value.
    assert_ne!(holding(&project, "spool", "PPPPPPP"), "");
    assert_eq!(holding(&project, "t", "PPPPPPP"), "");
    // The last value came from beyond the end of a buffer.
    assert_contains(
        &project.read("t/differences.cl"),
        "int[8] 3 3 3 3 3 3 3 0\n",
    );
}

#[test]
fn what_was_never_set_gets_no_data_and_must_stay_unwritten(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", RIGHT_SCENES);
    let text = project.read("t/ramp.cl");
    insta::assert_snapshot!(text.split_once("[config]").unwrap().1);
    assert_eq!(passing(&project).len(), 6);

    let source = project.read("t/sources/ramp.clc");
    for (right, wrong, words) in [
        (
            "] = get_global_id(0);",
            "] += get_global_id(0);",
            "before writing it",
        ),
        (
            "] = get_global_id(0);",
            "] = get_global_id(0); out[1010] = 0;",
            "must stay `unwritten`",
        ),
        (
            "2 * in[get_global_id(0)];",
            "2 * in[get_global_id(0)]; *spare = 0;",
            "spare[0]",
        ),
        (
            "2 * in[get_global_id(0)];",
            "2 * in[get_global_id(0)] + in[600];",
            "out[0]",
        ),
        ("in[i].stamp + 1", "in[i].stamp", ".stamp"),
    ] {
        assert_contains(&source, right);
        project.write("t/sources/ramp.clc", source.replace(right, wrong));
        project.kernlit("run t").expect(1, words);
    }
}

#[test]
fn a_kernel_that_reads_what_was_never_set_gets_a_test_that_fails(headers: Headers) {
    for (scene, cause, words) in [
        (
            "adds_into_unset",
            "depends on what `sum` held before it was written",
            "before writing it",
        ),
        (
            "past_set_half",
            "that the application never set",
            "out[512]",
        ),
    ] {
        let project = with_application(Project::new(), &headers);
        assert_contains(&record(&project, "", scene), cause);
        project.reported("run t").expect(&[(Fail, words)]);
    }
}

#[test]
fn each_way_to_set_a_buffer_to_zeros_counts(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "--keep 5", "adds_into_set");
    assert_eq!(passing(&project).len(), 5);
}

#[test]
fn a_zero_that_is_copied_into_new_memory_counts_as_written(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", "copies_zeros");
    assert_eq!(passing(&project).len(), 1);
}

#[test]
fn other_drivers_clear_their_memory_too(headers: Headers, intel: Intel, rusticl: Rusticl) {
    for driver in [&intel as &dyn Driver, &rusticl] {
        let project = with_application(Project::on(&[driver]), &headers);
        record(&project, "", "unset_output half_set pooled unset_images");
        assert_eq!(holding(&project, "t", "ZZZZZZZZ"), "");
        assert_eq!(passing(&project).len(), 5);
    }
}

#[test]
fn memory_that_is_lent_for_an_output_and_padding_among_bytes_are_left_out(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", "lent_and_ragged");
    assert_eq!(holding(&project, "t", "ZZZZ"), "");
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn a_kernel_that_reads_padding_or_writes_single_bytes_gets_plainer_types(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let said = record(&project, "", "recast");
    assert_contains(&said, "`packed`: the kernel reads bytes");
    assert_contains(&said, "`bytewise`: the kernel writes only a part");
    assert_eq!(passing(&project).len(), 2);
}
