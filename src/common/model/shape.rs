//! Sizes in up to three dimensions.
//!
//! A shape always has three numbers. Along a dimension that is not used, the size is 1.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A size along x, y and z.
pub type Shape = [u64; 3];

/// The work-items of one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub dimensions: usize,
    pub global: Shape,
    /// `None` leaves it to the driver.
    pub local: Option<Shape>,
    pub offset: Option<[u64; 3]>,
}

impl Range {
    pub const ONE_ITEM: Range = Range {
        dimensions: 1,
        global: [1; 3],
        local: None,
        offset: None,
    };
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = |shape| shape_name(shape, self.dimensions);
        let local = self.local.map_or("NULL".into(), name);
        write!(f, "global size {}, local size {local}", name(self.global))?;
        match self.offset {
            Some(offset) => write!(f, ", offset {}", name(offset)),
            None => Ok(()),
        }
    }
}

/// How many work-items a shape has. The count stops at the largest `u128`.
pub fn items(shape: Shape) -> u128 {
    let sizes = shape.into_iter().map(u128::from);
    sizes.fold(1, u128::saturating_mul)
}

/// Whether `global` is a whole number of groups along every dimension.
pub fn divides(local: Shape, global: Shape) -> bool {
    (0..3).all(|axis| global[axis].is_multiple_of(local[axis]))
}

/// Such as `16x4`.
pub fn shape_name(shape: Shape, dimensions: usize) -> String {
    shape[..dimensions].iter().join("x")
}
