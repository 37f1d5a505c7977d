//! The reports of `kernlit mutate`, and the files that they must leave alone.

use super::*;

#[test]
fn a_mutant_has_its_place_in_the_file_as_the_user_saved_it() {
    let one_line = format!("/* \u{1f600} */ {}", SCALE.replace('\n', " "));
    let one_line = one_line.replace("float v", ")CL\" R\"CL(float v");
    let files = [
        (
            "scale.cl",
            format!("\u{feff}{}", SCALE.replace('\n', "\r\n")),
        ),
        (
            "scale.cpp",
            format!("// C++\nauto source = R\"CL({one_line})CL\";\n"),
        ),
    ];
    for (name, text) in files {
        let project = Project::new();
        project.write(name, text);
        project.write("a.cl", test_of(name, &[case(0, 1)]));
        let mutated = mutate(&project, "a.cl");
        assert_eq!(mutated.mutants.len(), 14);
        let offset = mutated
            .mutants
            .iter()
            .find(|own| own.kind == "offset")
            .unwrap();
        assert_eq!(offset.file, name);
        assert_contains(&offset.pasted, "float v = 2 * x[i];");
    }
}

#[test]
fn the_json_names_the_case_that_caught_each_mutant() {
    let project = with_scale(&[case(0, 0), case(5, 1)]);
    let output = project.command("mutate a.cl --json -").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["schemaVersion"], "2");
    assert!(report["thresholds"]["high"].is_u64());
    let mutants = report["files"]["src/scale.cl"]["mutants"]
        .as_array()
        .unwrap();
    let catcher = |kind: &str| {
        let mutant = mutants.iter().find(|own| own["mutatorName"] == kind);
        mutant.unwrap()["killedBy"][0].clone()
    };
    assert_eq!(
        [catcher("id"), catcher("offset")],
        ["a.cl::case 1", "a.cl::case 2"]
    );
    assert_eq!(
        report["testFiles"]["a.cl"]["tests"][1]["id"],
        "a.cl::case 2"
    );
}

#[test]
fn the_page_shows_each_survivor_at_its_line_as_text() {
    let project = with_scale(&[case(0, 0)]);
    project.write(
        "src/scale.cl",
        SCALE.replace("+ i];", "+ i]; // <script>\u{1b}[2J"),
    );
    let said = project.kernlit("mutate a.cl --html page.html");
    assert!(!said.text.contains('\u{1b}'));
    let page = project.read("page.html");
    assert_contains(
        &page,
        "<p>survived: float v = 2 * x[i]; // &#60;script&#62;",
    );
    assert_contains(&page, "<p>no case runs this</p>");
    assert!(!page.contains("<script"));
}

#[test]
fn no_report_replaces_a_source_a_diff_or_a_report_of_the_project_s_runs() {
    let project = with_scale(&[case(3, 1)]);
    project.write(
        "kernlit.toml",
        "[run]\npaths = ['a.cl']\njson = 'run.json'\n",
    );
    project.write("src/scale.h", SCALE).write("d.diff", "");
    project.write("a.cl", test_of("src/scale.h", &[case(3, 1)]));
    project.kernlit("run").expect(0, "1 pass");
    let results = project.read("run.json");
    project.kernlit("mutate").expect(0, "mutants caught");
    for (flags, words) in [
        ("--json src/scale.h", "the test a.cl uses it"),
        ("--html run.json", "it holds the results of a run"),
        ("--json run.json", "it holds the results of a run"),
        (
            "--in-diff d.diff --json d.diff",
            "kernlit reads it as the diff",
        ),
        ("--bless", "mutate does not take --bless"),
    ] {
        project.kernlit(&format!("mutate {flags}")).expect(2, words);
    }
    assert_eq!(project.read("run.json"), results);
    assert_eq!(project.read("src/scale.h"), SCALE);
}

#[test]
fn an_interrupted_run_reports_what_it_knows_and_calls_no_other_mutant_a_survivor() {
    let project = with_scale(&[case(0, 0)]);
    // The name is that of the parameter which mutants add, and which then hides this array.
    let endless_with_mutants = "constant char kernlit_state[1] = {0};
        kernel void k(global volatile int *out) { *out = 1; while (sizeof(kernlit_state) > 1 && *out) {} }";
    let header = "[config]\ntimeout: 10m\n[test]\narg_out: 0 buffer int[1] 1";
    project.write("b.cl", test_file(header, endless_with_mutants));
    let printed = std::fs::File::create(project.path("printed")).unwrap();
    let mut command = project.command("mutate a.cl b.cl -j1 --json mutants.json");
    let mut child = command.stdout(printed).spawn().unwrap();
    wait_until(|| project.read("printed").contains("caught"));
    assert!(signal("INT", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_contains(&project.read("printed"), "the score may be too low");
    let report: Value = serde_json::from_str(&project.read("mutants.json")).unwrap();
    let all = |file: &str| report["files"][file]["mutants"].as_array().unwrap().iter();
    assert!(all("src/scale.cl").any(|own| own["status"] == "Killed"));
    assert!(all("src/scale.cl").any(|own| own["status"] == "Survived"));
    for mutant in all("b.cl") {
        assert_contains(mutant["statusReason"].as_str().unwrap(), "ended early");
    }
    let merged = project.kernlit("report mutants.json");
    merged.expect(2, "it is a report of `kernlit mutate`");
}
