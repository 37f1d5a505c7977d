//! A parsed program.
//!
//! Each node has its range of [`Unit::tokens`], and [`Unit::span_of`] gives that in the user's file.

pub use crate::operators::{BinaryOperator, StepOperator, UnaryOperator};
pub use crate::preprocess::LinesOfCode;

use super::types::{AddressSpace, Record, Signature, Type, TypeKind};
use crate::program::SourceFile;
use crate::span::Span;
use crate::token::Token;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// A range of the program's tokens.
pub type Tokens = Range<usize>;

/// A whole program.
#[derive(Default)]
pub struct Unit {
    /// What the preprocessor has made of its files.
    pub tokens: Vec<Token>,
    /// For each token, the whole call of the outermost macro that it came from, or its own span.
    pub(crate) outermost: Vec<Span>,
    /// The main file comes first.
    pub files: Vec<SourceFile>,
    /// The macros that the build options define.
    pub option_macros: Vec<String>,
    /// Those that are not among the tokens, such as `unroll`.
    pub dropped_pragmas: Vec<Token>,
    /// Definitions and prototypes, in the order in which they end.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub records: Vec<Record>,
    /// Those of every scope.
    pub typedefs: Vec<Typedef>,
    /// All that stands outside the functions' definitions, pragmas aside.
    pub declarations: Vec<Stmt>,
    /// Every call, also one that is never evaluated, as within `sizeof`.
    pub calls: Vec<CallSite>,
    /// The token of each `inline`, and of each `const` or `pure` attribute. Instrumenting removes
    /// them, because a checked function has side effects and may be too large to inline.
    pub promises: Vec<usize>,
    /// The value of each enumerator by its name, where literals and other enumerators give it.
    pub enumerators: HashMap<Rc<str>, i64>,
    /// The type that each `sizeof` or the like measures, by its first token.
    pub measured: HashMap<usize, Type>,
    pub(crate) guesses: Vec<GenericGuess>,
    pub lines: LinesOfCode,
}

/// A `_Generic` of whose operands the tree has only some.
pub(crate) struct GenericGuess {
    pub tokens: Tokens,
    pub arms: Vec<Tokens>,
    pub kept: Vec<Tokens>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

pub struct Variable {
    /// It is empty for a parameter without a name.
    pub name: Rc<str>,
    /// The token of its name.
    pub at: usize,
    pub ty: Type,
    /// Whether it lives in one call of a function, so that its initializer runs as code.
    pub is_automatic: bool,
    pub is_address_taken: bool,
    /// Whether the compiler knows its value, so that it may stand in an array's length.
    pub is_constant: bool,
    /// What a sampler is initialized with.
    pub sampler: Option<Expr>,
}

impl Variable {
    pub fn space(&self) -> AddressSpace {
        match self.ty.space {
            AddressSpace::Unstated if self.is_automatic => AddressSpace::Private,
            AddressSpace::Unstated => AddressSpace::Global,
            stated => stated,
        }
    }

