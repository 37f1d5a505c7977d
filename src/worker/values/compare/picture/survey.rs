//! Finds out what is wrong in each cell, and which of its pixels is furthest off.

use super::grid::Grid;
use super::pixels::{ComparedPixels, PixelFault};
use crate::common::parallel;

/// One wrong component.
#[derive(Clone, Copy)]
pub struct Miss {
    pub pixel: usize,
    /// Its place within the pixel.
    pub part: usize,
    /// As [`ComparedPixels::distance`] gives it.
    pub distance: f64,
}

impl Miss {
    /// Of several that are equally far off, this is the first.
    pub fn worst(misses: impl IntoIterator<Item = Option<Miss>>) -> Option<Miss> {
        let worse = |a: Miss, b: Miss| if b.distance > a.distance { b } else { a };
        misses.into_iter().flatten().reduce(worse)
    }
}

/// What is wrong in one cell.
pub struct CellFaults {
    /// A fault that makes a pixel wrong, if any pixel has one.
    pub commonest: PixelFault,
    /// The share of the pixels that are wrong.
    pub share: f64,
    /// The worst miss among the components that make the colour.
    pub in_colour: Option<Miss>,
    /// The worst miss among the others, such as alpha.
    pub in_rest: Option<Miss>,
}

/// The faults of each cell of `grid`. `colour_parts` are the places of the colour's components.
pub fn survey(pixels: &ComparedPixels, grid: &Grid, colour_parts: &[usize]) -> Vec<CellFaults> {
    parallel::map(0..grid.cell_count(), |cell| {
        let mut counts = [0usize; PixelFault::ALL.len()];
        let (mut in_colour, mut in_rest) = (None, None);
        for pixel in grid.pixels_of(cell) {
            let fault = pixels.fault(pixel, |part| {
                let miss = Miss {
                    pixel,
                    part,
                    distance: pixels.distance(pixel, part),
                };
                if colour_parts.contains(&part) {
                    in_colour = Miss::worst([in_colour, Some(miss)]);
                } else {
                    in_rest = Miss::worst([in_rest, Some(miss)]);
                }
            });
            counts[fault as usize] += 1;
        }
        let count = |fault: PixelFault| counts[fault as usize];
        let present = PixelFault::ALL
            .into_iter()
            .filter(|&fault| count(fault) > 0);
        let wrong = present.clone().filter(|fault| fault.is_wrong());
        let commonest = present.max_by_key(|&fault| (fault.is_wrong(), count(fault)));
        CellFaults {
            commonest: commonest.unwrap_or(PixelFault::None),
            share: wrong.map(count).sum::<usize>() as f64 / counts.iter().sum::<usize>() as f64,
            in_colour,
            in_rest,
        }
    })
}

/// As `PictureGuide::faults` has them.
pub fn letters(cells: &[CellFaults]) -> String {
    cells.iter().map(|cell| cell.commonest.letter()).collect()
}
