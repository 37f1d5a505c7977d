//! The local sizes that `max` and `sweep` stand for.

use crate::common::model::{GroupLimits, Shape, items};
use crate::worker::values::expression::is_prime;

/// The largest group that `admits` accepts. Among equals it is the squarest, and then the widest.
pub fn largest_shape(
    limits: &GroupLimits,
    dimensions: usize,
    admits: &mut dyn FnMut(Shape) -> bool,
) -> Option<Shape> {
    (1..=limits.total).rev().find_map(|total| {
        let mut shapes = factorings(total, dimensions);
        shapes.retain(|&shape| limits.check(shape).is_ok());
        shapes.sort_by_key(|&[x, y, z]| (x + y + z, z, y));
        shapes.into_iter().find(|&shape| admits(shape))
    })
}

fn factorings(total: u64, dimensions: usize) -> Vec<Shape> {
    let divisors = |of: u64, axis: usize| -> Vec<u64> {
        if axis >= dimensions {
            return vec![1];
        }
        let small = (1..=of.isqrt()).filter(|&it| of.is_multiple_of(it));
        small
            .flat_map(|it| std::iter::once(it).chain((it * it != of).then_some(of / it)))
            .collect()
    };
    let with_depth = |z: u64| {
        divisors(total / z, 1)
            .into_iter()
            .map(move |y| [total / z / y, y, z])
    };
    divisors(total, 2)
        .into_iter()
        .flat_map(with_depth)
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
            && (!only_powers_of_two || shape.iter().all(|it| it.is_power_of_two()))
            && admits(shape)
    };
    let along = |axis: usize, size: u64| -> Shape {
        std::array::from_fn(|it| if it == axis { size } else { 1 })
    };
    let powers = || (0..=limits.total.max(1).ilog2()).map(|exponent| 1 << exponent);
    let mut shapes: Vec<Shape> = match dimensions {
        1 => powers()
            .chain([3, 7, preferred_multiple - 1, preferred_multiple + 1])
            .map(|size| along(0, size))
            .collect(),
        2 => powers()
            .map(|side| [side, side, 1])
            .chain([
                [2, 1, 1],
                [1, 2, 1],
                [3, 3, 1],
                [3, 7, 1],
                [7, 3, 1],
                [16, 4, 1],
                [4, 16, 1],
                [32, 8, 1],
                [13, 17, 1],
            ])
            .collect(),
        _ => powers()
            .map(|side| [side; 3])
            .chain([
                [2, 1, 1],
                [1, 2, 1],
                [1, 1, 2],
                [3, 3, 3],
                [3, 5, 7],
                [7, 3, 2],
                [8, 4, 2],
                [2, 4, 8],
                [16, 4, 4],
            ])
            .collect(),
    };
    if dimensions > 1 {
        shapes.extend([preferred_multiple - 1, preferred_multiple + 1].map(|size| [size, 2, 1]));
    }
    shapes.retain(|&shape| items(shape) > 0 && admits(shape));
    for axis in 0..dimensions {
        let longest_first = || {
            (1..=limits.along[axis].min(limits.total))
                .rev()
                .map(|size| along(axis, size))
        };
        shapes.extend(longest_first().find(|&shape| admits(shape)));
        if axis == 0 {
            shapes.extend(longest_first().find(|&shape| is_prime(shape[0]) && admits(shape)));
        }
    }
    shapes.extend(largest_shape(limits, dimensions, &mut admits));
    shapes.sort_by_key(|&shape| (items(shape), shape[2], shape[1]));
    shapes.dedup();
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
