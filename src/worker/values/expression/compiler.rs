//! Turns the tree of an expression into closures.
//!
//! Every name is looked up and every type is settled here, so that nothing of that is left to do
//! for each element.

use super::term::{Code, Frame, Term, integer, real};
use super::{Names, Value, operators};
use crate::common::digest::mix;
use crate::worker::values::array::Array;
use kernlit_parser::{BinaryOp, Expr, ExprKind, Scalar, Span};
use std::collections::HashMap;
use std::sync::Arc;

/// What the names in one expression stand for.
#[derive(Default)]
pub(super) struct Bindings {
    pub values: HashMap<String, Value>,
    pub arrays: HashMap<String, Arc<Array>>,
}

pub(super) struct Compiler<'a, N> {
    names: &'a N,
    /// The name of each of a frame's variables at this point of the expression.
    variables: Vec<&'a str>,
    /// The names that have been looked up so far.
    pub bindings: Bindings,
    /// If this is set, each step gives a result that is wrong by up to this share of it.
    pub error_share: Option<f64>,
}

impl<'a, N: Names> Compiler<'a, N> {
    /// `has_index` says whether `i` has a meaning.
    pub fn new(names: &'a N, has_index: bool) -> Self {
        // The first slot always belongs to the index. With an empty name, nothing can refer to it.
        let index_name = if has_index { "i" } else { "" };
        Compiler {
            names,
            variables: vec![index_name],
            bindings: Bindings::default(),
            error_share: None,
        }
    }

    pub fn term(&mut self, expr: &'a Expr) -> Result<Term, N::Error> {
        Ok(match (self.step(expr)?, self.error_share) {
            (Term::Real(code), Some(share)) => real(move |frame| with_error(code(frame), share)),
            (term, _) => term,
        })
    }

    /// Compiles the outermost operation of `expr`.
    fn step(&mut self, expr: &'a Expr) -> Result<Term, N::Error> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Integer(value) => Ok(Term::constant(Value::Integer(*value))),
            ExprKind::Real(value) => Ok(Term::constant(Value::Real(*value))),
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Index { name, index } => self.element(name, index, span),
            ExprKind::Unary(op, operand) => Ok(operators::unary(*op, self.term(operand)?, span)?),
            ExprKind::Binary(op, left, right) => {
                let left = self.term(left)?;
                let right = self.term(right)?;
                Ok(operators::binary(*op, left, right, span)?)
            }
            ExprKind::Call(function, arguments) => {
                let mut terms = Vec::new();
                for argument in arguments {
                    terms.push(self.term(argument)?);
                }
                Ok(operators::call(*function, terms, span))
            }
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => self.choice(condition, then, otherwise),
            ExprKind::Sum {
                counter,
                from,
                to,
                term,
            } => self.sum(counter, from, to, term, span),
        }
    }

    /// Compiles a bare name. The innermost variable of that name hides all other meanings.
    fn name(&mut self, name: &str, span: Span) -> Result<Term, N::Error> {
        if let Some(slot) = self.variables.iter().rposition(|known| *known == name) {
            return Ok(integer(move |frame| frame.variables[slot]));
        }
        let value = self.names.value(name, span)?;
        let bound = self.bindings.values.entry(name.into()).or_insert(value);
        Ok(Term::constant(*bound))
    }

    /// Compiles `name[index]`, where the index counts scalar components.
    fn element(&mut self, name: &str, index: &'a Expr, span: Span) -> Result<Term, N::Error> {
        let array = self.names.array(name, span)?;
        self.bindings.arrays.insert(name.into(), array.clone());
        let count = array.component_count();
        // A struct may mix integers and floats, and only a literal index tells which one is meant.
        let literal_index = index.as_integer().and_then(|at| usize::try_from(at).ok());
        let may_be_float = match literal_index {
            Some(at) => array.layout.scalar(at).is_float(),
            None => array.layout.scalars().any(Scalar::is_float),
        };
        let index = self.term(index)?.into_whole(index.span);
        let name = name.to_owned();
        let checked_index = move |frame: &mut Frame| {
            let at = index(frame);
            if (0..count as i128).contains(&at) {
                return at as usize;
            }
            let message = format!("index {at} is out of range: `{name}` has {count} values");
            frame.fail(span, message)
        };
        if may_be_float {
            Ok(real(move |frame| array.get(checked_index(frame)).real()))
        } else {
            Ok(integer(move |frame| {
                array.get(checked_index(frame)).integer()
            }))
        }
    }

    /// Compiles `condition ? then : otherwise`, which is a double if either branch is one.
    fn choice(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: &'a Expr,
    ) -> Result<Term, N::Error> {
        let holds = self.term(condition)?.into_truth();
        Ok(match (self.term(then)?, self.term(otherwise)?) {
            (Term::Integer(a), Term::Integer(b)) => Term::Integer(choose(holds, a, b)),
            (a, b) => Term::Real(choose(holds, a.into_real(), b.into_real())),
        })
    }

    /// Compiles `sum(counter, from, to, term)`. Only `term` can see the counter.
    fn sum(
        &mut self,
        counter: &'a str,
        from: &'a Expr,
        to: &'a Expr,
        term: &'a Expr,
        span: Span,
    ) -> Result<Term, N::Error> {
        let range = Counter {
            slot: self.variables.len(),
            from: self.term(from)?.into_whole(from.span),
            to: self.term(to)?.into_whole(to.span),
        };
        self.variables.push(counter);
        let term = self.term(term)?;
        self.variables.pop();
        Ok(match term {
            Term::Integer(term) => Term::Integer(add_up(range, term, i128::checked_add, span)),
            Term::Real(term) => Term::Real(add_up(range, term, |a, b| Some(a + b), span)),
        })
    }
}

/// `value`, off by between half of `share` and all of it. The error depends on the value alone, so
/// equal values stay equal. A whole number is taken to be exact, since it may serve as an index.
fn with_error(value: f64, share: f64) -> f64 {
    if value.fract() == 0.0 {
        return value;
    }
    let draw = mix(value.to_bits());
    let size = 0.5 + (draw >> 32) as f64 / (1u64 << 33) as f64;
    let sign = if draw.is_multiple_of(2) { 1.0 } else { -1.0 };
    value * (1.0 + sign * size * share)
}

/// Evaluates only the branch that is chosen, so that a fault in the other one does not count.
fn choose<T: 'static>(holds: Code<i128>, then: Code<T>, otherwise: Code<T>) -> Code<T> {
    Box::new(move |frame| {
        if holds(frame) != 0 {
            then(frame)
        } else {
            otherwise(frame)
        }
    })
}

/// The variable of a `sum`, which counts from `from` up to just below `to`.
struct Counter {
    /// Its place among the frame's variables.
    slot: usize,
    from: Code<i128>,
    to: Code<i128>,
}

/// Adds up `term` for each value of `counter`. `add` returns `None` on an overflow.
fn add_up<T: Default + 'static>(
    counter: Counter,
    term: Code<T>,
    add: impl Fn(T, T) -> Option<T> + Send + Sync + 'static,
    span: Span,
) -> Code<T> {
    let Counter { slot, from, to } = counter;
    Box::new(move |frame| {
        let mut total = T::default();
        for value in from(frame)..to(frame) {
            frame.variables[slot] = value;
            total = match add(total, term(frame)) {
                Some(sum) => sum,
                None => operators::overflow(BinaryOp::Add, frame, span),
            };
            if frame.fault.is_some() {
                break;
            }
        }
        total
    })
}
