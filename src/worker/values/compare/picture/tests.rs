use super::grid::MAX_CELLS;
use super::*;
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::tests::{expecting, seeded};
use crate::worker::values::compare::{Unwritten, compare};
use kernlit_parser::{Constant, ImageSpec, Scalar, Type};
use kernlit_reports::Shading;
use proptest::prelude::*;

/// Stands for `_` among expected values, and for a value that was never written among actual ones.
const BLANK: f64 = -7777.0;
const NAN: f64 = f64::NAN;

const R: Constant = Constant {
    name: "R",
    code: 0x10b0,
};
const RGBA: Constant = Constant {
    name: "RGBA",
    code: 0x10b5,
};
const BGRA: Constant = Constant {
    name: "BGRA",
    code: 0x10b6,
};
const FLOAT: Constant = Constant {
    name: "FLOAT",
    code: 0x10de,
};

/// An image of floats.
struct Image {
    kind: ImageKind,
    order: Constant,
    extent: [u64; 3],
    unordered: bool,
}

struct Drawn {
    pictures: Pictures,
    guide: PictureGuide,
    comparison: Comparison,
}

impl Image {
    fn new(order: Constant, extent: [u64; 3]) -> Self {
        Image {
            kind: ImageKind::PlaneArray,
            order,
            extent,
            unordered: false,
        }
    }

    fn draw(&self, expected: &[f64], actual: &[f64]) -> Drawn {
        let spec = ImageSpec {
            kind: self.kind,
            extent: Vec::new(),
            order: self.order,
            channel_type: FLOAT,
            decodes_png: false,
        };
        let array = |values: &[f64]| {
            let width = spec.channels().len();
            let layout = Layout::new(&Type::Vector {
                scalar: Scalar::Float,
                width,
            });
            let mut array = Array::zeros(layout, values.len() / width);
            array.fill(|index, scalar| scalar.bits_of_real(values[index]));
            array
        };
        let mut expectation = expecting(array(expected), Vec::new(), self.unordered);
        if expected.contains(&BLANK) {
            expectation.wildcards = expected.iter().map(|&value| value == BLANK).collect();
        }
        let mut unwritten = Unwritten::default();
        for (index, &value) in actual.iter().enumerate() {
            if value == BLANK && (self.unordered || expected[index] != BLANK) {
                unwritten.insert(index);
            }
        }
        let comparer = Comparer {
            expectation: &expectation,
            actual: &array(actual),
            unwritten: &unwritten,
        };
        let comparison = compare(&expectation, comparer.actual, &unwritten);
        let view = ImageView {
            spec: &spec,
            extent: self.extent,
        };
        let (pictures, guide) = draw(view, &comparer, &comparison);
        Drawn {
            pictures,
            guide,
            comparison,
        }
    }
}

fn grey_row(expected: &[f64], actual: &[f64]) -> Drawn {
    Image::new(R, [expected.len() as u64, 1, 1]).draw(expected, actual)
}

fn ends(shading: &Shading) -> (f64, f64) {
    (shading.low, shading.high)
}

#[test]
fn both_pictures_have_one_scale_that_just_holds_the_values_of_both() {
    let drawn = grey_row(&[1000.0, 1000.25], &[1000.0, 1001.0]);
    assert_eq!(drawn.pictures.expected, "000000404040");
    assert_eq!(drawn.pictures.actual, "000000ffffff");
    assert_eq!(ends(&drawn.guide.colour), (1000.0, 1001.0));
    let colour = grey_row(&[0.0], &[-1e30]).guide.colour;
    assert!(colour.low < -1e29 && colour.actual_marks.is_empty());
}

#[test]
fn a_huge_value_among_small_ones_is_marked_even_if_it_is_expected() {
    for expected in [[1.0, 2.0, 3.0, 1e4], [1.0, 1.0, 1.0, 1e4]] {
        let colour = grey_row(&expected, &[3.0, 1.0, 1.0, 1e4]).guide.colour;
        assert_eq!(ends(&colour), (1.0, 3.0));
        assert_eq!([colour.expected_marks, colour.actual_marks], ["...+"; 2]);
    }
}

#[test]
fn a_channel_whose_error_the_others_would_hide_is_drawn_alone() {
    let image = Image::new(RGBA, [1, 1, 1]);
    let channels = |red| {
        let drawn = image.draw(&[1000.0, 0.0, 500.0, 1.0], &[red, 0.0, 500.0, 1.0]);
        drawn.guide.colour.channels.concat()
    };
    assert_eq!([channels(1001.0), channels(0.0)], ["R", "RGB"]);
}

#[test]
fn a_close_up_shows_the_worst_pixel_however_small_its_error() {
    let expected = Vec::from_iter((0..400).map(f64::from));
    let mut actual = expected.clone();
    actual[20] += 0.125;
    actual[398] += 0.25;
    let close_up = grey_row(&expected, &actual).guide.close_up.unwrap();
    assert_eq!((close_up.pixel, close_up.corner), ([398, 0, 0], [385, 0]));
    assert_eq!(close_up.faults, ".............w.");
    assert_eq!(&close_up.channel.expected[24..], "0040ff");
    assert_eq!(&close_up.channel.actual[24..], "00bfff");
}

