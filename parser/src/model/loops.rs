//! A loop around some of a case's launches.

use super::Expr;
use crate::diagnostics::{Span, Spanned};
use std::ops::Range;

/// A `[loop]` section, with the launches up to its `[end]`.
#[derive(Clone, Debug)]
pub struct Loop {
    pub span: Span,
    /// The indices in [`Case::launches`](super::Case::launches) of its launches, which are at least
    /// one.
    pub launches: Range<usize>,
    /// The value of `times`, or else that of `max`. `None` leaves the most to the runner.
    pub count: Option<Expr>,
    /// The condition that ends the loop, unless it has `times`. It is tested after each iteration.
    pub until: Option<Expr>,
    /// The indices of each two named buffers that change places between iterations.
    pub swaps: Vec<Spanned<[usize; 2]>>,
}
