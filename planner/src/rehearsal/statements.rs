//! Runs statements. Each narrows the active work-items to those that go on to the next one.

use super::access::{Object, Private};
use super::column::{Column, Value};
use super::memory::Shared;
use super::{Flow, Halt, Items, Purpose, Stage, Unsupported, goal};
use crate::knobs::Knobs;
use clc::tree::{Declared, Expr, Function, Loop, Stmt, StmtKind};
use clc::types::AddressSpace;
use itertools::Itertools;
use std::mem::{replace, take};

const MAX_CALL_DEPTH: usize = 64;
/// A hasty rehearsal takes only so many rounds of a loop whose length is fixed, and whose rounds
/// each cost a work-item so much.
const HASTY_ROUNDS: usize = 3;
const COSTLY_ROUND: u64 = 100;

/// The work-items that have jumped out of the present statement.
#[derive(Default)]
pub struct Exits {
    broken: Items,
    continued: Items,
    returned: Value,
    /// The knobs of the conditions under which the present loop is left, and a round is.
    leaving: Knobs,
    skipping: Knobs,
}

pub fn joined(first: &Items, second: &Items) -> Items {
    match (first.is_empty(), second.is_empty()) {
        (true, _) => second.clone(),
        (_, true) => first.clone(),
        _ => first.iter().merge(second.iter()).dedup().copied().collect(),
    }
}

impl<'a> Stage<'a> {
    pub(super) fn call_function(
        &mut self,
        function: &'a Function,
        given: Vec<Value>,
    ) -> Flow<Value> {
        self.depth += 1;
        if self.depth > MAX_CALL_DEPTH {
            return Err(Halt::Unsupported(Unsupported::TooLarge));
        }
        for (&id, value) in function.signature.parameters.iter().zip(given) {
            let ty = &self.subject.unit.variable(id).ty;
            let private = Private {
                layout: self.subject.layouts.of(ty),
                columns: self.converted(&value, ty),
                owners: self.active.len(),
            };
            self.objects.insert(id.0, Object::Private(private));
        }
        let result = &function.signature.result;
        let (callers, outer) = (self.active.clone(), take(&mut self.exits));
        if let Some(body) = &function.body {
            self.run(body)?;
        }
        let returned = replace(&mut self.exits, outer).returned;
        self.active = callers;
        self.depth -= 1;
        Ok(self.converted(&returned, result))
    }

