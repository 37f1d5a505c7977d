//! Settles `max` and `sweep` for a real kernel, by trying local sizes against the case's own expressions.

use super::Bench;
use super::call::Call;
use super::outcome::Stop;
use super::scope::{Group, Scope, is_of_local_size};
use crate::common::model::{self, Shape, SkipReason, items, shape_name};
use crate::worker::opencl::{Kernel, KernelArgument};
use kernlit_parser::{Expr, LocalSize, Sweep};
use serde::{Deserialize, Serialize};

/// One result of a sweep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweptSize {
    /// `None` is the driver's choice.
    pub shape: Option<Shape>,
    /// Such as `16x4` or `NULL`.
    pub name: String,
}

impl Scope<'_> {
    /// Sets the `local` arguments of `kernel`, and checks what the driver then says that it needs.
    pub fn set_local_arguments(&self, kernel: &Kernel, own_bytes: u64) -> Result<(), Stop> {
        let (mut total, mut sizes) = (u128::from(own_bytes), Vec::new());
        for slot in &self.call.slots {
            if let Some(bytes) = self.local_bytes(slot)? {
                total = total.saturating_add(bytes);
                sizes.push((slot, bytes as u64));
            }
        }
        model::check_local_memory(self.bench.facts, total)?;
        for (slot, bytes) in &sizes {
            let set = kernel.set(slot.parameter.index, KernelArgument::Local(*bytes));
            set.map_err(|error| {
                Stop::driver(
                    slot.given.span,
                    &format!("the driver refuses {}", slot.parameter),
                    error,
                )
            })?;
        }
        if sizes.is_empty() {
            Ok(())
        } else {
            Ok(model::check_local_memory(
                self.bench.facts,
                kernel.local_memory().into(),
            )?)
        }
    }
}

fn probe<'a>(bench: &'a Bench, call: &'a Call, group: Group) -> Scope<'a> {
    let mut scope = Scope::new(bench, call, group);
    scope.is_probe = true;
    scope
}

/// A mistake in an expression does not rule a size out: the run at that size will report it.
fn fits_local_memory(scope: &Scope) -> bool {
    let (bench, kernel) = (scope.bench, &scope.call.kernel);
    let asked = scope
        .call
        .slots
        .iter()
        .filter_map(|slot| scope.local_bytes(slot).ok().flatten())
        .fold(0, u128::saturating_add);
    if model::check_local_memory(
        bench.facts,
        asked.saturating_add(kernel.limits.own_local_memory.into()),
    )
    .is_err()
    {
        return false;
    }
    // Some drivers never lower their figure for a kernel object, so each size gets a new one.
    let set_on = |fresh: Kernel| scope.set_local_arguments(&fresh, kernel.limits.own_local_memory);
    asked == 0
        || !matches!(
            bench.built.program.kernel(&kernel.name).map(set_on),
            Ok(Err(Stop::Skip(_)))
        )
}

/// Says which local sizes suit one launch.
struct Judge<'a> {
    bench: &'a Bench<'a>,
    call: &'a Call<'a>,
    /// The global size, if it is the same at every local size.
    fixed_global: Option<Shape>,
}

impl<'a> Judge<'a> {
    fn new(bench: &'a Bench, call: &'a Call) -> Self {
        let fixed_global = Scope::new(bench, call, Group::ByDriver)
            .range()
            .ok()
            .filter(|_| !call.is_two_groups)
            .map(|range| range.global);
        Judge {
            bench,
            call,
            fixed_global,
        }
    }

    fn admits(&self, shape: Shape) -> bool {
        let is_divided =
            |global: Shape| self.call.work.non_uniform.is_some() || divides(shape, global);
        if self.call.limits().check(shape).is_err()
            || self.fixed_global.is_some_and(|global| !is_divided(global))
        {
            return false;
        }
        let scope = probe(self.bench, self.call, Group::Chosen(shape));
        self.call
            .kernel
            .limits
            .required
            .is_none_or(|required| required == shape)
            && scope.range().map_or(true, |range| is_divided(range.global))
            && fits_local_memory(&scope)
    }
}

pub fn divides(local: Shape, global: Shape) -> bool {
    global
        .into_iter()
        .zip(local)
        .all(|(global, local)| global.is_multiple_of(local))
}

/// The largest group for which there is local memory.
pub(super) fn max_local(bench: &Bench, call: &Call) -> u64 {
    let mut fits = |shape| fits_local_memory(&probe(bench, call, Group::Chosen(shape)));
    let limits = call.limits();
    if call.kernel.limits.required.is_some() || !fits([1; 3]) {
        return limits.total;
    }
    // The other dimensions count too, since a launch may have more of them than this one.
    let dimensions = if limits.along[0] < limits.total {
        3
    } else {
        call.dimensions
    };
    super::shapes::largest_shape(&limits, dimensions, &mut fits)
        .map_or(1, |shape| items(shape) as u64)
}

