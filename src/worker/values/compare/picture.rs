//! Draws an image that came out wrong, the image that was expected, and where they differ.
//!
//! A picture never hides a wrong pixel of a layer that it shows, and never makes more of an image
//! look wrong than is. So a scaled picture shows means, and the share of each cell that is wrong.

mod grid;
mod pixels;
mod shading;
#[cfg(test)]
mod tests;

use super::{Comparer, Comparison, ImageView};
use crate::common::parallel;
use grid::Grid;
use kernlit_parser::ImageKind;
use kernlit_reports::{ExtraChannel, PictureGuide, Pictures};
use pixels::{Fault, Pixels};
use shading::{Channels, Colour, Shaded};

/// The colour of a cell in the difference whose pixels are all wrong.
const WRONG: Colour = [255, 48, 48];
/// How much of that colour a cell has that holds a single wrong pixel among very many.
const FAINTEST: f64 = 0.25;

/// The pictures of one image, and how to read them.
pub(super) fn draw(
    view: ImageView,
    comparer: &Comparer,
    comparison: &Comparison,
) -> (Pictures, PictureGuide) {
    let pixels = Pixels {
        comparer,
        comparison,
    };
    let grid = Grid::new(&view, |pixel| pixels.fault(pixel).is_wrong());
    let (colour_channels, extra_channel) = Channels::of(view.spec, comparer.actual.layout.width());
    let colour = Shaded::new(&colour_channels, &pixels, &grid);
    let cells = parallel::map(0..grid.cell_count(), |cell| {
        CellFaults::of(grid.pixels_of(cell).map(|pixel| pixels.fault(pixel)))
    });

    let backgrounds = colour.expected.iter().copied().map(dark_grey);
    let difference = cells.iter().zip(backgrounds);
    let pictures = Pictures {
        width: grid.columns as u32,
        height: (grid.rows * grid.layers.len()) as u32,
        expected: hex(colour.expected.iter().flatten().copied()),
        actual: hex(colour.actual.iter().flatten().copied()),
        difference: hex(difference.flat_map(|(cell, background)| cell.colour_over(background))),
    };

    let mut guide = PictureGuide::default();
    guide.image_size = grid.image_size.map(|size| size as u64);
    guide.is_volume = view.spec.kind == ImageKind::Volume;
    guide.layers = grid.layers.iter().map(|&layer| layer as u64).collect();
    guide.wrong_layers = grid.wrong_layers as u64;
    guide.cell_side = grid.cell_side as u64;
    guide.unordered = comparer.expectation.unordered;
    guide.colour = colour.shading;
    guide.extra = extra_channel.map(|channel| in_grey(Shaded::new(&channel, &pixels, &grid)));
    guide.faults = cells.iter().map(|cell| cell.commonest.letter()).collect();
    if grid.cell_side > 1 {
        guide.shares = hex(cells.iter().map(|cell| (cell.share * 255.0).ceil() as u8));
    }
    (pictures, guide)
}

/// What is wrong in one cell.
struct CellFaults {
    /// A fault that makes a pixel wrong, if any pixel has one.
    commonest: Fault,
    /// The share of the pixels that are wrong.
    share: f64,
}

impl CellFaults {
    fn of(faults: impl Iterator<Item = Fault>) -> Self {
        let mut counts = [0usize; Fault::ALL.len()];
        for fault in faults {
            counts[fault as usize] += 1;
        }
        let count = |fault: Fault| counts[fault as usize];
        let present = Fault::ALL.into_iter().filter(|&fault| count(fault) > 0);
        let wrong: usize = present.clone().filter(|it| it.is_wrong()).map(count).sum();
        let commonest = present.max_by_key(|&fault| (fault.is_wrong(), count(fault)));
        CellFaults {
            commonest: commonest.unwrap_or(Fault::None),
            share: wrong as f64 / counts.iter().sum::<usize>() as f64,
        }
    }

    fn colour_over(&self, background: Colour) -> Colour {
        if !self.commonest.is_wrong() {
            return background;
        }
        let weight = FAINTEST + (1.0 - FAINTEST) * self.share;
        std::array::from_fn(|at| {
            let level = f64::from(WRONG[at]) * weight + f64::from(background[at]) * (1.0 - weight);
            level.round() as u8
        })
    }
}

fn in_grey(shaded: Shaded) -> ExtraChannel {
    let mut channel = ExtraChannel::default();
    channel.expected = hex(shaded.expected.iter().map(|colour| colour[0]));
    channel.actual = hex(shaded.actual.iter().map(|colour| colour[0]));
    channel.shading = shaded.shading;
    channel
}

fn dark_grey([_, green, _]: Colour) -> Colour {
    [green / 4; 3]
}

fn hex(levels: impl Iterator<Item = u8>) -> String {
    let digits = levels.flat_map(|level| [level >> 4, level & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
