//! Asks a worker that has opened no device.

use super::{Answer, NoReply, Order, StopFlag, WorkerHandle};
use crate::common::model::protocol::{Reply, Request};
use crate::common::model::transcript::Transcript;
use crate::parent::judge::Observation;

/// The order's transcript, as far as its header and its source say. If they do not say enough, the
/// case counts as skipped.
pub fn transcribe_alone(order: &Order, stop: &StopFlag) -> Result<Answer<Transcript>, NoReply> {
    let request = Request::TranscribeAlone {
        test: order.job.test.clone(),
        case: (order.case.number as usize).checked_sub(1),
        point: order.point.clone(),
    };
    let mut worker = WorkerHandle::spawn(&Vec::new(), stop)?;
    match worker.ask(&request, order.timeout)? {
        Reply::Transcribed(transcript) => Ok(Answer::Told(transcript)),
        Reply::Ran(outcome) => Ok(Observation {
            outcome: *outcome,
            ..Default::default()
        }
        .into()),
        _ => Err(NoReply::senseless_reply()),
    }
}
