//! Makes a failing program smaller, by making its decisions simpler.
//!
//! Each step costs a build, so the edits that remove the most come first, and no text is tried
//! twice.

use crate::choices::{Decision, DecisionKind};
use crate::program::Program;
use crate::writing::Frame;
use rustc_hash::FxHashSet;

/// A program that needs more steps stays as it then is.
const MOST_STEPS: usize = 400;
/// Every rank below this one is tried.
const FEW_RANKS: u64 = 8;

/// Gives the simpler versions of a decision, from the boldest.
type Edits = fn(&Decision) -> Vec<Decision>;

/// The smallest version of `program` that was found to fail. `fails` runs one. No version has an
/// ingredient that the last one lacked, so the failure cannot turn into that of a known cause.
pub fn shrink<E>(
    program: Program,
    fails: impl FnMut(&Program) -> Result<bool, E>,
) -> Result<Program, E> {
    let mut search = Search {
        text: text_of(&program),
        best: program,
        passed: FxHashSet::default(),
        steps: 0,
        fails,
    };
    loop {
        while search.pass(without_items)? | search.pass(unwrapped)? {}
        if !(search.pass(reset)? | search.pass(lowered)?) {
            return Ok(search.best);
        }
    }
}

struct Search<F> {
    best: Program,
    /// That of `best`.
    text: String,
    passed: FxHashSet<String>,
    steps: usize,
    fails: F,
}

impl<E, F: FnMut(&Program) -> Result<bool, E>> Search<F> {
    /// Tries the edits of each decision, from the outermost. It says whether any was kept.
    fn pass(&mut self, edits: Edits) -> Result<bool, E> {
        let (mut index, mut has_shrunk) = (0, false);
        while self.steps < MOST_STEPS {
            let Some(decision) = nth(&mut self.best.record, &mut index.clone()) else {
                break;
            };
            let mut is_kept = false;
            for simpler in edits(decision) {
                let mut record = self.best.record.clone();
                *nth(&mut record, &mut index.clone()).expect("it is a copy") = simpler;
                is_kept = self.keeps(&record)?;
                if is_kept {
                    break;
                }
            }
            has_shrunk |= is_kept;
            index += usize::from(!is_kept);
        }
        Ok(has_shrunk)
    }

    fn keeps(&mut self, record: &Decision) -> Result<bool, E> {
        let candidate = self.best.replayed(record);
        if candidate.is_empty()
            || Complexity::of(&candidate.record) >= Complexity::of(&self.best.record)
            || !candidate.ingredients().is_subset(&self.best.ingredients())
            || !needs_no_more(&candidate, &self.best)
        {
            return Ok(false);
        }
        let text = text_of(&candidate);
        if text != self.text {
            if self.passed.contains(&text) {
                return Ok(false);
            }
            self.steps += 1;
            if !(self.fails)(&candidate)? {
                self.passed.insert(text);
                return Ok(false);
            }
        }
        (self.best, self.text) = (candidate, text);
        Ok(true)
    }
}

fn text_of(program: &Program) -> String {
    let written = program.write(&Frame::default());
    written.expect("it holds no text from outside").text
}

/// The device is known to have only what `known` needs.
fn needs_no_more(candidate: &Program, known: &Program) -> bool {
    let mut needs = candidate.exercises().flat_map(|own| own.needs());
    needs.all(|need| known.exercises().any(|own| own.needs().contains(need)))
}

/// It falls with each step, so shrinking ends.
#[derive(Default, PartialEq, PartialOrd)]
struct Complexity {
    /// The items of lists, and the numbers that are not zero.
    count: usize,
    sum: u128,
}

impl Complexity {
    fn of(decision: &Decision) -> Self {
        let is_list = decision.kind == DecisionKind::List;
        let mut total = Complexity {
            count: usize::from(decision.value > 0) + usize::from(is_list) * decision.inner.len(),
            sum: decision.value.into(),
        };
        for inner in decision.inner.iter().map(Complexity::of) {
            total.count += inner.count;
            total.sum += inner.sum;
        }
        total
    }
}

/// The decision that comes after `rest` others, if each is counted before those within it.
fn nth<'a>(decision: &'a mut Decision, rest: &mut usize) -> Option<&'a mut Decision> {
    if *rest == 0 {
        return Some(decision);
    }
    *rest -= 1;
    decision.inner.iter_mut().find_map(|inner| nth(inner, rest))
}

/// A list without all, each half, each quarter and so on of its items.
fn without_items(list: &Decision) -> Vec<Decision> {
    let mut edits = Vec::new();
    let (length, is_list) = (list.inner.len(), list.kind == DecisionKind::List);
    let mut size = if is_list { length } else { 0 };
    while size > 0 {
        for start in (0..length).step_by(size).rev() {
            let mut shorter = list.clone();
            shorter.inner.drain(start..length.min(start + size));
            edits.push(shorter);
        }
        size = if size == 1 { 0 } else { size.div_ceil(2) };
    }
    edits
}

/// A part in the form of one from within it, or a list with an item's own list in that item's place.
fn unwrapped(outer: &Decision) -> Vec<Decision> {
    if outer.kind == DecisionKind::Part {
        return nearest_like(outer, outer).into_iter().cloned().collect();
    }
    let mut edits = Vec::new();
    for (index, item) in outer.inner.iter().enumerate() {
        for inner in nearest_like(outer, item) {
            let mut flatter = outer.clone();
            flatter.inner.splice(index..=index, inner.inner.clone());
            edits.push(flatter);
        }
    }
    edits
}

/// The outermost decisions within `whole` that have the label and the kind of `model`.
fn nearest_like<'a>(model: &Decision, whole: &'a Decision) -> Vec<&'a Decision> {
    let found = whole.inner.iter().flat_map(|inner| {
        if inner.label == model.label && inner.kind == model.kind {
            vec![inner]
        } else {
            nearest_like(model, inner)
        }
    });
    found.collect()
}

/// The simplest decision in its place.
fn reset(decision: &Decision) -> Vec<Decision> {
    vec![Decision {
        value: 0,
        inner: Vec::new(),
        ..*decision
    }]
}

fn lowered(rank: &Decision) -> Vec<Decision> {
    let mut values = match rank.value {
        _ if rank.kind != DecisionKind::Rank => Vec::new(),
        value @ ..=FEW_RANKS => Vec::from_iter(1..value),
        value => vec![1, 2, value / 2, value - 1],
    };
    values.dedup();
    let with = |value| Decision {
        value,
        ..rank.clone()
    };
    values.into_iter().map(with).collect()
}
