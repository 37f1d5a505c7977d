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
    let expected = "51,51,51 51,51,51 51,51,51 51,51,51 pattern 51,51,51";
    let actual = "255,255,255 pattern 51,51,51 pattern pattern 51,51,51";
    let difference = "255,48,48 255,0,255 255,48,48 60,150,255 pattern 13,13,13";
    page.expect(&looks("expected"), expected)
        .expect(&looks("actual"), actual)
        .expect(&looks("difference"), difference)
        .expect("dot('expected alpha', 64, 0)[0]", 255)
        .expect("dot('actual alpha', 64, 0)[0]", 0)
        .says("from 0 (black) to 5 (brightest)")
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
        .expect("dot('actual', 9, 9)[0]", 251)
        .expect("dot('difference', 9, 9)[0] < 100", true);
    let shape =
        "const { clientWidth, clientHeight } = canvas('actual'); clientWidth / clientHeight";
    page.expect(shape, 16).resize(320).expect(shape, 16);
}

#[test]
fn a_wide_picture_fits_a_phone_and_alpha_that_is_right_takes_no_room(browser: Chromium) {
    let project = Project::new();
    let case = "kernel_name: tail\nglobal_size: 1000 1\n\
        arg_out: out image float4 repeat 1 1 1 1 image_type 2d image_width 1000 image_height 1";
    let is_whole_and_square = "const it = canvas('difference'), box = it.getBoundingClientRect();
        const height = (box.width - 2) * it.height / it.width;
        box.right <= innerWidth && Math.abs(box.height - 2 - height) < 0.1";
    report_of(&browser, &project, case)
        .says("The pictures of alpha look the same")
        .expect("texts('figcaption')", ["expected", "actual", "difference"])
        .resize(320)
        .expect(is_whole_and_square, true);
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
