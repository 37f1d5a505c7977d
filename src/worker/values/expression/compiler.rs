//! Turns the tree of an expression into closures.
//!
//! Every name is looked up and every type is settled here, so that nothing of that is left to do
//! for each element.

use super::condition::Watchlist;
use super::term::{Code, INDEX_SLOT, Term, integer};
use super::unsigned::{self, Typed};
use super::{Components, Mark, Names, Value, functions, stack};
use crate::common::digest::mix;
use crate::worker::values::array::Array;
use kernlit_parser::{BinaryOp, Diagnostic, Expr, ExprKind, MAX_DEPTH, Scalar, Span};
use std::collections::HashMap;
use std::f64::consts::PI;
use std::sync::Arc;

/// With this before it, a name is plainly the built-in one, whatever the kernel's parameters are.
pub const PLAINLY_BUILT_IN: &str = "builtin_";

/// Each use of a definition is compiled anew, so a few lines could stand for billions of steps.
const MAX_DEFINED_STEPS: usize = 100_000;

/// How deep an expression may be with its definitions in their places.
const MAX_DEFINED_DEPTH: usize = 2 * MAX_DEPTH;

/// What the names in one expression stand for.
#[derive(Default)]
pub(super) struct Bindings<'a> {
    pub values: HashMap<&'a str, Value>,
    pub arrays: HashMap<&'a str, Arc<Array>>,
    pub definitions: HashMap<&'a str, &'a Expr>,
}

pub(super) struct Compiler<'a, N> {
    pub names: &'a N,
    components: Option<Components>,
    /// The name of each of a frame's variables at this point of the expression.
    pub variables: Vec<&'a str>,
    /// The slot of each use of a variable so far.
    pub used_slots: Vec<usize>,
    /// How many sums and their like have been compiled.
    pub reductions: usize,
    /// The definitions that are being compiled, the outermost first.
    open_definitions: Vec<&'a str>,
    pub defined_steps: usize,
    depth: usize,
    /// The names that have been looked up so far.
    pub bindings: Bindings<'a>,
    /// If this is set, each step gives a result that is wrong by up to this share of it.
    pub error_share: Option<f64>,
    /// Whether a mark gives its number, and every value gives zero.
    pub gives_only_marks: bool,
    pub has_marks: bool,
    /// `None` unless the expression is to note what it reads, as a condition does.
    pub watched: Option<Watchlist>,
}

pub(super) type Compile<'a, N> =
    fn(&mut Compiler<'a, N>, &'a Expr) -> Result<Typed, <N as Names>::Error>;

impl<'a, N: Names> Compiler<'a, N> {
    /// Without `components`, `i` has no meaning.
    pub fn new(names: &'a N, components: Option<Components>) -> Self {
        // The first slot always belongs to the index. With an empty name, nothing can refer to it.
        let index_name = if components.is_some() { "i" } else { "" };
        Compiler {
            names,
            components,
            variables: vec![index_name],
            used_slots: Vec::new(),
            reductions: 0,
            open_definitions: Vec::new(),
            defined_steps: 0,
            depth: 0,
            bindings: Bindings::default(),
            error_share: None,
            gives_only_marks: false,
            has_marks: false,
            watched: None,
        }
    }

    /// Compiles what a formula gives: the whole of it, or a branch of its `?:`. Only such a part
    /// may be a mark.
    pub fn result(&mut self, expr: &'a Expr) -> Result<Typed, N::Error> {
        self.one_deeper(expr, Self::result_step)
    }

    fn result_step(&mut self, expr: &'a Expr) -> Result<Typed, N::Error> {
        let components = self.components.unwrap_or_default();
        let (takes_marks, keeps_types) = (components.are_expected, components.are_mixed);
        let number = |number| {
            let term = Term::constant(Value::Integer(number));
            Ok(Typed::declared(term, Scalar::Int))
        };
        match &expr.kind {
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => self.choice(condition, [then, otherwise], Self::result, keeps_types),
            ExprKind::Name(name) if name != "i" && self.names.definition(name).is_some() => {
                self.defined(name, expr.span, Self::result)
            }
            ExprKind::Name(name) if takes_marks && self.mark_named(name).is_some() => {
                self.has_marks = true;
                let mark = self.mark_named(name).filter(|_| self.gives_only_marks);
                number(mark.map_or(0, |mark| mark as i128))
            }
            _ if self.gives_only_marks => number(0),
            _ => self.typed(expr),
        }
    }

