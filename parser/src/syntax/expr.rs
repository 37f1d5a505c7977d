//! Reads expressions, with C's operators and precedence. Names get their meaning when a case runs.
//!
//! The functions here call each other recursively. Each passes on `nesting`, the depth so far, and
//! `unary` refuses to go past [`MAX_DEPTH`], so no input can overflow the stack.

use super::cursor::{Cursor, Parsed, identifier, named};
use super::literal::{self, LiteralError, Number, Suffixed};
use crate::diagnostics::{Diagnostic, Span};
use crate::model::{
    BinaryOp, Expr, ExprKind, Function, MAX_DEPTH, Moment, Read, Reduction, Scalar, Step, UnaryOp,
};
use kernlit_builtins::Conversion;
use nom::character::complete::{char, multispace0, one_of};
use nom::combinator::{consumed, map_opt};
use nom::sequence::{delimited, preceded};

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

/// What has the form of `sum`, by its name.
const REDUCTIONS: [(&str, Reduction); 5] = [
    ("sum", Reduction::Sum),
    ("min_of", Reduction::Min),
    ("max_of", Reduction::Max),
    ("all_of", Reduction::All),
    ("any_of", Reduction::Any),
];

const MOMENTS: [(&str, Moment); 2] = [("initial", Moment::Initial), ("final", Moment::Final)];

/// Reads an expression in which `a < b < c` is a mistake. In C that compares 0 or 1 with `c`, so a
/// condition that has it would mostly hold whatever the values are.
pub(crate) fn without_chains(cursor: &mut Cursor) -> Parsed<Expr> {
    let expr = expression(cursor)?;
    refuse_chains(&expr)?;
    Ok(expr)
}

fn refuse_chains(expr: &Expr) -> Parsed<()> {
    use BinaryOp::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    let compares = |op: &BinaryOp| {
        matches!(
            op,
            Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual
        )
    };
    // An operand in parentheses starts after the expression that it belongs to.
    if let ExprKind::Binary(op, left, _) = &expr.kind
        && let ExprKind::Binary(inner, ..) = &left.kind
        && compares(op)
        && compares(inner)
        && left.span.start == expr.span.start
    {
        let message = "this compares the result of a comparison, which is 0 or 1";
        let help = "write `a < b && b < c`, or put the first comparison in parentheses";
        return Err(Diagnostic::new(expr.span, message).help(help));
    }
    expr.kind.operands().into_iter().try_for_each(refuse_chains)
}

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

pub(crate) fn node(kind: ExprKind, span: Span) -> Parsed<Expr> {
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
    if let Some((text, number)) = cursor.read(consumed(literal::number)) {
        refuse_trailing_letters(&start, text)?;
        let kind = constant(number).map_err(|error| error.at(text, cursor.span_of(text)))?;
        return node(kind, cursor.span_since(&start));
    }
    let name = cursor.identifier("a number, a name or `(`")?;
    let kind = if cursor.symbol("(") {
        call(cursor, name, nesting + 1)?
    } else {
        let read = read(cursor, name, nesting + 1)?;
        if read.indices.is_empty() && read.steps.is_empty() {
            ExprKind::Name(read.name)
        } else {
            ExprKind::Read(read.into())
        }
    };
    node(kind, cursor.span_since(&start))
}

/// Reads the brackets and the fields that follow `name`, as a read before the launch.
fn read(cursor: &mut Cursor, name: &str, nesting: usize) -> Parsed<Read> {
    let mut indices = Vec::new();
    if cursor.symbol("[") {
        indices = list(cursor, nesting)?;
        cursor.expect("]")?;
    }
    Ok(Read {
        moment: Moment::Before,
        name: name.into(),
        is_named_buffer: false,
        indices,
        steps: steps(cursor, nesting)?,
    })
}

/// Reads any number of `.NAME` and `[INDEX]`.
pub(crate) fn steps(cursor: &mut Cursor, nesting: usize) -> Parsed<Vec<Step>> {
    let mut steps = Vec::new();
    loop {
        if let Some(name) = cursor.read(preceded(char('.'), identifier)) {
            steps.push(Step::Field(cursor.spanned(name)));
        } else if cursor.symbol("[") {
            steps.push(Step::Subscript(choice(cursor, nesting)?));
            cursor.expect("]")?;
        } else {
            return Ok(steps);
        }
    }
}

