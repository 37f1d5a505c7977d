//! An exercise in which items apply one atomic operation to a few cells, in any order.

use super::operands::{self, PERIOD, Types};
use super::slots::{Slots, offset};
use super::spelling::Operation::{self, *};
use super::spelling::{Call, Spelling};
use crate::choices::Choices;
use crate::exercise::{Exercise, listed};
use crate::families::calls::{literal, numbers::wrapped};
use clc::Scalar;

const OPERATIONS: [Operation; 12] = [
    Add, Sub, Inc, Dec, Min, Max, And, Or, Xor, Xchg, Cmpxchg, AddInLoop,
];

const TYPES: Types = Types {
    has_narrow: false,
    has_floats: false,
};

/// The remainders of powers of two by this prime repeat only after thousands.
const HASH_PRIME: u32 = 8179;

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Literal,
    Parameter,
    /// Each slot has its own.
    Varying,
}

struct Atomics {
    operation: Operation,
    scalar: Scalar,
    spelling: Spelling,
    slots: Slots,
    group_size: u32,
    is_local: bool,
    /// How many cells the items of a group use.
    cells: u32,
    /// So many slots in a row use the same cell.
    run: u32,
    /// There is one set of cells for each group, or one for all.
    sets: u32,
    operand: Operand,
    /// They repeat.
    operands: Vec<i128>,
    /// What each cell holds at first.
    initial: Vec<i128>,
    keeps_old: bool,
}

pub fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let grid = exercise.grid;
    let operation = choices.pick("operation", &OPERATIONS);
    let scalar = TYPES.draw(choices, exercise);
    let spelling = Spelling::draw(choices, exercise, scalar);
    let slots = Slots::draw(choices, exercise, true)?;
    let is_local = choices.chance("local", 35);
    let is_shared = !is_local && spelling.spans_groups();
    let sets = if is_shared { 1 } else { grid.group_count() };
    let cells = choices.weighted("cells", &[(5, 1), (2, 2), (1, 3), (1, 5)]);
    let cells = cells.min(grid.group_size());
    let operands = [
        (1, Operand::Literal),
        (1, Operand::Parameter),
        (3, Operand::Varying),
    ];
    let operand = match operation {
        Inc | Dec => Operand::Literal,
        _ => choices.weighted("operand", &operands),
    };
    // No signed sum overflows, since only the functions of C11 say what that gives.
    let is_sum = matches!(operation, Add | Sub | Inc | Dec);
    let values = operands::values(choices, scalar, if is_sum { slots.count() + 1 } else { 1 });
    // The cells start from other values than the first operands, and `and` from many bits.
    let initial = (0..sets * cells).map(|cell| values[((11 + cell) % PERIOD) as usize]);
    let initial =
        initial.map(|value| wrapped(scalar, if operation == And { !value } else { value }));
    let atomics = Atomics {
        operation,
        scalar,
        spelling,
        slots,
        group_size: grid.group_size(),
        is_local,
        cells,
        run: choices.pick("run", &[1, 3, 8]),
        sets,
        operand,
        operands: operands_of(operation, scalar, operand, &values),
        initial: initial.collect(),
        keeps_old: choices.chance("old", 70)
            || (matches!(operation, Xchg | Cmpxchg) && operand == Operand::Varying),
    };
    exercise.contains_if(operation != Add, &operation.to_string());
    exercise.contains_if(is_local, "local");
    exercise.contains_if(cells > 1, "addresses");
    exercise.contains_if(operand == Operand::Varying, "operands");
    exercise.contains_if(atomics.keeps_old, "old");
    atomics.write(exercise);
    Some(())
}

/// `and` and `or` change one bit at a time, or else a few calls would hide all others.
fn operands_of(operation: Operation, scalar: Scalar, operand: Operand, all: &[i128]) -> Vec<i128> {
    let bit = |value: &i128| 1 << value.rem_euclid(8 * scalar.size() as i128);
    let operand_of = |value| match operation {
        Inc | Dec => 1,
        And => wrapped(scalar, !bit(value)),
        Or => wrapped(scalar, bit(value)),
        _ => *value,
    };
    let count = if operand == Operand::Varying {
        all.len()
    } else {
        1
    };
    all[..count].iter().map(operand_of).collect()
}

