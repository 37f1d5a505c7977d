//! A value that is worked out once, when it is first needed.
//!
//! Unlike a `OnceCell`, it notices when working it out needs the value itself.

use crate::common::model::Finding;
use kernlit_parser::Span;
use std::cell::{Cell, OnceCell};
use std::fmt::Display;

pub struct Memo<T> {
    value: OnceCell<T>,
    is_working: Cell<bool>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        let (value, is_working) = Default::default();
        Memo { value, is_working }
    }
}

impl<T: Clone> Memo<T> {
    /// `span` is where the value is needed, and `what` names it in a mistake.
    pub fn get(
        &self,
        span: Span,
        what: &dyn Display,
        work_out: impl FnOnce() -> Result<T, Finding>,
    ) -> Result<T, Finding> {
        if let Some(value) = self.value.get() {
            return Ok(value.clone());
        }
        if self.is_working.replace(true) {
            return Err(Finding::mistake(span, format!("{what} depends on itself")));
        }
        let result = work_out();
        self.is_working.set(false);
        result.map(|value| self.value.get_or_init(|| value).clone())
    }
}
