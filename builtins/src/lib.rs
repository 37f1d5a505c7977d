//! The table of OpenCL C's built-in functions that compute.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device, and gives the same values on every host. The bounds are those of the full profile.
//!
//! ```
//! use clc::Scalar::{Double, Float, UChar};
//! use kernlit_builtins::{Bound, Conversion, Demand, IntegerFunction, Precise, RealFunction};
//!
//! let add_sat = IntegerFunction::named("add_sat").unwrap();
//! assert_eq!(add_sat.apply(UChar, &[200, 100]), Some(255));
//!
//! let sinpi = RealFunction::named("sinpi").unwrap();
//! assert_eq!(sinpi.fast.apply(&[0.5]), 1.0);
//! assert_eq!(sinpi.bound(Double), Bound::Ulps(4.0));
//! assert_eq!(sinpi.demand(Float, &[-3.0]), Demand::Exactly(-0.0));
//! let precise = sinpi.precise(&[Precise::parse("0.25").unwrap()]);
//! assert_eq!(precise.to_string(), "0.7071067811865475244008444");
//!
//! let (conversion, _width) = Conversion::named("convert_uchar4_sat_rtp").unwrap();
//! assert_eq!(conversion.of_real(2.1), Some(3));
//! ```

mod bound;
mod conversion;
mod geometric;
mod integer;
mod precise;
mod real;
mod role;

pub use bound::Bound;
pub use conversion::{Conversion, Rounding};
pub use geometric::{GeometricFunction, Geometry};
pub use integer::{IntegerFunction, all, any, select};
pub use precise::Precise;
pub use real::{Chapter, Demand, Meaning, RealFunction};
pub use role::{FLOATS, INTEGERS, Role, integer_of_size};
