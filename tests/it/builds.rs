//! What is expected of the compiler.

use crate::support::*;
use kernlit::Status::*;

#[test]
fn builds_are_judged_both_ways() {
    let (project, broken) = (
        Project::new(),
        "kernel void k(global int *a) { a[a[0]]>absent; }",
    );
    project
        .run("[test]\n[test]", broken, "")
        .expect(&[(Fail, "a.cl:5:40: use of undeclared identifier 'absent'"); 2]);
    project
        .run(
            "[config]\nexpect_build_fail: true\nexpect_build_log: absent",
            broken,
            "",
        )
        .expect(&[(Pass, "")]);
    project
        .run(
            "[config]\nexpect_build_fail: true\nexpect_build_log: other",
            broken,
            "",
        )
        .expect(&[(Fail, "does not match `other`")]);
    project
        .run("[config]\nexpect_build_fail: true", STORE, "")
        .expect(&[(Fail, "the build succeeded")]);
    project.write(
        "b.program_test",
        "[config]\nexpect_build_fail: true\nprogram_source_file: gone.cl",
    );
    project
        .reported("run b.program_test")
        .expect(&[(Error, "gone.cl: No such file")]);
}

#[test]
fn builds_that_count_warnings_differently_never_share_a_worker() {
    let (project, source) = (Project::new(), "#warning careful\nkernel void k() {}");
    project.write("a.cl", test_file("[config]\nbuild_options: -w", source));
    project.write(
        "b.cl",
        test_file(
            "[config]\nbuild_options: -Werror\nexpect_build_fail: true",
            source,
        ),
    );
    project.write(
        "c.cl",
        test_file("[config]\nexpect_build_log: careful", source),
    );
    project.write("d.cl", test_file("[config]", source));
    assert!(
        project
            .reported("run . -j 1 --timings")
            .expect(&[(Pass, ""); 4])
            .text
            .contains("4 workers,")
    );
}
