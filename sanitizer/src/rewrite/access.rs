//! Rewrites reads, assignments and updates, so that each happens only if its checks allow it.

use super::conversions::Destination;
use super::origins::target_space;
use super::paths::{AccessPath, Lanes};
use super::{Rewriter, in_expression};
use crate::findings::Access;
use clc::tree::{BinaryOperator, Expr, ExprKind};
use clc::types::Type;
use itertools::Itertools;
use kernlit_parser::Check;

pub const ATOMIC_LOAD: &str = "KERNLIT_ATOMIC | KERNLIT_READ";

/// A range of memory that code touches. Its fields are code too.
pub struct Touch {
    pub origin: String,
    pub address: String,
    pub size: String,
    /// The pointer that is used, and the alignment that it needs.
    pub through: String,
    pub mode: String,
    /// The hash of what it stores, or the event of its copy.
    pub value: String,
}

impl Touch {
    /// One element where `pointer` points.
    pub fn at(pointer: &str, origin: &str, mode: &str) -> Self {
        Touch {
            origin: origin.into(),
            address: format!("kernlit_address({pointer})"),
            size: format!("sizeof(*({pointer}))"),
            through: format!("KERNLIT_THROUGH({pointer})"),
            mode: mode.into(),
            value: "0".into(),
        }
    }

    pub fn check(&self, site: &str) -> String {
        format!(
            "kernlit_access(kernlit, {}, {}, {}, {}, {site}, {}, {})",
            self.origin, self.address, self.size, self.through, self.mode, self.value
        )
    }
}

pub fn mode_of(access: Access) -> &'static str {
    match access {
        Access::Read => "KERNLIT_READ",
        Access::Write => "KERNLIT_WRITE",
        _ => "KERNLIT_READ | KERNLIT_WRITE",
    }
}

/// What is added to the mode of an access to a whole value of this type.
pub fn mode_for_padding(ty: &Type) -> &'static str {
    match ty.lanes() {
        Some(3) => " | KERNLIT_THREE_LANES",
        _ => "",
    }
}

impl Rewriter<'_> {
    pub(super) fn read(&mut self, expr: &Expr) -> String {
        let mut path = self.path(expr, Access::Read);
        let (check, lvalue) = (self.check(&path, expr, Access::Read, None), path.lvalue());
        let load = self.load_taint(&mut path, expr);
        let code = load.into_iter().chain([lvalue.clone()]).join(", ");
        let value = self.or_zero(expr, &lvalue, &check, &code);
        in_expression(&(path.setup + &value))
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
        let (path, name) = (self.path(target, Access::Write), self.new_name("value"));
        let (check, lvalue) = (
            self.check(&path, target, Access::Write, Some(&name)),
            path.lvalue(),
        );
        let store = match self.store_taint(&path, target, taint) {
            Some(taint) => format!("{{ {lvalue} = {name}; {taint}; }}"),
            None => format!("{lvalue} = {name};"),
        };
        in_expression(&format!(
            "{}KERNLIT_TYPE({lvalue}) {name} = {code}; if ({check}) {store} {name};",
            path.setup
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
        let lvalue = path.lvalue();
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
        let mut steps = Vec::from_iter(self.load_taint(&mut path, target));
        if adds_taint {
            let taint = self.taint_of_all(expr.operands());
            steps.extend(self.store_taint(&path, target, taint));
        }
        steps.push(code);
        let check = self.check(&path, target, Access::Update, None);
        let value = self.or_zero(target, &lvalue, &check, &steps.join(", "));
        in_expression(&(path.setup + &value))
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

    /// Lets racing writes be compared by the value with this name.
    pub(super) fn give_value(&self, touch: &mut Touch, name: &str, has_three_lanes: bool) {
        if self.checks(Check::Races) {
            let filled = if has_three_lanes { ".xyzz" } else { "" };
            touch.value = format!("KERNLIT_HASH_OF(({name}){filled})");
            touch.mode += " | KERNLIT_HAS_VALUE";
        }
    }

    /// The condition under which `place` may be accessed by its `path`. An assignment has a name for
    /// its `value`.
    fn check(
        &mut self,
        path: &AccessPath,
        place: &Expr,
        access: Access,
        value: Option<&str>,
    ) -> String {
        let mut checks = path.index_checks.clone();
        if let Some(origin) = path.origin.as_ref().filter(|_| path.needs_object_check) {
            let site = self.site(place.without_parentheses().at, access);
            let mut mode = mode_of(access);
            if access == Access::Read && self.body.polls.include(place) {
                self.map.uses.atomic_loads = true;
                mode = ATOMIC_LOAD;
            }
            let mut touches = touches(path, place, origin, mode);
            // The padding of a struct has no value.
            let is_comparable = !place.ty.is_record() && path.lanes.are_in_order();
            if let (Some(name), [touch], true) = (value, &mut touches[..], is_comparable) {
                self.give_value(touch, name, place.ty.lanes() == Some(3));
            }
            checks.extend(touches.iter().map(|touch| touch.check(&site)));
        }
        self.body.notes.checked += usize::from(!checks.is_empty());
        match checks.is_empty() {
            true => "true".into(),
            false => checks.join(" && "),
        }
    }
}

/// One for each run of neighbouring components, or for the whole.
fn touches(path: &AccessPath, place: &Expr, origin: &str, mode: &str) -> Vec<Touch> {
    let whole = &path.whole;
    let touch = |offset: String, size: String, more_mode: &str| Touch {
        origin: origin.into(),
        address: format!("kernlit_address(&{whole}){offset}"),
        size,
        through: match &path.pointer {
            Some(pointer) => format!("KERNLIT_THROUGH({pointer})"),
            None => "KERNLIT_DIRECTLY".into(),
        },
        mode: format!("{mode}{more_mode}"),
        value: "0".into(),
    };
    let lane = format!("sizeof({whole}.s0)");
    match &path.lanes {
        Lanes::All => {
            let more_mode = match path.components.is_empty() {
                true => mode_for_padding(&place.ty),
                false => "",
            };
            vec![touch(String::new(), format!("sizeof({whole})"), more_mode)]
        }
        Lanes::At(index) => vec![touch(format!(" + ({index}) * {lane}"), lane, "")],
        Lanes::These(lanes) => {
            let lanes = lanes.iter().copied().sorted().dedup().collect_vec();
            let runs = lanes.chunk_by(|a, b| a + 1 == *b);
            let of_run = |run: &[usize]| {
                let offset = format!(" + {} * {lane}", run[0]);
                touch(offset, format!("{} * {lane}", run.len()), "")
            };
            runs.map(of_run).collect()
        }
    }
}
