//! What the launch of a program with [`Switches`](crate::Switches) has beyond any other.

use super::plan::Plan;
use super::reading::word;
use crate::findings::GapReason;
use crate::runtime::layout::Header;

/// How one launch of a program with mutants is to go.
pub struct Steering<'a> {
    /// The number of the mutant that is on. With 0 none is, and the marks are set.
    pub chosen: u32,
    /// How many rounds of loops a work-item may make in all. It then leaves every loop.
    pub budget: u64,
    /// What a refused read gives, and what an unset variable holds.
    pub fill: i8,
    /// For each argument, how many bytes on each side of its buffer are there to be read and
    /// written. A contained mutant may touch those, as it would if it ran plainly.
    pub margins: &'a [u64],
}

impl Plan<'_> {
    /// Chooses the mutant.
    pub fn steer(&mut self, steering: &Steering) {
        self.set(Header::Chosen, steering.chosen.into());
        self.set(Header::Budget, steering.budget);
        self.set(Header::Fill, steering.fill as u64);
        for (index, margin) in steering.margins.iter().enumerate() {
            self.argument(index)[3] = *margin;
        }
    }

    /// For each place of the kernel at which a mutant could do harm, why nothing would stop it.
    pub fn unguarded_places(&self) -> impl Iterator<Item = &GapReason> {
        use GapReason::{Assembly, IrregularFlow, UnknownFunction, UnknownSubscript};
        let reasons = self.unchecked.iter().map(|gap| &gap.reason);
        reasons.filter(|reason| {
            matches!(
                reason,
                Assembly | IrregularFlow | UnknownFunction(_) | UnknownSubscript
            )
        })
    }

    /// Whether some work-item used up its budget. `state` is as for [`Plan::read`].
    pub fn has_run_out(&self, state: &[u8]) -> bool {
        word(state, Header::RanOut as u64) != 0
    }

    /// The numbers of the marks that the launch has set.
    pub fn marks(&self, state: &[u8]) -> Vec<usize> {
        let layout = self.program.layout;
        let set = (layout.marks..layout.counts).filter(|at| word(state, *at) != 0);
        set.map(|at| (at - layout.marks) as usize).collect()
    }
}
