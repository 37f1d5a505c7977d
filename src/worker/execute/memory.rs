//! Buffers between guards, and images.

use super::outcome::Stop;
use super::{Bench, Health};
use crate::common::digest::mix;
use crate::common::model::Shape;
use crate::worker::opencl::{DriverError, MemoryObject, Transfer};
use crate::worker::values::compare::Round;
use kernlit_parser::{ImageSpec, Span};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

const LEAST_GUARD_BYTES: usize = 4096;
/// Up to this size, one transfer with a copy on the host beats three without.
const SMALL_BYTES: usize = 256 << 10;
/// How many small buffers wait to be used again.
const MAX_SPARE: usize = 64;

/// A buffer, and the larger one that it lies in if it has guards.
struct Allocation {
    object: MemoryObject,
    parent: Option<MemoryObject>,
    bytes: usize,
}

/// Small guarded buffers of earlier cases. On a GPU, making one costs more than running a case.
#[derive(Default)]
pub struct Spares(RefCell<VecDeque<Rc<Allocation>>>);

impl Spares {
    fn get<E>(
        &self,
        bytes: usize,
        allocate: impl Fn() -> Result<Rc<Allocation>, E>,
    ) -> Result<Rc<Allocation>, E> {
        let mut spares = self.0.borrow_mut();
        let unused = spares
            .iter()
            .position(|it| it.bytes == bytes && Rc::strong_count(it) == 1);
        let allocation = unused
            .and_then(|at| spares.remove(at))
            .map_or_else(allocate, Ok)?;
        spares.truncate(MAX_SPARE - 1);
        spares.push_front(allocation.clone());
        Ok(allocation)
    }
}

pub struct Memory {
    /// The write that fills a small buffer. Nothing waits for it but the launch.
    _filling: Option<Transfer>,
    allocation: Rc<Allocation>,
    /// What lies on each side. Empty without guards.
    pattern: Vec<u8>,
    span: Span,
}

/// What a launch left in and around a buffer.
pub struct Inspection {
    /// It may be empty unless it was asked for.
    pub contents: Vec<u8>,
    pub overrun: Option<Overrun>,
}

/// A write outside a buffer. Offsets are in bytes from the buffer's start.
pub struct Overrun {
    pub first: i64,
    pub last: i64,
    pub health: Health,
}

/// Picks one of 32 guard patterns, so that they differ between a launch's buffers and between rounds.
#[derive(Clone, Copy)]
pub struct GuardSeed(u8);

impl GuardSeed {
    pub fn new(buffer: usize, round: Round) -> Self {
        GuardSeed((buffer % 32 + 16 * round as usize) as u8 % 32)
    }
}

/// The bytes are from 0x8b to 0xaa, which kernels seldom write. They differ between seeds at every
/// place, so that a copy that overruns both its buffers is seen.
fn pattern(seed: GuardSeed, length: usize) -> Vec<u8> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let word = |at: u64| (((mix(at + 1) & each(31)) + each(seed.0)) & each(31)) + each(0x8b);
    (0..length as u64 / 8)
        .flat_map(|at| word(at).to_le_bytes())
        .collect()
}

impl Memory {
    pub(super) fn buffer(
        bench: &Bench,
        contents: &[u8],
        seed: GuardSeed,
        span: Span,
    ) -> Result<Self, Stop> {
        let (context, bytes, guard) = (bench.context, contents.len(), guard_bytes(bench));
        let allocate = || {
            let parent = context.buffer(bytes + 2 * guard)?;
            Ok(Rc::new(Allocation {
                object: context.sub_buffer(&parent, guard, bytes)?,
                parent: Some(parent),
                bytes,
            }))
        };
        let make = || {
            if !has_guards(bench, bytes as u128) {
                return Memory::unguarded(bench, context.buffer(bytes)?, contents, span);
            }
            let (pattern, is_small) = (pattern(seed, guard), bytes <= SMALL_BYTES);
            let allocation = if is_small {
                bench.spares.get(bytes, allocate)
            } else {
                allocate()
            }?;
            // The parent is filled by writes: on NVIDIA, guards made from a host pointer see nothing.
            let parent = allocation.parent.as_ref().unwrap_or(&allocation.object);
            let filling = is_small
                .then(|| context.start_write(parent, [&pattern, contents, &pattern].concat()))
                .transpose()?;
            if !is_small {
                context.write(parent, 0, &pattern)?;
                context.write(parent, guard, contents)?;
                context.write(parent, guard + bytes, &pattern)?;
            }
            Ok(Memory {
                _filling: filling,
                allocation,
                pattern,
                span,
            })
        };
        make().map_err(|error| {
            Stop::driver(
                span,
                &format!("cannot make a buffer of {bytes} bytes"),
                error,
            )
        })
    }

