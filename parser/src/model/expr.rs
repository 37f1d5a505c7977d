//! The tree of an expression.
//!
//! The parser makes no tree that nests deeper than [`MAX_DEPTH`], so code may walk a tree by
//! recursion without overflowing the stack.

use super::{MAX_DEPTH, Scalar};
use crate::diagnostics::Span;

/// An expression whose names have no meaning yet. The runner evaluates it when a case runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// The outermost operation, with its operands.
    pub kind: ExprKind,
    /// Where the expression stands.
    pub span: Span,
    /// The number of levels in the tree, which is 1 for a number or a name.
    depth: u8,
}

/// The forms that an expression can take.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// An integer literal. A minus sign before it is a separate [`UnaryOp::Negate`].
    Integer(i128),
    /// A floating literal, rounded to a double.
    Real(f64),
    /// A name, such as `i`, `local_x` or that of a scalar argument.
    Name(String),
    /// `NAME[INDEX]`: one component of an argument.
    Index {
        /// The name of the argument.
        name: String,
        /// The component's index from 0, not counting padding.
        index: Box<Expr>,
    },
    /// An operator and the operand that follows it.
    Unary(UnaryOp, Box<Expr>),
    /// An operator with its left and right operands.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `CONDITION ? THEN : OTHERWISE`, as in C.
    Choice {
        /// The operand that chooses between the other two.
        condition: Box<Expr>,
        /// The result if the condition is not zero.
        then: Box<Expr>,
        /// The result if the condition is zero.
        otherwise: Box<Expr>,
    },
    /// A built-in function, with as many arguments as it takes.
    Call(Function, Vec<Expr>),
    /// `sum(COUNTER, FROM, TO, TERM)`: the sum of a term over a range of integers.
    Sum {
        /// The name by which `term` refers to the current integer.
        counter: String,
        /// The counter's first value.
        from: Box<Expr>,
        /// The end of the range, which is not included.
        to: Box<Expr>,
        /// What is added for each value of the counter.
        term: Box<Expr>,
    },
}

/// An operator with one operand. Each means what it does in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `+a`
    Plus,
    /// `-a`
    Negate,
    /// `!a`
    Not,
    /// `~a`
    Complement,
    /// A conversion to a scalar type, such as `(uchar)a`.
    Cast(Scalar),
}

/// An operator with two operands. Each has the meaning and the precedence that it has in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `a * b`
    Multiply,
    /// `a / b`
    Divide,
    /// `a % b`
    Remainder,
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a << b`
    ShiftLeft,
    /// `a >> b`
    ShiftRight,
    /// `a < b`
    Less,
    /// `a <= b`
    LessOrEqual,
    /// `a > b`
    Greater,
    /// `a >= b`
    GreaterOrEqual,
    /// `a == b`
    Equal,
    /// `a != b`
    NotEqual,
    /// `a & b`
    BitAnd,
    /// `a ^ b`
    BitXor,
    /// `a | b`
    BitOr,
    /// `a && b`
    And,
    /// `a || b`
    Or,
}

/// A function that an expression may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// `min(a, b)` is the smaller of two numbers.
    Min,
    /// `max(a, b)` is the larger of two numbers.
    Max,
    /// `abs(x)` is the absolute value.
    Abs,
    /// `floor(x)` rounds down to a whole number.
    Floor,
    /// `ceil(x)` rounds up to a whole number.
    Ceil,
    /// `sqrt(x)` is the square root.
    Sqrt,
    /// `exp(x)` is e to the power of `x`.
    Exp,
    /// `log(x)` is the natural logarithm.
    Log,
    /// `sin(x)` is the sine of an angle in radians.
    Sin,
    /// `cos(x)` is the cosine of an angle in radians.
    Cos,
    /// `pow(x, y)` is `x` to the power of `y`.
    Pow,
    /// `round_up(x, m)` is the least multiple of `m` that is not below `x`.
    RoundUp,
    /// `next_prime(x)` is the least prime above `x`.
    NextPrime,
}

impl Expr {
    /// Makes an expression, unless its operators would nest deeper than [`MAX_DEPTH`].
    pub(crate) fn new(kind: ExprKind, span: Span) -> Option<Self> {
        let deepest_operand = kind.operands().iter().map(|operand| operand.depth).max();
        let depth = deepest_operand.unwrap_or(0) + 1;
        // The number or name at the bottom counts in `depth`, but not against the limit.
        if usize::from(depth) > MAX_DEPTH + 1 {
            return None;
        }
        Some(Expr { kind, span, depth })
    }

    /// Makes an integer literal that stands at `span`.
    pub fn integer(value: i128, span: Span) -> Self {
        Expr {
            kind: ExprKind::Integer(value),
            span,
            depth: 1,
        }
    }

    /// The value, if this is a plain integer: a literal with nothing but minus signs before it.
    pub fn as_integer(&self) -> Option<i128> {
        match &self.kind {
            ExprKind::Integer(value) => Some(*value),
            ExprKind::Unary(UnaryOp::Negate, inner) => inner.as_integer()?.checked_neg(),
            _ => None,
        }
    }

    /// Whether any plain name in the expression passes `test`.
    pub fn mentions(&self, test: &dyn Fn(&str) -> bool) -> bool {
        match &self.kind {
            ExprKind::Name(name) => test(name),
            kind => kind.operands().iter().any(|operand| operand.mentions(test)),
        }
    }
}

impl ExprKind {
    fn operands(&self) -> Vec<&Expr> {
        match self {
            ExprKind::Integer(_) | ExprKind::Real(_) | ExprKind::Name(_) => vec![],
            ExprKind::Index { index: only, .. } | ExprKind::Unary(_, only) => vec![only],
            ExprKind::Binary(_, left, right) => vec![left, right],
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => vec![condition, then, otherwise],
            ExprKind::Call(_, arguments) => arguments.iter().collect(),
            ExprKind::Sum { from, to, term, .. } => vec![from, to, term],
        }
    }
}
