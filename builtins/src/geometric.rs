//! The geometric functions, which take whole vectors.

use crate::role::FLOATS;
use crate::{Bound, Precise};
use clc::Scalar::{self, Float, Half};

/// What a geometric function computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    Dot,
    Cross,
    Length,
    Distance,
    Normalize,
}

use Geometry::*;

#[derive(Debug)]
pub struct GeometricFunction {
    pub name: &'static str,
    pub geometry: Geometry,
    /// A `fast_` function is coarse, and its sum of squares may overflow or underflow.
    pub is_fast: bool,
}

const fn row(name: &'static str, geometry: Geometry, is_fast: bool) -> GeometricFunction {
    GeometricFunction {
        name,
        geometry,
        is_fast,
    }
}

static TABLE: &[GeometricFunction] = &[
    row("dot", Dot, false),
    row("cross", Cross, false),
    row("length", Length, false),
    row("distance", Distance, false),
    row("normalize", Normalize, false),
    row("fast_length", Length, true),
    row("fast_distance", Distance, true),
    row("fast_normalize", Normalize, true),
];

impl GeometricFunction {
    pub fn all() -> &'static [GeometricFunction] {
        TABLE
    }

    pub fn named(name: &str) -> Option<&'static GeometricFunction> {
        TABLE.iter().find(|function| function.name == name)
    }

    pub fn types(&self) -> &'static [Scalar] {
        if self.is_fast { &[Float] } else { FLOATS }
    }

    /// The numbers of components that its arguments may have.
    pub fn widths(&self) -> &'static [usize] {
        match self.geometry {
            Cross => &[3, 4],
            _ => &[1, 2, 3, 4],
        }
    }

    pub fn argument_count(&self) -> usize {
        match self.geometry {
            Length | Normalize => 1,
            Dot | Cross | Distance => 2,
        }
    }

    /// The bound of each component of the result.
    pub fn bound(&self, scalar: Scalar, width: usize) -> Bound {
        let n = width as f64;
        // The specification gives `double` the epsilon of `float`.
        let epsilon = match scalar {
            Half => 1.0 / 1024.0,
            _ => f64::from(f32::EPSILON),
        };
        let [half, float, double, fast] = match self.geometry {
            Dot => return Bound::OfLargestSquare((2.0 * n - 1.0) * epsilon),
            Cross => return Bound::OfLargestSquare(3.0 * epsilon),
            Length => [0.25 + 0.5 * n, 2.75 + 0.5 * n, 5.5 + n, 8191.5 + n],
            Distance => [0.0, 2.5, 5.5, 8191.5].map(|ulps| ulps + 2.0 * n),
            Normalize => [1.0, 2.0, 4.5, 8192.0].map(|ulps| ulps + n),
        };
        Bound::Ulps(match scalar {
            _ if self.is_fast => fast,
            Half => half,
            Float => float,
            _ => double,
        })
    }

    /// The components of the result. A function of one argument ignores `second`.
    pub fn apply(&self, first: &[f64], second: &[f64]) -> Vec<Precise> {
        let [a, b] = [first, second].map(|all| Vec::from_iter(all.iter().map(|&x| x.into())));
        match self.geometry {
            Dot => vec![dot(&a, &b)],
            Length => vec![length(&a)],
            Distance => {
                let differences = a.iter().zip(&b).map(|(&x, &y)| x - y);
                vec![length(&Vec::from_iter(differences))]
            }
            Cross => {
                let component = |at: usize| {
                    let (next, last) = ((at + 1) % 3, (at + 2) % 3);
                    match at {
                        3 => 0.0.into(),
                        _ => a[next] * b[last] - a[last] * b[next],
                    }
                };
                (0..a.len()).map(component).collect()
            }
            Normalize => normalize(first),
        }
    }
}

fn dot(a: &[Precise], b: &[Precise]) -> Precise {
    (a.iter().zip(b)).fold(0.0.into(), |sum, (&x, &y)| sum + x * y)
}

fn length(vector: &[Precise]) -> Precise {
    dot(vector, vector).sqrt()
}

/// A vector of zeros stays as it is. Beside an infinity, each finite component counts as zero.
fn normalize(vector: &[f64]) -> Vec<Precise> {
    let has_infinity = vector.iter().any(|x| x.is_infinite());
    let tamed = Vec::from_iter(vector.iter().map(|&x| {
        Precise::from(match has_infinity {
            true if x.is_infinite() => x.signum(),
            true => 0.0 * x,
            false => x,
        })
    }));
    if vector.iter().all(|&x| x == 0.0) {
        return tamed;
    }
    let length = length(&tamed);
    tamed.into_iter().map(|x| x / length).collect()
}
