//! The built-in functions that give ids, or that the work-items of a group carry out together.

use super::built_ins::Call;
use super::column::{Column, Value, knobs_of, real, rounded, wrapped};
use super::{FaultKind, Stage, goal};
use crate::knobs::Knobs;
use clc::Scalar;
use clc::types::{AddressSpace, Type};

/// The most elements of an asynchronous copy that are followed.
const MAX_COPIED: i64 = 1 << 16;

impl Stage<'_> {
    pub(super) fn about_groups(&mut self, call: &Call) -> Option<Value> {
        let name = call.name.trim_start_matches("intel_");
        self.notes.uses.has_sub_groups |= name.contains("sub_group");
        if let Some(asked) = name.strip_prefix("get_") {
            let id = self.id(asked, call.scalar(0))?;
            if asked.ends_with("_id") {
                self.aim(call.at, goal::COUNTS, [&id, &id], |item| {
                    goal::COUNTS * u8::from(id.at(item) != 0)
                });
            }
            self.spend(&id, 6);
            return Some(vec![id]);
        }
        match name {
            "barrier" | "work_group_barrier" => self.barrier(call.at),
            "sub_group_barrier" => self.notes.uses.has_sub_group_barrier = true,
            "wait_group_events" => self.barrier(call.at),
            "async_work_group_copy" | "async_work_group_strided_copy" => self.copy(call)?,
            _ if name.ends_with("_fence") || name == "prefetch" => {}
            _ if call.types.iter().any(Type::has_origin) => return None,
            _ => {
                if let Some(operation) = name.strip_prefix("work_group_") {
                    self.barrier(call.at);
                    return self.together(operation, self.group_size, call);
                }
                return self.together(name.strip_prefix("sub_group_")?, self.sub_group_size, call);
            }
        }
        Some(Value::new())
    }

    fn each_item(&self, scalar: Scalar, from: Knobs, cell: impl Fn(u32) -> u32) -> Column {
        let cells = (0..self.count as u32).map(|item| cell(item).into());
        Column::each(scalar, std::rc::Rc::from_iter(cells), from)
    }

    /// An item's place along the grid's knob with this index.
    fn place_along(&mut self, knob: usize) -> Column {
        self.notes.uses.ids |= Knobs::of(knob);
        let values = &self.setup.candidate.0;
        let (before, length) = (
            values[..knob].iter().product::<i64>() as u32,
            values[knob] as u32,
        );
        match length {
            1 => Column::same(Scalar::ULong, 0).with(Knobs::of(knob)),
            _ => self.each_item(Scalar::ULong, Knobs::of(knob), |item| {
                item / before % length
            }),
        }
    }

    fn id(&mut self, asked: &str, dimension: Option<&Column>) -> Option<Column> {
        use clc::tree::BinaryOperator::{Add, Multiply};
        let first = self.active.first().copied().unwrap_or(0);
        let side = dimension.map_or(0, |dimension| dimension.at(first).clamp(0, 2) as usize);
        let (size, sub_size, row) = (self.group_size, self.sub_group_size, Knobs::group_side(0));
        let same = |value: u32| Column::same(Scalar::UInt, value.into()).with(row);
        if asked.contains("sub_group") || asked.contains("linear") {
            self.notes.uses.ids |= row;
        }
        Some(match asked {
            "local_id" => self.place_along(side),
            "group_id" => self.place_along(3 + side),
            "global_id" => {
                let start = self
                    .place_along(3 + side)
                    .operate(Multiply, &self.knob(side));
                start.operate(Add, &self.place_along(side))
            }
            "local_size" | "enqueued_local_size" => self.knob(side),
            "num_groups" => self.knob(3 + side),
            "global_size" => self.knob(side).operate(Multiply, &self.knob(3 + side)),
            "global_offset" => Column::same(Scalar::ULong, 0),
            "work_dim" => Column::same(Scalar::UInt, 1),
            "local_linear_id" => self.each_item(Scalar::ULong, row, |item| item % size),
            "global_linear_id" => {
                let groups = self.place_along(3).from;
                self.each_item(Scalar::ULong, row | groups, |item| item)
            }
            "sub_group_local_id" => {
                self.each_item(Scalar::UInt, row, |item| item % size % sub_size)
            }
            "sub_group_id" => self.each_item(Scalar::UInt, row, |item| item % size / sub_size),
            "sub_group_size" | "max_sub_group_size" => same(sub_size),
            "num_sub_groups" | "enqueued_num_sub_groups" => same(size.div_ceil(sub_size)),
            _ => return None,
        })
    }

    fn barrier(&mut self, at: usize) {
        self.notes.uses.has_barrier = true;
        self.work += 3 * self.active.len() as u64;
        let size = self.group_size;
        for group in self.active.chunk_by(|one, next| one / size == next / size) {
            self.barriers[(group[0] / size) as usize] += 1;
            if group.len() < size as usize {
                let from = self.notes.uses.steering | Knobs::GRID;
                self.notes.fault(at, FaultKind::Divergent, from);
            }
        }
    }

    /// The first work-item of each group copies all elements.
    fn copy(&mut self, call: &Call) -> Option<()> {
        let (all, size, element) = (
            self.active.clone(),
            self.group_size,
            call.types.first()?.target()?,
        );
        let (to, from, count) = (call.scalar(0)?, call.scalar(1)?, call.scalar(2)?);
        self.steer(count.from);
        // A stride is for the side in global memory.
        let one = Column::same(Scalar::Long, 1);
        let stride = call
            .scalar(3)
            .filter(|_| call.name.contains("strided"))
            .unwrap_or(&one);
        let sides = match element.space {
            AddressSpace::Local => [(to, &one), (from, stride)],
            _ => [(to, stride), (from, &one)],
        };
        self.barrier(call.at);
        let most = all.iter().map(|&item| count.at(item)).max()?;
        for at in 0..most.min(MAX_COPIED) {
            let copies = |item: &u32| item.is_multiple_of(size) && at < count.at(*item);
            self.active = all.iter().copied().filter(copies).collect();
            let bytes = self.subject.layouts.size_of(element);
            let [to, from] = sides.map(|(start, stride)| {
                let step = stride.map(Scalar::Long, |stride| stride.wrapping_mul(at));
                let address = self.advance(start, &step, bytes).with(count.from);
                self.place_of(address, element, call.at)
            });
            let value = self.load(&from);
            self.store(&to, value);
            if self.visit().is_err() {
                break;
            }
        }
        self.active = all;
        Some(())
    }

    /// A reduction, a scan or a shuffle within each `width` work-items.
    fn together(&mut self, operation: &str, width: u32, call: &Call) -> Option<Value> {
        let (value, size) = (call.given.first()?, self.group_size);
        let from = knobs_of(&call.given.concat());
        self.steer(from);
        self.work += 8 * (self.count * value.len()) as u64;
        let start_of = |item: &u32| item - item % size % width;
        let combine = |column: &Column| {
            let (scalar, mut cells) = (column.scalar, vec![0; self.count]);
            let fold = |a: i64, b: i64| match (operation.rsplit('_').next(), scalar.is_float()) {
                (Some("max"), true) => rounded(scalar, real(a).max(real(b))),
                (Some("min"), true) => rounded(scalar, real(a).min(real(b))),
                (_, true) => rounded(scalar, real(a) + real(b)),
                (Some("max" | "any"), _) => a.max(b),
                (Some("min" | "all"), _) => a.min(b),
                _ => wrapped(scalar, a.wrapping_add(b)),
            };
            for team in self
                .active
                .chunk_by(|one, next| start_of(one) == start_of(next))
            {
                let (start, mut so_far) = (start_of(&team[0]), None);
                for &item in team {
                    let with_own = so_far.map_or(column.at(item), |sum| fold(sum, column.at(item)));
                    cells[item as usize] = match call.given.last().filter(|_| call.given.len() > 1)
                    {
                        Some(other) => {
                            let own = if operation.ends_with("xor") {
                                item - start
                            } else {
                                0
                            };
                            let source = start + (own ^ other[0].at(item) as u32) % width;
                            column.at(source.min(self.count as u32 - 1))
                        }
                        None if operation.contains("exclusive") => so_far.unwrap_or(0),
                        None => with_own,
                    };
                    so_far = Some(with_own);
                }
                if call.given.len() == 1 && !operation.contains("scan") {
                    team.iter()
                        .for_each(|&item| cells[item as usize] = so_far.unwrap_or(0));
                }
            }
            Column::each(scalar, cells, from)
        };
        Some(value.iter().map(combine).collect())
    }
}
