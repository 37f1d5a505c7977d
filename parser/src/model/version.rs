//! Versions of OpenCL and of OpenCL C.
//!
//! A version is one number, so versions compare in the order of their releases.

use std::fmt;

/// An OpenCL or OpenCL C version, as ten times the major number plus the minor.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Default,
    serde::Serialize,
    serde::Deserialize,
)]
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

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}
