//! Draws an image that came out wrong, the image that was expected, and where they differ.
//!
//! A picture never hides a wrong pixel of a layer that it shows, and never makes all of an image
//! look wrong when little is. So each cell of a scaled picture has both the mean of its pixels and
//! the one that is furthest off, and a close-up shows the worst of all as it is.

mod channels;
mod close_up;
mod grid;
mod pixels;
mod scale;
mod shading;
mod survey;
#[cfg(test)]
mod tests;

use super::{Comparer, Comparison, ImageView};
use channels::Channels;
use grid::Grid;
use kernlit_parser::ImageKind;
use kernlit_reports::{ExtraChannel, PictureGuide, Pictures, Shading};
use pixels::ComparedPixels;
use scale::Specimens;
use shading::{Cells, Colour, Painter, Shaded, WrongCell, hex};
use survey::{CellFaults, Miss};

/// The colour of a cell in the difference whose pixels are all wrong.
const WRONG: Colour = [255, 48, 48];
/// How much of that colour a cell has that holds a single wrong pixel among very many.
const FAINTEST: f64 = 0.25;
/// Values that lie closer together than this part of their scale are hard to tell apart.
const LEAST_CLEAR_SHARE: f64 = 0.25;

/// The pictures of one image, and how to read them.
pub(super) fn draw(
    view: ImageView,
    comparer: &Comparer,
    comparison: &Comparison,
) -> (Pictures, PictureGuide) {
    let pixels = ComparedPixels {
        comparer,
        comparison,
    };
    let grid = Grid::new(&view, |pixel| pixels.fault(pixel, |_| ()).is_wrong());
    let channels = Channels::of_colour(view.spec, comparer.actual.layout.width());
    let cells = survey::survey(&pixels, &grid, &channels.parts);
    let [in_colour, in_rest] = [
        wrong_cells(&cells, |cell| cell.in_colour),
        wrong_cells(&cells, |cell| cell.in_rest),
    ];
    let painter = Painter {
        channels: &channels,
        pixels: &pixels,
        grid: &grid,
        misses: &in_colour,
    };
    let colour = paint_colour(&painter);

    let backgrounds = colour.expected.means.colours().map(dark_grey);
    let difference = cells.iter().zip(backgrounds);
    let pictures = Pictures {
        width: grid.columns as u32,
        height: (grid.rows * grid.layers.len()) as u32,
        expected: colour.expected.means.in_colour(),
        actual: colour.actual.means.in_colour(),
        difference: hex(difference.flat_map(|(cell, background)| tinted(background, cell))),
    };

    let mut shares = String::new();
    if grid.is_scaled() {
        shares = hex(cells.iter().map(|cell| (cell.share * 255.0).ceil() as u8));
    }
    let guide = PictureGuide {
        // The report knows the output's place among its mismatches.
        mismatch: 0,
        image_size: grid.image_size.map(|size| size as u64),
        is_volume: view.spec.kind == ImageKind::Volume,
        layers: grid.layers.iter().map(|&layer| layer as u64).collect(),
        wrong_layers: grid.wrong_layers as u64,
        cell_side: grid.cell_side as u64,
        unordered: comparer.expectation.unordered,
        colour: Shading {
            is_right: worst(&in_colour).is_none(),
            ..colour.shading(Cells::in_colour)
        },
        extra: paint_extra(&Painter {
            misses: &in_rest,
            ..painter
        }),
        faults: survey::letters(&cells),
        shares,
        close_up: Miss::worst([worst(&in_colour), worst(&in_rest)])
            .map(|miss| close_up::draw(&pixels, &grid, &channels.only(miss.part), miss)),
    };
    (pictures, guide)
}

fn wrong_cells(cells: &[CellFaults], miss_of: fn(&CellFaults) -> Option<Miss>) -> Vec<WrongCell> {
    let mut wrong = Vec::new();
    for (cell, faults) in cells.iter().enumerate() {
        if faults.commonest.is_wrong() {
            let miss = miss_of(faults);
            wrong.push(WrongCell { cell, miss });
        }
    }
    wrong
}

fn worst(cells: &[WrongCell]) -> Option<Miss> {
    Miss::worst(cells.iter().map(|cell| cell.miss))
}

/// The channels of a colour share one scale. If that hides the worst error, and the range of its
/// own channel is much narrower, that channel is drawn alone.
fn paint_colour(painter: &Painter) -> Shaded {
    let length = |specimens: &Specimens| specimens.range(specimens.limit()).length();
    let specimens = painter.specimens();
    let least_clear = length(&specimens) * LEAST_CLEAR_SHARE;
    if let Some(miss) = worst(painter.misses)
        && (f64::MIN_POSITIVE..least_clear).contains(&miss.distance)
    {
        let alone = Painter {
            channels: &painter.channels.only(miss.part),
            ..*painter
        };
        let own = alone.specimens();
        if length(&own) < least_clear {
            return alone.paint(alone.palette(&own));
        }
    }
    painter.paint(painter.palette(&specimens))
}

/// The worst of the components that the painter's channels leave out, if they leave any out.
fn paint_extra(painter: &Painter) -> Option<ExtraChannel> {
    let first = painter.channels.first_left_out()?;
    let Some(miss) = worst(painter.misses) else {
        let mut right = ExtraChannel::default();
        right.shading.channels = painter.channels.only(first).names();
        right.shading.is_right = true;
        return Some(right);
    };
    let alone = Painter {
        channels: &painter.channels.only(miss.part),
        ..*painter
    };
    Some(alone.paint(alone.palette(&alone.specimens())).in_grey())
}

/// The colour of a cell in the difference.
fn tinted(background: Colour, cell: &CellFaults) -> Colour {
    if !cell.commonest.is_wrong() {
        return background;
    }
    let weight = FAINTEST + (1.0 - FAINTEST) * cell.share;
    std::array::from_fn(|at| {
        let level = f64::from(WRONG[at]) * weight + f64::from(background[at]) * (1.0 - weight);
        level.round() as u8
    })
}

fn dark_grey([_, green, _]: Colour) -> Colour {
    [green / 4; 3]
}
