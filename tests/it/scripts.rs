//! What scripts and build systems use: ids as paths, JSON on standard output, and the exit code of
//! a skip. It includes the module for CMake and the recipe for pytest.

use crate::support::Mood::{Good, Wrong};
use crate::support::*;
use std::path::Path;

const SKIPPING: &str = "require_device_extensions: cl_example_absent";

/// Cases whose ids start with one another, with two matrix keys and a sweep.
fn with_ids() -> Project {
    let case = |name: &str, more: &str| {
        format!("[test]\nname: {name}\n{more}\narg_out: 0 buffer int[1] 1\n")
    };
    let header = [
        "[config]\nmatrix: A = 1 2\nmatrix: B = 3 4\n".into(),
        case("t", "tags: quick"),
        case("t [x]", ""),
        case("t::u", ""),
    ];
    let swept = case("s", "local_size: sweep 1 2\nglobal_size: 2");
    let source = "kernel void k(global int *out) { *out = 1; }";
    let project = Project::new();
    project
        .write("kernlit.toml", "")
        .write("cl/a.cl", test_file(&header.concat(), source))
        .write("cl/b.cl", test_file(&swept, source))
        .write("cl/c.cl", test_file("[config]\nmatrix: A = 1 2", source));
    project
}

#[test]
fn an_id_runs_what_it_names_and_nothing_else() {
    let project = with_ids();
    for (words, results) in [
        ("'cl/a.cl::t'", 4),
        ("'cl/a.cl::t [A=2]'", 2),
        ("'cl/a.cl::t [A=2] [B=3]'", 1),
        ("'cl/a.cl::t [x]'", 4),
        ("'./cl/../cl/a.cl::t::u' 'cl/a.cl::t [A=1]'", 6),
        ("'cl/b.cl::s'", 2),
        ("'cl/b.cl::s [local=2]'", 1),
        ("'cl/c.cl [A=2]'", 1),
        ("'cl/a.cl::t' cl/b.cl", 6),
        ("'cl/a.cl::t' cl", 16),
    ] {
        let said = project.shell(&format!("kernlit run {words}"));
        said.expect(0, &format!(": {results} pass"));
    }
    // An id counts from the project's folder, and a path from the working directory.
    for id in ["cl/b.cl::s", "b.cl::s"] {
        project
            .shell(&format!("cd cl && kernlit run {id}"))
            .expect(0, ": 2 pass");
    }
}

#[test]
fn an_id_takes_nothing_from_a_folder_that_has_its_file_through_a_link() {
    let project = Project::new();
    project.write("real/x.cl", moody(&[Good, Wrong]));
    project
        .shell("mkdir cl && ln -s ../real/x.cl cl/x.cl")
        .expect(0, "");
    for id in ["cl/x.cl::case 1", "real/x.cl::case 1"] {
        project
            .shell(&format!("kernlit run cl '{id}'"))
            .expect(1, "1 pass, 1 fail");
    }
    let both = "kernlit run 'cl/x.cl::case 1' 'real/x.cl::case 2'";
    project.shell(both).expect(1, "1 pass, 1 fail");
}

#[test]
fn an_id_that_names_nothing_fails_the_run_even_beside_others() {
    let project = with_ids();
    for (id, code, words) in [
        ("cl/a.cl::u", 3, "`kernlit list cl/a.cl`"),
        ("cl/a.cl::", 3, "has the id `cl/a.cl::`"),
        ("cl/a.cl::t [A=3]", 3, "has the id"),
        ("cl/a.cl::t [A=1] [B=3] [local=1]", 3, "has the id"),
        (
            "cl/b.cl::s [local=3]",
            1,
            "the sweep has no size with the id",
        ),
        ("cl/none.cl::t", 2, "cannot find cl/none.cl::t"),
    ] {
        project
            .shell(&format!("kernlit run cl '{id}'"))
            .expect(code, words);
    }
    project.write("cl/a.cl", test_file("[test]\nglobal_sise: 1", STORE));
    project.kernlit("run cl/a.cl::t").expect(1, "global_sise");
}

