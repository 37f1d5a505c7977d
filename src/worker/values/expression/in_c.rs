//! Writes a condition in C, for an exported program.
//!
//! The compiler settles each name and each type, so this only chooses the words. The functions that
//! the text calls are in `parent/tools/export/c/conditions.c`.

use super::compiler::Compiler;
use super::condition::Watchlist;
use super::term::{Frame, Term};
use super::unsigned::Typed;
use super::{Held, Names, Storage, Value, functions, reads};
use crate::common::model::transcript::{ConditionInC, ConditionInput, FunctionInC};
use itertools::Itertools;
use kernlit_parser::{
    BinaryOp, Expr, ExprKind, Function, IntegerType, Read, Reduction, Span, UnaryOp,
};

/// The functions that C's library has under the same names.
const IN_LIBRARY: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf \
    erfc exp exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb \
    nearbyint nextafter pow remainder rint round sin sinh sqrt tan tanh tgamma trunc";

/// It is `None` if a part of `expr` has no form in C. `expr` must compile as a condition.
pub fn condition_in_c<N: Names>(expr: &Expr, names: &N) -> Option<ConditionInC> {
    let mut compiler = Compiler::new(names, None);
    compiler.watched = Some(Watchlist::default());
    let mut writer = Writer {
        compiler,
        counters: Vec::new(),
        condition: ConditionInC::default(),
    };
    let whole = writer.write(expr)?;
    writer.add_function(false, format!("return {} != 0;", whole.text));
    writer.condition.span = expr.span;
    Some(writer.condition)
}

struct Writer<'a, N> {
    compiler: Compiler<'a, N>,
    /// For each of the compiler's variables after `i`, its place among the condition's counters.
    counters: Vec<usize>,
    condition: ConditionInC,
}

/// An expression of C that needs no parentheses around it. It is a `whole` or a `double`.
struct Written {
    text: String,
    is_real: bool,
    ty: IntegerType,
}

impl Written {
    fn real(&self) -> String {
        match self.is_real {
            true => self.text.clone(),
            false => format!("(double){}", self.text),
        }
    }

    fn whole(&self) -> String {
        match self.is_real {
            true => format!("whole_of({})", self.text),
            false => self.text.clone(),
        }
    }

    /// As an operand of an operation that is done in doubles, or else in `ty`.
    fn operand(&self, is_real: bool, ty: IntegerType) -> String {
        match is_real {
            true => self.real(),
            false => wrapped(self.text.clone(), ty),
        }
    }
}

fn wrapped(text: String, ty: IntegerType) -> String {
    match ty.wraps() {
        true => format!("cast({}, {text})", ty.scalar.name().to_uppercase()),
        false => text,
    }
}

fn literal(value: Value) -> Option<String> {
    Some(match value {
        Value::Integer(value) => match (i64::try_from(value), u64::try_from(value)) {
            (Ok(i64::MIN), _) => "(whole)INT64_MIN".into(),
            (Ok(value), _) => format!("(whole){value}"),
            (_, Ok(value)) => format!("whole_of_bits(ULONG, {value}u)"),
            _ => return None,
        },
        Value::Real(value) if value.is_nan() => "(double)NAN".into(),
        Value::Real(value) if value.is_infinite() => format!("({:?} * HUGE_VAL)", value.signum()),
        Value::Real(value) => format!("({value:?})"),
    })
}

impl<'a, N: Names> Writer<'a, N> {
    fn write(&mut self, expr: &'a Expr) -> Option<Written> {
        let Typed { term, ty } = self.compiler.typed(expr).ok()?;
        let is_real = match term {
            Term::Mixed(_) => return None,
            Term::Real(_) => true,
            Term::Integer(_) => false,
        };
        let text = match &expr.kind {
            ExprKind::Name(name) => self.name(name, &term)?,
            ExprKind::Integer(..) | ExprKind::Real(_) => {
                literal(term.value(&mut Frame::default()))?
            }
            ExprKind::Read(read) => self.read(read, is_real, expr.span)?,
            ExprKind::Unary(op, operand) => unary(*op, self.write(operand)?)?,
            ExprKind::Binary(op, left, right) => binary(*op, self.write(left)?, self.write(right)?),
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => {
                let holds = self.write(condition)?.text;
                let then = self.write(then)?.operand(is_real, ty);
                let otherwise = self.write(otherwise)?.operand(is_real, ty);
                format!("({holds} != 0 ? {then} : {otherwise})")
            }
            ExprKind::Call(function, arguments) => {
                let arguments = arguments.iter().map(|argument| self.write(argument));
                call(*function, &arguments.collect::<Option<Vec<_>>>()?, ty)?
            }
            ExprKind::Reduce {
                reduction,
                counter,
                from,
                to,
                term,
            } => self.reduce(*reduction, counter, [from, to], term)?,
        };
        Some(Written { text, is_real, ty })
    }

