//! Draws expressions and conditions.

use super::code::{Expression::Literal, Operator::*, *};
use super::{Drawer, Subject};
use crate::choices::Choices;

/// The argument `limit` is this, which no index reaches.
pub const LIMIT: u32 = 100_000;

const IDS: [(u32, IdKind); 3] = [(3, IdKind::Global), (3, IdKind::Local), (1, IdKind::Group)];

/// How the items of a group take a condition.
#[derive(Clone, Copy, PartialEq)]
pub enum Agreement {
    /// All alike, as a compiler can see.
    Uniform,
    /// All alike, although it depends on their ids.
    Seeming,
    Divergent,
}

#[derive(Clone, Copy)]
enum Form {
    Leaf,
    Operation,
    WithLiteral,
    /// A multiple of an id, which a vectoriser follows as a stride.
    Stride,
    Load,
    ArrayElement,
    Narrowed,
    Select,
}

#[derive(Clone, Copy)]
enum Leaf {
    Literal,
    Variable(Variable),
    Counter,
    Id(IdKind),
}

fn variable(variable: Variable) -> Expression {
    Expression::Variable(variable)
}

impl Drawer<'_> {
    /// `depth` is how far it may nest.
    pub fn expression(&mut self, choices: &mut Choices, depth: u32) -> Expression {
        choices.part("expression", |choices| {
            let rare = u32::from(self.subject == Subject::Flow);
            let forms = [
                (3, Form::Leaf),
                (5, Form::Operation),
                (4, Form::WithLiteral),
                (5 * rare, Form::Stride),
                (2, Form::Load),
                (1 + rare, Form::ArrayElement),
                (rare, Form::Narrowed),
                (rare, Form::Select),
            ];
            let form = match depth {
                0 => Form::Leaf,
                _ => choices.kind("form", &forms),
            };
            self.of_form(form, choices, depth.saturating_sub(1))
        })
    }

    fn of_form(&mut self, form: Form, choices: &mut Choices, depth: u32) -> Expression {
        match form {
            Form::Leaf => self.leaf(choices),
            Form::Operation => {
                let common = [Add, Subtract, Multiply].map(|operator| (3, operator));
                let rare = [Xor, And, Or, Min, Max].map(|operator| (1, operator));
                let operator = choices.kind("operator", &[&common[..], &rare].concat());
                let left = self.expression(choices, depth);
                Expression::binary(operator, left, self.expression(choices, depth))
            }
            Form::WithLiteral => {
                let operators = [Multiply, Add, Divide, Remainder, ShiftLeft, ShiftRight];
                let operator = choices.kind("operator with literal", &operators.map(|o| (1, o)));
                self.note_in_flow(matches!(operator, Divide | Remainder), "division");
                let literal = choices.any_in("literal", 2..=13);
                self.expression(choices, depth).with(operator, literal)
            }
            Form::Stride => self.stride(choices, depth + 1),
            Form::Load => {
                self.note_in_flow(true, "load");
                let is_wide = choices.chance("wide", 50);
                let index = self.index(choices, is_wide, depth.min(2));
                Expression::Element(Memory::Input, index.into())
            }
            Form::ArrayElement => self.array_element(choices, depth),
            Form::Narrowed => {
                self.exercise.contains("narrowing");
                Expression::Narrowed(self.expression(choices, depth).into())
            }
            Form::Select => {
                self.exercise.contains("branch");
                let condition = self.condition(choices, Agreement::Divergent);
                let two = [(); 2].map(|()| self.expression(choices, depth));
                Expression::Select(condition.into(), two.into())
            }
        }
    }

    /// Sums and differences of ids and their multiples, which may wrap.
    fn stride(&mut self, choices: &mut Choices, depth: u32) -> Expression {
        choices.part("stride", |choices| {
            match choices.amount("stride form", 0..=if depth == 0 { 0 } else { 4 }) {
                0 => {
                    let kind = choices.kind("id", &IDS);
                    self.id(choices, kind, false)
                }
                1 => {
                    let operator = choices.pick("operator", &[Multiply, Add, Subtract, ShiftLeft]);
                    let literal = choices.any_in("literal", 1..=13);
                    self.stride(choices, depth - 1).with(operator, literal)
                }
                2 => Expression::Complement(self.stride(choices, depth - 1).into()),
                _ => {
                    let operator = choices.pick("operator", &[Add, Subtract]);
                    let left = self.stride(choices, depth - 1);
                    Expression::binary(operator, left, self.stride(choices, depth - 1))
                }
            }
        })
    }

    pub fn array_element(&mut self, choices: &mut Choices, depth: u32) -> Expression {
        self.exercise.contains("array");
        let index = self.expression(choices, depth);
        Expression::Element(Memory::Array, index.with(Remainder, ARRAY_LENGTH).into())
    }

    /// An element of the tile that is mostly another item's.
    pub fn tile_element(&mut self, choices: &mut Choices) -> Expression {
        self.exercise.contains("exchange");
        let (own, size) = (variable(Variable::LocalIndex), self.grid.group_size());
        let index = match choices.amount("neighbour", 0..=3) {
            0 => Literal(0),
            1 => Expression::binary(Subtract, Literal(size - 1), own),
            2 => own.with(Add, 1).with(Remainder, size),
            _ => Expression::binary(Add, own, self.uniform(choices)).with(Remainder, size),
        };
        Expression::Element(Memory::Tile, index.into())
    }

    /// What `x` starts with. It reads no variable that has no value yet.
    pub fn first_value(&mut self, choices: &mut Choices) -> Expression {
        let index = variable(Variable::GlobalIndex);
        match choices.weighted("first value", &[(1, 0), (2, 1), (2, 2)]) {
            0 => Literal(1),
            1 => {
                self.note_in_flow(true, "global-id");
                index
            }
            _ => Expression::Element(Memory::Input, index.into()),
        }
    }

    fn leaf(&mut self, choices: &mut Choices) -> Expression {
        let of_flow = 2 * u32::from(self.subject == Subject::Flow);
        let leaves = [
            (2, Leaf::Literal),
            (3, Leaf::Variable(Variable::X)),
            (2, Leaf::Variable(Variable::LocalIndex)),
            (1, Leaf::Variable(Variable::Count)),
            (2, Leaf::Counter),
            (1, Leaf::Variable(Variable::Y)),
            (of_flow, Leaf::Id(IdKind::Global)),
            (of_flow, Leaf::Id(IdKind::Local)),
            (1, Leaf::Id(IdKind::Group)),
        ];
        match choices.kind("leaf", &leaves) {
            Leaf::Literal => Literal(choices.any_in("literal", 1..=40)),
            Leaf::Variable(own) => {
                self.note_in_flow(own == Variable::LocalIndex, "local-id");
                variable(own)
            }
            Leaf::Counter => self.counter(choices),
            Leaf::Id(kind) => self.id(choices, kind, false),
        }
    }

    fn id(&mut self, choices: &mut Choices, kind: IdKind, is_wide: bool) -> Expression {
        self.note_in_flow(kind == IdKind::Global, "global-id");
        self.note_in_flow(kind == IdKind::Local, "local-id");
        let dimension = choices.amount("dimension", 0..=self.grid.dimensions as u32 - 1);
        Expression::Id {
            kind,
            dimension: dimension as usize,
            is_wide,
        }
    }

    /// That of a loop around it, or else the small argument.
    fn counter(&mut self, choices: &mut Choices) -> Expression {
        let counters = self
            .scope
            .loops
            .iter()
            .rev()
            .copied()
            .map(Variable::Counter);
        let all = Vec::from_iter(counters.chain([Variable::Count]));
        variable(choices.pick("counter", &all))
    }

    /// A small value that all items of a group have, unless they are in different rounds.
    fn uniform(&mut self, choices: &mut Choices) -> Expression {
        match choices.weighted("uniform", &[(2, 0), (3, 1), (2, 2)]) {
            0 => variable(Variable::Count),
            1 => self.counter(choices),
            _ => self.id(choices, IdKind::Group, false),
        }
    }

    /// Arithmetic on ids that stays small, and so is the same in any type.
    fn index(&mut self, choices: &mut Choices, is_wide: bool, depth: u32) -> Expression {
        choices.part("index", |choices| {
            let step = |choices: &mut Choices| choices.any_in("literal", 2..=7);
            match choices.amount("index form", 0..=if depth == 0 { 1 } else { 5 }) {
                0 => {
                    let kind = choices.kind("id", &IDS);
                    self.id(choices, kind, is_wide)
                }
                1 => self.counter(choices),
                2 | 3 => {
                    let left = self.index(choices, is_wide, depth - 1);
                    Expression::binary(Add, left, self.index(choices, is_wide, depth - 1))
                }
                4 => {
                    let operators = [Multiply, Add, Xor, And, Divide, Remainder];
                    let operator = choices.pick("index operator", &operators);
                    self.note_in_flow(matches!(operator, Divide | Remainder), "division");
                    (self.index(choices, is_wide, depth - 1)).with(operator, step(choices))
                }
                // It wraps between two neighbours, where a vectoriser may take it to be linear.
                _ => {
                    self.exercise.contains("narrowing");
                    let near_end = (self.index(choices, is_wide, depth - 1)).with(Add, 250);
                    Expression::Narrowed(near_end.into())
                }
            }
        })
    }

    /// The number of a loop's rounds, which is at most 4.
    pub fn bound(&mut self, choices: &mut Choices, agreement: Agreement) -> Expression {
        match agreement {
            Agreement::Uniform if choices.chance("fixed bound", 35) => {
                Literal(choices.any_in("rounds", 2..=3))
            }
            Agreement::Uniform => variable(Variable::Count),
            Agreement::Seeming => {
                let nothing = variable(Variable::LocalIndex).with(Divide, self.grid.group_size());
                Expression::binary(Add, variable(Variable::Count), nothing)
            }
            Agreement::Divergent => self.expression(choices, 1).with(Remainder, 5),
        }
    }

    pub fn condition(&mut self, choices: &mut Choices, agreement: Agreement) -> Condition {
        choices.part("condition", |choices| {
            let joined =
                choices.weighted("joined", &[(10, None), (1, Some(true)), (1, Some(false))]);
            let Some(is_both) = joined else {
                return self.comparison(choices, agreement);
            };
            let two = Box::new([(); 2].map(|()| {
                choices.part("condition", |choices| self.comparison(choices, agreement))
            }));
            match is_both {
                true => Condition::Both(two),
                false => Condition::Either(two),
            }
        })
    }

    fn comparison(&mut self, choices: &mut Choices, agreement: Agreement) -> Condition {
        use Relation::*;
        let relation = choices.pick("relation", &[Greater, Less, Equal, Unequal]);
        let small = |choices: &mut Choices| Literal(choices.amount("threshold", 0..=2));
        let local = variable(Variable::LocalIndex);
        let operands = match agreement {
            Agreement::Uniform => [self.uniform(choices), small(choices)],
            Agreement::Seeming => {
                let own = variable(Variable::GlobalIndex);
                let loaded = Expression::Element(Memory::Input, own.into());
                let operand = choices.pick("operand", &[local, loaded]);
                [operand, variable(Variable::Limit)]
            }
            Agreement::Divergent if choices.chance("of data", 60) => {
                [self.expression(choices, 1).with(Remainder, 3), Literal(1)]
            }
            Agreement::Divergent => {
                self.note_in_flow(true, "local-id");
                let most = self.grid.group_size();
                [local, Literal(choices.any_in("item", 1..=most))]
            }
        };
        Condition::Compare(relation, operands)
    }

    /// With barriers such a thing only helps a bug to show, and would tell too many causes apart.
    fn note_in_flow(&mut self, is_present: bool, ingredient: &str) {
        let is_present = is_present && self.subject == Subject::Flow;
        self.exercise.contains_if(is_present, ingredient);
    }
}
