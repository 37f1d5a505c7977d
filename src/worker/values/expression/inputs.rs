//! Finds out which inputs a formula reads for one component, to show them beside a wrong value.

use super::compiler::Compiler;
use super::condition::Watchlist;
use super::term::{Frame, INDEX_SLOT, Term};
use super::{Components, Names, Value, operators};
use crate::common::model::{InputRead, InputsRead};
use crate::worker::values::array::Bits;
use itertools::Itertools;
use kernlit_parser::{Expr, Scalar, Span};

/// A formula that reads no more components than this has all of them shown, as a 3x3 stencil has.
pub(super) const MAX_WHOLE: usize = 9;
/// Of any other, such as a long sum, this many are shown.
const FIRST_FEW: usize = 4;

/// A formula that notes what it reads.
pub struct WatchedFormula {
    span: Span,
    term: Term,
    watched: Watchlist,
    /// The kernel's scalar arguments that it names.
    scalars: Vec<InputRead>,
}

impl WatchedFormula {
    pub fn new<N: Names>(expr: &Expr, names: &N, components: Components) -> Result<Self, N::Error> {
        let mut compiler = Compiler::new(names, Some(components));
        compiler.watched = Some(Watchlist::default());
        let term = compiler.result(expr)?.term;
        let mut scalars = Vec::new();
        for (&name, &value) in compiler.bindings.values.iter().sorted_by_key(|it| it.0) {
            let Some(scalar) = names.type_of(name) else {
                continue;
            };
            let bits = match value {
                Value::Integer(value) => scalar.bits_of_integer(value),
                Value::Real(value) => scalar.bits_of_real(value),
            };
            let (place, value) = (name.into(), Bits { scalar, bits }.to_string());
            scalars.push(InputRead { place, value });
        }
        Ok(WatchedFormula {
            span: expr.span,
            term,
            watched: compiler.watched.unwrap_or_default(),
            scalars,
        })
    }

    /// The bits that it gives for the component at `index`, which is a `scalar`, and what it read.
    pub fn evaluate(&self, index: usize, scalar: Scalar) -> (u64, InputsRead) {
        let mut frame = Frame::default();
        frame.set(INDEX_SLOT, index as i128);
        frame.trace.first_reads = Some(Vec::new());
        let value = self.term.value(&mut frame);
        let bits = operators::convert(value, scalar, &mut frame, self.span);
        let mut reads = frame.trace.first_reads.unwrap_or_default();
        // A recorded test keeps its expected values in a buffer, and only looks them up there.
        if !self.watched.reads_inputs && matches!(reads[..], [(_, only)] if only.bits == bits) {
            return (bits, InputsRead::default());
        }
        let has_more = reads.len() > MAX_WHOLE;
        if has_more {
            reads.truncate(FIRST_FEW);
        }
        let mut shown = Vec::from_iter(reads.into_iter().map(|(component, bits)| InputRead {
            place: self.watched.name_of(component),
            value: bits.to_string(),
        }));
        shown.extend(self.scalars.iter().take(FIRST_FEW).cloned());
        let has_more = has_more || self.scalars.len() > FIRST_FEW;
        (bits, InputsRead { shown, has_more })
    }
}
