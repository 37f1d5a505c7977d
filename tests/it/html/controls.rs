//! The controls that copy and filter, and what a reload keeps.

use super::page::Page;
use super::{NAMES, OPEN_ROWS, PRESSED, result, run_on_two_devices, show};
use crate::support::*;
use kernlit::Run;
use kernlit::Status::{Error, Fail};

const COPIED: &str = "navigator.clipboard.readText()";

/// Each failure is about as high as the screen when it is open.
fn tall_failures(names: std::ops::Range<u32>) -> Run {
    let mut run = Run::default();
    for name in names {
        let mut failure = result(&format!("t{name}"), "", Fail);
        failure.detail = "line\n".repeat(30);
        run.results.push(failure);
    }
    run
}

/// A script that gives how far the row of `name` is from the top of the screen.
fn top_of(name: &str) -> String {
    format!(
        "const row = all('.name').find((node) => node.innerText === '{name}').parentElement;
        Math.round(row.getBoundingClientRect().top) | 0"
    )
}

#[test]
fn a_reload_keeps_the_open_rows_and_the_place_even_if_the_report_has_changed(browser: Chromium) {
    let project = Project::new();
    let mut page = show(&browser, &project, &tall_failures(10..300));
    page.click("summary", "t11").press("Show more");
    for name in ["t14", "t15", "t250", "t251"] {
        page.click("summary", name);
    }
    page.get("scrollBy(0, -300)");
    let (top, open) = (page.get(&top_of("t250")), page.get(OPEN_ROWS));
    page.reload().expect(OPEN_ROWS, open);
    page.expect(&top_of("t250"), top.clone());

    let fewer = kernlit_reports::html::render(&tall_failures(20..300)).unwrap();
    project.write("report.html", fewer);
    page.reload().expect(&top_of("t250"), top);
}

#[test]
fn a_failure_that_starts_open_has_a_link_that_leads_to_it(browser: Chromium) {
    let project = Project::new();
    let mut page = show(&browser, &project, &tall_failures(10..50));
    page.press("40 fail");
    page.click("details:nth-child(3) button", "Copy link");
    let link = page.says("Copied.").get(COPIED);
    let file = project.path("report.html");
    assert_eq!(link, format!("file://{}#open=t12", file.display()));
    page.follow("#open=t12").expect(&top_of("t12"), 0);
}

#[test]
fn a_shrunk_test_and_the_command_of_an_error_can_be_copied(browser: Chromium) {
    let project = Project::new();
    let header = "[test]\nvary: n = 1 to 20\narg_out: out buffer int[n] repeat 1\n\
        global_size: (n)\nlocal_size: NULL";
    let source = "kernel void k(global int *out) { int i = get_global_id(0); out[i] = i < 9; }";
    let mut run = project.run(header, source, "").run;
    let test = run.results[0].trials.clone().unwrap().failing_test;
    assert_contains(&test, "[test]");
    let mut error = result("b.cl", &run.devices[0].name, Error);
    error.repeat = "kernlit run b.cl".into();
    run.results.push(error);

    let mut page = show(&browser, &project, &run);
    page.click("h3 button", "Copy");
    page.expect(COPIED, "kernlit run b.cl");
    page.click("details:nth-child(2) h3 button", "Copy");
    page.expect(COPIED, test);
    page.expect(
        "texts('pre').filter((text) => text.includes('[test]\\n')).length",
        1,
    );
}

#[test]
fn counts_follow_the_other_filters_and_one_button_clears_them_all(browser: Chromium) {
    let project = Project::new();
    let counts = "texts('#toggles button').join(', ')";
    let all = "1 disagreement, 2 crash, 1 fail, 1 skip, 4 pass, 2 with warnings";
    let mut page = show(&browser, &project, &run_on_two_devices());
    page.expect(counts, all).follow("#device=cpu&view=slowest");
    let on_cpu = "1 disagreement, 1 crash, 0 fail, 0 skip, 3 pass, 1 with warnings";
    page.expect(counts, on_cpu).press("1 crash");
    let crashed = "0 disagreements, 1 crash, 0 fail, 0 skip, 3 pass, 0 with warnings";
    page.expect(counts, crashed).press("with warnings");
    page.type_keys("/warns");
    let narrow = "0 disagreements, 0 crash, 0 fail, 0 skip, 1 pass, 0 with warnings";
    page.expect(counts, narrow).press("Clear filters");
    page.expect(counts, all).expect(PRESSED, ["slowest"]);
    page.expect("location.hash", "#view=slowest");
}

#[test]
fn search_finds_the_place_of_a_result_and_the_places_in_its_detail(browser: Chromium) {
    let (project, mut run) = (Project::new(), tall_failures(0..3));
    for (result, line) in run.results.iter_mut().zip([7, 12, 30]) {
        (result.file, result.line) = ("tests/a.cl".into(), line);
    }
    run.results[2].detail = "work-item 0 reads at src/sum.h:41:".into();
    let mut page = show(&browser, &project, &run);
    page.type_keys("/a.cl:12").expect(NAMES, ["t1"]);
    page.press("Clear filters").type_keys("/sum.h:41");
    page.expect(NAMES, ["t2"]);
}

#[test]
fn the_theme_survives_a_reload(browser: Chromium) {
    let project = Project::new();
    let background = "getComputedStyle(document.body).backgroundColor";
    let mut page = show(&browser, &project, &tall_failures(0..1));
    let first = page.get(background);
    let other = page.press("Light or dark").get(background);
    assert_ne!(first, other);
    page.reload().expect(background, other);
    page.press("Light or dark").reload();
    page.expect(background, first);
}

#[test]
fn devices_that_fail_with_different_values_disagree(
    browser: Chromium,
    pocl: Pocl,
    rusticl: Rusticl,
) {
    let project = Project::on(&[&pocl, &rusticl]);
    // The devices differ only in a value that is neither among the first nor the worst.
    let source = "#ifdef cl_khr_fp64\n#define OWN 2\n#else\n#define OWN 3\n#endif\n\
        kernel void alike(global int *out) { out[get_global_id(0)] = 9; }\n\
        kernel void unlike(global int *out) { \
            int i = get_global_id(0); out[i] = i < 15 ? 9 : OWN; }";
    let header = "[config]\nglobal_size: 16\n\
        [test]\nname: alike\nkernel_name: alike\narg_out: out buffer int[16] repeat 1\n\
        [test]\nname: unlike\nkernel_name: unlike\narg_out: out buffer int[16] repeat 1\n\
        [test]\nname: checked\nkernel_name: unlike\narg_out: out buffer int[16]\n\
        check: final(out)[15] == 1";
    let ran = project.run(header, source, "--all-devices --html report.html");
    assert_eq!(ran.statuses(), [Fail; 6], "{}", ran.text);
    assert_contains(&ran.text, "disagree on 2 tests:\n    a.cl::checked\n");
    assert_contains(
        &ran.text,
        "they fail with different values\n    a.cl::unlike\n",
    );
    Page::open(&browser, &project)
        .press("2 disagreements")
        .expect(NAMES, ["a.cl::unlike", "a.cl::checked"].repeat(2))
        .says("devices give different values");
}
