//! The work sizes that each family of the selftest runs at.
//!
//! The sizes are expressions in the header's syntax, so they adapt to each device. In them, `M` is
//! the kernel's largest group, and `X`, `Y` and `Z` are the local size along each dimension.

use Local::{Null, Required, UpTo};

/// How a shape sets its local size.
pub enum Local {
    /// Each of these sizes is trimmed to what the device and the kernel allow.
    UpTo(&'static [&'static str]),
    /// The driver chooses the local size.
    Null,
    /// The kernel has this `reqd_work_group_size`.
    Required([u32; 3]),
}

/// A *shape* is the local size, global size and global offset of one case.
pub struct Shape {
    /// The name of the case.
    pub name: &'static str,
    pub local: Local,
    /// The global size along each dimension.
    pub global: &'static [&'static str],
    /// The value of the header's `global_offset`.
    pub offset: &'static str,
}

const fn shape(name: &'static str, local: Local, global: &'static [&'static str]) -> Shape {
    Shape {
        name,
        local,
        global,
        offset: "NULL",
    }
}

const fn offset(offset: &'static str, shape: Shape) -> Shape {
    Shape { offset, ..shape }
}

/// No shape needs a buffer of more than 1 MiB, which every device can allocate.
pub const SHAPES: [Shape; 40] = [
    shape("1D, local M, global M", UpTo(&["M"]), &["X"]),
    shape("1D, local M, global M+1", UpTo(&["M"]), &["X + 1"]),
    shape("1D, local M, global M+11", UpTo(&["M"]), &["X + 11"]),
    shape("1D, local M, global M+53", UpTo(&["M"]), &["X + 53"]),
    shape("1D, local M, global 2M-1", UpTo(&["M"]), &["2 * X - 1"]),
    shape(
        "1D, local M, global a prime between M and 2M",
        UpTo(&["M"]),
        &["next_prime(X + X / 4)"],
    ),
    shape("1D, local M, global 65537", UpTo(&["M"]), &["65537"]),
    shape("1D, local M, global 199999", UpTo(&["M"]), &["199999"]),
    shape("1D, local M, global under M", UpTo(&["M"]), &["X / 3 + 1"]),
    shape(
        "1D, local a large prime, global 100003",
        UpTo(&["next_prime(M / 2)"]),
        &["100003"],
    ),
    shape("1D, local 7, global 100", UpTo(&["7"]), &["100"]),
    shape("1D, local 1, global 13", UpTo(&["1"]), &["13"]),
    shape(
        "2D, local Mx1, remainder in x",
        UpTo(&["M", "1"]),
        &["X + 5", "3"],
    ),
    shape(
        "2D, local 1xM, remainder in y",
        UpTo(&["1", "M"]),
        &["3", "Y + 5"],
    ),
    shape(
        "2D, local 16 by the most, remainder in x",
        UpTo(&["16", "M"]),
        &["2 * X + 3", "2 * Y"],
    ),
    shape(
        "2D, local 16 by the most, remainder in y",
        UpTo(&["16", "M"]),
        &["2 * X", "2 * Y + 3"],
    ),
    shape(
        "2D, local 16 by the most, remainder in both",
        UpTo(&["16", "M"]),
        &["3 * X - 1", "Y + 1"],
    ),
    shape(
        "2D, local 13x17, no remainder",
        UpTo(&["13", "17"]),
        &["3 * X", "2 * Y"],
    ),
    shape(
        "2D, local 13x17, remainder in both",
        UpTo(&["13", "17"]),
        &["2 * X + 1", "3 * Y - 1"],
    ),
    shape(
        "2D, local 13x17, global primes",
        UpTo(&["13", "17"]),
        &["251", "127"],
    ),
    shape(
        "3D, local 1x1xM, remainder in z",
        UpTo(&["1", "1", "M"]),
        &["2", "3", "Z + 1"],
    ),
    shape(
        "3D, local 4x4 by the most, remainder in x",
        UpTo(&["4", "4", "M"]),
        &["2 * X + 1", "2 * Y", "Z"],
    ),
    shape(
        "3D, local 4x4 by the most, remainder in y",
        UpTo(&["4", "4", "M"]),
        &["X", "2 * Y + 3", "2 * Z"],
    ),
    shape(
        "3D, local 4x4 by the most, remainder in z",
        UpTo(&["4", "4", "M"]),
        &["2 * X", "Y", "2 * Z + 1"],
    ),
    shape(
        "3D, local 4x4 by the most, remainder in all",
        UpTo(&["4", "4", "M"]),
        &["X + 1", "2 * Y + 2", "2 * Z - 1"],
    ),
    shape(
        "3D, local 3x5x7, no remainder",
        UpTo(&["3", "5", "7"]),
        &["2 * X", "2 * Y", "2 * Z"],
    ),
    shape(
        "3D, local 3x5x7, remainder in all",
        UpTo(&["3", "5", "7"]),
        &["3 * X + 1", "2 * Y + 4", "Z + 3"],
    ),
    shape(
        "3D, local 3x5x7, global primes",
        UpTo(&["3", "5", "7"]),
        &["37", "23", "29"],
    ),
    shape("1D, local NULL, global 4M", Null, &["4 * M"]),
    shape(
        "1D, local NULL, global a prime",
        Null,
        &["next_prime(2 * M)"],
    ),
    shape("2D, local NULL", Null, &["M + 3", "7"]),
    shape("3D, local NULL", Null, &["M + 1", "3", "5"]),
    offset(
        "1000003",
        shape("1D, local M, offset", UpTo(&["M"]), &["2 * X + 7"]),
    ),
    offset(
        "5 300",
        shape(
            "2D, local 13x17, offset",
            UpTo(&["13", "17"]),
            &["2 * X + 5", "Y + 2"],
        ),
    ),
    offset(
        "11 0 70000",
        shape(
            "3D, local 3x5x7, offset",
            UpTo(&["3", "5", "7"]),
            &["X + 2", "2 * Y + 1", "2 * Z + 6"],
        ),
    ),
    offset(
        "9 4",
        shape("2D, local NULL, offset", Null, &["M + 3", "7"]),
    ),
    shape(
        "1D, reqd_work_group_size 16",
        Required([16, 1, 1]),
        &["3 * X + 5"],
    ),
    shape(
        "2D, reqd_work_group_size 5x3",
        Required([5, 3, 1]),
        &["2 * X + 2", "3 * Y + 1"],
    ),
    shape(
        "3D, reqd_work_group_size 3x2x4",
        Required([3, 2, 4]),
        &["2 * X + 1", "2 * Y + 1", "Z + 3"],
    ),
    offset(
        "7 8 9",
        shape(
            "3D, reqd_work_group_size 3x2x4, offset",
            Required([3, 2, 4]),
            &["X + 2", "Y + 1", "2 * Z + 1"],
        ),
    ),
];