#[test]
fn with_a_dash_standard_output_holds_only_the_report() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good, Wrong]));
    let read = |line: &str, code: i32| {
        let output = project.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        let run = kernlit_reports::json::read(&String::from_utf8(output.stdout).unwrap());
        (run.unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let (run, console) = read("run a.cl --json -", 1);
    assert_eq!(run.results.len(), 2);
    assert_contains(&console, "FAILED: 2 results");
    assert_contains(&read("run absent.cl --json -", 2).0.errors[0], "absent.cl");
    project
        .kernlit("run a.cl --json - --junit -")
        .expect(2, "only one report");
    project.kernlit("run a.cl --json run.json").expect(1, "");
    assert_eq!(read("report run.json --json -", 1).0.results.len(), 2);
    project.write("kernlit.toml", "[run]\njson = '-'");
    assert_eq!(read("run a.cl", 1).0.results.len(), 2);
    assert!(!project.path("-").exists());
}

#[test]
fn the_list_in_json_is_as_the_stored_sample() {
    let project = with_ids();
    project.write("cl/d.cl", test_file("[test]\nglobal_sise: 1", STORE));
    let output = project
        .command(r"list cl --filter A=2..\[B=4|::s --json")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    let folder = project.path("").canonicalize().unwrap();
    let listed = String::from_utf8(output.stdout).unwrap();
    let sample = repository_file("tests/fixtures/list-v1.json");
    assert_eq!(listed.replace(folder.to_str().unwrap(), "/project"), sample);
    for test in ["cl/a.cl", "cl/a.cl::t"] {
        let said = project.kernlit(&format!("list --json {test} cl"));
        said.expect(2, "that is the name of a test");
    }
}

#[test]
fn only_a_run_with_neither_a_pass_nor_a_failure_has_the_exit_code_of_a_skip() {
    let project = Project::new();
    let with_first_skipped =
        |moods| moody(moods).replacen("[test]", &format!("[test]\n{SKIPPING}"), 1);
    project.write("known.csv", "a.cl::case 2,Fail");
    for (moods, flags, code) in [
        (&[Good][..], "", 77),
        (&[Good], "--fail-on-skip", 1),
        (&[Good], "--device absent", 3),
        (&[Good, Wrong], "--shard 1000/1000", 77),
        (&[Good, Good], "", 0),
        (&[Good, Wrong], "", 1),
        (&[Good, Wrong], "--baseline known.csv", 77),
    ] {
        project.write("a.cl", with_first_skipped(moods));
        project
            .kernlit(&format!("run a.cl --skip-exit-code 77 {flags}"))
            .expect(code, "");
    }
}

/// One test that passes, one that fails, one that skips, and a broken file. The first has a name
/// that is hard to quote. No test may write the configured journal or report.
fn with_each_ending() -> Project {
    let case = |name: &str, more: &str, value: u32| {
        format!("[test]\nname: {name}\n{more}\narg_out: 0 buffer int[1] {value}\n")
    };
    let header = [
        case(r#"a;b [c ${d} 'e' \f ]==] größe "id": \;"#, "", 42),
        case("wrong", "", 1),
        case("absent", SKIPPING, 42),
    ];
    let source = "#include \"seven.h\"\nkernel void k(global int *out) { *out = SIX * SEVEN; }";
    let project = Project::new();
    project
        .write(
            "kernlit.toml",
            "[run]\njournal = 'journal'\njunit = 'junit.xml'",
        )
        .write("made here/seven.h", "#define SEVEN 7")
        .write("tests/cl/a.cl", test_file(&header.concat(), source))
        .write(
            "tests/cl/broken.cl",
            test_file("[test]\nglobal_sise: 1", STORE),
        );
    project
}

#[test]
fn ctest_has_a_test_for_each_case(cmake: CMake) {
    let project = with_each_ending();
    let lists = format!(
        "cmake_minimum_required(VERSION 3.19)
         project(app NONE)
         enable_testing()
         include(\"{REPOSITORY}/integrations/Kernlit.cmake\")
         add_library(app INTERFACE)
         target_compile_definitions(app INTERFACE SIX=6 UNUSED)
         kernlit_discover_tests(
           DEFINITIONS $<TARGET_PROPERTY:app,INTERFACE_COMPILE_DEFINITIONS>
           INCLUDE_DIRECTORIES \"made here\")"
    );
    project.write("CMakeLists.txt", lists);
    let run = |program: &Path, line: &str| {
        let mut command = project.command_for(program);
        Said::from(command.args(line.split(' ')).output().unwrap())
    };
    run(cmake.as_ref(), "-S . -B build").expect(0, "");
    let ctest = |line| run(&cmake.as_ref().with_file_name("ctest"), line);
    ctest("--test-dir build -j 2 --output-on-failure")
        .expect(8, "2 tests failed out of 4")
        .expect(8, "expected 1, got 42")
        .expect(8, "tests/cl/a.cl::absent (Skipped)")
        .expect(8, "tests/cl/broken.cl (Failed)");
    assert!(!project.path("journal").exists() && !project.path("junit.xml").exists());

    project.write("tests/cl/broken.cl", moody(&[Good]));
    ctest("--test-dir build -R broken").expect(0, "0 tests failed out of 1");
    project.write("kernlit.toml", "[rnu]");
    ctest("--test-dir build --output-on-failure").expect(8, "unknown key `rnu`");
}

#[test]
fn ctest_asks_for_a_configuration_only_where_it_matters(cmake: CMake, _ninja: Ninja) {
    let project = Project::new();
    let lists = format!(
        "cmake_minimum_required(VERSION 3.19)
         project(app NONE)
         enable_testing()
         include(\"{REPOSITORY}/integrations/Kernlit.cmake\")
         add_test(other true)
         kernlit_discover_tests(PATHS a.cl)
         kernlit_discover_tests(PATHS a.cl PREFIX each: DEFINITIONS MODE=$<CONFIG>)"
    );
    project
        .write("CMakeLists.txt", lists)
        .write("a.cl", moody(&[Good]));
    let cmake = cmake.as_ref().display();
    project
        .shell(&format!("'{cmake}' -B build -G 'Ninja Multi-Config'"))
        .expect(0, "");
    let ctest = |flags| project.shell(&format!("ctest --test-dir build {flags}"));
    ctest("-C Release").expect(0, "0 tests failed out of 3");
    ctest("")
        .expect(8, "1 tests failed out of 3")
        .expect(8, "each:kernlit list (Not Run)");
}

#[test]
fn pytest_has_a_test_for_each_case(pytest: Pytest) {
    let project = with_each_ending();
    let config = project.read("kernlit.toml") + "\n[build]\noptions = '-DSIX=6 -I \"made here\"'";
    project.write("kernlit.toml", config).write(
        "test_kernels.py",
        repository_file("integrations/test_kernels.py"),
    );
    // Python then takes all that is not ASCII for an error, unless it is told the encoding.
    let ascii = [
        ("LC_ALL", "C"),
        ("PYTHONUTF8", "0"),
        ("PYTHONCOERCECLOCALE", "0"),
    ];
    let run = || Said::from(project.command_for(&pytest).envs(ascii).output().unwrap());
    run()
        .expect(1, "2 failed, 1 passed, 1 skipped")
        .expect(1, "expected 1, got 42");
    project.write("kernlit.toml", "[rnu]");
    run().expect(2, "unknown key `rnu`");
}
