//! `vload` and `vstore`, and their forms for halves.

use super::halves::Halves;
use super::operands::draw_number;
use super::{Drawer, Value};
use crate::choices::Choices;
use crate::families::storage::{PERIOD, Space, data, expected, for_each};
use clc::Scalar::{self, Float, Half};
use kernlit_builtins::Rounding;

/// The first argument of a load.
#[derive(Clone, Copy, PartialEq)]
enum Offset {
    /// The item's index, so that the items' vectors lie one after another.
    Index,
    Constant(usize),
    Uniform(usize),
    /// 0 or 1, by turns.
    Alternating,
}

/// Where the items' vectors lie in memory.
struct Access {
    space: Space,
    /// The type of the elements.
    scalar: Scalar,
    /// Whether they are halves that the function converts.
    converts: bool,
    is_aligned: bool,
    width: usize,
    /// What is added to the pointer.
    skew: usize,
    offset: Offset,
}

impl Access {
    /// The elements from one offset to the next.
    fn stride(&self) -> usize {
        if self.is_aligned {
            self.width.next_power_of_two()
        } else {
            self.width
        }
    }

    fn start(&self, item: usize) -> usize {
        let offset = match self.offset {
            Offset::Index => item,
            Offset::Constant(offset) | Offset::Uniform(offset) => offset,
            Offset::Alternating => (item + 1) % 2,
        };
        self.skew + offset * self.stride()
    }

    /// The elements of an array that holds the vectors of all `items`, and a neighbour after them.
    fn length(&self, items: usize) -> usize {
        let last = (0..items).map(|item| self.start(item)).max();
        last.unwrap_or(0) + self.stride() + if self.is_aligned { self.stride() } else { 1 }
    }

    /// `start` is `vload` or `vstore`.
    fn function(&self, start: &str) -> String {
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
    fn write(&self, array: &mut [Option<u64>], item: usize, row: &[u64]) {
        for (lane, element) in array[self.start(item)..][..self.stride()]
            .iter_mut()
            .enumerate()
        {
            *element = row.get(lane).copied();
        }
    }

    /// Without `cl_khr_fp16`, halves can only be declared and copied as integers.
    fn declared(&self) -> &'static str {
        if self.converts {
            "ushort"
        } else {
            self.scalar.name()
        }
    }

    /// `array` as a pointer that the function takes.
    fn cast(&self, array: &str) -> String {
        match self.converts {
            true => format!("({} half *){array}", self.space.keyword()),
            false => array.into(),
        }
    }
}

