//! Parses the operators of expressions, from the comma down to the prefixes and casts.

use super::{Parsed, Parser};
use crate::constant::precedence;
use crate::tree::{Expr, ExprKind};
use crate::types::{Type, TypeKind};

const ASSIGNMENTS: [&str; 11] = [
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
];

impl Parser<'_> {
    /// The expression that runs from `start` to the last token read. `at` is its operator.
    pub(super) fn finish(&mut self, start: usize, at: usize, kind: ExprKind, ty: Type) -> Expr {
        self.touches_memory |= ty.has_origin();
        let tokens = self.since(start);
        Expr {
            kind,
            ty,
            tokens,
            at,
        }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let mut left = parser.assignment()?;
            while parser.accept(",") {
                parser.deepen()?;
                let (start, at) = (left.tokens.start, parser.at - 1);
                let right = parser.assignment()?;
                let ty = right.ty.as_value();
                left = parser.finish(start, at, ExprKind::Binary(left.into(), right.into()), ty);
            }
            Ok(left)
        })
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expr> {
        let target = self.nested(Self::conditional)?;
        if !ASSIGNMENTS.contains(&self.peek()) {
            return Ok(target);
        }
        let (start, at, ty) = (target.tokens.start, self.at, target.ty.as_value());
        self.at += 1;
        let kind = ExprKind::Assignment {
            target: target.into(),
            value: self.nested(Self::assignment)?.into(),
        };
        Ok(self.finish(start, at, kind, ty))
    }

    pub(super) fn conditional(&mut self) -> Parsed<Expr> {
        let condition = self.nested(|parser| parser.binary(1))?;
        let (start, at) = (condition.tokens.start, self.at);
        if !self.accept("?") {
            return Ok(condition);
        }
        let then = (self.peek() != ":").then(|| self.expression());
        let then = then.transpose()?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        // One of the two may be a null pointer, or a scalar beside a vector.
        let first = &then.as_ref().unwrap_or(&condition).ty;
        let is_second = match (first.target(), otherwise.ty.target()) {
            (Some(target), Some(_)) => target.is_void(),
            (None, None) => first.lanes().is_none(),
            (first, _) => first.is_none(),
        };
        let ty = if is_second { &otherwise.ty } else { first }.as_value();
        let kind = ExprKind::Conditional {
            condition: condition.into(),
            then: then.map(Box::new),
            otherwise: otherwise.into(),
        };
        Ok(self.finish(start, at, kind, ty))
    }

    fn binary(&mut self, least: u8) -> Parsed<Expr> {
        let mut left = self.nested(Self::unary)?;
        while let Some(level) = precedence(self.peek()).filter(|level| *level >= least) {
            self.deepen()?;
            let (start, at, operator) = (left.tokens.start, self.at, self.peek());
            self.at += 1;
            let right = self.nested(|parser| parser.binary(level + 1))?;
            let ty = match (operator, left.ty.target(), right.ty.target()) {
                ("+" | "-", Some(_), None) => left.ty.as_value(),
                ("+", None, Some(_)) => right.ty.as_value(),
                _ => arithmetic([&left, &right]),
            };
            left = self.finish(start, at, ExprKind::Binary(left.into(), right.into()), ty);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let (start, operator) = (self.at, self.peek());
        if operator == "(" && self.starts_type(1) {
            return self.cast();
        }
        if matches!(
            operator,
            "sizeof" | "vec_step" | "_Alignof" | "__alignof" | "__alignof__"
        ) {
            return self.size_of();
        }
        if !matches!(
            operator,
            "*" | "&" | "++" | "--" | "+" | "-" | "~" | "!" | "__extension__"
        ) {
            let primary = self.primary()?;
            return self.postfix(primary);
        }
        self.at += 1;
        let operand = Box::new(self.nested(Self::unary)?);
        let (ty, kind) = match operator {
            "*" => (operand.ty.pointee(), ExprKind::Dereference(operand)),
            "&" => {
                let mut target = operand.ty.clone();
                if let Some(id) = operand.variable() {
                    let variable = &mut self.unit.variables[id.0];
                    variable.is_address_taken = true;
                    target = target.within(variable.space());
                }
                (Type::pointer_to(target), ExprKind::AddressOf(operand))
            }
            "++" | "--" => (operand.ty.as_value(), ExprKind::Step(operand)),
            "__extension__" => (operand.ty.clone(), ExprKind::Parenthesized(operand)),
            _ => (arithmetic([&operand]), ExprKind::Unary(operand)),
        };
        Ok(self.finish(start, start, kind, ty))
    }

    /// Its operand is not evaluated, so the tree need not keep it.
    fn size_of(&mut self) -> Parsed<Expr> {
        let start = self.at;
        self.at += 1;
        if self.peek() == "(" && self.starts_type(1) {
            self.at += 1;
            self.type_name()?;
            self.expect(")")?;
            if self.peek() == "{" {
                self.skip_brackets()?;
            }
        } else {
            self.nested(Self::unary)?;
        }
        Ok(self.finish(start, start, ExprKind::Constant, Type::plain()))
    }

    /// Reads a cast, a compound literal or a vector literal.
    fn cast(&mut self) -> Parsed<Expr> {
        let start = self.at;
        self.expect("(")?;
        let ty = self.type_name()?;
        self.expect(")")?;
        if self.peek() == "{" {
            let mut values = Vec::new();
            self.initializer(&mut values)?;
            let literal = self.finish(start, start, ExprKind::Compound(values), ty);
            return self.postfix(literal);
        }
        if ty.lanes().is_none() || self.peek() != "(" || self.starts_type(1) {
            let operand = self.nested(Self::unary)?;
            return Ok(self.finish(start, start, ExprKind::Cast(operand.into()), ty));
        }
        // What follows a vector literal, as in `(int2)(a, b).x`, applies to the whole of it.
        let mut operand = self.primary()?;
        if !matches!(operand.ty.kind, TypeKind::Plain(_)) {
            operand = self.postfix(operand)?;
        }
        let literal = self.finish(start, start, ExprKind::Cast(operand.into()), ty);
        self.postfix(literal)
    }
}

/// The result is a vector if an operand is.
fn arithmetic<const N: usize>(operands: [&Expr; N]) -> Type {
    let vector = operands.iter().find(|it| it.ty.lanes().is_some());
    vector.map_or_else(Type::plain, |it| it.ty.as_value())
}
