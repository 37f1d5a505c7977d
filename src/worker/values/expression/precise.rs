//! Evaluates a formula with more digits than a double has, for the `spec_ulp` of a double.
//!
//! Only the steps that round the result get those digits. Conditions, indices, casts and functions
//! that jump are left to the compiler's own terms, so a formula decides all as it does in doubles.

use super::compiler::{Compile, Compiler};
use super::term::{Code, Frame, INDEX_SLOT, MAX_OPERANDS, Term};
use super::{Components, Names, Value};
use kernlit_builtins::{Precise, RealFunction, Role};
use kernlit_parser::{BinaryOp, Expr, ExprKind, FunctionKind, UnaryOp};
use std::ops::Range;
use std::sync::OnceLock;

/// The most work that a formula may take for one output, which is about a second's. It is counted in
/// operands, and not in time, so that a verdict is the same on every machine.
const MOST_WORK: u64 = 5_000_000;
/// What a function such as `sin` takes.
const WORK_OF_SERIES: u64 = 250;
/// What one of the [`PLAIN_FUNCTIONS`] takes.
const WORK_OF_PLAIN_FUNCTION: u64 = 2;
/// Those that need only a few steps of arithmetic.
const PLAIN_FUNCTIONS: [&str; 14] = [
    "clamp", "copysign", "fabs", "fdim", "fma", "fmax", "fmin", "hypot", "mad", "max", "min",
    "mix", "rsqrt", "sqrt",
];

/// It reports no fault, so the formula must have been evaluated in doubles first.
pub struct PreciseFormula(Code<Precise>);

impl PreciseFormula {
    /// Without `components`, it stands for one number.
    pub fn new<N: Names>(
        expr: &Expr,
        names: &N,
        components: Option<Components>,
    ) -> Result<Self, N::Error> {
        let code = Compiler::new(names, components).precise(expr, Compiler::result)?;
        Ok(PreciseFormula(code))
    }

    pub fn values(&self, indices: Range<usize>) -> impl Iterator<Item = Precise> {
        let mut frame = Frame::default();
        indices.map(move |index| {
            frame.set(INDEX_SLOT, index as i128);
            self.0(&mut frame)
        })
    }

    /// Whether it is quick enough to ask for the [values](Self::values) of all these `blocks`.
    pub fn is_affordable(&self, mut blocks: impl Iterator<Item = Range<usize>>) -> bool {
        let mut work = Some(0);
        blocks.all(|mut indices| {
            let mut frame = Frame::default();
            frame.precise_work = work;
            indices.all(|index| {
                frame.set(INDEX_SLOT, index as i128);
                self.0(&mut frame);
                work = frame.precise_work;
                work <= Some(MOST_WORK)
            })
        })
    }
}

/// While work is only counted, it gives a NaN, with which all arithmetic is quick.
fn counted(frame: &mut Frame, work: u64, compute: impl FnOnce(&mut Frame) -> Precise) -> Precise {
    let Some(total) = &mut frame.precise_work else {
        return compute(frame);
    };
    *total += work;
    Precise::NAN
}

fn operand(compute: impl Fn(&mut Frame) -> Precise + Send + Sync + 'static) -> Code<Precise> {
    Box::new(move |frame| counted(frame, 1, &compute))
}

fn widened(term: Term) -> Code<Precise> {
    operand(move |frame| match term.value(frame) {
        Value::Integer(value) => value.into(),
        Value::Real(value) => value.into(),
    })
}

impl<'a, N: Names> Compiler<'a, N> {
    /// `compile` gives the term that `expr` has in doubles, which settles its type.
    pub fn precise(
        &mut self,
        expr: &'a Expr,
        compile: Compile<'a, N>,
    ) -> Result<Code<Precise>, N::Error> {
        // Each part is compiled again here, and the whole has been within the limit.
        self.defined_steps = 0;
        let uses_before = self.used_slots.len();
        let plain = compile(self, expr)?.term;
        let is_constant = self.used_slots.len() == uses_before;
        let refined = match plain {
            Term::Integer(_) => None,
            _ => self.precise_step(expr, compile)?,
        };
        Ok(match (refined, plain) {
            (None, plain) => widened(plain),
            (Some(refined), Term::Mixed(plain)) => Box::new(move |frame| match plain(frame) {
                Value::Integer(value) => value.into(),
                Value::Real(_) => refined(frame),
            }),
            (Some(refined), _) if is_constant => {
                let value = OnceLock::new();
                operand(move |frame| *value.get_or_init(|| refined(frame)))
            }
            (Some(refined), _) => refined,
        })
    }

    /// It is `None` if the outermost operation of `expr` gains nothing from more digits.
    fn precise_step(
        &mut self,
        expr: &'a Expr,
        compile: Compile<'a, N>,
    ) -> Result<Option<Code<Precise>>, N::Error> {
        Ok(Some(match &expr.kind {
            &ExprKind::Real(literal) => Box::new(move |_| literal.precise()),
            ExprKind::Name(name) => match self.names.definition(name) {
                Some(definition) => self.precise(definition, compile)?,
                None if self.built_in(name) == Some("pi") => Box::new(|_| Precise::pi()),
                None => return Ok(None),
            },
            ExprKind::Unary(UnaryOp::Plus, operand) => self.precise(operand, Self::typed)?,
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                let operand = self.precise(operand, Self::typed)?;
                Box::new(move |frame| -operand(frame))
            }
            ExprKind::Binary(op, left, right) => {
                let compute: fn(Precise, Precise) -> Precise = match op {
                    BinaryOp::Add => |a, b| a + b,
                    BinaryOp::Subtract => |a, b| a - b,
                    BinaryOp::Multiply => |a, b| a * b,
                    BinaryOp::Divide => |a, b| a / b,
                    _ => return Ok(None),
                };
                let (a, b) = (
                    self.precise(left, Self::typed)?,
                    self.precise(right, Self::typed)?,
                );
                Box::new(move |frame| compute(a(frame), b(frame)))
            }
            ExprKind::Call(function, arguments) => match function.kind {
                FunctionKind::Real(row) if !row.jumps() => self.precise_call(row, arguments)?,
                _ => return Ok(None),
            },
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => {
                let holds = self.term(condition)?.into_truth();
                let (then, otherwise) = (
                    self.precise(then, compile)?,
                    self.precise(otherwise, compile)?,
                );
                super::compiler::choose(holds, then, otherwise)
            }
            ExprKind::Reduce {
                reduction,
                counter,
                from,
                to,
                term,
            } => self.reduce_precisely(*reduction, counter, [from, to], term, expr.span)?,
            ExprKind::Integer(..) | ExprKind::Unary(..) | ExprKind::Read(_) => return Ok(None),
        }))
    }

    fn precise_call(
        &mut self,
        row: &'static RealFunction,
        arguments: &'a [Expr],
    ) -> Result<Code<Precise>, N::Error> {
        let mut all = Vec::new();
        for (argument, role) in arguments.iter().zip(row.parameters) {
            all.push(match role {
                Role::Same | Role::SameOrScalar => self.precise(argument, Self::typed)?,
                _ => widened(self.term(argument)?),
            });
        }
        let work = match PLAIN_FUNCTIONS.contains(&row.name) {
            true => WORK_OF_PLAIN_FUNCTION,
            false => WORK_OF_SERIES,
        };
        Ok(Box::new(move |frame| {
            let mut values = [Precise::NAN; MAX_OPERANDS];
            for (value, argument) in values.iter_mut().zip(&all) {
                *value = argument(frame);
            }
            counted(frame, work, |_| row.precise(&values[..all.len()]))
        }))
    }
}
