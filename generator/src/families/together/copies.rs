//! An exercise in which groups copy a tile to or from local memory asynchronously.

use super::operands::{self, Types};
use super::slots::{Slots, offset};
use crate::choices::Choices;
use crate::exercise::Exercise;

/// The tiles of a whole kernel then fit into the 32 KiB that every device of the full profile has.
const MOST_TILE_BYTES: u32 = 2048;

const TYPES: Types = Types {
    has_narrow: true,
    has_floats: true,
};

#[derive(Clone, Copy, PartialEq)]
enum Pieces {
    One,
    TwoWithOneEvent,
    TwoWithTwoEvents,
}

struct Transfer {
    /// The tile's.
    length: u32,
    /// The step through global memory. It is `None` for the function that has none.
    stride: Option<u32>,
    is_to_global: bool,
    pieces: Pieces,
}

pub fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let scalar = TYPES.draw(choices, exercise);
    let width = operands::width(choices, exercise);
    let slots = Slots::draw(choices, exercise, false)?;
    let room = MOST_TILE_BYTES / (scalar.size() as u32 * width.next_power_of_two());
    let length = choices.amount("length", 1..=70).min(room);
    let strides = [(4, None), (1, Some(1)), (2, Some(2)), (2, Some(3))];
    let pieces = [
        (3, Pieces::One),
        (1, Pieces::TwoWithOneEvent),
        (1, Pieces::TwoWithTwoEvents),
    ];
    let copy = Transfer {
        length,
        stride: choices.weighted("stride", &strides),
        // A copy takes the padding of a vector of three along, which no item has set.
        is_to_global: width != 3 && choices.chance("outwards", 55),
        pieces: choices.weighted("pieces", &pieces[..if length > 1 { 3 } else { 1 }]),
    };
    exercise.contains("copy");
    exercise.contains_if(copy.stride.is_some(), "strided");
    exercise.contains_if(copy.is_to_global, "outwards");
    exercise.contains_if(copy.pieces != Pieces::One, "several");

    let ty = operands::type_name(scalar, width);
    let (dense, step) = (slots.turn_count() * length, copy.stride.unwrap_or(1));
    let (in_length, out_length) = match copy.is_to_global {
        true => (dense, dense * step),
        false => (dense * step, dense),
    };
    let input = exercise.input("in", &ty, in_length, "expr i % 101 + 1");
    let expected = copy.expected(&input, width, &slots, exercise.grid.group_size());
    let output = exercise.output("out", &ty, out_length, None, Some(&expected));
    let tile = exercise.name("tile");
    (exercise.outermost).push(format!("local {ty} {tile}[{length}];"));

    let (item, size) = (exercise.grid.local_index(), exercise.grid.group_size());
    let each = format!("for (uint k = {item}; k < {length}; k += {size})");
    let start = offset(slots.turn(), length);
    let barrier = String::from("barrier(CLK_LOCAL_MEM_FENCE);");
    let mut lines = Vec::new();
    if copy.is_to_global {
        lines.push(format!("{each} {tile}[k] = {input}[{start}k];"));
        lines.push(barrier.clone());
        lines.extend(copy.statements(&tile, &output, &slots));
    } else {
        lines.extend(copy.statements(&tile, &input, &slots));
        lines.push(format!("{each} {output}[{start}k] = {tile}[k];"));
    }
    if slots.is_looped() {
        lines.push(barrier);
    }
    slots.write(exercise, Vec::new(), lines);
    Some(())
}

impl Transfer {
    /// The data of the output, whose elements have `width` components.
    fn expected(&self, input: &str, width: u32, slots: &Slots, group_size: u32) -> String {
        let step = self.stride.unwrap_or(1);
        let spaced = width * step;
        let (element, component) = match width {
            1 => ("i".into(), String::new()),
            _ => (format!("i / {width}"), format!(" + i % {width}")),
        };
        let source = match (step, self.is_to_global) {
            (1, _) => "i".into(),
            (_, true) => format!("i / {spaced} * {width}{component}"),
            (_, false) => format!("{element} * {spaced}{component}"),
        };
        let in_turn = self.length * if self.is_to_global { spaced } else { width };
        let mut conditions =
            Vec::from_iter(slots.condition(&format!("i / {in_turn} * {group_size}")));
        if self.is_to_global && step > 1 {
            conditions.push(format!("{element} % {step} == 0"));
        }
        match conditions.is_empty() {
            true => format!("expr {input}[{source}]"),
            false => format!(
                "expr {} ? {input}[{source}] : unwritten",
                conditions.join(" && ")
            ),
        }
    }

    /// The copies between the `tile` and the turn's part of the `buffer`, and the wait for them.
    fn statements(&self, tile: &str, buffer: &str, slots: &Slots) -> Vec<String> {
        let step = self.stride.unwrap_or(1);
        let turn = offset(slots.turn(), self.length * step);
        let call = |first: u32, count: u32, event: &str| {
            let near = format!("&{tile}[{first}]");
            let far = format!("&{buffer}[{turn}{}]", first * step).replace(" + 0]", "]");
            let (to, from) = if self.is_to_global {
                (far, near)
            } else {
                (near, far)
            };
            match self.stride {
                None => format!("async_work_group_copy({to}, {from}, {count}, {event})"),
                _ => {
                    format!("async_work_group_strided_copy({to}, {from}, {count}, {step}, {event})")
                }
            }
        };
        let half = self.length / 2;
        let second = |event| call(half, self.length - half, event);
        match self.pieces {
            Pieces::One => vec![
                format!("event_t done = {};", call(0, self.length, "0")),
                "wait_group_events(1, &done);".into(),
            ],
            Pieces::TwoWithOneEvent => vec![
                format!("event_t done = {};", call(0, half, "0")),
                format!("done = {};", second("done")),
                "wait_group_events(1, &done);".into(),
            ],
            Pieces::TwoWithTwoEvents => vec![
                "event_t done[2];".into(),
                format!("done[0] = {};", call(0, half, "0")),
                format!("done[1] = {};", second("0")),
                "wait_group_events(2, done);".into(),
            ],
        }
    }
}

#[test]
fn no_unset_padding_is_copied_to_global_memory() {
    let of_threes = (0..200).filter_map(|seed| {
        let mut exercise = Exercise::new(0, crate::grid::Grid::line(4, 1), &Default::default());
        draw(&mut Choices::from_seed(seed), &mut exercise)?;
        (exercise.outermost[0].contains("3 tile")).then_some(exercise.ingredients)
    });
    let of_threes = Vec::from_iter(of_threes);
    assert!(!of_threes.is_empty());
    assert!(of_threes.iter().all(|own| !own.contains("outwards")));
}
