//! The names that one launch's expressions see: its sizes and its arguments.
//!
//! Each is worked out when it is first needed, so any may use any other. One that needs itself is
//! a mistake in the test.

use super::built_in::{self, BuiltIn, Size};
use super::launch::BoundLaunch;
use super::memo::Memo;
use super::{CaseContext, ReadNamed, arguments, readable, sizing};
use crate::common::model::{Finding, Range, Shape, items};
use crate::worker::launch::types::Extent;
use crate::worker::values::array::Array;
use crate::worker::values::expression::{self, Names, Readable, Value};
use kernlit_parser::{ArgumentKind, Diagnostic, Expr, LocalSize, Read, Scalar, Sizes, Span};
use std::sync::Arc;

/// Where a launch's local size comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The numbers in `local_size`, or its default.
    AsWritten,
    Chosen(Shape),
    ByDriver,
}

/// How far the case has got, which decides what its expressions can see.
#[derive(Clone, Copy)]
pub enum Stage<'s> {
    /// Local sizes are being tried, so `max_local` must not start a search of its own.
    Searching,
    /// The sizes are being settled. The named buffers do not exist yet.
    Planning,
    Launching(NamedBuffers<'s>),
}

/// The case's named buffers, each by its index.
#[derive(Clone, Copy)]
pub struct NamedBuffers<'s> {
    pub extents: &'s [Extent],
    pub read: ReadNamed<'s>,
    /// Gives what one held as the case began, unless that was its fill.
    pub initial: &'s dyn Fn(usize) -> Result<Option<Arc<Array>>, Finding>,
}

/// One launch at one local size.
pub struct Scope<'s, 'a> {
    pub context: CaseContext<'a>,
    pub launch: &'s BoundLaunch<'a>,
    stage: Stage<'s>,
    /// Whether it is for a loop's `until`, in which a buffer is read as the iteration left it.
    pub is_for_until: bool,
    pub group: Group,
    /// The value of each varied name. It is empty until a trial has been chosen.
    varied: Vec<Expr>,
    inputs: Vec<Memo<Arc<Array>>>,
    extents: Vec<Memo<Extent>>,
    local: [Memo<u64>; 3],
    global: [Memo<u64>; 3],
    offset: [Memo<u64>; 3],
    max_local: Memo<u64>,
}