/// Reads one expression or more, with commas between them.
fn list(cursor: &mut Cursor, nesting: usize) -> Parsed<Vec<Expr>> {
    let mut all = vec![choice(cursor, nesting)?];
    while cursor.symbol(",") {
        all.push(choice(cursor, nesting)?);
    }
    Ok(all)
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
    Err(LiteralError::NotANumber.at(word, start.span_of(word)))
}

fn constant(number: Suffixed) -> Result<ExprKind, LiteralError> {
    match number.number {
        Number::Integer { digits, radix: 8 } if digits.contains(['8', '9']) => {
            Err(LiteralError::NotOctal)
        }
        Number::Integer { .. } => {
            let value = number.integer().ok_or(LiteralError::Overflow)?;
            Ok(ExprKind::Integer(value, number.integer_type()))
        }
        _ => {
            let bits = number.float_bits(Scalar::Double);
            let bits = bits.ok_or(LiteralError::NotANumber)?;
            Ok(ExprKind::Real(number.unrounded(f64::from_bits(bits))))
        }
    }
}

/// Reads what follows a function's name and its `(`.
fn call(cursor: &mut Cursor, name: &str, nesting: usize) -> Parsed<ExprKind> {
    let span = cursor.span_of(name);
    if let Some(reduction) = named(&REDUCTIONS, name) {
        return reduce(cursor, name, reduction, nesting);
    }
    if let Some(moment) = named(&MOMENTS, name) {
        return read_at(cursor, name, moment, nesting);
    }
    let bit_cast = name.strip_prefix("as_").and_then(Scalar::from_name);
    let conversion = Conversion::named(name).map(|(conversion, _)| UnaryOp::Convert(conversion));
    if let Some(op) = bit_cast.map(UnaryOp::BitCast).or(conversion) {
        let operand = choice(cursor, nesting)?;
        cursor.expect(")")?;
        return Ok(ExprKind::Unary(op, operand.into()));
    }
    let Some(function) = Function::named(name) else {
        let conversions = Vec::from_iter(Conversion::all().map(|own| own.name(1)));
        let known = Function::all().map(|known| -> &str { known.name });
        let known = known.chain(conversions.iter().map(String::as_str));
        let known = known.chain(REDUCTIONS.map(|(known, _)| known));
        let known = known.chain(MOMENTS.map(|(known, _)| known));
        let mistake = Diagnostic::new(span, format!("unknown function `{name}`"));
        return Err(mistake.suggest(name, known));
    };
    let arguments = list(cursor, nesting)?;
    cursor.expect(")")?;
    if arguments.len() != function.argument_count() {
        let counts = ["one argument", "two arguments", "three arguments"];
        let wanted = counts[function.argument_count() - 1];
        let message = format!("`{name}` takes {wanted}, not {}", arguments.len());
        return Err(Diagnostic::new(span, message));
    }
    Ok(ExprKind::Call(function, arguments))
}

/// Reads what follows `final(` or `initial(`, which is `word`.
fn read_at(cursor: &mut Cursor, word: &str, moment: Moment, nesting: usize) -> Parsed<ExprKind> {
    let with_usage = |mistake: Diagnostic| mistake.help(format!("write {word}(NAME)[INDEX]"));
    let is_named_buffer = cursor.symbol("@");
    let name = cursor.identifier("a buffer's name").map_err(with_usage)?;
    cursor.expect(")").map_err(with_usage)?;
    if !cursor.rest().starts_with(['[', '.']) {
        return Err(with_usage(cursor.expected("`[`")));
    }
    let read = Read {
        moment,
        is_named_buffer,
        ..read(cursor, name, nesting)?
    };
    Ok(ExprKind::Read(read.into()))
}

/// Reads what follows `sum(` or one of its like. The first argument is a name, so it is not read
/// as a function's is.
fn reduce(
    cursor: &mut Cursor,
    name: &str,
    reduction: Reduction,
    nesting: usize,
) -> Parsed<ExprKind> {
    let with_usage =
        |mistake: Diagnostic| mistake.help(format!("write {name}(k, FROM, TO, EXPRESSION)"));
    let counter = cursor.identifier("the name of a counter");
    let counter = counter.map_err(with_usage)?.into();
    let mut argument = || -> Parsed<Box<Expr>> {
        cursor.expect(",").map_err(with_usage)?;
        Ok(choice(cursor, nesting)?.into())
    };
    let (from, to, term) = (argument()?, argument()?, argument()?);
    cursor.expect(")")?;
    Ok(ExprKind::Reduce {
        reduction,
        counter,
        from,
        to,
        term,
    })
}
