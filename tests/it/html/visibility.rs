//! Whenever two arrays differ, the page shows where, at a least size and contrast.
//!
//! A kernel copies the actual values into its output. `visibility.js` then measures the page.

use super::page::Page;
use crate::support::*;
use serde_json::json;

/// The kernel leaves out a pixel that starts with this value.
const UNWRITTEN: f32 = -7777.0;
const KERNELS: &str = "
kernel void to_image(global const float *in, int channels, write_only image2d_array_t out) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    int pixel = (at.z * get_global_size(1) + at.y) * get_global_size(0) + at.x;
    float4 value = channels == 4 ? vload4(pixel, in) : in[pixel];
    if (value.x != -7777) write_imagef(out, at, value);
}
kernel void to_buffer(global const float *in, global float *out) {
    out[get_global_id(0)] = in[get_global_id(0)];
}";

/// An expected and an actual array.
struct Pair {
    name: String,
    size: [usize; 3],
    channels: usize,
    is_image: bool,
    /// Whether the error is large enough to show without a close-up.
    is_blatant: bool,
    expected: Vec<f32>,
    actual: Vec<f32>,
}

impl Pair {
    /// Two equal images, whose components are `value` of their column and their row.
    fn image(
        name: &str,
        size: [usize; 3],
        channels: usize,
        value: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let pixels = (0..size.iter().product::<usize>() * channels).map(|index| index / channels);
        let expected = Vec::from_iter(pixels.map(|pixel| value(pixel % size[0], pixel / size[0])));
        Pair {
            name: name.into(),
            size,
            channels,
            is_image: true,
            is_blatant: true,
            actual: expected.clone(),
            expected,
        }
    }

    /// Applies `fault` to each actual pixel at whose column and row `is_wrong` holds.
    fn with(mut self, is_wrong: impl Fn(usize, usize) -> bool, fault: impl Fn(&mut [f32])) -> Self {
        for (pixel, components) in self.actual.chunks_mut(self.channels).enumerate() {
            if is_wrong(pixel % self.size[0], pixel / self.size[0]) {
                fault(components);
            }
        }
        self
    }

    fn wrong(&self) -> Vec<usize> {
        let expected = self.expected.chunks(self.channels);
        let pixels = expected.zip(self.actual.chunks(self.channels)).enumerate();
        let wrong = pixels.filter(|(_, (expected, actual))| expected != actual);
        wrong.map(|(pixel, _)| pixel).collect()
    }

    /// Writes the data, and gives the test's section.
    fn write(&self, project: &Project, number: usize) -> String {
        for (side, values) in [("expected", &self.expected), ("actual", &self.actual)] {
            let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
            project.write(&format!("{side}{number}.bin"), bytes);
        }
        let ([width, height, depth], length) = (self.size, self.actual.len());
        let output = if self.is_image {
            let format = if self.channels == 4 {
                "rgba32f"
            } else {
                "r32f"
            };
            format!(
                "kernel_name: to_image\narg_in: channels int {}\n\
                arg_out: out image {format} {width}x{height}x{depth} array",
                self.channels
            )
        } else {
            format!("kernel_name: to_buffer\narg_out: out buffer float[{length}]")
        };
        format!(
            "[test]\nname: {}\nglobal_size: {width} {height} {depth}\nlocal_size: 1 1 1\n\
            arg_in: in buffer float[{length}] file actual{number}.bin\n\
            {output} file expected{number}.bin\n",
            self.name
        )
    }
}

/// Looks at each pair at a phone's width, in the light theme and the dark one by turns.
fn assert_all_are_visible(browser: &Chromium, pairs: &[Pair]) {
    let project = Project::new();
    let sections = pairs.iter().enumerate();
    let header: String = sections
        .map(|(number, pair)| pair.write(&project, number))
        .collect();
    let ran = project.run(&header, KERNELS, "--rounds 1 --html report.html");
    let failures = vec![kernlit::Status::Fail; pairs.len()];
    assert_eq!(ran.statuses(), failures, "{}", ran.text);
    let mut page = Page::open(browser, &project);
    page.resize(320).define(include_str!("visibility.js"));
    for pair in pairs {
        let facts = json!({
            "name": pair.name, "size": pair.size, "wrong": pair.wrong(),
            "isImage": pair.is_image, "isBlatant": pair.is_blatant,
        });
        let flaws = page.get(&format!("all('#theme')[0].click(); flawsOf({facts})"));
        assert_eq!(flaws, json!([]));
    }
}

