//! The small language of the families `barriers` and `flow`. Every value is a `uint`.

/// How many elements the private array has.
pub const ARRAY_LENGTH: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Variable {
    /// What the exercise works on, and what its helpers take and give.
    X,
    Y,
    /// An item's index in the launch.
    GlobalIndex,
    /// Its index in its group.
    LocalIndex,
    /// A small argument.
    Count,
    /// An argument above every index.
    Limit,
    /// That of the loop with this number.
    Counter(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum IdKind {
    Global,
    Local,
    Group,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    /// A buffer that is only read.
    Input,
    /// A buffer with an element for each item.
    Output,
    /// An item's own array.
    Array,
    /// An array with an element for each item of the group, which they share.
    Tile,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Xor,
    And,
    Or,
    /// The right operand of these four is a literal that suits them.
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
}

#[derive(Clone)]
pub enum Expression {
    /// It is below 2^31.
    Literal(u32),
    Variable(Variable),
    Id {
        kind: IdKind,
        dimension: usize,
        /// Whether it stays a `size_t`. Nothing that is made of it may then wrap.
        is_wide: bool,
    },
    Element(Memory, Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    Complement(Box<Expression>),
    /// The lowest 8 bits, by a cast.
    Narrowed(Box<Expression>),
    Select(Box<Condition>, Box<[Expression; 2]>),
}

#[derive(Clone, Copy)]
pub enum Relation {
    Less,
    Greater,
    Equal,
    Unequal,
}

#[derive(Clone)]
pub enum Condition {
    Compare(Relation, [Expression; 2]),
    Both(Box<[Condition; 2]>),
    Either(Box<[Condition; 2]>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Return,
    Break,
    Continue,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoopKind {
    For,
    /// Its counter grows before the body.
    While,
    /// Its body runs at least once.
    DoWhile,
}

pub struct Arm {
    pub body: Vec<Statement>,
    pub falls_through: bool,
}

pub enum Statement {
    /// The target is a variable or an element. With an operator, it is the left operand too.
    Assign {
        target: Expression,
        operator: Option<Operator>,
        value: Expression,
    },
    Barrier,
    If {
        condition: Condition,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    JumpIf(Condition, Jump),
    /// It runs while its counter is below the bound, which is small.
    Loop {
        kind: LoopKind,
        number: usize,
        bound: Expression,
        body: Vec<Statement>,
    },
    /// The arms are those for 0, 1 and so on. The last is the default.
    Switch(Expression, Vec<Arm>),
    /// Calls a function with this body, and assigns its `x` to the caller's.
    Call(Vec<Statement>),
}

/// One exercise. It ends by adding `x` and `y` to the item's output.
pub struct Code {
    pub first_x: Expression,
    pub count: u32,
    pub limit: u32,
    pub statements: Vec<Statement>,
    pub loop_count: usize,
}

impl Expression {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Expression::Binary(operator, Box::new([left, right]))
    }

    /// This with an operator and a literal after it.
    pub fn with(self, operator: Operator, literal: u32) -> Self {
        Expression::binary(operator, self, Expression::Literal(literal))
    }

    pub fn own_output() -> Self {
        let index = Expression::Variable(Variable::GlobalIndex);
        Expression::Element(Memory::Output, index.into())
    }
}

/// The formula of the input, as a header has it.
pub const INPUT_FORMULA: &str = "expr (i * 37 + 11) % 101";

pub fn input_at(index: u32) -> u32 {
    (index * 37 + 11) % 101
}
