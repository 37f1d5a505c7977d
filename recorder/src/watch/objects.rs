//! The objects that the application holds.
//!
//! An argument is only some bytes. To ask the driver about bytes that are no live handle could
//! crash.

use super::contents::KnownContents;
use super::lock;
use rustc_hash::FxHashMap;
use std::ffi::c_void;
use std::sync::Mutex;

#[derive(Clone)]
pub enum Kind {
    Memory(KnownContents),
    Sampler,
    UserEvent,
}

struct Held {
    kind: Kind,
    references: u64,
}

#[derive(Default)]
pub struct Objects(Mutex<FxHashMap<usize, Held>>);

impl Objects {
    pub fn add(&self, handle: *mut c_void, kind: Kind) {
        let references = 1;
        lock(&self.0).insert(handle as usize, Held { kind, references });
    }

    pub fn retain(&self, handle: *mut c_void) {
        if let Some(held) = lock(&self.0).get_mut(&(handle as usize)) {
            held.references += 1;
        }
    }

    pub fn release(&self, handle: *mut c_void) {
        let (mut all, handle) = (lock(&self.0), handle as usize);
        match all.get_mut(&handle) {
            Some(held) if held.references > 1 => held.references -= 1,
            _ => drop(all.remove(&handle)),
        }
    }

    pub fn remove(&self, handle: *mut c_void) {
        lock(&self.0).remove(&(handle as usize));
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    /// The object whose handle `bytes` are, if they are one.
    pub fn named_by(&self, bytes: &[u8]) -> Option<(*mut c_void, Kind)> {
        let handle = usize::from_ne_bytes(bytes.try_into().ok()?);
        let kind = lock(&self.0).get(&handle)?.kind.clone();
        Some((handle as *mut c_void, kind))
    }

    /// `None` unless `handle` is a buffer or an image that the recorder has seen made.
    pub fn contents(&self, handle: *mut c_void) -> Option<KnownContents> {
        match &lock(&self.0).get(&(handle as usize))?.kind {
            Kind::Memory(contents) => Some(contents.clone()),
            _ => None,
        }
    }
}
