//! What a header may take from other files: the source's types, and the shapes of images.
//!
//! This crate reads no file and has no compiler, so its user supplies these.

use crate::model::Type;

/// The facts that [`complete`](crate::complete) needs.
pub trait LateFacts {
    /// The type that the source gives a name which `structs` lists.
    fn source_type(&self, name: &str) -> Option<Type>;

    /// What the file at `path`, which counts from the test, says of its image.
    fn image_file(&self, path: &str) -> ImageFile;
}

/// What a file says of the image that it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImageFile {
    /// It has these pixels.
    Holds {
        /// The short name of the format that suits them, such as `rgba8`.
        format: String,
        /// The size along one to three axes, the width first.
        extent: Vec<u64>,
    },
    Missing,
    /// It cannot be read as an image, for this reason.
    Unusable(String),
}