    fn name(&mut self, name: &str, term: &Term) -> Option<String> {
        let variables = &self.compiler.variables;
        if let Some(slot) = variables.iter().rposition(|known| *known == name) {
            return Some(format!("counter[{}]", self.counters[slot - 1]));
        }
        match self.compiler.names.definition(name) {
            Some(definition) => Some(self.write(definition)?.text),
            None => literal(term.value(&mut Frame::default())),
        }
    }

    fn read(&mut self, read: &'a Read, is_real: bool, span: Span) -> Option<String> {
        let readable = self.compiler.names.readable(read, span).ok()?;
        let route = reads::route(read, &readable, span).ok()?;
        let mut terms = Vec::from_iter((route.first > 0).then(|| route.first.to_string()));
        for axis in route.axes {
            let index = format!(
                "within({}, {})",
                self.write(axis.index)?.whole(),
                axis.length
            );
            terms.push(match axis.stride {
                1 => index,
                stride => format!("{index} * {stride}"),
            });
        }
        let source = match readable.held {
            Held::Now(array) => ConditionInput::Given(array.bytes.clone().into()),
            Held::Later(Storage::Argument(index)) => ConditionInput::Argument(index),
            Held::Later(Storage::Named(buffer)) => ConditionInput::Named(buffer),
        };
        let (input, inputs) = ((readable.layout.ty, source), &mut self.condition.inputs);
        let number = inputs.iter().position(|known| *known == input);
        let number = number.unwrap_or_else(|| {
            inputs.push(input);
            inputs.len() - 1
        });
        let function = if is_real { "read_real" } else { "read_whole" };
        let index = terms.into_iter().pad_using(1, |_| "0".into()).join(" + ");
        Some(format!("{function}({number}, {index})"))
    }

