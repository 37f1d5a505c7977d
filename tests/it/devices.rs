//! Lists, scores, many devices, and Oclgrind.

use crate::support::Mood::Good;
use crate::support::*;
use kernlit::Status::*;
use std::collections::HashSet;
use std::fs;
use std::path::Path;

fn count_built_programs(cache: &Path) -> usize {
    walkdir::WalkDir::new(cache)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_name() == "program.bc")
        .count()
}

#[test]
fn nothing_is_built_or_scored_on_a_denied_device() {
    let project = Project::new();
    let cache = project.aside("pocl");
    let project = project.with_variable("POCL_CACHE_DIR", &cache);
    project.write(
        "kernlit.toml",
        "[devices]\ndeny = [{ \
         vendor = 'The pocl*', driver_min = '1', reason = 'known to be bad' }]",
    );
    project
        .write("a.cl", moody(&[Good]))
        .write("plain.cl", STORE);
    for line in [
        "run a.cl",
        "run a.cl --all-devices",
        "run a.cl --device portable",
        "run a.cl --device best",
        "selftest",
        "new plain.cl",
    ] {
        project.kernlit(line).expect(3, "known to be bad");
    }
    project.kernlit("piglit a.cl").expect(1, "known to be bad");
    project
        .kernlit("devices --score")
        .expect(0, "rejected: deny entry 1")
        .expect(0, "no score");
    assert_eq!(count_built_programs(&cache), 0);
    project
        .reported("run a.cl --ignore-device-lists")
        .expect(&[(Pass, "")]);
    assert_eq!(count_built_programs(&cache), 1);
}

#[test]
fn three_drivers_run_side_by_side_and_a_disagreement_shows(
    pocl: Pocl,
    rusticl: Rusticl,
    intel: Intel,
) {
    let project = Project::on(&[&pocl, &rusticl, &intel]);
    let source = "kernel void agreed(global int *out) { *out = 1; }\n\
        kernel void planted(global int *out) {\n#ifdef cl_khr_fp64\n*out = 1;\n#else\n*out = 2;\n\
        #endif\n}";
    let header = ["agreed", "planted"]
        .map(|name| {
            format!("[test]\nname: {name}\nkernel_name: {name}\narg_out: 0 buffer int[1] 1\n")
        })
        .concat();
    let ran = project.run(&header, source, "--all-devices");
    assert_eq!(
        (ran.run.counts().of(Pass), ran.run.counts().of(Fail)),
        (5, 1),
        "{}",
        ran.text
    );
    assert!(
        ran.text
            .contains("The devices disagree on 1 test:\n    a.cl::planted\n"),
        "{}",
        ran.text
    );
    let junit = roxmltree::Document::parse(&ran.junit).unwrap();
    let suites: HashSet<_> = junit
        .descendants()
        .filter(|node| node.has_tag_name("testsuite"))
        .map(|node| node.attribute("name"))
        .collect();
    assert_eq!(suites.len(), 3);
    let platforms: Vec<_> = project
        .reported("run a.cl --device RUSTICL --device portable")
        .run
        .devices
        .into_iter()
        .map(|it| it.platform)
        .collect();
    assert_eq!(platforms, ["rusticl", "Portable Computing Language"]);
}

#[test]
fn two_devices_of_one_name_stay_distinct() {
    let project = Project::new().with_variable("POCL_DEVICES", "pthread pthread");
    let ran = project
        .write("a.cl", moody(&[Good]))
        .reported("run a.cl --all-devices");
    let [first, second] = &ran.expect(&[(Pass, ""); 2]).run.results[..] else {
        unreachable!()
    };
    assert_eq!(second.device, format!("{} #2", first.device));
}

#[test]
fn a_driver_that_crashes_while_it_is_listed_hides_no_other() {
    let project = Project::new();
    project
        .write(
            "bad.c",
            "__attribute__((constructor)) static void load(void) { __builtin_trap(); }",
        )
        .write("a.cl", moody(&[Good]));
    project
        .shell("cc -shared -fPIC -o bad.so bad.c")
        .expect(0, "");
    fs::write(
        project.aside("vendors/bad.icd"),
        project.path("bad.so").to_str().unwrap(),
    )
    .unwrap();
    assert!(
        project
            .reported("run a.cl")
            .expect(&[(Pass, "")])
            .run
            .warnings[0]
            .contains("bad.so is left out")
    );
}

#[test]
fn scores_are_cached_and_a_corrupt_cache_is_rebuilt() {
    let project = Project::new();
    let seconds = |flag: &str| {
        project
            .kernlit(&format!("devices {flag} --json devices.json"))
            .expect(0, "vs. host");
        serde_json::from_str::<serde_json::Value>(&project.read("devices.json")).unwrap()["devices"]
            [0]["score"]["seconds"]
            .as_f64()
            .unwrap()
    };
    let first = seconds("--score");
    assert_eq!(seconds("--score"), first);
    project
        .write("a.cl", moody(&[Good]))
        .reported("run a.cl --device best")
        .expect(&[(Pass, "")]);
    let cache = project.aside("cache/kernlit/scores.json");
    fs::write(
        &cache,
        fs::read_to_string(&cache)
            .unwrap()
            .replace(&first.to_string(), "1e9"),
    )
    .unwrap();
    project
        .kernlit("devices --score")
        .expect(0, "is slower than one core of the host");
    assert!(seconds("--rescore") < 1e9);
    fs::write(&cache, "{ torn").unwrap();
    assert_eq!(seconds("--score"), seconds("--score"));
}