/// One of the launch's sizes along an axis. The span is where it is asked for.
type SizeAlong<S> = fn(&S, usize, Span) -> Result<u64, Finding>;

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(launch: &'s BoundLaunch<'a>, group: Group, stage: Stage<'s>) -> Self {
        let context = launch.context;
        let values = context.point.trial.iter().flat_map(|trial| &trial.values);
        let varied = values.zip(&context.case.exploration.varied);
        Scope {
            varied: Vec::from_iter(
                varied.map(|(&value, axis)| Expr::integer(value.into(), axis.name.span)),
            ),
            context,
            launch,
            stage,
            is_for_until: false,
            group,
            inputs: launch.bindings.iter().map(|_| Memo::default()).collect(),
            extents: launch.bindings.iter().map(|_| Memo::default()).collect(),
            local: Default::default(),
            global: Default::default(),
            offset: Default::default(),
            max_local: Memo::default(),
        }
    }

    pub fn named_buffers(&self, used_at: Span) -> Result<NamedBuffers<'s>, Finding> {
        match self.stage {
            Stage::Launching(named) => Ok(named),
            Stage::Searching | Stage::Planning => Err(Finding::mistake(
                used_at,
                "this is settled before the first launch, so it cannot read a named buffer",
            )),
        }
    }

    /// The extent of what the parameter with this index is given.
    pub fn extent(&self, index: usize, used_at: Span) -> Result<Extent, Finding> {
        let binding = &self.launch.bindings[index];
        let work_out = || arguments::extent_of(self, binding.given);
        self.extents[index].get(used_at, &binding.parameter, work_out)
    }

    /// What the parameter with this index holds before the launch.
    pub fn input(&self, index: usize, used_at: Span) -> Result<Arc<Array>, Finding> {
        let binding = &self.launch.bindings[index];
        let work_out = || arguments::input_of(self, binding, used_at).map(Arc::new);
        self.inputs[index].get(used_at, &binding.parameter, work_out)
    }

    /// `what` names the number in a mistake.
    pub fn whole_number(&self, expr: &Expr, what: &str) -> Result<i128, Finding> {
        match expression::evaluate(expr, self)? {
            Value::Integer(value) => Ok(value),
            Value::Real(value) if value.fract() == 0.0 => Ok(value as i128),
            Value::Real(value) => {
                let message = format!("{what} must be a whole number, but is {value:?}");
                Err(Finding::mistake(expr.span, message))
            }
        }
    }

    /// A size or a length, which is at least `least`. `what` names it in a mistake.
    pub fn count(&self, expr: &Expr, what: &str, least: u64) -> Result<u64, Finding> {
        let value = self.whole_number(expr, what)?;
        match u64::try_from(value) {
            Ok(count) if count >= least => Ok(count),
            _ => {
                let message = format!("{what} must be from {least} to 2^64 - 1, but is {value}");
                Err(Finding::mistake(expr.span, message))
            }
        }
    }

    /// `None` if the driver chooses.
    pub fn local_size(&self) -> Result<Option<Shape>, Finding> {
        match self.group {
            Group::ByDriver => Ok(None),
            _ => self.shape(Self::local, self.launch.written.span).map(Some),
        }
    }

    pub fn range(&self) -> Result<Range, Finding> {
        let span = self.launch.written.span;
        let local = self.local_size()?;
        let global = self.shape(Self::global, span)?;
        let offset = match &self.launch.work.offset {
            Some(sizes) if !sizes.along.is_empty() => Some(self.shape(Self::offset, span)?),
            _ => None,
        };
        Ok(Range {
            dimensions: self.launch.dimensions,
            global,
            local,
            offset,
        })
    }

    /// Whether the global size is larger than the test asks for, to make whole groups.
    pub fn is_rounded_up(&self) -> bool {
        let span = self.launch.written.span;
        self.launch.rounds_up
            && self.shape(Self::global, span).ok() != self.shape(Self::written_global, span).ok()
    }

    fn shape(&self, along: SizeAlong<Self>, span: Span) -> Result<Shape, Finding> {
        Ok([
            along(self, 0, span)?,
            along(self, 1, span)?,
            along(self, 2, span)?,
        ])
    }

    /// One number of a size key. An axis that is not used or not given has `least`.
    fn size_along(
        &self,
        sizes: Option<&Sizes>,
        axis: usize,
        key: &str,
        least: u64,
    ) -> Result<u64, Finding> {
        match sizes.and_then(|sizes| sizes.along.get(axis)) {
            Some(expr) if axis < self.launch.named_dimensions => self.count(expr, key, least),
            _ => Ok(least),
        }
    }

    /// A mistake in a size from the command line has no place in the file, so it quotes the size.
    fn quoting(&self, given: Option<&String>, finding: Finding) -> Finding {
        match (given, finding) {
            (Some(text), Finding::Mistake(mistake)) => Finding::mistake(
                self.launch.written.span,
                format!("in the size `{text}`, given for the run: {mistake}"),
            ),
            (_, finding) => finding,
        }
    }

    fn local(&self, axis: usize, span: Span) -> Result<u64, Finding> {
        match (self.group, &self.launch.work.local) {
            (Group::ByDriver, _) => Err(Finding::mistake(
                span,
                "under `local_size: NULL` the driver chooses, so `local` and `groups` are unknown",
            )),
            (Group::Chosen(shape), _) if axis < self.launch.dimensions => Ok(shape[axis]),
            (Group::AsWritten, Some(LocalSize::Fixed(sizes))) => {
                let given = self.context.point.sizes.local.as_ref();
                self.local[axis].get(span, &"the local size", || {
                    self.size_along(Some(sizes), axis, "`local_size`", 1)
                        .map_err(|finding| self.quoting(given.map(|size| &size.text), finding))
                })
            }
            _ => Ok(1),
        }
    }

    /// The global size before any rounding.
    fn written_global(&self, axis: usize, span: Span) -> Result<u64, Finding> {
        let launch = self.launch;
        self.global[axis].get(span, &"the global size", || {
            // Along an axis that only the kernel's required group has, there is one group.
            if let Some(required) = launch.kernel.limits.required
                && (launch.named_dimensions..launch.dimensions).contains(&axis)
            {
                return Ok(required[axis]);
            }
            if !launch.is_two_groups || axis >= launch.dimensions {
                let given = self.context.point.sizes.global.as_ref();
                return self
                    .size_along(launch.work.global.as_ref(), axis, "`global_size`", 1)
                    .map_err(|finding| self.quoting(given.map(|size| &size.text), finding));
            }
            let group = match (self.group, axis) {
                (Group::ByDriver, 0) => launch.limits().along[0],
                (Group::ByDriver, _) => 1,
                _ => self.local(axis, span)?,
            };
            Ok(group.saturating_mul(2))
        })
    }

    fn global(&self, axis: usize, span: Span) -> Result<u64, Finding> {
        let written = self.written_global(axis, span)?;
        if !self.launch.rounds_up || self.group == Group::ByDriver {
            return Ok(written);
        }
        written
            .checked_next_multiple_of(self.local(axis, span)?)
            .ok_or_else(|| Finding::mistake(span, "overflow: the global size cannot be rounded up"))
    }

    fn offset(&self, axis: usize, span: Span) -> Result<u64, Finding> {
        self.offset[axis].get(span, &"the global offset", || {
            self.size_along(self.launch.work.offset.as_ref(), axis, "`global_offset`", 0)
        })
    }

    fn groups(&self, axis: usize, span: Span) -> Result<u64, Finding> {
        Ok(self.global(axis, span)?.div_ceil(self.local(axis, span)?))
    }

    fn max_local(&self, axis: Option<usize>, span: Span) -> Result<u64, Finding> {
        let limits = self.launch.limits();
        let total = self.max_local.get(span, &"`max_local`", || {
            Ok(match self.stage {
                Stage::Searching => limits.total,
                _ => sizing::max_local(self.launch),
            })
        })?;
        let along = self.launch.kernel.limits.required.unwrap_or(limits.along);
        Ok(axis.map_or(total, |axis| along[axis].min(total)))
    }

    fn built_in(&self, built_in: BuiltIn, span: Span) -> Result<u128, Finding> {
        let along: SizeAlong<Self> = match built_in.size {
            Size::Local => Self::local,
            Size::Global => Self::global,
            Size::Groups => Self::groups,
            Size::Offset => Self::offset,
            Size::MaxLocal => return Ok(self.max_local(built_in.axis, span)?.into()),
        };
        Ok(match built_in.axis {
            Some(axis) => along(self, axis, span)?.into(),
            None => items(self.shape(along, span)?),
        })
    }

    pub fn unknown_name(&self, name: &str, span: Span) -> Finding {
        let mistake = Diagnostic::new(span, format!("unknown name `{name}`"));
        if name == "i" {
            return mistake.help("`i` has a meaning only after `expr`").into();
        }
        if built_in::is_iteration(name) {
            return mistake.help("it has a meaning only within a [loop]").into();
        }
        let (case, launch) = (self.context.case, self.launch);
        let known = itertools::chain!(
            launch.kernel.parameters.iter().map(|known| &*known.name),
            case.buffers.iter().map(|buffer| &*buffer.name.value),
            launch.written.definitions.names(),
            case.exploration.varied.iter().map(|axis| &*axis.name.value),
            BuiltIn::names(),
        );
        mistake.suggest(name, known).into()
    }

    /// An expression may name only a parameter that holds something before the launch.
    pub fn require_input(&self, index: usize, span: Span) -> Result<(), Diagnostic> {
        let binding = &self.launch.bindings[index];
        if binding.has_input() {
            return Ok(());
        }
        let name = binding.parameter.short_name();
        let message = format!("`{name}` has no `arg_in`, so it holds nothing before the launch");
        let help = format!("a `check` reads what the launch left there as `final({name})[k]`");
        Err(Diagnostic::new(span, message).help(help))
    }
}

