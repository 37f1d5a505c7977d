//! What a recorded test expects of one buffer or image that its kernel may write.

use super::store::Store;
use super::tolerance::{Bound, Slack};
use super::values::{Element, Values, wrapped};
use crate::common::content_name::MAX_INLINE;
use kernlit_recorder::ledger::Bytes;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io;

/// With more stretches of equal marks than this, the marks become data.
const MAX_STRETCHES: usize = 4;

/// What is expected of one component. The numbers stand in tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Compared = 0,
    /// The launch did not touch it, so no tolerance may apply.
    Untouched = 1,
    Varies = 2,
}

#[derive(Clone)]
pub struct Output {
    pub before: Values,
    /// The stretches of `before` that the application never set, in order.
    pub unset: Vec<Bytes>,
    /// Whether the header gives `before`.
    pub has_data: bool,
    /// `None` if the launch never ended.
    pub after: Option<Values>,
    pub slack: Slack,
    /// One for each component, or none.
    pub marks: Vec<Treatment>,
    pub is_unordered: bool,
    /// Choosing it sorts all values, so it is kept until they or the marks change.
    pub bound: OnceCell<Bound>,
}

/// The names that an output's text may use.
pub struct OutputNames<'a> {
    /// The start of the names of any buffers that it needs.
    pub stem: &'a str,
    /// The words for `_` and `unwritten`, which a parameter may hide.
    pub not_compared: String,
    pub unwritten: String,
}

/// The text of an `arg_out` after its type, and the named buffers that this reads.
#[derive(Default)]
pub struct OutputText {
    pub data: String,
    /// The value of each `buffer` key.
    pub buffers: Vec<String>,
}

impl Output {
    #[inline]
    pub fn is_changed(&self, index: usize) -> bool {
        self.after
            .as_ref()
            .is_none_or(|after| after.bits(index) != self.before.bits(index))
    }

    /// Whether this component has a byte that the application never set.
    #[inline]
    pub fn is_unset(&self, index: usize) -> bool {
        let start = self.before.offset(index);
        let end = start + self.before.scalar(index).size();
        let next = self.unset.partition_point(|bytes| bytes.end <= start);
        self.unset.get(next).is_some_and(|bytes| bytes.start < end)
    }

    #[inline]
    pub fn mark(&self, index: usize) -> Treatment {
        self.marks
            .get(index)
            .copied()
            .unwrap_or(Treatment::Compared)
    }

    /// Whether the launch touched none of it.
    pub fn is_untouched(&self) -> bool {
        self.indices()
            .all(|index| self.mark(index) == Treatment::Untouched)
    }

    pub fn set_marks(&mut self, mark_of: impl Fn(&Self, usize) -> Treatment) {
        self.marks = Vec::from_iter(self.indices().map(|index| mark_of(self, index)));
        if self.marks.iter().all(|mark| *mark == Treatment::Compared) {
            self.marks = Vec::new();
        }
        self.forget_bound();
    }

    /// It must follow any change to `before` or `after`.
    pub fn forget_bound(&mut self) {
        self.bound.take();
    }

    /// What a user should know, if replays have shown that it varies.
    pub fn note(&self, target: &str) -> Option<String> {
        if self.is_unordered {
            return Some(format!(
                "the order of `{target}` varies from run to run, so it is `unordered`"
            ));
        }
        let varying = self.marks.iter().filter(|mark| **mark == Treatment::Varies);
        let count = varying.count();
        (count > 0).then(|| {
            let all = self.marks.len();
            format!(
                "`{target}` varies from run to run, so {count} of its {all} values are not compared"
            )
        })
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        0..self.before.component_count()
    }

    /// Whether a kernel that does nothing would fail on it.
    pub fn checks_a_change(&self) -> bool {
        let Some(after) = &self.after else {
            return true;
        };
        if after.bytes == self.before.bytes {
            return false;
        }
        let tolerance = self.tolerance(after);
        let mut compared = self.treated_as(Treatment::Compared);
        compared.any(|at| !tolerance.hides_change(&self.before, after, at))
    }

