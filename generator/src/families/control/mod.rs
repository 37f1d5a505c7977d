//! The families `barriers` and `flow`: random control flow over a few `uint` variables.

mod code;
mod evaluator;
mod expressions;
mod printer;
mod statements;

use super::Recipe;
use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::grid::Grid;
use code::Code;
use printer::TileSpace;

/// The time that PoCL takes to compile a kernel can double with each conditional barrier, and the
/// bugs that are known need no more than a few.
const MOST_BARRIERS: usize = 14;

/// An exercise may return early, so each has a kernel of its own.
pub const BARRIERS: Recipe = Recipe {
    kernels: 6,
    exercises: 1,
    grid: Grid::draw_any,
    exercise: |choices, exercise| draw(Subject::Barriers, choices, exercise),
};

/// A vectoriser gives up on a kernel that is too large.
pub const FLOW: Recipe = Recipe {
    kernels: 2,
    exercises: 4,
    grid: Grid::draw_any,
    exercise: |choices, exercise| draw(Subject::Flow, choices, exercise),
};

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Barriers,
    Flow,
}

/// What is around the statement that is being drawn.
#[derive(Clone, Default)]
struct Scope {
    depth: u32,
    /// The numbers of the loops around it in its own function, from the outermost.
    loops: Vec<usize>,
    /// Whether any loop is around it, also one that calls its function.
    is_repeated: bool,
    /// Whether only some items of a group may be there.
    is_divergent: bool,
    is_in_helper: bool,
}

struct Drawer<'a> {
    subject: Subject,
    grid: Grid,
    /// It gets the ingredients.
    exercise: &'a mut Exercise,
    scope: Scope,
    loop_count: usize,
    barrier_count: usize,
    /// Whether any statement so far writes to the tile.
    has_tile: bool,
}

fn draw(subject: Subject, choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let grid = exercise.grid;
    let mut drawer = Drawer {
        subject,
        grid,
        exercise,
        scope: Scope::default(),
        loop_count: 0,
        barrier_count: 0,
        has_tile: false,
    };
    let code = Code {
        first_x: drawer.first_value(choices),
        count: choices.weighted("count", &[(6, 2), (2, 1), (3, 3), (1, 0)]),
        limit: expressions::LIMIT,
        statements: drawer.statements(choices),
        loop_count: drawer.loop_count,
    };
    if drawer.barrier_count > MOST_BARRIERS {
        return None;
    }
    let space = choices.weighted("tile", &[(3, TileSpace::Local), (1, TileSpace::Global)]);
    let results = evaluator::evaluate(&code, &grid)?;
    printer::print(&code, &results, space, exercise);
    Some(())
}
