//! The functions that give an item the value of another: broadcasts, shuffles and rotations.

use super::operands::{self, Types};
use super::peers::{CLUSTER_SIZES, Fact, Peers};
use crate::choices::Choices;
use crate::grid::Grid;
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Exchange {
    Broadcast,
    NonUniformBroadcast,
    BroadcastFirst,
    Shuffle,
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
    Rotate,
    ClusteredRotate,
}

use Exchange::*;

/// Where a call takes its value from.
struct Source {
    /// Code for the arguments after the value.
    arguments: Vec<String>,
    /// A formula for that lane. The result is undefined if no peer has it, and then is not checked.
    lane: String,
}

/// Gives the statement that makes the call.
pub fn draw(
    choices: &mut Choices,
    peers: &mut Peers,
    exchange: Exchange,
    stems: [&str; 2],
) -> String {
    let types = Types {
        has_narrow: peers.is_sub_group,
        has_floats: true,
    };
    let scalar = types.draw(choices, peers.exercise);
    let width = match exchange {
        Broadcast | NonUniformBroadcast if peers.is_sub_group => {
            operands::width(choices, peers.exercise)
        }
        _ => 1,
    };
    if exchange == Broadcast {
        peers.takes(scalar, width);
    }
    let x = peers.input(
        stems[0],
        scalar,
        width,
        &operands::values(choices, scalar, 1),
    );
    let out = peers.checked_output(stems[1], &operands::type_name(scalar, width));
    let cluster = match exchange {
        ClusteredRotate => choices.pick("cluster", &CLUSTER_SIZES),
        _ => 1,
    };
    let source = match peers.is_sub_group {
        true => source_in_sub_group(choices, peers, exchange, cluster),
        false => source_in_work_group(choices, peers.exercise.grid),
    };
    let is_same = match width {
        1 => format!("final({out})[i] == {x}[k]"),
        _ => {
            format!("all_of(c, 0, {width}, final({out})[{width} * i + c] == {x}[{width} * k + c])")
        }
    };
    let other = peers.lane("k");
    let condition = peers.fold(
        "all_of",
        &[format!("{other} == {}", source.lane)],
        &is_same,
        "1",
    );
    let arguments = source
        .arguments
        .iter()
        .map(|own| format!(", {own}"))
        .join("");
    let statement = format!(
        "{out}[i] = {}_{exchange}({x}[i]{arguments});",
        peers.prefix()
    );
    peers.checked_in_clusters(cluster, statement, &condition)
}

/// The call has an id for each dimension of the launch.
fn source_in_work_group(choices: &mut Choices, grid: Grid) -> Source {
    let lane = choices.amount("source", 0..=grid.group_size() - 1);
    let ids = Grid::ids_at(lane, grid.local);
    Source {
        arguments: Vec::from_iter(ids[..grid.dimensions].iter().map(u32::to_string)),
        lane: lane.to_string(),
    }
}

fn source_in_sub_group(
    choices: &mut Choices,
    peers: &mut Peers,
    exchange: Exchange,
    cluster: u32,
) -> Source {
    let amount = choices.amount("source", 0..=9);
    let may_vary = matches!(exchange, Shuffle | ShuffleXor | ShuffleUp | ShuffleDown);
    let is_varying = may_vary && choices.chance("varying", 50);
    peers.exercise.contains_if(is_varying, "varying");
    let step = match is_varying {
        true => format!("(i * 7 % {})", amount + 2),
        false => amount.to_string(),
    };
    let own = peers.lane("i");
    let lane = match exchange {
        Broadcast | NonUniformBroadcast | Shuffle if step != "0" => {
            return Source {
                arguments: vec![format!("{step} % get_sub_group_size()")],
                lane: format!("{step} % max(1, {})", peers.fact(Fact::Size, "i")),
            };
        }
        Broadcast | NonUniformBroadcast | Shuffle => step.clone(),
        BroadcastFirst => {
            let other = peers.lane("k");
            let first = peers.fold("min_of", &[], &other, &own);
            return Source {
                arguments: Vec::new(),
                lane: first,
            };
        }
        ShuffleXor => format!("({own} ^ {step})"),
        ShuffleUp => format!("{own} - {step}"),
        ShuffleDown => format!("{own} + {step}"),
        Rotate => format!(
            "({own} + {step}) % max(1, {})",
            peers.fact(Fact::LargestSize, "i")
        ),
        ClusteredRotate => format!("{own} / {cluster} * {cluster} + ({own} + {step}) % {cluster}"),
    };
    let mut arguments = vec![step];
    arguments.extend((exchange == ClusteredRotate).then(|| cluster.to_string()));
    Source { arguments, lane }
}