#[test]
fn a_device_that_computes_wrongly_gets_no_score() {
    let project = Project::new().with_variable("POCL_EXTRA_BUILD_FLAGS", "-DWINDOW=255");
    project
        .kernlit("devices --score")
        .expect(0, "it computes wrongly");
    project
        .write("a.cl", moody(&[Good]))
        .kernlit("run a.cl --device best")
        .expect(3, "it computes wrongly");
}

#[test]
fn without_oclgrind_its_option_says_how_to_get_it() {
    Project::new()
        .with_variable("KERNLIT_OCLGRIND", "/absent")
        .write("a.cl", moody(&[Good]))
        .kernlit("run a.cl --oclgrind")
        .expect(3, "apt-get install oclgrind");
}

#[test]
fn oclgrind_fails_races_invalid_accesses_and_uninitialised_values(pocl: Pocl, oclgrind: Oclgrind) {
    let project = Project::on(&[&pocl, &oclgrind]);
    let right = repository_file("tests/cl/cookbook/reduction.cl").replace("sweep", "8");
    project.write("a.cl", right.replace("barrier(CLK_LOCAL_MEM_FENCE);", ""));
    project.write("b.cl", &right);
    project.write("c.cl", right.replace("values[at]", "values[at + 1]"));
    project.write(
        "d.cl",
        right.replace("scratch[id] = at < n ? values[at] : 0;", ""),
    );
    let ran = project.reported("run . --oclgrind -j 1 --filter each.group");
    ran.expect(&[
        (Fail, "data race at local memory"),
        (Pass, ""),
        (Fail, "Invalid read"),
        (Fail, "Uninitialized"),
    ]);
    let race = &ran.run.results[0];
    assert!(
        race.line == 22 && race.detail.contains("At line 26"),
        "{}",
        race.detail
    );
}

#[test]
fn two_releases_of_one_driver_both_run(pocl: Pocl, later: Pocl7) {
    let project = Project::on(&[&pocl]);
    fs::copy(later, project.aside("vendors/z.icd")).unwrap();
    let ran = project
        .write("a.cl", moody(&[Good]))
        .reported("run a.cl --all-devices");
    let [first, second] = &ran.expect(&[(Pass, ""); 2]).run.devices[..] else {
        panic!("{}", ran.text)
    };
    assert_eq!(first.platform, second.platform);
    assert_ne!(first.driver_version, second.driver_version);
}

#[test]
fn a_driver_that_repeats_known_devices_is_named_as_left_out(pocl: Pocl) {
    let project = Project::on(&[&pocl]);
    fs::write(
        project.aside("vendors/bad.icd"),
        project.path("bad.so").to_str().unwrap(),
    )
    .unwrap();
    // The crash has each driver loaded alone, and PoCL is then met under two names.
    project
        .write(
            "bad.c",
            "__attribute__((constructor)) static void load(void) { __builtin_trap(); }",
        )
        .write("a.cl", moody(&[Good]))
        .shell("cc -shared -fPIC -o bad.so bad.c")
        .expect(0, "");
    let library = fs::read_to_string(pocl).unwrap();
    let found = project.shell(&format!("cc -print-file-name={}", library.trim()));
    let (folder, name) = found.text.trim().rsplit_once('/').unwrap();
    let twin = format!("{folder}/./{name}");
    fs::write(project.aside("vendors/twin.icd"), &twin).unwrap();
    let ran = project.reported("run a.cl --all-devices");
    let warnings = ran.expect(&[(Pass, "")]).run.warnings.join("\n");
    assert_contains(&warnings, &format!("{twin} is left out: with it alone"));
}

#[test]
fn the_loader_s_own_folder_is_obeyed() {
    let project = Project::new();
    project
        .write("a.cl", moody(&[Good]))
        .write("none/empty", "");
    let run_with = |folder: &Path| {
        let mut command = project.command("run a.cl");
        command.env_remove("OCL_ICD_VENDORS");
        Said::from(command.env("OPENCL_VENDOR_PATH", folder).output().unwrap())
    };
    run_with(&project.path("none")).expect(3, "");
    run_with(&project.aside("vendors")).expect(0, "1 pass");
    // The loader prefers `OCL_ICD_VENDORS`, which every project sets.
    let none = project.path("none");
    let project = project.with_variable("OPENCL_VENDOR_PATH", none);
    project.reported("run a.cl").expect(&[(Pass, "")]);
}

#[test]
fn a_stray_worker_variable_does_nothing() {
    for value in ["", "0", "1"] {
        let project = Project::new().with_variable("KERNLIT_WORKER", value);
        project.kernlit("--version").expect(0, "kernlit");
        project.write("a.cl", moody(&[Good]));
        project.reported("run a.cl").expect(&[(Pass, "")]);
    }
}
