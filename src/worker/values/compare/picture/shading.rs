//! Turns the values of both images into colours, on one scale.
//!
//! What has no place on the scale gets a *mark* instead, so that it cannot pass for a colour.

use super::grid::Grid;
use super::pixels::{Pixels, Sample, Side};
use crate::common::parallel;
use kernlit_parser::ImageSpec;
use kernlit_reports::Shading;

/// The scale grows by at most this many times its length at each end to hold the actual values.
/// Without a limit, one wild value would turn the rest of both pictures black.
const MAX_GROWTH: f64 = 16.0;

/// The levels of red, green and blue.
pub type Colour = [u8; 3];

/// The components of a pixel that one pair of pictures shows.
pub struct Channels {
    /// The places of those that give red, green and blue. A single one is drawn in grey.
    parts: Vec<usize>,
    names: Vec<String>,
    /// The least that the top of the scale is.
    least_high: f64,
}

impl Channels {
    /// Those that make the colour of a pixel of `width` components, and the first that is left.
    pub fn of(spec: &ImageSpec, width: usize) -> (Self, Option<Self>) {
        let letters = spec.channels();
        // A pixel's type only needs the right size, so its components need not be the channels.
        let are_channels = letters.len() == width;
        let mut parts: Vec<usize> = if are_channels {
            "RGB".chars().filter_map(|it| letters.find(it)).collect()
        } else {
            (0..width.min(3)).collect()
        };
        if parts.is_empty() {
            parts.push(0);
        }
        let name = |&part: &usize| {
            if are_channels {
                letters[part..=part].to_owned()
            } else {
                format!("component {part}")
            }
        };
        // Such an image is meant for the eye, and so keeps its brightness.
        let is_bytes = are_channels && spec.channel_type.name == "UNORM_INT8";
        let showing = |parts: Vec<usize>| Channels {
            names: parts.iter().map(name).collect(),
            parts,
            least_high: if is_bytes { 255.0 } else { 0.0 },
        };
        let extra = (0..width).find(|part| !parts.contains(part));
        (showing(parts), extra.map(|part| showing(vec![part])))
    }
}

/// The cells of an expected and an actual picture.
pub struct Shaded {
    pub expected: Vec<Colour>,
    pub actual: Vec<Colour>,
    pub shading: Shading,
}

impl Shaded {
    pub fn new(channels: &Channels, pixels: &Pixels, grid: &Grid) -> Self {
        let painter = Painter {
            channels,
            pixels,
            grid,
        };
        let scale = painter.scale();
        let (expected, expected_marks) = painter.paint(Side::Expected, scale);
        let (actual, actual_marks) = painter.paint(Side::Actual, scale);
        let mut shading = Shading::default();
        shading.channels.clone_from(&channels.names);
        shading.low = scale.low;
        shading.high = scale.high;
        shading.expected_marks = letters(&expected_marks);
        shading.actual_marks = letters(&actual_marks);
        Shaded {
            expected,
            actual,
            shading,
        }
    }
}

/// A range of values.
#[derive(Clone, Copy)]
struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    const ALL_FINITE: Scale = Scale {
        low: f64::MIN,
        high: f64::MAX,
    };

    fn holding(self, value: f64) -> Self {
        Scale {
            low: self.low.min(value),
            high: self.high.max(value),
        }
    }

    fn level(self, value: f64) -> u8 {
        ((value - self.low) / (self.high - self.low) * 255.0).round() as u8
    }

    fn mark(self, sample: Sample) -> Mark {
        match sample {
            Sample::NotCompared => Mark::NotCompared,
            Sample::Unwritten => Mark::Unwritten,
            Sample::Value(value) if value.is_nan() => Mark::Nan,
            Sample::Value(value) if value > self.high => Mark::Above,
            Sample::Value(value) if value < self.low => Mark::Below,
            Sample::Value(_) => Mark::None,
        }
    }
}

/// A pixel has the last of these that any of its components has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    None,
    PartlyCompared,
    NotCompared,
    Below,
    Above,
    Nan,
    Unwritten,
}