    pub(super) fn image(
        bench: &Bench,
        spec: &ImageSpec,
        extent: Shape,
        contents: &[u8],
        is_written: bool,
        span: Span,
    ) -> Result<Self, Stop> {
        let made = bench
            .context
            .image(spec, extent, is_written)
            .and_then(|object| Memory::unguarded(bench, object, contents, span));
        made.map_err(|error| Stop::driver(span, "cannot make this image", error))
    }

    fn unguarded(
        bench: &Bench,
        object: MemoryObject,
        contents: &[u8],
        span: Span,
    ) -> Result<Self, DriverError> {
        bench.context.write(&object, 0, contents)?;
        Ok(Memory {
            _filling: None,
            allocation: Allocation {
                object,
                parent: None,
                bytes: contents.len(),
            }
            .into(),
            pattern: Vec::new(),
            span,
        })
    }

    pub fn object(&self) -> &MemoryObject {
        &self.allocation.object
    }

    pub fn is_small(&self) -> bool {
        self.allocation.bytes <= SMALL_BYTES
    }

    fn unreadable(&self, error: DriverError) -> Stop {
        Stop::driver(self.span, "cannot read this argument back", error)
    }

    pub(super) fn read(&self, bench: &Bench) -> Result<Vec<u8>, Stop> {
        bench
            .context
            .read(self.object(), 0, self.allocation.bytes)
            .map_err(|error| self.unreadable(error))
    }

    /// Queues the read of a small buffer and its guards behind the kernel, so that the device is waited for only once.
    pub(super) fn read_ahead(&self, bench: &Bench) -> Option<Transfer> {
        let parent = self
            .allocation
            .parent
            .as_ref()
            .filter(|_| self.is_small())?;
        bench
            .context
            .start_read(parent, 0, self.allocation.bytes + 2 * self.pattern.len())
            .ok()
    }

    pub(super) fn inspect(
        &self,
        bench: &Bench,
        ahead: Option<Transfer>,
        wants_contents: bool,
    ) -> Result<Inspection, Stop> {
        let (pattern, bytes) = (&self.pattern, self.allocation.bytes);
        let (guard, end) = (pattern.len(), pattern.len() + bytes);
        if let Some(transfer) = ahead {
            let all = transfer.wait().map_err(|error| self.unreadable(error))?;
            return Ok(Inspection {
                contents: all[guard..end].to_vec(),
                overrun: overrun(pattern, &all[..guard], &all[end..], bytes),
            });
        }
        let contents = if wants_contents {
            self.read(bench)?
        } else {
            Vec::new()
        };
        let Some(parent) = &self.allocation.parent else {
            return Ok(Inspection {
                contents,
                overrun: None,
            });
        };
        let read = |offset| {
            bench
                .context
                .read(parent, offset, guard)
                .map_err(|error| self.unreadable(error))
        };
        Ok(Inspection {
            contents,
            overrun: overrun(pattern, &read(0)?, &read(end)?, bytes),
        })
    }
}

fn guard_bytes(bench: &Bench) -> usize {
    LEAST_GUARD_BYTES.next_multiple_of(bench.facts.base_alignment.max(8) as usize)
}

/// Oclgrind finds overruns itself, and guards would hide them from it.
pub(super) fn wants_guards(bench: &Bench) -> bool {
    !bench.options.no_guards && !bench.facts.is_oclgrind()
}

pub(super) fn has_guards(bench: &Bench, bytes: u128) -> bool {
    wants_guards(bench)
        && bytes + 2 * guard_bytes(bench) as u128 <= bench.facts.max_allocation.into()
}

fn overrun(pattern: &[u8], before: &[u8], after: &[u8], bytes: usize) -> Option<Overrun> {
    if before == pattern && after == pattern {
        return None;
    }
    let (guard, bytes) = (pattern.len() as i64, bytes as i64);
    let found = before.iter().zip(-guard..).chain(after.iter().zip(bytes..));
    let mut damaged = found
        .zip(pattern.iter().cycle())
        .filter(|((byte, _), wanted)| byte != wanted)
        .map(|((_, at), _)| at);
    let first = damaged.next()?;
    let last = damaged.last().unwrap_or(first);
    // Writes that reach far into a guard may have gone on beyond it.
    let is_far = first < -guard / 2 || last > bytes + guard / 2;
    Some(Overrun {
        first,
        last,
        health: if is_far {
            Health::Tainted
        } else {
            Health::Sound
        },
    })
}
