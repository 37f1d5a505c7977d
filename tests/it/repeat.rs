//! The command that a failure gives to repeat it.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;

#[test]
fn it_repeats_whatever_the_file_and_the_case_are_called() {
    for name in [
        "a b'c\"$(d)",
        "-a",
        "a\nb",
        "\x1b[31m%s\\n",
        "\u{202e}é",
        "a\n",
    ] {
        let project = Project::new();
        let text = moody(&[Good, Wrong]).replace("[test]", "[test]\nname: $x (\x07)");
        let text = text.replacen("name: ", "name: good ", 1);
        project.write(&format!("{name}.cl"), text);
        let shown = project.reported("run .").text;
        let (_, rest) = shown.split_once("to repeat: ").unwrap();
        let command = rest.lines().next().unwrap();
        project.shell(command).expect(1, "1 result: 0 pass, 1 fail");
    }
}

#[test]
fn it_neither_writes_nor_obeys_what_is_configured_for_whole_runs() {
    let project = Project::new();
    let config = "[run]\npaths = ['.']\nwrite_baseline = 'known.csv'\njson = 'r.json'\n\
        junit = 'r.xml'\nhtml = 'r.html'\njournal = 'journal'\nresume = true\nexclude = 'a.cl'";
    project
        .write("kernlit.toml", config)
        .write("a.cl", moody(&[Wrong]))
        .write("b.cl", moody(&[Wrong]));
    project.kernlit("run --exclude nothing").expect(1, "2 fail");
    let outputs =
        || ["known.csv", "r.json", "r.xml", "r.html", "journal"].map(|it| project.read(it));
    let before = outputs();
    let run = kernlit_reports::json::read(&project.read("r.json")).unwrap();
    let command = &run.results[0].repeat;
    let said = project.shell(command);
    assert!(
        !said
            .expect(1, "1 result: 0 pass, 1 fail")
            .text
            .contains("journal")
    );
    project.shell(&format!("rm a.cl; {command}")).expect(2, "");
    assert_eq!(outputs(), before);
}

#[test]
fn a_mistake_in_a_header_has_one_too() {
    let project = Project::new();
    project
        .write("a b.cl", test_file("[test]\nglobal_sise: 1", STORE))
        .write("b.cl", moody(&[Good]));
    let command = &project.reported("run .").run.results[0].repeat;
    assert_eq!(command, "kernlit run 'a b.cl'");
    project
        .shell(command)
        .expect(1, "1 result: 0 pass, 1 error");
}
