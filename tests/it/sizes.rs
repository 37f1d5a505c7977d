//! Expressions, `max`, sweeps and non-uniform groups.

use crate::support::*;
use kernlit::Status::*;

/// Right only where the local size is a power of two.
const MASKED: &str = "kernel void masked(global int *out) { \
    out[get_global_id(0)] = get_global_id(0) & (get_local_size(0) - 1); }";
const SIZES: &str = "kernel void sizes(global uint *out, local int *scratch) { \
    out[0] = get_local_size(0); out[1] = get_global_size(0); }";

fn swept(ran: &Ran) -> Vec<&str> {
    ran.run
        .results
        .iter()
        .map(|result| result.swept_size.as_deref().unwrap())
        .collect()
}

#[test]
fn a_sweep_shows_its_pattern_and_a_command_that_repeats_the_failure() {
    let project = Project::new();
    let ran = project.run(
        "[test]\nname: it's (odd)\nlocal_size: sweep 4 3 1 6\n\
         arg_out: out buffer int[global] expr i % local",
        MASKED,
        "",
    );
    assert_eq!(ran.statuses(), [Pass, Fail, Pass, Fail]);
    assert!(
        ran.text.contains("passes at 1, 4; fails at 3, 6")
            && ran.text.matches("to repeat:").count() == 1,
        "{}",
        ran.text
    );
    let failure = &ran.run.results[1];
    assert_eq!(failure.id, "a.cl::it's (odd) [local=3]");
    project
        .shell(&failure.repeat)
        .expect(1, &failure.message)
        .expect(1, "1 result:");
    project
        .reported(r"run a.cl --filter local=4\]")
        .expect(&[(Pass, "")]);
    project
        .kernlit("run a.cl --filter local=5")
        .expect(3, "no test is selected");
}

#[test]
fn a_sweep_s_line_in_a_baseline_changes_only_when_all_its_sizes_are_run() {
    const UPDATE: &str = "--baseline known.csv --write-baseline known.csv";
    let project = Project::new();
    let header = "[test]\nname: x\nlocal_size: sweep 4 3\n\
        arg_out: out buffer int[global] expr i % local";
    project
        .run(header, MASKED, "")
        .expect(&[(Fail, ""), (Pass, "")]);
    project.write("known.csv", "a.cl::x,Fail\n");
    for command in [
        "run a.cl --filter local=4",
        "run a.cl --exclude local=3",
        "run 'a.cl::x [local=4]'",
    ] {
        project
            .shell(&format!("kernlit {command} {UPDATE}"))
            .expect(1, "1 xpass");
        assert_eq!(project.read("known.csv"), "a.cl::x,Fail\n", "{command}");
    }
    project
        .kernlit(&format!("run a.cl::x {UPDATE}"))
        .expect(1, "1 xpass");
    assert_eq!(project.read("known.csv"), "a.cl::x [local=3],Fail\n");
    // The line of one size needs only that size.
    project.write("known.csv", "a.cl::x [local=4],Fail\n");
    project
        .kernlit(&format!("run a.cl --filter local=4 {UPDATE}"))
        .expect(1, "1 xpass");
    assert_eq!(project.read("known.csv"), "");
}

#[test]
fn the_sweep_option_takes_the_divisors_of_a_fixed_global_size() {
    let header =
        "[test]\nglobal_size: 6\narg_in: scratch local int[1]\narg_out: out buffer uint[2] _ 6";
    let project = Project::new();
    assert_eq!(
        swept(&project.run(header, SIZES, "--sweep")),
        ["1", "2", "3", "6", "NULL"]
    );
    assert_eq!(
        swept(&project.run(&header.replace("int[1]", "int[local]"), SIZES, "--sweep")),
        ["1", "2", "3", "6"]
    );
    project
        .run(&format!("{header}\nlocal_size: sweep 2 4"), SIZES, "")
        .expect(&[(Pass, ""), (Skip, "does not divide")]);
}

#[test]
fn max_respects_the_global_size_local_memory_and_the_configured_cap() {
    let project = Project::new();
    let largest = |lines: &str, wanted: &str| {
        format!("local_size: max\n{lines}\narg_out: out buffer uint[2] {wanted}")
    };
    project.kernlit("devices --json devices.json").expect(0, "");
    let devices: serde_json::Value = serde_json::from_str(&project.read("devices.json")).unwrap();
    let sixth = devices["devices"][0]["limits"]["local_memory"]
        .as_u64()
        .unwrap()
        / 6;
    assert_cases(
        &project,
        "",
        SIZES,
        &[
            (
                &largest("arg_in: scratch local int[1]", "4096 8192"),
                Pass,
                "",
            ),
            (
                &largest(
                    "global_size: 6000\narg_in: scratch local int[1]",
                    "3000 6000",
                ),
                Pass,
                "",
            ),
            (
                &largest(
                    &format!("arg_in: scratch local char[local * {sixth}]"),
                    "6 (2 * max_local)",
                ),
                Pass,
                "",
            ),
        ],
    );
    project.write("kernlit.toml", "[[override]]\nmax_local_size = 3");
    assert_cases(
        &project,
        "",
        SIZES,
        &[
            (&largest("arg_in: scratch local int[1]", "3 6"), Pass, ""),
            (
                "global_size: 4\nlocal_size: 4\narg_in: scratch local int[1]\n\
                 arg_out: out buffer uint[2] 4 4",
                Skip,
                "max_local_size of 3",
            ),
        ],
    );
}

