//! Versions of OpenCL and of OpenCL C.
//!
//! A version is one number, so versions compare in the order of their releases.

use derive_more::Display;
use serde::{Deserialize, Serialize};

/// An OpenCL or OpenCL C version, as ten times the major number plus the minor.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Default, Serialize, Deserialize, Display,
)]
#[display("{}.{}", _0 / 10, _0 % 10)]
pub struct Version(pub u8);

impl Version {
    /// Reads `12` or `1.2`.
    pub fn parse(text: &str) -> Option<Version> {
        match *text.as_bytes() {
            [major @ b'1'..=b'9', minor @ b'0'..=b'9']
            | [major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9'] => {
                Some(Version((major - b'0') * 10 + minor - b'0'))
            }
            _ => None,
        }
    }
}
