//! Puts the body of a function in the place of its calls.

use super::Material;
use super::lists::items_in;
use crate::edit::{Cut, Edit, Filling, Nature};
use crate::numbers::NumberType;
use crate::spots::{Demand, Phrase, Spot, binding};
use clc::tree::{Expr, ExprKind, Function, Stmt, StmtKind, Tokens, VariableId};

pub fn add(material: &Material, all: &mut Vec<Edit>) {
    for (function, body) in material.definitions() {
        let is_call = |spot: &&Spot| match spot.expr.without_parentheses().kind {
            ExprKind::Call { site, .. } => material.unit.calls[site].name == function.name,
            _ => false,
        };
        // The cuts within a body cannot differ from one copy of it to the next.
        let mut calls = material.spots.iter().filter(is_call);
        if let (Some(call), None) = (calls.next(), calls.next())
            && !function.is_overloadable
            && !function.tokens.contains(&call.expr.at)
        {
            all.extend(
                Inlining {
                    material,
                    function,
                    call,
                }
                .edit(body.as_statements()),
            );
        }
    }
}

struct Inlining<'a> {
    material: &'a Material<'a>,
    function: &'a Function,
    call: &'a Spot<'a>,
}

impl Inlining<'_> {
    fn edit(&self, body: &[Stmt]) -> Option<Edit> {
        let (unit, function) = (self.material.unit, self.function);
        let (steps, result) = match body.split_last() {
            Some((
                Stmt {
                    kind: StmtKind::Return(value),
                    ..
                },
                steps,
            )) => (steps, value.as_ref()),
            _ => (body, None),
        };
        let returns_early = (steps.iter().flat_map(Stmt::statements))
            .any(|own| matches!(own.kind, StmtKind::Return(_)));
        if result.is_none() != function.signature.result.is_void()
            || returns_early && result.is_some()
        {
            return None;
        }
        let (mut cuts, mut before) = (Vec::new(), Vec::new());
        let arguments = self.call.expr.without_parentheses().operands();
        let declarations = items_in(unit, &function.signature.tokens);
        for ((&id, argument), declaration) in function
            .signature
            .parameters
            .iter()
            .zip(arguments)
            .zip(declarations)
        {
            if !self.substitute(id, argument, &mut cuts) {
                self.rename(id, &mut cuts);
                let value = Phrase::of(unit, argument).bound(binding::ASSIGNMENT);
                before.extend([Filling::Copy(declaration), Filling::text("=")]);
                before.extend(value.into_iter().chain([Filling::text(";")]));
            }
        }
        if let Some((first, last)) = steps.first().zip(steps.last()) {
            let range = first.first_attribute..last.tokens.end;
            let own = (0..unit.variables.len()).map(VariableId);
            for id in own.filter(|id| range.contains(&unit.variable(*id).at)) {
                self.rename(id, &mut cuts);
            }
            before.push(Filling::Copy(range));
        }
        let ty = NumberType::declared(&function.signature.result);
        let value = result.map(|value| self.call.filled_with(Phrase::of(unit, value).cast(ty)));
        cuts.push(match value {
            Some(value) if before.is_empty() => value,
            _ => self.with_statements(before, value)?,
        });
        let nature = if returns_early {
            Nature::Risky
        } else {
            Nature::Harmless
        };
        Some(Edit { nature, cuts })
    }

    fn mentions(&self, id: VariableId) -> impl Iterator<Item = &Spot<'_>> {
        let all = self.material.spots.iter();
        all.filter(move |spot| spot.expr.variable() == Some(id))
    }

    /// Puts the argument wherever its parameter is read, if that is sound and no longer.
    fn substitute(&self, id: VariableId, argument: &Expr, cuts: &mut Vec<Cut>) -> bool {
        let unit = self.material.unit;
        let mentions = Vec::from_iter(self.mentions(id));
        let can = mentions.iter().all(|spot| spot.demand != Demand::Place)
            && self.material.effects.all(argument).is_empty()
            && (mentions.len() <= 1 || argument.tokens.len() == 1);
        let value = Phrase::of(unit, argument).cast(NumberType::declared(&unit.variable(id).ty));
        if can {
            cuts.extend(mentions.iter().map(|spot| spot.filled_with(value.clone())));
        }
        can
    }

    /// Gives the variable another name, if the caller uses its own.
    fn rename(&self, id: VariableId, cuts: &mut Vec<Cut>) {
        let unit = self.material.unit;
        let variable = unit.variable(id);
        let is_used =
            |name: &str, range: &Tokens| unit.tokens[range.clone()].iter().any(|own| own.is(name));
        if !is_used(&variable.name, &self.call.function.tokens) {
            return;
        }
        let mut names = (2..).map(|number| format!("{}{number}", variable.name));
        let name = names.find(|name| !is_used(name, &(0..unit.tokens.len())));
        let places = self
            .mentions(id)
            .map(|spot| spot.expr.without_parentheses().at);
        for (at, name) in places.chain([variable.at]).zip(name.iter().cycle()) {
            cuts.push(Cut::to_text(at..at + 1, name));
        }
    }

    /// Puts `before` before the statement with the call, and `value` in the place of the call.
    fn with_statements(&self, mut before: Vec<Filling>, value: Option<Cut>) -> Option<Cut> {
        let call = &self.call.expr.tokens;
        let all = self.call.function.body.iter().flat_map(Stmt::statements);
        let statement = all.filter(|own| own.tokens.contains(&call.start)).last()?;
        let range = statement.first_attribute..statement.tokens.end;
        match value {
            Some(value) => {
                before.push(Filling::Copy(range.start..call.start));
                before.extend(value.parts);
                before.push(Filling::Copy(call.end..range.end));
            }
            None if range != (call.start..call.end + 1) => return None,
            None => {}
        }
        if !matches!(self.material.text(range.start - 1), ";" | "{" | "}") {
            before.insert(0, Filling::text("{"));
            before.push(Filling::text("}"));
        }
        Some(Cut {
            range,
            parts: before,
        })
    }
}
