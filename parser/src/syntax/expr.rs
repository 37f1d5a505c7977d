//! The syntax of expressions. Names get their meaning when a case runs.

use super::cursor::{Cursor, Parsed, identifier};
use super::literal::{self, Number};
use crate::diagnostics::{Diagnostic, Span};
use crate::model::{BinaryOp, Expr, ExprKind, Function, MAX_DEPTH, Scalar, UnaryOp};
use nom::bytes::complete::take_while1;
use nom::character::complete::{char, multispace0};
use nom::combinator::{consumed, map_opt};
use nom::sequence::delimited;

/// Symbol, operator and precedence. Longer symbols come before their prefixes.
const BINARY: [(&str, BinaryOp, u8); 18] = [
    ("<<", BinaryOp::ShiftLeft, 8),
    (">>", BinaryOp::ShiftRight, 8),
    ("<=", BinaryOp::LessOrEqual, 7),
    (">=", BinaryOp::GreaterOrEqual, 7),
    ("==", BinaryOp::Equal, 6),
    ("!=", BinaryOp::NotEqual, 6),
    ("&&", BinaryOp::And, 2),
    ("||", BinaryOp::Or, 1),
    ("*", BinaryOp::Multiply, 10),
    ("/", BinaryOp::Divide, 10),
    ("%", BinaryOp::Remainder, 10),
    ("+", BinaryOp::Add, 9),
    ("-", BinaryOp::Subtract, 9),
    ("<", BinaryOp::Less, 7),
    (">", BinaryOp::Greater, 7),
    ("&", BinaryOp::BitAnd, 5),
    ("^", BinaryOp::BitXor, 4),
    ("|", BinaryOp::BitOr, 3),
];

const UNARY: [(&str, UnaryOp); 4] = [
    ("+", UnaryOp::Plus),
    ("-", UnaryOp::Negate),
    ("!", UnaryOp::Not),
    ("~", UnaryOp::Complement),
];

/// Name, function and number of arguments.
const FUNCTIONS: [(&str, Function, usize); 13] = [
    ("min", Function::Min, 2),
    ("max", Function::Max, 2),
    ("abs", Function::Abs, 1),
    ("floor", Function::Floor, 1),
    ("ceil", Function::Ceil, 1),
    ("sqrt", Function::Sqrt, 1),
    ("exp", Function::Exp, 1),
    ("log", Function::Log, 1),
    ("sin", Function::Sin, 1),
    ("cos", Function::Cos, 1),
    ("pow", Function::Pow, 2),
    ("round_up", Function::RoundUp, 2),
    ("next_prime", Function::NextPrime, 1),
];

/// Reads as much as makes an expression, and stops before anything else.
pub(crate) fn expression(cursor: &mut Cursor) -> Parsed<Expr> {
    choice(cursor, 0)
}

/// A number with its sign, or an expression in parentheses.
pub(crate) fn number_or_parentheses(cursor: &mut Cursor, what: &str) -> Parsed<Expr> {
    let start = *cursor;
    if cursor.rest().starts_with('(') {
        return primary(cursor, 0);
    }
    let negative = cursor.read(nom::character::complete::one_of("+-")) == Some('-');
    if !cursor
        .rest()
        .starts_with(|c: char| c.is_ascii_digit() || c == '.')
    {
        return Err(start.expected(&format!(
            "{what}: a number, or an expression in parentheses"
        )));
    }
    let number = primary(cursor, 0)?;
    if negative {
        node(
            ExprKind::Unary(UnaryOp::Negate, number.into()),
            cursor.span_since(&start),
        )
    } else {
        Ok(number)
    }
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(
        span,
        format!("an expression may be at most {MAX_DEPTH} deep"),
    )
}

fn node(kind: ExprKind, span: Span) -> Parsed<Expr> {
    Expr::new(kind, span).ok_or_else(|| too_deep(span))
}

fn choice(cursor: &mut Cursor, nesting: usize) -> Parsed<Expr> {
    let start = *cursor;
    let condition = binary(cursor, 1, nesting)?;
    if !cursor.symbol("?") {
        return Ok(condition);
    }
    let then = choice(cursor, nesting + 1)?.into();
    cursor.expect(":")?;
    let otherwise = choice(cursor, nesting + 1)?.into();
    node(
        ExprKind::Choice {
            condition: condition.into(),
            then,
            otherwise,
        },
        cursor.span_since(&start),
    )
}

