//! Takes an lvalue apart into what must be evaluated once, and what is to be checked.
//!
//! A subscript of an array is held to that array's length. An access through a pointer is held to
//! the whole object that the pointer was made from.

use super::Rewriter;
use super::flow::Holder;
use super::polling::root;
use crate::findings::Access;
use crate::gaps::GapReason;
use crate::map::{FileLine, Subject};
use clc::tree::{Expr, ExprKind, VariableId};
use clc::types::{AddressSpace, Length, Type, TypeKind, swizzle};
use clc::{Token, constant, spelling};

/// A *path* is an lvalue that has no side effects left, so that it can be written more than once.
#[derive(Default)]
pub struct AccessPath {
    /// The statements that evaluate its pointer and its subscripts.
    pub setup: String,
    /// The lvalue up to any components of a vector, since those have no address.
    pub whole: String,
    /// What takes components of `whole`, as in `.xy`.
    pub components: String,
    pub lanes: Lanes,
    pub index_checks: Vec<String>,
    /// `None` for a literal.
    pub origin: Option<String>,
    /// The pointer that it starts from, if it does not start from a variable.
    pub pointer: Option<String>,
    /// Whether its subscripts alone do not keep it within its object, or the object has a shadow.
    pub needs_object_check: bool,
    /// The variable that says whether the access is allowed, if no branch stands around it.
    pub gate: Option<String>,
}

/// Which components of a vector a path takes.
#[derive(Default)]
pub enum Lanes {
    #[default]
    All,
    These(Vec<usize>),
    /// The one with the index that this code gives.
    At(String),
}

impl Lanes {
    /// Code with a bit for each, unless it takes all.
    pub fn mask(&self) -> Option<String> {
        match self {
            Lanes::All => None,
            Lanes::These(lanes) => Some(format!(
                "{:#x}",
                lanes.iter().fold(0, |all, lane| all | 1 << lane)
            )),
            Lanes::At(index) => Some(format!("(1u << (uint)({index}) % 16)")),
        }
    }

    pub fn are_in_order(&self) -> bool {
        !matches!(self, Lanes::These(lanes) if !lanes.is_sorted())
    }
}

impl AccessPath {
    fn of(whole: String, origin: Option<String>) -> Self {
        AccessPath {
            whole,
            origin,
            ..AccessPath::default()
        }
    }

    pub fn lvalue(&self) -> String {
        format!("{}{}", self.whole, self.components)
    }

    fn add_member(&mut self, of: &Type, name: &str) {
        if of.is_record() {
            self.whole += &format!(".{name}");
            return;
        }
        let all = of.lanes().map(|count| (0..count.into()).collect());
        let before = match &self.lanes {
            Lanes::These(lanes) => Some(lanes.clone()),
            _ => all.filter(|_| self.components.is_empty()),
        };
        let chosen = before.and_then(|before: Vec<usize>| {
            let chosen = swizzle(name, before.len())?.into_iter();
            let lanes = chosen.filter_map(|lane| before.get(lane).copied());
            Some(lanes.collect())
        });
        self.lanes = chosen.map_or(Lanes::All, Lanes::These);
        self.components += &format!(".{name}");
    }
}