    fn reduce(
        &mut self,
        reduction: Reduction,
        name: &'a str,
        [from, to]: [&'a Expr; 2],
        term: &'a Expr,
    ) -> Option<String> {
        let (from, to) = (self.write(from)?.whole(), self.write(to)?.whole());
        let number = self.condition.counters.len();
        self.condition.counters.push(name.into());
        self.counters.push(number);
        self.compiler.variables.push(name);
        let each = self.write(term)?;
        self.compiler.variables.pop();
        self.counters.pop();
        let each = self.add_function(each.is_real, format!("return {};", each.text));
        let function = match (reduction, self.condition.functions[each].is_real) {
            (Reduction::All, _) => "all_of(",
            (Reduction::Any, _) => "any_of(",
            (Reduction::Sum, false) => "fold(SUM, ",
            (Reduction::Min, false) => "fold(LEAST, ",
            (Reduction::Max, false) => "fold(GREATEST, ",
            (Reduction::Sum, true) => "fold_reals(SUM, ",
            (Reduction::Min, true) => "fold_reals(LEAST, ",
            (Reduction::Max, true) => "fold_reals(GREATEST, ",
        };
        Some(format!("{function}{number}, {from}, {to}, ${each})"))
    }

    fn add_function(&mut self, is_real: bool, body: String) -> usize {
        let functions = &mut self.condition.functions;
        functions.push(FunctionInC { is_real, body });
        functions.len() - 1
    }
}

fn unary(op: UnaryOp, operand: Written) -> Option<String> {
    let (text, ty) = (&operand.text, operand.ty);
    let name = |scalar: kernlit_parser::Scalar| scalar.name().to_uppercase();
    Some(match (op, operand.is_real) {
        (UnaryOp::Convert(_), _) => return None,
        (UnaryOp::Plus, _) => operand.operand(operand.is_real, ty),
        (UnaryOp::Not, _) => format!("truth({text} == 0)"),
        (UnaryOp::Negate, true) => format!("(-{text})"),
        (UnaryOp::Negate, false) => wrapped(format!("subtract(0, {text})"), ty),
        (UnaryOp::Complement, _) => wrapped(format!("(~{text})"), ty),
        (UnaryOp::BitCast(to), false) if to.is_float() => {
            format!("real_of({}, (uint64_t){text})", name(to))
        }
        (UnaryOp::BitCast(to), true) if !to.is_float() => match to.size() {
            4 | 8 => format!("bits_as({}, {text})", name(to)),
            _ => return None,
        },
        (UnaryOp::Cast(to) | UnaryOp::BitCast(to), is_real) => match (to.is_float(), to.size()) {
            (true, 8) => operand.real(),
            (true, 4) => format!("widened((float){text})"),
            (true, _) => return None,
            _ if is_real => format!("truncated({}, {text})", name(to)),
            _ => format!("cast({}, {text})", name(to)),
        },
    })
}

fn binary(op: BinaryOp, left: Written, right: Written) -> String {
    use BinaryOp::*;
    if matches!(op, And | Or) {
        let sign = if op == And { "&&" } else { "||" };
        return format!("truth({} != 0 {sign} {} != 0)", left.text, right.text);
    }
    let (is_real, mut ty) = (left.is_real || right.is_real, left.ty.common(right.ty));
    let is_shift = matches!(op, ShiftLeft | ShiftRight);
    if is_shift {
        ty.scalar = left.ty.scalar;
    }
    let (a, mut b) = (left.operand(is_real, ty), right.operand(is_real, ty));
    if is_shift && ty.wraps() {
        b = format!("{b} % {}", 8 * ty.scalar.size());
    }
    let compared = |sign| format!("truth({a} {sign} {b})");
    let exact = match (op, is_real) {
        (Less, _) => return compared("<"),
        (LessOrEqual, _) => return compared("<="),
        (Greater, _) => return compared(">"),
        (GreaterOrEqual, _) => return compared(">="),
        (Equal, _) => return compared("=="),
        (NotEqual, _) => return compared("!="),
        (Add, true) => return format!("({a} + {b})"),
        (Subtract, true) => return format!("({a} - {b})"),
        (Multiply, true) => return format!("multiply_reals({a}, {b})"),
        (_, true) => return format!("divide_reals({a}, {b})"),
        (Add, _) => format!("add({a}, {b})"),
        (Subtract, _) => format!("subtract({a}, {b})"),
        (Multiply, _) if ty.wraps() => format!("(whole)((uint64_t){a} * (uint64_t){b})"),
        (Multiply, _) => format!("multiply({a}, {b})"),
        (Divide, _) => format!("divide({a}, {b})"),
        (Remainder, _) => format!("modulo({a}, {b})"),
        (ShiftLeft, _) => format!("shift_left({a}, {b})"),
        (ShiftRight, _) => format!("shift_right({a}, {b})"),
        (BitAnd, _) => format!("({a} & {b})"),
        (BitXor, _) => format!("({a} ^ {b})"),
        (BitOr | And | Or, _) => format!("({a} | {b})"),
    };
    wrapped(exact, ty)
}

fn call(function: Function, arguments: &[Written], ty: IntegerType) -> Option<String> {
    let name = function.name;
    if functions::keeps_integers(function) && !arguments.iter().any(|it| it.is_real) {
        let all = arguments.iter().map(|it| it.operand(false, ty)).join(", ");
        return Some(match name {
            "min" | "max" | "clamp" | "abs" | "sign" => format!("whole_{name}({all})"),
            _ => all,
        });
    }
    let all = arguments.iter().map(Written::real).join(", ");
    let real = match name {
        "round_up" | "popcount" => {
            let all = arguments.iter().map(Written::whole).join(", ");
            return Some(format!("whole_{name}({all})"));
        }
        "isnan" | "isinf" | "isfinite" | "signbit" => {
            return Some(format!("truth({name}({all}) != 0)"));
        }
        "min" | "max" | "abs" => format!("f{name}({all})"),
        "lround" | "lrint" | "ilogb" => format!("{}({all})", &name[1..]),
        "exp10" => format!("pow(10.0, {all})"),
        "rsqrt" => format!("(1.0 / sqrt({all}))"),
        "ldexp" | "scalbn" => format!("real_ldexp({all})"),
        "sign" | "clamp" | "mix" => format!("real_{name}({all})"),
        _ if IN_LIBRARY.split(' ').contains(&name) => format!("{name}({all})"),
        _ => return None,
    };
    Some(match functions::gives_integer(function) {
        true => format!("whole_of({real})"),
        false => real,
    })
}