impl Mark {
    const ALL: [Mark; 7] = {
        use Mark::*;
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
            Mark::None => '.',
            Mark::PartlyCompared => 'p',
            Mark::NotCompared => '_',
            Mark::Below => '-',
            Mark::Above => '+',
            Mark::Nan => 'n',
            Mark::Unwritten => 'u',
        }
    }
}

fn letters(marks: &[Mark]) -> String {
    if marks.iter().all(|&mark| mark == Mark::None) {
        return String::new();
    }
    marks.iter().map(|mark| mark.letter()).collect()
}

struct Painter<'a> {
    channels: &'a Channels,
    pixels: &'a Pixels<'a>,
    grid: &'a Grid,
}

impl Painter<'_> {
    /// It holds zero, all finite expected values, and the actual values that are not far off.
    fn scale(&self) -> Scale {
        let least = Scale {
            low: 0.0,
            high: self.channels.least_high,
        };
        let of_expected = self.grown(least, Side::Expected, Scale::ALL_FINITE);
        let growth = (of_expected.high - of_expected.low) * MAX_GROWTH;
        let mut limit = Scale::ALL_FINITE;
        if growth > 0.0 {
            limit.low = limit.low.max(of_expected.low - growth);
            limit.high = limit.high.min(of_expected.high + growth);
        }
        let scale = self.grown(of_expected, Side::Actual, limit);
        if scale.low == scale.high {
            return scale.holding(1.0);
        }
        scale
    }

    /// `scale`, grown to hold each value of `side` that is within `limit`.
    fn grown(&self, scale: Scale, side: Side, limit: Scale) -> Scale {
        let of_cells = parallel::map(0..self.grid.cell_count(), |cell| {
            let mut scale = scale;
            for pixel in self.grid.pixels_of(cell) {
                for &part in &self.channels.parts {
                    if let Sample::Value(value) = self.pixels.sample(side, pixel, part)
                        && (limit.low..=limit.high).contains(&value)
                    {
                        scale = scale.holding(value);
                    }
                }
            }
            scale
        });
        let join = |all: Scale, cell: Scale| all.holding(cell.low).holding(cell.high);
        of_cells.into_iter().fold(scale, join)
    }

    fn paint(&self, side: Side, scale: Scale) -> (Vec<Colour>, Vec<Mark>) {
        let cells = 0..self.grid.cell_count();
        let painted = parallel::map(cells, |cell| self.paint_cell(side, scale, cell));
        painted.into_iter().unzip()
    }

    /// The mean colour of the pixels that have one, and the most common mark.
    fn paint_cell(&self, side: Side, scale: Scale, cell: usize) -> (Colour, Mark) {
        let mut counts = [0usize; Mark::ALL.len()];
        let mut sums = [0usize; 3];
        let mut coloured = 0;
        for pixel in self.grid.pixels_of(cell) {
            let (colour, mark) = self.paint_pixel(side, scale, pixel);
            counts[mark as usize] += 1;
            if !matches!(mark, Mark::NotCompared | Mark::Nan | Mark::Unwritten) {
                coloured += 1;
                for (sum, level) in sums.iter_mut().zip(colour) {
                    *sum += usize::from(level);
                }
            }
        }
        let commonest = Mark::ALL.into_iter().max_by_key(|&it| counts[it as usize]);
        let mean = sums.map(|sum| ((sum + coloured / 2) / coloured.max(1)) as u8);
        (mean, commonest.unwrap_or(Mark::None))
    }

    fn paint_pixel(&self, side: Side, scale: Scale, pixel: usize) -> (Colour, Mark) {
        let mut colour = [0; 3];
        let mut mark = Mark::None;
        let mut has_value = false;
        for (level, &part) in colour.iter_mut().zip(&self.channels.parts) {
            let sample = self.pixels.sample(side, pixel, part);
            mark = mark.max(scale.mark(sample));
            if let Sample::Value(value) = sample {
                *level = scale.level(value);
                has_value = true;
            }
        }
        if mark == Mark::NotCompared && has_value {
            mark = Mark::PartlyCompared;
        }
        if self.channels.parts.len() == 1 {
            colour = [colour[0]; 3];
        }
        (colour, mark)
    }
}
