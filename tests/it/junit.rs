//! The names and the size of JUnit XML.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;
use kernlit::Status::*;

/// The suite, class and name of each test case, joined by `|`.
fn names(junit: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(junit).unwrap();
    let cases = document
        .descendants()
        .filter(|it| it.has_tag_name("testcase"));
    let names_of = |case: roxmltree::Node| {
        let suite = case.parent().unwrap().attribute("name");
        let names = [suite, case.attribute("classname"), case.attribute("name")];
        names.map(Option::unwrap).join("|")
    };
    cases.map(names_of).collect()
}

#[test]
fn shards_from_unlike_machines_keep_the_names_of_one_labelled_run() {
    let project = Project::new();
    for name in ["a", "b", "c", "d"] {
        project.write(&format!("{name}.cl"), moody(&[Good]));
    }
    let whole = project.reported("run . --junit-label ci");
    assert_eq!(names(&whole.junit)[0], "a.cl on ci|a|case 1");
    for index in [1, 2] {
        project.kernlit(&format!("run . --shard {index}/2 --json {index}.json"));
    }
    let device = &whole.run.devices[0].name;
    project.write(
        "2.json",
        project.read("2.json").replace(device, "Another CPU"),
    );
    let merged = project.reported("report 1.json 2.json --junit-label ci");
    assert_eq!(merged.run.devices.len(), 2);
    assert_eq!(names(&merged.junit), names(&whole.junit));
    let unlabelled = project.reported("report 1.json 2.json");
    assert!(
        names(&unlabelled.junit)
            .iter()
            .all(|it| it.ends_with("|case 1"))
    );
}

#[test]
fn each_run_s_label_is_kept_when_devices_are_merged() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    let ran = project.reported("run . --junit-label old");
    let report = std::fs::read_to_string(project.aside("run.json")).unwrap();
    let other = report.replace(&ran.run.devices[0].name, "Another CPU");
    project
        .write("old.json", &report)
        .write("new.json", other.replace(r#""old""#, r#""new""#));
    let merged = project.reported("report old.json new.json");
    let wanted = ["a.cl on old|a|case 1 [old]", "a.cl on new|a|case 1 [new]"];
    assert_eq!(names(&merged.junit), wanted);
    let alike = project.reported("report old.json new.json --junit-label ci");
    let platform = "ci, Portable Computing Language";
    assert!(names(&alike.junit)[0].ends_with(&format!("[{platform}]")));
    assert!(names(&alike.junit)[1].ends_with(&format!("[{platform} #2]")));
}

#[test]
fn no_name_is_one_of_jenkins_own_pages() {
    let project = Project::new();
    let named = moody(&[Good]).replace("[test]", "[test]\nname: api");
    project
        .write("api/search.cl", &named)
        .write("tests/api/a.cl", moody(&[Good]));
    let wanted = [
        "api/search.cl on ci|api_.search_|api_",
        "tests/api/a.cl on ci|tests.api.a|case 1",
    ];
    assert_eq!(
        names(&project.reported("run . --junit-label ci").junit),
        wanted
    );
}

#[test]
fn a_long_build_log_is_given_in_full_once(intel: Intel) {
    // PoCL leaves the warnings out of the log of a build that succeeds.
    let project = Project::on(&[&intel]);
    let long = "y".repeat(3000);
    let refused = format!("int f() {{ return {long}; }}");
    let warned = format!("#warning {long}");
    for line in [refused, warned] {
        project.write("a.cl", moody(&[Wrong; 100]) + &line);
        let ran = project.reported("run a.cl -j 1");
        ran.expect(&[(Fail, ""); 100]);
        let has_all =
            |it: &&kernlit::TestResult| (it.detail.clone() + &it.build_log).contains(&long);
        assert!(has_all(&&ran.run.results[0]));
        assert_eq!(ran.run.results.iter().filter(has_all).count(), 1);
        assert!(ran.junit.len() < 100 * long.len(), "{}", ran.junit.len());
    }
}
