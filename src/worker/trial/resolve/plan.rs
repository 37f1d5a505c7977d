//! A case with its sizes settled, from which each round's trials are made.
//!
//! A plan exists only for a case that fits the device.

use super::binding::{Binding, is_null};
use super::launch::{self, BoundLaunch};
use super::scope::{Group, Scope, Stage};
use super::{CaseContext, ReadNamed, ambiguity, arguments, expectation, sizing};
use crate::common::model::{Finding, Guards, SkipReason, Warning};
use crate::worker::trial::types::{Argument, Extent, NewMemory, Output, OutputStart, Trial};
use crate::worker::trial::{guards, limits};
use kernlit_parser::{ArgumentKind, Data, Span};

/// Keeps `random` in a named buffer apart from `random` for the parameter with the same index.
const NAMED_STREAMS: usize = 1 << 20;

pub struct CasePlan<'a> {
    context: CaseContext<'a>,
    launches: Vec<SizedLaunch<'a>>,
    /// For each named buffer, the launch whose sizes and arguments its expressions see.
    owners: Vec<SizedLaunch<'a>>,
    named_extents: Vec<Extent>,
    /// For each named buffer, the number of the first launch that is given it.
    first_users: Vec<Option<usize>>,
    pub warnings: Vec<Warning>,
    /// Whether a global size was rounded up to whole groups.
    pub rounded_up: bool,
}

/// A launch with its local size settled.
struct SizedLaunch<'a> {
    launch: BoundLaunch<'a>,
    group: Group,
}

impl<'a> SizedLaunch<'a> {
    fn new(context: CaseContext<'a>, launch: BoundLaunch<'a>) -> Result<Self, Finding> {
        let group = sizing::group(context, &launch)?;
        Ok(SizedLaunch { launch, group })
    }

    fn scope<'s>(&'s self, context: CaseContext<'a>, stage: Stage<'s>) -> Scope<'s, 'a> {
        Scope::new(context, &self.launch, self.group, stage)
    }
}

impl<'a> CasePlan<'a> {
    /// It gives the reason to skip the case, or its first mistake, if there is one.
    pub fn new(context: CaseContext<'a>) -> Result<Self, Finding> {
        let mut launches = Vec::new();
        for launch in BoundLaunch::all(context)? {
            launches.push(SizedLaunch::new(context, launch)?);
        }
        let mut warnings = Vec::new();
        let mut owners = Vec::new();
        let mut named_extents = Vec::new();
        let first_users = first_users(&launches, context.case.buffers.len());
        for (buffer, first_user) in context.case.buffers.iter().zip(&first_users) {
            let owner = &launches[first_user.unwrap_or(0)].launch;
            let owner = SizedLaunch::new(context, owner.with_sizes_of_case(context))?;
            let scope = owner.scope(context, Stage::Planning);
            let extent = arguments::buffer_extent(&scope, &buffer.array)?;
            warnings.extend(missing_guards(context, &extent, buffer.name.span));
            ambiguity::check_buffer(&owner.launch, buffer, &mut warnings);
            named_extents.push(extent);
            owners.push(owner);
        }
        let mut rounded_up = false;
        let named_bytes = named_extents.iter().map(Extent::bytes).sum();
        for sized in &launches {
            let scope = sized.scope(context, Stage::Planning);
            check_limits(&scope, &named_extents, named_bytes, &mut warnings)?;
            ambiguity::check_launch(&sized.launch, &mut warnings);
            rounded_up |= scope.is_rounded_up();
        }
        Ok(CasePlan {
            context,
            launches,
            owners,
            named_extents,
            first_users,
            warnings,
            rounded_up,
        })
    }

    /// What the named buffer with this index is before the first launch.
    pub fn named_buffer(&self, index: usize) -> Result<NewMemory<'a>, Finding> {
        let mut memory = NewMemory {
            extent: self.named_extents[index].clone(),
            image: None,
            contents: None,
        };
        if let Some(contents) = &self.context.case.buffers[index].contents {
            let scope = self.owners[index].scope(self.context, Stage::Planning);
            let array = arguments::expand(&scope, contents, &memory.extent, NAMED_STREAMS | index)?;
            memory.contents = Some(array.into());
        }
        Ok(memory)
    }

    /// The trial of launch `number`, once the launches before it have run.
    pub fn resolve(&self, number: usize, read: ReadNamed) -> Result<Trial<'a>, Finding> {
        let extents = &self.named_extents;
        let scope = self.launches[number].scope(self.context, Stage::Launching { extents, read });
        let launch = scope.launch;
        let mut outputs = Vec::new();
        for binding in &launch.bindings {
            outputs.extend(output_of(&scope, binding)?);
        }
        let is_blank = |buffer: usize| {
            self.context.case.buffers[buffer].contents.is_none()
                && self.first_users[buffer].is_none_or(|first| first >= number)
        };
        let mut arguments = Vec::new();
        for binding in &launch.bindings {
            arguments.push(Argument {
                span: binding.given.span,
                value: arguments::value_of(&scope, binding, &is_blank)?,
            });
        }
        Ok(Trial {
            launch: number,
            kernel: launch.kernel.clone(),
            span: launch.written.span,
            range: scope.range()?,
            group_rules: launch.rules,
            arguments,
            outputs,
            guards: self.context.point.guards,
        })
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

