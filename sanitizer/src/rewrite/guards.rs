//! Builds the checks that decide whether an access is carried out.
//!
//! Mostly a branch stands around the access. But a compiler's time grows with the square of a
//! function's branches, so a large program works on a copy of each number instead, and a function
//! of the runtime fetches that and puts it back.

use super::Rewriter;
use super::flow::Holder;
use super::paths::{AccessPath, Lanes};
use crate::findings::Access;
use crate::map::Accessor;
use clc::Scalar;
use clc::tree::Expr;
use clc::types::{AddressSpace, Type, TypeKind};
use itertools::Itertools;
use kernlit_parser::Check;

/// A very long stretch without a branch is slow to build too.
const ACCESSES_IN_BLOCK: usize = 32;

/// What stands around one access.
pub struct Guard {
    /// The statements that go before `condition`.
    pub before: String,
    pub condition: String,
    /// What the access is to use.
    pub lvalue: String,
    /// What must follow a write to that.
    pub after: Option<String>,
}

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
    /// Lets racing writes be compared by the value with this name.
    pub(super) fn give_value(&self, touch: &mut Touch, name: &str, has_three_lanes: bool) {
        if self.checks(Check::Races) {
            let filled = if has_three_lanes { ".xyzz" } else { "" };
            touch.value = format!("KERNLIT_HASH_OF(({name}){filled})");
            touch.mode += " | KERNLIT_HAS_VALUE";
        }
    }

    /// An assignment has a name for its `value`.
    pub(super) fn guard(
        &mut self,
        path: &mut AccessPath,
        place: &Expr,
        access: Access,
        value: Option<&str>,
    ) -> Guard {
        let mut touches = self.touches_of(path, place, access, value);
        let site = match touches.is_empty() {
            true => String::new(),
            false => self.site(place.without_parentheses().at, access),
        };
        let mut checks = path.index_checks.clone();
        let is_checked = !checks.is_empty() || !touches.is_empty();
        self.body.notes.checked += usize::from(is_checked);
        let lvalue = path.lvalue();
        let Some(accessor) = self.accessor(path, place).filter(|_| is_checked) else {
            checks.extend(touches.iter().map(|touch| touch.check(&site)));
            return Guard {
                before: String::new(),
                condition: all_of(&checks, " && "),
                lvalue,
                after: None,
            };
        };
        let (gate, copy) = (self.new_name("is_allowed"), self.new_name("copy"));
        let mut before = format!("bool {gate} = {}; ", all_of(&checks, " & "));
        for touch in &mut touches {
            touch.mode = format!("{gate} ? {} : KERNLIT_IS_REFUSED", touch.mode);
            before += &format!("{gate} = {}; ", touch.check(&site));
        }
        let (name, ty) = (accessor.name(), accessor.type_name());
        before += &match access {
            Access::Write => format!("{ty} {copy}; "),
            _ => format!("{ty} {copy} = kernlit_read_{name}({gate}, &{lvalue}); "),
        };
        let after = format!("kernlit_write_{name}({gate}, &{lvalue}, {copy})");
        if !self.map.uses.accessors.contains(&accessor) {
            self.map.uses.accessors.push(accessor);
        }
        path.gate = Some(gate);
        Guard {
            before,
            condition: "true".into(),
            lvalue: copy,
            after: Some(after),
        }
    }

    /// It is `None` unless the access is to work on a copy.
    fn accessor(&self, path: &AccessPath, place: &Expr) -> Option<Accessor> {
        let TypeKind::Plain(plain) = place.ty.kind else {
            return None;
        };
        let is_ordinary = !plain.is_lookalike && plain.scalar != Some(Scalar::Half);
        let is_whole = path.origin.is_some() && path.components.is_empty();
        let ends_block = self.body.notes.checked.is_multiple_of(ACCESSES_IN_BLOCK);
        if !self.map.is_large || !is_ordinary || !is_whole || ends_block {
            return None;
        }
        Some(Accessor {
            space: match self.flow.holder(place) {
                Holder::Object(space) if space != AddressSpace::Private => space,
                _ => AddressSpace::Unstated,
            },
            scalar: plain.scalar?,
            lanes: plain.lanes,
        })
    }

    /// What is held to the object of the access, if its subscripts do not see to that.
    fn touches_of(
        &mut self,
        path: &AccessPath,
        place: &Expr,
        access: Access,
        value: Option<&str>,
    ) -> Vec<Touch> {
        let Some(origin) = path.origin.as_ref().filter(|_| path.needs_object_check) else {
            return Vec::new();
        };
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
        touches
    }
}

fn all_of(checks: &[String], operator: &str) -> String {
    match checks.is_empty() {
        true => "true".into(),
        false => checks.join(operator),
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
