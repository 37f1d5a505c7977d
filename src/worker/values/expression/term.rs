//! The closures that an expression is compiled into, and the state that they share.
//!
//! A closure returns a bare number and never a `Result`, so that values can stay in registers. On
//! a fault it notes the fault in the [`Frame`] and returns zero, and the evaluation goes on.

use super::Value;
use super::condition::Trace;
use kernlit_builtins::Precise;
use kernlit_parser::{Diagnostic, MAX_DEPTH, Scalar, Span};

/// The place of `i` among a frame's variables.
pub(super) const INDEX_SLOT: usize = 0;

pub(super) const MAX_VARIABLES: usize = MAX_DEPTH + 2;

/// No operator or function takes more.
pub(super) const MAX_OPERANDS: usize = 3;

#[derive(Clone, Copy, Default)]
struct Variable {
    value: i128,
    /// The frame's clock when it was set.
    set_at: u64,
}

/// A result that holds for as long as the variable that it depends on is not set again.
#[derive(Clone, Copy)]
pub(super) struct LastResult<T> {
    pub set_at: u64,
    pub value: T,
}

/// A *frame* is the state of one evaluation.
pub(super) struct Frame {
    /// The value of `i`, and then the counter of each enclosing `sum` or its like.
    variables: [Variable; MAX_VARIABLES],
    /// How often any of them has been set.
    clock: u64,
    /// The last result of each `sum` or its like.
    pub results: Vec<Option<LastResult<Value>>>,
    pub precise_results: Vec<Option<LastResult<Precise>>>,
    /// While it is `Some`, a precise formula only adds up the work that it would take.
    pub precise_work: Option<u64>,
    /// The operands of the operation on a mixed term that is under way.
    pub operands: [Value; MAX_OPERANDS],
    /// What a condition reads and has seen. It is empty for any other expression.
    pub trace: Trace,
    /// The first fault, such as a division by zero. The result means nothing if there is one.
    pub fault: Option<Diagnostic>,
}

impl Default for Frame {
    fn default() -> Self {
        Frame {
            variables: [Variable::default(); MAX_VARIABLES],
            clock: 0,
            results: Vec::new(),
            precise_results: Vec::new(),
            precise_work: None,
            operands: [Value::default(); MAX_OPERANDS],
            trace: Trace::default(),
            fault: None,
        }
    }
}

impl Frame {
    #[inline]
    pub fn get(&self, slot: usize) -> i128 {
        self.variables[slot].value
    }

    #[inline]
    pub fn set(&mut self, slot: usize, value: i128) {
        self.clock += 1;
        let set_at = self.clock;
        self.variables[slot] = Variable { value, set_at };
    }

    /// A number that changes whenever this variable is set.
    pub fn set_at(&self, slot: usize) -> u64 {
        self.variables[slot].set_at
    }

    /// Notes a fault unless there is an earlier one, and returns a zero to go on with.
    #[cold]
    pub fn fail<T: Default>(&mut self, span: Span, message: impl Into<String>) -> T {
        if self.fault.is_none() {
            self.fault = Some(Diagnostic::new(span, message));
        }
        T::default()
    }
}

/// A closure that computes one part of an expression.
pub(super) type Code<T> = Box<dyn Fn(&mut Frame) -> T + Send + Sync>;

/// A *term* is a compiled part of an expression. Its type is settled before it is evaluated,
/// unless it is *mixed*.
pub(super) enum Term {
    Integer(Code<i128>),
    Real(Code<f64>),
    /// Each evaluation gives an integer or a float, as `x[i]` does if `x` holds structs with both.
    Mixed(Code<Value>),
}

pub(super) fn integer(code: impl Fn(&mut Frame) -> i128 + Send + Sync + 'static) -> Term {
    Term::Integer(Box::new(code))
}

pub(super) fn real(code: impl Fn(&mut Frame) -> f64 + Send + Sync + 'static) -> Term {
    Term::Real(Box::new(code))
}

pub(super) fn mixed(code: impl Fn(&mut Frame) -> Value + Send + Sync + 'static) -> Term {
    Term::Mixed(Box::new(code))
}

impl Term {
    pub fn constant(value: Value) -> Self {
        match value {
            Value::Integer(value) => integer(move |_| value),
            Value::Real(value) => real(move |_| value),
        }
    }

    pub fn value(&self, frame: &mut Frame) -> Value {
        match self {
            Term::Integer(code) => Value::Integer(code(frame)),
            Term::Real(code) => Value::Real(code(frame)),
            Term::Mixed(code) => code(frame),
        }
    }

    /// A term of the same type, whose `code` may evaluate this one and must give such a value.
    pub fn wrapped(
        self,
        code: impl Fn(&Term, &mut Frame) -> Value + Send + Sync + 'static,
    ) -> Term {
        match self {
            Term::Real(_) => real(move |frame| code(&self, frame).real()),
            Term::Mixed(_) => mixed(move |frame| code(&self, frame)),
            Term::Integer(_) => integer(move |frame| match code(&self, frame) {
                Value::Integer(value) => value,
                Value::Real(_) => unreachable!("the term is an integer"),
            }),
        }
    }

    /// The term with `change` applied wherever it gives an integer.
    pub fn map_integers(self, change: impl Fn(i128) -> i128 + Send + Sync + 'static) -> Term {
        self.wrapped(move |term, frame| match term.value(frame) {
            Value::Integer(value) => Value::Integer(change(value)),
            float => float,
        })
    }

    /// The term as a double, which is the nearest one if the term is an integer.
    pub fn into_real(self) -> Code<f64> {
        match self {
            Term::Real(code) => code,
            Term::Mixed(code) => Box::new(move |frame| code(frame).real()),
            Term::Integer(code) => {
                Box::new(move |frame| f64::from_bits(Scalar::Double.bits_of_integer(code(frame))))
            }
        }
    }

    /// The term as a number that keeps its own type.
    pub fn into_value(self) -> Code<Value> {
        Box::new(move |frame| self.value(frame))
    }

    /// The term as a condition, which holds unless it is zero.
    pub fn into_truth(self) -> Code<i128> {
        match self {
            Term::Integer(code) => code,
            Term::Real(code) => Box::new(move |frame| (code(frame) != 0.0).into()),
            Term::Mixed(code) => Box::new(move |frame| (code(frame).real() != 0.0).into()),
        }
    }

    /// The term as a count or an index. `floor` and `pow` give doubles, so a double is accepted as
    /// long as it is a whole number.
    pub fn into_whole(self, span: Span) -> Code<i128> {
        match self {
            Term::Integer(code) => code,
            term => Box::new(move |frame| match term.value(frame) {
                Value::Integer(value) => value,
                Value::Real(value) if value.fract() == 0.0 && value.abs() < 1e38 => value as i128,
                Value::Real(value) => {
                    let message = format!("this must be a whole number, but is {value:?}");
                    frame.fail(span, message)
                }
            }),
        }
    }
}
