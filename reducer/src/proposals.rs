//! Weighs each edit of a program, together with the code that it leaves unused.

use crate::Roots;
use crate::code::{Code, Word};
use crate::edit::{Cut, Cuts, Edit, EditKey, Run, spelt_out};
use crate::edits::{self, Material};
use crate::effects::Effects;
use crate::slicing::Slicer;
use crate::vetting::Hazards;
use clc::tree::Tokens;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// Weighing an edit takes about one unit for each word of the program. This many take about as long
/// as a small build.
pub const USUAL_EFFORT: usize = 20_000_000;

/// The edits that make one version of a program smaller.
pub struct Proposals {
    pub code: Code,
    pub all: Vec<Proposal>,
    /// Whether some edits have not been weighed.
    pub is_partial: bool,
    /// It is `None` for code that has no tree, as is `slicer`.
    pub hazards: Option<Hazards>,
    slicer: Option<Slicer>,
    /// The weight of all words before each.
    weights: Vec<usize>,
}

pub struct Proposal {
    pub edit: Edit,
    pub key: EditKey,
    pub loss: Loss,
}

/// What a program loses by some cuts.
pub struct Loss {
    pub weight: usize,
    /// The words that are gone, in their order.
    pub words: Vec<Tokens>,
}

/// What becomes of code that is unused before any edit.
#[derive(Clone, Copy, PartialEq)]
pub enum UnusedCode {
    Swept,
    /// The failure needs some of it.
    Pinned,
}

/// Sweeps up what only the edited program's own tree shows to be unused, such as a statement that
/// has lost its effect.
pub fn swept(mut code: Code, roots: &Roots) -> Code {
    loop {
        let swept = code.read(|unit| {
            let cuts = Slicer::new(unit, &Effects::new(unit), roots).sweep_after(&[])?;
            let runs = Cuts::new(&cuts).runs(0..code.words.len())?;
            Some(spelt_out(&runs, &code.words))
        });
        match swept.flatten() {
            Some(words) if words.len() < code.words.len() => code.words = words.into(),
            _ => return code,
        }
    }
}

impl Proposals {
    pub fn new(code: Code, roots: &Roots, unused: UnusedCode, effort: usize) -> Self {
        let from_tree = code.read(|unit| {
            let effects = Effects::new(unit);
            let mut slicer = Slicer::new(unit, &effects, roots);
            let has_unused = slicer
                .sweep_after(&[])
                .is_some_and(|swept| !swept.is_empty());
            let mut edits = vec![Edit::harmless(Vec::new())];
            match unused {
                // Most of a large program may be unused, and nothing in there is worth weighing.
                UnusedCode::Swept if has_unused => {}
                _ => edits = Material::new(unit, &effects, roots).edits(),
            }
            if unused == UnusedCode::Pinned {
                slicer.pin_unused_code();
            }
            (edits, slicer, Hazards::of(unit, roots))
        });
        let (edits, slicer, hazards) = match from_tree {
            Some((edits, slicer, hazards)) => (edits, Some(slicer), Some(hazards)),
            None => (edits::without_tree(&code.words), None, None),
        };
        let weights = code.words.iter().scan(0, |sum, word| {
            *sum += word.weight();
            Some(*sum)
        });
        let mut proposals = Proposals {
            weights: [0].into_iter().chain(weights).collect(),
            code,
            all: Vec::new(),
            is_partial: false,
            hazards,
            slicer,
        };
        proposals.weigh(edits, effort);
        proposals
    }

    fn weigh(&mut self, mut edits: Vec<Edit>, effort: usize) {
        let most = effort / self.code.words.len().max(1) + 1;
        self.is_partial = edits.len() > most;
        if self.is_partial {
            let words = |edit: &Edit| edit.cuts.iter().map(|cut| cut.range.len()).sum::<usize>();
            edits.sort_by_cached_key(|edit| Reverse(words(edit)));
        }
        let mut seen = FxHashSet::default();
        for edit in edits.into_iter().take(most) {
            let key = edit.key(&self.code.words);
            if seen.insert(key)
                && let Some(loss) = self.after(&edit.cuts, |runs| self.loss(runs)).flatten()
            {
                self.all.push(Proposal { edit, key, loss });
            }
        }
    }

    /// The program after these cuts, unless it is no smaller or plainly broken.
    pub fn edited(&self, cuts: &[Cut]) -> Option<Code> {
        self.after(cuts, |runs| {
            self.loss(runs)?;
            let words = spelt_out(runs, &self.code.words).into();
            Some(Code { words })
        })?
    }

    pub fn weight(&self) -> usize {
        self.weights[self.code.words.len()]
    }

    fn after<T>(&self, cuts: &[Cut], look: impl FnOnce(&[Run]) -> T) -> Option<T> {
        let swept = match &self.slicer {
            Some(slicer) => slicer.sweep_after(cuts)?,
            None => Vec::new(),
        };
        let runs = Cuts::new(swept.iter().chain(cuts)).runs(0..self.code.words.len())?;
        Some(look(&runs))
    }

    fn loss(&self, runs: &[Run]) -> Option<Loss> {
        let (mut kept, mut weight) = (Vec::new(), 0);
        for run in runs {
            weight += match run {
                Run::Old(range) => self.weights[range.end] - self.weights[range.start],
                Run::New(words) => words.iter().map(Word::weight).sum(),
            };
            if let Run::Old(range) = run
                && !range.is_empty()
            {
                kept.push(range.clone());
            }
        }
        let weight = self.weight().checked_sub(weight).filter(|lost| *lost > 0)?;
        kept.sort_by_key(|range| range.start);
        let (mut words, mut next) = (Vec::new(), 0);
        let end = self.code.words.len();
        for range in kept.into_iter().chain(std::iter::once(end..end)) {
            words.extend((next < range.start).then_some(next..range.start));
            next = next.max(range.end);
        }
        Some(Loss { weight, words })
    }
}
