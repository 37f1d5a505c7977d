//! How far OpenCL lets each built-in function be from the exact result.

use clc::Scalar;
use kernlit_builtins::{Bound, RealFunction};

/// It stands in for the bound of a `native_` function, which has none.
const NATIVE_ULPS: f64 = 8192.0;

/// A small error of an argument stays small in their results.
const STEADY: &str = "fma fdim fmin fmax mad degrees radians mix cross dot length distance hypot";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

/// The bound for `float`, and for four components where that matters. It is `None` for a function
/// whose result is exact, or is rounded in a way that it states.
pub fn ulps_of(name: &str) -> Option<f64> {
    match name {
        _ if name.starts_with("native_") => return Some(NATIVE_ULPS),
        // They convert between floats and the levels of an image.
        "read_imagef" | "write_imagef" | "read_imageh" | "write_imageh" => return Some(2.0),
        // They may give either zero, or either NaN.
        "fmin" | "fmax" => return Some(0.5),
        _ => {}
    }
    Some(match Bound::of(name, Scalar::Float, 4)? {
        Bound::Exact => return None,
        Bound::Rounded => 0.5,
        Bound::Ulps(ulps) => ulps,
        Bound::OfLargestSquare(share) => share / f64::from(f32::EPSILON),
        // These have no bound in ulps, so they get what their plain arithmetic loses.
        Bound::Absolute(_) | Bound::Unlimited => match name {
            "mad" => 1.0,
            "mix" => 2.0,
            _ => 16.0,
        },
    })
}

/// Whether a small error of an argument can become a large one.
pub fn is_sensitive(name: &str) -> bool {
    let gives_bits = name.starts_with("as_")
        || name.starts_with("convert_")
            && !["float", "double"].iter().any(|own| name.contains(own));
    let is_curved = ulps_of(name).is_some() && !name.starts_with("write_image");
    let jumps = RealFunction::named(name).is_some_and(RealFunction::jumps)
        || matches!(name, "copysign" | "write_imagei" | "write_imageui");
    gives_bits || jumps || (is_curved && !is_among(STEADY, name))
}
