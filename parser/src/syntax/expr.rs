//! Reads expressions, with C's operators and precedence. Names get their meaning when a case runs.
//!
//! The functions here call each other recursively. Each passes on `nesting`, the depth so far, and
//! `unary` refuses to go past [`MAX_DEPTH`], so no input can overflow the stack.

use super::cursor::{Cursor, Parsed, identifier};
use super::literal::{self, Number};
use crate::diagnostics::{Diagnostic, Span};
use crate::model::{BinaryOp, Expr, ExprKind, Function, MAX_DEPTH, Scalar, UnaryOp};
use nom::character::complete::{char, multispace0, one_of};
use nom::combinator::{consumed, map_opt};
use nom::sequence::delimited;

/// Each binary operator with its symbol and its precedence, of which a higher one binds tighter.
/// Longer symbols come before their prefixes, because the first match is taken.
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

/// Each function with its name and the number of its arguments.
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

/// Reads a number with its sign, or an expression in parentheses.
///
/// This is the form for lists, where `1 -2` must be two values and not a subtraction.
pub(crate) fn number_or_parentheses(cursor: &mut Cursor, what: &str) -> Parsed<Expr> {
    let start = *cursor;
    if cursor.rest().starts_with('(') {
        return primary(cursor, 0);
    }
    let negative = cursor.read(one_of("+-")) == Some('-');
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

/// Reads `CONDITION ? THEN : OTHERWISE`, or any expression that binds tighter.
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

/// Reads operands that are joined by operators whose precedence is at least `weakest`.
fn binary(cursor: &mut Cursor, weakest: u8, nesting: usize) -> Parsed<Expr> {
    let start = *cursor;
    let mut left = unary(cursor, nesting)?;
    while let Some((symbol, op, precedence)) = next_binary_operator(cursor) {
        if precedence < weakest {
            break;
        }
        cursor.advance(symbol.len());
        let right = binary(cursor, precedence + 1, nesting + 1)?;
        left = node(
            ExprKind::Binary(op, left.into(), right.into()),
            cursor.span_since(&start),
        )?;
    }
    Ok(left)
}

/// Reads an operand with the unary operators and casts before it.
fn unary(cursor: &mut Cursor, nesting: usize) -> Parsed<Expr> {
    let start = *cursor;
    if nesting > MAX_DEPTH {
        return Err(too_deep(cursor.span_of(cursor.rest())));
    }
    let Some(op) = unary_operator(cursor) else {
        return primary(cursor, nesting);
    };
    let operand = unary(cursor, nesting + 1)?;
    node(
        ExprKind::Unary(op, operand.into()),
        cursor.span_since(&start),
    )
}

/// The row of [`BINARY`] whose symbol is next. The cursor does not move.
fn next_binary_operator(cursor: &Cursor) -> Option<(&'static str, BinaryOp, u8)> {
    let rest = cursor.rest();
    BINARY
        .iter()
        .find(|(symbol, ..)| rest.starts_with(symbol))
        .copied()
}

/// Reads a unary operator or a cast, if one is next.
fn unary_operator(cursor: &mut Cursor) -> Option<UnaryOp> {
    for (symbol, op) in UNARY {
        if cursor.symbol(symbol) {
            return Some(op);
        }
    }
    let cast = delimited(
        (char('('), multispace0),
        map_opt(identifier, Scalar::from_name),
        (multispace0, char(')')),
    );
    cursor.read(cast).map(UnaryOp::Cast)
}

/// Reads a number, a name, a call, an indexed name or an expression in parentheses.
fn primary(cursor: &mut Cursor, nesting: usize) -> Parsed<Expr> {
    let start = *cursor;
    if cursor.symbol("(") {
        let inner = choice(cursor, nesting + 1)?;
        cursor.expect(")")?;
        return Ok(inner);
    }
    let kind = if let Some((text, number)) = cursor.read(consumed(literal::number)) {
        refuse_trailing_letters(&start, text)?;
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

/// Refuses a word such as `12ab` or `1.2.3`, of which only the first part, `number`, is a number.
fn refuse_trailing_letters(start: &Cursor, number: &str) -> Parsed<()> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let rest = start.rest();
    if !rest[number.len()..].starts_with(is_in_word) {
        return Ok(());
    }
    let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
    let word = &rest[..length];
    let message = format!("`{word}` is not a number");
    Err(Diagnostic::new(start.span_of(word), message))
}

/// The value of `number`, which was written as `text`, or else the message of its mistake.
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

/// Reads what follows a function's name and its `(`.
fn call(cursor: &mut Cursor, name: &str, nesting: usize) -> Parsed<ExprKind> {
    let span = cursor.span_of(name);
    if name.eq_ignore_ascii_case("sum") {
        return sum(cursor, nesting);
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

/// Reads what follows `sum(`. Its first argument is a name, so it is not read as a function is.
fn sum(cursor: &mut Cursor, nesting: usize) -> Parsed<ExprKind> {
    let counter = cursor
        .identifier("the name of the sum's counter")
        .map_err(with_sum_usage)?;
    let from = sum_argument(cursor, nesting)?;
    let to = sum_argument(cursor, nesting)?;
    let term = sum_argument(cursor, nesting)?;
    cursor.expect(")")?;
    Ok(ExprKind::Sum {
        counter: counter.into(),
        from,
        to,
        term,
    })
}

fn sum_argument(cursor: &mut Cursor, nesting: usize) -> Parsed<Box<Expr>> {
    cursor.expect(",").map_err(with_sum_usage)?;
    Ok(Box::new(choice(cursor, nesting)?))
}

fn with_sum_usage(mistake: Diagnostic) -> Diagnostic {
    mistake.help("write sum(k, FROM, TO, EXPRESSION)")
}
