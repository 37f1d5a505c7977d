//! Selection, exit codes, and the commands that need no driver.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;
use kernlit::Status::*;

fn without_driver() -> Project {
    Project::on(&[])
}

#[test]
fn without_a_driver_run_says_how_to_get_one_and_check_and_list_still_work() {
    let project = without_driver();
    project.write(
        "tests/cl/a.cl",
        test_file(
            "[config]\nmatrix: N = 1 2\n[test]\nname: x\ntags: slow\n[test]\nname: x",
            STORE,
        ),
    );
    project.kernlit("run").expect(3, "pocl-opencl-icd");
    project.kernlit("devices").expect(3, "no OpenCL device");
    project.kernlit("check").expect(0, "1 file, 4 cases");
    project
        .kernlit("check --deny-warnings")
        .expect(1, "checks nothing");
    let ids = |flags: &str| {
        project
            .kernlit(&format!("list {flags}"))
            .text
            .replace("tests/cl/a.cl::", "")
    };
    assert_eq!(ids(""), "x [N=1]\nx [N=2]\nx (2) [N=1]\nx (2) [N=2]\n");
    assert_eq!(ids("--tag slow --exclude N=1"), "x [N=2]\n");
    assert_eq!(ids(r"--filter \(2\).*=1"), "x (2) [N=1]\n");
    project.write(
        "tests/cl/b.cl",
        test_file("[test]\nglobal_sise: 1\nfoo: 2", STORE),
    );
    project
        .kernlit("check")
        .expect(1, "tests/cl/b.cl:3:1")
        .expect(1, "tests/cl/b.cl:4:1");
    project.kernlit("list").expect(1, "global_sise");
}

#[test]
fn nothing_to_run_is_exit_3_and_bad_usage_is_exit_2() {
    let project = Project::new();
    project.kernlit("run").expect(3, "no tests/cl");
    project.kernlit("run .").expect(3, "no test was found");
    project.write("a.cl", moody(&[Good]));
    project
        .kernlit("run . --filter nothing")
        .expect(3, "no test is selected");
    project
        .kernlit("run . --device nothing")
        .expect(3, "Portable Computing Language");
    for line in [
        "run absent.cl",
        "run . -j 0",
        "run . --timeout 5",
        "run . --filter (",
        "run . --shard 3/2",
        "run . --lws 0",
        "run . --resume",
    ] {
        project.kernlit(line).expect(2, "error");
    }
}

#[test]
fn a_run_in_which_all_skipped_is_loud() {
    let (project, header) = (Project::new(), "[config]\ndevice_regex: no such device");
    assert!(
        project
            .run(header, STORE, "")
            .expect(&[(Skip, "no such device")])
            .text
            .contains("--fail-on-skip")
    );
    project
        .run(header, STORE, "--fail-on-skip")
        .expect(&[(Fail, "no such device")]);
}

#[test]
fn fail_fast_stops_and_counts_what_it_left() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good, Wrong, Good, Good]));
    assert_eq!(
        project
            .reported("run . --fail-fast -j 1")
            .expect(&[(Pass, ""), (Fail, "")])
            .run
            .not_run,
        2
    );
}

#[test]
fn a_pipe_gets_a_line_for_each_case_and_no_colour() {
    let project = Project::new().with_variable("TERM", "xterm");
    let piped = project
        .write("a.cl", moody(&[Good, Wrong]))
        .kernlit("run .");
    piped.expect(1, "pass    a.cl::case 1");
    assert!(!piped.text.contains('\x1b'), "{}", piped.text);
}

#[test]
fn a_terminal_gets_colour_and_a_progress_bar(script: Script) {
    let project = Project::new().with_variable("TERM", "xterm");
    project.write("a.cl", moody(&[Good, Wrong]));
    let on_terminal = |variables: &str| {
        let line = format!("env -u CI {variables} kernlit run .");
        let mut command = project.command_for(&script);
        command.args(["-qec", &line, "/dev/null"]);
        let said = Said::from(command.output().unwrap());
        said.expect(1, "1 fail");
        said.text
    };
    let coloured = on_terminal("");
    assert!(
        coloured.contains("\x1b[31m") && coloured.contains("/2") && !coloured.contains("case 1"),
        "{coloured}"
    );
    assert!(!on_terminal("NO_COLOR=1").contains("\x1b[31m"));
}

#[test]
fn a_closed_pipe_changes_no_exit_code_and_draws_no_complaint() {
    let project = Project::new();
    project
        .write("good.cl", moody(&[Good]))
        .write("wrong.cl", moody(&[Good, Wrong]));
    for (line, code) in [
        ("run good.cl", 0),
        ("run wrong.cl --json run.json", 1),
        ("report run.json", 1),
        ("list .", 0),
        ("man", 0),
    ] {
        // The reading end is closed before kernlit starts, so its very first write fails.
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let said = Said::from(project.command(line).stdout(writer).output().unwrap());
        let mut lines = said.text.lines();
        let complaint = lines.find(|line| !line.starts_with(OFFER_OF_TRIAGE));
        assert_eq!((said.code, complaint), (code, None), "{line}");
    }
}

#[test]
fn flags_beat_the_environment_which_beats_the_nearest_file() {
    let project = Project::new();
    project.write(
        "kernlit.toml",
        "\u{feff}[run]\r\npaths = 'suite'\r\nlocal_size = 2\r\n\
        global_size = '24'\r\njson = 'out/run.json'\r\n",
    );
    project.write(
        "suite/a.cl",
        test_file(
            "[test]\narg_in: at long 0\narg_in: value int (local)\narg_out: out buffer int[1] 0",
            STORE,
        ),
    );
    project.shell("cd suite && kernlit run").expect(
        1,
        "suite/a.cl:5: argument 0 (`out`): 1 of 1 element differs; out[0]: expected 0, got 2",
    );
    assert!(project.path("out/run.json").exists());
    project
        .shell("KERNLIT_LWS=3 kernlit run")
        .expect(1, "got 3");
    project
        .shell("KERNLIT_LWS=3 kernlit run --lws 4")
        .expect(1, "got 4");
    project
        .shell("KERNLIT_GWS=lots kernlit run")
        .expect(2, "KERNLIT_GWS");
}

#[test]
fn a_mistake_in_the_configuration_has_its_line_and_a_suggestion() {
    let project = without_driver();
    for (text, words) in [
        ("[run]\ntimout = '1s'", "did you mean `timeout`?"),
        ("[run]\ntimeout = 'soon'", "is not a timeout"),
        ("[run]\njobs = 'two'", "expected a number from 1"),
        (
            "[devices]\ndeny = [{ vendr = 'x' }]",
            "did you mean `vendor`?",
        ),
        ("[devices]\ndeny = ['a/b']", "needs 5 or 6"),
        ("[[override]]\nexpect = 'flakey'", "did you mean `flaky`?"),
        ("\n[device]", "did you mean `devices`?"),
        ("\n[run", "unclosed"),
    ] {
        project
            .write("kernlit.toml", text)
            .kernlit("list .")
            .expect(2, "kernlit.toml:2:")
            .expect(2, words);
    }
}

#[test]
fn there_are_completions_and_a_man_page() {
    without_driver()
        .kernlit("completions bash")
        .expect(0, "--write-baseline");
    without_driver()
        .kernlit("man")
        .expect(0, ".TH kernlit")
        .expect(0, "KERNLIT SELFTEST")
        .expect(0, r"\-\-junit");
}