#[test]
fn faults_that_a_mean_or_a_wide_scale_would_hide_are_seen_at_a_glance(browser: Chromium) {
    let white = |name, size, channels| Pair::image(name, size, channels, |_, _| 1.0);
    let ramp = |name, low| Pair::image(name, [300, 20, 1], 1, |x, _| low + x as f32 / 300.0);
    let unwritten = |pixel: &mut [f32]| pixel[0] = UNWRITTEN;
    let one_pixel = |x, y| (x, y) == (200, 9);

    let mut huge_is_expected =
        ramp("huge and right", 0.0).with(|_, y| y > 9, |pixel| pixel[0] = 0.0);
    (huge_is_expected.expected[7], huge_is_expected.actual[7]) = (1e4, 1e4);
    let mut buffer = white("last element", [65_537, 1, 1], 1);
    buffer.is_image = false;
    let checks = |x, y| ((x + y) % 2) as f32;
    let pairs = [
        white("last row", [1920, 15, 1], 1).with(|_, y| y == 14, unwritten),
        white("last column", [1920, 15, 1], 1).with(|x, _| x == 1919, unwritten),
        white("black", [1000, 16, 1], 1).with(|x, y| y == 3 && x % 50 == 0, |pixel| pixel[0] = 0.0),
        white("NaN", [512, 12, 1], 1).with(one_pixel, |pixel| pixel[0] = f32::NAN),
        white("alpha", [512, 12, 1], 4).with(one_pixel, |pixel| pixel[3] = 0.999),
        ramp("narrow", 1000.0).with(|_, _| true, |pixel| pixel[0] = 2001.0 - pixel[0]),
        ramp("huge and wrong", 0.0).with(one_pixel, |pixel| pixel[0] = 1e4),
        huge_is_expected,
        Pair::image("checks", [256, 32, 1], 1, checks)
            .with(|_, _| true, |pixel| pixel[0] = 1.0 - pixel[0]),
        buffer.with(|x, _| x == 65_536, |element| element[0] = 0.0),
    ];
    assert_all_are_visible(&browser, &pairs);
}

/// An image of any shape and range, in which any set of pixels has any kind of fault.
fn random_pair(seed: u64) -> Pair {
    let mut random = numbers(seed, 1 << 30);
    let mut below = |bound: usize| random.next().unwrap() as usize % bound;
    let (long, depth) = (
        1 + below([12, 130, 1500][seed as usize % 3]),
        [1, 1, 2, 6][below(4)],
    );
    let short = 1 + below((12_000 / long / depth).min(130));
    let [width, height] = [[long, short], [short, long]][below(2)];
    let channels = [1, 1, 4][below(3)];

    let (low, length) = [(0.0, 1.0), (1000.0, 1.0), (-1e20, 1e21), (5.0, 0.0)][below(4)];
    let steps = [2, 7, 1000][below(3)];
    let value = |x, y| low + length * ((x * 389 + y * 601) % steps) as f32 / steps as f32;
    let name = format!("seed {seed}");
    let mut pair = Pair::image(&name, [width, height, depth], channels, value);
    pair.is_blatant = false;

    let (column, row, shape) = (below(width), below(height * depth), below(6));
    let is_wrong = |x: usize, y: usize| match shape {
        0 => (x, y) == (column, row),
        1 => x == column,
        2 => y == row,
        3 => x >= column && y >= row,
        4 => x % 3 == column % 3 && y % 5 == row % 5,
        _ => (x * 31 + y * 57) % 211 == (column * 31 + row * 57) % 211,
    };
    let (part, kind) = (below(channels), below(6));
    pair.with(is_wrong, |pixel| match kind {
        0 => pixel[0] = UNWRITTEN,
        1 => pixel[part] = f32::NAN,
        2 => pixel[part] = f32::NEG_INFINITY,
        3 => pixel[part] = 1e30,
        4 => pixel[part] = pixel[part].next_up(),
        _ => pixel[part] = -pixel[part] - 1.0,
    })
}

#[test]
fn whenever_two_images_differ_the_page_shows_where(browser: Chromium) {
    let pairs = Vec::from_iter((1..=48).map(random_pair));
    assert_all_are_visible(&browser, &pairs);
}
