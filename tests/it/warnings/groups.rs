//! The warning `groups-of-one`.

use crate::support::*;
use kernlit::Status::*;

const SOURCE: &str = "#include \"meet.h\"
    kernel void variable(global int *out) {
        volatile local int shared; shared = 1; out[get_global_id(0)] = shared; }
    kernel void argument(global int *out, local int *tile) { *tile = 1; out[get_global_id(0)] = *tile; }
    kernel void meets(global int *out) { meet(); out[get_global_id(0)] = 1; }
    kernel void alone(global int *out) { out[get_global_id(0)] = 1; }
    __attribute__((reqd_work_group_size(1, 1, 1)))
    kernel void fixed(global int *out) { meet(); out[get_global_id(0)] = 1; }";

#[track_caller]
fn assert_warns_only_of_lone_items(project: &Project) {
    let rows = [
        ("variable\nglobal_size: 2", "`variable` uses local memory"),
        (
            "argument\nglobal_size: 2\narg_in: tile local int[1]",
            "uses local memory",
        ),
        ("meets\nglobal_size: 2", "`meets` has a barrier"),
        ("alone\nglobal_size: 2", ""),
        ("fixed\nglobal_size: 2", ""),
        ("meets", ""),
        ("meets\nglobal_size: 2\nlocal_size: 1", ""),
        ("variable\nglobal_size: 2\nlocal_size: 2", ""),
    ];
    let case = |(lines, _)| {
        format!("[test]\nkernel_name: {lines}\narg_out: out buffer int[global] repeat 1\n")
    };
    project.write(
        "meet.h",
        "void meet(void) { barrier(CLK_GLOBAL_MEM_FENCE); }\n",
    );
    let ran = project.run(&rows.map(case).concat(), SOURCE, "");
    ran.expect(&rows.map(|(_, words)| (Pass, words)));
    assert_contains(&ran.text, "by kind: 3 groups-of-one\n");
    project
        .kernlit("run a.cl --lws 1 --deny-warnings")
        .expect(0, "8 pass");
}

#[test]
fn cooperating_items_need_a_local_size() {
    assert_warns_only_of_lone_items(&Project::new());
}

#[test]
fn cooperating_items_need_a_local_size_on_intel(intel: Intel) {
    assert_warns_only_of_lone_items(&Project::on(&[&intel]));
}

#[test]
fn cooperating_items_need_a_local_size_on_rusticl(rusticl: Rusticl) {
    assert_warns_only_of_lone_items(&Project::on(&[&rusticl]));
}
