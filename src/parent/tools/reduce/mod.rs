//! Shrinks a failing case to a small test that fails in the same way.
//!
//! Each version of the test is a specimen. It is kept only if it has the same symptom, and nothing
//! new for the sanitizer. Where another side passes the test, that side gives each version its
//! expected values.

mod blemishes;
mod changes;
mod data;
mod examiner;
mod shrinking;
mod specimen;
mod start;
mod station;
mod text;
mod workshop;

pub use start::Original;

use super::sides::Side;
use super::symptom::Symptom;
use crate::parent::client::{Client, NoReply};
use crate::parent::error::Error;
use crate::parent::judge;
use kernlit_reports::Status;
use std::path::Path;
use workshop::Workshop;

/// Is told how the reduction goes.
pub trait Watcher: Sync {
    /// Something that the user should know, as a sentence without its full stop.
    fn note(&self, words: &str);
    /// One more version has been run.
    fn tried(&self);
    /// This test is the best so far, and its source has so many tokens.
    fn keep(&self, test: &str, tokens: usize) -> Result<(), Error>;
}

/// Why a reduction does not start, or ends early. Each text is the message of a result.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it passes, so there is nothing to reduce")]
    Passes,
    #[error("it has no failure that a smaller kernel could keep: {0}")]
    NotOfKernel(String),
    #[error("its program is a binary or SPIR-V, and not source")]
    NoSource,
    #[error("it cannot be written out: {0}")]
    Unreadable(String),
    #[error("it has more than {0} launches")]
    TooManyLaunches(usize),
    #[error(
        "no other side passes it, so nothing says which values are right ({0}); the kernel or the \
         test may be wrong, and otherwise another driver is needed"
    )]
    NoRightSide(String),
    #[error("the sanitizer cannot check it, so a smaller kernel might fail for a bug of its own")]
    Unchecked,
    #[error("it does not fail in the same way once it is written out: {0}")]
    NotRepeated(String),
    #[error(
        "it does not fail every time, or another device fails it too, so the result proves little"
    )]
    Unconfirmed,
    #[error("{0}")]
    NoReply(NoReply),
    #[error("{0}")]
    Unsaved(Error),
}

/// `client` is on the device where the case fails. `folder` is an empty one, for temporary files.
pub fn reduce(
    original: Original,
    mut client: Client,
    folder: &Path,
    watcher: &dyn Watcher,
) -> Result<(), Refusal> {
    let order = original.order;
    let failure = client.run(order)?;
    let symptom = match Symptom::of(&failure.outcome) {
        _ if judge::status(&failure.outcome) == Status::Pass => return Err(Refusal::Passes),
        None => return Err(Refusal::NotOfKernel(original.message_of(&failure))),
        Some(symptom) => symptom,
    };
    watcher.note(&format!(
        "the failure to keep: {}",
        original.message_of(&failure)
    ));
    let workshop = Workshop::new(original, Side::on(&client.device), folder);
    let opinions = match symptom {
        Symptom::Sanitizer(_) => Vec::new(),
        _ => workshop.original.opinions(&workshop.failing, &symptom),
    };
    let passing = opinions.iter().filter(|own| own.status == Status::Pass);
    let passing = Vec::from_iter(passing.map(|own| own.side.clone()));
    let has_built = !failure.whole_file && order.case.number > 0;
    let specimens = workshop
        .original
        .specimens(&mut client, has_built, &passing)?;
    client.dismiss_worker();

    let rules = workshop.rules(symptom, &failure);
    let mut refusal = None;
    for specimen in specimens {
        match workshop.begin(specimen, &rules, &opinions, watcher) {
            Ok(beginning) => return workshop.finish(beginning, &passing, watcher),
            Err(why @ Refusal::NotRepeated(_)) => refusal = refusal.or(Some(why)),
            Err(other) => return Err(refusal.unwrap_or(other)),
        }
    }
    Err(refusal.unwrap_or(Refusal::NoSource))
}
