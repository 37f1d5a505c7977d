//! What the recorder knows of one process, and what it does about a launch.
//!
//! No lock is held during a call of the driver, since that may call the application back.

mod clearing;
mod contents;
pub mod driver;
mod gate;
mod includes;
mod kernels;
mod launch;
mod objects;
mod programs;
mod snapshot;
mod tally;
mod turn;

pub use clearing::{Made, NewMemory};
pub use contents::{ALL, KnownContents, Start};
pub use driver::Driver;
pub use kernels::Value;
pub use launch::{Enqueue, launch};
pub use objects::Kind;
pub use programs::KnownProgram;
pub use snapshot::wait_for_last_reads;
pub use turn::Turn;

use crate::ledger::{Blob, Entry, LaunchId, Program};
use crate::quota::{Claim, Quota};
use crate::spool::{self, Request, Spool};
use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

/// `None` in a process that kernlit did not start, or whose recording is over.
static RECORDER: LazyLock<Option<Recorder>> = LazyLock::new(|| {
    // This library has its own standard library, so the application's hook is not touched.
    std::panic::set_hook(Box::new(|_| {}));
    catch_unwind(Recorder::new).ok()?
});

pub struct Recorder {
    pub request: Request,
    pub objects: objects::Objects,
    /// The user events whose status the application has yet to set.
    pub unset_events: objects::Objects,
    pub programs: programs::Programs,
    spool: Spool,
    tally: tally::MappedTally,
    kernels: Mutex<kernels::Kernels>,
    ledger: Mutex<LedgerSoFar>,
}

/// What the ledger says, as far as this process has read it.
#[derive(Default)]
struct LedgerSoFar {
    offset: u64,
    quota: Quota,
    /// The program that each binary was taken from.
    binaries: HashMap<Blob, Program>,
}

/// Says whether this process is being recorded.
pub fn start() -> bool {
    RECORDER.is_some()
}

/// Does `work`. It is `None` if that panics, which must not reach the application.
pub fn quietly<T>(work: impl FnOnce(&'static Recorder) -> T) -> Option<T> {
    let recorder = RECORDER.as_ref()?;
    catch_unwind(AssertUnwindSafe(|| work(recorder))).ok()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_id() -> LaunchId {
    static LAST: Mutex<u64> = Mutex::new(0);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let mut last = lock(&LAST);
    *last = (*last + 1).max(now.as_nanos() as u64);
    LaunchId {
        process: std::process::id(),
        nanoseconds: *last,
    }
}

impl Recorder {
    fn new() -> Option<Self> {
        let spool = Spool::at(std::env::var_os(spool::VARIABLE)?.as_ref());
        let request = spool.request().ok()?;
        spool.append(&Entry::Loaded).ok()?;
        Some(Recorder {
            tally: tally::MappedTally::new(&spool, new_id())?,
            kernels: kernels::Kernels::new(&request.wishes.kernels).into(),
            objects: Default::default(),
            unset_events: Default::default(),
            programs: Default::default(),
            ledger: Default::default(),
            request,
            spool,
        })
    }

    /// If the disk is full, a claim without its other entries tells kernlit so.
    pub fn note(&self, entry: &Entry) {
        let _ = self.spool.append(entry);
    }

    /// Says whether the claim is granted.
    fn claim(&self, claim: Claim) -> io::Result<bool> {
        let (id, mut ledger) = (claim.id, lock(&self.ledger));
        self.spool.append(&Entry::Claim(claim))?;
        self.catch_up(&mut ledger)?;
        Ok(ledger.quota.has_granted(id))
    }

    /// The program that some process of the application took this binary from, if one did.
    fn origin_of(&self, binary: &Blob) -> io::Result<Option<Program>> {
        let mut ledger = lock(&self.ledger);
        self.catch_up(&mut ledger)?;
        Ok(ledger.binaries.get(binary).cloned())
    }

    /// Reads the new entries.
    fn catch_up(&self, ledger: &mut LedgerSoFar) -> io::Result<()> {
        for entry in self.spool.entries(&mut ledger.offset)? {
            match entry {
                Entry::Claim(claim) => _ = ledger.quota.admit(&claim, &self.request.wishes),
                Entry::Binary { binary, program } => drop(ledger.binaries.insert(binary, program)),
                Entry::Lost { id, .. } => ledger.quota.give_back(id),
                _ => {}
            }
        }
        Ok(())
    }
}
