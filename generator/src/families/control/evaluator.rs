//! Runs the code on the host, for all items of a group in step.
//!
//! It refuses code in which only some items reach a barrier, two items race, or a value is unset.
//! Whatever it accepts gives the same results in any order of the items.

use super::code::*;
use crate::grid::Grid;

/// The input has no more elements than this.
const LONGEST_INPUT: u32 = 1 << 14;

/// A bit for each item of a group.
type Items = u128;

pub struct Results {
    pub outputs: Vec<u32>,
    /// How many elements of the input are needed.
    pub input_length: u32,
}

/// It is `None` if the code has undefined behaviour.
pub fn evaluate(code: &Code, grid: &Grid) -> Option<Results> {
    let mut results = Results {
        outputs: vec![0; grid.item_count() as usize],
        input_length: 1,
    };
    for group in 0..grid.group_count() {
        let size = grid.group_size();
        let item = |index| Item::new(index, Grid::ids_at(group, grid.groups), grid, code);
        let mut group = Group {
            code,
            items: (0..size).map(item).collect(),
            everyone: Items::MAX >> (Items::BITS - size),
            tile: vec![Cell::default(); size as usize],
            broken: 0,
            continued: 0,
            results: &mut results,
        };
        group.run_whole()?;
    }
    Some(results)
}

struct Item {
    global_ids: [u32; 3],
    local_ids: [u32; 3],
    group_ids: [u32; 3],
    global_index: u32,
    x: u32,
    y: u32,
    array: [u32; ARRAY_LENGTH as usize],
    counters: Vec<u32>,
}

impl Item {
    fn new(index: u32, group_ids: [u32; 3], grid: &Grid, code: &Code) -> Self {
        let local_ids = Grid::ids_at(index, grid.local);
        let global_ids = [0, 1, 2].map(|d| group_ids[d] * grid.local[d] + local_ids[d]);
        Item {
            global_ids,
            local_ids,
            group_ids,
            global_index: Grid::index_of(global_ids, grid.global()),
            x: 0,
            y: 0,
            array: [1, 2, 3, 4],
            counters: vec![0; code.loop_count],
        }
    }
}

/// One element of the tile, with those who have used it since the last barrier.
#[derive(Clone, Default)]
struct Cell {
    value: Option<u32>,
    writers: Items,
    readers: Items,
}

struct Group<'a> {
    code: &'a Code,
    items: Vec<Item>,
    everyone: Items,
    tile: Vec<Cell>,
    /// Those who have left the innermost loop or switch.
    broken: Items,
    /// Those who wait for the end of the innermost loop's body.
    continued: Items,
    results: &'a mut Results,
}

fn each(mut items: Items) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let item = (items != 0).then(|| items.trailing_zeros() as usize);
        items &= items.wrapping_sub(1);
        item
    })
}

