//! Images that are made from buffers, and the flags of buffers.

use super::{passing, record, with_application};
use crate::support::*;
use kernlit::Status::*;

#[test]
fn an_image_of_a_buffer_keeps_its_data_and_shares_it(headers: Headers, intel: Intel) {
    for project in [Project::new(), Project::on(&[&intel])] {
        let project = with_application(project, &headers);
        record(&project, "", "buffer_images hidden_image");
        let text = project.read("t/fetch.cl");
        assert_contains(&text, "in image rgba32i 256 file");
        assert_contains(&text, "in @shared_1 image rgba32i 256\n");
        assert_contains(&text, "out @shared_1[512:520]");
        assert_contains(&text, "in image rgba32i 4 1 4 7 10 ");
        assert_eq!(passing(&project).len(), 3);
    }
}

#[test]
fn what_is_unset_in_a_buffer_is_unset_in_its_image(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let said = project.kernlit("record -o t -- ./app past_set_image");
    said.expect(0, "a part of `in` that the application never set");
    project.reported("run t").expect(&[(Fail, "out[128]")]);
}

#[test]
fn a_2d_image_needs_its_pitch_only_beside_its_buffer(headers: Headers, intel: Intel) {
    let project = with_application(Project::on(&[&intel]), &headers);
    record(&project, "", "pitched_images");
    let text = project.read("t/column.cl");
    assert_contains(&text, "in image rgba32i 2x4 ");
    assert_contains(&text, "in @shared_1 image rgba32i 2x4 pitch 64\n");
    assert_contains(&text, "arg_out: out @shared_1 image rgba32i 2x4 pitch 64 ");
    assert_eq!(passing(&project).len(), 3);
    project.kernlit("run t --sanitize").expect(0, "3 pass");
}

#[test]
fn flags_are_written_down(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    record(&project, "", "kept_flags");
    let text = project.read("t/move.cl");
    assert_eq!(text.matches("arg_in:  from read_only buffer").count(), 2);
    assert_eq!(text.matches("arg_out: to write_only buffer").count(), 2);
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn a_kernel_that_breaks_a_flag_gets_a_test_that_fails_until_that_is_accepted(headers: Headers) {
    let project = with_application(Project::new(), &headers);
    let said = record(&project, "", "broken_flags");
    assert_contains(&said, "add `allow: flags(to)`");
    assert_contains(&said, "add `allow: flags(from)`");
    let ran = project.reported("run t");
    ran.expect(&[(Fail, "CL_MEM_WRITE_ONLY"), (Fail, "CL_MEM_READ_ONLY")]);
    let text = project.read("t/accumulate.cl");
    let accepting = text.replace("[config]", "[config]\nallow: flags(from, to)");
    project.write("t/accumulate.cl", accepting);
    assert_eq!(passing(&project).len(), 2);
}

#[test]
fn a_stored_spool_with_flags_and_an_image_of_a_buffer_opens() {
    let project = Project::new();
    let sample = format!("{REPOSITORY}/tests/fixtures/recording-v3");
    let script = format!("mkdir t && cp -r '{sample}' t/.kernlit-recording");
    project.shell(&script).expect(0, "");
    let said = project.kernlit("record --finish -o t");
    said.expect(0, "recorded 4 of 4 launches");
    let text = project.read("t/fetch.cl");
    assert_contains(&text, "in @shared_1 image rgba32i 256\n");
    assert_contains(&text, "to write_only buffer");
    assert_eq!(passing(&project).len(), 4);
}
