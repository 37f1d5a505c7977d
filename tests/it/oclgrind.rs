//! Choosing Oclgrind's checks, and what becomes of a case on which it gives up.

use crate::support::*;
use kernlit::Status::{Fail, Pass, Skip};

const TWO_ONES: &str = "[test]\nglobal_size: 2\nlocal_size: 2\narg_out: out buffer float[2] 1 1";
/// Oclgrind's check for uninitialised values gives up on this correct code.
const SINCOS: &str = "float c; float s = sincos(id * 0.0f, &c); out[id] = s + c;";

fn kernel(body: &str) -> String {
    format!("kernel void k(global float *out) {{ int id = get_global_id(0); {body} }}")
}

/// A project with one planted bug for each check, and then their corrected twin.
fn with_planted_bugs(oclgrind: &Oclgrind) -> Project {
    let project = Project::on(&[oclgrind]);
    let right = "local volatile float t[2]; t[id] = 1; barrier(CLK_LOCAL_MEM_FENCE); \
        out[id] = t[1 - id] == 5 ? 2 : 1;";
    for (name, body) in [
        ("a.cl", format!("{right} out[id + 2] = 1;")),
        ("b.cl", format!("{right} t[0] = id;")),
        ("c.cl", right.replace("t[id] = 1;", "")),
        ("d.cl", right.into()),
    ] {
        project.write(name, test_file(TWO_ONES, &kernel(&body)));
    }
    project
}

#[test]
fn a_list_chooses_the_checks(oclgrind: Oclgrind) {
    // The user's own variables must not turn on a check that the list leaves out.
    let project = with_planted_bugs(&oclgrind)
        .with_variable("OCLGRIND_DATA_RACES", "1")
        .with_variable("OCLGRIND_UNINITIALIZED", "1");
    for (flag, race, uninit) in [
        ("--oclgrind", Fail, Fail),
        ("--oclgrind=true", Fail, Fail),
        ("--oclgrind=uninit,races,bounds", Fail, Fail),
        ("--oclgrind=bounds,races", Fail, Pass),
        ("--oclgrind=uninit", Pass, Fail),
        ("--oclgrind=bounds", Pass, Pass),
    ] {
        let ran = project.reported(&format!("run {flag} . --deny-warnings -j 1"));
        assert_eq!(ran.statuses(), [Fail, race, uninit, Pass], "{}", ran.text);
    }
}

#[test]
fn a_fault_that_an_optimiser_would_remove_is_found(oclgrind: Oclgrind) {
    let mut source = String::new();
    let mut header = TWO_ONES.replace("[test]", "[config]");
    let rows = [
        (
            "local float t[2]; float a = 1; if (id) a = t[0]; out[id] = a;",
            Fail,
            "Uninitialized",
        ),
        (
            "float a; if (id > 7) a = 1; out[id] = a;",
            Fail,
            "Uninitialized",
        ),
        (
            "float unused = out[id + 2]; out[id] = 1;",
            Fail,
            "Invalid read",
        ),
        ("float2 a; a.x = 1; a.y = 0; out[id] = a.x + a.y;", Pass, ""),
    ];
    for (number, (body, ..)) in rows.iter().enumerate() {
        header += &format!("\n[test]\nkernel_name: k{number}");
        source += &kernel(body).replace(" k(", &format!(" k{number}("));
    }
    let project = Project::on(&[&oclgrind]);
    let ran = project.run(&header, &source, "--oclgrind");
    ran.expect(&rows.map(|(_, status, words)| (status, words)));
}

#[test]
fn an_image_is_not_taken_for_unset(oclgrind: Oclgrind) {
    let header = "[test]\nglobal_size: 2\narg_in: in buffer int4[2] expr i
        arg_out: out image rgba8i 2x1 expr i";
    let source = "kernel void k(write_only image2d_t out, global int4 *in) {
        int x = get_global_id(0);
        write_imagei(out, (int2)(x, 0), in[x % get_image_width(out)]); }";
    let ran = Project::on(&[&oclgrind]).run(header, source, "--oclgrind");
    ran.expect(&[(Pass, "")]);
}

