//! Rewrites reads, assignments and updates, so that each happens only if its checks allow it.

use super::origins::target_space;
use super::paths::{AccessPath, Lanes};
use super::{Rewriter, in_expression};
use crate::findings::Access;
use clc::tree::Expr;
use clc::types::Type;
use itertools::Itertools;

pub const ATOMIC_LOAD: &str = "KERNLIT_ATOMIC | KERNLIT_READ";

/// A range of memory that code touches. Its fields are code too.
pub struct Touch {
    pub origin: String,
    pub address: String,
    pub size: String,
    /// The pointer that is used, and the alignment that it needs.
    pub through: String,
    pub mode: String,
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
        }
    }

    pub fn check(&self, site: usize) -> String {
        format!(
            "kernlit_access(kernlit, {}, {}, {}, {}, {site}, {})",
            self.origin, self.address, self.size, self.through, self.mode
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
        _ if ty.is_record() => " | KERNLIT_OF_STRUCT",
        Some(3) => " | KERNLIT_THREE_LANES",
        _ => "",
    }
}

impl Rewriter<'_> {
    pub(super) fn read(&mut self, expr: &Expr) -> String {
        let path = self.path(expr, Access::Read);
        let (check, lvalue) = (self.check(&path, expr, Access::Read), path.lvalue());
        let value = self.or_zero(expr, &lvalue, &check, &lvalue);
        in_expression(&(path.setup + &value))
    }

    pub(super) fn assignment(&mut self, expr: &Expr, target: &Expr, value: &Expr) -> String {
        let code = match self.companion(target) {
            Some(origin) => self.bound(value, &origin),
            None => self.stored(value),
        };
        if !self.needs_check(target) {
            let parts = vec![(target, self.value(target)), (value, code)];
            return self.with_parts(expr, parts);
        }
        let path = self.path(target, Access::Write);
        let (check, lvalue) = (self.check(&path, target, Access::Write), path.lvalue());
        let name = self.new_name("value");
        in_expression(&format!(
            "{}KERNLIT_TYPE({lvalue}) {name} = {code}; if ({check}) {lvalue} = {name}; {name};",
            path.setup
        ))
    }

    /// `expr` is `++`, `--`, or an assignment such as `+=` with this `operand`.
    pub(super) fn update(&mut self, expr: &Expr, target: &Expr, operand: Option<&Expr>) -> String {
        let moves_stored_pointer = target.ty.is_pointer() && self.companion(target).is_none();
        if !moves_stored_pointer && !self.needs_check(target) {
            return self.with_values(expr);
        }
        let mut path = self.path(target, Access::Update);
        let lvalue = path.lvalue();
        let mut parts = vec![(target, lvalue.clone())];
        parts.extend(operand.map(|value| (value, self.kept_value(&mut path.setup, value))));
        let mut code = self.with_parts(expr, parts);
        if moves_stored_pointer {
            self.map.uses.untraced_pointers = true;
            let (origin, space) = (self.new_origin(), target_space(&target.ty));
            let address = format!("kernlit_address({lvalue})");
            let recall = format!("{origin} = kernlit_recall(kernlit, {address}, {space})");
            let remember = format!("kernlit_remember(kernlit, {address}, {origin})");
            code = self.followed_by(expr, format!("({recall}, {code})"), |_| remember);
        }
        let check = self.check(&path, target, Access::Update);
        let value = self.or_zero(target, &lvalue, &check, &code);
        in_expression(&(path.setup + &value))
    }

    /// The condition under which `place` may be accessed by its `path`.
    fn check(&mut self, path: &AccessPath, place: &Expr, access: Access) -> String {
        let mut checks = path.index_checks.clone();
        if let Some(origin) = path.origin.as_ref().filter(|_| path.needs_object_check) {
            let site = self.site(place.without_parentheses().at, access);
            let mut mode = mode_of(access);
            if access == Access::Read && self.body.polls.include(place) {
                self.map.uses.atomic_loads = true;
                mode = ATOMIC_LOAD;
            }
            let touches = touches(path, place, origin, mode);
            checks.extend(touches.iter().map(|touch| touch.check(site)));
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
