//! The decisions from which a program is drawn.
//!
//! They come from a seed, or from a record of earlier ones that has been made simpler. So a family
//! must take every decision from here, and put the simplest option first: zero, `false`, the first
//! of a slice and the shortest list are what shrinking aims for, and what a missing decision gives.

use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;

/// It says what a decision is about. A replay finds a decision by its label, so that a change to one
/// leaves the others in their places.
pub type Label = &'static str;

/// One decision, or a tree of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub label: Label,
    pub kind: DecisionKind,
    pub value: u64,
    pub inner: Vec<Decision>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecisionKind {
    /// A number, of which each lower one is simpler.
    Rank,
    /// A number, of which only zero is simpler.
    Noise,
    /// The decisions of one thing, such as an expression.
    Part,
    /// Parts, of which any may be left out.
    List,
}

impl Decision {
    fn new(label: Label, kind: DecisionKind, value: u64) -> Self {
        Decision {
            label,
            kind,
            value,
            inner: Vec::new(),
        }
    }
}

/// A part that is being drawn.
struct OpenPart<'a> {
    /// What the record has for it, and has not given yet. The next one is the last.
    unused: Vec<&'a Decision>,
    taken: Vec<Decision>,
}

pub struct Choices<'a> {
    /// `None` in a replay.
    random: Option<fastrand::Rng>,
    /// For each label of [`Self::kind`], a bit for each option that is turned off.
    turned_off: FxHashMap<Label, u64>,
    open: OpenPart<'a>,
}

impl<'a> Choices<'a> {
    pub fn from_seed(seed: u64) -> Self {
        Choices::new(Some(fastrand::Rng::with_seed(seed)), &[])
    }

    pub fn from_record(record: &'a Decision) -> Self {
        Choices::new(None, &record.inner)
    }

    fn new(random: Option<fastrand::Rng>, recorded: &'a [Decision]) -> Self {
        Choices {
            random,
            turned_off: FxHashMap::default(),
            open: OpenPart::of(recorded),
        }
    }

    /// The decisions that were taken.
    pub fn into_record(self) -> Decision {
        Decision {
            inner: self.open.taken,
            ..Decision::new("", DecisionKind::Part, 0)
        }
    }

    /// A number of which a lower one is simpler, such as a length. Shrinking tries several.
    pub fn amount(&mut self, label: Label, range: RangeInclusive<u32>) -> u32 {
        range.start() + self.uniform(label, DecisionKind::Rank, range.end() - range.start())
    }

    /// A number that matters little, such as a constant. Shrinking only tries the least.
    pub fn any_in(&mut self, label: Label, range: RangeInclusive<u32>) -> u32 {
        range.start() + self.uniform(label, DecisionKind::Noise, range.end() - range.start())
    }

    pub fn bits(&mut self, label: Label) -> u64 {
        self.number(label, DecisionKind::Noise, u64::MAX, |rng| rng.u64(..))
    }

    pub fn chance(&mut self, label: Label, percent: u32) -> bool {
        self.weighted(label, &[(100 - percent, false), (percent, true)])
    }

    pub fn pick<T: Clone>(&mut self, label: Label, options: &[T]) -> T {
        options[self.amount(label, 0..=options.len() as u32 - 1) as usize].clone()
    }

    /// Each option has its weight before it. Only shrinking can reach one whose weight is 0.
    pub fn weighted<T: Clone>(&mut self, label: Label, options: &[(u32, T)]) -> T {
        self.weighted_without(label, options, 0)
    }

    /// Like [`Self::weighted`], but each exercise turns about half of the options off, though never
    /// the first that has a weight. So some exercises are dense in one thing, and some are free of
    /// what a known cause needs (swarm testing, after Groce and others, 2012).
    pub fn kind<T: Clone>(&mut self, label: Label, options: &[(u32, T)]) -> T {
        let mut turned_off = 0;
        if let Some(rng) = &mut self.random {
            let first = options.iter().position(|(weight, _)| *weight > 0);
            turned_off = *self.turned_off.entry(label).or_insert_with(|| rng.u64(..));
            turned_off &= !(1 << (first.unwrap_or(0) % 64));
        }
        self.weighted_without(label, options, turned_off)
    }

