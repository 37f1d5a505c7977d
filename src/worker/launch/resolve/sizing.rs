//! Settles `max` and `sweep` for a real kernel, by trying sizes against the case's expressions.
//!
//! A mistake in an expression never rules a size out: the run at that size reports it.

use super::built_in::BuiltIn;
use super::launch::BoundLaunch;
use super::scope::{Group, Scope, Stage};
use super::{CaseContext, arguments, shapes};
use crate::common::model::{Finding, Shape, SkipReason, SweptSize, divides, items, shape_name};
use kernlit_parser::{LocalSize, Sweep};

/// Says which local sizes suit one launch.
struct SizeFilter<'s, 'a> {
    launch: &'s BoundLaunch<'a>,
    /// The global size, if it is the same at every local size.
    fixed_global: Option<Shape>,
}

impl<'s, 'a> SizeFilter<'s, 'a> {
    fn new(launch: &'s BoundLaunch<'a>) -> Self {
        // Without a local size, a global size that depends on one cannot be worked out.
        let range = Scope::new(launch, Group::ByDriver, Stage::Planning).range();
        SizeFilter {
            launch,
            fixed_global: match range {
                Ok(range) if !launch.is_two_groups => Some(range.global),
                _ => None,
            },
        }
    }

    fn admits(&self, shape: Shape) -> bool {
        let launch = self.launch;
        let suits = |global: Shape| launch.work.non_uniform.is_some() || divides(shape, global);
        let required = launch.kernel.limits.required;
        // These are quick to see, and rule out most sizes.
        if launch.limits().check(shape).is_err()
            || required.is_some_and(|required| required != shape)
            || self.fixed_global.is_some_and(|global| !suits(global))
        {
            return false;
        }
        let scope = Scope::new(launch, Group::Chosen(shape), Stage::Searching);
        scope.range().map_or(true, |range| suits(range.global)) && fits_local_memory(&scope)
    }

    fn largest(&self) -> Option<Shape> {
        // If the smallest group does not fit, trying all others would only take time.
        if !self.admits([1; 3]) {
            return None;
        }
        let (limits, dimensions) = (self.launch.limits(), self.launch.dimensions);
        shapes::largest_shape(&limits, dimensions, &mut |shape| self.admits(shape))
    }
}

fn fits_local_memory(scope: &Scope) -> bool {
    let mut asked = Vec::new();
    for binding in &scope.launch.bindings {
        asked.extend(arguments::local_argument(scope, binding).unwrap_or_default());
    }
    let launch = scope.launch;
    arguments::check_local_memory(scope.context, launch.program, &launch.kernel, &asked).is_ok()
}

/// The value of `max_local`: the most work-items for which there is local memory.
pub fn max_local(launch: &BoundLaunch) -> u64 {
    let mut fits = |shape| {
        let scope = Scope::new(launch, Group::Chosen(shape), Stage::Searching);
        fits_local_memory(&scope)
    };
    let limits = launch.limits();
    if launch.kernel.limits.required.is_some() || !fits([1; 3]) {
        return limits.total;
    }
    // Where no line is as long as the largest group, the other dimensions must make up for it.
    let dimensions = if limits.along[0] < limits.total {
        3
    } else {
        launch.dimensions
    };
    shapes::largest_shape(&limits, dimensions, &mut fits).map_or(1, |shape| items(shape) as u64)
}

/// The local size of one launch at the context's point, whether or not it suits the global size.
pub fn chosen_group(launch: &BoundLaunch) -> Group {
    match (&launch.work.local, &launch.context.point.swept) {
        (None | Some(LocalSize::Fixed(_)), _) => Group::AsWritten,
        (Some(LocalSize::Null), _) => Group::ByDriver,
        (Some(LocalSize::Sweep(_)), Some(size)) => {
            size.shape.map_or(Group::ByDriver, Group::Chosen)
        }
        (Some(LocalSize::Max | LocalSize::Sweep(_)), _) => {
            let required = launch.kernel.limits.required;
            let largest = required.or_else(|| SizeFilter::new(launch).largest());
            // If nothing fits, the smallest group gives the reason.
            Group::Chosen(largest.unwrap_or([1; 3]))
        }
    }
}