fn binary(cursor: &mut Cursor, weakest: u8, nesting: usize) -> Parsed<Expr> {
    let start = *cursor;
    let mut left = unary(cursor, nesting)?;
    while let Some(&(symbol, op, precedence)) = BINARY
        .iter()
        .find(|(symbol, ..)| cursor.rest().starts_with(symbol))
        && precedence >= weakest
    {
        cursor.advance(symbol.len());
        let right = binary(cursor, precedence + 1, nesting + 1)?;
        left = node(
            ExprKind::Binary(op, left.into(), right.into()),
            cursor.span_since(&start),
        )?;
    }
    Ok(left)
}

fn unary(cursor: &mut Cursor, nesting: usize) -> Parsed<Expr> {
    let start = *cursor;
    if nesting > MAX_DEPTH {
        return Err(too_deep(cursor.span_of(cursor.rest())));
    }
    let cast = delimited(
        (char('('), multispace0),
        map_opt(identifier, Scalar::from_name),
        (multispace0, char(')')),
    );
    let op = UNARY
        .iter()
        .find(|(symbol, _)| cursor.symbol(symbol))
        .map(|&(_, op)| op);
    match op.or_else(|| cursor.read(cast).map(UnaryOp::Cast)) {
        Some(op) => node(
            ExprKind::Unary(op, unary(cursor, nesting + 1)?.into()),
            cursor.span_since(&start),
        ),
        None => primary(cursor, nesting),
    }
}

fn primary(cursor: &mut Cursor, nesting: usize) -> Parsed<Expr> {
    let start = *cursor;
    if cursor.symbol("(") {
        let inner = choice(cursor, nesting + 1)?;
        cursor.expect(")")?;
        return Ok(inner);
    }
    let kind = if let Some((text, number)) = cursor.read(consumed(literal::number)) {
        if start.rest()[text.len()..]
            .starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '.')
        {
            let word = { start }
                .read(take_while1(|c: char| {
                    c.is_alphanumeric() || "._".contains(c)
                }))
                .unwrap_or(text);
            return Err(Diagnostic::new(
                cursor.span_of(word),
                format!("`{word}` is not a number"),
            ));
        }
        constant(text, number).map_err(|message| Diagnostic::new(cursor.span_of(text), message))?
    } else {
        let name = cursor.identifier("a number, a name or `(`")?;
        if cursor.symbol("(") {
            call(cursor, name, nesting + 1)?
        } else if cursor.symbol("[") {
            let index = choice(cursor, nesting + 1)?.into();
            cursor.expect("]")?;
            ExprKind::Index {
                name: name.into(),
                index,
            }
        } else {
            ExprKind::Name(name.into())
        }
    };
    node(kind, cursor.span_since(&start))
}

fn constant(text: &str, number: Number) -> Result<ExprKind, String> {
    match number {
        Number::Integer { digits, radix: 8 } if digits.contains(['8', '9']) => {
            Err(literal::not_octal(text))
        }
        Number::Integer { digits, radix } => i128::from_str_radix(digits, radix)
            .map(ExprKind::Integer)
            .map_err(|_| format!("`{text}` overflows the 128 bits that integers have")),
        _ => match number.float_bits(Scalar::Double) {
            Some(bits) => Ok(ExprKind::Real(f64::from_bits(bits))),
            None => Err(format!("`{text}` is not a number")),
        },
    }
}

fn call(cursor: &mut Cursor, name: &str, nesting: usize) -> Parsed<ExprKind> {
    let span = cursor.span_of(name);
    if name.eq_ignore_ascii_case("sum") {
        let usage = |mistake: Diagnostic| mistake.help("write sum(k, FROM, TO, EXPRESSION)");
        let counter = cursor
            .identifier("the name of the sum's counter")
            .map_err(usage)?
            .into();
        let mut next = || {
            cursor
                .expect(",")
                .map_err(usage)
                .and_then(|()| choice(cursor, nesting))
                .map(Box::new)
        };
        let sum = ExprKind::Sum {
            counter,
            from: next()?,
            to: next()?,
            term: next()?,
        };
        return cursor.expect(")").map(|()| sum);
    }
    let Some(&(_, function, count)) = FUNCTIONS
        .iter()
        .find(|(known, ..)| known.eq_ignore_ascii_case(name))
    else {
        let known = FUNCTIONS.iter().map(|&(known, ..)| known).chain(["sum"]);
        return Err(
            Diagnostic::new(span, format!("unknown function `{name}`")).suggest(name, known)
        );
    };
    let mut arguments = vec![choice(cursor, nesting)?];
    while cursor.symbol(",") {
        arguments.push(choice(cursor, nesting)?);
    }
    cursor.expect(")")?;
    if arguments.len() != count {
        let wanted = if count == 1 {
            "one argument"
        } else {
            "two arguments"
        };
        return Err(Diagnostic::new(
            span,
            format!("`{name}` takes {wanted}, not {}", arguments.len()),
        ));
    }
    Ok(ExprKind::Call(function, arguments))
}
