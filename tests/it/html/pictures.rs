//! The pictures of wrong images, from a real kernel to the dots on a canvas.

use super::page::Page;
use crate::support::*;
use serde_json::{Value, json};

const FORMAT: &str = "image_channel_order RGBA image_channel_data_type FLOAT";

/// Each kernel has planted bugs, which are in force unless `RIGHT` is defined.
const KERNELS: &str = "
#ifdef RIGHT
#define BUG(condition) false
#else
#define BUG(condition) (condition)
#endif
kernel void kinds(write_only image2d_t out) {
    int x = get_global_id(0);
    float4 value = 1;
    if (BUG(x == 0)) value.xyz = 5;
    if (BUG(x == 1)) value.y = NAN;
    if (BUG(x == 2)) value.w = 0;
    if (!BUG(x == 3)) write_imagef(out, (int2)(x, 0), value);
}
kernel void sparse(write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, (float4)(BUG(at.x % 8 == 0 && at.y % 8 == 0) ? 0 : 1));
}
kernel void tail(write_only image2d_t out) {
    int x = get_global_id(0);
    write_imagef(out, (int2)(x, 0), (float4)((float3)(BUG(x > 990) ? 0 : 1), 1));
}
kernel void layered(write_only image2d_array_t out) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(out, at, (float4)(BUG(at.z == 1) ? 2 : 1));
}";

/// Checks that the corrected kernel passes, and opens the report of the one with the bugs.
fn report_of(browser: &Chromium, project: &Project, case: &str) -> Page {
    let header = format!("[test]\nlocal_size: NULL\n{case} {FORMAT}");
    let corrected = project.run(&header, &format!("#define RIGHT{KERNELS}"), "");
    assert_eq!(corrected.statuses(), [kernlit::Status::Pass]);
    project.run(&header, KERNELS, "--html report.html");
    Page::open(browser, project)
}

#[test]
fn each_kind_of_wrong_pixel_looks_different_and_is_in_the_legend(browser: Chromium) {
    let project = Project::new();
    let values = "1 1 1 1  1 1 1 1  1 1 1 1  1 1 1 1  _ _ _ _  1 1 1 1  1 1 1 1  1 1 1 1";
    let case = format!(
        "kernel_name: kinds\nglobal_size: 8 1\n\
        arg_out: out image float4 {values} image_type 2d image_width 8 image_height 1"
    );
    let mut page = report_of(&browser, &project, &case);
    // Each pixel is a square of 32 dots. Two dots four apart tell a pattern from a colour.
    let looks = |name: &str| {
        format!(
            "[0, 1, 2, 3, 4, 5].map((x) => [0, 4].map((dx) => dot('{name}', x * 32 + dx, 0)))
            .map(([a, b]) => String(a) === String(b) ? a.slice(0, 3).join() : 'pattern').join(' ')"
        )
    };
    let expected = "0,0,0 0,0,0 0,0,0 0,0,0 pattern 0,0,0";
    let actual = "255,255,255 pattern 0,0,0 pattern pattern 0,0,0";
    let difference = "255,48,48 255,0,255 255,48,48 60,150,255 pattern 0,0,0";
    page.expect(&looks("expected"), expected)
        .expect(&looks("actual"), actual)
        .expect(&looks("difference"), difference)
        .expect("dot('expected alpha', 64, 0)[0]", 255)
        .expect("dot('actual alpha', 64, 0)[0]", 0)
        .says("from 1 (black) to 5 (brightest)")
        .expect(
            "texts('.group:first-child .legend li')",
            json!(["not compared (_)", "never written", "NaN"]),
        )
        .expect("document.body.innerText.includes('scaled')", false);
}