    pub fn text(
        &self,
        names: &OutputNames,
        store: &Store,
        files: &mut BTreeSet<String>,
    ) -> io::Result<OutputText> {
        let mut text = OutputText::default();
        let Some(after) = &self.after else {
            text.data = "?".into();
            return Ok(text);
        };
        let has = |mark: Treatment| self.marks.contains(&mark);
        if self.is_untouched() && !self.has_data {
            text.data = format!("expr {}", names.unwritten);
            return Ok(text);
        }
        let is_exactly_as_before = self.slack == Slack::None && after.bytes == self.before.bytes;
        if self.is_untouched() || (is_exactly_as_before && !has(Treatment::Varies)) {
            text.data = "unchanged".into();
            return Ok(text);
        }
        text.data = if self.marks.is_empty() {
            after.data(store, files)?
        } else if !has(Treatment::Untouched) && after.component_count() <= MAX_INLINE {
            let literal = |index| match self.mark(index) {
                Treatment::Varies => "_".into(),
                _ => after.literal(index),
            };
            wrapped(self.indices().map(literal))
        } else {
            let name = names.stem;
            let mut declare = |ending: &str, values: &Values| {
                let data = values.data(store, files)?;
                let ty = values.declaration();
                text.buffers.push(format!("{name}_{ending} {ty} {data}"));
                io::Result::Ok(format!("initial({name}_{ending})[i]"))
            };
            // These may be anything that the kernel found in memory, or left there.
            let is_stray = |&at: &usize| match self.mark(at) {
                Treatment::Compared => false,
                Treatment::Untouched => self.is_unset(at),
                Treatment::Varies => true,
            };
            let mut compared = Cow::Borrowed(after);
            for at in (self.indices()).filter(|at| is_stray(at) && after.bits(*at) != 0) {
                compared.to_mut().clear(at);
            }
            let value = declare("after", &compared)?;
            let formula = self.formula(&value, names, |marks| declare("marks", marks))?;
            format!("expr {formula}")
        };
        text.data += &self.tolerance(after).to_string();
        text.data += if self.is_unordered { " unordered" } else { "" };
        Ok(text)
    }

    /// `declare` makes a named buffer of the marks, and gives the way to read it.
    fn formula(
        &self,
        value: &str,
        names: &OutputNames,
        declare: impl FnOnce(&Values) -> io::Result<String>,
    ) -> io::Result<String> {
        let word = |mark: Treatment| match mark {
            Treatment::Compared => value,
            Treatment::Untouched => &names.unwritten,
            Treatment::Varies => &names.not_compared,
        };
        let stretches = Vec::from_iter(self.marks.chunk_by(|a, b| a == b).take(MAX_STRETCHES + 1));
        let mut choices = Vec::new();
        if stretches.len() <= MAX_STRETCHES {
            let mut end = 0;
            for stretch in stretches {
                end += stretch.len();
                choices.push((format!("i < {end}"), stretch[0]));
            }
        } else {
            let bytes = self.marks.iter().map(|&mark| mark as u8).collect();
            let read = declare(&Values {
                element: Element::byte(),
                bytes,
            })?;
            let used = [Treatment::Compared, Treatment::Untouched, Treatment::Varies].into_iter();
            let used = used.filter(|mark| self.marks.contains(mark));
            choices.extend(used.map(|mark| (format!("{read} == {}", mark as u8), mark)));
        }
        let (_, last) = choices.pop().expect("there is a mark");
        let others = choices
            .iter()
            .map(|(condition, mark)| format!("{condition} ? {} : ", word(*mark)));
        Ok(String::from_iter(others) + word(last))
    }

    /// The indices of the components that have this mark.
    fn treated_as(&self, mark: Treatment) -> impl Iterator<Item = usize> + Clone {
        self.indices().filter(move |&at| self.mark(at) == mark)
    }

    fn tolerance(&self, after: &Values) -> Bound {
        let compared = self.treated_as(Treatment::Compared);
        *(self.bound).get_or_init(|| Bound::choose(self.slack, &self.before, after, compared))
    }
}
