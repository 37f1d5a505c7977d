//! The elements that a load or a store reaches.

use crate::families::storage::AddressSpace;
use clc::Scalar;

/// The first argument of a load, and the second of a store.
#[derive(Clone, Copy, PartialEq)]
pub enum Offset {
    /// The item's index, so that the items' vectors lie one after another.
    Index,
    Constant(usize),
    Uniform(usize),
    /// 0 or 1, by turns.
    Alternating,
}

/// Where the items' vectors lie in memory.
pub struct Access {
    pub space: AddressSpace,
    /// The type of the elements.
    pub scalar: Scalar,
    /// Whether they are halves that the function converts.
    pub converts: bool,
    pub is_aligned: bool,
    pub width: usize,
    /// What is added to the pointer.
    pub skew: usize,
    pub offset: Offset,
}

impl Access {
    /// The elements from one offset to the next.
    pub fn stride(&self) -> usize {
        if self.is_aligned {
            self.width.next_power_of_two()
        } else {
            self.width
        }
    }

    pub fn start(&self, item: usize) -> usize {
        let offset = match self.offset {
            Offset::Index => item,
            Offset::Constant(offset) | Offset::Uniform(offset) => offset,
            Offset::Alternating => (item + 1) % 2,
        };
        self.skew + offset * self.stride()
    }

    /// The elements of an array that holds the vectors of all `items`, and a neighbour after them.
    pub fn length(&self, items: usize) -> usize {
        let last = (0..items).map(|item| self.start(item)).max();
        last.unwrap_or(0) + self.stride() + if self.is_aligned { self.stride() } else { 1 }
    }

    /// Whether a vector may lie where a variable of its type could not. An item's own array is only
    /// aligned for its elements.
    pub fn may_be_misaligned(&self, has_own_arrays: bool) -> bool {
        !self.is_aligned && self.width > 1 && (has_own_arrays || self.skew > 0)
    }

    /// `start` is `vload` or `vstore`.
    pub fn function(&self, start: &str) -> String {
        let middle = match (self.converts, self.is_aligned) {
            (false, _) => "",
            (true, false) => "_half",
            (true, true) => "a_half",
        };
        match self.width {
            1 => format!("{start}{middle}"),
            width => format!("{start}{middle}{width}"),
        }
    }

    /// The elements of the array, after an item's `row` has been stored. A driver may also write a
    /// fourth one for `vstorea_half3`.
    pub fn write(&self, array: &mut [Option<u64>], item: usize, row: &[u64]) {
        for (lane, element) in array[self.start(item)..][..self.stride()]
            .iter_mut()
            .enumerate()
        {
            *element = row.get(lane).copied();
        }
    }

    /// The type in which an array is filled and copied, and how many of it make an element. Halves
    /// are no numbers without `cl_khr_fp16`, and of the other types only bytes may alias them.
    pub fn unit(&self) -> (&'static str, usize) {
        match self.converts {
            true => ("uchar", Scalar::Half.size()),
            false => (self.scalar.name(), 1),
        }
    }

    /// The unit at `k` of an array.
    pub fn unit_of(&self, array: &str) -> String {
        match self.converts {
            true => format!("(({} uchar *){array})[k]", self.space.keyword()),
            false => format!("{array}[k]"),
        }
    }
}

#[cfg(test)]
fn halves(is_aligned: bool) -> Access {
    Access {
        space: AddressSpace::Local,
        scalar: Scalar::Half,
        converts: true,
        is_aligned,
        width: 3,
        skew: 0,
        offset: Offset::Constant(1),
    }
}

#[test]
fn only_an_aligned_store_of_three_may_write_a_fourth_element() {
    let stored = |is_aligned| {
        let access = halves(is_aligned);
        let mut array = vec![Some(0); access.length(1)];
        access.write(&mut array, 0, &[1, 2, 3]);
        array
    };
    assert_eq!(stored(false), [0, 0, 0, 1, 2, 3, 0].map(Some));
    assert_eq!(
        stored(true)[4..9],
        [Some(1), Some(2), Some(3), None, Some(0)]
    );
}

#[test]
fn halves_are_copied_only_as_bytes() {
    let access = halves(false);
    assert_eq!(access.unit(), ("uchar", 2));
    assert_eq!(access.unit_of("t"), "((local uchar *)t)[k]");
}
