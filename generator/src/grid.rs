//! The work-items on which a kernel runs.

use crate::choices::Choices;
use itertools::Itertools;
use std::collections::BTreeSet;

/// The sizes of a launch, whose groups are all whole. A dimension that is not used has the size 1.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub dimensions: usize,
    pub local: [u32; 3],
    pub groups: [u32; 3],
}

impl Grid {
    /// No group has more items than this.
    pub const LARGEST_GROUP: u32 = 128;

    pub fn line(local: u32, groups: u32) -> Self {
        Grid {
            dimensions: 1,
            local: [local, 1, 1],
            groups: [groups, 1, 1],
        }
    }

    /// One group in one dimension. It mostly fills a vectoriser's widest vector, and leaves a rest.
    pub fn draw_line(choices: &mut Choices) -> Self {
        let sizes = [
            (1, 1),
            (0, 2),
            (0, 4),
            (0, 8),
            (0, 16),
            (1, 19),
            (0, 32),
            (4, 67),
        ];
        Grid::line(choices.weighted("items", &sizes), 1)
    }

    /// A few groups, of odd sizes too, in up to three dimensions.
    pub fn draw_any(choices: &mut Choices) -> Self {
        let dimensions = choices.weighted("dimensions", &[(4, 1), (1, 2), (1, 3)]);
        let widths = [
            (1, 1),
            (2, 2),
            (2, 4),
            (3, 7),
            (1, 16),
            (2, 19),
            (3, 32),
            (3, 67),
        ];
        let mut grid = Grid {
            dimensions,
            ..Grid::line(choices.weighted("width", &widths), 1)
        };
        for dimension in 0..dimensions {
            if dimension > 0 {
                let room = Grid::LARGEST_GROUP / grid.group_size();
                grid.local[dimension] = choices.amount("depth", 1..=5).min(room);
            }
            let most = if dimension == 0 { 3 } else { 2 };
            grid.groups[dimension] = choices.amount("groups", 1..=most);
        }
        grid
    }

    pub fn global(&self) -> [u32; 3] {
        [0, 1, 2].map(|dimension| self.local[dimension] * self.groups[dimension])
    }

    pub fn group_size(&self) -> u32 {
        self.local.iter().product()
    }

    pub fn group_count(&self) -> u32 {
        self.groups.iter().product()
    }

    pub fn item_count(&self) -> u32 {
        self.group_size() * self.group_count()
    }

    /// An expression that counts the items of the launch. The first dimension runs fastest.
    pub fn global_index(&self) -> String {
        self.index("get_global_id", self.global())
    }

    /// The same for the items of a group.
    pub fn local_index(&self) -> String {
        self.index("get_local_id", self.local)
    }

    /// The same for the groups.
    pub fn group_index(&self) -> String {
        self.index("get_group_id", self.groups)
    }

    /// The ids that make such an `index` among these `sizes`.
    pub fn ids_at(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
        [
            index % width,
            index / width % height,
            index / width / height,
        ]
    }

    /// The index that these `ids` make among these `sizes`.
    pub fn index_of([x, y, z]: [u32; 3], [width, height, _]: [u32; 3]) -> u32 {
        x + width * (y + height * z)
    }

    /// As a header gives `sizes`.
    pub(crate) fn written(&self, sizes: [u32; 3]) -> String {
        sizes[..self.dimensions].iter().join(" ")
    }

    pub(crate) fn ingredients(&self) -> BTreeSet<String> {
        let all = [
            (self.group_size() > 1, "items"),
            (self.dimensions > 1, "dimensions"),
        ];
        let present = all.into_iter().filter(|(is_present, _)| *is_present);
        present.map(|(_, name)| name.into()).collect()
    }

    fn index(&self, function: &str, [width, height, _]: [u32; 3]) -> String {
        let mut text = format!("{function}(0)");
        for (dimension, step) in (1..self.dimensions).zip([width, width * height]) {
            text += &match step {
                1 => format!(" + {function}({dimension})"),
                _ => format!(" + {step} * {function}({dimension})"),
            };
        }
        text
    }
}
