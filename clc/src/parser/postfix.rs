//! Parses names, literals and calls, and the subscripts and members that follow them.

use super::expressions::step;
use super::{Meaning, Parser, ReadResult, arithmetic};
use crate::program::Snag;
use crate::scalar::Scalar;
use crate::token::TokenKind;
use crate::tree::{CallSite, Expr, ExprKind, StmtKind};
use crate::types::{AddressSpace, Length, Plain, Type, TypeKind, swizzle};

/// These look like calls, but their arguments are no values.
const NOT_EVALUATED: [&str; 3] = [
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
    "__builtin_constant_p",
];

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> ReadResult<Expr> {
        let start = self.at;
        let (kind, ty) = match self.kind_ahead(0) {
            Some(TokenKind::Number | TokenKind::Character) => {
                let (literal, ty) = arithmetic::literal(self.peek());
                self.at += 1;
                (ExprKind::Literal(literal), ty)
            }
            Some(TokenKind::String) => self.string(),
            Some(TokenKind::Word) if matches!(self.peek(), "__FILE__" | "__func__") => {
                self.string()
            }
            Some(TokenKind::Word) if NOT_EVALUATED.contains(&self.peek()) => {
                self.at += 1;
                self.skip_brackets()?;
                (ExprKind::SizeOf, Type::plain())
            }
            _ if self.accept("_Generic") => self.generic()?,
            Some(TokenKind::Word) if self.ahead(1) == "(" => {
                self.at += 1;
                return self.call(start, start);
            }
            Some(TokenKind::Word) => self.name(),
            _ if self.accept("(") => self.parenthesized()?,
            _ => return Err(self.expected("an expression")),
        };
        let primary = self.finish(start, start, kind, ty);
        // This is a call such as `(min)(a, b)`.
        let inner = primary.without_parentheses();
        match inner.kind {
            ExprKind::Name if self.peek() == "(" => self.call(start, inner.at),
            _ => Ok(primary),
        }
    }

    fn string(&mut self) -> (ExprKind, Type) {
        while self.kind_ahead(0) == Some(TokenKind::String)
            || matches!(self.peek(), "__FILE__" | "__func__")
        {
            self.at += 1;
        }
        let character = Type::from(Plain::of(Some(Scalar::Char))).within(AddressSpace::Constant);
        (ExprKind::String, Type::array_of(character, Length::Unknown))
    }

    fn name(&mut self) -> (ExprKind, Type) {
        let meaning = self.meaning(self.peek()).cloned();
        self.at += 1;
        let Some(Meaning::Variable(id)) = meaning else {
            let is_enumerator = matches!(meaning, Some(Meaning::Enumerator));
            let scalar = is_enumerator.then_some(Scalar::Int);
            return (ExprKind::Name, Plain::of(scalar).into());
        };
        let variable = self.unit.variable(id);
        self.touches_memory |= variable.space().is_shared();
        (ExprKind::Variable(id), variable.ty.clone())
    }

    fn parenthesized(&mut self) -> ReadResult<(ExprKind, Type)> {
        let inside = if self.peek() == "{" {
            let statements = self.nested(Self::block)?;
            let ty = match statements.last().map(|last| &last.kind) {
                Some(StmtKind::Expression(last)) => last.ty.as_value(),
                _ => TypeKind::Void.into(),
            };
            (ExprKind::Statements(statements), ty)
        } else {
            let inner = self.expression()?;
            let ty = inner.ty.clone();
            (ExprKind::Parenthesized(inner.into()), ty)
        };
        self.expect(")")?;
        Ok(inside)
    }

    /// Reads the arguments of a call that began at `start`. `at` is the function's name.
    fn call(&mut self, start: usize, at: usize) -> ReadResult<Expr> {
        let (name, open) = (self.tokens[at].text.clone(), self.at);
        self.at += 1;
        let mut arguments = Vec::new();
        while !self.accept(")") {
            arguments.push(self.argument()?);
            if self.peek() != ")" {
                self.expect(",")?;
            }
        }
        let ty = match (self.meaning(&name), &*name, arguments.first()) {
            (Some(Meaning::Function(result)), ..) => result.clone(),
            (_, "to_global" | "to_local" | "to_private", Some(pointer)) => pointer.ty.as_value(),
            _ => arithmetic::conversion(&name).unwrap_or_else(Type::plain),
        };
        let site = self.unit.calls.len();
        self.unit.calls.push(CallSite {
            name,
            at,
            open,
            close: self.at - 1,
            arguments: arguments.iter().map(|given| given.ty.clone()).collect(),
        });
        Ok(self.finish(start, at, ExprKind::Call { site, arguments }, ty))
    }

    /// Some built-ins, such as `__builtin_astype`, take a type.
    fn argument(&mut self) -> ReadResult<Expr> {
        let start = self.at;
        if !self.starts_type(0) {
            return self.assignment();
        }
        self.nested(Self::type_name)?;
        if self.at == start {
            return Err(self.expected("an argument"));
        }
        Ok(self.finish(start, start, ExprKind::TypeName, Type::plain()))
    }

    pub(super) fn postfix(&mut self, mut operand: Expr) -> ReadResult<Expr> {
        loop {
            let (start, at, operator) = (operand.tokens.start, self.at, self.peek());
            if !matches!(operator, "[" | "." | "->" | "++" | "--") {
                return Ok(operand);
            }
            self.deepen()?;
            self.at += 1;
            let (ty, kind) = match operator {
                "[" => self.subscript(operand)?,
                "." => (self.member(&operand.ty)?, ExprKind::Member(operand.into())),
                "->" => {
                    let ty = self.member(&operand.ty.pointee())?;
                    (ty, ExprKind::Arrow(operand.into()))
                }
                _ => step(operator, operand.into()),
            };
            operand = self.finish(start, at, kind, ty);
        }
    }

    fn subscript(&mut self, before: Expr) -> ReadResult<(Type, ExprKind)> {
        let inside = self.expression()?;
        self.expect("]")?;
        self.touches_memory = true;
        let (base, index) = match inside.ty.target() {
            Some(_) => (Box::new(inside), Box::new(before)),
            None => (Box::new(before), Box::new(inside)),
        };
        let ty = match base.ty.lanes() {
            Some(_) => Plain::of(base.ty.scalar()).into(),
            None => base.ty.pointee(),
        };
        Ok((ty, ExprKind::Subscript { base, index }))
    }

    /// Reads the name of a member of `whole`, and gives its type.
    fn member(&mut self, whole: &Type) -> ReadResult<Type> {
        let Some(name) = self.accept_word() else {
            return Err(self.expected("the name of a member"));
        };
        let ty = match whole.kind {
            TypeKind::Record(record) => {
                let mut fields = self.unit.records[record].fields.iter().flatten();
                let Some(field) = fields.find(|field| field.name == name) else {
                    return Err(self.mistake(Snag::Member(name.to_string())));
                };
                field.ty.clone()
            }
            TypeKind::Plain(vector) => {
                let chosen = vector.lanes.and_then(|all| swizzle(&name, all.into()));
                let lanes = chosen.map(|it| it.len() as u8).filter(|count| *count > 1);
                Plain { lanes, ..vector }.into()
            }
            _ => Type::plain(),
        };
        Ok(ty.within(whole.space))
    }
}
