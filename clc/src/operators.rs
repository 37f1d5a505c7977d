//! The operators that compute a value (C99 6.5).

/// An operator between two operands. Most may also stand before the `=` of an assignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Comma,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    Greater,
    AtMost,
    AtLeast,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

use BinaryOperator::*;

/// In the order of the enum, each with its text and with how tightly it binds.
const BINARY: [(BinaryOperator, &str, u8); 19] = [
    (Comma, ",", 0),
    (Or, "||", 1),
    (And, "&&", 2),
    (BitOr, "|", 3),
    (BitXor, "^", 4),
    (BitAnd, "&", 5),
    (Equal, "==", 6),
    (NotEqual, "!=", 6),
    (Less, "<", 7),
    (Greater, ">", 7),
    (AtMost, "<=", 7),
    (AtLeast, ">=", 7),
    (ShiftLeft, "<<", 8),
    (ShiftRight, ">>", 8),
    (Add, "+", 9),
    (Subtract, "-", 9),
    (Multiply, "*", 10),
    (Divide, "/", 10),
    (Remainder, "%", 10),
];

impl BinaryOperator {
    /// The operator with this text, and how tightly it binds. The comma has 0.
    pub fn named(text: &str) -> Option<(Self, u8)> {
        // For texts this short, a loop is faster than a call of `memcmp`.
        let found = BINARY
            .iter()
            .find(|(_, own, _)| own.bytes().eq(text.bytes()));
        found.map(|&(operator, _, precedence)| (operator, precedence))
    }

    pub fn text(self) -> &'static str {
        BINARY[self as usize].1
    }

    /// How tightly it binds.
    pub fn precedence(self) -> u8 {
        BINARY[self as usize].2
    }

    /// Whether it gives a truth value, as a comparison, `&&` and `||` do.
    pub fn gives_truth(self) -> bool {
        matches!(
            self,
            Or | And | Equal | NotEqual | Less | Greater | AtMost | AtLeast
        )
    }
}

/// `+`, `-`, `!` or `~` before an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
pub enum UnaryOperator {
    #[strum(serialize = "+")]
    Plus,
    #[strum(serialize = "-")]
    Minus,
    #[strum(serialize = "!")]
    Not,
    #[strum(serialize = "~")]
    Complement,
}

/// `++` or `--`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StepOperator {
    Increment,
    Decrement,
}
