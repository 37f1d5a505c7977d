//! Compiles an expression once into closures, to be evaluated for millions of elements.

mod columns;
mod operators;
mod primes;

pub use primes::is_prime;

use crate::worker::values::data::{Array, Layout};
use kernlit_parser::{BinaryOp, Diagnostic, Expr, ExprKind, MAX_DEPTH, Scalar, Span};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    Real(f64),
}

impl Value {
    pub fn of_bits(scalar: Scalar, bits: u64) -> Self {
        if scalar.is_float() {
            Value::Real(scalar.real(bits))
        } else {
            Value::Integer(scalar.integer(bits))
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Value::Integer(value) => value as f64,
            Value::Real(value) => value,
        }
    }
}

/// Gives names their meaning.
pub trait Names {
    type Error: From<Diagnostic>;

    fn value(&self, name: &str, span: Span) -> Result<Value, Self::Error>;
    fn array(&self, name: &str, span: Span) -> Result<Arc<Array>, Self::Error>;
}

/// The state of one evaluation. A fault is noted here, so that results can stay in registers.
struct Frame {
    /// `i`, and then the counter of each enclosing `sum`.
    variables: [i128; MAX_DEPTH + 2],
    fault: Option<Diagnostic>,
}

impl Default for Frame {
    fn default() -> Self {
        Frame {
            variables: [0; MAX_DEPTH + 2],
            fault: None,
        }
    }
}

impl Frame {
    #[cold]
    fn fail<T: Default>(&mut self, span: Span, message: impl Into<String>) -> T {
        self.fault
            .get_or_insert_with(|| Diagnostic::new(span, message));
        T::default()
    }
}

type Code<T> = Box<dyn Fn(&mut Frame) -> T + Send + Sync>;

enum Term {
    Integer(Code<i128>),
    Real(Code<f64>),
}

fn integer(code: impl Fn(&mut Frame) -> i128 + Send + Sync + 'static) -> Term {
    Term::Integer(Box::new(code))
}

fn real(code: impl Fn(&mut Frame) -> f64 + Send + Sync + 'static) -> Term {
    Term::Real(Box::new(code))
}

impl Term {
    fn constant(value: Value) -> Self {
        match value {
            Value::Integer(value) => integer(move |_| value),
            Value::Real(value) => real(move |_| value),
        }
    }

    fn into_real(self) -> Code<f64> {
        match self {
            Term::Real(code) => code,
            Term::Integer(code) => {
                Box::new(move |frame| f64::from_bits(Scalar::Double.bits_of_integer(code(frame))))
            }
        }
    }

    fn into_truth(self) -> Code<i128> {
        match self {
            Term::Integer(code) => code,
            Term::Real(code) => Box::new(move |frame| (code(frame) != 0.0).into()),
        }
    }

    /// `floor` and `pow` give doubles, which serve as counts and indices while they are whole.
    fn into_whole(self, span: Span) -> Code<i128> {
        match self {
            Term::Integer(code) => code,
            Term::Real(code) => Box::new(move |frame| match code(frame) {
                value if value.fract() == 0.0 && value.abs() < 1e38 => value as i128,
                value => frame.fail(
                    span,
                    format!("this must be a whole number, but is {value:?}"),
                ),
            }),
        }
    }
}

/// What the names in one expression stand for.
#[derive(Default)]
struct Bindings {
    values: HashMap<String, Value>,
    arrays: HashMap<String, Arc<Array>>,
}

pub struct Compiled<'a> {
    expr: &'a Expr,
    term: Term,
    bindings: Bindings,
    has_index: bool,
}

impl<'a> Compiled<'a> {
    /// `has_index` says whether `i` has a meaning.
    pub fn new<N: Names>(expr: &'a Expr, names: &'a N, has_index: bool) -> Result<Self, N::Error> {
        let mut compiler = Compiler {
            names,
            variables: vec![if has_index { "i" } else { "" }],
            bindings: Bindings::default(),
        };
        Ok(Compiled {
            expr,
            term: compiler.term(expr)?,
            bindings: compiler.bindings,
            has_index,
        })
    }

    /// The components at `indices` of an array with this layout, converted as in C.
    pub fn bits(&self, indices: Range<usize>, layout: &Layout) -> Result<Vec<u64>, Diagnostic> {
        let quickly =
            |scalar| columns::evaluate(self.expr, &self.bindings, &indices)?.into_bits(scalar);
        layout
            .dense
            .filter(|_| self.has_index)
            .and_then(quickly)
            .map_or_else(|| self.exact_bits(indices.clone(), layout), Ok)
    }

    fn exact_bits(&self, indices: Range<usize>, layout: &Layout) -> Result<Vec<u64>, Diagnostic> {
        let mut frame = Frame::default();
        let one = |index: usize| {
            frame.variables[0] = index as i128;
            let bits = match &self.term {
                Term::Integer(code) => layout.scalar(index).bits_of_integer(code(&mut frame)),
                Term::Real(code) => operators::convert_real(
                    code(&mut frame),
                    layout.scalar(index),
                    &mut frame,
                    self.expr.span,
                ),
            };
            match frame.fault.take() {
                None => Ok(bits),
                Some(fault) if self.has_index => Err(Diagnostic {
                    message: format!("{fault}, at i = {index}"),
                    ..fault
                }),
                Some(fault) => Err(fault),
            }
        };
        indices.map(one).collect()
    }
}

