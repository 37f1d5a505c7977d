//! Takes one parameter for another that stands beside it and has the same type.
//!
//! That is done where it is used. To exchange two names in a kernel's head would change nothing,
//! since a test may give its arguments by name.

use super::Finder;
use crate::change::Edit;
use crate::mutant::{Clue, MutantKind};
use clc::tree::{Expr, VariableId};
use clc::types::TypeKind;

impl Finder<'_> {
    /// `expr` is the variable `id`.
    pub(super) fn other_parameter(&mut self, expr: &Expr, id: VariableId) {
        let parameters = &self.function.signature.parameters;
        let Some(own) = parameters.iter().position(|parameter| *parameter == id) else {
            return;
        };
        // A switch could not choose between images or samplers.
        let is_value = matches!(expr.ty.kind, TypeKind::Plain(_) | TypeKind::Pointer(_));
        let Some(ty) = self.written_type(id).filter(|_| is_value) else {
            return;
        };
        let is_like = |place: &usize| {
            let theirs = parameters.get(*place).and_then(|id| self.written_type(*id));
            theirs.is_some_and(|theirs| theirs == ty)
        };
        let Some(other) = [own + 1, own.wrapping_sub(1)].into_iter().find(is_like) else {
            return;
        };
        let name = |place: usize| self.unit.variable(parameters[place]).name.to_string();
        let edits = vec![Edit::token(expr.at, name(other))];
        let clue = Clue::Equal(name(own.min(other)), name(own.max(other)));
        let clue = self.function.is_kernel.then_some(clue);
        self.change(MutantKind::Parameter, expr, edits, clue);
    }

    /// What stands before a parameter's name, unless its declaration goes on after that.
    fn written_type(&self, id: VariableId) -> Option<Vec<&str>> {
        let (list, variable) = (&self.function.signature.tokens, self.unit.variable(id));
        let is_whole =
            [",", ")"].contains(&self.text(variable.at + 1)) && !variable.name.is_empty();
        let is_boundary = |at: &usize| *at == list.start || self.text(*at) == ",";
        let start = (list.start..variable.at).rfind(is_boundary)? + 1;
        is_whole.then(|| (start..variable.at).map(|at| self.text(at)).collect())
    }
}