impl Rewriter<'_> {
    /// Whether `expr` is an lvalue that may not simply be used.
    pub(super) fn needs_check(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Variable(id) => {
                self.is_watched_local(*id) || self.flow.holder(expr) == Holder::Shadowed(*id)
            }
            ExprKind::Parenthesized(whole) | ExprKind::Member(whole) => self.needs_check(whole),
            ExprKind::Arrow(_) | ExprKind::Dereference(_) => !expr.ty.is_void(),
            ExprKind::Subscript { base, index } => {
                !self.is_surely_inside(base, Some(index)) || self.needs_check(base)
            }
            _ => false,
        }
    }

    fn is_watched_local(&self, id: VariableId) -> bool {
        self.unit.variable(id).space() == AddressSpace::Local && self.has_shadows()
    }

    /// No index stands for 0.
    pub(super) fn constant_index(&self, index: Option<&Expr>) -> Option<i64> {
        index.map_or(Some(0), |index| {
            constant::evaluate(&self.tokens[index.tokens.clone()])
        })
    }

    fn is_surely_inside(&self, base: &Expr, index: Option<&Expr>) -> bool {
        let length = match base.ty.kind {
            TypeKind::Array(_, Length::Known(length)) => length,
            _ => base.ty.lanes().map_or(0, i64::from),
        };
        let index = self.constant_index(index);
        index.is_some_and(|index| (0..length).contains(&index))
    }

    pub(super) fn path(&mut self, expr: &Expr, access: Access) -> AccessPath {
        match &expr.kind {
            _ if self.body.hoisted.contains_key(&expr.tokens) => {
                AccessPath::of(self.value(expr), None)
            }
            ExprKind::Parenthesized(inner) => self.path(inner, access),
            ExprKind::Variable(id) => {
                self.note_use(*id, expr.at);
                let mut path = AccessPath::of(self.plain(expr), Some(self.object_of(*id)));
                path.needs_object_check = self.is_watched_local(*id);
                path
            }
            ExprKind::Member(whole) => {
                let mut path = self.path(whole, access);
                path.add_member(&whole.ty, &self.tokens[expr.at + 1].text);
                path
            }
            ExprKind::Arrow(base) => {
                let mut path = self.element(expr, base, None, access);
                path.add_member(&base.ty.pointee(), &self.tokens[expr.at + 1].text);
                path
            }
            ExprKind::Dereference(base) => self.element(expr, base, None, access),
            ExprKind::Subscript { base, index } if base.ty.target().is_none() => {
                self.component(expr, base, index, access)
            }
            ExprKind::Subscript { base, index } => self.element(expr, base, Some(index), access),
            // Only the access itself evaluates this, as it has no check of its address.
            _ => AccessPath::of(format!("({})", self.value(expr)), None),
        }
    }

    /// `expr` is an element of `base`, which is a pointer or an array.
    fn element(
        &mut self,
        expr: &Expr,
        base: &Expr,
        index: Option<&Expr>,
        access: Access,
    ) -> AccessPath {
        let mut path = match base.ty.is_array() {
            true => self.path(base, access),
            false => self.pointed_to(base),
        };
        let position = index.map_or("0".into(), |index| self.kept_value(&mut path.setup, index));
        let pointer = Some(base).filter(|_| !base.ty.is_array());
        self.require_set(
            &mut path,
            expr,
            &Vec::from_iter(pointer.into_iter().chain(index)),
        );
        if base.ty.is_array() && !self.is_surely_inside(base, index) {
            if self.may_be_overrun(base) && path.origin.is_some() {
                path.needs_object_check = true;
            } else {
                let length = format!("KERNLIT_LENGTH({})", path.whole);
                let check = self.index_check(expr, base, &position, &length, access);
                path.index_checks.push(check);
            }
        }
        path.whole += &format!("[{position}]");
        path
    }

    /// Adds the check that the pointer and the subscript of `expr` are set.
    fn require_set(&mut self, path: &mut AccessPath, expr: &Expr, operands: &[&Expr]) {
        if let Some(check) = self.use_as_address(expr.at, operands) {
            let name = self.new_name("is_set");
            path.setup += &format!("bool {name} = {check}; ");
            path.index_checks.push(name);
        }
    }

    fn pointed_to(&mut self, pointer: &Expr) -> AccessPath {
        let traced = self.traced(pointer);
        let mut path = AccessPath::of(String::new(), Some(traced.origin));
        path.whole = self.kept(&mut path.setup, pointer, traced.code);
        path.pointer = Some(path.whole.clone());
        path.needs_object_check = true;
        path
    }

    /// Whether programs index this array past its length on purpose. They do that to the first row
    /// of a table, to walk all of it, and to an array of one element at the end of a struct.
    fn may_be_overrun(&self, array: &Expr) -> bool {
        let array = array.without_parentheses();
        let is_open = matches!(
            array.ty.kind,
            TypeKind::Array(_, Length::Open | Length::Known(..=1))
        );
        match &array.kind {
            ExprKind::Subscript { index, .. } => self.constant_index(Some(index)) == Some(0),
            ExprKind::Dereference(_) => true,
            ExprKind::Member(_) | ExprKind::Arrow(_) => is_open,
            _ => false,
        }
    }

    /// `expr` is a subscript of a vector.
    fn component(
        &mut self,
        expr: &Expr,
        vector: &Expr,
        index: &Expr,
        access: Access,
    ) -> AccessPath {
        let mut path = self.path(vector, access);
        let position = self.kept_value(&mut path.setup, index);
        self.require_set(&mut path, expr, &[index]);
        if self.flow.may_be_unset(vector) && self.constant_lane(index).is_none() {
            let lane = Lanes::At(position.clone()).mask().unwrap_or_default();
            path.setup += &format!("{} = {lane}; ", self.note("lane", expr));
        }
        match vector.ty.lanes() {
            Some(_) if self.is_surely_inside(vector, Some(index)) => {}
            Some(lanes) => {
                let check = self.index_check(expr, vector, &position, &lanes.to_string(), access);
                path.index_checks.push(check);
            }
            None => self.leave_unchecked(expr.at, GapReason::UnknownSubscript),
        }
        if let Lanes::These(lanes) = &path.lanes {
            // Each hexadecimal digit is the lane that one index means.
            let digits = lanes.iter().rfold(0, |all, lane| all << 4 | *lane as u64);
            path.lanes = Lanes::At(format!("{digits:#x}ul >> 4 * ({position}) & 15"));
        } else if path.components.is_empty() && vector.ty.lanes().is_some() {
            path.lanes = Lanes::At(position.clone());
        }
        path.components += &format!("[{position}]");
        path
    }

    fn index_check(
        &mut self,
        expr: &Expr,
        array: &Expr,
        index: &str,
        length: &str,
        access: Access,
    ) -> String {
        let subject = Subject::Index {
            array: as_written(&self.tokens[array.without_parentheses().tokens.clone()]),
            variable: root(array).map(|id| id.0),
        };
        let site = self.site_about(expr.at, access, subject);
        format!("kernlit_index(kernlit, {index}, {length}, {site})")
    }

    pub(super) fn kept_value(&mut self, setup: &mut String, expr: &Expr) -> String {
        let code = self.value(expr);
        self.kept(setup, expr, code)
    }
}

/// An array as a finding names it. The user would not know a subscript that a macro has expanded.
fn as_written(array: &[Token]) -> String {
    let Some(open) = array.iter().position(|token| token.is("[")) else {
        return spelling(array);
    };
    let (name, subscripts) = array.split_at(open);
    let is_expanded = subscripts
        .iter()
        .any(|token| FileLine::from(token.written) != array[open].written.into());
    let mut pieces = subscripts.rsplit(|token| token.is("]"));
    let after = pieces.next().unwrap_or_default();
    match is_expanded {
        true => format!("{}[...]{}", spelling(name), spelling(after)),
        false => spelling(array),
    }
}
