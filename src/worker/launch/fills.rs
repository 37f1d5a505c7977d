//! Which fill each part of memory gets in one run.
//!
//! A round has one fill everywhere. The search for a cause gives one region another.

use crate::common::model::Fill;

/// A buffer or an image of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// The one that is made for the parameter with this index in this launch.
    Argument { launch: usize, index: usize },
    /// The named buffer with this index.
    Named(usize),
}

/// A *region* is a part of memory that a test does not give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    Contents(Holder),
    GuardBefore(Holder),
    GuardAfter(Holder),
    /// The local memory of all launches.
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fills {
    all: Fill,
    exception: Option<(Region, Fill)>,
}

impl Fills {
    pub fn everywhere(all: Fill) -> Self {
        let exception = None;
        Fills { all, exception }
    }

    pub fn except(self, region: Region, fill: Fill) -> Self {
        let exception = Some((region, fill));
        Fills { exception, ..self }
    }

    pub fn of(&self, region: Region) -> Fill {
        match self.exception {
            Some((excepted, fill)) if excepted == region => fill,
            _ => self.all,
        }
    }
}
