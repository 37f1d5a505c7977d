//! What the launch of a program with [`Switches`](crate::Switches) has beyond any other.

use super::plan::Plan;
use super::reading::word;
use crate::gaps::GapReason;
use crate::runtime::layout::Header;
use serde::{Deserialize, Serialize};

/// Rounds of loops, in chunks of about a thousand.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Budget {
    /// Those of any one work-item.
    pub item: u32,
    /// Those of all items of a launch together.
    pub launch: u32,
}

impl Budget {
    /// The larger of each number.
    pub fn max(self, other: Budget) -> Budget {
        Budget {
            item: self.item.max(other.item),
            launch: self.launch.max(other.launch),
        }
    }

    /// Each number grows by `factor`, as far as a counter on the device can follow.
    pub fn times(self, factor: u32) -> Budget {
        let grown = |chunks: u32| chunks.saturating_mul(factor).min(1 << 31);
        Budget {
            item: grown(self.item),
            launch: grown(self.launch),
        }
    }
}

/// How one launch of a program with mutants is to go.
pub struct Steering<'a> {
    /// The number of the mutant that is on. With 0 none is, and the marks are set.
    pub chosen: u32,
    /// When it is used up, every work-item leaves every loop.
    pub budget: Budget,
    /// What a refused read gives.
    pub fill: i8,
    /// For each argument, how many bytes on each side of its buffer are there to be read and
    /// written. A contained mutant may touch those, as it would if it ran plainly.
    pub margins: &'a [u64],
}

impl Plan<'_> {
    /// Chooses the mutant.
    pub fn steer(&mut self, steering: &Steering) {
        self.set(Header::Chosen, steering.chosen.into());
        self.set(Header::ItemBudget, steering.budget.item.into());
        self.set(Header::LaunchBudget, steering.budget.launch.into());
        self.set(Header::Fill, steering.fill as u64);
        for (index, margin) in steering.margins.iter().enumerate() {
            // An image has no margin, and another use for this word.
            self.argument(index)[3] += *margin;
        }
    }

    /// For each place of the kernel at which a mutant could do harm, why nothing would stop it.
    pub fn unguarded_places(&self) -> impl Iterator<Item = &GapReason> {
        use GapReason::*;
        let reasons = self.unchecked.iter().map(|gap| &gap.reason);
        reasons.filter(|reason| {
            matches!(
                reason,
                Assembly | IrregularFlow | UnknownFunction(_) | UnknownSubscript
            )
        })
    }

    /// Whether the budget was too small. `state` is as for [`Plan::read`].
    pub fn has_run_out(&self, state: &[u8]) -> bool {
        word(state, Header::RanOut as u64) != 0
    }

    /// How much of its budget the launch has used.
    pub fn spent(&self, state: &[u8]) -> Budget {
        Budget {
            item: word(state, Header::ItemSpent as u64) as u32,
            launch: word(state, Header::LaunchSpent as u64) as u32,
        }
    }

    /// The numbers of the marks that the launch has set.
    pub fn marks(&self, state: &[u8]) -> Vec<usize> {
        let layout = self.program.layout;
        let set = (layout.marks..layout.counts).filter(|at| word(state, *at) != 0);
        set.map(|at| (at - layout.marks) as usize).collect()
    }
}
