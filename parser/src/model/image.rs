//! Images and samplers.

use super::Expr;

/// One of OpenCL's enumerated values, with its name less the prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub name: &'static str,
    pub code: u32,
}

/// Names in the order of their codes, from `CL_R`, each with its channels as stored.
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

#[derive(Clone, Copy)]
pub(crate) enum Stored {
    PerChannel(usize),
    Packed(usize),
}

/// Names in the order of their codes, from `CL_SNORM_INT8`, each with its bytes.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Line,
    Plane,
    Volume,
    LineArray,
    PlaneArray,
}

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

#[derive(Clone, Debug, PartialEq)]
pub struct ImageSpec {
    pub kind: ImageKind,
    /// One size for each of [`ImageKind::axes`].
    pub extent: Vec<Expr>,
    pub order: Constant,
    pub channel_type: Constant,
}

impl ImageSpec {
    /// One letter for each channel, as stored.
    pub fn channels(&self) -> &'static str {
        ORDERS[(self.order.code - FIRST_ORDER) as usize].1
    }

    pub fn pixel_size(&self) -> usize {
        match CHANNEL_TYPES[(self.channel_type.code - FIRST_CHANNEL_TYPE) as usize].1 {
            Stored::PerChannel(bytes) => bytes * self.channels().len(),
            Stored::Packed(bytes) => bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized_coords: bool,
    pub addressing_mode: Constant,
    pub filter_mode: Constant,
}
