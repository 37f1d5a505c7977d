//! The work sizes of a launch.

use super::Expr;
use crate::diagnostics::Span;
use std::sync::Arc;

/// One to three numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes {
    pub along: Arc<[Expr]>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LocalSize {
    Fixed(Sizes),
    /// The driver chooses.
    Null,
    Max,
    Sweep(Sweep),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    All,
    PowersOfTwo,
    /// Shapes such as `16` or `16x4`, filled up with ones.
    Listed(Arc<[[u64; 3]]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonUniform {
    Require,
    RoundUp,
}

/// The size keys of one launch. `None` is a key that nothing set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkSpec {
    pub dimensions: Option<usize>,
    pub global: Option<Sizes>,
    pub local: Option<LocalSize>,
    /// `NULL` is a list without numbers.
    pub offset: Option<Sizes>,
    pub non_uniform: Option<NonUniform>,
}

impl WorkSpec {
    pub fn dimension_count(&self) -> usize {
        let is_plane = |sizes: &Sizes| {
            sizes.along.len() == 2 && sizes.along.iter().all(|it| it.as_integer() != Some(0))
        };
        self.dimensions
            .unwrap_or(if self.global.as_ref().is_some_and(is_plane) {
                2
            } else {
                1
            })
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
        let local = match &self.local {
            Some(LocalSize::Fixed(sizes)) => Some(sizes),
            _ => None,
        };
        [self.global.as_ref(), local, self.offset.as_ref()]
    }
}
