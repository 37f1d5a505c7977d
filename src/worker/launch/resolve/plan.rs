//! A case with its sizes settled, from which each round's launches are resolved.
//!
//! A plan exists only for a case that fits the device.

use super::binding::Binding;
use super::checks::{self, Checks};
use super::launch::BoundLaunch;
use super::scope::{Group, NamedBuffers, Scope, Stage};
use super::{
    CaseContext, ReadNamed, ambiguity, arguments, built_in, expectation, other_side, overlay, room,
    sizing, varied,
};
use crate::common::model::{Expected, Finding, SavedOutputs, Warning};
use crate::worker::launch::types::{
    Argument, Extent, ImageUse, NewMemory, Output, OutputStart, Resolved, Turn,
};
use crate::worker::values::data::{self, DataSite};
use crate::worker::values::expression::{Final, Storage};
use itertools::Itertools;
use kernlit_parser::{Case, Direction};
use std::rc::Rc;

/// Keeps `random` in a named buffer apart from `random` for the parameter with the same index.
const NAMED_STREAMS: usize = 1 << 20;

pub struct CasePlan<'a> {
    pub(super) context: CaseContext<'a>,
    pub(super) launches: Vec<SizedLaunch<'a>>,
    /// For each named buffer, the launch whose sizes and arguments its expressions see.
    owners: Vec<SizedLaunch<'a>>,
    pub(super) named_extents: Vec<Extent>,
    /// For each named buffer, its image if the device holds it as one.
    named_images: Vec<Option<ImageUse<'a>>>,
    may_hold_fill: Rc<[bool]>,
    /// For each named buffer, the number of the first launch that is given it.
    first_users: Vec<Option<usize>>,
    /// What the outputs must be, if another run has saved that.
    pub(super) other_side: Option<SavedOutputs>,
    pub warnings: Vec<Warning>,
    /// Whether a global size was rounded up to whole groups.
    pub rounded_up: bool,
}

/// A launch with its local size settled.
pub(super) struct SizedLaunch<'a> {
    pub(super) launch: BoundLaunch<'a>,
    group: Group,
    /// Whether any of its expressions may differ from one iteration of a loop to the next.
    follows_iteration: bool,
}

impl<'a> SizedLaunch<'a> {
    /// Its groups need not fit the device, since it may only give its sizes to a named buffer.
    fn new(launch: BoundLaunch<'a>) -> Self {
        let mut expressions = launch.written.expressions();
        let follows_iteration = launch.iteration.is_some()
            && expressions.any(|expr| expr.mentions(&built_in::is_iteration));
        SizedLaunch {
            group: sizing::chosen_group(&launch),
            launch,
            follows_iteration,
        }
    }

    /// For a launch that is to run.
    fn runnable(launch: BoundLaunch<'a>) -> Result<Self, Finding> {
        let sized = Self::new(launch);
        sizing::require_within_device(&sized.planning())?;
        sizing::require_dividing(&sized.planning())?;
        Ok(sized)
    }

    /// The names that its expressions see before the first launch.
    pub(super) fn planning(&self) -> Scope<'_, 'a> {
        Scope::new(&self.launch, self.group, Stage::Planning)
    }
}

