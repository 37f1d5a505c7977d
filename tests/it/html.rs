//! The HTML report, in a real browser.

mod controls;
mod page;
mod pictures;
mod visibility;

use crate::support::*;
use kernlit::Status::{Crash, Fail, Pass, Skip};
use kernlit::{Run, Status, TestResult};
use kernlit_reports::Device;
use page::Page;
use serde_json::json;

const NAMES: &str = "all('summary .name').map((it) => it.textContent.split(' on ')[0])";
const OPEN_ROWS: &str = "texts('details[open] > summary .name')";
const PRESSED: &str = "all('[aria-pressed=true]').map((it) => it.value)";
const REPEAT: &str = "kernlit run 'a b.cl' --filter '::<one> & \"two\"$'";

fn result(id: &str, device: &str, status: Status) -> TestResult {
    let mut result = TestResult::default();
    result.id = id.into();
    result.device = device.into();
    result.status = status;
    result
}

/// On its two devices `both` fails, `differs` fails on one, and `warns` passes with a warning.
fn run_on_two_devices() -> Run {
    let mut run = Run::default();
    for (name, differs, skipped) in [("cpu", Pass, Pass), ("gpu #2", Fail, Skip)] {
        let mut device = Device::default();
        device.name = name.into();
        device.platform = "Portable Computing Language".into();
        run.devices.push(device);
        let mut both = result("both", name, Crash);
        both.repeat = REPEAT.into();
        both.message = format!("expected{}", " -1.1754944e-38, not 4294967295;".repeat(9));
        both.detail = both.message.clone();
        let mut warns = result("warns", name, Pass);
        warns.add_warning("unused-input", "nothing reads `in` [unused-input]".into());
        run.results.extend([
            both,
            result("differs & 100% #1", name, differs),
            result("skipped", name, skipped),
            warns,
        ]);
    }
    run
}

fn show(browser: &Chromium, project: &Project, run: &Run) -> Page {
    project.write("report.html", kernlit_reports::html::render(run).unwrap());
    Page::open(browser, project)
}

/// A report of a wrong blur, a sweep that fails at 7 but not at 4, and a pass with an odd name.
fn report_of_kernels(project: &Project) {
    let recipe = |name: &str| repository_file(&format!("tests/cl/cookbook/{name}.cl"));
    let named = "[test]\nname: </script><img src=x><!--";
    let sum = recipe("reduction").replace("sweep", "sweep 4 7");
    project
        .write("a.cl", moody(&[Mood::Good]).replace("[test]", named))
        .write("blur.cl", recipe("blur").replace("CLAMP_TO_EDGE", "CLAMP"))
        .write("sum.cl", sum.replace("(live + 1) / 2", "live / 2"))
        .reported("run . --html report.html --exclude any.number");
}

#[test]
fn failures_come_first_with_their_maps_pictures_and_strips_and_names_stay_text(browser: Chromium) {
    let project = Project::new();
    report_of_kernels(&project);
    let mut page = Page::open(&browser, &project);
    page.expect("texts('summary')[0].slice(0, 11)", "failblur.cl")
        .expect(
            "['details', 'figure', '.map', 'img'].map(count)",
            [4, 5, 2, 0],
        );
    page.press("By device").expect("count('#view tbody tr')", 4);
    page.press("Sweeps")
        .expect("['.strip button', '.strip .wrong'].map(count)", [2, 1]);
    page.press("Slowest").press("2 fail");
    page.expect("count('details')", 2);
    page.press("2 fail").type_keys("/<img");
    page.expect("count('details')", 1);
}

#[test]
fn the_sizes_of_a_sweep_share_one_dialog_which_the_address_keeps(browser: Chromium) {
    let project = Project::new();
    report_of_kernels(&project);
    let dialogs = "texts('dialog[open] [aria-current=true]')";
    let mut page = Page::open(&browser, &project);
    page.press("Sweeps").press("✗ 7").expect(dialogs, ["✗ 7"]);
    page.click("dialog button", "✓ 4").expect(dialogs, ["✓ 4"]);
    page.expect("document.activeElement.textContent", "✓ 4");
    page.reload().expect(dialogs, ["✓ 4"]);
    page.press("Close").expect("location.hash", "#view=sweeps");
    page.back().expect(dialogs, ["✓ 4"]);
    page.back().expect("count('dialog[open]')", 0);
    page.expect(PRESSED, ["sweeps"]);
}

