//! The HTML report, in a real browser.

use crate::support::*;
use kernlit::{Run, Status, TestResult};

/// Opens the page with `script` added, and gives what the script returns.
fn in_browser(browser: &Chromium, project: &Project, script: &str) -> String {
    let probe = format!(
        "<script>document.documentElement.textContent = (() => {{ {script} }})();</script></body>"
    );
    project.write(
        "probe.html",
        project.read("report.html").replace("</body>", &probe),
    );
    let mut command = project.command_for(browser);
    command.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--dump-dom",
    ]);
    let output = command
        .arg(format!(
            "--user-data-dir={}",
            project.aside("browser").display()
        ))
        .arg(project.path("probe.html"))
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

const HELPERS: &str = "const count = (selector) => document.querySelectorAll(selector).length;
    const press = (text) => [...document.querySelectorAll('button')].find((it) => \
    it.textContent.endsWith(text)).click();
    const search = (text) => {
        document.body.dispatchEvent(new KeyboardEvent('keydown', { key: '/', bubbles: true }));
        document.activeElement.value = text;
        document.activeElement.dispatchEvent(new Event('input', { bubbles: true }));
    };";

#[test]
fn failures_come_first_with_their_maps_pictures_and_strips_and_names_stay_text(browser: Chromium) {
    let project = Project::new();
    let recipe = |name: &str| {
        std::fs::read_to_string(format!("{REPOSITORY}/tests/cl/cookbook/{name}.cl")).unwrap()
    };
    project.write(
        "a.cl",
        moody(&[Mood::Good]).replace("[test]", "[test]\nname: </script><img src=x><!--"),
    );
    project.write("blur.cl", recipe("blur").replace("CLAMP_TO_EDGE", "CLAMP"));
    project.write(
        "sum.cl",
        recipe("reduction")
            .replace("sweep", "sweep 4 7")
            .replace("(live + 1) / 2", "live / 2"),
    );
    project.reported("run . --html report.html");
    let script = "const seen = [document.querySelector('summary').textContent.slice(0, 11), \
        count('details'), count('canvas'), count('.map'), count('img')];
        press('By device'); seen.push(count('#view tbody tr'));
        press('Sweeps'); seen.push(count('.strip button'), count('.strip .wrong'));
        press('Slowest'); press('2 fail'); seen.push(count('details'));
        press('2 fail'); search('<img'); seen.push(count('details'));
        return seen.join(' ');";
    let page = in_browser(&browser, &project, &format!("{HELPERS}{script}"));
    assert!(page.contains(">failblur.cl 4 3 2 0 4 2 1 2 1<"), "{page}");
}

#[test]
fn a_hundred_thousand_results_are_drawn_a_page_at_a_time(browser: Chromium) {
    let (project, mut run) = (Project::new(), Run::default());
    run.results.extend((0..100_000).map(|number| {
        let mut result = TestResult::default();
        (result.id, result.status) = (
            format!("a.cl::n{number}"),
            if number == 99_999 {
                Status::Crash
            } else {
                Status::Pass
            },
        );
        result
    }));
    project.write("report.html", kernlit_reports::html::render(&run).unwrap());
    let script = "const seen = [document.querySelector('summary').textContent.slice(0, 17), \
         count('details')];
        press('Show more'); seen.push(count('details'));
        search('n4242'); seen.push(count('details'));
        return seen.join(' ');";
    let page = in_browser(&browser, &project, &format!("{HELPERS}{script}"));
    assert!(page.contains(">crasha.cl::n99999 200 400 11<"), "{page}");
}