/// The local size of one launch, at one size of a sweep if there is one.
pub(super) fn group(bench: &Bench, call: &Call, swept: Option<&SweptSize>) -> Result<Group, Stop> {
    Ok(match (&call.work.local, swept) {
        (None | Some(LocalSize::Fixed(_)), _) => Group::AsWritten,
        (Some(LocalSize::Null), _)
        | (Some(LocalSize::Sweep(_)), Some(SweptSize { shape: None, .. })) => Group::ByDriver,
        (
            Some(LocalSize::Sweep(_)),
            Some(SweptSize {
                shape: Some(shape),
                name,
            }),
        ) => {
            let global = Scope::new(bench, call, Group::Chosen(*shape))
                .range()?
                .global;
            if call.work.non_uniform.is_none() && !divides(*shape, global) {
                return Err(SkipReason(format!(
                    "local size {name} does not divide global size {}; see `non_uniform`",
                    shape_name(global, call.dimensions)
                ))
                .into());
            }
            Group::Chosen(*shape)
        }
        _ => {
            let judge = Judge::new(bench, call);
            let largest = || {
                judge.admits([1; 3]).then(|| {
                    super::shapes::largest_shape(&call.limits(), call.dimensions, &mut |shape| {
                        judge.admits(shape)
                    })
                })?
            };
            // If nothing fits, the smallest group gives the reason.
            Group::Chosen(
                call.kernel
                    .limits
                    .required
                    .or_else(largest)
                    .unwrap_or([1; 3]),
            )
        }
    })
}

/// The sizes at which all swept launches of a case can run.
pub(super) fn sweep(bench: &Bench) -> Result<Vec<SweptSize>, Stop> {
    let calls = Call::all(bench)?;
    let judges: Vec<Judge> = calls
        .iter()
        .filter(|call| call.sweep().is_some())
        .map(|call| Judge::new(bench, call))
        .collect();
    let Some(lead) = judges
        .iter()
        .map(|judge| judge.call)
        .min_by_key(|call| call.dimensions)
    else {
        return Ok(Vec::new());
    };
    let mut admits = |shape| judges.iter().all(|judge| judge.admits(shape));
    let required = judges
        .iter()
        .find_map(|judge| judge.call.kernel.limits.required);
    let mut shapes = match (lead.sweep(), required) {
        (Some(Sweep::Listed(listed)), _) => {
            let mut shapes = listed.to_vec();
            if shapes
                .iter()
                .any(|shape| shape[lead.dimensions..].iter().any(|size| *size > 1))
            {
                return Err(Stop::mistake(
                    lead.launch.span,
                    format!(
                        "a size of this sweep has more dimensions than the launch, which has {}",
                        lead.dimensions
                    ),
                ));
            }
            shapes.sort_by_key(|&shape| (items(shape), shape));
            shapes.dedup();
            shapes
        }
        (_, Some(required)) => vec![required],
        _ if !admits([1; 3]) => Vec::new(),
        (kind, None) => super::shapes::sweep_shapes(
            &lead.limits(),
            lead.dimensions,
            lead.kernel.limits.preferred_multiple,
            kind == Some(&Sweep::PowersOfTwo),
            &mut admits,
        ),
    };
    if shapes.is_empty() {
        shapes.push([1; 3]);
    }
    let mut sizes: Vec<_> = shapes
        .into_iter()
        .map(|shape| SweptSize {
            shape: Some(shape),
            name: shape_name(shape, lead.dimensions),
        })
        .collect();
    if lead.sweep() == Some(&Sweep::All)
        && required.is_none()
        && !judges
            .iter()
            .any(|judge| depends_on_local_size(bench, judge.call))
    {
        sizes.push(SweptSize {
            shape: None,
            name: "NULL".into(),
        });
    }
    Ok(sizes)
}

pub(super) fn depends_on_local_size(bench: &Bench, call: &Call) -> bool {
    let of_buffers = bench.case.buffers.iter().flat_map(|buffer| {
        buffer
            .contents
            .iter()
            .flat_map(|it| it.expressions())
            .chain([&buffer.array.length])
    });
    let of_options = call.work.global.iter().flat_map(|sizes| sizes.along.iter());
    let mentions = |expr: &Expr| expr.mentions(&is_of_local_size);
    call.is_two_groups
        || call.rounds_up
        || call
            .launch
            .expressions()
            .chain(of_buffers)
            .chain(of_options)
            .any(mentions)
}
