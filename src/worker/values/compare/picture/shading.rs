//! Turns the values of both images into colours, on one scale.
//!
//! What has no place on the scale gets a *mark* instead, so that it cannot pass for a colour.

use super::channels::Channels;
use super::grid::Grid;
use super::pixels::{ComparedPixels, Panel, Shown};
use super::scale::{Scale, Specimens};
use super::survey::Miss;
use crate::common::digest::mix;
use crate::common::parallel;
use itertools::Itertools;
use kernlit_reports::{ExtraChannel, Shading, WorstPixels};

/// Bytes keep their own brightness unless all of them lie closer together than this.
const LEAST_BYTE_RANGE: f64 = 64.0;

/// The levels of red, green and blue.
pub type Colour = [u8; 3];

/// How values become colours.
#[derive(Clone, Copy)]
pub struct Palette {
    pub scale: Scale,
    /// A value outside this range is marked. Within it, one beyond the scale is clamped.
    pub unmarked: Scale,
}

impl Palette {
    fn mark(self, sample: Shown) -> CellMark {
        match sample {
            Shown::NotCompared => CellMark::NotCompared,
            Shown::Unwritten => CellMark::Unwritten,
            Shown::Value(value) if value.is_nan() => CellMark::Nan,
            Shown::Value(value) if value > self.unmarked.high => CellMark::Above,
            Shown::Value(value) if value < self.unmarked.low => CellMark::Below,
            Shown::Value(_) => CellMark::None,
        }
    }
}

/// A pixel has the last of these that any of its components has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CellMark {
    None,
    PartlyCompared,
    NotCompared,
    Below,
    Above,
    Nan,
    Unwritten,
}

impl CellMark {
    const ALL: [CellMark; 7] = {
        use CellMark::*;
        [
            None,
            PartlyCompared,
            NotCompared,
            Below,
            Above,
            Nan,
            Unwritten,
        ]
    };

    /// As `Shading::expected_marks` has it.
    fn letter(self) -> char {
        match self {
            CellMark::None => '.',
            CellMark::PartlyCompared => 'p',
            CellMark::NotCompared => '_',
            CellMark::Below => '-',
            CellMark::Above => '+',
            CellMark::Nan => 'n',
            CellMark::Unwritten => 'u',
        }
    }
}

/// The cells of one picture.
pub struct Cells(Vec<(Colour, CellMark)>);

impl Cells {
    pub fn colours(&self) -> impl Iterator<Item = Colour> {
        self.0.iter().map(|&(colour, _)| colour)
    }

    pub fn in_colour(&self) -> String {
        hex(self.colours().flatten())
    }

    fn in_grey(&self) -> String {
        hex(self.colours().map(|colour| colour[0]))
    }

    fn letters(&self) -> String {
        if self.0.iter().all(|&(_, mark)| mark == CellMark::None) {
            return String::new();
        }
        self.0.iter().map(|(_, mark)| mark.letter()).collect()
    }
}

pub fn hex(levels: impl Iterator<Item = u8>) -> String {
    format!("{:02x}", levels.format(""))
}

/// The expected or the actual picture.
pub struct Picture {
    pub means: Cells,
    /// The worst pixel of each wrong cell, if the picture is scaled.
    worst: Cells,
}

/// An expected and an actual picture.
pub struct Shaded {
    pub expected: Picture,
    pub actual: Picture,
    names: Vec<String>,
    scale: Scale,
}

impl Shaded {
    /// `encode` gives the digits of the worst pixels.
    pub fn shading(&self, encode: fn(&Cells) -> String) -> Shading {
        Shading {
            channels: self.names.clone(),
            low: self.scale.low,
            high: self.scale.high,
            expected_marks: self.expected.means.letters(),
            actual_marks: self.actual.means.letters(),
            is_right: false,
            worst: WorstPixels {
                expected: encode(&self.expected.worst),
                actual: encode(&self.actual.worst),
                expected_marks: self.expected.worst.letters(),
                actual_marks: self.actual.worst.letters(),
            },
        }
    }

    pub fn in_grey(&self) -> ExtraChannel {
        ExtraChannel {
            expected: self.expected.means.in_grey(),
            actual: self.actual.means.in_grey(),
            shading: self.shading(Cells::in_grey),
        }
    }
}

/// A cell with a wrong pixel.
pub struct WrongCell {
    pub cell: usize,
    /// The worst in the channels that are painted. It is `None` if only others are wrong.
    pub miss: Option<Miss>,
}

pub struct Painter<'a> {
    pub channels: &'a Channels,
    pub pixels: &'a ComparedPixels<'a>,
    pub grid: &'a Grid,
    pub misses: &'a [WrongCell],
}

