//! How the sanitizer is turned on, and how it goes with the other features of a run.

use crate::support::*;
use kernlit::Status::{Fail, Pass};

/// Reads `in[at]` and drops it. With several items, they race on `out` whichever comes first.
const PEEK: &str = "kernel void peek(global const int *in, int at, global int *out) {
    int unused = in[at];
    *out |= 1;
}";

/// A case of `PEEK`, whose `in` has two elements.
fn peek(at: &str, items: u32, more: &str) -> String {
    format!(
        "[test]\nglobal_size: {items}\narg_in: in buffer int[2] 1 2\narg_in: at int {at}\n\
         arg_in: out buffer int[1] 0\narg_out: out buffer int[1] 1\n{more}\n"
    )
}

#[test]
fn a_finding_fails_a_case_whose_outputs_are_right() {
    let project = Project::new();
    let header = peek("1", 1, "") + &peek("2", 1, "");
    project
        .run(&header, PEEK, "")
        .expect(&[(Pass, ""), (Pass, "")]);
    let ran = project.run(&header, PEEK, "--sanitize --html a.html");
    let message = "`peek` reads out of bounds: in[2], but `in` has 2 elements [bounds]";
    ran.expect(&[(Pass, ""), (Fail, message)]);
    assert_contains(
        &ran.text,
        "work-item 0 (item 0 of group 0) reads at a.cl:17:",
    );
    assert_contains(&ran.text, "run a.cl --filter '::case 2$' --sanitize");
    for report in [&ran.text, &ran.junit, &project.read("a.html")] {
        assert_contains(report, "int unused = in[at];");
    }
}

#[test]
fn each_place_is_reported_once_with_a_count() {
    let ran = Project::new().run(&peek("2", 64, "allow: races"), PEEK, "--sanitize");
    ran.expect(&[(Fail, "seen 64 times")]);
    assert_eq!(ran.run.results[0].detail.matches("int unused").count(), 1);
}

#[test]
fn a_race_gives_both_accesses() {
    let source = "kernel void shift(global int *all) {\n\
                  int next = all[1 - get_global_id(0)];\nall[get_global_id(0)] = next * 0;\n}";
    let header = "[test]\nglobal_size: 2\nlocal_size: 2\narg_in: all buffer int[2] 1 2\n\
                  arg_out: all buffer int[2] 0 0";
    let ran = Project::new().run(header, source, "--sanitize");
    for words in [
        "reads at a.cl:9:",
        "writes at a.cl:10:",
        "work-item 0",
        "work-item 1",
    ] {
        ran.expect(&[(Fail, words)]);
    }
}

#[test]
fn the_advice_for_a_racing_counter_names_atomics_before_allow() {
    let project = Project::new();
    let header = "[test]\nglobal_size: 2\narg_in: n buffer int[1] 0\narg_out: n buffer int[1] 2";
    let run = |step: &str| {
        let source = format!("kernel void count(global int *n) {{ {step}; }}");
        project.run(header, &source, "--sanitize")
    };
    let advice = "such as `atomic_add`\nif either order will do, add `allow: races(n)`";
    run("*n = *n + 1").expect(&[(Fail, advice)]);
    run("atomic_add(n, 1)").expect(&[(Pass, "")]);
}

#[test]
fn a_list_chooses_the_checks_on_the_command_line_and_in_the_file() {
    let project = Project::new();
    let header = peek("2", 1, "") + &peek("0", 2, "");
    for (flags, config, statuses) in [
        ("--sanitize=bounds", "", [Fail, Pass]),
        ("--sanitize=races", "", [Pass, Fail]),
        ("--sanitize=races,bounds", "", [Fail, Fail]),
        ("", "sanitize = true", [Fail, Fail]),
        ("", "sanitize = [\"races\"]", [Pass, Fail]),
        ("--sanitize=false", "sanitize = true", [Pass, Pass]),
    ] {
        project.write("kernlit.toml", format!("[run]\n{config}"));
        assert_eq!(
            project.run(&header, PEEK, flags).statuses(),
            statuses,
            "{flags}{config}"
        );
    }
    project
        .kernlit("run a.cl --sanitize=race")
        .expect(2, "did you mean `races`?");
    project
        .kernlit("run a.cl --allow races")
        .expect(2, "only a test's header can accept");
}