impl Atomics {
    fn write(&self, exercise: &mut Exercise) {
        let (ty, count) = (self.scalar.name(), self.slots.count());
        let cell_type = self.spelling.cell_type(self.scalar);
        let declared = if self.is_local { ty } else { &cell_type };
        let cells = exercise.parameter("cells", &format!("global {declared} *"), 8);
        let buffer = format!("buffer {ty}[{}]", self.initial.len());
        exercise.give(&cells, &format!("{buffer} {}", listed(&self.initial)));

        let (last, old_values) = self.in_one_order();
        let is_varying = self.operand == Operand::Varying;
        match self.operation {
            Xchg | Cmpxchg if is_varying => exercise.expect(&cells, &buffer),
            _ => exercise.expect(&cells, &format!("{buffer} {}", listed(&last))),
        }
        let data = operands::data(&self.operands, count);
        let operand = match self.operand {
            Operand::Literal => self.literal(self.operands[0]),
            Operand::Parameter => {
                exercise.value("x", ty, self.scalar.size(), &self.operands[0].to_string())
            }
            Operand::Varying => exercise.input("x", ty, count, &data) + "[i]",
        };
        // With one operand for all, every order gives the same old values.
        let expected = match is_varying {
            true => String::new(),
            false => format!("{} unordered", listed(&old_values)),
        };
        let old = (self.keeps_old)
            .then(|| exercise.output("old", ty, count, Some("repeat 0"), Some(&expected)));
        if let Some(old) = old.as_ref().filter(|_| is_varying) {
            self.check_chains(exercise, &cells, old, &operand);
        }

        let (tile, item) = (exercise.name("tile"), exercise.grid.local_index());
        let set = offset(self.slots.group().filter(|_| self.sets > 1), self.cells);
        let pointer = match self.is_local {
            true => format!("&{tile}[{}]", self.cell_in_set()),
            false => format!("&{cells}[{set}{}]", self.cell_in_set()).replace(" + 0]", "]"),
        };
        let call = self.spelling.statements(&Call {
            operation: self.operation,
            scalar: self.scalar,
            pointer: &pointer,
            operand: &operand,
            awaited: &self.literal(self.initial[0]),
            result: old.map(|old| old + "[i]").as_deref(),
        });
        if !self.is_local {
            return self.slots.write(exercise, Vec::new(), call);
        }
        let (own, home) = (format!("{tile}[k]"), format!("{cells}[{set}k]"));
        let (start, end) = (
            self.spelling.initialise(&own, &home),
            self.spelling.load(&own),
        );
        let declaration = format!("local {cell_type} {tile}[{}];", self.cells);
        exercise.outermost.push(declaration);
        exercise.line(format!("uint k = {item};"));
        exercise.line(format!("if (k < {}) {start}", self.cells));
        exercise.line("barrier(CLK_LOCAL_MEM_FENCE);");
        self.slots.write(exercise, Vec::new(), call);
        exercise.line("barrier(CLK_LOCAL_MEM_FENCE);");
        exercise.line(format!("if (k < {}) {home} = {end};", self.cells));
    }

    /// The last value of each cell and the old value of each slot, if the slots take turns.
    fn in_one_order(&self) -> (Vec<i128>, Vec<i128>) {
        let (mut cells, mut old) = (self.initial.clone(), vec![0; self.slots.count() as usize]);
        for slot in self.slots.active() {
            let set = slot / self.group_size % self.sets;
            let cell = &mut cells[(set * self.cells + slot / self.run % self.cells) as usize];
            let operand = self.operands[slot as usize % self.operands.len()];
            old[slot as usize] = *cell;
            *cell = (self.operation).apply(self.scalar, *cell, operand, self.initial[0]);
        }
        (cells, old)
    }

    /// Which cell of its set the slot `i` uses, in a formula or in code.
    fn cell_in_set(&self) -> String {
        match (self.cells, self.run) {
            (1, _) => "0".into(),
            (cells, 1) => format!("i % {cells}"),
            (cells, run) => format!("i / {run} % {cells}"),
        }
    }

    /// In any order, each call finds what another one has left, or the cell's first value. So the
    /// values that are found, with the last one, are those that are left, with the first one. The
    /// check compares the sums of their hashes.
    fn check_chains(&self, exercise: &mut Exercise, cells: &str, old: &str, operand: &str) {
        let found = exercise.define("found", &format!("final({old})[i]"));
        let left = (self.operation).formula(self.scalar, &found, operand, self.initial[0]);
        let left = exercise.define("left", &left);
        let set = format!("i / {} % {}", self.group_size, self.sets);
        let set = offset((self.sets > 1).then_some(set), self.cells);
        let mut uses_cell = format!("{set}{} == c", self.cell_in_set());
        if let Some(condition) = self.slots.condition("i") {
            uses_cell += &format!(" && {condition}");
        }
        let hash = |value: &str| format!("pow({value} % {HASH_PRIME}, 3)");
        let change = |from: &str, to: &str| format!("{} - {}", hash(to), hash(from));
        exercise.check(&format!(
            "all_of(c, 0, {}, sum(i, 0, {}, {uses_cell} ? {} : 0) == {})",
            self.initial.len(),
            self.slots.count(),
            change(&found, &left),
            change(&format!("{cells}[c]"), &format!("final({cells})[c]")),
        ));
    }

    fn literal(&self, value: i128) -> String {
        literal(self.scalar, self.scalar.bits_of_integer(value))
    }
}
