//! Gives an expectation more room than its header does.

use crate::common::model::Slack;
use crate::worker::values::array::Array;
use crate::worker::values::compare::Expectation;
use kernlit_parser::{ImageSpec, Tolerance};

pub fn widen(expectation: &mut Expectation, slack: Slack, image: Option<&ImageSpec>) {
    // A float is rounded to one of the two nearest levels of an image.
    let has_levels = image.is_some_and(|image| image.channel_type.name.contains("NORM"));
    let whole = u64::from(slack.moves_integers || has_levels);
    let mut bound = slack.least;
    if expectation.array.layout.scalars().any(|own| own.is_float()) {
        if slack.may_cancel {
            bound = bound.max(slack.share * median_size(&expectation.array));
        }
        let ulp = Tolerance::Ulp {
            bound: 1.0,
            whole: 0,
        };
        (expectation.tolerances).extend([ulp, Tolerance::Relative(slack.share)]);
    }
    (expectation.tolerances).push(Tolerance::Absolute { bound, whole });
}

/// Of the finite floats. It is zero if there are none.
fn median_size(values: &Array) -> f64 {
    let components = (0..values.component_count()).map(|index| values.get(index));
    let floats = components.filter(|own| own.scalar.is_float());
    let mut sizes = Vec::from_iter(floats.map(|own| own.real().abs()));
    sizes.retain(|size| size.is_finite());
    match sizes.len() {
        0 => 0.0,
        count => {
            *sizes
                .select_nth_unstable_by((count - 1) / 2, f64::total_cmp)
                .1
        }
    }
}
