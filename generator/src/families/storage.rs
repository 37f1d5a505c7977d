//! What `vectors` and `structs` share: data, and the places that hold it.

use super::calls::numbers::is_denormal;
use super::calls::{Shape, literal};
use crate::choices::Choices;
use crate::exercise::{Exercise, listed};
use clc::Scalar;
use itertools::Itertools;
use std::fmt;

/// The inputs repeat after so many items, which keeps a header short. It is odd, so that a
/// vectoriser cannot mix up two items unseen.
pub const PERIOD: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum AddressSpace {
    Global,
    Constant,
    Local,
    Private,
}

impl AddressSpace {
    /// Whether the host provides its memory.
    pub fn is_buffer(self) -> bool {
        matches!(self, AddressSpace::Global | AddressSpace::Constant)
    }

    /// The qualifier of a pointer into it.
    pub fn keyword(self) -> &'static str {
        ["global", "constant", "local", "private"][self as usize]
    }
}

/// A source of data that takes one decision. The simplest is a count, which is easy to follow.
pub struct Filler {
    pub random: fastrand::Rng,
    count: Option<u64>,
}

impl Filler {
    /// A count starts after `start`.
    pub fn draw(choices: &mut Choices, start: u64) -> Self {
        let seed = choices.bits("data");
        Filler {
            random: fastrand::Rng::with_seed(seed ^ start),
            count: (seed == 0).then_some(start),
        }
    }

    /// The next number, if it counts.
    pub fn counted(&mut self) -> Option<u64> {
        self.count = self.count.map(|count| count + 1);
        self.count
    }

    pub fn bits(&mut self) -> u64 {
        self.counted().unwrap_or_else(|| self.random.u64(..))
    }
}

/// The bits of a component, or `None` where it is not compared.
#[derive(PartialEq)]
struct Component(Scalar, Option<u64>);

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.1 {
            Some(bits) => f.write_str(&self.0.format(bits)),
            None => f.write_str("_"),
        }
    }
}

/// These components as a header's data.
pub fn data<T: Copy + Into<Option<u64>>>(scalar: Scalar, components: &[T]) -> String {
    let all = components
        .iter()
        .map(|own| Component(scalar, (*own).into()));
    listed(&Vec::from_iter(all))
}

/// The same for an output. A zero must have its sign, unless there is a NaN, whose bits are free.
pub fn expected<T: Copy + Into<Option<u64>>>(scalar: Scalar, components: &[T]) -> String {
    let mut known = components.iter().filter_map(|own| (*own).into());
    match scalar.is_float() && !known.any(|bits| scalar.real(bits).is_nan()) {
        true => data(scalar, components) + " tolerance exact",
        false => data(scalar, components),
    }
}

/// A literal of a scalar or a vector.
pub fn constant(shape: Shape, components: &[u64]) -> String {
    let mut literals = components.iter().map(|bits| literal(shape.scalar, *bits));
    match shape.width {
        1 => literals.join(""),
        _ => format!("({shape})({})", literals.join(", ")),
    }
}

/// Whether every device keeps these bits when it moves them as a number of this type.
pub fn is_stable(scalar: Scalar, bits: u64) -> bool {
    let value = scalar.real(bits);
    !scalar.is_float() || (value.is_finite() && !is_denormal(scalar, value))
}

/// A loop over `k`, in one line.
pub fn for_each(length: usize, statement: &str) -> String {
    format!("for (int k = 0; k < {length}; k++) {statement};")
}

impl Exercise {
    pub(super) fn items(&self) -> usize {
        self.grid.item_count() as usize
    }

    /// Adds a parameter that points to `pointee` in global or constant memory, and gives its name.
    /// `buffer` is its argument after that word.
    pub(super) fn readable(
        &mut self,
        stem: &str,
        space: AddressSpace,
        pointee: &str,
        buffer: &str,
    ) -> String {
        let start = match space {
            AddressSpace::Constant => format!("constant {pointee} *"),
            _ => format!("global const {pointee} *"),
        };
        self.contains_if(space == AddressSpace::Constant, "constant-memory");
        let name = self.parameter(stem, &start, size_of::<u64>());
        self.give(&name, &format!("buffer {buffer}"));
        name
    }

    /// Declares an object of `size` bytes in local memory for each item, and gives this item's.
    /// `rest` is what follows the name in the declaration of one.
    pub(super) fn own_local(&mut self, stem: &str, ty: &str, rest: &str, size: usize) -> String {
        let (name, items) = (self.name(stem), self.items());
        self.outermost
            .push(format!("local {ty} {name}[{items}]{rest};"));
        // A driver may pad up to the alignment.
        self.local_bytes += (items + 1) * size;
        self.contains("local");
        super::calls::element(self, &name)
    }
}

#[test]
fn only_numbers_that_no_device_changes_are_stable() {
    let stable = |bits| is_stable(Scalar::Float, bits);
    assert!([0, 0x8000_0000, 0x0080_0000].into_iter().all(stable));
    assert!(![0x007f_ffff, 0x7f80_0001].into_iter().any(stable));
    assert!(is_stable(Scalar::Int, 1));
}
