//! Where an output is wrong, and the pictures of an image that is.
//!
//! These types are part of the JSON format, so no field ever changes its name or its meaning.

use serde::{Deserialize, Serialize};

/// Where in one output the wrong elements lie.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MismatchMap {
    /// The kernel's argument that holds the output.
    pub argument: String,
    /// How many elements the output has.
    pub elements: u64,
    /// How many elements each *bin*, or part of the output, covers. The last may cover fewer.
    pub bin_size: u64,
    /// How many elements are wrong in each bin.
    pub wrong: Vec<u64>,
    /// The pictures of the output, if it is an image.
    pub pictures: Option<Pictures>,
}

/// An image that came out wrong, scaled down if it is large.
///
/// Each picture lists its pixels row by row. A pixel is six hex digits for red, green and blue. A
/// [`PictureGuide`] says what they stand for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pictures {
    /// The width of each picture, in pixels.
    pub width: u32,
    /// The height of each picture, in pixels.
    pub height: u32,
    /// The image that the test expects.
    pub expected: String,
    /// The image that the kernel wrote.
    pub actual: String,
    /// The expected image in dark grey, with the wrong pixels in red.
    pub difference: String,
}

/// How to read the [`Pictures`] of one output, and what their colours alone cannot show.
///
/// A pixel of a picture is called a *cell* here, since it may stand for many pixels of the image.
/// Texts that have an entry for each cell list them in the order of the pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PictureGuide {
    /// The place of the output in [`TestResult::mismatches`](crate::TestResult::mismatches).
    pub mismatch: usize,
    /// The image's width, its height, and the number of its layers.
    pub image_size: [u64; 3],
    /// Whether the layers are the slices of a 3D image.
    pub is_volume: bool,
    /// The layers that the pictures show, one below the other.
    pub layers: Vec<u64>,
    /// How many of all the layers have a wrong pixel.
    pub wrong_layers: u64,
    /// A cell is the mean of a square of pixels with this side. It is 1 unless they are scaled.
    pub cell_side: u64,
    /// Whether the pixels may come in any order.
    pub unordered: bool,
    /// How the expected and the actual picture were coloured.
    pub colour: Shading,
    /// The channel that the colours leave out, which is usually alpha. If it is right, it may have
    /// no cells.
    pub extra: Option<ExtraChannel>,
    /// One character for each cell, which names its most common fault: `w` is a wrong value, `n` a
    /// wrong NaN, `u` a pixel that was never written, and `o` one that is left over when the order
    /// does not matter. A cell without any has `.`, or `_` if most of it is not compared.
    pub faults: String,
    /// Two hex digits for each cell, which say how many 255ths of its pixels have a fault, rounded
    /// up. It is empty unless the pictures are scaled.
    pub shares: String,
    /// The pixels around the one that is furthest off. An older report has none.
    pub close_up: Option<CloseUp>,
}

/// How values became the levels of an expected and an actual picture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shading {
    /// The names of the channels that give red, green and blue, in that order. A single channel is
    /// drawn in grey.
    pub channels: Vec<String>,
    /// The value that has level 0 in both pictures.
    pub low: f64,
    /// The value that has level 255 in both pictures.
    pub high: f64,
    /// One character for each cell of the expected picture, which says what most of its pixels
    /// are: `.` is a colour, `_` not compared, `p` not compared in some channels, `u` never
    /// written, `n` NaN, `+` far above the scale and `-` far below it. It is empty if all are
    /// colours.
    pub expected_marks: String,
    /// The same for the actual picture.
    pub actual_marks: String,
    /// Whether these channels are known to be right in every pixel that is drawn.
    pub is_right: bool,
    /// What the means of a scaled picture may hide. It is empty in an older report.
    pub worst: WorstPixels,
}

/// For each cell that has a fault, in the order of the cells, the pixel that is furthest off in the
/// channels of one pair of pictures. A cell that is right in those channels repeats its mean.
///
/// The texts have the form that the pair's own have. All are empty unless the pictures are scaled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorstPixels {
    /// Their expected colours.
    pub expected: String,
    /// Their actual colours.
    pub actual: String,
    /// Their marks in the expected picture.
    pub expected_marks: String,
    /// Their marks in the actual picture.
    pub actual_marks: String,
}

/// A small part of one layer and one channel, in which each cell is a single pixel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CloseUp {
    /// The column, the row and the layer of the wrong pixel that it is about.
    pub pixel: [u64; 3],
    /// The column and the row of its first pixel.
    pub corner: [u64; 2],
    /// How many pixels a row has.
    pub width: u32,
    /// How many rows it has.
    pub height: u32,
    /// The channel that is furthest off. Its scale is narrow enough to show that error, and a
    /// finite value beyond the scale has the level of the nearer end.
    pub channel: ExtraChannel,
    /// One character for each pixel, as in [`PictureGuide::faults`].
    pub faults: String,
}

/// One channel of an image in grey, with two hex digits for each cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExtraChannel {
    /// The channel's own scale and marks.
    pub shading: Shading,
    /// The channel as the test expects it.
    pub expected: String,
    /// The channel as the kernel wrote it.
    pub actual: String,
}
