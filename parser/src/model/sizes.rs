//! The work sizes of a launch.
//!
//! A key that nothing set stays `None` and does not get its default here, so that sizes from
//! several places can be combined with [`WorkSpec::or`].

use super::Expr;
use crate::diagnostics::Span;
use std::sync::Arc;

/// A global size, local size or offset, as one to three numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes {
    /// The numbers along x, y and z, as far as they are given.
    pub along: Arc<[Expr]>,
    pub span: Span,
}

/// The value of `local_size`, which decides the size of a work-group.
#[derive(Clone, Debug, PartialEq)]
pub enum LocalSize {
    /// The size is given as numbers or expressions.
    Fixed(Sizes),
    /// `NULL`: the driver chooses the size.
    Null,
    /// `max`: the runner chooses the largest size that the launch can have on the device.
    Max,
    /// `sweep`: the case runs at several sizes.
    Sweep(Sweep),
}

/// A sweep runs a case once for each of several local sizes. This type says which sizes.
#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    /// `sweep` alone: the runner chooses the sizes to suit the device and the kernel.
    All,
    /// `sweep pow2`: the runner tries only powers of two.
    PowersOfTwo,
    /// The sizes are listed, as in `sweep 16 16x4`. An axis that was left out is 1.
    Listed(Arc<[[u64; 3]]>),
}

/// What happens if the local size does not divide the global size, on a device that needs all
/// work-groups to be the same size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonUniform {
    /// `require`: the case is skipped.
    Require,
    /// `round_up`: the global size is rounded up to a multiple of the local size.
    RoundUp,
}

/// The size keys of one launch. A field is `None` if no section set its key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkSpec {
    /// The value of `dimensions`, from 1 to 3. See also [`WorkSpec::dimension_count`].
    pub dimensions: Option<usize>,
    /// The value of `global_size`, which is the number of work-items along each axis.
    pub global: Option<Sizes>,
    pub local: Option<LocalSize>,
    /// The value of `global_offset`. `NULL` is stored as a list without numbers.
    pub offset: Option<Sizes>,
    pub non_uniform: Option<NonUniform>,
}

impl WorkSpec {
    /// The number of dimensions. Without a `dimensions` key, the global size has one for each
    /// number before its first zero. But `N 1 1` and `N 1 0` mean one, as in piglit's files.
    pub fn dimension_count(&self) -> usize {
        if let Some(dimensions) = self.dimensions {
            return dimensions;
        }
        let Some(global) = &self.global else {
            return 1;
        };
        let plain = |axis: usize| global.along.get(axis).and_then(Expr::as_integer);
        match (global.along.len(), plain(1), plain(2)) {
            (0 | 1, ..) | (_, Some(0), _) | (_, Some(1), Some(0 | 1)) => 1,
            (2, ..) | (_, _, Some(0)) => 2,
            _ => 3,
        }
    }

    /// These keys, and those of `other` where these are not set.
    pub fn or(&self, other: &WorkSpec) -> WorkSpec {
        WorkSpec {
            dimensions: self.dimensions.or(other.dimensions),
            global: self.global.as_ref().or(other.global.as_ref()).cloned(),
            local: self.local.as_ref().or(other.local.as_ref()).cloned(),
            offset: self.offset.as_ref().or(other.offset.as_ref()).cloned(),
            non_uniform: self.non_uniform.or(other.non_uniform),
        }
    }

    /// The global size, local size and offset, as far as they are given as numbers.
    pub fn size_lists(&self) -> [Option<&Sizes>; 3] {
        // Every field is named, so that a new one with expressions cannot be forgotten here.
        let WorkSpec {
            global,
            local,
            offset,
            dimensions: _,
            non_uniform: _,
        } = self;
        let local = match local {
            Some(LocalSize::Fixed(sizes)) => Some(sizes),
            _ => None,
        };
        [global.as_ref(), local, offset.as_ref()]
    }
}
