//! Works out an integer expression that holds nothing but literals and operators.
//!
//! It follows the rules of `#if`, where every value has 64 bits.

use crate::operators::BinaryOperator;
use crate::token::{Token, TokenKind};

const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    is_unsigned: bool,
}

impl Integer {
    fn signed(bits: i64) -> Self {
        let is_unsigned = false;
        Integer { bits, is_unsigned }
    }
}

/// It is `None` if the tokens are no such expression.
pub fn evaluate(tokens: &[Token]) -> Option<i64> {
    evaluate_with(tokens, &|_| None)
}

/// The same, where `named` gives the value of each name.
pub(crate) fn evaluate_with(tokens: &[Token], named: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    let depth = 0;
    let mut reader = Reader {
        tokens,
        named,
        depth,
    };
    let value = reader.conditional()?;
    reader.tokens.is_empty().then_some(value.bits)
}

struct Reader<'a> {
    tokens: &'a [Token],
    named: &'a dyn Fn(&str) -> Option<i64>,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<&'a Token> {
        self.tokens.split_off_first()
    }

    fn accept(&mut self, text: &str) -> bool {
        self.tokens.first().is_some_and(|next| next.is(text)) && self.next().is_some()
    }

    fn nested(&mut self, read: fn(&mut Self) -> Option<Integer>) -> Option<Integer> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self) -> Option<Integer> {
        let condition = self.binary(1)?;
        if !self.accept("?") {
            return Some(condition);
        }
        let first = self.nested(Self::conditional)?;
        self.accept(":").then_some(())?;
        let second = self.nested(Self::conditional)?;
        let chosen = if condition.bits != 0 { first } else { second };
        Some(Integer {
            is_unsigned: first.is_unsigned || second.is_unsigned,
            ..chosen
        })
    }

    fn binary(&mut self, least: u8) -> Option<Integer> {
        let mut left = self.unary()?;
        while let Some(next) = self.tokens.first()
            && let Some((operator, level)) = BinaryOperator::named(&next.text)
            && level >= least
        {
            self.next();
            left = apply(operator, left, self.binary(level + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Integer> {
        let token = self.next()?;
        match token.kind {
            TokenKind::Number => {
                let (value, suffix) = number(&token.text)?;
                let bits = value as i64;
                let is_unsigned = suffix.contains(['u', 'U']) || bits < 0;
                return Some(Integer { bits, is_unsigned });
            }
            TokenKind::Character => return character(&token.text).map(Integer::signed),
            TokenKind::Word => return (self.named)(&token.text).map(Integer::signed),
            _ => {}
        }
        match &*token.text {
            "(" => {
                let value = self.nested(Self::conditional)?;
                self.accept(")").then_some(value)
            }
            operator @ ("+" | "-" | "~" | "!") => {
                let value = self.nested(Self::unary)?;
                let bits = match operator {
                    "!" => return Some(Integer::signed((value.bits == 0).into())),
                    "-" => value.bits.wrapping_neg(),
                    "~" => !value.bits,
                    _ => value.bits,
                };
                Some(Integer { bits, ..value })
            }
            _ => None,
        }
    }
}

/// A division by zero gives 0, because it may stand in an operand that does not count.
fn apply(operator: BinaryOperator, left: Integer, right: Integer) -> Integer {
    use BinaryOperator::*;
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let widened = |operand: Integer| match is_unsigned {
        true => i128::from(operand.bits as u64),
        false => i128::from(operand.bits),
    };
    let (a, b) = (widened(left), widened(right));
    let truth = |holds: bool| Integer::signed(holds.into());
    let bits = match operator {
        Or => return truth(a != 0 || b != 0),
        And => return truth(a != 0 && b != 0),
        Equal => return truth(a == b),
        NotEqual => return truth(a != b),
        Less => return truth(a < b),
        Greater => return truth(a > b),
        AtMost => return truth(a <= b),
        AtLeast => return truth(a >= b),
        BitOr => a | b,
        BitXor => a ^ b,
        BitAnd => a & b,
        ShiftLeft => a << b.clamp(0, 64),
        ShiftRight => a >> b.clamp(0, 64),
        Add => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        Divide => a.checked_div(b).unwrap_or(0),
        Remainder => a.checked_rem(b).unwrap_or(0),
        Comma => b,
    } as i64;
    Integer { bits, is_unsigned }
}

/// The value and the suffix of an integer literal.
pub(crate) fn number(text: &str) -> Option<(u64, &str)> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let value = match digits.split_at_checked(2) {
        Some(("0x" | "0X", hex)) => u64::from_str_radix(hex, 16),
        Some(("0b" | "0B", binary)) => u64::from_str_radix(binary, 2),
        _ if digits.starts_with('0') => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    Some((value.ok()?, &text[digits.len()..]))
}

pub(crate) fn character(text: &str) -> Option<i64> {
    let inside = text.strip_prefix('\'')?.strip_suffix('\'')?;
    let byte = match inside.as_bytes() {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => *byte,
        [b'\\', b'n'] => b'\n',
        [b'\\', b'r'] => b'\r',
        [b'\\', b't'] => b'\t',
        [b'\\', b'x', ..] => u8::from_str_radix(&inside[2..], 16).ok()?,
        [b'\\', ..] => u8::from_str_radix(&inside[1..], 8).ok()?,
        _ => return None,
    };
    Some((byte as i8).into())
}
