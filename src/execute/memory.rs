//! Buffers between guards, and images.

use super::outcome::Stop;
use super::{Bench, Health};
use crate::digest::mix;
use crate::opencl::{DriverError, MemoryObject};
use crate::plan::Shape;
use kernlit_parser::{ImageSpec, Span};

const LEAST_GUARD_BYTES: usize = 4096;
/// Up to this size, one transfer with a copy on the host beats three without.
pub const SMALL_BYTES: usize = 256 << 10;

struct Guards {
    parent: MemoryObject,
    /// What lies on each side.
    pattern: Vec<u8>,
}

pub struct Memory {
    pub object: MemoryObject,
    guards: Option<Guards>,
    pub bytes: usize,
    span: Span,
}

/// What a launch left in and around a buffer.
pub struct Inspection {
    /// Empty unless it was asked for.
    pub contents: Vec<u8>,
    pub overrun: Option<Overrun>,
}

/// A write outside a buffer. Offsets are in bytes from the buffer's start.
pub struct Overrun {
    pub first: i64,
    pub last: i64,
    pub health: Health,
}

/// Each buffer has its own, so that a copy that overruns both its buffers is seen. No byte is one that kernels often write.
fn pattern(seed: usize, length: usize) -> Vec<u8> {
    let word = |at: usize| {
        (mix((seed as u64) << 32 | (at as u64 + 1)) & 0x1f1f_1f1f_1f1f_1f1f | 0x8080_8080_8080_8080)
            + 0x0b0b_0b0b_0b0b_0b0b
    };
    (0..length / 8).flat_map(|at| word(at).to_le_bytes()).collect()
}

impl Memory {
    /// `seed` differs between the buffers of one launch.
    pub(super) fn buffer(bench: &Bench, contents: &[u8], seed: usize, span: Span) -> Result<Self, Stop> {
        let (context, bytes) = (bench.context, contents.len());
        let guard = guard_bytes(bench);
        let make = || {
            if !has_guards(bench, bytes as u128) {
                let object = context.buffer(bytes)?;
                return context.write(&object, 0, contents).map(|()| Memory {
                    object,
                    guards: None,
                    bytes,
                    span,
                });
            }
            // The parent is filled by a write: on NVIDIA, guards made from a host pointer see nothing.
            let (parent, pattern) = (context.buffer(bytes + 2 * guard)?, pattern(seed, guard));
            if bytes <= SMALL_BYTES {
                context.write(&parent, 0, &[&pattern, contents, &pattern].concat())?;
            } else {
                context.write(&parent, 0, &pattern)?;
                context.write(&parent, guard, contents)?;
                context.write(&parent, guard + bytes, &pattern)?;
            }
            Ok(Memory {
                object: context.sub_buffer(&parent, guard, bytes)?,
                guards: Some(Guards { parent, pattern }),
                bytes,
                span,
            })
        };
        make().map_err(|error| Stop::driver(span, &format!("cannot make a buffer of {bytes} bytes"), error))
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
            .and_then(|object| bench.context.write(&object, 0, contents).map(|()| object));
        Ok(Memory {
            object: made.map_err(|error| Stop::driver(span, "cannot make this image", error))?,
            guards: None,
            bytes: contents.len(),
            span,
        })
    }

    fn unreadable(&self, error: DriverError) -> Stop {
        Stop::driver(self.span, "cannot read this argument back", error)
    }

    pub(super) fn read(&self, bench: &Bench) -> Result<Vec<u8>, Stop> {
        bench.context.read(&self.object, 0, self.bytes).map_err(|error| self.unreadable(error))
    }

    pub(super) fn inspect(&self, bench: &Bench, wants_contents: bool) -> Result<Inspection, Stop> {
        let whole = || if wants_contents { self.read(bench) } else { Ok(Vec::new()) };
        let Some(Guards { parent, pattern }) = &self.guards else {
            return Ok(Inspection { contents: whole()?, overrun: None });
        };
        let (guard, end) = (pattern.len(), pattern.len() + self.bytes);
        let read = |offset, length| {
            bench.context.read(parent, offset, length).map_err(|error| self.unreadable(error))
        };
        Ok(if self.bytes <= SMALL_BYTES {
            let all = read(0, end + guard)?;
            let contents = if wants_contents { all[guard..end].to_vec() } else { Vec::new() };
            Inspection { contents, overrun: overrun(pattern, &all[..guard], &all[end..], self.bytes) }
        } else {
            Inspection {
                overrun: overrun(pattern, &read(0, guard)?, &read(end, guard)?, self.bytes),
                contents: whole()?,
            }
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
    wants_guards(bench) && bytes + 2 * guard_bytes(bench) as u128 <= bench.facts.max_allocation.into()
}

fn overrun(pattern: &[u8], before: &[u8], after: &[u8], bytes: usize) -> Option<Overrun> {
    if before == pattern && after == pattern {
        return None;
    }
    let (guard, bytes) = (pattern.len() as i64, bytes as i64);
    let found = before.iter().zip(-guard..).chain(after.iter().zip(bytes..));
    let mut damaged =
        found.zip(pattern.iter().cycle()).filter(|((byte, _), wanted)| byte != wanted).map(|((_, at), _)| at);
    let first = damaged.next()?;
    let last = damaged.last().unwrap_or(first);
    // Writes that reach far into a guard may have gone on beyond it.
    let is_far = first < -guard / 2 || last > bytes + guard / 2;
    Some(Overrun { first, last, health: if is_far { Health::Tainted } else { Health::Sound } })
}
