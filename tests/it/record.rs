//! `kernlit record`, on the application in `tests/application` and on a real one.

mod awkward;
mod large;
mod memory;
mod own_sources;
mod pipeline;
mod unset;
mod update;

use crate::support::*;
use kernlit::Status::*;
use std::process::Stdio;

/// The scenes that any correct driver plays alike.
const PORTABLE: &str = "floats aliases groups images linked";

fn with_application(project: Project, headers: &Headers) -> Project {
    project.add_application(headers);
    project
}

/// Records `scenes` into `t`, and checks that the application prints and ends as it does alone.
#[track_caller]
fn record(project: &Project, flags: &str, scenes: &str) -> String {
    let mut plain = project.command_for(project.path("app"));
    let plain = plain.args(scenes.split(' ')).output().unwrap();
    let mut command = project.command(&format!("record -o t {flags} -- ./app {scenes}"));
    let recorded = command.output().unwrap();
    let said = String::from_utf8(recorded.stderr).unwrap();
    assert_eq!(
        (recorded.status, recorded.stdout),
        (plain.status, plain.stdout),
        "{said}"
    );
    assert!(!project.path("t/.kernlit-recording").exists(), "{said}");
    said
}

/// Runs the tests in `t`, all of which must pass, and gives their names.
#[track_caller]
fn passing(project: &Project) -> Vec<String> {
    let ran = project.reported("run t --deny-warnings");
    assert!(ran.statuses().iter().all(|it| *it == Pass), "{}", ran.text);
    ran.run.results.into_iter().map(|it| it.name).collect()
}

#[test]
fn each_kind_of_argument_becomes_a_test_that_can_be_moved_and_catches_a_bug(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let said = record(&project, "", PORTABLE);
    assert_contains(
        &said,
        "recorded 7 of 7 launches, and 5 of 5 kernels, in 2 test files",
    );
    assert_contains(&said, "the application's own data and source");
    let text = project.read("t/amplify.cl");
    insta::assert_snapshot!(text.split_once("[config]").unwrap().1);

    let moved = Project::new();
    project
        .shell(&format!(
            "mv t '{}' && rm -r ./*",
            moved.path("t").display()
        ))
        .expect(0, "");
    assert_eq!(passing(&moved).len(), 7);
    let source = moved.read("t/sources/amplify.clc");
    for (right, wrong, words) in [
        (
            "how.gain + BIAS",
            "how.gain - BIAS",
            "out[0]: expected 0.25, got -0.25",
        ),
        (
            "(in[i], how);",
            "(in[i], how); else out[i] *= 1.000001f;",
            "must stay `unwritten`",
        ),
        (
            "(b ? b[i] : 100)",
            "(b ? b[i] : 0)",
            "sum[0]: expected 103, got 3",
        ),
        ("k = 0; k <", "k = 1; k <", "sums[0]"),
        ("(int2)(1, 0)", "(int2)(0, 0)", "pixels differ"),
    ] {
        assert_contains(&source, right);
        moved.write("t/sources/amplify.clc", source.replace(right, wrong));
        moved.kernlit("run t").expect(1, words);
    }
}

#[test]
fn tests_from_one_driver_pass_on_another(headers: Headers, intel: Intel) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", PORTABLE);
    let other = Project::on(&[&intel]);
    project
        .shell(&format!("mv t '{}'", other.path("t").display()))
        .expect(0, "");
    assert_eq!(passing(&other).len(), 7);
}

#[test]
fn a_loader_without_layers_is_recorded_too(headers: Headers, loader: CudaLoader) {
    let project = Project::new().with_variable("LD_LIBRARY_PATH", loader);
    let project = with_application(project, &headers);
    assert_contains(&project.shell("ldd app").text, "cuda-loader");
    assert_contains(&record(&project, "", PORTABLE), "recorded 7 of 7 launches");
    assert_eq!(passing(&project).len(), 7);
}

