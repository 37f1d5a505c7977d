//! All the ways to make a program smaller. What an edit leaves unused is swept up elsewhere.

mod expressions;
mod functions;
pub mod lists;
mod members;
mod rough;
mod statements;
mod tidying;
mod variables;

pub use rough::without_tree;

use crate::Roots;
use crate::edit::Edit;
use crate::effects::Effects;
use crate::spots::{self, Spot};
use clc::tree::{Function, Stmt, Unit};

/// What every kind of edit is made from.
pub struct Material<'a> {
    pub unit: &'a Unit,
    pub effects: &'a Effects<'a>,
    pub roots: &'a Roots,
    pub spots: Vec<Spot<'a>>,
}

impl<'a> Material<'a> {
    pub fn new(unit: &'a Unit, effects: &'a Effects<'a>, roots: &'a Roots) -> Self {
        Material {
            unit,
            effects,
            roots,
            spots: spots::spots(unit),
        }
    }

    pub fn edits(&self) -> Vec<Edit> {
        let mut all = Vec::new();
        statements::add(self, &mut all);
        variables::add(self, &mut all);
        members::add(self, &mut all);
        functions::add(self, &mut all);
        tidying::add(self, &mut all);
        expressions::add(self, &mut all);
        all
    }

    fn definitions(&self) -> impl Iterator<Item = (&'a Function, &'a Stmt)> + use<'a> {
        let all = self.unit.functions.iter();
        all.filter_map(|function| Some((function, function.body.as_ref()?)))
    }

    fn text(&self, token: usize) -> &'a str {
        self.unit.tokens.get(token).map_or("", |own| &own.text)
    }
}
