//! What a worker's reply to a task comes to: a fact about the case, or an observation of it.

use crate::common::model::protocol::Reply;
use crate::common::model::{RandomInput, Space, SweptSize};
use crate::parent::judge::Observation;
use std::convert::Infallible;

pub enum Answer<T> {
    /// The task asked a question about its case, and did not run it.
    Told(T),
    Observed(Box<Observation>),
}

impl<T> From<Observation> for Answer<T> {
    fn from(observation: Observation) -> Self {
        Answer::Observed(observation.into())
    }
}

/// What a worker can tell of a case without running it.
pub trait Fact: Sized {
    /// `None` if the reply is to another question.
    fn of(reply: Reply) -> Option<Self>;
}

impl Fact for Vec<SweptSize> {
    fn of(reply: Reply) -> Option<Self> {
        match reply {
            Reply::Sizes(sizes) => Some(sizes),
            _ => None,
        }
    }
}

impl Fact for Space {
    fn of(reply: Reply) -> Option<Self> {
        match reply {
            Reply::Space(space) => Some(space),
            _ => None,
        }
    }
}

impl Fact for Vec<RandomInput> {
    fn of(reply: Reply) -> Option<Self> {
        match reply {
            Reply::RandomInputs(inputs) => Some(inputs),
            _ => None,
        }
    }
}

/// A task that runs its case is told nothing.
impl Fact for Infallible {
    fn of(_: Reply) -> Option<Self> {
        None
    }
}