impl Painter<'_> {
    /// The values of one pixel of each cell, and those of the worst pixels.
    pub fn specimens(&self) -> Specimens {
        // A fixed place within the cells would see only one colour of a regular pattern.
        let scattered = (0..self.grid.cell_count())
            .map(|cell| self.grid.pixel_in(cell, mix(cell as u64 + 1) as usize));
        let misses = self.misses.iter().filter(|_| self.grid.is_scaled());
        let worst = misses.filter_map(|wrong| Some(wrong.miss?.pixel));
        let mut specimens = Specimens::default();
        for pixel in scattered.chain(worst) {
            let finite = |side| self.values(side, pixel).filter(|value| value.is_finite());
            specimens.expected.extend(finite(Panel::Expected));
            specimens.actual.extend(finite(Panel::Actual));
        }
        specimens
    }

    /// Its scale holds those of the `specimens` that are not far off.
    pub fn palette(&self, specimens: &Specimens) -> Palette {
        if self.channels.is_bytes {
            let length = specimens.range(Scale::ALL_FINITE).length();
            let is_wrong = self.misses.iter().any(|wrong| wrong.miss.is_some());
            if !is_wrong || length == 0.0 || length >= LEAST_BYTE_RANGE {
                return Palette {
                    scale: Scale::BYTES,
                    unmarked: Scale::ALL_FINITE,
                };
            }
        }
        let limit = specimens.limit();
        Palette {
            scale: specimens.range(limit).with_length(),
            unmarked: limit,
        }
    }

    fn values(&self, side: Panel, pixel: usize) -> impl Iterator<Item = f64> {
        let parts = self.channels.parts.iter();
        parts.filter_map(move |&part| match self.pixels.sample(side, pixel, part) {
            Shown::Value(value) => Some(value),
            Shown::NotCompared | Shown::Unwritten => None,
        })
    }

    pub fn paint(&self, palette: Palette) -> Shaded {
        Shaded {
            expected: self.paint_side(Panel::Expected, palette),
            actual: self.paint_side(Panel::Actual, palette),
            names: self.channels.names(),
            scale: palette.scale,
        }
    }

    fn paint_side(&self, side: Panel, palette: Palette) -> Picture {
        let cells = 0..self.grid.cell_count();
        let means = parallel::map(cells, |cell| self.paint_cell(side, palette, cell));
        let misses = self.misses.iter().filter(|_| self.grid.is_scaled());
        let worst = misses.map(|wrong| match wrong.miss {
            Some(miss) => self.paint_pixel(side, palette, miss.pixel),
            None => means[wrong.cell],
        });
        Picture {
            worst: Cells(worst.collect()),
            means: Cells(means),
        }
    }

    /// The mean colour of the pixels that have one, and the most common mark.
    fn paint_cell(&self, side: Panel, palette: Palette, cell: usize) -> (Colour, CellMark) {
        let mut counts = [0usize; CellMark::ALL.len()];
        let mut sums = [0usize; 3];
        let mut coloured = 0;
        for pixel in self.grid.pixels_of(cell) {
            let (colour, mark) = self.paint_pixel(side, palette, pixel);
            counts[mark as usize] += 1;
            if !matches!(
                mark,
                CellMark::NotCompared | CellMark::Nan | CellMark::Unwritten
            ) {
                coloured += 1;
                for (sum, level) in sums.iter_mut().zip(colour) {
                    *sum += usize::from(level);
                }
            }
        }
        let commonest = CellMark::ALL
            .into_iter()
            .max_by_key(|&mark| counts[mark as usize]);
        let mean = sums.map(|sum| ((sum + coloured / 2) / coloured.max(1)) as u8);
        (mean, commonest.unwrap_or(CellMark::None))
    }

    fn paint_pixel(&self, side: Panel, palette: Palette, pixel: usize) -> (Colour, CellMark) {
        let mut colour = [0; 3];
        let mut mark = CellMark::None;
        let mut has_value = false;
        for (level, &part) in colour.iter_mut().zip(&self.channels.parts) {
            let sample = self.pixels.sample(side, pixel, part);
            mark = mark.max(palette.mark(sample));
            if let Shown::Value(value) = sample {
                *level = palette.scale.level(value);
                has_value = true;
            }
        }
        if mark == CellMark::NotCompared && has_value {
            mark = CellMark::PartlyCompared;
        }
        if self.channels.parts.len() == 1 {
            colour = [colour[0]; 3];
        }
        (colour, mark)
    }
}