#[test]
fn a_size_from_the_command_line_is_obeyed_past_the_limits() {
    let (project, header) = (
        Project::new(),
        "[test]\nglobal_size: 6\narg_in: scratch local int[1]\narg_out: out buffer uint[2] 6 6",
    );
    project
        .run(header, SIZES, "--lws max")
        .expect(&[(Pass, "")]);
    project
        .run(header, SIZES, "--lws 8192 --gws 8192")
        .expect(&[(Fail, "the driver refused")]);
    project
        .run(header, SIZES, "--lws 4")
        .expect(&[(Fail, "`non_uniform`")]);
    project
        .run(header, SIZES, "--gws (absent)")
        .expect(&[(Error, "in the size `(absent)`")]);
}

#[test]
fn a_bad_expression_is_an_error_at_its_place() {
    let with = |value: &str, expected: &str| {
        format!(
            "arg_in: at long 0\narg_in: value int {value}\narg_out: out buffer int[1] {expected}"
        )
    };
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[
            (&with("(1 / at)", "1"), Error, "a.cl:4:20"),
            (&with("(value)", "1"), Error, "depends on itself"),
            (
                &format!("global_size: (value)\n{}", with("(groups)", "1")),
                Error,
                "depends on itself",
            ),
            (&with("(globl)", "1"), Error, "did you mean `global`?"),
            (&with("1", "expr value[i + 1]"), Error, "out of range"),
            (&with("1", "expr out[i]"), Error, "has no `arg_in`"),
            (
                &format!("local_size: NULL\n{}", with("(local)", "1")),
                Error,
                "unknown",
            ),
            (
                &format!("global_size: (at)\n{}", with("1", "1")),
                Error,
                "but is 0",
            ),
            (
                &format!("global_size: (value)\n{}", with("3", "(arg2 * global / 3)")),
                Pass,
                "",
            ),
        ],
    );
}

/// Runs ten items in groups of four, under `non_uniform: require` and then `round_up`.
fn run_with_a_remainder(project: &Project) -> Ran {
    let case = |mode: &str| {
        format!(
            "[test]\nnon_uniform: {mode}\nlocal_size: 4\nglobal_size: 10\n\
             arg_out: out buffer uint[1] 10\n"
        )
    };
    let source = "kernel void k(global uint *out) { *out = get_global_size(0); }";
    project.run(&(case("require") + &case("round_up")), source, "")
}

#[test]
fn non_uniform_groups_skip_or_round_up_where_the_device_lacks_them() {
    let ran = run_with_a_remainder(&Project::new());
    ran.expect(&[(Skip, "no non-uniform"), (Fail, "got 12")]);
    assert!(ran.text.contains("rounded up for 1 result"), "{}", ran.text);
}

#[test]
fn non_uniform_groups_are_real_where_the_device_has_them(intel: Intel) {
    run_with_a_remainder(&Project::on(&[&intel])).expect(&[(Pass, ""); 2]);
}

#[test]
fn a_filter_that_matches_only_a_size_s_label_selects_that_size() {
    let arguments = "arg_in: 1 long 0\narg_in: 2 int 1\narg_out: 0 buffer int[1] 1";
    let header = format!("[test]\nlocal_size: sweep 1 2 12\n{arguments}\n[test]\n{arguments}");
    let ran = Project::new().run(&header, STORE, r"--filter =2\]");
    let ids: Vec<_> = ran.run.results.iter().map(|result| &result.id).collect();
    assert_eq!(ids, ["a.cl::case 1 [local=2]"]);
}

#[test]
fn a_filter_for_a_name_leaves_other_sweeps_alone_and_blessing_spares_them() {
    let case = |keys: &str| {
        format!("[test]\n{keys}\narg_in: 1 long 0\narg_in: 2 int 1\narg_out: 0 buffer int[1] 7\n")
    };
    let header = case("name: n=512") + &case("name: other\nlocal_size: sweep 1 2");
    let project = Project::new();
    project.write("a.cl", test_file(&header, STORE));
    assert_eq!(project.kernlit("list . --filter 512").text, "a.cl::n=512\n");
    let only_the_first = header.replacen("int[1] 7", "int[1] 1", 1);
    for filter in ["512", "=512"] {
        project.run(&header, STORE, &format!("--bless --filter {filter}"));
        assert_eq!(project.read("a.cl"), test_file(&only_the_first, STORE));
    }
    project
        .kernlit("run . --filter =999")
        .expect(3, "no size of a sweep");
}