#[test]
fn what_has_no_colour_is_marked_and_leaves_the_scale_alone() {
    let expected = [0.0, 1.0, 0.0, 1.0, BLANK, NAN, 1.0];
    let actual = [NAN, 1e30, f64::NEG_INFINITY, BLANK, 9.0, NAN, 1.0];
    let guide = grey_row(&expected, &actual).guide;
    assert_eq!(guide.colour.expected_marks, "...._n.");
    assert_eq!(guide.colour.actual_marks, "n+-u_n.");
    assert_eq!(guide.faults, "nwwu_..");
    assert_eq!(ends(&guide.colour), (0.0, 1.0));
}

#[test]
fn alpha_has_pictures_and_a_scale_of_its_own() {
    let image = Image::new(BGRA, [1, 1, 1]);
    let drawn = image.draw(&[0.0, 0.0, 900.0, 1.0], &[0.0, 0.0, 900.0, 0.2]);
    assert_eq!(drawn.pictures.actual, "ff0000");
    assert!(drawn.guide.colour.is_right);
    let alpha = drawn.guide.extra.unwrap();
    assert_eq!((&*alpha.expected, &*alpha.actual), ("ff", "00"));
    assert_eq!(alpha.shading.channels, ["A"]);
    assert!(!alpha.shading.is_right);
}

#[test]
fn a_pixel_keeps_the_channels_that_are_compared() {
    let image = Image::new(RGBA, [1, 1, 1]);
    let drawn = image.draw(&[1.0, BLANK, 0.0, BLANK], &[1.0, 8.0, 1.0, 8.0]);
    assert_eq!(drawn.pictures.actual, "ff00ff");
    assert_eq!(drawn.guide.colour.actual_marks, "p");
    assert!(drawn.guide.extra.unwrap().shading.is_right);
}

#[test]
fn in_any_order_only_pixels_without_a_partner_are_wrong() {
    let mut image = Image::new(R, [4, 1, 1]);
    image.unordered = true;
    let drawn = image.draw(&[1.0, 2.0, 3.0, 4.0], &[4.0, 9.0, BLANK, 1.0]);
    assert_eq!(drawn.guide.faults, ".ou.");
    assert_eq!(drawn.guide.colour.actual_marks, "..u.");
}

#[test]
fn a_scaled_image_looks_as_wrong_as_it_is() {
    let image = Image::new(R, [1024, 8, 1]);
    let expected = vec![1.0; 1024 * 8];
    let mut actual = expected.clone();
    for value in actual[..1024].iter_mut().step_by(8) {
        *value = 0.0;
    }
    let Drawn {
        pictures, guide, ..
    } = image.draw(&expected, &actual);
    assert_eq!((guide.cell_side, guide.shares), (8, "04".repeat(128)));
    assert_eq!(pictures.actual, "fbfbfb".repeat(128));
    assert_eq!(guide.colour.worst.actual, "000000".repeat(128));
    assert_eq!(pictures.difference, "713b3b".repeat(128));

    let all_wrong = image.draw(&expected, &vec![0.0; 1024 * 8]);
    assert_eq!(all_wrong.guide.shares, "ff".repeat(128));
    assert_eq!(all_wrong.pictures.difference, "ff3030".repeat(128));
}

#[test]
fn of_many_layers_the_wrong_ones_are_drawn() {
    let mut image = Image::new(R, [2, 100, 1]);
    image.kind = ImageKind::LineArray;
    let mut actual = [1.0; 200];
    actual[141] = 2.0;
    let guide = image.draw(&[1.0; 200], &actual).guide;
    assert_eq!((guide.image_size, guide.layers), ([2, 1, 100], vec![70]));
    assert_eq!(guide.faults, ".w");
}

#[test]
fn the_cells_of_a_huge_image_are_bounded() {
    for extent in [[16384, 16384, 1], [2048; 3], [1, 65536, 16], [129, 127, 3]] {
        let spec = ImageSpec {
            kind: ImageKind::Volume,
            extent: Vec::new(),
            order: R,
            channel_type: FLOAT,
            decodes_png: false,
        };
        let spec = &spec;
        assert!(Grid::new(&ImageView { spec, extent }, |_| true).cell_count() <= MAX_CELLS);
    }
}

proptest! {
    #![proptest_config(seeded(100, 3))]

    #[test]
    fn a_single_wrong_pixel_shows_in_its_own_cell_and_layer(
        extent in [1..300u64, 1..8u64, 1..4u64],
        place: prop::sample::Index,
    ) {
        let [width, height, depth] = extent.map(|size| size as usize);
        let expected = vec![1.0; width * height * depth];
        let (mut actual, pixel) = (expected.clone(), place.index(expected.len()));
        actual[pixel] = 2.0;
        let Drawn { pictures, guide, .. } = Image::new(R, extent).draw(&expected, &actual);
        let side = guide.cell_side as usize;
        let row = pixel / width / height * height.div_ceil(side) + pixel / width % height / side;
        let cell = row * pictures.width as usize + pixel % width / side;
        let marked: Vec<_> = guide.faults.match_indices('w').map(|(at, _)| at).collect();
        prop_assert_eq!(marked, [cell]);
    }

    #[test]
    fn the_pictures_mark_as_many_pixels_as_the_comparison_counts(
        values in prop::collection::vec(prop::sample::select(&[1.0, 2.0, NAN, BLANK][..]), 48),
        unordered: bool,
    ) {
        let image = Image { unordered, ..Image::new(RGBA, [6, 1, 1]) };
        let Drawn { guide, comparison, .. } = image.draw(&values[..24], &values[24..]);
        prop_assert_eq!(guide.faults.matches(['w', 'n', 'o', 'u']).count(), comparison.wrong);
        prop_assert_eq!(guide.faults.matches('u').count(), comparison.unwritten);
    }
}