#[test]
fn a_header_accepts_only_the_checks_that_it_names() {
    let header = [
        peek("0", 2, "allow: races"),
        peek("2", 2, "allow: races"),
        peek("2", 2, "allow: races, bounds"),
        peek("0", 2, ""),
    ];
    Project::new()
        .run(&header.concat(), PEEK, "--sanitize --deny-warnings")
        .expect(&[
            (Pass, ""),
            (Fail, "[bounds]"),
            (Pass, ""),
            (Fail, "[races]"),
        ]);
}

#[test]
fn an_accepted_fault_hides_no_other() {
    let source = "kernel void unset(local int *sum, global int *out) { *out = *sum += 1; }\n\
                  kernel void askew(global char *all) { *(global int *)(all + 1) += 1; }";
    let header = "[config]\nglobal_size: 2\nlocal_size: 2\n\
                  [test]\nkernel_name: unset\narg_in: sum local int[1]\n\
                  arg_out: out buffer int[1] _\nallow: races\n\
                  [test]\nkernel_name: askew\narg_out: all buffer char[8] repeat _\nallow: align";
    Project::new()
        .run(header, source, "--sanitize")
        .expect(&[(Fail, "[uninit]"), (Fail, "[races]")]);
}

#[test]
fn an_atomic_load_races_with_a_later_plain_write(intel: Intel) {
    let source = "kernel void k(global atomic_int *flag, int writer) {\n\
                  if (get_global_id(0) == 0) atomic_load(flag);\n\
                  if (get_global_id(0) == writer) *(global int *)flag = 1;\n}";
    let case = |writer: u32| {
        format!(
            "[test]\narg_in: 0 buffer int[1] 0\narg_out: 0 buffer int[1] 1\narg_in: 1 int {writer}\n"
        )
    };
    let config = "[config]\nclc_version_min: 20\nglobal_size: 2\nlocal_size: 2\n";
    Project::on(&[&intel])
        .run(
            &format!("{config}{}{}", case(0), case(1)),
            source,
            "--sanitize",
        )
        .expect(&[(Pass, ""), (Fail, "[races]")]);
}

#[test]
fn a_wild_write_is_not_carried_out() {
    let project = Project::new();
    project.write("a.cl", moody(&[Mood::Crash, Mood::Good]));
    let ran = project.reported("run a.cl --sanitize --timings -j 1");
    ran.expect(&[
        (Fail, "writes out of bounds: out[17592186044416]"),
        (Pass, ""),
    ]);
    assert_eq!(ran.workers_started(), 1);
}

/// The compiler evaluates this built-in, and the instrumented program has other lines.
#[test]
fn only_the_plain_kernel_can_pass_a_case() {
    let source = "#line 100\nkernel void k(global int *out) { *out = __builtin_LINE() == 100; }";
    let header = "[test]\narg_out: out buffer int[1] 0\n[test]\narg_out: out buffer int[1] 1";
    Project::new().run(header, source, "--sanitize").expect(&[
        (Fail, "expected 0, got 1"),
        (Pass, "the instrumented kernel gave wrong values"),
    ]);
}

#[test]
fn printed_lines_count_once() {
    let source = "kernel void say(int n) { printf(\"line %d\\n\", n); }";
    let header = "[test]\narg_in: n int 1\nexpect_stdout: line 1\n\
                  [test]\narg_in: n int 1\nexpect_stdout: line 1\nexpect_stdout: line 1";
    Project::new()
        .run(header, source, "--sanitize")
        .expect(&[(Pass, ""), (Fail, "line 1")]);
}

#[test]
fn each_variant_and_each_swept_size_is_checked() {
    let source = "kernel void k(global int *out) {\n\
                  local int few[ROOM];\nfew[get_local_id(0)] = 1;\nout[get_global_id(0)] = 1;\n}";
    let header = "[config]\nmatrix: N = 2 4\nbuild_options: -DROOM=${N}\n\
                  [test]\nglobal_size: 4\nlocal_size: sweep\narg_out: out buffer int[4] repeat 1";
    let ran = Project::new().run(header, source, "--sanitize");
    let failed = ran.run.results.iter().filter(|it| it.status == Fail);
    let failed = Vec::from_iter(failed.map(|it| it.id.as_str()));
    let wanted = ["4", "NULL"].map(|size| format!("a.cl::case 1 [N=2] [local={size}]"));
    assert_eq!(failed, wanted, "{}", ran.text);
}

