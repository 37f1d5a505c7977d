//! Whether a launch fits a device.
//!
//! Each reason to skip gives both figures: what the case asks for, and the limit. A size that
//! no device could take is a mistake in the test, since a skip would hide it everywhere.

use crate::common::model::{DeviceFacts, Finding, ImageLimits, Range, Shape, SkipReason, items};
use crate::common::quirks::pocl;
use kernlit_parser::{ImageKind, Span};

/// The largest groups.
#[derive(Clone, Copy, Debug)]
pub struct GroupLimits {
    /// The most work-items in all.
    pub total: u64,
    /// The most along each dimension.
    pub along: Shape,
    /// Whether `total` comes from the configuration rather than the device.
    is_configured: bool,
}

impl GroupLimits {
    /// `cap` is the configured `max_local_size`.
    pub fn of_device(facts: &DeviceFacts, cap: Option<u64>) -> Self {
        let cap = cap.filter(|cap| *cap < facts.max_group_size);
        GroupLimits {
            total: cap.unwrap_or(facts.max_group_size),
            along: facts.max_item_sizes,
            is_configured: cap.is_some(),
        }
    }

    /// These limits, held to `total` work-items.
    pub fn at_most(self, total: u64) -> Self {
        let total = self.total.min(total);
        GroupLimits {
            total,
            along: self.along.map(|size| size.min(total)),
            ..self
        }
    }

    pub fn check(&self, local: Shape) -> Result<(), SkipReason> {
        for (axis, (size, limit)) in local.into_iter().zip(self.along).enumerate() {
            SkipReason::unless(size <= limit, || {
                format!(
                    "local size {size} along {} exceeds the device's limit of {limit}",
                    ["x", "y", "z"][axis]
                )
            })?;
        }
        let whose = if self.is_configured {
            "the configured max_local_size"
        } else {
            "the device's limit"
        };
        SkipReason::unless(items(local) <= self.total.into(), || {
            format!(
                "a work-group of {} items exceeds {whose} of {}",
                items(local),
                self.total
            )
        })
    }
}

/// Refuses an amount that no `size_t` can hold. `what` names it.
pub fn check_overflow(amount: u128, what: &str, span: Span) -> Result<(), Finding> {
    if amount <= u64::MAX.into() {
        return Ok(());
    }
    // Products stop at the largest `u128`.
    let about = if amount == u128::MAX { "over " } else { "" };
    let message =
        format!("overflow: {what} is {about}{amount}, and no device counts past 2^64 - 1");
    Err(Finding::mistake(span, message))
}

/// Checks that the device's `size_t` can count the work-items, and hold their ids.
pub fn check_range(facts: &DeviceFacts, range: &Range, span: Span) -> Result<(), Finding> {
    check_overflow(items(range.global), "the number of work-items", span)?;
    if let Some(local) = range.local {
        check_overflow(items(local), "the number of items in a work-group", span)?;
    }
    let mut end = 0;
    for (size, offset) in range.global.into_iter().zip(range.offset.unwrap_or([0; 3])) {
        end = end.max(u128::from(size) + u128::from(offset));
    }
    let what = "the global size plus the offset";
    check_overflow(end, what, span)?;
    let limit = u32::MAX;
    SkipReason::unless(facts.address_bits != 32 || end <= limit.into(), || {
        format!("{what} is {end}, which exceeds this 32-bit device's limit of {limit}")
    })?;
    Ok(())
}

pub fn check_constant_buffer(facts: &DeviceFacts, bytes: u128) -> Result<(), SkipReason> {
    let limit = facts.constant_memory;
    SkipReason::unless(bytes <= limit.into(), || {
        format!("a `constant` buffer of {bytes} bytes exceeds the device's limit of {limit}")
    })
}

pub fn check_constant_arguments(facts: &DeviceFacts, count: u64) -> Result<(), SkipReason> {
    let limit = facts.constant_arguments;
    SkipReason::unless(count <= limit, || {
        format!("{count} `constant` arguments exceed the device's limit of {limit}")
    })
}

