//! The names that `let` gives to parts of formulas.

use super::Expr;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The `let` keys of a section and of those above it. An inner one hides an outer one.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    /// One map for each section, the outermost first. Many cases share the outer ones.
    levels: Vec<Arc<BTreeMap<String, Expr>>>,
}

impl Definitions {
    pub fn get(&self, name: &str) -> Option<&Expr> {
        self.levels.iter().rev().find_map(|level| level.get(name))
    }

    /// Every name, also those that are hidden.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.levels.iter().flat_map(|level| level.keys());
        names.map(String::as_str)
    }

    /// Every expression, also those that are hidden.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.levels.iter().flat_map(|level| level.values())
    }

    /// Adds the definitions of an inner section.
    pub(crate) fn add_level(&mut self, level: BTreeMap<String, Expr>) {
        if !level.is_empty() {
            self.levels.push(level.into());
        }
    }
}
