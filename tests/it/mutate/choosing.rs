//! Which mutants a run takes: `--ignore`, `--in-diff` and `--shard`.

use super::*;

fn lines_run(mutated: &Mutated) -> BTreeSet<usize> {
    let run = mutated.mutants.iter().filter(|own| own.status != "Ignored");
    run.map(|own| own.line).collect()
}

#[test]
fn files_functions_and_lines_can_be_ignored() {
    let project = with_scale(&[case(3, 1)]);
    for all in ["scale", "sc*e", "src", "./src/scale.cl", "*.cl"] {
        let mutated = mutate(&project, &format!("a.cl --ignore {all}"));
        mutated.said.expect(0, "no mutants, 14 ignored");
    }
    let some = mutate(
        &project,
        "a.cl --ignore scale.cl:1-3 --ignore src/scale.cl:6 --ignore sacle",
    );
    assert_eq!(lines_run(&some), [4, 5].into());
    some.said
        .expect(0, "warning: --ignore sacle leaves out no mutant");
    let none = project.kernlit("mutate a.cl --ignore src --min-score 0");
    none.expect(1, "cannot be met without any mutant");
    project
        .kernlit("mutate --ignore a.cl:5-3")
        .expect(2, "the first comes before the last");
}

#[test]
fn a_diff_gives_the_lines_that_it_has_changed_and_those_beside_one_that_it_has_removed() {
    let project = with_scale(&[case(3, 1)]);
    let earlier = SCALE
        .replace("2 *", "3 *")
        .replace("    y[i]", "    v = v;\n    y[i]");
    project.write("old/src/scale.cl", earlier);
    for context in [0, 3] {
        let diff = project.shell(&format!(
            "diff -U{context} old/src/scale.cl src/scale.cl > d.diff"
        ));
        diff.expect(1, "");
        assert_eq!(
            lines_run(&mutate(&project, "a.cl --in-diff d.diff")),
            [3, 5, 6].into()
        );
    }
    let of_git = "diff --git a/gone.cl b/gone.cl\ndeleted file mode 100644\n--- a/gone.cl\n+++ /dev/null\n\
        @@ -1 +0,0 @@\n-x\ndiff --git a/src/scale.cl b/src/scale.cl\n--- a/src/scale.cl\n+++ b/src/scale.cl\n\
        @@ -4 +4 @@ kernel\n-    if (!clip)\n+    if (clip)\n";
    project.write("d.diff", of_git.replace('\n', "\r\n"));
    assert_eq!(
        lines_run(&mutate(&project, "a.cl --in-diff d.diff")),
        [4].into()
    );

    project.write("src/new.ocl", "kernel void k() {}\n");
    project
        .shell("diff -u /dev/null src/new.ocl > d.diff")
        .expect(1, "");
    let untested = project.kernlit("mutate a.cl --in-diff d.diff");
    untested.expect(
        0,
        "the diff changes src/new.ocl:1, which no test of this run builds",
    );
    let held = "mutate a.cl --in-diff d.diff --min-score 0";
    project.kernlit(held).expect(1, "code that no test builds");
    project
        .kernlit(&format!("{held} --ignore src/new.ocl"))
        .expect(0, "no mutants");

    project.write("d.diff", "");
    project
        .kernlit("mutate a.cl --in-diff d.diff --min-score 100")
        .expect(0, "no mutants");
    for (wrong, words) in [
        (of_git.replace("+4", "+2"), "has another line 2"),
        (of_git.replace("src/", "lib/"), "is not found"),
        (SCALE.into(), "cannot read the diff"),
        (
            format!("{of_git} x\n@@ -6 +6 @@\n-\n+    y[i] = v;\n"),
            "more lines than it says",
        ),
        (of_git.replace("-    if (!clip)\n+", " "), "--word-diff"),
        (format!("\x1b[1m{of_git}"), "--no-color"),
    ] {
        project.write("d.diff", wrong);
        project
            .kernlit("mutate a.cl --in-diff d.diff")
            .expect(2, words);
    }
}

#[test]
fn a_changed_line_that_a_conditional_leaves_out_of_every_program_meets_no_minimum() {
    let guarded = "#ifndef ONCE\n#define ONCE\nint value(void) {\n#ifdef WIDE\nreturn 2;\n#else\n\
        return 1;\n#endif\n}\n#endif\n";
    let source = "#include \"value.h\"\n#include \"value.h\"\n\
        kernel void k(global int *out) { *out = value(); }";
    let test = |options: &str, value: u32| {
        let header = format!(
            "[config]\nbuild_options: -I. {options}\n[test]\narg_out: 0 buffer int[1] {value}"
        );
        test_file(&header, source)
    };
    let project = Project::new();
    project.write("value.h", guarded);
    project.write("a.cl", test("", 1));
    project
        .shell("diff -u /dev/null value.h > d.diff")
        .expect(1, "");
    let held = "mutate . --in-diff d.diff --min-score 100";
    project.kernlit(held).expect(
        1,
        "the diff changes value.h:5, which no test of this run builds",
    );
    project
        .kernlit(&format!("{held} --ignore value.h:5"))
        .expect(0, "100.0%");
    project.write("b.cl", test("-DWIDE", 2));
    project.kernlit(held).expect(0, "100.0%");
}

#[test]
fn a_macro_or_a_raw_string_hides_no_line_that_is_left_out() {
    let host = "const char *one = R\"(\n#ifdef FAST\n#define TWICE(x) \\\n(x << 1)\n#endif\n)\";\n\
        const char *two = R\"(\nkernel void k(global int *out) { *out = 1; }\n)\";\n";
    let project = Project::new();
    project
        .write("k.cpp", host)
        .write("old.cpp", host.replace("<< 1", "<< 3"));
    let case = "[test]\narg_out: 0 buffer int[1] 1".to_owned();
    project.write("a.cl", test_of("k.cpp::one k.cpp::two", &[case]));
    project
        .shell("diff -u old.cpp k.cpp > d.diff")
        .expect(1, "");
    let said = project.kernlit("mutate a.cl --in-diff d.diff --min-score 0 --html m.html");
    said.expect(1, "the diff changes k.cpp:4, which");
    assert_contains(&project.read("m.html"), "the diff changes k.cpp:4");
}

#[test]
fn a_source_that_must_not_build_is_tested_all_the_same() {
    let project = Project::new();
    project.write("src/bad.cl", "kernel void k() { nothing; }\n");
    project.write("a.cl", test_of("src/bad.cl\nexpect_build_fail: true", &[]));
    project
        .shell("diff -u /dev/null src/bad.cl > d.diff; diff -u /dev/null a.cl >> d.diff")
        .expect(1, "");
    project
        .kernlit("mutate a.cl --in-diff d.diff --min-score 100")
        .expect(0, "no mutants");
}

#[test]
fn shards_share_out_the_mutants_and_each_has_all_tests() {
    let project = with_scale(&[case(3, 0)]);
    project.write("b.cl", test_of("src/scale.cl", &[case(5, 1)]));
    let mut seen = Vec::new();
    for shard in 1..=3 {
        let mutated = mutate(&project, &format!("a.cl b.cl --shard {shard}/3"));
        assert_eq!(mutated.statuses(), ["Killed"].into());
        seen.extend(mutated.mutants.into_iter().map(|own| own.pasted));
    }
    assert_eq!((seen.len(), BTreeSet::from_iter(&seen).len()), (14, 14));
}
