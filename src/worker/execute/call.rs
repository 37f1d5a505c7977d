//! One launch tied to its kernel: the signature checked, and the size keys settled.

use super::Bench;
use super::outcome::Stop;
use super::signature::{self, Parameter, Slot};
use crate::common::model::{GroupLimits, KernelLimits};
use crate::worker::opencl::Kernel;
use kernlit_parser::{
    Diagnostic, Launch, LocalSize, NonUniform, Span, Spanned, Sweep, WorkSpec, parse_global_size,
    parse_local_size,
};
use std::rc::Rc;

/// A fresh kernel object, so that no argument lingers from another case.
pub struct FreshKernel {
    pub name: String,
    pub object: Kernel,
    pub limits: KernelLimits,
    pub parameters: Rc<[Parameter]>,
}

impl FreshKernel {
    /// Without a name, it is the program's only kernel. `span` is where the name is missing.
    pub(super) fn new(
        bench: &Bench,
        name: Option<&Spanned<String>>,
        span: Span,
    ) -> Result<Self, Stop> {
        let known = || bench.built.kernel_names();
        let listed = || {
            if known().is_empty() {
                "the program has no kernels".into()
            } else {
                format!("the program has {}", known().join(", "))
            }
        };
        let (name, span) = match name {
            Some(name) => (name.value.clone(), name.span),
            None if known().len() == 1 => (known()[0].clone(), span),
            None => {
                return Err(Stop::mistake(
                    span,
                    format!("this case needs a `kernel_name`: {}", listed()),
                ));
            }
        };
        let failed = |error| Stop::driver(span, &format!("cannot make the kernel `{name}`"), error);
        let object =
            bench
                .built
                .program
                .kernel(&name)
                .map_err(|error| match known().contains(&name) {
                    true => failed(error),
                    false => Diagnostic::new(span, format!("there is no kernel `{name}`"))
                        .help(listed())
                        .suggest(&name, known().iter().map(String::as_str))
                        .into(),
                })?;
        let parameters = bench.built.parameters(&name, &object).map_err(failed)?;
        Ok(FreshKernel {
            limits: object.limits(),
            name,
            object,
            parameters,
        })
    }
}

#[derive(Clone)]
pub struct Call<'a> {
    pub launch: &'a Launch,
    pub kernel: Rc<FreshKernel>,
    pub slots: Vec<Slot<'a>>,
    /// With the run's options applied.
    pub work: WorkSpec,
    pub dimensions: usize,
    /// Whether the global size is two groups, for want of any other.
    pub is_two_groups: bool,
    /// Whether the global size is rounded up to whole groups.
    pub rounds_up: bool,
    /// Whether the local size came as numbers from the command line, and so is obeyed past the limits.
    pub is_forced: bool,
    pub device_limits: GroupLimits,
}

impl<'a> Call<'a> {
    pub(super) fn all(bench: &Bench<'a>) -> Result<Vec<Self>, Stop> {
        let call = |launch: &'a Launch| {
            let kernel = FreshKernel::new(bench, launch.kernel.as_deref(), launch.span)?;
            let slots = signature::bind(launch, &kernel.name, &kernel.parameters)?;
            slots.iter().try_for_each(|slot| {
                slot.check_named_type(|name| {
                    bench.built.type_facts(bench.context, bench.facts, name)
                })
            })?;
            Call::new(bench, launch, kernel.into(), slots, &launch.work)
        };
        bench.case.launches.iter().map(call).collect()
    }

    /// The same launch with the size keys of its `[test]`, if that has a global size.
    pub(super) fn with_sizes_of_case(&self, bench: &Bench) -> Result<Self, Stop> {
        let work = if bench.case.work.global.is_some() {
            bench.case.work.or(&self.launch.work)
        } else {
            self.launch.work.clone()
        };
        Call::new(
            bench,
            self.launch,
            self.kernel.clone(),
            self.slots.clone(),
            &work,
        )
    }

    fn new(
        bench: &Bench,
        launch: &'a Launch,
        kernel: Rc<FreshKernel>,
        slots: Vec<Slot<'a>>,
        written: &WorkSpec,
    ) -> Result<Self, Stop> {
        let options = bench.options;
        let local = options
            .local_size
            .as_deref()
            .map(parse_local_size)
            .transpose()?;
        let global = options
            .global_size
            .as_deref()
            .map(parse_global_size)
            .transpose()?;
        let is_forced = matches!(local, Some(LocalSize::Fixed(_)));
        let mut work = WorkSpec {
            local,
            global,
            ..Default::default()
        }
        .or(written);
        if options.sweep {
            work.local.get_or_insert(LocalSize::Sweep(Sweep::All));
        }
        Ok(Call {
            dimensions: written.dimension_count(),
            is_two_groups: work.global.is_none()
                && matches!(written.local, Some(LocalSize::Max | LocalSize::Sweep(_))),
            rounds_up: work.non_uniform == Some(NonUniform::RoundUp)
                && !bench.built.has_non_uniform_groups,
            device_limits: GroupLimits::of_device(bench.facts, options.max_local_size),
            launch,
            kernel,
            slots,
            work,
            is_forced,
        })
    }

    /// The largest groups that both the device and the kernel take.
    pub fn limits(&self) -> GroupLimits {
        match self.kernel.limits.required {
            Some(required) => self.device_limits.at_most(required.iter().product()),
            None => self
                .device_limits
                .at_most(self.kernel.limits.max_group_size),
        }
    }

    pub fn sweep(&self) -> Option<&Sweep> {
        if let Some(LocalSize::Sweep(sweep)) = &self.work.local {
            Some(sweep)
        } else {
            None
        }
    }
}
