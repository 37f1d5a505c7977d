//! The names that one launch's expressions see. Each is worked out when first needed, so any may use any other.

use super::arguments::{Extent, NamedMemory};
use super::call::Call;
use super::outcome::Stop;
use super::{Bench, signature, sizing};
use crate::common::model::{Shape, items};
use crate::worker::opencl::Range;
use crate::worker::values::data::Array;
use crate::worker::values::expression::{self, Names, Value};
use kernlit_parser::{ArgumentKind, Diagnostic, Direction, Expr, LocalSize, Sizes, Span};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

const BUILT_IN: [&str; 19] = [
    "local",
    "local_x",
    "local_y",
    "local_z",
    "groups",
    "groups_x",
    "groups_y",
    "groups_z",
    "global",
    "global_x",
    "global_y",
    "global_z",
    "offset_x",
    "offset_y",
    "offset_z",
    "max_local",
    "max_local_x",
    "max_local_y",
    "max_local_z",
];

/// Whether a name's value changes with the local size.
pub fn is_of_local_size(name: &str) -> bool {
    BUILT_IN[..8].contains(&name)
}

/// Where a launch's local size comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The numbers in `local_size`, or its default.
    AsWritten,
    Chosen(Shape),
    ByDriver,
}

#[derive(Default)]
enum State<T> {
    #[default]
    Unknown,
    Working,
    Known(T),
}

pub struct Memo<T>(RefCell<State<T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(RefCell::new(State::Unknown))
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(
        &self,
        span: Span,
        what: &dyn std::fmt::Display,
        work_out: impl FnOnce() -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        match &*self.0.borrow() {
            State::Known(value) => return Ok(value.clone()),
            State::Working => return Err(Stop::mistake(span, format!("{what} depends on itself"))),
            State::Unknown => {}
        }
        self.0.replace(State::Working);
        let value = work_out();
        self.0.replace(
            value
                .as_ref()
                .map_or(State::Unknown, |value| State::Known(value.clone())),
        );
        value
    }

    pub fn forget(&self) {
        self.0.take();
    }
}

pub(super) struct Scope<'a> {
    pub bench: &'a Bench<'a>,
    pub call: &'a Call<'a>,
    pub group: Group,
    /// Set while looking for the largest group, so that `max_local` does not look again.
    pub is_probe: bool,
    /// Set once the named buffers exist, which is after all sizes are known.
    pub named: OnceCell<Rc<[NamedMemory]>>,
    pub inputs: Vec<Memo<Arc<Array>>>,
    pub extents: Vec<Memo<Extent>>,
    local: [Memo<u64>; 3],
    global: [Memo<u64>; 3],
    offset: [Memo<u64>; 3],
    max_local: Memo<u64>,
}

impl<'a> Scope<'a> {
    pub fn new(bench: &'a Bench<'a>, call: &'a Call<'a>, group: Group) -> Self {
        Scope {
            bench,
            call,
            group,
            is_probe: false,
            named: OnceCell::new(),
            inputs: call.slots.iter().map(|_| Memo::default()).collect(),
            extents: call.slots.iter().map(|_| Memo::default()).collect(),
            local: Default::default(),
            global: Default::default(),
            offset: Default::default(),
            max_local: Memo::default(),
        }
    }

    /// A size or a length, which is at least `least`.
    pub fn count(&self, expr: &Expr, what: &str, least: u64) -> Result<u64, Stop> {
        let value = match expression::evaluate(expr, self)? {
            Value::Integer(value) => value,
            Value::Real(value) if value.fract() == 0.0 => value as i128,
            Value::Real(value) => {
                return Err(Stop::mistake(
                    expr.span,
                    format!("{what} must be a whole number, but is {value:?}"),
                ));
            }
        };
        let count = u64::try_from(value).ok().filter(|count| *count >= least);
        count.ok_or_else(|| {
            Stop::mistake(
                expr.span,
                format!("{what} must be from {least} to 2^64 - 1, but is {value}"),
            )
        })
    }

    fn size_along(
        &self,
        sizes: Option<&Sizes>,
        axis: usize,
        key: &str,
        least: u64,
        option: Option<&String>,
    ) -> Result<u64, Stop> {
        let Some(expr) = sizes
            .and_then(|sizes| sizes.along.get(axis))
            .filter(|_| axis < self.call.dimensions)
        else {
            return Ok(least);
        };
        self.count(expr, key, least)
            .map_err(|stop| match (stop, option) {
                // The span is one in the option's text, not in the file.
                (Stop::Mistake(mistake), Some(text)) => Stop::mistake(
                    self.call.launch.span,
                    format!("in the size `{text}`, given for the run: {mistake}"),
                ),
                (stop, _) => stop,
            })
    }

    fn local(&self, axis: usize, span: Span) -> Result<u64, Stop> {
        match (self.group, &self.call.work.local) {
            (Group::ByDriver, _) => Err(Stop::mistake(
                span,
                "under `local_size: NULL` the driver chooses, so `local` and `groups` are unknown",
            )),
            (Group::Chosen(shape), _) => Ok(if axis < self.call.dimensions {
                shape[axis]
            } else {
                1
            }),
            (Group::AsWritten, Some(LocalSize::Fixed(sizes))) => {
                self.local[axis].get(span, &"the local size", || {
                    self.size_along(
                        Some(sizes),
                        axis,
                        "`local_size`",
                        1,
                        self.bench.options.local_size.as_ref(),
                    )
                })
            }
            (Group::AsWritten, _) => Ok(1),
        }
    }

