//! One scalar as all work-items have it, and the operators on that.

use crate::knobs::Knobs;
use clc::Scalar;
use clc::tree::BinaryOperator::{self, *};
use std::rc::Rc;

const LARGEST_HALF: f64 = 65504.0;
/// A relative error that is too large to get lost in rounding, and too small to change much else.
pub const JITTER: f64 = 1e-5;

/// A cell holds an integer with its sign extended, or the bits of a double.
#[derive(Clone)]
pub enum Cells {
    Same(i64),
    Each(Rc<[i64]>),
}

#[derive(Clone)]
pub struct Column {
    pub scalar: Scalar,
    pub cells: Cells,
    pub from: Knobs,
}

/// One column for each scalar of a vector or a struct.
pub type Value = Vec<Column>;

pub fn real(cell: i64) -> f64 {
    f64::from_bits(cell as u64)
}

/// The cell of a float of this type. A half keeps more digits than it would on a device.
#[inline(always)]
pub fn rounded(scalar: Scalar, value: f64) -> i64 {
    let value = match scalar {
        Scalar::Double => value,
        Scalar::Half if value.abs() > LARGEST_HALF => value * f64::INFINITY,
        _ => (value as f32).into(),
    };
    value.to_bits() as i64
}

#[inline(always)]
pub fn wrapped(scalar: Scalar, value: i64) -> i64 {
    scalar.integer(value as u64 & scalar.mask()) as i64
}

/// The bits that a cell has in memory.
pub fn bits_of(scalar: Scalar, cell: i64) -> u64 {
    match scalar.is_float() {
        true => scalar.bits_of_real(real(cell)),
        false => cell as u64 & scalar.mask(),
    }
}

pub fn cell_of(scalar: Scalar, bits: u64) -> i64 {
    match scalar.is_float() {
        true => scalar.real(bits & scalar.mask()).to_bits() as i64,
        false => wrapped(scalar, bits as i64),
    }
}

impl Column {
    pub fn same(scalar: Scalar, cell: i64) -> Self {
        let (cells, from) = (Cells::Same(cell), Knobs::NONE);
        Column {
            scalar,
            cells,
            from,
        }
    }

    pub fn float(scalar: Scalar, value: f64) -> Self {
        Self::same(scalar, value.to_bits() as i64)
    }

    pub fn each(scalar: Scalar, cells: impl Into<Rc<[i64]>>, from: Knobs) -> Self {
        let cells = Cells::Each(cells.into());
        Column {
            scalar,
            cells,
            from,
        }
    }

    pub fn with(mut self, knobs: Knobs) -> Self {
        self.from |= knobs;
        self
    }

    #[inline(always)]
    pub fn at(&self, item: u32) -> i64 {
        match &self.cells {
            Cells::Same(cell) => *cell,
            Cells::Each(cells) => cells[item as usize],
        }
    }

    #[inline(always)]
    pub fn number(&self, item: u32) -> f64 {
        match self.scalar.is_float() {
            true => real(self.at(item)),
            false => self.at(item) as f64,
        }
    }

    pub fn is_same(&self) -> bool {
        matches!(self.cells, Cells::Same(_))
    }

    #[inline(always)]
    pub fn map(&self, scalar: Scalar, work: impl Fn(i64) -> i64) -> Self {
        let cells = match &self.cells {
            Cells::Same(cell) => Cells::Same(work(*cell)),
            Cells::Each(cells) => Cells::Each(cells.iter().map(|&cell| work(cell)).collect()),
        };
        let from = self.from;
        Column {
            scalar,
            cells,
            from,
        }
    }

    #[inline(always)]
    pub fn zip(&self, other: &Self, scalar: Scalar, work: impl Fn(i64, i64) -> i64) -> Self {
        match (&self.cells, &other.cells) {
            (Cells::Same(a), _) => other.map(scalar, |b| work(*a, b)).with(self.from),
            (_, Cells::Same(b)) => self.map(scalar, |a| work(a, *b)).with(other.from),
            (Cells::Each(own), Cells::Each(others)) => {
                let pairs = own.iter().zip(others.iter());
                let cells: Rc<[i64]> = pairs.map(|(&a, &b)| work(a, b)).collect();
                Self::each(scalar, cells, self.from | other.from)
            }
        }
    }

    /// Takes the cells of `new` for these `items`, of `count` in all.
    pub fn blend(&mut self, new: &Column, items: &[u32], count: usize) {
        self.from |= new.from;
        if let Cells::Same(old) = self.cells {
            if matches!(new.cells, Cells::Same(cell) if cell == old) {
                return;
            }
            self.cells = Cells::Each(vec![old; count].into());
        }
        if let Cells::Each(cells) = &mut self.cells {
            let cells = Rc::make_mut(cells);
            for &item in items {
                cells[item as usize] = new.at(item);
            }
        }
    }

    pub fn converted(&self, to: Scalar) -> Self {
        match (self.scalar.is_float(), to.is_float()) {
            _ if self.scalar == to => self.clone(),
            (true, true) => self.map(to, |cell| rounded(to, real(cell))),
            (true, false) => self.map(to, |cell| wrapped(to, real(cell) as i64)),
            (false, true) => self.map(to, |cell| rounded(to, cell as f64)),
            _ if to.size() == 8 || self.from.meets(Knobs::SPREAD) => Column {
                scalar: to,
                ..self.clone()
            },
            _ => self.map(to, |cell| wrapped(to, cell)),
        }
    }