impl Group<'_> {
    fn run_whole(&mut self) -> Option<()> {
        for item in each(self.everyone) {
            self.items[item].x = self.value(&self.code.first_x, item)?;
        }
        for item in each(self.run(&self.code.statements, self.everyone)?) {
            let own = &self.items[item];
            let output = &mut self.results.outputs[own.global_index as usize];
            *output = output.wrapping_add(own.x).wrapping_add(own.y);
        }
        Some(())
    }

    /// Runs statements for the `active` items, and gives those that reach their end.
    fn run(&mut self, statements: &[Statement], mut active: Items) -> Option<Items> {
        for statement in statements {
            if active != 0 {
                active = self.run_one(statement, active)?;
            }
        }
        Some(active)
    }

    fn run_one(&mut self, statement: &Statement, active: Items) -> Option<Items> {
        match statement {
            Statement::Assign {
                target,
                operator,
                value,
            } => {
                for item in each(active) {
                    let mut value = self.value(value, item)?;
                    if let Some(operator) = operator {
                        value = apply(*operator, self.value(target, item)?, value);
                    }
                    self.store(target, item, value)?;
                }
                Some(active)
            }
            Statement::Barrier => {
                for cell in &mut self.tile {
                    (cell.writers, cell.readers) = (0, 0);
                }
                (active == self.everyone).then_some(active)
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                let taking = self.those(active, |group, item| group.holds(condition, item))?;
                Some(self.run(then, taking)? | self.run(otherwise, active & !taking)?)
            }
            Statement::JumpIf(condition, jump) => {
                let taking = self.those(active, |group, item| group.holds(condition, item))?;
                match jump {
                    Jump::Break => self.broken |= taking,
                    Jump::Continue => self.continued |= taking,
                    Jump::Return => {}
                }
                Some(active & !taking)
            }
            Statement::Loop {
                kind,
                number,
                bound,
                body,
            } => self.run_loop(*kind, *number, bound, body, active),
            Statement::Switch(value, arms) => self.run_switch(value, arms, active),
            Statement::Call(body) => {
                // The helper has a copy of `y`, and a `return` only ends the helper.
                let callers = Vec::from_iter(self.items.iter().map(|item| item.y));
                self.run(body, active)?;
                for (item, y) in self.items.iter_mut().zip(callers) {
                    item.y = y;
                }
                Some(active)
            }
        }
    }

    fn run_loop(
        &mut self,
        kind: LoopKind,
        number: usize,
        bound: &Expression,
        body: &[Statement],
        mut active: Items,
    ) -> Option<Items> {
        let outer = (self.broken, self.continued);
        let (mut finished, mut round) = (0, 0);
        self.broken = 0;
        while active != 0 {
            if kind != LoopKind::DoWhile || round > 0 {
                let goes_on = |group: &mut Self, item| Some(round < group.value(bound, item)?);
                let staying = self.those(active, goes_on)?;
                finished |= active & !staying;
                active = staying;
            }
            for item in each(active) {
                self.items[item].counters[number] = round + u32::from(kind == LoopKind::While);
            }
            self.continued = 0;
            active = self.run(body, active)? | self.continued;
            round += 1;
        }
        finished |= self.broken;
        (self.broken, self.continued) = outer;
        Some(finished)
    }

    fn run_switch(&mut self, value: &Expression, arms: &[Arm], active: Items) -> Option<Items> {
        let mut entering = vec![0; arms.len()];
        for item in each(active) {
            entering[(self.value(value, item)? as usize).min(arms.len() - 1)] |= 1 << item;
        }
        let outer = std::mem::take(&mut self.broken);
        let mut falling = 0;
        for (arm, entering) in arms.iter().zip(entering) {
            falling = self.run(&arm.body, falling | entering)?;
            if !arm.falls_through {
                self.broken |= std::mem::take(&mut falling);
            }
        }
        Some(falling | std::mem::replace(&mut self.broken, outer))
    }

    fn those(
        &mut self,
        active: Items,
        is_meant: impl Fn(&mut Self, usize) -> Option<bool>,
    ) -> Option<Items> {
        each(active).try_fold(0, |all, item| {
            Some(all | Items::from(is_meant(self, item)?) << item)
        })
    }

    fn holds(&mut self, condition: &Condition, item: usize) -> Option<bool> {
        Some(match condition {
            Condition::Compare(relation, [left, right]) => {
                let order = self.value(left, item)?.cmp(&self.value(right, item)?);
                match relation {
                    Relation::Less => order.is_lt(),
                    Relation::Greater => order.is_gt(),
                    Relation::Equal => order.is_eq(),
                    Relation::Unequal => order.is_ne(),
                }
            }
            Condition::Both(two) => self.holds(&two[0], item)? && self.holds(&two[1], item)?,
            Condition::Either(two) => self.holds(&two[0], item)? || self.holds(&two[1], item)?,
        })
    }

    fn value(&mut self, expression: &Expression, item: usize) -> Option<u32> {
        let own = &self.items[item];
        Some(match expression {
            Expression::Literal(value) => *value,
            Expression::Variable(Variable::X) => own.x,
            Expression::Variable(Variable::Y) => own.y,
            Expression::Variable(Variable::GlobalIndex) => own.global_index,
            Expression::Variable(Variable::LocalIndex) => item as u32,
            Expression::Variable(Variable::Count) => self.code.count,
            Expression::Variable(Variable::Limit) => self.code.limit,
            Expression::Variable(Variable::Counter(number)) => own.counters[*number],
            Expression::Id {
                kind, dimension, ..
            } => match kind {
                IdKind::Global => own.global_ids[*dimension],
                IdKind::Local => own.local_ids[*dimension],
                IdKind::Group => own.group_ids[*dimension],
            },
            Expression::Element(memory, index) => {
                let index = self.value(index, item)?;
                self.load(*memory, index, item)?
            }
            Expression::Binary(operator, two) => {
                let left = self.value(&two[0], item)?;
                apply(*operator, left, self.value(&two[1], item)?)
            }
            Expression::Complement(inner) => !self.value(inner, item)?,
            Expression::Narrowed(inner) => self.value(inner, item)? & 0xff,
            Expression::Select(condition, two) => {
                let chosen = usize::from(!self.holds(condition, item)?);
                self.value(&two[chosen], item)?
            }
        })
    }

    fn load(&mut self, memory: Memory, index: u32, item: usize) -> Option<u32> {
        match memory {
            Memory::Input if index >= LONGEST_INPUT => None,
            Memory::Input => {
                self.results.input_length = self.results.input_length.max(index + 1);
                Some(input_at(index))
            }
            Memory::Output => self.results.outputs.get(index as usize).copied(),
            Memory::Array => self.items[item].array.get(index as usize).copied(),
            Memory::Tile => {
                let cell = self.tile.get_mut(index as usize)?;
                cell.readers |= 1 << item;
                cell.value.filter(|_| cell.writers & !(1 << item) == 0)
            }
        }
    }

    fn store(&mut self, target: &Expression, item: usize, value: u32) -> Option<()> {
        match target {
            Expression::Variable(Variable::X) => self.items[item].x = value,
            Expression::Variable(Variable::Y) => self.items[item].y = value,
            Expression::Element(memory, index) => {
                let index = self.value(index, item)? as usize;
                match memory {
                    Memory::Input => return None,
                    Memory::Output => *self.results.outputs.get_mut(index)? = value,
                    Memory::Array => *self.items[item].array.get_mut(index)? = value,
                    Memory::Tile => {
                        let cell = self.tile.get_mut(index)?;
                        (cell.value, cell.writers) = (Some(value), cell.writers | 1 << item);
                        return (cell.writers | cell.readers == 1 << item).then_some(());
                    }
                }
            }
            _ => return None,
        }
        Some(())
    }
}

fn apply(operator: Operator, left: u32, right: u32) -> u32 {
    match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Subtract => left.wrapping_sub(right),
        Operator::Multiply => left.wrapping_mul(right),
        Operator::Xor => left ^ right,
        Operator::And => left & right,
        Operator::Or => left | right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::ShiftLeft => left << right,
        Operator::ShiftRight => left >> right,
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
    }
}
