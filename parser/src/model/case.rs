//! A case and its launches.
//!
//! Settings, kernels and sizes already include what they inherit, so no reader has to look at the
//! section above. A file may have 100,000 cases, so inherited lists are shared and not copied.

use super::{
    Acceptance, Argument, ArgumentKind, Array, Check, Checks, Contents, Definitions, Direction,
    Exploration, Expr, ImageSpec, LocalSize, Loop, MemoryFlag, WorkSpec,
};
use crate::diagnostics::{Diagnostic, Span, Spanned, WarningKind};
use itertools::Itertools;
use std::sync::Arc;
use std::time::Duration;

/// The keys that hold for a case as a whole. Each list starts with what `[config]` gives it.
#[derive(Clone, Debug, Default)]
pub struct CaseSettings {
    /// Whether the case passes only if every `arg_out` differs from its expectation.
    pub expect_test_fail: bool,
    /// How long the case may run. `None` leaves the limit to the runner.
    pub timeout: Option<Duration>,
    /// The extensions that the device must have, or else the case is skipped.
    pub device_extensions: Arc<[String]>,
    /// The extensions that the platform must have, or else the case is skipped.
    pub platform_extensions: Arc<[String]>,
    /// The OpenCL C features that the device must have, such as `int64`.
    pub device_features: Arc<[String]>,
    /// The lines that the kernels must print, in any order.
    pub expect_stdout: Arc<[Spanned<String>]>,
    pub tags: Arc<[String]>,
    /// The kinds of warning that the case accepts. The parser still lists its warnings of these
    /// kinds, and leaves it to the runner to drop them.
    pub allowed_warnings: Arc<[WarningKind]>,
    /// The sanitizer's checks whose findings the case accepts.
    pub allowed_checks: Checks,
    /// The names about which it accepts the findings of a check.
    pub acceptances: Arc<[Acceptance]>,
}

impl CaseSettings {
    /// Whether a finding of `check` about `name` is meant.
    pub fn accepts(&self, check: Check, name: &str) -> bool {
        let is_named = |own: &Acceptance| own.check == check && own.name.value == name;
        self.allowed_checks.contains(check) || self.acceptances.iter().any(is_named)
    }

    /// Whether the case is skipped on a device without `double`.
    pub fn requires_double(&self) -> bool {
        let names = ["cl_khr_fp64", "cl_amd_fp64", "__opencl_c_fp64", "fp64"];
        let mut required = self.device_extensions.iter().chain(&*self.device_features);
        required.any(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
    }
}

/// A case is one `[test]` section together with the `[launch]` sections that follow it.
#[derive(Debug)]
pub struct Case {
    /// The position of the `[test]` among those of the file, from 1.
    pub number: u32,
    /// The case's name, which is unique within the variant. It is `case N` if none was given.
    pub name: String,
    pub span: Span,
    pub settings: CaseSettings,
    /// The size keys of the `[test]` itself, with what it inherits.
    pub work: WorkSpec,
    /// The buffers that the launches share, in the order of their declarations.
    pub buffers: Vec<NamedBuffer>,
    /// The launches in the order in which they run. There is at least one.
    pub launches: Vec<Launch>,
    /// The loops around some of the launches, in order. They do not overlap.
    pub loops: Vec<Loop>,
    /// What differs from one of its trials to the next.
    pub exploration: Box<Exploration>,
    /// The case's first mistake, if only [`complete`](crate::complete) could find it. Such a case
    /// must not run.
    pub late_mistake: Option<Diagnostic>,
    /// The warnings about this case, in the file's order.
    pub warnings: Vec<Diagnostic>,
}

impl Case {
    /// All data that the case gives its kernels, or all that it expects of them.
    pub fn contents(&self, direction: Direction) -> impl Iterator<Item = &Contents> {
        let arguments = self.launches.iter().flat_map(Launch::all_arguments);
        // A named buffer's own data is an input. What is expected of it stands in an argument.
        let buffers = match direction {
            Direction::In => self.buffers.as_slice(),
            Direction::Out => &[],
        };
        let of_buffers = buffers.iter().filter_map(|buffer| buffer.contents.as_ref());
        let of_arguments = arguments
            .filter(move |argument| argument.direction == direction)
            .filter_map(Argument::contents);
        of_arguments.chain(of_buffers)
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        let size_lists = self.work.size_lists().into_iter().flatten();
        let mut all = Vec::from_iter(size_lists.flat_map(|sizes| sizes.along.iter()));
        for buffer in &self.buffers {
            all.push(&buffer.array.length);
            all.extend(buffer.contents.iter().flat_map(Contents::expressions));
        }
        all.extend(self.launches.iter().flat_map(Launch::expressions));
        for repeated in &self.loops {
            all.extend(repeated.count.iter().chain(&repeated.until));
        }
        all
    }