    /// Each float with an error of up to [`JITTER`], which is the same for equal floats.
    pub fn jittered(&self) -> Self {
        self.map(self.scalar, |cell| {
            let error = JITTER * (2.0 * fastrand::Rng::with_seed(cell as u64).f64() - 1.0);
            rounded(self.scalar, real(cell) * (1.0 + error))
        })
    }

    /// 1 where it is not zero, and otherwise 0.
    pub fn truth(&self) -> Self {
        match self.scalar.is_float() {
            true => self.map(Scalar::Int, |cell| (real(cell) != 0.0).into()),
            false => self.map(Scalar::Int, |cell| (cell != 0).into()),
        }
    }

    /// Both have one type. A comparison gives 1 or 0, and a division by zero gives 0.
    pub fn operate(&self, operator: BinaryOperator, other: &Self) -> Self {
        match operator {
            And | Or => {
                let on_bits = if operator == And { BitAnd } else { BitOr };
                self.truth().on_integers(on_bits, &other.truth())
            }
            _ if operator.gives_truth() && self.scalar.is_float() => {
                self.compare(operator, other, real)
            }
            _ if operator.gives_truth() && self.scalar.is_signed() => {
                self.compare(operator, other, |cell| cell)
            }
            _ if operator.gives_truth() => self.compare(operator, other, |cell| cell as u64),
            _ if self.scalar.is_float() => self.on_floats(operator, other),
            _ => self.on_integers(operator, other),
        }
    }

    fn compare<T: PartialOrd>(
        &self,
        operator: BinaryOperator,
        other: &Self,
        value: impl Fn(i64) -> T,
    ) -> Self {
        let int = Scalar::Int;
        match operator {
            Equal => self.zip(other, int, |a, b| (value(a) == value(b)).into()),
            NotEqual => self.zip(other, int, |a, b| (value(a) != value(b)).into()),
            Less => self.zip(other, int, |a, b| (value(a) < value(b)).into()),
            AtMost => self.zip(other, int, |a, b| (value(a) <= value(b)).into()),
            Greater => other.compare(Less, self, value),
            _ => other.compare(AtMost, self, value),
        }
    }

    fn on_floats(&self, operator: BinaryOperator, other: &Self) -> Self {
        let ty = self.scalar;
        match operator {
            Add => self.zip(other, ty, |a, b| rounded(ty, real(a) + real(b))),
            Subtract => self.zip(other, ty, |a, b| rounded(ty, real(a) - real(b))),
            Multiply => self.zip(other, ty, |a, b| rounded(ty, real(a) * real(b))),
            _ => self.zip(other, ty, |a, b| rounded(ty, real(a) / real(b))),
        }
    }

    fn on_integers(&self, operator: BinaryOperator, other: &Self) -> Self {
        let ty = self.scalar;
        let last_bit = 8 * ty.size() as i64 - 1;
        let spare = if (self.from | other.from).meets(Knobs::SPREAD) {
            0
        } else {
            63 - last_bit
        };
        let mask = if ty.is_signed() {
            -1
        } else {
            (u64::MAX >> spare) as i64
        };
        let wrap = |cell: i64| (cell << spare >> spare) & mask;
        match operator {
            Add => self.zip(other, ty, |a, b| wrap(a.wrapping_add(b))),
            Subtract => self.zip(other, ty, |a, b| wrap(a.wrapping_sub(b))),
            Multiply if self.from.meets(Knobs::SPREAD) && other.from.meets(Knobs::SPREAD) => self
                .zip(other, ty, i64::wrapping_mul)
                .with(Knobs::OVERFLOWN),
            Multiply => self.zip(other, ty, |a, b| wrap(a.wrapping_mul(b))),
            Divide => self.zip(other, ty, |a, b| a.checked_div(b).unwrap_or(0)),
            Remainder => self.zip(other, ty, |a, b| a.checked_rem(b).unwrap_or(0)),
            BitAnd => self.zip(other, ty, |a, b| a & b),
            BitOr => self.zip(other, ty, |a, b| a | b),
            BitXor => self.zip(other, ty, |a, b| a ^ b),
            ShiftLeft => self.zip(other, ty, |a, b| wrap(a << (b & last_bit))),
            _ if ty.is_signed() => self.zip(other, ty, |a, b| a >> (b & last_bit)),
            _ => self.zip(other, ty, |a, b| (a as u64 >> (b & last_bit)) as i64),
        }
    }
}

/// The knobs on which any part of `value` depends.
pub fn knobs_of(value: &[Column]) -> Knobs {
    value.iter().fold(Knobs::NONE, |all, part| all | part.from)
}

/// One component of a vector. A scalar stands for each.
pub fn lane(value: &[Column], index: usize) -> &Column {
    &value[index.min(value.len() - 1)]
}

/// The `scalar` at this `offset` within columns that lie at the offsets beside them.
pub fn reinterpreted<'a>(
    columns: impl Iterator<Item = (i64, &'a Column)>,
    offset: i64,
    scalar: Scalar,
) -> Column {
    let mut bits = Column::same(Scalar::ULong, 0);
    for (start, column) in columns {
        let (own, shift) = (column.scalar, 8 * (start - offset));
        if shift < 8 * scalar.size() as i64 && -shift < 8 * own.size() as i64 {
            bits = bits.zip(column, Scalar::ULong, |so_far, cell| {
                so_far | (bits_of(own, cell) << shift.max(0) >> (-shift).max(0)) as i64
            });
        }
    }
    bits.map(scalar, |bits| cell_of(scalar, bits as u64))
}