#[test]
fn a_large_image_says_that_it_is_scaled_and_looks_only_slightly_wrong(browser: Chromium) {
    let project = Project::new();
    let case = "kernel_name: sparse\nglobal_size: 1024 64\n\
        arg_out: out image float4 repeat 1 1 1 1 image_type 2d image_width 1024 image_height 64";
    let mut page = report_of(&browser, &project, case);
    page.says("1,024 of 65,536 pixels are wrong (1.6%)")
        .says("scaled down: each square is the mean of 8 × 8")
        .expect("[1, 7].map((at) => dot('actual', at, at)[0])", [0, 251])
        .expect("dot('difference', 7, 7)[0] < 100", true)
        .expect(
            "[0, 8].map((x) => dot('actual close-up', 64 + x + 4, 4)[0])",
            [0, 255],
        );
    let shape =
        "const { clientWidth, clientHeight } = canvas('actual'); clientWidth / clientHeight";
    page.expect(shape, 16).resize(320).expect(shape, 16);
}

#[test]
fn a_wide_picture_fits_a_phone_and_alpha_that_is_right_takes_no_room(browser: Chromium) {
    let project = Project::new();
    let case = "kernel_name: tail\nglobal_size: 1000 1\n\
        arg_out: out image float4 repeat 1 1 1 1 image_type 2d image_width 1000 image_height 1";
    let is_whole = "const box = canvas('difference').getBoundingClientRect();
        box.right <= innerWidth && box.height >= 16";
    report_of(&browser, &project, case)
        .says("It is so thin that it is drawn stretched. The alpha channel is right.")
        .expect("count('canvas[aria-label*=alpha]')", 0)
        .resize(320)
        .expect(is_whole, true);
}

#[test]
fn layers_are_drawn_apart_and_an_unordered_image_blames_only_what_is_left_over(browser: Chromium) {
    let project = Project::new();
    let case = "kernel_name: layered\nglobal_size: 4 2 3\n\
        arg_out: out image float4 repeat 1 1 1 1 unordered \
        image_type 2d_array image_width 4 image_height 2 image_array_size 3";
    let colours = "[0, 1, 2].map((layer) => dot(`difference, layer ${layer}`, 0, 0).join())";
    let (right, left_over) = ("32,32,32,255", "255,170,0,255");
    report_of(&browser, &project, case)
        .says("4 × 2 pixels, in 3 layers")
        .says("The output is unordered")
        .says("left over: no expected pixel matches it")
        .expect(colours, json!([right, left_over, right]));
}

/// Opens the first release's sample, whose one wrong pixel of `elements` got this difference.
fn older_report(browser: &Chromium, project: &Project, elements: u32, difference: &str) -> Page {
    let mut run: Value = repository_file("reports/tests/run-v1.json")
        .parse()
        .unwrap();
    let map = &mut run["results"][1]["mismatches"][0];
    map["elements"] = json!(elements);
    map["bin_size"] = json!(elements / 2);
    map["pictures"] = json!({
        "width": 2, "height": 1,
        "expected": "000000000000", "actual": "000000ffffff", "difference": difference,
    });
    project.write("old.json", run.to_string());
    project.kernlit("report old.json --html report.html");
    Page::open(browser, project)
}

#[test]
fn the_pictures_of_an_older_report_come_with_a_caution_and_claim_no_more(browser: Chromium) {
    let red = "dot('difference', 64, 0)[0]";
    older_report(&browser, &Project::new(), 2, "000000ff3030")
        .says("An older kernlit drew these without a scale")
        .expect(red, 255);
    older_report(&browser, &Project::new(), 128, "000000ff3030")
        .says("They are scaled down")
        .expect(red, 90);
    // This is what the first release made of an unordered output.
    older_report(&browser, &Project::new(), 2, "ff3030ff3030")
        .says("The difference is left out")
        .expect("texts('figcaption')", ["expected", "actual"]);
}

/// In this report of kernlit 0.2.0, the alpha of one pixel of 1024 by 2 is 254 and not 255.
#[test]
fn a_report_without_worst_pixels_still_shows_where_and_vouches_for_no_channel(browser: Chromium) {
    let project = Project::new();
    project.write("old.json", include_str!("pictures-0.2.0.json"));
    project.kernlit("report old.json --html report.html");
    let captions = "expected,actual,difference,expected alpha,actual alpha";
    Page::open(&browser, &project)
        .expect("texts('figcaption').join()", captions)
        .expect("dot('difference', 126, 8)", [255, 48, 48, 255])
        .expect("/(is|are) right/.test(document.body.innerText)", false);
}
