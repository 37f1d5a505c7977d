//! Notices that compiling is about to overflow the stack.
//!
//! The expression of an argument is compiled from within the one that reads it, so only the header
//! limits how deep that goes. Counting steps would not do, since they differ widely in size.

use std::cell::OnceCell;

/// The stack of the thread that compiles. A driver's compiler, which runs there too, needs much.
pub const STACK_BYTES: usize = 64 << 20;
/// The rest is for evaluating the innermost expression.
const BYTES_FOR_COMPILING: usize = STACK_BYTES - (8 << 20);

thread_local! {
    /// How far the stack had got when this thread first compiled an expression.
    static START: OnceCell<usize> = const { OnceCell::new() };
}

pub(super) fn is_nearly_full() -> bool {
    let on_the_stack = 0u8;
    let here = (&raw const on_the_stack).addr();
    let start = START.with(|start| *start.get_or_init(|| here));
    start.abs_diff(here) > BYTES_FOR_COMPILING
}
