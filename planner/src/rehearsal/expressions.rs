//! Works out the value of an expression.

use super::access::{Location, Object};
use super::column::{Column, Value, lane};
use super::{Flow, Stage, math};
use crate::knobs::Knobs;
use crate::layout::Layout;
use clc::Scalar;
use clc::tree::BinaryOperator::{self, *};
use clc::tree::{Expr, ExprKind, Literal, StepOperator, StmtKind, UnaryOperator};
use clc::types::{Plain, Type, TypeKind};
use std::mem::replace;

impl<'a> Stage<'a> {
    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Flow<Column> {
        Ok(self.value(expr)?.swap_remove(0))
    }

    /// It has at least one column.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Flow<Value> {
        self.visit()?;
        let mut value = self.value_of_kind(expr)?;
        if value.is_empty() {
            value.push(Column::same(Scalar::Int, 0));
        }
        Ok(value)
    }

    fn value_of_kind(&mut self, expr: &'a Expr) -> Flow<Value> {
        let (unit, at) = (self.subject.unit, expr.at);
        let integer = |value| {
            vec![Column::same(
                expr.ty.scalar().unwrap_or(Scalar::Long),
                value,
            )]
        };
        Ok(match &expr.kind {
            ExprKind::Literal(Literal::Integer(value)) => integer(*value as i64),
            ExprKind::Literal(Literal::Character(value)) => integer(*value),
            ExprKind::Literal(Literal::Float) => {
                let scalar = expr.ty.scalar().unwrap_or(Scalar::Float);
                vec![Column::float(scalar, math::float_literal(self.text(at)))]
            }
            ExprKind::Name => match unit.enumerators.get(self.text(at)) {
                Some(value) => integer(*value),
                None => {
                    let constant = math::driver_constant(self.text(at));
                    self.notes.uses.names_infinity |= constant.number(0) >= f32::MAX.into();
                    vec![constant]
                }
            },
            ExprKind::SizeOf => {
                integer(unit.measured.get(&at).map_or(0, |ty| match self.text(at) {
                    "sizeof" => self.subject.layouts.size_of(ty),
                    "vec_step" => ty.lanes().unwrap_or(1).next_power_of_two().into(),
                    _ => self.subject.layouts.of(ty).align,
                }))
            }
            ExprKind::Literal(Literal::Other) | ExprKind::TypeName | ExprKind::String => integer(0),
            ExprKind::Parenthesized(inner) => self.value(inner)?,
            ExprKind::Generic(arms) => match arms.first() {
                Some(arm) => self.value(arm)?,
                None => integer(0),
            },
            ExprKind::Variable(_)
            | ExprKind::Subscript { .. }
            | ExprKind::Member(_)
            | ExprKind::Arrow(_)
            | ExprKind::Dereference(_)
            | ExprKind::Compound(_) => {
                if let (ExprKind::Variable(id), false) = (&expr.kind, expr.ty.is_array())
                    && let Some(Object::Private(private)) = self.objects.get(&id.0)
                {
                    return Ok(private.columns.clone());
                }
                let place = self.place(expr, true)?;
                match expr.ty.is_array() {
                    true => vec![place.address],
                    false => self.load(&place),
                }
            }
            ExprKind::AddressOf(operand) => vec![self.place(operand, false)?.address],
            ExprKind::Step(operator, operand) => {
                let place = self.place(operand, true)?;
                let step = if *operator == StepOperator::Increment {
                    1
                } else {
                    -1
                };
                let (old, step) = (self.load(&place), [Column::same(Scalar::Int, step)]);
                let step = step.map(|step| step.with(self.note_update(Knobs::NONE)));
                let new = self.binary(Add, [&old, &step], [&operand.ty, &Type::plain()], at);
                let new = self.assign(&place, &new, &operand.ty);
                if at == expr.tokens.start { new } else { old }
            }
            ExprKind::Unary(operator, operand) => {
                let (value, int) = (self.value(operand)?, Type::plain());
                let (operator, left) = match operator {
                    UnaryOperator::Plus => return Ok(value),
                    UnaryOperator::Minus => (Subtract, 0),
                    UnaryOperator::Not => (Equal, 0),
                    UnaryOperator::Complement => (BitXor, -1),
                };
                self.binary(
                    operator,
                    [&[Column::same(Scalar::Int, left)], &value],
                    [&int, &int],
                    at,
                )
            }
            ExprKind::Cast(operand) => self.cast(operand, &expr.ty)?,
            ExprKind::Binary(Comma, left, right) => {
                self.value(left)?;
                self.value(right)?
            }
            ExprKind::Binary(operator, left, right) => {
                let first = self.value(left)?;
                if matches!(operator, And | Or) && first.len() == 1 {
                    return self.short_circuit(*operator, left, &first[0], right);
                }
                let second = self.value(right)?;
                self.binary(*operator, [&first, &second], [&left.ty, &right.ty], at)
            }
            ExprKind::Assignment(operator, target, given) => {
                let mut value = self.value(given)?;
                let place = self.place(target, true)?;
                let is_target = |part: &Expr| {
                    part.variable()
                        .is_some_and(|id| target.variable() == Some(id))
                };
                if self.is_survey() && (operator.is_some() || given.contains(&is_target)) {
                    let round = self.note_update(value[0].from);
                    value[0].from |= round;
                }
                if let Some(operator) = operator {
                    let old = self.load(&place);
                    value = self.binary(*operator, [&old, &value], [&target.ty, &given.ty], at);
                }
                self.assign(&place, &value, &target.ty)
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.conditional(condition, then.as_deref().unwrap_or(condition), otherwise)?,
            ExprKind::Call { site, arguments } => self.call(&unit.calls[*site], arguments)?,
            ExprKind::Statements(all) => {
                let mut last = Value::new();
                for statement in all {
                    match &statement.kind {
                        StmtKind::Expression(expr) => last = self.value(expr)?,
                        _ => self.run(statement)?,
                    }
                }
                last
            }
        })
    }

    pub(super) fn assign(&mut self, place: &Location, value: &[Column], ty: &Type) -> Value {
        let value = match is_bool(ty) {
            true => self.converted(value, ty),
            false => self.fitted(value, &place.layout),
        };
        self.store(place, value.clone());
        value
    }

    pub(super) fn convert(&mut self, column: &Column, to: Scalar) -> Column {
        if column.scalar == to {
            return column.clone();
        } else if to.is_float() {
            self.steer(column.from);
        }
        self.spend(column, 1);
        column.converted(to)
    }

    pub(super) fn fitted(&mut self, value: &[Column], layout: &Layout) -> Value {
        let zero = [Column::same(Scalar::Int, 0)];
        let value = if value.is_empty() { &zero } else { value };
        let parts = layout.parts.iter().enumerate();
        parts
            .map(|(at, part)| self.convert(lane(value, at), part.scalar))
            .collect()
    }

    pub(super) fn converted(&mut self, value: &[Column], ty: &Type) -> Value {
        match value {
            [one] if is_bool(ty) => vec![one.truth().converted(Scalar::UChar)],
            _ => self.fitted(value, &self.subject.layouts.of(ty)),
        }
    }

    fn cast(&mut self, operand: &'a Expr, ty: &Type) -> Flow<Value> {
        let value = match &operand.kind {
            ExprKind::Parenthesized(list) if ty.lanes().is_some() => self.listed(list)?,
            _ => self.value(operand)?,
        };
        if let Some(Type {
            kind: TypeKind::Record(record),
            ..
        }) = ty.target()
        {
            self.note_record(&value[0], *record);
        }
        Ok(self.converted(&value, ty))
    }

    /// The components of a vector literal.
    fn listed(&mut self, list: &'a Expr) -> Flow<Value> {
        match &list.kind {
            ExprKind::Binary(Comma, rest, last) => {
                Ok([self.listed(rest)?, self.value(last)?].concat())
            }
            _ => self.value(list),
        }
    }

    fn short_circuit(
        &mut self,
        operator: BinaryOperator,
        left: &Expr,
        first: &Column,
        right: &'a Expr,
    ) -> Flow<Value> {
        let (all, mut truth) = (self.active.clone(), first.truth());
        let others = self.split(&truth, left.without_parentheses().at);
        if operator == Or {
            self.active = others;
        }
        if !self.active.is_empty() {
            let second = self.scalar(right)?.truth();
            self.split(&second, right.without_parentheses().at);
            truth = truth.operate(operator, &second);
            self.spend(&truth, 4);
        }
        self.active = all;
        Ok(vec![truth])
    }

    fn conditional(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: &'a Expr,
    ) -> Flow<Value> {
        let choice = self.value(condition)?;
        if choice.len() > 1 {
            let given = [self.value(otherwise)?, self.value(then)?, choice];
            return Ok(self.select(&given));
        }
        let (all, mut value) = (self.active.clone(), Value::new());
        let mut others = self.split(&choice[0].truth(), condition.without_parentheses().at);
        for arm in [then, otherwise] {
            if !self.active.is_empty() {
                self.reach(arm.tokens.start);
                let own = self.value(arm)?;
                value = self.overlaid(value, own);
            }
            others = replace(&mut self.active, others);
        }
        self.active = all;
        Ok(value
            .into_iter()
            .map(|column| column.with(choice[0].from))
            .collect())
    }

    /// `new` for the active work-items, and `earlier` for the rest if there is one.
    pub(super) fn overlaid(&mut self, earlier: Value, new: Value) -> Value {
        if earlier.is_empty() {
            return new;
        }
        let overlay = |at| {
            let (old, new) = (lane(&earlier, at), lane(&new, at));
            let scalar = if old.scalar == new.scalar {
                old.scalar
            } else {
                old.scalar.common(new.scalar)
            };
            let mut column = old.converted(scalar);
            column.blend(&new.converted(scalar), &self.active, self.count);
            self.spend(&column, 2);
            column
        };
        (0..earlier.len().max(new.len())).map(overlay).collect()
    }
}

fn is_bool(ty: &Type) -> bool {
    let is_stored_as_byte =
        |plain: &Plain| plain.is_lookalike && plain.scalar == Some(Scalar::UChar);
    matches!(&ty.kind, TypeKind::Plain(plain) if is_stored_as_byte(plain))
}
