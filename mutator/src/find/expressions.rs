//! Walks an expression, and tells each part what it is used for.

use super::Finder;
use super::constants::is_real;
use crate::change::Edit;
use crate::mutant::MutantKind;
use clc::tree::{BinaryOperator, Expr, ExprKind};
use clc::types::{Type, TypeKind};

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// The operator that it is an operand of, with no parentheses between them.
    pub under: Option<Under>,
    /// Whether it is the whole condition of an `if` or a `?:`.
    pub is_condition: bool,
    /// Whether it is a term of an index.
    pub is_in_index: bool,
    /// Whether nothing uses its value.
    pub is_dropped: bool,
}

#[derive(Clone, Copy)]
pub struct Under {
    pub precedence: u8,
    pub is_on_the_right: bool,
}

impl Context {
    pub fn dropped() -> Self {
        Context {
            is_dropped: true,
            ..Context::default()
        }
    }

    pub fn condition() -> Self {
        Context {
            is_condition: true,
            ..Context::default()
        }
    }

    pub fn index() -> Self {
        Context {
            is_in_index: true,
            ..Context::default()
        }
    }
}

/// `expr` without the parentheses and casts around it.
pub fn bare(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Parenthesized(inner) | ExprKind::Cast(inner) => bare(inner),
        _ => expr,
    }
}