    /// Whether it lies in global memory, as a variable of the program may from OpenCL C 2.0 on.
    pub fn is_program_variable(&self) -> bool {
        self.space() == AddressSpace::Global && !matches!(self.ty.kind, TypeKind::Sampler)
    }
}

pub struct Typedef {
    /// The token of its name.
    pub at: usize,
    /// From the start of its declaration to the end of its declarator.
    pub tokens: Tokens,
    pub ty: Type,
}

pub struct Function {
    pub name: Rc<str>,
    /// The token of its name.
    pub at: usize,
    /// The whole definition, or the prototype up to its semicolon.
    pub tokens: Tokens,
    pub signature: Rc<Signature>,
    pub is_kernel: bool,
    pub is_overloadable: bool,
    pub body: Option<Stmt>,
    /// Whether its body has a pointer, an array, an image or a variable that is not private.
    pub touches_memory: bool,
}

pub struct CallSite {
    pub name: Rc<str>,
    /// The token of the name.
    pub at: usize,
    /// The tokens of the parentheses around the arguments.
    pub open: usize,
    pub close: usize,
    pub arguments: Vec<Type>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub tokens: Tokens,
    /// The token that a finding points at: its operator, or else its first.
    pub at: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    Integer(u64),
    Character(i64),
    Float,
    /// A character constant whose value depends on the compiler.
    Other,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    /// An enumerator, or a name that the source does not declare, such as a driver's macro.
    Name,
    /// `sizeof`, `vec_step` or the like. Its operand is not evaluated, and the tree leaves it out.
    SizeOf,
    /// A type as the argument of a built-in, such as `__builtin_astype`.
    TypeName,
    String,
    Variable(VariableId),
    /// Also `__extension__`, and a `_Generic` with the operand that it seems to choose. The
    /// compiler may choose another, unless it builds [`Unit::confirmation`].
    Parenthesized(Box<Expr>),
    /// A `_Generic` whose choice only the compiler knows, with the operands that it may choose.
    /// [`Unit::confirmation`] vouches for these too.
    Generic(Vec<Expr>),
    /// The base is the pointer, the array or the vector, wherever it stands.
    Subscript {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    /// `.name`, of a struct or of a vector.
    Member(Box<Expr>),
    /// `->name`.
    Arrow(Box<Expr>),
    Dereference(Box<Expr>),
    AddressOf(Box<Expr>),
    /// The operator comes first if [`Expr::at`] is the first token.
    Step(StepOperator, Box<Expr>),
    Unary(UnaryOperator, Box<Expr>),
    Cast(Box<Expr>),
    Binary(BinaryOperator, Box<Expr>, Box<Expr>),
    /// With the operator before its `=` if there is one, its target and its value.
    Assignment(Option<BinaryOperator>, Box<Expr>, Box<Expr>),
    Conditional {
        condition: Box<Expr>,
        /// GNU C lets it be left out.
        then: Option<Box<Expr>>,
        otherwise: Box<Expr>,
    },
    Call {
        /// Its index in [`Unit::calls`].
        site: usize,
        arguments: Vec<Expr>,
    },
    /// A compound literal, with the values between its braces.
    Compound(Vec<Expr>),
    /// GNU C's `({ ... })`.
    Statements(Vec<Stmt>),
}

impl ExprKind {
    /// Whether it has no operands, and the compiler knows its value.
    pub fn is_constant_leaf(&self) -> bool {
        use ExprKind::*;
        matches!(self, Literal(_) | Name | SizeOf | TypeName)
    }
}

impl Expr {
    pub fn without_parentheses(&self) -> &Expr {
        match &self.kind {
            ExprKind::Parenthesized(inner) => inner.without_parentheses(),
            _ => self,
        }
    }

    pub fn variable(&self) -> Option<VariableId> {
        match self.without_parentheses().kind {
            ExprKind::Variable(id) => Some(id),
            _ => None,
        }
    }

    /// The values of a vector literal such as `(int4)(a, b.xy, 1)`, whose commas are no operators.
    pub fn vector_items(&self) -> Option<Vec<&Expr>> {
        let (ExprKind::Cast(operand), Some(_)) = (&self.kind, self.ty.lanes()) else {
            return None;
        };
        let ExprKind::Parenthesized(list) = &operand.kind else {
            return None;
        };
        let (mut items, mut rest) = (Vec::new(), &**list);
        while let ExprKind::Binary(BinaryOperator::Comma, left, last) = &rest.kind {
            items.push(&**last);
            rest = left;
        }
        items.push(rest);
        items.reverse();
        Some(items)
    }

    /// Its operands. Those of `({ ... })` are statements, and not among them.
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Literal(_) | Name | SizeOf | TypeName | String | Variable(_) | Statements(_) => {
                Vec::new()
            }
            Parenthesized(one)
            | Member(one)
            | Arrow(one)
            | Dereference(one)
            | AddressOf(one)
            | Step(_, one)
            | Unary(_, one)
            | Cast(one) => vec![one],
            Subscript { base, index } => vec![base, index],
            Binary(_, left, right) | Assignment(_, left, right) => vec![left, right],
            Conditional {
                condition,
                then,
                otherwise,
            } => {
                let all = [Some(&**condition), then.as_deref(), Some(&**otherwise)];
                all.into_iter().flatten().collect()
            }
            Call { arguments: all, .. } | Compound(all) | Generic(all) => all.iter().collect(),
        }
    }

    /// Whether `found` holds for it or for an expression within it.
    pub fn contains(&self, found: &dyn Fn(&Expr) -> bool) -> bool {
        found(self) || self.operands().iter().any(|part| part.contains(found))
    }
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// They leave out any attributes before it, such as a hint to unroll, unless it declares.
    pub tokens: Tokens,
    /// The token where those start, or else its first.
    pub first_attribute: usize,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Empty,
    Pragma,
    Assembly,
    Expression(Expr),
    Declaration(Vec<Declared>),
    Block(Vec<Stmt>),
    If {
        condition: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    Loop(Box<Loop>),
    Switch {
        value: Expr,
        body: Box<Stmt>,
    },
    /// A `case`, a `default` or a name, with its colon, and the statement that follows.
    Labelled {
        label: Tokens,
        then: Box<Stmt>,
    },
    Break,
    Continue,
    Goto,
    Return(Option<Expr>),
}

/// A `for`, a `while` or a `do`.
#[derive(Clone, Debug)]
pub struct Loop {
    pub start: Option<Stmt>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
    /// Whether it is a `do`.
    pub tests_last: bool,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub variable: VariableId,
    /// Its initializer, or the values between the initializer's braces.
    pub values: Vec<Expr>,
    /// The token of the comma or the semicolon after it.
    pub end: usize,
}

impl Unit {
    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }

