//! Draws the pixels around one wrong component, unscaled and on a scale that shows its error.

use super::channels::Channels;
use super::grid::Grid;
use super::pixels::{ComparedPixels, Panel, Shown};
use super::scale::Scale;
use super::shading::{Painter, Palette};
use super::survey::{self, Miss};
use kernlit_reports::CloseUp;

/// A close-up has at most this many pixels along each side.
const SIDE: usize = 15;

/// `channel` is the one that `miss` is in.
pub fn draw(pixels: &ComparedPixels, whole: &Grid, channel: &Channels, miss: Miss) -> CloseUp {
    let grid = whole.around(miss.pixel, SIDE);
    let painter = Painter {
        channels: channel,
        pixels,
        grid: &grid,
        misses: &[],
    };
    let specimens = painter.specimens();
    let mut scale = specimens.range(specimens.limit());
    if let Shown::Value(expected) = pixels.sample(Panel::Expected, miss.pixel, miss.part)
        && let Shown::Value(actual) = pixels.sample(Panel::Actual, miss.pixel, miss.part)
        && miss.distance.is_finite()
        && miss.distance > 0.0
    {
        // The two values are then at least half of the scale apart.
        let error = Scale::EMPTY.holding(expected).holding(actual);
        scale = scale.joined(error).within(error.widened(0.5));
    } else if channel.is_bytes {
        scale = Scale::BYTES;
    }
    let palette = Palette {
        scale: scale.with_length(),
        unmarked: Scale::ALL_FINITE,
    };

    CloseUp {
        pixel: whole.coordinates(miss.pixel).map(|place| place as u64),
        corner: grid.corner.map(|place| place as u64),
        width: grid.columns as u32,
        height: grid.rows as u32,
        channel: painter.paint(palette).in_grey(),
        faults: survey::letters(&survey::survey(pixels, &grid, &[])),
    }
}
