//! Writes of one value, asynchronous copies, sub-groups and scopes.
//!
//! Their files in `kernels/` are written as `prelude.h` says. But they also have right kernels with
//! no planted bug, and a comment that starts with `warns` names one whose race does no harm.

use super::planted::{assert_twins_pass, header_for, run_with_bugs};
use crate::support::*;
use kernlit::Status::{Fail, Pass};
use regex::Regex;

/// The launch of `prelude.h`, and those that are put in its place.
const USUAL_SIZES: &str = "global_size: 8\nlocal_size: 4";
const GROUPS_OF_ONE: &str = "global_size: 2\nlocal_size: 1";
const ONE_GROUP_OF_SEVEN: &str = "global_size: 7\nlocal_size: 7";

fn assert_judged_as_commented(project: &Project, file: &str, sizes: &str, options: &str) {
    let source = repository_file(&format!("tests/it/sanitize/kernels/{file}"));
    let kernel = Regex::new(r"(?m)^KERNEL\((\w+)\)").unwrap();
    let kernels = kernel.captures_iter(&source);
    let names = Vec::from_iter(kernels.map(|found| found.extract::<1>().1[0]));
    let header = header_for(names.iter().copied()).replace(USUAL_SIZES, sizes);
    let header = header.replace(
        "-DBUG=0",
        &format!("-DBUG=0 {options}\nallow: compiler-warning"),
    );
    assert_twins_pass(project, &header, &source);
    if !source.contains("BUG") {
        return;
    }
    let wanted = Vec::from_iter(names.iter().map(|name| {
        let comment = Regex::new(&format!("// (finds|warns) {name}: (.*)")).unwrap();
        match comment.captures(&source).map(|found| found.extract().1) {
            Some(["finds", words]) => (Fail, words),
            Some([_, words]) => (Pass, words),
            None => (Pass, ""),
        }
    }));
    run_with_bugs(project).expect(&wanted);
}

fn assert_writes_and_copies_are_judged(project: &Project) {
    assert_judged_as_commented(project, "same_values.cl", USUAL_SIZES, "");
    assert_judged_as_commented(project, "copies.cl", USUAL_SIZES, "");
}

#[test]
fn writes_and_copies_are_judged_on_pocl() {
    assert_writes_and_copies_are_judged(&Project::new());
}

#[test]
fn writes_and_copies_are_judged_on_pocl_7(pocl: Pocl7) {
    assert_writes_and_copies_are_judged(&Project::on(&[&pocl]));
}

#[test]
fn writes_and_copies_are_judged_on_intel(intel: Intel) {
    assert_writes_and_copies_are_judged(&Project::on(&[&intel]));
}

/// Its cells have only 32 bits. It takes too long to build `copies.cl`.
#[test]
fn writes_are_judged_on_rusticl(rusticl: Rusticl) {
    assert_judged_as_commented(&Project::on(&[&rusticl]), "same_values.cl", USUAL_SIZES, "");
}

#[test]
fn sub_groups_and_scopes_are_judged(intel: Intel) {
    let (project, version) = (Project::on(&[&intel]), "-cl-std=CL3.0");
    assert_judged_as_commented(&project, "sub_groups.cl", ONE_GROUP_OF_SEVEN, version);
    assert_judged_as_commented(&project, "scopes.cl", USUAL_SIZES, version);
}

/// There each row of a group is a sub-group.
#[test]
fn sub_groups_are_judged_on_pocl_7(pocl: Pocl7) {
    let source = "kernel void k(int other, global int *out) {
        local int cells[8];
        int id = get_local_linear_id();
        cells[id] = 1;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = sub_group_reduce_add(cells[id ^ other]);
    }";
    let case = |other: u32| {
        format!(
            "[test]\nglobal_size: 4 2\nlocal_size: 4 2\narg_in: other int {other}\n\
             arg_out: out buffer int[8] repeat 4\n"
        )
    };
    let header = format!(
        "[config]\nbuild_options: -cl-std=CL3.0\n{}{}",
        case(1),
        case(4)
    );
    Project::on(&[&pocl])
        .run(&header, source, "--sanitize --deny-warnings")
        .expect(&[(Pass, ""), (Fail, "has a race on cells[")]);
}

#[test]
fn a_group_of_one_needs_no_barrier_but_must_wait_for_its_copy() {
    assert_judged_as_commented(&Project::new(), "alone.cl", GROUPS_OF_ONE, "");
}

#[test]
fn flags_and_strides_may_differ_only_between_groups() {
    assert_judged_as_commented(&Project::new(), "uneven.cl", USUAL_SIZES, "");
}

#[test]
fn a_race_with_a_copy_needs_no_other_check() {
    let source = "kernel void k(global int *out) {
        local int cell[2];
        if (get_local_id(0) == 1) cell[0] = 1;
        event_t done = async_work_group_copy(out, cell, 1, 0);
        wait_group_events(1, &done);
    }";
    let header = "[test]\nglobal_size: 2\nlocal_size: 2\narg_out: out buffer int[1] 1";
    (Project::new().run(header, source, "--sanitize=races")).expect(&[(Fail, "race on cell[0]")]);
}

#[test]
fn too_many_events_at_once_draw_a_warning() {
    let source = "kernel void k(global const int *in, int count, global int *out) {
        local int all[65];
        event_t events[65];
        for (int at = 0; at < count; at++) events[at] = async_work_group_copy(all + at, in, 1, 0);
        wait_group_events(count, events);
        out[get_local_id(0)] = all[0] + all[count - 1];
    }";
    let case = |count: u32| {
        format!(
            "[test]\nglobal_size: 2\nlocal_size: 2\narg_in: in buffer int[1] 1\n\
             arg_in: count int {count}\narg_out: out buffer int[2] 2 2\n"
        )
    };
    let ran = Project::new().run(&(case(64) + &case(65)), source, "--sanitize");
    ran.expect(&[(Pass, ""), (Pass, "since 64 more events were made")]);
    assert_eq!(ran.run.results[0].warnings, [""; 0]);
}