#[test]
fn a_link_a_reload_and_back_all_show_the_same_filters_and_open_result(browser: Chromium) {
    let project = Project::new();
    let mut page = show(&browser, &project, &run_on_two_devices());
    page.press("Slowest").press("4 pass").type_keys("/100%");
    page.click("summary", "differs");
    let is_as_left = |page: &mut Page| {
        page.expect(NAMES, ["differs & 100% #1"])
            .expect("count('details[open] .body')", 1)
            .expect(PRESSED, ["pass", "slowest"])
            .expect("all('#search')[0].value", "100%");
    };
    is_as_left(&mut page);
    is_as_left(page.reload());
    is_as_left(page.leave().back());
    page.back().expect(OPEN_ROWS, json!([]));
    page.back().expect("count('details')", 4);
    page.expect("all('#search')[0].value", "");
    page.back().expect(PRESSED, ["slowest"]);
    page.expect("count('details')", 8);

    page.press("4 pass").type_keys("/100%");
    let link = page.click("summary", "differs").get("location.hash");
    is_as_left(page.follow(link.as_str().unwrap()));
    page.follow("#device=gpu+%232")
        .expect("count('details')", 4);
    page.expect("all('#device')[0].value", "gpu #2");
}

#[test]
fn a_link_from_another_report_applies_no_filter_that_the_controls_lack(browser: Chromium) {
    let project = Project::new();
    show(&browser, &project, &run_on_two_devices())
        .follow("#view=constructor&status=flaky&device=npu&only=%&open=gone")
        .says("The result that this link names is not in this report.")
        .expect(PRESSED, ["results"])
        .expect("count('details')", 8);
}

#[test]
fn disagreements_come_first_and_they_and_warnings_have_a_count_and_a_filter(browser: Chromium) {
    let (project, differs) = (Project::new(), "differs & 100% #1");
    let mut page = show(&browser, &project, &run_on_two_devices());
    page.says("The devices disagree on 1 test.")
        .expect(&format!("{NAMES}.slice(0, 2)"), [differs, "both"]);
    page.press("1 disagreement").expect(NAMES, [differs; 2]);
    page.press("1 disagreement").press("2 with warnings");
    page.expect(NAMES, ["warns"; 2]).says("1 warning");
    let warning = ["unused-input nothing reads `in`"];
    page.click("summary", "warns");
    page.expect("texts('.body p')", warning);
    page.press("Warnings").expect("texts('.entry p')", warning);
    let tests = "texts('#view tbody th').map((text) => text.replace('devices disagree', ''))";
    page.press("Compare them").expect(tests, [differs]);
    page.press("1 disagreement")
        .expect(tests, [differs, "both", "skipped", "warns"]);
}

#[test]
fn the_page_gives_the_notices_that_the_terminal_gives(browser: Chromium) {
    let (project, mut run) = (Project::new(), run_on_two_devices());
    run.results.retain(|result| result.status == Skip);
    run.results[0].rounded_up = true;
    run.not_tests = 2;
    run.not_run = 3;
    run.warnings.push("a <b>list</b> matches nothing".into());
    let summary = kernlit_reports::terminal::summary(&run);
    let mut page = show(&browser, &project, &run);
    let labels = ["error:", "warning:", "warning:", "note:", "note:"];
    page.expect("texts('#notices b')", labels);
    let notices = page.get("texts('#notices li > span')");
    for notice in notices.as_array().unwrap() {
        assert_contains(&summary, notice.as_str().unwrap());
    }
}

#[test]
fn a_run_that_stopped_before_any_result_is_red_and_has_no_empty_controls(browser: Chromium) {
    let (project, mut run) = (Project::new(), Run::default());
    run.not_run = 1;
    let visible = "all('button, input, table').filter((it) => it.checkVisibility()).length";
    show(&browser, &project, &run)
        .expect("document.title", "kernlit: unfinished, with no results")
        .expect("['#verdict.fail', '#bar .missing'].map(count)", [1, 1])
        .says("error: the run stopped early")
        .expect(visible, 1);
}