    /// The indices of each two named buffers that change places in some loop.
    pub fn swaps(&self) -> impl Iterator<Item = [usize; 2]> {
        let swaps = self.loops.iter().flat_map(|repeated| &repeated.swaps);
        swaps.map(|swap| swap.value)
    }

    /// Whether the named buffer with this index changes places in some loop.
    pub fn is_swapped(&self, buffer: usize) -> bool {
        self.swaps().any(|pair| pair.contains(&buffer))
    }

    /// The shape and the format of one of the case's arguments, if that is an image.
    pub fn image_of<'a>(&'a self, argument: &'a Argument) -> Option<&'a ImageSpec> {
        match &argument.kind {
            ArgumentKind::Image { spec, .. } => Some(spec),
            ArgumentKind::Named { buffer, .. } => self.buffers[*buffer].image.as_deref(),
            _ => None,
        }
    }

    /// The different texts that the launches add to the file's build options, in the order in which
    /// they are first needed. Each stands for one program, and there is at least one.
    pub fn added_options(&self) -> Vec<String> {
        let launches = self.launches.iter();
        let different = launches.unique_by(|launch| &launch.build_options);
        different.map(Launch::added_options).collect()
    }
}

/// A buffer that a `buffer` key declares, and that a case's launches share as `@NAME`.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedBuffer {
    /// The name, without the `@`.
    pub name: Spanned<String>,
    /// The type and the number of the elements, which in an image are the pixels.
    pub array: Array,
    /// It holds for every parameter that is given the buffer.
    pub flag: Option<MemoryFlag>,
    /// The shape and the format, if it is an image.
    pub image: Option<Box<ImageSpec>>,
    /// What the buffer holds at first. For `None` the runner fills it with poison: values by which
    /// it can tell that an element was never written.
    pub contents: Option<Contents>,
}

/// A launch is one call of a kernel. A `[test]` without `[launch]` sections is one launch itself.
#[derive(Debug)]
pub struct Launch {
    /// Where the `[launch]` line stands, or else the `[test]` line.
    pub span: Span,
    /// The kernel's name. `None` means the program's only kernel.
    pub kernel: Option<Arc<Spanned<String>>>,
    /// The size keys, with those that the launch inherits.
    pub work: WorkSpec,
    /// The arguments that a `[launch]` inherits from its `[test]`. Those in `arguments` replace
    /// them.
    pub inherited: Arc<[Argument]>,
    /// The arguments of the launch's own section, in the file's order.
    pub arguments: Vec<Argument>,
    /// The arguments of `[config]`. Each holds if the kernel has its parameter, unless `inherited`
    /// or `arguments` replace it.
    pub shared: Arc<[Argument]>,
    /// What `other_args` gives the parameters that have no argument. Its target means nothing.
    pub other_args: Option<Arc<Argument>>,
    /// The names that `let` defines for the launch's expressions.
    pub definitions: Definitions,
    /// The conditions that must hold after the launch. The last launch has those of the `[test]`.
    pub checks: Vec<Expr>,
    /// The `build_options` of the `[test]` and of the `[launch]`, as far as they have any.
    pub build_options: Vec<Arc<str>>,
}

impl Launch {
    /// Whether the local size is a [`Sweep`](super::Sweep), so that several sizes are tried.
    pub fn is_swept(&self) -> bool {
        matches!(self.work.local, Some(LocalSize::Sweep(_)))
    }

    /// What the launch adds to the file's build options.
    pub fn added_options(&self) -> String {
        self.build_options.join(" ")
    }

    /// Every expression in the launch's sizes, arguments, definitions and checks.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let size_lists = self.work.size_lists().into_iter().flatten();
        let in_sizes = size_lists.flat_map(|sizes| sizes.along.iter());
        let in_arguments = self.all_arguments().flat_map(Argument::expressions);
        let others = self.definitions.expressions().chain(&self.checks);
        in_sizes.chain(in_arguments).chain(others)
    }

    /// The shared and the inherited arguments, even those that are replaced, and then the launch's
    /// own.
    pub fn all_arguments(&self) -> impl Iterator<Item = &Argument> {
        let outer = self.shared.iter().chain(self.inherited.iter());
        outer.chain(&self.arguments)
    }
}