    pub fn term(&mut self, expr: &'a Expr) -> Result<Term, N::Error> {
        Ok(self.typed(expr)?.term)
    }

    pub fn typed(&mut self, expr: &'a Expr) -> Result<Typed, N::Error> {
        let mut typed = self.one_deeper(expr, Self::step)?;
        if let Some(share) = self.error_share {
            typed.term = typed
                .term
                .wrapped(move |term, frame| match term.value(frame) {
                    Value::Real(value) => Value::Real(with_error(value, share)),
                    exact => exact,
                });
        }
        Ok(typed)
    }

    fn one_deeper(&mut self, expr: &'a Expr, compile: Compile<'a, N>) -> Result<Typed, N::Error> {
        self.defined_steps += usize::from(!self.open_definitions.is_empty());
        if self.depth > MAX_DEFINED_DEPTH || self.defined_steps > MAX_DEFINED_STEPS {
            let message = format!(
                "with each `let` in its place, an expression may have {MAX_DEFINED_STEPS} steps, \
                 and be {MAX_DEFINED_DEPTH} deep"
            );
            return Err(Diagnostic::new(expr.span, message).into());
        }
        if stack::is_nearly_full() {
            let message = "too many arguments have expressions that read one another";
            return Err(Diagnostic::new(expr.span, message).into());
        }
        self.depth += 1;
        let term = compile(self, expr);
        self.depth -= 1;
        term
    }