#[test]
fn a_result_with_an_excerpt_of_a_build_log_leads_to_the_whole_log(browser: Chromium) {
    let (project, mut run) = (Project::new(), Run::default());
    for (id, detail) in [("first", "line 1\nline 2"), ("second", "line 1")] {
        let mut result = result(id, "", Fail);
        result.whole_file = true;
        result.message = "the build failed; ".repeat(20) + detail;
        result.detail = detail.into();
        run.results.push(result);
    }
    show(&browser, &project, &run)
        .expect("texts('.strip button')", ["first"])
        .press("first")
        .expect("texts('dialog h3 + pre')", ["line 1\nline 2"]);
}

#[test]
fn the_repeat_command_is_copied_exactly_even_without_a_secure_connection(browser: Chromium) {
    let project = Project::new();
    let mut page = show(&browser, &project, &run_on_two_devices());
    let copied = "navigator.clipboard.readText()";
    page.click("h3 button", "Copy")
        .says("Copied.")
        .expect(copied, REPEAT);
    page.reload().get("navigator.clipboard.writeText('other')");
    page.get("navigator.clipboard.writeText = undefined");
    page.click("h3 button", "Copy")
        .says("Copied.")
        .expect(copied, REPEAT);
}

#[test]
fn at_a_phone_s_width_lines_wrap_and_numbers_stay_whole(browser: Chromium) {
    let (project, mut run) = (Project::new(), run_on_two_devices());
    let many = (0..1200).map(|number| result(&format!("n{number}"), "cpu", Pass));
    run.results.extend(many);
    let wide = "-1.1754944e-38 4294967295 ".repeat(9);
    run.warnings
        .push(format!("{wide}\n{wide}\n{:15}^^^^^^^^^^", ""));
    // All numbers on the page that lie on two lines.
    let broken = r"
        const found = [];
        const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
        for (let node; (node = nodes.nextNode()); ) {
            if (!node.parentElement.checkVisibility()) continue;
            for (const { 0: text, index } of node.data.matchAll(/-?\d[\d.,e-]*/g)) {
                const range = new Range();
                range.setStart(node, index);
                range.setEnd(node, index + text.length);
                if (range.getClientRects().length > 1) found.push(text);
            }
        }
        found";
    let overflows = "all('html, pre').some((node) => node.scrollWidth > node.clientWidth)";
    let mut page = show(&browser, &project, &run);
    page.resize(320)
        .expect("texts('#notices pre mark')", ["4294967295"]);
    for view in ["Results", "By device", "Warnings"] {
        page.press(view).expect(broken, json!([]));
        page.expect(overflows, false);
    }
}

#[test]
fn a_hundred_thousand_results_are_drawn_a_page_at_a_time(browser: Chromium) {
    let (project, mut run) = (Project::new(), Run::default());
    let passes = (0..100_000).map(|number| result(&format!("n{number}"), "", Pass));
    run.results.extend(passes);
    run.results[99_999].status = Crash;
    let mut page = show(&browser, &project, &run);
    page.expect(OPEN_ROWS, ["n99999"]);
    page.expect("count('details')", 200);
    page.press("Show more").expect("count('details')", 400);
    page.type_keys("/n4242").expect("count('details')", 11);
    page.follow("#open=n77777");
    page.expect("texts('dialog[open] .name')", ["n77777"]);
}

#[test]
fn coverage_marks_the_source_which_stays_text(browser: Chromium) {
    let project = Project::new();
    let source = "kernel void k(global int *out) { // </td><img src=x>\n\
                  *out = 1;\nif (*out<0)\n*out = 0;\n}";
    let flags = "--html report.html --min-coverage 100";
    project.run("[test]\narg_out: 0 buffer int[1] 1", source, flags);
    let partly = "71if (*out<0)the condition of `if` was never true";
    Page::open(&browser, &project)
        .says("too little coverage, with 1 result")
        .click("summary", "Coverage: 75% of 4 lines, 50% of 2 branches")
        .click("#coverage .source summary", "a.cl")
        .says("</td><img src=x>")
        .expect("texts('.source .doubt')", json!([partly]))
        .expect("texts('.source .bad')", json!(["80*out = 0;"]));
}