impl Drawer<'_> {
    pub(super) fn load(&mut self, choices: &mut Choices, width: usize, converts: bool) -> Value {
        let spaces = [
            (3, Space::Global),
            (2, Space::Private),
            (2, Space::Local),
            (2, Space::Constant),
        ];
        let access = self.access(choices, &spaces, width, converts);
        self.exercise
            .contains(if converts { "vload_half" } else { "vload" });
        let halves = converts.then(|| Halves::draw(choices, self.exercise));
        let (mut filler, scalar) = (self.filler(choices), access.scalar);
        let number = |_| match halves {
            Some(halves) => halves.draw_half(&mut filler),
            None => draw_number(&mut filler, scalar),
        };
        let pattern = Vec::from_iter((0..PERIOD * access.stride()).map(number));
        let length = access.length(self.exercise.items());
        let array = Vec::from_iter(pattern.into_iter().cycle().take(length));

        let buffer = format!("{}[{length}] {}", scalar.name(), data(scalar, &array));
        let stem = self.stem("p");
        let pointer = match access.space {
            Space::Global | Space::Constant => {
                self.exercise
                    .readable(&stem, access.space, scalar.name(), &buffer)
            }
            Space::Local | Space::Private => {
                let input =
                    self.exercise
                        .readable(&stem, Space::Global, access.declared(), &buffer);
                access.cast(&self.own_array(&access, length, &format!("{input}[k]")))
            }
        };
        let code = format!(
            "{}({})",
            access.function("vload"),
            self.address(&access, &pointer)
        );
        self.value(code, self.shape(width), |item| {
            let convert = |bits: &u64| {
                if converts {
                    Float.bits_of_real(Half.real(*bits))
                } else {
                    *bits
                }
            };
            array[access.start(item)..][..width]
                .iter()
                .map(convert)
                .collect()
        })
    }

    /// Stores the value among other elements, and checks them all.
    pub(super) fn store(&mut self, choices: &mut Choices, value: &Value, converts: bool) {
        if value.shape.width == 1 && !converts {
            return self.assign_result(value);
        }
        let spaces = [(4, Space::Global), (2, Space::Private), (2, Space::Local)];
        let access = self.access(choices, &spaces, value.shape.width, converts);
        self.exercise
            .contains(if converts { "vstore_half" } else { "vstore" });
        let (mut function, mut rows) = (access.function("vstore"), value.rows.clone());
        if converts {
            let named = Rounding::ALL.map(Some);
            let rounding = choices.pick("rounding", &[&[None], &named[..]].concat());
            function += rounding.map_or("", Rounding::suffix);
            let rounding = rounding.unwrap_or(Rounding::NearestEven);
            self.exercise
                .contains_if(rounding != Rounding::NearestEven, "directed");
            for bits in rows.iter_mut().flatten() {
                *bits = rounding.bits(Half, self.scalar.real(*bits));
            }
        }

        // The items share one array if the offset is their index, and else each has its own.
        let (scalar, length) = (access.scalar, access.length(rows.len()));
        let count = if access.offset == Offset::Index {
            1
        } else {
            rows.len()
        };
        let before = scalar.bits_of_integer(77);
        let mut arrays = vec![vec![Some(before); length]; count];
        for (item, row) in rows.iter().enumerate() {
            access.write(&mut arrays[item % count], item, row);
        }
        let (total, after) = (count * length, expected(scalar, &arrays.concat()));
        let is_direct = access.space == Space::Global;
        let pointee = if is_direct {
            scalar.name()
        } else {
            access.declared()
        };
        let out = self
            .exercise
            .parameter("out", &format!("global {pointee} *"), size_of::<u64>());
        let buffer = format!("buffer {}[{total}]", scalar.name());
        if is_direct {
            self.exercise.give(&out, &format!("{buffer} repeat 77"));
        }
        self.exercise.expect(&out, &format!("{buffer} {after}"));
        let own_start = match count {
            1 => String::new(),
            _ => format!("{} * {length} + ", self.exercise.index()),
        };
        let array = match is_direct {
            true => format!("{own_start}{out}"),
            false => self.own_array(
                &access,
                length,
                &if converts { before } else { 77 }.to_string(),
            ),
        };
        let pointer = if is_direct {
            array.clone()
        } else {
            access.cast(&array)
        };
        let address = self.address(&access, &pointer);
        self.exercise
            .line(format!("{function}({}, {address});", value.code));
        if !is_direct {
            self.exercise.line(for_each(
                length,
                &format!("{out}[{own_start}k] = {array}[k]"),
            ));
        }
    }

    fn access(
        &mut self,
        choices: &mut Choices,
        spaces: &[(u32, Space)],
        width: usize,
        converts: bool,
    ) -> Access {
        let space = choices.weighted("space", spaces);
        let is_aligned = converts && choices.chance("is aligned", 40) && width > 1;
        self.exercise.contains_if(is_aligned, "aligned");
        let amount = choices.amount("offset", 0..=2) as usize;
        let offsets = [
            (2, Offset::Constant(amount)),
            (3, Offset::Index),
            (2, Offset::Uniform(amount)),
            (2, Offset::Alternating),
        ];
        let is_shared = matches!(space, Space::Global | Space::Constant);
        Access {
            space,
            scalar: if converts { Half } else { self.scalar },
            converts,
            is_aligned,
            width,
            skew: if is_aligned {
                0
            } else {
                choices.amount("skew", 0..=3) as usize
            },
            offset: match choices.weighted("offset's kind", &offsets) {
                Offset::Index if !is_shared => Offset::Alternating,
                offset => offset,
            },
        }
    }

    /// The arguments that say where the vector lies.
    fn address(&mut self, access: &Access, pointer: &str) -> String {
        let offset = match access.offset {
            Offset::Index => self.exercise.index().into(),
            Offset::Constant(offset) => offset.to_string(),
            Offset::Uniform(offset) => {
                let stem = self.stem("at");
                self.exercise
                    .value(&stem, "uint", size_of::<u32>(), &offset.to_string())
            }
            Offset::Alternating => format!("({} + 1) % 2", self.exercise.index()),
        };
        match access.skew {
            0 => format!("{offset}, {pointer}"),
            skew => format!("{offset}, {pointer} + {skew}"),
        }
    }

    /// An array that only this item uses. `element` is the first value of the one at `k`.
    fn own_array(&mut self, access: &Access, length: usize, element: &str) -> String {
        let (ty, size) = (access.declared(), access.scalar.size());
        let mut rest = format!("[{length}]");
        if access.is_aligned {
            rest += &format!(" __attribute__((aligned({})))", size * access.stride());
        }
        let mut array = self.stem("t");
        if access.space == Space::Local {
            array = self.exercise.own_local(&array, ty, &rest, size * length);
        } else {
            self.exercise.contains("private");
            self.exercise.line(format!("{ty} {array}{rest};"));
        }
        self.exercise
            .line(for_each(length, &format!("{array}[k] = {element}")));
        array
    }
}

#[test]
fn only_an_aligned_store_of_three_may_write_a_fourth_element() {
    let stored = |is_aligned| {
        let access = Access {
            space: Space::Global,
            scalar: Half,
            converts: true,
            is_aligned,
            width: 3,
            skew: 0,
            offset: Offset::Constant(1),
        };
        let mut array = vec![Some(0); access.length(1)];
        access.write(&mut array, 0, &[1, 2, 3]);
        data(Scalar::UShort, &array[3..])
    };
    assert_eq!(stored(false), "1 2 3 0");
    assert_eq!(stored(true), "repeat 0 1 2 3 _ 0 0 0");
}