    /// The global size before any rounding.
    fn written_global(&self, axis: usize, span: Span) -> Result<u64, Stop> {
        self.global[axis].get(span, &"the global size", || match self.group {
            _ if !self.call.is_two_groups || axis >= self.call.dimensions => self.size_along(
                self.call.work.global.as_ref(),
                axis,
                "`global_size`",
                1,
                self.bench.options.global_size.as_ref(),
            ),
            Group::ByDriver => Ok(2 * if axis == 0 {
                self.call.limits().along[0]
            } else {
                1
            }),
            _ => Ok(self.local(axis, span)?.saturating_mul(2)),
        })
    }

    fn global(&self, axis: usize, span: Span) -> Result<u64, Stop> {
        let written = self.written_global(axis, span)?;
        if !self.call.rounds_up || self.group == Group::ByDriver {
            return Ok(written);
        }
        written
            .checked_next_multiple_of(self.local(axis, span)?)
            .ok_or_else(|| Stop::mistake(span, "overflow: the global size cannot be rounded up"))
    }

    fn offset(&self, axis: usize, span: Span) -> Result<u64, Stop> {
        self.offset[axis].get(span, &"the global offset", || {
            self.size_along(
                self.call.work.offset.as_ref(),
                axis,
                "`global_offset`",
                0,
                None,
            )
        })
    }

    fn groups(&self, axis: usize, span: Span) -> Result<u64, Stop> {
        Ok(self.global(axis, span)?.div_ceil(self.local(axis, span)?))
    }

    fn max_local(&self, axis: Option<usize>, span: Span) -> Result<u64, Stop> {
        let total = self.max_local.get(span, &"`max_local`", || {
            Ok(if self.is_probe {
                self.call.limits().total
            } else {
                sizing::max_local(self.bench, self.call)
            })
        })?;
        Ok(axis.map_or(total, |axis| {
            self.call
                .kernel
                .limits
                .required
                .unwrap_or(self.call.limits().along)[axis]
                .min(total)
        }))
    }

    fn shape(
        &self,
        along: fn(&Self, usize, Span) -> Result<u64, Stop>,
        span: Span,
    ) -> Result<Shape, Stop> {
        Ok([
            along(self, 0, span)?,
            along(self, 1, span)?,
            along(self, 2, span)?,
        ])
    }

    pub fn range(&self) -> Result<Range, Stop> {
        let span = self.call.launch.span;
        let has_offset = self
            .call
            .work
            .offset
            .as_ref()
            .is_some_and(|sizes| !sizes.along.is_empty());
        Ok(Range {
            dimensions: self.call.dimensions,
            local: (self.group != Group::ByDriver)
                .then(|| self.shape(Self::local, span))
                .transpose()?,
            global: self.shape(Self::global, span)?,
            offset: has_offset
                .then(|| self.shape(Self::offset, span))
                .transpose()?,
        })
    }

    pub fn is_rounded_up(&self) -> bool {
        let span = self.call.launch.span;
        self.call.rounds_up
            && self.shape(Self::global, span).ok() != self.shape(Self::written_global, span).ok()
    }

    fn built_in(&self, name: &str, span: Span) -> Result<i128, Stop> {
        let split = name.rsplit_once('_').and_then(|(stem, last)| {
            Some((stem, ["x", "y", "z"].iter().position(|it| *it == last)?))
        });
        let (stem, axis) = split.map_or((name, None), |(stem, axis)| (stem, Some(axis)));
        let along = match stem {
            "local" => Self::local,
            "global" => Self::global,
            "groups" => Self::groups,
            "offset" => Self::offset,
            _ => return self.max_local(axis, span).map(i128::from),
        };
        match axis {
            Some(axis) => along(self, axis, span).map(i128::from),
            None => items(self.shape(along, span)?).try_into().map_err(|_| {
                Stop::mistake(
                    span,
                    format!("overflow: `{name}` leaves the 128 bits that integers have"),
                )
            }),
        }
    }

    fn slot_named(&self, name: &str, span: Span) -> Result<usize, Stop> {
        let parameters = self.call.slots.iter().map(|slot| &slot.parameter);
        let Some(parameter) = signature::by_name(name, parameters.clone()) else {
            let mistake = Diagnostic::new(span, format!("unknown name `{name}`"));
            return Err(Stop::Mistake(match name {
                "i" => mistake.help("`i` has a meaning only after `expr`"),
                _ => mistake.suggest(name, parameters.map(|it| it.name.as_str()).chain(BUILT_IN)),
            }));
        };
        let given = self.call.slots[parameter.index].given;
        if given.direction == Direction::Out && !matches!(given.kind, ArgumentKind::Named { .. }) {
            return Err(Stop::mistake(
                span,
                format!("`{name}` has no `arg_in`, so it holds nothing before the launch"),
            ));
        }
        Ok(parameter.index)
    }
}

impl Names for Scope<'_> {
    type Error = Stop;

    fn value(&self, name: &str, span: Span) -> Result<Value, Stop> {
        if BUILT_IN.contains(&name) {
            return self.built_in(name, span).map(Value::Integer);
        }
        let slot = self.slot_named(name, span)?;
        if !matches!(&self.call.slots[slot].given.kind, ArgumentKind::Value { ty, .. } if ty.component_count() == 1)
        {
            return Err(Diagnostic::new(span, format!("`{name}` is not one number"))
                .help(format!("take one of its values, as in `{name}[0]`"))
                .into());
        }
        let only = self.input(slot, span)?.get(0);
        Ok(Value::of_bits(only.scalar, only.bits))
    }

    fn array(&self, name: &str, span: Span) -> Result<Arc<Array>, Stop> {
        if BUILT_IN.contains(&name) {
            return Err(Stop::mistake(
                span,
                format!("`{name}` is a built-in number; call a parameter of that name `argN`"),
            ));
        }
        self.input(self.slot_named(name, span)?, span)
    }
}
