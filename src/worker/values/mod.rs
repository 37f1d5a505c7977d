//! The contents of buffers on the host: how they are made, computed and compared.
//!
//! Nothing here needs a device.

pub mod array;
pub mod compare;
pub mod data;
pub mod expression;
pub mod fill;
pub mod unrounded;
