//! `-D`, `-I` and `[build]`.

use crate::support::*;
use kernlit::Status::*;

fn expecting(value: &str, config: &str) -> String {
    let header = format!("[config]\n{config}\n[test]\narg_out: 0 buffer int[1] {value}");
    let source = "#include \"seven.h\"\nkernel void k(global int *out) { *out = SIX * SEVEN; }";
    test_file(&header, source)
}

#[test]
fn flags_reach_the_compiler_and_the_command_that_repeats_a_failure() {
    let project = Project::new();
    project
        .write("a.cl", expecting("42", ""))
        .write("it's made/seven.h", "#define SEVEN 7");
    let run =
        |six: &str| project.shell(&format!("kernlit run a.cl -D 'SIX={six}' -I \"it's made\""));
    run("(unsigned/**/int)6").expect(0, "run with '-DSIX=(unsigned/**/int)6', ");
    let failed = run("5");
    let (_, repeat) = failed
        .expect(1, "got 35")
        .text
        .split_once("to repeat: ")
        .unwrap();
    project
        .shell(repeat.lines().next().unwrap())
        .expect(1, "got 35");
    run("6 -w").expect(2, "write /**/ in place of each");
    project
        .kernlit("run a.cl -D=6")
        .expect(2, "NAME or NAME=VALUE");
}

#[test]
fn the_file_s_folders_count_from_the_file_and_a_test_has_the_last_word() {
    let project = Project::new();
    project
        .write(
            "kernlit.toml",
            "[build]\noptions = \"\"\"\n-DSIX=6\n-I 'my made'\n\"\"\"",
        )
        .write("my made/seven.h", "#define SEVEN 7")
        .write("tests/cl/a.cl", expecting("42", ""))
        .write("tests/cl/b.cl", expecting("7", "build_options: -DSIX=1"));
    let said = project.shell("cd tests/cl && kernlit run");
    said.expect(0, "(from kernlit.toml)").expect(0, "2 pass");
    project
        .reported("run -DSIX=2")
        .expect(&[(Fail, "got 14"), (Pass, "")]);
}

#[test]
fn a_stored_result_counts_only_under_the_same_options_and_included_files() {
    let project = Project::new();
    project.write("a.cl", expecting("42", ""));
    for (folder, value) in [("one", 7), ("copy", 7), ("two", 8)] {
        project.write(
            &format!("{folder}/seven.h"),
            format!("#define SEVEN {value}"),
        );
    }
    for (flags, code, words) in [
        ("-DSIX=6 -Icopy", 0, "1 of 1 result came from the journal"),
        ("-DSIX=5 -Ione", 1, "got 35"),
        ("-DSIX=6 -Itwo", 1, "got 48"),
    ] {
        project
            .kernlit("run a.cl --journal j -DSIX=6 -Ione")
            .expect(0, "");
        let resumed = project.kernlit(&format!("run a.cl --journal j --resume {flags}"));
        resumed.expect(code, words);
    }
}