fn output_of<'a>(
    scope: &Scope<'_, 'a>,
    binding: &Binding<'a>,
) -> Result<Option<Output<'a>>, Finding> {
    let Some(argument) = binding.output else {
        return Ok(None);
    };
    // A named buffer may be an `arg_out` of which nothing is expected yet.
    let Some(written) = argument.contents() else {
        return Ok(None);
    };
    let extent = arguments::extent_of(scope, argument)?;
    let buffers = &scope.context.case.buffers;
    Ok(Some(Output {
        index: binding.parameter.index,
        span: argument.span,
        written,
        expectation: expectation::expectation_of(scope, binding, written, &extent)?,
        extent,
        image: match &argument.kind {
            ArgumentKind::Image { spec, .. } => Some(spec),
            _ => None,
        },
        start: match binding.named_buffer() {
            Some(buffer) if buffers[buffer].contents.is_none() => OutputStart::SharedFill,
            _ if binding.has_input() => OutputStart::Given,
            _ => OutputStart::OwnFill,
        },
    }))
}

/// Checks one launch against the device, on which the named buffers have the extents `named`, and
/// `named_bytes` in all.
fn check_limits(
    scope: &Scope,
    named: &[Extent],
    named_bytes: u128,
    warnings: &mut Vec<Warning>,
) -> Result<(), Finding> {
    let (context, launch) = (scope.context, scope.launch);
    let range = scope.range()?;
    limits::check_range(context.device, &range, launch.written.span)?;
    if let Some(local) = range.local
        && !launch.rules.is_forced
    {
        launch.rules.device.check(local)?;
    }
    let mut total = named_bytes;
    let mut sizes = Vec::new();
    for binding in &launch.bindings {
        let own = check_memory(scope, binding, warnings)?;
        total += own;
        sizes.push(binding.named_buffer().map_or(own, |it| named[it].bytes()));
    }
    limits::check_total_memory(context.device, total)?;
    check_constant_memory(context, launch, &sizes)?;

    let mut local = Vec::new();
    for binding in &launch.bindings {
        local.extend(arguments::local_argument(scope, binding)?);
    }
    arguments::check_local_memory(context, &launch.kernel, &local).map_err(|reason| {
        // The user asked for this very size, so a skip would hide that it cannot work.
        if launch.rules.is_forced && sizing::depends_on_local_size(context, launch) {
            let span = launch.written.span;
            Finding::ForcedSizeTooLarge { span, reason }
        } else {
            reason.into()
        }
    })
}

/// Checks the launch's kernel and its references. `sizes` has the bytes of each argument's buffer.
fn check_constant_memory(
    context: CaseContext,
    launch: &BoundLaunch,
    sizes: &[u128],
) -> Result<(), SkipReason> {
    let mut kernels = vec![launch.kernel.clone()];
    for binding in &launch.bindings {
        if let Some(expected) = binding.output.and_then(|output| output.contents())
            && let Data::Reference(name) = &expected.data
        {
            // A reference that does not exist is reported when it is about to run.
            kernels.extend(launch::find_kernel(context, Some(name), name.span).ok());
        }
    }
    for kernel in kernels {
        let mut count = 0;
        for (parameter, &bytes) in kernel.parameters.iter().zip(sizes) {
            if parameter.is_constant {
                limits::check_constant_buffer(context.device, bytes)?;
                count += 1;
            }
        }
        limits::check_constant_arguments(context.device, count)?;
    }
    Ok(())
}

/// Checks the buffer or image that is made for a parameter, if one is, and gives its bytes.
fn check_memory(
    scope: &Scope,
    binding: &Binding,
    warnings: &mut Vec<Warning>,
) -> Result<u128, Finding> {
    let given = binding.given;
    let image = match &given.kind {
        ArgumentKind::Buffer { .. } if !is_null(given) => None,
        ArgumentKind::Image { spec, .. } => Some(spec),
        _ => return Ok(0),
    };
    let extent = scope.extent(binding.parameter.index, given.span)?;
    if let Some(spec) = image {
        let program = scope.context.program;
        SkipReason::unless(program.supports_image(spec, binding.is_written()), || {
            let (kind, order, channels) =
                (spec.kind.name(), spec.order.name, spec.channel_type.name);
            format!("the device does not support {kind} images of {order} {channels}")
        })?;
    } else {
        warnings.extend(missing_guards(scope.context, &extent, given.span));
    }
    if let Some(output) = binding.output.filter(|_| binding.has_input()) {
        let after = arguments::extent_of(scope, output)?;
        if after.bytes() != extent.bytes() || after.along[1..] != extent.along[1..] {
            let message = format!(
                "this `arg_out` ({} bytes) and its `arg_in` ({} bytes) are one object, \
                 but differ in size or shape",
                after.bytes(),
                extent.bytes()
            );
            return Err(Finding::mistake(output.span, message));
        }
    }
    Ok(extent.bytes())
}

fn missing_guards(context: CaseContext, extent: &Extent, span: Span) -> Option<Warning> {
    let wanted = context.point.guards;
    let length = guards::length_for(context.device, wanted, extent.bytes());
    (wanted == Guards::On && length.is_none()).then_some(Warning::NoGuards(span))
}
