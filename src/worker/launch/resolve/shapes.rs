//! The local sizes that `max` and `sweep` stand for.
//!
//! This is arithmetic alone. Whether a size suits a case is for the caller's `admits` to say.

use crate::common::model::{Shape, items};
use crate::common::primes::is_prime;
use crate::worker::launch::limits::GroupLimits;
use itertools::Itertools;

/// Odd and lopsided groups, at which kernels often break.
const AWKWARD_LINES: [Shape; 2] = [[3, 1, 1], [7, 1, 1]];
const AWKWARD_PLANES: [Shape; 9] = [
    [2, 1, 1],
    [1, 2, 1],
    [3, 3, 1],
    [3, 7, 1],
    [7, 3, 1],
    [16, 4, 1],
    [4, 16, 1],
    [32, 8, 1],
    [13, 17, 1],
];
const AWKWARD_VOLUMES: [Shape; 9] = [
    [2, 1, 1],
    [1, 2, 1],
    [1, 1, 2],
    [3, 3, 3],
    [3, 5, 7],
    [7, 3, 2],
    [8, 4, 2],
    [2, 4, 8],
    [16, 4, 4],
];

/// The largest group that `admits` accepts. Among equals it is the squarest, and then the widest.
pub fn largest_shape(
    limits: &GroupLimits,
    dimensions: usize,
    admits: &mut dyn FnMut(Shape) -> bool,
) -> Option<Shape> {
    (1..=limits.total).rev().find_map(|total| {
        let mut shapes = shapes_with(total, dimensions);
        shapes.retain(|&shape| limits.check(shape).is_ok());
        shapes.sort_by_key(|&[x, y, z]| (x + y + z, z, y));
        shapes.into_iter().find(|&shape| admits(shape))
    })
}

/// Every shape of exactly `total` work-items.
fn shapes_with(total: u64, dimensions: usize) -> Vec<Shape> {
    let sizes_along = |axis: usize, items: u64| {
        if axis < dimensions {
            divisors(items)
        } else {
            vec![1]
        }
    };
    let mut shapes = Vec::new();
    for z in sizes_along(2, total) {
        for y in sizes_along(1, total / z) {
            shapes.push([total / z / y, y, z]);
        }
    }
    shapes
}

fn divisors(number: u64) -> Vec<u64> {
    let small = (1..=number.isqrt()).filter(|&small| number.is_multiple_of(small));
    small
        .flat_map(|small| [small, number / small])
        .dedup()
        .collect()
}

/// The sizes of a sweep, from small to large.
pub fn sweep_shapes(
    limits: &GroupLimits,
    dimensions: usize,
    preferred_multiple: u64,
    only_powers_of_two: bool,
    admits: &mut dyn FnMut(Shape) -> bool,
) -> Vec<Shape> {
    let mut admits = |shape: Shape| {
        limits.check(shape).is_ok()
            && (!only_powers_of_two || shape.iter().all(|side| side.is_power_of_two()))
            && admits(shape)
    };
    let mut shapes = usual_shapes(limits, dimensions, preferred_multiple);
    shapes.retain(|&shape| items(shape) > 0 && admits(shape));
    // The longest line along each axis, and the longest of prime length along the first.
    for axis in 0..dimensions {
        let lengths = (1..=limits.along[axis].min(limits.total)).rev();
        let mut lines = lengths.map(|length| {
            let mut line = [1; 3];
            line[axis] = length;
            line
        });
        shapes.extend(lines.clone().find(|&line| admits(line)));
        if axis == 0 {
            shapes.extend(lines.find(|&line| is_prime(line[0]) && admits(line)));
        }
    }
    shapes.extend(largest_shape(limits, dimensions, &mut admits));
    shapes.sort_by_key(|&shape| (items(shape), shape[2], shape[1]));
    shapes.dedup();
    shapes
}

/// The powers of two, the awkward shapes, and the neighbours of the size that the device prefers.
fn usual_shapes(limits: &GroupLimits, dimensions: usize, preferred_multiple: u64) -> Vec<Shape> {
    let mut shapes = match dimensions {
        1 => AWKWARD_LINES.to_vec(),
        2 => AWKWARD_PLANES.to_vec(),
        _ => AWKWARD_VOLUMES.to_vec(),
    };
    for exponent in 0..=limits.total.max(1).ilog2() {
        let mut cube = [1; 3];
        cube[..dimensions].fill(1 << exponent);
        shapes.push(cube);
    }
    let height = if dimensions == 1 { 1 } else { 2 };
    shapes.push([preferred_multiple - 1, height, 1]);
    shapes.push([preferred_multiple + 1, height, 1]);
    shapes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::model::DeviceFacts;

    fn limits(total: u64, along: Shape) -> GroupLimits {
        GroupLimits::of_device(
            &DeviceFacts {
                max_group_size: total,
                max_item_sizes: along,
                ..Default::default()
            },
            None,
        )
    }

    #[test]
    fn max_respects_the_total_each_dimension_and_the_case() {
        let gpu = limits(1024, [1024, 1024, 4]);
        assert_eq!(largest_shape(&gpu, 1, &mut |_| true), Some([1024, 1, 1]));
        assert_eq!(largest_shape(&gpu, 2, &mut |_| true), Some([32, 32, 1]));
        assert_eq!(largest_shape(&gpu, 3, &mut |_| true), Some([16, 16, 4]));
        assert_eq!(
            largest_shape(&limits(1024, [100, 1, 1]), 1, &mut |_| true),
            Some([100, 1, 1])
        );
        assert_eq!(
            largest_shape(&gpu, 1, &mut |[x, ..]| 3000 % x == 0),
            Some([1000, 1, 1])
        );
        assert_eq!(
            largest_shape(&gpu, 2, &mut |[x, y, _]| 6 % x == 0 && 7 % y == 0),
            Some([6, 7, 1])
        );
        assert_eq!(largest_shape(&gpu, 1, &mut |_| false), None);
    }

    #[test]
    fn a_sweep_climbs_through_the_awkward_sizes() {
        let sizes = |pow2, admits: &mut dyn FnMut(Shape) -> bool| -> Vec<u64> {
            sweep_shapes(&limits(200, [200; 3]), 1, 32, pow2, admits)
                .iter()
                .map(|shape| shape[0])
                .collect()
        };
        assert_eq!(
            sizes(false, &mut |_| true),
            [1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64, 128, 199, 200]
        );
        assert_eq!(sizes(true, &mut |_| true), [1, 2, 4, 8, 16, 32, 64, 128]);
        assert_eq!(
            sizes(false, &mut |[x, ..]| 60 % x == 0),
            [1, 2, 3, 4, 5, 60]
        );
    }

    #[test]
    fn a_sweep_in_three_dimensions_has_the_long_thin_shapes() {
        let shapes = sweep_shapes(&limits(256, [256, 256, 64]), 3, 1, false, &mut |_| true);
        for shape in [
            [1, 1, 1],
            [256, 1, 1],
            [1, 256, 1],
            [1, 1, 64],
            [3, 5, 7],
            [8, 8, 4],
        ] {
            assert!(shapes.contains(&shape), "{shape:?}");
        }
        assert!(shapes.is_sorted_by_key(|&shape| items(shape)));
    }
}
