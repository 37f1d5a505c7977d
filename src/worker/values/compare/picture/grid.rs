//! Divides an image into square *cells*, each of which becomes one pixel of a picture.
//!
//! No cell reaches across two layers, and the number of cells has a bound whatever the image's
//! size. Pixels and cells are both numbered row by row, and then layer by layer.

use crate::common::parallel;
use crate::worker::values::compare::ImageView;
use kernlit_parser::ImageKind;
use std::ops::Range;

/// A layer has at most this many cells along each side.
const MAX_SIDE: usize = 128;
/// All layers together have at most this many cells.
pub const MAX_CELLS: usize = MAX_SIDE * MAX_SIDE;
/// An image with more layers shows only its first wrong ones.
const MAX_LAYERS: usize = 16;

pub struct Grid {
    /// The image's width, its height, and the number of its layers.
    pub image_size: [usize; 3],
    /// The layers that are drawn.
    pub layers: Vec<usize>,
    /// How many of all the layers have a wrong pixel.
    pub wrong_layers: usize,
    /// The side of a cell, in pixels of the image.
    pub cell_side: usize,
    /// The column and the row of the image at which the first cell starts.
    pub corner: [usize; 2],
    /// How many cells a row has.
    pub columns: usize,
    /// How many rows of cells a layer has.
    pub rows: usize,
}

impl Grid {
    pub fn new(view: &ImageView, is_wrong: impl Fn(usize) -> bool + Sync) -> Self {
        let [width, second, third] = view.extent.map(|size| size as usize);
        let (height, depth) = match view.spec.kind {
            ImageKind::LineArray => (1, second),
            _ => (second, third),
        };
        let area = width * height;
        let found = parallel::map(0..depth, |layer| {
            let mut pixels = layer * area..(layer + 1) * area;
            // Only a wrong image is drawn, so a single layer needs no search.
            (depth == 1 || pixels.any(&is_wrong)).then_some(layer)
        });
        let wrong: Vec<usize> = found.into_iter().flatten().collect();
        let layers: Vec<usize> = if depth <= MAX_LAYERS {
            (0..depth).collect()
        } else {
            wrong.iter().copied().take(MAX_LAYERS).collect()
        };

        let mut cell_side = width.max(height).div_ceil(MAX_SIDE);
        while width.div_ceil(cell_side) * height.div_ceil(cell_side) * layers.len() > MAX_CELLS {
            cell_side += 1;
        }
        Grid {
            image_size: [width, height, depth],
            layers,
            wrong_layers: wrong.len(),
            cell_side,
            corner: [0, 0],
            columns: width.div_ceil(cell_side),
            rows: height.div_ceil(cell_side),
        }
    }

    pub fn cell_count(&self) -> usize {
        self.columns * self.rows * self.layers.len()
    }

    pub fn is_scaled(&self) -> bool {
        self.cell_side > 1
    }

    /// The column, the row and the layer of a pixel.
    pub fn coordinates(&self, pixel: usize) -> [usize; 3] {
        let [width, height, _] = self.image_size;
        let row = pixel / width;
        [pixel % width, row % height, row / height]
    }

    /// An unscaled grid of at most `side` pixels a side, with `pixel` as near its middle as the
    /// image's edges allow.
    pub fn around(&self, pixel: usize, side: usize) -> Self {
        let ([width, height, _], [x, y, layer]) = (self.image_size, self.coordinates(pixel));
        let (columns, rows) = (side.min(width), side.min(height));
        Grid {
            layers: vec![layer],
            cell_side: 1,
            corner: [
                x.saturating_sub(side / 2).min(width - columns),
                y.saturating_sub(side / 2).min(height - rows),
            ],
            columns,
            rows,
            ..*self
        }
    }

    pub fn pixels_of(&self, cell: usize) -> impl Iterator<Item = usize> {
        let (width, (columns, rows)) = (self.image_size[0], self.area_of(cell));
        rows.flat_map(move |row| row * width + columns.start..row * width + columns.end)
    }

    /// One of the pixels of `cell`. Any `choice` gives one.
    pub fn pixel_in(&self, cell: usize, choice: usize) -> usize {
        let (columns, rows) = self.area_of(cell);
        let row = rows.start + choice / columns.len() % rows.len();
        row * self.image_size[0] + columns.start + choice % columns.len()
    }

    /// The columns of a cell, and its rows as counted through all layers. A cell at the right or
    /// the lower edge may have fewer than the others.
    fn area_of(&self, cell: usize) -> (Range<usize>, Range<usize>) {
        let ([width, height, _], side) = (self.image_size, self.cell_side);
        let first_row = self.layers[cell / (self.columns * self.rows)] * height;
        let left = self.corner[0] + cell % self.columns * side;
        let top = self.corner[1] + cell / self.columns % self.rows * side;
        let rows = first_row + top..first_row + height.min(top + side);
        (left..width.min(left + side), rows)
    }
}