impl<'a> CasePlan<'a> {
    /// It gives the reason to skip the case, or its first mistake, if there is one.
    pub fn new(context: CaseContext<'a>) -> Result<Self, Finding> {
        let bound = BoundLaunch::all(context)?;
        varied::require_assumed(&bound[0])?;
        let launches: Vec<_> = bound.into_iter().map(SizedLaunch::runnable).try_collect()?;
        let mut warnings = Vec::new();
        let mut owners = Vec::new();
        let (mut named_extents, mut named_images) = (Vec::new(), Vec::new());
        let first_users = first_users(&launches, context.case.buffers.len());
        for (index, buffer) in context.case.buffers.iter().enumerate() {
            let bindings = launches.iter().flat_map(|sized| &sized.launch.bindings);
            let is_in_buffer =
                buffer.image.is_some() && overlay::holds_named(context.case, bindings, index);
            let (image, is_written) = (buffer.image.as_deref().filter(|_| !is_in_buffer), true);
            named_images.push(image.map(|spec| ImageUse { spec, is_written }));
            let owner = &launches[first_users[index].unwrap_or(0)].launch;
            let owner = SizedLaunch::new(owner.with_sizes_of_case());
            let scope = owner.planning();
            sizing::require_dividing(&scope)?;
            let extent = room::for_named_buffer(&scope, buffer, is_in_buffer, &mut warnings)?;
            ambiguity::check_buffer(&owner.launch, buffer, &mut warnings);
            named_extents.push(extent);
            owners.push(owner);
        }
        let mut rounded_up = false;
        for sized in &launches {
            let scope = sized.planning();
            room::for_launch(&scope, &named_extents, &mut warnings)?;
            ambiguity::check_launch(&sized.launch, &mut warnings);
            rounded_up |= scope.is_rounded_up();
        }
        let plan = CasePlan {
            context,
            launches,
            owners,
            named_extents,
            named_images,
            may_hold_fill: may_hold_fill(context.case),
            first_users,
            other_side: other_side::read(context)?,
            warnings,
            rounded_up,
        };
        for repeated in &context.case.loops {
            plan.check_loop(repeated)?;
        }
        Ok(plan)
    }

