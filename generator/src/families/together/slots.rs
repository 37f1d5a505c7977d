//! The loop and the branch around an exercise's calls.
//!
//! Each item has one *slot* in each round of the loop, which the kernel and the formulas both call
//! `i`. The slots of one group in one round are a *turn*, and lie side by side.

use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::grid::Grid;
use crate::writing::block;

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    None,
    /// On a parameter, so that all items take it.
    Always,
    /// On the number of the turn.
    EvenTurns,
    /// The same, but worked out from the slot, so that it looks divergent.
    EvenTurnsBySlot,
    /// On whether `i % period` is at least `least`.
    Divergent {
        period: u32,
        least: u32,
    },
}

pub struct Slots {
    grid: Grid,
    rounds: u32,
    branch: Branch,
}

impl Slots {
    /// It is `None` if no item would take the branch.
    pub fn draw(choices: &mut Choices, exercise: &mut Exercise, may_diverge: bool) -> Option<Self> {
        let divergent = |period, least| Branch::Divergent { period, least };
        let branches = [
            (8, Branch::None),
            (1, Branch::Always),
            (2, Branch::EvenTurns),
            (1, Branch::EvenTurnsBySlot),
            (2, divergent(2, 1)),
            (2, divergent(3, 1)),
            (2, divergent(7, 4)),
            (1, divergent(13, 12)),
        ];
        let allowed = if may_diverge { branches.len() } else { 4 };
        let slots = Slots {
            grid: exercise.grid,
            rounds: choices.weighted("rounds", &[(7, 1), (2, 2), (1, 3)]),
            branch: choices.weighted("branch", &branches[..allowed]),
        };
        exercise.contains_if(slots.rounds > 1, "loop");
        exercise.contains_if(slots.branch != Branch::None, "branch");
        let has_calls = slots.active().next().is_some();
        has_calls.then_some(slots)
    }

    pub fn turn_count(&self) -> u32 {
        self.grid.group_count() * self.rounds
    }

    pub fn count(&self) -> u32 {
        self.turn_count() * self.grid.group_size()
    }

    pub fn is_looped(&self) -> bool {
        self.rounds > 1
    }

    /// Those whose items take the branch.
    pub fn active(&self) -> impl Iterator<Item = u32> {
        (0..self.count()).filter(|slot| match self.branch {
            Branch::None | Branch::Always => true,
            Branch::EvenTurns | Branch::EvenTurnsBySlot => {
                (slot / self.grid.group_size()).is_multiple_of(2)
            }
            Branch::Divergent { period, least } => slot % period >= least,
        })
    }

    /// The same as a condition on `slot`, in a formula or in code. It is `None` if all do.
    pub fn condition(&self, slot: &str) -> Option<String> {
        match self.branch {
            Branch::EvenTurns | Branch::EvenTurnsBySlot => {
                Some(format!("{slot} / {} % 2 == 0", self.grid.group_size()))
            }
            _ => self.divergent_condition(slot),
        }
    }

    /// It is `None` if all slots of a turn go the same way.
    pub fn divergent_condition(&self, slot: &str) -> Option<String> {
        match self.branch {
            Branch::Divergent { period, least } => Some(format!("{slot} % {period} >= {least}")),
            _ => None,
        }
    }

    /// Code for the number of the turn. It is `None` if there is only one.
    pub fn turn(&self) -> Option<String> {
        match (self.grid.group_count(), self.is_looped()) {
            (1, false) => None,
            (1, true) => Some("r".into()),
            (_, false) => self.group(),
            (groups, true) => Some(format!("({} + {groups} * r)", self.group()?)),
        }
    }

    /// Code for the number of the group. It is `None` if there is only one.
    pub fn group(&self) -> Option<String> {
        // Only one dimension has several.
        let dimension = self.grid.groups.iter().position(|count| *count > 1)?;
        Some(format!("get_group_id({dimension})"))
    }

    /// Adds the lines of each round to the exercise: those `before` the branch, and those `within`.
    pub fn write(&self, exercise: &mut Exercise, before: Vec<String>, within: Vec<String>) {
        let has_parameter = self.is_looped() || self.branch == Branch::Always;
        let n = match has_parameter {
            true => exercise.value("n", "uint", 4, &self.rounds.to_string()),
            false => String::new(),
        };
        let turn = self.turn();
        let condition = match self.branch {
            Branch::Always => Some(format!("{n} < 5")),
            Branch::EvenTurns => {
                let turn = turn.as_deref().unwrap_or("get_group_id(0)");
                Some(format!("{turn} % 2 == 0"))
            }
            _ => self.condition("i"),
        };
        let mut lines = before;
        lines.extend(match condition {
            Some(condition) => under(&format!("if ({condition})"), &within),
            None => within,
        });
        let is_word_part = |c: char| c.is_alphanumeric() || c == '_';
        let mut words = lines.iter().flat_map(|own| own.split(|c| !is_word_part(c)));
        if words.any(|word| word == "i") {
            let start = offset(turn, self.grid.group_size());
            lines.insert(0, format!("uint i = {start}{};", self.grid.local_index()));
        }
        if self.is_looped() {
            lines = under(&format!("for (uint r = 0; r < {n}; r++)"), &lines);
        }
        exercise.body.extend(lines);
    }
}

/// The start of a sum that skips `count` times `step`, such as `r * 8 + `.
pub fn offset(count: Option<String>, step: u32) -> String {
    match (count, step) {
        (None, _) => String::new(),
        (Some(count), 1) => format!("{count} + "),
        (Some(count), _) => format!("{count} * {step} + "),
    }
}

/// `lines` as the body of a statement that starts with `head`.
pub fn under(head: &str, lines: &[String]) -> Vec<String> {
    match lines {
        [only] => vec![format!("{head} {only}")],
        _ => block(&format!("{head} {{"), lines),
    }
}
