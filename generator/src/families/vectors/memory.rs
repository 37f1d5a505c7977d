//! `vload` and `vstore`, and their forms for halves.

use super::access::{Access, Offset};
use super::halves::Halves;
use super::operands::draw_number;
use super::{Drawer, Value};
use crate::choices::Choices;
use crate::families::calls::Shape;
use crate::families::storage::{AddressSpace, PERIOD, data, expected, for_each};
use clc::Scalar::{Float, Half, UShort};
use kernlit_builtins::Rounding;

/// What an array holds before a store, in each element or in each byte of a half.
const NEIGHBOUR: u8 = 77;

impl Drawer<'_> {
    pub(super) fn load(&mut self, choices: &mut Choices, width: usize, converts: bool) -> Value {
        let spaces = [
            (3, AddressSpace::Global),
            (2, AddressSpace::Private),
            (2, AddressSpace::Local),
            (2, AddressSpace::Constant),
        ];
        let access = self.access(choices, &spaces, width, converts);
        self.note_access(&access, "vload", !access.space.is_buffer());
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
            AddressSpace::Global | AddressSpace::Constant => {
                self.exercise
                    .readable(&stem, access.space, scalar.name(), &buffer)
            }
            AddressSpace::Local | AddressSpace::Private => {
                let input =
                    self.exercise
                        .readable(&stem, AddressSpace::Global, access.unit().0, &buffer);
                self.own_array(&access, length, &format!("{input}[k]"))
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
        let spaces = [
            (4, AddressSpace::Global),
            (2, AddressSpace::Private),
            (2, AddressSpace::Local),
        ];
        let access = self.access(choices, &spaces, value.shape.width, converts);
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
        self.note_access(&access, "vstore", count > 1 || !access.space.is_buffer());
        let before = match converts {
            true => u16::from_le_bytes([NEIGHBOUR; 2]).into(),
            false => scalar.bits_of_integer(NEIGHBOUR.into()),
        };
        let mut arrays = vec![vec![Some(before); length]; count];
        for (item, row) in rows.iter().enumerate() {
            access.write(&mut arrays[item % count], item, row);
        }
        let (total, after) = (count * length, expected(scalar, &arrays.concat()));
        let is_direct = access.space == AddressSpace::Global;
        let (unit, units) = if is_direct {
            (scalar.name(), 1)
        } else {
            access.unit()
        };
        let start = format!("global {unit} *");
        let out = self.exercise.parameter("out", &start, size_of::<u64>());
        let buffer = format!("buffer {}[{total}]", scalar.name());
        let own_start = match count {
            1 => String::new(),
            _ => format!("{} * {} + ", self.exercise.index(), length * units),
        };
        let array = if is_direct {
            let before = scalar.format(before);
            self.exercise
                .give(&out, &format!("{buffer} repeat {before}"));
            format!("{own_start}{out}")
        } else {
            self.own_array(&access, length, &NEIGHBOUR.to_string())
        };
        self.exercise.expect(&out, &format!("{buffer} {after}"));
        let address = self.address(&access, &array);
        self.exercise
            .line(format!("{function}({}, {address});", value.code));
        if !is_direct {
            let copy = format!("{out}[{own_start}k] = {}", access.unit_of(&array));
            self.exercise.line(for_each(length * units, &copy));
        }
    }

    fn access(
        &mut self,
        choices: &mut Choices,
        spaces: &[(u32, AddressSpace)],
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
                Offset::Index if !space.is_buffer() => Offset::Alternating,
                offset => offset,
            },
        }
    }

    /// Names the ingredients of an access. `start` is `vload` or `vstore`.
    fn note_access(&mut self, access: &Access, start: &str, has_own_arrays: bool) {
        if !access.converts {
            return self.exercise.contains(start);
        }
        let function = format!("{start}_half");
        self.exercise.contains(&function);
        // If a driver takes halves to be aligned, the code around the call decides what shows.
        if access.may_be_misaligned(has_own_arrays) {
            self.exercise.is_told_by([&function, "misaligned"]);
            self.exercise
                .is_told_by((access.width > 4).then_some("wide"));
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

    /// An array that only this item uses. `unit` is the first value of the one at `k`.
    fn own_array(&mut self, access: &Access, length: usize, unit: &str) -> String {
        let (ty, size) = (access.scalar.name(), access.scalar.size());
        let mut array = self.stem("t");
        if access.space == AddressSpace::Private {
            let alignment = match access.is_aligned {
                true => format!(" __attribute__((aligned({})))", size * access.stride()),
                false => String::new(),
            };
            self.exercise.computes_in(access.scalar);
            self.exercise.contains("private");
            self.exercise
                .line(format!("{ty} {array}[{length}]{alignment};"));
        } else if access.converts {
            self.share_of_local_halves(access, &array, length);
        } else {
            array = self
                .exercise
                .own_local(&array, ty, &format!("[{length}]"), size * length);
        }
        let fill = format!("{} = {unit}", access.unit_of(&array));
        self.exercise
            .line(for_each(length * access.unit().1, &fill));
        array
    }

    /// Declares `pointer`. The memory is an argument's, which has no type of its own, so it can
    /// hold halves without `cl_khr_fp16`. The parameter's type only sets its alignment.
    fn share_of_local_halves(&mut self, access: &Access, pointer: &str, length: usize) {
        let width = if access.is_aligned {
            access.stride()
        } else {
            1
        };
        let (ty, stem) = (Shape::new(UShort, width), self.stem("halves"));
        let exercise = &mut *self.exercise;
        let name = exercise.parameter(&stem, &format!("local {ty} *"), size_of::<u64>());
        exercise.give(
            &name,
            &format!("local {ty}[{}]", exercise.items() * length / width),
        );
        exercise.local_bytes += (exercise.items() + 1) * length * Half.size();
        exercise.contains("local");
        let index = exercise.index();
        exercise.line(format!(
            "local half *{pointer} = (local half *){name} + {index} * {length};"
        ));
    }
}
