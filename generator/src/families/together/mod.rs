//! The families `atomics` and `groups`: built-in functions through which items work together.

mod atomics;
mod collectives;
mod copies;
mod exchanges;
mod folds;
mod operands;
mod peers;
mod slots;
mod spelling;
mod votes;

use super::Recipe;
use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::grid::Grid;

/// The time to check a scan grows with the square of a group's size.
const LARGEST_GROUP: u32 = 66;

/// The time that PoCL takes for a kernel grows steeply with its barriers, so each is short.
pub const ATOMICS: Recipe = Recipe {
    kernels: 4,
    exercises: 5,
    grid: small_grid,
    exercise: atomics::draw,
};

pub const GROUPS: Recipe = Recipe {
    kernels: 5,
    exercises: 3,
    grid: small_grid,
    exercise: group_exercise,
};

/// At most two groups.
fn small_grid(choices: &mut Choices) -> Grid {
    let mut grid = Grid::draw_any(choices);
    let (mut items, mut groups) = (LARGEST_GROUP, 2);
    for dimension in 0..grid.dimensions {
        grid.local[dimension] = grid.local[dimension].min(items);
        grid.groups[dimension] = grid.groups[dimension].min(groups);
        items /= grid.local[dimension];
        groups /= grid.groups[dimension];
    }
    grid
}

fn group_exercise(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    type Draw = fn(&mut Choices, &mut Exercise) -> Option<()>;
    let subjects: [(u32, Draw); 3] = [
        (3, copies::draw),
        (2, collectives::draw_for_work_groups),
        (5, collectives::draw_for_sub_groups),
    ];
    choices.weighted("subject", &subjects)(choices, exercise)
}
