//! The shapes and formats of images, and samplers.
//!
//! Each table of names is in the order of OpenCL's codes, so a name's code is the first code plus
//! its index, and this crate needs no OpenCL headers.

use super::Expr;

/// One of OpenCL's enumerated values, such as a channel order or a filter mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    /// The name without its prefix, such as `RGBA` for `CL_RGBA`.
    pub name: &'static str,
    /// The number that OpenCL's headers give it.
    pub code: u32,
}

/// The channel orders from `CL_R` on, each with its channels as they are stored.
pub(crate) const ORDERS: [(&str, &str); 20] = [
    ("R", "R"),
    ("A", "A"),
    ("RG", "RG"),
    ("RA", "RA"),
    ("RGB", "RGB"),
    ("RGBA", "RGBA"),
    ("BGRA", "BGRA"),
    ("ARGB", "ARGB"),
    ("INTENSITY", "I"),
    ("LUMINANCE", "L"),
    ("Rx", "Rx"),
    ("RGx", "RGx"),
    ("RGBx", "RGBx"),
    ("DEPTH", "D"),
    ("DEPTH_STENCIL", "DS"),
    ("sRGB", "RGB"),
    ("sRGBx", "RGBx"),
    ("sRGBA", "RGBA"),
    ("sBGRA", "BGRA"),
    ("ABGR", "ABGR"),
];
pub(crate) const FIRST_ORDER: u32 = 0x10b0;

/// How many bytes a channel type takes.
#[derive(Clone, Copy)]
pub(crate) enum Stored {
    /// Each channel takes this many bytes.
    PerChannel(usize),
    /// All the channels of a pixel share this many bytes.
    Packed(usize),
}

/// The channel types from `CL_SNORM_INT8` on, each with its size.
pub(crate) const CHANNEL_TYPES: [(&str, Stored); 17] = [
    ("SNORM_INT8", Stored::PerChannel(1)),
    ("SNORM_INT16", Stored::PerChannel(2)),
    ("UNORM_INT8", Stored::PerChannel(1)),
    ("UNORM_INT16", Stored::PerChannel(2)),
    ("UNORM_SHORT_565", Stored::Packed(2)),
    ("UNORM_SHORT_555", Stored::Packed(2)),
    ("UNORM_INT_101010", Stored::Packed(4)),
    ("SIGNED_INT8", Stored::PerChannel(1)),
    ("SIGNED_INT16", Stored::PerChannel(2)),
    ("SIGNED_INT32", Stored::PerChannel(4)),
    ("UNSIGNED_INT8", Stored::PerChannel(1)),
    ("UNSIGNED_INT16", Stored::PerChannel(2)),
    ("UNSIGNED_INT32", Stored::PerChannel(4)),
    ("HALF_FLOAT", Stored::PerChannel(2)),
    ("FLOAT", Stored::PerChannel(4)),
    ("UNORM_INT24", Stored::Packed(4)),
    ("UNORM_INT_101010_2", Stored::Packed(4)),
];
pub(crate) const FIRST_CHANNEL_TYPE: u32 = 0x10d0;

pub(crate) const ADDRESSING_MODES: [&str; 5] = [
    "NONE",
    "CLAMP_TO_EDGE",
    "CLAMP",
    "REPEAT",
    "MIRRORED_REPEAT",
];
pub(crate) const FIRST_ADDRESSING_MODE: u32 = 0x1130;
pub(crate) const FILTER_MODES: [&str; 2] = ["NEAREST", "LINEAR"];
pub(crate) const FIRST_FILTER_MODE: u32 = 0x1140;

/// The value of `image_type`, which decides the axes that an image has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ImageKind {
    /// `1d`: a row of pixels.
    Line,
    /// `2d`: an image with a width and a height.
    Plane,
    /// `3d`: an image with a width, a height and a depth.
    Volume,
    /// `1d_array`: an array of `1d` images.
    LineArray,
    /// `2d_array`: an array of `2d` images.
    PlaneArray,
}

/// The word for each kind. [`ImageKind::name`] relies on these being in the order of the variants.
pub(crate) const KINDS: [(&str, ImageKind); 5] = [
    ("1d", ImageKind::Line),
    ("2d", ImageKind::Plane),
    ("3d", ImageKind::Volume),
    ("1d_array", ImageKind::LineArray),
    ("2d_array", ImageKind::PlaneArray),
];

impl ImageKind {
    /// The word after `image_type`.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].0
    }

    /// The properties that give the extent, the fastest axis first.
    pub fn axes(self) -> &'static [&'static str] {
        match self {
            ImageKind::Line => &["image_width"],
            ImageKind::Plane => &["image_width", "image_height"],
            ImageKind::Volume => &["image_width", "image_height", "image_depth"],
            ImageKind::LineArray => &["image_width", "image_array_size"],
            ImageKind::PlaneArray => &["image_width", "image_height", "image_array_size"],
        }
    }
}

/// The shape and the format of an image.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageSpec {
    pub kind: ImageKind,
    /// One size for each of [`ImageKind::axes`].
    pub extent: Vec<Expr>,
    /// The value of `image_channel_order`, such as `RGBA`.
    pub order: Constant,
    /// The value of `image_channel_data_type`, such as `UNORM_INT8`.
    pub channel_type: Constant,
    /// Whether a `.png` file is decoded for it. In piglit's form such a file is raw bytes.
    pub decodes_png: bool,
}

impl ImageSpec {
    /// One letter for each channel, as stored.
    pub fn channels(&self) -> &'static str {
        ORDERS[(self.order.code - FIRST_ORDER) as usize].1
    }

    pub fn pixel_size(&self) -> usize {
        let (_, stored) = CHANNEL_TYPES[(self.channel_type.code - FIRST_CHANNEL_TYPE) as usize];
        match stored {
            Stored::PerChannel(bytes) => bytes * self.channels().len(),
            Stored::Packed(bytes) => bytes,
        }
    }
}

/// A sampler, which says how a kernel reads an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1 instead of counting pixels.
    pub normalized_coords: bool,
    /// What a read outside the image gives, such as `CLAMP_TO_EDGE`.
    pub addressing_mode: Constant,
    /// What a read between pixels gives: `NEAREST` or `LINEAR`.
    pub filter_mode: Constant,
}
