//! Shards, merging and diffs.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;

#[test]
fn merged_shards_equal_one_whole_run_and_a_missing_one_is_an_error() {
    let project = Project::new();
    for name in ["a.cl", "a/b.cl", "a-b.cl", "c.cl"] {
        project.write(name, moody(&[Good, Wrong]));
    }
    project.write("broken.cl", "").write("plain.cl", STORE);
    let whole = project.reported("run . -j 4");
    let sizes = (1..=7).map(|index| {
        project.kernlit(&format!("run . -j 1 --shard {index}/7 --json {index}.json"));
        project
            .read(&format!("{index}.json"))
            .matches("\"id\"")
            .count()
    });
    let sizes: Vec<_> = sizes.collect();
    let empty = sizes.iter().position(|size| *size == 0).unwrap() + 1;
    project
        .kernlit(&format!("run . --shard {empty}/7"))
        .expect(0, "0 results");
    let merged = project.reported("report 7.json 1.json 2.json 3.json 4.json 5.json 6.json");
    assert_eq!(merged.lasting(), whole.lasting());
    assert_eq!(
        (&merged.run.devices, &merged.run.shard, merged.run.not_tests),
        (&whole.run.devices, &None, 1)
    );
    project
        .kernlit("report 1.json 2.json 3.json 5.json 6.json 7.json --junit out.xml")
        .expect(2, "shard 4/7 is missing");
    project
        .kernlit("report 1.json 1.json --junit out.xml")
        .expect(2, "repeated");
    project
        .write("torn.json", "{\n\"version\": 1,\n\"res")
        .kernlit("report torn.json --junit out.xml")
        .expect(2, "torn.json: line 3");
    assert_contains(&project.read("out.xml"), "torn.json: line 3");
}

#[test]
fn diff_exits_1_only_on_a_regression() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Wrong, Good]))
        .kernlit("run . --json old.json");
    project
        .write("a.cl", moody(&[Good, Good, Good]))
        .kernlit("run . --json new.json");
    project
        .kernlit("diff old.json new.json")
        .expect(0, "fail -> pass  a.cl::case 1")
        .expect(0, "new: 1");
    project
        .kernlit("diff new.json old.json")
        .expect(1, "regressions: 1")
        .expect(1, "missing: 1");
    project
        .write("b.cl", moody(&[Wrong]))
        .write("known.csv", "b.cl::case 1,Fail");
    for (flags, code, words) in [
        ("", 1, "regressions: 1"),
        ("--baseline known.csv", 0, "new: 1"),
    ] {
        project.kernlit(&format!("run . --json added.json {flags}"));
        project
            .kernlit("diff new.json added.json")
            .expect(code, words);
    }
    let swept = moody(&[Good]).replace("[test]", "[test]\nglobal_size: 1\nlocal_size: sweep 1");
    project
        .write("a.cl", &swept)
        .kernlit("run . --json old.json");
    for broken in [
        format!("{swept} oops"),
        swept.replace("[test]", "[test]\noops"),
    ] {
        project
            .write("a.cl", broken)
            .kernlit("run . --json new.json");
        project
            .kernlit("diff old.json new.json")
            .expect(1, "regressions: 1");
    }
}

/// A project whose two shards both have tests. One test uses a header and a data file.
fn sharded_project() -> Project {
    let project = Project::new();
    for name in ["a", "b", "c", "d"] {
        project.write(&format!("t/{name}.cl"), moody(&[Good]));
    }
    let header = "[test]\narg_out: 0 buffer int[1] file one.bin";
    project
        .write("t/uses.cl", test_file(header, "#include \"k.h\""))
        .write("t/k.h", "kernel void k(global int *o) { *o = 1; }")
        .write("t/one.bin", [1, 0, 0, 0])
        .write("list", "nothing");
    project
}

#[test]
fn a_merge_refuses_shards_that_differ_in_anything_that_decides_a_verdict() {
    let project = sharded_project();
    project
        .kernlit("run t --shard 1/2 --json 1.json")
        .expect(0, "");
    let merge_after = |script: &str| {
        project.shell(&format!("{script} --shard 2/2 --json 2.json"));
        project.kernlit("report 1.json 2.json")
    };
    merge_after("CUDA_HOME=/a POCL_KERNEL_CACHE=1 kernlit run t -j 1 --timeout 9m")
        .expect(0, "5 pass");
    for (script, words) in [
        ("kernlit run t --rounds 1", "(none; against --rounds 1)"),
        ("KERNLIT_GWS=1 kernlit run t", "KERNLIT_GWS"),
        ("POCL_EXTRA_BUILD_FLAGS=-DA kernlit run t", "-DA"),
        ("POCL_WORK_GROUP_METHOD=loops kernlit run t", "METHOD=loops"),
        ("kernlit run t --flakes list", "the lists"),
        ("kernlit run t --fail-on-skip", "--fail-on-skip"),
    ] {
        merge_after(script).expect(2, words);
    }
    for file in ["a.cl", "b.cl", "c.cl", "d.cl", "k.h", "one.bin"] {
        let before = project.read(&format!("t/{file}"));
        merge_after(&format!("echo >> t/{file}; kernlit run t")).expect(2, "the test files");
        project.write(&format!("t/{file}"), before);
    }
    merge_after("kernlit run t").expect(0, "5 pass");
    let report = project.read("2.json");
    let other_driver = report.replace(r#""driver_version": ""#, r#""driver_version": "new "#);
    project
        .write("2.json", other_driver)
        .kernlit("report 1.json 2.json")
        .expect(2, "the driver's version");
    project
        .write("2.json", report.replace("fingerprint", "unknown"))
        .kernlit("report 1.json 2.json")
        .expect(0, "an older kernlit wrote 2.json");
}

#[test]
fn a_shard_that_could_not_start_makes_the_merged_reports_red_and_says_why() {
    let project = sharded_project();
    for index in [1, 2] {
        let line = format!("run t --shard {index}/2 --json {index}.json");
        project.kernlit(&line).expect(0, "");
    }
    project
        .kernlit("run t --shard 2/2 --json 2.json --device absent")
        .expect(3, "absent");
    project
        .kernlit("report 1.json 2.json --junit junit.xml")
        .expect(2, "shard 2/2 is missing")
        .expect(2, "error: 2.json: ");
    let junit = project.read("junit.xml");
    for words in ["<error", "absent", r#"name="case 1""#] {
        assert_contains(&junit, words);
    }
}

#[test]
fn diff_fails_over_a_run_that_stopped_early() {
    let project = Project::new();
    project.write("a.cl", moody(&[Wrong, Good]));
    project.kernlit("run a.cl --json whole.json");
    project.kernlit("run a.cl --json cut.json --fail-fast");
    project.kernlit("run absent.cl --json error.json");
    project.kernlit("diff whole.json whole.json").expect(0, "");
    for (line, words) in [
        ("diff whole.json cut.json", "1 case did not run"),
        ("diff cut.json whole.json", "1 case did not run"),
        ("diff whole.json error.json", "cannot find absent.cl"),
    ] {
        project.kernlit(line).expect(1, words);
    }
}
