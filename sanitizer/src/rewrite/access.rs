//! Rewrites reads, assignments and updates, so that each happens only if its checks allow it.

use super::conversions::Destination;
use super::origins::target_space;
use super::{Rewriter, in_expression};
use crate::findings::Access;
use clc::tree::{BinaryOperator, Expr, ExprKind};
use itertools::Itertools;

impl Rewriter<'_> {
    pub(super) fn read(&mut self, expr: &Expr) -> String {
        let mut path = self.path(expr, Access::Read);
        let guard = self.guard(&mut path, expr, Access::Read, None);
        let load = self.load_taint(&mut path, expr);
        let code = load.into_iter().chain([guard.lvalue]).join(", ");
        let value = self.or_zero(expr, &path.lvalue(), &guard.condition, &code);
        in_expression(&(path.setup + &guard.before + &value))
    }

    pub(super) fn assignment(&mut self, expr: &Expr, target: &Expr, value: &Expr) -> String {
        let code = match self.companion(target) {
            Some(origin) => self.bound(value, &origin),
            None => self.stored(value),
        };
        let sample = format!("({})", self.plain(target));
        let code = self.converted(Destination::named(&target.ty, &sample), value, code);
        let taint = self.taint(value);
        if !self.needs_check(target) && taint.is_none() && !self.flow.may_be_unset(target) {
            let parts = vec![(target, self.value(target)), (value, code)];
            return self.with_parts(expr, parts);
        }
        let (mut path, name) = (self.path(target, Access::Write), self.new_name("value"));
        let guard = self.guard(&mut path, target, Access::Write, Some(&name));
        let mut steps = vec![format!("{} = {name}", guard.lvalue)];
        steps.extend(guard.after);
        steps.extend(self.store_taint(&path, target, taint));
        let (setup, lvalue, steps) = (&path.setup, path.lvalue(), steps.join(", "));
        in_expression(&format!(
            "{setup}KERNLIT_TYPE({lvalue}) {name} = {code}; {}if ({}) {steps}; {name};",
            guard.before, guard.condition
        ))
    }

    /// `expr` is `++`, `--`, or an assignment such as `+=` with this `operand`.
    pub(super) fn update(&mut self, expr: &Expr, target: &Expr, operand: Option<&Expr>) -> String {
        let moves_stored_pointer = target.ty.is_pointer() && self.companion(target).is_none();
        let is_checked = self.checks_update(expr, target, operand);
        let adds_taint = operand.is_some_and(|value| self.flow.may_be_unset(value));
        if !(moves_stored_pointer || is_checked || adds_taint || self.needs_check(target)) {
            return self.with_values(expr);
        }
        let mut path = self.path(target, Access::Update);
        let guard = self.guard(&mut path, target, Access::Update, None);
        let lvalue = guard.lvalue;
        let operand = operand.map(|value| (value, self.kept_operand(&mut path.setup, value)));
        let mut code = if is_checked {
            let named = operand
                .as_ref()
                .map(|(value, name)| (*value, name.as_str()));
            self.checked_update(expr, target, &lvalue, named)
        } else {
            let parts = operand.into_iter().chain([(target, lvalue.clone())]);
            self.with_parts(expr, parts.collect())
        };
        if moves_stored_pointer {
            self.map.uses.untraced_pointers = true;
            let (origin, space) = (self.new_origin(), target_space(&target.ty));
            let address = format!("kernlit_address({lvalue})");
            let recall = format!("{origin} = kernlit_recall(kernlit, {address}, {space})");
            let remember = format!("kernlit_remember(kernlit, {address}, {origin})");
            code = self.followed_by(expr, format!("({recall}, {code})"), |_| remember);
        }
        if let Some(after) = guard.after {
            code = self.followed_by(expr, code, |_| after);
        }
        let mut steps = Vec::from_iter(self.load_taint(&mut path, target));
        if adds_taint {
            let taint = self.taint_of_all(expr.operands());
            steps.extend(self.store_taint(&path, target, taint));
        }
        steps.push(code);
        let value = self.or_zero(target, &lvalue, &guard.condition, &steps.join(", "));
        in_expression(&(path.setup + &guard.before + &value))
    }

    /// A product of floats stays one, since the compiler may fuse it with the update.
    fn kept_operand(&mut self, setup: &mut String, operand: &Expr) -> String {
        let inner = operand.without_parentheses();
        match &inner.kind {
            ExprKind::Binary(BinaryOperator::Multiply, left, right) if self.is_float(inner) => {
                let [left, right] = [left, right].map(|factor| self.kept_value(setup, factor));
                format!("({left} * {right})")
            }
            _ => self.kept_value(setup, operand),
        }
    }
}