    /// Whether anything of its own lies in global memory, and so lasts from one launch to the next.
    /// A compound literal outside the functions does, if something points to it.
    pub fn has_program_variables(&self) -> bool {
        let is_literal = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Compound(_)) && expr.ty.space != AddressSpace::Constant
        };
        let mut outside = self.declarations.iter().flat_map(Stmt::expressions);
        self.variables.iter().any(Variable::is_program_variable)
            || outside.any(|expr| expr.ty.has_origin() && expr.contains(&is_literal))
    }

    /// Whether the arguments of `call` may fit `function`. Ask for a `close_fit` where the call
    /// could also mean a built-in. Among overloads, only the compiler can tell for sure.
    pub fn may_take(&self, function: &Function, call: &CallSite, close_fit: bool) -> bool {
        let parameters = &function.signature.parameters;
        let fits = |(id, given): (&VariableId, &Type)| {
            let own = &self.variable(*id).ty;
            let is_other_vector = given.lanes().is_some() && own.lanes() != given.lanes();
            own.is_record() == given.is_record()
                && !(close_fit && (is_other_vector || own.points_elsewhere_than(given)))
        };
        parameters.len() == call.arguments.len() && parameters.iter().zip(&call.arguments).all(fits)
    }

    /// The value of an expression that has nothing but operators, integers and enumerators.
    pub fn integer_of(&self, tokens: &[Token]) -> Option<i64> {
        crate::constant::evaluate_with(tokens, &|name| self.enumerators.get(name).copied())
    }

    /// Whether `expr` has nothing but operators, literals and constant variables.
    pub fn is_constant(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        !expr.contains(&|part| match part.kind {
            Variable(id) => !self.variable(id).is_constant,
            Parenthesized(_) | Unary(..) | Cast(_) | Binary(..) | Conditional { .. } => false,
            _ => !part.kind.is_constant_leaf(),
        })
    }

    /// The size of the smallest scalar in `ty`. Accesses to it are mostly no smaller.
    pub fn smallest_scalar(&self, ty: &Type) -> u8 {
        match &ty.kind {
            TypeKind::Plain(plain) => plain.scalar.map_or(4, |scalar| scalar.size() as u8),
            TypeKind::Array(element, _) => self.smallest_scalar(element),
            TypeKind::Record(record) => self.records[*record].smallest_scalar.unwrap_or(4),
            _ => 4,
        }
    }
}

impl Stmt {
    /// The statements of a block, or else this one alone.
    pub fn as_statements(&self) -> &[Stmt] {
        match &self.kind {
            StmtKind::Block(statements) => statements,
            _ => std::slice::from_ref(self),
        }
    }

    /// The expressions and the statements that stand directly within it.
    pub fn parts(&self) -> (Vec<&Expr>, Vec<&Stmt>) {
        use StmtKind::*;
        match &self.kind {
            Expression(value) | Return(Some(value)) => (vec![value], Vec::new()),
            Declaration(all) => (all.iter().flat_map(|one| &one.values).collect(), Vec::new()),
            Block(all) => (Vec::new(), all.iter().collect()),
            If {
                condition,
                then,
                otherwise,
            } => {
                let arms = [&**then].into_iter().chain(otherwise.as_deref());
                (vec![condition], arms.collect())
            }
            Loop(repeated) => (
                repeated.condition.iter().chain(&repeated.step).collect(),
                repeated.start.iter().chain([&repeated.body]).collect(),
            ),
            Switch { value, body } => (vec![value], vec![body]),
            Labelled { then, .. } => (Vec::new(), vec![then]),
            Empty | Pragma | Assembly | Break | Continue | Goto | Return(None) => {
                Default::default()
            }
        }
    }

    pub fn without_labels(&self) -> &Stmt {
        match &self.kind {
            StmtKind::Labelled { then, .. } => then.without_labels(),
            _ => self,
        }
    }
}
