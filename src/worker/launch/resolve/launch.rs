//! One launch tied to its kernel.
//!
//! The point's sizes replace the header's here and nowhere else.

use super::binding::{self, Binding};
use super::{CaseContext, ProgramFacts};
use crate::common::model::{Finding, Operation, Parameter, ParameterKind, Signature};
use crate::worker::launch::limits::GroupLimits;
use crate::worker::launch::types::GroupRules;
use kernlit_parser::{
    ArgumentKind, Diagnostic, Launch, LocalSize, NonUniform, Span, Spanned, Sweep, WorkSpec,
};
use std::rc::Rc;

/// A launch whose arguments fit its kernel. Its sizes are still expressions.
#[derive(Clone)]
pub struct BoundLaunch<'a> {
    pub context: CaseContext<'a>,
    pub written: &'a Launch,
    pub program: &'a dyn ProgramFacts,
    pub kernel: Rc<Signature>,
    /// `None` unless it is in a loop.
    pub iteration: Option<u64>,
    /// One for each parameter.
    pub bindings: Vec<Binding<'a>>,
    /// The size keys, with the point's in place of the header's.
    pub work: WorkSpec,
    pub dimensions: usize,
    /// How many of them the header names. The kernel's required group may add others.
    pub named_dimensions: usize,
    /// Whether the global size is two groups, for want of any other.
    pub is_two_groups: bool,
    /// Whether the global size is rounded up to whole groups.
    pub rounds_up: bool,
    pub rules: GroupRules,
}

impl<'a> BoundLaunch<'a> {
    /// Each launch of the case, in order.
    pub fn all(context: CaseContext<'a>) -> Result<Vec<Self>, Finding> {
        if let Some(mistake) = &context.case.late_mistake {
            return Err(mistake.clone().into());
        }
        let mut launches = Vec::new();
        for (launch, &program) in context.case.launches.iter().zip(context.programs) {
            let kernel = find_kernel(program, launch.kernel.as_deref(), launch.span)?;
            let bindings = binding::bind(context.case, program, launch, &kernel)?;
            let work = &launch.work;
            launches.push(Self::new(context, launch, program, kernel, bindings, work));
        }
        refuse_lost_inputs(&launches)?;
        for repeated in &context.case.loops {
            for launch in &mut launches[repeated.launches.clone()] {
                launch.iteration = Some(0);
            }
        }
        Ok(launches)
    }

    /// The same launch with the size keys of its `[test]`, if that has a global size.
    pub fn with_sizes_of_case(&self) -> Self {
        let context = self.context;
        let of_case = &context.case.work;
        if of_case.global.is_none() {
            return self.clone();
        }
        let (kernel, bindings) = (self.kernel.clone(), self.bindings.clone());
        let work = of_case.or(&self.written.work);
        Self::new(context, self.written, self.program, kernel, bindings, &work)
    }

    fn new(
        context: CaseContext<'a>,
        launch: &'a Launch,
        program: &'a dyn ProgramFacts,
        kernel: Rc<Signature>,
        bindings: Vec<Binding<'a>>,
        written: &WorkSpec,
    ) -> Self {
        let sizes = &context.point.sizes;
        let mut work = written.clone();
        work.local = sizes.local_size(written.local.as_ref()).cloned();
        if let Some(given) = &sizes.global {
            work.global = Some(given.size.clone());
        }
        let given_local = sizes.local.as_ref().map(|given| &given.size);
        let rules = GroupRules {
            device: GroupLimits::of_device(context.device, sizes.max_local),
            is_forced: matches!(given_local, Some(LocalSize::Fixed(_))),
            allows_non_uniform: program.has_non_uniform_groups(),
        };
        let named_dimensions = written.dimension_count();
        let dimensions = named_dimensions.max(required_dimensions(&kernel, &work));
        BoundLaunch {
            context,
            written: launch,
            program,
            iteration: None,
            kernel,
            bindings,
            dimensions,
            named_dimensions,
            is_two_groups: work.global.is_none()
                && matches!(written.local, Some(LocalSize::Max | LocalSize::Sweep(_))),
            rounds_up: work.non_uniform == Some(NonUniform::RoundUp) && !rules.allows_non_uniform,
            work,
            rules,
        }
    }

    /// The largest groups that both the device and the kernel take.
    pub fn limits(&self) -> GroupLimits {
        let limits = &self.kernel.limits;
        self.rules.device.at_most(match limits.required {
            Some(required) => required.iter().product(),
            None => limits.max_group_size,
        })
    }

    /// Whether `parameter` takes a value whose size is known. Binding has checked its argument's.
    pub fn has_value_of_known_size(&self, parameter: &Parameter) -> bool {
        parameter.kind == ParameterKind::Value
            && (parameter.built_in_type().is_some()
                || self.program.type_facts(&parameter.type_name).is_some())
    }

    pub fn sweep(&self) -> Option<&Sweep> {
        match &self.work.local {
            Some(LocalSize::Sweep(sweep)) => Some(sweep),
            _ => None,
        }
    }
}

/// An input of the `[test]` need not suit every launch. If it suits none, its name may be misspelt,
/// and `other_args` would then put zero in its place without a word.
fn refuse_lost_inputs(launches: &[BoundLaunch]) -> Result<(), Diagnostic> {
    let takes_zero = |launch: &&BoundLaunch| {
        let mut bindings = launch.bindings.iter();
        bindings.any(|binding| binding.given.kind == ArgumentKind::Zero)
    };
    let Some(filled) = launches.iter().find(takes_zero) else {
        return Ok(());
    };
    for argument in filled.written.inherited.iter() {
        let suits = |launch: &BoundLaunch| binding::parameter_for(argument, &launch.kernel).is_ok();
        if !launches.iter().any(suits) {
            binding::parameter_for(argument, &filled.kernel)?;
        }
    }
    Ok(())
}

/// The dimensions of the kernel's `reqd_work_group_size`, where kernlit chooses the local size.
fn required_dimensions(kernel: &Signature, work: &WorkSpec) -> usize {
    let is_chosen = matches!(
        work.local,
        Some(LocalSize::Max | LocalSize::Sweep(Sweep::All | Sweep::PowersOfTwo))
    );
    match kernel.limits.required {
        Some([_, _, z]) if is_chosen && z > 1 => 3,
        Some([_, y, _]) if is_chosen && y > 1 => 2,
        _ => 1,
    }
}

/// Without a name, it is the program's only kernel. `span` is where the name is missing.
pub fn find_kernel(
    program: &dyn ProgramFacts,
    name: Option<&Spanned<String>>,
    span: Span,
) -> Result<Rc<Signature>, Finding> {
    let known = || program.kernel_names();
    let listed = || match known() {
        [] => "the program has no kernels".into(),
        names => format!("the program has {}", names.join(", ")),
    };
    let (name, span) = match name {
        Some(name) => (&name.value, name.span),
        None if known().len() == 1 => (&known()[0], span),
        None => {
            let message = format!("this case needs a `kernel_name`: {}", listed());
            return Err(Finding::mistake(span, message));
        }
    };
    program.signature(name).map_err(|failure| {
        if known().contains(name) {
            return Finding::driver(span, Operation::MakeKernel(name.clone()), failure);
        }
        Diagnostic::new(span, format!("there is no kernel `{name}`"))
            .help(listed())
            .suggest(name, known().iter().map(String::as_str))
            .into()
    })
}
