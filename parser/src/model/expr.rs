//! The tree of an expression.

use super::{MAX_DEPTH, Scalar};
use crate::diagnostics::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    depth: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Integer(i128),
    Real(f64),
    Name(String),
    Index {
        name: String,
        index: Box<Expr>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Choice {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Call(Function, Vec<Expr>),
    Sum {
        counter: String,
        from: Box<Expr>,
        to: Box<Expr>,
        term: Box<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
    Cast(Scalar),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Pow,
    RoundUp,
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

    pub fn integer(value: i128, span: Span) -> Self {
        Expr {
            kind: ExprKind::Integer(value),
            span,
            depth: 1,
        }
    }

    /// The value, if this is a plain integer.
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