/// The value of an expression that stands for one number.
pub fn evaluate<N: Names>(expr: &Expr, names: &N) -> Result<Value, N::Error> {
    if let Some(value) = expr.as_integer() {
        return Ok(Value::Integer(value));
    }
    let mut frame = Frame::default();
    let value = match Compiled::new(expr, names, false)?.term {
        Term::Integer(code) => Value::Integer(code(&mut frame)),
        Term::Real(code) => Value::Real(code(&mut frame)),
    };
    frame.fault.map_or(Ok(value), |fault| Err(fault.into()))
}

struct Compiler<'a, N> {
    names: &'a N,
    variables: Vec<&'a str>,
    bindings: Bindings,
}

impl<'a, N: Names> Compiler<'a, N> {
    fn term(&mut self, expr: &'a Expr) -> Result<Term, N::Error> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Integer(value) => Term::constant(Value::Integer(*value)),
            ExprKind::Real(value) => Term::constant(Value::Real(*value)),
            ExprKind::Name(name) => match self.variables.iter().rposition(|known| known == name) {
                Some(slot) => integer(move |frame| frame.variables[slot]),
                None => Term::constant(
                    *self
                        .bindings
                        .values
                        .entry(name.clone())
                        .or_insert(self.names.value(name, span)?),
                ),
            },
            ExprKind::Index { name, index } => self.element(name, index, span)?,
            ExprKind::Unary(op, operand) => operators::unary(*op, self.term(operand)?, span)?,
            ExprKind::Binary(op, left, right) => {
                operators::binary(*op, self.term(left)?, self.term(right)?, span)?
            }
            ExprKind::Call(function, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|it| self.term(it))
                    .collect::<Result<_, _>>()?;
                operators::call(*function, arguments, span)
            }
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => {
                let holds = self.term(condition)?.into_truth();
                match (self.term(then)?, self.term(otherwise)?) {
                    (Term::Integer(a), Term::Integer(b)) => integer(move |frame| {
                        if holds(frame) != 0 {
                            a(frame)
                        } else {
                            b(frame)
                        }
                    }),
                    (a, b) => {
                        let (a, b) = (a.into_real(), b.into_real());
                        real(move |frame| {
                            if holds(frame) != 0 {
                                a(frame)
                            } else {
                                b(frame)
                            }
                        })
                    }
                }
            }
            ExprKind::Sum {
                counter,
                from,
                to,
                term,
            } => {
                let bounds = [
                    self.term(from)?.into_whole(from.span),
                    self.term(to)?.into_whole(to.span),
                ];
                let slot = self.variables.len();
                self.variables.push(counter);
                let term = self.term(term)?;
                self.variables.pop();
                match term {
                    Term::Integer(term) => {
                        Term::Integer(sum(slot, bounds, term, i128::checked_add, span))
                    }
                    Term::Real(term) => {
                        Term::Real(sum(slot, bounds, term, |a, b| Some(a + b), span))
                    }
                }
            }
        })
    }

    fn element(&mut self, name: &str, index: &'a Expr, span: Span) -> Result<Term, N::Error> {
        let array = self.names.array(name, span)?;
        self.bindings.arrays.insert(name.into(), array.clone());
        let count = array.component_count();
        let has_floats = match index.as_integer().and_then(|at| usize::try_from(at).ok()) {
            Some(at) => array.layout.scalar(at).is_float(),
            None => array.layout.scalars().any(Scalar::is_float),
        };
        let (index, name) = (self.term(index)?.into_whole(index.span), name.to_owned());
        let place = move |frame: &mut Frame| match index(frame) {
            at if (0..count as i128).contains(&at) => at as usize,
            at => frame.fail(
                span,
                format!("index {at} is out of range: `{name}` has {count} values"),
            ),
        };
        Ok(if has_floats {
            real(move |frame| array.get(place(frame)).real())
        } else {
            integer(move |frame| array.get(place(frame)).integer())
        })
    }
}

fn sum<T: Default + 'static>(
    slot: usize,
    [from, to]: [Code<i128>; 2],
    term: Code<T>,
    add: impl Fn(T, T) -> Option<T> + Send + Sync + 'static,
    span: Span,
) -> Code<T> {
    Box::new(move |frame| {
        let mut total = T::default();
        for counter in from(frame)..to(frame) {
            frame.variables[slot] = counter;
            total = add(total, term(frame))
                .unwrap_or_else(|| operators::overflow(BinaryOp::Add, frame, span));
            if frame.fault.is_some() {
                break;
            }
        }
        total
    })
}

#[cfg(test)]
mod tests;
