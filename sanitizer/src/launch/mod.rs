//! The host's side of a launch: it lays the state out, and reads what the kernel left in it.

mod accepted;
mod faults;
mod grid;
mod mutants;
mod plan;
mod reading;
mod shadows;

pub use mutants::{Budget, Steering};
pub use plan::{NoRoom, Plan};
pub use reading::Reading;

use crate::findings::Channels;
use kernlit_parser::{Check, Checks, MemoryFlag};
use std::collections::{HashMap, HashSet};

/// One launch of an instrumented kernel.
pub struct Launch<'a> {
    /// The kernel's name.
    pub kernel: &'a str,
    /// The work-items along each dimension that is used.
    pub global_size: &'a [u64],
    /// The same for a whole group. The launch must state it.
    pub local_size: &'a [u64],
    /// The same for the first item's id.
    pub offset: &'a [u64],
    /// One for each parameter that the user wrote.
    pub arguments: &'a [Argument],
    /// What the driver says that the kernel's own local variables take. It is only a first guess.
    pub own_local_bytes: u64,
    /// The checks whose faults and gaps count.
    pub counted: Checks,
    /// The faults that do not count, though their checks do.
    pub accepted: &'a [Accepted<'a>],
    /// How large the state may be.
    pub room_bytes: u64,
}

/// The faults of one check that have this [`subject`](crate::Fault::subject).
#[derive(Clone, Copy, Debug)]
pub struct Accepted<'a> {
    /// The check.
    pub check: Check,
    /// The name of a variable, a parameter or a function.
    pub name: &'a str,
}

/// What a parameter is given.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// A plain value, or a null pointer.
    Other,
    /// A buffer.
    Buffer {
        /// Its size.
        bytes: u64,
        /// The index of the first parameter that is given this buffer, or any part of it.
        first_parameter: usize,
        /// Where this part starts in the whole buffer, in bytes.
        offset: u64,
        /// Whether the parameter is declared `restrict`.
        is_restrict: bool,
        /// Whether this parameter lets the kernel write it.
        is_writable: bool,
        /// The flag that the kernel is held to.
        flag: Option<MemoryFlag>,
    },
    /// So many bytes of local memory.
    Local(u64),
    /// An image.
    Image {
        /// The index of the first parameter that is given it.
        first_parameter: usize,
        /// The kind of its channels.
        channels: Channels,
        /// A bit for each of a colour's four components that a pixel keeps.
        components: u8,
        /// How many pixels it has, if the kernel may write them.
        writable_pixels: Option<u64>,
        /// The pixels from the start of one row to that of the next.
        pitch: u64,
        /// Where its pixels lie, if it is made from a buffer.
        rows: Option<Rows>,
    },
    /// A sampler.
    Sampler(SamplerModes),
}

/// The bytes of a buffer that an image is made from.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// Where they start in the whole buffer.
    pub offset: u64,
    /// How many there are.
    pub bytes: u64,
    /// The size of one pixel.
    pub pixel_bytes: u64,
}

/// What decides where a sampler may read.
#[derive(Clone, Copy, Debug)]
pub struct SamplerModes {
    /// Whether coordinates run from 0 to 1.
    pub is_normalized: bool,
    /// Whether it blends neighbouring pixels.
    pub is_linear: bool,
    /// Whether it says nothing of coordinates outside the image.
    pub is_unaddressed: bool,
    /// Whether it wraps or mirrors them.
    pub is_repeating: bool,
}

/// What earlier launches of a program have shown that its shadows need.
#[derive(Default)]
pub struct Lessons {
    /// The finest grain that a buffer was accessed at, by the index of its parameter's variable.
    buffer_grains: HashMap<usize, u32>,
    /// By the kernel's name.
    local: HashMap<String, LocalLesson>,
    /// The kernels whose writes have raced, so that their values must be compared.
    with_racing_stores: HashSet<String>,
}

#[derive(Clone, Copy, Default)]
struct LocalLesson {
    grain: Option<u32>,
    /// What the kernel's own variables take of the shadow.
    own_bytes: u64,
    has_mixed_phases: bool,
}
