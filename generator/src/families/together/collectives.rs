//! An exercise in which work-groups or sub-groups call a few collective functions in a row.

use super::exchanges::{self, Exchange::*};
use super::folds::{self, Manner};
use super::peers::Peers;
use super::slots::Slots;
use super::votes::{self, Vote::*};
use crate::choices::Choices;
use crate::exercise::{Exercise, Need};

/// The names of each call's input and output.
const STEMS: [[&str; 2]; 3] = [["x", "out"], ["y", "out2"], ["z", "out3"]];

#[derive(Clone, Copy)]
enum Function {
    Fold(Manner),
    Exchange(exchanges::Exchange),
    Vote(votes::Vote),
    Mask,
}

use Function::*;

/// The functions of the core or of one extension. What breaks them all is then one cause.
#[derive(Clone, Copy)]
struct Chapter {
    extension: Option<&'static str>,
    /// What they all have.
    ingredient: &'static str,
    /// Each with its weight, and with any ingredient that sets it apart from the first.
    functions: &'static [(u32, (Function, Option<&'static str>))],
}

const CORE: Chapter = Chapter {
    extension: None,
    ingredient: "collective",
    functions: &[
        (6, (Fold(Manner::Uniform), None)),
        (3, (Exchange(Broadcast), Some("broadcast"))),
        (1, (Vote(All), Some("vote"))),
        (1, (Vote(Any), Some("vote"))),
    ],
};

/// Each with its weight.
const CHAPTERS: [(u32, Chapter); 9] = [
    (8, CORE),
    (
        2,
        extension(
            "cl_khr_subgroup_shuffle",
            "shuffle",
            &[
                (1, (Exchange(Shuffle), None)),
                (1, (Exchange(ShuffleXor), Some("xor"))),
            ],
        ),
    ),
    (
        2,
        extension(
            "cl_khr_subgroup_shuffle_relative",
            "relative",
            &[
                (1, (Exchange(ShuffleUp), None)),
                (1, (Exchange(ShuffleDown), None)),
            ],
        ),
    ),
    (
        1,
        extension(
            "cl_khr_subgroup_rotate",
            "rotate",
            &[
                (1, (Exchange(Rotate), None)),
                (1, (Exchange(ClusteredRotate), Some("clustered"))),
            ],
        ),
    ),
    (
        5,
        extension(
            "cl_khr_subgroup_non_uniform_arithmetic",
            "non_uniform",
            &[(1, (Fold(Manner::NonUniform), None))],
        ),
    ),
    (
        2,
        extension(
            "cl_khr_subgroup_clustered_reduce",
            "clustered",
            &[(1, (Fold(Manner::Clustered), None))],
        ),
    ),
    (
        2,
        extension(
            "cl_khr_subgroup_non_uniform_vote",
            "non_uniform_vote",
            &[
                (1, (Vote(NonUniformAll), None)),
                (1, (Vote(NonUniformAny), None)),
                (2, (Vote(NonUniformAllEqual), Some("equal"))),
                (1, (Vote(Elect), Some("elect"))),
            ],
        ),
    ),
    (
        1,
        extension(
            "cl_khr_subgroup_ballot",
            "ballot",
            &[(1, (Vote(Ballot), None))],
        ),
    ),
    // A driver may have only the function above of this extension.
    (
        4,
        extension(
            "cl_khr_subgroup_ballot",
            "lanes",
            &[
                (2, (Exchange(BroadcastFirst), None)),
                (3, (Exchange(NonUniformBroadcast), Some("broadcast"))),
                (2, (Mask, Some("mask"))),
                (1, (Vote(BallotBitCount), Some("ballot"))),
                (1, (Vote(BallotInclusiveScan), Some("ballot"))),
                (1, (Vote(BallotExclusiveScan), Some("ballot"))),
                (1, (Vote(BallotFindLsb), Some("ballot"))),
                (1, (Vote(BallotFindMsb), Some("ballot"))),
                (1, (Vote(InverseBallot), Some("ballot"))),
                (1, (Vote(BallotBitExtract), Some("ballot"))),
            ],
        ),
    ),
];

const fn extension(
    name: &'static str,
    ingredient: &'static str,
    functions: &'static [(u32, (Function, Option<&'static str>))],
) -> Chapter {
    Chapter {
        extension: Some(name),
        ingredient,
        functions,
    }
}

pub fn draw_for_work_groups(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    exercise.contains("work_group");
    exercise.need(Need::Feature("work_group_collective_functions"));
    let slots = Slots::draw(choices, exercise, false)?;
    write_calls(choices, Peers::of_work_group(exercise, slots), CORE)
}

pub fn draw_for_sub_groups(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    exercise.contains("sub_group");
    exercise.need(Need::Language3);
    exercise.need(Need::Feature("subgroups"));
    // The other checks trust the mapping. If that is wrong, they shrink to this one.
    if !choices.chance("calls", 95) {
        let slots = Slots::draw(choices, exercise, false)?;
        let mut peers = Peers::of_sub_group(exercise, slots, false);
        peers.check_mapping();
        peers.write(Vec::new());
        return Some(());
    }
    let chapter = choices.weighted("chapter", &CHAPTERS);
    exercise.contains("collective");
    exercise.contains(chapter.ingredient);
    exercise
        .needs
        .extend(chapter.extension.map(Need::Extension));
    let slots = Slots::draw(choices, exercise, chapter.extension.is_some())?;
    let skips_sub_groups = choices.chance("skips", 10);
    exercise.contains_if(skips_sub_groups, "branch");
    write_calls(
        choices,
        Peers::of_sub_group(exercise, slots, skips_sub_groups),
        chapter,
    )?;
    // A driver that loses track of the active items gets every function wrong.
    exercise.is_told_by_first_of(&[&["branch", "collective", "sub_group"]]);
    Some(())
}

fn write_calls(choices: &mut Choices, mut peers: Peers, chapter: Chapter) -> Option<()> {
    let most = choices.weighted("most", &[(2, 1), (1, STEMS.len() as u32)]);
    let mut stems = STEMS.into_iter();
    let calls = choices.list("call", 1, 1..=most, |choices| {
        let stems = stems.next()?;
        let (function, ingredient) = choices.weighted("function", chapter.functions);
        peers
            .exercise
            .ingredients
            .extend(ingredient.map(String::from));
        Some(match function {
            Fold(manner) => folds::draw(choices, &mut peers, manner, stems),
            Exchange(exchange) => exchanges::draw(choices, &mut peers, exchange, stems),
            Vote(vote) => votes::draw(choices, &mut peers, vote, stems),
            Mask => votes::draw_mask(choices, &mut peers, stems[1]),
        })
    });
    peers.exercise.contains_if(calls.len() > 1, "several");
    peers.write(calls.into_iter().collect::<Option<_>>()?);
    Some(())
}
