//! A value that is worked out once, when it is first needed.
//!
//! Unlike a `OnceCell`, it notices when working it out needs the value itself.

use crate::common::model::Finding;
use kernlit_parser::Span;
use std::cell::RefCell;
use std::fmt::Display;

enum Progress<T> {
    Unknown,
    Working,
    Known(T),
}

pub struct Memo<T>(RefCell<Progress<T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(RefCell::new(Progress::Unknown))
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
        match &*self.0.borrow() {
            Progress::Known(value) => return Ok(value.clone()),
            Progress::Working => {
                return Err(Finding::mistake(span, format!("{what} depends on itself")));
            }
            Progress::Unknown => {}
        }
        self.0.replace(Progress::Working);
        let result = work_out();
        self.0.replace(match &result {
            Ok(value) => Progress::Known(value.clone()),
            Err(_) => Progress::Unknown,
        });
        result
    }
}
