//! Counts every launch in a mapped file, which costs no system call and outlasts a crash.

use crate::ledger::LaunchId;
use crate::spool::{Spool, Tally};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The fields of a [`Tally`], in their order.
pub struct MappedTally(&'static [AtomicU64; 3]);

impl MappedTally {
    pub fn new(spool: &Spool, id: LaunchId) -> Option<Self> {
        let name = format!("{}-{}", id.process, id.nanoseconds);
        let file = spool.new_tally(&name).ok()?;
        let (access, start) = (libc::PROT_READ | libc::PROT_WRITE, std::ptr::null_mut());
        // SAFETY: the file has that many bytes, and it is never unmapped.
        unsafe {
            let page = libc::mmap(
                start,
                Tally::BYTES,
                access,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            );
            (page != libc::MAP_FAILED).then(|| MappedTally(&*page.cast()))
        }
    }

    pub fn add(&self, kernel: u64, number: u64) {
        let [launches, last_kernel, last_number] = self.0;
        launches.fetch_add(1, Relaxed);
        last_kernel.store(kernel, Relaxed);
        last_number.store(number, Relaxed);
    }
}