    pub(super) fn run(&mut self, statement: &'a Stmt) -> Flow<()> {
        if self.active.is_empty() {
            return Ok(());
        }
        self.visit()?;
        if !matches!(
            statement.kind,
            StmtKind::Block(_) | StmtKind::Pragma | StmtKind::Empty
        ) {
            self.reach(statement.tokens.start);
        }
        let outer_control = self.control;
        match &statement.kind {
            StmtKind::Empty | StmtKind::Pragma => {}
            StmtKind::Assembly => return Err(Halt::Unsupported(Unsupported::Assembly)),
            StmtKind::Goto => return Err(Halt::Unsupported(Unsupported::Goto)),
            StmtKind::Expression(expr) => _ = self.value(expr)?,
            StmtKind::Declaration(all) => all.iter().try_for_each(|one| self.declare(one))?,
            StmtKind::Block(all) => all.iter().try_for_each(|one| self.run(one))?,
            StmtKind::Labelled { then, .. } => self.run(then)?,
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                let (_, others) = self.branch(condition)?;
                self.run(then)?;
                let done = replace(&mut self.active, others);
                if let Some(otherwise) = otherwise {
                    self.run(otherwise)?;
                }
                self.rejoin(&done);
            }
            StmtKind::Loop(repeated) => self.repeat(repeated, statement.tokens.start)?,
            StmtKind::Switch { value, body } => self.switch(value, body)?,
            StmtKind::Break => {
                self.exits.leaving |= self.control;
                self.exits.broken = joined(&self.leave(), &self.exits.broken)
            }
            StmtKind::Continue => {
                self.exits.skipping |= self.control;
                self.exits.continued = joined(&self.leave(), &self.exits.continued)
            }
            StmtKind::Return(value) => {
                if let Some(value) = value {
                    let (mut value, earlier) = (self.value(value)?, take(&mut self.exits.returned));
                    value.iter_mut().for_each(|part| part.from |= self.control);
                    self.exits.returned = self.overlaid(earlier, value);
                }
                self.exits.leaving |= self.control;
                self.leave();
            }
        }
        self.control = outer_control;
        Ok(())
    }

    pub(super) fn reach(&mut self, token: usize) {
        self.notes.spot(token, goal::REACHED, Knobs::NONE).met |= goal::REACHED;
    }

    /// In the survey, the work-item both jumps and goes on.
    fn leave(&mut self) -> Items {
        match self.is_survey() {
            true => self.active.clone(),
            false => take(&mut self.active),
        }
    }

    pub(super) fn rejoin(&mut self, others: &Items) {
        if !others.is_empty() && !self.active.is_empty() {
            self.work += 3 * (self.active.len() + others.len()) as u64;
        }
        self.active = joined(&self.active, others);
    }

    /// Keeps the work-items for which `condition` holds. It gives its knobs, and the other items.
    pub(super) fn branch(&mut self, condition: &'a Expr) -> Flow<(Knobs, Items)> {
        let truth = self.scalar(condition)?.truth();
        Ok((
            truth.from,
            self.split(&truth, condition.without_parentheses().at),
        ))
    }

    pub(super) fn split(&mut self, truth: &Column, at: usize) -> Items {
        self.steer(truth.from);
        self.notes.uses.tested |= truth.from;
        if self.setup.purpose == Purpose::FollowControl {
            self.control |= truth.from;
        }
        let holds = |item: &u32| truth.at(*item) != 0;
        let side = |item| {
            if holds(&item) {
                goal::TRUE
            } else {
                goal::FALSE
            }
        };
        self.aim(at, goal::TRUE | goal::FALSE, [truth, truth], side);
        self.spend(truth, 2);
        if self.is_survey() {
            self.active.clone()
        } else if self.telling_items(&[truth]).all(|item| holds(&item)) {
            Items::default()
        } else if truth.is_same() {
            take(&mut self.active)
        } else {
            let (kept, others): (Vec<u32>, Vec<u32>) = self.active.iter().copied().partition(holds);
            self.active = kept.into();
            others.into()
        }
    }

    fn repeat(&mut self, repeated: &'a Loop, at: usize) -> Flow<()> {
        self.control = Knobs::NONE;
        let (leaving, skipping) = (
            take(&mut self.exits.leaving),
            take(&mut self.exits.skipping),
        );
        if let Some(start) = &repeated.start {
            self.run(start)?;
        }
        let (broken, continued) = (
            take(&mut self.exits.broken),
            take(&mut self.exits.continued),
        );
        let (outer_loops, mut rounds, mut bounds) = (self.loops, 0, Knobs::NONE);
        let mut is_skipped = false;
        let was_in_loop = replace(&mut self.is_in_loop, true);
        while !(self.is_survey() && rounds == 2) {
            if let Some(condition) = &repeated.condition
                && (rounds > 0 || !repeated.tests_last)
            {
                let (from, done) = self.branch(condition)?;
                self.exits.broken = joined(&self.exits.broken, &done);
                bounds |= from;
                self.loops |= from;
            }
            if self.active.is_empty() {
                break;
            }
            rounds += 1;
            self.visit()?;
            if !is_skipped {
                let (work, effects) = (self.work, self.effects);
                self.run(&repeated.body)?;
                let is_costly = self.work - work > COSTLY_ROUND * self.count as u64;
                is_skipped = self.setup.purpose == Purpose::Compare
                    && repeated.condition.is_some()
                    && rounds >= HASTY_ROUNDS
                    && is_costly
                    && repeated.step.is_some()
                    && bounds == Knobs::NONE
                    && self.effects == effects
                    && self.exits.broken.is_empty();
            }
            let continued = take(&mut self.exits.continued);
            self.rejoin(&continued);
            if self.active.is_empty() {
                break;
            } else if let Some(step) = &repeated.step {
                self.value(step)?;
            }
        }
        let spot = self.notes.spot(at, goal::TWICE | goal::THRICE, bounds);
        spot.met |= [0, 0, goal::TWICE, goal::TWICE | goal::THRICE][rounds.min(3)];
        self.notes.uses.bounds |= bounds;
        self.notes.uses.decisive |= bounds;
        // Only a jump ends a loop whose condition stays the same.
        if !bounds.meets(Knobs::ROUND) {
            self.notes.uses.decisive |= self.exits.leaving;
        }
        // A round that ends early may leave out what would bring the end nearer.
        if repeated.step.is_none() {
            self.notes.uses.decisive |= self.exits.skipping;
        }
        self.exits.leaving |= leaving;
        self.exits.skipping = skipping;
        (self.loops, self.is_in_loop) = (outer_loops, was_in_loop);
        self.exits.continued = continued;
        self.active = replace(&mut self.exits.broken, broken);
        Ok(())
    }

    /// Only the labels that stand directly in its body count.
    fn switch(&mut self, value: &'a Expr, body: &'a Stmt) -> Flow<()> {
        let (value, unit) = (self.scalar(value)?, self.subject.unit);
        let mut entries = Vec::new();
        let mut default = None;
        for (index, mut statement) in body.as_statements().iter().enumerate() {
            while let StmtKind::Labelled { label, then } = &statement.kind {
                statement = then;
                if self.text(label.start) == "default" {
                    default = Some(index);
                } else if let Some(case) =
                    unit.integer_of(&unit.tokens[label.start + 1..label.end - 1])
                {
                    let case = Column::same(value.scalar, case);
                    let is_case =
                        self.operate(clc::tree::BinaryOperator::Equal, &value, &case, label.start);
                    let others = self.split(&is_case, label.start);
                    entries.push((index, replace(&mut self.active, others)));
                }
            }
        }
        let unmatched = take(&mut self.active);
        let outer = take(&mut self.exits.broken);
        match default {
            Some(index) => entries.push((index, unmatched)),
            None => self.exits.broken = unmatched,
        }
        for (index, statement) in body.as_statements().iter().enumerate() {
            for (_, items) in entries.iter().filter(|(entry, _)| *entry == index) {
                self.rejoin(items);
            }
            self.run(statement)?;
        }
        let broken = replace(&mut self.exits.broken, outer);
        self.rejoin(&broken);
        Ok(())
    }

    pub(super) fn declare(&mut self, declared: &'a Declared) -> Flow<()> {
        let (id, variable) = (
            declared.variable,
            self.subject.unit.variable(declared.variable),
        );
        if variable.space() == AddressSpace::Local {
            let size = Some(self.subject.layouts.size_of(&variable.ty));
            let memory = Shared::new(None, true).into();
            self.objects
                .entry(id.0)
                .or_insert(Object::Shared { memory, size });
        } else if variable.is_automatic || !self.objects.contains_key(&id.0) {
            // A variable may stand in its own initializer.
            let empty = Private::zeroed(self.subject.layouts.vector(clc::Scalar::ULong, 1), 0);
            self.objects.insert(id.0, Object::Private(empty));
            let private = self.initialized(&variable.ty, variable.at, &declared.values)?;
            self.objects.insert(id.0, Object::Private(private));
        }
        Ok(())
    }
}
