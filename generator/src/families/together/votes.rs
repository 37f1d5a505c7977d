//! The functions that ask the items a question: votes and ballots.

use super::operands::{self, Types};
use super::peers::{Fact, Peers};
use crate::choices::Choices;
use clc::Scalar;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Vote {
    All,
    Any,
    NonUniformAll,
    NonUniformAny,
    NonUniformAllEqual,
    Elect,
    Ballot,
    // These are given the result of a ballot.
    BallotBitCount,
    BallotInclusiveScan,
    BallotExclusiveScan,
    BallotFindLsb,
    BallotFindMsb,
    InverseBallot,
    BallotBitExtract,
}

use Vote::*;

/// Gives the statement that makes the call.
pub fn draw(choices: &mut Choices, peers: &mut Peers, vote: Vote, stems: [&str; 2]) -> String {
    let mut values = operands::predicates(choices);
    let mut scalar = Scalar::Int;
    if vote == NonUniformAllEqual {
        let types = Types {
            has_narrow: true,
            has_floats: true,
        };
        scalar = types.draw(choices, peers.exercise);
        let pair = operands::values(choices, scalar, 1);
        values = Vec::from_iter(values.iter().map(|own| pair[usize::from(*own == 0)]));
    }
    let x = match vote {
        Elect => String::new(),
        _ => peers.input(stems[0], scalar, 1, &values),
    };
    let (name, ballot) = (
        format!("{}_{vote}", peers.prefix()),
        format!("sub_group_ballot({x}[i])"),
    );
    let yes = format!("{x}[k] != 0");
    if vote == Ballot {
        let out = checked_ballot(peers, stems[1], &yes);
        return format!("{out}[i] = {ballot};");
    }
    let call = match vote {
        Elect => format!("{name}() != 0"),
        All | Any | NonUniformAll | NonUniformAny | NonUniformAllEqual => {
            format!("{name}({x}[i]) != 0")
        }
        InverseBallot => format!("{name}({ballot}) != 0"),
        BallotBitExtract => format!("{name}({ballot}, get_sub_group_local_id()) != 0"),
        _ => format!("{name}({ballot})"),
    };
    let out = peers.checked_output(stems[1], "uint");
    let got = format!("final({out})[i]");
    let result = match vote {
        All | NonUniformAll => peers.fold("all_of", &[], &yes, "1"),
        Any | NonUniformAny => peers.fold("any_of", &[], &yes, "0"),
        NonUniformAllEqual => peers.fold("all_of", &[], &format!("{x}[k] == {x}[i]"), "1"),
        Elect => {
            let is_earlier = peers.lane_is("<");
            format!("!{}", peers.count(&[is_earlier]))
        }
        BallotInclusiveScan | BallotExclusiveScan => {
            let is_earlier = peers.lane_is(if vote == BallotInclusiveScan {
                "<="
            } else {
                "<"
            });
            peers.count(&[yes.clone(), is_earlier])
        }
        BallotFindLsb | BallotFindMsb => {
            let lane = peers.lane("k");
            let found = match vote {
                BallotFindLsb => {
                    peers.fold("min_of", &[], &format!("({yes} ? {lane} : 128)"), "128")
                }
                _ => peers.fold("max_of", &[], &format!("({yes} ? {lane} : 0)"), "0"),
            };
            // Any result is allowed for an empty ballot.
            format!(
                "({} ? {found} : {got})",
                peers.fold("any_of", &[], &yes, "0")
            )
        }
        InverseBallot | BallotBitExtract => format!("({x}[i] != 0)"),
        Ballot | BallotBitCount => peers.count(&[yes]),
    };
    peers.check(&format!("{got} == {result}"));
    format!("{out}[i] = {call};")
}

/// Adds an output that must have the bit of each peer that says `yes`, and gives its name.
fn checked_ballot(peers: &mut Peers, stem: &str, yes: &str) -> String {
    let (out, lane) = (peers.checked_output(stem, "uint4"), peers.lane("k"));
    let conditions = [format!("{lane} / 32 == c"), yes.into()];
    let word = peers.fold("sum", &conditions, &format!("1 << {lane} % 32"), "0");
    peers.check(&format!(
        "all_of(c, 0, 4, final({out})[4 * i + c] == {word})"
    ));
    out
}

/// Gives a statement that stores one of the masks of lanes.
pub fn draw_mask(choices: &mut Choices, peers: &mut Peers, stem: &str) -> String {
    let masks = [
        ("eq", "=="),
        ("lt", "<"),
        ("le", "<="),
        ("gt", ">"),
        ("ge", ">="),
    ];
    let (name, relation) = choices.pick("mask", &masks);
    let out = peers.checked_output(stem, "uint4");
    let (own, largest) = (peers.lane("i"), peers.fact(Fact::LargestSize, "i"));
    let bit = format!("final({out})[4 * i + b / 32] >> b % 32 & 1");
    peers.check(&format!(
        "all_of(b, 0, 128, ({bit}) == (b {relation} {own} && b < {largest}))"
    ));
    format!("{out}[i] = get_sub_group_{name}_mask();")
}
