//! Unusual calls, text, values and loaders.

use super::{passing, record, with_application};
use crate::support::*;

#[test]
fn a_link_s_callback_a_refused_build_and_a_task_are_recorded(headers: Headers, intel: Intel) {
    for project in [Project::new(), Project::on(&[&intel])] {
        let project = with_application(project, &headers);
        let said = record(&project, "", "link_callback refused_build task");
        assert_contains(&said, "recorded 3 of 3 launches");
        assert_eq!(passing(&project).len(), 3);
    }
}

#[test]
fn names_and_options_that_mean_something_in_a_header_stay_text(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", "awkward_text");
    assert_contains(&project.read("t/null.cl"), "arg_out: größe buffer");
    assert_eq!(passing(&project), ["null, launch 1"]);
}

#[test]
fn an_included_file_is_copied_however_the_directive_is_written(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    project
        .write("headers/first.h", "\u{feff}#include \"a.h\"\n")
        .write("headers/a.h", "#inc\\\r\nlude \\\r\n \"b.h\"\r\n")
        .write("headers/b.h", "/* a\n */ # /**/ include /**/ \"c.h\"")
        .write("headers/c.h", b"// gr\xf6\xdfe\r#include \"own/d.h\"\r")
        .write("headers/own/d.h", "%:include <e.h>\n/*\n#include ANY\n*/")
        .write("headers/own/e.h", "#error brackets do not search here")
        .write("other/e.h", "#define STEP 2");
    record(&project, "", "nested_headers");
    project.shell("rm -r headers other").expect(0, "");
    assert_eq!(passing(&project).len(), 1);
    assert!(!project.read("t/count_up.cl").contains("not copied"));
}

#[test]
fn a_file_that_an_option_includes_or_a_condition_finds_is_copied(
    headers: Headers,
    rusticl: Rusticl,
) {
    // PoCL and Intel's runtime refuse `-include`.
    let project = with_application(Project::on(&[&rusticl]), &headers);
    project
        .write("headers/forced.h", "#define WIDE 7\n")
        .write("headers/wide.h", "");
    record(&project, "", "implied_headers");
    project.shell("rm -r headers").expect(0, "");
    assert_eq!(passing(&project).len(), 1);
    assert!(!project.read("t/count_up.cl").contains("not copied"));
    project.shell("find t -name wide.h -delete").expect(0, "");
    project.kernlit("run t").expect(1, "elements differ");
}

#[test]
fn a_tolerance_keeps_close_values_and_whole_numbers_apart(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", "close_values");
    assert_eq!(passing(&project).len(), 1);
    let source = project.read("t/sources/warm.clc");
    for (right, wrong) in [("293.15f + 0.002f * i", "293.157f"), ("20000", "20001")] {
        assert_contains(&source, right);
        project.write("t/sources/warm.clc", source.replace(right, wrong));
        project.kernlit("run t").expect(1, "elements differ");
    }
}

#[test]
fn a_loader_may_start_the_layer_with_properties(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    project
        .shell("cc loader.c -l:libOpenCL.so.1 -ldl -o loader")
        .expect(0, "");
    let said = project.shell("env -u OPENCL_LAYERS kernlit record -o t ./loader");
    said.expect(0, "recorded 1 of 1 launch");
    assert_contains(&project.read("t/seven.cl"), "arg_out: out buffer int[1] 7");
}

#[test]
fn finishing_on_another_driver_keeps_the_recording_and_its_exact(
    headers: Headers,
    rusticl: Rusticl,
) {
    let project = with_application(Project::new(), &headers);
    project.write("t/sources", "in the way");
    project
        .kernlit("record --exact -o t ./app doubles close_values")
        .expect(3, "is kept");
    project
        .shell("rm -r t/sources t/.kernlit-recording/drafts")
        .expect(0, "");

    // This driver has no doubles.
    let other = Project::on(&[&rusticl]);
    let finish = format!("record --finish -o {}", project.path("t").display());
    other.kernlit(&finish).expect(0, "the recording is kept");
    assert_eq!(project.read("t/.kernlit-recording/.gitignore"), "*\n");

    project
        .kernlit(&finish)
        .expect(0, "recorded 2 of 2 launches");
    assert!(!project.path("t/.kernlit-recording").exists());
    assert!(!project.read("t/warm.cl").contains("tolerance"));
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn a_bug_that_only_another_driver_has_seen_keeps_the_recording(headers: Headers, intel: Intel) {
    let project = with_application(Project::new(), &headers);
    project.write("t/sources", "in the way");
    project
        .kernlit("record -o t ./app buggy")
        .expect(3, "is kept");
    project
        .shell("rm -r t/sources t/.kernlit-recording/drafts")
        .expect(0, "");
    let finish = format!("record --finish -o {}", project.path("t").display());
    let said = Project::on(&[&intel]).kernlit(&finish);
    said.expect(0, "found a bug")
        .expect(0, "the recording is kept");
}
