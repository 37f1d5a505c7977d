//! What `integers`, `conversions` and `math` share: one operation that is tried on many samples.
//!
//! A family says what the operation takes and gives, how to draw a row of arguments, and what
//! OpenCL allows for one. The rows are then spread over the items and the components.

mod allowed;
pub mod numbers;
mod operands;
mod results;

pub use allowed::{Allowed, Strictness};
pub use operands::{Mixing, Operand, Shape, literal};

use crate::choices::{Choices, Label};
use crate::exercise::Exercise;
use crate::grid::Grid;
use clc::Scalar;
use kernlit_builtins::Bound;
use operands::Source;

/// The rows are the leaves of a tree with these levels. A list would be shrunk before anything
/// else, and its last row may fail only for the type that it was drawn for. This way the types are
/// made simpler while all rows are there, so one bug ends with the same ingredients each time.
const LEVELS: [Label; 7] = ["64", "32", "16", "8", "4", "2", "row"];

/// How many rows an exercise has.
#[derive(Clone, Copy)]
pub enum Rows {
    Few = 32,
    /// For an operation that takes long to compile.
    Many = 128,
}

impl Rows {
    /// There is an item for each row. Groups of one run a kernel's scalar form, and large groups
    /// run its vectorised form.
    pub fn draw_grid(self, choices: &mut Choices) -> Grid {
        let count = self as u32;
        let sizes = [
            (0, (1, 1)),
            (0, (1, 2)),
            (1, (1, count)),
            (0, (4, 1)),
            (0, (16, 1)),
            (2, (35, count / 32)),
        ];
        let (local, groups) = choices.weighted("items", &sizes);
        Grid::line(local, groups)
    }

    fn levels(self) -> &'static [Label] {
        &LEVELS[LEVELS.len() - (self as u32).ilog2() as usize..]
    }
}

/// `scalar_weight` is that of a scalar, where all vectors together have 8.
pub fn draw_width(choices: &mut Choices, scalar_weight: u32) -> usize {
    let vectors = [(scalar_weight, 1), (2, 2), (2, 3), (2, 4), (1, 8), (1, 16)];
    choices.weighted("width", &vectors)
}

/// Needs what the type takes, and names it among the ingredients unless it has 32 bits.
pub fn use_type(exercise: &mut Exercise, scalar: Scalar) {
    exercise.computes_in(scalar);
    match scalar.size() {
        4 => {}
        _ if scalar.is_float() => exercise.contains(scalar.name()),
        8 => exercise.contains("long"),
        _ => exercise.contains("narrow"),
    }
}

/// What one row of arguments must give.
pub struct Answer {
    /// The components of each result in turn.
    pub allowed: Vec<Allowed>,
    pub ingredients: Vec<&'static str>,
}

impl Answer {
    pub fn bits(bits: u64) -> Self {
        Answer {
            allowed: vec![Allowed::Bits(bits)],
            ingredients: Vec::new(),
        }
    }
}

struct Sample {
    /// The bits of each operand's components in turn.
    row: Vec<u64>,
    answer: Answer,
}

/// An operation, without its code.
pub struct Call {
    pub operands: Vec<Operand>,
    pub results: Vec<Shape>,
    /// How many rows one item takes. That is the width, or 1 if a row holds whole vectors.
    pub lanes: usize,
    pub rows: Rows,
    /// That of the floating results.
    pub bound: Bound,
    /// Whether floating results must have the same bits.
    pub is_exact: bool,
}

/// How the kernel's code reads each operand, and where it stores each result.
pub struct Spelling {
    pub operands: Vec<String>,
    pub results: Vec<String>,
    /// Whether all operands are literals, so that the compiler can work out the result.
    pub is_folded: bool,
}

impl Spelling {
    pub fn call(&self, function: &str) -> String {
        format!("{function}({})", self.operands.join(", "))
    }

    pub fn store(&self, value: &str) -> String {
        format!("{} = {value};", self.results[0])
    }
}

impl Call {
    /// One that works on each component, and whose result has no error.
    pub fn new(operands: Vec<Operand>, result: Shape) -> Self {
        Call {
            operands,
            results: vec![result],
            lanes: result.width,
            rows: Rows::Few,
            bound: Bound::Exact,
            is_exact: false,
        }
    }

