//! Parses names, literals and calls, and the subscripts and members that follow them.

use super::{Meaning, Parsed, Parser};
use crate::token::TokenKind;
use crate::tree::{CallSite, Expr, ExprKind, StmtKind};
use crate::types::{Length, Plain, Space, Type, TypeKind, swizzle};

/// These look like calls, but their arguments are no values.
const NOT_EVALUATED: [&str; 3] = [
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
    "__builtin_constant_p",
];

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let (kind, ty) = match self.kind_ahead(0) {
            Some(TokenKind::Number | TokenKind::Character) => {
                self.at += 1;
                (ExprKind::Constant, Type::plain())
            }
            Some(TokenKind::String) => self.string(),
            Some(TokenKind::Word) if matches!(self.peek(), "__FILE__" | "__func__") => {
                self.string()
            }
            Some(TokenKind::Word) if NOT_EVALUATED.contains(&self.peek()) => {
                self.at += 1;
                self.skip_brackets()?;
                (ExprKind::Constant, Type::plain())
            }
            Some(TokenKind::Word) if self.ahead(1) == "(" => return self.call(0),
            Some(TokenKind::Word) => self.name(),
            _ if self.is_at_parenthesized_function() => return self.call(1),
            _ if self.accept("(") => self.parenthesized()?,
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.finish(start, start, kind, ty))
    }

    /// Whether a call such as `(min)(a, b)` comes next.
    fn is_at_parenthesized_function(&self) -> bool {
        [self.peek(), self.ahead(2), self.ahead(3)] == ["(", ")", "("]
            && self.kind_ahead(1) == Some(TokenKind::Word)
    }

    fn string(&mut self) -> (ExprKind, Type) {
        while self.kind_ahead(0) == Some(TokenKind::String)
            || matches!(self.peek(), "__FILE__" | "__func__")
        {
            self.at += 1;
        }
        let character = Type::plain().within(Space::Constant);
        (ExprKind::String, Type::array_of(character, Length::Unknown))
    }

    fn name(&mut self) -> (ExprKind, Type) {
        let meaning = self.meaning(self.peek()).cloned();
        self.at += 1;
        let Some(Meaning::Variable(id)) = meaning else {
            return (ExprKind::Constant, Type::plain());
        };
        let variable = self.unit.variable(id);
        self.touches_memory |= variable.space().is_shared();
        (ExprKind::Variable(id), variable.ty.clone())
    }

    fn parenthesized(&mut self) -> Parsed<(ExprKind, Type)> {
        let inside = if self.peek() == "{" {
            let statements = self.nested(Self::block)?;
            let ty = match statements.last().map(|it| &it.kind) {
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

    /// The function's name stands in so many pairs of parentheses.
    fn call(&mut self, parentheses: usize) -> Parsed<Expr> {
        let (start, at) = (self.at, self.at + parentheses);
        let name = self.tokens[at].text.clone();
        let open = at + 1 + parentheses;
        self.at = open + 1;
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
            _ => Type::plain(),
        };
        let site = self.unit.calls.len();
        self.unit.calls.push(CallSite {
            name,
            at,
            open,
            arguments: arguments.iter().map(|it| it.ty.clone()).collect(),
        });
        Ok(self.finish(start, at, ExprKind::Call { site, arguments }, ty))
    }

    /// Some built-ins, such as `__builtin_astype`, take a type.
    fn argument(&mut self) -> Parsed<Expr> {
        let start = self.at;
        if !self.starts_type(0) {
            return self.assignment();
        }
        self.nested(Self::type_name)?;
        if self.at == start {
            return Err(self.expected("an argument"));
        }
        Ok(self.finish(start, start, ExprKind::Constant, Type::plain()))
    }

    pub(super) fn postfix(&mut self, mut operand: Expr) -> Parsed<Expr> {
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
                _ => (operand.ty.as_value(), ExprKind::Step(operand.into())),
            };
            operand = self.finish(start, at, kind, ty);
        }
    }

    fn subscript(&mut self, before: Expr) -> Parsed<(Type, ExprKind)> {
        let inside = self.expression()?;
        self.expect("]")?;
        self.touches_memory = true;
        let (base, index) = match inside.ty.target() {
            Some(_) => (Box::new(inside), Box::new(before)),
            None => (Box::new(before), Box::new(inside)),
        };
        Ok((base.ty.pointee(), ExprKind::Subscript { base, index }))
    }

    /// Reads the name of a member of `whole`, and gives its type.
    fn member(&mut self, whole: &Type) -> Parsed<Type> {
        let Some(name) = self.accept_word() else {
            return Err(self.expected("the name of a member"));
        };
        let ty = match whole.kind {
            TypeKind::Record(record) => {
                let mut fields = self.unit.records[record].fields.iter().flatten();
                let Some(field) = fields.find(|it| it.name == name) else {
                    return Err(self.mistake(format!("the member `{name}` is not known")));
                };
                field.ty.clone()
            }
            TypeKind::Plain(vector) => {
                let chosen = vector.lanes.and_then(|it| swizzle(&name, it.into()));
                let lanes = chosen.map(|it| it.len() as u8).filter(|count| *count > 1);
                TypeKind::Plain(Plain { lanes, ..vector }).into()
            }
            _ => Type::plain(),
        };
        Ok(ty.within(whole.space))
    }
}
