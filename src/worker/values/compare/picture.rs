//! Draws an image that came out wrong, beside what was expected.

use super::{Expectation, ImageView};
use crate::worker::values::data::Array;
use kernlit_reports::Pictures;

/// Larger images are scaled down to this many pixels a side.
const MAX_SIDE: usize = 128;

/// Layers and slices lie one below the other.
pub fn draw(view: ImageView, expectation: &Expectation, actual: &Array) -> Pictures {
    let (full_width, full_height) = (
        view.extent[0] as usize,
        (view.extent[1] * view.extent[2]) as usize,
    );
    let step = full_width.max(full_height).div_ceil(MAX_SIDE);
    let (width, height) = (full_width.div_ceil(step), full_height.div_ceil(step));
    let (expected, parts) = (&*expectation.array, actual.layout.width());

    // Both pictures get the scale of the expected one, so that equal values look equal.
    let finite = (0..expected.component_count())
        .map(|index| expected.get(index).real())
        .filter(|value| value.is_finite());
    let usual_top = if view.spec.channel_type.name == "UNORM_INT8" {
        255.0
    } else {
        1.0
    };
    let (low, high) = finite.fold((0.0f64, usual_top), |(low, high), value| {
        (low.min(value), value.max(high))
    });
    let channels = view.spec.channels();
    let colour = |array: &Array, pixel: usize| {
        let part_for = |letter| {
            if parts > 1 && channels.len() == parts {
                channels.find(letter)
            } else {
                Some(0)
            }
        };
        let level = |part: usize| {
            ((array.get(pixel * parts + part).real() - low) / (high - low) * 255.0).round() as u8
        };
        ['R', 'G', 'B'].map(|letter| part_for(letter).map_or(0, level))
    };

    // A wrong pixel stands for its whole block, so that scaling cannot hide it.
    let mut wrong_in_block = vec![None; width * height];
    for index in (0..actual.component_count())
        .filter(|&it| !expectation.is_wildcard(it) && !expectation.accepts(it, actual.get(it).bits))
    {
        let pixel = index / parts;
        wrong_in_block[pixel / full_width / step * width + pixel % full_width / step] = Some(pixel);
    }
    let picture = |paint: &dyn Fn(usize, bool) -> [u8; 3]| {
        let hex = |(block, wrong): (usize, &Option<usize>)| {
            let [red, green, blue] = paint(
                wrong.unwrap_or((block / width * full_width + block % width) * step),
                wrong.is_some(),
            );
            format!("{red:02x}{green:02x}{blue:02x}")
        };
        wrong_in_block.iter().enumerate().map(hex).collect()
    };
    Pictures {
        width: width as u32,
        height: height as u32,
        expected: picture(&|pixel, _| colour(expected, pixel)),
        actual: picture(&|pixel, _| colour(actual, pixel)),
        difference: picture(&|pixel, is_wrong| {
            if is_wrong {
                [255, 48, 48]
            } else {
                [colour(expected, pixel)[1] / 4; 3]
            }
        }),
    }
}
