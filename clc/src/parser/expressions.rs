//! Parses the operators of expressions, from the comma down to the prefixes and casts.

use super::{Parser, ReadResult, arithmetic};
use crate::tree::{BinaryOperator, Expr, ExprKind, StepOperator};
use crate::types::{Type, TypeKind};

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

    pub(super) fn expression(&mut self) -> ReadResult<Expr> {
        self.nested(|parser| {
            let mut left = parser.assignment()?;
            while parser.accept(",") {
                parser.deepen()?;
                let (start, at) = (left.tokens.start, parser.at - 1);
                let right = parser.assignment()?;
                let ty = right.ty.as_value();
                let kind = ExprKind::Binary(BinaryOperator::Comma, left.into(), right.into());
                left = parser.finish(start, at, kind, ty);
            }
            Ok(left)
        })
    }

    pub(super) fn assignment(&mut self) -> ReadResult<Expr> {
        let target = self.nested(Self::conditional)?;
        // Any comparison that ends in `=` has been read with the target.
        let Some(before) = self.peek().strip_suffix('=') else {
            return Ok(target);
        };
        let operator = BinaryOperator::named(before).map(|(operator, _)| operator);
        let (start, at, ty) = (target.tokens.start, self.at, target.ty.as_value());
        self.at += 1;
        let value = self.nested(Self::assignment)?;
        let kind = ExprKind::Assignment(operator, target.into(), value.into());
        Ok(self.finish(start, at, kind, ty))
    }

    pub(super) fn conditional(&mut self) -> ReadResult<Expr> {
        let condition = self.nested(|parser| parser.binary(1))?;
        let (start, at) = (condition.tokens.start, self.at);
        if !self.accept("?") {
            return Ok(condition);
        }
        let then = (self.peek() != ":").then(|| self.expression());
        let then = then.transpose()?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        let first = &then.as_ref().unwrap_or(&condition).ty;
        let ty = arithmetic::conditional(&condition.ty, first, &otherwise.ty);
        let kind = ExprKind::Conditional {
            condition: condition.into(),
            then: then.map(Box::new),
            otherwise: otherwise.into(),
        };
        Ok(self.finish(start, at, kind, ty))
    }

    fn binary(&mut self, least: u8) -> ReadResult<Expr> {
        let mut left = self.nested(Self::unary)?;
        while let Some((operator, level)) = BinaryOperator::named(self.peek())
            && level >= least
        {
            self.deepen()?;
            let (start, at) = (left.tokens.start, self.at);
            self.at += 1;
            let right = self.nested(|parser| parser.binary(level + 1))?;
            let ty = arithmetic::binary(operator, &left.ty, &right.ty);
            let kind = ExprKind::Binary(operator, left.into(), right.into());
            left = self.finish(start, at, kind, ty);
        }
        Ok(left)
    }

    fn unary(&mut self) -> ReadResult<Expr> {
        let (start, operator) = (self.at, self.peek());
        match operator {
            "(" if self.starts_type(1) => return self.cast(),
            "sizeof" | "vec_step" | "_Alignof" | "__alignof" | "__alignof__" => {
                return self.size_of();
            }
            "*" | "&" | "++" | "--" | "+" | "-" | "~" | "!" | "__extension__" => self.at += 1,
            _ => return self.primary().and_then(|primary| self.postfix(primary)),
        }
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
            "++" | "--" => step(operator, operand),
            _ => match operator.parse() {
                Ok(unary) => (
                    arithmetic::unary(unary, &operand.ty),
                    ExprKind::Unary(unary, operand),
                ),
                Err(_) => (operand.ty.clone(), ExprKind::Parenthesized(operand)),
            },
        };
        Ok(self.finish(start, start, kind, ty))
    }

    /// Its operand is not evaluated, so the tree need not keep it.
    fn size_of(&mut self) -> ReadResult<Expr> {
        let start = self.at;
        self.at += 1;
        let measured = if self.peek() == "(" && self.starts_type(1) {
            self.at += 1;
            let named = self.type_name()?;
            self.expect(")")?;
            if self.peek() == "{" {
                self.skip_brackets()?;
            }
            named
        } else {
            self.nested(Self::unary)?.ty
        };
        self.unit.measured.insert(start, measured);
        Ok(self.finish(start, start, ExprKind::SizeOf, Type::plain()))
    }

    /// Reads a cast, a compound literal or a vector literal.
    fn cast(&mut self) -> ReadResult<Expr> {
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

/// `operator` is `++` or `--`.
pub(super) fn step(operator: &str, operand: Box<Expr>) -> (Type, ExprKind) {
    let operator = match operator {
        "++" => StepOperator::Increment,
        _ => StepOperator::Decrement,
    };
    (operand.ty.as_value(), ExprKind::Step(operator, operand))
}