    /// What the named buffer with this index is before the first launch.
    pub fn named_buffer(&self, index: usize) -> Result<NewMemory<'a>, Finding> {
        let buffer = &self.context.case.buffers[index];
        let mut memory = NewMemory {
            extent: self.named_extents[index].clone(),
            image: self.named_images[index],
            contents: None,
        };
        if let Some(contents) = &buffer.contents {
            let (site, scope) = self.site_of_named(index);
            memory.contents = Some(data::expand(contents, &site, &scope)?.into());
        }
        Ok(memory)
    }

    /// Where the data of the named buffer with this index goes, and the names that it sees.
    pub(super) fn site_of_named(&self, index: usize) -> (DataSite<'a>, Scope<'_, 'a>) {
        let (context, extent) = (self.context, &self.named_extents[index]);
        let image = context.case.buffers[index].image.as_deref();
        let site = arguments::site(context, extent, image, NAMED_STREAMS | index, Direction::In);
        (site, self.owners[index].planning())
    }

    /// Whether launch `number` may resolve differently from one iteration to the next, even if it
    /// reads no named buffer.
    pub fn follows_iteration(&self, number: usize) -> bool {
        self.launches[number].follows_iteration
    }

    /// The launch of this turn, once all before it have run.
    pub fn resolve(&self, turn: Turn, read: ReadNamed) -> Result<Resolved<'a>, Finding> {
        self.in_scope(turn, read, |scope| self.resolved(&scope, turn))
    }

    /// Does `work` with the names that this turn's expressions see.
    pub(super) fn in_scope<T>(
        &self,
        turn: Turn,
        read: ReadNamed,
        work: impl FnOnce(Scope<'_, 'a>) -> Result<T, Finding>,
    ) -> Result<T, Finding> {
        let extents = &self.named_extents;
        let initial = &|buffer| Ok(self.named_buffer(buffer)?.contents);
        let stage = Stage::Launching(NamedBuffers {
            extents,
            read,
            initial,
        });
        let planned = &self.launches[turn.launch];
        if turn.iteration == 0 {
            return work(Scope::new(&planned.launch, planned.group, stage));
        }
        let mut launch = planned.launch.clone();
        launch.iteration = Some(turn.iteration);
        if !planned.follows_iteration {
            return work(Scope::new(&launch, planned.group, stage));
        }
        // The plan has held only the first iteration's sizes against the device.
        let sized = SizedLaunch::runnable(launch)?;
        room::for_launch(&sized.planning(), extents, &mut Vec::new())?;
        work(Scope::new(&sized.launch, sized.group, stage))
    }

    fn resolved(&self, scope: &Scope<'_, 'a>, turn: Turn) -> Result<Resolved<'a>, Finding> {
        let launch = scope.launch;
        let mut outputs = Vec::new();
        for binding in &launch.bindings {
            outputs.extend(self.output_of(scope, binding, turn)?);
        }
        let mut checks = match turn.is_checked {
            true => checks::compile(scope)?,
            false => Checks::default(),
        };
        for condition in &checks.conditions {
            if !condition.finals().iter().any(|read| self.may_change(read)) {
                let message = "this check reads only buffers that no launch is given";
                return Err(Finding::mistake(condition.span, message));
            }
        }
        let mut compared = Vec::new();
        if !self.context.point.expected.follows_header() {
            compared = self.compare_in_place_of(&mut checks, scope, turn)?;
        }
        // In a loop, a launch may follow itself, and may be kept resolved for later iterations.
        let case = self.context.case;
        let mut loops = case.loops.iter();
        let is_before_loops = loops.all(|repeated| repeated.launches.start > turn.launch);
        let is_blank = |buffer: usize| {
            is_before_loops
                && case.buffers[buffer].contents.is_none()
                && self.first_users[buffer].is_none_or(|first| first >= turn.launch)
        };
        let mut arguments = Vec::new();
        for binding in &launch.bindings {
            arguments.push(Argument {
                span: binding.given.span,
                value: arguments::value_of(scope, binding, &is_blank, &self.named_images)?,
                flag: binding.flag(case),
                overlay: overlay::of(scope, binding)?,
                has_known_size: launch.has_value_of_known_size(&binding.parameter),
            });
        }
        Ok(Resolved {
            launch: turn.launch,
            kernel: launch.kernel.clone(),
            span: launch.written.span,
            range: scope.range()?,
            group_rules: launch.rules,
            arguments,
            outputs,
            checks: checks.conditions,
            finals: checks.finals,
            compared,
            may_hold_fill: self.may_hold_fill.clone(),
            guards: self.context.point.guards,
        })
    }

    fn may_change(&self, read: &Final) -> bool {
        let Storage::Named(buffer) = read.place else {
            return true;
        };
        self.first_users[buffer].is_some() || self.context.case.is_swapped(buffer)
    }

    fn output_of(
        &self,
        scope: &Scope<'_, 'a>,
        binding: &Binding<'a>,
        turn: Turn,
    ) -> Result<Option<Output<'a>>, Finding> {
        let Some(argument) = binding.output else {
            return Ok(None);
        };
        // A named buffer may be an `arg_out` of which nothing is expected yet.
        let Some(written) = argument.contents() else {
            return Ok(None);
        };
        let extent = arguments::extent_of(scope, argument)?;
        let start = match binding.named_buffer() {
            Some(buffer) if self.may_hold_fill[buffer] && !binding.sets_named_buffer() => {
                OutputStart::SharedFill
            }
            _ if binding.has_input() => OutputStart::Given,
            _ => OutputStart::OwnFill,
        };
        let mut expectation = None;
        if turn.is_checked && !matches!(self.context.point.expected, Expected::Nothing) {
            let other_side = self.saved(scope, turn, binding.parameter.index, &extent)?;
            expectation =
                expectation::expectation_of(scope, binding, argument, &extent, start, other_side)?;
        }
        Ok(Some(Output {
            index: binding.parameter.index,
            span: argument.span,
            written,
            expectation,
            extent,
            image: self.context.case.image_of(argument),
            start,
        }))
    }
}

fn first_users(launches: &[SizedLaunch], buffer_count: usize) -> Vec<Option<usize>> {
    let mut users = vec![None; buffer_count];
    for (number, sized) in launches.iter().enumerate() {
        let bindings = sized.launch.bindings.iter();
        for buffer in bindings.filter_map(Binding::named_buffer) {
            users[buffer].get_or_insert(number);
        }
    }
    users
}

/// For each named buffer, whether it has no data, or may change places with one that has none.
fn may_hold_fill(case: &Case) -> Rc<[bool]> {
    let mut all = Vec::from_iter(case.buffers.iter().map(|buffer| buffer.contents.is_none()));
    while let Some(pair) = case.swaps().find(|&[a, b]| all[a] != all[b]) {
        for buffer in pair {
            all[buffer] = true;
        }
    }
    all.into()
}
