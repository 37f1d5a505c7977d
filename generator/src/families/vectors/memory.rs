//! `vload` and `vstore`, and their forms for halves.

use super::access::{Access, Offset};
use super::halves::Halves;
use super::operands::draw_number;
use super::{Drawer, Value};
use crate::choices::Choices;
use crate::families::storage::{PERIOD, Space, data, expected, for_each};
use clc::Scalar::{Float, Half};
use kernlit_builtins::Rounding;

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