#[test]
fn a_fault_names_its_launch_or_its_reference() {
    let source = "kernel void k(global int *out, int at) { int unused = out[at]; *out = 1; }\n\
                  kernel void slow(global int *out, int at) { int unused = out[at + 1]; *out = 1; }";
    let header = "[config]\nkernel_name: k\n\
                  [test]\nbuffer: b int[1] 0\narg_out: out @b 1\n\
                  [launch]\narg_in: at int 0\n[launch]\narg_in: at int 1\n\
                  [test]\narg_in: at int 0\narg_in: out buffer int[1] 0\n\
                  arg_out: out buffer int[1] reference slow";
    Project::new().run(header, source, "--sanitize").expect(&[
        (Fail, "in launch 2 [bounds]"),
        (Fail, "`slow` reads out of bounds"),
    ]);
}

#[test]
fn launches_are_ordered_and_a_buffer_that_is_given_twice_is_one() {
    let source = "kernel void copy(global const int *from, global int *to) {\n\
                  to[get_global_id(0)] = from[1 - get_global_id(0)];\n}";
    let header = "[config]\nglobal_size: 2\n\
                  [test]\nbuffer: a int[2] 1 1\nbuffer: b int[2]\n\
                  [launch]\narg_in: from @a\narg_out: to @b 1 1\n\
                  [launch]\narg_in: from @b\narg_out: to @a 1 1\n\
                  [test]\nbuffer: a int[2] 1 1\narg_in: from @a\narg_out: to @a 1 1";
    Project::new()
        .run(header, source, "--sanitize")
        .expect(&[(Pass, ""), (Fail, "[races]")]);
}

#[test]
fn a_fault_in_an_included_macro_gives_both_lines() {
    let project = Project::new();
    project.write("lib/macros.h", "\n#define NEXT(it) (it)[1]\n");
    project.write(
        "lib/next.h",
        "#include \"macros.h\"\r\n\r\nint next(global int *it) { return NEXT(it); }",
    );
    let source = "#include \"lib/next.h\"\nkernel void k(global int *out) { next(out); *out = 1; }";
    let ran = project.run("[test]\narg_out: out buffer int[1] 1", source, "--sanitize");
    ran.expect(&[(Fail, "`out` has 1 element, at lib/next.h:3")]);
    ran.expect(&[(
        Fail,
        "in a macro, at lib/macros.h:2:\n    #define NEXT(it) (it)[1]",
    )]);
}

#[test]
fn a_case_with_a_finding_is_not_blessed() {
    let project = Project::new();
    let text = test_file(&peek("2", 1, "").replace("int[1] 1", "int[1] ?"), PEEK);
    project
        .write("a.cl", &text)
        .kernlit("run a.cl --bless --sanitize")
        .expect(1, "[bounds]");
    assert_eq!(project.read("a.cl"), text);
}

#[test]
fn a_plain_pass_is_not_resumed_as_a_sanitized_one() {
    let project = Project::new();
    project
        .run(&peek("2", 1, ""), PEEK, "--journal j")
        .expect(&[(Pass, "")]);
    project
        .reported("run a.cl --journal j --resume --sanitize")
        .expect(&[(Fail, "[bounds]")]);
}

#[test]
fn the_source_that_was_built_can_be_kept() {
    let project = Project::new();
    project.write("sub/a.cl", test_file(&peek("0", 1, ""), PEEK));
    project
        .kernlit("run . --keep-source kept")
        .expect(2, "needs --sanitize");
    project
        .reported("run . --sanitize --keep-source kept")
        .expect(&[(Pass, "")]);
    assert_contains(
        &project.read("kept/sub/a.cl.sanitized"),
        "2 checked, 0 unchecked",
    );
    // It builds by itself, and is no test that the next run would find.
    project.reported("run .").expect(&[(Pass, "")]);
    project.write("built.cl", project.read("kept/sub/a.cl.sanitized"));
    project.reported("run built.cl").expect(&[(Pass, "")]);
}