#[test]
fn memory_of_the_host_s_and_memory_that_it_cannot_read_are_recorded(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    assert_contains(
        &record(&project, "", "host_memory"),
        "recorded 2 of 2 launches",
    );
    assert_contains(&project.read("t/add.cl"), "a buffer int[16] 1 4 777 10");
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn events_queues_and_threads_neither_hang_nor_change_the_application(headers: Headers) {
    for (scene, words) in [
        ("user_event", "recorded 1 of 2 launches"),
        (
            "cancelled floats",
            "`count_up`: it may wait for a user event",
        ),
        (
            "queued_behind floats",
            "`count_up`: it may wait for a user event",
        ),
        ("idle_event floats", "recorded 1 of 1 launch"),
        ("out_of_order", "recorded 3 of 4 launches"),
        ("threads", " of 200 launches"),
    ] {
        let project = with_application(Project::new(), &headers);
        let said = record(&project, "", scene);
        assert_contains(&said, words);
        assert!(!passing(&project).is_empty(), "{said}");
    }
}

#[test]
fn child_processes_share_one_quota_and_the_exit_code_is_the_application_s(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let script = "./app many & ./app many & wait; ./app floats fail";
    project
        .shell(&format!("kernlit record -o t --keep 2 -- sh -c '{script}'"))
        .expect(5, "recorded 3 of 41 launches, and 2 of 2 kernels");
}

#[test]
fn flags_choose_the_launches(headers: Headers) {
    for (flags, names) in [
        (
            "--kernel ^count",
            &[
                "count_up, launch 1",
                "count_up, launch 2",
                "count_up, launch 20",
            ][..],
        ),
        ("--keep 1", &["amplify, launch 1", "count_up, launch 1"]),
        (
            "--launch 7 --launch 20",
            &["count_up, launch 7", "count_up, launch 20"],
        ),
        ("--max-size 1KiB --keep 1", &["count_up, launch 1"]),
    ] {
        let project = with_application(Project::new(), &headers);
        let said = record(&project, flags, "floats many");
        assert_eq!(passing(&project), names);
        assert_eq!(
            said.contains("--max-size has no room"),
            flags.contains("size"),
            "{said}"
        );
    }
    let project = with_application(Project::new(), &headers);
    record(&project, "--exact", "floats images");
    assert!(!project.read("t/amplify.cl").contains("tolerance"));
}

#[test]
fn what_varies_is_marked_and_what_does_not_replay_is_listed(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let said = record(&project, "", "varying edited shared_memory");
    assert_contains(
        &said,
        "`timed`: `out` varies from run to run, so 1 of its 8 values",
    );
    assert_contains(&said, "`turned`: the order of `out` varies");
    assert_contains(
        &said,
        "not recorded: `level`: its replay gives other values",
    );
    assert_contains(
        &said,
        "not recorded: `count_up`: argument 0 is shared virtual memory",
    );
    assert_contains(&project.read("t/timed.cl"), "int[8] 4 _ -1 10");
    assert_eq!(passing(&project), ["timed, launch 1", "turned, launch 1"]);
    assert_eq!(project.shell("ls t/sources").text, "timed.clc\n");
}

#[test]
fn a_bug_that_the_replay_finds_keeps_its_test(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let words = "the result depends on memory past the end of `in`";
    assert_contains(
        &record(&project, "", "buggy"),
        &format!("found a bug: {words}"),
    );
    project.reported("run t").expect(&[(Fail, words)]);
}

#[test]
fn a_launch_that_crashes_leaves_its_reproducer(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let advice = "--kernel '^store_at$' --launch 10";
    project
        .kernlit("record -o first -- ./app crash")
        .expect(139, advice);
    let again = project.shell(&format!("kernlit record -o t {advice} -- ./app crash"));
    again.expect(139, "has `?` for its outputs and was not replayed");
    assert_contains(&project.read("t/store_at.cl"), "at long 17592186044416");
    project.reported("run t").expect(&[(Crash, "SIGSEGV")]);
}

#[test]
fn a_signal_ends_only_the_application_and_a_killed_recording_can_be_finished(headers: Headers) {
    for name in ["TERM", "KILL"] {
        let project = with_application(Project::new(), &headers);
        let mut command = project.command_for("kernlit");
        command.args([
            "record",
            "-o",
            "t",
            "sh",
            "-c",
            "echo $$ > id; exec ./app floats wait",
        ]);
        let mut kernlit = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| project.path("waiting").exists());
        project
            .kernlit("record --finish -o t")
            .expect(2, "it is still under way");
        assert!(signal(name, kernlit.id()));
        let code = kernlit.wait().unwrap().code();
        if name == "KILL" {
            assert!(signal(name, project.read("id").trim().parse().unwrap()));
            project
                .kernlit("record -o t ./app")
                .expect(2, "kernlit record --finish -o t");
            project
                .kernlit("record --finish -o t")
                .expect(0, "recorded 1 of 1");
        } else {
            assert_eq!(code, Some(143));
        }
        assert_eq!(passing(&project), ["amplify, launch 1"]);
    }
}

#[test]
fn a_cached_binary_gives_its_source_where_that_can_be_had(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let recorded = |folder: &str, rest: &str| {
        let said = project.shell(&format!("kernlit record -o {folder} {rest}"));
        project
            .kernlit(&format!("run {folder}"))
            .expect(0, "1 pass");
        said.expect(0, "").text.clone() + &project.read(&format!("{folder}/count_up.cl"))
    };
    let within_one = recorded("a", "sh -c './app cached && ./app cached'");
    assert_contains(&within_one, "program_source_file");
    let updated = recorded("a", "--update ./app cached");
    assert_contains(&updated, "took a binary from its cache");
    assert_contains(&updated, "program_source_file");
    let from_before = recorded("b", "./app cached");
    assert_contains(&from_before, "program_binary_file");
    assert_contains(&from_before, "record with --refuse-binaries");
    project
        .kernlit("compare b --against-options=-cl-opt-disable")
        .expect(0, "its program is a binary");
    let refused = project.kernlit("record -o c --refuse-binaries ./app cached floats");
    assert!(!refused.expect(0, "1 of 1 kernel").text.contains("count_up"));
}