#[test]
fn the_key_takes_a_list_and_a_flag_wins_over_it(oclgrind: Oclgrind) {
    let project = with_planted_bugs(&oclgrind);
    for (value, flag, statuses) in [
        ("true", "", [Fail, Fail]),
        (r#"["bounds", "races"]"#, "", [Fail, Pass]),
        (r#""bounds, uninit""#, "", [Pass, Fail]),
        ("true", "--oclgrind=bounds", [Pass, Pass]),
        (r#"["bounds"]"#, "--oclgrind", [Fail, Fail]),
    ] {
        project.write("kernlit.toml", format!("[run]\noclgrind = {value}"));
        let ran = project.reported(&format!("run b.cl c.cl -j 1 {flag}"));
        assert_eq!(ran.statuses(), statuses, "{value} {flag}: {}", ran.text);
    }
}

#[test]
fn the_command_to_repeat_keeps_the_choice(pocl: Pocl, oclgrind: Oclgrind) {
    let project = Project::on(&[&pocl, &oclgrind]);
    project.write("kernlit.toml", "[run]\noclgrind = true");
    project.write("a.cl", moody(&[Mood::Wrong]));
    for flag in ["--oclgrind", "--oclgrind=bounds,races", "--oclgrind=false"] {
        let ran = project.reported(&format!("run a.cl {flag}"));
        let repeat = &ran.run.results[0].repeat;
        assert!(repeat.trim_end_matches('\'').ends_with(flag), "{repeat}");
        let again = project.shell(repeat);
        again.expect(1, "expected 2, got 1");
        assert_eq!(again.text.contains("Oclgrind"), flag != "--oclgrind=false");
    }
}

#[test]
fn a_bad_list_is_refused() {
    let project = Project::on(&[]);
    for (flag, words) in [
        ("--oclgrind=bounds,race", "no check `race`"),
        ("--oclgrind=bounds,", "name is missing"),
        ("--oclgrind=true,races", "no check `true`"),
    ] {
        project.kernlit(&format!("run . {flag}")).expect(2, words);
    }
    for value in ["[]", "[1]", "3", r#"["race"]"#, r#""""#] {
        project.write("kernlit.toml", format!("[run]\noclgrind = {value}"));
        project
            .kernlit("run .")
            .expect(2, "bounds, races and uninit")
            .expect(2, "kernlit.toml:2");
    }
}

#[test]
fn a_case_on_which_it_gives_up_is_skipped(oclgrind: Oclgrind) {
    let project = Project::on(&[&oclgrind]);
    // Unwritten outputs would meet `expect_test_fail`, and that must not be a pass.
    let header = format!("{TWO_ONES}\n{TWO_ONES}\nexpect_test_fail: true");
    let ran = project.run(&header, &kernel(SINCOS), "--oclgrind -j 1 --timings");
    ran.expect(&[
        (Skip, "Oclgrind itself gave up"),
        (Skip, "--oclgrind=bounds,races"),
    ]);
    assert!(!ran.text.contains("never written"), "{}", ran.text);
    assert_eq!(ran.workers_started(), 2);

    let flags = "--oclgrind=bounds,races --deny-warnings";
    let ran = project.run(TWO_ONES, &kernel(SINCOS), flags);
    ran.expect(&[(Pass, "")]);
}

#[test]
fn what_it_leaves_half_done_is_not_blessed(oclgrind: Oclgrind) {
    let project = Project::on(&[&oclgrind]);
    let source = kernel(&format!("out[0] = out[1] = 7; {SINCOS}"));
    let header = "[test]\narg_out: out buffer float[2] ?";
    let ran = project.run(header, &source, "--oclgrind --bless");
    ran.expect(&[(Skip, "gave up")]);
    assert_eq!(project.read("a.cl"), test_file(header, &source));
}

#[test]
fn the_kernels_own_faults_still_fail_when_it_stops(oclgrind: Oclgrind) {
    let project = Project::on(&[&oclgrind]);
    let overrun = kernel(&format!("out[id + 2] = 1; {SINCOS}"));
    let ran = project.run(TWO_ONES, &overrun, "--oclgrind");
    ran.expect(&[(Fail, "Oclgrind: Invalid write")]);
    assert!(!ran.text.contains("never written"), "{}", ran.text);

    let undefined = format!("float absent(void);\n{}", kernel("out[id] = absent();"));
    let ran = project.run(TWO_ONES, &undefined, "--oclgrind");
    ran.expect(&[(Fail, "Oclgrind: Undefined external function: absent")]);
    let ran = project.run(TWO_ONES, &kernel("__builtin_trap();"), "--oclgrind");
    ran.expect(&[(Fail, "Oclgrind: Encountered trap")]);
}
