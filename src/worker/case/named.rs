//! A case's named buffers, and what formulas and references see of them.
//!
//! They never see a part that no launch has written as the kernel sees it. Otherwise the two could
//! agree on it, and where the rest of the buffer varies from run to run, nothing else would tell.

use super::given::GivenBuffer;
use crate::common::model::{Expected, Fill, Finding};
use crate::worker::launch::fills::Holder;
use crate::worker::launch::run::Memory;
use crate::worker::launch::types::Resolved;
use crate::worker::opencl::Context;
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::{Blank, Unwritten};
use crate::worker::values::fill;
use kernlit_parser::Data;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// One run's named buffers.
#[derive(Default)]
pub struct NamedBuffers {
    pub memories: Vec<Rc<Memory>>,
    /// For each, its layout and its fill, unless the test gave its contents.
    pub blanks: Vec<Option<(Layout, Fill)>>,
    /// For each, what the test has put into it.
    pub given: Vec<GivenBuffer>,
    /// What each held when the loop began that is under way, if one is.
    pub before_loop: Option<Vec<Vec<u8>>>,
}

impl NamedBuffers {
    /// Lets the two buffers with these indices change places.
    pub fn swap(&mut self, [first, second]: [usize; 2]) {
        self.memories.swap(first, second);
        self.blanks.swap(first, second);
        self.given.swap(first, second);
        if let Some(before) = &mut self.before_loop {
            before.swap(first, second);
        }
    }

    pub fn read_all(&self, context: &Context) -> Result<Vec<Vec<u8>>, Finding> {
        self.memories.iter().map(|it| it.read(context)).collect()
    }

    /// Tells each output in a named buffer what `unwritten` and `unchanged` are to compare with.
    ///
    /// In a loop, that is what it held before the loop. Otherwise a kernel could spoil a value in
    /// the first iteration, and be right to leave it so in the last.
    pub fn supply_earlier_values(
        &self,
        resolved: &mut Resolved,
        expected: &Expected,
        context: &Context,
    ) -> Result<(), Finding> {
        for number in 0..resolved.outputs.len() {
            let output = &resolved.outputs[number];
            let is_unchanged = output.written.data == Data::Unchanged
                && expected.follows_header()
                && self.before_loop.is_some();
            let (Holder::Named(buffer), Some(expectation)) =
                (resolved.holder(output.index), &output.expectation)
            else {
                continue;
            };
            if expectation.unwritten.is_empty() && !is_unchanged {
                continue;
            }
            let mut bytes = match &self.before_loop {
                Some(before) => before[buffer].clone(),
                None => self.memories[buffer].read(context)?,
            };
            for (start, data) in resolved.data_for(buffer) {
                bytes[start..][..data.bytes.len()].copy_from_slice(&data.bytes);
            }
            if let Some(part) = resolved.part(output.index) {
                bytes = bytes[part].to_vec();
            }
            let earlier = Arc::new(output.extent.array(bytes));
            match &mut resolved.outputs[number].expectation {
                Some(expectation) if is_unchanged => expectation.array = earlier,
                Some(expectation) => expectation.before = Some(earlier),
                None => {}
            }
        }
        Ok(())
    }
}

/// What the runs so far have seen of the named buffers before one launch.
#[derive(Default)]
pub struct NamedHistory {
    /// By the buffer's index, its first fill and the components that held their fill every time.
    seen: RefCell<HashMap<usize, (Fill, Unwritten)>>,
}

impl NamedHistory {
    /// The bytes of the buffer with this index, with another value wherever it was never written.
    pub fn read(
        &self,
        named: &NamedBuffers,
        index: usize,
        context: &Context,
    ) -> Result<Vec<u8>, Finding> {
        let bytes = named.memories[index].read(context)?;
        let Some((layout, fill)) = named.blanks[index].clone() else {
            return Ok(bytes);
        };
        let mut array = Array { layout, bytes };
        let mut seen = self.seen.borrow_mut();
        let (first_fill, earlier) = seen.remove(&index).unzip();
        let first_fill = first_fill.unwrap_or(fill);
        let unwritten = Unwritten::find(&array, Blank::Plain(fill), None, earlier.as_ref());
        // One fill alone may equal a value that was written.
        if fill != first_fill && !unwritten.is_empty() {
            array = with_other_values(&array, &unwritten);
        }
        seen.insert(index, (first_fill, unwritten));
        Ok(array.bytes)
    }
}

/// Narrow values are left alone, since those that vary can equal two fills by chance.
fn with_other_values(array: &Array, unwritten: &Unwritten) -> Array {
    let mut changed = array.clone();
    changed.fill(|index, scalar| {
        if scalar.size() >= 4 && unwritten.contains(index) {
            fill::bits(Fill::OtherPoison, index, scalar)
        } else {
            array.get(index).bits
        }
    });
    changed
}
