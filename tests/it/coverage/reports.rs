//! The summary, and the files of LCOV and Cobertura.

use super::{CLIP, case};
use crate::support::*;

const UNUSED: &str = "__attribute__((overloadable)) int twice(int x) {
    return x && x ? 2 * x : 0;
}
__attribute__((overloadable)) long twice(long x) { return 2 * x; }
";

/// A project whose `src/a&b.cl` has `CLIP` and `UNUSED`.
fn project_with_a_weak_test() -> Project {
    let project = Project::new();
    let header = format!("[config]\nsources: src/a&b.cl\n{}", case(1, 1));
    project
        .write("src/a&b.cl", format!("{CLIP}{UNUSED}"))
        .write("a.cl", test_file(&header, ""));
    project
}

#[test]
fn the_summary_names_what_never_ran() {
    let wanted = "
coverage: 42.8% of 7 lines, 16.6% of 6 branches
    src/a&b.cl: 42.8% of 7 lines, 16.6% of 6 branches
        src/a&b.cl:2: the condition of `if` was never true
        src/a&b.cl:3: never ran
        src/a&b.cl:6-9: `twice` never ran
";
    let project = project_with_a_weak_test();
    project.kernlit("run a.cl --coverage").expect(0, wanted);
}

#[test]
fn genhtml_reads_the_lines_functions_and_branches(genhtml: Genhtml) {
    let project = project_with_a_weak_test();
    project.kernlit("run a.cl --lcov a.info").expect(0, "");
    assert_contains(
        &project.read("a.info"),
        "BRDA:2,0,0,0\nBRDA:2,0,1,1\nBRDA:7,0,0,-\n",
    );
    let mut command = project.command_for(&genhtml);
    command.args(["--branch-coverage", "--output-directory", "pages", "a.info"]);
    let said = Said::from(command.output().unwrap());
    for share in ["3 of 7 lines", "1 of 3 functions", "1 of 6 branches"] {
        said.expect(0, share);
    }
    assert!(!said.text.contains("WARNING"), "{}", said.text);
}

#[test]
fn cobertura_has_each_line_with_its_branches() {
    let project = project_with_a_weak_test();
    project.kernlit("run a.cl --cobertura a.xml").expect(0, "");
    let xml = project.read("a.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let values = |tag: &str, attribute: &str| {
        let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
        Vec::from_iter(nodes.filter_map(|node| node.attribute(attribute)))
    };
    assert_eq!(values("coverage", "lines-covered"), ["3"]);
    assert_eq!(values("coverage", "branches-valid"), ["6"]);
    assert_eq!(values("package", "name"), ["src"]);
    assert_eq!(values("class", "filename"), ["src/a&b.cl"]);
    assert_eq!(
        values("line", "number"),
        ["1", "2", "3", "4", "6", "7", "9"]
    );
    assert_eq!(values("line", "hits"), ["1", "1", "0", "1", "0", "0", "0"]);
    assert_eq!(
        values("line", "condition-coverage"),
        ["50% (1/2)", "0% (0/4)"]
    );
}

#[test]
fn these_reports_replace_no_source_and_do_not_outlive_a_run_that_fails_to_start() {
    let project = project_with_a_weak_test();
    project
        .write("b.h", "")
        .write("b.cl", test_file("[config]", "#include \"b.h\""));
    for flag in ["--lcov", "--cobertura"] {
        project
            .kernlit(&format!("run . {flag} b.h"))
            .expect(2, "uses it");
        project
            .kernlit(&format!("run a.cl {flag} out"))
            .expect(0, "");
        assert_contains(&project.read("out"), "b.cl");
        project
            .kernlit(&format!("run a.cl {flag} out --device absent"))
            .expect(3, "");
        assert!(!project.read("out").contains("b.cl"));
    }
}
