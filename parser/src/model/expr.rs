//! The tree of an expression.
//!
//! The parser makes no tree that nests deeper than [`MAX_DEPTH`], so code may walk a tree by
//! recursion without overflowing the stack.

use super::{Function, IntegerType, MAX_DEPTH, Scalar, Unrounded};
use crate::diagnostics::{Span, Spanned};
use kernlit_builtins::Conversion;

/// An expression whose names have no meaning yet. The runner evaluates it when a case runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// The number of levels in the tree, which is 1 for a number or a name.
    depth: u8,
}

/// The forms that an expression can take.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// An integer literal, and the type that C gives it unless it is beyond 64 bits. A minus sign
    /// before it is a separate [`UnaryOp::Negate`].
    Integer(i128, Option<IntegerType>),
    /// A floating literal, rounded to the type of its suffix if it has one.
    Real(Unrounded),
    /// A name, such as `i`, `local_x` or that of a scalar argument.
    Name(String),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `CONDITION ? THEN : OTHERWISE`, as in C.
    Choice {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// A built-in function, with as many arguments as it takes.
    Call(Function, Vec<Expr>),
    /// `sum(COUNTER, FROM, TO, TERM)` or one of its like, which join a term over a range.
    Reduce {
        reduction: Reduction,
        /// The name by which `term` refers to the current integer.
        counter: String,
        from: Box<Expr>,
        /// The end of the range, which is not included.
        to: Box<Expr>,
        /// What is evaluated for each value of the counter.
        term: Box<Expr>,
    },
    Read(Box<Read>),
}

/// An operator with one operand. Each means what it does in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
    /// A conversion to a scalar type, such as `(uchar)a`.
    Cast(Scalar),
    /// The same bits in another type, such as `as_uint(a)`.
    BitCast(Scalar),
    /// A function such as `convert_uchar_sat_rte(a)`.
    Convert(Conversion),
}

/// An operator with two operands. Each has the meaning and the precedence that it has in C.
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

/// How the values of a term over a range become one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    /// `min_of`: the least of them.
    Min,
    /// `max_of`: the greatest of them.
    Max,
    /// `all_of`: 1 if none of them is zero.
    All,
    /// `any_of`: 1 unless all of them are zero.
    Any,
}

/// One number of an argument or a named buffer, such as `in[i]` or `final(b)[i].q[1]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub moment: Moment,
    /// The name of the parameter or the named buffer, without any `@`.
    pub name: String,
    /// Whether an `@` says that the name is that of a named buffer.
    pub is_named_buffer: bool,
    /// What the first brackets hold. A single index counts elements if there are `steps`, and
    /// otherwise components. Several are a pixel's coordinates and its channel.
    pub indices: Vec<Expr>,
    /// The way from an element to one of its components.
    pub steps: Vec<Step>,
}

/// When an expression reads a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// `NAME`: before the launch.
    Before,
    /// `initial(NAME)`: as the case began.
    Initial,
    /// `final(NAME)`: after the launch.
    Final,
}

/// One step into a struct, an array or a vector.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// `.NAME`
    Field(Spanned<String>),
    /// `[INDEX]`
    Subscript(Expr),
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
            kind: ExprKind::Integer(value, None),
            span,
            depth: 1,
        }
    }

    /// The value, if this is a plain integer: a literal with nothing but minus signs before it.
    /// `-1u` is none, since it wraps.
    pub fn as_integer(&self) -> Option<i128> {
        match &self.kind {
            ExprKind::Integer(value, _) => Some(*value),
            ExprKind::Unary(UnaryOp::Negate, inner) => match inner.kind {
                ExprKind::Integer(_, Some(ty)) if ty.wraps() => None,
                _ => inner.as_integer()?.checked_neg(),
            },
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
    /// The expressions directly within this one.
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            ExprKind::Integer(..) | ExprKind::Real(_) | ExprKind::Name(_) => vec![],
            ExprKind::Unary(_, only) => vec![only],
            ExprKind::Binary(_, left, right) => vec![left, right],
            ExprKind::Choice {
                condition,
                then,
                otherwise,
            } => vec![condition, then, otherwise],
            ExprKind::Call(_, arguments) => arguments.iter().collect(),
            ExprKind::Reduce { from, to, term, .. } => vec![from, to, term],
            ExprKind::Read(read) => {
                let subscripts = read.steps.iter().filter_map(|step| match step {
                    Step::Subscript(index) => Some(index),
                    Step::Field(_) => None,
                });
                read.indices.iter().chain(subscripts).collect()
            }
        }
    }
}