    /// Adds the arguments and the expected values to the exercise. `answer` gives `None` for a row
    /// that must not run, as one with an undefined result.
    pub fn fill(
        &self,
        choices: &mut Choices,
        exercise: &mut Exercise,
        mut draw_row: impl FnMut(&mut Choices) -> Vec<u64>,
        answer: impl Fn(&[u64]) -> Option<Answer>,
    ) -> Option<Spelling> {
        let sources = Source::draw_all(choices, &self.operands);
        let sample = |row: Vec<u64>| answer(&row).map(|answer| Sample { row, answer });
        // Lane `k` of each item takes its samples from column `k`, counted round.
        let mut columns: Vec<Vec<Sample>> = Vec::new();
        let held_rows = self.held_rows(choices, &sources, &mut draw_row);
        let mut rows = Vec::new();
        if sources.contains(&Source::Varying) {
            draw_rows(choices, self.rows.levels(), &mut draw_row, &mut rows);
        } else {
            rows.push(held_rows[0].clone());
        }
        // Each of these needs a precise reference, which would take as long as the compiler does.
        if self.results[0].scalar == Scalar::Double && matches!(self.bound, Bound::Ulps(_)) {
            rows.truncate(Rows::Few as usize / held_rows.len().min(4));
        }
        for held in &held_rows {
            let merged = rows.iter().map(|row| self.merged(&sources, row, held));
            columns.push(merged.filter_map(sample).collect());
        }
        columns.retain(|column| !column.is_empty());
        if columns.is_empty() {
            return None;
        }
        let mut samples = Vec::new();
        for item in 0..exercise.grid.item_count() as usize {
            for lane in 0..self.lanes {
                let column = &columns[lane % columns.len()];
                let turn = item * self.lanes.div_ceil(columns.len()) + lane / columns.len();
                samples.push(&column[turn % column.len()]);
            }
        }
        self.write(exercise, &sources, &samples)
    }

    /// The rows from which the operands that are the same for all items take their lanes.
    fn held_rows(
        &self,
        choices: &mut Choices,
        sources: &[Source],
        draw_row: impl FnMut(&mut Choices) -> Vec<u64>,
    ) -> Vec<Vec<u64>> {
        let count = |source| sources.iter().filter(|own| **own == source).count();
        let usual = match count(Source::Varying) {
            all if all == sources.len() => return vec![Vec::new()],
            0 => 16..=16,
            _ => 1..=4,
        };
        let mut rows = choices.list("held", 1, usual, draw_row);
        let is_splat = count(Source::Uniform) > 0 || self.operands.iter().any(|it| it.is_splat);
        rows.truncate(if is_splat { 1 } else { self.lanes });
        rows
    }

    fn merged(&self, sources: &[Source], row: &[u64], held: &[u64]) -> Vec<u64> {
        let mut merged = Vec::new();
        for (operand, source) in self.operands.iter().zip(sources) {
            let from = if *source == Source::Varying {
                row
            } else {
                held
            };
            merged.extend_from_slice(&from[merged.len()..][..self.share(operand.shape)]);
        }
        merged
    }

    /// How many components of an operand or a result belong to one row.
    fn share(&self, shape: Shape) -> usize {
        shape.width.div_ceil(self.lanes)
    }

    fn write(
        &self,
        exercise: &mut Exercise,
        sources: &[Source],
        samples: &[&Sample],
    ) -> Option<Spelling> {
        let answers = || samples.iter().map(|sample| &sample.answer);
        let mut all_allowed = answers().flat_map(|answer| &answer.allowed);
        all_allowed.find(|allowed| **allowed != Allowed::Anything)?;
        for ingredient in answers().flat_map(|answer| &answer.ingredients) {
            exercise.contains(*ingredient);
        }
        // A vectoriser calls the vector form of a function, so that has the same bugs either way.
        let has_vector = self.operands.iter().any(|operand| operand.shape.width > 1);
        let is_vectorised = exercise.ingredients.remove("items");
        exercise.contains_if(has_vector || self.lanes > 1 || is_vectorised, "vector");
        let (mut operands, mut start) = (Vec::new(), 0);
        for ((operand, source), stem) in self.operands.iter().zip(sources).zip(["a", "b", "c"]) {
            let share = self.share(operand.shape);
            // A scalar beside vectors has one value for all lanes.
            let step = self.lanes * share / operand.shape.width;
            let own = samples.iter().step_by(step);
            let bits = Vec::from_iter(own.flat_map(|it| &it.row[start..][..share]).copied());
            operands.push(source.write(exercise, stem, operand.shape, &bits));
            start += share;
        }
        let (mut results, mut start) = (Vec::new(), 0);
        for (shape, stem) in self.results.iter().zip(["out", "stored"]) {
            let share = self.share(*shape);
            let own = Vec::from_iter(answers().flat_map(|it| &it.allowed[start..][..share]));
            results.push(results::write(exercise, stem, *shape, &own, self));
            start += share;
        }
        Some(Spelling {
            operands,
            results,
            is_folded: sources.iter().all(|source| *source == Source::Literal),
        })
    }
}

fn draw_rows(
    choices: &mut Choices,
    levels: &[Label],
    draw_row: &mut impl FnMut(&mut Choices) -> Vec<u64>,
    rows: &mut Vec<Vec<u64>>,
) {
    match levels.split_first() {
        Some((label, lower)) => (0..2).for_each(|_| {
            choices.part(label, |choices| draw_rows(choices, lower, draw_row, rows));
        }),
        None if choices.chance("is there", 100) => rows.push(draw_row(choices)),
        None => {}
    }
}

/// The place of an item's element in a buffer.
pub fn element(exercise: &mut Exercise, buffer: &str) -> String {
    match exercise.grid.item_count() {
        1 => format!("{buffer}[0]"),
        _ => format!("{buffer}[{}]", exercise.index()),
    }
}
