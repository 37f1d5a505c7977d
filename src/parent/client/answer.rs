//! What a worker's reply to an order comes to: a fact about the case, or an observation of it.

use crate::common::model::protocol::{Reply, Request};
use crate::common::model::transcript::{Flattened, Transcript};
use crate::common::model::{
    Binaries, CaseCounts, CodeOutline, Description, Expanded, Inspection, MutantLists, Point,
    RandomInput, Space, SweptSize,
};
use crate::parent::judge::Observation;
use std::convert::Infallible;

pub enum Answer<T> {
    /// The worker has answered the question.
    Told(T),
    /// The case has run, or this is why the question has no answer.
    Observed(Box<Observation>),
}

impl<T> From<Observation> for Answer<T> {
    fn from(observation: Observation) -> Self {
        Answer::Observed(observation.into())
    }
}

/// What a worker can tell of a case, other than its outcome.
pub trait Fact: TryFrom<Reply> {
    /// If not, it can be asked even of a case that the device cannot run.
    const NEEDS_BUILD: bool = true;
    /// If not, it can be asked even of a build test.
    const NEEDS_CASE: bool = true;

    /// Asks for it, of the case with this index.
    fn request(case: usize, point: Point) -> Request;
}

impl Fact for Vec<SweptSize> {
    fn request(case: usize, point: Point) -> Request {
        Request::SweepSizes { case, point }
    }
}

impl Fact for Space {
    fn request(case: usize, point: Point) -> Request {
        Request::Survey { case, point }
    }
}

impl Fact for Vec<RandomInput> {
    fn request(case: usize, point: Point) -> Request {
        Request::RandomInputs { case, point }
    }
}

impl Fact for Transcript {
    fn request(case: usize, point: Point) -> Request {
        Request::Transcribe { case, point }
    }
}

impl Fact for CaseCounts {
    fn request(case: usize, point: Point) -> Request {
        Request::Count { case, point }
    }
}

impl Fact for Inspection {
    fn request(case: usize, point: Point) -> Request {
        Request::Inspect { case, point }
    }
}

impl Fact for CodeOutline {
    const NEEDS_BUILD: bool = false;

    fn request(_: usize, point: Point) -> Request {
        Request::Outline(point.program)
    }
}

impl Fact for Flattened {
    const NEEDS_BUILD: bool = false;

    fn request(_: usize, point: Point) -> Request {
        Request::Flatten(point.program)
    }
}

impl Fact for MutantLists {
    const NEEDS_BUILD: bool = false;

    fn request(_: usize, point: Point) -> Request {
        Request::ListMutants(point.program)
    }
}

impl Fact for Binaries {
    const NEEDS_CASE: bool = false;

    fn request(_: usize, _: Point) -> Request {
        Request::Binaries
    }
}

impl Fact for Description {
    fn request(_: usize, _: Point) -> Request {
        Request::Describe
    }
}

impl Fact for Expanded {
    fn request(_: usize, _: Point) -> Request {
        Request::Expand
    }
}

/// Running a case yields no fact, only an observation.
impl Fact for Infallible {
    fn request(case: usize, point: Point) -> Request {
        Request::Run { case, point }
    }
}

impl TryFrom<Reply> for Infallible {
    type Error = Reply;

    fn try_from(reply: Reply) -> Result<Self, Reply> {
        Err(reply)
    }
}
