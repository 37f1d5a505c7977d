//! What a recorded test expects of one buffer or image that its kernel may write.

use super::store::Store;
use super::values::{Element, MAX_INLINE, Values, wrapped};
use kernlit_parser::Scalar;
use std::collections::BTreeSet;
use std::io;

/// With more stretches of equal marks than this, the marks become data.
const MAX_STRETCHES: usize = 4;

/// What is expected of one component. The numbers stand in tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Compared = 0,
    /// The launch did not touch it, so no tolerance may apply.
    Untouched = 1,
    Varies = 2,
}

/// How far another correct driver's values may be off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slack {
    None,
    Floats,
    /// The kernel writes floats, which the image rounds to levels.
    Levels,
}

pub struct Output {
    pub before: Values,
    /// `None` if the launch never ended.
    pub after: Option<Values>,
    pub slack: Slack,
    /// One for each component, or none.
    pub marks: Vec<Mark>,
    pub is_unordered: bool,
}

/// The text of an `arg_out` after its type, and the named buffers that this reads.
#[derive(Default)]
pub struct OutputText {
    pub data: String,
    pub buffers: String,
}

impl Output {
    pub fn is_changed(&self, index: usize) -> bool {
        self.after
            .as_ref()
            .is_none_or(|it| it.bits(index) != self.before.bits(index))
    }

    pub fn mark(&self, index: usize) -> Mark {
        self.marks.get(index).copied().unwrap_or(Mark::Compared)
    }

    pub fn set_marks(&mut self, mark_of: impl Fn(&Self, usize) -> Mark) {
        self.marks = Vec::from_iter(self.indices().map(|index| mark_of(self, index)));
        if self.marks.iter().all(|it| *it == Mark::Compared) {
            self.marks.clear();
        }
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        0..self.before.component_count()
    }

    /// Whether a kernel that does nothing would fail on it.
    pub fn checks_a_change(&self) -> bool {
        self.indices()
            .any(|it| self.mark(it) == Mark::Compared && self.is_changed(it))
    }

    /// `name` is the start of the names of any buffers that it needs.
    pub fn text(
        &self,
        name: &str,
        store: &Store,
        files: &mut BTreeSet<String>,
    ) -> io::Result<OutputText> {
        let mut text = OutputText::default();
        let Some(after) = &self.after else {
            text.data = "?".into();
            return Ok(text);
        };
        let has = |mark: Mark| self.indices().any(|index| self.mark(index) == mark);
        if !has(Mark::Varies)
            && (!has(Mark::Compared)
                || (self.slack == Slack::None && after.bytes == self.before.bytes))
        {
            text.data = "unchanged".into();
            return Ok(text);
        }
        text.data = if self.marks.is_empty() {
            after.data(store, files)?
        } else if !has(Mark::Untouched) && after.component_count() <= MAX_INLINE {
            let literal = |index| match self.mark(index) {
                Mark::Varies => "_".into(),
                _ => after.literal(index),
            };
            wrapped(self.indices().map(literal))
        } else {
            let mut declare = |ending: &str, values: &Values| {
                let data = values.data(store, files)?;
                text.buffers +=
                    &format!("buffer: {name}_{ending} {} {data}\n", values.declaration());
                io::Result::Ok(format!("initial({name}_{ending})[i]"))
            };
            let value = declare("after", after)?;
            format!(
                "expr {}",
                self.formula(&value, |marks| declare("marks", marks))?
            )
        };
        text.data += &self.tolerance(after);
        text.data += if self.is_unordered { " unordered" } else { "" };
        Ok(text)
    }

    /// `declare` makes a named buffer of the marks, and gives the way to read it.
    fn formula(
        &self,
        value: &str,
        declare: impl FnOnce(&Values) -> io::Result<String>,
    ) -> io::Result<String> {
        let word = |mark: Mark| match mark {
            Mark::Compared => value,
            Mark::Untouched => "unwritten",
            Mark::Varies => "_",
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
            let used = [Mark::Compared, Mark::Untouched, Mark::Varies].into_iter();
            let used = used.filter(|it| self.marks.contains(it));
            choices.extend(used.map(|mark| (format!("{read} == {}", mark as u8), mark)));
        }
        let (_, last) = choices.pop().expect("there is a mark");
        let others = choices
            .iter()
            .map(|(condition, mark)| format!("{condition} ? {} : ", word(*mark)));
        Ok(String::from_iter(others) + word(last))
    }

    /// A sum whose terms cancel is off by a share of those terms, and not of itself. The median stands
    /// for them, since a few huge values must not widen it.
    fn tolerance(&self, after: &Values) -> String {
        let floats = after.element.scalars().filter(|it| it.is_float());
        let share = match (self.slack, floats.min_by_key(|it| it.size())) {
            (Slack::Levels, _) => return " tolerance 1".into(),
            (Slack::None, _) | (_, None) => return String::new(),
            (_, Some(Scalar::Half)) => 1e-2,
            (_, Some(Scalar::Float)) => 1e-4,
            _ => 1e-10,
        };
        if !after.element.scalars().all(Scalar::is_float) {
            // It is the one tolerance that keeps a struct's integers exact.
            let has_half = after.element.scalars().any(|it| it == Scalar::Half);
            return format!(" tolerance {} spec_ulp", if has_half { 8 } else { 1024 });
        }
        let counted = self.indices().filter(|&it| self.mark(it) == Mark::Compared);
        let sizes = counted.map(|it| after.scalar(it).real(after.bits(it)).abs());
        let mut sizes = Vec::from_iter(sizes.filter(|it| it.is_normal()));
        let mut text = format!(" tolerance {share:e} rel");
        if !sizes.is_empty() {
            let middle = (sizes.len() - 1) / 2;
            let median = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
            text += &format!(" tolerance {:.0e}", share * median);
        }
        text
    }
}
