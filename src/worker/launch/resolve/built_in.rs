//! The names that every expression has for its launch's sizes.
//!
//! Each name stands once, in the table here.

use crate::worker::values::expression::PLAINLY_BUILT_IN;

/// One of a launch's sizes, as an expression names it.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub size: Size,
    /// `None` is the product over all axes.
    pub axis: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Local,
    Groups,
    Global,
    Offset,
    MaxLocal,
}

const NAMES: [(&str, Size, Option<usize>); 19] = [
    ("local", Size::Local, None),
    ("local_x", Size::Local, Some(0)),
    ("local_y", Size::Local, Some(1)),
    ("local_z", Size::Local, Some(2)),
    ("groups", Size::Groups, None),
    ("groups_x", Size::Groups, Some(0)),
    ("groups_y", Size::Groups, Some(1)),
    ("groups_z", Size::Groups, Some(2)),
    ("global", Size::Global, None),
    ("global_x", Size::Global, Some(0)),
    ("global_y", Size::Global, Some(1)),
    ("global_z", Size::Global, Some(2)),
    ("offset_x", Size::Offset, Some(0)),
    ("offset_y", Size::Offset, Some(1)),
    ("offset_z", Size::Offset, Some(2)),
    ("max_local", Size::MaxLocal, None),
    ("max_local_x", Size::MaxLocal, Some(0)),
    ("max_local_y", Size::MaxLocal, Some(1)),
    ("max_local_z", Size::MaxLocal, Some(2)),
];

/// The name of a loop's counter. A parameter of that name hides it.
pub const ITERATION: &str = "iteration";

/// Whether `name` may be [`ITERATION`].
pub fn is_iteration(name: &str) -> bool {
    name.strip_prefix(PLAINLY_BUILT_IN).unwrap_or(name) == ITERATION
}

pub fn is_max_local(name: &str) -> bool {
    BuiltIn::named(name).is_some_and(|built_in| built_in.size == Size::MaxLocal)
}

impl BuiltIn {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix(PLAINLY_BUILT_IN).unwrap_or(name);
        let &(_, size, axis) = NAMES.iter().find(|(known, ..)| *known == name)?;
        Some(BuiltIn { size, axis })
    }

    pub fn names<'a>() -> impl Iterator<Item = &'a str> {
        NAMES.iter().map(|&(name, ..)| name)
    }

    /// Whether its value changes with the local size.
    pub fn follows_local_size(self) -> bool {
        matches!(self.size, Size::Local | Size::Groups)
    }
}
