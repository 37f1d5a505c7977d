//! Divides an image into square *cells*, each of which becomes one pixel of a picture.
//!
//! No cell reaches across two layers, and the number of cells has a bound whatever the image's
//! size. Pixels and cells are both numbered row by row, and then layer by layer.

use crate::common::parallel;
use crate::worker::values::compare::ImageView;
use kernlit_parser::ImageKind;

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
            pixels.any(&is_wrong).then_some(layer)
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
            columns: width.div_ceil(cell_side),
            rows: height.div_ceil(cell_side),
        }
    }

    pub fn cell_count(&self) -> usize {
        self.columns * self.rows * self.layers.len()
    }

    /// A cell at the right or the lower edge may have fewer pixels than the others.
    pub fn pixels_of(&self, cell: usize) -> impl Iterator<Item = usize> {
        let ([width, height, _], side) = (self.image_size, self.cell_side);
        let layer = self.layers[cell / (self.columns * self.rows)];
        let left = cell % self.columns * side;
        let top = cell / self.columns % self.rows * side;
        (top..height.min(top + side)).flat_map(move |y| {
            let row = (layer * height + y) * width;
            row + left..row + width.min(left + side)
        })
    }
}
