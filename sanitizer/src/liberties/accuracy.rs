//! How far OpenCL lets each built-in function be from the exact result.

/// The bound of the `half_` and `fast_` functions. It also stands in for `native_` ones.
const HALF_ULPS: f64 = 8192.0;

/// The bounds for `float` in the full profile. Where the specification gives a formula, the figure
/// is that for four components.
const ULPS: [(f64, &str); 8] = [
    (0.5, "fma fdim ldexp fmin fmax"),
    (1.0, "mad"),
    (2.0, "cbrt log1p rsqrt degrees radians mix"),
    (3.0, "exp exp2 exp10 expm1 log log2 log10 sqrt cross"),
    (
        4.0,
        "acos acosh asin asinh cos cosh cospi hypot sin sincos sinh sinpi",
    ),
    (
        6.0,
        "acospi asinpi atan atan2 atan2pi atanh atanpi tan tanh tanpi",
    ),
    (8.0, "dot length normalize"),
    (
        16.0,
        "distance erf erfc lgamma lgamma_r pow pown powr rootn smoothstep tgamma",
    ),
];

/// Their results jump, or are integers.
const STEPS: &str = "ceil floor fmod fract frexp ilogb isequal isgreater isgreaterequal isless \
    islessequal islessgreater isnotequal logb modf remainder remquo rint round sign signbit \
    copysign step trunc write_imagei write_imageui";

/// A small error of an argument stays small in their results.
const STEADY: &str = "fma fdim fmin fmax mad degrees radians mix cross dot length distance hypot";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

/// It is `None` for a function whose result is exact, or is rounded in a way that it states.
pub fn ulps_of(name: &str) -> Option<f64> {
    if ["half_", "fast_", "native_"]
        .iter()
        .any(|start| name.starts_with(start))
    {
        return Some(HALF_ULPS);
    }
    // They convert between floats and the levels of an image.
    if matches!(
        name,
        "read_imagef" | "write_imagef" | "read_imageh" | "write_imageh"
    ) {
        return Some(2.0);
    }
    let row = ULPS.iter().find(|(_, names)| is_among(names, name));
    row.map(|(ulps, _)| *ulps)
}

/// Whether a small error of an argument can become a large one.
pub fn is_sensitive(name: &str) -> bool {
    let gives_bits = name.starts_with("as_")
        || name.starts_with("convert_")
            && !["float", "double"].iter().any(|own| name.contains(own));
    let is_curved = ulps_of(name).is_some() && !name.starts_with("write_image");
    gives_bits || is_among(STEPS, name) || (is_curved && !is_among(STEADY, name))
}