#[test]
fn a_program_from_spirv_is_recorded_on_intel_s_runtime(headers: Headers, intel: Intel) {
    let project = with_application(Project::on(&[&intel]), &headers);
    let copy = format!("cp '{REPOSITORY}/tests/cl/build/include/triple.spv' program.spv");
    project.shell(&copy).expect(0, "");
    record(&project, "", "spirv user_event images");
    assert_contains(
        &project.read("t/triple.cl"),
        "program_il_file: sources/triple.spv",
    );
    assert_eq!(passing(&project).len(), 3);
}

#[test]
fn no_file_is_replaced_and_the_same_recording_adds_none(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let own = [
        "t/amplify.cl",
        "t/sources/amplify.clc",
        "t/sources/amplify/files/settings.h",
    ];
    for path in own {
        project.write(path, "// mine");
    }
    record(&project, "", "floats");
    let files = project.shell("find t | sort").text;
    record(&project, "--update", "floats");
    assert_eq!(project.shell("find t | sort").text, files);
    assert_eq!(own.map(|path| project.read(path)), ["// mine"; 3]);
    assert_contains(&project.read("t/amplify-2.cl"), "sources/amplify-2.clc");
    assert_eq!(passing(&project).len(), 1);
}

#[test]
fn recording_nothing_names_the_likely_cause(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    for (rest, code, words) in [
        ("true", 3, "no process loaded the recorder"),
        ("./app", 3, "launched no kernel"),
        ("--kernel blur ./app floats", 3, "Its kernels are amplify"),
        ("./app shared_memory", 3, "the lines above say why"),
        ("./app fail", 3, "the application ended with exit status: 5"),
        ("./absent", 2, "cannot run ./absent"),
        ("--kernel ( ./app", 2, "--kernel"),
        ("--finish", 2, "cannot read the recording in t"),
    ] {
        project
            .kernlit(&format!("record -o t {rest}"))
            .expect(code, words);
        assert!(!project.path("t").exists());
    }
}

#[test]
fn ffmpeg_is_recorded_and_gives_the_same_frames(_: Ffmpeg) {
    let project = Project::new();
    let ffmpeg = "ffmpeg -v error -init_hw_device opencl=cl -filter_hw_device cl -f lavfi \
        -i smptebars=size=48x32:duration=0.04 \
        -vf format=yuv420p,hwupload,prewitt_opencl,transpose_opencl,hwdownload,format=yuv420p \
        -f framecrc";
    project.shell(&format!("{ffmpeg} plain.txt")).expect(0, "");
    let said = project.shell(&format!("kernlit record -o t -- {ffmpeg} recorded.txt"));
    said.expect(0, "recorded 6 of 6 launches, and 2 of 2 kernels");
    assert_eq!(project.read("plain.txt"), project.read("recorded.txt"));
    assert_eq!(passing(&project).len(), 6);
}

#[test]
fn launches_that_the_driver_refuses_leave_their_places_to_later_ones(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    assert_contains(
        &record(&project, "--keep 1", "tuned"),
        "the driver refused it",
    );
    assert_eq!(passing(&project), ["count_up, launch 5"]);
}

#[test]
fn floats_behind_bytes_get_a_tolerance_that_still_sees_a_small_step(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", "stepped");
    assert_contains(
        &project.read("t/step_on.cl"),
        "float[2] 1000.05 1001.05 tolerance 1e-6 rel",
    );
    let source = project.read("t/sources/step_on.clc");
    project.write("t/sources/step_on.clc", source.replace("0.05f", "0.04f"));
    project
        .reported("run t")
        .expect(&[(Fail, "expected 1000.05")]);
}

#[test]
fn a_recording_that_could_not_be_written_is_kept(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    project.write("t/sources", "in the way");
    project
        .kernlit("record -o t ./app floats")
        .expect(3, "to try again: kernlit record --finish -o t");
    project
        .shell("rm t/sources && kernlit record --finish -o t")
        .expect(0, "recorded 1 of 1");
}

#[test]
fn a_stored_spool_of_each_version_is_finished() {
    for (version, names) in [
        (1, ["group_sums, launch 1", "shift, launch 1"]),
        (2, ["add_into, launch 1", "ramp, launch 1"]),
    ] {
        let project = Project::new();
        let sample = format!("{REPOSITORY}/tests/fixtures/recording-v{version}");
        let script = format!("mkdir t && cp -r '{sample}' t/.kernlit-recording");
        project.shell(&script).expect(0, "");
        let said = project.kernlit("record --finish -o t");
        said.expect(0, "recorded 2 of 2 launches");
        assert_eq!(
            said.text.contains("may hold its freed memory"),
            version == 1
        );
        assert_eq!(passing(&project), names);
    }
}

#[test]
fn a_stored_folder_of_recorded_tests_passes() {
    let project = Project::new();
    let script = format!("cp -r '{REPOSITORY}/tests/fixtures/recorded-folder' t");
    project.shell(&script).expect(0, "");
    assert_eq!(passing(&project).len(), 7);
}