    /// Has [`Self::kind`] turn off other options from now on.
    pub fn start_exercise(&mut self) {
        self.turned_off.clear();
    }

    /// Groups the decisions of `draw`. Shrinking resets a part as a whole, and puts a part with the
    /// same label from within it in its place, as an operand takes that of its operation.
    pub fn part<T>(&mut self, label: Label, draw: impl FnOnce(&mut Self) -> T) -> T {
        self.within(label, DecisionKind::Part, draw)
    }

    /// Draws one part for each item. Shrinking removes items, down to `least`.
    pub fn list<T>(
        &mut self,
        label: Label,
        least: u32,
        usual: RangeInclusive<u32>,
        mut draw: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        self.within(label, DecisionKind::List, |choices| {
            let length = match &mut choices.random {
                Some(rng) => rng.u32(usual),
                None => least.max(choices.open.unused.len() as u32),
            };
            Vec::from_iter((0..length).map(|_| choices.part(label, &mut draw)))
        })
    }

    fn uniform(&mut self, label: Label, kind: DecisionKind, most: u32) -> u32 {
        let most = u64::from(most);
        self.number(label, kind, most, |rng| rng.u64(..=most)) as u32
    }

    fn weighted_without<T: Clone>(&mut self, label: Label, options: &[(u32, T)], off: u64) -> T {
        let weight = |index: usize| options[index].0 * u32::from(off >> (index % 64) & 1 == 0);
        let draw = |rng: &mut fastrand::Rng| {
            let mut rest = rng.u32(..(0..options.len()).map(weight).sum::<u32>());
            let mut index = 0;
            while rest >= weight(index) {
                rest -= weight(index);
                index += 1;
            }
            index as u64
        };
        let index = self.number(label, DecisionKind::Rank, options.len() as u64 - 1, draw);
        options[index as usize].1.clone()
    }

    fn number(
        &mut self,
        label: Label,
        kind: DecisionKind,
        most: u64,
        draw: impl FnOnce(&mut fastrand::Rng) -> u64,
    ) -> u64 {
        let value = match &mut self.random {
            Some(rng) => draw(rng),
            None => (self.open.take(label, kind)).map_or(0, |recorded| recorded.value.min(most)),
        };
        self.open.taken.push(Decision::new(label, kind, value));
        value
    }

    fn within<T>(
        &mut self,
        label: Label,
        kind: DecisionKind,
        draw: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let recorded = self.open.take(label, kind);
        let inner = OpenPart::of(recorded.map_or(&[], |part| &part.inner));
        let outer = std::mem::replace(&mut self.open, inner);
        let drawn = draw(self);
        let inner = std::mem::replace(&mut self.open, outer).taken;
        self.open.taken.push(Decision {
            inner,
            ..Decision::new(label, kind, 0)
        });
        drawn
    }
}

impl<'a> OpenPart<'a> {
    fn of(recorded: &'a [Decision]) -> Self {
        OpenPart {
            unused: recorded.iter().rev().collect(),
            taken: Vec::new(),
        }
    }

    fn take(&mut self, label: Label, kind: DecisionKind) -> Option<&'a Decision> {
        let is_meant = |own: &&Decision| own.label == label && own.kind == kind;
        let index = self.unused.iter().rposition(is_meant)?;
        Some(self.unused.remove(index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(choices: &mut Choices) -> Vec<(u32, bool, char)> {
        choices.list("item", 1, 5..=9, |choices| {
            let letter = choices.kind("letter", &[(0, 'a'), (1, 'b'), (1, 'c')]);
            let size = choices.amount("size", 3..=90);
            (size, choices.chance("flag", 50), letter)
        })
    }

    #[test]
    fn a_record_gives_the_same_again_and_an_empty_one_gives_the_simplest() {
        let mut choices = Choices::from_seed(7);
        let drawn = draw(&mut choices);
        assert!(drawn.iter().all(|item| item.2 != 'a'));
        let mut record = choices.into_record();
        assert_eq!(draw(&mut Choices::from_record(&record)), drawn);
        record.inner.clear();
        assert_eq!(draw(&mut Choices::from_record(&record)), [(3, false, 'a')]);
    }
}
