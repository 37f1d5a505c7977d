//! Draws statements. Most of what it draws is well defined, and the evaluator refuses the rest.

use super::code::*;
use super::expressions::Agreement;
use super::{Drawer, Scope, Subject};
use crate::choices::Choices;

/// Statements nest no deeper than this.
const DEEPEST: u32 = 3;

#[derive(Clone, Copy)]
enum Kind {
    Assign,
    Barrier,
    /// An item writes to the tile, waits, and reads what another has written.
    Exchange,
    Read,
    If,
    Jump,
    Loop,
    Switch,
    Call,
}

impl Drawer<'_> {
    pub fn statements(&mut self, choices: &mut Choices) -> Vec<Statement> {
        let usual = if self.scope.depth == 0 { 2..=6 } else { 1..=3 };
        let lists = choices.list("statement", 0, usual, |choices| self.statement(choices));
        lists.into_iter().flatten().collect()
    }

    fn statement(&mut self, choices: &mut Choices) -> Vec<Statement> {
        let is_flow = self.subject == Subject::Flow;
        let may_wait = u32::from(!is_flow && !self.scope.is_divergent);
        let may_nest = u32::from(self.scope.depth < DEEPEST);
        let kinds = [
            (4, Kind::Assign),
            (5 * may_wait, Kind::Barrier),
            (5 * may_wait, Kind::Exchange),
            (may_wait * u32::from(self.has_tile), Kind::Read),
            (5 * may_nest, Kind::If),
            (4, Kind::Jump),
            (5 * may_nest, Kind::Loop),
            (2 * may_nest * u32::from(is_flow), Kind::Switch),
            (
                2 * may_nest * u32::from(!self.scope.is_in_helper),
                Kind::Call,
            ),
        ];
        let kind = match self.subject {
            // An exercise without barriers would be a waste here, so none turns them off.
            Subject::Barriers if may_wait > 0 && choices.chance("waits", 20) => Kind::Barrier,
            _ => choices.kind("kind", &kinds),
        };
        let statement = match kind {
            Kind::Assign => self.assignment(choices),
            Kind::Barrier => self.barrier(),
            Kind::Exchange => return self.exchange(choices),
            Kind::Read => self.read(choices),
            Kind::If => self.branch(choices),
            Kind::Jump => self.jump(choices),
            Kind::Loop => self.repetition(choices),
            Kind::Switch => self.switch(choices),
            Kind::Call => self.call(choices),
        };
        vec![statement]
    }

    fn assignment(&mut self, choices: &mut Choices) -> Statement {
        let (is_flow, depth) = match self.subject {
            Subject::Flow => (1, 3),
            Subject::Barriers => (0, 1),
        };
        let target = match choices.kind("target", &[(5, 0), (2, 1), (2, 2), (1 + 2 * is_flow, 3)]) {
            0 => Expression::Variable(Variable::X),
            1 => Expression::own_output(),
            2 => Expression::Variable(Variable::Y),
            _ => self.array_element(choices, 1),
        };
        let operators = [
            (5, Some(Operator::Add)),
            (2, Some(Operator::Xor)),
            (1, None),
        ];
        Statement::Assign {
            target,
            operator: choices.weighted("assignment", &operators),
            value: self.expression(choices, depth),
        }
    }

    fn barrier(&mut self) -> Statement {
        self.barrier_count += 1;
        self.exercise.contains("barrier");
        let is_in_loop = self.scope.is_repeated;
        self.exercise.contains_if(is_in_loop, "barrier-in-loop");
        Statement::Barrier
    }

    fn exchange(&mut self, choices: &mut Choices) -> Vec<Statement> {
        self.has_tile = true;
        let own = Expression::Variable(Variable::LocalIndex);
        let write = Statement::Assign {
            target: Expression::Element(Memory::Tile, own.into()),
            operator: None,
            value: Expression::Variable(Variable::X),
        };
        let mut statements = vec![write, self.barrier(), self.read(choices)];
        if choices.chance("second barrier", 85) {
            statements.push(self.barrier());
        }
        statements
    }

    fn read(&mut self, choices: &mut Choices) -> Statement {
        Statement::Assign {
            target: Expression::Variable(Variable::X),
            operator: Some(Operator::Add),
            value: self.tile_element(choices),
        }
    }

    /// `divergent` is the weight of a true divergence among barriers.
    fn agreement(&mut self, choices: &mut Choices, divergent: u32) -> Agreement {
        let [seeming, divergent] = match self.subject {
            Subject::Barriers => [4, divergent],
            Subject::Flow => [1, 16],
        };
        let options = [
            (4, Agreement::Uniform),
            (seeming, Agreement::Seeming),
            (divergent, Agreement::Divergent),
        ];
        let agreement = match self.subject {
            Subject::Barriers => choices.kind("agreement", &options),
            Subject::Flow => choices.weighted("agreement", &options),
        };
        let looks_divergent = agreement != Agreement::Uniform;
        self.exercise.contains_if(looks_divergent, "divergence");
        agreement
    }

    fn branch(&mut self, choices: &mut Choices) -> Statement {
        self.exercise.contains("branch");
        let agreement = self.agreement(choices, 3);
        let condition = self.condition(choices, agreement);
        let scope = self.scope.within(agreement);
        let then = self.nested(choices, scope.clone());
        let otherwise = match choices.chance("else", 35) {
            true => self.nested(choices, scope),
            false => Vec::new(),
        };
        Statement::If {
            condition,
            then,
            otherwise,
        }
    }

    fn jump(&mut self, choices: &mut Choices) -> Statement {
        let mut jumps = Vec::new();
        // The exercises of `flow` share a kernel, so none may end it.
        if self.subject == Subject::Barriers || self.scope.is_in_helper {
            jumps.push(Jump::Return);
        }
        if !self.scope.loops.is_empty() {
            jumps.extend([Jump::Break, Jump::Continue]);
        }
        if jumps.is_empty() {
            return self.assignment(choices);
        }
        self.exercise.contains("branch");
        self.exercise.contains("jump");
        let agreement = self.agreement(choices, 1);
        let condition = self.condition(choices, agreement);
        Statement::JumpIf(condition, choices.pick("jump", &jumps))
    }

    fn repetition(&mut self, choices: &mut Choices) -> Statement {
        self.exercise.contains("loop");
        let kinds = [
            (4, LoopKind::For),
            (1, LoopKind::While),
            (1, LoopKind::DoWhile),
        ];
        let agreement = self.agreement(choices, 2);
        let bound = self.bound(choices, agreement);
        let (number, mut scope) = (self.loop_count, self.scope.within(agreement));
        self.loop_count += 1;
        scope.loops.push(number);
        scope.is_repeated = true;
        Statement::Loop {
            kind: choices.weighted("loop", &kinds),
            number,
            bound,
            body: self.nested(choices, scope),
        }
    }

    fn switch(&mut self, choices: &mut Choices) -> Statement {
        for ingredient in ["branch", "divergence", "switch"] {
            self.exercise.contains(ingredient);
        }
        let value = self.expression(choices, 1).with(Operator::Remainder, 4);
        let scope = self.scope.within(Agreement::Divergent);
        let arms = choices.list("arm", 1, 2..=4, |choices| Arm {
            body: self.nested(choices, scope.clone()),
            falls_through: choices.chance("falls through", 35),
        });
        Statement::Switch(value, arms)
    }

    fn call(&mut self, choices: &mut Choices) -> Statement {
        self.exercise.contains("helper");
        let scope = Scope {
            loops: Vec::new(),
            is_in_helper: true,
            ..self.scope.within(Agreement::Uniform)
        };
        Statement::Call(self.nested(choices, scope))
    }

    fn nested(&mut self, choices: &mut Choices, scope: Scope) -> Vec<Statement> {
        let outer = std::mem::replace(&mut self.scope, scope);
        let statements = self.statements(choices);
        self.scope = outer;
        statements
    }
}

impl Scope {
    /// That of a block which the items enter with this agreement.
    fn within(&self, agreement: Agreement) -> Scope {
        Scope {
            depth: self.depth + 1,
            is_divergent: self.is_divergent || agreement == Agreement::Divergent,
            ..self.clone()
        }
    }
}
