//! Numbers the work-items of a launch, as the runtime does.

use super::Launch;
use crate::findings::WorkItem;
use crate::runtime::layout::bits_for;

pub struct LaunchGrid {
    pub local_size: Vec<u64>,
    /// The number of groups along each dimension.
    groups: Vec<u64>,
    offset: Vec<u64>,
    /// They also hold one number that no item has, for the group's copies.
    pub local_bits: u32,
    pub item_bits: u32,
}

impl LaunchGrid {
    pub fn of(launch: &Launch) -> Self {
        let sizes = launch.global_size.iter().zip(launch.local_size);
        let groups: Vec<u64> = sizes.map(|(all, each)| all.div_ceil(*each)).collect();
        let local_bits = bits_for(product(launch.local_size));
        LaunchGrid {
            local_size: launch.local_size.into(),
            offset: launch.offset.into(),
            local_bits,
            item_bits: local_bits + bits_for(product(&groups).saturating_sub(1)),
            groups,
        }
    }

    pub fn groups(&self) -> u64 {
        product(&self.groups)
    }

    pub fn items_in_group(&self) -> u64 {
        product(&self.local_size)
    }

    /// The part of an item's number that tells it from the others of its group.
    pub fn within_group(&self, number: u64) -> u64 {
        number & low_bits(self.local_bits)
    }

    pub fn item(&self, number: u64) -> WorkItem {
        let local = along(self.within_group(number), &self.local_size);
        let group = along(number >> self.local_bits, &self.groups);
        let global = (0..local.len()).map(|axis| {
            let first = group[axis] * self.local_size[axis];
            (first + local[axis]).wrapping_add(self.offset[axis])
        });
        WorkItem {
            global: global.collect(),
            local,
            group,
        }
    }
}

fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |all, size| all.saturating_mul(*size))
}

/// The position of the element with this index in a grid of these sizes.
fn along(mut index: u64, sizes: &[u64]) -> Vec<u64> {
    let mut position = Vec::new();
    for size in sizes {
        position.push(index % size);
        index /= size;
    }
    position
}

pub fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}
