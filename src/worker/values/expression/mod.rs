//! Evaluates the expressions in a header, for one number or for millions of elements.
//!
//! There are two evaluators. The *exact* one, which `compiler` builds from closures, computes
//! integers in 128 bits, and defines every result and every fault. The one in `columns` is a
//! shortcut for common expressions, and it either gives the same result or gives up. `precise`
//! redoes some steps of the exact one with more digits.

mod columns;
mod compiler;
mod condition;
mod functions;
mod in_c;
mod inputs;
mod integers;
mod mixed;
mod names;
mod nan;
mod operators;
mod precise;
mod reads;
mod reductions;
mod stack;
mod term;
mod unsigned;

pub use crate::common::model::Value;
pub use compiler::PLAINLY_BUILT_IN;
pub use condition::{Condition, FinalValues};
pub use in_c::condition_in_c;
pub use inputs::WatchedFormula;
pub use names::{Final, Held, Names, Pixels, Readable, Storage};
pub use precise::PreciseFormula;
pub use stack::STACK_BYTES;

use crate::worker::values::array::Layout;
use compiler::{Bindings, Compiler};
use kernlit_parser::{Diagnostic, Expr};
use std::ops::Range;
use term::{Frame, INDEX_SLOT, Term};

/// The components that the formula after `expr` is evaluated for.
#[derive(Clone, Copy, Default)]
pub struct Components {
    /// `None` unless they are an image's.
    pub pixels: Option<Pixels>,
    /// Whether they are expected of a kernel, so that the formula may give a [`Mark`].
    pub are_expected: bool,
    /// Whether they are the fields of structs that have both integers and floats.
    pub are_mixed: bool,
}

/// A *mark* is what a formula gives for a component in place of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// `_`
    NotCompared = 1,
    /// `unwritten`
    Unwritten,
}

/// An expression whose names have been looked up. Many threads can evaluate it at once.
pub struct Compiled<'a> {
    expr: &'a Expr,
    term: Term,
    bindings: Bindings<'a>,
    has_index: bool,
}

impl<'a> Compiled<'a> {
    /// Without `components`, it stands for one number, and `i` has no meaning. A mark gives zero.
    pub fn new<N: Names>(
        expr: &'a Expr,
        names: &'a N,
        components: Option<Components>,
    ) -> Result<Self, N::Error> {
        let mut compiler = Compiler::new(names, components);
        let term = compiler.result(expr)?.term;
        Ok(Compiled {
            expr,
            term,
            bindings: compiler.bindings,
            has_index: components.is_some(),
        })
    }

    /// What gives the number of each component's mark, and zero for one that has a value. It is
    /// `None` if the formula has no mark.
    pub fn for_marks<N: Names>(
        expr: &'a Expr,
        names: &'a N,
        components: Components,
    ) -> Result<Option<Self>, N::Error> {
        let mut compiler = Compiler::new(names, Some(components));
        compiler.gives_only_marks = true;
        let term = compiler.result(expr)?.term;
        Ok(compiler.has_marks.then(|| Compiled {
            expr,
            term,
            // Without them the shortcut gives up, and it knows no marks.
            bindings: Bindings::default(),
            has_index: true,
        }))
    }

    /// The components at `indices` of an array with this layout, converted as in C.
    pub fn bits(&self, indices: Range<usize>, layout: &Layout) -> Result<Vec<u64>, Diagnostic> {
        if self.has_index
            && let Some(scalar) = layout.dense
            && let Some(column) = columns::evaluate(self.expr, &self.bindings, &indices)
            && let Some(bits) = column.into_bits(scalar)
        {
            return Ok(bits);
        }
        self.exact_bits(indices, layout)
    }

    fn exact_bits(&self, indices: Range<usize>, layout: &Layout) -> Result<Vec<u64>, Diagnostic> {
        let mut frame = Frame::default();
        let mut components = Vec::with_capacity(indices.len());
        for index in indices {
            frame.set(INDEX_SLOT, index as i128);
            let scalar = layout.scalar(index);
            let value = self.term.value(&mut frame);
            let bits = operators::convert(value, scalar, &mut frame, self.expr.span);
            if let Some(mut fault) = frame.fault {
                if self.has_index {
                    fault.message = format!("{fault}, at i = {index}");
                }
                return Err(fault);
            }
            components.push(bits);
        }
        Ok(components)
    }
}

/// The value of an expression that stands for one number.
pub fn evaluate<N: Names>(expr: &Expr, names: &N) -> Result<Value, N::Error> {
    if let Some(value) = expr.as_integer() {
        return Ok(Value::Integer(value));
    }
    let mut frame = Frame::default();
    let value = Compiled::new(expr, names, None)?.term.value(&mut frame);
    match frame.fault {
        Some(fault) => Err(fault.into()),
        None => Ok(value),
    }
}

/// The values of `expr` at `indices` if each of its steps were off by up to this `share`, as steps
/// that round are. It is `None` if the expression then has a fault.
pub fn with_errors<N: Names>(
    expr: &Expr,
    names: &N,
    components: Components,
    indices: &[usize],
    share: f64,
) -> Option<Vec<f64>> {
    let mut compiler = Compiler::new(names, Some(components));
    compiler.error_share = Some(share);
    let code = compiler.result(expr).ok()?.term.into_real();
    let mut frame = Frame::default();
    let mut values = Vec::new();
    for &index in indices {
        frame.set(INDEX_SLOT, index as i128);
        values.push(code(&mut frame));
    }
    frame.fault.is_none().then_some(values)
}

#[cfg(test)]
mod tests;
