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
/// Each picture lists its pixels row by row. A pixel is six hex digits for red, green and blue.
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