/// `origin` is where a sub-buffer starts, in bytes.
pub fn check_origin(facts: &DeviceFacts, origin: usize) -> Result<(), SkipReason> {
    let alignment = facts.base_alignment.max(1);
    SkipReason::unless((origin as u64).is_multiple_of(alignment), || {
        format!(
            "a sub-buffer starts at byte {origin}, and the device needs a multiple of {alignment}"
        )
    })
}

pub fn check_allocation(facts: &DeviceFacts, bytes: u128) -> Result<(), SkipReason> {
    let limit = facts.max_allocation;
    SkipReason::unless(bytes <= limit.into(), || {
        format!("a buffer of {bytes} bytes exceeds the device's largest allocation of {limit}")
    })
}

pub fn check_total_memory(facts: &DeviceFacts, bytes: u128) -> Result<(), SkipReason> {
    let limit = facts.global_memory;
    SkipReason::unless(bytes <= limit.into(), || {
        format!("buffers of {bytes} bytes in all exceed the device's global memory of {limit}")
    })
}

pub fn check_local_memory(facts: &DeviceFacts, bytes: u128) -> Result<(), SkipReason> {
    let limit = facts.local_memory;
    SkipReason::unless(bytes <= limit.into(), || {
        format!("the kernel needs {bytes} bytes of local memory, and the device has {limit}")
    })
}

fn image_limits(facts: &DeviceFacts) -> Result<ImageLimits, SkipReason> {
    let none = || SkipReason("the device has no image support".into());
    facts.images.ok_or_else(none)
}

/// For an `image1d_buffer_t`.
pub fn check_buffer_image(
    facts: &DeviceFacts,
    width: u64,
    is_written: bool,
) -> Result<(), SkipReason> {
    let images = image_limits(facts)?;
    let (limit, verb) = match is_written && pocl::cannot_write_buffer_images(facts) {
        true => (images.plane[0], "written through"),
        false => (images.of_buffer, "given to"),
    };
    SkipReason::unless(width <= limit, || {
        format!(
            "{width} pixels exceed the device's limit of {limit} for an image that is {verb} an \
             `image1d_buffer_t`"
        )
    })
}

/// For a 2-D image over a buffer. `pitch` is in pixels.
pub fn check_pitch(facts: &DeviceFacts, pitch: u64) -> Result<(), SkipReason> {
    let alignment = image_limits(facts)?.pitch_alignment;
    SkipReason::unless(alignment > 0, || {
        "the device makes no 2d image from a buffer: it lacks cl_khr_image2d_from_buffer".into()
    })?;
    SkipReason::unless(pitch.is_multiple_of(alignment), || {
        format!(
            "an image has a `pitch` of {pitch} pixels, and the device needs a multiple of \
             {alignment}"
        )
    })
}

