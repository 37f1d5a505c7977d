//! The built-in suite passes on a sound driver, and each of its families can fail.

use crate::support::*;
use kernlit::Status::*;

#[test]
fn it_passes_with_real_non_uniform_groups(intel: Intel) {
    let project = Project::on(&[&intel]);
    let ran = project.reported("selftest --deny-warnings");
    assert_eq!(
        (ran.run.counts().of(Pass), ran.run.results.len()),
        (120, 120),
        "{}",
        ran.text
    );
    assert!(!ran.run.results.iter().any(|result| result.rounded_up));
}

#[test]
fn without_non_uniform_groups_it_rounds_up_and_says_so() {
    let ran = Project::new().reported("selftest --filter 3x5x7");
    assert!(
        ran.expect(&[(Pass, ""); 12])
            .text
            .contains("rounded up for 9 results"),
        "{}",
        ran.text
    );
}

#[test]
fn each_family_catches_a_planted_fault() {
    let project = Project::new();
    project.kernlit("selftest --write .").expect(0, "basic.cl");
    let planted = [
        (
            "basic.cl",
            "!*/",
            "!*/\n#define get_num_groups(d) (get_num_groups(d) + (d == 2))",
            "num_groups",
        ),
        (
            "basic.cl",
            "!*/",
            "!*/\n#define get_local_id(d) (get_local_id(d) % 6)",
            "wrong_ids",
        ),
        (
            "barriers.cl",
            "barrier(CLK_LOCAL_MEM_FENCE);",
            "",
            "wrong_through_local",
        ),
        (
            "barriers.cl",
            "barrier(CLK_GLOBAL_MEM_FENCE);",
            "",
            "wrong_through_global",
        ),
        (
            "atomics.cl",
            "atomic_inc(&in_this_group);",
            "if (rank != 5) atomic_inc(&in_this_group);",
            "wrong_local_count",
        ),
        (
            "atomics.cl",
            "atomic_inc(&items_and_groups[0]);",
            "if (rank != 5) atomic_inc(&items_and_groups[0]);",
            "items_and_groups",
        ),
    ];
    for (file, right, wrong, words) in planted {
        project.write("planted.cl", project.read(file).replacen(right, wrong, 1));
        project
            .reported("run planted.cl --filter 3x5x7,.remainder")
            .expect(&[(Fail, words)]);
    }
}

#[test]
fn strict_wants_the_largest_group_for_null() {
    let project = Project::new();
    project.kernlit("selftest --strict --write .").expect(0, "");
    let timid = project
        .read("atomics.cl")
        .replace("local_size: NULL", "local_size: 1");
    project
        .write("planted.cl", timid)
        .reported("run planted.cl --filter NULL,.global.4M")
        .expect(&[(Fail, "chosen[3]: expected 4096, got 1")]);
}
