//! Draws an image that came out wrong, the image that was expected, and where they differ.
//!
//! A large image is scaled down, and that must never hide a wrong pixel. So a part of the image
//! that holds any wrong pixel is shown by one of those.

use super::{Expectation, ImageView};
use crate::worker::values::array::Array;
use kernlit_reports::Pictures;

/// Larger images are scaled down to this many pixels a side.
const MAX_SIDE: usize = 128;

/// The levels of red, green and blue.
type Colour = [u8; 3];

/// Marks a wrong pixel in the picture of the difference.
const WRONG: Colour = [255, 48, 48];

/// The three pictures of one image. Its layers or slices lie one below the other.
pub fn draw(view: ImageView, expectation: &Expectation, actual: &Array) -> Pictures {
    let expected = &*expectation.array;
    let grid = Grid::new(&view);
    let palette = Palette::new(&view, expected, actual.layout.width());
    let mut pictures = Pictures {
        width: grid.width as u32,
        height: grid.height as u32,
        ..Default::default()
    };
    let wrong_pixels = wrong_pixel_in_each_cell(&grid, expectation, actual);
    for (cell, wrong_pixel) in wrong_pixels.into_iter().enumerate() {
        let pixel = wrong_pixel.unwrap_or(grid.first_pixel_of(cell));
        let expected_colour = palette.colour(expected, pixel);
        let difference = match wrong_pixel {
            Some(_) => WRONG,
            None => dark_grey(expected_colour),
        };
        pictures.expected += &hex(expected_colour);
        pictures.actual += &hex(palette.colour(actual, pixel));
        pictures.difference += &hex(difference);
    }
    pictures
}

fn wrong_pixel_in_each_cell(
    grid: &Grid,
    expectation: &Expectation,
    actual: &Array,
) -> Vec<Option<usize>> {
    let mut wrong_pixels = vec![None; grid.width * grid.height];
    for index in 0..actual.component_count() {
        if !expectation.is_wildcard(index) && !expectation.accepts(index, actual.get(index).bits) {
            let pixel = index / actual.layout.width();
            wrong_pixels[grid.cell_of(pixel)] = Some(pixel);
        }
    }
    wrong_pixels
}

fn dark_grey([_, green, _]: Colour) -> Colour {
    [green / 4; 3]
}

fn hex([red, green, blue]: Colour) -> String {
    format!("{red:02x}{green:02x}{blue:02x}")
}

/// Divides an image into square *cells*, each of which becomes one pixel of a picture. Pixels and
/// cells are both numbered row by row.
struct Grid {
    image_width: usize,
    /// The side of a cell, in pixels of the image.
    cell_side: usize,
    /// How many cells a row has.
    width: usize,
    /// How many rows of cells there are.
    height: usize,
}

impl Grid {
    fn new(view: &ImageView) -> Self {
        let image_width = view.extent[0] as usize;
        let image_height = (view.extent[1] * view.extent[2]) as usize;
        let cell_side = image_width.max(image_height).div_ceil(MAX_SIDE);
        Grid {
            image_width,
            cell_side,
            width: image_width.div_ceil(cell_side),
            height: image_height.div_ceil(cell_side),
        }
    }

    fn cell_of(&self, pixel: usize) -> usize {
        let row = pixel / self.image_width / self.cell_side;
        let column = pixel % self.image_width / self.cell_side;
        row * self.width + column
    }

    fn first_pixel_of(&self, cell: usize) -> usize {
        let y = cell / self.width * self.cell_side;
        let x = cell % self.width * self.cell_side;
        y * self.image_width + x
    }
}

/// Turns the values of a pixel into a colour. All pictures use the palette of the expected image,
/// so that equal values look equal.
struct Palette {
    /// The value that is drawn as level 0.
    low: f64,
    /// The value that is drawn as level 255.
    high: f64,
    components_per_pixel: usize,
    /// Which component of a pixel gives red, which green and which blue, if any does.
    sources: [Option<usize>; 3],
}

impl Palette {
    fn new(view: &ImageView, expected: &Array, components_per_pixel: usize) -> Self {
        // The scale starts as the usual range of the channel type, and grows to hold every value.
        let is_bytes = view.spec.channel_type.name == "UNORM_INT8";
        let mut low: f64 = 0.0;
        let mut high: f64 = if is_bytes { 255.0 } else { 1.0 };
        for index in 0..expected.component_count() {
            let value = expected.get(index).real();
            if value.is_finite() {
                low = low.min(value);
                high = high.max(value);
            }
        }
        // Unless each channel has a component of its own, the first component is drawn in grey.
        let channels = view.spec.channels();
        let sources = if components_per_pixel > 1 && channels.len() == components_per_pixel {
            ['R', 'G', 'B'].map(|letter| channels.find(letter))
        } else {
            [Some(0); 3]
        };
        Palette {
            low,
            high,
            components_per_pixel,
            sources,
        }
    }

    fn colour(&self, image: &Array, pixel: usize) -> Colour {
        let first = pixel * self.components_per_pixel;
        self.sources.map(|source| match source {
            Some(component) => self.level(image.get(first + component).real()),
            None => 0,
        })
    }

    fn level(&self, value: f64) -> u8 {
        let share = (value - self.low) / (self.high - self.low);
        (share * 255.0).round() as u8
    }
}