pub fn check_image(facts: &DeviceFacts, kind: ImageKind, extent: Shape) -> Result<(), SkipReason> {
    let images = image_limits(facts)?;
    let [width, height] = images.plane;
    let limits = match kind {
        ImageKind::Line | ImageKind::Plane | ImageKind::PlaneArray => {
            [width, height, images.layers]
        }
        ImageKind::LineArray => [width, images.layers, 1],
        ImageKind::Volume => images.volume,
    };
    for (axis, name) in kind.axes().iter().enumerate() {
        let (size, limit) = (extent[axis], limits[axis]);
        SkipReason::unless(size <= limit, || {
            let kind = kind.name();
            format!("{name} {size} exceeds the device's limit of {limit} for a {kind} image")
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu() -> DeviceFacts {
        DeviceFacts {
            max_group_size: 1024,
            max_item_sizes: [1024, 512, 64],
            max_allocation: 4000,
            global_memory: 9000,
            local_memory: 48,
            constant_memory: 64,
            constant_arguments: 9,
            images: Some(ImageLimits {
                plane: [80, 70],
                volume: [30, 20, 10],
                layers: 5,
                of_buffer: 900,
                ..Default::default()
            }),
            ..Default::default()
        }
    }

    #[track_caller]
    fn assert_boundary(limit: u64, check: impl Fn(u64) -> Result<(), SkipReason>) {
        assert_eq!(check(limit), Ok(()));
        let reason = check(limit + 1).unwrap_err().0;
        assert!(
            reason.contains(&limit.to_string()) && reason.contains(&(limit + 1).to_string()),
            "{reason}"
        );
    }

    #[test]
    fn each_dimension_has_its_own_limit() {
        let limits = GroupLimits::of_device(&gpu(), None);
        assert_boundary(1024, |size| limits.check([size, 1, 1]));
        assert_boundary(512, |size| limits.check([1, size, 1]));
        assert_boundary(64, |size| limits.check([1, 1, size]));
    }

    #[test]
    fn the_product_has_a_limit_and_may_overflow() {
        let limits = GroupLimits::of_device(&gpu(), None);
        assert_eq!(limits.check([16, 16, 4]), Ok(()));
        assert_eq!(
            limits.check([41, 5, 5]).unwrap_err().0,
            "a work-group of 1025 items exceeds the device's limit of 1024"
        );
        let boundless = GroupLimits {
            along: [u64::MAX; 3],
            ..limits
        };
        assert!(boundless.check([1 << 32, 1 << 32, 1]).is_err());
        assert!(boundless.check([1 << 63; 3]).is_err());
    }

    #[test]
    fn the_configured_cap_is_a_limit_too() {
        assert_boundary(100, |size| {
            GroupLimits::of_device(&gpu(), Some(100)).check([size, 1, 1])
        });
    }

    #[test]
    fn each_kind_of_memory_has_its_limit() {
        assert_boundary(4000, |bytes| check_allocation(&gpu(), bytes.into()));
        assert_boundary(9000, |bytes| check_total_memory(&gpu(), bytes.into()));
        assert_boundary(48, |bytes| check_local_memory(&gpu(), bytes.into()));
        assert_boundary(64, |bytes| check_constant_buffer(&gpu(), bytes.into()));
        assert_boundary(9, |count| check_constant_arguments(&gpu(), count));
    }

    #[test]
    fn ids_past_32_bits_are_a_skip_there_and_past_64_a_mistake() {
        let check = |address_bits, offset| {
            let facts = DeviceFacts {
                address_bits,
                ..gpu()
            };
            let range = Range {
                dimensions: 1,
                global: [2, 1, 1],
                local: None,
                offset: Some([offset, 0, 0]),
            };
            check_range(&facts, &range, Span::default())
        };
        assert!(check(32, (1 << 32) - 3).is_ok());
        assert!(matches!(check(32, (1 << 32) - 2), Err(Finding::Skipped(_))));
        assert!(check(64, u64::MAX - 2).is_ok());
        assert!(matches!(check(64, u64::MAX - 1), Err(Finding::Mistake(_))));
    }

    #[test]
    fn each_axis_of_an_image_has_its_limit() {
        assert_boundary(80, |size| {
            check_image(&gpu(), ImageKind::Line, [size, 1, 1])
        });
        assert_boundary(70, |size| {
            check_image(&gpu(), ImageKind::Plane, [1, size, 1])
        });
        assert_boundary(10, |size| {
            check_image(&gpu(), ImageKind::Volume, [1, 1, size])
        });
        assert_boundary(5, |size| {
            check_image(&gpu(), ImageKind::LineArray, [1, size, 1])
        });
        assert_boundary(5, |size| {
            check_image(&gpu(), ImageKind::PlaneArray, [1, 1, size])
        });
        assert_boundary(900, |size| check_buffer_image(&gpu(), size, true));
        assert!(check_image(&DeviceFacts::default(), ImageKind::Plane, [1; 3]).is_err());
    }
}
