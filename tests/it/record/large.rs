//! What a large application needs of the replay: few builds, progress, and a way to go on.

use super::{passing, record, with_application};
use crate::support::*;
use kernlit::Status::*;
use std::process::Stdio;

/// The text of all files in `t`, with their paths.
fn suite_of(project: &Project) -> String {
    let script = "find t -type f ! -name '*.bin' | sort | xargs tail -n +1";
    project.shell(script).text
}

/// How often the compiler got a source with these words, to run it and to answer questions.
fn builds_of(project: &Project, words: &str) -> (usize, usize) {
    let mut sources = project.sources_compiled();
    sources.retain(|source| source.contains(words));
    let probes = sources.iter().filter(|text| text.contains("kernlit_probe"));
    (sources.len() - probes.clone().count(), probes.count())
}

#[test]
fn each_program_is_built_once(headers: Headers, intel: Intel) {
    for project in [Project::new(), Project::on(&[&intel])] {
        let project = with_application(project.with_source_log(), &headers);
        let said = record(&project, "-j 1", "floats aliases groups images linked");
        assert_contains(&said, "recorded 7 of 7 launches");
        // One probe finds the struct among the parameters, and one its fields.
        assert_eq!(builds_of(&project, "kernel void amplify"), (1, 2));
        assert_eq!(builds_of(&project, "int raised(int v"), (1, 0));
    }
}

const TWO_STRUCTS: &str = "/*!\n[config]\nstructs: pair wide\n[test]\nkernel_name: k\n\
    global_size: 1\narg_in: p pair { .a = 2, .b = 3 }\narg_in: w wide { .n = 4 }\n\
    arg_out: out buffer int[1] 9\n!*/\n\
    typedef struct { char a; int b; } pair;\ntypedef struct { long n; } wide;\n\
    kernel void k(pair p, wide w, global int *out) { out[0] = p.a + p.b + w.n; }\n";

#[test]
fn types_are_found_in_a_source_whose_functions_cannot_be_left_unused() {
    let built_in = "size_t __attribute__((overloadable)) get_global_id(uint);\n";
    for (start, probes) in [("", 1), (built_in, 2)] {
        let project = Project::new().with_source_log();
        project.write(
            "a.cl",
            TWO_STRUCTS.replace("!*/\n", &format!("!*/\n{start}")),
        );
        project.reported("run a.cl").expect(&[(Pass, "")]);
        assert_eq!(builds_of(&project, "kernel void k("), (1, probes));
    }
}

#[test]
fn a_log_gets_a_line_for_each_build_and_launch(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    assert_contains(
        &record(&project, "-j 1", "floats linked"),
        "building the program of `amplify`\nreplayed `amplify`, launch 1 (1 of 2)\n\
         building the program of `count_up`\nreplayed `count_up`, launch 1 (2 of 2)\n\
         recorded 2 of 2",
    );
}

#[test]
fn a_terminal_gets_a_bar_that_names_the_build_which_has_ten_timeouts(headers: Headers, _: Script) {
    let project = Project::new().with_fault("clBuildProgram", .., Fault::Babble);
    let project = with_application(project.with_variable("TERM", "xterm"), &headers);
    let command = "stty cols 120; kernlit record -o t --timeout 200ms ./app floats";
    let said = project.shell(&format!("script -qec '{command}' /dev/null"));
    said.expect(3, "] 0/1  building the program of `amplify`");
    assert_contains(&said.text, "does not build again: no answer in 2s");
}

#[test]
fn the_tests_do_not_depend_on_the_number_of_workers(headers: Headers) {
    let suites = ["-j 1", "-j 4"].map(|flags| {
        let project = with_application(Project::new(), &headers);
        // Each program's first kernel is `count_up`, so their files compete for one name.
        record(&project, flags, "many linked floats images aliases");
        suite_of(&project)
    });
    assert_contains(&suites[0], "t/count_up-2.cl");
    assert_eq!(suites[0], suites[1]);
}

#[test]
fn finishing_replays_only_the_programs_that_have_no_draft(headers: Headers) {
    const SCENES: &str = "floats linked";
    let whole = with_application(Project::new().with_source_log(), &headers);
    record(&whole, "-j 1", SCENES);
    let sources = whole.sources_compiled();
    let is_second = |source: &String| source.contains("int raised(int v");
    let call = sources.iter().position(is_second).unwrap() as u32 + 1;

    for (name, flags) in [("INT", ""), ("KILL", ""), ("KILL", "--exact")] {
        let project = Project::new().with_fault("clBuildProgram", call..=call, Fault::Babble);
        let project = with_application(project, &headers);
        let mut command = project.command_for("kernlit");
        command.args(format!("record -o t -j 1 ./app {SCENES}").split(' '));
        let silent = command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut kernlit = silent.spawn().unwrap();
        wait_until(|| {
            project
                .path("t/.kernlit-recording/drafts/draft-1.json")
                .exists()
        });
        // The shim's counter has a byte for each call.
        wait_until(|| project.aside("calls").metadata().unwrap().len() == u64::from(call));
        assert!(signal(name, kernlit.id()));
        kernlit.wait().unwrap();

        let said = project.kernlit(&format!("record --finish -o t -j 1 {flags}"));
        said.expect(0, "recorded 2 of 2 launches");
        let (builds, _) = builds_of(&project, "kernel void amplify");
        if flags.is_empty() {
            assert_contains(&said.text, "the program of `amplify` was replayed before");
            assert_eq!((builds, suite_of(&project)), (1, suite_of(&whole)));
        } else {
            assert!(builds == 2 && !suite_of(&project).contains("tolerance"));
        }
        assert_eq!(passing(&project).len(), 2);
    }
}

#[test]
fn only_a_variable_in_an_included_file_costs_a_build_for_each_round(intel: Intel) {
    for (space, builds) in [("constant", 1), ("global", 4)] {
        let project = Project::on(&[&intel]).with_source_log();
        project.write("table.h", format!("{space} int table[2] = {{3, 4}};\n"));
        project.write(
            "a.cl",
            "/*!\n[test]\nglobal_size: 2\narg_out: out buffer int[2] 3 4\n!*/\n\
             #include \"table.h\"\n\
             kernel void k(global int *out) { out[get_global_id(0)] = table[get_global_id(0)]; }",
        );
        project.reported("run a.cl").expect(&[(Pass, "")]);
        assert_eq!(builds_of(&project, "kernel void k("), (builds, 0));
    }
}