/// Skips a local size that exceeds the device. This comes before the global size and the lengths
/// are worked out, since those may follow it and overflow.
pub fn require_within_device(scope: &Scope) -> Result<(), Finding> {
    let rules = scope.launch.rules;
    match scope.local_size()? {
        Some(local) if !rules.is_forced => Ok(rules.device.check(local)?),
        _ => Ok(()),
    }
}

/// Skips a size of a sweep that does not divide the global size.
pub fn require_dividing(scope: &Scope) -> Result<(), Finding> {
    let (launch, swept) = (scope.launch, scope.context.point.swept.as_ref());
    let (Group::Chosen(shape), Some(size)) = (scope.group, launch.sweep().and(swept)) else {
        return Ok(());
    };
    let range = scope.range()?;
    let suits = launch.work.non_uniform.is_some() || divides(shape, range.global);
    SkipReason::unless(suits, || {
        let (local, global) = (&size.name, shape_name(range.global, range.dimensions));
        format!("local size {local} does not divide global size {global}; see `non_uniform`")
    })?;
    Ok(())
}

/// The sizes at which all swept launches of a case can run.
pub fn sweep_sizes(context: CaseContext) -> Result<Vec<SweptSize>, Finding> {
    let mut swept = BoundLaunch::all(context)?;
    swept.retain(|launch| launch.sweep().is_some());
    // All of them get the same size, so the one with the fewest dimensions decides its shape.
    let Some(lead) = swept.iter().min_by_key(|launch| launch.dimensions) else {
        return Ok(Vec::new());
    };
    let required = swept.iter().find_map(|it| it.kernel.limits.required);
    let shapes = match (lead.sweep(), required) {
        (Some(Sweep::Listed(listed)), _) => listed_shapes(lead, listed)?,
        (_, Some(required)) => vec![required],
        (_, None) => admitted_shapes(lead, &swept),
    };
    let size = |shape| SweptSize {
        shape: Some(shape),
        name: shape_name(shape, lead.dimensions),
    };
    let mut sizes = Vec::from_iter(shapes.into_iter().map(size));
    if lead.sweep() == Some(&Sweep::All)
        && required.is_none()
        && !swept.iter().any(depends_on_local_size)
    {
        let name = "NULL".into();
        sizes.push(SweptSize { shape: None, name });
    }
    Ok(sizes)
}

fn listed_shapes(lead: &BoundLaunch, listed: &[Shape]) -> Result<Vec<Shape>, Finding> {
    let dimensions = lead.dimensions;
    let has_more = |shape: &Shape| shape[dimensions..].iter().any(|&size| size > 1);
    if listed.iter().any(has_more) {
        let message = format!(
            "a size of this sweep has more dimensions than the launch, which has {dimensions}"
        );
        return Err(Finding::mistake(lead.written.span, message));
    }
    let mut shapes = listed.to_vec();
    shapes.sort_by_key(|&shape| (items(shape), shape));
    shapes.dedup();
    Ok(shapes)
}

/// There is always at least one. If no size suits, the run at the smallest gives the reason.
fn admitted_shapes(lead: &BoundLaunch, swept: &[BoundLaunch]) -> Vec<Shape> {
    let filters: Vec<SizeFilter> = swept.iter().map(SizeFilter::new).collect();
    let mut admits = |shape| filters.iter().all(|filter| filter.admits(shape));
    if !admits([1; 3]) {
        return vec![[1; 3]];
    }
    shapes::sweep_shapes(
        &lead.limits(),
        lead.dimensions,
        lead.kernel.limits.preferred_multiple,
        lead.sweep() == Some(&Sweep::PowersOfTwo),
        &mut admits,
    )
}

/// Whether anything in a launch, or in its case's named buffers, changes with the local size.
pub fn depends_on_local_size(launch: &BoundLaunch) -> bool {
    let mut expressions: Vec<_> = launch.written.expressions().collect();
    if let Some(global) = &launch.work.global {
        expressions.extend(global.along.iter());
    }
    for buffer in &launch.context.case.buffers {
        expressions.push(&buffer.array.length);
        expressions.extend(buffer.contents.iter().flat_map(|data| data.expressions()));
    }
    let follows = |name: &str| BuiltIn::named(name).is_some_and(BuiltIn::follows_local_size);
    launch.is_two_groups
        || launch.rounds_up
        || expressions.iter().any(|expr| expr.mentions(&follows))
}