    /// Compiles the outermost operation of `expr`.
    fn step(&mut self, expr: &'a Expr) -> Result<Typed, N::Error> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Integer(value, ty) => {
                let mut literal = Typed::undeclared(Term::constant(Value::Integer(*value)));
                literal.ty = ty.unwrap_or(literal.ty);
                Ok(literal)
            }
            ExprKind::Real(value) => Ok(Typed::undeclared(Term::constant(Value::Real(
                value.rounded(),
            )))),
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Read(read) => self.read(read, span),
            ExprKind::Unary(op, operand) => Ok(unsigned::unary(*op, self.typed(operand)?, span)?),
            ExprKind::Binary(op, left, right) => {
                let mut left = self.typed(left)?;
                if *op == BinaryOp::And && self.watched.is_some() {
                    left.term = Watchlist::forgotten_if_true(left.term);
                }
                let right = self.typed(right)?;
                Ok(unsigned::binary(*op, left, right, span)?)
            }
            ExprKind::Call(function, arguments) => {
                let terms = arguments.iter().map(|argument| self.typed(argument));
                let terms = terms.collect::<Result<_, _>>()?;
                Ok(functions::call(*function, terms, span)?)
            }
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => self.choice(condition, [then, otherwise], Self::typed, false),
            ExprKind::Reduce {
                reduction,
                counter,
                from,
                to,
                term,
            } => self.reduce(*reduction, counter, [from, to], term, span),
        }
    }

    /// Compiles a bare name. The innermost variable of that name hides all other meanings.
    fn name(&mut self, name: &'a str, span: Span) -> Result<Typed, N::Error> {
        if let Some(slot) = self.variables.iter().rposition(|known| *known == name) {
            self.used_slots.push(slot);
            return Ok(Typed::undeclared(integer(move |frame| frame.get(slot))));
        }
        if self.names.definition(name).is_some() {
            return self.defined(name, span, Self::typed);
        }
        if self.mark_named(name).is_some() {
            let message = format!("`{name}` can only be what the formula of an `arg_out` gives");
            let help = format!("write it as in `expr i < n ? in[i] : {name}`");
            return Err(Diagnostic::new(span, message).help(help).into());
        }
        let value = match self.built_in(name) {
            Some("pi") => Value::Real(PI),
            Some("inf") => Value::Real(f64::INFINITY),
            Some("nan") => Value::Real(f64::NAN),
            Some("pixel_x") => return self.part_of_pixel(name, Some(0), span),
            Some("pixel_y") => return self.part_of_pixel(name, Some(1), span),
            Some("pixel_z") => return self.part_of_pixel(name, Some(2), span),
            Some("channel") => return self.part_of_pixel(name, None, span),
            _ => self.names.value(name, span)?,
        };
        self.bindings.values.insert(name, value);
        Ok(match self.names.type_of(name) {
            Some(scalar) => Typed::declared(Term::constant(value), scalar),
            None => Typed::undeclared(Term::constant(value)),
        })
    }

    /// The built-in name that `name` may be, unless a parameter has it.
    pub fn built_in(&self, name: &'a str) -> Option<&'a str> {
        let plain = name.strip_prefix(PLAINLY_BUILT_IN).unwrap_or(name);
        (!self.names.is_parameter(name)).then_some(plain)
    }

    fn mark_named(&self, name: &'a str) -> Option<Mark> {
        match self.built_in(name)? {
            "_" => Some(Mark::NotCompared),
            "unwritten" => Some(Mark::Unwritten),
            _ => None,
        }
    }

    /// Compiles the definition of `name` as if it stood in its place.
    fn defined(
        &mut self,
        name: &'a str,
        span: Span,
        compile: Compile<'a, N>,
    ) -> Result<Typed, N::Error> {
        if self.open_definitions.contains(&name) {
            return Err(Diagnostic::new(span, format!("`{name}` depends on itself")).into());
        }
        let definition = self
            .names
            .definition(name)
            .expect("the caller has found it");
        self.bindings.definitions.insert(name, definition);
        self.open_definitions.push(name);
        let term = compile(self, definition);
        self.open_definitions.pop();
        term
    }

    /// Compiles the coordinate along `axis` of the component's pixel, or else its channel.
    fn part_of_pixel(
        &mut self,
        name: &str,
        axis: Option<usize>,
        span: Span,
    ) -> Result<Typed, N::Error> {
        let Some(pixels) = self.components.and_then(|all| all.pixels) else {
            let message = format!("`{name}` has a meaning only after the `expr` of an image");
            return Err(Diagnostic::new(span, message).into());
        };
        self.used_slots.push(INDEX_SLOT);
        Ok(Typed::undeclared(integer(move |frame| {
            let index = frame.get(INDEX_SLOT) as u64;
            match axis {
                Some(axis) => pixels.coordinates(index)[axis].into(),
                None => (index % pixels.channels as u64).into(),
            }
        })))
    }

    /// Compiles `condition ? then : otherwise`. As in C, a float in one branch makes a float of an
    /// integer in the other, unless the choice `keeps_types` or a branch is mixed.
    fn choice(
        &mut self,
        condition: &'a Expr,
        [then, otherwise]: [&'a Expr; 2],
        compile: Compile<'a, N>,
        keeps_types: bool,
    ) -> Result<Typed, N::Error> {
        let holds = self.term(condition)?.into_truth();
        let (then, otherwise) = (compile(self, then)?, compile(self, otherwise)?);
        let ty = match (&then.term, &otherwise.term) {
            (Term::Real(_), _) => otherwise.ty,
            (_, Term::Real(_)) => then.ty,
            _ => then.ty.common(otherwise.ty),
        };
        let is_mixed = [&then, &otherwise]
            .iter()
            .any(|branch| matches!(branch.term, Term::Mixed(_)));
        let term = match (then.term, otherwise.term) {
            (Term::Integer(a), Term::Integer(b)) => Term::Integer(choose(holds, a, b)),
            (a, b) if keeps_types || is_mixed => {
                Term::Mixed(choose(holds, a.into_value(), b.into_value()))
            }
            (a, b) => Term::Real(choose(holds, a.into_real(), b.into_real())),
        };
        // One field's suffix must not wrap the value of another.
        let term = if keeps_types {
            term
        } else {
            unsigned::converted(term, ty)
        };
        Ok(Typed { term, ty })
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
pub(super) fn choose<T: 'static>(holds: Code<i128>, then: Code<T>, otherwise: Code<T>) -> Code<T> {
    Box::new(move |frame| {
        if holds(frame) != 0 {
            then(frame)
        } else {
            otherwise(frame)
        }
    })
}