impl Names for Scope<'_, '_> {
    type Error = Finding;

    fn value(&self, name: &str, span: Span) -> Result<Value, Finding> {
        if self.context.case.exploration.position_of(name).is_some() {
            let message = format!("the values of a `vary` cannot depend on the varied `{name}`");
            let help = "give the widest range, and leave out the rest with `assume`";
            return Err(Diagnostic::new(span, message).help(help).into());
        }
        if let Some(built_in) = BuiltIn::named(name) {
            let value = i128::try_from(self.built_in(built_in, span)?).map_err(|_| {
                let message = format!("overflow: `{name}` leaves the 128 bits that integers have");
                Finding::mistake(span, message)
            })?;
            return Ok(Value::Integer(value));
        }
        let not_one_number = || {
            let message = format!("`{name}` is not one number");
            let help = format!("take one of its values, as in `{name}[0]`");
            Err(Diagnostic::new(span, message).help(help).into())
        };
        let Some(parameter) = self.launch.kernel.parameter_named(name) else {
            let mut buffers = self.context.case.buffers.iter();
            return match self.launch.iteration {
                Some(iteration) if built_in::is_iteration(name) => {
                    Ok(Value::Integer(iteration.into()))
                }
                _ if buffers.any(|buffer| buffer.name.value == name) => not_one_number(),
                _ => Err(self.unknown_name(name, span)),
            };
        };
        self.require_input(parameter.index, span)?;
        let kind = &self.launch.bindings[parameter.index].given.kind;
        if !matches!(kind, ArgumentKind::Value { .. } | ArgumentKind::Zero) {
            return not_one_number();
        }
        let input = self.input(parameter.index, span)?;
        match (input.component_count(), input.get(0)) {
            (1, only) => Ok(Value::of_bits(only.scalar, only.bits)),
            _ => not_one_number(),
        }
    }

    fn type_of(&self, name: &str) -> Option<Scalar> {
        let parameter = self.launch.kernel.parameter_named(name);
        let parameter = parameter.filter(|_| BuiltIn::named(name).is_none())?;
        let input = self.input(parameter.index, Span::default()).ok()?;
        Some(input.layout.scalar(0))
    }

    fn definition(&self, name: &str) -> Option<&Expr> {
        match self.context.case.exploration.position_of(name) {
            Some(position) => self.varied.get(position),
            None => self.launch.written.definitions.get(name),
        }
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.launch.kernel.parameter_named(name).is_some()
    }

    fn readable(&self, read: &Read, span: Span) -> Result<Readable, Finding> {
        readable::find(self, read, span)
    }
}