impl Finder<'_> {
    /// `value` becomes a `ty`. If that may be no number, a constant is a null pointer or a handle.
    pub(super) fn value_for(&mut self, ty: &Type, value: &Expr) {
        if ty.scalar().is_some() || !self.unit.is_constant(value) {
            self.expression(value, Context::default());
        }
    }

    pub(super) fn expression(&mut self, expr: &Expr, context: Context) {
        if self.constant(expr, context) {
            return;
        }
        match &expr.kind {
            // It is a `_Generic` unless it starts so. The compiler may choose another operand.
            ExprKind::Parenthesized(inner) if self.text(expr.tokens.start) == "(" => {
                let under = None;
                self.expression(inner, Context { under, ..context });
            }
            ExprKind::Cast(operand) if expr.ty.is_void() => {
                self.expression(operand, Context::dropped());
            }
            ExprKind::Cast(operand) if expr.ty.has_origin() => self.value_for(&expr.ty, operand),
            ExprKind::Cast(operand) => self.expression(operand, Context::default()),
            ExprKind::Binary(operator, left, right) => {
                self.binary(expr, *operator, left, right, context);
                self.operands_of_binary(expr, *operator, [left, right], context);
            }
            ExprKind::Assignment(operator, target, value) => {
                self.place(target, Some(expr));
                match operator {
                    Some(operator) => {
                        self.compound_assignment(expr, *operator, value);
                        self.expression(value, Context::default());
                    }
                    None => self.value_for(&target.ty, value),
                }
            }
            ExprKind::Step(_, target) => {
                self.step(expr);
                self.place(target, Some(expr));
            }
            ExprKind::Unary(operator, operand) => {
                self.unary(expr, *operator, operand, context);
                self.expression(operand, Context::default());
            }
            ExprKind::Conditional {
                condition,
                then: Some(then),
                otherwise,
            } => self.conditional(expr, condition, then, otherwise),
            ExprKind::Call { site, arguments } => self.call(expr, *site, arguments, context),
            ExprKind::Compound(values) => {
                let ty = expr.ty.innermost().0;
                values.iter().for_each(|value| self.value_for(ty, value));
            }
            ExprKind::Variable(id) => self.other_parameter(expr, *id),
            ExprKind::AddressOf(object) => self.place(object, None),
            ExprKind::Member(base) if matches!(base.ty.kind, TypeKind::Plain(_)) => {
                self.component(expr, expr);
                self.expression(base, Context::default());
            }
            ExprKind::Member(_)
            | ExprKind::Arrow(_)
            | ExprKind::Dereference(_)
            | ExprKind::Subscript { .. } => self.place(expr, None),
            _ => {}
        }
    }

    /// `expr` stands for an object, so it can have no switch. That of `writer` can choose another
    /// component of it.
    fn place(&mut self, expr: &Expr, writer: Option<&Expr>) {
        match &expr.kind {
            ExprKind::Parenthesized(inner) if self.text(expr.tokens.start) == "(" => {
                self.place(inner, writer);
            }
            ExprKind::Member(base) => {
                if let (Some(writer), TypeKind::Plain(_)) = (writer, &base.ty.kind) {
                    self.component(expr, writer);
                }
                self.place(base, None);
            }
            ExprKind::Subscript { base, index } => {
                match base.ty.is_pointer() {
                    true => self.expression(base, Context::default()),
                    false => self.place(base, None),
                }
                self.expression(index, Context::index());
            }
            ExprKind::Arrow(pointer) | ExprKind::Dereference(pointer) => {
                self.expression(pointer, Context::default());
            }
            ExprKind::Call { .. } => self.expression(expr, Context::default()),
            _ => {}
        }
    }

    fn operands_of_binary(
        &mut self,
        expr: &Expr,
        operator: BinaryOperator,
        operands: [&Expr; 2],
        context: Context,
    ) {
        let is_sum = matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract);
        let compares_pointers =
            operator.gives_truth() && operands.iter().any(|side| side.ty.has_origin());
        for (operand, is_on_the_right) in operands.into_iter().zip([false, true]) {
            // `i < N + 1` would be the same mutant as `i <= N`.
            let is_bound = matches!(operator, BinaryOperator::Less | BinaryOperator::AtLeast)
                && is_on_the_right
                && !operands.into_iter().any(is_real)
                && self.is_one_number(operand);
            if is_bound || (compares_pointers && self.unit.is_constant(operand)) {
                continue;
            }
            let under = Under {
                precedence: operator.precedence(),
                is_on_the_right,
            };
            let inner = Context {
                under: Some(under),
                is_in_index: is_sum && (context.is_in_index || expr.ty.is_pointer()),
                is_dropped: context.is_dropped && operator == BinaryOperator::Comma,
                is_condition: false,
            };
            self.expression(operand, inner);
        }
    }

    fn conditional(&mut self, expr: &Expr, condition: &Expr, then: &Expr, otherwise: &Expr) {
        let has_vector = condition.contains(&|part| part.ty.lanes().is_some());
        if has_vector && (condition.ty.lanes().is_some() || condition.ty.scalar().is_none()) {
            self.expression(condition, Context::default());
        } else {
            let before = self.found.len();
            self.condition(condition);
            // In `a < b ? a : b` it does not matter which is taken when they are equal.
            if self.chooses_an_operand(condition, [then, otherwise]) {
                let own = self.found.split_off(before).into_iter();
                let at = condition.without_parentheses().at;
                self.found
                    .extend(own.filter(|change| change.anchor() != at));
            }
        }
        for arm in [then, otherwise] {
            match expr.ty.has_origin() {
                true => self.value_for(&expr.ty, arm),
                false => self.expression(arm, Context::default()),
            }
        }
    }

    fn chooses_an_operand(&self, condition: &Expr, arms: [&Expr; 2]) -> bool {
        let ExprKind::Binary(_, left, right) = &condition.without_parentheses().kind else {
            return false;
        };
        let words = |expr: &Expr| {
            let tokens = expr.without_parentheses().tokens.clone();
            Vec::from_iter(tokens.map(|at| self.text(at)))
        };
        let arms = arms.map(words);
        arms.contains(&words(left)) && arms.contains(&words(right))
    }

    /// Has `subject` take another component than `member` does.
    fn component(&mut self, member: &Expr, subject: &Expr) {
        let at = member.tokens.end - 1;
        if let Some(other) = other_components(self.text(at)) {
            let edits = vec![Edit::token(at, other)];
            self.change(MutantKind::Component, subject, edits, None);
        }
    }
}

/// As many components of the same vector, whose length need not be known.
fn other_components(name: &str) -> Option<String> {
    let halves = [["lo", "hi"], ["even", "odd"]];
    if let Some(pair) = halves.iter().find(|pair| pair.contains(&name)) {
        return Some(pair[usize::from(pair[0] == name)].into());
    }
    let (prefix, letters) = name.split_at(usize::from(name.starts_with(['s', 'S'])));
    let mut letters: Vec<char> = letters.to_ascii_lowercase().chars().collect();
    match letters[..] {
        [only] => {
            let orders = match prefix {
                "" => ["xyzw", "rgba"].as_slice(),
                _ => ["0123456789abcdef"].as_slice(),
            };
            let order = orders.iter().find(|order| order.contains(only))?;
            let neighbour = order.find(only)?.checked_sub(1).unwrap_or(1);
            letters[0] = order.chars().nth(neighbour)?;
        }
        [first, second, ..] if first != second => letters.swap(0, 1),
        _ => return None,
    }
    Some(format!("{prefix}{}", String::from_iter(letters)))
}
